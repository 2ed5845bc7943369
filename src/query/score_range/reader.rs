//! Runs code on bounds in place of values.
//!
//! Both arms of a branch are taken and their variables joined; a loop is repeated until its variables settle; a
//! condition narrows the variables that it compares.

use super::bounds::{Bounds, Interval};
use super::operations;
use super::world::World;
use crate::eval::Evaluator;
use crate::ir::{Access, Assignment, Body, Expr, Fold, FunctionId, GlobalId, Kind, Pattern, Question, Root, Type};
use crate::value::Op;
use hashbrown::HashMap;

/// Expressions visited before it gives up, as nested loops and calls multiply.
const MOST_VISITS: usize = 500_000;
/// Calls within each other that are followed.
const MOST_CALLS: usize = 64;

pub struct Reader<'a> {
    evaluator: &'a Evaluator,
    /// The fuel for working out a `let`.
    allowance: u64,
    constants: Vec<Bounds>,
    globals: HashMap<GlobalId, Bounds>,
    /// `None` where no run comes.
    world: Option<World>,
    /// Where the `break`s and `continue`s of the innermost loop meet.
    leaving: Option<World>,
    /// Where the `return`s of the innermost call meet, and what they give.
    returned: (Option<World>, Bounds),
    calls: Vec<FunctionId>,
    visits: usize,
}

impl<'a> Reader<'a> {
    pub fn new(evaluator: &'a Evaluator, allowance: u64, constants: Vec<Bounds>) -> Reader<'a> {
        Reader {
            evaluator,
            allowance,
            constants,
            globals: HashMap::new(),
            world: None,
            leaving: None,
            returned: (None, Bounds::Nothing),
            calls: Vec::new(),
            visits: 0,
        }
    }

    /// What a transition may score, given the bounds of the fields and of the values that it captures.
    pub fn score_of(&mut self, body: &Body, fields: Vec<Bounds>, captured: Vec<Bounds>) -> Bounds {
        self.world = Some(World::new(fields));
        self.body(body, captured);
        self.world.take().map_or(Bounds::Nothing, |world| world.score)
    }

    /// Whether it has left code unread, so that none of its bounds can be trusted.
    pub fn has_given_up(&self) -> bool {
        self.visits > MOST_VISITS
    }

    /// Runs a body with variables of its own.
    fn body(&mut self, body: &Body, mut arguments: Vec<Bounds>) -> Bounds {
        let Some(world) = &mut self.world else { return Bounds::Nothing };
        arguments.resize(body.slots, Bounds::Nothing);
        let outer_locals = world.swap_locals(arguments);
        let outer_returns = std::mem::replace(&mut self.returned, (None, Bounds::Nothing));
        let value = self.expr(&body.expr);
        let (returning, returned) = std::mem::replace(&mut self.returned, outer_returns);
        self.world = World::join(self.world.take(), returning);
        if let Some(world) = &mut self.world {
            world.swap_locals(outer_locals);
        }
        value.join(returned)
    }

    fn expr(&mut self, expr: &Expr) -> Bounds {
        self.visits += 1;
        if self.has_given_up() {
            self.world = None;
        }
        if self.world.is_none() {
            return Bounds::Nothing;
        }
        match (self.evaluator.program.resolve(&expr.ty), self.value(expr)) {
            (Type::Bool, Bounds::Unknown) => Interval::BOOL.into(),
            (Type::Enum(_), Bounds::Unknown) => Interval::NATURAL.into(),
            // Rounding can move a float past a bound, but never past zero.
            (Type::Float, Bounds::Number(interval)) => interval.signs().into(),
            (_, bounds) => bounds,
        }
    }

    fn value(&mut self, expr: &Expr) -> Bounds {
        match &expr.kind {
            Kind::Literal(value) => Bounds::of_value(value),
            Kind::Local(slot) => self.read(Root::Local(*slot)),
            Kind::Field(field) => self.read(Root::Field(*field)),
            Kind::Constant(place) => self.constants[*place].clone(),
            Kind::Global(id) => self.global(*id),
            Kind::Apply(op, operands) => self.operation(*op, operands),
            Kind::Ask(Question::Trace(..), operands) => self.expr(&operands[0]),
            Kind::Widen(inner, _) if expr.ty == Type::Float => self.expr(inner),
            Kind::If(parts) => self.branch(&parts[0], Some(&parts[1]), Some(&parts[2])),
            Kind::And(both) => self.branch(&both[0], Some(&both[1]), None).join(Interval::BOOL.into()),
            Kind::Or(both) => self.branch(&both[0], None, Some(&both[1])).join(Interval::BOOL.into()),
            Kind::Block(lines) => lines.iter().fold(Bounds::Nothing, |_, line| self.expr(line)),
            Kind::Call(id, arguments) => self.call(*id, arguments),
            Kind::Gather(fold, slot, loops) => {
                self.write(Root::Local(*slot), Bounds::Nothing);
                self.expr(loops);
                folded(*fold, self.read(Root::Local(*slot)))
            }
            _ => {
                self.statement(expr);
                if self.world.is_some() { Bounds::Unknown } else { Bounds::Nothing }
            }
        }
    }

    fn statement(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Bind(pattern, value) => {
                let value = self.expr(value);
                self.bind(pattern, value);
            }
            Kind::Choose(choice) => {
                let values = self.expr(&choice.values);
                self.bind(&choice.pattern, values.item());
            }
            Kind::Assign(assignment) => self.assign(assignment),
            Kind::Yield(_, slot, item) => {
                let items = self.expr(item).join(self.read(Root::Local(*slot)));
                self.write(Root::Local(*slot), items);
            }
            Kind::For(pattern, parts) => {
                let item = self.expr(&parts[0]).item();
                self.repeat(|reader| {
                    reader.bind(pattern, item.clone());
                    reader.expr(&parts[1]);
                });
            }
            Kind::While(parts) => self.repeat(|reader| _ = reader.branch(&parts[0], Some(&parts[1]), None)),
            Kind::Break | Kind::Continue => self.leaving = World::join(self.leaving.take(), self.world.take()),
            Kind::Return(value) => {
                let value = self.expr(value);
                let (returning, returned) = std::mem::replace(&mut self.returned, (None, Bounds::Nothing));
                self.returned = (World::join(returning, self.world.take()), returned.join(value));
            }
            Kind::Refuse(_) => self.world = None,
            Kind::Require(condition) => self.world = self.split(condition).0,
            Kind::Score(amount) => {
                let amount = self.expr(amount).number();
                if let Some(world) = &mut self.world {
                    world.score = world.score.number().add(amount).into();
                }
            }
            _ => expr.each_child(&mut |child| _ = self.expr(child)),
        }
    }

    fn read(&self, variable: Root) -> Bounds {
        self.world.as_ref().map_or(Bounds::Nothing, |world| world.read(variable).clone())
    }

    fn write(&mut self, variable: Root, bounds: Bounds) {
        if let Some(world) = &mut self.world {
            world.write(variable, bounds);
        }
    }

    fn bind(&mut self, pattern: &Pattern, bounds: Bounds) {
        match pattern {
            Pattern::Slot(slot) => self.write(Root::Local(*slot), bounds),
            Pattern::Tuple(patterns) => {
                for (place, pattern) in patterns.iter().enumerate() {
                    self.bind(pattern, bounds.part(place));
                }
            }
        }
    }

    /// A value that is too costly to work out ahead of any run is judged by its code.
    fn global(&mut self, id: GlobalId) -> Bounds {
        if let Some(bounds) = self.globals.get(&id) {
            return bounds.clone();
        }
        self.globals.insert(id, Bounds::Unknown);
        let evaluator = self.evaluator;
        let bounds = match evaluator.fuel.speculate(self.allowance, || evaluator.global(id)).result {
            Some(Ok(value)) => Bounds::of_value(&value),
            Some(Err(_)) => Bounds::Unknown,
            None => {
                // Its bounds are kept, so they may not rest on what is assumed of a call in progress.
                let calls = std::mem::take(&mut self.calls);
                let bounds = self.body(&evaluator.program.globals[id].body, Vec::new());
                self.calls = calls;
                bounds
            }
        };
        self.globals.insert(id, bounds.clone());
        bounds
    }

    fn operation(&mut self, op: Op, operands: &[Expr]) -> Bounds {
        let bounds: Vec<Bounds> = operands.iter().map(|operand| self.expr(operand)).collect();
        // Only numbers are ordered as their bounds are: the greater of two strings may be the one with a minus sign.
        if matches!(op, Op::Min | Op::Max) && !self.evaluator.program.resolve(&operands[0].ty).is_number() {
            return bounds.into_iter().fold(Bounds::Nothing, Bounds::join);
        }
        let result = operations::apply(op, &bounds);
        let variables: Vec<Option<Root>> = operands.iter().map(variable).collect();
        let (Some(world), &[Some(a), Some(b)]) = (&self.world, &variables[..]) else { return result };
        let zero = Interval::new(0, 0);
        match op {
            Op::Multiply if a == b => result.number().max(zero).into(),
            Op::Subtract if world.is_at_most(b, a) => result.number().max(zero).into(),
            Op::Subtract if world.is_at_most(a, b) => result.number().min(zero).into(),
            _ => result,
        }
    }

    /// A function that calls itself is taken to give no negative number if, on that assumption,
    /// its body gives none for any arguments.
    fn call(&mut self, id: FunctionId, arguments: &[Expr]) -> Bounds {
        let function = &self.evaluator.program.functions[id];
        let mut arguments: Vec<Bounds> = arguments.iter().map(|argument| self.expr(argument)).collect();
        let calls_itself =
            function.body.expr.contains(&mut |inner| matches!(inner.kind, Kind::Call(own, _) if own == id));
        let gives_number = self.evaluator.program.resolve(&function.result).is_number();
        if self.calls.last() == Some(&id) && gives_number {
            return Interval::NATURAL.into();
        }
        if !function.helper && (self.calls.contains(&id) || self.calls.len() >= MOST_CALLS) {
            return Bounds::Unknown;
        }
        if calls_itself {
            arguments.fill(Bounds::Unknown);
        }
        let before = self.world.clone();
        self.calls.push(id);
        let result = self.body(&function.body, arguments);
        self.calls.pop();
        if !function.effects.acts {
            self.world = before;
        }
        if calls_itself && result.number().low < 0 { Bounds::Unknown } else { result }
    }

    fn assign(&mut self, assignment: &Assignment) {
        for access in &assignment.path {
            access.each_operand(&mut |operand| _ = self.expr(operand));
        }
        // The value's code may change the variable too, before or after an operator has read it.
        let before = self.read(assignment.root);
        let value = self.expr(&assignment.value);
        let changed = stored(before.join(self.read(assignment.root)), &assignment.path, assignment.op, value);
        self.write(assignment.root, changed);
    }

    fn branch(&mut self, condition: &Expr, then: Option<&Expr>, otherwise: Option<&Expr>) -> Bounds {
        let (holding, failing) = self.split(condition);
        self.world = holding;
        let first = then.map_or(Bounds::Nothing, |arm| self.expr(arm));
        let after_first = std::mem::replace(&mut self.world, failing);
        let second = otherwise.map_or(Bounds::Nothing, |arm| self.expr(arm));
        self.world = World::join(after_first, self.world.take());
        first.join(second)
    }

    /// The variables where the condition holds, and where it doesn't.
    fn split(&mut self, condition: &Expr) -> (Option<World>, Option<World>) {
        match &condition.kind {
            Kind::Apply(Op::Not, operands) => {
                let (holding, failing) = self.split(&operands[0]);
                (failing, holding)
            }
            Kind::And(both) => {
                let (first_holds, first_fails) = self.split(&both[0]);
                self.world = first_holds;
                let (both_hold, second_fails) = self.split(&both[1]);
                (both_hold, World::join(first_fails, second_fails))
            }
            Kind::Or(both) => {
                let (first_holds, first_fails) = self.split(&both[0]);
                self.world = first_fails;
                let (second_holds, both_fail) = self.split(&both[1]);
                (World::join(first_holds, second_holds), both_fail)
            }
            Kind::Apply(op @ (Op::Less | Op::LessEqual | Op::Equal), sides) if sides.iter().all(is_plain_integer) => {
                let [a, b] = [&sides[0], &sides[1]].map(|side| (variable(side), self.expr(side).number()));
                let Some(world) = self.world.take() else { return (None, None) };
                let gap = i128::from(*op == Op::Less);
                match op {
                    Op::Equal => (world.clone().ordered(a, b, 0).and_then(|both| both.ordered(b, a, 0)), Some(world)),
                    _ => (world.clone().ordered(a, b, gap), world.ordered(b, a, 1 - gap)),
                }
            }
            _ => {
                let truth = self.expr(condition).number();
                (self.world.clone().filter(|_| truth.high > 0), self.world.take().filter(|_| truth.low <= 0))
            }
        }
    }

    /// Takes `round` any number of times.
    fn repeat(&mut self, mut round: impl FnMut(&mut Self)) {
        let outer = self.leaving.take();
        while let Some(before) = self.world.clone() {
            round(self);
            let after = World::join(self.world.take(), self.leaving.take());
            self.world = Some(after.map_or(before.clone(), |after| before.clone().widen(after)));
            if self.world.as_ref() == Some(&before) {
                break;
            }
        }
        self.leaving = outer;
    }
}

fn variable(expr: &Expr) -> Option<Root> {
    match expr.kind {
        Kind::Local(slot) => Some(Root::Local(slot)),
        Kind::Field(field) => Some(Root::Field(field)),
        _ => None,
    }
}

/// Whether it is an integer whose computing can't change a variable.
fn is_plain_integer(expr: &Expr) -> bool {
    expr.ty == Type::Int && !expr.contains(&mut |inner| matches!(inner.kind, Kind::Assign(_) | Kind::Call(..)))
}

/// A fold's result, from the bounds of its items.
fn folded(fold: Fold, item: Bounds) -> Bounds {
    match fold {
        Fold::List | Fold::Set => Bounds::items(item),
        Fold::Map => Bounds::Entries(Box::new([item.part(0), item.part(1)])),
        Fold::Min | Fold::Max => item,
        Fold::Sum => item.number().signs().into(),
        Fold::Product if item.number().low >= 0 => Interval::NATURAL.into(),
        Fold::Product | Fold::Any | Fold::All => Bounds::Unknown,
    }
}

/// `whole` after an assignment to the part at `path`.
fn stored(whole: Bounds, path: &[Access], op: Option<Op>, value: Bounds) -> Bounds {
    match (whole, path) {
        (whole, []) => op.map_or(value.clone(), |op| operations::apply(op, &[whole, value])),
        (Bounds::Tuple(mut parts), [Access::Part(place), rest @ ..]) => {
            parts[*place] = stored(parts[*place].clone(), rest, op, value);
            Bounds::Tuple(parts)
        }
        (Bounds::Items(item), [Access::Index(_), rest @ ..]) => {
            Bounds::items(stored(Bounds::clone(&item), rest, op, value).join(*item))
        }
        (whole, [Access::Slice(..)]) => whole.join(value),
        _ => Bounds::Unknown,
    }
}
