//! Values a state ahead of its turn, depth first, with all that it leads to. Meeting a state of the trail shows a cycle.

use super::Engine;
use super::values::{Flags, Snag, Stop, Values};
use crate::base::usage::Technique;
use crate::contract::{Edges, Keys, Task, Verdict};
use crate::engine::store::{Fan, Link, Numbering, Rule};

/// A state of a descent. Its edges are the last of the descent's.
struct Visit {
    node: usize,
    verdict: Verdict,
    first_edge: usize,
    /// Those before this one are known to lead to values.
    next_edge: usize,
}

#[derive(Default)]
pub struct Descent {
    trail: Vec<Visit>,
    edges: Edges,
    targets: Vec<Link>,
    key: Vec<u64>,
    scratch: Edges,
    verdicts: Vec<Verdict>,
}

impl Descent {
    /// Values the open state that has this key.
    #[inline(never)]
    pub fn run<R: Rule>(
        &mut self,
        engine: &Engine,
        numbering: &Numbering,
        key: &[u64],
        values: &mut Values<R>,
        entered: &mut Flags,
    ) -> Result<(), Stop> {
        let width = key.len();
        engine.usage.note(Technique::Descent);
        self.key.clear();
        self.key.extend_from_slice(key);
        self.enter(engine, numbering, entered)?;
        while let Some(visit) = self.trail.last_mut() {
            let own = Link::to(visit.node);
            if let Some(edge) =
                (visit.next_edge..self.targets.len()).find(|&edge| values.awaits(own, self.targets[edge]))
            {
                visit.next_edge = edge + 1;
                self.key.copy_from_slice(&self.edges.keys[edge * width..][..width]);
                self.enter(engine, numbering, entered)?;
                continue;
            }
            let first = visit.first_edge;
            let fan = Fan::among(own, visit.verdict, &self.edges, &self.targets, first..self.targets.len());
            values.set(visit.node, values.rule.value(fan, &values.values))?;
            self.trail.pop();
            self.targets.truncate(first);
            self.edges.keys.truncate(first * width);
            self.edges.scores.truncate(first);
            self.edges.chances.truncate(first);
        }
        Ok(())
    }

    /// Adds the state with the descent's key to the trail.
    fn enter(&mut self, engine: &Engine, numbering: &Numbering, entered: &mut Flags) -> Result<(), Stop> {
        let node = numbering.of(&self.key);
        if entered.has(node) {
            return Err(Stop::Snag(Snag::Cycle));
        }
        entered.set(node);
        let keys = Keys { words: &self.key, stride: self.key.len() };
        if engine.is_game() {
            engine.add_verdicts(&[keys], &mut self.scratch, &mut self.verdicts)?;
        }
        let verdict = self.verdicts.pop().unwrap_or(Verdict::OPEN);
        engine.expand_batch(Task::Moves, keys, &mut self.scratch)?;
        let first_edge = self.targets.len();
        self.trail.push(Visit { node, verdict, first_edge, next_edge: first_edge });
        numbering.add_targets(&self.scratch, &mut self.targets);
        self.edges.keys.extend(&self.scratch.keys);
        self.edges.scores.extend(&self.scratch.scores);
        self.edges.chances.extend(&self.scratch.chances);
        Ok(())
    }
}
