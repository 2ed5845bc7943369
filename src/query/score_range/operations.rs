//! The bounds of an operation's result, from those of its operands.

use super::bounds::{Bounds, Interval};
use crate::value::Op::{self, *};

pub fn apply(op: Op, operands: &[Bounds]) -> Bounds {
    let all = || operands.iter().cloned().fold(Bounds::Nothing, Bounds::join);
    match (op, operands) {
        (Tuple, parts) => Bounds::Tuple(parts.to_vec()),
        (Part(place), [whole]) => whole.part(place),
        (List | Set, _) => Bounds::items(all()),
        (Index | Lookup | Last, [whole, ..]) => whole.element(),
        (Get, [whole, _, default]) => whole.element().join(default.clone()),
        (Same | Slice | Repeat | Sorted | Reversed | StepBy | Intersection | Difference | Without, [first, ..]) => {
            first.clone()
        }
        (Concat | Union | Merge, _) => all(),
        (ToList | ToSet | Faces, [whole]) => Bounds::items(whole.item()),
        (Values, [whole]) => Bounds::items(whole.element()),
        (Items, [whole]) => Bounds::items(Bounds::Tuple(vec![whole.item(), whole.element()])),
        (Enumerate, [whole]) => Bounds::items(Bounds::Tuple(vec![Interval::NATURAL.into(), whole.item()])),
        (Zip, lists) => Bounds::items(Bounds::Tuple(lists.iter().map(Bounds::item).collect())),
        (Flatten, [lists]) => lists.item(),
        (Digits, _) => Bounds::items(Interval::NATURAL.into()),
        (Range, [from, to]) => Bounds::items(Interval::new(from.number().low, to.number().shifted(-1).high).into()),
        _ => {
            arithmetic(op, &operands.iter().map(Bounds::number).collect::<Vec<_>>()).map_or(Bounds::Unknown, Into::into)
        }
    }
}

/// Holds for ratios as for integers.
pub fn arithmetic(op: Op, operands: &[Interval]) -> Option<Interval> {
    let natural = Interval::NATURAL;
    Some(match (op, operands) {
        (Not | Equal | NotEqual | Less | LessEqual | Contains | InRange | Subset | ProperSubset, _) => Interval::BOOL,
        (IsPrime | StartsWith | EndsWith, _) => Interval::BOOL,
        (Length | Popcount | BitLength | Gcd | Lcm | Factorial | Binomial | Powmod | Isqrt | Denominator, _) => natural,
        (Sqrt | Exp | Acos | IndexOf | Occurrences | Mex | Ord | TallyAmount, _) => natural,
        (Add, &[a, b]) => a.add(b),
        (Subtract, &[a, b]) => a.add(b.negate()),
        (Multiply, &[a, b]) => a.multiply(b),
        (Negate, &[x]) => x.negate(),
        (Min, &[a, b]) => a.min(b),
        (Max, &[a, b]) => a.max(b),
        (Abs, &[x]) => x.max(x.negate()).max(Interval::new(0, 0)),
        (Sign, &[x]) => Interval::new(if x.low < 0 { -1 } else { 0 }, (x.high > 0).into()),
        (Floor | Ceil | Round | Truncate, &[x]) => x,
        (FloorDivide, &[a, b]) if b.low >= 1 => a.hull(Interval::new(0, 0)),
        (Divide | FloorDivide, &[a, b]) => a.signs().multiply(b.signs()),
        (Modulo, &[_, b]) => b.hull(Interval::new(0, 0)),
        (Power | RatioPower, &[base, exponent]) => {
            let is_even = exponent.low == exponent.high && exponent.low % 2 == 0;
            (base.low >= 0 || is_even).then_some(natural)?
        }
        (BitAnd, &[a, b]) if a.low >= 0 || b.low >= 0 => natural,
        (BitOr | Xor, &[a, b]) if a.low >= 0 && b.low >= 0 => natural,
        (ShiftLeft | ShiftRight | Numerator | ToFloat | ParseInt | ParseRatio | ParseFloat, &[x, ..]) => x.signs(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{self, Value};
    use proptest::prelude::*;

    fn number() -> impl Strategy<Value = i64> {
        prop_oneof![-6i64..7, Just(i64::MIN), Just(i64::MAX), any::<i64>()]
    }

    /// A number, and another that its bounds also hold.
    fn two_numbers() -> impl Strategy<Value = [i64; 2]> {
        (number(), number(), any::<bool>()).prop_map(|(own, other, is_exact)| [own, if is_exact { own } else { other }])
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_result_lies_within_its_bounds(a in two_numbers(), b in two_numbers()) {
            let values = [Value::Int(a[0]), Value::Int(b[0])];
            let given = [a, b].map(|numbers| Bounds::of_all(&numbers.map(Value::Int)));
            let binary = [Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Min, Max, BitAnd, BitOr, Xor, ShiftRight];
            let cases = binary.map(|op| (op, 2)).into_iter().chain([(Abs, 1), (Sign, 1), (Negate, 1), (Floor, 1)]);
            for (op, count) in cases {
                let Ok(result) = value::apply(op, &values[..count]) else { continue };
                let bounds = apply(op, &given[..count]).number();
                let end = |end: i128| Value::from(dashu_int::IBig::from(end));
                prop_assert!(bounds.low == Interval::ANY.low || end(bounds.low) <= result, "{op:?} {bounds:?}");
                prop_assert!(bounds.high == Interval::ANY.high || result <= end(bounds.high), "{op:?} {bounds:?}");
            }
        }
    }
}
