//! What the oracle says that a question must give.

use trellis::{Error, ErrorKind};

/// An expression, and its value as Trellis writes it or the cause of its error.
pub type Expectation = (String, Result<String, Cause>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// One of the mistakes that a careless generator makes in the rules.
    Slip,
    UnsetField,
    NoStart,
    Rounding,
    RepeatedFace,
    Unconfirmed,
    ImprovingCycle,
    EndlessRuns,
    UncertainGoal,
    FalseSymmetry,
    FalsePromise,
    PassedTop,
    NegativeWeight,
}

impl Cause {
    pub fn explains(self, error: &Error) -> bool {
        let phrases: &[&str] = match self {
            Cause::Slip => &[
                "division by zero",
                "outside its domain",
                "out of range",
                "doesn't fit in",
                "a tally",
                "top of the tally",
                "nothing to roll",
                "no such key",
                "`zip` needs",
                "at least one item",
                "repeats an earlier key",
            ],
            Cause::UnsetField => &["needs a start value"],
            Cause::NoStart => &["no way leads through"],
            Cause::Rounding => &["rounded", "lost its last digits"],
            Cause::RepeatedFace => &["offered twice", "repeats leave it"],
            Cause::Unconfirmed => &["can't confirm"],
            Cause::ImprovingCycle => &["going round a cycle improves"],
            Cause::EndlessRuns => &["infinitely many"],
            Cause::UncertainGoal => &["not certain"],
            Cause::FalseSymmetry => &["symmetry"],
            Cause::FalsePromise => &["`estimate` is false", "`prefer` is false"],
            Cause::NegativeWeight => &["one is negative"],
            Cause::PassedTop => &["top of the tally"],
        };
        let message = &error.diagnostics()[0].message;
        error.kind() == ErrorKind::Problem && phrases.iter().any(|phrase| message.contains(phrase))
    }
}

/// For questions that all have answers.
pub fn answered<Q: Into<String>>(pairs: impl IntoIterator<Item = (Q, String)>) -> Vec<Expectation> {
    pairs.into_iter().map(|(question, answer)| (question.into(), Ok(answer))).collect()
}

pub fn list<T: std::fmt::Display>(items: impl Iterator<Item = T>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

pub fn table<T: std::fmt::Debug>(name: &str, of: &str, rows: &[T]) -> String {
    format!("let {name}: [{of}] = {rows:?}\n")
}

pub fn map<K: std::fmt::Display, V: std::fmt::Display>(entries: impl IntoIterator<Item = (K, V)>) -> String {
    format!("{{{}}}", entries.into_iter().map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", "))
}
