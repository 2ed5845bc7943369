//! One branch of a transition: the fields so far, and the trail of choices that it follows.
//!
//! The evaluator runs each branch from the top of the body. General code leaves a [`Landmark`] before a choice,
//! and the branches that differ only after it start from there.

use super::Instance;
use crate::base::source::Span;
use crate::ir::{Id, SiteId};
use crate::value::{Items, NOTHING, Value};
use dashu_ratio::RBig;
use smallvec::SmallVec;

pub struct Branch<'b> {
    pub(super) instance: &'b Instance,
    pub(super) source: &'b [Value],
    /// The number of the move, or of the step as written.
    number: usize,
    pub fields: Vec<Value>,
    pub score: Value,
    pub marks: Vec<Value>,
    pub chance: Option<RBig>,
    pub dropped_at: Option<Span>,
    pub(super) mover: Option<Value>,
    pub(super) trail: Vec<Fork>,
    /// How much of the trail this run of the body has followed.
    pub(super) followed: usize,
    pub(super) opened_roll: bool,
    /// How many more dropped branches general code may pass over without returning.
    pub(super) skips_left: u32,
    /// Choices that a replay dictates, each a site and a value.
    pub(super) dictated: &'b [Value],
    visits: SmallVec<[Visit; 2]>,
    /// For each visit, the fields and then the variables.
    saved: Vec<Value>,
}

/// A place in a transition's general code at which a branch can start.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Landmark(pub usize);

impl Landmark {
    pub const TOP: Landmark = Landmark(0);
}

/// How the branch stood at a landmark.
struct Visit {
    landmark: Landmark,
    followed: usize,
    score: Value,
    marks: usize,
    chance: Option<RBig>,
    /// Where its values start in `saved`.
    first_saved: usize,
}

pub(super) struct Fork {
    pub site: SiteId,
    pub roll: bool,
    pub options: Options,
    pub count: usize,
    pub taken: usize,
    /// One for each option; without them the options are equally likely.
    pub chances: Vec<RBig>,
}

pub(super) enum Options {
    From(i64),
    Listed(Items),
}

impl Fork {
    #[inline]
    pub fn value(&self) -> Value {
        match &self.options {
            Options::From(first) => Value::Int(first + self.taken as i64),
            Options::Listed(values) => values[self.taken].clone(),
        }
    }

    /// Leaves only `value` to take, if it is an option.
    pub fn narrow(&mut self, value: &Value) -> Option<()> {
        self.taken = match &self.options {
            Options::From(first) => {
                usize::try_from(value.small()?.checked_sub(*first)?).ok().filter(|&place| place < self.count)?
            }
            Options::Listed(values) => values.iter().position(|option| option == value)?,
        };
        self.count = self.taken + 1;
        Some(())
    }
}

impl<'b> Branch<'b> {
    pub(super) fn new(instance: &'b Instance, source: &'b [Value], number: usize, dictated: &'b [Value]) -> Self {
        Branch {
            instance,
            source,
            number,
            fields: source.to_vec(),
            score: NOTHING,
            marks: Vec::new(),
            chance: None,
            dropped_at: None,
            mover: None,
            trail: Vec::new(),
            followed: 0,
            opened_roll: false,
            skips_left: 0,
            dictated,
            visits: SmallVec::new(),
            saved: Vec::new(),
        }
    }

    /// The move as a value: its number, and each choice's site and value.
    pub fn as_move(&self) -> Value {
        self.move_of(&self.trail)
    }

    /// The move without what the dice gave.
    pub fn as_decision(&self) -> Value {
        self.move_of(&self.trail[..self.trail.iter().take_while(|fork| !fork.roll).count()])
    }

    fn move_of(&self, forks: &[Fork]) -> Value {
        Value::tuple([
            self.number.into(),
            Value::list(forks.iter().map(|fork| Value::tuple([fork.site.place().into(), fork.value()]))),
        ])
    }

    /// Keeps all that a later branch needs to start from here.
    #[cfg(not(target_family = "wasm"))]
    pub fn visit(&mut self, landmark: Landmark, locals: &[Value]) {
        self.visits.push(Visit {
            landmark,
            followed: self.followed,
            score: self.score.clone(),
            marks: self.marks.len(),
            chance: self.chance.clone(),
            first_saved: self.saved.len(),
        });
        self.saved.extend(self.fields.iter().chain(locals).map(Value::copy));
    }

    /// After a drop, moves on to the next option of the last choice, if nobody need hear of that and there is a
    /// landmark to start from. It is never [`Landmark::TOP`], and on `None` nothing has changed.
    #[inline]
    #[cfg(not(target_family = "wasm"))]
    pub fn skip(&mut self, locals: &mut [Value]) -> Option<Landmark> {
        let has_option = self.trail.last().is_some_and(|fork| fork.taken + 1 < fork.count);
        let has_landmark = self.visits.first().is_some_and(|visit| visit.followed < self.trail.len());
        if !has_option || !has_landmark || self.opened_roll {
            return None;
        }
        self.skips_left = self.skips_left.checked_sub(1)?;
        self.backtrack(locals)
    }

    /// Moves on to the next branch, if there is one, and tells where it starts.
    #[inline(always)]
    pub(super) fn backtrack(&mut self, locals: &mut [Value]) -> Option<Landmark> {
        while self.trail.last().is_some_and(|fork| fork.taken + 1 >= fork.count) {
            self.trail.pop();
        }
        self.trail.last_mut()?.taken += 1;
        self.opened_roll = false;
        while let Some(visit) = self.visits.last().filter(|visit| visit.followed >= self.trail.len()) {
            self.saved.truncate(visit.first_saved);
            self.visits.pop();
        }
        let Some(visit) = self.visits.last() else {
            restore(&mut self.fields, self.source);
            self.marks.clear();
            self.score = NOTHING;
            self.chance = None;
            self.followed = 0;
            return Some(Landmark::TOP);
        };
        let (fields, variables) = self.saved[visit.first_saved..].split_at(self.fields.len());
        restore(&mut self.fields, fields);
        restore(locals, variables);
        self.marks.truncate(visit.marks);
        self.score.assign(visit.score.copy());
        if self.chance.is_some() {
            self.chance.clone_from(&visit.chance);
        }
        self.followed = visit.followed;
        Some(visit.landmark)
    }
}

#[inline(always)]
fn restore(values: &mut [Value], saved: &[Value]) {
    for (value, saved) in values.iter_mut().zip(saved) {
        if saved.address().is_none() || saved.address() != value.address() {
            value.assign(saved.copy());
        }
    }
}
