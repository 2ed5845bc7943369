//! The typed program that the checker produces and both back ends run.
//!
//! Names are resolved to indices, and operators to the [`Op`] for their operands' types.

mod builtins;
mod domain;
mod ids;
mod print;
mod questions;
mod types;

pub use builtins::{BUILTINS, Builtin};
pub use domain::{Bounds, Domain};
pub use ids::{Each, EnumId, FunctionId, GlobalId, Id, ModelId, SiteId};
pub use questions::{Member, Question};
pub use types::{Facet, Type};

use crate::base::source::{Sources, Span};
use crate::contract::Task;
use crate::value::{Op, Value};

pub type Slot = usize;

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
}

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
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The arguments, which fill the first slots.
    pub formals: Vec<(String, Type)>,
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
    pub acts: bool,
    pub chooses: bool,
    pub rolls: bool,
    pub scores: bool,
    pub marks: bool,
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
    pub formals: Vec<(String, Type)>,
    /// The model's own `let`s and `require`s. Their values follow the arguments as [`Kind::Constant`]s.
    pub constants: Vec<Body>,
    pub fields: Vec<Field>,
    /// For a sweep, the code whose [`Kind::Step`]s give the order of the steps.
    pub schedule: Body,
    pub steps: Vec<Step>,
    pub moves: Vec<Move>,
    pub goal: Option<Body>,
    pub estimate: Option<Estimate>,
    /// Each field with `prefer`, and whether less of it is better.
    pub preferences: Vec<(usize, bool)>,
    pub game: Option<Game>,
    pub sites: Each<SiteId, Site>,
    pub mark_type: Type,
    pub effects: Effects,
}

impl Model {
    pub fn is_sweep(&self) -> bool {
        self.moves.is_empty()
    }

    /// The code of a probe, if the model has that clause.
    pub fn probe(&self, task: Task) -> Option<&Body> {
        match task {
            Task::Goal => self.goal.as_ref(),
            Task::Estimate => self.estimate.as_ref().map(|estimate| &estimate.bound),
            Task::Judge => self.game.as_ref().map(|game| &game.judge),
            Task::Step(_) | Task::Moves => None,
        }
    }
}

pub struct Field {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub tally: bool,
    pub in_goal: bool,
    pub bounds: Bounds,
    pub start: Option<Body>,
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

#[derive(Clone, Default)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
    pub ty: Type,
}

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Nothing,
    Literal(Value),
    /// `{}`, which is a set or a map by its type.
    Empty,
    Local(Slot),
    Global(GlobalId),
    /// An argument or `let` of the model.
    Constant(usize),
    Field(usize),
    /// The player to move in the state where the transition began.
    Mover,
    Apply(Op, Vec<Expr>),
    /// The operand as text.
    Show(Box<Expr>),
    /// The operand with floats wherever this expression's type has them.
    Widen(Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Block(Vec<Expr>),
    Bind(Pattern, Box<Expr>),
    Assign(Box<Assignment>),
    /// The values and the body.
    For(Pattern, Box<[Expr; 2]>),
    While(Box<[Expr; 2]>),
    Break,
    Continue,
    Return(Box<Expr>),
    /// Runs loops that feed [`Kind::Yield`]s into a slot, and gives the result.
    Gather(Fold, Slot, Box<Expr>),
    Yield(Fold, Slot, Box<Expr>),
    Call(FunctionId, Vec<Expr>),
    /// Stops with this message.
    Refuse(Box<Expr>),
    Choose(Box<Choice>),
    Require(Box<Expr>),
    Score(Box<Expr>),
    Mark(Box<Expr>),
    Step(usize),
    /// A loop of the schedule whose rounds are all alike: the values and the body.
    Repeat(Box<[Expr; 2]>),
    Instance(ModelId, Vec<Expr>),
    Ask(Question, Vec<Expr>),
}

#[derive(Clone)]
pub enum Pattern {
    Slot(Slot),
    Tuple(Vec<Pattern>),
}

#[derive(Clone)]
pub struct Choice {
    pub site: SiteId,
    pub roll: bool,
    /// Whether `values` is a map of chances.
    pub weighted: bool,
    pub pattern: Pattern,
    pub values: Expr,
}

#[derive(Clone)]
pub struct Assignment {
    pub root: Root,
    pub path: Vec<Access>,
    pub op: Option<Op>,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Local(Slot),
    Field(usize),
}

#[derive(Clone)]
pub enum Access {
    Index(Expr),
    Key(Expr),
    Part(usize),
    /// Comes last in a path. Without an end it reaches the end of the list.
    Slice(Expr, Option<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    List,
    Set,
    Map,
    Sum,
    Product,
    Min,
    Max,
    Any,
    All,
}

impl Access {
    pub fn each_operand<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match self {
            Access::Index(index) | Access::Key(index) => visit(index),
            Access::Slice(from, to) => std::iter::once(from).chain(to).for_each(visit),
            Access::Part(_) => {}
        }
    }
}

impl Expr {
    /// Calls `visit` on each operand or statement directly inside this one.
    pub fn each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        use Kind::*;
        match &self.kind {
            Nothing | Literal(_) | Empty | Local(_) | Global(_) | Constant(_) | Field(_) | Mover | Break | Continue
            | Step(_) => {}
            Apply(_, items) | Block(items) | Call(_, items) | Instance(_, items) | Ask(_, items) => {
                items.iter().for_each(visit)
            }
            Show(inner) | Widen(inner) | Bind(_, inner) | Return(inner) | Gather(_, _, inner) | Yield(_, _, inner) => {
                visit(inner)
            }
            Refuse(inner) | Require(inner) | Score(inner) | Mark(inner) => visit(inner),
            And(pair) | Or(pair) | For(_, pair) | While(pair) | Repeat(pair) => pair.iter().for_each(visit),
            If(parts) => parts.iter().for_each(visit),
            Choose(choice) => visit(&choice.values),
            Assign(assignment) => {
                for access in &assignment.path {
                    access.each_operand(visit);
                }
                visit(&assignment.value);
            }
        }
    }

    /// Whether `test` holds for this expression or any within it.
    pub fn contains(&self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        let mut found = test(self);
        self.each_child(&mut |child| found = found || child.contains(test));
        found
    }
}
