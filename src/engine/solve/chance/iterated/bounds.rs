//! Bounds on a system's solution from both sides, with a proof that needs no trust in how they were found.
//!
//! Suppose that each of some values exceeds what its best action makes of them. Then play can't go round for ever
//! at their level, as every step loses a little, and so they lie above the solution. Such values are had by solving
//! the system with a small *bonus* for every step, to within half of it. The bonus is four times what rounding could
//! hide. With a penalty in its place the values lie below, and the two differ by the bonus times the length of play.
//!
//! What rounding could hide is first judged by the largest value. For small values to have digits of their own, that *floor* is lowered
//! by stages, until each unknown is judged by the terms of its own sums.
//!
//! The solving is policy iteration, in which each policy is evaluated only roughly.

use super::super::dice::Errors;
use super::krylov::Matrix;
use super::system::{Action, System};
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::engine::store::Components;
use crate::engine::store::number::Interval;

const ROUNDING: f64 = f64::EPSILON / 2.0;
/// Added to those of an action's terms, so that the tolerance lies well above the noise.
const MORE_ROUNDINGS: u32 = 32;
const MOST_ROUNDS: usize = 300;
/// Sweeps of value iteration in a round, which carry the news of a better action further.
const SWEEPS: usize = 3;
/// The part of its residual that evaluating a policy leaves, where another may follow and where none can.
const ROUGHLY: f64 = 3e-2;
const CLOSELY: f64 = 1e-6;
/// The values of one stage are close enough to give the sizes for a floor that is this much lower.
const LOWERING: f64 = 1e-10;
const MOST_LOWERINGS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Below,
    Above,
}

struct Solver<'a> {
    system: &'a System,
    watch: &'a Watch,
    side: Side,
    values: Vec<f64>,
    /// Always one that leaves for certain.
    policy: Vec<u32>,
    /// For each unknown, its bonus as a part of its size.
    bonuses: Vec<f64>,
    /// For each unknown, what none of its sums would exceed if no term were negative.
    sizes: Vec<f64>,
    /// The least size, as a part of the largest value or constant.
    floor: f64,
    constants: Vec<f64>,
    has_choices: bool,
}

/// Gives `None` if iteration doesn't get there.
pub fn bounds(system: &System, errors: Errors, watch: &Watch) -> Outcome<Option<Vec<Interval>>> {
    let Some(policy) = system.leaving_policy() else { return Ok(None) };
    let bonus = |unknown: usize| {
        let roundings = system.actions_of(unknown).map(|action| system.actions[action].roundings).fold(0, u32::max);
        4.0 * ROUNDING * f64::from(roundings + MORE_ROUNDINGS)
    };
    let mut solver = Solver {
        system,
        watch,
        side: Side::Above,
        values: vec![0.0; system.len()],
        policy,
        bonuses: (0..system.len()).map(bonus).collect(),
        sizes: Vec::new(),
        floor: 1.0,
        constants: Vec::new(),
        has_choices: system.actions.len() > system.len(),
    };
    if !solver.solve(Side::Above)? {
        return Ok(None);
    }
    for _ in (0..MOST_LOWERINGS).filter(|_| errors == Errors::Relative) {
        solver.floor *= LOWERING;
        if !solver.solve(Side::Above)? {
            return Ok(None);
        }
        let least = solver.least_size();
        if solver.sizes.iter().all(|&size| size > least) {
            break;
        }
    }
    let highs = solver.values.clone();
    if !solver.solve(Side::Below)? {
        return Ok(None);
    }
    let lows = { solver }.values;
    Ok(Some(lows.into_iter().zip(highs).map(|(low, high)| Interval { low, high, size: 0.0 }).collect()))
}

impl Solver<'_> {
    /// Tells whether the values are now proved to lie on that side.
    fn solve(&mut self, side: Side) -> Outcome<bool> {
        self.side = side;
        let constant = |action: &Action| if side == Side::Above { action.constant.high } else { action.constant.low };
        self.constants = self.system.actions.iter().map(constant).collect();
        for round in 0..MOST_ROUNDS {
            self.measure_sizes();
            if (0..self.system.len()).all(|unknown| self.is_settled(unknown)) {
                return Ok(true);
            }
            let earlier_policy = self.policy.clone();
            // Values that are not yet those of any policy are no guide.
            if self.has_choices && (round > 0 || side == Side::Below) {
                (0..SWEEPS).for_each(|_| self.improve());
            }
            let components = self.leave_traps(&earlier_policy)?;
            if !self.evaluate(&components)? {
                break;
            }
        }
        Ok(false)
    }

    fn least_size(&self) -> f64 {
        let constants = self.system.actions.iter().map(|action| action.constant.size);
        self.floor * constants.chain(self.values.iter().map(|value| value.abs())).fold(0.0, f64::max)
    }

    fn measure_sizes(&mut self) {
        let Solver { system, ref values, .. } = *self;
        let least = self.least_size();
        let of_action = |action: usize| {
            let terms = system.terms_of(action).map(|(target, chance)| chance * values[target].abs());
            system.actions[action].constant.size + terms.sum::<f64>()
        };
        let size =
            |unknown: usize| system.actions_of(unknown).map(of_action).fold(least.max(values[unknown].abs()), f64::max);
        self.sizes = if self.floor < 1.0 { (0..system.len()).map(size).collect() } else { vec![least; system.len()] };
    }

    #[inline(always)]
    fn bonus(&self, unknown: usize) -> f64 {
        self.bonuses[unknown] * self.sizes[unknown] * if self.side == Side::Above { 1.0 } else { -1.0 }
    }

    /// Without the bonus.
    #[inline(always)]
    fn worth(&self, action: usize) -> f64 {
        self.constants[action] + self.system.onward(action, &self.values)
    }

    /// This is the proof. It fails for a value that isn't finite.
    fn is_settled(&self, unknown: usize) -> bool {
        let sign = self.system.signs[unknown];
        let best = self.system.actions_of(unknown).map(|action| sign * self.worth(action)).fold(f64::MIN, f64::max);
        let bonus = self.bonus(unknown);
        (sign * best - self.values[unknown] + bonus).abs() < bonus.abs() / 2.0
    }

    /// A sweep of value iteration. It changes an action only for a gain that matters.
    fn improve(&mut self) {
        for unknown in 0..self.system.len() {
            let sign = self.system.signs[unknown];
            let bonus = self.bonus(unknown);
            let mut best = sign * self.worth(self.policy[unknown] as usize);
            for action in self.system.actions_of(unknown) {
                let worth = sign * self.worth(action);
                if worth > best + bonus.abs() / 8.0 {
                    best = worth;
                    self.policy[unknown] = action as u32;
                }
            }
            self.values[unknown] = sign * best + bonus;
        }
    }

    /// Goes back to the earlier actions wherever the policy would never leave, and gives its components.
    fn leave_traps(&mut self, earlier_policy: &[u32]) -> Outcome<Components> {
        let system = self.system;
        loop {
            let action = |unknown: usize| &system.actions[self.policy[unknown] as usize];
            let target = |term: usize| Some(system.targets[term] as usize);
            let components = Components::reached_from(
                0..system.len(),
                system.len(),
                |unknown| action(unknown).terms(),
                target,
                self.watch,
            )?;
            let mut is_placed = vec![false; system.len()];
            let mut is_free = true;
            for component in components.iter() {
                let gets_out = |&unknown: &u32| {
                    let action = self.policy[unknown as usize] as usize;
                    system.actions[action].leaves || system.terms_of(action).any(|(target, _)| is_placed[target])
                };
                let is_trap = !component.iter().any(gets_out);
                for unknown in component.iter().map(|&unknown| unknown as usize) {
                    is_placed[unknown] = true;
                    if is_trap {
                        self.policy[unknown] = earlier_policy[unknown];
                        is_free = false;
                    }
                }
            }
            if is_free {
                return Ok(components);
            }
        }
    }

    /// Corrects the values towards those of the policy, a component at a time, each in units of its size. Tells whether it could.
    fn evaluate(&mut self, components: &Components) -> Outcome<bool> {
        const OUTSIDE: u32 = u32::MAX;
        let mut rows = vec![OUTSIDE; self.system.len()];
        let mut matrix = Matrix::default();
        let mut residuals = Vec::new();
        for component in components.iter() {
            let unknowns = || component.iter().map(|&unknown| unknown as usize);
            unknowns().zip(0..).for_each(|(unknown, row)| rows[unknown] = row);
            matrix.clear();
            residuals.clear();
            let mut is_close = true;
            for unknown in unknowns() {
                let action = self.policy[unknown] as usize;
                let terms = || self.system.terms_of(action);
                let departure = terms().find(|&(target, _)| target == unknown).map_or(1.0, |(_, chance)| 1.0 - chance);
                for (target, chance) in terms().filter(|&(target, _)| target != unknown && rows[target] != OUTSIDE) {
                    matrix.columns.push(rows[target]);
                    matrix.entries.push(chance / departure * (self.sizes[target] / self.sizes[unknown]));
                }
                matrix.ends.push(matrix.columns.len() as u32);
                let residual = self.worth(action) - self.values[unknown] + self.bonus(unknown);
                is_close &= residual.abs() < self.bonus(unknown).abs() / 8.0;
                residuals.push(residual / departure / self.sizes[unknown]);
            }
            if let [unknown] = *component {
                self.values[unknown as usize] += residuals[0] * self.sizes[unknown as usize];
            } else if !is_close {
                let part = if self.has_choices { ROUGHLY } else { CLOSELY };
                let Some(corrections) = matrix.solve(&residuals, part, self.watch)? else { return Ok(false) };
                for (unknown, correction) in unknowns().zip(corrections) {
                    self.values[unknown] += correction * self.sizes[unknown];
                }
            }
            unknowns().for_each(|unknown| rows[unknown] = OUTSIDE);
        }
        Ok(self.values.iter().all(|value| value.is_finite()))
    }
}
