//! The least automaton of a term, for one order of its variables: a multi-valued decision diagram.
//!
//! Each value of the first variable is put into the term, and the different residuals are the next layer. Then equal rows are
//! merged from the last layer back, which also drops the nodes that lead nowhere. A term that is added to something has its amounts
//! on the edges, each as early as it is certain.

use super::terms::{FALSE, Memo, Node, Term, Terms, Variable};
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use hashbrown::HashMap;

/// The residuals of a sum of no more than this many are quick to make, and their bounds drop nodes early.
const SHORT_SUM: usize = 5;
/// A sum with more edges than this has too many values to do without those bounds.
const SUM_EDGES: u64 = 1 << 20;

pub const DEAD: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub next: u32,
    /// An amount, or later the number of an effect. Zero does nothing.
    pub label: i64,
}

pub const NO_EDGE: Edge = Edge { next: DEAD, label: 0 };

#[derive(Clone)]
pub struct Layer {
    /// The variable that it reads, or later the step.
    pub position: u32,
    pub options: usize,
    /// A row for each node.
    pub edges: Vec<Edge>,
}

/// It starts at the one node of its first layer, and its last leads to node 0.
#[derive(Clone)]
pub struct Automaton(pub Vec<Layer>);

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// The term must hold.
    Test,
    /// Its value goes on the edges.
    Amount,
}

pub enum Built {
    Automaton(Automaton),
    /// No values pass the test.
    Never,
    TooLarge,
}

impl Use {
    fn last_edge(self, value: i64) -> Edge {
        match self {
            Use::Test => Edge { next: if value == 0 { DEAD } else { 0 }, label: 0 },
            Use::Amount => Edge { next: 0, label: value },
        }
    }
}

impl Layer {
    pub fn nodes(&self) -> usize {
        self.edges.len() / self.options
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, Edge> {
        self.edges.chunks_exact(self.options)
    }

    pub fn edge(&self, node: u32, option: usize) -> Edge {
        if node == DEAD { NO_EDGE } else { self.edges[node as usize * self.options + option] }
    }
}

impl Automaton {
    pub fn width(&self) -> usize {
        self.0.iter().map(Layer::nodes).fold(1, usize::max)
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|layer| layer.edges.len()).sum()
    }

    /// The nodes that this layer leads to.
    pub fn width_after(&self, place: usize) -> usize {
        self.0.get(place + 1).map_or(1, Layer::nodes)
    }

    /// Merges equal nodes, and drops the layers that do nothing. With `Use::Amount`, it first moves what all the edges of a node
    /// have in common to those before it. Gives `None` if nothing is accepted.
    pub fn minimised(mut layers: Vec<Layer>, labels: Use) -> Option<Automaton> {
        let mut later = vec![Edge { next: 0, label: 0 }];
        for (place, layer) in layers.iter_mut().enumerate().rev() {
            let mut common = Vec::new();
            for row in layer.edges.chunks_exact_mut(layer.options) {
                for edge in row.iter_mut().filter(|edge| edge.next != DEAD) {
                    let Edge { next, label } = later[edge.next as usize];
                    *edge = if next == DEAD { NO_EDGE } else { Edge { next, label: edge.label + label } };
                }
                let least =
                    row.iter().map(|edge| edge.label).min().filter(|_| labels == Use::Amount && place > 0).unwrap_or(0);
                row.iter_mut().for_each(|edge| edge.label -= least);
                common.push(least);
            }
            let mut numbers = HashMap::<&[Edge], u32, ahash::RandomState>::default();
            let mut kept = Vec::new();
            let merged = layer.rows().zip(common).map(|(row, label)| {
                if row.iter().all(|edge| edge.next == DEAD) {
                    return NO_EDGE;
                }
                let count = numbers.len() as u32;
                let next = *numbers.entry(row).or_insert_with(|| {
                    kept.extend_from_slice(row);
                    count
                });
                Edge { next, label }
            });
            later = merged.collect();
            drop(numbers);
            layer.edges = kept;
        }
        let is_idle = |layer: &Layer| {
            layer.rows().zip(0..).all(|(row, next)| row.iter().all(|edge| *edge == Edge { next, label: 0 }))
        };
        later.first().filter(|start| start.next != DEAD)?;
        layers.retain(|layer| !is_idle(layer));
        Some(Automaton(layers))
    }
}

/// Makes automata, one after another.
pub struct Builder<'a> {
    watch: &'a Watch,
    scratch: Terms,
    /// The edges and the parts of terms that it has made.
    pub work: u64,
}

impl<'a> Builder<'a> {
    pub fn new(watch: &'a Watch) -> Builder<'a> {
        Builder { watch, scratch: Terms::default(), work: 0 }
    }

    /// `order` has the term's variables with their sizes, and is not empty. `allowance` bounds the work.
    pub fn build(
        &mut self,
        terms: &Terms,
        (term, used): (Term, Use),
        order: &[(Variable, usize)],
        allowance: u64,
    ) -> Outcome<Built> {
        self.watch.check()?;
        let layers = match *terms.node(term) {
            Node::Table(position, ref values) => {
                let edge = |&value: &i64| used.last_edge(value);
                Some(vec![Layer { position, options: values.len(), edges: values.iter().map(edge).collect() }])
            }
            Node::Within(sum, low, high) if used == Use::Test && terms.is_linear(sum) => {
                // All the sums that are sure to pass are one node.
                let node = |sum: i64, (least, most): (i64, i64)| {
                    let is_safe = sum + least >= low && sum + most <= high;
                    (sum + most >= low && sum + least <= high).then_some(if is_safe { low - least } else { sum })
                };
                partial_sums(terms, sum, order, allowance, &node).map(|(layers, _)| layers)
            }
            _ if order.len() > SHORT_SUM
                && let Some(layers) = of_one_sum(terms, (term, used), order, allowance) =>
            {
                Some(layers)
            }
            _ => self.residuals(terms, (term, used), order, allowance)?,
        };
        let Some(layers) = layers else {
            self.work += allowance;
            return Ok(Built::TooLarge);
        };
        self.work += layers.iter().map(|layer| layer.edges.len() as u64).sum::<u64>();
        Ok(Automaton::minimised(layers, used).map_or(Built::Never, Built::Automaton))
    }

    fn residuals(
        &mut self,
        terms: &Terms,
        (term, used): (Term, Use),
        order: &[(Variable, usize)],
        allowance: u64,
    ) -> Outcome<Option<Vec<Layer>>> {
        let own = &mut self.scratch;
        let mut nodes = vec![own.renumbered(terms, term, order)];
        let mut layers = Vec::new();
        let mut memo = Memo::default();
        let mut numbers = Memo::<u32>::default();
        for (&(position, options), variable) in order.iter().zip(0..) {
            own.work += nodes.len() as u64 * options as u64;
            if own.work > allowance {
                return Ok(None);
            }
            let mut edges = vec![NO_EDGE; nodes.len() * options];
            let mut next_nodes = Vec::new();
            numbers.clear();
            for value in 0..options {
                memo.clear();
                self.watch.check()?;
                for (place, &node) in nodes.iter().enumerate() {
                    let residual = own.assign(node, variable, value, &mut memo);
                    let (label, residual) = match used {
                        _ if own.work > allowance => return Ok(None),
                        Use::Test if residual == FALSE => continue,
                        Use::Test => (0, residual),
                        Use::Amount => own.without_offset(residual),
                    };
                    let next = *numbers.entry(residual).or_insert_with(|| {
                        next_nodes.push(residual);
                        next_nodes.len() as u32 - 1
                    });
                    edges[place * options + value] = Edge { next, label };
                }
            }
            layers.push(Layer { position, options, edges });
            nodes = next_nodes;
        }
        self.work += own.work;
        Ok(Some(layers))
    }
}

/// The node for a sum so far, if it has one, from that and the bounds of what is still to come.
type SumNode<'n> = &'n dyn Fn(i64, (i64, i64)) -> Option<i64>;

/// The layers of a sum of tables, without making its residuals, and the sum at each of the last nodes.
fn partial_sums(
    terms: &Terms,
    sum: Term,
    order: &[(Variable, usize)],
    mut allowance: u64,
    node: SumNode,
) -> Option<(Vec<Layer>, Vec<i64>)> {
    let (offset, parts) = terms.summands(sum);
    let mut left = (terms.bounds(sum).0 - offset, terms.bounds(sum).1 - offset);
    let mut sums = vec![offset];
    let mut layers = Vec::new();
    for &(position, options) in order {
        allowance = allowance.checked_sub(sums.len() as u64 * options as u64)?;
        let (part, times) = parts[parts.partition_point(|&(part, _)| terms.first_variable(part) < Some(position))];
        let own = terms.scaled_bounds(part, times);
        left = (left.0 - own.0, left.1 - own.1);
        let reached = |sum: i64, value| node(sum + times * terms.leaf_value(part, value), left);
        let targets: Vec<Option<i64>> =
            sums.iter().flat_map(|&sum| (0..options).map(move |value| reached(sum, value))).collect();
        sums.clear();
        sums.extend(targets.iter().flatten());
        sums.sort_unstable();
        sums.dedup();
        let edge = |target: &Option<i64>| {
            target.map_or(NO_EDGE, |sum| Edge { next: sums.partition_point(|&other| other < sum) as u32, label: 0 })
        };
        layers.push(Layer { position, options, edges: targets.iter().map(edge).collect() });
    }
    Some((layers, sums))
}

/// The layers of any function of one such sum, as in `count(xs) % 5 == 0`.
fn of_one_sum(
    terms: &Terms,
    (term, used): (Term, Use),
    order: &[(Variable, usize)],
    allowance: u64,
) -> Option<Vec<Layer>> {
    let mut sum = term;
    let mut modulus = None;
    while !terms.is_linear(sum) {
        let mut parts = terms.node(sum).parts().into_iter().filter(|&part| terms.as_constant(part).is_none());
        modulus = if let Node::Remainder(_, divisor) = *terms.node(sum) { Some(divisor) } else { None };
        sum = parts.next().filter(|_| parts.next().is_none())?;
    }
    let node = |sum: i64, _| Some(modulus.map_or(sum, |modulus| sum.rem_euclid(modulus)));
    let (mut layers, sums) = partial_sums(terms, sum, order, allowance.min(SUM_EDGES), &node)?;
    let ends: Vec<Edge> = sums
        .iter()
        .map(|&own| used.last_edge(terms.evaluate(term, &|_| 0, &mut Memo::from_iter([(sum, own)]))))
        .collect();
    layers.last_mut()?.edges.iter_mut().for_each(|edge| *edge = ends[edge.next as usize]);
    Some(layers)
}
