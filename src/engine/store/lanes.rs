//! Tallies kept out of the key. Each combination of their values is a lane, numbered in mixed radix.

use crate::base::ranking::Ranking;
use crate::contract::MOST_LANES;

/// The lanes of a model, and which of them can take each increase.
#[derive(Clone)]
pub struct Lanes {
    pub count: usize,
    /// Words in a set of lanes: one of the sizes that [`with_lane_words`] knows.
    pub words: usize,
    fitting: Vec<u64>,
}

impl Lanes {
    /// There may be at most [`MOST_LANES`].
    pub fn new(ranking: &Ranking) -> Lanes {
        let count = ranking.count() as usize;
        let words = [1, 2, 8].into_iter().find(|words| words * 64 >= count).unwrap_or(MOST_LANES / 64);
        let mut fitting = vec![0; count * words];
        for (set, shift) in fitting.chunks_exact_mut(words).zip(0..) {
            let mut lanes = vec![0];
            for ((size, stride), increase) in ranking.sizes().iter().zip(ranking.strides()).zip(ranking.digits(shift)) {
                let with_each_digit = |lane: u64| (0..size - increase).map(move |digit| lane + digit * stride);
                lanes = lanes.into_iter().flat_map(with_each_digit).collect();
            }
            for lane in lanes {
                set[lane as usize / 64] |= 1 << (lane % 64);
            }
        }
        Lanes { count, words, fitting }
    }

    /// The one lane of a model without dense tallies.
    pub fn single() -> Lanes {
        Lanes { count: 1, words: 1, fitting: vec![1] }
    }

    /// The lanes in which no counter passes its top when `shift` is added.
    #[inline(always)]
    pub fn fitting<const WORDS: usize>(&self, shift: usize) -> Bits<WORDS> {
        Bits::at(&self.fitting, shift)
    }

    /// Whether the set has a lane that can take the `lesser` increase, but not `shift`.
    pub fn clips(&self, set: &[u64], shift: usize, lesser: usize) -> bool {
        let [fitting, lesser] = [shift, lesser].map(|shift| &self.fitting[shift * self.words..]);
        set.iter().zip(fitting.iter().zip(lesser)).any(|(own, (fitting, lesser))| own & lesser & !fitting != 0)
    }

    pub fn fits(&self, lane: usize, shift: usize) -> bool {
        has_lane(&self.fitting[shift * self.words..], lane)
    }
}

pub fn has_lane(set: &[u64], lane: usize) -> bool {
    set[lane / 64] >> (lane % 64) & 1 == 1
}

/// Evaluates `$body` with the constant `$name` set to `$words`.
macro_rules! with_lane_words {
    ($words:expr, $name:ident => $body:expr) => {
        match $words {
            1 => {
                const $name: usize = 1;
                $body
            }
            2 => {
                const $name: usize = 2;
                $body
            }
            8 => {
                const $name: usize = 8;
                $body
            }
            _ => {
                const $name: usize = 32;
                $body
            }
        }
    };
}
pub(crate) use with_lane_words;

/// A set of lanes.
#[derive(Clone, Copy, PartialEq)]
pub struct Bits<const WORDS: usize>(pub [u64; WORDS]);

impl<const WORDS: usize> Bits<WORDS> {
    pub const EMPTY: Self = Bits([0; WORDS]);

    #[inline(always)]
    pub fn at(sets: &[u64], place: usize) -> Self {
        Bits(sets.as_chunks::<WORDS>().0[place])
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Bits(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Bits(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Two neighbouring words as one number; those outside the set are zero.
    #[inline(always)]
    fn pair(self, low: usize) -> u128 {
        let word = |place: usize| u128::from(self.0.get(place).copied().unwrap_or(0));
        word(low) | word(low.wrapping_add(1)) << 64
    }

    #[inline(always)]
    pub fn up(self, lanes: usize) -> Self {
        if WORDS <= 2 {
            return Bits(std::array::from_fn(|word| (self.pair(0) << (lanes % 128) >> (word % 2 * 64)) as u64));
        }
        Bits(std::array::from_fn(|word| (self.pair(word.wrapping_sub(lanes / 64 + 1)) << (lanes % 64) >> 64) as u64))
    }

    #[inline(always)]
    pub fn down(self, lanes: usize) -> Self {
        if WORDS <= 2 {
            return Bits(std::array::from_fn(|word| (self.pair(0) >> (lanes % 128) >> (word % 2 * 64)) as u64));
        }
        Bits(std::array::from_fn(|word| (self.pair(word + lanes / 64) >> (lanes % 64)) as u64))
    }

    /// Calls `visit` with the place among `self` of each lane of `part`, in order.
    #[inline(always)]
    fn places_of(self, part: Self, mut visit: impl FnMut(usize)) {
        let mut before = 0;
        for (all, mut rest) in self.0.into_iter().zip(part.0) {
            while rest != 0 {
                visit(before + (all & !rest & (rest - 1)).count_ones() as usize);
                rest &= rest - 1;
            }
            before += all.count_ones() as usize;
        }
    }
}

/// Calls `visit` with the places, at the source and at the target, of each lane that an edge carries.
#[inline(always)]
pub fn each_pair<const WORDS: usize>(
    source: Bits<WORDS>,
    target: Bits<WORDS>,
    carried: Bits<WORDS>,
    shift: usize,
    scratch: &mut [u16; MOST_LANES],
    mut visit: impl FnMut(usize, usize),
) {
    let count = carried.len();
    let mut next = 0;
    match (count == source.len(), count == target.len()) {
        (true, true) => (0..count).for_each(|place| visit(place, place)),
        (true, false) => target.places_of(
            carried.up(shift),
            #[inline(always)]
            |place| {
                visit(next, place);
                next += 1;
            },
        ),
        (false, true) => source.places_of(
            carried,
            #[inline(always)]
            |place| {
                visit(place, next);
                next += 1;
            },
        ),
        (false, false) => {
            source.places_of(
                carried,
                #[inline(always)]
                |place| {
                    scratch[next % MOST_LANES] = place as u16;
                    next += 1;
                },
            );
            next = 0;
            target.places_of(
                carried.up(shift),
                #[inline(always)]
                |place| {
                    visit(scratch[next % MOST_LANES].into(), place);
                    next += 1;
                },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn members<const WORDS: usize>(set: Bits<WORDS>) -> Vec<usize> {
        (0..WORDS * 64).filter(|&lane| has_lane(&set.0, lane)).collect()
    }

    fn check_shifts<const WORDS: usize>(set: Bits<WORDS>, shift: usize) {
        let raised = members(set).into_iter().map(|lane| lane + shift).filter(|&lane| lane < WORDS * 64);
        assert!(raised.eq(members(set.up(shift))));
        assert!(members(set).into_iter().filter_map(|lane| lane.checked_sub(shift)).eq(members(set.down(shift))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_lane_fits_when_no_counter_passes_its_top(sizes in vec(1u64..6, 0..4)) {
            let ranking = Ranking::new(sizes.clone()).unwrap();
            let lanes = Lanes::new(&ranking);
            for lane in 0..ranking.count() {
                for shift in 0..ranking.count() {
                    let sums = ranking.digits(lane).zip(ranking.digits(shift)).map(|(a, b)| a + b);
                    let fits = sums.zip(&sizes).all(|(sum, &size)| sum < size);
                    prop_assert_eq!(lanes.fits(lane as usize, shift as usize), fits);
                }
            }
        }

        #[test]
        fn sets_shift_across_words(words: [u64; 4], shift in 0usize..256) {
            check_shifts(Bits([words[0]]), shift % 64);
            check_shifts(Bits([words[0], words[1]]), shift % 128);
            check_shifts(Bits(words), shift);
        }

        #[test]
        fn pairs_are_the_places_of_each_carried_lane(from: [u64; 2], to: [u64; 2], shift in 0usize..70, whole in 0..4) {
            let carried = Bits(from).and(Bits(to).down(shift));
            let source = if whole & 1 == 1 { carried } else { Bits(from) };
            let target = if whole & 2 == 2 { carried.up(shift) } else { Bits(to) };
            let place = |set, lane| members(set).binary_search(&lane).unwrap();
            let expected = members(carried).into_iter().map(|lane| (place(source, lane), place(target, lane + shift)));
            let mut pairs = Vec::new();
            each_pair(source, target, carried, shift, &mut [0; MOST_LANES], |here, there| pairs.push((here, there)));
            prop_assert!(expected.eq(pairs));
        }
    }
}
