//! Calls are inlined, or worked out as tables, or between `memo` functions really made.

use super::Lowering;
use super::state::FIRST_FIELD;
use crate::base::ranking::Ranking;
use crate::base::sorting::ColdSort;
use crate::base::usage::Technique;
use crate::eval::{PLAIN_RESULTS, WINDOW_CELLS, WINDOW_REACH, Window};
use crate::ir::{Effects, FunctionId};
use crate::kernel::build::Range;
use crate::kernel::form::{Code, Exit, ONE, Operand, Statement, ZERO};
use crate::kernel::symbols::{Flow, Recipe, Stop, Stored, Symbol};
use crate::value::Value;
use std::rc::Rc;

const PLAIN: Range = Range { low: -PLAIN_RESULTS, high: PLAIN_RESULTS };

/// The most calls of one function that are inlined within each other.
const DEEPEST_RECURSION: usize = 8;

/// One that is being inlined.
pub struct Call {
    pub function: FunctionId,
    /// Each argument, if it is known.
    known: Vec<Option<Value>>,
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: Vec<Symbol>) -> Flow<Symbol> {
        let evaluator = self.calc.evaluator;
        let constants = self.constants();
        let function = &evaluator.program.functions[id];
        // While a `memo fn` is being compiled, it may be in the middle of the very call at hand.
        if function.memo.is_some()
            && self.subject.is_none()
            && let Some(results) = self.result_range(id)
        {
            return self.recall(id, &arguments, results);
        }
        let by_table = |this: &mut Self| {
            this.calc.tabulate((!function.helper).then_some(Recipe::Call(id)), &arguments, &|values| {
                evaluator.call(id, values, constants)
            })
        };
        let is_pure = function.effects == Effects::default();
        let known: Vec<Option<Value>> = arguments.iter().map(Symbol::known).collect();
        let outer_calls = || self.inlining.iter().filter(|call| call.function == id);
        let depth = outer_calls().count();
        // A call within a call is inlined too if what is known of its arguments has changed, as that may end the recursion.
        let deepest = if Technique::InlinedRecursion.is_on() { DEEPEST_RECURSION } else { 1 };
        let makes_progress = depth < deepest && outer_calls().all(|call| call.known != known);
        if function.memo.is_some() || !makes_progress || (is_pure && known.iter().all(Option::is_some)) {
            return match by_table(self) {
                Err(Stop::Unsupported(_)) => {
                    self.calc.unsupported("it calls a recursive or `memo` function with too many possible arguments")
                }
                other => other,
            };
        }
        if depth > 0 && is_pure {
            match by_table(self) {
                Err(Stop::Unsupported(_)) => {}
                other => return other,
            }
        }
        let path = self.path.clone();
        let block = self.calc.code.current();
        let span = self.calc.span;
        self.inlining.push(Call { function: id, known });
        let mut result = self.inline(&function.body, arguments.clone());
        self.inlining.pop();
        match result {
            Err(Stop::TooLong) if depth > 0 => {
                result = self.calc.unsupported("it calls itself too often to be inlined")
            }
            Ok(_) if depth > 0 => self.calc.code.techniques.push(Technique::InlinedRecursion),
            _ => {}
        }
        let (Err(Stop::Unsupported(obstacle)), true) = (&result, is_pure) else { return result };
        self.calc.code.switch_to(block);
        (self.path, self.calc.span) = (path, span);
        by_table(self).map_err(|stop| {
            if matches!(stop, Stop::Unsupported(_)) { Stop::Unsupported(obstacle.clone()) } else { stop }
        })
    }

    /// The range of a function's results, if they are plain numbers.
    fn result_range(&self, id: FunctionId) -> Option<Range> {
        self.range_of(&self.calc.evaluator.program.functions[id].result).map(|range| range.meet(PLAIN))
    }

    pub(super) fn memo_body(&mut self, id: FunctionId) -> Flow<()> {
        let function = &self.calc.evaluator.program.functions[id];
        let memo = self.calc.evaluator.memo(id).map_err(Stop::Failed)?;
        self.calc.span = function.body.expr.span;
        if self.result_range(id).is_none() {
            return self.calc.unsupported("its result is not an integer, a bool or an enum");
        }
        self.path.variables = vec![Symbol::Unset; FIRST_FIELD];
        let arguments = memo.layout.places.iter().map(|place| self.calc.unpack(place)).collect::<Flow<Vec<_>>>()?;
        if let Some(place) = arguments.iter().position(|argument| matches!(argument, Symbol::Unset)) {
            self.calc.span = function.formal_spans[place];
            return self.calc.unsupported("an argument's domain has no bounds");
        }
        let result = self.inline(&function.body, arguments).and_then(|result| self.calc.number(&result))?;
        let result = self.calc.code.guard_within(result, PLAIN);
        let doubled = self.calc.code.add(result, result);
        let cell = self.calc.code.add(doubled, ONE);
        self.calc.code.exit(Exit::Return(cell));
        Ok(())
    }

    /// Reads a flat table in line, and calls out only for a cell that is not filled yet.
    fn recall(&mut self, id: FunctionId, arguments: &[Symbol], results: Range) -> Flow<Symbol> {
        let Ok(memo) = self.calc.evaluator.memo(id) else { return self.calc.give_up() };
        self.callees.push(id);
        let mut stored = Vec::new();
        for (place, argument) in memo.layout.places.iter().zip(arguments) {
            self.calc.store(place, argument, &mut stored, &mut None)?;
        }
        let fill = |this: &mut Self| {
            let key = this.calc.key_of(&stored, memo.layout.width);
            let result = this.calc.code.register(Range::ANY);
            let seldom = this.nesting.loop_depth > 0 && memo.flat_table().is_some();
            this.calc.code.push(Statement::Recall { result, memo: (Rc::as_ptr(&memo) as i64).into(), key, seldom });
            let (value, is_plain) = this.cell_value(Operand::Register(result));
            this.calc.insist(is_plain).map(|()| value.into())
        };
        let cell = match (memo.flat_table(), &memo.window) {
            (Some((address, ranking)), _) => Some(self.flat_cell(address, &stored, ranking)),
            (None, Some(window)) => Some(self.window_cell(window, &stored)?),
            (None, None) => None,
        };
        let value = match cell {
            None => fill(self)?,
            Some(cell) => {
                let (value, is_plain) = self.cell_value(cell);
                self.branch(
                    is_plain,
                    |_| Ok(value.into()),
                    |this| {
                        this.calc.code.mark_cold(this.calc.code.current());
                        fill(this)
                    },
                )?
            }
        };
        let value = self.calc.number(&value)?;
        Ok(self.calc.code.assume(value, results).into())
    }

    /// The digits known longest go into the address first, so that a loop does that part only once.
    fn flat_cell(&mut self, address: i64, stored: &[Stored], ranking: &Ranking) -> Operand {
        let mut terms: Vec<(Operand, i64)> =
            stored.iter().zip(ranking.strides()).map(|(&(digit, _), stride)| (digit, stride as i64)).collect();
        terms.reverse();
        terms.cold_sort_by_key(|&(digit, _)| (digit.constant().is_none(), digit));
        let (newest, stride) = terms.pop().unwrap_or((ZERO, 1));
        let row = terms.into_iter().fold(address.into(), |row, (digit, stride)| {
            let bytes = self.calc.code.multiply(digit, (8 * stride).into());
            self.calc.code.add(row, bytes)
        });
        self.calc.code.techniques.push(Technique::FlatMemo);
        let index = self.calc.code.multiply(newest, stride.into());
        self.calc.code.compute(Code::LoadCell, &[row, index], Range::ANY)
    }

    /// The cell is empty if the key is outside the window as it is now.
    fn window_cell(&mut self, window: &Window, stored: &[Stored]) -> Flow<Operand> {
        let of_header = |this: &mut Self, word: usize, range: Range| {
            this.calc.code.compute(Code::LoadCell, &[window.header().into(), (word as i64).into()], range)
        };
        let mut digits = Vec::new();
        let mut inside = ONE;
        for (place, &(number, _)) in stored.iter().enumerate() {
            let least = of_header(self, 1 + 2 * place, Range::new(-WINDOW_REACH, WINDOW_REACH));
            let count = of_header(self, 2 + 2 * place, Range::new(0, WINDOW_CELLS));
            let code = &mut self.calc.code;
            let end = code.add(least, count);
            let bounds = [code.less_equal(least, number), code.less(number, end)];
            inside = bounds.into_iter().fold(inside, |inside, holds| code.both(inside, holds));
            digits.push((number, least, count));
        }
        let load = |this: &mut Self| {
            let code = &mut this.calc.code;
            let places = Range::below(WINDOW_CELLS as usize);
            let index = digits.iter().fold(ZERO, |index, &(number, least, count)| {
                let number = code.assume(number, Range::new(-WINDOW_REACH, WINDOW_REACH + WINDOW_CELLS));
                let digit = code.subtract(number, least);
                let scaled = code.multiply(index, count);
                let index = code.add(scaled, digit);
                code.assume(index, places)
            });
            let cells = of_header(this, 0, Range::ANY);
            Ok(this.calc.code.compute(Code::LoadCell, &[cells, index], Range::ANY).into())
        };
        let cell = self.branch(inside, load, |_| Ok(ZERO.into()))?;
        self.calc.number(&cell)
    }

    /// A cell's integer, and whether it holds one.
    fn cell_value(&mut self, cell: Operand) -> (Operand, Operand) {
        (self.calc.code.shift_down(cell, ONE), self.calc.code.and(cell, ONE))
    }
}
