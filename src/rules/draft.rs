//! The automata of all the parts for one order, before they have slots in a key.

use super::automaton::{Automaton, Builder, Built, Edge, Layer, Use};
use super::constraints::{Constraints, Role, Statement, large_score};
use super::machine::Machine;
use super::order::places_in;
use super::parts::{Bounded, Duty, Parts, Target};
use super::steps::Steps;
use super::sweep::{Effect, Setting, Sweep};
use super::terms::{Memo, Variable};
use crate::base::diagnostic::{Fault, Outcome};
use crate::base::limits;
use crate::base::source::Span;
use crate::base::tuning::Deriving;
use crate::base::usage::Technique;
use crate::value::Value;
use hashbrown::HashMap;

/// An automaton over the steps, whose labels are effects.
#[derive(Clone)]
pub struct Member {
    pub automaton: Automaton,
    /// Where the rules that it stands for are written.
    pub spans: Vec<Span>,
}

pub struct Counter {
    pub least: i64,
    pub top: i64,
    pub span: Span,
    /// The steps that add to it, in order, each with the most that it can add.
    pub gains: Vec<(u32, i64)>,
}

#[derive(Default)]
pub struct Draft {
    /// For each step and each of its options, what that says of a declared variable.
    pub steps: Vec<Vec<Vec<Setting>>>,
    pub members: Vec<Member>,
    pub effects: Effects,
    pub counters: Vec<Counter>,
    /// How many of the first counters are tallies.
    pub tallies: usize,
    pub machines: Vec<(Machine, Span)>,
    /// The variables that share a step with the one before.
    pub fused: usize,
    /// For each statement, by where it starts: the width of each of its automata.
    pub widths: std::collections::BTreeMap<u32, (Span, Vec<usize>)>,
}

pub enum Trouble {
    /// This rule never holds.
    Impossible(Span),
    /// This one's automaton would be too large.
    TooLarge(Span),
    Failed(Fault),
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Trouble {
        Trouble::Failed(fault)
    }
}

pub struct Effects {
    pub all: Vec<Effect>,
    numbers: HashMap<Effect, i64, ahash::RandomState>,
    sums: HashMap<(i64, i64), i64, ahash::RandomState>,
}

impl Default for Effects {
    fn default() -> Effects {
        Effects {
            all: vec![Effect::default()],
            numbers: HashMap::from_iter([(Effect::default(), 0)]),
            sums: HashMap::default(),
        }
    }
}

impl Effects {
    fn number(&mut self, effect: Effect) -> i64 {
        *self.numbers.entry(effect).or_insert_with_key(|effect| {
            self.all.push(effect.clone());
            self.all.len() as i64 - 1
        })
    }

    fn of(&mut self, target: Target, amount: i64) -> i64 {
        let none = Effect::default();
        match target {
            _ if amount == 0 => 0,
            Target::Score => self.number(Effect { score: amount, ..none }),
            Target::Counter(counter) => self.number(Effect { amounts: vec![(counter as u32, amount)], ..none }),
            Target::Mark(mark) => self.number(Effect { marks: vec![mark as u32], ..none }),
        }
    }

    pub fn both(&mut self, a: i64, b: i64) -> i64 {
        if a == 0 || b == 0 {
            return a + b;
        }
        if let Some(&known) = self.sums.get(&(a, b)) {
            return known;
        }
        let sum = self.number(self.all[a as usize].plus(&self.all[b as usize]));
        self.sums.insert((a, b), sum);
        sum
    }
}

/// An automaton over the variables, whose labels are amounts.
struct Piece {
    automaton: Automaton,
    target: Option<Target>,
    span: Span,
}

/// What the parts other than shapes come to, in one order.
struct Pieces {
    automata: Vec<Piece>,
    /// The amounts that read no variable.
    constants: Vec<(Target, i64, Span)>,
    counters: Vec<Counter>,
}

fn use_for(target: Option<Target>) -> Use {
    if target.is_some() { Use::Amount } else { Use::Test }
}

impl Counter {
    fn new(bounded: &Bounded, span: Span) -> Counter {
        Counter { least: bounded.least, top: bounded.top, span, gains: Vec::new() }
    }

    /// Leaves one gain for each of its steps, and at least one.
    fn merge_gains(&mut self) {
        self.gains.sort_unstable();
        let by_step = self.gains.chunk_by(|a, b| a.0 == b.0);
        self.gains = by_step.map(|same| (same[0].0, same.iter().map(|own| own.1).sum())).collect();
        self.gains.extend(self.gains.is_empty().then_some((0, 0)));
    }
}

impl Pieces {
    /// A bounded sum that is too large for one automaton becomes a counter, with an automaton for each amount.
    fn of(
        parts: &mut Parts,
        order: &[Variable],
        settings: &Deriving,
        builder: &mut Builder,
    ) -> Result<Pieces, Trouble> {
        let mut counters: Vec<_> =
            parts.tallies.iter().map(|(tally, origin)| Counter::new(tally, origin.span)).collect();
        let places = places_in(order);
        let terms = &mut parts.constraints.terms;
        let mut automata = Vec::new();
        let mut constants = Vec::new();
        for part in &parts.parts {
            let span = part.origin.span;
            let mut waiting = match part.duty {
                Duty::Holds(term) => vec![(term, None, part.support.clone())],
                Duty::Adds(term, target) => vec![(term, Some(target), part.support.clone())],
                Duty::Shape(..) => continue,
            };
            while let Some((term, target, mut support)) = waiting.pop() {
                match (terms.as_constant(term), target) {
                    (Some(0), None) => return Err(Trouble::Impossible(span)),
                    (Some(amount), _) => {
                        constants.extend(target.map(|target| (target, amount, span)));
                        continue;
                    }
                    _ => support.sort_by_key(|&(variable, _)| places[variable as usize]),
                }
                let can_count = target.is_none() && Bounded::suits(terms, term);
                let allowance = if can_count { settings.whole_rule } else { limits::AUTOMATON_WORK };
                match builder.build(terms, (term, use_for(target)), &support, allowance)? {
                    Built::Automaton(automaton) => automata.push(Piece { automaton, target, span }),
                    Built::Never => return Err(Trouble::Impossible(span)),
                    Built::TooLarge => {
                        let Some(bounded) = Bounded::of(terms, term).filter(|_| can_count) else {
                            return Err(Trouble::TooLarge(span));
                        };
                        let target = Some(Target::Counter(counters.len()));
                        waiting.extend(bounded.amounts.iter().map(|&amount| (amount, target, terms.support([amount]))));
                        counters.push(Counter::new(&bounded, span));
                    }
                }
            }
        }
        Ok(Pieces { automata, constants, counters })
    }
}

impl Draft {
    pub fn of(
        parts: &mut Parts,
        order: &[Variable],
        settings: &Deriving,
        builder: &mut Builder,
    ) -> Result<Draft, Trouble> {
        let Pieces { automata, constants, counters } = Pieces::of(parts, order, settings, builder)?;
        let Constraints { terms, variables, .. } = &parts.constraints;
        let sizes: Vec<usize> = variables.iter().map(|own| own.size()).collect();
        let tests = automata.iter().filter(|piece| piece.target.is_none()).map(|piece| &piece.automaton);
        let most_options = if Technique::Fusing.is_on() { settings.fused_options } else { 0 };
        let steps = Steps::fused(order, &sizes, tests, most_options);
        let mut draft = Draft {
            steps: steps.meanings(variables),
            counters,
            tallies: parts.tallies.len(),
            fused: order.len().saturating_sub(steps.groups.len()),
            ..Draft::default()
        };
        for Piece { automaton, target, span } in automata {
            let layers = automaton.0.chunk_by(|a, b| steps.step_of(a.position) == steps.step_of(b.position));
            let layers: Vec<Layer> = layers.map(|layers| steps.compose(layers)).collect();
            let automaton = match draft.fused {
                0 => Automaton(layers),
                _ => Automaton::minimised(layers, use_for(target)).ok_or(Trouble::Impossible(span))?,
            };
            draft.add(automaton, target, span);
        }
        for (target, label, span) in constants {
            let options = steps.options[0];
            let layer = Layer { position: 0, options, edges: vec![Edge { next: 0, label }; options] };
            draft.add(Automaton(vec![layer]), Some(target), span);
        }
        draft.counters.iter_mut().for_each(Counter::merge_gains);
        for part in &parts.parts {
            if let Duty::Shape(graph, literals) = &part.duty {
                draft.machines.push((Machine::of(graph, literals, terms, &steps), part.origin.span));
            }
        }
        Ok(draft)
    }

    /// The sweep of one step that chooses among these runs, with its marks. The variables must be the declared ones.
    pub fn listing(constraints: &Constraints, runs: &[Vec<u32>]) -> Outcome<(Sweep, Vec<Value>)> {
        let Some(first) = runs.first() else { return Ok((Sweep::without_runs(), Vec::new())) };
        let mut draft = Draft::default();
        let mut marks = Vec::new();
        let mut numbers = HashMap::new();
        let mut edges = Vec::new();
        for run in runs {
            let mut effect = Effect::default();
            let mut memo = Memo::default();
            for Statement { role, term, .. } in constraints.statements.iter().filter(|own| own.role != Role::Rule) {
                match (role, constraints.terms.evaluate(*term, &|variable| run[variable as usize] as usize, &mut memo))
                {
                    (_, 0) => {}
                    (Role::Mark(key), _) => effect.marks.push(*numbers.entry(key).or_insert_with(|| {
                        marks.push(key.clone());
                        marks.len() as u32 - 1
                    })),
                    (_, amount) => effect.score = effect.score.checked_add(amount).ok_or_else(large_score)?,
                }
            }
            edges.push(Edge { next: 0, label: draft.effects.number(effect) });
        }
        let changes = |run: &Vec<u32>| {
            (0..).zip(run.iter().copied()).filter(|&(own, value)| first[own as usize] != value).collect()
        };
        draft.steps.push(runs.iter().map(changes).collect());
        let automaton = Automaton(vec![Layer { position: 0, options: runs.len(), edges }]);
        draft.members.push(Member { automaton, spans: Vec::new() });
        Ok((draft.sweep(first).0, marks))
    }

    fn add(&mut self, mut automaton: Automaton, target: Option<Target>, span: Span) {
        for (layer, target) in automaton.0.iter_mut().filter_map(|layer| Some((layer, target?))) {
            if let Target::Counter(counter) = target {
                self.counters[counter]
                    .gains
                    .push((layer.position, layer.edges.iter().map(|edge| edge.label).fold(0, i64::max)));
            }
            layer.edges.iter_mut().for_each(|edge| edge.label = self.effects.of(target, edge.label));
        }
        self.widths.entry(span.start).or_insert((span, Vec::new())).1.push(automaton.width());
        self.members.extend((!automaton.0.is_empty()).then(|| Member { automaton, spans: vec![span] }));
    }
}
