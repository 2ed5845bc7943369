//! `choose` and `roll`: a branch follows its trail, and adds a fork where that ends.

use super::branch::{Fork, Options};
use super::patterns::bind;
use super::{Evaluator, Exit, Flow, Frame};
use crate::base::diagnostic::{Outcome, fault, internal};
use crate::base::source::Span;
use crate::ir::{Choice, Id};
use crate::value::{Items, Op, Value, allow_items};
use dashu_ratio::RBig;

/// Takes the value that the trail has for this choice. Tells whether it has one.
#[inline]
pub(super) fn follow(choice: &Choice, frame: &mut Frame) -> Outcome<bool> {
    let branch = frame.branch()?;
    if !choice.roll && branch.chance.is_some() {
        return Err(fault("a `choose` can't follow a `roll` in one transition")
            .help("store the roll in a field, and choose in the next step or move"));
    }
    let Some(fork) = branch.trail.get(branch.followed) else { return Ok(false) };
    branch.followed += 1;
    if choice.roll {
        let chance =
            fork.chances.get(fork.taken).cloned().unwrap_or_else(|| RBig::from_parts(1.into(), fork.count.into()));
        branch.chance = Some(branch.chance.take().unwrap_or(RBig::ONE) * chance);
    }
    bind(&choice.pattern, fork.value(), frame).map(|()| true)
}

impl Evaluator {
    pub(super) fn choose(&self, choice: &Choice, span: Span, frame: &mut Frame) -> Flow<()> {
        while !follow(choice, frame)? {
            let mut fork = self.fork(choice, frame)?;
            let branch = frame.branch()?;
            let allowed = match branch.dictated.get(branch.followed).map(Value::parts).as_deref() {
                Some([site, value]) => site.position() == Some(choice.site.place()) && fork.narrow(value).is_some(),
                _ => fork.count > 0,
            };
            if !allowed {
                branch.dropped_at = Some(span);
                return Err(Exit::Dropped);
            }
            branch.opened_roll |= choice.roll && branch.chance.is_none();
            branch.trail.push(fork);
        }
        Ok(())
    }

    fn fork(&self, choice: &Choice, frame: &mut Frame) -> Flow<Fork> {
        let fork =
            |options, count, chances| Fork { site: choice.site, roll: choice.roll, options, count, taken: 0, chances };
        let listed = |values: Items, chances| fork(Options::Listed(values.clone()), values.len(), chances);
        let made = match self.bounds(&choice.values, frame)? {
            Some([Value::Int(from), Value::Int(to)]) => {
                fork(Options::From(from), allow_items((i128::from(to) - i128::from(from)).max(0))?, Vec::new())
            }
            Some(bounds) => listed(self.operate(Op::Range, &bounds)?.items(), Vec::new()),
            None => match self.eval(&choice.values, frame)? {
                map if choice.weighted => {
                    let (values, chances): (Vec<_>, _) = chances(&map)?.into_iter().unzip();
                    listed(values.into_iter().collect(), chances)
                }
                values => {
                    self.refuse_repeats(choice, &values.items(), frame)?;
                    listed(values.items(), Vec::new())
                }
            },
        };
        if choice.roll && made.count == 0 { Err(fault("there is nothing to roll").into()) } else { Ok(made) }
    }

    fn refuse_repeats(&self, choice: &Choice, values: &[Value], frame: &mut Frame) -> Outcome<()> {
        if !choice.distinct || values.is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        let mut sorted: Vec<&Value> = values.iter().collect();
        sorted.sort();
        let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) else { return Ok(()) };
        let ty = &self.program.models[frame.branch()?.instance.model].sites[choice.site].ty;
        let help = match choice.roll {
            true => "roll a list, in square brackets, to give it a chance each time, or write `set(values)` for one",
            false => "write `set(values)` to take it once, or choose an index to take it each time",
        };
        Err(fault(format!("{} is offered twice", self.brief(ty, pair[0]))).at(choice.values.span).help(help))
    }
}

/// The outcomes of a map of chances that can happen.
pub fn chances(map: &Value) -> Outcome<Vec<(Value, RBig)>> {
    let Value::Map(entries) = map else { return Err(internal("the chances of a roll are no map")) };
    if entries.values().any(Value::is_negative) {
        return Err(fault("a chance can't be negative"));
    }
    let mut outcomes = Vec::new();
    for (value, chance) in entries.iter() {
        let chance = crate::value::apply(Op::Decimal, std::slice::from_ref(chance))?;
        outcomes.extend(chance.is_true().then(|| (value.clone(), chance.to_ratio())));
    }
    let sum = outcomes.iter().fold(RBig::ZERO, |sum, (_, chance)| sum + chance);
    if sum.is_one() {
        return Ok(outcomes);
    }
    let error = fault(format!("these chances add up to {sum}, not 1"));
    Err(match (sum.to_f64().value() - 1.0).abs() < 1e-12 {
        true => {
            error.help("arithmetic on decimals is exact only inside the `roll`; elsewhere write `7 / 10` for `0.7`")
        }
        false => error,
    })
}
