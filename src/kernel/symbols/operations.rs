//! Sends each operation to the code for its operands, or failing that to a table.

use super::symbol::{Dress, List, Symbol};
use super::table::Recipe;
use super::{Calculator, Flow, NO_FORM, Stop};
use crate::kernel::build::Range;
use crate::kernel::form::{Code, ONE, Operand, ZERO};
use crate::value::Op;

impl Calculator<'_> {
    pub fn operation(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        self.check_budget()?;
        if let Some(values) = operands.iter().map(Symbol::known).collect::<Option<Vec<_>>>() {
            let evaluator = self.evaluator;
            return self.settled(|| evaluator.operate(op, &values));
        }
        let is_table = |symbol: &Symbol| {
            matches!(symbol, Symbol::Pick(..)) || matches!(symbol, Symbol::Known(value) if value.small().is_none())
        };
        if op == Op::Index && is_table(&operands[0]) {
            let index = self.number(&operands[1])?;
            return self.table_item(&operands[0], index);
        }
        let builds = matches!(op, Op::Tuple | Op::List | Op::Set | Op::Same);
        let plain = operands.iter().all(|operand| {
            matches!(operand, Symbol::Known(_) | Symbol::Number(_) | Symbol::Pick(..) | Symbol::Tuple(_))
        });
        let tables_first = !builds
            && plain
            && operands.iter().any(is_table)
            && (matches!(op, Op::Contains | Op::Lookup | Op::Get)
                || !operands.iter().any(|operand| matches!(operand, Symbol::Tuple(_))));
        let first = if tables_first { self.by_table(op, operands) } else { self.directly(op, operands) };
        let Err(Stop::Unsupported(obstacle)) = first else { return first };
        match if tables_first { self.directly(op, operands) } else { self.by_table(op, operands) } {
            Err(Stop::Unsupported(_)) if !tables_first => Err(Stop::Unsupported(obstacle)),
            second => second,
        }
    }

    pub(super) fn by_table(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        let evaluator = self.evaluator;
        self.tabulate(Some(Recipe::Op(op)), operands, &|values| evaluator.operate(op, values))
    }

    fn directly(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        Ok(match (op, operands) {
            (Op::Same, [value]) => value.clone(),
            (Op::Tuple, parts) => Symbol::tuple(parts.to_vec()),
            (Op::List, items) => Symbol::List(List::of(items.to_vec())),
            (Op::Part(place), [Symbol::Tuple(parts)]) => parts[place].clone(),
            (Op::Equal, [a, b]) => self.equal(a, b)?.into(),
            (Op::Less, [a, b]) => self.less(a, b)?.into(),
            (Op::NotEqual, [a, b]) => self.equal(a, b).map(|same| self.code.not(same))?.into(),
            (Op::LessEqual, [a, b]) => self.less(b, a).map(|greater| self.code.not(greater))?.into(),
            (Op::Min | Op::Max, [a, b]) if !a.is_number() => {
                let less = self.less(a, b)?;
                if op == Op::Min { self.select(less, a, b)? } else { self.select(less, b, a)? }
            }
            (_, [Symbol::Dressed(Dress::Map(keys), values), rest @ ..]) if op != Op::Set => {
                self.map_operation(op, keys, values, rest)?
            }
            (Op::Concat, [Symbol::Sublist(a), Symbol::Sublist(b)]) if let Some(both) = a.followed_by(b) => {
                Symbol::Sublist(both)
            }
            (Op::Length, [Symbol::Sublist(list)]) => {
                list.present.iter().fold(ZERO, |count, &is_present| self.code.add(count, is_present)).into()
            }
            (Op::Set | Op::ToSet, _) => self.set_operation(op, operands)?,
            (_, [first, ..]) if op == Op::Join || first.is_text() => self.text_operation(op, operands)?,
            (_, [first, ..]) if first.is_set() => self.set_operation(op, operands)?,
            (_, [first, ..]) if op == Op::Range || !first.is_number() => self.list_operation(op, operands)?,
            _ => {
                let numbers = operands.iter().map(|operand| self.number(operand)).collect::<Flow<Vec<_>>>()?;
                self.arithmetic(op, &numbers)?.into()
            }
        })
    }

    fn arithmetic(&mut self, op: Op, operands: &[Operand]) -> Flow<Operand> {
        let code = &mut self.code;
        Ok(match (op, operands) {
            (Op::Add, &[a, b]) => code.add(a, b),
            (Op::Subtract, &[a, b]) => code.subtract(a, b),
            (Op::Multiply, &[a, b]) => code.multiply(a, b),
            (Op::FloorDivide | Op::Modulo, &[_, ZERO]) => return self.give_up(),
            (Op::FloorDivide, &[a, b]) => code.divide(a, b).0,
            (Op::Modulo, &[a, b]) => code.divide(a, b).1,
            (Op::Power, &[base, Operand::Constant(times @ 0..=8)]) => {
                (0..times).fold(ONE, |power, _| code.multiply(power, base))
            }
            (Op::Power, &[Operand::Constant(2), exponent]) => self.shifted_left(ONE, exponent),
            (Op::Negate, &[x]) => code.subtract(ZERO, x),
            (Op::Abs, &[x]) => code.abs(x),
            (Op::Sign, &[x]) => code.clamp(x, Range::new(-1, 1)),
            (Op::Min, &[a, b]) => code.min(a, b),
            (Op::Max, &[a, b]) => code.max(a, b),
            (Op::Not, &[x]) => code.not(x),
            (Op::BitAnd, &[a, b]) => code.and(a, b),
            (Op::BitOr, &[a, b]) => code.or(a, b),
            (Op::Xor, &[a, b]) => code.xor(a, b),
            (Op::ShiftLeft, &[x, by]) => self.shifted_left(x, by),
            (Op::ShiftRight, &[x, by]) => {
                let by = code.guard_within(by, Range::NATURAL);
                let by = code.min(by, 63.into());
                code.shift_down(x, by)
            }
            (Op::TallyAmount, &[x]) => code.guard_within(x, Range::NATURAL),
            (Op::Popcount, &[x]) => {
                let x = code.guard_within(x, Range::NATURAL);
                code.count_bits(Code::Popcount, x)
            }
            (Op::BitLength, &[x]) => {
                let x = code.guard_within(x, Range::NATURAL);
                let zeros = code.count_bits(Code::LeadingZeros, x);
                code.subtract(64.into(), zeros)
            }
            (Op::InRange, &[x, from, to]) => {
                let above = code.less_equal(from, x);
                let below = code.less(x, to);
                code.both(above, below)
            }
            (Op::Floor | Op::Ceil | Op::Round | Op::Truncate | Op::Numerator, &[x]) => x,
            (Op::Gcd, &[a, b]) => self.gcd(a, b),
            _ => return self.unsupported(NO_FORM),
        })
    }

    fn shifted_left(&mut self, value: Operand, by: Operand) -> Operand {
        let by = self.code.guard_within(by, Range::new(0, 62));
        let factor = self.code.shift_up(ONE, by);
        self.code.multiply(value, factor)
    }

    fn gcd(&mut self, a: Operand, b: Operand) -> Operand {
        let code = &mut self.code;
        let a = code.abs(a);
        let b = code.abs(b);
        let head = code.new_block();
        let range = Range::new(0, code.range(a).high.max(code.range(b).high));
        let larger = code.parameter(head, range);
        let smaller = code.parameter(head, range);
        code.step_into(head, vec![a, b]);
        let goes_on = code.less(ZERO, smaller);
        let [_, done] = code.branch(goes_on);
        let (_, remainder) = code.divide(larger, smaller);
        code.exit(crate::kernel::form::Exit::Jump(head, vec![smaller, remainder]));
        code.switch_to(done);
        larger
    }
}
