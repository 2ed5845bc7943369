//! A stable sort for code that seldom runs. The standard one is compiled anew for each type and closure, at some 6 kB a
//! copy. This one sorts places through `dyn`, so all its callers share one.

use std::cmp::Ordering;

pub trait ColdSort<T> {
    fn cold_sort(&mut self)
    where
        T: Ord;

    fn cold_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> ColdSort<T> for [T] {
    fn cold_sort(&mut self)
    where
        T: Ord,
    {
        swaps(self.len(), &|a, b| self[a].cmp(&self[b])).into_iter().enumerate().for_each(|(a, b)| self.swap(a, b));
    }

    fn cold_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let swaps = swaps(self.len(), &|a, b| key(&self[a]).cmp(&key(&self[b])));
        swaps.into_iter().enumerate().for_each(|(a, b)| self.swap(a, b));
    }
}

/// For each place in turn, the one to swap it with.
fn swaps(len: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_by(|&a, &b| order(a, b));
    for place in 0..len {
        // An item that began at an earlier place has been swapped away from it.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_sorts_as_the_standard_one_does(mut items: Vec<u8>) {
            let mut expected = items.clone();
            items.cold_sort_by_key(|item| item % 8);
            expected.sort_by_key(|item| item % 8);
            prop_assert_eq!(&items, &expected);
            items.cold_sort();
            prop_assert!(items.is_sorted());
        }
    }
}
