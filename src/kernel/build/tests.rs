//! Memory safety rests on the ranges, so random straight code is built, and then run by hand.
//!
//! Each result must have its exact value and lie in its range, unless the code has given up.

use super::{Builder, Piece, Range};
use crate::kernel::form::{Code, Operand, Register, Statement};
use crate::kernel::interpreter::{compute, floor_quotient};
use proptest::collection::vec;
use proptest::prelude::*;
use std::collections::HashMap;

/// A builder of one block, with the values that its registers have on one run.
struct Bench {
    builder: Builder,
    registers: HashMap<Register, i64>,
    statements_run: usize,
}

impl Bench {
    fn value(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Constant(value) => value,
            Operand::Register(register) => self.registers[&register],
        }
    }

    /// Runs the new statements, and gives `None` if they give up.
    fn catch_up(&mut self) -> Option<()> {
        for statement in &self.builder.blocks[self.builder.current].statements[self.statements_run..] {
            self.statements_run += 1;
            match *statement {
                Statement::Guard(condition) if self.value(condition) == 0 => return None,
                Statement::Compute { result, code, operands } => {
                    let value = compute(code, operands.map(|operand| self.value(operand)))?;
                    self.registers.insert(result, value);
                }
                _ => {}
            }
        }
        Some(())
    }
}

const RULES: u8 = 20;

/// Builds by one rule, and gives the result with the value that it must have if the code goes on.
fn apply(bench: &mut Bench, rule: u8, [a, b, c]: [Operand; 3]) -> (Operand, Option<i128>) {
    let [x, y, z] = [a, b, c].map(|operand| i128::from(bench.value(operand)));
    let code = &mut bench.builder;
    let shift = y.rem_euclid(64) as u32;
    let clamped = y.clamp(0, 63);
    let (result, value) = match rule {
        0 => (code.add(a, b), x + y),
        1 => (code.subtract(a, b), x - y),
        2 => (code.multiply(a, b), x * y),
        3 => return (code.divide(a, b).0, (y != 0).then(|| floor_quotient(x, y))),
        4 => return (code.divide(a, b).1, (y != 0).then(|| x - floor_quotient(x, y) * y)),
        5 => (code.min(a, b), x.min(y)),
        6 => (code.max(a, b), x.max(y)),
        7 => (code.abs(a), x.abs()),
        8 => (code.and(a, b), x & y),
        9 => (code.or(a, b), x | y),
        10 => (code.xor(a, b), x ^ y),
        11 | 12 => {
            let by = code.clamp(b, Range::new(0, 63));
            match rule {
                11 => (code.shift_up(a, by), ((x << clamped) as i64).into()),
                _ => (code.shift_down(a, by), x >> clamped),
            }
        }
        13 => (code.count_bits(Code::Popcount, a), (x as i64).count_ones().into()),
        14 => (code.extract(a, i64::from(shift).into(), 3), (x as u64 >> shift & 7).into()),
        15 => {
            let [low, high] = [0, 2].map(|place| code.extract(a, i64::from(shift / 2 + place).into(), 2));
            let pieces = [Piece { value: low, shift: 5, count: 2 }, Piece { value: high, shift: 7, count: 2 }];
            (code.pack(pieces), (x >> (shift / 2) & 15) << 5)
        }
        16 => {
            let is_less = code.less(a, b);
            let is_other = code.not_equal(a, c);
            let both = code.both(is_less, is_other);
            (code.select(both, b, c), if x < y && x != z { y } else { z })
        }
        17 => {
            let [low, high] = [0, 2].map(|place: i64| code.extract(a, place.into(), 2));
            let is_low = code.not_equal(low, 1.into());
            let is_high = code.not_equal(high, 2.into());
            (code.either(is_low, is_high), (x & 15 != 9).into())
        }
        18 => {
            let is_ordered = code.less_equal(a, b);
            code.guard(is_ordered);
            return (a, (x <= y).then_some(x));
        }
        _ => return (code.guard_within(a, Range::new(-2, 9)), (-2..=9).contains(&x).then_some(x)),
    };
    (result, Some(value))
}

fn number() -> impl Strategy<Value = i64> {
    let edges = prop::sample::select(vec![i64::MIN, i64::MIN + 1, -(1 << 62), 63, 64, 1 << 31, 1 << 62, i64::MAX]);
    prop_oneof![5 => -5i64..10, 1 => edges, 1 => any::<i64>()]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn results_are_exact_and_within_their_ranges(
        inputs in vec([number(), number(), number()], 3),
        constants in vec(number(), 2),
        steps in vec((0..RULES, any::<[prop::sample::Index; 3]>()), 1..10),
    ) {
        let mut bench = Bench { builder: Builder::new(), registers: HashMap::new(), statements_run: 0 };
        let mut operands: Vec<Operand> = constants.into_iter().map(Operand::from).collect();
        for mut input in inputs {
            input.sort_unstable();
            let [low, value, high] = input;
            let register = bench.builder.register(Range::new(low, high));
            bench.registers.insert(register, value);
            operands.push(Operand::Register(register));
        }
        for (rule, places) in steps {
            let (result, expected) = apply(&mut bench, rule, places.map(|place| *place.get(&operands)));
            if bench.catch_up().is_none() {
                break;
            }
            prop_assert_eq!(Some(i128::from(bench.value(result))), expected, "rule {}", rule);
            operands.push(result);
            for (&register, &value) in &bench.registers {
                let range = bench.builder.range(Operand::Register(register));
                prop_assert!(Range::only(value).within(range), "{} is outside {:?} after rule {}", value, range, rule);
            }
        }
    }
}

#[test]
fn a_check_is_dropped_only_where_the_ranges_settle_it() {
    let mut builder = Builder::new();
    let digit = Operand::Register(builder.register(Range::new(0, 9)));
    let any = Operand::Register(builder.register(Range::ANY));
    let code_of_square = |builder: &mut Builder, operand: Operand| {
        let square = builder.multiply(operand, operand);
        builder.definition(square).unwrap().0
    };
    assert_eq!(code_of_square(&mut builder, digit), Code::Multiply);
    assert_eq!(code_of_square(&mut builder, any), Code::CheckedMultiply);

    let is_small = builder.is_within(any, Range::new(-9, 9));
    let [small, large] = builder.branch(is_small);
    assert_eq!((builder.current(), builder.range(any)), (small, Range::new(-9, 9)));
    builder.switch_to(large);
    assert_eq!(builder.range(any), Range::ANY);
}
