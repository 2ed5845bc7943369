//! Literals, names, collections and indexing.

use super::context::Place;
use super::inference::Need;
use super::{Checker, Entity, HOW_TO_GIVE_A_VALUE, ambiguous, apply, node, number, successor};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::sizes::saturating_usize;
use crate::base::source::Span;
use crate::ir::{BUILTINS, Effects, Expr, Facet, Fold, Kind, Member, Pattern, Question, Rounding, Type};
use crate::syntax::tree::{self, Form};
use crate::value::{Op, Value};

impl<'a> Checker<'a> {
    pub(super) fn expr(&mut self, tree: &'a tree::Expr) -> Expr {
        let checked = self.try_expr(tree).and_then(|expr| self.limit_size(expr));
        let mut expr = self.recover(checked, tree.span);
        if self.type_of(&expr) != Type::Never {
            expr.ty = self.inhabited(&expr.ty);
        }
        expr
    }

    /// An expression that must give a value.
    pub(super) fn value(&mut self, tree: &'a tree::Expr) -> Expr {
        let expr = self.expr(tree);
        if self.is_unknown(&expr.ty) {
            self.demand(Need::Value, &expr.ty, tree.span);
        }
        if self.type_of(&expr) != Type::Unit {
            return expr;
        }
        self.recover(Err(fault("this gives no value").help(HOW_TO_GIVE_A_VALUE)), tree.span)
    }

    pub(super) fn expect(&mut self, tree: &'a tree::Expr, ty: &Type) -> Expr {
        let expr = self.expr(tree);
        let coerced = self.coerce(expr, ty).map_err(|mut error| {
            if let tree::Kind::Block(lines) = &tree.kind {
                error.span = lines.last().map(|last| last.span);
            }
            error
        });
        self.recover(coerced, tree.span)
    }

    fn values(&mut self, trees: impl IntoIterator<Item = &'a tree::Expr>) -> Vec<Expr> {
        trees.into_iter().map(|tree| self.value(tree)).collect()
    }

    fn try_expr(&mut self, tree: &'a tree::Expr) -> Outcome<Expr> {
        use tree::Kind::*;
        let span = tree.span;
        let literal = |value: Value, ty: Type| node(Kind::Literal(value), ty, span);
        Ok(match &tree.kind {
            Bool(truth) => literal((*truth).into(), Type::Bool),
            Int(value) => literal(value.clone().into(), Type::Int),
            Float(0.0) if self.digits_of(span).is_some_and(|written| written != Value::Int(0)) => {
                return Err(fault("this number is too small for a float").help("write a ratio, as in `1 / 10 ** 400`"));
            }
            Float(value) => literal(Value::float(*value)?, Type::Float),
            Text(text) => literal(Value::text(text), Type::Str),
            Template(pieces) => {
                let shown = self
                    .values(pieces)
                    .into_iter()
                    .map(|piece| node(Kind::Show(Box::new(piece)), Type::Str, span))
                    .collect::<Vec<_>>();
                apply(Op::Join, [apply(Op::List, shown, Type::list(Type::Str), span)], Type::Str, span)
            }
            Places(number, places) => {
                let number = self.value(number);
                if !self.concrete(&number).is_number() && self.type_of(&number) != Type::Never {
                    return Err(fault(format!("only a number has decimal places, not {}", self.name_of(&number.ty))));
                }
                apply(Op::Places, [number, self.value(places)], Type::Str, span)
            }
            UpTo { .. } => return Err(fault("this is a domain, not a value").help("write `[item; n]` for `n` copies")),
            Name(name) => self.name(name, span).map(|value| self.instantiate(value))?,
            Tuple(parts) => self.tuple(parts.iter(), span),
            List(items) | Set(items)
                if items.len() == 1
                    && matches!(items[0].kind, Binary(tree::Operator::Range | tree::Operator::RangeInclusive, ..)) =>
            {
                let help = "a range is already a list; write `set(a..b)` for a set, or `[list(a..b)]` for a list that holds it";
                return Err(fault("this would hold the range as its one item").help(help));
            }
            Set(items) if items.is_empty() => node(Kind::Empty, self.fresh_braces(), span),
            List(items) => self.collection(Op::List, items, span)?,
            Set(items) => self.collection(Op::Set, items, span).map(|set| self.kept_fair(set))?,
            Map(entries) => {
                let pairs = entries
                    .iter()
                    .map(|(key, value)| self.tuple([key, value].into_iter(), key.span.to(value.span)))
                    .collect();
                let (pairs, pair) = self.common(pairs, "a map's entries")?;
                let [key, value] = super::pair(self.parts_of(&pair, 2)?)?;
                apply(Op::Map, pairs, Type::map(key, value), span)
            }
            Copies(item, count) => {
                let item = self.value(item);
                let count = self.expect(count, &Type::Int);
                let ty = Type::list(item.ty.clone());
                apply(Op::Repeat, [apply(Op::List, [item], ty.clone(), span), count], ty, span)
            }
            Comprehension { form, item, generators } => {
                let fold = match form {
                    Form::List => Fold::List,
                    Form::Set => Fold::Set,
                    Form::Map => Fold::Map,
                };
                let made = self.gather(fold, generators, span, &mut |checker| Ok(checker.value(item)))?;
                if fold == Fold::Set { self.kept_fair(made) } else { made }
            }
            Not(operand) => apply(Op::Not, [self.expect(operand, &Type::Bool)], Type::Bool, span),
            Negate(operand) => self.negate(operand, span)?,
            Binary(operator, left, right) => {
                let left = self.value(left);
                let right = self.value(right);
                self.binary(*operator, left, right, span)?
            }
            Compare(first, links) => self.comparisons(first, links, span)?,
            Call(callee, arguments) => self.call(callee, arguments, span)?,
            Index(whole, index) => {
                let whole = self.value(whole);
                let index = self.value(index);
                self.index(whole, index, span)?
            }
            Slice { whole, from, to, inclusive } => {
                let whole = self.value(whole);
                let (from, to) = self.slice_bounds(from.as_deref(), to.as_deref(), *inclusive, span);
                self.slice(whole, from, to, span)?
            }
            Member(owner, name) => self.member(owner, name, span)?,
            _ => self.statement_form(tree)?,
        })
    }

    fn tuple(&mut self, parts: impl Iterator<Item = &'a tree::Expr>, span: Span) -> Expr {
        let parts = self.values(parts);
        let ty = Type::tuple(parts.iter().map(|part| part.ty.clone()));
        apply(Op::Tuple, parts, ty, span)
    }

    fn collection(&mut self, op: Op, items: &'a [tree::Expr], span: Span) -> Outcome<Expr> {
        let items = self.values(items);
        let (items, item) = self.common(items, if op == Op::List { "a list's items" } else { "a set's items" })?;
        let ty = if op == Op::List { Type::list(item) } else { Type::set(item) };
        // Building a constant once saves building it for every state.
        let constant = |item: &Expr| if let Kind::Literal(value) = &item.kind { Some(value.clone()) } else { None };
        Ok(match items.iter().map(constant).collect::<Option<Vec<_>>>() {
            Some(values) => {
                if op == Op::Set {
                    self.note_written_set(&values, span);
                }
                node(Kind::Literal(crate::value::apply(op, &values)?), ty, span)
            }
            None => apply(op, items, ty, span),
        })
    }

    fn name(&mut self, name: &str, span: Span) -> Outcome<Expr> {
        self.note_name(name, span);
        if let Some(local) = self.context.local(name).cloned() {
            self.context.read.insert(local.slot);
            return Ok(node(Kind::Local(local.slot), local.ty, span));
        }
        let in_game = self.context.model.is_some_and(|model| self.models[model].players.is_some());
        if in_game && self.entity_of_model(name).is_none() && matches!(name, "mover" | "opponent") {
            return self.player(name == "mover", span);
        }
        let must_call = || fault(format!("`{name}` is a function")).help(format!("call it: `{name}(...)`"));
        Ok(match self.entity(name) {
            Some(_) if self.is_only_domain(name) => {
                let help = "it can stand after the colon of an unknown, a field or an argument";
                return Err(fault(format!("`{name}` is a domain, not a value")).help(help));
            }
            Some(Entity::Derived(place)) => self.read_derived(name, place, span)?,
            Some(Entity::Global(id)) => node(Kind::Global(id), self.global_type(id)?, span),
            Some(Entity::Constant(id)) => {
                let model = self.own_model()?;
                self.models[model].unread.remove(&id);
                node(Kind::Constant(id), self.models[model].constants[id].clone(), span)
            }
            Some(Entity::Field(id)) => self.read_field(id, span)?,
            Some(Entity::EnumConstant(id, place)) => number(place as i64, Type::Enum(id), span),
            Some(Entity::Enum(id)) => {
                node(Kind::Literal(self.enum_lists[id].clone()), Type::list(Type::Enum(id)), span)
            }
            Some(Entity::Model(id)) => self.instance(id, &[], span)?,
            Some(Entity::Function(_)) => return Err(must_call()),
            Some(Entity::Undeclared) => {
                return Err(fault(format!("this helper is called before the model's `{name}` is known"))
                    .help(format!("declare `{name}` above the `let` or the field that calls the helper")));
            }
            Some(Entity::Ambiguous) => return Err(ambiguous(name)),
            None if name == "stuck" && in_game && self.context.place == Place::Probe => {
                node(Kind::Stuck, Type::Bool, span)
            }
            None if name == "stuck" && in_game => return Err(fault("`stuck` belongs directly in a `win` or a `draw`")),
            None if name == "pi" => node(Kind::Literal(Value::Float(std::f64::consts::PI)), Type::Float, span),
            None if BUILTINS.iter().any(|builtin| builtin.name == name) => return Err(must_call()),
            None => return Err(self.unknown_name(name)),
        })
    }

    fn player(&mut self, mover: bool, span: Span) -> Outcome<Expr> {
        if self.context.place == Place::Turn {
            return Err(fault("`turn` decides who the mover is, so it can't ask"));
        }
        self.perform(Effects { reads_fields: true, asks_mover: true, ..Effects::default() }, "whose turn it is")?;
        let player = node(Kind::Mover, Type::Enum(self.players()), span);
        Ok(if mover { player } else { apply(Op::Not, [player], Type::Enum(self.players()), span) })
    }

    fn read_field(&mut self, id: usize, span: Span) -> Outcome<Expr> {
        let in_goal = self.context.place == Place::Goal;
        let model = self.own_model()?;
        let field = &self.program.models[model].fields[id];
        if field.tally && !in_goal {
            let help = "add to it with `+=`, or make it a `state` field";
            return Err(fault(format!("`{}` is a tally, which only `goal` may read", field.name)).help(help));
        }
        let ty = field.ty.clone();
        let what = format!("`{}`", field.name);
        self.perform(Effects { reads_fields: true, ..Effects::default() }, &what)?;
        Ok(node(Kind::Field(id), ty, span))
    }

    /// The result is an `Index`, `Lookup` or `Part`, unless it takes one of `runs(m)`.
    pub(super) fn index(&mut self, whole: Expr, index: Expr, span: Span) -> Outcome<Expr> {
        if let Some(never) = self.diverging([&whole, &index], span) {
            return Ok(never);
        }
        if let Type::Variable(variable) = self.type_of(&whole) {
            let item = self.fresh();
            let guess = if self.braces.contains(&variable) { Type::map(self.fresh(), item) } else { Type::list(item) };
            self.join(&whole.ty, &guess);
        }
        let place = |checker: &mut Self, index: Expr| match checker.type_of(&index) {
            Type::Enum(_) => Ok(index),
            Type::Tuple(_) => {
                Err(fault("a list takes one index at a time").at(index.span).help("write `table[row][col]`"))
            }
            _ => checker.coerce(index, &Type::Int),
        };
        Ok(match (self.type_of(&whole), &index.kind) {
            (Type::List(item), _) => apply(Op::Index, [whole, place(self, index)?], Type::clone(&item), span),
            (Type::Str, _) => apply(Op::Index, [whole, place(self, index)?], Type::Str, span),
            (Type::Map(key, value), _) => {
                apply(Op::Lookup, [whole, self.convert(index, &key, Rounding::Unasked)?], Type::clone(&value), span)
            }
            (Type::Tuple(_), Kind::Literal(Value::Int(place))) => self.part(whole, saturating_usize(*place), span)?,
            (Type::Tuple(_), _) => {
                return Err(fault("a tuple's index must be a plain number")
                    .help("use a list, or take it apart with `let (a, b) = ...`"));
            }
            (Type::Of(model, Facet::Runs), _) => node(
                Kind::Ask(Question::Read(Member::At), vec![whole, place(self, index)?]),
                Type::Of(model, Facet::Run),
                span,
            ),
            (Type::Set(_), _) => {
                return Err(fault("a set has no places")
                    .help("`list(items)` puts them in order; an empty map is written `{:}`"));
            }
            (other, _) => return Err(fault(format!("{} can't be indexed", self.name_of(&other)))),
        })
    }

    pub(super) fn part(&mut self, whole: Expr, place: usize, span: Span) -> Outcome<Expr> {
        match self.type_of(&whole) {
            Type::Tuple(parts) if place < parts.len() => {
                Ok(apply(Op::Part(place), [whole], parts[place].clone(), span))
            }
            other => {
                Err(fault(format!("{} has no such part", self.name_of(&other))).help("a tuple's parts count from 0"))
            }
        }
    }

    pub(super) fn slice_bounds(
        &mut self,
        from: Option<&'a tree::Expr>,
        to: Option<&'a tree::Expr>,
        inclusive: bool,
        span: Span,
    ) -> (Expr, Option<Expr>) {
        let from = from.map_or_else(|| number(0, Type::Int, span), |from| self.expect(from, &Type::Int));
        (from, to.map(|to| self.expect(to, &Type::Int)).map(|to| if inclusive { successor(to) } else { to }))
    }

    fn slice(&mut self, whole: Expr, from: Expr, to: Option<Expr>, span: Span) -> Outcome<Expr> {
        match (self.type_of(&whole), to) {
            (ty @ (Type::List(_) | Type::Str | Type::Never), to) => {
                Ok(apply(Op::Slice, [whole, from].into_iter().chain(to).collect::<Vec<_>>(), ty, span))
            }
            (Type::Of(_, Facet::Runs), Some(to)) => {
                let places = apply(Op::Range, [from, to], Type::list(Type::Int), span);
                self.with_value(whole, |checker, runs| {
                    checker.fold_over(Fold::List, places, span, &mut |checker, place| {
                        checker.index(runs.clone(), place, span)
                    })
                })
            }
            (other, _) => Err(fault(format!("{} can't be sliced like this", self.name_of(&other)))),
        }
    }

    /// For code that takes two operands the other way round. If either has an effect, `first` is still worked out first.
    pub(super) fn in_written_order(
        &mut self,
        [first, second]: [Expr; 2],
        check: impl FnOnce(&mut Self, Expr, Expr) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        if self.has_effect(&first) || self.has_effect(&second) {
            self.with_value(first, |checker, first| check(checker, first, second))
        } else {
            check(self, first, second)
        }
    }

    /// Computes `value` once, for `check` to use as often as it likes.
    pub(super) fn with_value(
        &mut self,
        value: Expr,
        check: impl FnOnce(&mut Self, Expr) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        let slot = self.context.new_slot();
        let span = value.span;
        let body = check(self, node(Kind::Local(slot), value.ty.clone(), span))?;
        let bind = node(Kind::Bind(Pattern::Slot(slot), Box::new(value)), Type::Unit, span);
        let ty = body.ty.clone();
        let whole_span = body.span;
        Ok(node(Kind::Block(vec![bind, body]), ty, whole_span))
    }
}
