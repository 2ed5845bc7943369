//! Takes several steps of a sweep for one trip to the disk or to the other processes.
//!
//! Most steps change a small part of a key. If a layer's addresses depend only on what the next steps leave alone, all
//! that follows from one part stays in that part. So each part takes those steps, a *leg*, as a table in memory, and
//! only its last states are sent off, addressed for the leg that follows.
//!
//! A [`Sampler`] finds the invariants, and may miss a rare change. That costs time and nothing else: a state that two parts
//! reach is carried on in both, each with its share of the weight, and the two are merged when the leg ends.

use super::carrier::{Carrier, Load};
use super::outbox::Outbox;
use super::pass::{Pass, Tried};
use super::sampler::{Leg, Outlook, ROOM, Sampler};
use super::summary::LayerSummary;
use crate::base::diagnostic::Outcome;
use crate::base::system::Instant;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Schedule, Task, steps};
use crate::engine::flow::Arithmetic;
use crate::engine::store::Depot;
use crate::engine::store::layer::Body;
use std::collections::VecDeque;
use std::time::Duration;

const MOST_STEPS: usize = 32;

/// The steps that are still to come, with a view of the next few.
pub struct Itinerary<'p> {
    soon: VecDeque<Task>,
    later: Box<dyn Iterator<Item = Task> + 'p>,
}

impl<'p> Itinerary<'p> {
    pub fn of(rest: &'p [Schedule]) -> Itinerary<'p> {
        Itinerary { soon: VecDeque::new(), later: steps(rest) }
    }

    /// Enough of them for two legs.
    fn soon(&mut self) -> &[Task] {
        self.soon.extend(self.later.by_ref().take(2 * MOST_STEPS - self.soon.len()));
        self.soon.make_contiguous()
    }
}

impl Pass<'_> {
    /// Takes this many steps, or those that are left, for as long as there are states.
    pub fn take_steps(&mut self, count: u128) -> Attempt<()> {
        let end = self.stage.facts.taken.saturating_add(count);
        let rest = self.rest();
        let mut itinerary = Itinerary::of(&rest);
        while let left @ 1.. = end - self.stage.facts.taken
            && !self.is_over()
            && self.advance(&mut itinerary, left)?
        {}
        Ok(())
    }

    pub fn step_to_end(&mut self) -> Attempt<()> {
        self.take_steps(u128::MAX)
    }

    /// Goes on until it has taken `end` steps in all.
    pub fn advance_to(&mut self, itinerary: &mut Itinerary, end: u128) -> Attempt<()> {
        while let left @ 1.. = end - self.stage.facts.taken
            && self.advance(itinerary, left)?
        {}
        Ok(())
    }

    /// Takes the next step, or a leg of at most `most`. Gives `false` if none is left.
    pub fn advance(&mut self, itinerary: &mut Itinerary, most: u128) -> Attempt<bool> {
        if let Some(outlook) = self.outlook.take()
            && let Some(steps) = self.try_leg(&outlook, itinerary.soon(), most)?
        {
            itinerary.soon.drain(..steps);
            return Ok(true);
        }
        match itinerary.soon.pop_front().or_else(|| itinerary.later.next()) {
            Some(task) => self.step(task).map(|_| true),
            None => Ok(false),
        }
    }

    /// Gives the number of steps taken, unless a plain step is better.
    fn try_leg(&mut self, outlook: &Outlook, soon: &[Task], most: u128) -> Attempt<Option<usize>> {
        // Each step of ratios may need another denominator.
        let has_ratios = self.engine.arithmetic() == Some(Arithmetic::Ratios);
        if self.is_over() || self.table().is_some() || has_ratios || !Technique::Legs.is_on() {
            return Ok(None);
        }
        let mut steps = most.min(outlook.steps.min(soon.len()) as u128) as usize;
        while steps > 0 {
            let (tasks, later) = soon.split_at(steps);
            let next = self.agree_on_next_leg(outlook, tasks, later)?;
            if steps == 1 && next.steps == 1 && self.stage.current.invariants.is_none() {
                break;
            }
            self.engine.pause(self.stage)?;
            match self.take_leg(tasks, next)? {
                Tried::Taken(_) => return Ok(Some(steps)),
                Tried::Overflow if self.weights.can_widen() => self.widen()?,
                Tried::Overflow | Tried::TooLarge => steps /= 2,
            }
        }
        Ok(None)
    }

    /// The leg that is to follow these steps. The leader plans it, as the processes may differ in memory and in pace.
    fn agree_on_next_leg(&self, outlook: &Outlook, tasks: &[Task], later: &[Task]) -> Outcome<Leg> {
        let engine = self.engine;
        let depot = engine.depot();
        let mut leg = Leg::ONE_STEP;
        let mut sample = Sampler::new(engine, outlook.sample.clone());
        if depot.crew.is_leader() && sample.walk(outlook.lag.iter().chain(tasks).copied())? {
            // No checkpoint can be taken within a leg.
            let interval = depot.folder.map_or(Duration::MAX, |folder| Depot::interval(folder));
            let timely = interval.div_duration_f64(outlook.time_for_a_step) as usize;
            let most = later.len().min(MOST_STEPS).min(timely);
            leg = sample.longest_leg(&later[..most], engine.classes_for(&self.stage.current))?;
        }
        Ok(engine.share(leg)?.swap_remove(0))
    }

    fn take_leg(&mut self, tasks: &[Task], next: Leg) -> Attempt<Tried> {
        let started = Instant::now();
        let Pass { engine, weights, .. } = *self;
        let depot = engine.depot();
        let sample = engine.own_sample(&self.stage.current);
        let cut = if let Body::Whole(table) = &self.stage.current.body { Some(engine.cut(table)?) } else { None };
        let layer = cut.as_ref().unwrap_or(&self.stage.current);
        let words = ROOM * layer.records() * layer.stride();
        let outbox = Outbox::shared(engine, layer.width, layer.limbs)
            .in_cuts(depot.cuts_for(words))
            .addressed_by(next.invariants)
            .or_as_table((depot.crew.count() == 1).then_some(weights));

        let mut carrier = Carrier::new(engine, weights, self.sieve, tasks, sample, outbox);
        let is_sound = engine.each_part(layer, words, &mut |source, part| carrier.carry(source, part))?;
        let Load { mut outbox, summaries, drawn, is_too_large } = carrier.unload();
        outbox.is_sound = is_sound;

        let arrived = outbox.try_finish()?;
        let is_too_large = engine.share(is_too_large)?.contains(&true);
        let arrived = match arrived {
            None if !is_too_large => return Ok(Tried::Overflow),
            Some(arrived) if arrived.total > 0 => arrived,
            // Where every run dies, a plain step must find the place, for the message that names it.
            _ => return Ok(Tried::TooLarge),
        };
        let summaries: Vec<LayerSummary> =
            summaries.into_iter().map(|own| own.in_all(engine)).collect::<Outcome<_>>()?;
        let sample = drawn.in_all(engine)?.sample;
        self.stage.current = arrived;
        self.stage.facts.taken = self.stage.facts.taken.saturating_add(tasks.len() as u128);
        let time_for_a_step = started.elapsed() / tasks.len() as u32;
        self.outlook = Some(Outlook { steps: next.steps, sample, lag: None, time_for_a_step });
        engine.usage.add(Technique::Legs, (tasks.len() > 1).into());
        summaries.iter().try_for_each(|summary| summary.report(engine))?;
        Ok(Tried::Taken(summaries[0].states))
    }
}
