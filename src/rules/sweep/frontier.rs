//! The frontier method, for the rules that no small automaton can hold. Each open vertex has a slot in the key.
//!
//! For `connected`, the slot of a member has its part's label: one more than the slot of the part's vertex that will leave last.
//! For a loop, it says that the vertex has no edge, or two, or one and which slot is at the far end, as in Knuth's Simpath.

use crate::layout::Bits;
use serde::{Deserialize, Serialize};

const UNMET: u64 = 0;
const PASSED: u64 = 1;
/// The far end's slot is added to this.
const END: u64 = 2;

/// Whether something is there, in each option of the step. If it is empty, that is so in all of them.
pub type Literal = Vec<bool>;

/// Vertices are known by their slots.
#[derive(Clone, Serialize, Deserialize)]
pub enum Event {
    /// Of `connected`: a vertex comes.
    Enter(usize, Literal),
    /// So does an edge. It has the time at which the vertex in each slot will leave.
    Join([usize; 2], Literal, Vec<u32>),
    Leave(usize),
    /// Of a loop: an edge comes.
    Link([usize; 2], Literal),
    /// A vertex has had all its edges.
    Pass(usize),
    /// The last event, with whether the shape must have been closed.
    Finish(bool),
}

/// What one step does to one shape.
#[derive(Serialize, Deserialize)]
pub struct Frontier {
    pub slots: Vec<Bits>,
    /// Set once a whole part has been left behind, or the loop has been made. Nothing more may come then.
    pub closed: Bits,
    pub events: Vec<Event>,
}

#[inline(always)]
pub fn get(key: &[u64], slot: Bits) -> u64 {
    key[slot.word] >> slot.shift & ((1 << slot.count) - 1)
}

#[inline(always)]
pub fn set(key: &mut [u64], slot: Bits, value: u64) {
    key[slot.word] = key[slot.word] & !(((1 << slot.count) - 1) << slot.shift) | value << slot.shift;
}

impl Frontier {
    /// Changes the key, and tells whether the run goes on.
    #[inline(always)]
    pub fn advance(&self, key: &mut [u64], option: usize) -> bool {
        let holds = |literal: &Literal| literal.get(option) != Some(&false);
        self.events.iter().all(|event| match *event {
            Event::Enter(slot, ref literal) if holds(literal) => {
                set(key, self.slots[slot], slot as u64 + 1);
                get(key, self.closed) == 0
            }
            Event::Join(ends, ref literal, ref leaving) if holds(literal) => {
                self.join(key, ends, leaving);
                true
            }
            Event::Link(ends, ref literal) if holds(literal) => self.link(key, ends),
            Event::Enter(..) | Event::Join(..) | Event::Link(..) => true,
            Event::Leave(slot) => {
                let is_last = get(key, self.slots[slot]) == slot as u64 + 1;
                set(key, self.slots[slot], 0);
                !is_last || self.close(key, 1)
            }
            Event::Pass(slot) => {
                let is_end = get(key, self.slots[slot]) >= END;
                set(key, self.slots[slot], UNMET);
                !is_end
            }
            Event::Finish(must_be_closed) => {
                let is_closed = get(key, self.closed) == 1;
                set(key, self.closed, 0);
                is_closed || !must_be_closed
            }
        })
    }

    /// Tells whether no slot has as much as `unfinished`.
    fn close(&self, key: &mut [u64], unfinished: u64) -> bool {
        let is_whole = self.slots.iter().all(|&slot| get(key, slot) < unfinished);
        if is_whole {
            self.slots.iter().for_each(|&slot| set(key, slot, 0));
            set(key, self.closed, 1);
        }
        is_whole
    }

    #[inline(always)]
    fn join(&self, key: &mut [u64], ends: [usize; 2], leaving: &[u32]) {
        let [a, b] = ends.map(|end| get(key, self.slots[end]));
        if a == b || a == 0 || b == 0 {
            return;
        }
        let (lost, kept) = if leaving[a as usize - 1] < leaving[b as usize - 1] { (a, b) } else { (b, a) };
        for &slot in &self.slots {
            key[slot.word] ^= if get(key, slot) == lost { (lost ^ kept) << slot.shift } else { 0 };
        }
    }

    #[inline(always)]
    fn link(&self, key: &mut [u64], ends: [usize; 2]) -> bool {
        let held = ends.map(|end| get(key, self.slots[end]));
        if held.contains(&PASSED) || get(key, self.closed) == 1 || (ends[0] == ends[1] && held[0] != UNMET) {
            return false;
        }
        let far = [0, 1].map(|side| if held[side] == UNMET { ends[side] } else { (held[side] - END) as usize });
        ends.into_iter().for_each(|end| set(key, self.slots[end], PASSED));
        if far[0] == ends[1] {
            return self.close(key, END);
        }
        set(key, self.slots[far[0]], END + far[1] as u64);
        set(key, self.slots[far[1]], END + far[0] as u64);
        true
    }
}
