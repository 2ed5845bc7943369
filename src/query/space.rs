//! The facts of a model instance that the engine needs, for one kind of question.

use super::promises::tallies::{self, Stakes};
use crate::base::diagnostic::Outcome;
use crate::contract::{Digit, Ending, Methods, Preference, Schedule, Space, Wants};
use crate::eval::{Evaluator, Instance};
use crate::ir::{Expr, Kind, Model, Program, Root};
use crate::layout::{KeyFormat, LARGEST_BOUND, Place};

/// A dense tally stores every layer, which a sweep this long can't afford.
const DENSE_STEPS: u128 = 1 << 20;
/// With more bits than this, no set of states that fits in memory is dense among the keys.
const SHORT_KEY: u32 = 40;
/// More would put too many states in one shard.
const LOOSE_BITS: u32 = 7;

/// The columns of edges, and the kind of key, that a question needs. Without `chances`, a `roll` is a plain branch.
#[derive(Clone, Copy)]
pub struct Needs {
    pub scores: bool,
    pub chances: bool,
    pub marks: bool,
    /// The tallies may be lanes.
    pub lanes: bool,
    pub preferences: bool,
    /// The score so far is the key's last word.
    pub score_in_key: bool,
    /// With that: the score past which no run is followed. No score may be negative.
    pub most_score: Option<i64>,
    pub past_goal: bool,
    /// The answer depends on the order of the keys, so they must be those of the declared layout.
    pub keeps_layout: bool,
    /// Weights must meet in one order, whatever the threads.
    pub keeps_order: bool,
    pub stakes: Stakes,
}

impl Needs {
    pub const PLAIN: Needs = Needs {
        scores: false,
        chances: false,
        marks: false,
        lanes: false,
        preferences: false,
        score_in_key: false,
        most_score: None,
        past_goal: false,
        keeps_layout: false,
        keeps_order: false,
        stakes: Stakes::Goal,
    };
    pub const SCORES: Needs = Needs { scores: true, ..Needs::PLAIN };
    pub const MARKS: Needs = Needs { marks: true, ..Needs::PLAIN };
    pub const CHANCES: Needs = Needs { chances: true, ..Needs::PLAIN };

    pub fn key_format(self, evaluator: &Evaluator, instance: &Instance) -> Outcome<KeyFormat> {
        let model = &evaluator.program.models[instance.model];
        let mut format = match self.lanes.then(|| dense_format(instance, model)).flatten() {
            Some(format) => format,
            None if self.score_in_key => KeyFormat::with_score(&instance.layout, self.most_score),
            None => KeyFormat::whole(&instance.layout),
        };
        format.capped = tallies::unwatched(evaluator, instance)?;
        Ok(format)
    }

    pub fn wants(self, format: &KeyFormat) -> Wants {
        Wants { scores: self.scores, shifts: format.lanes().is_some(), chances: self.chances, marks: self.marks }
    }

    pub fn space<'a>(
        self,
        program: &Program,
        instance: &'a Instance,
        format: &KeyFormat,
        methods: Methods,
    ) -> Space<'a> {
        let model = &program.models[instance.model];
        let ending = match (&model.game, &model.goal) {
            (Some(_), _) => Ending::Judge,
            (None, Some(_)) if !self.past_goal => Ending::Goal,
            _ if model.rules.is_some() && instance.layout.counters() > 0 => Ending::Goal,
            _ => Ending::Nothing,
        };
        Space {
            start: format.start(&instance.start_key),
            key_bits: (format.width() == 1).then(|| instance.layout.used_bits()).filter(|&bits| bits <= SHORT_KEY),
            digits: digits(instance).filter(|_| format.width() == 1).unwrap_or_default(),
            wants: self.wants(format),
            methods,
            schedule: model.is_sweep().then_some(&instance.schedule),
            ending,
            lanes: format.lanes().cloned(),
            capped: format.capped.iter().rev().copied().collect(),
            loose_bits: if self.keeps_order { 0 } else { loose_bits(program, instance) },
            preferences: if self.preferences { preferences(instance, model) } else { Vec::new() },
        }
    }
}

/// Keys without the tallies, if the model suits that.
pub fn dense_format(instance: &Instance, model: &Model) -> Option<KeyFormat> {
    let has_tally = instance.layout.counters() > 0;
    let suits = model.is_sweep() && has_tally && Schedule::length(&instance.schedule) <= DENSE_STEPS;
    suits.then(|| KeyFormat::with_lanes(&instance.layout))?
}

/// A tally has none, as a state that no run reaches must not be seen to pass its top.
fn digits(instance: &Instance) -> Option<Vec<Digit>> {
    let digit = |place: &Place| match place {
        Place::Number { bits, low, high } => {
            Some(Digit { shift: bits.shift, values: high.abs_diff(*low).checked_add(1)? })
        }
        Place::Listed(bits, items) => Some(Digit { shift: bits.shift, values: items.len() as u64 }),
        Place::Subset { pieces, .. } if let [bits] = pieces[..] => {
            Some(Digit { shift: bits.shift, values: 1u64.checked_shl(bits.count)? })
        }
        _ => None,
    };
    let layout = &instance.layout;
    let mut digits: Vec<Digit> = layout.places.iter().flat_map(Place::leaves).map(digit).collect::<Option<_>>()?;
    digits.retain(|digit| digit.values > 1);
    (layout.counters() == 0).then_some(digits)
}

/// The first few small fields that some step sets anew.
fn loose_bits(program: &Program, instance: &Instance) -> u64 {
    let steps = &program.models[instance.model].steps;
    let is_overwritten = |field: usize| {
        let mut overwrites = |line: &Expr| {
            let Kind::Assign(change) = &line.kind else { return false };
            change.op.is_none() && change.path.is_empty() && matches!(change.root, Root::Field(own) if own == field)
        };
        let helpers = program.functions.iter().filter(|function| function.helper).map(|function| &function.body);
        !steps.is_empty()
            && steps.iter().map(|step| &step.body).chain(helpers).any(|body| body.expr.contains(&mut overwrites))
    };
    let mut loose = 0u64;
    for (field, place) in instance.layout.places.iter().enumerate() {
        if let Place::Number { bits, .. } = place
            && bits.word == 0
            && loose.count_ones() + bits.count <= LOOSE_BITS
            && is_overwritten(field)
        {
            loose |= bits.mask() << bits.shift;
        }
    }
    loose
}

fn preferences(instance: &Instance, model: &Model) -> Vec<Preference> {
    fn add(place: &Place, less: bool, all: &mut Vec<Preference>) {
        match place {
            Place::List(items) | Place::UpTo { items, .. } => items.iter().for_each(|item| add(item, less, all)),
            Place::Number { bits, .. } | Place::AnyInt(bits) => {
                let least_plain = matches!(place, Place::AnyInt(_)).then_some(-LARGEST_BOUND);
                all.push(Preference { word: bits.word, shift: bits.shift, mask: bits.mask(), less, least_plain });
            }
            // A list without bounds has no items in the key.
            _ => {}
        }
    }
    let mut all = Vec::new();
    model.preferences.iter().for_each(|&(field, less)| add(&instance.layout.places[field], less, &mut all));
    all
}
