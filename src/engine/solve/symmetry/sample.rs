//! A sample of the states at each distance. Unlike single runs, it seldom dies out before the end.

use crate::contract::{Attempt, Edges, Keys};
use crate::engine::flow::{Engine, print_of};
use hashbrown::HashSet;

const MOST_STAGES: usize = 2000;
const STATES_OF_A_STAGE: usize = 16;

/// Their keys, the start's first.
pub fn states(engine: &Engine) -> Attempt<Vec<u64>> {
    let width = engine.space.width();
    let mut sampled = Vec::new();
    let mut words = engine.space.start.clone();
    let mut seen: HashSet<u64> = HashSet::from_iter([print_of(&words)]);
    let mut tasks = engine.tasks();
    let mut edges = Edges::default();
    for _ in 0..MOST_STAGES {
        if words.is_empty() {
            break;
        }
        let task = tasks.next();
        let states = Keys { words: &words, stride: width };
        let mut found: Vec<(u64, Vec<u64>)> = Vec::new();
        if let Some(task) = task {
            if engine.space.schedule.is_some() {
                seen.clear();
            }
            for (key, verdict) in states.records().zip(engine.verdicts_before(Some(task), states)?) {
                if verdict.is_final() {
                    continue;
                }
                engine.expand_batch(task, Keys { words: key, stride: width }, &mut edges)?;
                let targets = edges.targets(width).map(|key| (print_of(key), key.to_vec()));
                found.extend(targets.filter(|(hash, _)| !seen.contains(hash)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found.truncate(STATES_OF_A_STAGE);
        seen.extend(found.iter().map(|(hash, _)| *hash));
        let next = found.into_iter().flat_map(|(_, key)| key).collect();
        sampled.extend(std::mem::replace(&mut words, next));
    }
    Ok(sampled)
}
