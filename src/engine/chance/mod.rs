//! Graphs with chance: odds, expected scores and best play, one component at a time.
//!
//! An action is a stretch of a node's edges: one set of choices, with every way that its dice fall.

mod cycles;
mod doubt;
mod flow;

use super::components::Components;
use super::games::side;
use super::linear::Number;
use super::{Engine, Graph, NOWHERE};
use crate::base::diagnostic::{Outcome, fault};
use crate::contract::{CERTAIN, OPENS_ROLL, Verdict};
use dashu_ratio::RBig;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Objective {
    /// The chance of the goal, or that the first player wins.
    Success,
    /// The expected score times this sign, made greatest among the ways to be sure of the goal.
    /// In a game, the first player's expected lead.
    Score(i64),
}

pub struct Odds<N> {
    pub graph: Graph,
    /// `None` where no way to play is sure of the goal, or the objective needs that.
    pub values: Vec<Option<N>>,
    /// Whether rounding may have hidden better play. The values are then unfinished.
    pub doubtful: bool,
    objective: Objective,
    components: Components,
    long_chances: Vec<RBig>,
    /// The place of each node in the component being solved, and otherwise `NOWHERE`.
    places: Vec<u32>,
}

type Action = Range<usize>;

impl Engine<'_> {
    /// Unless `may_choose`, a state with more than one action is an error.
    pub fn odds<N: Number>(&self, graph: Graph, objective: Objective, may_choose: bool) -> Outcome<Odds<N>> {
        let long_count =
            graph.links.chances.iter().filter(|chance| chance[1] < 0).map(|chance| chance[0] as usize).max();
        let long_chances = (0..long_count.unwrap_or(0)).map(|index| self.machine.long_chance(index)).collect();
        let (components, places) = (graph.components(), vec![NOWHERE; graph.len()]);
        let mut odds = Odds {
            values: vec![None; graph.len()],
            graph,
            doubtful: false,
            objective,
            components: Components::default(),
            long_chances,
            places,
        };
        for node in 0..odds.graph.len() {
            let error = if !may_choose && odds.actions(node).nth(1).is_some() {
                fault("more than one move is possible here, and chance doesn't say which")
                    .help("ask `best_chance`, `maximize` or `minimize`, or let a `roll` decide")
            } else if odds.graph.is_game && !odds.actions(node).all(|action| odds.is_complete(&action)) {
                fault("in a game, a `require` after a `roll` would leave no position to play on from")
                    .help("use `if` for what the dice decide")
            } else {
                continue;
            };
            return Err(error.note(format!("after the moves: {}", self.machine.describe(&odds.graph.path_to(node), 0))));
        }
        for component in components.iter() {
            self.watch.check()?;
            let node = component[0] as usize;
            if !odds.graph.is_cyclic(component) {
                odds.values[node] = odds.final_value(node).or_else(|| odds.best_action(node).map(|(_, value)| value));
            } else if odds.graph.is_game && objective != Objective::Success {
                return Err(self.component_error(Self::SCORED_CYCLE, &odds.graph, component));
            } else {
                odds.within(component, |odds| odds.solve_cycle(self, component))?;
            }
            if odds.doubtful {
                break;
            }
        }
        Ok(Odds { components, ..odds })
    }
}

impl<N: Number> Odds<N> {
    fn actions(&self, node: usize) -> impl Iterator<Item = Action> {
        let (mut edges, chances) = (self.graph.links.of(node), &self.graph.links.chances);
        std::iter::from_fn(move || {
            let first = edges.next()?;
            if chances[first] == CERTAIN {
                return Some(first..first + 1);
            }
            edges.start +=
                chances[edges.clone()].iter().take_while(|&&chance| chance != CERTAIN && chance != OPENS_ROLL).count();
            Some(first + 1..edges.start)
        })
    }

    fn chance<M: Number>(&self, edge: usize) -> M {
        match self.graph.links.chances[edge] {
            [index, ..0] => M::from_ratio(self.long_chances[index as usize - 1].clone()),
            [numerator, denominator] => M::fraction(numerator, denominator.max(1)),
        }
    }

    fn target(&self, edge: usize) -> usize {
        self.graph.links.targets[edge] as usize
    }

    /// Whether none of the action's chance is lost to a `require`.
    fn is_complete(&self, action: &Action) -> bool {
        match &self.graph.links.chances[action.clone()] {
            [] => false,
            [CERTAIN] => true,
            all @ [[_, denominator @ (1..)], ..] if all.iter().all(|chance| chance[1] == *denominator) => {
                all.iter().map(|chance| chance[0]).sum::<i64>() == *denominator
            }
            _ => action.clone().fold(RBig::ZERO, |sum, edge| sum + self.chance::<RBig>(edge)).is_one(),
        }
    }

    fn final_value(&self, node: usize) -> Option<N> {
        match self.objective {
            Objective::Success if self.graph.links.of(node).is_empty() => {
                Some(N::whole((self.graph.verdicts[node] == Verdict::GOAL).into()))
            }
            _ => self.graph.is_goal(node).then(N::default),
        }
    }

    fn reward(&self, node: usize, edge: usize) -> N {
        match self.objective {
            Objective::Success => N::default(),
            Objective::Score(sign) => N::whole(self.graph.links.score(edge)) * N::whole(sign * side(&self.graph, node)),
        }
    }

    fn action_value(&self, node: usize, action: &Action) -> Option<N> {
        if self.objective != Objective::Success && !self.is_complete(action) {
            return None;
        }
        let mut sum = N::default();
        for edge in action.clone() {
            sum.add_product(&self.chance(edge), &(self.values[self.target(edge)].clone()? + self.reward(node, edge)));
        }
        Some(sum)
    }

    /// Whether whoever moves at `node` would rather have `a` than `b`.
    fn prefers(&self, node: usize, a: &N, b: &N) -> bool {
        if side(&self.graph, node) == 1 { a.exceeds(b) } else { b.exceeds(a) }
    }

    fn best_action(&self, node: usize) -> Option<(Action, N)> {
        let valued =
            self.actions(node).filter_map(|action| self.action_value(node, &action).map(|value| (action, value)));
        valued.reduce(|best, other| if self.prefers(node, &other.1, &best.1) { other } else { best })
    }

    /// The numbers of the actions at `node` that keep its value.
    pub fn best_actions(&self, node: usize) -> Vec<usize> {
        let Some((_, best)) = self.best_action(node) else { return Vec::new() };
        let keeps =
            |action: &Action| self.action_value(node, action).is_some_and(|value| !self.prefers(node, &best, &value));
        self.actions(node).enumerate().filter(|(_, action)| keeps(action)).map(|(number, _)| number).collect()
    }

    /// Runs `work` with `places` set for `component`.
    fn within<R>(&mut self, component: &[u32], work: impl FnOnce(&mut Self) -> R) -> R {
        component.iter().zip(0..).for_each(|(&node, place)| self.places[node as usize] = place);
        let result = work(self);
        component.iter().for_each(|&node| self.places[node as usize] = NOWHERE);
        result
    }

    /// The place of an edge's target in the component being solved, if it stays there.
    fn inner(&self, edge: usize) -> Option<usize> {
        Some(self.places[self.target(edge)]).filter(|&place| place != NOWHERE).map(|place| place as usize)
    }
}
