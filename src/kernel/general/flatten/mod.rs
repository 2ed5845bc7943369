//! Cuts a unit of code into [`Step`]s.
//!
//! Whatever is not plain within an expression is done first, into a slot of its own. Operands to its
//! left are then stored too, so that things happen in the order in which the evaluator does them.

mod assignments;
mod choices;
mod constants;
mod loops;

use super::plain::{is_key, is_plain, is_plain_key, is_plain_widening, way_of};
use super::steps::{Flattened, Form, Step};
use crate::eval::{Evaluator, Landmark, Unit};
use crate::ir::{Expr, Kind, Pattern, Program, Root, Slot};
use crate::value::Op;
use hashbrown::HashMap;

struct Flattener<'a> {
    evaluator: &'a Evaluator,
    program: &'a Program,
    steps: Vec<Step>,
    result: Slot,
    /// The slots from here on are free.
    first_free: Slot,
    slots: usize,
    /// For the tuple of `(a, b) = (b, a)`, which is never made, the slots of its parts.
    spread: HashMap<Slot, Vec<Slot>>,
    /// The latest one, unless no branch can start here: outside a transition's own body, or in a loop.
    landmark: Option<Landmark>,
}

pub fn flatten(evaluator: &Evaluator, unit: Unit) -> Flattened {
    let program = &*evaluator.program;
    let (form, inputs, result) = match unit {
        Unit::Function(id) => {
            (Form::Function(id), program.functions[id].formals.len(), program.functions[id].body.slots)
        }
        Unit::Loop(whole) => (Form::Loop, slots_of(whole), slots_of(whole)),
        Unit::Body(body) => (Form::Body, body.slots, body.slots),
    };
    let mut flattener = Flattener {
        evaluator,
        program,
        steps: Vec::new(),
        result,
        first_free: result + 1,
        slots: result + 1,
        spread: HashMap::new(),
        landmark: (form == Form::Body).then_some(Landmark::TOP),
    };
    match unit {
        Unit::Function(_) | Unit::Body(_) => flattener.statement(unit.code(program), Some(result)),
        Unit::Loop(whole) => match &whole.kind {
            Kind::For(pattern, parts) => flattener.for_loop(pattern, parts, None),
            Kind::While(parts) => flattener.while_loop(whole, parts, true),
            _ => unreachable!("internal error: only a loop can be resumed"),
        },
    }
    Flattened { form, inputs, slots: flattener.slots, result, steps: flattener.steps, span: unit.code(program).span }
}

/// How many slots of its frame the code can reach.
fn slots_of(code: &Expr) -> usize {
    let of_pattern = |pattern: &Pattern| pattern.slots().into_iter().max().map_or(0, |last| last + 1);
    let mut slots = match &code.kind {
        Kind::Local(slot) | Kind::Gather(_, slot, _) | Kind::Yield(_, slot, _) => slot + 1,
        Kind::Bind(pattern, _) | Kind::For(pattern, _) => of_pattern(pattern),
        Kind::Choose(choice) => of_pattern(&choice.pattern),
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
        let result = work(self);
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
            Kind::Apply(Op::Part(place), whole) if let Kind::Local(slot) = whole[0].kind => {
                Kind::Local(self.spread.get(&slot)?[*place])
            }
            _ => Kind::Literal(constants::value_of(self.evaluator, expr)?),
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

    /// `is_key` tells by its place whether an operand is only looked at, so that a tuple there needn't be made.
    fn plain_operands(&mut self, operands: &[&Expr], is_key: impl Fn(usize) -> bool) -> Vec<Expr> {
        let program = self.program;
        let needs_no_steps = |place: usize| {
            if is_key(place) { is_plain_key(program, operands[place]) } else { is_plain(program, operands[place]) }
        };
        let last_with_steps = (0..operands.len()).rfind(|&place| !needs_no_steps(place));
        let plain = |(place, &operand): (usize, &&Expr)| match (last_with_steps, &operand.kind) {
            (Some(last), _) if place < last => self.atom_before(operand, &operands[place + 1..]),
            (_, Kind::Apply(Op::Tuple, parts)) if is_key(place) => self.applied(operand, Op::Tuple, parts),
            _ => self.plain(operand),
        };
        operands.iter().enumerate().map(plain).collect()
    }

    /// An operation on plain operands.
    fn applied(&mut self, whole: &Expr, op: Op, operands: &[Expr]) -> Expr {
        let operands: Vec<&Expr> = operands.iter().collect();
        like(whole, Kind::Apply(op, self.plain_operands(&operands, |place| is_key(op, place))))
    }

    /// Whether its last operation is plain, whatever its operands are.
    fn ends_plainly(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Apply(op, operands) => way_of(self.program, *op, operands).is_some(),
            Kind::Widen(inner, _) => is_plain_widening(self.program, expr, inner),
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
            Kind::Apply(op, operands) => return self.applied(expr, *op, operands),
            Kind::Widen(inner, rounding) => Kind::Widen(Box::new(self.plain(inner)), *rounding),
            Kind::And(both) => Kind::And(Box::new(both.each_ref().map(|operand| self.plain(operand)))),
            Kind::Or(both) => Kind::Or(Box::new(both.each_ref().map(|operand| self.plain(operand)))),
            Kind::If(parts) => Kind::If(Box::new(parts.each_ref().map(|part| self.plain(part)))),
            other => other.clone(),
        };
        like(expr, kind)
    }

    /// Makes the steps of any code. The last thing that they do is to put its value `into` a slot.
    fn statement(&mut self, expr: &Expr, into: Option<Slot>) {
        self.scoped(|this| this.unscoped(expr, into));
    }

    fn wanted(&mut self, into: Option<Slot>) -> Slot {
        into.unwrap_or_else(|| self.new_slot())
    }

    fn unscoped(&mut self, expr: &Expr, into: Option<Slot>) {
        let span = expr.span;
        let truth = |truth: bool| like(expr, Kind::Literal(truth.into()));
        let step = match &expr.kind {
            _ if self.ends_plainly(expr) || self.resolved(expr).is_some() => {
                Step::Let { slot: self.wanted(into), value: self.plain(expr) }
            }
            Kind::Apply(op, operands) if self.may_reuse(*op, operands) => return self.reuse(expr, *op, operands, into),
            // The evaluator has a way of its own to hold many bools.
            Kind::Apply(op, operands) if *op != Op::Repeat || !self.program.is_list_of_bools(&expr.ty) => {
                Step::Make { slot: self.wanted(into), value: self.applied(expr, *op, operands) }
            }
            Kind::Nothing => return,
            Kind::Block(lines) => return self.block(lines, into),
            Kind::If(parts) => self.branch(&parts[0], [&parts[1], &parts[2]], into),
            Kind::And(both) => self.branch(&both[0], [&both[1], &truth(false)], into),
            Kind::Or(both) => self.branch(&both[0], [&truth(true), &both[1]], into),
            Kind::Bind(pattern, value) => return self.bind(expr, pattern, value),
            Kind::Assign(assignment) => return self.assign(expr, assignment),
            Kind::Choose(choice) => self.choice(expr, choice),
            Kind::Require(condition) => self.requirement(expr, condition),
            Kind::For(..) | Kind::While(_) | Kind::Gather(..) if self.landmark.is_some() => {
                return self.outermost_loop(expr, into);
            }
            Kind::For(pattern, parts) => return self.any_for_loop(expr, pattern, parts),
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
                if self.may_fork(*id) {
                    self.leave_landmark();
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
            Kind::Widen(inner, rounding) => Kind::Widen(Box::new(self.atom(inner)), *rounding),
            Kind::Refuse(message) => Kind::Refuse(Box::new(self.atom(message))),
            Kind::Score(amount) => Kind::Score(Box::new(self.atom(amount))),
            Kind::Mark(key) => Kind::Mark(Box::new(self.atom(key))),
            other => other.clone(),
        };
        like(expr, kind)
    }

    fn block(&mut self, lines: &[Expr], into: Option<Slot>) {
        if self.assign_together(lines) {
            return;
        }
        for (place, line) in lines.iter().enumerate() {
            self.statement(line, into.filter(|_| place + 1 == lines.len()));
        }
    }

    fn branch(&mut self, condition: &Expr, arms: [&Expr; 2], into: Option<Slot>) -> Step {
        let condition = self.plain(condition);
        let [then, otherwise] = arms.map(|arm| self.nested(|this| this.statement(arm, into)));
        Step::If { condition, then, otherwise }
    }
}
