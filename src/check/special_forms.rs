//! The built-ins that no signature describes, as the checker writes their code itself.

use super::arguments::{Argument, Given, arrange, no_such_argument, part_names};
use super::inference::Need;
use super::orders::Reading;
use super::question_table::QUESTIONS;
use super::{Checker, apply, node, number};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Fold, Kind, Member, Question, Type};
use crate::syntax::tree::Operator;
use crate::value::Op;

const ON_VALUES: [&str; 14] = [
    "record",
    "sum",
    "product",
    "min",
    "max",
    "any",
    "all",
    "len",
    "list",
    "set",
    "str",
    "error",
    "trace",
    "recurrence",
];

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    ON_VALUES.into_iter().chain(QUESTIONS.iter().map(|form| form.name))
}

impl<'a> Checker<'a> {
    pub(super) fn special_form(&mut self, name: &str, mut arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        let fold = match name {
            "min" | "max" if arguments.len() > 1 => return self.extreme(name, arguments, span),
            "count" => return self.count(arguments, span),
            "record" => return self.record(arguments, span),
            "sum" => Some(Fold::Sum),
            "product" => Some(Fold::Product),
            "min" => Some(Fold::Min),
            "max" => Some(Fold::Max),
            "any" => Some(Fold::Any),
            "all" => Some(Fold::All),
            "set" if arguments.is_empty() => return Ok(apply(Op::Set, [], Type::set(self.fresh()), span)),
            "len" | "list" | "set" | "str" | "error" | "trace" | "recurrence" => None,
            _ => return self.question(name, arguments, span),
        };
        let label = match name {
            "str" | "error" | "trace" => "value",
            "recurrence" => "terms",
            _ => "items",
        };
        arrange(name, &[label], 1, &arguments)?;
        let (_, argument) = arguments.remove(0);
        if let Some(fold) = fold {
            return self.fold(fold, argument, span);
        }
        let argument = self.given(argument);
        match (name, self.type_of(&argument)) {
            ("trace", ty) => Ok(node(Kind::Ask(Question::Trace(argument.span, ty.clone()), vec![argument]), ty, span)),
            ("recurrence", _) => {
                self.check_reading_of(&argument, Reading::Places)?;
                let terms = self.listed(argument)?;
                let is_whole = self.accepts(&Type::list(Type::Int), &terms.ty);
                let terms = self.coerce(terms, &Type::list(Type::Ratio))?;
                let op = if is_whole { Op::WholeRecurrence } else { Op::Recurrence };
                Ok(apply(op, [terms], Type::Recurrence { is_whole }, span))
            }
            ("list", _) => self.listed(argument),
            // It says that any repeats are meant to go.
            ("set", ty @ Type::Set(_)) => Ok(apply(Op::Same, [argument], ty, span)),
            ("set", _) => self.collected_in_set(argument),
            ("str", _) => Ok(node(Kind::Show(Box::new(argument)), Type::Str, span)),
            ("error", _) => Ok(node(Kind::Refuse(Box::new(self.coerce(argument, &Type::Str)?)), Type::Never, span)),
            (_, Type::Of(_, Facet::Runs)) => {
                Ok(node(Kind::Ask(Question::Read(Member::Length), vec![argument]), Type::Int, span))
            }
            (_, ty @ Type::Variable(_)) => {
                self.demand(Need::Length, &ty, argument.span);
                Ok(apply(Op::Length, [argument], Type::Int, span))
            }
            _ => self.item_type(&argument).map(|_| apply(Op::Length, [argument], Type::Int, span)),
        }
    }

    fn record(&mut self, arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        let names = part_names(arguments.iter().map(|(name, _)| *name))?;
        let parts: Vec<Expr> = arguments.into_iter().map(|(_, given)| self.given(given)).collect();
        let ty = Type::Record(names, parts.iter().map(|part| part.ty.clone()).collect());
        Ok(apply(Op::Tuple, parts, ty, span))
    }

    fn extreme(&mut self, name: &str, arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        if arguments.iter().any(|(label, _)| label.is_some_and(|label| label.text == "default")) {
            let arranged = arrange(name, &["items", "default"], 2, &arguments)?;
            let [items, default] = super::pair(arranged.into_iter().flatten().collect())?;
            let fold = if name == "min" { Fold::Min } else { Fold::Max };
            return self.extreme_or(fold, items, default, span);
        }
        if let Some(label) = arguments.iter().find_map(|(label, _)| *label) {
            let help = "to compare by a key, take the extreme of `(key, item)` tuples, or use `argmin` or `argmax`";
            return Err(no_such_argument(name, label).help(help));
        }
        let operands = arguments.into_iter().map(|(_, given)| self.given(given)).collect();
        let (operands, ty) = self.common(operands, &format!("the arguments of `{name}`"))?;
        let op = if name == "min" { Op::Min } else { Op::Max };
        let extreme = operands.into_iter().reduce(|a, b| apply(op, [a, b], ty.clone(), span));
        extreme.ok_or_else(|| internal("an extreme has no operands"))
    }

    fn extreme_or(&mut self, fold: Fold, items: Given<'a>, default: Given<'a>, span: Span) -> Outcome<Expr> {
        let items = self.given(items);
        self.check_reading_of(&items, Reading::Members)?;
        let items = self.listed(items)?;
        let default = self.given(default);
        self.with_value(items, |checker, items| {
            let length = apply(Op::Length, [items.clone()], Type::Int, span);
            let any = apply(Op::Less, [number(0, Type::Int, span), length], Type::Bool, span);
            let extreme = checker.fold(fold, Given::Checked(items), span)?;
            let (arms, ty) = checker.common(vec![extreme, default], "the items and the default")?;
            let [extreme, default] = super::pair(arms)?;
            Ok(node(Kind::If(Box::new([any, extreme, default])), ty, span))
        })
    }

    /// `count` asks a model, or counts the true items of a list, or those equal to a value.
    fn count(&mut self, mut arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        if let [(None, only)] = &arguments[..]
            && let Some((item, generators)) = only.comprehension()
        {
            return self.gather(Fold::Sum, generators, span, &mut |checker| {
                let item = checker.value(item);
                checker
                    .coerce(item, &Type::Bool)
                    .map_err(|error| error.help("`count` counts true conditions; `len([...])` counts items"))
            });
        }
        let Some((_, first)) = arguments.first_mut() else { return self.question("count", arguments, span) };
        let subject = self.given(first.clone());
        *first = Given::Checked(subject.clone());
        if matches!(self.type_of(&subject), Type::Of(_, Facet::Instance) | Type::Never) {
            return self.question("count", arguments, span);
        }
        self.check_reading_of(&subject, Reading::Amounts)?;
        match arrange("count", &["items", "item"], 1, &arguments)?.pop().flatten() {
            None => self.fold_over(Fold::Sum, subject, span, &mut |checker, item| checker.coerce(item, &Type::Bool)),
            Some(piece) if self.type_of(&subject) == Type::Str => {
                let piece = self.given(piece);
                Ok(apply(Op::Occurrences, [subject, self.coerce(piece, &Type::Str)?], Type::Int, span))
            }
            Some(sought) => {
                let sought = self.given(sought);
                self.in_written_order([subject, sought], |checker, subject, sought| {
                    checker.with_value(sought, |checker, sought| {
                        checker.fold_over(Fold::Sum, subject, span, &mut |checker, item| {
                            checker.compare(Operator::Equal, item, sought.clone(), span)
                        })
                    })
                })
            }
        }
    }
}
