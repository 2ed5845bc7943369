//! `minimize`, `maximize` and `shortest` with a `beam`.

use super::search::{Found, Merit, OptimumQuery, no_best_run};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::Glimpse;
use crate::ir::Member;
use crate::query::{Context, Subject, mismatch};
use crate::value::Value;
use std::rc::Rc;

pub struct Beamed {
    found: Found,
    pub bound: Option<Value>,
    is_proved: bool,
}

impl Beamed {
    pub fn search(context: Context, subject: &Subject, merit: Merit, width: &Value) -> Outcome<Value> {
        if *width < Value::Int(1) {
            return Err(fault("a `beam` must keep at least 1 state"));
        }
        let query = OptimumQuery::new(context, subject, merit)?;
        let kept = width.position().unwrap_or(usize::MAX);
        let Glimpse { best, bound, is_proved } = query.beam(kept)?;
        let beamed = Beamed { found: query.conclude(best)?, bound: bound.map(|cost| query.value_of(cost)), is_proved };
        let identity = Value::tuple([subject.value.clone(), Value::Int(merit as i64), width.clone()]);
        Ok(Value::object(identity, Rc::new(beamed)))
    }

    pub fn read(&self, member: &Member) -> Outcome<Value> {
        match (member, &self.found.value) {
            (Member::Found, value) => Ok(value.is_some().into()),
            (Member::Proved, _) => Ok(self.is_proved.into()),
            (_, None) if self.is_proved => Err(no_best_run()),
            (Member::Bound, _) => self.bound.clone().ok_or_else(|| {
                fault("there is no bound, as nothing limits the score still to come").help("add an `estimate`")
            }),
            (_, None) => Err(fault("the beam found no run").help("look at `.found` first, or make the beam wider")),
            (Member::Value, Some(value)) => Ok(value.clone()),
            (Member::Run | Member::AnyRun, _) => self.found.run.clone().ok_or_else(mismatch),
            _ => Err(mismatch()),
        }
    }
}
