//! Finds which images of images are new. Two ways to make one count as the same if they agree on every sampled state.
//!
//! Should they differ elsewhere, fewer states are merged there, and no answer changes.

use super::sample::Stage;
use crate::base::diagnostic::internal;
use crate::base::limits;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::flow::{Element, Engine, Symmetry};
use hashbrown::HashMap;

const TELLING_STATES: usize = 128;

/// Gives `None` if a state has too many images.
pub fn learn(engine: &Engine, stages: &[Stage]) -> Attempt<Option<Symmetry>> {
    let width = engine.space.width();
    let all: Vec<&[u64]> = stages.iter().flat_map(|stage| stage.words.chunks_exact(width)).collect();
    let telling = all.iter().rev().step_by(all.len().div_ceil(TELLING_STATES));
    // Each element, as what it makes of those states.
    let mut results: Vec<Vec<u64>> = vec![telling.flat_map(|key| key.iter().copied()).collect()];
    let mut numbers: HashMap<Vec<u64>, usize> = HashMap::from_iter([(results[0].clone(), 0)]);
    let mut elements = Vec::new();
    // For each element, those that the generators make of it.
    let mut arrows: Vec<Vec<usize>> = Vec::new();
    let mut images = Edges::default();
    while let Some(words) = results.get(arrows.len()) {
        let states = words.len() / width;
        engine.expand_batch(Task::Images, Keys { words, stride: width }, &mut images)?;
        let generators = arrows.first().map_or(images.sources.len() / states, Vec::len);
        if !images.by_source(states).all(|own| own.len() == generators) {
            return Err(internal("some states have more images than others").into());
        }
        let origin = arrows.len();
        let of_generator = |generator: usize| {
            let keys = images.keys.chunks_exact(width).skip(generator).step_by(generators);
            let result: Vec<u64> = keys.flatten().copied().collect();
            *numbers.entry(result).or_insert_with_key(|result| {
                results.push(result.clone());
                elements.push(Element { origin, generator });
                elements.len()
            })
        };
        arrows.push((0..generators).map(of_generator).collect());
        if results.len() > limits::IMAGES {
            return Ok(None);
        }
    }
    Ok(Some(Symmetry::new(arrows[0].len(), &elements, &lasting(&arrows))))
}

/// Some elements that all lead to each other, and to no other. Where every generator can be undone, that is all.
fn lasting(arrows: &[Vec<usize>]) -> Vec<usize> {
    let reached_from = |first: usize| {
        let mut is_reached = vec![false; arrows.len()];
        let mut waiting = vec![first];
        while let Some(element) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[element], true) {
                waiting.extend(&arrows[element]);
            }
        }
        (0..arrows.len()).filter(|&element| is_reached[element]).collect::<Vec<_>>()
    };
    (0..arrows.len()).map(reached_from).min_by_key(Vec::len).expect("internal error: a symmetry has no element")
}
