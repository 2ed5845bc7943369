//! A guess at the bounds of values that were declared without any, from those that have been seen.
//!
//! Values come in rounds. A part that a later round takes beyond the guess is likely to go on growing, so it gets room to
//! spare, and more each time. What grows too large for a few words keeps its declared domain.

use super::domain::{Domain, entries};
use super::place::bit_count;
use crate::ir::{Program, Type};
use crate::value::{Items, Value};
use std::collections::BTreeSet;

/// The most that take the place of one interned value, whose own cost is about the same.
const MOST_BITS: u64 = 512;
/// A number that needs more takes a whole word.
const NUMBER_BITS: u32 = 32;
/// The longest list or text that is packed, if its length is fixed, and if it varies.
const FIXED_LENGTH: i64 = 256;
const VARYING_LENGTH: i64 = 64;
/// The most strings that are held as their places, if they are a known collection, and if they aren't.
const KNOWN_NAMES: usize = 4096;
const NAMES: usize = 256;
/// A known collection of this many stands for some of its strings even before they are seen to grow.
const FEW_NAMES: usize = 64;
/// Strings that are still new in this many later rounds are no pool of names.
const ROUNDS_OF_NAMES: u32 = 2;

/// What has been seen of the values of one type. All the items of a collection share one.
pub enum Guess {
    /// They are not packed.
    Anything,
    /// A bool or an enum, with its number of values.
    Constants(usize),
    Numbers(Extent),
    /// As whole strings, and letter by letter.
    Text {
        whole: Names,
        letters: Names,
        lengths: Extent,
    },
    Tuple(Vec<Guess>),
    List {
        item: Box<Guess>,
        lengths: Extent,
    },
    Set(Box<Guess>),
    /// Maps that all have the same keys.
    Map {
        keys: Option<Items>,
        item: Box<Guess>,
    },
}

/// The ends of a range of numbers, both included.
type Ends = (i64, i64);

#[derive(Default)]
pub struct Extent {
    seen: Option<Ends>,
    allowed: Option<Ends>,
    /// The rounds in which it has grown.
    growths: u32,
}

#[derive(Default)]
pub struct Names {
    /// It stops at one more than can be of use.
    seen: BTreeSet<Value>,
    settled: usize,
    growths: u32,
}

/// What shapes a guess, besides the values.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    /// Collections of strings, each in order, that the strings which were seen may come from.
    pub collections: &'a [Items],
    /// A number that grows gets this many more bits, and the next time four times as many.
    pub spare_bits: u32,
}

impl Hints<'_> {
    /// No longer one is of any use.
    pub const LONGEST_COLLECTION: usize = KNOWN_NAMES;
}

/// Where a domain is to be used.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Value,
    /// In a set, where each value costs a bit.
    Member,
}

impl Guess {
    pub fn of_type(program: &Program, ty: &Type) -> Guess {
        let of = |ty: &Type| Guess::of_type(program, ty);
        match program.resolve(ty) {
            Type::Bool => Guess::Constants(2),
            Type::Enum(id) => Guess::Constants(program.enums[*id].constants.len()),
            Type::Int => Guess::Numbers(Extent::default()),
            Type::Str => Guess::Text { whole: Names::default(), letters: Names::default(), lengths: Extent::default() },
            Type::Tuple(parts) | Type::Record(_, parts) => Guess::Tuple(parts.iter().map(of).collect()),
            Type::List(item) => Guess::List { item: Box::new(of(item)), lengths: Extent::default() },
            Type::Set(member) => Guess::Set(Box::new(of(member))),
            Type::Map(_, item) => Guess::Map { keys: None, item: Box::new(of(item)) },
            _ => Guess::Anything,
        }
    }

    pub fn add(&mut self, value: &Value) {
        match self {
            Guess::Anything | Guess::Constants(_) => {}
            Guess::Numbers(extent) => extent.add(value.small().unwrap_or(i64::MAX)),
            Guess::Text { whole, letters, lengths } => {
                whole.add(value);
                lengths.add(value.length() as i64);
                value.as_str().chars().take(FIXED_LENGTH as usize).for_each(|own| letters.add(&Value::character(own)));
            }
            Guess::Tuple(parts) => parts.iter_mut().zip(&value.parts()).for_each(|(part, value)| part.add(value)),
            Guess::List { item, lengths } => {
                lengths.add(value.length() as i64);
                value.parts().iter().for_each(|value| item.add(value));
            }
            Guess::Set(member) => value.items().iter().for_each(|value| member.add(value)),
            Guess::Map { keys: Some(keys), .. } if *keys != value.items() => *self = Guess::Anything,
            Guess::Map { keys, item } => {
                keys.get_or_insert_with(|| value.items());
                entries(value).for_each(|(_, value)| item.add(value));
            }
        }
    }

    /// Ends a round.
    pub fn settle(&mut self, hints: Hints) {
        self.settle_as(Role::Value, hints.spare_bits);
    }

    fn settle_as(&mut self, role: Role, spare_bits: u32) {
        // A longer list, or a larger set, costs bits in proportion.
        let double = |span: i128, growths: u32| span << spare_bits.min(growths).min(1);
        match self {
            Guess::Anything | Guess::Constants(_) => {}
            Guess::Numbers(extent) if role == Role::Member => extent.settle(double),
            Guess::Numbers(extent) => {
                extent.settle(|span, growths| match (spare_bits, growths) {
                    (0, _) => span,
                    (_, 0) => (span as u128).next_power_of_two() as i128,
                    _ => ((span as u128).next_power_of_two() as i128) << (spare_bits << (2 * (growths - 1).min(2))),
                });
            }
            Guess::Text { whole, letters, lengths } => {
                whole.settle();
                letters.settle();
                lengths.settle(double);
            }
            Guess::Tuple(parts) => parts.iter_mut().for_each(|part| part.settle_as(role, spare_bits)),
            Guess::List { item, lengths } => {
                item.settle_as(role, spare_bits);
                lengths.settle(double);
            }
            Guess::Set(member) => member.settle_as(Role::Member, spare_bits),
            Guess::Map { item, .. } => item.settle_as(role, spare_bits),
        }
    }

    /// A domain within `declared` that has all the values of the rounds so far.
    pub fn within(&self, declared: &Domain, hints: Hints) -> Domain {
        let each = |item: &Guess, parts: &[Domain]| parts.iter().map(|part| item.within(part, hints)).collect();
        match (self, declared) {
            (Guess::Tuple(own), Domain::Tuple(parts)) => {
                Domain::Tuple(own.iter().zip(parts).map(|(own, part)| own.within(part, hints)).collect())
            }
            (Guess::List { item, .. }, Domain::List(parts)) => Domain::List(each(item, parts)),
            (Guess::List { item, .. }, Domain::UpTo(parts)) => Domain::UpTo(each(item, parts)),
            (Guess::Map { item, .. }, Domain::Keyed(keys, parts)) => Domain::Keyed(keys.clone(), each(item, parts)),
            _ => {
                let is_small = |domain: &Domain| !domain.is_interned() && bit_count(domain) <= MOST_BITS;
                self.in_place_of(declared, hints).filter(is_small).unwrap_or_else(|| declared.clone())
            }
        }
    }

    /// For a domain that has no bounds, or is interned in spite of them.
    fn in_place_of(&self, declared: &Domain, hints: Hints) -> Option<Domain> {
        const ANY: Domain = Domain::Any(None);
        let subsets = |member: Domain| {
            let fits = member.is_ranked_in_order() && member.size()? <= MOST_BITS;
            fits.then(|| Domain::Subset(Box::new(member)))
        };
        let keyed = |keys: &Items, item: Domain| Some(Domain::Keyed(keys.clone(), vec![item; keys.len()]));
        match (self, declared) {
            (Guess::Set(member), Domain::LargeSubset(own)) => subsets(member.within(own, hints)),
            (Guess::Map { keys: Some(keys), item }, Domain::Entries(entry)) => {
                keyed(keys, item.within(&entry[1], hints))
            }
            (_, Domain::AnyInt | Domain::Any(_)) => match self {
                Guess::Anything => None,
                Guess::Constants(count) => Some(Domain::Range { low: 0, high: *count as i64 - 1 }),
                Guess::Numbers(extent) => Some(extent.domain()),
                Guess::Text { whole, letters, lengths } => whole.pool(hints).map(listed).or_else(|| {
                    let letter = listed(letters.with_likely(hints).unwrap_or_else(|| letters.as_seen(" ")));
                    Some(Domain::Text(Box::new(lengths.list_of(letter).filter(|_| letters.seen.len() <= NAMES)?)))
                }),
                Guess::Tuple(parts) => Some(Domain::Tuple(parts.iter().map(|part| part.within(&ANY, hints)).collect())),
                Guess::List { item, lengths } => lengths.list_of(item.within(&ANY, hints)),
                Guess::Set(member) => subsets(member.within(&ANY, hints)),
                Guess::Map { keys, item } => keyed(&keys.clone().unwrap_or_else(no_items), item.within(&ANY, hints)),
            },
            _ => None,
        }
    }
}

fn listed(items: Items) -> Domain {
    Domain::Listed(items, None)
}

fn no_items() -> Items {
    Items::from_iter([])
}

impl Extent {
    fn add(&mut self, number: i64) {
        self.seen = Some(self.seen.map_or((number, number), |(low, high)| (low.min(number), high.max(number))));
    }

    /// `room` gives the count of numbers to allow, from that of those seen and the rounds in which they have grown.
    fn settle(&mut self, room: impl Fn(i128, u32) -> i128) {
        let Some((low, high)) = self.seen else { return };
        let (least, most) = self.allowed.unwrap_or((low, high));
        let has_fallen = low < least;
        let has_risen = high > most;
        if self.allowed.is_some() && !has_fallen && !has_risen {
            return;
        }
        self.growths += u32::from(self.allowed.is_some());
        let span = i128::from(high) - i128::from(low) + 1;
        let spare = room(span, self.growths) - span;
        let mut below = match (has_fallen, has_risen) {
            (true, false) => spare,
            (false, _) if low >= 0 => 0,
            _ => spare / 2,
        };
        // Few numbers that have not been negative ever are.
        if low >= 0 {
            below = below.min(low.into());
        }
        let cut = |end: i128| end.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let wider = (cut(i128::from(low) - below), cut(i128::from(high) + spare - below));
        self.allowed = Some((wider.0.min(least), wider.1.max(most)));
    }

    fn domain(&self) -> Domain {
        let (low, high) = self.allowed.unwrap_or((0, 0));
        let is_small = [low, high].iter().all(|end| end.unsigned_abs() >> NUMBER_BITS == 0);
        if is_small { Domain::Range { low, high } } else { Domain::AnyInt }
    }

    /// Lists whose length this is.
    fn list_of(&self, item: Domain) -> Option<Domain> {
        let (shortest, longest) = self.seen.unwrap_or((0, 0));
        if shortest == longest {
            return (longest <= FIXED_LENGTH).then(|| Domain::List(vec![item; longest as usize]));
        }
        let (_, most) = self.allowed?;
        (longest <= VARYING_LENGTH).then(|| Domain::UpTo(vec![item; most.min(VARYING_LENGTH) as usize]))
    }
}

impl Names {
    fn add(&mut self, name: &Value) {
        if self.seen.len() <= KNOWN_NAMES && !self.seen.contains(name) {
            self.seen.insert(name.clone());
        }
    }

    fn settle(&mut self) {
        self.growths += u32::from(self.settled > 0 && self.seen.len() > self.settled);
        self.settled = self.seen.len();
    }

    /// The least known collection that has them all, if they are likely to spread through it.
    fn with_likely(&self, hints: Hints) -> Option<Items> {
        let most = if self.growths > 0 { KNOWN_NAMES } else { FEW_NAMES };
        let has_all =
            |names: &&Items| names.len() <= most && self.seen.iter().all(|own| names.binary_search(own).is_ok());
        let least = hints.collections.iter().filter(has_all).min_by_key(|names| names.len());
        least.filter(|_| !self.seen.is_empty()).cloned()
    }

    /// A domain can't be empty, so with none seen it has `stand_in`.
    fn as_seen(&self, stand_in: &str) -> Items {
        self.seen.iter().cloned().chain(self.seen.is_empty().then(|| Value::text(stand_in))).collect()
    }

    /// All that are to be expected, if they are a pool of names.
    fn pool(&self, hints: Hints) -> Option<Items> {
        let are_few = self.seen.len() <= NAMES && self.growths < ROUNDS_OF_NAMES;
        self.with_likely(hints).or_else(|| are_few.then(|| self.as_seen("")))
    }
}
