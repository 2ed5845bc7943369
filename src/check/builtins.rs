//! Matches a call of a built-in against its signatures.

use super::arguments::{Argument, Given, arrange, no_such_argument};
use super::inference::Need;
use super::orders::Reading;
use super::signatures::{self, NUMBER, Scheme, Signature};
use super::{Checker, apply, widen};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::source::Span;
use crate::ir::{Expr, Rounding, Type};
use crate::value::Op;

/// What each capital letter of a signature stands for in one call.
type Letters = Vec<(char, Type)>;

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, name: &str, arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        let is_known = |label: &str| signatures::of(name).any(|form| form.names.contains(&label));
        if let Some(label) = arguments.iter().filter_map(|(label, _)| *label).find(|label| !is_known(&label.text)) {
            let error = no_such_argument(name, label);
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
        let forms = || signatures::of(name);
        let call = forms().find_map(|form| self.attempt(|checker| checker.try_form(form, &arguments, span)));
        call.unwrap_or_else(|| {
            let forms: Vec<String> = forms().map(|form| format!("`{name}{}`", form.builtin.signature)).collect();
            Err(fault(format!("`{name}` can't take ({})", types.join(", ")))
                .help(format!("it is called as {}", forms.join(" or "))))
        })
    }

    /// `None` if the form doesn't fit, and an error if it does only by taking a set or a map for a list.
    fn try_form(&mut self, form: &Signature, arguments: &[Argument<'a>], span: Span) -> Option<Outcome<Expr>> {
        let op = form.builtin.op;
        let arranged = arrange(form.builtin.name, &form.names, form.names.len(), arguments).ok()?;
        let mut letters = Letters::new();
        let mut operands = Vec::new();
        let mut reading = Ok(());
        for (given, scheme) in arranged.into_iter().flatten().zip(&form.formals) {
            let operand = self.given(given);
            if let Scheme::List(_) | Scheme::Set(_) = scheme {
                reading = reading.and(self.check_reading_of(&operand, Reading::of(op)));
            }
            let operand = match scheme {
                Scheme::List(_) => self.listed(operand).ok()?,
                Scheme::Set(_) => self.collected_in_set(operand).ok()?,
                _ if matches!(op, Op::Floor | Op::Ceil | Op::Round | Op::Truncate) && form.names.len() == 1 => {
                    self.with_units(operand)
                }
                _ => operand,
            };
            self.learn(scheme, &operand.ty, &mut letters, operand.span)?;
            operands.push(operand);
        }
        let coerce = |(operand, scheme): (Expr, &Scheme)| {
            // The sine of a rounded number is nothing like that of the number.
            let wants_float = matches!(scheme, Scheme::Plain(_)) && !matches!(op, Op::Sin | Op::Cos | Op::Tan);
            let ty = self.written(scheme, &mut letters);
            self.convert(operand, &ty, if wants_float { Rounding::Asked } else { Rounding::Unasked }).ok()
        };
        let operands = operands.into_iter().zip(&form.formals).map(coerce).collect::<Option<Vec<_>>>()?;
        let ty = self.written(&form.result, &mut letters);
        let call = apply(op, operands, ty.clone(), span);
        // A table's blank cells are the integer 0, whatever its other cells are.
        Some(reading.map(|()| if op == Op::Table { widen(call, ty, Rounding::Asked) } else { call }))
    }

    /// Notes what the letters of `scheme` must hold if it is to take `ty`. Other misfits show when it is coerced.
    fn learn(&mut self, scheme: &Scheme, ty: &Type, letters: &mut Letters, span: Span) -> Option<()> {
        match (scheme, self.program.resolve(ty).clone()) {
            (Scheme::Letter(NUMBER), ty) if self.is_unknown(&ty) => {
                self.demand(Need::Number, &ty, span);
                letters.push((NUMBER, ty));
            }
            (Scheme::Letter(NUMBER), ty) if !ty.is_number() => return None,
            (Scheme::Letter(letter), ty) => match letters.iter_mut().find(|(known, _)| known == letter) {
                Some((_, known)) => *known = self.join(known, &ty)?,
                None => letters.push((*letter, ty)),
            },
            (Scheme::List(scheme), Type::List(item)) | (Scheme::Set(scheme), Type::Set(item)) => {
                self.learn(scheme, &item, letters, span)?
            }
            (Scheme::Map(entry), Type::Map(key, value)) => {
                self.learn(&entry[0], &key, letters, span)?;
                self.learn(&entry[1], &value, letters, span)?;
            }
            (Scheme::Tuple(schemes), Type::Tuple(parts)) => {
                for (scheme, part) in schemes.iter().zip(parts.iter()) {
                    self.learn(scheme, part, letters, span)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The type that `scheme` is in this call.
    fn written(&mut self, scheme: &Scheme, letters: &mut Letters) -> Type {
        match scheme {
            Scheme::Plain(ty) => ty(),
            Scheme::List(item) => Type::list(self.written(item, letters)),
            Scheme::Set(member) => Type::set(self.written(member, letters)),
            Scheme::Map(entry) => Type::map(self.written(&entry[0], letters), self.written(&entry[1], letters)),
            Scheme::Tuple(parts) => Type::tuple(parts.iter().map(|part| self.written(part, letters))),
            Scheme::Letter(letter) => {
                if let Some((_, known)) = letters.iter().find(|(known, _)| known == letter) {
                    return known.clone();
                }
                let ty = if *letter == NUMBER { Type::Int } else { self.fresh() };
                letters.push((*letter, ty.clone()));
                ty
            }
        }
    }
}
