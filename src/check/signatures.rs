//! The signatures of [`BUILTINS`], read from their text once.

use crate::ir::{BUILTINS, Builtin, Type};
use std::sync::LazyLock;

pub(super) struct Signature {
    pub builtin: &'static Builtin,
    pub names: Vec<&'static str>,
    pub formals: Vec<Scheme>,
    pub result: Scheme,
}

/// A type that may have letters in it.
pub(super) enum Scheme {
    Plain(fn() -> Type),
    /// Any type, the same wherever the letter stands in one signature.
    Letter(char),
    List(Box<Scheme>),
    Set(Box<Scheme>),
    Map(Box<[Scheme; 2]>),
    Tuple(Vec<Scheme>),
}

/// The letter that stands only for numbers.
pub(super) const NUMBER: char = 'N';

static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let read = |builtin| Signature::read(builtin).expect("internal error: a built-in's signature can't be read");
    BUILTINS.iter().map(read).collect()
});

/// In the order in which they are tried.
pub(super) fn of(name: &str) -> impl Iterator<Item = &'static Signature> {
    SIGNATURES.iter().filter(move |signature| signature.builtin.name == name)
}

impl Signature {
    fn read(builtin: &'static Builtin) -> Option<Signature> {
        let (formals, result) = builtin.signature.split_once(" -> ")?;
        let mut signature =
            Signature { builtin, names: Vec::new(), formals: Vec::new(), result: Scheme::read(result)? };
        for formal in split_inside(formals, ',') {
            let (name, scheme) = formal.split_once(": ")?;
            signature.names.push(name);
            signature.formals.push(Scheme::read(scheme)?);
        }
        Some(signature)
    }
}

impl Scheme {
    fn read(text: &str) -> Option<Scheme> {
        let parts = |separator| split_inside(text, separator).into_iter().map(Scheme::read).collect::<Option<Vec<_>>>();
        Some(match (text, text.chars().next()?) {
            ("bool", _) => Scheme::Plain(|| Type::Bool),
            ("int", _) => Scheme::Plain(|| Type::Int),
            ("ratio", _) => Scheme::Plain(|| Type::Ratio),
            ("float", _) => Scheme::Plain(|| Type::Float),
            ("str", _) => Scheme::Plain(|| Type::Str),
            (_, letter @ 'A'..='Z') if text.len() == 1 => Scheme::Letter(letter),
            (_, '(') => Scheme::Tuple(parts(',')?),
            (_, '[') => Scheme::List(Box::new(parts(',')?.pop()?)),
            (_, '{') => match <[Scheme; 2]>::try_from(parts(':')?) {
                Ok(entry) => Scheme::Map(Box::new(entry)),
                Err(mut member) => Scheme::Set(Box::new(member.pop()?)),
            },
            _ => return None,
        })
    }
}

/// Splits what is in a pair of brackets, at the separators that are in no others.
fn split_inside(bracketed: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let at_separator = |character: char| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth == 0 && character == separator
    };
    bracketed[1..bracketed.len() - 1].split(at_separator).map(str::trim).collect()
}
