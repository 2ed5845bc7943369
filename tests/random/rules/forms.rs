//! Every form of expression that the random rules use, each with its meaning. `None` is an error.

use super::values::{V, cell, connected, ints, is_trail, streaks, touching};
use Type::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Bool,
    Int,
    Text,
    Cell,
    Bools,
    Ints,
    Set,
    Cells,
    /// Between cells.
    Edges,
    Map,
}

/// `$0`, `$1` and `$2` stand for the operands, which are all worked out first.
pub type Form = (Type, &'static str, &'static [Type], fn(&[V]) -> Option<V>);

pub const FUNCTIONS: &str = "
fn collatz(n: int) -> int {
  var at = abs(n) % 12 + 1
  var steps = 0
  while at != 1 { at = if at % 2 == 0 { at // 2 } else { 3 * at + 1 }; steps += 1 }
  steps % 5
}
fn euclid(a: int, b: int) -> int { if b == 0 { abs(a) } else { euclid(b, a % b) } }
fn first_above(xs: [int], floor: int) -> int {
  for (place, x) in enumerate(xs) { if x > floor { return place } }
  -1
}
fn rising(xs: [int]) -> [int] {
  var kept: [int] = []
  for x in xs {
    if x == 2 { continue }
    if x == 3 { break }
    if kept == [] or x > last(kept) { kept += [x] }
  }
  kept
}
fn leading(bs: [bool], from: int) -> int { if from < len(bs) and bs[from] { 1 + leading(bs, from + 1) } else { 0 } }
fn tallied(xs: [int]) -> {int: int} {
  var seen: {int: int} = {:}
  for x in xs { if x in seen { seen[x] += 1 } else { seen[x] = 1 } }
  seen
}
fn bumped(xs: [int], place: int) -> [int] {
  var copy = xs + [0, 0]
  copy[place % len(copy)] += 1
  copy[..2] = reversed(copy[..2])
  copy
}
memo fn fibonacci(n: int) -> int { if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) } }
";

fn int(number: impl TryInto<i64>) -> Option<V> {
    number.try_into().ok().map(V::Int)
}

fn truth(holds: bool) -> Option<V> {
    Some(V::Bool(holds))
}

fn list(items: impl IntoIterator<Item = V>) -> Option<V> {
    Some(V::List(items.into_iter().collect()))
}

fn set(items: impl IntoIterator<Item = V>) -> Option<V> {
    Some(V::Set(items.into_iter().collect()))
}

fn floor_divide(a: i64, b: i64) -> Option<i64> {
    (b != 0).then(|| (a as f64 / b as f64).floor() as i64)
}

fn at(items: Vec<V>, place: i64) -> Option<V> {
    items.get(usize::try_from(place).ok()?).cloned()
}

fn sorted(mut items: Vec<V>) -> Vec<V> {
    items.sort();
    items
}

fn histogram(items: &V) -> Option<V> {
    let count = |item: V| (item.clone(), V::Int(items.items().iter().filter(|other| **other == item).count() as i64));
    Some(V::Map(items.items().into_iter().map(count).collect()))
}

fn collatz(number: i64) -> usize {
    let next = |&at: &i64| (at != 1).then_some(if at % 2 == 0 { at / 2 } else { 3 * at + 1 });
    (std::iter::successors(Some(number.abs() % 12 + 1), next).count() - 1) % 5
}

fn gcd(a: i64, b: i64) -> Option<V> {
    int((1..=a.abs().max(b.abs())).rfind(|own| a % own == 0 && b % own == 0).unwrap_or(0))
}

fn rising(numbers: Vec<i64>) -> Option<V> {
    let mut kept: Vec<i64> = Vec::new();
    for number in numbers.into_iter().filter(|&number| number != 2).take_while(|&number| number != 3) {
        kept.extend(kept.last().is_none_or(|&last| number > last).then_some(number));
    }
    list(ints(kept))
}

fn bumped(v: &[V]) -> Option<V> {
    let mut numbers = [v[0].numbers(), vec![0, 0]].concat();
    let place = v[1].int().rem_euclid(numbers.len() as i64);
    numbers[place as usize] += 1;
    numbers.swap(0, 1);
    list(ints(numbers))
}

/// These never fail.
#[rustfmt::skip]
pub const SAFE: &[Form] = &[
    (Int, "($0 + $1)", &[Int, Int], |v| int(v[0].int() + v[1].int())),
    (Int, "($0 - $1)", &[Int, Int], |v| int(v[0].int() - v[1].int())),
    (Int, "($0 * $1)", &[Int, Int], |v| int(v[0].int() * v[1].int())),
    (Int, "($0 // 2)", &[Int], |v| int(v[0].int().div_euclid(2))),
    (Int, "($0 % 3)", &[Int], |v| int(v[0].int().rem_euclid(3))),
    (Int, "abs($0)", &[Int], |v| int(v[0].int().abs())),
    (Int, "min($0, $1)", &[Int, Int], |v| v.iter().min().cloned()),
    (Int, "max($0, $1)", &[Int, Int], |v| v.iter().max().cloned()),
    (Int, "($0 & $1)", &[Int, Int], |v| int(v[0].int() & v[1].int())),
    (Int, "floor($0 / 2 + $1 * 0.5)", &[Int, Int], |v| int((v[0].int() + v[1].int()).div_euclid(2))),
    (Int, "($0 * 10 ** 19 % 7)", &[Int], |v| int((i128::from(v[0].int()) * 10i128.pow(19)).rem_euclid(7))),
    (Int, "int($0)", &[Bool], |v| int(v[0].int())),
    (Int, "len($0)", &[Ints], |v| int(v[0].items().len())),
    (Int, "len($0)", &[Set], |v| int(v[0].items().len())),
    (Int, "len($0)", &[Cells], |v| int(v[0].items().len())),
    (Int, "len($0)", &[Edges], |v| int(v[0].items().len())),
    (Int, "len($0)", &[Text], |v| int(v[0].items().len())),
    (Int, "sum($0)", &[Ints], |v| int(v[0].numbers().iter().sum::<i64>())),
    (Int, "(product($0) % 5)", &[Ints], |v| int(v[0].numbers().iter().fold(1, |a, b| (a * b).rem_euclid(5)))),
    (Int, "count($0)", &[Bools], |v| int(v[0].numbers().iter().sum::<i64>())),
    (Int, "count($0, $1)", &[Ints, Int], |v| int(v[0].items().iter().filter(|item| **item == v[1]).count())),
    (Int, "max($0, default = 1)", &[Ints], |v| v[0].items().into_iter().max().or(int(1))),
    (Int, "min(list($0), default = 0)", &[Set], |v| v[0].items().into_iter().min().or(int(0))),
    (Int, "get($0, $1, $2)", &[Map, Int, Int], |v| v[0].map().get(&v[1]).or(Some(&v[2])).cloned()),
    (Int, "($0 + [1, 2, 0])[$1 % 3]", &[Ints, Int], |v| at([v[0].items(), ints([1, 2, 0])].concat(), v[1].int().rem_euclid(3))),
    (Int, "index($0 + [1], 1)", &[Ints], |v| int(v[0].numbers().iter().take_while(|&&item| item != 1).count())),
    (Int, "$0.1", &[Cell], |v| at(v[0].items(), 1)),
    (Int, "collatz($0)", &[Int], |v| int(collatz(v[0].int()))),
    (Int, "euclid($0 % 9, $1 % 7)", &[Int, Int], |v| gcd(v[0].int().rem_euclid(9), v[1].int().rem_euclid(7))),
    (Int, "first_above($0, $1)", &[Ints, Int], |v| v[0].items().iter().position(|item| *item > v[1]).map_or(int(-1), int)),
    (Int, "leading($0, 0)", &[Bools], |v| int(v[0].items().iter().take_while(|item| item.holds()).count())),
    (Int, "fibonacci($0 % 5)", &[Int], |v| at(ints([0, 1, 1, 2, 3]), v[0].int().rem_euclid(5))),
    (Bool, "($0 == $1)", &[Int, Int], |v| truth(v[0] == v[1])),
    (Bool, "($0 != $1)", &[Int, Int], |v| truth(v[0] != v[1])),
    (Bool, "($0 < $1)", &[Int, Int], |v| truth(v[0] < v[1])),
    (Bool, "($0 >= $1)", &[Int, Int], |v| truth(v[0] >= v[1])),
    (Bool, "($0 in 1..=$1)", &[Int, Int], |v| truth((1..=v[1].int()).contains(&v[0].int()))),
    (Bool, "(not $0)", &[Bool], |v| truth(!v[0].holds())),
    (Bool, "xor($0, $1)", &[Bool, Bool], |v| truth(v[0] != v[1])),
    (Bool, "($0 in $1)", &[Int, Ints], |v| truth(v[1].items().contains(&v[0]))),
    (Bool, "($0 in $1)", &[Int, Set], |v| truth(v[1].items().contains(&v[0]))),
    (Bool, "($0 not in $1)", &[Int, Map], |v| truth(!v[1].items().contains(&v[0]))),
    (Bool, "($0 in $1)", &[Cell, Cells], |v| truth(v[1].items().contains(&v[0]))),
    (Bool, "($0 != $1)", &[Text, Text], |v| truth(v[0] != v[1])),
    (Bool, "($0 <= $1)", &[Cell, Cell], |v| truth(v[0] <= v[1])),
    (Bool, "($0 != $1)", &[Ints, Ints], |v| truth(v[0] != v[1])),
    (Bool, "($0 < $1)", &[Ints, Ints], |v| truth(v[0] < v[1])),
    (Bool, "($0 != $1)", &[Map, Map], |v| truth(v[0] != v[1])),
    (Bool, "($0 != $1)", &[Set, Set], |v| truth(v[0] != v[1])),
    (Bool, "($0 <= $1)", &[Set, Set], |v| truth(v[0].set().is_subset(&v[1].set()))),
    (Bool, "($0 > $1)", &[Cells, Cells], |v| truth(v[0] != v[1] && v[1].set().is_subset(&v[0].set()))),
    (Bool, "distinct($0)", &[Ints], |v| truth(v[0].set().len() == v[0].items().len())),
    (Bool, "(sorted($0) != [0, 1, 1])", &[Ints], |v| truth(sorted(v[0].items()) != ints([0, 1, 1]))),
    (Bool, "(streaks($0) == [1])", &[Bools], |v| truth(streaks(&v[0]).numbers() == [1])),
    (Bool, "(streaks($0) != [2, 1])", &[Bools], |v| truth(streaks(&v[0]).numbers() != [2, 1])),
    (Text, "\"<{$0}>\"", &[Int], |v| Some(V::Text(format!("<{}>", v[0])))),
    (Text, "($0 + $1)", &[Text, Text], |v| if let [V::Text(a), V::Text(b)] = v { Some(V::Text(a.clone() + b)) } else { None }),
    (Cell, "($0 % 2, $1 % 3)", &[Int, Int], |v| Some(cell(v[0].int().rem_euclid(2), v[1].int().rem_euclid(3)))),
    (Cell, "min($0 | {(1, 1)})", &[Cells], |v| v[0].items().into_iter().chain([cell(1, 1)]).min()),
    (Bools, "[$0, $1, $2]", &[Bool, Bool, Bool], |v| list(v.to_vec())),
    (Bools, "($0 + $1)", &[Bools, Bools], |v| list(v.iter().flat_map(V::items))),
    (Ints, "[$0, $1]", &[Int, Int], |v| list(v.to_vec())),
    (Ints, "($0 + $1)", &[Ints, Ints], |v| list(v.iter().flat_map(V::items))),
    (Ints, "flatten([$0, [$1]])", &[Ints, Int], |v| list(v[0].items().into_iter().chain([v[1].clone()]))),
    (Ints, "reversed($0)", &[Ints], |v| list(v[0].items().into_iter().rev())),
    (Ints, "sorted($0)", &[Ints], |v| list(sorted(v[0].items()))),
    (Ints, "step_by($0, 2)", &[Ints], |v| list(v[0].items().into_iter().step_by(2))),
    (Ints, "($0 + [1, 0])[$1 % 2..2]", &[Ints, Int], |v| list(v[0].items().into_iter().chain(ints([1, 0])).take(2).skip(v[1].int().rem_euclid(2) as usize))),
    (Ints, "([$0] * ($1 % 3))", &[Int, Int], |v| list(vec![v[0].clone(); v[1].int().rem_euclid(3) as usize])),
    (Ints, "list($0 % 3..$1 % 4)", &[Int, Int], |v| list(ints(v[0].int().rem_euclid(3)..v[1].int().rem_euclid(4)))),
    (Ints, "[p + q for (p, q) in enumerate($0)]", &[Ints], |v| list(ints(v[0].numbers().iter().zip(0..).map(|(a, b)| a + b)))),
    (Ints, "transpose([[$0, 1], [$1, 2]])[0]", &[Int, Int], |v| list(v.to_vec())),
    (Ints, "list($0)", &[Set], |v| list(v[0].items())),
    (Ints, "values($0)", &[Map], |v| list(v[0].map().into_values())),
    (Ints, "streaks($0)", &[Bools], |v| Some(streaks(&v[0]))),
    (Ints, "rising($0)", &[Ints], |v| rising(v[0].numbers())),
    (Ints, "bumped($0, $1)", &[Ints, Int], bumped),
    (Set, "set($0)", &[Ints], |v| set(v[0].items())),
    (Set, "{$0, $1}", &[Int, Int], |v| set(v.to_vec())),
    (Set, "($0 | $1)", &[Set, Set], |v| set(&v[0].set() | &v[1].set())),
    (Set, "($0 & $1)", &[Set, Set], |v| set(&v[0].set() & &v[1].set())),
    (Set, "($0 - $1)", &[Set, Set], |v| set(&v[0].set() - &v[1].set())),
    (Set, "set(keys($0))", &[Map], |v| set(v[0].items())),
    (Cells, "($0 | {$1})", &[Cells, Cell], |v| set(v[0].items().into_iter().chain([v[1].clone()]))),
    (Cells, "($0 - $1)", &[Cells, Cells], |v| set(&v[0].set() - &v[1].set())),
    (Cells, "{end for (p, q) in $0 for end in [p, q]}", &[Edges], |v| set(v[0].items().iter().flat_map(V::items))),
    (Edges, "($0 | $1)", &[Edges, Edges], |v| set(&v[0].set() | &v[1].set())),
    (Edges, "($0 - $1)", &[Edges, Edges], |v| set(&v[0].set() - &v[1].set())),
    (Edges, "($0 | {($1, $2)})", &[Edges, Cell, Cell], |v| set(v[0].items().into_iter().chain([V::Tuple(v[1..].to_vec())]))),
    (Map, "histogram($0)", &[Ints], |v| histogram(&v[0])),
    (Map, "tallied($0)", &[Ints], |v| histogram(&v[0])),
    (Map, "($0 | {$1: $2})", &[Map, Int, Int], |v| Some(V::Map(v[0].map().into_iter().chain([(v[1].clone(), v[2].clone())]).collect()))),
    (Map, "($0 - $1)", &[Map, Set], |v| Some(V::Map(v[0].map().into_iter().filter(|(key, _)| !v[1].items().contains(key)).collect()))),
];

#[rustfmt::skip]
pub const SHAPES: &[Form] = &[
    (Bool, "connected($0)", &[Cells], |v| truth(touching(&v[0]))),
    (Bool, "connected($0, $1)", &[Cells, Edges], |v| truth(connected(&v[0].set(), &v[1].items()))),
    (Bool, "is_loop($0)", &[Edges], |v| truth(is_trail(&v[0], &[]))),
    (Bool, "is_path($0, $1, $2)", &[Edges, Cell, Cell], |v| truth(is_trail(&v[0], &v[1..]))),
];

#[rustfmt::skip]
pub const RISKY: &[Form] = &[
    (Int, "($0 // $1)", &[Int, Int], |v| int(floor_divide(v[0].int(), v[1].int())?)),
    (Int, "$0[$1]", &[Ints, Int], |v| at(v[0].items(), v[1].int())),
    (Int, "$0[$1]", &[Map, Int], |v| v[0].map().get(&v[1]).cloned()),
    (Int, "max($0)", &[Ints], |v| v[0].items().into_iter().max()),
    (Int, "last($0)", &[Ints], |v| v[0].items().pop()),
    (Ints, "$0[$1..]", &[Ints, Int], |v| list(v[0].items().get(usize::try_from(v[1].int()).ok()?..)?.to_vec())),
    (Ints, "[p * q for (p, q) in zip($0, $1)]", &[Ints, Ints], |v| {
        let [a, b] = [0, 1].map(|side| v[side].numbers());
        list(ints(a.iter().zip(&b).map(|(a, b)| a * b))).filter(|_| a.len() == b.len())
    }),
    (Map, "{$0: 1, $1: $2}", &[Int, Int, Int], |v| {
        let entries = BTreeMap::from([(v[0].clone(), V::Int(1)), (v[1].clone(), v[2].clone())]);
        (v[0] != v[1] || v[2].int() == 1).then_some(V::Map(entries))
    }),
];
