//! The body being checked: its variables, and what its place allows.

use super::orders::Origin;
use super::{Checker, Entity, defined_twice};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::source::Span;
use crate::base::system::remaining_stack;
use crate::ir::{Body, Effects, Expr, ModelId, Pattern, Slot, Type};
use crate::syntax::{foreign_word, tree};
use hashbrown::{HashMap, HashSet};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Place {
    /// Outside any model.
    #[default]
    Plain,
    /// A model's `let`s, domains and start values.
    Setup,
    /// The `for` and `if` around steps.
    Schedule,
    /// A step, a move or a helper.
    Transition,
    Goal,
    /// `estimate`, `win` and `draw`, and the `let`s among rules.
    Probe,
    Turn,
}

#[derive(Clone)]
pub(super) struct Local {
    pub slot: Slot,
    pub ty: Type,
    pub mutable: bool,
    pub span: Span,
}

/// Refuses what has no meaning in a model of rules. `what` names its cause.
fn permit_among_rules(effects: Effects, place: Place, what: &str) -> Outcome<()> {
    if effects.chooses || effects.rolls {
        return Err(fault(format!("{what} has no place among rules")).help("declare an `unknown` for what is chosen"));
    }
    if effects.reads_fields && place == Place::Setup {
        return Err(fault(format!("{what} depends on the unknowns, which are not known here"))
            .help("only constants decide a domain, or a `require` with `else`; without the `else` that is a rule"));
    }
    Ok(())
}

/// What code may do to its surroundings. A comprehension, for one, may do nothing.
#[derive(Clone, Default)]
pub(super) struct PermittedEffects {
    pub first_assignable: Slot,
    pub in_loop: bool,
    pub result: Option<Type>,
    /// Names the construct that must have no effects.
    pub sealed_by: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Context<'a> {
    pub file: usize,
    pub model: Option<ModelId>,
    pub place: Place,
    /// A helper sees all of its model's names, where a `let` sees only those above it.
    is_helper: bool,
    /// Where a `let` is read again, how many of its model's names came before it.
    names_above: Option<usize>,
    pub permitted: PermittedEffects,
    pub effects: Effects,
    pub slots: usize,
    /// The name and type in each slot.
    pub variables: Vec<(String, Type)>,
    pub read: HashSet<Slot>,
    /// The variables that hide a `var` of the same name.
    pub hiding: HashSet<Slot>,
    pub origins: HashMap<Slot, Origin>,
    locals: HashMap<&'a str, Vec<Local>>,
    declared: Vec<&'a str>,
}

impl<'a> Context<'a> {
    pub fn new(file: usize, model: Option<ModelId>, place: Place) -> Self {
        Context { file, model, place, ..Context::default() }
    }

    pub fn of_function(file: usize, model: Option<ModelId>, place: Place) -> Self {
        Context { is_helper: model.is_some(), ..Context::new(file, model, place) }
    }

    pub fn of_let(file: usize, model: Option<ModelId>, names_above: usize) -> Self {
        Context { names_above: Some(names_above), ..Context::new(file, model, Place::Setup) }
    }

    pub fn local(&self, name: &str) -> Option<&Local> {
        self.locals.get(name)?.last()
    }

    pub fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.variables.push(Default::default());
        self.slots - 1
    }

    /// Forgets all about the variables in these slots, which must be out of scope.
    pub fn free_slots_from(&mut self, first: Slot) {
        for slot in first..std::mem::replace(&mut self.slots, first) {
            self.read.remove(&slot);
            self.hiding.remove(&slot);
            self.origins.remove(&slot);
        }
        self.variables.truncate(first);
    }

    fn declare(&mut self, name: &'a tree::Name, ty: Type, mutable: bool) -> Slot {
        let slot = self.new_slot();
        if self.local(&name.text).is_some_and(|outer| outer.mutable) {
            self.hiding.insert(slot);
        }
        self.variables[slot] = (name.text.clone(), ty.clone());
        self.locals.entry(&name.text).or_default().push(Local { slot, ty, mutable, span: name.span });
        self.declared.push(&name.text);
        slot
    }
}

impl<'a> Checker<'a> {
    /// Checks a body of its own, whatever was being checked when it was needed.
    pub(super) fn body(&mut self, context: Context<'a>, check: impl FnOnce(&mut Self) -> Expr) -> (Body, Effects) {
        let outer = std::mem::replace(&mut self.context, context);
        let expr = if remaining_stack().is_some_and(|left| left < crate::base::limits::STACK_RESERVE) {
            self.recover(
                Err(fault("too many definitions each need the next").help("define things before they are used")),
                Default::default(),
            )
        } else {
            check(self)
        };
        let is_among_rules = self.is_among_rules();
        let inner = std::mem::replace(&mut self.context, outer);
        (
            Body { expr, slots: inner.slots, variables: if is_among_rules { inner.variables } else { Vec::new() } },
            inner.effects,
        )
    }

    pub(super) fn declare_variable(&mut self, name: &'a tree::Name, ty: Type, mutable: bool) -> Slot {
        let slot = self.context.declare(name, ty, mutable);
        if let (Some(model), Place::Transition) = (self.context.model, self.context.place) {
            self.models[model].transient.insert(&name.text);
        }
        self.note_name(&name.text, name.span);
        slot
    }

    /// Forgets the variables that `check` declares, and its changes to the permitted effects.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.context.declared.len();
        let permitted = self.context.permitted.clone();
        let checked = check(self);
        for name in self.context.declared.split_off(count) {
            self.context.locals.entry(name).or_default().pop();
        }
        self.context.permitted = permitted;
        checked
    }

    pub(super) fn sealed<T>(&mut self, construct: &'static str, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|checker| {
            checker.context.permitted = PermittedEffects {
                first_assignable: checker.context.slots,
                sealed_by: Some(construct),
                ..PermittedEffects::default()
            };
            check(checker)
        })
    }

    pub(super) fn is_among_rules(&self) -> bool {
        self.context.model.is_some_and(|model| self.models[model].unknowns > 0)
    }

    /// Records effects, if the place allows them. `what` names their cause.
    pub(super) fn perform(&mut self, effects: Effects, what: &str) -> Outcome<()> {
        if effects.acts && self.context.place != Place::Transition {
            let place = if self.is_among_rules() { "among the rules" } else { "inside a `step` or a `move`" };
            return Err(fault(format!("{what} belongs {place}")));
        }
        if let Some(construct) = self.context.permitted.sealed_by.filter(|_| effects.acts) {
            return Err(fault(format!("{what} can't be used inside {construct}"))
                .help("give it a line of its own, or use a `for` loop"));
        }
        if self.is_among_rules() {
            permit_among_rules(effects, self.context.place, what)?;
        }
        if effects.reads_fields && matches!(self.context.place, Place::Setup | Place::Schedule) {
            let help = "only constants decide a model's domains, `let`s and steps; move this into a `step` or a `fn`";
            return Err(fault(format!("{what} depends on the state, which is not known here")).help(help));
        }
        self.context.effects.include(effects);
        Ok(())
    }

    pub(super) fn entity(&self, name: &str) -> Option<Entity> {
        let default = || match name {
            "Player" => Some(Entity::Enum(self.players())),
            "First" => Some(Entity::EnumConstant(super::default_players(), 0)),
            "Second" => Some(Entity::EnumConstant(super::default_players(), 1)),
            _ => None,
        };
        self.entity_of_model(name).or_else(|| self.scopes[self.context.file].get(name).copied()).or_else(default)
    }

    pub(super) fn entity_of_model(&self, name: &str) -> Option<Entity> {
        let scope = &self.models[self.context.model?];
        let is_to_come = self.context.is_helper && scope.promised.contains(name);
        let is_in_sight = |_: &Entity| self.context.names_above.is_none_or(|count| scope.order[name] < count);
        scope.names.get(name).copied().filter(is_in_sight).or(is_to_come.then_some(Entity::Undeclared))
    }

    pub(super) fn unknown_name(&self, name: &str) -> Fault {
        let error = fault(format!("`{name}` is not defined"));
        if self.context.model.is_some_and(|model| self.models[model].transient.contains(name)) {
            return error
                .note(format!("an earlier `{name}` lasted only to the end of its own block"))
                .help("to keep a value for another step or move, or for the goal, assign it to a `state` field");
        }
        if let Some(help) = foreign_word(name) {
            return error.help(help);
        }
        // Searching every name for every error would make checking quadratic.
        if self.errors.len() > 50 {
            return error;
        }
        error.suggest(name, self.names_in_scope().chain(super::builtin_names()))
    }

    pub(super) fn names_in_scope(&self) -> impl Iterator<Item = &'a str> {
        let in_model = self.context.model.into_iter().flat_map(|model| self.models[model].names.keys());
        self.context.declared.iter().chain(in_model).chain(self.scopes[self.context.file].keys()).copied()
    }

    /// Of patterns that stand side by side, as a move's arguments do.
    pub(super) fn refuse_repeated_names(&mut self, patterns: impl Iterator<Item = &'a tree::Pattern>) {
        let mut seen = HashSet::new();
        let names = patterns.flat_map(tree::Pattern::names);
        self.errors.extend(names.filter(|name| name.text != "_" && !seen.insert(&name.text)).map(defined_twice));
    }

    pub(super) fn bind(&mut self, pattern: &'a tree::Pattern, ty: &Type, mutable: bool) -> Pattern {
        self.bind_after(self.context.slots, pattern, ty, mutable)
    }

    fn bind_after(&mut self, first: Slot, pattern: &'a tree::Pattern, ty: &Type, mutable: bool) -> Pattern {
        match pattern {
            tree::Pattern::Name(name) if name.text == "_" => Pattern::Slot(self.context.new_slot()),
            tree::Pattern::Name(name) => {
                if self.context.local(&name.text).is_some_and(|local| local.slot >= first) {
                    self.errors.push(defined_twice(name));
                }
                if let Some(Entity::Field(_)) = self.entity(&name.text) {
                    let (kind, help) = match self.is_among_rules() {
                        true => ("an unknown", "give the variable another name"),
                        false => ("a field", "give the variable another name, then assign it to the field"),
                    };
                    let error = fault(format!("`{}` is {kind}, which this variable would hide", name.text));
                    self.errors.push(error.at(name.span).help(help));
                }
                Pattern::Slot(self.declare_variable(name, ty.clone(), mutable))
            }
            tree::Pattern::Tuple(patterns, span) => {
                let types = self.parts_of(ty, patterns.len()).unwrap_or_else(|error| {
                    self.errors.push(error.at(*span));
                    vec![Type::Never; patterns.len()]
                });
                Pattern::Tuple(
                    patterns
                        .iter()
                        .zip(&types)
                        .map(|(pattern, ty)| self.bind_after(first, pattern, ty, mutable))
                        .collect(),
                )
            }
        }
    }

    /// The types that a pattern of `count` names takes from a tuple or a list.
    pub(super) fn parts_of(&mut self, ty: &Type, count: usize) -> Outcome<Vec<Type>> {
        match self.program.resolve(ty).clone() {
            Type::Tuple(parts) if parts.len() == count => Ok(parts.to_vec()),
            Type::List(item) => Ok(vec![Type::clone(&item); count]),
            Type::Never => Ok(vec![Type::Never; count]),
            other => {
                let parts: Vec<Type> = (0..count).map(|_| self.fresh()).collect();
                let fits = matches!(other, Type::Variable(_)) && self.join(ty, &Type::tuple(parts.clone())).is_some();
                if fits {
                    Ok(parts)
                } else {
                    Err(fault(format!("{count} names can't be taken from {}", self.name_of(ty))))
                }
            }
        }
    }
}
