//! Draws runs that meet the goal, each by its exact chance.
//!
//! Runs are simply played, which needs no list of the states, and those that fail are thrown away. If nearly all do,
//! every state's chance of the goal is worked out, and each outcome is then weighed by that of its target.

use super::odds::Odds;
use super::rolls::{Choices, Rolls};
use super::worth::Objective;
use crate::base::diagnostic::{Outcome, internal};
use crate::contract::{Attempt, Edges, Keys, Method, Path, Refusal, Task};
use crate::engine::flow::Engine;
use crate::engine::store::number::common_multiple;
use dashu_int::UBig;
use dashu_ratio::RBig;
use hashbrown::HashSet;
use std::rc::Rc;

const MOST_FAILURES: usize = 2000;

/// From this length on, a run is checked for being trapped each time that it doubles.
const LONG_RUN: usize = 1024;

/// Gives a number below this one, all being equally likely.
pub type Randomness<'a> = &'a mut dyn FnMut(&UBig) -> UBig;

/// The place of one of the chances, or `None` for what they lack of `whole`.
fn pick(chances: &[RBig], whole: &RBig, random: Randomness) -> Option<usize> {
    let denominators = chances.iter().chain([whole]).map(RBig::denominator);
    let common = denominators.fold(UBig::ONE, |common, own| common_multiple(&common, own));
    let size = |chance: &RBig| chance.numerator().clone().into_parts().1 * (&common / chance.denominator());
    let drawn = random(&size(whole));
    let mut sum = UBig::ZERO;
    chances.iter().position(|chance| {
        sum += size(chance);
        drawn < sum
    })
}

impl Engine<'_> {
    /// Gives `None` if no run meets the goal.
    pub fn draw_runs(&self, count: usize, random: Randomness) -> Attempt<Option<Vec<Path>>> {
        let mut runs = Vec::new();
        let mut failures = 0;
        while runs.len() < count && failures < MOST_FAILURES {
            let run = self.play(random)?;
            failures = if run.is_some() { 0 } else { failures + 1 };
            runs.extend(run);
        }
        if runs.len() < count {
            self.observer.abandoned(Method::Simulation, "too few runs meet the goal");
            let dice = Rc::new(self.dice(self.graph()?.graph, Choices::Refused)?);
            let odds = Odds::exactly(&dice, Objective::Success, self.watch)?;
            if odds.chance_of_goal(0)?.is_zero() {
                return Ok(None);
            }
            while runs.len() < count {
                self.watch.check()?;
                runs.push(play_to_goal(&odds, random)?);
            }
        }
        Ok(Some(runs))
    }

    fn play(&self, random: Randomness) -> Attempt<Option<Path>> {
        let mut key = self.space.start.clone();
        let width = key.len();
        let mut tasks = self.tasks();
        let mut path = Path::new();
        let mut edges = Edges::default();
        loop {
            let task = tasks.next();
            let keys = Keys { words: &key, stride: width };
            if self.verdicts_before(task, keys)?[0].is_final() {
                return Ok(Some(path));
            }
            let Some(task) = task else { return Ok(None) };
            if task == Task::Moves
                && path.len() >= LONG_RUN
                && path.len().is_power_of_two()
                && self.is_trap(&key, path.len())?
            {
                return Ok(None);
            }
            self.expand_batch(task, keys, &mut edges)?;
            let rolls = Rolls { chances: &edges.chances, long_chances: &self.model.long_chances() };
            let mut actions = rolls.actions(0..edges.sources.len());
            let Some(action) = actions.next() else { return Ok(None) };
            if actions.next().is_some() {
                return Err(Refusal::OpenChoice(path).into());
            }
            let chances: Vec<RBig> = action.clone().map(|edge| rolls.chance(edge)).collect();
            let Some(edge) = pick(&chances, &RBig::ONE, random).map(|place| action.start + place) else {
                return Ok(None);
            };
            path.push(edge as u32);
            key.copy_from_slice(&edges.keys[edge * width..][..width]);
        }
    }

    /// Whether the state leads to no more than `most` others, and none of them meets the goal.
    fn is_trap(&self, key: &[u64], most: usize) -> Attempt<bool> {
        let mut seen: HashSet<Vec<u64>> = HashSet::from_iter([key.to_vec()]);
        let mut waiting = vec![key.to_vec()];
        let mut edges = Edges::default();
        while let Some(key) = waiting.pop() {
            let keys = Keys { words: &key, stride: key.len() };
            if seen.len() > most || self.verdicts(&[keys])?[0].is_final() {
                return Ok(false);
            }
            self.expand_batch(Task::Moves, keys, &mut edges)?;
            let targets = edges.targets(key.len()).map(<[u64]>::to_vec);
            waiting.extend(targets.filter(|target| seen.insert(target.clone())));
        }
        Ok(true)
    }
}

/// The start must have some chance of it.
fn play_to_goal(odds: &Odds<RBig>, random: Randomness) -> Outcome<Path> {
    let dice = &odds.dice;
    let lost = || internal("a run that was sure of the goal has missed it");
    let weight = |edge: usize| Ok(dice.chance::<RBig>(edge) * odds.chance_of_goal(dice.target(edge))?);
    let mut node = 0;
    let mut path = Path::new();
    while !dice.graph.is_goal(node) {
        let action = dice.actions(node).next().ok_or_else(lost)?;
        let chances: Vec<RBig> = action.clone().map(weight).collect::<Outcome<_>>()?;
        let edge = action.start + pick(&chances, odds.chance_of_goal(node)?, random).ok_or_else(lost)?;
        path.push(dice.graph.number_of(node, edge));
        node = dice.target(edge);
    }
    Ok(path)
}
