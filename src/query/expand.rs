//! Expands states natively or in the evaluator, whichever pays.

use super::machine::Bound;
use super::probe_body;
use crate::base::choice::EngineChoice;
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::{CERTAIN, Edges, Kernel, Keys, OPENS_ROLL, Task};
use crate::engine::{Machine, score_overflow};
use crate::eval::{Successor, Transition};
use crate::kernel::Job;
use dashu_ratio::RBig;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Branches in the evaluator that take about as long as compiling a transition.
const WORTH_COMPILING: usize = 1000;
/// The same for fitting code that has been compiled to another step.
const WORTH_LOWERING: usize = 24;

impl Bound<'_> {
    pub(super) fn job(&self, task: Task) -> Job {
        match task {
            Task::Step(step) => Job::Step(step),
            Task::Moves => Job::Moves(0..self.model.moves.len()),
            probe => Job::Probe(probe),
        }
    }

    /// Names the code as written, whatever step or instance it is run for.
    fn as_written(&self, job: &Job) -> (usize, Job) {
        (
            self.instance.model,
            if let Job::Step(step) = job { Job::Step(self.instance.steps[*step].0) } else { job.clone() },
        )
    }

    /// The job's kernel, if it has one and `work` more branches would repay making it.
    pub(super) fn native(&self, job: &Job, work: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        let (compiler, efforts) = (self.evaluator.compiler, &self.evaluator.monitor.efforts);
        let effort = efforts.borrow().get(&self.as_written(job)).copied().unwrap_or_default();
        let compiled = match (compiler.choice, self.instance.kernels.ready(job, self.wants())) {
            (EngineChoice::Reference, _) => return Ok(None),
            (_, Some(compiled)) => compiled,
            (EngineChoice::Auto, _)
                if effort.compiled == 0 && work + effort.branches < WORTH_COMPILING << (2 * effort.refused).min(30) =>
            {
                return Ok(None);
            }
            (EngineChoice::Auto, _) if work < WORTH_LOWERING => return Ok(None),
            _ => {
                let compiled = compiler.kernel(self.evaluator, self.instance, job, self.wants())?;
                let mut efforts = efforts.borrow_mut();
                let effort = efforts.entry(self.as_written(job)).or_default();
                *if compiled.is_ok() { &mut effort.compiled } else { &mut effort.refused } += 1;
                compiled
            }
        };
        match compiled {
            Err(obstacle) if compiler.choice == EngineChoice::Native => {
                let error = fault(format!("this can't run natively: {}", obstacle.reason))
                    .help("with `--engine auto`, the evaluator runs what native code can't");
                Err(if obstacle.span == Default::default() { error } else { error.at(obstacle.span) })
            }
            compiled => Ok(compiled.ok()),
        }
    }

    fn transitions(&self, task: Task) -> Vec<Transition> {
        if let Task::Step(step) = task {
            vec![Transition::Step(step)]
        } else {
            (0..self.model.moves.len()).map(Transition::Move).collect()
        }
    }

    /// Expands in the evaluator. Stops early, and gives `false`, after `most` branches.
    fn interpret(
        &self,
        task: Task,
        transitions: &[Transition],
        keys: Keys,
        edges: &mut Edges,
        most: usize,
    ) -> Outcome<bool> {
        edges.clear();
        let mut branches = 0;
        for (record, source) in keys.records().zip(0..) {
            let state = self.instance.layout.read(&record[..self.field_width(task)]);
            let mut visit = |successor: Successor| {
                branches += 1;
                self.add_edge(successor, source, edges)
                    .map(|()| if branches < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            };
            let mut each = transitions
                .iter()
                .map(|&transition| self.evaluator.branches(self.instance, transition, &state, &[], &mut visit));
            let ended = match probe_body(self.model, task) {
                Some(body) => self
                    .evaluator
                    .probe(self.instance, body, &state)
                    .and_then(|value| value.small().ok_or_else(score_overflow))
                    .map(|value| {
                        edges.sources.push(source);
                        edges.scores.push(value);
                        ControlFlow::Continue(())
                    }),
                None => each
                    .find(|ended| !matches!(ended, Ok(ControlFlow::Continue(()))))
                    .unwrap_or(Ok(ControlFlow::Continue(()))),
            };
            if ended
                .inspect_err(|_| self.history.borrow_mut().failed_at = Some(self.traceable(task, record)))?
                .is_break()
            {
                return Ok(false);
            }
        }
        let work = branches.max(keys.len());
        *self.spent.borrow_mut().entry(task).or_default() += work;
        self.evaluator.monitor.efforts.borrow_mut().entry(self.as_written(&self.job(task))).or_default().branches +=
            work;
        Ok(true)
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
                self.instance.kernels.raise_tally_flag();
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
        let work = keys.len() + self.spent.borrow().get(&Task::Moves).copied().unwrap_or(0);
        let kernel = |number: usize| self.native(&Job::Moves(number..number + 1), work + WORTH_COMPILING);
        let kernels = (0..self.model.moves.len()).map(kernel).collect::<Outcome<Vec<_>>>()?;
        if kernels.iter().all(Option::is_none) {
            return Ok(false);
        }
        let mut parts = vec![Edges::default(); kernels.len()];
        for (number, (kernel, part)) in kernels.iter().zip(&mut parts).enumerate() {
            let natively = kernel.as_ref().is_some_and(|kernel| kernel.expand(keys, part));
            if !natively && self.interpret(Task::Moves, &[Transition::Move(number)], keys, part, usize::MAX).is_err() {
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
        let (job, transitions) = (self.job(task), self.transitions(task));
        match self.instance.kernels.ready(&job, self.wants()) {
            Some(Err(_)) if task == Task::Moves && transitions.len() > 1 && self.expand_each_move(keys, edges)? => {
                return Ok(());
            }
            // A few states may have a great many branches, which only trying shows.
            None if self.evaluator.compiler.choice == EngineChoice::Auto => {
                let few = self.interpret(task, &transitions, keys, edges, 2 * WORTH_COMPILING)?;
                if few || self.native(&job, 2 * WORTH_COMPILING)?.is_some_and(|kernel| kernel.expand(keys, edges)) {
                    return Ok(());
                }
            }
            _ => {}
        }
        self.interpret(task, &transitions, keys, edges, usize::MAX).map(drop)
    }
}
