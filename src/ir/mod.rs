//! The typed program that the checker produces, and that is then evaluated or compiled.
//!
//! Names are resolved to indices, and operators to the [`Op`](crate::value::Op) for their operands' types.

mod builtins;
mod code;
mod domain;
mod ids;
mod print;
mod questions;
mod reach;
mod types;

pub use builtins::{BUILTINS, Builtin};
pub use code::{Access, Assignment, Choice, Expr, Fold, Kind, Pattern, Root, Rounding, Slot};
pub use domain::{Bounds, Domain};
pub use ids::{Each, EnumId, FunctionId, GlobalId, Id, ModelId, SiteId};
pub use questions::{Member, Question};
pub use reach::Reach;
pub use types::{Facet, Type};

use crate::base::diagnostic::Fault;
use crate::base::source::{Sources, Span};
use crate::contract::Task;
use crate::value::Value;
use std::sync::Arc;

#[derive(Default)]
pub struct Program {
    pub sources: Sources,
    pub doc: String,
    pub globals: Each<GlobalId, Global>,
    pub functions: Each<FunctionId, Function>,
    pub models: Each<ModelId, Model>,
    pub enums: Each<EnumId, Enum>,
    pub requirements: Vec<Body>,
    pub tests: Vec<Test>,
    /// What each [`Type::Variable`] turned out to be.
    pub inferred: Vec<Option<Type>>,
    /// What the checker has found odd in the main file.
    pub warnings: Vec<Fault>,
    pub origin: Option<Origin>,
}

/// Makes the same program again, for another thread, unless that has too little stack.
pub type Origin = Arc<dyn Fn() -> Option<Program> + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    Parameter,
    Ask,
    Let,
    /// Shadowed by the file that uses it, or a step towards the names of a tuple pattern.
    #[default]
    Hidden,
}

#[derive(Default)]
pub struct Global {
    pub name: String,
    pub doc: String,
    pub role: Role,
    pub ty: Type,
    pub body: Body,
}

/// An expression with the number of local variables that it needs.
#[derive(Default)]
pub struct Body {
    pub expr: Expr,
    pub slots: usize,
    /// Among rules, the name and type in each slot.
    pub variables: Vec<(String, Type)>,
}

impl Body {
    /// Of a schedule that is one loop: its pattern unless nothing reads that, its values and its body.
    pub fn only_loop(&self) -> Option<(Option<&Pattern>, &[Expr; 2])> {
        let Kind::Block(lines) = &self.expr.kind else { return None };
        match &lines[..] {
            [Expr { kind: Kind::For(pattern, parts), .. }] => Some((Some(pattern), parts)),
            [Expr { kind: Kind::Repeat(parts), .. }] => Some((None, parts)),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The arguments, which fill the first slots.
    pub formals: Vec<(String, Type)>,
    /// Where each is declared.
    pub formal_spans: Vec<Span>,
    pub result: Type,
    pub body: Body,
    /// For a `memo fn`, a tuple of its arguments' domains.
    pub memo: Option<Bounds>,
    /// Whether it is a model's helper, which may use the fields.
    pub helper: bool,
    pub effects: Effects,
}

/// What a piece of a transition does besides computing a value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads_fields: bool,
    pub asks_mover: bool,
    /// Whether it changes a field, may drop the branch, or does any of the five below.
    pub acts: bool,
    pub chooses: bool,
    pub rolls: bool,
    pub scores: bool,
    pub marks: bool,
    /// The widest kind of number that it weighs by.
    pub weighs: Option<Weighing>,
}

impl Effects {
    pub fn include(&mut self, other: Effects) {
        self.reads_fields |= other.reads_fields;
        self.asks_mover |= other.asks_mover;
        self.acts |= other.acts;
        self.chooses |= other.chooses;
        self.rolls |= other.rolls;
        self.scores |= other.scores;
        self.marks |= other.marks;
        self.weighs = self.weighs.max(other.weighs);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weighing {
    Integers,
    Ratios,
    Floats,
}

/// `weigh x` is a mark of this and `x`, so that whatever runs a transition can carry it. No source can have its first character.
pub const FACTOR: &str = "\u{1}weigh";

/// The number that a mark multiplies the run's weight by, unless it is one of the user's own.
pub fn as_factor(mark: &Value) -> Option<&Value> {
    // A `Value::SmallTuple` has no string in it.
    let Value::Tuple(parts) = mark else { return None };
    match &parts[..] {
        [tag, factor] if tag.as_str() == FACTOR => Some(factor),
        _ => None,
    }
}

pub struct Enum {
    pub name: String,
    pub constants: Vec<String>,
}

pub struct Test {
    pub slow: bool,
    pub span: Span,
    pub condition: Body,
    pub settings: Vec<(GlobalId, Body)>,
}

#[derive(Default)]
pub struct Model {
    pub name: String,
    /// Of its name.
    pub span: Span,
    pub formals: Vec<(String, Type)>,
    /// The model's own `let`s and `require`s. Their values follow the arguments as [`Kind::Constant`]s.
    pub constants: Vec<Body>,
    pub fields: Vec<Field>,
    /// For a sweep, the code whose [`Kind::Step`]s give the order of the steps.
    pub schedule: Body,
    pub steps: Vec<Step>,
    pub moves: Vec<Move>,
    /// Each starts by choosing which image to make.
    pub symmetries: Vec<Body>,
    pub goal: Option<Body>,
    pub estimate: Option<Estimate>,
    /// Each field with `prefer`, and whether less of it is better.
    pub preferences: Vec<(usize, bool)>,
    pub game: Option<Game>,
    /// With rules, the fields are the unknowns, and the one step tests their values.
    pub rules: Option<Rules>,
    pub sites: Each<SiteId, Site>,
    pub mark_type: Type,
    pub effects: Effects,
}

impl Model {
    pub fn is_sweep(&self) -> bool {
        self.moves.is_empty()
    }

    /// The word that declares one of its fields.
    pub fn keyword_of(&self, field: &Field) -> &'static str {
        match (&self.rules, field.tally) {
            (Some(_), _) => "unknown",
            (None, true) => "tally",
            (None, false) => "state",
        }
    }

    /// Whether it has a `start` block, which is then its last move.
    pub fn has_opening(&self) -> bool {
        self.fields.last().is_some_and(Field::is_hidden)
    }

    /// Whether the `start` block has still to be done.
    pub fn is_before_start(&self, state: &[Value]) -> bool {
        self.has_opening() && state.last().is_some_and(|has_begun| !has_begun.is_true())
    }

    /// The code of a probe, if the model has that clause.
    pub fn probe(&self, task: Task) -> Option<&Body> {
        match task {
            Task::Goal => self.goal.as_ref(),
            Task::Estimate => self.estimate.as_ref().map(|estimate| &estimate.bound),
            Task::FineEstimate => self.estimate.as_ref()?.fine.as_ref(),
            Task::Judge => self.game.as_ref().map(|game| &game.judge),
            Task::Step(_) | Task::Moves | Task::Images => None,
        }
    }
}

#[derive(Default)]
pub struct Rules {
    /// The model's `let`s that read unknowns. Their values follow the unknowns as [`Kind::Field`]s.
    pub definitions: Vec<Body>,
}

pub struct Field {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub tally: bool,
    pub bounds: Bounds,
    pub start: Option<Body>,
}

/// The name of the field that a `start` block sets, which is a model's last.
pub const BEGUN: &str = "(started)";

impl Field {
    pub fn is_hidden(&self) -> bool {
        self.name == BEGUN
    }
}

pub struct Step {
    pub body: Body,
    /// The schedule's variables that the body reads.
    pub captures: Vec<Slot>,
    /// Their names and types, for messages.
    pub labels: Vec<(String, Type)>,
}

pub struct Move {
    pub name: String,
    pub arguments: Vec<SiteId>,
    /// Starts by choosing the arguments.
    pub body: Body,
}

pub struct Estimate {
    pub at_least: bool,
    pub bound: Body,
    /// The same without its rounding, if it has any.
    pub fine: Option<Body>,
}

pub struct Game {
    pub players: EnumId,
    /// Gives the player to move.
    pub turn: Body,
    /// Gives the code of a `Verdict`.
    pub judge: Body,
    pub has_endings: bool,
}

pub struct Site {
    pub label: String,
    pub ty: Type,
    /// The names that its pattern binds, each with its path through the chosen tuple.
    pub names: Vec<(String, Vec<usize>, Type)>,
}
