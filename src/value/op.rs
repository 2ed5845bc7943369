//! The names of the pure operations on values.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Op {
    // Numbers
    Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power, Negate, Min, Max, Abs, Sign,
    BitAnd, BitOr, Xor, ShiftLeft, ShiftRight, Popcount, BitLength,
    Gcd, Lcm, Factorial, Binomial, Powmod, Isqrt, IsPrime, Digits, Numerator, Denominator,
    Floor, Ceil, Round, Truncate, ToFloat,
    Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
    /// The power of a ratio, whose exponent may be negative.
    RatioPower,
    /// -1, 0 or 1 for two numbers of any types, neither of which is rounded.
    Compare,
    /// The quotient rounded down, as a float.
    FloatQuotient,
    /// Gives its operand, whose type alone changes.
    Same,
    /// Gives its operand, which must not be negative.
    TallyAmount,
    /// A float as the exact number that it was most likely written as.
    Decimal,
    /// The shortest that a list obeys, with whole coefficients or with any.
    WholeRecurrence, Recurrence,
    // Any type
    Not, Equal, NotEqual, Less, LessEqual, Tuple, Part(usize),
    // Collections
    List, Set, Map, Range, InRange, Length, Index, Lookup, Get, Slice, Contains, Concat, Repeat,
    Union, Intersection, Difference, Subset, ProperSubset, Merge, Without, ToList, ToSet, ToMap,
    Sorted, Reversed, Enumerate, Zip, Values, Items, ArgMin, ArgMax, IndexOf, Flatten, Transpose,
    Histogram, StepBy, Permutations, Combinations, Mex, Last, Grid, Table,
    /// A list as a set that is to be rolled, so that no item may repeat.
    Faces,
    Distinct, Streaks, Connected, IsLoop, IsPath,
    // Text
    Lines, Split, Join, Trim, Upper, Lower, StartsWith, EndsWith, Replace, Ord, Chr,
    ParseInt, ParseRatio, ParseFloat, IsNumber, Ints, Floats, Numbers,
    /// How often a piece comes in a text, without overlapping.
    Occurrences,
    /// A number as text, with this many decimal places.
    Places,
}
