//! A sample of the states at each distance. Unlike single runs, it seldom dies out before the end.

use super::futures::hash;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::flow::Engine;
use hashbrown::HashSet;

const MOST_STAGES: usize = 2000;

/// After this many states, each stage has only an eighth as many as at first.
const THOROUGH_STATES: usize = 16_000;

pub struct Stage {
    pub words: Vec<u64>,
    /// What these states are to be given. A sweep's last have nothing.
    pub task: Option<Task>,
}

pub fn stages(engine: &Engine) -> Attempt<Vec<Stage>> {
    let width = engine.space.width();
    let mut stages = Vec::new();
    let mut words = engine.space.start.clone();
    let mut seen: HashSet<u64> = HashSet::from_iter([hash(&words)]);
    let mut tasks = engine.tasks();
    let mut edges = Edges::default();
    let mut sampled = 0;
    while !words.is_empty() && stages.len() < MOST_STAGES {
        let task = tasks.next();
        let states = Keys { words: &words, stride: width };
        sampled += states.len();
        let mut found: Vec<(u64, Vec<u64>)> = Vec::new();
        if let Some(task) = task {
            if engine.space.plan.is_some() {
                seen.clear();
            }
            for (key, verdict) in states.records().zip(engine.verdicts_before(Some(task), states)?) {
                if verdict.is_final() {
                    continue;
                }
                engine.expand_batch(task, Keys { words: key, stride: width }, &mut edges)?;
                let targets = edges.targets(width).map(|key| (hash(key), key.to_vec()));
                found.extend(targets.filter(|(hash, _)| !seen.contains(hash)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found.truncate(engine.tuning.checked_states / if sampled > THOROUGH_STATES { 8 } else { 1 });
        seen.extend(found.iter().map(|(hash, _)| *hash));
        let next = found.into_iter().flat_map(|(_, key)| key).collect();
        stages.push(Stage { words: std::mem::replace(&mut words, next), task });
    }
    Ok(stages)
}
