//! Resolves names, checks types and produces the [`Program`]. It never knows a parameter's value.
//!
//! Items are checked when first needed, so they may come in any order. An expression with an error
//! gets the type `Never`, which fits anywhere, so one mistake gives one message.

mod annotations;
mod arguments;
mod assignments;
mod builtins;
mod calls;
mod chances;
mod context;
mod dice;
mod domains;
mod estimates;
mod expressions;
mod folds;
mod functions;
mod games;
mod index;
mod inference;
mod items;
mod large_floats;
mod members;
mod models;
mod named_domains;
mod openings;
mod operators;
mod orders;
mod question_table;
mod questions;
mod rules;
mod signatures;
mod special_forms;
mod statements;
mod symmetries;
mod transitions;
mod unify;
mod unused;

pub use index::{CURSOR, Index, Meaning, Mention, builtin_names};

use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::base::source::{Sources, Span};
use crate::ir::{
    Assignment, Each, EnumId, Expr, FunctionId, GlobalId, Id, Kind, ModelId, Program, Root, Rounding, Type,
};
use crate::syntax::tree;
use crate::value::{Op, Value};
use context::Context;
use hashbrown::{HashMap, HashSet};
use std::cell::RefCell;
use std::sync::Arc;

const HOW_TO_GIVE_A_VALUE: &str = "a block's value is its last line, and an `if` needs an `else` to give one";

/// A parsed file, with the places of the files it uses among those before it.
pub struct Unit {
    pub file: tree::File,
    pub uses: Vec<usize>,
}

/// Checks `units`, whose last is the main file. Each of `extras` becomes a value named by its text.
pub fn check(sources: &Sources, units: &[Arc<Unit>], extras: &[Arc<tree::Expr>]) -> Result<Program, Vec<Fault>> {
    let mut checker = Checker::run(sources, units, extras, None, HashSet::new());
    // A set is checked before its uses are known, so one that turns out to be rolled needs a second pass.
    if checker.errors.is_empty() && !checker.rolled.is_empty() {
        checker = Checker::run(sources, units, extras, None, checker.rolled);
    }
    let sources = sources.clone();
    let units = units.to_vec();
    let extras = extras.to_vec();
    checker.program.origin = Some(Arc::new(move || check(&sources, &units, &extras).ok()));
    if checker.errors.is_empty() { Ok(checker.program) } else { Err(checker.errors) }
}

/// For an editor. If there are errors, the program may only be read.
pub fn examine(sources: &Sources, units: &[Arc<Unit>]) -> Outcome<(Program, Vec<Fault>, Index)> {
    let checker = Checker::run(sources, units, &[], Some(RefCell::default()), HashSet::new());
    let notes = checker.notes.ok_or_else(|| internal("the checker's notes for an editor were lost"))?;
    Ok((checker.program, checker.errors, notes.into_inner().into_index()))
}

/// `First` and `Second`, which are declared before anything else.
fn default_players() -> EnumId {
    EnumId::at(0)
}

/// What a name stands for, unless it is a local variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Entity {
    Global(GlobalId),
    Function(FunctionId),
    Model(ModelId),
    Enum(EnumId),
    EnumConstant(EnumId, usize),
    Constant(usize),
    Field(usize),
    /// A `let` that reads unknowns, by its place among those of its model.
    Derived(usize),
    /// A model's `let` or field, as a helper sees it when it is called before that is known.
    Undeclared,
    /// Two used files define it, and this one doesn't.
    Ambiguous,
}

/// How far an item has been checked.
#[derive(Clone, Copy)]
enum Progress<T> {
    Waiting(T),
    Running,
    Done,
}

#[derive(Default)]
struct Checker<'a> {
    program: Program,
    errors: Vec<Fault>,
    /// The names of each file.
    scopes: Vec<HashMap<&'a str, Entity>>,
    globals: Each<GlobalId, Progress<items::PendingGlobal<'a>>>,
    functions: Each<FunctionId, Progress<functions::PendingFunction<'a>>>,
    models: Each<ModelId, models::Scope<'a>>,
    /// The place of each constant of an enum, and of each move of a model.
    places: HashMap<(Entity, &'a str), usize>,
    /// Each enum as a list.
    enum_lists: Each<EnumId, Value>,
    /// The type variables of `{}`, which must become sets or maps.
    braces: HashSet<usize>,
    /// Type variables in the order they were settled, so that a failed attempt can be undone.
    settled: Vec<usize>,
    /// The type variables for which each use of a name gets new ones.
    generic: HashSet<usize>,
    /// The checks that wait for a type to be known.
    demands: Vec<inference::Demand>,
    /// The written sets that are not what a list of the same items would be.
    written_sets: HashMap<Span, orders::Loss>,
    /// The computed sets that are rolled somewhere else.
    rolled: HashSet<Span>,
    /// The model of each helper.
    helpers: HashMap<FunctionId, ModelId>,
    /// The `let`s that could be domains. Those of a model go with it.
    lets: HashMap<(Entity, Option<ModelId>), named_domains::Let<'a>>,
    context: Context<'a>,
    /// Only an editor wants them.
    notes: Option<RefCell<index::Notes>>,
}

impl<'a> Checker<'a> {
    fn run(
        sources: &Sources,
        units: &'a [Arc<Unit>],
        extras: &'a [Arc<tree::Expr>],
        notes: Option<RefCell<index::Notes>>,
        rolled: HashSet<Span>,
    ) -> Checker<'a> {
        let program = Program { sources: sources.clone(), ..Program::default() };
        let mut checker = Checker { program, notes, rolled, ..Checker::default() };
        checker.new_enum("Player", &["First", "Second"]);
        for unit in units {
            checker.declare(unit);
        }
        checker.check_items(units, extras);
        checker.check_demands();
        if checker.errors.is_empty() {
            checker.rolled = checker.check_dice();
        }
        checker.keep_own_warnings(units);
        checker.errors.sort_by_key(|error| error.span.map(|span| span.start));
        checker.errors.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        checker
    }

    /// The model that the code at hand is in, which its kind of statement or name has shown it to be.
    fn own_model(&self) -> Outcome<ModelId> {
        self.context.model.ok_or_else(|| internal("a model's code was found outside it"))
    }

    fn players_of(&self, model: ModelId) -> EnumId {
        self.models[model].players.unwrap_or_else(default_players)
    }

    fn recover(&mut self, checked: Outcome<Expr>, span: Span) -> Expr {
        checked.unwrap_or_else(|error| {
            self.errors.push(error.at(span));
            node(Kind::Nothing, Type::Never, span)
        })
    }

    fn name_of(&self, ty: &Type) -> String {
        format!("`{}`", crate::base::diagnostic::abridge(&self.program.type_name(ty), 100))
    }

    fn type_of(&self, expr: &Expr) -> Type {
        self.program.resolve(&expr.ty).clone()
    }

    /// Stands in for an operation that never happens, because an operand gives no value.
    fn diverging<'e>(&self, operands: impl IntoIterator<Item = &'e Expr> + Clone, span: Span) -> Option<Expr> {
        let diverges = operands.clone().into_iter().any(|operand| self.type_of(operand) == Type::Never);
        diverges.then(|| node(Kind::Block(operands.into_iter().cloned().collect()), Type::Never, span))
    }
}

fn node(kind: Kind, ty: Type, span: Span) -> Expr {
    Expr { kind, span, ty }
}

fn apply(op: Op, operands: impl Into<Vec<Expr>>, ty: Type, span: Span) -> Expr {
    node(Kind::Apply(op, operands.into()), ty, span)
}

fn number(value: i64, ty: Type, span: Span) -> Expr {
    node(Kind::Literal(Value::Int(value)), ty, span)
}

fn widen(expr: Expr, ty: Type, rounding: Rounding) -> Expr {
    let span = expr.span;
    node(Kind::Widen(Box::new(expr), rounding), ty, span)
}

fn successor(value: Expr) -> Expr {
    let span = value.span;
    apply(Op::Add, [value, number(1, Type::Int, span)], Type::Int, span)
}

fn only_if(condition: Expr, body: Expr) -> Expr {
    let span = condition.span;
    node(Kind::If(Box::new([condition, body, Expr::default()])), Type::Unit, span)
}

fn set_field(field: usize, value: Expr, span: Span) -> Expr {
    let assignment = Assignment { root: Root::Field(field), path: Vec::new(), op: None, value };
    node(Kind::Assign(Box::new(assignment)), Type::Unit, span)
}

fn ambiguous(name: &str) -> Fault {
    fault(format!("`{name}` is defined in two of the files that this one uses"))
}

fn defined_twice(name: &tree::Name) -> Fault {
    fault(format!("`{}` is defined twice", name.text)).at(name.span)
}

/// The two things that were asked for.
fn pair<T>(items: Vec<T>) -> Outcome<[T; 2]> {
    items.try_into().map_err(|_| internal("two things came back as some other number"))
}
