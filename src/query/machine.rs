//! A model instance as the engine's [`Machine`].

use super::policy::Kernels;
use super::reasons::History;
use super::{Context, Subject, runs};
use crate::base::diagnostic::Outcome;
use crate::base::watch::Phase;
use crate::contract::{Edges, Kernel, Keys, Plan, Task, Wants};
use crate::engine::{Engine, Lanes, Machine, Preference, score_overflow};
use crate::eval::{Evaluator, Instance};
use crate::ir::{Expr, Kind, Model, Root};
use crate::layout::{LARGEST_BOUND, Place};
use crate::value::Value;
use dashu_ratio::RBig;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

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
    pub context: Context<'a>,
    pub evaluator: &'a Evaluator,
    pub subject: &'a Subject,
    pub instance: &'a Instance,
    pub model: &'a Model,
    needs: Needs,
    lanes: Option<Lanes>,
    pub history: RefCell<History>,
}

/// Runs `work` on the engine, and adds to its error what the machine knows of the cause.
pub fn consult<T>(
    context: Context,
    subject: &Subject,
    needs: Needs,
    work: impl FnOnce(&Engine, &Bound) -> Outcome<T>,
) -> Outcome<T> {
    let evaluator = context.evaluator;
    let _exploring = evaluator.watch.enter(Phase::Exploring);
    let (instance, model) = (&*subject.instance, subject.model(evaluator));
    let lanes = if needs.lanes { dense_lanes(instance, model) } else { None };
    let machine =
        Bound { context, evaluator, subject, instance, model, needs, lanes, history: RefCell::new(History::new()) };
    let engine = Engine { machine: &machine, workers: &context.runtime.workers, watch: &evaluator.watch };
    let result = work(&engine, &machine).map_err(|error| machine.with_cause(&engine, error));
    machine.conclude(result.is_ok()).and(result)
}

pub fn dense_lanes(instance: &Instance, model: &Model) -> Option<Lanes> {
    // The engine can't tell which tally a run has passed, so all must be alike as to warnings.
    let mentioned = |in_goal: bool| model.fields.iter().any(|field| field.tally && field.in_goal == in_goal);
    let suits = model.is_sweep() && mentioned(true) != mentioned(false) && Plan::length(&instance.plan) <= DENSE_STEPS;
    suits.then(|| Lanes::new(&instance.counters(model).map(|(_, size)| size).collect::<Vec<_>>()))?
}

impl<'a> Bound<'a> {
    pub fn kernels(&self) -> Kernels<'a> {
        Kernels { context: self.context, instance: self.instance, wants: self.wants() }
    }

    /// Words of a key that hold fields.
    pub fn field_width(&self, task: Task) -> usize {
        if self.lanes.is_some() && task != Task::Goal {
            self.instance.layout.leading_width
        } else {
            self.instance.layout.width
        }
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
        self.model.probe(task).is_some()
    }

    fn stops_at_goal(&self) -> bool {
        !self.needs.past_goal || self.model.game.is_some()
    }

    fn kernel(&self, task: Task, states: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        if !task.is_probe() {
            self.history.borrow_mut().last_task = Some(task);
        }
        self.evaluator.fuel.spend(states as u64)?;
        let kernel = self.kernels().kernel(&self.job(task), states)?;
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
            self.instance.tally_passed.store(true, Relaxed);
        }
    }

    fn loose_bits(&self) -> u64 {
        let overwrites = |field: usize, line: &Expr| {
            let Kind::Assign(change) = &line.kind else { return false };
            change.op.is_none() && change.path.is_empty() && matches!(change.root, Root::Field(own) if own == field)
        };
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
