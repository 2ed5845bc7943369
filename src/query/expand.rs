//! Expands states natively or in the evaluator, whichever pays.

use super::machine::Bound;
use super::policy::{WORTH_COMPILING, Work};
use crate::base::diagnostic::Outcome;
use crate::contract::{CERTAIN, Edges, Keys, OPENS_ROLL, Task};
use crate::engine::{Machine, score_overflow};
use crate::eval::Successor;
use crate::kernel::Job;
use dashu_ratio::RBig;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

impl Bound<'_> {
    pub(super) fn job(&self, task: Task) -> Job {
        match task {
            Task::Step(step) => Job::Step(step),
            Task::Moves => Job::Moves(0..self.model.moves.len()),
            probe => Job::Probe(probe),
        }
    }

    /// Expands in the evaluator. Stops early, and gives `false`, when its patience runs out.
    fn interpret(&self, job: &Job, keys: Keys, edges: &mut Edges, patience: Work) -> Outcome<bool> {
        edges.clear();
        let fuel = &self.evaluator.fuel;
        let started = fuel.reading();
        let mut branches = 0;
        let mut goes_on = || {
            branches += 1;
            let is_patient = branches < patience.branches && fuel.reading() - started < patience.fuel;
            if is_patient { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let mut finished = true;
        for (record, source) in keys.records().zip(0..) {
            let ended = self.expand_state(job, record, source, edges, &mut goes_on);
            if ended.is_err() {
                self.history.borrow_mut().failed_at = Some(self.traceable(job.task(), record));
            }
            if ended?.is_break() {
                finished = false;
                break;
            }
        }
        self.kernels().note(job, Work { branches, fuel: fuel.reading() - started });
        Ok(finished)
    }

    fn expand_state(
        &self,
        job: &Job,
        record: &[u64],
        source: u32,
        edges: &mut Edges,
        goes_on: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Outcome<ControlFlow<()>> {
        let state = self.instance.layout.read(&record[..self.field_width(job.task())]);
        if let Some(body) = self.model.probe(job.task()) {
            let value = self.evaluator.probe(self.instance, body, &state)?;
            edges.sources.push(source);
            // Every score fits in a word, so an estimate that is cut to one still holds.
            edges.scores.push(value.small().unwrap_or(if value.is_negative() { i64::MIN } else { i64::MAX }));
            return Ok(goes_on());
        }
        let mut visit = |successor: Successor| self.add_edge(successor, source, edges).map(|()| goes_on());
        for transition in job.transitions() {
            if self.evaluator.branches(self.instance, transition, &state, &[], &mut visit)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// A record's key as the layers hold it: a dense sweep's goal is given keys with tallies.
    fn traceable(&self, task: Task, record: &[u64]) -> Vec<u64> {
        let mut key = record[..self.width()].to_vec();
        for (bits, _) in self
            .instance
            .counters(self.model)
            .filter(|(bits, _)| self.wants().shifts && task == Task::Goal && bits.word < self.width())
        {
            key[bits.word] &= !(bits.mask() << bits.shift);
        }
        key
    }

    fn add_edge(&self, successor: Successor, source: u32, edges: &mut Edges) -> Outcome<()> {
        let (wants, width) = (self.wants(), self.field_width(Task::Moves));
        match successor {
            Successor::Rolls(_) if wants.chances => {
                edges.keys.resize(edges.keys.len() + width, 0);
                edges.scores.extend(wants.scores.then_some(0));
                edges.chances.push(OPENS_ROLL);
            }
            Successor::Reaches(branch, key) => {
                let first = edges.keys.len();
                edges.keys.extend(&key[..width]);
                if wants.shifts {
                    let (mut shift, mut place) = (0, 1);
                    for (bits, size) in self.instance.counters(self.model) {
                        (shift, place) = (shift + place * bits.read(key), place * size);
                        edges.keys[first..]
                            .get_mut(bits.word)
                            .into_iter()
                            .for_each(|word| *word &= !(bits.mask() << bits.shift));
                    }
                    edges.shifts.push(shift as u32);
                }
                if wants.scores {
                    edges.scores.push(branch.score.small().ok_or_else(score_overflow)?);
                }
                edges.chances.extend(
                    wants.chances.then(|| branch.chance.as_ref().map_or(CERTAIN, |chance| self.fraction(chance))),
                );
                let marks = branch.marks.iter().filter(|_| wants.marks);
                edges
                    .marks
                    .extend(marks.map(|mark| [edges.sources.len() as u32, self.instance.marks.number(mark) as u32]));
            }
            Successor::Passes(field) if !self.model.fields[field].in_goal => {
                self.instance.tally_passed.store(true, Relaxed);
                return Ok(());
            }
            _ => return Ok(()),
        }
        edges.sources.push(source);
        Ok(())
    }

    fn fraction(&self, chance: &RBig) -> [i64; 2] {
        match (i64::try_from(chance.numerator()), i64::try_from(chance.denominator())) {
            (Ok(numerator), Ok(denominator)) => [numerator, denominator],
            _ => [self.instance.long_chances.number(&chance.clone().into()) as i64 + 1, -1],
        }
    }

    /// When only some moves have native code, expands each move by itself and interleaves the edges.
    fn expand_each_move(&self, keys: Keys, edges: &mut Edges) -> Outcome<bool> {
        let jobs: Vec<Job> = (0..self.model.moves.len()).map(|number| Job::Moves(number..number + 1)).collect();
        let kernel = |job| self.kernels().kernel(job, keys.len() + WORTH_COMPILING);
        let kernels = jobs.iter().map(kernel).collect::<Outcome<Vec<_>>>()?;
        if kernels.iter().all(Option::is_none) {
            return Ok(false);
        }
        let mut parts = vec![Edges::default(); kernels.len()];
        for ((job, kernel), part) in jobs.iter().zip(&kernels).zip(&mut parts) {
            let natively = kernel.as_ref().is_some_and(|kernel| kernel.expand(keys, part));
            // Which error comes first is for the evaluator to say, with all the moves.
            if !natively && self.expand_job(job, keys, part).is_err() {
                return Ok(false);
            }
        }
        edges.clear();
        for source in 0..keys.len() as u32 {
            for part in &parts {
                edges.append(
                    part,
                    part.sources.partition_point(|&other| other < source)
                        ..part.sources.partition_point(|&other| other <= source),
                    source,
                );
            }
        }
        Ok(true)
    }

    pub(super) fn expand_fields(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        let job = self.job(task);
        let has_parts = task == Task::Moves && self.model.moves.len() > 1;
        if has_parts && self.kernels().is_refused(&job) && self.expand_each_move(keys, edges)? {
            return Ok(());
        }
        self.expand_job(&job, keys, edges)
    }

    /// Works in the evaluator, and tries native code each time that has gone on for long enough.
    fn expand_job(&self, job: &Job, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        let mut stubbornness = 1usize;
        loop {
            let mut patience = self.kernels().patience(job);
            patience.branches = patience.branches.saturating_mul(stubbornness);
            if self.interpret(job, keys, edges, patience)? {
                return Ok(());
            }
            if self.kernels().kernel(job, 0)?.is_some_and(|kernel| kernel.expand(keys, edges)) {
                return Ok(());
            }
            stubbornness = stubbornness.saturating_mul(8);
        }
    }
}
