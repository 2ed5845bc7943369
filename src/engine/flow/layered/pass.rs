//! Pushes a sweep forward. A layer that is one process's table takes its step as a [`Sweep`], and any other in parts.

use super::super::{Arithmetic, Engine, Sweep};
use super::outbox::Outbox;
use super::sampler::Outlook;
use super::scan::Part;
use super::stage::Stage;
use super::summary::LayerSummary;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::system::Instant;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Refusal, Schedule, Task};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::{Body, Layer};
use crate::engine::store::table::Table;
use dashu_int::UBig;

/// Drops states that can't matter. Doing so again, or a part at a time, must do no harm.
pub type Sieve<'a> = &'a dyn Fn(&mut Table) -> Outcome<()>;

pub struct Pass<'p> {
    pub(super) engine: &'p Engine<'p>,
    pub stage: &'p mut Stage,
    pub(super) weights: Weights,
    /// It is lent the current layer for each step, and keeps the buffers.
    sweep: Sweep,
    /// For every layer but the first and the last.
    pub sieve: Option<Sieve<'p>>,
    /// Whether each layer goes behind the stage once it is done with.
    pub keeps_layers: bool,
    pub(super) outlook: Option<Outlook>,
}

pub(super) enum Tried {
    /// From this many states.
    Taken(usize),
    Overflow,
    TooLarge,
}

fn count_step(engine: &Engine, stage: &mut Stage, keeps_layers: bool) {
    stage.facts.taken = stage.facts.taken.saturating_add(1);
    if let Some(weighing) = engine.weighing.filter(|weighing| weighing.arithmetic == Arithmetic::Ratios) {
        let multiple = weighing.end_step();
        *stage.facts.denominator.get_or_insert(UBig::ONE) *= &multiple;
        stage.facts.multiples.extend(keeps_layers.then_some(multiple));
    }
}

impl<'p> Pass<'p> {
    pub fn new(engine: &'p Engine<'p>, stage: &'p mut Stage, weights: Weights) -> Pass<'p> {
        let sweep = Sweep::with_ranks(engine);
        Pass { engine, stage, weights, sweep, sieve: None, keeps_layers: false, outlook: None }
    }

    /// The steps that are still to be taken.
    pub fn rest(&self) -> Vec<Schedule> {
        Schedule::after(self.engine.schedule(), self.stage.facts.taken)
    }

    pub fn is_over(&self) -> bool {
        self.stage.current.total == 0
    }

    /// The current layer, if it is all one table of this process.
    pub fn table(&mut self) -> Option<&mut Table> {
        let is_alone = self.engine.depot.is_none_or(|depot| depot.crew.count() == 1);
        match &mut self.stage.current.body {
            Body::Whole(table) if is_alone => Some(table),
            _ => None,
        }
    }

    /// Lends a layer of at most `most` states as one table, of which each process gets a copy.
    /// If `leap` gives `true`, it has moved that on by this many steps.
    pub fn try_leap(
        &mut self,
        most: usize,
        steps: u128,
        leap: impl FnOnce(&mut Table) -> Attempt<bool>,
    ) -> Attempt<bool> {
        let engine = self.engine;
        if self.stage.current.total > most as u64 {
            return Ok(false);
        }
        let mut own = Vec::new();
        engine.visit(&mut self.stage.current, self.weights, |part, _| {
            own.extend(part.records().flatten());
            Ok(())
        })?;
        let mut table = Table::with_room(self.stage.current.width, self.stage.current.limbs, 0, &engine.tuning);
        table.shards[0].records = engine.share::<Vec<u64>>(own)?.concat();
        if !leap(&mut table)? {
            return Ok(false);
        }
        let layer = engine.own_share(table);
        engine.agree()?;
        self.stage.current = layer;
        self.outlook = None;
        self.stage.facts.taken = self.stage.facts.taken.saturating_add(steps);
        engine.observer.skipped(steps);
        Ok(true)
    }

    fn sieve(&self) -> Option<Sieve<'p>> {
        self.sieve.filter(|_| self.stage.facts.taken > 0)
    }

    /// Takes one step, and gives the number of states that it was taken from.
    pub fn step(&mut self, task: Task) -> Attempt<usize> {
        let engine = self.engine;
        let sieve = self.sieve();
        self.outlook = None;
        engine.pause(self.stage)?;
        let taken = self.stage.facts.taken;
        let is_tried_again = self.stage.reported == Some(taken);
        let mut is_whole = false;
        if let Some(table) = self.table() {
            sieve.map(|sieve| sieve(table)).transpose()?;
            if !is_tried_again {
                engine.report(table)?;
            }
            self.stage.reported = Some(taken);
            is_whole = true;
        }
        let is_reported = is_whole;
        loop {
            match if is_whole { self.step_whole(task)? } else { self.step_in_parts(task, is_reported)? } {
                Tried::Taken(states) => return Ok(states),
                Tried::TooLarge => is_whole = false,
                Tried::Overflow if self.rescale()? => {}
                Tried::Overflow if self.weights.can_widen() => self.widen()?,
                Tried::Overflow => return Err(Refusal::ScoreOverflow.into()),
            }
        }
    }

    /// Tells whether the step has failed for want of a common multiple of its denominators, which it now has.
    fn rescale(&self) -> Outcome<bool> {
        match self.engine.weighing.filter(|weighing| weighing.arithmetic == Arithmetic::Ratios) {
            Some(weighing) => Ok(weighing.rescale(&self.engine.share(weighing.needed())?)),
            None => Ok(false),
        }
    }

    /// Gives each count more words.
    pub(super) fn widen(&mut self) -> Outcome<()> {
        self.engine.usage.note(Technique::Widening);
        let layer = &mut self.stage.current;
        let more = 1 + layer.limbs / 16;
        // All the processes must widen alike, so there nothing may fail first.
        if self.engine.depot.is_none() {
            self.engine.watch.charge(layer.records() * more * 8)?;
        }
        layer.widen(layer.limbs + more);
        Ok(())
    }

    fn step_whole(&mut self, task: Task) -> Attempt<Tried> {
        let Pass { engine, stage, weights, sweep, keeps_layers, .. } = self;
        let Body::Whole(table) = &mut stage.current.body else {
            return Err(internal("a layer in blocks is stepped as one table").into());
        };
        let most_words = engine.depot.map(|depot| depot.table_words());
        if most_words.is_some_and(|most| table.words() > most) {
            return Ok(Tried::TooLarge);
        }
        let states = table.len();
        let kept = (*keeps_layers && engine.depot.is_some()).then(|| engine.cut(table)).transpose()?;
        sweep.limit_words(most_words);
        sweep.keeps_previous = *keeps_layers && kept.is_none();
        std::mem::swap(table, &mut sweep.layer);
        let is_taken = sweep.try_step(engine, task, &*weights.loops(sweep.layer.limbs));
        std::mem::swap(table, &mut sweep.layer);
        if !is_taken? {
            return Ok(if sweep.has_outgrown_limit() { Tried::TooLarge } else { Tried::Overflow });
        }
        stage.current.total = table.len() as u64;
        count_step(engine, stage, *keeps_layers);
        if *keeps_layers {
            stage.behind.push(kept.unwrap_or_else(|| Layer::whole(sweep.take_previous())));
        }
        Ok(Tried::Taken(states))
    }

    fn step_in_parts(&mut self, task: Task, is_reported: bool) -> Attempt<Tried> {
        let started = Instant::now();
        let Pass { engine, weights, .. } = *self;
        let sieve = self.sieve().filter(|_| !is_reported);
        self.sweep = Sweep::with_ranks(engine);
        // Even a process that has no state should know which step the last run died in.
        engine.kernel(task, 0)?;
        let layer = &mut self.stage.current;
        // This may be the retreat from a leg, where one class of states was too large.
        if layer.invariants.is_some() {
            *layer = engine.without_invariants(layer)?;
        }
        let sample = if self.keeps_layers { 0.0 } else { engine.own_sample(layer) };
        let expected = if let Body::Whole(table) = &layer.body { table.len() } else { 0 };
        let mut outbox = Outbox::shared(engine, layer.width, layer.limbs).folding(weights, expected);
        let mut kept = self.keeps_layers.then(|| Outbox::local(engine, layer.width, layer.limbs));
        let mut summary = LayerSummary::default();
        let mut push = |table: &mut Table, part: Part| {
            sieve.map(|sieve| sieve(table)).transpose()?;
            summary.add(table);
            summary.draw(table, sample * part.size);
            kept.as_mut().map(|kept| kept.add(&table.slices(), part)).transpose()?;
            outbox.push(task, &table.slices(), weights, part)?;
            Ok(outbox.is_sound)
        };
        outbox.is_sound = match &mut layer.body {
            Body::Whole(table) => push(table, Part::ALL)?,
            Body::Cut(_) => engine.open_each(layer, weights, layer.limbs, &mut push)?,
        };
        let Some(next) = outbox.try_finish()? else { return Ok(Tried::Overflow) };
        let summary = summary.in_all(engine)?;
        self.stage.current = next;
        count_step(engine, self.stage, self.keeps_layers);
        self.stage.behind.extend(kept.map(|kept| Layer { total: summary.states as u64, ..kept.into_merged() }));
        if !is_reported {
            summary.report(engine)?;
        }
        if !summary.sample.is_empty() {
            let time_for_a_step = started.elapsed();
            self.outlook = Some(Outlook { steps: 1, sample: summary.sample, lag: Some(task), time_for_a_step });
        }
        Ok(Tried::Taken(summary.states))
    }

    /// Hands `take` this process's records of the current layer that meet the goal.
    pub fn each_goal(&mut self, take: impl FnMut(&[u64], &[u64])) -> Attempt<()> {
        self.look(take).map(drop)
    }

    /// The same for the last layer, which the observer is yet to hear of.
    pub fn finish(&mut self, take: impl FnMut(&[u64], &[u64])) -> Attempt<()> {
        let engine = self.engine;
        if let Some(table) = self.table() {
            engine.report(table)?;
            return self.each_goal(take);
        }
        self.look(take)?.in_all(engine)?.report(engine)
    }

    /// Tells the observer of the last layer, and gives its size.
    pub fn count_last(&mut self) -> Attempt<usize> {
        let mut summary = LayerSummary::default();
        self.engine.visit(&mut self.stage.current, self.weights, |table, _| {
            summary.add(table);
            Ok(())
        })?;
        let summary = summary.in_all(self.engine)?;
        summary.report(self.engine).map(|()| summary.states)
    }

    fn look(&mut self, mut take: impl FnMut(&[u64], &[u64])) -> Attempt<LayerSummary> {
        let engine = self.engine;
        let mut summary = LayerSummary::default();
        engine.visit(&mut self.stage.current, self.weights, |table, _| {
            summary.add(table);
            for (record, verdict) in table.records().zip(engine.verdicts(&table.slices())?) {
                engine.watch.check()?;
                if verdict.is_final() {
                    take(&record[..table.width], &record[table.width..]);
                }
            }
            Ok(())
        })?;
        Ok(summary)
    }
}
