//! Works out the bounds of a written domain.

use super::patterns::bind;
use super::{Activity, Evaluator, Frame, new_locals};
use crate::base::diagnostic::{Outcome, fault};
use crate::base::limits;
use crate::ir::{self, Bounds, Expr};
use crate::layout::{Domain, too_many_parts};
use crate::value::{NOTHING, Op, Value};

struct Reader<'a> {
    evaluator: &'a Evaluator,
    frame: Frame<'a, 'a>,
    /// How many the whole domain has so far.
    parts: usize,
}

impl Evaluator {
    pub(super) fn domain(&self, bounds: &Bounds, constants: &[Value]) -> Outcome<Domain> {
        let mut locals = new_locals(bounds.slots);
        let frame = Frame::new(&mut locals, constants, Activity::None);
        Reader { evaluator: self, frame, parts: 0 }.read(&bounds.domain).map_err(|error| error.at(bounds.span))
    }
}

impl Reader<'_> {
    fn value(&mut self, expr: &Expr) -> Outcome<Value> {
        self.evaluator.finish(expr, &mut self.frame)
    }

    fn count_parts(&mut self, more: usize) -> Outcome<()> {
        self.parts = self.parts.saturating_add(more);
        if self.parts > limits::STATE_PARTS { Err(too_many_parts()) } else { Ok(()) }
    }

    fn read(&mut self, written: &ir::Domain) -> Outcome<Domain> {
        self.count_parts(1)?;
        Ok(match written {
            ir::Domain::Range { from, to } => Domain::range(&self.value(from)?, &self.value(to)?)?,
            ir::Domain::Listed(values) => Domain::of_items(&self.value(values)?.items()),
            ir::Domain::Named(bounds) => {
                let mut locals = new_locals(bounds.slots);
                let frame = Frame::new(&mut locals, self.frame.constants, Activity::None);
                let mut reader = Reader { evaluator: self.evaluator, frame, parts: self.parts };
                let domain = reader.read(&bounds.domain)?;
                self.parts = reader.parts;
                domain
            }
            ir::Domain::Copies { item, count } => Domain::List(self.copies(item, count)?),
            ir::Domain::UpTo { item, most } => Domain::UpTo(self.copies(item, most)?),
            ir::Domain::Each { key, item, pattern, rounds } => {
                let mut items = Vec::new();
                for round in self.value(rounds)?.parts().iter() {
                    bind(pattern, round.clone(), &mut self.frame)?;
                    items.push((key.as_ref().map_or(Ok(NOTHING), |key| self.value(key))?, self.read(item)?));
                }
                if key.is_none() {
                    return Ok(Domain::List(items.into_iter().map(|(_, item)| item).collect()));
                }
                items.sort_by(|a, b| a.0.cmp(&b.0));
                items.dedup_by(|a, b| a == b);
                if items.windows(2).any(|pair| pair[0].0 == pair[1].0) {
                    return Err(fault("this map gives one key two different domains"));
                }
                let (keys, items): (Vec<_>, _) = items.into_iter().unzip();
                Domain::Keyed(keys.into_iter().collect(), items)
            }
            ir::Domain::Entries(entry) => match [self.read(&entry[0])?, self.read(&entry[1])?] {
                [Domain::AnyInt | Domain::Any(_), Domain::AnyInt | Domain::Any(_)] => Domain::Any(Some(Value::map([]))),
                entry => Domain::Entries(Box::new(entry)),
            },
            ir::Domain::Tuple(parts) => {
                Domain::Tuple(parts.iter().map(|part| self.read(part)).collect::<Outcome<_>>()?)
            }
            ir::Domain::Subset(item) => Domain::subsets_of(self.read(item)?)?,
            ir::Domain::AnyInt => Domain::AnyInt,
            ir::Domain::Any(empty) => Domain::Any(empty.clone()),
        })
    }

    fn copies(&mut self, item: &ir::Domain, count: &Expr) -> Outcome<Vec<Domain>> {
        let count = self.value(count)?;
        if count > Value::from(limits::STATE_PARTS) {
            return Err(too_many_parts());
        }
        // A count means what it does for a list of values, and has the same mistakes.
        let count = self.evaluator.operate(Op::Repeat, &[Value::list([NOTHING]), count])?.length();
        if count == 0 {
            return Ok(Vec::new());
        }
        let before = self.parts;
        let item = self.read(item)?;
        self.count_parts((self.parts - before).saturating_mul(count - 1))?;
        Ok(vec![item; count])
    }
}
