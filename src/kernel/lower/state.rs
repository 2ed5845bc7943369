//! The start and end of a transition: fields out of the key, and an edge into the columns.

use super::axes::Axes;
use super::symbol::{List, Set, Symbol, TupleSet, UNIT};
use super::{Flow, Lowering, TargetKind};
use crate::contract::Chance;
use crate::eval::Transition;
use crate::ir::{Body, Model};
use crate::kernel::build::{Piece, Range};
use crate::kernel::form::{Code, Edge, Exit, ONE, Operand, Statement, ZERO};
use crate::kernel::job::{Job, Subject};
use crate::layout::{Bits, Domain, LARGEST_BOUND, Place};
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

/// A number for a key, with its bits there.
pub type Stored = (Operand, Bits);

impl<'a> Lowering<'a> {
    fn subject(&self) -> Flow<(Subject<'a>, &'a Model)> {
        let Some(subject) = self.subject else { return self.unsupported("it is outside a model") };
        Ok((subject, &self.evaluator.program.models[subject.instance.model]))
    }

    pub(super) fn special(&mut self, special: Special) -> Flow<Operand> {
        self.number(&self.path.variables[special as usize].clone())
    }

    pub(super) fn set_special(&mut self, special: Special, value: Operand) {
        self.path.variables[special as usize] = value.into();
    }

    pub(super) fn job(&mut self, job: &Job) -> Flow<()> {
        let (Subject { instance, format, .. }, model) = self.subject()?;
        let dense = !format.has_tallies(job.task());
        for ((field, place), start) in model.fields.iter().zip(&instance.layout.places).zip(&instance.start) {
            self.span = field.span;
            let symbol = if field.tally && dense { Symbol::Known(start.clone()) } else { self.unpack(place)? };
            self.source.push(symbol);
        }
        self.path.variables =
            [ZERO, ONE, ZERO, ZERO].map(Symbol::from).into_iter().chain(self.source.clone()).collect();
        self.base = self.path.variables.len();
        let done = self.code.new_block();
        self.fork_at(done);
        self.code.switch_to(done);
        self.code.exit(Exit::Done);
        self.code.switch_to(0);
        match job {
            Job::Step(step) => self.transition(Transition::Step(*step)),
            Job::Moves(moves) => moves
                .clone()
                .try_for_each(|number| self.alternative(|this| this.transition(Transition::Move(number))))
                .and_then(|()| self.backtrack()),
            Job::Probe(task) => {
                let value = model.probe(*task).map_or(Ok(UNIT), |body| self.inline(body, Vec::new()))?;
                let score = Some(self.number(&value)?);
                self.code.push(Statement::Emit(Box::new(Edge { score, ..Edge::default() })));
                self.backtrack()
            }
        }
    }

    fn transition(&mut self, transition: Transition) -> Flow<()> {
        let (Subject { instance, .. }, model) = self.subject()?;
        let (_, body) = instance.body(model, transition);
        self.span = body.expr.span;
        self.path.variables.resize(self.base + body.slots, Symbol::Unset);
        for (slot, value) in instance.captured(model, transition) {
            self.path.variables[self.base + slot] = Symbol::Known(value.clone());
        }
        self.complete(std::slice::from_ref(&body.expr), None)
    }

    /// Lowers a body with a frame of its own.
    pub(super) fn inline(&mut self, body: &Body, arguments: Vec<Symbol>) -> Flow<Symbol> {
        let caller = std::mem::replace(&mut self.base, self.path.variables.len());
        self.path.variables.extend(arguments);
        self.path.variables.resize(self.base + body.slots, Symbol::Unset);
        let result = self.with_target(TargetKind::Return, |this| this.expr(&body.expr));
        self.path.variables.truncate(std::mem::replace(&mut self.base, caller));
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

    fn key_word(&mut self, word: usize) -> Operand {
        self.code.compute(Code::Key, &[(word as i64).into()], Range::ANY)
    }

    fn key_bits(&mut self, bits: Bits) -> Operand {
        let word = self.key_word(bits.word);
        self.code.extract(word, i64::from(bits.shift).into(), bits.count)
    }

    /// Gives `Unset` for a value that only the evaluator can read.
    pub(super) fn unpack(&mut self, place: &Place) -> Flow<Symbol> {
        self.check_budget()?;
        Ok(match place {
            Place::Number { bits, low, high } => {
                let word = self.key_word(bits.word);
                self.code.unpack(word, bits.shift, Range::new(*low, *high.max(low))).into()
            }
            Place::List(parts) | Place::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.unpack(part)).collect::<Flow<Vec<_>>>()?;
                match place {
                    _ if parts.iter().any(|part| matches!(part, Symbol::Unset)) => Symbol::Unset,
                    Place::List(_) => Symbol::List(List::of(parts)),
                    _ => Symbol::tuple(parts),
                }
            }
            Place::Subset { item: Domain::Range { low, high }, pieces } => Symbol::Set(Set {
                window: Range::new(*low, *high),
                words: pieces.iter().map(|&piece| self.key_bits(piece)).collect(),
            }),
            Place::Subset { item, pieces } if let Some(axes) = Axes::of_domain(item) => {
                let words = pieces.iter().map(|&piece| self.key_bits(piece)).collect();
                Symbol::TupleSet(TupleSet { ranks: Set { window: axes.window(), words }, axes })
            }
            Place::AnyInt(bits) => {
                let word = self.key_word(bits.word);
                self.code.guard_within(word, Range::new(-LARGEST_BOUND, i64::MAX)).into()
            }
            Place::Subset { .. } | Place::Interned(..) => Symbol::Unset,
        })
    }

    /// Adds what `symbol` puts in a key, and gives up if it is outside its domain. With `fits`,
    /// a number above its domain only clears that condition, as for a tally.
    pub(super) fn store(
        &mut self,
        place: &Place,
        symbol: &Symbol,
        stored: &mut Vec<Stored>,
        fits: &mut Option<Operand>,
    ) -> Flow<()> {
        match place {
            Place::Number { bits, low, high } => {
                let (mut value, domain) = (
                    if let Symbol::Number(operand) = symbol { *operand } else { self.number(symbol)? },
                    Range::new(*low, *high),
                );
                if let Some(fits) = fits {
                    let below_top = self.code.less_equal(value, domain.high.into());
                    *fits = self.code.both(*fits, below_top);
                } else if self.code.range(value).meet(domain).is_empty() {
                    return self.give_up();
                } else if !self.code.range(value).within(domain) {
                    value = self.code.guard_within(value, domain);
                }
                stored.push((self.distance(value, *low), *bits));
            }
            Place::List(places) => {
                let list = self.as_list(symbol)?;
                let same_length = self.code.equal(list.length, (places.len() as i64).into());
                self.insist(same_length)?;
                places
                    .iter()
                    .zip(list.items.iter())
                    .try_for_each(|(place, item)| self.store(place, item, stored, fits))?;
            }
            Place::Tuple(places) => places
                .iter()
                .zip(self.as_tuple(symbol)?.iter())
                .try_for_each(|(place, part)| self.store(place, part, stored, fits))?,
            Place::Subset { item: Domain::Range { low, high }, pieces } => {
                let set = self.as_set(symbol)?;
                let inside = self.seen_through(&set, Range::new(*low, *high));
                if !set.window.is_empty() && !set.window.within(inside.window) {
                    let nothing_lost =
                        self.set_operation(crate::value::Op::Subset, &[Symbol::Set(set), Symbol::Set(inside.clone())])?;
                    self.number(&nothing_lost).and_then(|nothing_lost| self.insist(nothing_lost))?;
                }
                stored.extend(inside.words.into_iter().zip(pieces.iter().copied()));
            }
            Place::Subset { item, pieces } if let Some(axes) = Axes::of_domain(item) => {
                stored.extend(self.all_ranks_in(symbol, &axes)?.words.into_iter().zip(pieces.iter().copied()));
            }
            Place::AnyInt(bits) => {
                let value = self.number(symbol)?;
                stored.push((self.code.guard_within(value, Range::new(-LARGEST_BOUND, i64::MAX)), *bits));
            }
            Place::Subset { .. } | Place::Interned(..) => {
                return self.unsupported("it uses a domain that has no bounds");
            }
        }
        Ok(())
    }

    pub(super) fn key_of(&mut self, stored: &[Stored], width: usize) -> Vec<Operand> {
        let piece = |&(value, bits): &Stored| Piece { value, shift: bits.shift, count: bits.count };
        (0..width).map(|word| self.code.pack(stored.iter().filter(|(_, bits)| bits.word == word).map(piece))).collect()
    }

    /// Ends a branch with its edge.
    pub(super) fn emit(&mut self) -> Flow<()> {
        let (Subject { instance, format, .. }, model) = self.subject()?;
        let (mut stored, mut counters, mut fits) = (Vec::new(), Vec::new(), [Some(ONE); 2]);
        for (number, (field, place)) in model.fields.iter().zip(&instance.layout.places).enumerate() {
            self.span = field.span;
            match self.path.variables[FIRST_FIELD + number].clone() {
                Symbol::Unset => stored.extend(place.stretches().into_iter().map(|bits| (self.key_bits(bits), bits))),
                symbol if field.tally => {
                    self.store(place, &symbol, &mut counters, &mut fits[usize::from(field.in_goal)])?
                }
                symbol => self.store(place, &symbol, &mut stored, &mut None)?,
            }
        }
        let passed = |this: &mut Self| {
            this.code.push(Statement::Flag((instance.tally_passed.as_ptr() as i64).into()));
            this.backtrack()
        };
        self.branch(fits[0].unwrap_or(ONE), |_| Ok(UNIT), passed)?;
        self.require(fits[1].unwrap_or(ONE))?;
        let mut edge = Edge::default();
        if let Some(lanes) = format.lanes() {
            let mut shift = ZERO;
            for (&(amount, _), &size) in counters.iter().rev().zip(lanes.sizes()) {
                let scaled = self.code.multiply(shift, (size as i64).into());
                let amount = self.code.assume(amount, Range::below(size as usize));
                shift = self.code.add(scaled, amount);
            }
            edge.shift = Some(shift);
        } else {
            stored.append(&mut counters);
        }
        edge.key = self.key_of(&stored, format.field_width());
        if self.wants.scores {
            edge.score = Some(self.special(Special::Score)?);
        }
        if self.wants.chances {
            edge.chance = Some([self.special(Special::Numerator)?, self.special(Special::Denominator)?]);
        }
        edge.marks = self
            .path
            .marks
            .clone()
            .iter()
            .map(|mark| self.number(mark))
            .filter(|mark| !matches!(mark, Ok(ZERO)))
            .collect::<Flow<_>>()?;
        self.code.push(Statement::Emit(Box::new(edge)));
        self.backtrack()
    }

    pub(super) fn emit_roll_marker(&mut self) -> Flow<()> {
        let key = vec![ZERO; self.subject()?.0.format.field_width()];
        let edge = Edge {
            key,
            score: self.wants.scores.then_some(ZERO),
            shift: None,
            chance: Some(Chance::OpensRoll.pack().words().map(Operand::from)),
            marks: Vec::new(),
        };
        self.code.push(Statement::Emit(Box::new(edge)));
        Ok(())
    }

    pub(super) fn score(&mut self, amount: &Symbol) -> Flow<()> {
        if self.wants.scores {
            let (so_far, amount) = (self.special(Special::Score)?, self.number(amount)?);
            let total = self.code.add(so_far, amount);
            self.set_special(Special::Score, total);
        }
        Ok(())
    }

    pub(super) fn mark(&mut self, key: Symbol) -> Flow<()> {
        if self.wants.marks && self.loop_depth > 0 {
            return self.unsupported("it marks inside a loop that has no small bound");
        }
        if self.wants.marks {
            let marks = &self.subject()?.0.instance.marks;
            let number = self.tabulate(None, &[key], &|keys| Ok(Value::from(marks.number(&keys[0]) + 1)))?;
            self.path.marks.push(number);
        }
        Ok(())
    }
}
