//! The nodes that a search has still to expand: the least bound first, and among equals the deepest.

use std::collections::BTreeMap;

/// One whose bound has fallen since it was added is also under the new one.
#[derive(Default)]
pub struct Open {
    /// By bound, and then by estimate.
    nodes: BTreeMap<(i128, i64), Vec<u32>>,
    bound: Option<i128>,
    /// Nodes taken in all, before the current bound, and before the last one.
    taken: usize,
    before_current: usize,
    before_last: usize,
}

impl Open {
    #[inline]
    pub fn add(&mut self, node: usize, bound: i128, estimate: i64) {
        self.nodes.entry((bound, estimate)).or_default().push(node as u32);
    }

    pub fn least_bound(&self) -> Option<i128> {
        self.nodes.first_key_value().map(|(&(bound, _), _)| bound)
    }

    /// Each with its bound, in order.
    pub fn all(&self) -> impl Iterator<Item = (i128, usize)> {
        self.nodes.iter().flat_map(|(&(bound, _), nodes)| nodes.iter().map(move |&node| (bound, node as usize)))
    }

    /// Few enough that a depth-first search to a goal costs little beside the work before it, and enough to be worth a call.
    pub fn share_of_ties(&self, bound: i128) -> usize {
        let before = if self.bound == Some(bound) { self.before_current } else { self.taken };
        (before / 64).max(self.taken.isqrt()).max(1)
    }

    /// Whether the last bound took more nodes than all those before it.
    pub fn grows_fast(&self) -> bool {
        self.before_current >= 2 * self.before_last
    }

    /// Takes at most this many of the least bound. The deepest come last, so that their successors are taken first.
    pub fn take(&mut self, bound: i128, most: usize) -> Vec<u32> {
        if self.bound.replace(bound) != Some(bound) {
            self.before_last = self.before_current;
            self.before_current = self.taken;
        }
        let mut parts = Vec::new();
        let mut count = 0;
        while let Some(mut entry) = self.nodes.first_entry().filter(|entry| entry.key().0 == bound && count < most) {
            let part = match entry.get().len().saturating_sub(most - count) {
                0 => entry.remove(),
                left => entry.get_mut().split_off(left),
            };
            count += part.len();
            parts.push(part);
        }
        self.taken += count;
        let join = |mut all: Vec<u32>, deeper: Vec<u32>| {
            all.extend(deeper);
            all
        };
        parts.into_iter().rev().reduce(join).unwrap_or_default()
    }
}
