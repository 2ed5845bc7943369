//! The derived sweep: tables that say, for each step, what each option does to each open automaton.
//!
//! A folder keeps these beside a checkpoint, as a later release may derive others. So their form is part of its format.

mod expand;
mod frontier;
mod patterns;

pub use expand::{Expansion, Tallies};
pub use frontier::{Event, Frontier, Literal};
pub use patterns::{Patterns, Slots};

use super::terms::Variable;
use crate::layout::{Bits, Domain, Layout};
use serde::{Deserialize, Serialize};

/// A declared variable, and its value.
pub type Setting = (Variable, u32);

#[derive(Serialize, Deserialize)]
pub struct Sweep {
    /// Those of a key, without the tallies.
    pub bits: usize,
    pub steps: Vec<Step>,
    /// The first does nothing.
    pub effects: Vec<Effect>,
    /// The least that each may end at, and its top. They are the first counters.
    pub tallies: Vec<(i64, i64)>,
    pub counters: usize,
    /// The value of each declared variable, unless a step says otherwise.
    pub settled: Vec<u32>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Effect {
    pub score: i64,
    /// What it adds to each of these counters, which are in order.
    pub amounts: Vec<(u32, i64)>,
    pub marks: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Step {
    /// What each option says.
    pub options: Vec<Vec<Setting>>,
    pub touches: Vec<Touch>,
    /// For each option, the touches that it takes to other nodes than the first option does.
    pub departures: Vec<Vec<u32>>,
    pub counts: Vec<Count>,
    pub frontiers: Vec<Frontier>,
}

/// One layer of an automaton. It reads its node from one slot of the key, and writes the next to another.
#[derive(Serialize, Deserialize)]
pub struct Touch {
    pub from: Bits,
    pub to_word: usize,
    /// For each node: the next one under the first option, in its place in the word, and then a bit for each option that is allowed.
    pub rows: Vec<u64>,
    /// For each node and option: the bits in which its next node differs from that.
    pub changes: Vec<u64>,
    /// For each node and option, unless none has one.
    pub effects: Vec<u32>,
}

/// A step's part in a counter that is in the key.
#[derive(Serialize, Deserialize)]
pub struct Count {
    pub counter: usize,
    pub slot: Bits,
    /// The values that can still end well. Both ends are included.
    pub viable: (i64, i64),
    /// Those that are sure to, and so are all held as `held`.
    pub safe: (i64, i64),
    pub held: i64,
}

impl Effect {
    pub fn plus(&self, other: &Effect) -> Effect {
        let mut amounts = [&self.amounts[..], &other.amounts].concat();
        amounts.sort_unstable();
        let amounts =
            amounts.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|own| own.1).sum())).collect();
        let mut marks = [&self.marks[..], &other.marks].concat();
        marks.sort_unstable();
        Effect { score: self.score + other.score, amounts, marks }
    }
}

impl Sweep {
    /// That of rules which never hold.
    pub fn without_runs() -> Sweep {
        let steps = vec![Step::default()];
        Sweep { bits: 0, steps, effects: Vec::new(), tallies: Vec::new(), counters: 0, settled: Vec::new() }
    }

    /// Words in a key, without the tallies.
    pub fn width(&self) -> usize {
        self.bits.div_ceil(64).max(1)
    }

    /// A field for each word of the key, and one for each tally.
    pub fn layout(&self) -> Layout {
        let word = |word: usize| match self.bits - 64 * word {
            bits @ ..64 => Domain::Range { low: 0, high: ((1u64 << bits) - 1) as i64 },
            _ => Domain::Range { low: i64::MIN, high: i64::MAX },
        };
        let tallies = self.tallies.iter().map(|&(_, high)| Domain::Range { low: 0, high });
        Layout::new((0..self.width()).map(word).chain(tallies).collect(), |field| field >= self.width())
    }

    /// What no step's score, times `sign`, is below.
    pub fn least_cost(&self, sign: i64) -> i64 {
        let of_touch = |touch: &Touch| {
            touch.effects.iter().map(|&effect| self.effects[effect as usize].score * sign).fold(0, i64::min)
        };
        self.steps.iter().map(|step| step.touches.iter().map(of_touch).sum()).fold(0, i64::min)
    }
}
