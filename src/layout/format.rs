//! What a key holds for one question: the fields, perhaps without the tallies, and perhaps the score.

use super::fields::Layout;
use super::place::Bits;
use crate::base::ranking::Ranking;
use crate::contract::{Edges, Keys, MOST_LANES, Task};
use std::sync::Arc;

#[derive(Clone)]
pub struct KeyFormat {
    /// Words of a key that has every field.
    whole_width: usize,
    variant: Variant,
    /// For each counter of the tallies, whether a run that passes its top is dropped without raising a flag.
    pub capped: Arc<[bool]>,
}

#[derive(Clone)]
enum Variant {
    Whole,
    /// The tallies are left out. Their values are a lane's number, with the last counter the most significant.
    Lanes {
        width: usize,
        counters: Vec<Bits>,
        ranking: Ranking,
    },
    /// One more word has the score so far. A run that has passed `most` has one more than that, and goes no further.
    Scored {
        most: Option<i64>,
    },
}

impl KeyFormat {
    pub fn whole(layout: &Layout) -> KeyFormat {
        KeyFormat { whole_width: layout.width, variant: Variant::Whole, capped: vec![false; layout.counters()].into() }
    }

    pub fn with_score(layout: &Layout, most: Option<i64>) -> KeyFormat {
        KeyFormat { variant: Variant::Scored { most }, ..KeyFormat::whole(layout) }
    }

    /// Unless the tallies have too many values.
    pub fn with_lanes(layout: &Layout) -> Option<KeyFormat> {
        let (counters, sizes): (Vec<Bits>, Vec<u64>) = layout.counters.iter().rev().copied().unzip();
        let ranking = Ranking::new(sizes).filter(|ranking| ranking.count() <= MOST_LANES as u64)?;
        let variant = Variant::Lanes { width: layout.leading_width, counters, ranking };
        Some(KeyFormat { variant, ..KeyFormat::whole(layout) })
    }

    pub fn lanes(&self) -> Option<&Ranking> {
        if let Variant::Lanes { ranking, .. } = &self.variant { Some(ranking) } else { None }
    }

    pub fn watches_tops(&self) -> bool {
        self.capped.contains(&false)
    }

    pub fn has_score(&self) -> bool {
        matches!(self.variant, Variant::Scored { .. })
    }

    /// Words in a key as the engine holds it.
    pub fn width(&self) -> usize {
        self.field_width() + usize::from(self.has_score())
    }

    /// Those of them that hold fields. A transition writes just these.
    pub fn field_width(&self) -> usize {
        if let Variant::Lanes { width, .. } = self.variant { width } else { self.whole_width }
    }

    /// Whether the keys given to this task have their tallies. Those given to the goal always do.
    pub fn has_tallies(&self, task: Task) -> bool {
        self.lanes().is_none() || task == Task::Goal
    }

    /// Words that hold fields in the keys given to this task.
    pub fn source_width(&self, task: Task) -> usize {
        if self.has_tallies(task) { self.whole_width } else { self.field_width() }
    }

    /// The start's key, from the one that has every field.
    pub fn start(&self, whole: &[u64]) -> Vec<u64> {
        let mut key = Vec::new();
        self.split(whole, &mut key);
        key.resize(self.width(), 0);
        key
    }

    /// Adds to `keys` the words for a key that has every field, and gives its lane if there are any.
    pub fn split(&self, whole: &[u64], keys: &mut Vec<u64>) -> Option<u32> {
        let first = keys.len();
        keys.extend(&whole[..self.field_width()]);
        let Variant::Lanes { counters, ranking, .. } = &self.variant else { return None };
        for bits in counters {
            if let Some(word) = keys.get_mut(first + bits.word) {
                *word &= !(bits.mask() << bits.shift);
            }
        }
        Some(ranking.rank(counters.iter().map(|bits| bits.read(whole))) as u32)
    }

    /// The reverse: adds to `keys` the one with every field.
    pub fn join(&self, key: &[u64], lane: usize, keys: &mut Vec<u64>) {
        let first = keys.len();
        keys.extend(&key[..self.field_width()]);
        keys.resize(first + self.whole_width, 0);
        if let Variant::Lanes { counters, ranking, .. } = &self.variant {
            for (bits, digit) in counters.iter().zip(ranking.digits(lane as u64)) {
                bits.write(digit, &mut keys[first..]);
            }
        }
    }

    /// The key by which the engine knows a record that was given to `task`.
    pub fn as_held(&self, task: Task, record: &[u64]) -> Vec<u64> {
        if self.lanes().is_some() && self.has_tallies(task) {
            self.start(record)
        } else {
            record[..self.width()].to_vec()
        }
    }

    /// The score so far, in a format that has it.
    pub fn score(&self, key: &[u64]) -> i64 {
        key[self.whole_width] as i64
    }

    /// Puts the score so far after each edge's key. Gives `false` if one overflows.
    pub fn add_scores(&self, sources: Keys, edges: &mut Edges) -> bool {
        if let Variant::Scored { most: Some(most) } = self.variant {
            let all = std::mem::take(edges);
            for ((record, own), source) in sources.records().zip(all.by_source(sources.len())).zip(0..) {
                let Some(room) = most.checked_sub(self.score(record)).filter(|&room| room >= 0) else { continue };
                let first = edges.scores.len();
                edges.append(&all, own, source);
                edges.scores[first..].iter_mut().for_each(|score| *score = room.saturating_add(1).min(*score));
            }
        }
        match self.whole_width {
            1 => self.add_scores_after(1, sources, edges),
            2 => self.add_scores_after(2, sources, edges),
            width => self.add_scores_after(width, sources, edges),
        }
    }

    #[inline(always)]
    fn add_scores_after(&self, width: usize, sources: Keys, edges: &mut Edges) -> bool {
        edges.keys.resize(edges.sources.len() * (width + 1), 0);
        for edge in (0..edges.sources.len()).rev() {
            let source = &sources.words[edges.sources[edge] as usize * sources.stride..];
            let Some(total) = self.score(source).checked_add(edges.scores[edge]) else { return false };
            edges.keys.copy_within(edge * width..(edge + 1) * width, edge * (width + 1));
            edges.keys[edge * (width + 1) + width] = total as u64;
        }
        true
    }
}

#[test]
fn a_key_splits_into_a_lane_and_joins_again() {
    use super::domain::Domain;
    use crate::value::Value;
    // The first tally shares a word with the field, and the second has its own.
    let domains = [2, (1 << 61) - 1, 4].map(|high| Domain::Range { low: 0, high });
    let layout = Layout::new(domains.to_vec(), |field| field != 1);
    let format = KeyFormat::with_lanes(&layout).unwrap();
    let mut whole = vec![0; 2];
    for (field, value) in [2, 77, 3].into_iter().enumerate() {
        layout.write(field, &Value::Int(value), &mut whole).unwrap();
    }
    let mut key = Vec::new();
    let mut joined = Vec::new();
    assert_eq!(format.split(&whole, &mut key), Some(3 * 3 + 2));
    assert_eq!(key, [77]);
    format.join(&key, 11, &mut joined);
    assert_eq!(joined, whole);
}
