//! Tables: any pure operation on operands with few possible values is worked out for all of them.
//!
//! This is how native code indexes constant lists, looks up maps, and handles strings and floats.

use super::symbol::{Dress, RankedSet, Symbol};
use super::table::{Axis, Numbers, Recipe, Results, Same, Table};
use super::{Calculator, Flow, Stop};
use crate::base::diagnostic::{ErrorKind, Outcome};
use crate::base::usage::Technique;
use crate::kernel::build::Range;
use crate::kernel::form::{Operand, ZERO};
use crate::value::{self, Items, Op, Value};
use std::rc::Rc;

/// The most cases worked out for an operation, and for indexing, which costs little for each.
const CASES: usize = 1 << 14;
const INDEX_CASES: usize = 1 << 24;
/// A case takes this much while its table is made.
const BYTES_FOR_A_CASE: usize = 2 * size_of::<Value>();

type Compute<'c> = &'c dyn Fn(&[Value]) -> Outcome<Value>;

impl Calculator<'_> {
    /// A `recipe` names `compute`, so that its table can be used again.
    pub fn tabulate(&mut self, recipe: Option<Recipe>, operands: &[Symbol], compute: Compute) -> Flow<Symbol> {
        if let Some(values) = operands.iter().map(Symbol::known).collect::<Option<Vec<_>>>() {
            return self.settled(|| compute(&values));
        }
        let operands = Symbol::tuple(operands.to_vec());
        let most = if matches!(recipe, Some(Recipe::Op(Op::Index | Op::Length | Op::Part(_)) | Recipe::Named(_))) {
            INDEX_CASES
        } else {
            CASES
        };
        let axis = self.axis(&operands, most)?;
        self.tabulate_on(axis, recipe, &operands, compute)
    }

    fn tabulate_on(&mut self, axis: Axis, recipe: Option<Recipe>, operands: &Symbol, compute: Compute) -> Flow<Symbol> {
        if !Technique::Table.is_on() {
            return self.unsupported("tables are turned off");
        }
        let index = self.index_on(operands, &axis);
        let table = match recipe.and_then(|recipe| self.allowance.recall(recipe, &axis)) {
            Some(table) => table,
            None => {
                let table = Rc::new(self.work_out(&axis, compute)?);
                if let Some(recipe) = recipe {
                    self.allowance.remember(recipe, axis, table.clone());
                }
                table
            }
        };
        if let Some(valid) = &table.valid {
            let valid = self.look_up(valid, index);
            self.insist(valid)?;
        }
        self.result_at(index, &table.results)
    }

    /// As [`Calculator::pick`], with fewer options if many are the same.
    pub(super) fn one_of_known(&mut self, index: Operand, values: Vec<Value>) -> Flow<Symbol> {
        self.result_at(index, &Results::of(values))
    }

    fn result_at(&mut self, index: Operand, results: &Results) -> Flow<Symbol> {
        match results {
            Results::Numbers(numbers) => Ok(self.look_up(numbers, index).into()),
            Results::Values(values) => Ok(self.pick(index, values.clone())),
            Results::Few { places, values } => {
                let place = self.look_up(places, index);
                Ok(self.pick(place, values.clone()))
            }
            Results::None => self.give_up(),
        }
    }

    fn work_out(&self, axis: &Axis, compute: Compute) -> Flow<Table> {
        self.evaluator.watch.charge(axis.size() * BYTES_FOR_A_CASE).map_err(Stop::Failed)?;
        let mut results = Vec::with_capacity(axis.size());
        let mut weight = 0;
        let mut cases = self.allowance.cases(self.span, axis.size());
        for index in 0..axis.size() {
            self.evaluator.watch.check().map_err(Stop::Failed)?;
            let Some(result) = cases.next(|| compute(&axis.value(index).parts())) else {
                results.push(None);
                continue;
            };
            // Most of these cases may never come up, so one that is costly is not worth the table.
            weight += result.as_ref().map_or(0, |value| {
                if let Value::Big(_) = value { dashu_base::BitTest::bit_len(&*value.to_big()) / 8 } else { 0 }
            });
            if weight > CASES * 16 || result.as_ref().is_err_and(|error| error.kind == ErrorKind::Limit) {
                return self.unsupported("a table for it would be too costly");
            }
            results.push(result.ok());
        }
        let cut_short_at = cases.finish();
        let valid = results
            .iter()
            .any(Option::is_none)
            .then(|| results.iter().map(|result| i64::from(result.is_some())).collect::<Vec<_>>().into());
        let Some(filler) = results.iter().flatten().next().cloned() else {
            return Ok(Table { results: Results::None, valid, cut_short_at });
        };
        let values: Vec<Value> = results.into_iter().map(|result| result.unwrap_or_else(|| filler.clone())).collect();
        Ok(Table { results: Results::of(values), valid, cut_short_at })
    }

    fn axis(&self, symbol: &Symbol, most: usize) -> Flow<Axis> {
        let all = |parts: &[Symbol]| parts.iter().map(|part| self.axis(part, most)).collect::<Flow<Vec<_>>>();
        let axis = match symbol {
            Symbol::Known(value) => Some(Axis::Fixed(Same(value.clone()))),
            Symbol::Number(operand) => Some(Axis::Span(self.code.range(*operand))),
            Symbol::Pick(_, options) => Some(Axis::Options(Same(Value::List(options.clone())))),
            Symbol::Set(set) => Some(Axis::Subsets(set.window)),
            Symbol::RankedSet(set) if set.ranks.words.len() == 1 => {
                Some(Axis::SubsetsOf(Same(Value::List(set.universe.members()))))
            }
            Symbol::Dressed(Dress::Text, list) if list.is_fixed() => {
                Some(Axis::Text(Box::new(Axis::Parts(all(&list.items)?, true))))
            }
            Symbol::Tuple(parts) => Some(Axis::Parts(all(parts)?, false)),
            Symbol::List(list) if list.is_fixed() => Some(Axis::Parts(all(&list.items)?, true)),
            _ => None,
        };
        axis.filter(|axis| axis.size() <= most)
            .map_or_else(|| self.unsupported("it has no native form, and too many cases for a table"), Ok)
    }

    fn index_on(&mut self, symbol: &Symbol, axis: &Axis) -> Operand {
        let index = match (symbol, axis) {
            (Symbol::Number(operand), Axis::Span(range)) => self.distance(*operand, range.low),
            (Symbol::Pick(index, _), _) => *index,
            (Symbol::Set(set) | Symbol::RankedSet(RankedSet { ranks: set, .. }), _) => {
                set.words.first().copied().unwrap_or(ZERO)
            }
            (Symbol::Dressed(_, letters), Axis::Text(axis)) => self.index_on(&Symbol::List(letters.clone()), axis),
            (Symbol::Tuple(parts) | Symbol::List(super::symbol::List { items: parts, .. }), Axis::Parts(axes, _)) => {
                parts.iter().zip(axes).fold(ZERO, |index, (part, axis)| {
                    let scaled = self.code.multiply(index, (axis.size() as i64).into());
                    let own = self.index_on(part, axis);
                    self.code.add(scaled, own)
                })
            }
            _ => ZERO,
        };
        self.code.assume(index, Range::below(axis.size()))
    }

    /// The values that a symbol may have, and its index among them.
    pub(super) fn options(&mut self, symbol: &Symbol, most: usize) -> Flow<(Operand, Vec<Value>)> {
        let axis = self.axis(symbol, most)?;
        Ok((self.index_on(symbol, &axis), (0..axis.size()).map(|index| axis.value(index)).collect()))
    }

    pub fn map_options(
        &mut self,
        name: &'static str,
        symbol: &Symbol,
        compute: &dyn Fn(&Value) -> Outcome<Value>,
    ) -> Flow<Symbol> {
        self.tabulate(Some(Recipe::Named(name)), std::slice::from_ref(symbol), &|values| compute(&values[0]))
    }

    pub(super) fn pick(&mut self, index: Operand, options: Items) -> Symbol {
        if let Some(place) = self.code.simplify(index).constant() {
            return Symbol::Known(options[place.clamp(0, options.len() as i64 - 1) as usize].clone());
        }
        match options.iter().map(Value::small).collect::<Option<Vec<_>>>() {
            Some(numbers) => self.look_up(&numbers.into(), index).into(),
            None => Symbol::Pick(index, options),
        }
    }

    /// An item of a known or picked list or string.
    pub(super) fn table_item(&mut self, whole: &Symbol, index: Operand) -> Flow<Symbol> {
        let longest = match whole {
            Symbol::Pick(_, options) => options.iter().map(Value::length).fold(0, usize::max),
            other => other.known().expect("internal error: a table is not known").length(),
        };
        if self.code.range(index).meet(Range::below(longest)).is_empty() {
            return self.give_up();
        }
        let index = self.code.guard_within(index, Range::below(longest));
        let recipe = Some(Recipe::Op(Op::Index));
        let operands = [whole.clone(), index.into()];
        let compute = |values: &[Value]| value::apply(Op::Index, values);
        match whole {
            // Reads that may reach most of a long list share one table, and so can share their results.
            Symbol::Known(list)
                if (65..=INDEX_CASES).contains(&longest) && 2 * self.code.range(index).count() > longest as u128 =>
            {
                let axes = vec![Axis::Fixed(Same(list.clone())), Axis::Span(Range::below(longest))];
                self.tabulate_on(Axis::Parts(axes, false), recipe, &Symbol::tuple(operands.to_vec()), &compute)
            }
            _ => self.tabulate(recipe, &operands, &compute),
        }
    }

    /// A table that fits in a word needs no memory.
    pub(super) fn look_up(&mut self, numbers: &Numbers, index: Operand) -> Operand {
        let Numbers { cells, range } = numbers;
        let reach = self.code.range(index);
        // Loads rely on this rather than on the caller, as a stray one would read other memory.
        let index = if reach.within(Range::below(cells.len())) {
            self.code.simplify(index)
        } else {
            self.code.guard_within(index, Range::below(cells.len()))
        };
        if let Some(place) = index.constant() {
            return cells[place as usize].into();
        }
        if cells.iter().zip(0..).all(|(&cell, place)| cell == place) {
            return index;
        }
        if range.bits() < 32 && cells.len() * range.bits() as usize <= 64 {
            let word = cells.iter().rev().fold(0, |word, cell| word << range.bits() | (cell - range.low));
            let shift = self.code.multiply(index, i64::from(range.bits()).into());
            let bits = self.code.extract(word.into(), shift, range.bits());
            return self.code.unpack(bits, 0, *range);
        }
        self.code.techniques.push(Technique::Table);
        self.code.load(cells, index, *range)
    }
}
