//! Gives the variables of a pattern their values.

use super::Frame;
use crate::base::diagnostic::{Fault, Outcome, fault, plural};
use crate::ir::Pattern;
use crate::value::Value;

#[inline(always)]
pub(super) fn bind(pattern: &Pattern, value: Value, frame: &mut Frame) -> Outcome<()> {
    match pattern {
        Pattern::Slot(slot) => frame.locals[*slot].assign(value),
        Pattern::Tuple(patterns) => bind_parts(patterns, &value.parts(), frame)?,
    }
    Ok(())
}

fn bind_parts(patterns: &[Pattern], parts: &[Value], frame: &mut Frame) -> Outcome<()> {
    if patterns.len() != parts.len() {
        return Err(misfit_pattern(patterns.len(), parts.len()));
    }
    patterns.iter().zip(parts).try_for_each(|(pattern, part)| bind(pattern, part.copy(), frame))
}

pub fn misfit_pattern(names: usize, items: usize) -> Fault {
    fault(format!("{names} names can't be taken from a list of {}", plural(items, "item")))
}
