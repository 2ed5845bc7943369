//! Mixed radix: numbers the combinations of a few digits, each with its own count of values.

use smallvec::SmallVec;

/// The first digit is the most significant, so ranks follow the sorted order of the combinations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranking {
    sizes: SmallVec<[u64; 4]>,
    count: u64,
}

impl Ranking {
    /// Gives `None` if the combinations are too many for a word.
    pub fn new(sizes: impl IntoIterator<Item = u64>) -> Option<Ranking> {
        let sizes: SmallVec<[u64; 4]> = sizes.into_iter().collect();
        let count = sizes.iter().try_fold(1u64, |count, &size| count.checked_mul(size))?;
        Some(Ranking { sizes, count })
    }

    /// The number of combinations.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The number of values of each digit.
    pub fn sizes(&self) -> &[u64] {
        &self.sizes
    }

    /// Each digit must be below its size.
    #[inline]
    pub fn rank(&self, digits: impl IntoIterator<Item = u64>) -> u64 {
        self.sizes.iter().zip(digits).fold(0, |rank, (size, digit)| rank * size + digit)
    }

    /// How much one more of each digit adds to the rank.
    pub fn strides(&self) -> impl Iterator<Item = u64> {
        self.sizes.iter().scan(self.count, |stride, &size| {
            *stride /= size.max(1);
            Some(*stride)
        })
    }

    /// The rank must be below the count.
    pub fn digits(&self, rank: u64) -> impl Iterator<Item = u64> {
        self.strides().zip(&self.sizes).map(move |(stride, size)| rank / stride % size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_follow_the_sorted_order() {
        let ranking = Ranking::new([2, 1, 3]).unwrap();
        let sorted = [[0, 0, 0], [0, 0, 1], [0, 0, 2], [1, 0, 0], [1, 0, 1], [1, 0, 2]];
        assert_eq!(ranking.count(), 6);
        for (digits, rank) in sorted.into_iter().zip(0..) {
            assert_eq!(ranking.rank(digits), rank);
            assert!(ranking.digits(rank).eq(digits));
        }
    }

    #[test]
    fn too_many_combinations_have_no_ranking() {
        assert!(Ranking::new([1 << 32, 1 << 32]).is_none());
        assert_eq!(Ranking::new([]).unwrap().count(), 1);
    }
}
