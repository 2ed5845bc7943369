//! What a rule is called in a clash: its name, its line and the values of its loops.

use super::Grounder;
use crate::base::source::Span;
use crate::ir::Pattern;

/// A value or a part's text with more characters than this keeps only some words at each end.
const SHOWN: usize = 60;
const KEPT_WORDS: usize = 4;

/// With its middle left out if it is long, as a line of cells is known by its ends.
fn shortened(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    match text.chars().count() > SHOWN && words.len() > 2 * KEPT_WORDS {
        true => [&words[..KEPT_WORDS], &["..."], &words[words.len() - KEPT_WORDS..]].concat().join(" "),
        false => words.join(" "),
    }
}

/// What is around the code in hand, from the outside in.
#[derive(Default)]
pub(super) struct Surroundings {
    /// The loops, branches and calls.
    pub spans: Vec<Span>,
    /// For each loop, its variables' values.
    pub rounds: Vec<Vec<String>>,
}

impl Grounder<'_> {
    /// A variable that depends on the unknowns has no value to show, so the round's number stands for it.
    pub(super) fn round_label(&self, pattern: &Pattern, round: usize) -> Vec<String> {
        let named = pattern.slots().into_iter().filter_map(|slot| Some((slot, self.frame.variables.get(slot)?)));
        let label = |(slot, (name, ty)): (usize, &(String, _))| match self.frame.symbols[slot] {
            Some(_) => format!("{name} of round {}", round + 1),
            None => format!("{name} = {}", shortened(&self.evaluator.in_full(ty, &self.frame.values[slot]))),
        };
        named.filter(|(_, (name, _))| !name.is_empty()).map(label).collect()
    }

    /// For the `require` at `span`. `part` is given if the rule is only one part of an `and`.
    pub(super) fn label(&self, span: Span, part: Option<Span>) -> Option<String> {
        let Surroundings { spans, rounds } = self.surroundings.as_ref()?;
        let sources = &self.program.sources;
        let name = std::iter::once(&span).chain(spans.iter().rev()).find_map(|&span| sources.comment_above(span));
        // A rule without a name is known by its text.
        let part = part.or(name.is_none().then_some(span));
        let name = name.map_or(String::new(), |name| format!("{}: ", name.replace('\n', " ").trim_end_matches('.')));
        let values = rounds.concat().join(", ");
        let values = if values.is_empty() { values } else { format!(", with {values}") };
        let part = part.map_or(String::new(), |part| format!(": {}", shortened(sources.text(part))));
        Some(format!("{name}line {}{values}{part}", sources.line(span)))
    }
}
