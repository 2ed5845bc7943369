//! Where the chance goes in a graph without choices: final states, marks and scores.

use super::linear::Eliminated;
use super::odds::Odds;
use super::part::{Places, Policy};
use crate::base::diagnostic::{Outcome, internal};
use crate::contract::Marking;
use crate::engine::flow::Means;
use crate::engine::store::number::Number;

/// Sums over the runs that meet the goal, each weighted by its chance.
pub struct Flow<N> {
    /// In the order of the marks' numbers.
    pub marks: Vec<N>,
    pub score: N,
    /// Each node where runs end, with their chance.
    pub endings: Vec<(usize, N)>,
}

impl<N: Number> Odds<N> {
    /// Needs the objective `Success`.
    pub fn flow(&self, means: Means) -> Outcome<Flow<N>> {
        let watch = means.watch;
        let dice = &*self.dice;
        watch.charge(dice.graph.len() * size_of::<N>())?;
        // How often each node is entered from earlier components.
        let mut entries = vec![N::default(); dice.graph.len()];
        entries[0] = N::whole(1);
        let mut flow = Flow { marks: Vec::new(), score: N::default(), endings: Vec::new() };
        let mut places = Places::default();
        for component in dice.components.iter().rev() {
            watch.check()?;
            if self.chance_of_goal(component[0] as usize)?.is_nothing() {
                continue;
            }
            let part = places.part(dice, component);
            let mut visits: Vec<N> =
                component.iter().map(|&node| std::mem::take(&mut entries[node as usize])).collect();
            if let Some(iterated) = self.iterate_visits(&part, &visits, means)? {
                visits = iterated;
            } else if dice.graph.is_cyclic(component) {
                let policy: Policy = component.iter().map(|&node| dice.actions(node as usize).next()).collect();
                let chain = Eliminated::new(part.rows(&policy), watch)?;
                visits =
                    chain.map_err(|_| internal("a chain that can meet the goal never ends"))?.visits(visits, watch)?;
            }
            for (node, visits) in component.iter().map(|&node| node as usize).zip(visits) {
                for (edge, target) in dice.graph.successors(node) {
                    let crossings = visits.clone() * dice.chance(edge);
                    self.credit(edge, &crossings, self.chance_of_goal(target)?, &mut flow);
                    if part.inner(edge).is_none() {
                        entries[target] = std::mem::take(&mut entries[target]) + crossings;
                    }
                }
                if dice.graph.is_goal(node) {
                    flow.endings.push((node, visits));
                }
            }
        }
        Ok(flow)
    }

    /// Adds an edge's marks and score, for those of its crossings that go on to meet the goal.
    fn credit(&self, edge: usize, crossings: &N, onward: &N, flow: &mut Flow<N>) {
        let links = &self.dice.graph.links;
        for place in Marking::among(&links.marks, edge..edge + 1).iter().map(|marking| marking.mark.place()) {
            flow.marks.resize(flow.marks.len().max(place + 1), N::default());
            flow.marks[place].add_product(crossings, onward);
        }
        if let Some(&score) = links.scores.get(edge).filter(|&&score| score != 0) {
            flow.score.add_product(&(crossings.clone() * onward.clone()), &N::whole(score));
        }
    }
}
