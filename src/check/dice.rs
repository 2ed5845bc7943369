//! Finds where the sets that are rolled were written, through any names, calls and collections.
//!
//! `{a + b for a in 1..=6 for b in 1..=6}` holds 7 once, so rolling it is not rolling two dice. A set doesn't
//! know what it has lost, so the check for repeats goes where it is made. `set(...)` ends the trail.
//! A field leads only to the value that it starts with: what a move then adds to a set is a union, and meant as one.

use super::Checker;
use super::orders::filtered;
use crate::base::source::Span;
use crate::ir::{Access, Each, Expr, Fold, FunctionId, Kind, ModelId, Pattern, Program, Root, Slot, Type};
use crate::value::Op;
use hashbrown::HashSet;

/// A step from a value to one inside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Inner {
    /// Of a list or a set, or a key of a map.
    Item,
    /// Of a map.
    Value,
    Part(usize),
}

/// The way from a value to the set within it. The first step is last.
type Path = Vec<Inner>;

fn through(path: &[Inner], first: Inner) -> Path {
    [path, &[first]].concat()
}

/// The body that gives meaning to the names in some code.
#[derive(Clone, Copy)]
struct Scope<'p> {
    code: &'p Expr,
    function: Option<FunctionId>,
    model: Option<ModelId>,
    /// A step also sees the variables of the schedule, whose slots these are.
    captures: &'p [Slot],
}

impl<'p> Scope<'p> {
    fn of(code: &'p Expr) -> Self {
        Scope { code, function: None, model: None, captures: &[] }
    }

    fn in_model(code: &'p Expr, model: ModelId) -> Self {
        Scope { model: Some(model), ..Scope::of(code) }
    }
}

fn each_within<'p>(code: &'p Expr, visit: &mut dyn FnMut(&'p Expr)) {
    visit(code);
    code.each_child(&mut |child| each_within(child, visit));
}

/// The way from what a pattern is given to the set in one of its slots.
fn path_through(pattern: &Pattern, slot: Slot, path: &[Inner]) -> Option<Path> {
    match pattern {
        Pattern::Slot(own) => (*own == slot).then(|| path.to_vec()),
        Pattern::Tuple(parts) => parts
            .iter()
            .enumerate()
            .find_map(|(place, part)| Some(through(&path_through(part, slot, path)?, Inner::Part(place)))),
    }
}

struct Tracer<'p> {
    program: &'p Program,
    functions: Each<FunctionId, Scope<'p>>,
    waiting: Vec<(&'p Expr, Scope<'p>, Path)>,
    seen: HashSet<(*const Expr, Path)>,
    /// The calls whose results are followed, and those of helpers that roll. No other call's arguments matter.
    calls: Vec<(FunctionId, &'p [Expr], Scope<'p>)>,
    /// The functions' arguments that are followed.
    formals: Vec<(FunctionId, Slot, Path)>,
    instances: Vec<(ModelId, &'p [Expr], Scope<'p>)>,
    found: Vec<&'p Expr>,
}

impl Checker<'_> {
    /// Refuses each rolled set of constants that has a repeat, and tells where the computed ones are written.
    pub(super) fn check_dice(&mut self) -> HashSet<Span> {
        let mut computed = HashSet::new();
        let mut errors = Vec::new();
        for set in self.rolled_sets() {
            match set.kind {
                Kind::Literal(_) => errors.extend(self.repeat_within(set.span)),
                _ => computed.extend([set.span]),
            }
        }
        self.errors.extend(errors);
        computed
    }

    /// The code that makes each set which may be rolled, as it is or as a list, or a constant that holds it.
    fn rolled_sets(&self) -> Vec<&Expr> {
        let program = &self.program;
        let function = |id: FunctionId| Scope {
            function: Some(id),
            model: self.helpers.get(&id).copied(),
            ..Scope::of(&program.functions[id].body.expr)
        };
        let mut tracer = Tracer {
            program,
            functions: program.functions.ids().map(function).collect(),
            waiting: Vec::new(),
            seen: HashSet::new(),
            calls: Vec::new(),
            formals: Vec::new(),
            instances: Vec::new(),
            found: Vec::new(),
        };
        for scope in tracer.scopes() {
            each_within(scope.code, &mut |code| tracer.note(code, scope));
        }
        while let Some((code, scope, path)) = tracer.waiting.pop() {
            tracer.trace(code, scope, &path);
        }
        tracer.found
    }
}

impl<'p> Tracer<'p> {
    /// All the code that may roll, or make an instance of a model that does.
    fn scopes(&self) -> Vec<Scope<'p>> {
        let program = self.program;
        let tests = program.tests.iter().map(|test| &test.condition);
        let plain = program.globals.iter().map(|global| &global.body).chain(&program.requirements).chain(tests);
        let mut scopes: Vec<Scope> =
            plain.map(|body| Scope::of(&body.expr)).chain(self.functions.iter().copied()).collect();
        for (id, model) in program.models.entries() {
            let bodies =
                model.constants.iter().chain([&model.schedule]).chain(model.moves.iter().map(|each| &each.body));
            scopes.extend(bodies.map(|body| Scope::in_model(&body.expr, id)));
            scopes.extend(
                model
                    .steps
                    .iter()
                    .map(|step| Scope { captures: &step.captures, ..Scope::in_model(&step.body.expr, id) }),
            );
        }
        scopes
    }

    fn note(&mut self, code: &'p Expr, scope: Scope<'p>) {
        match &code.kind {
            Kind::Choose(choice) if choice.roll => self.follow(&choice.values, scope, &[]),
            Kind::Call(id, arguments) if self.program.functions[*id].effects.rolls => {
                self.calls.push((*id, arguments, scope))
            }
            Kind::Instance(id, arguments) => self.instances.push((*id, arguments, scope)),
            _ => {}
        }
    }

    fn follow(&mut self, code: &'p Expr, scope: Scope<'p>, path: &[Inner]) {
        if matches!(self.type_at(&code.ty, path), Some(Type::Set(_) | Type::List(_)))
            && self.seen.insert((code, path.to_vec()))
        {
            self.waiting.push((code, scope, path.to_vec()));
        }
    }

    fn type_at(&self, ty: &'p Type, path: &[Inner]) -> Option<&'p Type> {
        let ty = self.program.resolve(ty);
        let Some((first, rest)) = path.split_last() else { return Some(ty) };
        match (ty, first) {
            (Type::List(inner) | Type::Set(inner) | Type::Map(inner, _), Inner::Item)
            | (Type::Map(_, inner), Inner::Value) => self.type_at(inner, rest),
            (Type::Tuple(parts) | Type::Record(_, parts), Inner::Part(place)) => self.type_at(parts.get(*place)?, rest),
            _ => None,
        }
    }

    fn trace(&mut self, code: &'p Expr, scope: Scope<'p>, path: &[Inner]) {
        let program = self.program;
        match &code.kind {
            Kind::Literal(_) if matches!(self.type_at(&code.ty, path), Some(Type::Set(_))) => self.found.push(code),
            Kind::Global(id) => {
                let body = &program.globals[*id].body.expr;
                self.follow(body, Scope::of(body), path)
            }
            Kind::Constant(place) if let Some(model) = scope.model => self.trace_constant(model, *place, path),
            Kind::Field(place) if let Some(model) = scope.model => self.trace_field(model, *place, path),
            Kind::Local(slot) => self.trace_variable(*slot, scope, path),
            Kind::Call(id, arguments) => self.trace_call(*id, arguments, scope, path),
            Kind::Widen(inner, _) => self.follow(inner, scope, path),
            Kind::Block(lines) if let Some(last) = lines.last() => self.follow(last, scope, path),
            Kind::If(parts) => parts[1..].iter().for_each(|arm| self.follow(arm, scope, path)),
            Kind::Apply(Op::Set, _) if path.is_empty() => self.found.push(code),
            Kind::Gather(Fold::Set, _, loops) if path.is_empty() => {
                self.found.push(code);
                // A filter passes on what its source has lost.
                if let Some(source) = filtered(loops) {
                    self.follow(source, scope, path);
                }
            }
            Kind::Gather(fold, slot, loops) => each_within(loops, &mut |inner| match &inner.kind {
                Kind::Yield(_, own, item) if own == slot => self.trace_item(*fold == Fold::Map, item, scope, path),
                _ => {}
            }),
            Kind::Apply(op, operands) => self.trace_operation(*op, operands, scope, path),
            _ => {}
        }
    }

    /// For one item of a collection, or one entry of a map.
    fn trace_item(&mut self, is_entry: bool, item: &'p Expr, scope: Scope<'p>, path: &[Inner]) {
        match path.split_last() {
            Some((first, rest)) if is_entry => {
                self.follow(item, scope, &through(rest, Inner::Part(usize::from(*first == Inner::Value))))
            }
            Some((_, rest)) => self.follow(item, scope, rest),
            None => {}
        }
    }

    fn trace_operation(&mut self, op: Op, operands: &'p [Expr], scope: Scope<'p>, path: &[Inner]) {
        use Op::*;
        match (op, operands, path) {
            (List | Set | Map, items, _) => items.iter().for_each(|item| self.trace_item(op == Map, item, scope, path)),
            (Tuple, parts, [rest @ .., Inner::Part(place)]) => self.follow(&parts[*place], scope, rest),
            (Part(place), [whole], _) => self.follow(whole, scope, &through(path, Inner::Part(place))),
            (Index | Last, [whole, ..], _) => self.follow(whole, scope, &through(path, Inner::Item)),
            (Lookup | Get, [map, _, default @ ..], _) => {
                self.follow(map, scope, &through(path, Inner::Value));
                default.iter().for_each(|default| self.follow(default, scope, path));
            }
            (Values, [map], [rest @ .., _]) => self.follow(map, scope, &through(rest, Inner::Value)),
            (Items, [map], [rest @ .., Inner::Part(place), _]) => {
                self.follow(map, scope, &through(rest, if *place == 0 { Inner::Item } else { Inner::Value }))
            }
            (Enumerate, [whole], [rest @ .., _, _]) => self.follow(whole, scope, &through(rest, Inner::Item)),
            (Zip, lists, [rest @ .., Inner::Part(place), _]) => {
                self.follow(&lists[*place], scope, &through(rest, Inner::Item))
            }
            (Union | Intersection | Concat | Merge, both, _) => {
                both.iter().for_each(|one| self.follow(one, scope, path))
            }
            (Difference | Without | Slice | Repeat | ToList | Sorted | Reversed | StepBy, [whole, ..], _) => {
                self.follow(whole, scope, path)
            }
            _ => {}
        }
    }

    fn trace_constant(&mut self, id: ModelId, place: usize, path: &[Inner]) {
        let model = &self.program.models[id];
        if let Some(own) = place.checked_sub(model.formals.len()) {
            let body = &model.constants[own].expr;
            return self.follow(body, Scope::in_model(body, id), path);
        }
        for (_, arguments, scope) in self.instances.clone().into_iter().filter(|(made, ..)| *made == id) {
            self.follow(&arguments[place], scope, path);
        }
    }

    fn trace_field(&mut self, id: ModelId, place: usize, path: &[Inner]) {
        let model = &self.program.models[id];
        if let Some(start) = &model.fields[place].start {
            self.follow(&start.expr, Scope::in_model(&start.expr, id), path);
        }
        if let Some(opening) = model.moves.last().filter(|_| model.has_opening()) {
            self.trace_assignments(Root::Field(place), Scope::in_model(&opening.body.expr, id), path);
        }
    }

    fn trace_call(&mut self, id: FunctionId, arguments: &'p [Expr], caller: Scope<'p>, path: &[Inner]) {
        self.calls.push((id, arguments, caller));
        for (_, slot, path) in self.formals.clone().into_iter().filter(|(owner, ..)| *owner == id) {
            self.follow(&arguments[slot], caller, &path);
        }
        let scope = self.functions[id];
        self.follow(scope.code, scope, path);
        each_within(scope.code, &mut |inner| {
            if let Kind::Return(result) = &inner.kind {
                self.follow(result, scope, path);
            }
        });
    }

    fn trace_variable(&mut self, slot: Slot, scope: Scope<'p>, path: &[Inner]) {
        if let Some(model) = scope.model.filter(|_| scope.captures.contains(&slot)) {
            return self.trace_variable(slot, Scope::in_model(&self.program.models[model].schedule.expr, model), path);
        }
        if let Some(id) = scope.function.filter(|&id| slot < self.program.functions[id].formals.len()) {
            self.formals.push((id, slot, path.to_vec()));
            for (_, arguments, caller) in self.calls.clone().into_iter().filter(|(called, ..)| *called == id) {
                self.follow(&arguments[slot], caller, path);
            }
        }
        each_within(scope.code, &mut |inner| match &inner.kind {
            Kind::Bind(pattern, value) if let Some(path) = path_through(pattern, slot, path) => {
                self.follow(value, scope, &path)
            }
            Kind::For(pattern, parts) if let Some(path) = path_through(pattern, slot, path) => {
                self.follow(&parts[0], scope, &through(&path, Inner::Item))
            }
            Kind::Choose(choice) if let Some(path) = path_through(&choice.pattern, slot, path) => {
                self.follow(&choice.values, scope, &through(&path, Inner::Item))
            }
            _ => {}
        });
        self.trace_assignments(Root::Local(slot), scope, path);
    }

    fn trace_assignments(&mut self, root: Root, scope: Scope<'p>, path: &[Inner]) {
        each_within(scope.code, &mut |inner| match &inner.kind {
            Kind::Assign(change) if change.root == root && change.op != Some(Op::Difference) => {
                let inside = change.path.iter().try_fold(path, |path, access| match (access, path) {
                    (Access::Slice(..), _) => Some(path),
                    (Access::Index(_) | Access::Key(_), [rest @ .., _]) => Some(rest),
                    (Access::Part(own), [rest @ .., Inner::Part(place)]) if own == place => Some(rest),
                    _ => None,
                });
                inside.into_iter().for_each(|path| self.follow(&change.value, scope, path));
            }
            _ => {}
        });
    }
}
