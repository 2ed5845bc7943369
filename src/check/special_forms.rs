//! The built-ins that no signature describes, as the checker writes their code itself.

use super::question_table::QUESTIONS;

const ON_VALUES: [&str; 14] = [
    "record",
    "sum",
    "product",
    "min",
    "max",
    "any",
    "all",
    "len",
    "list",
    "set",
    "str",
    "error",
    "trace",
    "recurrence",
];

pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    ON_VALUES.into_iter().chain(QUESTIONS.iter().map(|form| form.name))
}
