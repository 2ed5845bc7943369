//! Some nodes that are solved together, as they can lead back to each other.

use super::dice::Dice;
use super::linear::Row;
use super::rolls::Action;
use crate::engine::store::Link;
use crate::engine::store::number::Number;

/// The action taken at each place of a part. `None` marks a node that is lost in any case.
pub type Policy = Vec<Option<Action>>;

/// For each node of the graph, its place in the current part, if it is in it.
#[derive(Default)]
pub struct Places(Vec<Link>);

pub struct Part<'a> {
    pub dice: &'a Dice,
    pub nodes: &'a [u32],
    places: &'a mut Places,
}

impl Places {
    pub fn part<'a>(&'a mut self, dice: &'a Dice, nodes: &'a [u32]) -> Part<'a> {
        self.0.resize(dice.graph.len(), Link::NONE);
        for (&node, place) in nodes.iter().zip(0..) {
            self.0[node as usize] = Link::to(place);
        }
        Part { dice, nodes, places: self }
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        for &node in self.nodes {
            self.places.0[node as usize] = Link::NONE;
        }
    }
}

impl Part<'_> {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, place: usize) -> usize {
        self.nodes[place] as usize
    }

    pub fn place(&self, node: usize) -> Option<usize> {
        self.places.0[node].get()
    }

    /// The place of an edge's target, if it stays within the part.
    pub fn inner(&self, edge: usize) -> Option<usize> {
        self.place(self.dice.target(edge))
    }

    /// The chain that a policy makes of the part.
    pub fn rows<N: Number>(&self, policy: &Policy) -> impl ExactSizeIterator<Item = Row<N>> {
        policy.iter().map(|action| {
            let Some(action) = action else { return Row { inner: Vec::new(), exit: N::whole(1) } };
            let mut row = Row { inner: Vec::new(), exit: self.dice.rolls().lost_chance(action) };
            for edge in action.clone() {
                match self.inner(edge) {
                    Some(place) => row.inner.push((place as u32, self.dice.chance(edge))),
                    None => row.exit = row.exit + self.dice.chance(edge),
                }
            }
            row
        })
    }
}
