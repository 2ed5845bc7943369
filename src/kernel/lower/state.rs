//! The start and end of a transition: fields out of the key, and an edge into the columns.

use super::{Lowering, Nesting, TargetKind};
use crate::contract::Chance;
use crate::eval::Transition;
use crate::ir::{Body, Model};
use crate::kernel::build::Range;
use crate::kernel::form::{Edge, Exit, ONE, Operand, Statement, ZERO, entry};
use crate::kernel::job::{Job, Subject};
use crate::kernel::symbols::{Flow, Symbol, UNIT};
use crate::value::Value;

/// The variables that a transition has besides its fields.
#[derive(Clone, Copy)]
pub enum Special {
    Score,
    Numerator,
    /// Zero until something is rolled.
    Denominator,
    /// Which of the path's forks is the latest.
    Fork,
}

pub const FIRST_FIELD: usize = 4;

impl<'a> Lowering<'a> {
    fn subject(&self) -> Flow<(Subject<'a>, &'a Model)> {
        let Some(subject) = self.subject else { return self.calc.unsupported("it is outside a model") };
        Ok((subject, &self.calc.evaluator.program.models[subject.instance.model]))
    }

    pub(super) fn special(&mut self, special: Special) -> Flow<Operand> {
        self.calc.number(&self.path.variables[special as usize])
    }

    pub(super) fn set_special(&mut self, special: Special, value: Operand) {
        self.path.variables[special as usize] = value.into();
    }

    pub(super) fn job(&mut self, job: &Job) -> Flow<()> {
        let (Subject { instance, format, .. }, model) = self.subject()?;
        let in_lanes = !format.has_tallies(job.task());
        for ((field, place), start) in model.fields.iter().zip(&instance.layout.places).zip(&instance.start) {
            self.calc.span = field.span;
            let symbol =
                if field.tally && in_lanes { Symbol::Known(start.clone()) } else { self.calc.unpack(place)? };
            self.source.push(symbol);
        }
        self.path.variables =
            [ZERO, ONE, ZERO, ZERO].map(Symbol::from).into_iter().chain(self.source.clone()).collect();
        self.nesting.base = self.path.variables.len();
        let done = self.calc.code.new_block();
        self.fork_at(done);
        self.calc.code.switch_to(done);
        self.calc.code.exit(Exit::Done);
        self.calc.code.switch_to(entry());
        match job {
            Job::Step(step) => self.transition(Transition::Step(*step)),
            Job::Moves(_) | Job::Images(_) => job
                .transitions()
                .try_for_each(|transition| self.alternative(|this| this.transition(transition)))
                .and_then(|()| self.backtrack()),
            Job::Probe(task) => {
                let value = model.probe(*task).map_or(Ok(UNIT), |body| self.inline(body, Vec::new()))?;
                let score = Some(self.calc.number(&value)?);
                self.calc.code.push(Statement::Emit(Box::new(Edge { score, ..Edge::default() })));
                self.backtrack()
            }
        }
    }

    fn transition(&mut self, transition: Transition) -> Flow<()> {
        let (Subject { instance, .. }, model) = self.subject()?;
        let (_, body) = instance.body(model, transition);
        self.calc.span = body.expr.span;
        self.path.variables.resize(self.nesting.base + body.slots, Symbol::Unset);
        for (slot, value) in instance.captured(model, transition) {
            self.path.variables[self.nesting.base + slot] = Symbol::Known(value.clone());
        }
        self.complete(std::slice::from_ref(&body.expr), None)
    }

    /// Lowers a body with a frame of its own.
    pub(super) fn inline(&mut self, body: &Body, arguments: Vec<Symbol>) -> Flow<Symbol> {
        let base = self.path.variables.len();
        self.path.variables.extend(arguments);
        self.path.variables.resize(base + body.slots, Symbol::Unset);
        let result = self.nested(Nesting { base, ..self.nesting }, |this| {
            this.with_target(TargetKind::Return, |this| this.expr(&body.expr))
        });
        self.path.variables.truncate(base);
        result
    }

    /// A `return` from a call, or from the transition itself.
    pub(super) fn leave(&mut self, value: Symbol) -> Flow<Symbol> {
        if self.targets.iter().any(|target| target.kind == TargetKind::Return) {
            self.jump(TargetKind::Return, value)
        } else {
            self.emit().map(|()| UNIT)
        }
    }

    pub(super) fn mover(&mut self) -> Flow<Symbol> {
        let Some(game) = &self.subject()?.1.game else { return Ok(UNIT) };
        let fields = FIRST_FIELD..FIRST_FIELD + self.source.len();
        let now: Vec<Symbol> = self.path.variables.splice(fields.clone(), self.source.clone()).collect();
        let mover = self.inline(&game.turn, Vec::new())?;
        self.path.variables.splice(fields, now);
        Ok(mover)
    }

    /// Tries the moves until one gets to its end.
    pub(super) fn is_stuck(&mut self) -> Flow<Symbol> {
        let moves = Job::Moves(0..self.subject()?.1.moves.len());
        let outer_targets = std::mem::take(&mut self.targets);
        self.trial = Some(self.path.clone());
        let try_all = |this: &mut Self| {
            moves.transitions().try_for_each(|transition| this.alternative(|this| this.transition(transition)))?;
            Ok(ONE.into())
        };
        let nesting = Nesting { base: self.path.variables.len(), ..self.nesting };
        let result = self.nested(nesting, |this| this.with_target(TargetKind::Moved, try_all));
        self.trial = None;
        self.targets = outer_targets;
        result
    }

    /// Ends a branch with its edge.
    pub(super) fn emit(&mut self) -> Flow<()> {
        if let Some(path) = &self.trial {
            self.path = path.clone();
            return self.jump(TargetKind::Moved, ZERO.into());
        }
        let (Subject { instance, format, .. }, model) = self.subject()?;
        let mut stored = Vec::new();
        let mut counters = Vec::new();
        let mut within_tops = Some(Vec::new());
        for (number, (field, place)) in model.fields.iter().zip(&instance.layout.places).enumerate() {
            self.calc.span = field.span;
            match self.path.variables[FIRST_FIELD + number].clone() {
                Symbol::Unset => {
                    stored.extend(place.stretches().into_iter().map(|bits| (self.calc.key_bits(bits), bits)))
                }
                symbol if field.tally => self.calc.store(place, &symbol, &mut counters, &mut within_tops)?,
                symbol => self.calc.store(place, &symbol, &mut stored, &mut None)?,
            }
        }
        let passed = |this: &mut Self| {
            this.calc.code.push(Statement::Flag((instance.tally_passed.as_ptr() as i64).into()));
            this.backtrack()
        };
        let [mut capped_fit, mut others_fit] = [ONE; 2];
        for (fits, &is_capped) in within_tops.into_iter().flatten().zip(&*format.capped) {
            let all_fit = if is_capped { &mut capped_fit } else { &mut others_fit };
            *all_fit = self.calc.code.both(*all_fit, fits);
        }
        self.require(capped_fit)?;
        self.branch(others_fit, |_| Ok(UNIT), passed)?;
        let mut edge = Edge::default();
        if let Some(lanes) = format.lanes() {
            let mut shift = ZERO;
            for (&(amount, _), &size) in counters.iter().rev().zip(lanes.sizes()) {
                let scaled = self.calc.code.multiply(shift, (size as i64).into());
                let amount = self.calc.code.assume(amount, Range::below(size as usize));
                shift = self.calc.code.add(scaled, amount);
            }
            edge.shift = Some(shift);
        } else {
            stored.append(&mut counters);
        }
        edge.key = self.calc.key_of(&stored, format.field_width());
        if self.wants().scores {
            edge.score = Some(self.special(Special::Score)?);
        }
        if self.wants().chances {
            edge.chance = Some([self.special(Special::Numerator)?, self.special(Special::Denominator)?]);
        }
        for mark in &self.path.marks {
            edge.marks.extend(Some(self.calc.number(mark)?).filter(|&mark| mark != ZERO));
        }
        self.calc.code.push(Statement::Emit(Box::new(edge)));
        self.backtrack()
    }

    pub(super) fn emit_roll_marker(&mut self) -> Flow<()> {
        let key = vec![ZERO; self.subject()?.0.format.field_width()];
        let edge = Edge {
            key,
            score: self.wants().scores.then_some(ZERO),
            shift: None,
            chance: Some(Chance::OpensRoll.pack().words().map(Operand::from)),
            marks: Vec::new(),
        };
        self.calc.code.push(Statement::Emit(Box::new(edge)));
        Ok(())
    }

    pub(super) fn score(&mut self, amount: &Symbol) -> Flow<()> {
        if self.wants().scores {
            let so_far = self.special(Special::Score)?;
            let amount = self.calc.number(amount)?;
            let total = self.calc.code.add(so_far, amount);
            self.set_special(Special::Score, total);
        }
        Ok(())
    }

    pub(super) fn mark(&mut self, key: Symbol) -> Flow<()> {
        if self.wants().marks && self.nesting.loop_depth > 0 {
            return self.calc.unsupported("it marks inside a loop that has no small bound");
        }
        if self.wants().marks {
            let marks = &self.subject()?.0.instance.marks;
            let number = self.calc.tabulate(None, &[key], &|keys| Ok(Value::from(marks.number(&keys[0]) + 1)))?;
            self.path.marks.push(number);
        }
        Ok(())
    }
}
