//! All that an algorithm on layers has between two steps, and so all that a checkpoint holds.

use crate::engine::store::layer::Layer;
use dashu_int::{IBig, UBig};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// It changes only straight after an exchange, with nothing that can fail in between. So whenever the work is stopped,
/// every process has the same stage, and can go on from it.
pub struct Stage {
    pub facts: StageFacts,
    pub current: Layer,
    /// The layers that the way forward has kept, from the start on.
    pub behind: Vec<Layer>,
    /// Those that the way back has kept, from the end on.
    pub ahead: Vec<Layer>,
    /// After how many steps this process last told the observer of a whole table. No checkpoint holds this.
    pub reported: Option<u128>,
}

/// What every process knows. An algorithm leaves what it doesn't need as it is.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StageFacts {
    /// The steps taken forward, or in a graph the distances found.
    pub taken: u128,
    /// Whether there is no more to find going forward.
    pub is_at_end: bool,
    /// Whether the way back has begun.
    pub has_turned: bool,
    /// The number of states in each layer so far.
    pub sizes: Vec<usize>,
    pub terms: Vec<UBig>,
    /// The same with weights: a numerator and its denominator, and the words of a float.
    pub weighed_terms: Vec<((IBig, UBig), [u64; 4])>,
    /// That of all the current layer's weights, if they are ratios.
    pub denominator: Option<UBig>,
    /// If the layers are kept: what each step has multiplied that by.
    pub multiples: Vec<UBig>,
    /// Whether the way back has met a factor below zero.
    pub has_negative_weight: bool,
    /// For each layer of a graph: which numbers of one-bits, modulo 64, its keys have.
    pub ones: Vec<u64>,
    /// Whether an edge has led back to a state that was found before.
    pub has_met_again: bool,
    pub has_met_goal: bool,
    /// That of the best runs.
    pub cost: Option<i64>,
    /// How often the runs have each mark, or each score of an edge.
    pub uses: BTreeMap<u64, UBig>,
    /// The same with weights: a numerator, and the words of a float.
    pub weighed_uses: BTreeMap<u64, (IBig, [u64; 4])>,
    /// In a game that is solved in rounds: the positions with a value, and whether the latest round added none.
    pub decided: u64,
    pub is_settled: bool,
}

impl Stage {
    pub fn at(current: Layer) -> Stage {
        Stage { facts: StageFacts::default(), current, behind: Vec::new(), ahead: Vec::new(), reported: None }
    }

    /// The current layer, those behind, and those ahead.
    pub(super) fn layers_mut(&mut self) -> impl Iterator<Item = &mut Layer> {
        std::iter::once(&mut self.current).chain(&mut self.behind).chain(&mut self.ahead)
    }
}
