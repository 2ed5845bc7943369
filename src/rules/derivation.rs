//! The two ways in: a sweep for the engine, and the answer to a question that needs no count.

use super::account::Account;
use super::choose::Chosen;
use super::draft::Draft;
use super::ground::{Grounded, Labels};
use super::order::DECLARED;
use super::race::{Sweeper, Winner, race};
use super::search::{Search, Sought};
use super::sweep::{Effect, Expansion, Sweep, Tallies};
use super::unknowns::Unknowns;
use crate::base::diagnostic::{Outcome, internal, limit};
use crate::base::tuning::{Deriving, Racing};
use crate::base::usage::Technique;
use crate::contract::{Edges, Keys, Wants};
use crate::eval::{Evaluator, Instance};
use crate::ir::{FACTOR, as_factor};
use crate::value::Value;
use dashu_ratio::RBig;
use hashbrown::HashMap;
use std::sync::Arc;

/// The most work that conjoining may take, and the share of the sweep's own that it may take.
const CONJOINING_WORK: f64 = 3e6;
const CONJOINING_SHARE: f64 = 0.25;
/// For each unit of the clauses' work, the states that a sweep may seem to have and take over. Before a count that is many, as
/// the clauses are of no use to it unless the runs are few.
const PATIENCE: f64 = 4.0;
const PATIENCE_FOR_A_COUNT: f64 = 64.0;
/// Before a count, the sweep has this much work in hand, and the clauses' first turn is shorter by this factor.
const HEAD_START: u64 = 100_000;
const SHORTER_TURN: u64 = 16;

pub struct Derivation {
    pub sweep: Arc<Sweep>,
    /// By their numbers in the sweep.
    pub marks: Vec<Value>,
    /// One that was stored has none.
    pub account: Option<Account>,
    unknowns: Unknowns,
}

pub enum Settled {
    /// By clause learning. A run is the values of the unknowns.
    Found { runs: Vec<Vec<Value>>, marks: Vec<Value> },
    /// The engine will be quicker.
    Sweep(Box<Derivation>),
}

pub fn settle(evaluator: &Evaluator, instance: &Instance, sought: Sought, settings: &Deriving) -> Outcome<Settled> {
    let watch = &*evaluator.watch;
    let usage = evaluator.usage();
    let constraints = Grounded::of(evaluator, instance, settings, Labels::None)?.constraints();
    let mut search = Search::new(&constraints, sought, settings, watch, usage)?;
    let sweeper = || Sweeper::new(constraints, settings, watch, usage);
    Ok(match race(&mut search, sweeper, (settings.first_turn, PATIENCE), settings)? {
        Winner::Clauses(found) => {
            usage.note(Technique::ClauseLearning);
            let unknowns = Unknowns::of(evaluator, instance)?;
            Settled::Found { runs: found.runs.iter().map(|run| unknowns.values(run)).collect(), marks: found.marks }
        }
        Winner::Sweep(sweeper) => {
            usage.add(Technique::SweepAfterClauses, (settings.racing == Racing::InTurns).into());
            Settled::Sweep(Box::new(Derivation::swept(evaluator, instance, sweeper, settings)?))
        }
    })
}

/// Leaves each effect one mark for all its weights.
fn multiply_factors(effects: &mut [Effect], marks: &mut Vec<Value>) {
    let mut numbers: HashMap<Value, u32> = marks.iter().cloned().zip(0..).collect();
    for effect in effects {
        let factors: Vec<&Value> = effect.marks.iter().filter_map(|&mark| as_factor(&marks[mark as usize])).collect();
        if factors.len() > 1 {
            let product = factors.iter().fold(RBig::ONE, |product, factor| product * factor.to_ratio());
            effect.marks.retain(|&mark| as_factor(&marks[mark as usize]).is_none());
            effect.marks.push(*numbers.entry(Value::tuple([Value::text(FACTOR), product.into()])).or_insert_with_key(
                |mark| {
                    marks.push(mark.clone());
                    marks.len() as u32 - 1
                },
            ));
        }
    }
}

impl Derivation {
    fn new(
        evaluator: &Evaluator,
        instance: &Instance,
        sweep: Sweep,
        marks: Vec<Value>,
        account: Option<Account>,
    ) -> Outcome<Derivation> {
        Ok(Derivation { sweep: Arc::new(sweep), marks, account, unknowns: Unknowns::of(evaluator, instance)? })
    }

    /// If the sweep seems large and the runs are few, clause learning finds them all, and one step chooses among them.
    pub fn of(evaluator: &Evaluator, instance: &Instance, settings: &Deriving) -> Outcome<Derivation> {
        let watch = &*evaluator.watch;
        let usage = evaluator.usage();
        let constraints = Grounded::of(evaluator, instance, settings, Labels::None)?.constraints();
        let mut sweeper = Sweeper::new(constraints.clone(), settings, watch, usage)?;
        let is_sweep_enough = match settings.racing {
            Racing::InTurns => sweeper.takes_over(HEAD_START, PATIENCE_FOR_A_COUNT)?,
            racing => racing == Racing::Sweep,
        };
        if is_sweep_enough {
            return Derivation::swept(evaluator, instance, sweeper, settings);
        }
        let mut search = Search::new(&constraints, Sought::Runs(settings.listed_runs + 1), settings, watch, usage)?;
        let turns = (settings.first_turn / SHORTER_TURN, PATIENCE_FOR_A_COUNT);
        let runs = match race(&mut search, || Ok(&mut sweeper), turns, settings)? {
            Winner::Clauses(found) if found.runs.len() <= settings.listed_runs => found.runs,
            _ => return Derivation::swept(evaluator, instance, sweeper, settings),
        };
        usage.note(Technique::ListedRuns);
        let (sweep, marks) = Draft::listing(&constraints, &runs)?;
        let mut account = sweeper.account;
        account.listed = Some(runs.len());
        Derivation::new(evaluator, instance, sweep, marks, Some(account))
    }

    fn swept(evaluator: &Evaluator, instance: &Instance, sweeper: Sweeper, settings: &Deriving) -> Outcome<Derivation> {
        let usage = evaluator.usage();
        let Sweeper { chosen, mut account, .. } = sweeper;
        let (sweep, marks) = match chosen {
            Chosen::Orders(mut candidates) => {
                account.note_candidates(&candidates);
                let mut best = candidates.swap_remove(0);
                drop(candidates);
                let draft = &mut best.draft;
                let before = draft.members.len();
                if settings.conjoined_nodes > 0 && Technique::Conjoining.is_on() {
                    let allowance = (best.estimate.states * CONJOINING_SHARE).clamp(1e4, CONJOINING_WORK) as u64;
                    usage.add(
                        Technique::Conjoining,
                        draft.conjoin(settings.conjoined_nodes, allowance, &evaluator.watch)?,
                    );
                }
                account.conjoined = (before, draft.members.len());
                usage.add(Technique::Fusing, draft.fused);
                usage.add(Technique::OneHot, best.is_one_hot.into());
                usage.add(Technique::OtherOrder, (best.name != DECLARED).into());
                usage.add(Technique::SumInKey, draft.counters.len() - draft.tallies);
                usage.add(Technique::Frontier, draft.machines.len());
                multiply_factors(&mut draft.effects.all, &mut best.marks);
                let sweep;
                (sweep, account.holdings) = draft.sweep(&best.settled);
                (sweep, best.marks)
            }
            Chosen::TooLarge(span) => {
                return Err(limit("this rule has too much to remember, in every order that was tried")
                    .at(span)
                    .help("split it into rules that each read a few unknowns; `connected`, `is_loop` and `is_path` must be whole rules")
                    .note("`solutions`, `unique`, `possible` and `forced` can do without that"));
            }
            Chosen::Impossible(span) => {
                account.impossible = Some(span);
                (Sweep::without_runs(), Vec::new())
            }
        };
        Derivation::new(evaluator, instance, sweep, marks, Some(account))
    }

    /// Gives `None` if a mark has no bytes.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        Value::tuple([Value::text(serde_json::to_string(&*self.sweep).ok()?), Value::list(self.marks.clone())])
            .to_bytes()
    }

    pub fn from_bytes(evaluator: &Evaluator, instance: &Instance, bytes: &[u8]) -> Outcome<Derivation> {
        let stored = Value::from_bytes(bytes);
        let [sweep, marks] = &*stored.parts() else { return Err(internal("a kept sweep has another form")) };
        let sweep = serde_json::from_str(sweep.as_str()).map_err(|_| internal("a kept sweep has another form"))?;
        Derivation::new(evaluator, instance, sweep, marks.parts().to_vec(), None)
    }

    /// The values of the unknowns in the run that takes the edges with these numbers.
    pub fn values(&self, path: &[u32]) -> Outcome<Vec<Value>> {
        let sweep = &*self.sweep;
        let layout = sweep.layout();
        let tallies = &Tallies::in_key(sweep, &layout);
        let width = layout.width;
        let mut assignment = sweep.settled.clone();
        let mut key = vec![0; width];
        let mut edges = Edges::default();
        let mut options = Vec::new();
        for (step, &number) in sweep.steps.iter().zip(path) {
            options.clear();
            let keys = Keys { words: &key, stride: width };
            Expansion { sweep, step, tallies, width, wants: Wants::default() }.run(
                keys,
                &mut edges,
                Some(&mut options),
            );
            let option =
                *options.get(number as usize).ok_or_else(|| internal("a run takes an edge that isn't there"))?;
            step.options[option].iter().for_each(|&(variable, value)| assignment[variable as usize] = value);
            key.copy_from_slice(&edges.keys[number as usize * width..][..width]);
        }
        Ok(self.unknowns.values(&assignment))
    }
}
