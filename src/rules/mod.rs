//! Knowledge compilation: from a model's unknowns and rules to a sweep that the engine can run.
//!
//! `ground` writes the rules out as terms, and `narrow` drops the values that are in no run. `choose` tries several orders: for each,
//! a `draft` has the least automaton of each rule. The state of the sweep is the node that each open automaton is at. Everything is
//! decided by counts of work, never by the clock, so all threads and processes derive the same sweep.

mod account;
mod automaton;
mod choose;
mod conjoin;
mod constraints;
mod draft;
mod ground;
mod machine;
mod narrow;
mod order;
mod parts;
mod slots;
mod steps;
mod sweep;
mod symbol;
mod terms;
mod trial;
mod unknowns;

pub use account::Account;
pub use sweep::{Expansion, Sweep, Tallies};

use crate::base::diagnostic::{Outcome, internal};
use crate::base::tuning::Deriving;
use crate::base::usage::Technique;
use crate::contract::{Edges, Keys, Wants};
use crate::eval::{Evaluator, Instance};
use crate::value::Value;
use constraints::{Constraints, Origin, Role, Statement};
use narrow::Impossible;
use std::rc::Rc;
use std::sync::Arc;
use unknowns::Unknowns;

/// The most work that conjoining may take, and the share of the sweep's own that it may take.
const CONJOINING_WORK: f64 = 3e6;
const CONJOINING_SHARE: f64 = 0.25;

pub struct Derivation {
    pub sweep: Arc<Sweep>,
    /// By their numbers in the sweep.
    pub marks: Vec<Value>,
    /// One that was stored has none.
    pub account: Option<Account>,
    unknowns: Unknowns,
}

fn unknowns_of(evaluator: &Evaluator, instance: &Instance) -> Outcome<Unknowns> {
    Unknowns::of(&evaluator.program.models[instance.model], &instance.layout.domains)
}

fn constraints_of(evaluator: &Evaluator, instance: &Instance, settings: &Deriving) -> Outcome<Constraints> {
    let Unknowns { mut terms, symbols, variables, mut padding, is_empty } = unknowns_of(evaluator, instance)?;
    let mut statements = Vec::new();
    match is_empty {
        true => padding = vec![terms::FALSE],
        false => statements = ground::ground(evaluator, instance, settings, &mut terms, &symbols)?,
    }
    let origin =
        Rc::new(Origin { span: evaluator.program.models[instance.model].fields[0].span, coordinates: Vec::new() });
    statements.extend(padding.into_iter().map(|term| Statement { role: Role::Rule, term, origin: origin.clone() }));
    Ok(Constraints::new(terms, &variables, statements))
}

impl Derivation {
    pub fn of(evaluator: &Evaluator, instance: &Instance, settings: &Deriving) -> Outcome<Derivation> {
        let (watch, usage) = (&*evaluator.watch, evaluator.usage());
        let sizes = |constraints: &Constraints| {
            let open = || constraints.variables.iter().map(|coded| coded.size()).filter(|&size| size > 1);
            (open().count(), open().sum())
        };
        let constraints = constraints_of(evaluator, instance, settings)?;
        let mut account = Account::default();
        account.sizes[0] = sizes(&constraints);
        let chosen = match narrow::narrowed(constraints, settings, watch, usage)? {
            Ok(constraints) => {
                account.sizes[1] = sizes(&constraints);
                choose::choose(constraints, settings, watch, usage)?
            }
            Err(Impossible(span)) => Err(span),
        };
        let (sweep, marks) = match chosen {
            Ok(mut candidates) => {
                account.note_candidates(&candidates);
                let mut best = candidates.swap_remove(0);
                drop(candidates);
                let draft = &mut best.draft;
                let before = draft.members.len();
                if settings.conjoined_nodes > 0 && Technique::Conjoining.is_on() {
                    let allowance = (best.estimate.states * CONJOINING_SHARE).clamp(1e4, CONJOINING_WORK) as u64;
                    usage.add(Technique::Conjoining, draft.conjoin(settings.conjoined_nodes, allowance, watch)?);
                }
                account.conjoined = (before, draft.members.len());
                usage.add(Technique::Fusing, draft.fused);
                usage.add(Technique::OneHot, best.is_one_hot.into());
                usage.add(Technique::OtherOrder, (best.name != order::DECLARED).into());
                usage.add(Technique::SumInKey, draft.counters.len() - draft.tallies);
                usage.add(Technique::Frontier, draft.machines.len());
                let sweep;
                (sweep, account.holdings) = draft.sweep(&best.settled);
                (sweep, best.marks)
            }
            Err(span) => {
                account.impossible = Some(span);
                (Sweep::without_runs(), Vec::new())
            }
        };
        Ok(Derivation {
            sweep: Arc::new(sweep),
            marks,
            account: Some(account),
            unknowns: unknowns_of(evaluator, instance)?,
        })
    }

    /// Gives `None` if a mark has no bytes.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        Value::tuple([Value::text(serde_json::to_string(&*self.sweep).ok()?), Value::list(self.marks.clone())])
            .to_bytes()
    }

    pub fn from_bytes(evaluator: &Evaluator, instance: &Instance, bytes: &[u8]) -> Outcome<Derivation> {
        let stored = Value::from_bytes(bytes);
        let [sweep, marks] = stored.parts() else { return Err(internal("a kept sweep has another form")) };
        let sweep = serde_json::from_str(sweep.as_str()).map_err(|_| internal("a kept sweep has another form"))?;
        Ok(Derivation {
            sweep,
            marks: marks.parts().to_vec(),
            account: None,
            unknowns: unknowns_of(evaluator, instance)?,
        })
    }

    /// The values of the unknowns in the run that takes the edges with these numbers.
    pub fn values(&self, path: &[u32]) -> Outcome<Vec<Value>> {
        let sweep = &*self.sweep;
        let layout = sweep.layout();
        let (tallies, width) = (&Tallies::in_key(sweep, &layout), layout.width);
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
