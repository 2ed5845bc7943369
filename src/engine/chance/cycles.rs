//! Best play inside a cyclic component, by policy iteration, so that exact answers stay exact.

use super::{Action, Objective, Odds, side};
use crate::base::diagnostic::{Outcome, fault};
use crate::engine::Engine;
use crate::engine::linear::{Eliminated, Number, Row};
use dashu_ratio::RBig;

/// The action taken at each node of a component. `None` marks a node that is lost in any case.
pub(super) type Policy = Vec<Option<Action>>;

impl<N: Number> Odds<N> {
    pub(super) fn solve_cycle(&mut self, engine: &Engine, component: &[u32]) -> Outcome<()> {
        let policy = self.best_policy(engine, component)?;
        self.doubtful |= N::ROUNDING > 0.0 && self.is_in_doubt(engine, component, &policy)?;
        Ok(())
    }

    /// Leaves the policy's values in place.
    fn best_policy(&mut self, engine: &Engine, component: &[u32]) -> Outcome<Policy> {
        if self.objective != Objective::Success {
            let mut policy = self.sure_policy(component);
            loop {
                self.evaluate(engine, component, &policy)?;
                if !self.improve(component, &mut policy, 1) {
                    return Ok(policy);
                }
            }
        }
        // Hoffman and Karp: the first player improves against the second's best reply.
        let mut policy = self.likely_policy(component);
        loop {
            let hopeful = self.hopeful(component, &policy);
            let mut reply: Policy =
                policy.iter().zip(hopeful).map(|(action, hopeful)| action.clone().filter(|_| hopeful)).collect();
            self.evaluate(engine, component, &reply)?;
            while self.improve(component, &mut reply, -1) {
                self.evaluate(engine, component, &reply)?;
            }
            policy.iter_mut().zip(reply).for_each(|(action, reply)| *action = reply.or(action.take()));
            if !self.improve(component, &mut policy, 1) {
                return Ok(policy);
            }
        }
    }

    /// Switches to strictly better actions at the nodes of one side, and tells whether any did.
    fn improve(&self, component: &[u32], policy: &mut Policy, mover: i64) -> bool {
        let mut changed = false;
        for (node, current) in component.iter().map(|&node| node as usize).zip(policy) {
            if let Some(action) = current.as_mut().filter(|_| side(&self.graph, node) == mover)
                && let (Some((best, value)), Some(now)) = (self.best_action(node), self.action_value(node, action))
                && self.prefers(node, &value, &now)
            {
                (*action, changed) = (best, true);
            }
        }
        changed
    }

    /// A first guess from a few rounds of value iteration in floats, which is usually the answer.
    fn likely_policy(&self, component: &[u32]) -> Policy {
        let mut policy: Policy = component.iter().map(|&node| self.actions(node as usize).next()).collect();
        let mut guesses = vec![0.0; component.len()];
        let has_choice = component.iter().any(|&node| self.actions(node as usize).nth(1).is_some());
        for _ in 0..if has_choice { 40 } else { 0 } {
            let mut change = 0f64;
            for (place, &node) in component.iter().enumerate() {
                let guess = |edge: usize| {
                    self.inner(edge).map_or_else(
                        || self.values[self.target(edge)].as_ref().map_or(0.0, N::approximately),
                        |place| guesses[place],
                    )
                };
                let side = side(&self.graph, node as usize) as f64;
                let valued = self.actions(node as usize).map(|action| {
                    (action.clone().map(|edge| self.chance::<f64>(edge) * guess(edge)).sum::<f64>(), action)
                });
                if let Some((value, action)) = valued.max_by(|a, b| (side * a.0).total_cmp(&(side * b.0))) {
                    change = change.max((value - guesses[place]).abs());
                    (guesses[place], policy[place]) = (value, Some(action));
                }
            }
            if change < 1e-6 {
                break;
            }
        }
        policy
    }

    /// Where the first player's policy has some chance, whatever the second player does.
    fn hopeful(&self, component: &[u32], policy: &Policy) -> Vec<bool> {
        grow(component.len(), |place, hopeful| {
            let good = |edge: usize| {
                self.inner(edge)
                    .map_or_else(|| self.values[self.target(edge)] > Some(N::default()), |place| hopeful[place])
            };
            match component[place] as usize {
                node if side(&self.graph, node) == 1 => {
                    policy[place].clone().is_some_and(|mut action| action.any(good))
                }
                node => self.actions(node).all(|mut action| action.any(good)),
            }
        })
    }

    /// A policy that reaches the goal for certain from every node where any does.
    fn sure_policy(&self, component: &[u32]) -> Policy {
        let mut sure = vec![true; component.len()];
        loop {
            let mut policy: Policy = vec![None; component.len()];
            let leaving = grow(component.len(), |place, leaving| {
                let safe = |edge: usize| {
                    self.inner(edge).map_or_else(|| self.values[self.target(edge)].is_some(), |place| sure[place])
                };
                let nearer = |edge: usize| self.inner(edge).is_none_or(|place| leaving[place]);
                policy[place] = self
                    .actions(component[place] as usize)
                    .find(|action| action.clone().all(safe) && action.clone().any(nearer) && self.is_complete(action));
                policy[place].is_some()
            });
            if leaving == sure {
                return policy;
            }
            sure = leaving;
        }
    }

    pub(super) fn rows<M: Number>(&self, policy: &Policy) -> Vec<Row<M>> {
        let row = |action: &Option<Action>| {
            let Some(action) = action else { return Row { exit: M::whole(1), ..Row::default() } };
            let mut row = Row::<M>::default();
            if !self.is_complete(action) {
                row.exit = M::from_ratio(action.clone().fold(RBig::ONE, |rest, edge| rest - self.chance::<RBig>(edge)));
            }
            for edge in action.clone() {
                let entry = match self.inner(edge) {
                    Some(place) => row.inner.entry(place as u32).or_default(),
                    None => &mut row.exit,
                };
                *entry = std::mem::take(entry) + self.chance(edge);
            }
            row
        };
        policy.iter().map(row).collect()
    }

    /// The chain that `policy` makes of the component.
    pub(super) fn chain(&self, engine: &Engine, component: &[u32], policy: &Policy) -> Outcome<Eliminated<N>> {
        Eliminated::new(self.rows(policy), engine.watch)?.map_err(|trapped| match self.objective {
            Objective::Success => fault("these chances are too small for floats").help("drop `exact = false`"),
            Objective::Score(_) => {
                let edge_of =
                    |node: usize| policy[self.places[node] as usize].clone()?.find(|&edge| self.inner(edge).is_some());
                engine.cycle_error(
                    "there is no best play: going round a cycle improves the expected score each time",
                    &self.graph,
                    component[trapped] as usize,
                    edge_of,
                )
            }
        })
    }

    fn evaluate(&mut self, engine: &Engine, component: &[u32], policy: &Policy) -> Outcome<()> {
        let reward = |(&node, action): (&u32, &Option<Action>)| {
            let mut sum = N::default();
            for edge in action.clone().into_iter().flatten() {
                let outside = self.values[self.target(edge)].clone().filter(|_| self.inner(edge).is_none());
                sum.add_product(&self.chance(edge), &(outside.unwrap_or_default() + self.reward(node as usize, edge)));
            }
            sum
        };
        let values = self.chain(engine, component, policy)?.values(component.iter().zip(policy).map(reward).collect());
        for ((&node, action), value) in component.iter().zip(policy).zip(values) {
            self.values[node as usize] =
                Some(value).filter(|_| action.is_some() || self.objective == Objective::Success);
        }
        Ok(())
    }
}

/// The least set that holds every place which `joins` it. Sweeps alternate, for chains in either direction.
fn grow(size: usize, mut joins: impl FnMut(usize, &[bool]) -> bool) -> Vec<bool> {
    let (mut members, mut outside) = (vec![false; size], (0..size).collect::<Vec<_>>());
    loop {
        let before = outside.len();
        outside.retain(|&place| {
            members[place] = joins(place, &members);
            !members[place]
        });
        if outside.len() == before {
            return members;
        }
        outside.reverse();
    }
}
