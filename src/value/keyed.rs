//! The entries of a set or a map: found by their hash, and put in order only when something reads that.
//!
//! A few entries are just kept sorted. More get an [`Index`], and lie in the order in which they came. A map from
//! a model's states keeps them packed, and is unpacked only for what can't be done by finding a key or walking them.

use super::Value;
use super::extremes::{Greatest, Least};
use super::hashing::spread;
use super::small_sets::SmallSet;
use super::sorting::sorted_places;
use super::spare_blocks::SpareBlocks;
use hashbrown::HashTable;
use std::cell::OnceCell;
use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

/// The most entries that do without an index.
const FEW: usize = 12;

pub type Members = Keyed<()>;
pub type Entries = Keyed<Value>;

type Row<V> = allocator_api2::vec::Vec<(Value, V), SpareBlocks>;

pub struct Keyed<V> {
    entries: Row<V>,
    index: Option<Box<Index>>,
    /// If it is there, the others are empty.
    packed: Option<Rc<Packed<V>>>,
}

/// Keys in their order, which are made as values only when they are read.
pub trait PackedKeys {
    fn key(&self, rank: usize) -> Value;

    fn rank(&self, key: &Value) -> Option<usize>;
}

struct Packed<V> {
    keys: Box<dyn PackedKeys>,
    values: Vec<V>,
    unpacked: OnceCell<Keyed<V>>,
}

#[derive(Default)]
struct Index {
    places: HashTable<IndexEntry>,
    /// The tag of all the keys, if each is held in a word. A key with that tag is then told by its summary alone.
    small_tag: Option<Discriminant<Value>>,
    /// The places in the order of their keys, from when that is read until a key comes or goes.
    order: OnceCell<Box<[u32]>>,
    least: Least,
    greatest: Greatest,
}

/// An entry's place, with its key's summary. So the table grows without reading any key.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct IndexEntry {
    summary: u64,
    place: u32,
}

/// Where a key would go.
enum Vacancy {
    AmongFew(usize),
    /// With its summary.
    Indexed(u64),
}

impl<V> Keyed<V> {
    #[inline]
    fn with_room(room: usize) -> Keyed<V> {
        Keyed { entries: Row::with_capacity_in(room, SpareBlocks), index: None, packed: None }
    }
}

impl<V: Clone> Keyed<V> {
    pub fn packed(keys: Box<dyn PackedKeys>, values: Vec<V>) -> Keyed<V> {
        Keyed { packed: Some(Rc::new(Packed { keys, values, unpacked: OnceCell::new() })), ..Keyed::default() }
    }

    /// The entry of this rank, if the keys are packed.
    pub fn packed_entry(&self, rank: usize) -> Option<(Value, &V)> {
        let packed = self.packed.as_ref()?;
        packed.values.get(rank).map(|value| (packed.keys.key(rank), value))
    }

    #[inline]
    fn plain(&self) -> &Keyed<V> {
        let Some(packed) = &self.packed else { return self };
        let entry = |(rank, value): (usize, &V)| (packed.keys.key(rank), value.clone());
        packed.unpacked.get_or_init(|| packed.values.iter().enumerate().map(entry).collect())
    }

    /// Readies it for a change.
    #[inline]
    fn unpack(&mut self) {
        if self.packed.is_some() {
            *self = self.plain().clone();
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.packed.as_ref().map_or(self.entries.len(), |packed| packed.values.len())
    }

    #[inline(always)]
    fn find(&self, key: &Value) -> Result<usize, Vacancy> {
        let Some(index) = &self.index else { return self.find_among_few(key).map_err(Vacancy::AmongFew) };
        let summary = key.summary();
        let found = index.places.find(spread(summary), index.test_for(key, summary, &self.entries));
        found.map(|index_entry| index_entry.place as usize).ok_or(Vacancy::Indexed(summary))
    }

    /// Counting the smaller numbers takes no branch that could be guessed wrong.
    #[inline]
    fn find_among_few(&self, key: &Value) -> Result<usize, usize> {
        if let Value::Int(number) = *key {
            let [mut smaller, mut numbers] = [0; 2];
            for (own, _) in &self.entries {
                smaller += usize::from(own.small().is_some_and(|own| own < number));
                numbers += usize::from(own.small().is_some());
            }
            if numbers == self.entries.len() {
                let is_there = self.entries.get(smaller).is_some_and(|(own, _)| own == key);
                return if is_there { Ok(smaller) } else { Err(smaller) };
            }
        }
        self.entries.binary_search_by(|(own, _)| own.cmp(key))
    }

    #[inline]
    pub fn contains(&self, key: &Value) -> bool {
        self.get(key).is_some()
    }

    #[inline]
    pub fn get(&self, key: &Value) -> Option<&V> {
        match (self.find(key), &self.packed) {
            (Ok(place), _) => Some(&self.entries[place].1),
            (Err(_), packed) => packed.as_ref().and_then(|packed| Some(&packed.values[packed.keys.rank(key)?])),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, key: &Value) -> Option<&mut V> {
        self.unpack();
        self.find(key).ok().map(|place| &mut self.entries[place].1)
    }

    /// Gives the value that the key had.
    #[inline]
    pub fn insert(&mut self, key: Value, value: V) -> Option<V> {
        self.unpack();
        match self.find(&key) {
            Ok(place) => return Some(std::mem::replace(&mut self.entries[place].1, value)),
            Err(Vacancy::Indexed(summary)) => {
                let index = self.index.as_mut().expect("internal error: a vacancy is in no index");
                index.add(&key, IndexEntry { summary, place: self.entries.len() as u32 });
                self.entries.push((key, value));
            }
            Err(Vacancy::AmongFew(place)) => {
                self.entries.insert(place, (key, value));
                self.index_if_many();
            }
        }
        None
    }

    /// For entries that are in the order of their keys, with none twice.
    pub(super) fn of_sorted(entries: impl Iterator<Item = (Value, V)>) -> Keyed<V> {
        let mut keyed = Keyed::with_room(entries.size_hint().0);
        keyed.entries.extend(entries);
        keyed.index_if_many();
        keyed
    }

    #[inline]
    fn index_if_many(&mut self) {
        if self.entries.len() > FEW {
            self.make_index();
        }
    }

    fn make_index(&mut self) {
        let mut index = Index { places: HashTable::with_capacity(self.entries.len().max(2 * FEW)), ..Index::default() };
        for ((key, _), place) in self.entries.iter().zip(0..) {
            index.add(key, IndexEntry { summary: key.summary(), place });
        }
        self.index = Some(Box::new(index));
    }

    pub fn remove(&mut self, key: &Value) {
        self.unpack();
        let Some(index) = &mut self.index else {
            _ = self.find(key).map(|place| self.entries.remove(place));
            return;
        };
        let summary = key.summary();
        let is_sought = index.test_for(key, summary, &self.entries);
        let Ok(found) = index.places.find_entry(spread(summary), is_sought) else { return };
        let place = found.remove().0.place;
        index.order.take();
        self.entries.swap_remove(place as usize);
        if let Some((moved, _)) = self.entries.get(place as usize) {
            let was_last = |index_entry: &IndexEntry| index_entry.place as usize == self.entries.len();
            let index_entry = index.places.find_mut(moved.digest(), was_last);
            index_entry.expect("internal error: a key is missing from its index").place = place;
        }
    }

    /// Removes the members of a set. It takes time for the smaller of the two.
    pub fn remove_all(&mut self, gone: &Value) {
        self.unpack();
        if self.index.is_none() {
            return self.entries.retain(|(key, _)| !gone.has_key(key));
        }
        if gone.length() <= self.len() {
            return gone.members().unordered().for_each(|(key, ())| self.remove(key));
        }
        let common: Vec<Value> =
            self.unordered().map(|(key, _)| key).filter(|key| gone.has_key(key)).cloned().collect();
        common.iter().for_each(|key| self.remove(key));
    }

    /// The keys, if they are all small numbers.
    #[inline]
    pub(super) fn as_small(&self) -> Option<SmallSet> {
        (self.len() <= SmallSet::MOST).then(|| SmallSet::of(self.unordered().map(|(key, _)| key)))?
    }

    pub fn least(&self) -> Option<Value> {
        let Some(index) = &self.index else { return self.keys().next().cloned() };
        index.least.top(self.entries.iter().map(|(key, _)| key), |key| self.contains(key))
    }

    pub fn greatest(&self) -> Option<Value> {
        let Some(index) = &self.index else { return self.keys().next_back().cloned() };
        index.greatest.top(self.entries.iter().map(|(key, _)| key), |key| self.contains(key))
    }

    /// In an order that no answer may depend on.
    pub fn unordered(&self) -> impl ExactSizeIterator<Item = (&Value, &V)> {
        self.plain().entries.iter().map(|(key, value)| (key, value))
    }

    /// In the order of the keys.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Value, &V)> + ExactSizeIterator {
        let Keyed { entries, index, .. } = self.plain();
        let sort = || sorted_places(entries.len(), |place| &entries[place].0).collect();
        let order = index.as_ref().map(|index| index.order.get_or_init(sort));
        (0..entries.len()).map(move |rank| {
            let (key, value) = &entries[order.map_or(rank, |order| order[rank] as usize)];
            (key, value)
        })
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> Box<dyn ExactSizeIterator<Item = &V> + '_> {
        match &self.packed {
            Some(packed) => Box::new(packed.values.iter()),
            None => Box::new(self.iter().map(|(_, value)| value)),
        }
    }

    /// Where both have a key, the other's value is taken.
    pub fn merge(&mut self, other: &Keyed<V>) {
        for (key, value) in other.unordered() {
            self.insert(key.clone(), value.clone());
        }
    }

    /// The entries whose keys pass the test.
    pub fn filter(&self, test: impl Fn(&Value) -> bool) -> Keyed<V> {
        let Keyed { entries, index, .. } = self.plain();
        let passing = entries.iter().filter(|(key, _)| test(key)).cloned();
        if index.is_none() { Keyed::of_sorted(passing) } else { passing.collect() }
    }
}

impl Index {
    /// Tells whether an entry of the index is that of the key.
    #[inline(always)]
    fn test_for<'a, V>(
        &self,
        key: &'a Value,
        summary: u64,
        entries: &'a [(Value, V)],
    ) -> impl Fn(&IndexEntry) -> bool + use<'a, V> {
        let is_all_there = self.small_tag == Some(discriminant(key));
        move |own| summary == { own.summary } && (is_all_there || entries[own.place as usize].0 == *key)
    }

    #[inline]
    fn add(&mut self, key: &Value, index_entry: IndexEntry) {
        let tag = key.owns_nothing().then(|| discriminant(key));
        self.small_tag = tag.filter(|_| self.places.is_empty() || self.small_tag == tag);
        self.places.insert_unique(spread(index_entry.summary), index_entry, |own| spread(own.summary));
        self.order.take();
        self.least.add(key, self.places.len());
        self.greatest.add(key, self.places.len());
    }
}

impl<V> Default for Keyed<V> {
    fn default() -> Self {
        Keyed::with_room(0)
    }
}

impl<V: Clone> Clone for Keyed<V> {
    /// A copy is made to be changed, so it gets room for one more, and none of the orders.
    fn clone(&self) -> Self {
        let mut entries = Row::with_capacity_in(self.entries.len() + 1, SpareBlocks);
        entries.extend(self.entries.iter().map(|(key, value)| (key.copy(), value.clone())));
        let index = self.index.as_ref().map(|index| Index {
            places: index.places.clone(),
            small_tag: index.small_tag,
            ..Index::default()
        });
        Keyed { entries, index: index.map(Box::new), packed: self.packed.clone() }
    }
}

impl<V: Clone + PartialEq> PartialEq for Keyed<V> {
    fn eq(&self, other: &Self) -> bool {
        match (&self.index, &other.index) {
            (None, None) if self.packed.is_none() && other.packed.is_none() => self.entries == other.entries,
            _ => self.len() == other.len() && self.unordered().all(|(key, value)| other.get(key) == Some(value)),
        }
    }
}

impl<V: Clone> FromIterator<(Value, V)> for Keyed<V> {
    fn from_iter<All: IntoIterator<Item = (Value, V)>>(entries: All) -> Self {
        let entries = entries.into_iter();
        let mut keyed = Keyed::with_room(entries.size_hint().0.min(FEW + 1));
        entries.for_each(|(key, value)| _ = keyed.insert(key, value));
        keyed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_behaves_as_a_sorted_map(changes in vec((0..12u8, -30..30i64), 0..400)) {
            // The last few keys are too large for a word.
            let key = |number: i64| Value::tuple([number / 4, number % 4 * if number > 27 { 1 << 40 } else { 1 }].map(Value::Int));
            let mut keyed = Keyed::default();
            let mut expected = BTreeMap::new();
            for (step, (change, number)) in changes.into_iter().enumerate() {
                match change {
                    0..=2 => {
                        keyed.remove(&key(number));
                        expected.remove(&key(number));
                    }
                    3 => prop_assert!(keyed.least().as_ref() == expected.keys().next()),
                    4 => prop_assert!(keyed.greatest().as_ref() == expected.keys().next_back()),
                    5 => prop_assert!(keyed.iter().eq(&expected)),
                    6 if number % 8 == 0 => keyed = keyed.clone(),
                    _ => prop_assert_eq!(keyed.insert(key(number), step), expected.insert(key(number), step)),
                }
                prop_assert_eq!(keyed.get(&key(-number)), expected.get(&key(-number)));
            }
            let digest = |keys: Members| Value::Set(keys.into()).digest();
            let in_order = digest(expected.keys().map(|key| (key.clone(), ())).collect());
            prop_assert_eq!(digest(keyed.unordered().map(|(key, _)| (key.clone(), ())).collect()), in_order);
            prop_assert!(keyed == expected.into_iter().collect());
        }
    }
}
