//! Whether vertices are connected, and whether edges make one loop.

use super::{Value, add};
use crate::base::diagnostic::Outcome;

/// Disjoint sets of the numbers below some bound, by union-find.
pub struct Partition(Vec<usize>);

impl Partition {
    pub fn new(size: usize) -> Partition {
        Partition((0..size).collect())
    }

    /// One member of its set, the same for all of them.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Tells whether they were apart.
    pub fn join(&mut self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|member| self.find(member));
        self.0[a] = b;
        a != b
    }
}

/// Whether the vertices that are members are all joined through each other.
pub fn are_joined(is_member: &[bool], edges: impl Iterator<Item = [usize; 2]>) -> bool {
    let mut parts = Partition::new(is_member.len());
    let joins = edges.filter(|&[a, b]| is_member[a] && is_member[b] && parts.join(a, b)).count();
    is_member.iter().filter(|&&is_member| is_member).count() <= joins + 1
}

pub fn make_one_loop(vertices: usize, edges: &[[usize; 2]]) -> bool {
    let mut degrees = vec![0; vertices];
    edges.iter().flatten().for_each(|&end| degrees[end] += 1);
    let is_met: Vec<bool> = degrees.iter().map(|&degree| degree > 0).collect();
    !edges.is_empty()
        && degrees.iter().all(|&degree| degree == 0 || degree == 2)
        && are_joined(&is_met, edges.iter().copied())
}

/// The places of an edge's ends among vertices that are in order, if both are there.
pub fn ends_among(vertices: &[Value], edge: &Value) -> Option<[usize; 2]> {
    let place = |end: usize| vertices.binary_search(&edge.parts()[end]).ok();
    Some([place(0)?, place(1)?])
}

/// From each cell to the one on its right and the one below it.
pub fn sides(cells: &[Value]) -> Outcome<Vec<Value>> {
    let mut sides = Vec::new();
    for cell in cells {
        for axis in [1, 0] {
            let mut next = cell.parts().to_vec();
            next[axis] = add(&next[axis], &Value::Int(1))?;
            sides.push(Value::tuple([cell.clone(), Value::tuple(next)]));
        }
    }
    Ok(sides)
}

pub(super) fn connected(vertices: &[Value], edges: &[Value]) -> bool {
    are_joined(&vec![true; vertices.len()], edges.iter().filter_map(|edge| ends_among(vertices, edge)))
}

/// With `closing`, whether one more edge between those two would make it a loop.
pub(super) fn is_loop(edges: &[Value], closing: Option<[&Value; 2]>) -> bool {
    let closing = closing.map(|ends| Value::tuple(ends.map(Value::clone)));
    let edges = || edges.iter().chain(&closing);
    let vertices = Value::set(edges().flat_map(|edge| edge.parts().to_vec())).items();
    make_one_loop(vertices.len(), &edges().filter_map(|edge| ends_among(&vertices, edge)).collect::<Vec<_>>())
}
