//! Gives every state its value, one component at a time, from the goal back to the start.

use super::cycles::{Iteration, Trouble};
use super::dice::{Dice, LinearSolver};
use super::odds::Odds;
use super::part::Places;
use super::rolls::Choices;
use super::sure::surely_played;
use super::worth::{Criterion, Objective, Worth};
use crate::base::diagnostic::internal;
use crate::base::watch::Watch;
use crate::contract::{Attempt, Refusal};
use crate::engine::flow::Means;
use crate::engine::solve::games::Stuck;
use crate::engine::store::Rule;
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;
use dashu_ratio::RBig;
use std::marker::PhantomData;
use std::rc::Rc;

impl Odds<RBig> {
    pub fn exactly(dice: &Rc<Dice>, objective: Objective, watch: &Watch) -> Attempt<Odds<RBig>> {
        let solve_part = |iteration: &mut Iteration<RBig>| iteration.best_policy().map(drop);
        solve(dice, objective, LinearSolver::Elimination, watch, solve_part).map_err(|trouble| match trouble {
            Trouble::Halt(halt) => halt,
            Trouble::Rounding => internal("exact numbers were rounded").into(),
        })
    }
}

impl Odds<TrackedFloat> {
    /// Gives `None` if floats can't tell the best way to play. Otherwise each value knows its error.
    pub fn roughly(
        dice: &Rc<Dice>,
        objective: Objective,
        method: LinearSolver,
        means: Means,
    ) -> Attempt<Option<Odds<TrackedFloat>>> {
        let solve_part = |iteration: &mut Iteration<TrackedFloat>| {
            if iteration.odds.iterate_values(iteration.part, means)? {
                return Ok(());
            }
            let policy = iteration.best_policy()?;
            iteration.allow_for_rivals(&policy)
        };
        match solve(dice, objective, method, means.watch, solve_part) {
            Ok(odds) => Ok(Some(odds)),
            Err(Trouble::Rounding) => Ok(None),
            Err(Trouble::Halt(halt)) => Err(halt),
        }
    }
}

fn solve<N: Number>(
    dice: &Rc<Dice>,
    objective: Objective,
    method: LinearSolver,
    watch: &Watch,
    solve_part: impl Fn(&mut Iteration<N>) -> Result<(), Trouble>,
) -> Result<Odds<N>, Trouble> {
    let graph = &dice.graph;
    let mut played = None;
    if objective != Objective::Success
        && let Some(cyclic) = dice.components.iter().find(|component| graph.is_cyclic(component))
    {
        if graph.is_game {
            return Err(Trouble::Halt(Refusal::CycleInScoredGame(graph.lasso_in(cyclic)).into()));
        }
        played = Some(surely_played(dice, watch)?);
    }
    watch.charge_each(graph.len(), size_of::<Option<N>>())?;
    let mut odds = Odds { dice: dice.clone(), objective, method, values: vec![None; graph.len()] };
    // Making the dice has judged stuck positions, and refused any choice that is not allowed.
    let criterion = Criterion {
        objective,
        choices: Choices::Allowed,
        is_hostile: false,
        stuck: graph.is_game.then_some(Stuck::IsAnError),
    };
    let rule = Worth { criterion, long_chances: &dice.long_chances, number: PhantomData };
    let mut places = Places::default();
    let mut nodes: Vec<u32> = Vec::new();
    for component in dice.components.iter() {
        watch.check()?;
        nodes.clear();
        nodes.extend(component.iter().filter(|&&node| played.as_ref().is_none_or(|played| played[node as usize])));
        if let [node] = nodes[..]
            && let Some(value) = rule.value(graph.fan(node as usize), &odds.values)
        {
            odds.values[node as usize] = value;
        } else if !nodes.is_empty() {
            solve_part(&mut Iteration { odds: &mut odds, part: &places.part(dice, &nodes), watch })?;
        }
    }
    Ok(odds)
}
