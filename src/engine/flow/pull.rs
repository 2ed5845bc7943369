//! Gives every state a value by a [`Rule`], from the last to the first, expanding each again to see its edges.
//!
//! In a sweep, and in a graph whose every edge leads one step further from the start, a layer needs only the next
//! one's values. In other graphs a state may have a successor that has none yet. A depth-first *descent* then values
//! that one first, and finds any cycle. In the reverse of breadth-first order most descents are short.

use super::descent::Descent;
use super::drive::Stretch;
use super::values::{Flags, Snag, Stop, Values};
use super::{Engine, Reached, Survey};
use crate::base::diagnostic::internal;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Task, Verdict, steps};
use crate::engine::store::table::Table;
use crate::engine::store::{Fan, Link, Numbering, Rule};
use std::ops::Range;

/// Batches that the threads value together, before their values are written.
const SHARED_BATCHES: usize = 512;

/// What a thread has made of its stretch of a layer.
#[derive(Default)]
struct Valued<V> {
    values: Vec<(u32, Option<V>)>,
    /// The places of the states that must wait.
    unready: Vec<usize>,
    nodes: Vec<u32>,
    targets: Vec<Link>,
}

/// Where the sources of a batch are among the open states.
#[derive(Clone, Copy)]
enum Places<'a> {
    From(usize),
    Listed(&'a [usize]),
}

struct Pull<'a, R: Rule> {
    engine: &'a Engine<'a>,
    reached: &'a Reached,
    values: Values<'a, R>,
    /// The states that a descent has entered. One that has no value yet is on its trail.
    entered: Flags,
    descent: Descent,
    edges: Edges,
    nodes: Vec<u32>,
    targets: Vec<Link>,
    ranges: Vec<Range<usize>>,
}

impl Engine<'_> {
    /// The values of a graph's states, by their numbers.
    pub(in crate::engine) fn pull<R: Rule>(&self, reached: &Reached, rule: &R) -> Attempt<Result<Vec<R::Value>, Snag>> {
        let states = reached.numbering.len();
        self.watch.charge_each(states, size_of::<R::Value>())?;
        self.usage.note(Technique::Pull);
        let mut pull = Pull {
            engine: self,
            reached,
            values: Values { rule, values: vec![R::Value::default(); states], known: Flags::new(states) },
            entered: Flags::new(states),
            descent: Descent::default(),
            edges: Edges::default(),
            nodes: Vec::new(),
            targets: Vec::new(),
            ranges: Vec::new(),
        };
        match pull.run() {
            Ok(()) => Ok(Ok(pull.values.values)),
            Err(Stop::Snag(snag)) => Ok(Err(snag)),
            Err(Stop::Halt(halt)) => Err(halt),
        }
    }

    /// The value of the start, in a graph or a sweep.
    pub(in crate::engine) fn pull_to_start<R: Rule>(
        &self,
        survey: &Survey,
        rule: &R,
    ) -> Attempt<Result<R::Value, Snag>> {
        match survey {
            Survey::Graph(reached) => {
                let start = reached.numbering.of(&self.space.start);
                Ok(self.pull(reached, rule)?.map(|mut values| values.swap_remove(start)))
            }
            Survey::Sweep(layers) => Ok(self.pull_layers(layers, rule)?.ok_or(Snag::Unfit)),
        }
    }

    /// Holds the values of two layers at a time.
    fn pull_layers<R: Rule>(&self, layers: &[Table], rule: &R) -> Attempt<Option<R::Value>> {
        self.usage.note(Technique::Pull);
        let last = layers.last().ok_or_else(|| internal("a sweep has no layer"))?;
        let verdicts = self.verdicts(&last.slices())?.into_iter();
        let mut values: Option<Vec<R::Value>> =
            verdicts.map(|verdict| rule.value(Fan::without_edges(Link::NONE, verdict), &[])).collect();
        let tasks: Vec<Task> = steps(self.schedule()).take(layers.len() - 1).collect();
        for ([layer, next], task) in layers.array_windows().zip(tasks).rev() {
            let Some(onward) = values else { break };
            let for_values = layer.len().saturating_mul(2 * size_of::<R::Value>());
            self.watch.charge(next.len().saturating_mul(next.width * 8 + 16).saturating_add(for_values))?;
            let numbering = Numbering::of_table(next.clone(), self.workers)?;
            let mut stretches: Vec<Stretch<Valued<R::Value>>> = Vec::new();
            self.drive(task, &self.batches(&layer.slices()), &mut stretches, |own, batch, edges| {
                own.targets.clear();
                numbering.add_targets(edges, &mut own.targets);
                for range in edges.by_source(batch.len()) {
                    let fan = Fan::among(Link::NONE, Verdict::OPEN, edges, &own.targets, range);
                    own.values.push((0, rule.value(fan, &onward)));
                }
            })?;
            values = stretches.into_iter().flat_map(|stretch| stretch.output.values).map(|(_, value)| value).collect();
        }
        Ok(values.and_then(|values| values.into_iter().next()))
    }
}

impl<R: Rule> Pull<'_, R> {
    fn run(&mut self) -> Result<(), Stop> {
        let Reached { numbering, open, finals, wide_layers } = self.reached;
        for places in backwards(0..finals.keys().len(), self.engine.tuning.batch) {
            self.engine.watch.check()?;
            numbering.of_each(finals.keys().part(places.clone()), &mut self.nodes);
            for (&node, place) in self.nodes.iter().zip(places) {
                let fan = Fan::without_edges(Link::to(node as usize), finals.verdict(place));
                self.values.set(node as usize, self.values.rule.value(fan, &self.values.values))?;
            }
        }
        let mut end = open.keys().len();
        let mut stretches = Vec::new();
        for layer in wide_layers.iter().rev() {
            self.value_in_order(layer.end..end)?;
            for places in backwards(layer.clone(), SHARED_BATCHES * self.engine.tuning.batch) {
                self.value_on_threads(places, &mut stretches)?;
            }
            end = layer.start;
        }
        self.value_in_order(0..end)
    }

    /// A batch may span many layers, as making its edges needs no value.
    fn value_in_order(&mut self, places: Range<usize>) -> Result<(), Stop> {
        for places in backwards(places, self.engine.tuning.batch) {
            let batch = self.reached.open.keys().part(places.clone());
            self.value_batch(batch, Places::From(places.start))?;
        }
        Ok(())
    }

    fn value_batch(&mut self, batch: Keys, places: Places) -> Result<(), Stop> {
        let Pull { engine, reached, values, entered, descent, edges, nodes, targets, ranges } = self;
        engine.expand_batch(Task::Moves, batch, edges)?;
        targets.clear();
        reached.numbering.add_targets(edges, targets);
        values.fetch(targets);
        reached.numbering.of_each(batch, nodes);
        ranges.clear();
        ranges.extend(edges.by_source(batch.len()));
        for (source, (&node, range)) in nodes.iter().zip(&*ranges).enumerate().rev() {
            let node = node as usize;
            if values.known.has(node) {
                continue;
            }
            let verdict = reached.open.verdict(match places {
                Places::From(first) => first + source,
                Places::Listed(places) => places[source],
            });
            let fan = Fan::among(Link::to(node), verdict, edges, targets, range.clone());
            if !values.is_ready(fan) {
                entered.set(node);
                for edge in range.clone() {
                    if values.awaits(fan.node, targets[edge]) {
                        let key = &edges.keys[edge * batch.stride..][..batch.stride];
                        descent.run(engine, &reached.numbering, key, values, entered)?;
                    }
                }
            }
            values.set(node, values.rule.value(fan, &values.values))?;
        }
        Ok(())
    }

    fn value_on_threads(
        &mut self,
        places: Range<usize>,
        stretches: &mut Vec<Stretch<Valued<R::Value>>>,
    ) -> Result<(), Stop> {
        let Pull { engine, reached: Reached { numbering, open, .. }, ref values, .. } = *self;
        let batches = engine.batches(&[open.keys().part(places)]);
        engine.drive(Task::Moves, &batches, stretches, |own, batch, edges| {
            own.targets.clear();
            numbering.add_targets(edges, &mut own.targets);
            values.fetch(&own.targets);
            numbering.of_each(batch, &mut own.nodes);
            let places = open.keys().place_of(batch)..;
            for ((&node, range), place) in own.nodes.iter().zip(edges.by_source(batch.len())).zip(places) {
                let fan = Fan::among(Link::to(node as usize), open.verdict(place), edges, &own.targets, range);
                if values.is_ready(fan) {
                    own.values.push((node, values.rule.value(fan, &values.values)));
                } else {
                    own.unready.push(place);
                }
            }
        })?;
        let mut unready = Vec::new();
        for Stretch { output, .. } in stretches {
            output.values.drain(..).try_for_each(|(node, value)| self.values.set(node as usize, value))?;
            unready.append(&mut output.unready);
        }
        for places in unready.rchunks(engine.tuning.batch) {
            let words: Vec<u64> = places.iter().flat_map(|&place| open.keys().record(place)).copied().collect();
            self.value_batch(Keys { words: &words, ..open.keys() }, Places::Listed(places))?;
        }
        Ok(())
    }
}

/// `places` in pieces of `size`, the last first.
fn backwards(places: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    places.clone().step_by(size).rev().map(move |start| start..places.end.min(start + size))
}
