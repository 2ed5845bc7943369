//! Narrowing: drops the values that are in no run. It changes no answer.
//!
//! Propagation keeps each rule's automaton arc consistent, by a pass forward and a pass back. Probing, or singleton arc
//! consistency, then tries each value, and drops it if propagation fails. That goes on for as long as it finds some.

use super::automaton::{Automaton, Builder, Built, DEAD, Use};
use super::constraints::Constraints;
use super::terms::{FALSE, Node, Term, Terms, Variable};
use crate::base::diagnostic::Fault;
use crate::base::source::Span;
use crate::base::tuning::Deriving;
use crate::base::usage::{Technique, Usage};
use crate::base::watch::Watch;
use std::collections::VecDeque;

/// A rule that takes more work than this to make into an automaton is not worth it here.
const RULE_WORK: u64 = 200_000;
/// One with more edges than this is too slow for probing.
const PROBED_EDGES: usize = 8000;
/// However much it finds, probing takes no more than this many times its patience.
const MOST_PATIENCE: u64 = 500;

pub enum Stop {
    /// This rule is left with no way to hold.
    Impossible(Span),
    Failed(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Failed(fault)
    }
}

struct Network {
    automata: Vec<(Automaton, Span)>,
    /// For each variable, those that read it.
    readers: Vec<Vec<usize>>,
    possible: Vec<Vec<bool>>,
    /// The values that have been dropped, in order.
    trail: Vec<(Variable, usize)>,
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
    /// For each node of the automaton in hand, whether it is on a path so far.
    is_live: Vec<bool>,
    is_supported: Vec<bool>,
    work: u64,
}

pub fn narrowed(
    mut constraints: Constraints,
    settings: &Deriving,
    watch: &Watch,
    usage: &Usage,
) -> Result<Constraints, Stop> {
    // Clues go first, as they make the other rules' automata far smaller.
    for takes_all in [false, true].into_iter().filter(|_| settings.narrows && Technique::Narrowing.is_on()) {
        refuse_false_rule(&constraints)?;
        let mut network = Network::of(&mut constraints, takes_all, watch)?;
        let propagated = network.propagate(usize::MAX);
        usage.add(Technique::Narrowing, network.trail.len());
        propagated?;
        if takes_all && Technique::Probing.is_on() {
            let before = network.trail.len();
            let probed = network.probe(settings.probing, watch);
            usage.add(Technique::Probing, network.trail.len() - before);
            probed?;
        }
        if !network.trail.is_empty() || network.possible.iter().any(|values| values.len() <= 1) {
            constraints = constraints.restricted(&network.possible);
        }
    }
    refuse_false_rule(&constraints)?;
    Ok(constraints)
}

fn refuse_false_rule(constraints: &Constraints) -> Result<(), Stop> {
    constraints.rules().find(|rule| rule.term == FALSE).map_or(Ok(()), |rule| Err(Stop::Impossible(rule.origin.span)))
}

/// What a loop implies that an automaton can say: each vertex has two edges or none.
fn degree_rules(terms: &mut Terms, incident: Vec<Vec<Term>>) -> Vec<Term> {
    let rule = |literals: Vec<Term>| {
        let degree = terms.count(literals);
        terms.look_up(degree, [1, 0, 1, 0])
    };
    incident.into_iter().map(rule).collect()
}

impl Network {
    fn of(constraints: &mut Constraints, takes_all: bool, watch: &Watch) -> Result<Network, Stop> {
        let mut rules = Vec::new();
        for rule in constraints.rules().cloned().collect::<Vec<_>>() {
            let terms = match constraints.terms.node(rule.term) {
                Node::Table(..) => vec![rule.term],
                _ if !takes_all => continue,
                Node::Shape(graph, literals) if graph.is_loop => {
                    let incident = graph.incident(literals);
                    degree_rules(&mut constraints.terms, incident)
                }
                Node::Shape(..) => continue,
                _ => vec![rule.term],
            };
            rules.extend(terms.into_iter().map(|term| (term, rule.origin.span)));
        }
        let mut builder = Builder::new(watch);
        let mut automata = Vec::new();
        let mut readers = vec![Vec::new(); constraints.variables.len()];
        for (term, span) in rules {
            let order = constraints.terms.support([term]);
            let built = match constraints.terms.as_constant(term) {
                Some(0) => Built::Never,
                Some(_) => continue,
                None => builder.build(&constraints.terms, (term, Use::Test), &order, RULE_WORK)?,
            };
            match built {
                Built::Automaton(automaton) => {
                    automaton.0.iter().for_each(|layer| readers[layer.position as usize].push(automata.len()));
                    automata.push((automaton, span));
                }
                Built::Never => return Err(Stop::Impossible(span)),
                Built::TooLarge => {}
            }
        }
        Ok(Network {
            queue: (0..automata.len()).collect(),
            is_queued: vec![true; automata.len()],
            automata,
            readers,
            possible: constraints.variables.iter().map(|coded| vec![true; coded.size()]).collect(),
            trail: Vec::new(),
            is_live: Vec::new(),
            is_supported: Vec::new(),
            work: 0,
        })
    }

    fn wake(&mut self, variable: Variable, except: usize) {
        for &reader in &self.readers[variable as usize] {
            if reader != except && !std::mem::replace(&mut self.is_queued[reader], true) {
                self.queue.push_back(reader);
            }
        }
    }

    /// Leaves out the automata with more edges than `most`.
    fn propagate(&mut self, most: usize) -> Result<(), Stop> {
        while let Some(number) = self.queue.pop_front() {
            self.is_queued[number] = false;
            let first = self.trail.len();
            let size = self.automata[number].0.size();
            if size > most {
                continue;
            }
            self.work += size as u64 + 20;
            if !self.revise(number) {
                self.queue.drain(..).for_each(|other| self.is_queued[other] = false);
                return Err(Stop::Impossible(self.automata[number].1));
            }
            (first..self.trail.len()).for_each(|place| self.wake(self.trail[place].0, number));
        }
        Ok(())
    }

    /// Drops the values that are on no path through one automaton. Tells whether there is a path.
    fn revise(&mut self, number: usize) -> bool {
        let automaton = &self.automata[number].0;
        let is_live = &mut self.is_live;
        is_live.clear();
        is_live.push(true);
        let mut start = 0;
        for (place, layer) in automaton.0.iter().enumerate() {
            let end = is_live.len();
            is_live.resize(end + automaton.width_after(place), false);
            let possible = &self.possible[layer.position as usize];
            for (row, node) in layer.rows().zip(start..) {
                if is_live[node] {
                    let edges =
                        row.iter().zip(possible).filter(|(edge, is_possible)| **is_possible && edge.next != DEAD);
                    edges.for_each(|(edge, _)| is_live[end + edge.next as usize] = true);
                }
            }
            start = end;
        }
        if !is_live[start] {
            return false;
        }
        for layer in automaton.0.iter().rev() {
            let end = start;
            start -= layer.nodes();
            let possible = &mut self.possible[layer.position as usize];
            self.is_supported.clear();
            self.is_supported.resize(layer.options, false);
            for (row, node) in layer.rows().zip(start..) {
                if std::mem::take(&mut is_live[node]) {
                    for (value, edge) in row.iter().enumerate() {
                        if possible[value] && edge.next != DEAD && is_live[end + edge.next as usize] {
                            (is_live[node], self.is_supported[value]) = (true, true);
                        }
                    }
                }
            }
            for value in (0..layer.options).filter(|&value| !self.is_supported[value]) {
                if std::mem::take(&mut possible[value]) {
                    self.trail.push((layer.position, value));
                }
            }
        }
        true
    }

    fn drop_values(&mut self, variable: Variable, is_dropped: impl Fn(usize) -> bool) -> Result<(), Stop> {
        for (value, is_possible) in self.possible[variable as usize].iter_mut().enumerate() {
            if is_dropped(value) && std::mem::take(is_possible) {
                self.trail.push((variable, value));
            }
        }
        self.work += self.possible[variable as usize].len() as u64;
        self.wake(variable, usize::MAX);
        self.propagate(PROBED_EDGES)
    }

    /// Goes round the variables until a whole round, or `patience` in work, has found nothing.
    fn probe(&mut self, patience: u64, watch: &Watch) -> Result<(), Stop> {
        let count = self.possible.len();
        let mut deadline = self.work + patience;
        let mut idle = 0;
        for variable in (0..count).cycle() {
            for value in 0..self.possible[variable].len() {
                if self.work >= deadline || idle > count {
                    return Ok(());
                }
                let possible = &self.possible[variable];
                if !possible[value] || possible.iter().filter(|&&is_possible| is_possible).take(2).count() < 2 {
                    continue;
                }
                watch.check()?;
                let before = self.trail.len();
                let fails = self.drop_values(variable as Variable, |other| other != value).is_err();
                self.trail.drain(before..).for_each(|(variable, value)| self.possible[variable as usize][value] = true);
                if fails {
                    self.drop_values(variable as Variable, |other| other == value)?;
                    // Each find earns some more time, up to a few times the first allowance.
                    deadline = (deadline + patience).min(self.work + 4 * patience).min(MOST_PATIENCE * patience);
                    idle = 0;
                }
            }
            idle += 1;
        }
        Ok(())
    }
}
