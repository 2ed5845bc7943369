//! Sums of the runs' weights: a partition function, and what comes with it.
//!
//! A sweep carries them forward, two layers at a time. Anything else is the forward-backward algorithm, on a stored graph
//! or [in layers](super::reweigh).

use super::counts::Grouping;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::base::watch::Watch;
use crate::contract::{Attempt, Marking, Path};
use crate::engine::flow::layered::{Itinerary, Pass};
use crate::engine::flow::{Arithmetic, Engine, Factors, Weighing};
use crate::engine::store::Graph;
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;
use crate::engine::store::weighted::integer;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::collections::BTreeMap;

/// A sum in one of the two kinds of number. A residue is exact, and not reduced.
pub enum Total {
    Exact(RBig),
    Rounded(TrackedFloat),
}

/// The same as it is stored and sent: a numerator and its denominator, and the words of a float. One of the two is zero.
type Tally = ((IBig, UBig), [u64; 4]);

/// The same without its denominator.
type Sum = (IBig, [u64; 4]);

pub(super) fn add_to((whole, float): &mut Sum, arithmetic: Arithmetic, weight: &[u64]) {
    match arithmetic {
        Arithmetic::Floats => *float = (TrackedFloat::from_words(float) + TrackedFloat::from_words(weight)).to_words(),
        Arithmetic::Residues(_) => *whole += weight[0],
        Arithmetic::Integers | Arithmetic::Ratios => *whole += integer(weight),
    }
}

/// The choice at which the weights so far first exceed `drawn`, or else the last that has any.
pub(super) fn pick<T, N: Number>(choices: impl Iterator<Item = (T, N)>, drawn: &N) -> Outcome<T> {
    let mut sum = N::default();
    let mut taken = None;
    for (choice, weight) in choices.filter(|(_, weight)| !weight.is_nothing()) {
        (sum, taken) = (sum + weight, Some(choice));
        if sum.exceeds(drawn) {
            break;
        }
    }
    taken.ok_or_else(|| internal("a drawn run has no weight"))
}

/// The weights of the current layer's states that meet the goal, by their groups.
fn tallies(engine: &Engine, pass: &mut Pass, grouping: Grouping, is_last: bool) -> Attempt<BTreeMap<Vec<u64>, Tally>> {
    let arithmetic = engine.arithmetic().ok_or_else(|| internal("a sweep has no weights"))?;
    let denominator = pass.stage.facts.denominator.clone().unwrap_or(UBig::ONE);
    let mut own = BTreeMap::<Vec<u64>, Sum>::new();
    let take = |key: &[u64], weight: &[u64]| {
        let group = match grouping {
            Grouping::All => &[],
            Grouping::LastWord => &key[key.len() - 1..],
            Grouping::EachState => key,
        };
        add_to(own.entry(group.to_vec()).or_default(), arithmetic, weight);
    };
    if is_last { pass.finish(take) } else { pass.each_goal(take) }?;
    let mut all = BTreeMap::<Vec<u64>, Sum>::new();
    for (group, (whole, float)) in engine.share(Vec::from_iter(own))?.into_iter().flatten() {
        let sum = all.entry(group).or_default();
        sum.0 += whole;
        add_to(sum, Arithmetic::Floats, &float);
    }
    Ok(all.into_iter().map(|(group, (whole, float))| (group, ((whole, denominator.clone()), float))).collect())
}

pub(super) fn total(arithmetic: Arithmetic, ((numerator, denominator), float): Tally) -> Total {
    match arithmetic {
        Arithmetic::Floats => Total::Rounded(TrackedFloat::from_words(&float)),
        _ => Total::Exact(RBig::from_parts(numerator, denominator)),
    }
}

impl Engine<'_> {
    /// As [`Engine::count_endings`]. Each group that has a run comes once.
    pub fn weigh_endings(
        &self,
        arithmetic: Arithmetic,
        factors: Factors,
        grouping: Grouping,
    ) -> Attempt<Vec<(Vec<u64>, Total)>> {
        self.usage.note(Technique::CarriedWeights);
        let weighing = Weighing::new(arithmetic, factors);
        let engine = &self.weighing(&weighing);
        let (weights, one) = arithmetic.weights();
        engine.journey(&one, |stage| {
            let mut pass = Pass::new(engine, stage, weights);
            engine.follow(&pass.rest(), &mut pass, weights)?;
            Ok(tallies(engine, &mut pass, grouping, true)?
                .into_iter()
                .map(|(group, own)| (group, total(arithmetic, own)))
                .collect())
        })
    }

    /// As [`Engine::terms`].
    pub fn weigh_terms(&self, arithmetic: Arithmetic, factors: Factors, lengths: &[u128]) -> Attempt<Vec<Total>> {
        self.usage.note(Technique::CarriedWeights);
        let weighing = Weighing::new(arithmetic, factors);
        let engine = &self.weighing(&weighing);
        let (weights, one) = arithmetic.weights();
        engine.journey(&one, |stage| {
            let mut pass = Pass::new(engine, stage, weights);
            let rest = pass.rest();
            let mut itinerary = Itinerary::of(&rest);
            for (round, end) in
                super::counts::round_ends(lengths).enumerate().skip(pass.stage.facts.weighed_terms.len())
            {
                pass.advance_to(&mut itinerary, end)?;
                let term = tallies(engine, &mut pass, Grouping::All, round == lengths.len())?.into_values().next();
                pass.stage.facts.weighed_terms.push(term.unwrap_or(((IBig::ZERO, UBig::ONE), [0; 4])));
            }
            Ok(stage.facts.weighed_terms.iter().map(|term| total(arithmetic, term.clone())).collect())
        })
    }
}

/// The runs of a graph whose edges all lead to later nodes, with their weights.
pub struct WeighedGraph<'g, N> {
    graph: &'g Graph,
    /// By the marks' numbers.
    factors: Vec<N>,
    /// For each node, the weight of the ways from it to the goal.
    onward: Vec<N>,
    watch: &'g Watch,
}

/// What the runs do in all, each times its weight.
#[derive(Default)]
pub struct Flows<N> {
    /// The nodes where they end.
    pub ends: Vec<(usize, N)>,
    pub score: N,
    /// By the numbers of the marks that some run makes.
    pub marks: BTreeMap<usize, N>,
}

impl<'g, N: Number> WeighedGraph<'g, N> {
    /// The graph must have only nodes that lead to the goal, or else just the start.
    pub fn new(engine: &'g Engine, graph: &'g Graph, factors: Factors) -> Outcome<WeighedGraph<'g, N>> {
        engine.usage.note(Technique::StoredWeights);
        engine.watch.charge_each(graph.len(), 2 * size_of::<N>())?;
        let factors = factors(0).iter().map(N::from_ratio).collect();
        let mut weighed = WeighedGraph { graph, factors, onward: vec![N::default(); graph.len()], watch: engine.watch };
        for node in (0..graph.len()).rev() {
            engine.watch.check()?;
            let own = N::whole(graph.is_goal(node).into());
            weighed.onward[node] = weighed.choices(node).fold(own, |sum, (_, _, weight)| sum + weight);
        }
        Ok(weighed)
    }

    fn marks(&self, edge: usize) -> impl Iterator<Item = usize> {
        Marking::among(&self.graph.links.marks, edge..edge + 1).iter().map(|marking| marking.mark.place())
    }

    fn times_edge(&self, weight: &N, edge: usize) -> N {
        self.marks(edge).fold(weight.clone(), |product, mark| product * self.factors[mark].clone())
    }

    /// Each edge of the node, its target, and the weight of the ways on that begin with it.
    fn choices(&self, node: usize) -> impl Iterator<Item = (usize, usize, N)> {
        self.graph.successors(node).map(|(edge, target)| (edge, target, self.times_edge(&self.onward[target], edge)))
    }

    pub fn total(&self) -> N {
        self.onward[0].clone()
    }

    pub fn flows(&self) -> Outcome<Flows<N>> {
        let mut flows = Flows::default();
        let mut arriving = vec![N::default(); self.graph.len()];
        arriving[0] = N::whole(1);
        for node in 0..self.graph.len() {
            self.watch.check()?;
            let here = std::mem::take(&mut arriving[node]);
            for (edge, target, onward) in self.choices(node) {
                arriving[target] = std::mem::take(&mut arriving[target]) + self.times_edge(&here, edge);
                self.marks(edge).for_each(|mark| N::add_product(flows.marks.entry(mark).or_default(), &here, &onward));
                if let Some(&score) = self.graph.links.scores.get(edge).filter(|&&score| score != 0) {
                    flows.score.add_product(&(here.clone() * onward), &N::whole(score));
                }
            }
            flows.ends.extend(self.graph.is_goal(node).then_some((node, here)));
        }
        Ok(flows)
    }

    /// A run, with a chance in proportion to its weight. No factor may be negative, and the total must not be zero.
    /// `fraction` gives numbers from 0 up to 1, evenly.
    pub fn draw(&self, fraction: &mut dyn FnMut() -> RBig) -> Outcome<Path> {
        let mut node = 0;
        let mut path = Path::new();
        while !self.graph.is_goal(node) {
            self.watch.check()?;
            let drawn = N::from_ratio(&fraction()) * self.onward[node].clone();
            let (edge, target) =
                pick(self.choices(node).map(|(edge, target, weight)| ((edge, target), weight)), &drawn)?;
            path.push(self.graph.number_of(node, edge));
            node = target;
        }
        Ok(path)
    }
}
