//! Matches calls against the signatures in [`BUILTINS`].

use super::calls::{Argument, Given, arrange};
use super::unify::widen;
use super::{Checker, apply};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{BUILTINS, Builtin, Expr, Type};
use crate::value::Op;

/// What each capital letter of a signature stands for in one call.
type Letters = Vec<(char, Type)>;

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, name: &str, arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        let is_known = |label: &str| {
            BUILTINS.iter().any(|form| form.name == name && form.signature.contains(&format!("{label}: ")))
        };
        if let Some(label) = arguments.iter().filter_map(|(label, _)| *label).find(|label| !is_known(&label.text)) {
            let error = fault(format!("`{name}` has no argument `{}`", label.text)).at(label.span);
            return Err(if name == "sorted" {
                error.help("sort `(key, item)` tuples, and use `reversed` for the other way")
            } else {
                error
            });
        }
        let checked: Vec<Expr> = arguments.iter().map(|(_, given)| self.given(given.clone())).collect();
        if let Some(never) = self.diverging(&checked, span) {
            return Ok(never);
        }
        if let ("int", [only]) = (name, &checked[..])
            && matches!(self.type_of(only), Type::Enum(_))
        {
            return Ok(apply(Op::Same, checked, Type::Int, span));
        }
        let types: Vec<String> = checked.iter().map(|argument| self.program.type_name(&argument.ty)).collect();
        let arguments: Vec<Argument> =
            arguments.iter().zip(checked).map(|((label, _), expr)| (*label, Given::Checked(expr))).collect();
        let forms = || BUILTINS.iter().filter(|builtin| builtin.name == name);
        forms().find_map(|form| self.attempt(|checker| checker.try_form(form, &arguments, span))).ok_or_else(|| {
            let forms: Vec<String> = forms().map(|form| format!("`{name}{}`", form.signature)).collect();
            fault(format!("`{name}` can't take ({})", types.join(", ")))
                .help(format!("it is called as {}", forms.join(" or ")))
        })
    }

    fn try_form(&mut self, form: &Builtin, arguments: &[Argument<'a>], span: Span) -> Option<Expr> {
        let (formals, result) = form.signature.split_once(" -> ")?;
        let (names, patterns): (Vec<&str>, Vec<&str>) =
            split(inside(formals), ',').into_iter().filter_map(|formal| formal.split_once(": ")).unzip();
        let mut letters = Letters::new();
        let mut operands = Vec::new();
        for (given, pattern) in
            arrange(form.name, &names, names.len(), arguments).ok()?.into_iter().flatten().zip(&patterns)
        {
            let operand = self.given(given);
            let operand = match pattern.chars().next()? {
                '[' => self.listed(operand).ok()?,
                '{' if split(inside(pattern), ':').len() == 1 => self.collected_in_set(operand).ok()?,
                _ => operand,
            };
            self.learn(pattern, &operand.ty, &mut letters)?;
            operands.push(operand);
        }
        let coerce = |(operand, pattern): (Expr, &&str)| {
            let ty = self.written(pattern, &mut letters);
            self.coerce(operand, &ty).ok()
        };
        let operands = operands.into_iter().zip(&patterns).map(coerce).collect::<Option<Vec<_>>>()?;
        let ty = self.written(result, &mut letters);
        let call = apply(form.op, operands, ty.clone(), span);
        // A table's blank cells are the integer 0, whatever its other cells are.
        Some(if form.op == Op::Table { widen(call, ty) } else { call })
    }

    /// Notes what the letters of `pattern` must hold if it is to take `ty`.
    fn learn(&mut self, pattern: &str, ty: &Type, letters: &mut Letters) -> Option<()> {
        let ty = self.program.resolve(ty).clone();
        let parts = match (pattern.chars().next()?, &ty) {
            ('N', Type::Variable(_)) => {
                return self.join(&ty, &Type::Int).and_then(|_| self.learn(pattern, &ty, letters));
            }
            ('N', _) if !ty.is_number() => return None,
            (letter @ 'A'..='Z', _) => {
                match letters.iter_mut().find(|(known, _)| *known == letter) {
                    Some((_, known)) => *known = self.join(known, &ty)?,
                    None => letters.push((letter, ty)),
                }
                return Some(());
            }
            ('[', Type::List(item)) | ('{', Type::Set(item)) => vec![Type::clone(item)],
            ('{', Type::Map(key, value)) => vec![Type::clone(key), Type::clone(value)],
            ('(', Type::Tuple(parts)) => parts.to_vec(),
            _ => return Some(()),
        };
        let patterns = split(inside(pattern), if pattern.starts_with('(') { ',' } else { ':' });
        patterns.into_iter().zip(&parts).try_for_each(|(pattern, part)| self.learn(pattern, part, letters))
    }

    fn written(&mut self, pattern: &str, letters: &mut Letters) -> Type {
        match (pattern, pattern.chars().next().unwrap_or_default()) {
            ("bool", _) => Type::Bool,
            ("int", _) => Type::Int,
            ("ratio", _) => Type::Ratio,
            ("float", _) => Type::Float,
            ("str", _) => Type::Str,
            (_, '[') => Type::list(self.written(inside(pattern), letters)),
            (_, '(') => {
                Type::Tuple(split(inside(pattern), ',').into_iter().map(|part| self.written(part, letters)).collect())
            }
            (_, '{') => match split(inside(pattern), ':')[..] {
                [key, value] => Type::map(self.written(key, letters), self.written(value, letters)),
                _ => Type::set(self.written(inside(pattern), letters)),
            },
            (_, letter) => {
                letters.iter().find(|(known, _)| *known == letter).map(|(_, ty)| ty.clone()).unwrap_or_else(|| {
                    let ty = if letter == 'N' { Type::Int } else { self.fresh() };
                    letters.push((letter, ty.clone()));
                    ty
                })
            }
        }
    }
}

fn inside(bracketed: &str) -> &str {
    &bracketed[1..bracketed.len() - 1]
}

/// Splits at the separators outside brackets.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let at_separator = |character: char| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth == 0 && character == separator
    };
    text.split(at_separator).map(str::trim).collect()
}
