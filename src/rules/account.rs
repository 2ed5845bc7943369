//! How a sweep was derived, for `explain` and for the report at a limit.

use super::choose::Candidate;
use super::slots::Holding;
use crate::base::diagnostic::{abridge, plural};
use crate::base::source::{Sources, Span};
use hashbrown::HashSet;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Account {
    /// The variables and all their values: as declared, and after narrowing.
    pub(super) sizes: [(usize, usize); 2],
    /// The rule that narrowing has left with no way to hold.
    pub impossible: Option<Span>,
    /// The runs, if clause learning has found them all.
    pub(super) listed: Option<usize>,
    orders: Vec<String>,
    /// What stands for each statement, by where that starts.
    statements: BTreeMap<u32, (Span, Vec<String>)>,
    pub(super) conjoined: (usize, usize),
    pub(super) holdings: Vec<Holding>,
}

impl Account {
    /// Before the first is conjoined.
    pub(super) fn note_candidates(&mut self, candidates: &[Candidate]) {
        let order = |Candidate { name, is_one_hot, estimate, .. }: &Candidate| {
            let states = match (estimate.is_exact, estimate.is_ceiling) {
                (true, _) => plural(estimate.states as usize, "state"),
                (_, true) => format!("at most about {:.0e} states", estimate.states),
                _ => format!("perhaps {:.0e} states", estimate.states),
            };
            format!("{name}{}: {states}", if *is_one_hot { ", with a bool for each value" } else { "" })
        };
        self.orders = candidates.iter().map(order).collect();
        let draft = &candidates[0].draft;
        let mut note = |span: Span, text| self.statements.entry(span.start).or_insert((span, Vec::new())).1.push(text);
        for (span, widths) in draft.widths.values() {
            let widest = widths.iter().copied().fold(1, usize::max);
            let count = if widths.len() == 1 { "1 automaton".into() } else { format!("{} automata", widths.len()) };
            let up_to = if widths.iter().all(|&width| width == widest) { "" } else { "up to " };
            note(*span, format!("{count} of width {up_to}{widest}"));
        }
        for (number, counter) in draft.counters.iter().enumerate() {
            let kind = if number < draft.tallies { "tally" } else { "counter in the key" };
            note(counter.span, format!("a {kind} up to {}", counter.top));
        }
        draft.machines.iter().for_each(|(machine, span)| note(*span, format!("a frontier of {} slots", machine.slots)));
    }

    pub fn lines(&self, sources: &Sources) -> Vec<String> {
        let [(variables, values), (open, left)] = self.sizes;
        let mut lines = vec![match self.impossible {
            Some(span) => format!("narrowing: the rule on line {} has no way to hold", sources.line(span)),
            None => format!(
                "narrowing: {} of {} settled, and {left} of {values} values left open",
                variables - open,
                plural(variables, "variable")
            ),
        }];
        for (span, parts) in self.statements.values() {
            lines.push(format!("line {}: {}", sources.line(*span), abridge(&parts.join(", "), 160)));
        }
        lines.extend(
            self.listed.map(|runs| format!("clause learning: {} in all, so one step chooses", plural(runs, "run"))),
        );
        let (before, after) = self.conjoined;
        lines.extend((after < before).then(|| format!("conjoined: {before} automata into {after}")));
        for (place, order) in self.orders.iter().enumerate() {
            lines.push(format!("order {}, {order}", if place == 0 { "taken" } else { "tried" }));
        }
        lines
    }

    /// For keys of the layer after this step: how many different values each statement has in them, the most first.
    pub fn variety(&self, step: u32, keys: &[&[u64]]) -> Vec<(usize, Span)> {
        let mut slots = BTreeMap::new();
        for holding in self.holdings.iter().filter(|holding| holding.steps.contains(&step)) {
            for span in &holding.spans {
                slots.entry(span.start).or_insert((*span, Vec::new())).1.extend(&holding.slots);
            }
        }
        let count = |slots: &[crate::layout::Bits]| {
            keys.iter()
                .map(|key| slots.iter().map(|slot| slot.read(key)).collect::<Vec<_>>())
                .collect::<HashSet<_>>()
                .len()
        };
        let mut all: Vec<(usize, Span)> =
            slots.values().map(|(span, slots)| (count(slots), *span)).filter(|own| own.0 > 1).collect();
        all.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        all
    }
}
