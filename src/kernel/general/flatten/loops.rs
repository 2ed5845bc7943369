//! Loops, and the folds that they feed.

use super::{Flattener, is_atom, like};
use crate::base::usage::Technique;
use crate::eval::{Course, start_of};
use crate::ir::{Assignment, Expr, Fold, Kind, Pattern, Root, Slot, Type};
use crate::kernel::general::plain::{Sort, sort_of};
use crate::kernel::general::steps::{For, Step, While};
use crate::value::{Op, Value};

/// The longest known string, set or map that is listed once for all the runs of a loop through it.
const LISTED_ITEMS: usize = 1 << 12;

/// The most items of a list that is written out in a loop's head, and never made.
const WRITTEN_ITEMS: usize = 8;

fn parts_of_tuple(expr: &Expr) -> Option<&[Expr]> {
    if let Kind::Apply(Op::Tuple, parts) = &expr.kind { Some(parts) } else { None }
}

fn listed_if_known(values: Expr) -> Expr {
    match &values.kind {
        Kind::Literal(whole)
            if (whole.is_text() || whole.is_set() || matches!(whole, Value::Map(_)))
                && whole.length() <= LISTED_ITEMS =>
        {
            like(&values, Kind::Literal(Value::List(whole.items())))
        }
        _ => values,
    }
}

impl Flattener<'_> {
    /// A loop from its start.
    pub(super) fn any_for_loop(&mut self, whole: &Expr, pattern: &Pattern, parts: &[Expr; 2]) {
        match (pattern, &parts[0].kind) {
            (Pattern::Tuple(patterns), Kind::Apply(op @ (Op::Zip | Op::Enumerate), lists)) => {
                self.side_by_side(whole, patterns, *op, lists, parts)
            }
            (Pattern::Tuple(patterns), Kind::Apply(Op::Items, map)) => {
                let map = self.atom(&map[0]);
                let lists = [Op::ToList, Op::Values].map(|op| like(&parts[0], Kind::Apply(op, vec![map.clone()])));
                self.side_by_side(whole, patterns, Op::Zip, &lists, parts)
            }
            (_, Kind::Apply(Op::List, items))
                if (1..=WRITTEN_ITEMS).contains(&items.len())
                    && self.resolved(&parts[0]).is_none()
                    && self.evaluator.usage().takes(Technique::WrittenList) =>
            {
                self.through_written(whole, pattern, items, parts)
            }
            _ => {
                let values = if parts[0].assigns() { self.atom(&parts[0]) } else { self.course(&parts[0]) };
                let values = listed_if_known(values);
                let whole = like(whole, Kind::For(pattern.clone(), Box::new([values, parts[1].clone()])));
                self.for_loop(pattern, parts, Some(whole))
            }
        }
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

    pub(super) fn for_loop(&mut self, pattern: &Pattern, parts: &[Expr; 2], whole: Option<Expr>) {
        let [values, body] = parts;
        let is_of_numbers = match &whole {
            Some(Expr { kind: Kind::For(_, parts), .. }) => Course::is_of_numbers(&parts[0]),
            _ => Course::is_of_numbers(values),
        };
        let items = (!is_of_numbers).then(|| self.new_slot());
        let item = if let Pattern::Slot(slot) = pattern { *slot } else { self.new_slot() };
        let body = self.nested(|this| {
            if let Pattern::Tuple(_) = pattern {
                let item = Box::new(like(values, Kind::Local(item)));
                this.steps.push(Step::Unpack(like(values, Kind::Bind(pattern.clone(), item))));
            }
            this.statement(body, None);
        });
        let is_of_bools = self.program.is_list_of_bools(&values.ty);
        self.steps.push(Step::For(Box::new(For { item, items, is_of_bools, whole, body, span: values.span })));
    }

    /// A loop through `zip` or `enumerate` becomes one through the places of the lists, which makes no tuples.
    fn side_by_side(&mut self, whole: &Expr, patterns: &[Pattern], op: Op, lists: &[Expr], parts: &[Expr; 2]) {
        let values = &parts[0];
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
        self.through_places(whole, (slot, length(&lists[0])), patterns.iter().zip(items), parts);
    }

    /// A loop through `[(r + 1, c), (r, c + 1)]` or the like keeps the parts in slots, and picks them by its place.
    fn through_written(&mut self, whole: &Expr, pattern: &Pattern, items: &[Expr], parts: &[Expr; 2]) {
        let typed = |kind: Kind, ty: Type| Expr { kind, span: parts[0].span, ty };
        let number = |number: usize| typed(Kind::Literal(number.into()), Type::Int);
        let tuples: Option<Vec<&[Expr]>> = items.iter().map(parts_of_tuple).collect();
        let (patterns, rows) = match (pattern, tuples) {
            (Pattern::Tuple(patterns), Some(rows)) => (&patterns[..], rows),
            _ => (std::slice::from_ref(pattern), items.iter().map(std::slice::from_ref).collect()),
        };
        let mut stored = |row: &[Expr]| row.iter().map(|part| like(part, Kind::Local(self.stored(part)))).collect();
        let rows: Vec<Vec<Expr>> = rows.into_iter().map(&mut stored).collect();
        let slot = self.new_slot();
        let picked = |column: usize| {
            let mut picked = rows[0][column].clone();
            for (place, row) in rows.iter().enumerate().skip(1) {
                let operands = vec![typed(Kind::Local(slot), Type::Int), number(place)];
                let is_here = typed(Kind::Apply(Op::Equal, operands), Type::Bool);
                picked = like(&row[column], Kind::If(Box::new([is_here, row[column].clone(), picked])));
            }
            picked
        };
        let bindings = patterns.iter().zip((0..patterns.len()).map(picked));
        self.through_places(whole, (slot, number(items.len())), bindings, parts);
    }

    /// The same loop with a slot that counts up to `end`. Each round first binds the patterns.
    fn through_places<'p>(
        &mut self,
        whole: &Expr,
        (slot, end): (Slot, Expr),
        bindings: impl Iterator<Item = (&'p Pattern, Expr)>,
        [values, body]: &[Expr; 2],
    ) {
        let typed = |kind: Kind, ty: Type| Expr { kind, span: values.span, ty };
        let bind = |(pattern, item): (&Pattern, Expr)| typed(Kind::Bind(pattern.clone(), Box::new(item)), Type::Unit);
        let round = like(body, Kind::Block(bindings.map(bind).chain([body.clone()]).collect()));
        let places = vec![typed(Kind::Literal(Value::Int(0)), Type::Int), end];
        let range = typed(Kind::Apply(Op::Range, places), Type::list(Type::Int));
        self.statement(&like(whole, Kind::For(Pattern::Slot(slot), Box::new([range, round]))), None);
    }

    pub(super) fn while_loop(&mut self, whole: &Expr, parts: &[Expr; 2], is_resumed: bool) {
        let outer = std::mem::take(&mut self.steps);
        let condition = self.plain(&parts[0]);
        let prelude = std::mem::replace(&mut self.steps, outer);
        let body = self.nested(|this| this.statement(&parts[1], None));
        self.steps.push(Step::While(Box::new(While { is_resumed, prelude, condition, body, span: whole.span })));
    }

    pub(super) fn gather(&mut self, whole: &Expr, fold: Fold, slot: Slot, loops: &Expr, into: Option<Slot>) -> Step {
        if let (Some(set), Kind::For(pattern, parts)) = (self.evaluator.set_with_extreme(fold, loops), &loops.kind) {
            let loops = like(loops, Kind::For(pattern.clone(), Box::new([self.atom(set), parts[1].clone()])));
            return Step::Evaluate { into, expr: like(whole, Kind::Gather(fold, slot, Box::new(loops))) };
        }
        let into = self.wanted(into);
        // A total of floats that began as an integer would leave its first item to the evaluator.
        let start = match (fold, sort_of(self.program, whole)) {
            (Fold::Sum, Sort::Float) => Value::Float(0.0),
            (Fold::Product, Sort::Float) => Value::Float(1.0),
            _ => start_of(fold),
        };
        self.steps.push(Step::Let { slot, value: like(whole, Kind::Literal(start)) });
        Step::Gather { fold, slot, steps: self.nested(|this| this.statement(loops, None)), into, span: whole.span }
    }

    pub(super) fn feed(&mut self, whole: &Expr, fold: Fold, slot: Slot, item: &Expr) {
        let mut update = |op: Op, value: Expr| {
            self.assign(whole, &Assignment { root: Root::Local(slot), path: Vec::new(), op: Some(op), value })
        };
        let step = match fold {
            Fold::Sum => return update(Op::Add, item.clone()),
            Fold::Product => return update(Op::Multiply, item.clone()),
            Fold::Set => return update(Op::Union, like(whole, Kind::Apply(Op::Set, vec![item.clone()]))),
            Fold::List | Fold::Map => {
                return update(Op::Concat, like(whole, Kind::Apply(Op::List, vec![item.clone()])));
            }
            Fold::Any | Fold::All => {
                let condition = self.plain(item);
                let answer = like(item, Kind::Literal((fold == Fold::Any).into()));
                let decide = vec![Step::Let { slot, value: answer }, Step::Decide];
                let (then, otherwise) = if fold == Fold::Any { (decide, Vec::new()) } else { (Vec::new(), decide) };
                Step::If { condition, then, otherwise }
            }
            Fold::Min | Fold::Max => {
                let expr = like(whole, Kind::Yield(fold, slot, Box::new(self.plain(item))));
                if sort_of(self.program, item) == Sort::Other {
                    Step::Evaluate { into: None, expr }
                } else {
                    Step::Extreme(expr)
                }
            }
        };
        self.steps.push(step);
    }
}
