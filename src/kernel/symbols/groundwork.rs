//! What the evaluator works out for the compiler ahead of any run, and how much of that is allowed.
//!
//! One lowering has one allowance of fuel. Each constant or table may take a share of what is left,
//! so that a costly one never starves those after it. What doesn't fit becomes a place where native
//! code gives up. If runs do come there, the evaluator's work on them earns a larger allowance.

use super::set_tables::SetTable;
use super::table::{Axis, Recipe, Same, Table};
use crate::base::diagnostic::Outcome;
use crate::base::source::Span;
use crate::eval::Evaluator;
use crate::value::Value;
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// When the cache holds more cases than this, it starts afresh.
const CACHED_CASES: usize = 1 << 25;
/// What keeping a table costs, in cases, however small it is.
const TABLE_OVERHEAD: usize = 1024;
/// A constant or a table gets this part of the allowance that is left, and a case this part of its table's.
const SHARE: u64 = 4;
/// Fuel that is always granted, for the small operations that most constants are.
const TRIFLE: u64 = 64;

/// What a lowering draws on.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub evaluator: &'a Evaluator,
    pub groundwork: &'a Groundwork,
    /// Whether the checked interpreter takes the place of machine code.
    pub is_interpreted: bool,
    /// Whether an edge's marks are its choices, each a site and a value, and not those that the model makes.
    pub marks_choices: bool,
    /// The fuel that it may spend on values that no run has asked for yet.
    pub allowance: u64,
}

/// What the lowerings of one evaluator share, over all steps and instances.
#[derive(Default)]
pub struct Groundwork {
    tables: RefCell<HashMap<(Recipe, Axis), Rc<Table>, ahash::RandomState>>,
    set_tables: RefCell<HashMap<Same, Option<Rc<SetTable>>, ahash::RandomState>>,
    cases: Cell<usize>,
    shortfalls: RefCell<HashMap<Span, Shortfall>>,
}

/// How often the code at one place has been too costly. Its share halves each time, so that
/// trying it for a thousand steps costs no more than trying it twice.
#[derive(Clone, Copy)]
struct Shortfall {
    allowance: u64,
    times: u32,
}

pub struct Allowance<'a> {
    surroundings: Surroundings<'a>,
    left: Cell<u64>,
    fell_short: Cell<bool>,
}

/// Shares out the fuel of one table between its cases.
pub struct Cases<'a> {
    allowance: &'a Allowance<'a>,
    span: Span,
    fuel: u64,
    cases_left: u64,
    fell_short: bool,
}

impl<'a> Allowance<'a> {
    pub fn new(surroundings: Surroundings<'a>) -> Self {
        Allowance { surroundings, left: Cell::new(surroundings.allowance), fell_short: Cell::new(false) }
    }

    pub fn has_fallen_short(&self) -> bool {
        self.fell_short.get()
    }

    /// Whether an earlier allowance was so much smaller that what it fell short of is worth another try.
    fn has_outgrown(&self, earlier: u64) -> bool {
        self.surroundings.allowance >= earlier.saturating_mul(2)
    }

    fn shortfall(&self, span: Span) -> Shortfall {
        let earlier = self.surroundings.groundwork.shortfalls.borrow().get(&span).copied();
        earlier
            .filter(|earlier| !self.has_outgrown(earlier.allowance))
            .unwrap_or(Shortfall { allowance: self.surroundings.allowance, times: 0 })
    }

    fn share(&self, span: Span) -> u64 {
        (self.left.get() / SHARE).unbounded_shr(self.shortfall(span).times)
    }

    fn fall_short(&self, span: Span) {
        let mut shortfall = self.shortfall(span);
        shortfall.times += 1;
        self.surroundings.groundwork.shortfalls.borrow_mut().insert(span, shortfall);
        self.fell_short.set(true);
    }

    /// Gives the result, or `None` if `fuel` was too little, and what was spent.
    fn attempt<T>(&self, fuel: u64, compute: impl FnOnce() -> Outcome<T>) -> (Option<Outcome<T>>, u64) {
        let speculation = self.surroundings.evaluator.fuel.speculate(fuel.max(TRIFLE), compute);
        self.left.set(self.left.get().saturating_sub(speculation.spent));
        (speculation.result, speculation.spent)
    }

    /// Works out the value of the code at `span`, unless that is too costly.
    pub fn value<T>(&self, span: Span, compute: impl FnOnce() -> Outcome<T>) -> Option<Outcome<T>> {
        let (result, _) = self.attempt(self.share(span), compute);
        if result.is_none() {
            self.fall_short(span);
        }
        result
    }

    pub fn cases(&'a self, span: Span, count: usize) -> Cases<'a> {
        Cases { allowance: self, span, fuel: self.share(span), cases_left: count as u64, fell_short: false }
    }

    /// A table made before, unless it is incomplete and could now be bettered.
    pub fn recall(&self, recipe: Recipe, axis: &Axis) -> Option<Rc<Table>> {
        let table = self.surroundings.groundwork.tables.borrow().get(&(recipe, axis.clone()))?.clone();
        match table.cut_short_at {
            Some(earlier) if self.has_outgrown(earlier) => return None,
            Some(_) => self.fell_short.set(true),
            None => {}
        }
        Some(table)
    }

    pub fn remember(&self, recipe: Recipe, axis: Axis, table: Rc<Table>) {
        self.make_room(axis.size());
        self.surroundings.groundwork.tables.borrow_mut().insert((recipe, axis), table);
    }

    /// That of a set or of a list of them, made once.
    pub fn set_table(&self, sets: &Value, make: impl FnOnce() -> Option<SetTable>) -> Option<Rc<SetTable>> {
        let tables = &self.surroundings.groundwork.set_tables;
        if let Some(table) = tables.borrow().get(&Same(sets.clone())) {
            return table.clone();
        }
        let table = make().map(Rc::new);
        self.make_room(table.as_ref().map_or(0, |table| table.words()));
        tables.borrow_mut().insert(Same(sets.clone()), table.clone());
        table
    }

    fn make_room(&self, cases: usize) {
        let groundwork = self.surroundings.groundwork;
        groundwork.cases.set(groundwork.cases.get() + cases + TABLE_OVERHEAD);
        if groundwork.cases.get() > CACHED_CASES {
            groundwork.cases.set(0);
            groundwork.tables.take();
            groundwork.set_tables.take();
        }
    }
}

impl Cases<'_> {
    /// Once a case has been too costly, the others get equal shares.
    pub fn next<T>(&mut self, compute: impl FnOnce() -> Outcome<T>) -> Option<Outcome<T>> {
        let share = self.fuel / if self.fell_short { self.cases_left } else { SHARE };
        let (result, spent) = self.allowance.attempt(share, compute);
        self.fuel = self.fuel.saturating_sub(spent);
        self.cases_left -= 1;
        self.fell_short |= result.is_none();
        result
    }

    /// The allowance in force, if any case was too costly for it.
    pub fn finish(self) -> Option<u64> {
        self.fell_short.then(|| {
            self.allowance.fall_short(self.span);
            self.allowance.surroundings.allowance
        })
    }
}
