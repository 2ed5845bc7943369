//! What only the grammar can say of a token: whether a `-` is a sign, a `(` a call, or a `{` a set.

use super::super::Rule;
use super::super::tokens::Token;
use hashbrown::HashSet;
use pest::iterators::Pairs;

/// Tokens are known by where they start.
#[derive(Default)]
pub struct Roles {
    signs: HashSet<usize>,
    operators: HashSet<usize>,
    attached: HashSet<usize>,
    collection_braces: HashSet<usize>,
}

impl Roles {
    pub fn of(pairs: Pairs<Rule>) -> Roles {
        let mut roles = Roles::default();
        // Where the operand of a `weigh` begins, if the line was parsed as an expression.
        let mut factors = Vec::new();
        for pair in pairs.flatten() {
            let span = pair.as_span();
            match pair.as_rule() {
                Rule::assignment if let Some(rest) = pair.as_str().strip_prefix("weigh ").map(str::trim_start) => {
                    factors.extend((!rest.starts_with("- ")).then(|| span.end() - rest.len()));
                }
                Rule::call | Rule::index if factors.last() == Some(&span.start()) => {}
                Rule::infix if factors.last() == Some(&span.start()) && pair.as_str() == "-" => {
                    _ = roles.signs.insert(span.start())
                }
                Rule::prefix if pair.as_str() == "-" => _ = roles.signs.insert(span.start()),
                Rule::infix => _ = roles.operators.insert(span.start()),
                Rule::call | Rule::index | Rule::formals => _ = roles.attached.insert(span.start()),
                Rule::curly => roles.collection_braces.extend([span.start(), span.end() - 1]),
                Rule::action => {
                    let opening = pair
                        .as_str()
                        .find(['(', '{', '\u{1}'])
                        .filter(|&place| pair.as_str()[place..].starts_with('('));
                    roles.attached.extend(opening.map(|place| span.start() + place));
                }
                _ => {}
            }
        }
        roles
    }

    pub fn is_sign(&self, token: &Token) -> bool {
        self.signs.contains(&token.start)
    }

    /// Whether it stands between two operands.
    pub fn is_operator(&self, token: &Token) -> bool {
        self.operators.contains(&token.start)
    }

    /// Whether it opens arguments or an index.
    pub fn is_attached(&self, token: &Token) -> bool {
        self.attached.contains(&token.start)
    }

    /// Whether it belongs to a set or a map, and not to a block.
    pub fn is_collection_brace(&self, token: &Token) -> bool {
        self.collection_braces.contains(&token.start)
    }
}
