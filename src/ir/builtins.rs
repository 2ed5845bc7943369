//! The pure operations on values, and the built-in functions that name them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Op {
    // Numbers
    Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power, Negate, Min, Max, Abs, Sign,
    BitAnd, BitOr, Xor, ShiftLeft, ShiftRight, Popcount, BitLength,
    Gcd, Lcm, Factorial, Binomial, Powmod, Isqrt, IsPrime, Digits, Numerator, Denominator,
    Floor, Ceil, Round, Truncate, ToFloat,
    Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
    /// Gives its operand, whose type alone changes.
    Same,
    /// Gives its operand, which must not be negative.
    TallyAmount,
    // Any type
    Not, Equal, NotEqual, Less, LessEqual, Tuple, Part(usize),
    // Collections
    List, Set, Map, Range, InRange, Length, Index, Lookup, Get, Slice, Contains, Concat, Repeat,
    Union, Intersection, Difference, Subset, ProperSubset, Merge, ToList, ToSet, ToMap,
    Sorted, Reversed, Enumerate, Zip, Values, Items, ArgMin, ArgMax, IndexOf, Flatten, Transpose,
    Histogram, StepBy, Permutations, Combinations, Mex, Last, Grid, Table,
    // Text
    Lines, Split, Join, Trim, Upper, Lower, StartsWith, EndsWith, Replace, Ord, Chr,
    ParseInt, ParseRatio, ParseFloat, Ints, Floats,
}

/// One form of a built-in function.
///
/// In a signature `T`, `U`, `K` and `V` stand for any type and `N` for any number. An argument
/// written as a list or a set also takes anything else that `for` can walk.
pub struct Builtin {
    pub name: &'static str,
    pub signature: &'static str,
    pub op: Op,
}

const fn form(name: &'static str, signature: &'static str, op: Op) -> Builtin {
    Builtin { name, signature, op }
}

/// The first form that fits a call is taken. Functions that fold a list, such as `sum`, are loops
/// that the checker writes, so they are not here.
pub const BUILTINS: &[Builtin] = &[
    form("abs", "(x: N) -> N", Op::Abs),
    form("sign", "(x: N) -> int", Op::Sign),
    form("gcd", "(a: int, b: int) -> int", Op::Gcd),
    form("lcm", "(a: int, b: int) -> int", Op::Lcm),
    form("factorial", "(n: int) -> int", Op::Factorial),
    form("binomial", "(n: int, k: int) -> int", Op::Binomial),
    form("powmod", "(base: int, exponent: int, modulus: int) -> int", Op::Powmod),
    form("isqrt", "(n: int) -> int", Op::Isqrt),
    form("is_prime", "(n: int) -> bool", Op::IsPrime),
    form("digits", "(n: int) -> [int]", Op::Digits),
    form("digits", "(n: int, base: int) -> [int]", Op::Digits),
    form("mex", "(items: {int}) -> int", Op::Mex),
    form("numerator", "(x: ratio) -> int", Op::Numerator),
    form("denominator", "(x: ratio) -> int", Op::Denominator),
    form("floor", "(x: N) -> int", Op::Floor),
    form("ceil", "(x: N) -> int", Op::Ceil),
    form("round", "(x: N) -> int", Op::Round),
    form("round", "(x: float, places: int) -> float", Op::Round),
    form("int", "(x: bool) -> int", Op::Same),
    form("int", "(x: int) -> int", Op::Same),
    form("int", "(x: N) -> int", Op::Truncate),
    form("int", "(x: str) -> int", Op::ParseInt),
    form("ratio", "(x: ratio) -> ratio", Op::Same),
    form("ratio", "(x: str) -> ratio", Op::ParseRatio),
    form("float", "(x: N) -> float", Op::ToFloat),
    form("float", "(x: str) -> float", Op::ParseFloat),
    form("sqrt", "(x: float) -> float", Op::Sqrt),
    form("exp", "(x: float) -> float", Op::Exp),
    form("log", "(x: N) -> float", Op::Log),
    form("sin", "(x: float) -> float", Op::Sin),
    form("cos", "(x: float) -> float", Op::Cos),
    form("tan", "(x: float) -> float", Op::Tan),
    form("asin", "(x: float) -> float", Op::Asin),
    form("acos", "(x: float) -> float", Op::Acos),
    form("atan", "(x: float) -> float", Op::Atan),
    form("atan2", "(y: float, x: float) -> float", Op::Atan2),
    form("xor", "(a: int, b: int) -> int", Op::Xor),
    form("xor", "(a: bool, b: bool) -> bool", Op::Xor),
    form("popcount", "(n: int) -> int", Op::Popcount),
    form("bit_length", "(n: int) -> int", Op::BitLength),
    form("map", "(pairs: [(K, V)]) -> {K: V}", Op::ToMap),
    form("sorted", "(items: [T]) -> [T]", Op::Sorted),
    form("reversed", "(text: str) -> str", Op::Reversed),
    form("reversed", "(items: [T]) -> [T]", Op::Reversed),
    form("enumerate", "(items: [T]) -> [(int, T)]", Op::Enumerate),
    form("zip", "(a: [T], b: [U]) -> [(T, U)]", Op::Zip),
    form("zip", "(a: [T], b: [U], c: [V]) -> [(T, U, V)]", Op::Zip),
    form("last", "(items: [T]) -> T", Op::Last),
    form("index", "(items: str, item: str) -> int", Op::IndexOf),
    form("index", "(items: [T], item: T) -> int", Op::IndexOf),
    form("flatten", "(lists: [[T]]) -> [T]", Op::Flatten),
    form("transpose", "(rows: [[T]]) -> [[T]]", Op::Transpose),
    form("histogram", "(items: [T]) -> {T: int}", Op::Histogram),
    form("step_by", "(items: [T], step: int) -> [T]", Op::StepBy),
    form("permutations", "(items: [T]) -> [[T]]", Op::Permutations),
    form("combinations", "(items: [T], k: int) -> [[T]]", Op::Combinations),
    form("keys", "(entries: {K: V}) -> [K]", Op::ToList),
    form("values", "(entries: {K: V}) -> [V]", Op::Values),
    form("items", "(entries: {K: V}) -> [(K, V)]", Op::Items),
    form("get", "(entries: {K: V}, key: K, default: V) -> V", Op::Get),
    form("argmin", "(entries: {K: V}) -> K", Op::ArgMin),
    form("argmin", "(items: [T]) -> int", Op::ArgMin),
    form("argmax", "(entries: {K: V}) -> K", Op::ArgMax),
    form("argmax", "(items: [T]) -> int", Op::ArgMax),
    form("grid", "(cells: {(int, int): str}, rows: int, cols: int) -> [str]", Op::Grid),
    form("grid", "(cells: {(int, int): N}, rows: int, cols: int) -> [[N]]", Op::Table),
    form("grid", "(cells: [(int, int)], rows: int, cols: int) -> [str]", Op::Grid),
    form("grid", "(cells: [(int, int, str)], rows: int, cols: int) -> [str]", Op::Grid),
    form("grid", "(cells: [(int, int, N)], rows: int, cols: int) -> [[N]]", Op::Table),
    form("lines", "(text: str) -> [str]", Op::Lines),
    form("split", "(text: str) -> [str]", Op::Split),
    form("split", "(text: str, separator: str) -> [str]", Op::Split),
    form("join", "(pieces: [str]) -> str", Op::Join),
    form("join", "(pieces: [str], separator: str) -> str", Op::Join),
    form("trim", "(text: str) -> str", Op::Trim),
    form("upper", "(text: str) -> str", Op::Upper),
    form("lower", "(text: str) -> str", Op::Lower),
    form("starts_with", "(text: str, start: str) -> bool", Op::StartsWith),
    form("ends_with", "(text: str, end: str) -> bool", Op::EndsWith),
    form("replace", "(text: str, old: str, new: str) -> str", Op::Replace),
    form("ord", "(character: str) -> int", Op::Ord),
    form("chr", "(code: int) -> str", Op::Chr),
    form("ints", "(text: str) -> [int]", Op::Ints),
    form("floats", "(text: str) -> [float]", Op::Floats),
];
