//! The oracle's values, and the global rules on them, written as plainly as they can be.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Display, Formatter};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum V {
    Bool(bool),
    Int(i64),
    Text(String),
    Tuple(Vec<V>),
    List(Vec<V>),
    Set(BTreeSet<V>),
    Map(BTreeMap<V, V>),
}

pub fn cell(row: i64, col: i64) -> V {
    V::Tuple(vec![V::Int(row), V::Int(col)])
}

pub fn ints(numbers: impl IntoIterator<Item = i64>) -> Vec<V> {
    numbers.into_iter().map(V::Int).collect()
}

impl V {
    pub fn int(&self) -> i64 {
        match *self {
            V::Int(number) => number,
            V::Bool(truth) => truth.into(),
            _ => panic!("{self} is no number"),
        }
    }

    pub fn holds(&self) -> bool {
        self.int() != 0
    }

    pub fn items(&self) -> Vec<V> {
        match self {
            V::Tuple(items) | V::List(items) => items.clone(),
            V::Set(members) => members.iter().cloned().collect(),
            V::Map(entries) => entries.keys().cloned().collect(),
            V::Text(text) => text.chars().map(|letter| V::Text(letter.into())).collect(),
            _ => panic!("{self} has no items"),
        }
    }

    pub fn numbers(&self) -> Vec<i64> {
        self.items().iter().map(V::int).collect()
    }

    pub fn set(&self) -> BTreeSet<V> {
        self.items().into_iter().collect()
    }

    pub fn map(&self) -> BTreeMap<V, V> {
        if let V::Map(entries) = self { entries.clone() } else { panic!("{self} is no map") }
    }
}

impl Display for V {
    fn fmt(&self, out: &mut Formatter) -> std::fmt::Result {
        let all = || self.items().iter().map(V::to_string).collect::<Vec<_>>().join(", ");
        match self {
            V::Bool(truth) => write!(out, "{truth}"),
            V::Int(number) => write!(out, "{number}"),
            V::Text(text) => write!(out, "{text:?}"),
            V::Tuple(_) => write!(out, "({})", all()),
            V::List(_) => write!(out, "[{}]", all()),
            V::Set(_) => write!(out, "{{{}}}", all()),
            V::Map(entries) => write!(out, "{}", crate::expectation::map(entries)),
        }
    }
}

/// By flooding from one vertex.
pub fn connected(vertices: &BTreeSet<V>, edges: &[V]) -> bool {
    let mut reached: BTreeSet<V> = vertices.iter().take(1).cloned().collect();
    for _ in vertices {
        for ends in edges.iter().map(V::set).filter(|ends| ends.is_subset(vertices)) {
            if !ends.is_disjoint(&reached) {
                reached.extend(ends);
            }
        }
    }
    reached == *vertices
}

pub fn touching(cells: &V) -> bool {
    let sides = |own: &V| {
        [(0, 1), (1, 0)].map(|(r, c)| V::Tuple(vec![own.clone(), cell(own.numbers()[0] + r, own.numbers()[1] + c)]))
    };
    connected(&cells.set(), &cells.items().iter().flat_map(sides).collect::<Vec<_>>())
}

/// A loop has no `ends`.
pub fn is_trail(edges: &V, ends: &[V]) -> bool {
    let met: Vec<V> = edges.items().iter().flat_map(V::items).collect();
    let fits =
        |vertex: &V| met.iter().filter(|other| *other == vertex).count() == if ends.contains(vertex) { 1 } else { 2 };
    let ends_differ = ends.is_empty() || ends[0] != ends[1];
    !met.is_empty()
        && ends_differ
        && met.iter().chain(ends).all(fits)
        && connected(&met.iter().cloned().collect(), &edges.items())
}

pub fn streaks(bools: &V) -> V {
    let text: String = bools.items().iter().map(|item| if item.holds() { '#' } else { ' ' }).collect();
    V::List(ints(text.split_whitespace().map(|stretch| stretch.len() as i64)))
}
