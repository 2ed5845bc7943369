//! Pulls values round cycles, with no edges: every undecided state is expanded again, until a round decides none.

use super::drive::Stretch;
use super::{Engine, Reached};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Task};
use crate::engine::store::{Fan, Link, Numbering, Rule};

#[derive(Default)]
struct Decided<V> {
    values: Vec<(u32, Option<V>)>,
    targets: Vec<Link>,
}

impl Engine<'_> {
    /// A state is undecided while its value is the default, and the rule sees only the values of earlier rounds.
    /// Gives `None` if the rule gives some state no value.
    pub(in crate::engine) fn pull_in_rounds<R>(
        &self,
        reached: Reached,
        rule: &R,
    ) -> Attempt<Option<(Numbering, Vec<R::Value>)>>
    where
        R: Rule<Value: PartialEq>,
    {
        let Reached { numbering, mut open, finals, .. } = reached;
        let undecided = R::Value::default();
        self.watch.charge_each(numbering.len(), size_of::<R::Value>())?;
        self.usage.note(Technique::GameRounds);
        let mut values = vec![undecided.clone(); numbering.len()];
        for (place, key) in finals.keys().records().enumerate() {
            let Some(value) = rule.value(Fan::without_edges(Link::NONE, finals.verdict(place)), &[]) else {
                return Ok(None);
            };
            values[numbering.of(key)] = value;
        }
        drop(finals);
        loop {
            let mut stretches: Vec<Stretch<Decided<R::Value>>> = Vec::new();
            self.drive(Task::Moves, &self.batches(&[open.keys()]), &mut stretches, |own, batch, edges| {
                own.targets.clear();
                numbering.add_targets(edges, &mut own.targets);
                let places = open.keys().place_of(batch)..;
                for ((key, range), place) in batch.records().zip(edges.by_source(batch.len())).zip(places) {
                    let value =
                        rule.value(Fan::among(Link::NONE, open.verdict(place), edges, &own.targets, range), &values);
                    if value.as_ref() != Some(&undecided) {
                        own.values.push((numbering.of(key) as u32, value));
                    }
                }
            })?;
            if stretches.iter().all(|stretch| stretch.output.values.is_empty()) {
                return Ok(Some((numbering, values)));
            }
            for (node, value) in stretches.into_iter().flat_map(|stretch| stretch.output.values) {
                let Some(value) = value else { return Ok(None) };
                values[node as usize] = value;
            }
            open.retain(|key| values[numbering.of(key)] == undecided);
        }
    }
}
