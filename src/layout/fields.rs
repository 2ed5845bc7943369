//! The fields of a state, or the arguments of a `memo fn`, into a key and out again.

use super::domain::{Domain, LARGEST_BOUND, entries, text_of};
use super::interner::Interner;
use super::place::{Bits, Cursor, Place};
use crate::base::diagnostic::{abridge, plural};
use crate::base::sorting::ColdSort;
use crate::value::Value;
use std::cmp::Ordering;

pub struct Layout {
    /// As they are declared.
    pub domains: Vec<Domain>,
    /// Narrower ones that the places are made for, if there are any.
    pub guessed: Option<Vec<Domain>>,
    pub places: Vec<Place>,
    /// Words in a key; at least one.
    pub width: usize,
    /// Words before the tallies, which come last.
    pub(super) leading_width: usize,
    /// The bits of each number in a tally, with its count of values.
    pub(super) counters: Vec<(Bits, u64)>,
    /// The fields that are tallies, each with the number of counters up to its end.
    tallies: Vec<(usize, usize)>,
    pub interner: Interner,
}

impl Layout {
    pub fn new(domains: Vec<Domain>, is_tally: impl Fn(usize) -> bool) -> Layout {
        let mut cursor = Cursor::default();
        let (tallies, others): (Vec<usize>, Vec<usize>) = (0..domains.len()).partition(|&field| is_tally(field));
        let mut places: Vec<(usize, Place)> =
            others.into_iter().map(|field| (field, cursor.place(&domains[field]))).collect();
        let leading_width = cursor.word + 1;
        let mut counters = Vec::new();
        let mut ends = Vec::new();
        for field in tallies {
            let place = cursor.place(&domains[field]);
            for leaf in place.leaves() {
                if let Place::Number { bits, low, high } = leaf {
                    counters.push((*bits, high.abs_diff(*low) + 1));
                }
            }
            places.push((field, place));
            ends.push((field, counters.len()));
        }
        places.cold_sort_by_key(|(field, _)| *field);
        let places = places.into_iter().map(|(_, place)| place).collect();
        let width = cursor.word + 1;
        Layout {
            domains,
            guessed: None,
            places,
            width,
            leading_width,
            counters,
            tallies: ends,
            interner: Interner::default(),
        }
    }

    /// The same fields, with keys for only those of their values that are in these domains.
    pub fn narrowed(&self, guessed: Vec<Domain>) -> Layout {
        let narrow = Layout::new(guessed, |field| self.tallies.iter().any(|&(own, _)| own == field));
        Layout { domains: self.domains.clone(), guessed: Some(narrow.domains), ..narrow }
    }

    /// The values of a field that have keys.
    pub fn held(&self, field: usize) -> &Domain {
        &self.guessed.as_ref().unwrap_or(&self.domains)[field]
    }

    /// How many numbers the tallies have in all.
    pub fn counters(&self) -> usize {
        self.counters.len()
    }

    /// The field that a counter is in.
    pub fn tally_of(&self, counter: usize) -> usize {
        self.tallies[self.tallies.partition_point(|&(_, end)| end <= counter)].0
    }

    /// The counters that are above their tops.
    pub fn passed_counters(&self, state: &[Value]) -> impl Iterator<Item = usize> {
        fn add(value: &Value, numbers: &mut Vec<Option<usize>>) {
            match value {
                Value::List(_) | Value::SmallTuple(_) | Value::Tuple(_) => {
                    value.parts().iter().for_each(|part| add(part, numbers))
                }
                number => numbers.push(number.position()),
            }
        }
        let mut numbers = Vec::new();
        self.tallies.iter().for_each(|&(field, _)| add(&state[field], &mut numbers));
        (0..numbers.len()).filter(move |&at| numbers[at].is_none_or(|number| number as u64 >= self.counters[at].1))
    }

    /// How many low bits of a key's first word the fields take.
    pub fn used_bits(&self) -> u32 {
        let stretches = self.places.iter().flat_map(Place::stretches).filter(|bits| bits.word == 0);
        stretches.map(|bits| bits.shift + bits.count).fold(0, u32::max)
    }

    /// A field's bits, their place and its domain, in words.
    pub fn describe(&self, field: usize) -> String {
        let stretches: Vec<Bits> = self.places[field].stretches().into_iter().filter(|bits| bits.count > 0).collect();
        let position = |bits: &Bits| bits.word * 64 + bits.shift as usize;
        let span = stretches.first().zip(stretches.last()).map_or(String::new(), |(first, last)| {
            format!(" at {}..{}", position(first), position(last) + last.count as usize)
        });
        let bits = plural(stretches.iter().map(|bits| bits.count as usize).sum(), "bit");
        format!("{bits}{span}, for {}", abridge(&self.held(field).to_string(), 50))
    }

    /// Where each of these fields lies: for each stretch its word, its first bit and its length.
    pub fn outline<'n>(&self, names: impl Iterator<Item = &'n str>) -> String {
        let of_field = |(name, place): (&str, &Place)| {
            let stretches =
                place.stretches().into_iter().map(|bits| format!(" {}:{}+{}", bits.word, bits.shift, bits.count));
            format!("{name}{}", stretches.collect::<String>())
        };
        names.zip(&self.places).map(of_field).collect::<Vec<_>>().join("; ")
    }

    /// Adds a field's value to a key where its bits are zero. Fails if it is not [held](Self::held).
    pub fn write(&self, field: usize, value: &Value, key: &mut [u64]) -> Option<()> {
        self.write_at(&self.places[field], value, key)
    }

    /// The same for a value that takes no time to write, and so may be written twice. It fails for any other.
    #[inline(always)]
    #[cfg(not(target_family = "wasm"))]
    pub fn write_brief(&self, field: usize, value: &Value, key: &mut [u64]) -> Option<()> {
        const BRIEF_PARTS: usize = 6;
        match (&self.places[field], value) {
            (Place::AnyInt(bits), &Value::Int(number)) if number >= -LARGEST_BOUND => bits.write(number as u64, key),
            (place, _) if value.length() <= BRIEF_PARTS => self.write_at(place, value, key)?,
            _ => return None,
        }
        Some(())
    }

    fn write_at(&self, place: &Place, value: &Value, key: &mut [u64]) -> Option<()> {
        match place {
            Place::Number { bits, low, high } => {
                bits.write(value.small().filter(|number| (low..=high).contains(&number))?.abs_diff(*low), key)
            }
            Place::List(parts) | Place::Tuple(parts) if parts.len() != value.length() => return None,
            Place::List(parts) | Place::Tuple(parts) => {
                return parts.iter().zip(&value.parts()).try_for_each(|(part, value)| self.write_at(part, value, key));
            }
            Place::Text(letters) => return self.write_at(letters, &Value::List(value.items()), key),
            Place::Listed(bits, items) => bits.write(items.binary_search(value).ok()? as u64, key),
            Place::Keyed(keys, _) if value.items()[..] != keys[..] => return None,
            Place::Keyed(_, parts) => {
                return parts
                    .iter()
                    .zip(entries(value))
                    .try_for_each(|(part, (_, item))| self.write_at(part, item, key));
            }
            Place::UpTo { items, .. } if value.length() > items.len() => return None,
            Place::UpTo { length, items } => {
                length.write(value.length() as u64, key);
                return items.iter().zip(&value.parts()).try_for_each(|(item, value)| self.write_at(item, value, key));
            }
            Place::Subset { item, pieces } => {
                for member in value.items().iter() {
                    let rank = item.rank(member)?;
                    pieces[rank as usize / 64].write(1 << (rank % 64), key);
                }
            }
            Place::AnyInt(bits) => {
                let plain = value.small().filter(|&number| number >= -LARGEST_BOUND);
                bits.write(plain.unwrap_or_else(|| i64::MIN + self.interner.name(value) as i64) as u64, key);
            }
            Place::Interned(_, domain) if !domain.contains(value) => return None,
            Place::Interned(bits, _) => bits.write(self.interner.name(value), key),
        }
        Some(())
    }

    pub fn read(&self, key: &[u64]) -> Vec<Value> {
        self.places.iter().map(|place| self.read_at(place, key)).collect()
    }

    /// Compares keys as their states compare.
    pub fn order(&self) -> impl Fn(&[u64], &[u64]) -> Ordering {
        move |a, b| self.compare_each(&self.places, a, b)
    }

    fn compare_each(&self, places: &[Place], a: &[u64], b: &[u64]) -> Ordering {
        places.iter().map(|place| self.compare(place, a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    fn compare(&self, place: &Place, a: &[u64], b: &[u64]) -> Ordering {
        match place {
            Place::Number { bits, .. } | Place::Listed(bits, _) => bits.read(a).cmp(&bits.read(b)),
            Place::List(parts) | Place::Tuple(parts) | Place::Keyed(_, parts) => self.compare_each(parts, a, b),
            Place::UpTo { length, items } => {
                let lengths = [a, b].map(|key| length.read(key) as usize);
                self.compare_each(&items[..lengths[0].min(lengths[1])], a, b).then(lengths[0].cmp(&lengths[1]))
            }
            Place::Text(letters) => self.compare(letters, a, b),
            Place::Subset { item, pieces } if item.is_ranked_in_order() => compare_subsets(pieces, a, b),
            Place::AnyInt(bits) | Place::Interned(bits, _) if bits.read(a) == bits.read(b) => Ordering::Equal,
            _ => self.read_at(place, a).cmp(&self.read_at(place, b)),
        }
    }

    fn read_at(&self, place: &Place, key: &[u64]) -> Value {
        match place {
            Place::Number { bits, low, .. } => Value::Int(low.wrapping_add_unsigned(bits.read(key))),
            Place::Listed(bits, items) => items[bits.read(key) as usize].clone(),
            Place::Keyed(keys, parts) => {
                Value::map(keys.iter().cloned().zip(parts.iter().map(|part| self.read_at(part, key))))
            }
            Place::List(parts) => Value::list(parts.iter().map(|part| self.read_at(part, key))),
            Place::UpTo { length, items } => {
                Value::list(items[..length.read(key) as usize].iter().map(|item| self.read_at(item, key)))
            }
            Place::Text(letters) => text_of(&self.read_at(letters, key)),
            Place::Tuple(parts) => Value::tuple(parts.iter().map(|part| self.read_at(part, key))),
            Place::Subset { item, pieces } => {
                let members = |(piece, first): (&Bits, u64)| {
                    let bits = piece.read(key);
                    (0..u64::from(piece.count))
                        .filter(move |bit| bits >> bit & 1 == 1)
                        .map(move |bit| item.unrank(first + bit))
                };
                Value::set(pieces.iter().zip((0..).step_by(64)).flat_map(members))
            }
            Place::AnyInt(bits) => match bits.read(key) as i64 {
                plain if plain >= -LARGEST_BOUND => Value::Int(plain),
                long => self.interner.named(long.abs_diff(i64::MIN)),
            },
            Place::Interned(bits, _) => self.interner.named(bits.read(key)),
        }
    }
}

/// The set with the least member that the other lacks comes first, unless the other has ended by then.
fn compare_subsets(pieces: &[Bits], a: &[u64], b: &[u64]) -> Ordering {
    let Some(first) = pieces.iter().position(|piece| piece.read(a) != piece.read(b)) else { return Ordering::Equal };
    let bit = (pieces[first].read(a) ^ pieces[first].read(b)).trailing_zeros();
    let (other, order) =
        if pieces[first].read(a) >> bit & 1 == 1 { (b, Ordering::Less) } else { (a, Ordering::Greater) };
    let goes_on =
        pieces[first].read(other) >> bit != 0 || pieces[first + 1..].iter().any(|piece| piece.read(other) != 0);
    if goes_on { order } else { order.reverse() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn domain() -> impl Strategy<Value = Domain> {
        let range = |most: i64| (-9i64..9, 0..most).prop_map(|(low, more)| Domain::Range { low, high: low + more });
        let subset = range(150).prop_map(|item| Domain::Subset(Box::new(item)));
        prop_oneof![range(5), range(1 << 50), subset, Just(Domain::AnyInt)].prop_recursive(3, 12, 4, |part| {
            prop_oneof![vec(part.clone(), 0..4).prop_map(Domain::List), vec(part, 1..4).prop_map(Domain::Tuple)]
        })
    }

    fn member(domain: &Domain, random: &mut impl Iterator<Item = u64>) -> Value {
        match domain {
            Domain::Range { low, high } => {
                Value::Int(low + (random.next().unwrap() % (high.abs_diff(*low) + 1)) as i64)
            }
            Domain::List(parts) => Value::list(parts.iter().map(|part| member(part, random))),
            Domain::Tuple(parts) => Value::tuple(parts.iter().map(|part| member(part, random))),
            Domain::Subset(item) => Value::set((0..random.next().unwrap() % 9).map(|_| member(item, random))),
            _ => dashu_int::IBig::from(i128::from(random.next().unwrap() as i64) * 2).into(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_state_comes_back_from_its_key(domains in vec(domain(), 0..5), tallies: u8, random in vec(any::<u64>(), 50)) {
            let layout = Layout::new(domains, |field| tallies >> field & 1 == 1);
            let mut random = random.into_iter().cycle();
            let state: Vec<Value> = layout.domains.iter().map(|domain| member(domain, &mut random)).collect();
            let mut key = vec![0; layout.width];
            for (field, value) in state.iter().enumerate() {
                prop_assert!(layout.write(field, value, &mut key).is_some());
                let domain = &layout.domains[field];
                prop_assert!(domain.size().is_none() || domain.unrank(domain.rank(value).unwrap()) == *value);
            }
            prop_assert!(layout.read(&key) == state);
        }

        #[test]
        fn keys_compare_as_their_states(domains in vec(domain(), 1..3), random in vec(any::<u64>(), 50), changed in 0..12usize) {
            let layout = Layout::new(domains, |_| false);
            let mut altered = random.clone();
            altered[changed] /= 3;
            let [a, b] = [random, altered].map(|random| {
                let mut random = random.into_iter().cycle();
                let state: Vec<Value> = layout.domains.iter().map(|domain| member(domain, &mut random)).collect();
                let mut key = vec![0; layout.width];
                state.iter().enumerate().for_each(|(field, value)| layout.write(field, value, &mut key).unwrap());
                (state, key)
            });
            prop_assert_eq!(layout.order()(&a.1, &b.1), a.0.cmp(&b.0));
        }
    }

    #[test]
    fn a_value_outside_its_domain_has_no_key() {
        let digit = Domain::Range { low: 1, high: 9 };
        let layout = Layout::new(vec![digit.clone(), Domain::LargeSubset(Box::new(digit))], |_| false);
        for outside in [0, 10].map(Value::Int) {
            assert!(layout.write(0, &outside, &mut [0]).is_none());
            assert!(layout.write(1, &Value::set([outside]), &mut [0]).is_none());
        }
    }
}
