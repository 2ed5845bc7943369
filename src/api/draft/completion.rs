//! What could be typed at the cursor. The word there is replaced with one that the checker knows to look out for.

use super::colours::KEYWORDS;
use super::description::{Sort, declaration, manual_entry, sort};
use super::study::Study;
use crate::base::text::with_plain_line_ends;
use crate::check::{CURSOR, Meaning, builtin_names};
use crate::syntax::tokens::{Token, TokenKind, is_word_part, tokens};
use std::collections::BTreeMap;

pub struct Candidate {
    pub name: String,
    pub sort: Sort,
    /// Its declaration.
    pub detail: String,
    /// As Markdown.
    pub documentation: String,
}

/// The brackets that these tokens leave open, as their closers, the innermost last.
fn unclosed(all: &[Token]) -> Vec<char> {
    let mut open = Vec::new();
    for token in all {
        match token.text {
            "(" => open.push(')'),
            "[" => open.push(']'),
            "{" => open.push('}'),
            closer => _ = open.pop_if(|wanted| closer.chars().eq([*wanted])),
        }
    }
    open
}

/// The text with the cursor's word replaced and its line finished, and whether that word follows a dot.
/// Gives `None` in a comment.
pub fn with_cursor(text: &str, byte: usize) -> Option<(String, bool)> {
    let (before, after) = text.split_at_checked(byte)?;
    let before = before.trim_end_matches(is_word_part);
    let after = after.trim_start_matches(is_word_part);
    let line_start = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let (rest_of_line, below) = after.split_at(after.find(['\n', '\r']).unwrap_or(after.len()));
    let line = format!("{}{CURSOR}{rest_of_line}", &before[line_start..]);
    let mut own = tokens(&line);
    let comment = own.pop_if(|token| token.kind == TokenKind::Comment);
    if comment.is_some_and(|comment| comment.text.contains(CURSOR)) {
        return None;
    }
    let code = &line[..comment.map_or(line.len(), |comment| comment.start)];
    let is_balanced = unclosed(&tokens(&with_plain_line_ends(text))).is_empty();
    let closers: String = unclosed(&own).into_iter().rev().filter(|_| !is_balanced).collect();
    let is_heading = matches!(own.first()?.text, "if" | "while" | "for")
        && unclosed(&tokens(&with_plain_line_ends(&before[..line_start]))).last() == Some(&'}');
    let block = if is_heading && own.iter().all(|token| token.text != "{") { " {}" } else { "" };
    let is_member = before.ends_with('.') && !before.ends_with("..");
    Some((format!("{}{code}{closers}{block}{below}", &before[..line_start]), is_member))
}

pub fn candidates(study: &Study, is_member: bool) -> Vec<Candidate> {
    // Where the line doesn't parse, any name that is not a variable's may be meant.
    let everything = || {
        let defined = study.index.mentions.iter().filter(|mention| mention.definition == Some(mention.span));
        let lasting = defined.filter(|mention| !is_member && !matches!(mention.meaning, Meaning::Variable { .. }));
        lasting.map(|mention| (study.program.sources.text(mention.span).to_owned(), mention.meaning.clone())).collect()
    };
    let names = study.index.candidates.clone().unwrap_or_else(everything);
    // A function may be called after a dot too, which is all that a value without members allows.
    let builtins =
        builtin_names().filter(|_| !is_member || names.is_empty()).map(|name| (name.to_owned(), Meaning::Builtin));
    let keyword = |word: &str| Candidate {
        name: word.to_owned(),
        sort: Sort::Keyword,
        detail: String::new(),
        documentation: String::new(),
    };
    let of_name = |(name, meaning): (String, Meaning)| Candidate {
        sort: sort(study, &meaning),
        detail: declaration(study, &name, &meaning),
        documentation: if let Meaning::Builtin = meaning { manual_entry(&name) } else { String::new() },
        name,
    };
    let keywords = KEYWORDS.split_whitespace().filter(|_| !is_member).map(keyword);
    let all =
        keywords.chain(builtins.chain(names.iter().cloned()).map(of_name)).filter(|candidate| candidate.name != CURSOR);
    all.map(|candidate| (candidate.name.clone(), candidate)).collect::<BTreeMap<_, _>>().into_values().collect()
}
