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
    /// The items of a list or a set.
    Listed(Expr),
    /// That of a `let`, whose code has variables of its own.
    Named(Box<Bounds>),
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
    /// `[item for ...]` or `{key: item for ...}`. `rounds` gives a list, with a value for the pattern's variables for each item.
    Each {
        key: Option<Expr>,
        item: Box<Domain>,
        pattern: Pattern,
        rounds: Expr,
    },
    Tuple(Vec<Domain>),
    Subset(Box<Domain>),
    /// `{key: item}`: the maps from some of the keys.
    Entries(Box<[Domain; 2]>),
    AnyInt,
    /// Any value of some other type, with the type's empty value if it has one.
    Any(Option<Value>),
}

impl Domain {
    pub fn parts(&self) -> &[Domain] {
        match self {
            Domain::Named(bounds) => std::slice::from_ref(&bounds.domain),
            Domain::Copies { item, .. }
            | Domain::UpTo { item, .. }
            | Domain::Each { item, .. }
            | Domain::Subset(item) => std::slice::from_ref(item),
            Domain::Tuple(parts) => parts,
            Domain::Entries(entry) => &**entry,
            Domain::Range { .. } | Domain::Listed(_) | Domain::AnyInt | Domain::Any(_) => &[],
        }
    }

    pub fn is_finite(&self) -> bool {
        !matches!(self, Domain::AnyInt | Domain::Any(_)) && self.parts().iter().all(Domain::is_finite)
    }
}
