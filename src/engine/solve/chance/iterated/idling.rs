//! Merges unknowns between which the one player can move at will and at no cost: the maximal end components.
//!
//! They all have one value, that of the best way out of any of them. Left apart, they would let play go on for ever,
//! and no bound could be proved.

use super::system::System;
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::engine::store::{Components, Reversed};

pub struct Merged {
    pub system: System,
    /// For each unknown of the original, the one that stands for it.
    pub classes: Vec<u32>,
}

/// Gives `None` if there is nothing to merge. `sign` is the player's.
pub fn merge_idling(system: &System, sign: f64, watch: &Watch) -> Outcome<Option<Merged>> {
    let mut is_idle: Vec<bool> =
        system.actions.iter().map(|action| !action.leaves && action.constant.size == 0.0).collect();
    let owners = system.owners();
    let users = system.users();
    // The actions that can be taken again and again are those that keep within a component of such actions.
    loop {
        drop_dead_ends(system, &owners, &users, &mut is_idle);
        if !is_idle.contains(&true) {
            return Ok(None);
        }
        let components = idle_components(system, &is_idle, watch)?;
        let mut classes = vec![0; system.len()];
        for (component, class) in components.iter().zip(0..) {
            component.iter().for_each(|&unknown| classes[unknown as usize] = class);
        }
        let mut has_changed = false;
        for (action, is_idle) in is_idle.iter_mut().enumerate().filter(|(_, is_idle)| **is_idle) {
            *is_idle = system.terms_of(action).all(|(target, _)| classes[target] == classes[owners[action] as usize]);
            has_changed |= !*is_idle;
        }
        if !has_changed {
            return Ok(Some(Merged { system: merged(system, sign, &components, &classes, &is_idle), classes }));
        }
    }
}

/// An action that may lead to an unknown with no idle action can't be taken for ever either.
fn drop_dead_ends(system: &System, owners: &[u32], users: &Reversed, is_idle: &mut [bool]) {
    let idle_actions = |unknown: usize| system.actions_of(unknown).filter(|&action| is_idle[action]).count();
    let mut counts: Vec<usize> = (0..system.len()).map(idle_actions).collect();
    let mut dead_ends: Vec<usize> = (0..system.len()).filter(|&unknown| counts[unknown] == 0).collect();
    while let Some(unknown) = dead_ends.pop() {
        for action in users.of(unknown) {
            if std::mem::take(&mut is_idle[action]) {
                let owner = owners[action] as usize;
                counts[owner] -= 1;
                dead_ends.extend((counts[owner] == 0).then_some(owner));
            }
        }
    }
}

fn idle_components(system: &System, is_idle: &[bool], watch: &Watch) -> Outcome<Components> {
    let mut starts = vec![0];
    let mut targets = Vec::new();
    for unknown in 0..system.len() {
        for action in system.actions_of(unknown).filter(|&action| is_idle[action]) {
            targets.extend_from_slice(&system.targets[system.actions[action].terms()]);
        }
        starts.push(targets.len());
    }
    let edges_of = |unknown: usize| starts[unknown]..starts[unknown + 1];
    Components::reached_from(0..system.len(), system.len(), edges_of, |edge| Some(targets[edge] as usize), watch)
}

fn merged(system: &System, sign: f64, components: &Components, classes: &[u32], is_idle: &[bool]) -> System {
    let mut merged = System::new();
    let mut terms = Vec::new();
    for component in components.iter() {
        let actions = component.iter().flat_map(|&unknown| system.actions_of(unknown as usize));
        for number in actions.filter(|&action| !is_idle[action]) {
            let action = system.actions[number];
            terms.clear();
            terms.extend(system.terms_of(number).map(|(target, chance)| (classes[target], chance)));
            merged.add_action(&mut terms, action.constant, action.roundings, action.leaves);
        }
        merged.end_unknown(sign);
    }
    merged
}
