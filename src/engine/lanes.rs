//! Tallies kept out of the key. Each combination of their values is a lane, numbered in mixed radix.

/// The lanes of a model, and which of them can take each increase.
#[derive(Clone)]
pub struct Lanes {
    pub count: usize,
    /// Words in a set of lanes: one of the sizes that [`with_lane_words`] knows.
    pub words: usize,
    fitting: Vec<u64>,
}

impl Lanes {
    pub(super) const MOST: usize = 2048;

    /// `sizes` has the number of values of each counter, the least significant first.
    pub fn new(sizes: &[u64]) -> Option<Lanes> {
        let count = sizes.iter().try_fold(1usize, |count, &size| {
            count.checked_mul(size.try_into().ok()?).filter(|&count| count <= Self::MOST)
        })?;
        let words = [1, 2, 4, 8, 32].into_iter().find(|words| words * 64 >= count)?;
        let mut fitting = vec![0; count * words];
        for (shift, set) in fitting.chunks_exact_mut(words).enumerate() {
            let (mut lanes, mut place) = (vec![0], 1);
            for &size in sizes.iter().filter(|&&size| size > 1) {
                let room = size as usize - shift / place % size as usize;
                lanes = (0..room).flat_map(|digit| lanes.iter().map(move |lower| lower + digit * place)).collect();
                place *= size as usize;
            }
            lanes.into_iter().for_each(|lane| set[lane / 64] |= 1 << (lane % 64));
        }
        Some(Lanes { count, words, fitting })
    }

    /// The one lane of a model without dense tallies.
    pub fn single() -> Lanes {
        Lanes { count: 1, words: 1, fitting: vec![1] }
    }

    /// The lanes in which no counter passes its top when `shift` is added.
    #[inline(always)]
    pub(super) fn fitting<const WORDS: usize>(&self, shift: usize) -> Bits<WORDS> {
        Bits::at(&self.fitting, shift)
    }

    pub(super) fn fits(&self, lane: usize, shift: usize) -> bool {
        has_lane(&self.fitting[shift * self.words..], lane)
    }
}

pub(super) fn has_lane(set: &[u64], lane: usize) -> bool {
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
            4 => {
                const $name: usize = 4;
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
pub(super) use with_lane_words;

/// A set of lanes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bits<const WORDS: usize>(pub [u64; WORDS]);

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
pub(super) fn each_pair<const WORDS: usize>(
    source: Bits<WORDS>,
    target: Bits<WORDS>,
    carried: Bits<WORDS>,
    shift: usize,
    scratch: &mut [u16; Lanes::MOST],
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
                    scratch[next % Lanes::MOST] = place as u16;
                    next += 1;
                },
            );
            next = 0;
            target.places_of(
                carried.up(shift),
                #[inline(always)]
                |place| {
                    visit(scratch[next % Lanes::MOST].into(), place);
                    next += 1;
                },
            );
        }
    }
}
