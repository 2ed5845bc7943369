//! Dropping states that another beats in every way that matters.
//!
//! States that differ only in preferred fields are a group. The model promises that a state which is
//! no worse in any of them has no worse a future. If it has also cost *less* so far, no best run goes
//! through the other. If it has cost the *same*, some best run avoids the other, but the first may not.

use super::aim::Wanted;
use super::front::{Front, Geometry};
use crate::base::diagnostic::Outcome;
use crate::base::usage::Technique;
use crate::contract::Preference;
use crate::engine::flow::Engine;
use crate::engine::store::table::Table;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// What becomes of a state that is matched by a preferred one of the same cost.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    Dropped,
    Kept,
}

impl Ties {
    pub fn for_finding(wanted: Wanted) -> Ties {
        if wanted >= Wanted::FirstRun { Ties::Kept } else { Ties::Dropped }
    }
}

type Group = SmallVec<[u64; 2]>;
type Point = SmallVec<[i64; 4]>;

/// A key without its preferred fields, and those as numbers of which less is better. A state with a
/// long integer among them has neither, and is compared with no other.
#[inline]
pub fn split(preferences: &[Preference], key: &[u64]) -> Option<(Group, Point)> {
    let mut group = Group::from_slice(key);
    let mut point = Point::new();
    for preference in preferences {
        let bits = key[preference.word] >> preference.shift & preference.mask;
        let value = match preference.least_plain {
            Some(least) if (bits as i64) < least => return None,
            Some(_) => bits as i64,
            // A field as wide as its word would otherwise wrap round.
            None if preference.mask == u64::MAX => (bits ^ 1 << 63) as i64,
            None => bits as i64,
        };
        group[preference.word] &= !(preference.mask << preference.shift);
        point.push(if preference.less { value } else { !value });
    }
    Some((group, point))
}

/// Less is better.
#[inline]
pub fn preferred_sum(preferences: &[Preference], key: &[u64]) -> i64 {
    if preferences.is_empty() {
        return 0;
    }
    split(preferences, key).map_or(i64::MAX, |(_, point)| point.into_iter().fold(0, i64::saturating_add))
}

/// The states of a graph that have been let through so far.
pub struct Rivals<'a> {
    engine: &'a Engine<'a>,
    ties: Ties,
    /// A point's last coordinate is its cost, and its label is its node.
    fronts: HashMap<Group, Front, ahash::RandomState>,
}

pub enum Domination {
    Unbeaten,
    Beaten,
    /// Dropped for this node, which has the same cost.
    Matched(u32),
}

impl<'a> Rivals<'a> {
    pub fn new(engine: &'a Engine, ties: Ties) -> Rivals<'a> {
        Rivals { engine, ties, fronts: HashMap::default() }
    }

    /// Compares a state with those before it, and if it is unbeaten records it.
    pub fn admit(&mut self, node: u32, key: &[u64], cost: i64) -> Outcome<Domination> {
        let preferences = &self.engine.space.preferences;
        let Some((group, mut point)) = split(preferences, key) else { return Ok(Domination::Unbeaten) };
        if self.fronts.len() == self.fronts.capacity() {
            self.engine.watch.charge(2 * self.fronts.allocation_size())?;
        }
        point.push(cost);
        let geometry = Geometry { dimensions: point.len(), leaf: self.engine.tuning.front_leaf };
        let front = self.fronts.entry(group).or_default();
        let Some(rival) = front.find(geometry, &point) else {
            front.insert(geometry, &point, node);
            return Ok(Domination::Unbeaten);
        };
        let has_cheaper_rival = cost.checked_sub(1).is_some_and(|less| {
            point[preferences.len()] = less;
            front.find(geometry, &point).is_some()
        });
        if !has_cheaper_rival && self.ties == Ties::Kept {
            return Ok(Domination::Unbeaten);
        }
        self.engine.usage.note(Technique::Dominance);
        Ok(if has_cheaper_rival { Domination::Beaten } else { Domination::Matched(rival) })
    }
}

/// A state of a layer. In their order, each group is together, and a state comes before those that it beats.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    group_hash: u64,
    cost: i64,
    point_sum: i64,
    shard: u32,
    place: u32,
}

/// Drops the beaten states of a sweep's layer, whose weights are costs.
pub fn thin(engine: &Engine, layer: &mut Table, ties: Ties) -> Outcome<()> {
    let preferences = &engine.space.preferences;
    if preferences.is_empty() {
        return Ok(());
    }
    let entries = sorted_entries(engine, layer)?;
    let stride = layer.stride();
    let split_entry = |entry: &Entry| {
        let record = &layer.shards[entry.shard as usize].records[entry.place as usize * stride..];
        split(preferences, &record[..layer.width]).expect("internal error: a state that had a point has none")
    };
    let mut kept: Vec<Vec<bool>> = layer.slices().iter().map(|keys| vec![true; keys.len()]).collect();
    let geometry = Geometry { dimensions: preferences.len(), leaf: engine.tuning.front_leaf };
    let mut front = Front::default();
    for members in entries.chunk_by(|a, b| a.group_hash == b.group_hash).filter(|members| members.len() > 1) {
        front.clear();
        let (group, _) = split_entry(&members[0]);
        // States are judged against the front before any of their own batch joins it.
        for batch in members.chunk_by(|a, b| ties == Ties::Kept && a.cost == b.cost) {
            let mut unbeaten: SmallVec<[Point; 1]> = SmallVec::new();
            for entry in batch {
                engine.watch.check()?;
                // A state that shares only the hash of the group is simply kept.
                let (own_group, point) = split_entry(entry);
                if own_group == group {
                    match front.find(geometry, &point) {
                        Some(_) => kept[entry.shard as usize][entry.place as usize] = false,
                        None => unbeaten.push(point),
                    }
                }
            }
            for (place, point) in unbeaten.iter().enumerate() {
                engine.watch.check()?;
                if place == 0 || front.find(geometry, point).is_none() {
                    front.insert(geometry, point, 0);
                }
            }
        }
    }
    engine.usage.add(Technique::Dominance, layer.retain(&kept.concat()));
    Ok(())
}

fn sorted_entries(engine: &Engine, layer: &Table) -> Outcome<Vec<Entry>> {
    engine.watch.charge_each(layer.len(), size_of::<Entry>() + 2)?;
    let hasher = ahash::RandomState::with_seeds(1, 2, 3, 4);
    let mut entries = Vec::with_capacity(layer.len());
    for (keys, shard) in layer.slices().into_iter().zip(0..) {
        engine.watch.check()?;
        for (record, place) in keys.records().zip(0..) {
            let Some((group, point)) = split(&engine.space.preferences, &record[..layer.width]) else { continue };
            let group_hash = if let [word] = group[..] { word } else { hasher.hash_one(group) };
            let point_sum = point.into_iter().fold(0, i64::saturating_add);
            entries.push(Entry { group_hash, cost: record[layer.width] as i64, point_sum, shard, place });
        }
    }
    // Halving first lets the threads share the sorting, and lets a limit stop it.
    let work = entries.len();
    let mut pieces = vec![&mut entries[..]];
    while pieces[0].len() > engine.tuning.sorted_piece {
        engine.workers.each(work, &mut pieces, |_, piece| _ = piece.select_nth_unstable(piece.len() / 2));
        engine.watch.check()?;
        pieces = pieces.into_iter().flat_map(|piece| <[_; 2]>::from(piece.split_at_mut(piece.len() / 2))).collect();
    }
    let watch = engine.watch;
    engine.workers.each(work, &mut pieces, |_, piece| {
        if !watch.stopped() {
            piece.sort_unstable();
        }
    });
    watch.check().map(|()| entries)
}
