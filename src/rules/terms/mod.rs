//! Terms: functions from the variables to integers, hash-consed and simplified as they are made.
//!
//! A variable takes the values below its size. A condition is a term whose values are 0 and 1; `and` and `or` are bounds on a
//! sum. Any term of one variable is a table, so its bounds are exact and equal ones are the same term.

mod build;
mod rewrite;

pub use rewrite::Memo;

use crate::base::system::with_stack;
use crate::value::graphs;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Variable = u32;

/// No term may grow past this, so that nothing overflows. Callers see to it, by [`Terms::magnitude`].
pub const LARGEST: i64 = 1 << 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i64),
    Table(Variable, Rc<[i64]>),
    /// An offset, and terms with their coefficients. None is a sum or a constant.
    Sum(i64, Rc<[(Term, i64)]>),
    /// Both ends are included.
    Within(Term, i64, i64),
    /// An index that is out of range takes the nearest option.
    Select(Term, Rc<[Term]>),
    Max(Rc<[Term]>),
    Product(Term, Term),
    /// Rounded down. The divisor is positive.
    Quotient(Term, i64),
    Remainder(Term, i64),
    /// With whether each vertex is there, unless it is a loop, and then whether each edge is.
    Shape(Rc<Graph>, Rc<[Term]>),
}

/// Of which a part must be connected, or be one loop.
#[derive(PartialEq, Eq, Hash)]
pub struct Graph {
    pub is_loop: bool,
    pub vertices: usize,
    pub edges: Vec<[usize; 2]>,
}

impl Graph {
    /// Into those of the vertices and those of the edges.
    pub fn split<'l, T>(&self, literals: &'l [T]) -> (&'l [T], &'l [T]) {
        literals.split_at(literals.len() - self.edges.len())
    }

    /// For each vertex of a loop, the literals of its edges.
    pub fn incident<T: Copy>(&self, literals: &[T]) -> Vec<Vec<T>> {
        let mut incident = vec![Vec::new(); self.vertices];
        for (edge, &literal) in self.edges.iter().zip(literals) {
            edge.iter().for_each(|&end| incident[end].push(literal));
        }
        incident
    }

    fn holds(&self, literals: &[bool]) -> bool {
        let (vertices, edges) = self.split(literals);
        let edges = self.edges.iter().zip(edges).filter(|(_, is_there)| **is_there).map(|(edge, _)| *edge);
        match self.is_loop {
            true => graphs::make_one_loop(self.vertices, &edges.collect::<Vec<_>>()),
            false => graphs::are_joined(vertices, edges),
        }
    }
}

#[derive(Clone)]
struct Entry {
    node: Node,
    low: i64,
    high: i64,
    /// What neither it nor any of its partial sums can pass, either way.
    magnitude: i64,
    /// The least and the greatest variable that it reads.
    first: Variable,
    last: Variable,
}

#[derive(Clone)]
pub struct Terms {
    entries: Vec<Entry>,
    numbers: HashMap<Node, Term, ahash::RandomState>,
    /// The parts of all the terms that have been made or looked up.
    pub work: u64,
}

impl Node {
    pub fn parts(&self) -> SmallVec<[Term; 4]> {
        match self {
            Node::Constant(_) | Node::Table(..) => SmallVec::new(),
            Node::Sum(_, parts) => parts.iter().map(|&(part, _)| part).collect(),
            Node::Within(part, ..) | Node::Quotient(part, _) | Node::Remainder(part, _) => smallvec::smallvec![*part],
            Node::Select(index, options) => std::iter::once(index).chain(options.iter()).copied().collect(),
            Node::Max(parts) | Node::Shape(_, parts) => parts.iter().copied().collect(),
            Node::Product(a, b) => smallvec::smallvec![*a, *b],
        }
    }

    /// Its value, from those of its parts.
    fn value(&self, of: &mut dyn FnMut(Term) -> i64) -> i64 {
        match self {
            Node::Constant(value) => *value,
            Node::Table(..) => unreachable!("internal error: a table is read by its variable"),
            Node::Sum(offset, parts) => parts.iter().fold(*offset, |sum, &(part, times)| sum + times * of(part)),
            Node::Within(part, low, high) => (*low..=*high).contains(&of(*part)).into(),
            Node::Select(index, options) => {
                let taken = nearest(of(*index), options.len());
                of(options[taken])
            }
            Node::Max(parts) => parts.iter().map(|&part| of(part)).fold(i64::MIN, i64::max),
            Node::Product(a, b) => of(*a) * of(*b),
            Node::Quotient(part, divisor) => of(*part).div_euclid(*divisor),
            Node::Remainder(part, divisor) => of(*part).rem_euclid(*divisor),
            Node::Shape(graph, literals) => {
                graph.holds(&literals.iter().map(|&literal| of(literal) != 0).collect::<Vec<_>>()).into()
            }
        }
    }
}

/// A loop over a `var` makes a chain as long as itself.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    with_stack(64 << 10, 4 << 20, work)
}

pub fn nearest(index: i64, options: usize) -> usize {
    index.clamp(0, options as i64 - 1) as usize
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms = Terms { entries: Vec::new(), numbers: HashMap::default(), work: 0 };
        terms.clear();
        terms
    }
}

impl Terms {
    fn clear(&mut self) {
        self.entries.clear();
        self.numbers.clear();
        for value in 0..2 {
            self.insert(Node::Constant(value), (value, value), value, (Variable::MAX, 0));
        }
        self.work = 0;
    }

    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entry(term).node
    }

    /// Both ends are included.
    pub fn bounds(&self, term: Term) -> (i64, i64) {
        (self.entry(term).low, self.entry(term).high)
    }

    pub fn magnitude(&self, term: Term) -> i64 {
        self.entry(term).magnitude
    }

    pub fn as_constant(&self, term: Term) -> Option<i64> {
        if let Node::Constant(value) = self.node(term) { Some(*value) } else { None }
    }

    pub fn as_table(&self, term: Term) -> Option<(Variable, &[i64])> {
        if let Node::Table(variable, values) = self.node(term) { Some((*variable, values)) } else { None }
    }

    /// Whether it reads at most one variable.
    pub fn is_leaf(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Constant(_) | Node::Table(..))
    }

    /// Whether it is a sum of such.
    pub fn is_linear(&self, term: Term) -> bool {
        self.summands(term).1.iter().all(|&(part, _)| self.is_leaf(part))
    }

    pub fn is_condition(&self, term: Term) -> bool {
        matches!(self.bounds(term), (0.., ..=1))
    }

    /// The least variable that it reads, unless it is a constant.
    pub fn first_variable(&self, term: Term) -> Option<Variable> {
        Some(self.entry(term).first).filter(|&first| first != Variable::MAX)
    }

    /// As an offset, and terms with their coefficients.
    pub fn summands(&self, term: Term) -> (i64, Rc<[(Term, i64)]>) {
        match self.node(term) {
            Node::Constant(value) => (*value, Rc::new([])),
            Node::Sum(offset, parts) => (*offset, parts.clone()),
            _ => (0, Rc::new([(term, 1)])),
        }
    }

    /// Those of `times` the term.
    pub fn scaled_bounds(&self, term: Term, times: i64) -> (i64, i64) {
        let (low, high) = self.bounds(term);
        if times < 0 { (high * times, low * times) } else { (low * times, high * times) }
    }

    fn insert(
        &mut self,
        node: Node,
        (low, high): (i64, i64),
        magnitude: i64,
        (first, last): (Variable, Variable),
    ) -> Term {
        *self.numbers.entry(node).or_insert_with_key(|node| {
            self.entries.push(Entry { node: node.clone(), low, high, magnitude, first, last });
            Term(self.entries.len() as u32 - 1)
        })
    }

    fn intern(&mut self, node: Node, bounds: (i64, i64), magnitude: i64) -> Term {
        if bounds.0 == bounds.1 {
            return self.constant(bounds.0);
        }
        let parts = node.parts();
        self.work += parts.len() as u64 + 4;
        let entries = || parts.iter().map(|&part| self.entry(part));
        let first = entries().map(|part| part.first).fold(Variable::MAX, Variable::min);
        let last = entries().map(|part| part.last).fold(0, Variable::max);
        if first < last {
            return self.insert(node, bounds, magnitude, (first, last));
        }
        let size = parts.iter().find_map(|&part| self.as_table(part)).map_or(1, |(_, values)| values.len());
        let values = (0..size).map(|value| node.value(&mut |part| self.leaf_value(part, value))).collect();
        self.table(first, values)
    }

    /// Of a term that reads at most one variable, where that has this value.
    pub fn leaf_value(&self, term: Term, value: usize) -> i64 {
        self.as_table(term).map_or(self.entry(term).low, |(_, values)| values[value])
    }

    pub fn constant(&mut self, value: i64) -> Term {
        match value {
            0 => FALSE,
            1 => TRUE,
            _ => self.insert(Node::Constant(value), (value, value), value.abs(), (Variable::MAX, 0)),
        }
    }

    /// `values` has one for each of the variable's.
    pub fn table(&mut self, variable: Variable, values: Rc<[i64]>) -> Term {
        self.work += values.len() as u64 / 4 + 4;
        let (low, high) =
            values.iter().fold((i64::MAX, i64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        if low == high {
            return self.constant(low);
        }
        self.insert(Node::Table(variable, values), (low, high), high.max(-low), (variable, variable))
    }

    pub fn variable(&mut self, variable: Variable, size: usize) -> Term {
        self.table(variable, (0..size as i64).collect())
    }
}
