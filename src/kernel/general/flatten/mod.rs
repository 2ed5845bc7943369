//! Cuts a function or a loop into [`Step`]s.
//!
//! Whatever is not plain within an expression is done first, into a slot of its own. Operands to its
//! left are then stored too, so that things happen in the order in which the evaluator does them.

use super::plain::{Sort, is_plain, is_plain_widening, sort_of, way_of, way_on};
use super::steps::{Flattened, For, Step, While};
use crate::eval::{Course, Evaluator, Unit, start_of};
use crate::ir::{Access, Assignment, Expr, Fold, Kind, Pattern, Program, Root, Slot, Type};
use crate::value::{Op, Value};
use hashbrown::HashMap;

struct Flattener<'a> {
    evaluator: &'a Evaluator,
    program: &'a Program,
    steps: Vec<Step>,
    result: Slot,
    /// The slots from here on are free.
    first_free: Slot,
    slots: usize,
    /// The slots in use that may hold a collection.
    to_clear: Vec<Slot>,
    /// For the tuple of `(a, b) = (b, a)`, which is never made, the slots of its parts.
    spread: HashMap<Slot, Vec<Slot>>,
}

pub fn flatten(evaluator: &Evaluator, unit: Unit) -> Flattened {
    let program = &*evaluator.program;
    let (function, inputs, result) = match unit {
        Unit::Function(id) => (Some(id), program.functions[id].formals.len(), program.functions[id].body.slots),
        Unit::Loop(whole) => (None, slots_of(whole), slots_of(whole)),
    };
    let mut flattener = Flattener {
        evaluator,
        program,
        steps: Vec::new(),
        result,
        first_free: result + 1,
        slots: result + 1,
        to_clear: Vec::new(),
        spread: HashMap::new(),
    };
    match unit {
        Unit::Function(id) => flattener.statement(&program.functions[id].body.expr, Some(result)),
        Unit::Loop(whole) => match &whole.kind {
            Kind::For(pattern, parts) => flattener.for_loop(pattern, parts, None),
            Kind::While(parts) => flattener.while_loop(whole, parts, true),
            _ => unreachable!("internal error: only a loop can be resumed"),
        },
    }
    Flattened {
        function,
        inputs,
        slots: flattener.slots,
        result,
        steps: flattener.steps,
        span: unit.code(program).span,
    }
}

/// How many slots of its frame the code can reach.
fn slots_of(code: &Expr) -> usize {
    fn of_pattern(pattern: &Pattern) -> usize {
        match pattern {
            Pattern::Slot(slot) => slot + 1,
            Pattern::Tuple(parts) => parts.iter().map(of_pattern).fold(0, usize::max),
        }
    }
    let mut slots = match &code.kind {
        Kind::Local(slot) | Kind::Gather(_, slot, _) | Kind::Yield(_, slot, _) => slot + 1,
        Kind::Bind(pattern, _) | Kind::For(pattern, _) => of_pattern(pattern),
        Kind::Assign(assignment) if let Root::Local(slot) = assignment.root => slot + 1,
        _ => 0,
    };
    code.each_child(&mut |child| slots = slots.max(slots_of(child)));
    slots
}

/// Another expression with the same place and type.
fn like(expr: &Expr, kind: Kind) -> Expr {
    Expr { kind, span: expr.span, ty: expr.ty.clone() }
}

fn is_atom(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Local(_) | Kind::Literal(_))
}

impl Flattener<'_> {
    fn new_slot(&mut self) -> Slot {
        self.first_free += 1;
        self.slots = self.slots.max(self.first_free);
        self.first_free - 1
    }

    /// Frees the slots that `work` takes.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let first_free = self.first_free;
        let held = self.to_clear.len();
        let result = work(self);
        self.steps.extend(self.to_clear.drain(held..).map(Step::Clear));
        self.first_free = first_free;
        result
    }

    /// The steps that `work` makes.
    fn nested(&mut self, work: impl FnOnce(&mut Self)) -> Vec<Step> {
        let outer = std::mem::take(&mut self.steps);
        self.scoped(work);
        std::mem::replace(&mut self.steps, outer)
    }

    /// Works a value out into a new slot.
    fn stored(&mut self, expr: &Expr) -> Slot {
        let slot = self.new_slot();
        if sort_of(self.program, expr) == Sort::Other {
            self.to_clear.push(slot);
        }
        self.statement(expr, Some(slot));
        slot
    }

    fn atom(&mut self, expr: &Expr) -> Expr {
        match self.resolved(expr) {
            Some(atom) => atom,
            None => like(expr, Kind::Local(self.stored(expr))),
        }
    }

    /// The atom that the expression is, if it is one.
    fn resolved(&self, expr: &Expr) -> Option<Expr> {
        let kind = match &expr.kind {
            Kind::Local(_) | Kind::Literal(_) => expr.kind.clone(),
            Kind::Global(id) => Kind::Literal(self.evaluator.with_known_global(*id, Value::clone)?),
            Kind::Apply(Op::Part(place), whole) if let Kind::Local(slot) = whole[0].kind => {
                Kind::Local(self.spread.get(&slot)?[*place])
            }
            _ => return None,
        };
        Some(like(expr, kind))
    }

    /// An atom that keeps its value while the `later` operands are worked out.
    fn atom_before(&mut self, expr: &Expr, later: &[&Expr]) -> Expr {
        if matches!(expr.kind, Kind::Local(_)) && later.iter().any(|later| later.assigns()) {
            like(expr, Kind::Local(self.stored(expr)))
        } else {
            self.atom(expr)
        }
    }

    fn atoms<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) -> Vec<Expr> {
        let operands: Vec<&Expr> = operands.into_iter().collect();
        let any_assigns = operands.iter().any(|operand| operand.assigns());
        let later = |place: usize| if any_assigns { &operands[place + 1..] } else { &[] };
        operands.iter().enumerate().map(|(place, operand)| self.atom_before(operand, later(place))).collect()
    }

    fn plain_operands<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) -> Vec<Expr> {
        let operands: Vec<&Expr> = operands.into_iter().collect();
        let last_with_steps = operands.iter().rposition(|operand| !is_plain(self.program, operand));
        let plain = |(place, operand): (usize, &&Expr)| match last_with_steps {
            Some(last) if place < last => self.atom_before(operand, &operands[place + 1..]),
            _ => self.plain(operand),
        };
        operands.iter().enumerate().map(plain).collect()
    }

    /// Whether its last operation is plain, whatever its operands are.
    fn ends_plainly(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Apply(op, operands) => way_of(self.program, *op, operands).is_some(),
            Kind::Widen(inner) => is_plain_widening(self.program, expr, inner),
            _ => is_plain(self.program, expr),
        }
    }

    /// A plain expression for the value, after any steps that it needs.
    fn plain(&mut self, expr: &Expr) -> Expr {
        if let Some(atom) = self.resolved(expr) {
            return atom;
        }
        let kind = match &expr.kind {
            _ if !self.ends_plainly(expr) => Kind::Local(self.stored(expr)),
            Kind::Apply(op, operands) => Kind::Apply(*op, self.plain_operands(operands)),
            Kind::Widen(inner) => Kind::Widen(Box::new(self.plain(inner))),
            Kind::And(both) => Kind::And(Box::new(both.each_ref().map(|operand| self.plain(operand)))),
            Kind::Or(both) => Kind::Or(Box::new(both.each_ref().map(|operand| self.plain(operand)))),
            Kind::If(parts) => Kind::If(Box::new(parts.each_ref().map(|part| self.plain(part)))),
            other => other.clone(),
        };
        like(expr, kind)
    }

    /// A plain condition that holds no collection while the code that it guards runs.
    fn condition(&mut self, expr: &Expr) -> Expr {
        if is_plain(self.program, expr) { self.plain(expr) } else { self.atom(expr) }
    }

    /// Makes the steps of any code. The last thing that they do is to put its value `into` a slot.
    fn statement(&mut self, expr: &Expr, into: Option<Slot>) {
        self.scoped(|this| this.unscoped(expr, into));
    }

    fn wanted(&mut self, into: Option<Slot>) -> Slot {
        into.unwrap_or_else(|| {
            let slot = self.new_slot();
            self.to_clear.push(slot);
            slot
        })
    }

    fn unscoped(&mut self, expr: &Expr, into: Option<Slot>) {
        let span = expr.span;
        let truth = |truth: bool| like(expr, Kind::Literal(truth.into()));
        let step = match &expr.kind {
            _ if self.ends_plainly(expr) => Step::Let { slot: self.wanted(into), value: self.plain(expr) },
            Kind::Nothing => return,
            Kind::Block(lines) => return self.block(lines, into),
            Kind::If(parts) => self.branch(&parts[0], [&parts[1], &parts[2]], into),
            Kind::And(both) => self.branch(&both[0], [&both[1], &truth(false)], into),
            Kind::Or(both) => self.branch(&both[0], [&truth(true), &both[1]], into),
            Kind::Bind(pattern, value) => return self.bind(expr, pattern, value),
            Kind::Assign(assignment) => return self.assign(expr, assignment),
            Kind::For(Pattern::Tuple(patterns), parts)
                if let Kind::Apply(op @ (Op::Zip | Op::Enumerate), lists) = &parts[0].kind =>
            {
                return self.side_by_side(expr, patterns, *op, lists, parts);
            }
            Kind::For(pattern, parts) => {
                let values = if parts[0].assigns() { self.atom(&parts[0]) } else { self.course(&parts[0]) };
                let whole = like(expr, Kind::For(pattern.clone(), Box::new([values, parts[1].clone()])));
                return self.for_loop(pattern, parts, Some(whole));
            }
            Kind::While(parts) => return self.while_loop(expr, parts, false),
            Kind::Break => Step::Break,
            Kind::Continue => Step::Continue,
            Kind::Return(value) => {
                self.statement(value, Some(self.result));
                Step::Return
            }
            Kind::Gather(fold, slot, loops) => self.gather(expr, *fold, *slot, loops, into),
            Kind::Yield(fold, slot, item) => return self.feed(expr, *fold, *slot, item),
            Kind::Call(id, arguments) => {
                let into = self.wanted(into);
                let first = self.first_free;
                for argument in arguments {
                    let slot = self.new_slot();
                    self.statement(argument, Some(slot));
                }
                Step::Call { id: *id, arguments: first..self.first_free, into, span }
            }
            _ => Step::Evaluate { into, expr: self.with_atoms(expr) },
        };
        self.steps.push(step);
    }

    fn with_atoms(&mut self, expr: &Expr) -> Expr {
        let kind = match &expr.kind {
            Kind::Apply(op, operands) => Kind::Apply(*op, self.atoms(operands)),
            Kind::Instance(model, arguments) => Kind::Instance(*model, self.atoms(arguments)),
            Kind::Ask(question, operands) => Kind::Ask(question.clone(), self.atoms(operands)),
            Kind::Show(inner) => Kind::Show(Box::new(self.atom(inner))),
            Kind::Widen(inner) => Kind::Widen(Box::new(self.atom(inner))),
            Kind::Refuse(message) => Kind::Refuse(Box::new(self.atom(message))),
            other => other.clone(),
        };
        like(expr, kind)
    }

    fn block(&mut self, lines: &[Expr], into: Option<Slot>) {
        if let [Expr { kind: Kind::Bind(Pattern::Slot(slot), value), .. }, rest] = lines
            && let Kind::Apply(Op::Tuple, parts) = &value.kind
            && only_assigns_parts(rest, *slot)
        {
            let slots = parts.iter().map(|part| self.stored(part)).collect();
            self.spread.insert(*slot, slots);
            self.statement(rest, None);
            self.spread.remove(slot);
            return;
        }
        for (place, line) in lines.iter().enumerate() {
            self.statement(line, into.filter(|_| place + 1 == lines.len()));
        }
    }

    fn branch(&mut self, condition: &Expr, arms: [&Expr; 2], into: Option<Slot>) -> Step {
        let condition = self.condition(condition);
        let [then, otherwise] = arms.map(|arm| self.nested(|this| this.statement(arm, into)));
        Step::If { condition, then, otherwise }
    }

    fn bind(&mut self, whole: &Expr, pattern: &Pattern, value: &Expr) {
        match (pattern, &value.kind) {
            (Pattern::Slot(slot), _) => self.statement(value, Some(*slot)),
            (Pattern::Tuple(patterns), Kind::Apply(Op::Tuple, parts))
                if patterns.iter().all(|pattern| matches!(pattern, Pattern::Slot(_))) =>
            {
                for (pattern, part) in patterns.iter().zip(parts) {
                    self.bind(whole, pattern, part);
                }
            }
            (Pattern::Tuple(_), _) => {
                let value = self.plain(value);
                self.steps.push(Step::Unpack(like(whole, Kind::Bind(pattern.clone(), Box::new(value)))));
            }
        }
    }

    fn assign(&mut self, whole: &Expr, assignment: &Assignment) {
        let Assignment { root, path, op, value } = assignment;
        if let (Root::Local(slot), [], None, None) = (*root, &path[..], op, assignment.shortening()) {
            return self.statement(value, Some(slot));
        }
        let is_direct = assignment.shortening().is_none()
            && path.iter().all(|access| matches!(access, Access::Index(_) | Access::Part(_)))
            && op.is_none_or(|op| way_on(sort_of(self.program, value), op).is_some());
        // The evaluator has a quicker way with these two, if it still sees their shape.
        let keeps_shape = assignment.shortening().is_some() || assignment.single_item().is_some();
        let mut operands = Vec::new();
        for access in path {
            access.each_operand(&mut |operand| operands.push(operand));
        }
        if keeps_shape {
            value.each_child(&mut |operand| operands.push(operand));
        } else {
            operands.push(value);
        }
        let mut operands = if is_direct { self.plain_operands(operands) } else { self.atoms(operands) }.into_iter();
        let mut next = || operands.next().expect("internal error: an assignment has lost an operand");
        let mut access = |access: &Access| match access {
            Access::Index(_) => Access::Index(next()),
            Access::Key(_) => Access::Key(next()),
            Access::Part(place) => Access::Part(*place),
            Access::Slice(_, to) => Access::Slice(next(), to.as_ref().map(|_| next())),
        };
        let path = path.iter().map(&mut access).collect();
        let value = match &value.kind {
            Kind::Apply(op, parts) if keeps_shape => {
                like(value, Kind::Apply(*op, parts.iter().map(|_| next()).collect()))
            }
            _ => next(),
        };
        let expr = like(whole, Kind::Assign(Box::new(Assignment { root: *root, path, op: *op, value })));
        self.steps.push(if is_direct { Step::Assign(expr) } else { Step::Evaluate { into: None, expr } });
    }

    /// The values of a loop with atoms for operands, and still in a shape that needn't be listed.
    fn course(&mut self, values: &Expr) -> Expr {
        match &values.kind {
            Kind::Apply(Op::Range, _) => self.with_atoms(values),
            Kind::Apply(op, operands) if Course::follows(*op) => {
                // An operand that might fail is not worked out ahead of an operation that might.
                let is_chain = matches!(operands[0].kind, Kind::Apply(inner, _) if Course::follows(inner));
                let first = match is_chain && !operands[1..].iter().all(is_atom) {
                    true => self.atom(&operands[0]),
                    false => self.course(&operands[0]),
                };
                like(values, Kind::Apply(*op, std::iter::once(first).chain(self.atoms(&operands[1..])).collect()))
            }
            _ => self.atom(values),
        }
    }

    fn for_loop(&mut self, pattern: &Pattern, parts: &[Expr; 2], whole: Option<Expr>) {
        let [values, body] = parts;
        let is_of_numbers = match &whole {
            Some(Expr { kind: Kind::For(_, parts), .. }) => Course::is_of_numbers(&parts[0]),
            _ => Course::is_of_numbers(values),
        };
        let items = (!is_of_numbers).then(|| self.wanted(None));
        let item = if let Pattern::Slot(slot) = pattern { *slot } else { self.wanted(None) };
        let body = self.nested(|this| {
            if let Pattern::Tuple(_) = pattern {
                let item = Box::new(like(values, Kind::Local(item)));
                this.steps.push(Step::Unpack(like(values, Kind::Bind(pattern.clone(), item))));
            }
            this.statement(body, None);
        });
        self.steps.push(Step::For(Box::new(For { item, items, whole, body, span: values.span })));
    }

    /// A loop through `zip` or `enumerate` becomes one through the places of the lists, which makes no tuples.
    fn side_by_side(&mut self, whole: &Expr, patterns: &[Pattern], op: Op, lists: &[Expr], parts: &[Expr; 2]) {
        let [values, body] = parts;
        let typed = |kind: Kind, ty: Type| Expr { kind, span: values.span, ty };
        let length = |list: &Expr| typed(Kind::Apply(Op::Length, vec![list.clone()]), Type::Int);
        // The body may change the variables that the lists came from.
        let lists: Vec<Expr> = lists.iter().map(|list| like(list, Kind::Local(self.stored(list)))).collect();
        for other in &lists[1..] {
            let condition = typed(Kind::Apply(Op::Equal, vec![length(&lists[0]), length(other)]), Type::Bool);
            let refuse = Step::Evaluate { into: None, expr: like(values, Kind::Apply(op, lists.clone())) };
            self.steps.push(Step::If { condition, then: Vec::new(), otherwise: vec![refuse] });
        }
        let slot = self.new_slot();
        let place = typed(Kind::Local(slot), Type::Int);
        let item = |list: &Expr| typed(Kind::Apply(Op::Index, vec![list.clone(), place.clone()]), Type::Unit);
        let items = (op == Op::Enumerate).then(|| place.clone()).into_iter().chain(lists.iter().map(item));
        let bind = |(pattern, item): (&Pattern, Expr)| typed(Kind::Bind(pattern.clone(), Box::new(item)), Type::Unit);
        let round = like(body, Kind::Block(patterns.iter().zip(items).map(bind).chain([body.clone()]).collect()));
        let places = vec![typed(Kind::Literal(Value::Int(0)), Type::Int), length(&lists[0])];
        let parts = Box::new([like(values, Kind::Apply(Op::Range, places)), round]);
        self.statement(&like(whole, Kind::For(Pattern::Slot(slot), parts)), None);
    }

    fn while_loop(&mut self, whole: &Expr, parts: &[Expr; 2], is_resumed: bool) {
        let outer = std::mem::take(&mut self.steps);
        let condition = self.condition(&parts[0]);
        let prelude = std::mem::replace(&mut self.steps, outer);
        let body = self.nested(|this| this.statement(&parts[1], None));
        self.steps.push(Step::While(Box::new(While { is_resumed, prelude, condition, body, span: whole.span })));
    }

    fn gather(&mut self, whole: &Expr, fold: Fold, slot: Slot, loops: &Expr, into: Option<Slot>) -> Step {
        if let (Some(set), Kind::For(pattern, parts)) = (self.evaluator.set_with_extreme(fold, loops), &loops.kind) {
            let loops = like(loops, Kind::For(pattern.clone(), Box::new([self.atom(set), parts[1].clone()])));
            return Step::Evaluate { into, expr: like(whole, Kind::Gather(fold, slot, Box::new(loops))) };
        }
        let into = self.wanted(into);
        self.steps.push(Step::Let { slot, value: like(whole, Kind::Literal(start_of(fold))) });
        Step::Gather { fold, slot, steps: self.nested(|this| this.statement(loops, None)), into, span: whole.span }
    }

    fn feed(&mut self, whole: &Expr, fold: Fold, slot: Slot, item: &Expr) {
        let is_number = sort_of(self.program, item) != Sort::Other;
        let step = match fold {
            Fold::Any | Fold::All => {
                let condition = self.condition(item);
                let answer = like(item, Kind::Literal((fold == Fold::Any).into()));
                let decide = vec![Step::Let { slot, value: answer }, Step::Decide];
                let (then, otherwise) = if fold == Fold::Any { (decide, Vec::new()) } else { (Vec::new(), decide) };
                Step::If { condition, then, otherwise }
            }
            Fold::Sum | Fold::Product if is_number => {
                let op = Some(if fold == Fold::Sum { Op::Add } else { Op::Multiply });
                let assignment = Assignment { root: Root::Local(slot), path: Vec::new(), op, value: self.plain(item) };
                Step::Assign(like(whole, Kind::Assign(Box::new(assignment))))
            }
            Fold::Min | Fold::Max if is_number => {
                Step::Extreme(like(whole, Kind::Yield(fold, slot, Box::new(self.plain(item)))))
            }
            _ => Step::Evaluate { into: None, expr: like(whole, Kind::Yield(fold, slot, Box::new(self.atom(item)))) },
        };
        self.steps.push(step);
    }
}

/// Whether the code is assignments that read the tuple in `slot` only as their values, a part each.
fn only_assigns_parts(code: &Expr, slot: Slot) -> bool {
    let Kind::Block(lines) = &code.kind else { return false };
    let is_whole = |expr: &Expr| matches!(expr.kind, Kind::Local(own) if own == slot);
    lines.iter().all(|line| {
        let Kind::Assign(assignment) = &line.kind else { return false };
        let mut is_in_path = false;
        for access in &assignment.path {
            access.each_operand(&mut |operand| is_in_path |= operand.contains(&mut |inner| is_whole(inner)));
        }
        !is_in_path && matches!(&assignment.value.kind, Kind::Apply(Op::Part(_), whole) if is_whole(&whole[0]))
    })
}
