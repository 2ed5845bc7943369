//! From text to a tree with spans. This layer knows nothing of types.

mod expressions;
mod format;
mod items;
mod lines;
mod salvage;
mod slips;
pub mod tokens;
pub mod tree;
mod unseen;

pub use format::format;
pub use salvage::{Damage, salvage};
pub use slips::foreign_word;
pub use unseen::normalize;

use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::base::source::{Source, Span};
use pest::Parser;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/trellis.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

pub fn parse_file(source: &Source) -> Outcome<tree::File> {
    let joined = lines::join(source)?;
    let pairs = Grammar::parse(Rule::file, &joined).map_err(|error| slips::explain(source, &joined, &error))?;
    Builder { source }.file(pairs)
}

pub fn parse_expression(source: &Source) -> Outcome<tree::Expr> {
    let joined = lines::join(source)?;
    let pairs =
        Grammar::parse(Rule::lone_expression, &joined).map_err(|error| slips::explain(source, &joined, &error))?;
    Builder { source }.expression(Parts(pairs).next()?)
}

/// Turns the grammar's pairs into the tree.
struct Builder<'a> {
    source: &'a Source,
}

impl Builder<'_> {
    fn span(&self, pair: &Pair) -> Span {
        let start = self.source.offset + pair.as_span().start() as u32;
        Span { start, end: start + pair.as_str().trim_end().len() as u32 }
    }

    fn name(&self, pair: Pair) -> tree::Name {
        tree::Name { text: pair.as_str().to_owned(), span: self.span(&pair) }
    }
}

/// The children of a pair, without the punctuation that is named only for error messages.
struct Parts<'a>(pest::iterators::Pairs<'a, Rule>);

impl<'a> Parts<'a> {
    fn of(pair: Pair<'a>) -> Self {
        Parts(pair.into_inner())
    }

    fn optional(&mut self) -> Option<Pair<'a>> {
        self.0.find(|pair| !matches!(pair.as_rule(), Rule::equals | Rule::within | Rule::when))
    }

    fn next(&mut self) -> Outcome<Pair<'a>> {
        self.optional().ok_or_else(mismatch)
    }

    fn take(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.peek().filter(|pair| pair.as_rule() == rule).and_then(|_| self.0.next())
    }

    fn rest(mut self) -> impl Iterator<Item = Pair<'a>> {
        std::iter::from_fn(move || self.optional())
    }
}

fn mismatch() -> Fault {
    internal("the grammar and the tree builder disagree")
}
