//! Lays a file out in the usual way. It sets indents, spaces and blank lines, and leaves the line breaks to the writer.

mod indents;
mod roles;

use super::tokens::{Token, TokenKind, tokens};
use super::{Grammar, Rule, lines, parse_file};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::source::{Source, Sources};
use indents::Indents;
use pest::Parser;
use roles::Roles;

const SPACES_BEFORE_A_COMMENT: usize = 2;

/// Fails if the file has a syntax error. The result is parsed again, and is given only if it means the same.
pub fn format(source: &Source) -> Outcome<String> {
    parse_file(source)?;
    let joined = lines::join(source)?;
    let formatted = lay_out(&source.text, &joined, &Roles::of(pairs(&joined)?));
    let changed = || internal("formatting would change the file's meaning");
    let again = lines::join(Sources::default().add(&source.name, formatted.clone()).ok_or_else(changed)?);
    let again = again.map_err(|_| changed())?;
    if outline(&joined)? == outline(&again)? { Ok(formatted) } else { Err(changed()) }
}

fn pairs(joined: &str) -> Outcome<pest::iterators::Pairs<'_, Rule>> {
    Grammar::parse(Rule::file, joined).map_err(|_| internal("formatting has met a file that doesn't parse"))
}

/// The whole parse tree: each node's rule and number of children, and each leaf's text.
fn outline(joined: &str) -> Outcome<Vec<(Rule, usize, String)>> {
    let describe = |pair: super::Pair| {
        let children = pair.clone().into_inner().len();
        let text = match pair.as_rule() {
            _ if children > 0 => String::new(),
            Rule::text | Rule::escape | Rule::pasted => pair.as_str().to_owned(),
            _ => pair.as_str().split_whitespace().collect(),
        };
        (pair.as_rule(), children, text)
    };
    Ok(pairs(joined)?.flatten().map(describe).collect())
}

fn lay_out(text: &str, joined: &str, roles: &Roles) -> String {
    let all = tokens(text);
    let mut indents = Indents::new(joined, roles);
    let mut formatted = String::new();
    // The comments and blank lines since the last code, which take the indent of the next.
    let mut waiting: Vec<Option<&str>> = Vec::new();
    for line in all.split(|token| token.kind == TokenKind::LineBreak) {
        match line {
            [] => {
                // Blank lines in a row become one, and those that open the file go.
                let follows_text = waiting.last().map_or(!formatted.is_empty(), Option::is_some);
                if follows_text {
                    waiting.push(None);
                }
            }
            [comment] if comment.kind == TokenKind::Comment => waiting.push(Some(comment.text)),
            _ => {
                let (indent, comment_indent) = indents.of_line(line);
                write_waiting(waiting.drain(..), comment_indent, &mut formatted);
                write_line(line, indent, roles, &mut formatted);
            }
        }
    }
    waiting.pop_if(|last| last.is_none());
    write_waiting(waiting.into_iter(), 0, &mut formatted);
    formatted
}

fn write_waiting<'t>(lines: impl Iterator<Item = Option<&'t str>>, indent: usize, formatted: &mut String) {
    for line in lines {
        formatted.extend(line.map(|comment| " ".repeat(indent) + comment.trim_end()));
        formatted.push('\n');
    }
}

fn write_line(line: &[Token], indent: usize, roles: &Roles, formatted: &mut String) {
    for (place, token) in line.iter().enumerate() {
        let spaces = if place == 0 { indent } else { spaces_between(&line[place - 1], &line[place..], roles) };
        formatted.extend(std::iter::repeat_n(' ', spaces));
        formatted.push_str(if token.kind == TokenKind::Comment { token.text.trim_end() } else { token.text });
    }
    formatted.push('\n');
}

/// `rest` is the rest of the line.
fn spaces_between(before: &Token, rest: &[Token], roles: &Roles) -> usize {
    let after = &rest[0];
    let written = after.start - before.end();
    let begins_number =
        rest.iter().find(|token| token.text != "-").is_some_and(|token| token.kind == TokenKind::Number);
    match (before.text, after.text) {
        // Comments and numbers that the writer has lined up stay so.
        _ if after.kind == TokenKind::Comment => written.max(SPACES_BEFORE_A_COMMENT),
        (",", _) if begins_number => written.max(1),
        (_, "," | ";" | ")" | "]" | ":") | ("(" | "[", _) | ("{", "}") => 0,
        ("," | ";", "}") => usize::from(!roles.is_collection_brace(after)),
        ("," | ";", _) | ("-", "-") => 1,
        ("{", _) => usize::from(!roles.is_collection_brace(before)),
        (_, "}") => usize::from(!roles.is_collection_brace(after)),
        (_, ".") => usize::from(before.kind == TokenKind::Number && written > 0),
        ("." | ".." | "..=", _) | (_, ".." | "..=") => 0,
        _ => usize::from(!(roles.is_attached(after) || roles.is_sign(before))),
    }
}
