//! Where some way of playing is sure to meet the goal.
//!
//! An action is *safe* if none of its outcomes is lost. A node is sure if it has a *witness*: a safe
//! action with an outcome that leaves the part, or that has an earlier witness itself. A node with none
//! is lost, which makes more actions unsafe. Only the nodes whose witnesses hung on those then seek new ones.

use super::dice::Dice;
use super::part::{Part, Places, Policy};
use super::rolls::Action;
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::engine::store::Reversed;
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;
use std::collections::VecDeque;

struct Candidate {
    place: usize,
    action: Action,
    is_safe: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Witness {
    candidate: usize,
    /// The place of the outcome that gets nearer, unless that leaves the part.
    through: Option<usize>,
}

struct Witnesses<'a> {
    part: &'a Part<'a>,
    candidates: Vec<Candidate>,
    /// Where each place's candidates begin, and the last end.
    starts: Vec<usize>,
    /// For each place, the candidates that can lead there.
    users: Reversed,
    witnesses: Vec<Option<Witness>>,
}

/// A policy that meets the goal for certain from every node where any does. `is_sure` tells of the nodes outside.
pub fn sure_policy(part: &Part, is_sure: impl Fn(usize) -> bool, watch: &Watch) -> Outcome<Policy> {
    let dice = part.dice;
    let mut candidates = Vec::new();
    let mut starts = vec![0];
    for place in 0..part.len() {
        let is_safe_outside = |action: &Action| {
            action.clone().all(|edge| part.inner(edge).is_some() || is_sure(dice.target(edge)))
                && dice.is_complete(action)
        };
        let actions = dice.actions(part.node(place)).filter(is_safe_outside);
        candidates.extend(actions.map(|action| Candidate { place, action, is_safe: true }));
        starts.push(candidates.len());
    }
    let users = Reversed::new(part.len(), || {
        let edges =
            candidates.iter().enumerate().flat_map(|(number, own)| own.action.clone().map(move |edge| (number, edge)));
        edges.filter_map(|(number, edge)| Some((number, part.inner(edge)?)))
    });
    let mut all = Witnesses { part, candidates, starts, users, witnesses: vec![None; part.len()] };
    let mut seeking: Vec<usize> = (0..part.len()).collect();
    while !seeking.is_empty() {
        watch.check()?;
        all.seek(&seeking);
        seeking.retain(|&place| all.witnesses[place].is_none());
        seeking = all.lose(&seeking);
    }
    Ok(all.witnesses.iter().map(|witness| Some(all.candidates[(*witness)?.candidate].action.clone())).collect())
}

impl Witnesses<'_> {
    /// Finds witnesses for as many of these places as can have one, those nearest the way out first.
    fn seek(&mut self, places: &[usize]) {
        let mut queue: VecDeque<usize> =
            places.iter().copied().filter(|&place| self.best_witness(place).is_some()).collect();
        while let Some(place) = queue.pop_front() {
            if self.witnesses[place].is_none() {
                self.witnesses[place] = self.best_witness(place);
                let users = self.users.of(place).map(|user| &self.candidates[user]);
                queue.extend(
                    users.filter(|user| user.is_safe && self.witnesses[user.place].is_none()).map(|user| user.place),
                );
            }
        }
    }

    /// The one most likely to get nearer, as a policy that dawdles is a poor start for improving on.
    fn best_witness(&self, place: usize) -> Option<Witness> {
        let is_nearer = |edge: &usize| self.part.inner(*edge).is_none_or(|target| self.witnesses[target].is_some());
        let mut best: Option<(Witness, TrackedFloat)> = None;
        for candidate in self.starts[place]..self.starts[place + 1] {
            let Candidate { action, is_safe: true, .. } = &self.candidates[candidate] else { continue };
            let Some(first) = action.clone().find(is_nearer) else { continue };
            let chance = action
                .clone()
                .filter(is_nearer)
                .fold(TrackedFloat::default(), |sum, edge| sum + self.part.dice.chance(edge));
            if best.is_none_or(|(_, most)| chance.exceeds(&most)) {
                best = Some((Witness { candidate, through: self.part.inner(first) }, chance));
            }
        }
        best.map(|(witness, _)| witness)
    }

    /// Gives up these places, and returns those that lose their witnesses by it.
    fn lose(&mut self, lost: &[usize]) -> Vec<usize> {
        let mut bereft = Vec::new();
        for user in lost.iter().flat_map(|&place| self.users.of(place)) {
            let Candidate { place, is_safe, .. } = &mut self.candidates[user];
            *is_safe = false;
            if self.witnesses[*place].take_if(|witness| witness.candidate == user).is_some() {
                bereft.push(*place);
            }
        }
        let mut next = 0;
        while let Some(&target) = bereft.get(next) {
            next += 1;
            for candidate in self.users.of(target) {
                let place = self.candidates[candidate].place;
                if self.witnesses[place]
                    .take_if(|witness| *witness == Witness { candidate, through: Some(target) })
                    .is_some()
                {
                    bereft.push(place);
                }
            }
        }
        bereft
    }
}

/// The nodes that the start leads to by ways of playing that are sure of the goal. A cycle that
/// improves the score anywhere else is of no account.
pub fn surely_played(dice: &Dice, watch: &Watch) -> Outcome<Vec<bool>> {
    let graph = &dice.graph;
    let is_safe =
        |action: &Action, sure: &[bool]| action.clone().all(|edge| sure[dice.target(edge)]) && dice.is_complete(action);
    let mut sure = vec![false; graph.len()];
    let mut places = Places::default();
    for component in dice.components.iter() {
        watch.check()?;
        if graph.is_cyclic(component) {
            let policy = sure_policy(&places.part(dice, component), |node| sure[node], watch)?;
            for (&node, action) in component.iter().zip(policy) {
                sure[node as usize] = action.is_some();
            }
        } else {
            let node = component[0] as usize;
            sure[node] = graph.is_goal(node) || dice.actions(node).any(|action| is_safe(&action, &sure));
        }
    }
    let mut played = vec![false; graph.len()];
    played[0] = sure[0];
    let mut unvisited = vec![0];
    while let Some(node) = unvisited.pop() {
        watch.check()?;
        for edge in dice.actions(node).filter(|action| is_safe(action, &sure)).flatten() {
            if !std::mem::replace(&mut played[dice.target(edge)], true) {
                unvisited.push(dice.target(edge));
            }
        }
    }
    Ok(played)
}
