//! Blocks, variables, loops, and the statements of transitions.

use super::context::{PermittedEffects, Place};
use super::index::Defined;
use super::inference::Need;
use super::{Checker, apply, node, only_if};
use crate::base::diagnostic::{Outcome, fault, internal};
use crate::base::source::Span;
use crate::ir::{self, Choice, Effects, Expr, Kind, Pattern, Rounding, Type};
use crate::syntax::tree;
use crate::value::{Op, Value};

pub(super) const ACTS: Effects = Effects {
    acts: true,
    reads_fields: false,
    asks_mover: false,
    chooses: false,
    rolls: false,
    scores: false,
    marks: false,
    weighs: None,
};

impl<'a> Checker<'a> {
    /// A weight is a mark that stands for its factor.
    fn weigh(&mut self, factor: &'a tree::Expr, span: Span) -> Outcome<Expr> {
        let factor = self.value(factor);
        let (ty, weighing) = match self.type_of(&factor) {
            Type::Float => (Type::Float, ir::Weighing::Floats),
            Type::Ratio => (Type::Ratio, ir::Weighing::Ratios),
            _ => (Type::Int, ir::Weighing::Integers),
        };
        self.perform(Effects { weighs: Some(weighing), ..ACTS }, "`weigh`")?;
        let factor =
            self.coerce(factor, &ty).map_err(|error| error.help("a weight is an `int`, a `ratio` or a `float`"))?;
        let tag = node(Kind::Literal(Value::text(ir::FACTOR)), Type::Str, span);
        let mark = apply(Op::Tuple, [tag, factor], Type::tuple([Type::Str, ty]), span);
        Ok(node(Kind::Mark(Box::new(mark)), Type::Unit, span))
    }

    /// Checks code whose value nobody reads. Computing one anyway is most likely a mistake.
    pub(super) fn statement(&mut self, tree: &'a tree::Expr) -> Expr {
        let expr = self.expr(tree);
        let ty = self.type_of(&expr);
        let acts = matches!(expr.kind, Kind::Call(id, _) if self.program.functions[id].effects.acts);
        if !acts && self.is_unknown(&ty) {
            self.demand(Need::NoValue, &ty, tree.span);
        }
        if matches!(ty, Type::Unit | Type::Never | Type::Variable(_)) {
            return expr;
        }
        if !acts {
            let mut last = tree;
            while let tree::Kind::Block(lines) = &last.kind
                && let Some(line) = lines.last()
            {
                last = line;
            }
            let help = match ty {
                Type::Bool if self.context.place == Place::Transition => {
                    "write `require condition` to drop a branch, or `=` to assign"
                }
                _ => "assign it or `return` it; to continue the line above, end that line with the operator",
            };
            self.errors.push(fault("this value is computed but not used").at(last.span).help(help));
        }
        node(Kind::Block(vec![expr, Expr::default()]), Type::Unit, tree.span)
    }

    pub(super) fn statement_form(&mut self, tree: &'a tree::Expr) -> Outcome<Expr> {
        use tree::Kind::*;
        let span = tree.span;
        let unit = |kind: Kind| node(kind, Type::Unit, span);
        Ok(match &tree.kind {
            If(condition, then, None) => only_if(self.expect(condition, &Type::Bool), self.statement(then)),
            If(condition, then, Some(otherwise)) => {
                let condition = self.expect(condition, &Type::Bool);
                let arms = vec![self.expr(then), self.expr(otherwise)];
                let (arms, ty) = self.common(arms, "the branches of an `if`")?;
                let [then, otherwise] = super::pair(arms)?;
                node(Kind::If(Box::new([condition, then, otherwise])), ty, span)
            }
            Block(lines) => self.scoped(|checker| checker.block(lines, span)),
            Bind { mutable, pattern, annotation, value } => {
                let mark = self.mark();
                let value = self.annotated(annotation.as_deref(), value);
                let bound = self.bind(pattern, &value.ty, *mutable);
                if !mutable {
                    self.generalise(&value.ty, mark);
                    let origin = self.origin(&value);
                    self.context.origins.extend(bound.slots().into_iter().map(|slot| (slot, origin)));
                }
                unit(Kind::Bind(bound, Box::new(value)))
            }
            Assign(target, operator, value) => {
                let value = self.value(value);
                self.assignment(target, *operator, value, span)?
            }
            For(pattern, values, body) => self.for_loop(pattern, values, body, span),
            While(condition, body) => {
                let condition =
                    self.sealed("the condition of a `while`", |checker| checker.expect(condition, &Type::Bool));
                let body = self.loop_body(body);
                let endless = matches!(condition.kind, Kind::Literal(Value::Int(1)))
                    && !body.contains(&mut |expr| matches!(expr.kind, Kind::Break));
                node(Kind::While(Box::new([condition, body])), if endless { Type::Never } else { Type::Unit }, span)
            }
            Break | Continue if !self.context.permitted.in_loop => return Err(fault("there is no loop here to leave")),
            Break => node(Kind::Break, Type::Never, span),
            Continue => node(Kind::Continue, Type::Never, span),
            Return(value) => {
                let result = self
                    .context
                    .permitted
                    .result
                    .clone()
                    .ok_or_else(|| fault("there is nothing here to return from"))?;
                let value = match value {
                    Some(value) => self.expect(value, &result),
                    None => self.coerce(unit(Kind::Nothing), &result)?,
                };
                node(Kind::Return(Box::new(value)), Type::Never, span)
            }
            Step(_) if self.is_among_rules() => return Err(super::rules::no_transitions()),
            Step(body) => self.step(body, span)?,
            Choose { roll, pattern, values } => self.choice(*roll, pattern, values, span)?,
            Require(condition, message) => self.requirement(condition, message.as_deref(), span)?,
            Score(amount) => {
                self.perform(Effects { scores: true, ..ACTS }, "`score`")?;
                let amount = self.value(amount);
                let whole = self
                    .coerce(amount, &Type::Int)
                    .map_err(|error| error.help("scores are whole numbers; scale them, as in `round(1000 * x)`"))?;
                unit(Kind::Score(Box::new(whole)))
            }
            Mark(key) => {
                self.perform(Effects { marks: true, ..ACTS }, "`mark`")?;
                let ty = self.program.models[self.own_model()?].mark_type.clone();
                let key = self.value(key);
                unit(Kind::Mark(Box::new(self.convert(key, &ty, Rounding::Unasked)?)))
            }
            Weigh(_, Some(plain)) if self.context.local("weigh").is_some() || self.entity("weigh").is_some() => {
                self.expr(plain)
            }
            Weigh(factor, _) => self.weigh(factor, span)?,
            _ => return Err(internal("an expression was taken for a statement")),
        })
    }

    fn block(&mut self, lines: &'a [tree::Expr], span: Span) -> Expr {
        let Some((last, others)) = lines.split_last() else { return node(Kind::Nothing, Type::Unit, span) };
        let errors = self.errors.len();
        self.check_reach(lines);
        let mut checked: Vec<Expr> = others.iter().map(|line| self.statement(line)).collect();
        let jumps = checked.iter().any(|line| self.type_of(line) == Type::Never);
        let last = self.expr(last);
        let ty = if jumps && self.type_of(&last) == Type::Unit { Type::Never } else { last.ty.clone() };
        if checked.is_empty() && !matches!(last.kind, Kind::Bind(..) | Kind::Choose(_)) {
            return last;
        }
        checked.push(last);
        // A line with an error may not have been read to its end.
        if self.errors.len() == errors {
            self.check_reading(lines, &checked);
        }
        node(Kind::Block(checked), ty, span)
    }

    fn loop_body(&mut self, body: &'a tree::Expr) -> Expr {
        self.scoped(|checker| {
            checker.context.permitted.in_loop = true;
            checker.statement(body)
        })
    }

    fn for_loop(
        &mut self,
        pattern: &'a tree::Pattern,
        values: &'a tree::Expr,
        body: &'a tree::Expr,
        span: Span,
    ) -> Expr {
        let values = self.value(values);
        self.scoped(|checker| {
            let (pattern, values, _) = checker.source(pattern, values);
            let body = checker.loop_body(body);
            let alike = checker.context.place == Place::Schedule
                && matches!(pattern, Pattern::Slot(slot) if checker.rounds_are_alike(slot, &body));
            let parts = Box::new([values, body]);
            node(if alike { Kind::Repeat(parts) } else { Kind::For(pattern, parts) }, Type::Unit, span)
        })
    }

    fn rounds_are_alike(&self, variable: ir::Slot, body: &Expr) -> bool {
        let Some(model) = self.context.model else { return false };
        let steps = &self.program.models[model].steps;
        !body.contains(&mut |expr| match expr.kind {
            Kind::Local(slot) => slot == variable,
            Kind::Step(step) => steps[step].captures.contains(&variable),
            Kind::Assign(_) | Kind::Break | Kind::Continue => true,
            _ => false,
        })
    }

    fn step(&mut self, body: &'a tree::Expr, span: Span) -> Outcome<Expr> {
        let (Place::Schedule, Some(model), None) =
            (self.context.place, self.context.model, self.context.permitted.sealed_by)
        else {
            return Err(fault("a `step` belongs directly in a model, or in a `for` or `if` there"));
        };
        let outer_slots = self.context.slots;
        self.context.place = Place::Transition;
        let expr = self.scoped(|checker| {
            checker.context.permitted = PermittedEffects {
                first_assignable: outer_slots,
                result: Some(Type::Unit),
                ..PermittedEffects::default()
            };
            checker.statement(body)
        });
        self.context.place = Place::Schedule;
        let mut captures = std::collections::BTreeSet::new();
        expr.contains(&mut |inner| {
            if let Kind::Local(slot) = inner.kind
                && slot < outer_slots
            {
                captures.insert(slot);
            }
            false
        });
        let labels = captures.iter().map(|&slot| self.context.variables[slot].clone()).collect();
        // The next step has its variables in the same slots, so that its frame doesn't grow with those before it.
        let slots = self.context.slots;
        self.context.free_slots_from(outer_slots);
        let steps = &mut self.program.models[model].steps;
        steps.push(ir::Step {
            body: ir::Body { expr: Expr { span, ..expr }, slots, variables: Vec::new() },
            captures: captures.into_iter().collect(),
            labels,
        });
        Ok(node(Kind::Step(steps.len() - 1), Type::Unit, span))
    }

    /// Declares the pattern's names even when the choice is misplaced, to spare follow-on errors.
    pub(super) fn choice(
        &mut self,
        roll: bool,
        pattern: &'a tree::Pattern,
        written: &'a tree::Expr,
        span: Span,
    ) -> Outcome<Expr> {
        let values = self.sealed("the values of a choice", |checker| checker.value(written));
        let (bound, values, ty) = self.source(pattern, values);
        self.perform(Effects { chooses: !roll, rolls: roll, ..ACTS }, if roll { "`roll`" } else { "`choose`" })?;
        let model = self.own_model()?;
        let mut distinct = !roll;
        let (weighted, values) = match self.type_of(&values) {
            Type::Map(_, chance) if roll && !self.accepts(&Type::Float, &chance) => {
                return Err(fault(format!("chances must be numbers, not {}", self.name_of(&chance))).at(values.span));
            }
            Type::Map(key, _) if roll => (true, self.with_exact_chances(values, &key, &self.models[model].chance_type)),
            Type::Set(_) if roll => {
                let (faces, must_differ) = self.faces(written, values)?;
                distinct = must_differ;
                (false, faces)
            }
            Type::Of(..) => (false, self.listed(values)?),
            _ => (false, values),
        };
        let mut names = Vec::new();
        self.site_names(pattern, &ty, Vec::new(), &mut names);
        let (tree::Pattern::Name(tree::Name { span: place, .. }) | tree::Pattern::Tuple(_, place)) = pattern;
        let label = self.program.sources.text(*place).trim_matches(['(', ')', '[', ']']);
        let label = if matches!(bound, Pattern::Tuple(_)) { format!("({label})") } else { label.to_owned() };
        let site = self.program.models[model].sites.push(ir::Site { label, ty, names });
        Ok(node(
            Kind::Choose(Box::new(Choice { site, roll, weighted, distinct, pattern: bound, values })),
            Type::Unit,
            span,
        ))
    }

    fn site_names(
        &mut self,
        pattern: &tree::Pattern,
        ty: &Type,
        path: Vec<usize>,
        names: &mut Vec<(String, Vec<usize>, Type)>,
    ) {
        match pattern {
            tree::Pattern::Name(name) => {
                if let Some(model) = self.context.model {
                    self.note_definition(name.span, || Defined::Chosen(model, name.text.clone()));
                }
                names.push((name.text.clone(), path, ty.clone()));
            }
            tree::Pattern::Tuple(parts, _) => {
                // A pattern that doesn't fit was reported when it was bound.
                let types = self.parts_of(ty, parts.len()).unwrap_or_default();
                for (place, (part, ty)) in parts.iter().zip(types).enumerate() {
                    self.site_names(part, &ty, [&path[..], &[place]].concat(), names);
                }
            }
        }
    }

    /// In a transition a bare `require` drops the branch. Anywhere else it stops the run.
    fn requirement(&mut self, condition: &'a tree::Expr, message: Option<&'a tree::Expr>, span: Span) -> Outcome<Expr> {
        let condition = self.expect(condition, &Type::Bool);
        let message = match (message, self.context.place) {
            (Some(_), _) if self.is_among_rules() && self.reads_unknowns(&condition) => {
                return Err(super::rules::else_on_a_rule());
            }
            (Some(message), _) => self.expect(message, &Type::Str),
            (None, Place::Transition) => {
                self.perform(ACTS, "`require`")?;
                return Ok(node(Kind::Require(Box::new(condition)), Type::Unit, span));
            }
            (None, _) => {
                let text = format!("this must hold: {}", self.program.sources.text(condition.span));
                node(Kind::Literal(Value::text(text)), Type::Str, span)
            }
        };
        let refusal = node(Kind::Refuse(Box::new(message)), Type::Never, condition.span);
        Ok(only_if(apply(Op::Not, [condition], Type::Bool, span), refusal))
    }
}
