//! Finds which images of images are new. Two ways to make one count as the same if they agree on every sampled state.
//!
//! Should they differ elsewhere, the proof fails there, and no answer changes.

use super::Finding;
use crate::base::diagnostic::internal;
use crate::base::limits;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::flow::{Element, Engine, Symmetry};
use hashbrown::{HashMap, HashSet};

const TELLING_STATES: usize = 128;

pub fn learn(engine: &Engine, sample: &[u64]) -> Attempt<Finding> {
    let width = engine.space.width();
    let all: Vec<&[u64]> = sample.chunks_exact(width).collect();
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
            return Ok(Finding::TooManyImages);
        }
    }
    // In a group, each generator takes the elements to different ones.
    let generators = arrows[0].len();
    let is_undone = |generator| arrows.iter().map(|own| own[generator]).collect::<HashSet<_>>().len() == arrows.len();
    Ok(if (0..generators).all(is_undone) {
        Finding::Group(Symmetry::new(generators, &elements))
    } else {
        Finding::OneWay
    })
}
