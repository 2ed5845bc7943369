//! The syntax tree: what was written, with its place, and nothing of its meaning.

use crate::base::source::Span;
use dashu_int::IBig;

pub struct File {
    pub doc: String,
    pub items: Vec<Item>,
}

pub struct Item {
    pub doc: String,
    pub span: Span,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Use(String),
    Parameter { name: Name, annotation: Option<Expr>, default: Expr },
    Definition { asked: bool, pattern: Pattern, annotation: Option<Expr>, value: Expr },
    Requirement(Expr),
    Test { slow: bool, condition: Expr, settings: Vec<(Name, Expr)> },
    Function(Function),
    Enum { name: Name, constants: Vec<Name> },
    Model(Model),
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Function {
    pub memo: bool,
    pub name: Name,
    pub formals: Vec<(Name, Expr)>,
    pub result: Option<Expr>,
    pub body: Expr,
}

pub struct Model {
    pub game: bool,
    pub name: Name,
    pub formals: Vec<(Name, Expr)>,
    pub clauses: Vec<Clause>,
}

pub enum Clause {
    Field {
        tally: bool,
        name: Name,
        /// It has this or a start, or both.
        domain: Option<Expr>,
        start: Option<Expr>,
    },
    Unknown {
        name: Name,
        domain: Expr,
    },
    Helper(Function),
    Move {
        name: Name,
        sources: Vec<(Pattern, Expr)>,
        body: Expr,
    },
    Symmetry {
        sources: Vec<(Pattern, Expr)>,
        body: Expr,
    },
    /// A `start` block.
    Opening(Expr),
    Goal(Expr),
    Estimate {
        at_least: bool,
        bound: Expr,
    },
    Prefer {
        less: bool,
        field: Name,
    },
    Players(Name, Name),
    Turn(Expr),
    /// A `win` clause, or without a winner a `draw`.
    Ending {
        winner: Option<Expr>,
        condition: Expr,
    },
    /// A `step`, a `let`, a `require`, a `for` or an `if`. Among rules, also a `score`, a `mark` or a call.
    Statement(Expr),
}

pub enum Pattern {
    Name(Name),
    Tuple(Vec<Pattern>, Span),
}

impl Pattern {
    pub fn names(&self) -> Vec<&Name> {
        match self {
            Pattern::Name(name) => vec![name],
            Pattern::Tuple(parts, _) => parts.iter().flat_map(Pattern::names).collect(),
        }
    }
}

/// Statements are expressions too, as in Rust.
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
    /// The length of the chain of operations that it ends, which the parser limits for the sake of later passes.
    pub depth: usize,
}

pub enum Kind {
    Bool(bool),
    Int(IBig),
    Float(f64),
    Text(String),
    /// The pieces of a string with `{holes}`.
    Template(Vec<Expr>),
    /// `{number:.places}` in a string.
    Places(Box<Expr>, Box<Expr>),
    Name(String),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    /// `[item; count]`
    Copies(Box<Expr>, Box<Expr>),
    /// `[item; ..=most]`, or without `inclusive` `[item; ..most]`
    UpTo {
        item: Box<Expr>,
        most: Box<Expr>,
        inclusive: bool,
    },
    Set(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Comprehension {
        form: Form,
        item: Box<Expr>,
        generators: Vec<Generator>,
    },
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// One comparison or a chain of them, such as `0 <= i < n`.
    Compare(Box<Expr>, Vec<(Operator, Expr)>),
    Call(Box<Expr>, Vec<Argument>),
    Index(Box<Expr>, Box<Expr>),
    Slice {
        whole: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
        inclusive: bool,
    },
    Member(Box<Expr>, Name),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Block(Vec<Expr>),
    Bind {
        mutable: bool,
        pattern: Pattern,
        annotation: Option<Box<Expr>>,
        value: Box<Expr>,
    },
    Assign(Box<Expr>, Option<Operator>, Box<Expr>),
    For(Pattern, Box<Expr>, Box<Expr>),
    While(Box<Expr>, Box<Expr>),
    Break,
    Continue,
    Return(Option<Box<Expr>>),
    Step(Box<Expr>),
    Choose {
        roll: bool,
        pattern: Pattern,
        values: Box<Expr>,
    },
    Require(Box<Expr>, Option<Box<Expr>>),
    Score(Box<Expr>),
    Mark(Box<Expr>),
    /// With what the line means if `weigh` is a name of the file's own, as in `weigh(x)` or `weigh -1`.
    Weigh(Box<Expr>, Option<Box<Expr>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    List,
    Set,
    /// The item is a (key, value) tuple.
    Map,
}

pub enum Generator {
    For(Pattern, Expr),
    If(Expr),
}

pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    NotIn,
    Range,
    RangeInclusive,
    Bar,
    Ampersand,
    ShiftLeft,
    ShiftRight,
    Plus,
    Minus,
    Times,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}

impl Operator {
    /// Each operator's spelling and how tightly it binds, in the order of the variants.
    const TABLE: [(Operator, &'static str, u8); 23] = [
        (Operator::Or, "or", 1),
        (Operator::And, "and", 2),
        (Operator::Equal, "==", Self::COMPARISON),
        (Operator::NotEqual, "!=", Self::COMPARISON),
        (Operator::Less, "<", Self::COMPARISON),
        (Operator::LessEqual, "<=", Self::COMPARISON),
        (Operator::Greater, ">", Self::COMPARISON),
        (Operator::GreaterEqual, ">=", Self::COMPARISON),
        (Operator::In, "in", Self::COMPARISON),
        (Operator::NotIn, "not in", Self::COMPARISON),
        (Operator::Range, "..", 5),
        (Operator::RangeInclusive, "..=", 5),
        (Operator::Bar, "|", 6),
        (Operator::Ampersand, "&", 7),
        (Operator::ShiftLeft, "<<", 8),
        (Operator::ShiftRight, ">>", 8),
        (Operator::Plus, "+", 9),
        (Operator::Minus, "-", 9),
        (Operator::Times, "*", 10),
        (Operator::Divide, "/", 10),
        (Operator::FloorDivide, "//", 10),
        (Operator::Modulo, "%", 10),
        (Operator::Power, "**", 12),
    ];
    pub const COMPARISON: u8 = 4;
    pub const NEGATION: u8 = 11;

    pub fn spelled(text: &str) -> Option<Operator> {
        Self::TABLE.iter().find(|entry| entry.1.split(' ').eq(text.split_whitespace())).map(|entry| entry.0)
    }

    pub fn spelling(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    pub fn strength(self) -> u8 {
        Self::TABLE[self as usize].2
    }
}
