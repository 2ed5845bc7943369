//! Expressions and statements.

use super::{FunctionId, GlobalId, ModelId, Question, SiteId, Type};
use crate::base::source::Span;
use crate::value::{Op, Value};

pub type Slot = usize;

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
    /// Whether that player has no move.
    Stuck,
    Apply(Op, Vec<Expr>),
    /// The operand as text.
    Show(Box<Expr>),
    /// The operand in this expression's type: with floats wherever that has them, and with a map for a `{}`.
    /// Where the type has a ratio for a float, that is a chance, which must not have been rounded.
    Widen(Box<Expr>, Rounding),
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

/// Whether a number that becomes a float may lose digits of its whole part.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// It goes into arithmetic on floats, or into a place whose type is `float`.
    Asked,
    /// It is only among floats, as in a list or a `max`, so that would be an error.
    Unasked,
}

#[derive(Clone)]
pub enum Pattern {
    Slot(Slot),
    Tuple(Vec<Pattern>),
}

impl Pattern {
    /// All that it binds.
    pub fn slots(&self) -> Vec<Slot> {
        match self {
            Pattern::Slot(slot) => vec![*slot],
            Pattern::Tuple(parts) => parts.iter().flat_map(Pattern::slots).collect(),
        }
    }
}

#[derive(Clone)]
pub struct Choice {
    pub site: SiteId,
    pub roll: bool,
    /// Whether `values` is a map of chances.
    pub weighted: bool,
    /// Whether a repeated value is an error.
    pub distinct: bool,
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

impl Assignment {
    /// For `items = items[from..to]`: the variable and the bounds.
    pub fn shortening(&self) -> Option<(Slot, &[Expr])> {
        let (Root::Local(slot), [], None) = (self.root, &self.path[..], self.op) else { return None };
        let Kind::Apply(Op::Slice, operands) = &self.value.kind else { return None };
        let is_own = matches!(operands[0].kind, Kind::Local(own) if own == slot);
        (is_own && !self.value.assigns()).then(|| (slot, &operands[1..]))
    }

    /// For `items += [item]`, `items |= {item}` and `items -= {item}`: the operation and the item.
    pub fn single_item(&self) -> Option<(Op, &Expr)> {
        match (self.op?, &self.value.kind) {
            (op @ (Op::Concat | Op::Union | Op::Difference | Op::Without), Kind::Apply(Op::List | Op::Set, items)) => {
                if let [item] = &items[..] {
                    Some((op, item))
                } else {
                    None
                }
            }
            _ => None,
        }
    }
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
            Nothing | Literal(_) | Empty | Local(_) | Global(_) | Constant(_) | Field(_) | Mover | Stuck | Break
            | Continue | Step(_) => {}
            Apply(_, items) | Block(items) | Call(_, items) | Instance(_, items) | Ask(_, items) => {
                items.iter().for_each(visit)
            }
            Show(inner)
            | Widen(inner, _)
            | Bind(_, inner)
            | Return(inner)
            | Gather(_, _, inner)
            | Yield(_, _, inner) => visit(inner),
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

    pub fn assigns(&self) -> bool {
        self.contains(&mut |inner| matches!(inner.kind, Kind::Assign(_)))
    }

    /// Whether `test` holds for this expression or any within it.
    pub fn contains(&self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        let mut found = test(self);
        self.each_child(&mut |child| found = found || child.contains(test));
        found
    }
}
