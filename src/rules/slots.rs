//! Gives each automaton a slot of the key from one of its steps to the next, and writes out the sweep's tables.

use super::automaton::{DEAD, Edge, Layer};
use super::draft::{Counter, Draft};
use super::machine::Machine;
use super::order::{bits, lesser_totals};
use super::sweep::{Count, Frontier, Step, Sweep, Touch};
use crate::base::source::Span;
use crate::layout::Bits;
use std::ops::Range;

const NO_BITS: Bits = Bits { word: 0, shift: 0, count: 0 };

/// Part of the key, for the layers after some steps.
pub struct Holding {
    pub slots: Vec<Bits>,
    pub steps: Range<u32>,
    /// The rules that hold it.
    pub spans: Vec<Span>,
}

/// The bits of each word that are in use, for a first-fit allocator.
#[derive(Default)]
struct Allocator {
    used: Vec<u64>,
    /// The most that a key has needed.
    bits: usize,
}

impl Allocator {
    fn take(&mut self, top: u64) -> Bits {
        let count = u64::BITS - top.leading_zeros();
        if count == 0 {
            return NO_BITS;
        }
        let first_open = self.used.iter().take_while(|&&used| used == u64::MAX).count();
        let mut places = (first_open..).flat_map(|word| (0..=64 - count).map(move |shift| Bits { word, shift, count }));
        let is_free = |slot: &Bits| self.used.get(slot.word).is_none_or(|used| used & slot.mask() << slot.shift == 0);
        let slot = places.find(is_free).expect("internal error: a new word has no room");
        self.used.resize(self.used.len().max(slot.word + 1), 0);
        self.used[slot.word] |= slot.mask() << slot.shift;
        self.bits = self.bits.max(64 * slot.word + (slot.shift + count) as usize);
        slot
    }

    fn free(&mut self, slot: Bits) {
        if let Some(used) = self.used.get_mut(slot.word) {
            *used &= !(slot.mask() << slot.shift);
        }
    }
}

fn touch(layer: &Layer, from: Bits, to: Bits) -> Touch {
    let placed = |next: u32| if next == DEAD { 0 } else { u64::from(next) << to.shift };
    let mut touch = Touch { from, to_word: to.word, rows: Vec::new(), changes: Vec::new(), effects: Vec::new() };
    for row in layer.rows() {
        touch.rows.push(placed(row[0].next));
        let allowed =
            |edges: &[Edge]| edges.iter().rev().fold(0, |mask, edge| mask << 1 | u64::from(edge.next != DEAD));
        touch.rows.extend(row.chunks(64).map(allowed));
        touch
            .changes
            .extend(row.iter().map(|edge| if edge.next == DEAD { 0 } else { placed(edge.next) ^ placed(row[0].next) }));
    }
    if layer.edges.iter().any(|edge| edge.label != 0) {
        touch.effects = layer.edges.iter().map(|edge| edge.label as u32).collect();
    }
    touch
}

fn note_departures(step: &mut Step) {
    let count = step.options.len();
    step.departures = vec![Vec::new(); count];
    for (touch, number) in step.touches.iter().zip(0..) {
        let departs = |option: &usize| touch.changes[*option..].iter().step_by(count).any(|&change| change != 0);
        (0..count).filter(departs).for_each(|option| step.departures[option].push(number));
    }
}

impl Machine {
    /// Takes its slots, and gives each of its steps its events.
    fn lay_out(&self, span: Span, allocator: &mut Allocator, steps: &mut [Step]) -> Holding {
        let slots: Vec<Bits> = (0..self.slots).map(|_| allocator.take(self.top as u64)).collect();
        let closed = allocator.take(1);
        for of_step in self.events.chunk_by(|a, b| a.0 == b.0) {
            let events = of_step.iter().map(|own| own.1.clone()).collect();
            steps[of_step[0].0 as usize].frontiers.push(Frontier { slots: slots.clone(), closed, events });
        }
        let steps = self.events[0].0..self.events[self.events.len() - 1].0;
        Holding { slots: [slots, vec![closed]].concat(), steps, spans: vec![span] }
    }
}

impl Counter {
    /// For each of its steps.
    fn counts(&self, counter: usize, slot: Bits) -> impl Iterator<Item = (u32, Count)> {
        let mut left: i64 = self.gains.iter().map(|&(_, gain)| gain).sum();
        self.gains.iter().enumerate().map(move |(place, &(step, gain))| {
            left -= gain;
            let held = if place + 1 == self.gains.len() { 0 } else { self.least };
            let viable = (self.least - left, self.top);
            (step, Count { counter, slot, viable, safe: (self.least, self.top - left), held })
        })
    }

    fn steps(&self) -> Range<u32> {
        self.gains[0].0..self.gains[self.gains.len() - 1].0
    }
}

impl Draft {
    pub fn sweep(&self, settled: &[u32]) -> (Sweep, Vec<Holding>) {
        let mut steps: Vec<Step> =
            self.steps.iter().map(|options| Step { options: options.clone(), ..Step::default() }).collect();
        let mut layers = vec![Vec::new(); steps.len()];
        for (number, member) in self.members.iter().enumerate() {
            for (place, layer) in member.automaton.0.iter().enumerate() {
                layers[layer.position as usize].push((number, place));
            }
        }
        let mut starting = vec![Vec::new(); steps.len()];
        for (number, counter) in self.counters.iter().enumerate().skip(self.tallies) {
            starting[counter.steps().start as usize].push(number);
        }
        let mut ending = vec![Vec::new(); steps.len()];
        let mut allocator = Allocator::default();
        let mut held = vec![NO_BITS; self.members.len()];
        let mut holdings = Vec::new();
        for (step, own) in layers.iter_mut().enumerate() {
            own.iter().for_each(|&(number, _)| allocator.free(held[number]));
            let first_lasting = holdings.len();
            for &number in &starting[step] {
                let counter = &self.counters[number];
                let slot = allocator.take(counter.top as u64);
                counter.counts(number, slot).for_each(|(step, count)| steps[step as usize].counts.push(count));
                holdings.push(Holding { slots: vec![slot], steps: counter.steps(), spans: vec![counter.span] });
            }
            for (machine, span) in self.machines.iter().filter(|(machine, _)| machine.events[0].0 as usize == step) {
                holdings.push(machine.lay_out(*span, &mut allocator, &mut steps));
            }
            for holding in &holdings[first_lasting..] {
                ending[holding.steps.end as usize].extend(&holding.slots);
            }
            own.sort_by_key(|&(number, place)| std::cmp::Reverse(self.members[number].automaton.width_after(place)));
            for &(number, place) in own.iter() {
                let member = &self.members[number];
                let to = allocator.take(member.automaton.width_after(place) as u64 - 1);
                let from = std::mem::replace(&mut held[number], to);
                steps[step].touches.push(touch(&member.automaton.0[place], from, to));
                if let Some(next) = member.automaton.0.get(place + 1) {
                    holdings.push(Holding {
                        slots: vec![to],
                        steps: step as u32..next.position,
                        spans: member.spans.clone(),
                    });
                }
            }
            // These are still read in this step, so only the next may have their bits.
            ending[step].iter().for_each(|&slot| allocator.free(slot));
        }
        steps.iter_mut().for_each(note_departures);
        let sweep = Sweep {
            bits: allocator.bits,
            steps,
            effects: self.effects.all.clone(),
            tallies: self.counters[..self.tallies].iter().map(|tally| (tally.least, tally.top)).collect(),
            counters: self.counters.len(),
            settled: settled.to_vec(),
        };
        (sweep, holdings)
    }

    /// For the layer after each step, about the most bits that its states can need. That is what the open automata can hold, or
    /// else all the choices that they have read.
    pub fn ceilings(&self) -> Vec<f64> {
        let mut changes = vec![[0.0; 2]; self.steps.len()];
        let mut needed_until: Vec<u32> = (0..self.steps.len() as u32).collect();
        let mut hold = |steps: Range<u32>, bits: f64, until: u32| {
            changes[steps.start as usize][0] += bits;
            changes[steps.end as usize][0] -= bits;
            needed_until[steps.start as usize] = until.max(needed_until[steps.start as usize]);
        };
        for layers in self.members.iter().map(|member| &member.automaton.0) {
            layers.windows(2).for_each(|pair| {
                hold(pair[0].position..pair[1].position, bits(pair[1].nodes()), layers[layers.len() - 1].position)
            });
        }
        for counter in &self.counters[self.tallies..] {
            counter
                .gains
                .windows(2)
                .for_each(|pair| hold(pair[0].0..pair[1].0, bits(counter.top as usize + 1), counter.steps().end));
        }
        for (machine, _) in &self.machines {
            let last = machine.events[machine.events.len() - 1].0;
            machine.events.windows(2).for_each(|pair| hold(pair[0].0..pair[1].0, pair[0].2, last));
        }
        for (step, options) in self.steps.iter().enumerate() {
            changes[step][1] += bits(options.len());
            changes[needed_until[step] as usize][1] -= bits(options.len());
        }
        lesser_totals(&changes).collect()
    }
}
