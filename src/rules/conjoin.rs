//! Conjoins automata where their product takes fewer bits than they do apart, as it does when both remember the same thing.
//! That shortens the keys, and drops the states that no one rule can see to be dead.

use super::automaton::{Automaton, DEAD, Edge, Layer, NO_EDGE, Use};
use super::draft::{Draft, Effects, Member};
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use hashbrown::{HashMap, HashSet};

/// The partners that an automaton tries in one round.
const PARTNERS: usize = 3;
/// The most edges in a layer of a product, so that it stays in the cache.
const LAYER_EDGES: usize = 8192;

/// The bits that it holds, summed over the steps.
fn area(automaton: &Automaton) -> usize {
    let bits = |pair: &[Layer]| {
        (pair[1].position - pair[0].position) as usize * pair[1].nodes().next_power_of_two().ilog2() as usize
    };
    automaton.0.windows(2).map(bits).sum()
}

/// Gives `None` if a layer would have more nodes than `most`, or if they never hold together.
fn product(both: [&Automaton; 2], effects: &mut Effects, most: usize, work: &mut u64) -> Option<Automaton> {
    let mut rests = both.map(|automaton| &automaton.0[..]);
    let mut nodes = vec![[0u32; 2]];
    let mut layers = Vec::new();
    let mut numbers = Vec::new();
    while let Some((position, options)) =
        rests.iter().filter_map(|rest| rest.first()).map(|layer| (layer.position, layer.options)).min()
    {
        let own =
            rests.each_mut().map(|rest| if rest.first()?.position == position { rest.split_off_first() } else { None });
        let widths = rests.map(|rest| rest.first().map_or(1, Layer::nodes));
        *work += (nodes.len() * options + widths[0] * widths[1] / 16 + 10) as u64;
        if nodes.len() > 2 * most
            || (nodes.len() > 1 && nodes.len() * options > 2 * LAYER_EDGES)
            || widths[0].max(widths[1]) > most
        {
            return None;
        }
        numbers.clear();
        numbers.resize(widths[0] * widths[1], DEAD);
        let mut edges = Vec::with_capacity(nodes.len() * options);
        for node in std::mem::take(&mut nodes) {
            for option in 0..options {
                let [a, b] = [0, 1].map(|side| {
                    own[side].map_or(Edge { next: node[side], label: 0 }, |layer| layer.edge(node[side], option))
                });
                if a.next == DEAD || b.next == DEAD {
                    edges.push(NO_EDGE);
                    continue;
                }
                let number = &mut numbers[a.next as usize * widths[1] + b.next as usize];
                if *number == DEAD {
                    *number = nodes.len() as u32;
                    nodes.push([a.next, b.next]);
                }
                edges.push(Edge { next: *number, label: effects.both(a.label, b.label) });
            }
        }
        layers.push(Layer { position, options, edges });
    }
    let fits = |layer: &Layer| layer.nodes() == 1 || (layer.nodes() <= most && layer.edges.len() <= LAYER_EDGES);
    Automaton::minimised(layers, Use::Test).filter(|product| product.0.iter().all(fits))
}

impl Member {
    fn with(&self, other: &Member, automaton: Automaton) -> Member {
        let mut spans = [&self.spans[..], &other.spans].concat();
        spans.sort_by_key(|span| span.start);
        spans.dedup();
        Member { automaton, spans }
    }
}

impl Draft {
    /// All that read just one step, and so hold nothing, become one for that step.
    pub fn conjoin_single_steps(&mut self) {
        let mut of_step: Vec<Option<Member>> = vec![None; self.steps.len()];
        for member in std::mem::take(&mut self.members) {
            let [layer] = &member.automaton.0[..] else {
                self.members.push(member);
                continue;
            };
            let Some(earlier) = &mut of_step[layer.position as usize] else {
                of_step[layer.position as usize] = Some(member.clone());
                continue;
            };
            for (edge, own) in earlier.automaton.0[0].edges.iter_mut().zip(&layer.edges) {
                let is_dead = edge.next == DEAD || own.next == DEAD;
                *edge =
                    if is_dead { NO_EDGE } else { Edge { next: 0, label: self.effects.both(edge.label, own.label) } };
            }
        }
        self.members.extend(of_step.into_iter().flatten());
    }

    /// In rounds, each pairs off with one whose steps are most like its own. Gives how many products were made.
    pub fn conjoin(&mut self, most: usize, allowance: u64, watch: &Watch) -> Outcome<usize> {
        let mut members: Vec<Option<Member>> = std::mem::take(&mut self.members).into_iter().map(Some).collect();
        let first_count = members.len();
        let mut tried = HashSet::<[usize; 2], ahash::RandomState>::default();
        let mut work = 0;
        loop {
            let pairs = likely_pairs(&members, self.steps.len(), &tried, &mut work);
            let before = members.len();
            for (pair, is_nested) in pairs {
                let [Some(a), Some(b)] = pair.map(|place| members[place].as_ref().filter(|_| work < allowance)) else {
                    continue;
                };
                watch.check()?;
                tried.insert(pair);
                let Some(both) = product([&a.automaton, &b.automaton], &mut self.effects, most, &mut work) else {
                    continue;
                };
                if area(&both) < area(&a.automaton) + area(&b.automaton) || (is_nested && both.width() * 4 <= most) {
                    let member = a.with(b, both);
                    pair.into_iter().for_each(|place| members[place] = None);
                    members.push(Some(member));
                }
            }
            if members.len() == before || work >= allowance {
                break;
            }
        }
        let made = members.len() - first_count;
        self.members = members.into_iter().flatten().filter(|member| !member.automaton.0.is_empty()).collect();
        Ok(made)
    }
}

/// By the Jaccard index of their steps, the best first, each with whether one has all the other's steps.
fn likely_pairs(
    members: &[Option<Member>],
    steps: usize,
    tried: &HashSet<[usize; 2], ahash::RandomState>,
    work: &mut u64,
) -> Vec<([usize; 2], bool)> {
    let layers = |place: usize| members[place].as_ref().map_or(&[][..], |member| &member.automaton.0);
    let holders = || (0..members.len()).filter(|&place| layers(place).len() > 1);
    let mut readers = vec![Vec::new(); steps];
    holders().for_each(|place| layers(place).iter().for_each(|layer| readers[layer.position as usize].push(place)));
    let mut pairs = Vec::new();
    let mut shared = HashMap::<usize, usize, ahash::RandomState>::default();
    for place in holders() {
        shared.clear();
        for layer in layers(place) {
            // Those near it in the list were written near it, and looking at no others keeps this linear.
            let all = &readers[layer.position as usize];
            let own = all.partition_point(|&other| other < place);
            let near = &all[own.saturating_sub(32)..all.len().min(own + 32)];
            near.iter().filter(|&&other| other != place).for_each(|&other| *shared.entry(other).or_default() += 1);
            *work += near.len() as u64 / 2;
        }
        let scored = shared.iter().map(|(&other, &count)| {
            let sizes = [place, other].map(|own| layers(own).len());
            let likeness = (count << 20) / (sizes[0] + sizes[1] - count);
            (
                std::cmp::Reverse(likeness),
                place.abs_diff(other),
                [place.min(other), place.max(other)],
                count == sizes[0].min(sizes[1]),
            )
        });
        let mut scored: Vec<_> = scored.filter(|(_, _, pair, _)| !tried.contains(pair)).collect();
        scored.sort_unstable();
        pairs.extend(scored.into_iter().take(PARTNERS));
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|(_, _, pair, is_nested)| (pair, is_nested)).collect()
}
