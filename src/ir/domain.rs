//! Domains as they are written. Their bounds are code, so each instance makes its own `layout::Domain` of one.

use super::{Expr, Pattern};
use crate::base::source::Span;
use crate::value::Value;

/// A domain, with the number of local variables that its code needs.
pub struct Bounds {
    pub domain: Domain,
    pub slots: usize,
    pub span: Span,
}

pub enum Domain {
    /// Without `to`.
    Range {
        from: Expr,
        to: Expr,
    },
    /// A range that was given a name, and so is a list.
    Named(Expr),
    /// `[item; count]`
    Copies {
        item: Box<Domain>,
        count: Expr,
    },
    /// `[item; ..=most]`
    UpTo {
        item: Box<Domain>,
        most: Expr,
    },
    /// `[item for ...]`. `rounds` gives a list, with a value for the pattern's variables for each item.
    Each {
        item: Box<Domain>,
        pattern: Pattern,
        rounds: Expr,
    },
    Tuple(Vec<Domain>),
    Subset(Box<Domain>),
    AnyInt,
    /// Any value of some other type, with the type's empty value if it has one.
    Any(Option<Value>),
}
