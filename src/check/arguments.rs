//! The arguments of any call: puts them in order by place and by name, and checks their types.

use super::Checker;
use crate::base::diagnostic::{Fault, Outcome, fault, plural};
use crate::ir::{Expr, Type};
use crate::syntax::tree;

/// An argument, which may have been checked already to tell which function is meant.
#[derive(Clone)]
pub(super) enum Given<'a> {
    Tree(&'a tree::Expr),
    Checked(Expr),
}

impl<'a> Given<'a> {
    /// The item and the generators of a list comprehension that is still to be checked.
    pub fn comprehension(&self) -> Option<(&'a tree::Expr, &'a [tree::Generator])> {
        let Given::Tree(written) = *self else { return None };
        match &written.kind {
            tree::Kind::Comprehension { form: tree::Form::List, item, generators } => Some((item, generators)),
            _ => None,
        }
    }
}

pub(super) type Argument<'a> = (Option<&'a tree::Name>, Given<'a>);

impl<'a> Checker<'a> {
    pub(super) fn given(&mut self, given: Given<'a>) -> Expr {
        match given {
            Given::Tree(tree) => self.value(tree),
            Given::Checked(expr) => expr,
        }
    }

    pub(super) fn typed_arguments(
        &mut self,
        callee: &str,
        formals: &[(String, Type)],
        arguments: &[Argument<'a>],
    ) -> Outcome<Vec<Expr>> {
        let names: Vec<&str> = formals.iter().map(|(name, _)| name.as_str()).collect();
        let arranged = arrange(callee, &names, names.len(), arguments)?;
        let checked = arranged.into_iter().flatten().zip(formals).map(|(given, (_, ty))| {
            let argument = self.given(given);
            let span = argument.span;
            let coerced = self.coerce(argument, ty);
            self.recover(coerced, span)
        });
        Ok(checked.collect())
    }
}

pub(super) fn part_names<'n>(labels: impl Iterator<Item = Option<&'n tree::Name>>) -> Outcome<std::rc::Rc<[String]>> {
    let mut seen = hashbrown::HashSet::new();
    let name = |label: Option<&'n tree::Name>| {
        let label = label
            .ok_or_else(|| fault("each part of a record needs a name").help("write `record(width = 3, height = 4)`"))?;
        if seen.insert(&label.text) { Ok(label.text.clone()) } else { Err(super::defined_twice(label)) }
    };
    labels.map(name).collect()
}

pub(super) fn no_such_argument(callee: &str, label: &tree::Name) -> Fault {
    fault(format!("`{callee}` has no argument `{}`", label.text)).at(label.span)
}

/// Puts arguments in the order of `names`, of which the first `required` must be given.
pub(super) fn arrange<'a>(
    callee: &str,
    names: &[&str],
    required: usize,
    arguments: &[Argument<'a>],
) -> Outcome<Vec<Option<Given<'a>>>> {
    let usage = || format!("it is called as `{callee}({})`", names.join(", "));
    let mut arranged = vec![None; names.len()];
    for (place, (label, given)) in arguments.iter().enumerate() {
        let place = match label {
            None if place < names.len() => place,
            None => {
                let most = plural(names.len(), "argument");
                return Err(fault(format!("`{callee}` takes {most}, not {}", arguments.len())).help(usage()));
            }
            Some(label) => names.iter().position(|name| *name == label.text).ok_or_else(|| {
                no_such_argument(callee, label).help(usage()).suggest(&label.text, names.iter().copied())
            })?,
        };
        if arranged[place].replace(given.clone()).is_some() {
            return Err(fault(format!("the argument `{}` is given twice", names[place])));
        }
    }
    match arranged[..required].iter().position(Option::is_none) {
        Some(missing) => Err(fault(format!("`{callee}` needs the argument `{}`", names[missing])).help(usage())),
        None => Ok(arranged),
    }
}
