//! Where the chance goes in a graph without choices: final states, marks and scores.

use super::Odds;
use super::cycles::Policy;
use crate::base::diagnostic::Outcome;
use crate::engine::Engine;
use crate::engine::linear::Number;

/// Sums over the runs that meet the goal, each weighted by its chance.
pub struct Flow<N> {
    pub marks: Vec<N>,
    pub score: N,
    pub endings: Vec<(usize, N)>,
}

impl<N: Number> Odds<N> {
    /// Needs the objective `Success`.
    pub fn flow(&mut self, engine: &Engine) -> Outcome<Flow<N>> {
        let mut visits = vec![N::default(); self.graph.len()];
        visits[0] = N::whole(1);
        let mut flow = Flow { marks: Vec::new(), score: N::default(), endings: Vec::new() };
        let components = std::mem::take(&mut self.components);
        for component in components.iter().rev() {
            engine.watch.check()?;
            if self.values[component[0] as usize] > Some(N::default()) {
                self.within(component, |odds| odds.pass_on(engine, component, &mut visits, &mut flow))?;
            }
        }
        self.components = components;
        Ok(flow)
    }

    fn pass_on(&self, engine: &Engine, component: &[u32], visits: &mut [N], flow: &mut Flow<N>) -> Outcome<()> {
        let mut own: Vec<N> = component.iter().map(|&node| std::mem::take(&mut visits[node as usize])).collect();
        if self.graph.is_cyclic(component) {
            let policy: Policy = component.iter().map(|&node| self.actions(node as usize).next()).collect();
            own = self.chain(engine, component, &policy)?.visits(own);
        }
        let links = &self.graph.links;
        for (node, times) in component.iter().map(|&node| node as usize).zip(own) {
            for (edge, target) in self.graph.successors(node) {
                let through = times.clone() * self.chance(edge);
                let onward = self.values[target].clone().unwrap_or_default();
                for mark in links.marks[links.marks.partition_point(|mark| (mark[0] as usize) < edge)..]
                    .iter()
                    .take_while(|mark| mark[0] as usize == edge)
                {
                    flow.marks.resize(flow.marks.len().max(mark[1] as usize + 1), N::default());
                    flow.marks[mark[1] as usize].add_product(&through, &onward);
                }
                if let Some(&score) = links.scores.get(edge) {
                    flow.score.add_product(&(through.clone() * onward), &N::whole(score));
                }
                if self.inner(edge).is_none() {
                    visits[target] = std::mem::take(&mut visits[target]) + through;
                }
            }
            if self.graph.is_goal(node) {
                flow.endings.push((node, times));
            }
        }
        Ok(())
    }
}
