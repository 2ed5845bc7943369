//! Numbers every combination of a key's digits, in an order in which the moves only go forward.
//!
//! The order is a lexicographic ranking function, and is read off a sample of the edges. The first digit is one that no edge turns back.
//! The next is one that is not turned back by the edges which leave the first alone, and so on.

use crate::contract::Digit;

/// A digit with its part in the numbering.
#[derive(Clone, Copy)]
struct Axis {
    digit: Digit,
    /// Whether the moves lower it.
    falls: bool,
    stride: u64,
}

pub struct BoxOrder {
    /// The least significant first.
    axes: Vec<Axis>,
    size: u64,
}

impl Axis {
    /// How far along it a key is.
    #[inline(always)]
    fn progress(self, key: u64) -> u64 {
        let value = self.digit.of(key);
        if self.falls { self.digit.values - 1 - value } else { value }
    }

    fn bits(self, progress: u64) -> u64 {
        (if self.falls { self.digit.values - 1 - progress } else { progress }) << self.digit.shift
    }
}

impl BoxOrder {
    /// One in which each of these edges, a source and a target, goes forward. There must be a digit.
    pub fn suiting(digits: &[Digit], start: u64, mut edges: Vec<[u64; 2]>) -> Option<BoxOrder> {
        let mut unplaced = digits.to_vec();
        unplaced.sort_by_key(|digit| digit.values);
        let mut axes = Vec::new();
        while !unplaced.is_empty() {
            let as_axis = |(place, &digit): (usize, &Digit)| {
                let starts_at_top = digit.of(start) == digit.values - 1;
                let mut ways =
                    [starts_at_top, !starts_at_top].map(|falls| Axis { digit, falls, stride: 0 }).into_iter();
                Some((
                    place,
                    ways.find(|axis| edges.iter().all(|&[from, to]| axis.progress(from) <= axis.progress(to)))?,
                ))
            };
            let (place, axis) = unplaced.iter().enumerate().find_map(as_axis)?;
            unplaced.remove(place);
            edges.retain(|&[from, to]| axis.progress(from) == axis.progress(to));
            axes.insert(0, axis);
        }
        let mut size = 1u64;
        for axis in &mut axes {
            axis.stride = size;
            size = size.checked_mul(axis.digit.values)?;
        }
        edges.is_empty().then_some(BoxOrder { axes, size })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Replaces `numbers` with those of these keys.
    #[inline(always)]
    pub fn number(&self, keys: &[u64], numbers: &mut Vec<u64>) {
        numbers.clear();
        numbers.resize(keys.len(), 0);
        for &axis in &self.axes {
            numbers.iter_mut().zip(keys).for_each(|(number, &key)| *number += axis.progress(key) * axis.stride);
        }
    }

    /// Replaces `keys` with those that have these numbers.
    #[inline(always)]
    pub fn keys(&self, mut numbers: std::ops::Range<u64>, keys: &mut Vec<u64>) {
        keys.clear();
        let inner = self.axes[0];
        let outer = &self.axes[1..];
        while !numbers.is_empty() {
            let others: u64 = outer.iter().map(|axis| axis.bits(numbers.start / axis.stride % axis.digit.values)).sum();
            let first = numbers.start % inner.digit.values;
            let count = (inner.digit.values - first).min(numbers.end - numbers.start);
            keys.extend((first..first + count).map(|progress| others | inner.bits(progress)));
            numbers.start += count;
        }
    }
}

#[test]
fn a_field_that_goes_both_ways_comes_after_one_that_does_not() {
    let digits = [Digit { shift: 0, values: 3 }, Digit { shift: 2, values: 5 }];
    let key = |free: u64, falling: u64| free | falling << 2;
    let edges = vec![[key(1, 4), key(0, 3)], [key(0, 3), key(2, 3)]];
    let order = BoxOrder::suiting(&digits, key(1, 4), edges.clone()).unwrap();
    let mut keys = Vec::new();
    let mut numbers = Vec::new();
    order.keys(2..5, &mut keys);
    assert_eq!(keys, [key(2, 4), key(0, 3), key(1, 3)]);
    order.number(&keys, &mut numbers);
    assert_eq!(numbers, [2, 3, 4]);
    assert!(BoxOrder::suiting(&digits, key(1, 4), [edges, vec![[key(2, 3), key(0, 3)]]].concat()).is_none());
}
