//! Code that nothing reaches, and names that nothing reads. Where that can't be meant it is an error.

use super::{Checker, Unit};
use crate::base::diagnostic::{Fault, slip};
use crate::ir::{Expr, Kind, ModelId, Question};
use crate::syntax::tree;
use std::sync::Arc;

const HOW_TO_CONTINUE: &str = "to continue a line, end it with the operator";

fn is_jump(line: &tree::Expr) -> bool {
    matches!(line.kind, tree::Kind::Return(_) | tree::Kind::Break | tree::Kind::Continue)
}

fn always_jumps(line: &tree::Expr) -> bool {
    match &line.kind {
        tree::Kind::If(_, then, Some(otherwise)) => always_jumps(then) && always_jumps(otherwise),
        tree::Kind::Block(lines) => lines.last().is_some_and(always_jumps),
        _ => is_jump(line),
    }
}

fn never_read(name: &tree::Name) -> Fault {
    let help = format!("remove it, or call it `_{}`", name.text);
    slip(format!("`{}` is never read", name.text)).at(name.span).help(help)
}

impl Checker<'_> {
    pub(super) fn check_reach(&mut self, lines: &[tree::Expr]) {
        let Some([jump, next]) = lines.windows(2).find(|pair| always_jumps(&pair[0])) else { return };
        let error = slip("this code is never reached").at(next.span);
        let starts_with_minus = self.starts_with_minus(next);
        match jump.kind {
            tree::Kind::Return(Some(_)) if starts_with_minus => self.errors.push(error.help(HOW_TO_CONTINUE)),
            tree::Kind::Return(None) => {
                self.errors.push(error.help("a value to return starts on the line of `return`"))
            }
            _ if is_jump(jump) => self.errors.push(error.help("the line above leaves the block")),
            _ if starts_with_minus => self.errors.push(error.help("each branch above leaves the block")),
            _ => self.program.warnings.push(error.help("each branch above leaves the block")),
        }
    }

    /// Of a block that has been checked to its end. A pattern is of use if any of its names is read.
    pub(super) fn check_reading(&mut self, lines: &[tree::Expr], checked: &[Expr]) {
        for (place, (line, checked)) in lines.iter().zip(checked).enumerate() {
            let (tree::Kind::Bind { pattern, .. }, Kind::Bind(bound, value)) = (&line.kind, &checked.kind) else {
                continue;
            };
            let slots = bound.slots();
            let mut unread = pattern
                .names()
                .into_iter()
                .zip(&slots)
                .filter(|(name, slot)| !name.text.starts_with('_') && !self.context.read.contains(*slot));
            if let Some((name, _)) = unread.clone().find(|(_, slot)| self.context.hiding.contains(*slot)) {
                let help = format!("to change the `var` that it hides, write `{} = ...` alone", name.text);
                self.errors.push(never_read(name).help(help));
            } else if let Some((name, _)) = unread.next()
                && !slots.iter().any(|slot| self.context.read.contains(slot))
            {
                if place + 1 == lines.len() && !self.has_effect(value) {
                    self.errors.push(never_read(name).note("a name lasts only to the end of its block"));
                } else if lines.get(place + 1).is_some_and(|next| self.starts_with_minus(next)) {
                    self.errors.push(never_read(name).help(HOW_TO_CONTINUE));
                } else {
                    self.program.warnings.push(never_read(name));
                }
            }
        }
    }

    /// Such a line may have been meant as the rest of the one above.
    fn starts_with_minus(&self, line: &tree::Expr) -> bool {
        self.program.sources.text(line.span).starts_with('-')
    }

    pub(super) fn has_effect(&self, code: &Expr) -> bool {
        code.contains(&mut |inner| match inner.kind {
            Kind::Call(id, _) => self.program.functions[id].effects.acts,
            Kind::Ask(Question::Trace(..), _) | Kind::Assign(_) | Kind::Return(_) | Kind::Break | Kind::Continue => {
                true
            }
            Kind::Choose(_) | Kind::Require(_) | Kind::Score(_) | Kind::Mark(_) | Kind::Refuse(_) => true,
            _ => false,
        })
    }

    pub(super) fn warn_of_unread_constants(&mut self, id: ModelId) {
        let unread = self.models[id].unread.values().filter(|name| !name.text.starts_with('_'));
        self.program.warnings.extend(unread.map(|name| never_read(name)));
    }

    /// Leaves those of the main file, in its order.
    pub(super) fn keep_own_warnings(&mut self, units: &[Arc<Unit>]) {
        let items = units.last().map_or(&[][..], |main| &main.file.items);
        let own = items.first().zip(items.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        self.program.warnings.retain(|warning| warning.span.is_some_and(|span| own.contains(&span.start)));
        self.program.warnings.sort_by_key(|warning| warning.span.map(|span| span.start));
    }
}
