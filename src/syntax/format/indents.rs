//! How far each line is indented: one step for each line that has left a bracket open, and one for going on with the
//! line above.

use super::super::tokens::{Token, TokenKind};
use super::roles::Roles;

const STEP: usize = 2;

struct Open {
    /// The indent of the line that closes it.
    base: usize,
    is_block: bool,
}

pub struct Indents<'a> {
    /// The text in which only the line breaks that end a statement are left.
    joined: &'a str,
    roles: &'a Roles,
    open: Vec<Open>,
    /// The indent of the line that the latest construct began on.
    base: usize,
    latest: Option<Token<'a>>,
}

fn is_closer(token: &Token) -> bool {
    matches!(token.text, ")" | "]" | "}")
}

impl<'a> Indents<'a> {
    pub fn new(joined: &'a str, roles: &'a Roles) -> Indents<'a> {
        Indents { joined, roles, open: Vec::new(), base: 0, latest: None }
    }

    /// Takes the next line that has code. Gives its indent, and that of the comments just above it.
    pub fn of_line(&mut self, line: &[Token<'a>]) -> (usize, usize) {
        let first = &line[0];
        let inner = self.open.last().map_or(0, |open| open.base + STEP);
        let is_in_block = self.open.last().is_none_or(|open| open.is_block);
        let is_operand =
            self.roles.is_operator(first) || self.latest.is_some_and(|latest| self.roles.is_operator(&latest));
        let goes_on = self.latest.is_some_and(|latest| !self.joined[latest.end()..first.start].contains('\n'));
        let follows_closer = self.latest.is_some_and(|latest| latest.text == "}");
        let indent = match first.text {
            _ if is_closer(first) => inner - STEP,
            "else" if follows_closer => self.base,
            "{" if goes_on && is_in_block && !self.roles.is_collection_brace(first) => self.base,
            _ if is_operand || (goes_on && is_in_block) => inner + STEP,
            _ => inner,
        };
        self.base = indent;
        for token in line.iter().filter(|token| token.kind != TokenKind::Comment) {
            if matches!(token.text, "(" | "[" | "{") {
                let is_block = token.text == "{" && !self.roles.is_collection_brace(token);
                // The block after a long condition is indented from where that began.
                let is_header = is_block && is_operand && !line.iter().any(|token| token.text == "if");
                self.open.push(Open { base: if is_header { inner } else { self.base }, is_block });
            } else if is_closer(token) {
                self.base = self.open.pop().map_or(0, |open| open.base).min(self.base);
            }
            self.latest = Some(*token);
        }
        (indent, if is_closer(first) { inner } else { indent })
    }
}
