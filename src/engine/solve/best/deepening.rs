//! IDA*: iterative deepening from the open states of a search, for moves that all cost one.
//!
//! Each iteration goes depth first through all the runs whose bound is within a threshold, and the next threshold is
//! the least bound that was beyond it. States are expanded a batch at a time, so the stack has a level for each
//! batch's successors. A transposition table of a fixed size catches most states that are met again.

use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Path, Task, Verdict};
use crate::engine::flow::Engine;
use crate::engine::store::table::hash;

const BATCH: usize = 512;

/// States expanded between two words to the observer.
const REPORTED_STATES: usize = 1 << 16;

/// States that are to be expanded, all within the threshold.
#[derive(Default)]
pub struct Level {
    words: Vec<u64>,
    /// For each, the key of its source, to which no move need lead back.
    behind: Vec<u64>,
    origins: Vec<Origin>,
    expanded: usize,
}

#[derive(Clone, Copy)]
struct Origin {
    cost: u32,
    /// The source's place in the level before. In the first level, the caller's name for the state.
    source: u32,
    number: u32,
}

impl Level {
    pub fn add_root(&mut self, name: u32, key: &[u64], behind: &[u64], cost: u32) {
        self.words.extend_from_slice(key);
        self.behind.extend_from_slice(behind);
        self.origins.push(Origin { cost, source: name, number: 0 });
    }

    fn clear(&mut self) {
        self.words.clear();
        self.behind.clear();
        self.origins.clear();
        self.expanded = 0;
    }
}

pub enum Iteration {
    /// The name of a root, and the moves from there to a goal.
    Found(u32, Path),
    /// With the least bound that was beyond the threshold, if any was.
    Exhausted(Option<i64>),
    OutOfAllowance,
}

pub struct Deepening<'a> {
    engine: &'a Engine<'a>,
    /// Each entry is a key, and then its cost with the iteration that last came there.
    table: Vec<u64>,
    entries: usize,
    iteration: u32,
    /// States that may still be expanded.
    allowance: usize,
    beyond: Option<i64>,
    edges: Edges,
    probed: Edges,
    verdicts: Vec<Verdict>,
    met: Level,
}

impl<'a> Deepening<'a> {
    pub fn new(engine: &'a Engine, allowance: usize) -> Attempt<Deepening<'a>> {
        let stride = engine.space.width() + 1;
        let room = (engine.watch.budget.limit() / 8) as usize / (8 * stride);
        let entries = 1 << (4 * engine.tuning.deepened_states).min(room).max(2).ilog2();
        engine.watch.charge(entries * stride * 8)?;
        engine.usage.note(Technique::Deepening);
        Ok(Deepening {
            engine,
            table: vec![0; entries * stride],
            entries,
            iteration: 0,
            allowance,
            beyond: None,
            edges: Edges::default(),
            probed: Edges::default(),
            verdicts: Vec::new(),
            met: Level::default(),
        })
    }

    pub fn iterate(&mut self, roots: Level, threshold: i64) -> Attempt<Iteration> {
        self.iteration += 1;
        self.beyond = None;
        let mut levels = vec![roots];
        let mut depth = 0;
        let mut unreported = 0;
        loop {
            if levels.len() == depth + 1 {
                levels.push(Level::default());
            }
            let (earlier, later) = levels.split_at_mut(depth + 1);
            let level = &mut earlier[depth];
            let count = (level.origins.len() - level.expanded).min(BATCH);
            if count == 0 {
                let Some(above) = depth.checked_sub(1) else { return Ok(Iteration::Exhausted(self.beyond)) };
                depth = above;
                continue;
            }
            let Some(allowance) = self.allowance.checked_sub(count) else { return Ok(Iteration::OutOfAllowance) };
            self.allowance = allowance;
            unreported += count;
            if unreported >= REPORTED_STATES {
                let sample = Keys { words: &level.words, stride: self.engine.space.width() };
                self.engine.observer.layer(std::mem::take(&mut unreported), sample)?;
            }
            let goal = match self.engine.space.width() {
                1 => self.expand::<1>(level, count, threshold, &mut later[0]),
                _ => self.expand::<0>(level, count, threshold, &mut later[0]),
            }?;
            if let Some(mut origin) = goal {
                let mut path = Path::new();
                for level in earlier.iter().rev() {
                    path.push(origin.number);
                    origin = level.origins[origin.source as usize];
                }
                path.reverse();
                return Ok(Iteration::Found(origin.source, path));
            }
            depth += 1;
        }
    }

    /// Fills `next` from some more states of `level`, unless one leads to a goal. `WIDTH` is zero for any.
    fn expand<const WIDTH: usize>(
        &mut self,
        level: &mut Level,
        count: usize,
        threshold: i64,
        next: &mut Level,
    ) -> Attempt<Option<Origin>> {
        let Deepening { engine, edges, probed, verdicts, met, beyond, .. } = self;
        let width = if WIDTH == 0 { engine.space.width() } else { WIDTH };
        let first = level.expanded;
        level.expanded += count;
        let batch = Keys { words: &level.words[first * width..level.expanded * width], stride: width };
        engine.expand_batch(Task::Moves, batch, edges)?;

        met.clear();
        let mut first_edge = 0;
        for (edge, (key, &own)) in edges.keys.chunks_exact(width).zip(&edges.sources).enumerate() {
            first_edge = if edges.sources[first_edge] == own { first_edge } else { edge };
            let source = first + own as usize;
            if *key != level.behind[source * width..][..width] {
                met.words.extend_from_slice(key);
                let cost = level.origins[source].cost + 1;
                met.origins.push(Origin { cost, source: source as u32, number: (edge - first_edge) as u32 });
            }
        }
        // A source was within the threshold with an estimate of at least one, so a goal is within it too.
        verdicts.clear();
        let targets = Keys { words: &met.words, stride: width };
        for batch in targets.batches(engine.tuning.batch) {
            engine.add_verdicts(&[batch], probed, verdicts)?;
        }
        if let Some(place) = verdicts.iter().position(|verdict| verdict.is_final()) {
            return Ok(Some(met.origins[place]));
        }
        engine.expand_batch(Task::Estimate, targets, probed)?;

        let mut kept = 0;
        let mut least_beyond = beyond.unwrap_or(i64::MAX);
        for (place, &estimate) in probed.scores.iter().enumerate() {
            let bound = estimate.max(1).saturating_add(met.origins[place].cost.into());
            least_beyond = least_beyond.min(if bound > threshold { bound } else { i64::MAX });
            met.words.copy_within(place * width..(place + 1) * width, kept * width);
            met.origins[kept] = met.origins[place];
            kept += usize::from(bound <= threshold);
        }
        *beyond = Some(least_beyond).filter(|&bound| bound != i64::MAX);
        met.words.truncate(kept * width);
        self.keep_unmet::<WIDTH>(level, next);
        Ok(None)
    }

    /// Drops the states that have been met at less cost, or at the same in this iteration.
    fn keep_unmet<const WIDTH: usize>(&mut self, level: &Level, next: &mut Level) {
        let Deepening { engine, table, entries, iteration, met, .. } = self;
        let width = if WIDTH == 0 { engine.space.width() } else { WIDTH };
        let start_of = |key: &[u64]| (hash(key, 0) as usize & (*entries - 1)) * (width + 1);
        // Reading all the entries first lets their misses of the cache overlap.
        std::hint::black_box(met.words.chunks_exact(width).fold(0, |sum, key| sum ^ table[start_of(key)]));
        next.clear();
        for (key, &origin) in met.words.chunks_exact(width).zip(&met.origins) {
            let (known, stamp) = table[start_of(key)..][..=width].split_at_mut(width);
            let own_stamp = u64::from(origin.cost) << 32 | u64::from(!*iteration);
            if known == key && stamp[0] != 0 && stamp[0] <= own_stamp {
                continue;
            }
            known.copy_from_slice(key);
            stamp[0] = own_stamp;
            next.words.extend_from_slice(key);
            next.behind.extend_from_slice(&level.words[origin.source as usize * width..][..width]);
            next.origins.push(origin);
        }
    }
}
