//! A growing set of points, which tells whether one of them is nowhere above a given point.
//!
//! The newest few points are simply read through. When they make a leaf, they join a k-d tree, in
//! which each node knows the least corner of its points; a search enters only the nodes whose corner
//! is nowhere above the point. The trees have different powers of two of leaves, and merge as the
//! digits of a binary counter do. So points that don't beat each other take n log^2 n time, not n^2.

/// The same for all fronts of one question.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub dimensions: usize,
    /// Points in a leaf.
    pub leaf: usize,
}

#[derive(Default)]
pub struct Front {
    /// Each point's coordinates and then its label: the trees from the largest down, then the newest points.
    rows: Vec<i64>,
    /// Two for each leaf. A tree's nodes are numbered from 1, and those under `n` are `2n` and `2n + 1`.
    corners: Vec<i64>,
}

/// A node of a tree, with the leaves under it.
#[derive(Clone, Copy)]
struct Subtree {
    /// The first leaf of the whole tree.
    origin: usize,
    node: usize,
    first_leaf: usize,
    leaves: usize,
}

impl Subtree {
    /// The smallest of the trees that hold this many leaves.
    fn last_of(all_leaves: usize) -> Subtree {
        let leaves = 1 << all_leaves.trailing_zeros();
        Subtree { origin: all_leaves - leaves, node: 1, first_leaf: all_leaves - leaves, leaves }
    }

    fn halves(self) -> [Subtree; 2] {
        let leaves = self.leaves / 2;
        [0, 1].map(|side| Subtree {
            node: 2 * self.node + side,
            first_leaf: self.first_leaf + side * leaves,
            leaves,
            ..self
        })
    }

    fn corner(self, geometry: Geometry) -> std::ops::Range<usize> {
        let start = (2 * self.origin + self.node) * geometry.dimensions;
        start..start + geometry.dimensions
    }
}

impl Geometry {
    fn stride(self) -> usize {
        self.dimensions + 1
    }

    /// Where a leaf's rows start.
    fn offset(self, leaf: usize) -> usize {
        leaf * self.leaf * self.stride()
    }
}

/// The longer of the two is cut to the other's length.
fn nowhere_above(a: &[i64], b: &[i64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a <= b)
}

impl Front {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.corners.clear();
    }

    fn leaves(&self, geometry: Geometry) -> usize {
        if self.corners.is_empty() { 0 } else { self.corners.len() / (2 * geometry.dimensions) }
    }

    /// The label of a point that is nowhere above this one.
    pub fn find(&self, geometry: Geometry, point: &[i64]) -> Option<u32> {
        let mut leaves = self.leaves(geometry);
        let mut found = scan(&self.rows[geometry.offset(leaves)..], point);
        while found.is_none() && leaves > 0 {
            let tree = Subtree::last_of(leaves);
            found = self.find_in(geometry, tree, point);
            leaves = tree.origin;
        }
        found
    }

    fn find_in(&self, geometry: Geometry, tree: Subtree, point: &[i64]) -> Option<u32> {
        if !nowhere_above(&self.corners[tree.corner(geometry)], point) {
            return None;
        }
        if tree.leaves == 1 {
            return scan(&self.rows[geometry.offset(tree.first_leaf)..geometry.offset(tree.first_leaf + 1)], point);
        }
        tree.halves().into_iter().find_map(|half| self.find_in(geometry, half, point))
    }

    /// Of the points that the new one makes needless, only the newest are dropped.
    pub fn insert(&mut self, geometry: Geometry, point: &[i64], label: u32) {
        let leaves = self.leaves(geometry);
        let mut end = geometry.offset(leaves);
        for start in (end..self.rows.len()).step_by(geometry.stride()) {
            if !nowhere_above(point, &self.rows[start..]) {
                self.rows.copy_within(start..start + geometry.stride(), end);
                end += geometry.stride();
            }
        }
        self.rows.truncate(end);
        self.rows.reserve(geometry.stride());
        self.rows.extend_from_slice(point);
        self.rows.push(label.into());
        if self.rows.len() == geometry.offset(leaves + 1) {
            self.corners.resize(2 * (leaves + 1) * geometry.dimensions, 0);
            let tree = Subtree::last_of(leaves + 1);
            let unsorted = self.rows.split_off(geometry.offset(tree.origin));
            self.build(geometry, tree, &mut unsorted.chunks_exact(geometry.stride()).collect::<Vec<_>>(), 0);
        }
    }

    /// Adds `rows` as the leaves of `tree`. It is split along `axis`, or the next along which they differ.
    fn build(&mut self, geometry: Geometry, tree: Subtree, rows: &mut [&[i64]], axis: usize) {
        let corner = &mut self.corners[tree.corner(geometry)];
        for (axis, least) in corner.iter_mut().enumerate() {
            *least = rows.iter().map(|row| row[axis]).fold(i64::MAX, i64::min);
        }
        if tree.leaves == 1 {
            self.rows.extend(rows.iter().copied().flatten());
            return;
        }
        let mut axes = (axis..axis + geometry.dimensions).map(|axis| axis % geometry.dimensions);
        let axis =
            axes.find(|&axis| rows.iter().any(|row| row[axis] != corner[axis])).unwrap_or(axis % geometry.dimensions);
        let middle = rows.len() / 2;
        rows.select_nth_unstable_by_key(middle, |row| row[axis]);
        for (half, rows) in tree.halves().into_iter().zip(rows.chunks_mut(middle)) {
            self.build(geometry, half, rows, axis + 1);
        }
    }
}

fn scan(rows: &[i64], point: &[i64]) -> Option<u32> {
    let row = rows.rchunks_exact(point.len() + 1).find(|row| nowhere_above(row, point))?;
    Some(row[point.len()] as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_front_finds_what_a_scan_of_all_points_finds(
            points in vec([-9i64..9, -9i64..9, -9i64..9, -1i64..2], 0..80),
            dimensions in 1usize..5,
            leaf in 1usize..4,
        ) {
            let geometry = Geometry { dimensions, leaf };
            let mut front = Front::default();
            for (place, point) in points.iter().enumerate() {
                let point = &point[..dimensions];
                let found = front.find(geometry, point);
                prop_assert_eq!(found.is_some(), points[..place].iter().any(|other| nowhere_above(other, point)));
                prop_assert!(found.is_none_or(|label| nowhere_above(&points[label as usize], point)));
                front.insert(geometry, point, place as u32);
            }
        }
    }
}
