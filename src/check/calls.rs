//! Calls: of functions, models, and the built-ins that no signature describes.

use super::index::Defined;
use super::{Checker, Entity, apply, node};
use crate::base::diagnostic::{Outcome, fault, internal, plural};
use crate::base::source::Span;
use crate::ir::{Expr, Facet, Fold, FunctionId, Kind, Member, ModelId, Question, Type};
use crate::syntax::tree::{self, Operator};
use crate::value::Op;

/// An argument, which may have been checked already to tell which function is meant.
#[derive(Clone)]
pub(super) enum Given<'a> {
    Tree(&'a tree::Expr),
    Checked(Expr),
}

pub(super) type Argument<'a> = (Option<&'a tree::Name>, Given<'a>);

impl<'a> Checker<'a> {
    pub(super) fn given(&mut self, given: Given<'a>) -> Expr {
        match given {
            Given::Tree(tree) => self.value(tree),
            Given::Checked(expr) => expr,
        }
    }

    pub(super) fn call(
        &mut self,
        callee: &'a tree::Expr,
        arguments: &'a [tree::Argument],
        span: Span,
    ) -> Outcome<Expr> {
        let mut arguments: Vec<Argument> =
            arguments.iter().map(|argument| (argument.name.as_ref(), Given::Tree(&argument.value))).collect();
        let (name, name_span) = match &callee.kind {
            tree::Kind::Name(name) => (name, callee.span),
            tree::Kind::Member(owner, name) => {
                if let Some(Entity::Model(model)) = self.namespace(owner) {
                    return self.move_value(model, name, &arguments, span);
                }
                arguments.insert(0, (None, Given::Tree(owner)));
                (&name.text, name.span)
            }
            _ => return Err(fault("only a name can be called").at(callee.span).help("write a product with `*`")),
        };
        self.note_callee(name, name_span);
        // Functions and values have names of their own, so `let count = count(m)` works.
        match self.entity(name) {
            Some(Entity::Function(id)) => self.call_function(id, &arguments, span),
            Some(Entity::Model(id)) => self.instance(id, &arguments, span),
            Some(Entity::Ambiguous) => {
                Err(fault(format!("`{name}` is defined in two of the files that this one uses")))
            }
            _ if super::special_forms::names().any(|known| known == name) => self.special_form(name, arguments, span),
            _ if crate::ir::BUILTINS.iter().any(|builtin| builtin.name == name) => self.builtin(name, arguments, span),
            None if self.context.local(name).is_none() => Err(self.unknown_name(name).at(name_span)),
            _ => Err(fault(format!("`{name}` is not a function"))
                .at(name_span)
                .help("index a list with square brackets")),
        }
    }

    fn call_function(&mut self, id: FunctionId, arguments: &[Argument<'a>], span: Span) -> Outcome<Expr> {
        self.need_function(id)?;
        let function = &self.program.functions[id];
        let name = function.name.clone();
        let formals = function.formals.clone();
        let result = function.result.clone();
        let effects = function.effects;
        if result == Type::Never && formals.is_empty() && !arguments.is_empty() {
            return Err(fault(format!("the bounds of `{name}` depend on a call of it")));
        }
        self.note_labels(arguments, |label| Defined::Formal(id, label));
        let arguments = self.typed_arguments(&name, &formals, arguments)?;
        self.perform(effects, &format!("`{name}`"))?;
        if self.context.place == super::context::Place::Turn && effects.asks_mover {
            return Err(fault(format!("`turn` decides who the mover is, so it can't call `{name}`, which asks")));
        }
        Ok(node(Kind::Call(id, arguments), result, span))
    }

    pub(super) fn instance(&mut self, id: ModelId, arguments: &[Argument<'a>], span: Span) -> Outcome<Expr> {
        self.need_model(id)?;
        let name = self.program.models[id].name.clone();
        let formals = self.program.models[id].formals.clone();
        self.note_labels(arguments, |label| Defined::InModel(id, label));
        Ok(node(
            Kind::Instance(id, self.typed_arguments(&name, &formals, arguments)?),
            Type::Of(id, Facet::Instance),
            span,
        ))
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

    fn special_form(&mut self, name: &str, mut arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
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
                let terms = self.listed(argument)?;
                let is_whole = self.accepts(&Type::list(Type::Int), &terms.ty);
                let terms = self.coerce(terms, &Type::list(Type::Ratio))?;
                let op = if is_whole { Op::WholeRecurrence } else { Op::Recurrence };
                Ok(apply(op, [terms], Type::Recurrence { is_whole }, span))
            }
            ("list", _) => self.listed(argument),
            ("set", _) => self.collected_in_set(argument),
            ("str", _) => Ok(node(Kind::Show(Box::new(argument)), Type::Str, span)),
            ("error", _) => Ok(node(Kind::Refuse(Box::new(self.coerce(argument, &Type::Str)?)), Type::Never, span)),
            (_, Type::Of(_, Facet::Runs)) => {
                Ok(node(Kind::Ask(Question::Read(Member::Length), vec![argument]), Type::Int, span))
            }
            (_, Type::Variable(_)) => Ok(apply(Op::Length, [argument], Type::Int, span)),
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
        if let [items, (Some(label), default)] = arguments.as_slice()
            && label.text == "default"
        {
            return self.extreme_or(
                if name == "min" { Fold::Min } else { Fold::Max },
                items.1.clone(),
                default.clone(),
                span,
            );
        }
        if let Some(label) = arguments.iter().find_map(|(label, _)| *label) {
            let help = "to compare by a key, take the extreme of `(key, item)` tuples, or use `argmin` or `argmax`";
            return Err(fault(format!("`{name}` has no argument `{}`", label.text)).at(label.span).help(help));
        }
        let operands = arguments.into_iter().map(|(_, given)| self.given(given)).collect();
        let (operands, ty) = self.common(operands, &format!("the arguments of `{name}`"))?;
        let op = if name == "min" { Op::Min } else { Op::Max };
        let extreme = operands.into_iter().reduce(|a, b| apply(op, [a, b], ty.clone(), span));
        extreme.ok_or_else(|| internal("an extreme has no operands"))
    }

    fn extreme_or(&mut self, fold: Fold, items: Given<'a>, default: Given<'a>, span: Span) -> Outcome<Expr> {
        let items = self.given(items);
        let items = self.listed(items)?;
        let default = self.given(default);
        self.with_value(items, |checker, items| {
            let any = apply(Op::Length, [items.clone()], Type::Int, span);
            let any = apply(Op::Less, [super::number(0, Type::Int, span), any], Type::Bool, span);
            let extreme = checker.fold(fold, Given::Checked(items), span)?;
            let (arms, ty) = checker.common(vec![extreme, default], "the items and the default")?;
            let [extreme, default] = super::pair(arms)?;
            Ok(node(Kind::If(Box::new([any, extreme, default])), ty, span))
        })
    }

    /// `count` asks a model, or counts the true items of a list, or those equal to a value.
    fn count(&mut self, mut arguments: Vec<Argument<'a>>, span: Span) -> Outcome<Expr> {
        if let [
            (
                None,
                Given::Tree(tree::Expr {
                    kind: tree::Kind::Comprehension { form: tree::Form::List, item, generators },
                    ..
                }),
            ),
        ] = arguments[..]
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
        match arrange("count", &["items", "item"], 1, &arguments)?.pop().flatten() {
            None => self.fold_over(Fold::Sum, subject, span, &mut |checker, item| checker.coerce(item, &Type::Bool)),
            Some(piece) if self.type_of(&subject) == Type::Str => {
                let piece = self.given(piece);
                let parts = apply(Op::Split, [subject, self.coerce(piece, &Type::Str)?], Type::list(Type::Str), span);
                let operands = [apply(Op::Length, [parts], Type::Int, span), super::number(1, Type::Int, span)];
                Ok(apply(Op::Subtract, operands, Type::Int, span))
            }
            Some(sought) => {
                let sought = self.given(sought);
                self.with_value(sought, |checker, sought| {
                    checker.fold_over(Fold::Sum, subject, span, &mut |checker, item| {
                        checker.compare(Operator::Equal, item, sought.clone(), span)
                    })
                })
            }
        }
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
                return Err(fault(format!(
                    "`{callee}` takes {}, not {}",
                    plural(names.len(), "argument"),
                    arguments.len()
                ))
                .help(usage()));
            }
            Some(label) => names.iter().position(|name| *name == label.text).ok_or_else(|| {
                fault(format!("`{callee}` has no argument `{}`", label.text))
                    .at(label.span)
                    .help(usage())
                    .suggest(&label.text, names.iter().copied())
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
