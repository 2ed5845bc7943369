//! A model instance as the engine's [`Machine`], which runs each task natively or in the evaluator.

use super::reasons::History;
use super::{Subject, probe_body, runs};
use crate::EngineChoice;
use crate::diagnostic::{Outcome, fault};
use crate::engine::{
    CERTAIN, Edges, Engine, Kernel, Keys, Lanes, Machine, OPENS_ROLL, Plan, Preference, Task, Wants, score_overflow,
};
use crate::eval::{Evaluator, Instance, Successor, Transition};
use crate::ir::{Expr, Kind, Model, Root};
use crate::kernel::Job;
use crate::layout::{LARGEST_BOUND, Place};
use crate::value::Value;
use dashu_ratio::RBig;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Branches in the evaluator that take about as long as compiling a transition.
const WORTH_COMPILING: usize = 1000;
/// The same for fitting code that has been compiled to another step.
const WORTH_LOWERING: usize = 24;
/// A dense tally stores every layer, which a sweep this long can't afford.
const DENSE_STEPS: u128 = 1 << 20;

/// More would put too many states in one shard.
const LOOSE_BITS: u32 = 7;

/// What a question needs of the machine.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub scores: bool,
    pub chances: bool,
    pub marks: bool,
    /// The tallies may be lanes.
    pub lanes: bool,
    pub preferences: bool,
    /// The score so far is the key's last word.
    pub score_in_key: bool,
    pub past_goal: bool,
}

pub struct Bound<'a> {
    pub evaluator: &'a Evaluator<'a>,
    pub subject: &'a Subject,
    pub instance: &'a Instance,
    pub model: &'a Model,
    needs: Needs,
    lanes: Option<Lanes>,
    /// Branches that the evaluator has run for each task.
    spent: RefCell<HashMap<Task, usize>>,
    pub history: RefCell<History>,
}

/// Runs `work` on the engine, and adds to its error what the machine knows of the cause.
pub fn consult<T>(
    evaluator: &Evaluator,
    subject: &Subject,
    needs: Needs,
    work: impl FnOnce(&Engine, &Bound) -> Outcome<T>,
) -> Outcome<T> {
    let (instance, model) = (&*subject.instance, subject.model(evaluator));
    let lanes = if needs.lanes { dense_lanes(instance, model) } else { None };
    let machine = Bound {
        evaluator,
        subject,
        instance,
        model,
        needs,
        lanes,
        spent: RefCell::default(),
        history: RefCell::new(History::new()),
    };
    let engine = Engine { machine: &machine, workers: evaluator.workers, watch: &evaluator.watch };
    let result = work(&engine, &machine).map_err(|error| machine.with_cause(&engine, error));
    machine.conclude(result.is_ok());
    result
}

pub fn dense_lanes(instance: &Instance, model: &Model) -> Option<Lanes> {
    // The engine can't tell which tally a run has passed, so all must be alike as to warnings.
    let mentioned = |in_goal: bool| model.fields.iter().any(|field| field.tally && field.in_goal == in_goal);
    let suits = model.is_sweep() && mentioned(true) != mentioned(false) && Plan::length(&instance.plan) <= DENSE_STEPS;
    suits.then(|| Lanes::new(&instance.counters(model).map(|(_, size)| size).collect::<Vec<_>>()))?
}

impl Bound<'_> {
    /// Words of a key that hold fields.
    pub fn field_width(&self, task: Task) -> usize {
        if self.lanes.is_some() && task != Task::Goal {
            self.instance.layout.leading_width
        } else {
            self.instance.layout.width
        }
    }

    fn job(&self, task: Task) -> Job {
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
    fn native(&self, job: &Job, work: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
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
            .filter(|(bits, _)| self.lanes.is_some() && task == Task::Goal && bits.word < self.width())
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

    fn expand_fields(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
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

/// Puts the score so far after each key. Gives `false` if it overflows.
fn add_scores_to_keys(width: usize, keys: Keys, edges: &mut Edges) -> bool {
    edges.keys.resize(edges.sources.len() * (width + 1), 0);
    (0..edges.sources.len()).rev().all(|edge| {
        edges.keys.copy_within(edge * width..(edge + 1) * width, edge * (width + 1));
        let total =
            (keys.words[edges.sources[edge] as usize * keys.stride + width] as i64).checked_add(edges.scores[edge]);
        total.map(|total| edges.keys[edge * (width + 1) + width] = total as u64).is_some()
    })
}

struct ScoreInKey(Arc<dyn Kernel>, usize);

impl Kernel for ScoreInKey {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        self.0.expand(keys, edges) && add_scores_to_keys(self.1, keys, edges)
    }
}

impl Machine for Bound<'_> {
    fn width(&self) -> usize {
        self.field_width(Task::Moves) + usize::from(self.needs.score_in_key)
    }

    fn start(&self) -> Vec<u64> {
        let mut key = self.instance.start_key.clone();
        key.resize(self.width(), 0);
        key
    }

    fn wants(&self) -> Wants {
        Wants {
            scores: self.needs.scores,
            shifts: self.lanes.is_some(),
            chances: self.needs.chances,
            marks: self.needs.marks,
        }
    }

    fn plan(&self) -> Option<&[Plan]> {
        self.model.is_sweep().then_some(&self.instance.plan)
    }

    fn has(&self, task: Task) -> bool {
        probe_body(self.model, task).is_some()
    }

    fn stops_at_goal(&self) -> bool {
        !self.needs.past_goal || self.model.game.is_some()
    }

    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        if !task.is_probe() {
            self.history.borrow_mut().last_task = Some(task);
        }
        let work = states + self.spent.borrow().get(&task).copied().unwrap_or(0);
        let kernel = self.native(&self.job(task), work)?;
        Ok(kernel.map(|kernel| {
            if self.needs.score_in_key && !task.is_probe() {
                Arc::new(ScoreInKey(kernel, self.field_width(task)))
            } else {
                kernel
            }
        }))
    }

    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        self.expand_fields(task, keys, edges)?;
        if self.needs.score_in_key && !task.is_probe() && !add_scores_to_keys(self.field_width(task), keys, edges) {
            Err(score_overflow())
        } else {
            Ok(())
        }
    }

    fn lanes(&self) -> Option<&Lanes> {
        self.lanes.as_ref()
    }

    fn key_with_lane(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>) {
        let (first, mut rest) = (keys.len(), lane as u64);
        keys.extend(key);
        keys.resize(first + self.instance.layout.width, 0);
        for (bits, size) in self.instance.counters(self.model) {
            keys[first + bits.word] |= (rest % size) << bits.shift;
            rest /= size;
        }
    }

    fn tally_passed(&self) {
        if !self.model.fields.iter().any(|field| field.tally && field.in_goal) {
            self.instance.kernels.raise_tally_flag();
        }
    }

    fn loose_bits(&self) -> u64 {
        let overwrites = |field: usize, line: &Expr| matches!(&line.kind, Kind::Assign(change) if change.op.is_none() && change.path.is_empty() && matches!(change.root, Root::Field(own) if own == field));
        let bodies = || {
            self.model.steps.iter().map(|step| &step.body).chain(
                self.evaluator
                    .program
                    .functions
                    .iter()
                    .filter(|function| function.helper)
                    .map(|function| &function.body),
            )
        };
        self.instance.layout.places.iter().enumerate().fold(0, |loose: u64, (field, place)| match place {
            Place::Number { bits, .. }
                if bits.word == 0
                    && loose.count_ones() + bits.count <= LOOSE_BITS
                    && bodies().any(|body| body.expr.contains(&mut |line| overwrites(field, line))) =>
            {
                loose | bits.mask() << bits.shift
            }
            _ => loose,
        })
    }

    fn preferences(&self) -> Vec<Preference> {
        let preference = |&(field, less): &(usize, bool)| {
            let place = &self.instance.layout.places[field];
            let least_plain = matches!(place, Place::AnyInt(_)).then_some(-LARGEST_BOUND);
            place.stretches().first().map(|bits| Preference {
                word: bits.word,
                shift: bits.shift,
                mask: bits.mask(),
                less,
                least_plain,
            })
        };
        self.model.preferences.iter().filter(|_| self.needs.preferences).filter_map(preference).collect()
    }

    fn long_chance(&self, index: usize) -> RBig {
        self.instance.long_chances.value(index).to_ratio()
    }

    fn note_start(&self) {
        self.history.borrow_mut().restart();
    }

    fn note_layer(&self, states: usize, sample: Keys) {
        self.record_layer(states, sample);
    }

    fn describe(&self, path: &[u32], from: usize) -> String {
        let moves: Vec<Value> = runs::follow(self.evaluator, self.subject, path, self.needs.chances)
            .map(|run| run.moves)
            .unwrap_or_default();
        runs::describe(self.evaluator, self.subject, moves.get(from..).unwrap_or_default())
    }
}
