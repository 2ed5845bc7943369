//! A fingerprint is a digest of all that a model or a value depends on, and of nothing else. So it outlasts other edits,
//! and changes with any that could change an answer.
//!
//! It is made of tokens, of types as users write them, and of the bytes of parameters. These are part of the folder's
//! format. Nothing goes in that depends on how the checker works, or on the order of the items.

use super::dependencies::Dependencies;
use crate::base::diagnostic::{Outcome, internal};
use crate::disk::{Digest, Legacy};
use crate::ir::{GlobalId, Id, ModelId, Program, Role, Type};
use hashbrown::HashMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Fingerprints {
    dependencies: Rc<Dependencies>,
    /// For each item: a digest of it alone, and whether what it names counts too.
    items: Vec<(Digest, bool)>,
}

impl Fingerprints {
    /// Of the text alone. The types count too, as code elsewhere may settle that of an empty `{}`.
    pub fn of_text(dependencies: &Rc<Dependencies>, program: &Program) -> Fingerprints {
        let mut items: Vec<_> = dependencies.0.iter().map(|item| (item.text.clone(), true)).collect();
        let values = program.globals.iter().filter(|global| !global.name.is_empty()).map(|own| (&own.body, &own.ty));
        let functions = program.functions.iter().filter(|own| !own.helper).map(|own| (&own.body, &own.result));
        for (body, ty) in values.chain(functions) {
            if let Some(place) = dependencies.item_at(body.expr.span) {
                items[place].0 = Digest::of([items[place].0.as_str(), &program.type_name(ty)]);
            }
        }
        Fingerprints { dependencies: dependencies.clone(), items }
    }

    /// Whether a parameter's default is just written out, and so is as good as given.
    pub(super) fn is_literal(&self, program: &Program, id: GlobalId) -> bool {
        let place = self.dependencies.item_at(program.globals[id].body.expr.span);
        place.is_some_and(|place| self.dependencies.0[place].is_literal)
    }

    /// Puts a parameter's value in the place of its default. But that stays if it may lead to an enum or a model which
    /// gives the bytes their meaning.
    pub(super) fn give(&mut self, program: &Program, id: GlobalId, bytes: &[u8]) -> Outcome<()> {
        let global = &program.globals[id];
        let place =
            self.dependencies.item_at(global.body.expr.span).ok_or_else(|| internal("a parameter has no item"))?;
        let needs_default = program.type_contains(&global.ty, &mut |ty| matches!(ty, Type::Enum(_) | Type::Of(..)));
        let written = if needs_default { self.items[place].0.as_str() } else { &global.name };
        let parts =
            ["given".as_bytes(), written.as_bytes(), program.type_name(&global.ty).as_bytes(), bytes].map(Vec::from);
        self.items[place] = (Digest::of(parts), needs_default);
        Ok(())
    }

    /// Numbers the items as they are reached from `roots`, breadth first. Each goes in with the numbers that it uses.
    fn reached_from(&self, heading: &[&str], roots: Vec<usize>) -> Digest {
        let mut numbers: HashMap<usize, usize> = roots.iter().copied().zip(0..).collect();
        let mut reached = roots;
        let mut lines: Vec<String> = heading.iter().map(|&part| part.to_owned()).collect();
        while let Some(&place) = reached.get(lines.len() - heading.len()) {
            let (digest, counts_uses) = &self.items[place];
            let mut line = digest.as_str().to_owned();
            for &used in self.dependencies.0[place].uses.iter().filter(|_| *counts_uses) {
                let number = *numbers.entry(used).or_insert_with(|| {
                    reached.push(used);
                    reached.len() - 1
                });
                line += &format!(" {number}");
            }
            lines.push(line);
        }
        Digest::of(lines)
    }

    pub(super) fn of_model(&self, program: &Program, id: ModelId) -> Outcome<Digest> {
        let place =
            self.dependencies.item_at(program.models[id].span).ok_or_else(|| internal("a model has no item"))?;
        Ok(self.reached_from(&["model"], vec![place]))
    }

    /// The name of an expression from outside the files is its text.
    pub(super) fn of_value(&self, program: &Program, id: GlobalId) -> Digest {
        let global = &program.globals[id];
        match self.dependencies.item_at(global.body.expr.span) {
            Some(place) => self.reached_from(&["value", &global.name], vec![place]),
            None => {
                let heading = ["expression", &global.name, &program.type_name(&global.ty)];
                self.reached_from(&heading, self.dependencies.named_in(&global.name))
            }
        }
    }

    /// What a folder of format 1 must know of its problem, whose tokens have the digest `source`.
    pub fn legacy(&self, program: &Program, source: Digest) -> Outcome<Legacy> {
        let models = program.models.ids().map(|id| Ok((self.of_model(program, id)?, id.place())));
        let asked = program.globals.entries().filter(|(_, global)| matches!(global.role, Role::Ask | Role::Let));
        let values = asked.map(|(id, _)| Ok((self.of_value(program, id), id.place())));
        Ok(Legacy { source, places: models.chain(values).collect::<Outcome<_>>()? })
    }
}
