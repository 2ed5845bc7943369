//! Random plain functions, whose collections are shared and then changed in place.
//!
//! The oracle copies every value, so it can't let one change show through another name.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::{Datum, Expr, Generator, Variables, expr, one, place, two, wrapped};
use crate::statements::{Allowed, Field, Statement, World, bound, branching, plain, sequence};
use dashu_int::IBig;
use std::collections::{BTreeMap, BTreeSet};

/// It changes its argument in place if the caller has let go of that.
const PUSHED: &str = "fn pushed(items: [int], item: int) -> [int] { var own = items; own += [item]; own }";
/// A long list of bools is held as bytes.
const MARKED: &str =
    "fn marked(from: int) -> [bool] { var all = [false; 70]; for k in step_by(from..70, 3) { all[k] = true }; all }";
/// One empty list and one `{}` serve for several types.
const PRELUDE: &str = "let (none, nothing) = ([], {})
var (a, b) = (1, 2)
var level = sum(none + [0.5])
var xs = none + [3, 1, 4]
var ys = xs
var rows = [xs, [0, 0, 0]]
var counts = nothing | {1: 5}
var others = counts
var members = nothing | {2, 7}
var text = \"añb\"";
const RESULT: &str = "(a, b, xs, ys, rows, items(counts), items(others), list(members), text, floor(level * 1024))";

/// How deep loops of changes may be nested.
const OUTERMOST: usize = 2;

const NOTHING_ALLOWED: Allowed = Allowed { tallies: false, scores: false, fork: None, acts: false };

fn start() -> Variables {
    let numbers = |numbers: [i32; 3]| numbers.map(IBig::from).to_vec();
    let counts = Datum::Map([(1.into(), 5.into())].into());
    let variables = [
        ("a", Datum::Int(1.into())),
        ("b", Datum::Int(2.into())),
        ("xs", Datum::List(numbers([3, 1, 4]))),
        ("ys", Datum::List(numbers([3, 1, 4]))),
        ("rows", Datum::Rows(vec![numbers([3, 1, 4]), numbers([0, 0, 0])])),
        ("counts", counts.clone()),
        ("others", counts),
        ("members", Datum::Set([2.into(), 7.into()].into())),
        ("text", Datum::Text("añb".into())),
        ("level", Datum::Float(0.5f64.to_bits())),
    ];
    variables.into_iter().map(|(name, datum)| (name.to_owned(), datum)).collect()
}

macro_rules! variable {
    ($variables:expr, $name:expr, $kind:ident) => {
        match $variables.get_mut($name) {
            Some(Datum::$kind(inside)) => inside,
            other => unreachable!("{other:?}"),
        }
    };
}

fn shown(mut at: Variables) -> String {
    let mut parts: Vec<String> = ["a", "b"].map(|name| variable!(at, name, Int).to_string()).to_vec();
    parts.extend(["xs", "ys"].map(|name| list(variable!(at, name, List).iter())));
    parts.push(list(variable!(at, "rows", Rows).iter().map(|row| list(row.iter()))));
    let entries = |map: &BTreeMap<IBig, IBig>| list(map.iter().map(|(key, value)| format!("({key}, {value})")));
    parts.extend(["counts", "others"].map(|name| entries(variable!(at, name, Map))));
    parts.push(list(variable!(at, "members", Set).iter()));
    parts.push(format!("{:?}", variable!(at, "text", Text)));
    parts.push(((f64::from_bits(*variable!(at, "level", Float)) * 1024.0).floor() as i64).to_string());
    format!("({})", parts.join(", "))
}

/// What a change gives: nothing, or `None` if it can fail and has.
trait Outcome {
    fn into_option(self) -> Option<()>;
}

impl Outcome for () {
    fn into_option(self) -> Option<()> {
        Some(())
    }
}

impl Outcome for Option<()> {
    fn into_option(self) -> Option<()> {
        self
    }
}

/// A statement with one operand, which stands for each `@` and is worked out first.
fn with_operand<T: 'static, O: Outcome>(
    template: &str,
    operand: Expr<T>,
    change: impl Fn(&mut Variables, T) -> O + 'static,
) -> Statement {
    plain(template.replace('@', &operand.text), move |world| {
        let operand = (operand.run)(&world.variables)?;
        change(&mut world.variables, operand).into_option()
    })
}

fn fixed<O: Outcome>(text: &str, change: impl Fn(&mut Variables) -> O + 'static) -> Statement {
    plain(text.to_owned(), move |world| change(&mut world.variables).into_option())
}

fn reading<T>(text: &str, read: impl Fn(&mut Variables) -> Option<T> + 'static) -> Expr<T> {
    expr(text.to_owned(), move |at| read(&mut at.clone()))
}

fn list_of(name: &'static str) -> Expr<Vec<IBig>> {
    reading(name, move |at| Some(variable!(at, name, List).clone()))
}

impl Generator {
    /// Small, or now and then too large for a word.
    fn item(&mut self) -> Expr<IBig> {
        match self.below(8) {
            0 => one("(@ * 2 ** 62)", wrapped(self.int(1), -2, 5), |value: IBig| Some(value << 62)),
            1 => self.int_of_collections(),
            _ => wrapped(self.int(2), -3, 9),
        }
    }

    fn int_of_collections(&mut self) -> Expr<IBig> {
        let key = wrapped(self.int(0), 0, 4);
        let counts = reading("counts", |at| Some(variable!(at, "counts", Map).clone()));
        let members = reading("members", |at| Some(variable!(at, "members", Set).clone()));
        match self.below(12) {
            10 => two("[[4, -1, 6], [0, 9, 2]][@][@]", self.within(0, 2, 0), self.within(0, 3, 0), |row, column| {
                Some((*[[4, -1, 6], [0, 9, 2]].get(place(&row)?)?.get(place(&column)?)?).into())
            }),
            11 => one("[[4, -1], [2 ** 70]][@][0]", self.within(0, 2, 0), |row| {
                [4.into(), IBig::ONE << 70].get(place(&row)?).cloned()
            }),
            8 => one("sum(k * x for (k, x) in enumerate(@))", self.course(), |items| {
                Some(items.into_iter().enumerate().map(|(place, item)| place * item).sum())
            }),
            9 if self.careless => two("sum(x * y for (x, y) in zip(@, @))", list_of("xs"), list_of("ys"), |xs, ys| {
                (xs.len() == ys.len()).then(|| xs.into_iter().zip(ys).map(|(x, y)| x * y).sum())
            }),
            0 => two("@.get(@, -1)", counts, key, |map, key| Some(map.get(&key).cloned().unwrap_or((-1).into()))),
            1 => two("int(@ in @)", key, counts, |key, map| Some(map.contains_key(&key).into())),
            2 => one("min(@ | {9})", members, |set| set.into_iter().chain([9.into()]).min()),
            3 => reading("ord(text[len(text) - 1])", |at| {
                Some(u32::from(variable!(at, "text", Text).chars().last()?).into())
            }),
            4 => reading("count(c == \"ñ\" for c in text)", |at| {
                Some(variable!(at, "text", Text).matches('ñ').count().into())
            }),
            5 => one("max([0] + @)", self.course(), |items| items.into_iter().chain([0.into()]).max()),
            6 => two("int(@ < @)", list_of("xs"), list_of("ys"), |xs, ys| Some((xs < ys).into())),
            _ => one("sum(@)", self.course(), |items| Some(items.into_iter().sum())),
        }
    }

    /// What a loop goes through without listing it.
    fn course(&mut self) -> Expr<Vec<IBig>> {
        let range = |from: IBig, count: usize| Some((0..count).map(|offset| &from + offset).collect::<Vec<IBig>>());
        match self.below(9) {
            0 | 1 => list_of(self.pick(&["xs", "ys"])),
            2 => one("(1..@)", wrapped(self.int(0), -1, 8), move |to| range(IBig::ONE, place(&(to - 1)).unwrap_or(0))),
            3 => expr("(2 ** 63 - 2..2 ** 63 + 1)".into(), move |_| range((IBig::ONE << 63) - 2, 3)),
            4 if self.below(2) == 0 => expr("(-1..2)".into(), move |_| range((-1).into(), 3)),
            4 => reading("list(members)", |at| Some(variable!(at, "members", Set).iter().cloned().collect())),
            5 => one("reversed(@)", self.course(), |items| Some(items.into_iter().rev().collect())),
            6 => two("step_by(@, @)", self.course(), wrapped(self.int(0), 1, 3), |items, by| {
                Some(items.into_iter().step_by(place(&by)?).collect())
            }),
            7 if self.careless => one("@[1..]", self.course(), |items| Some(items.get(1..)?.to_vec())),
            _ => one("([7] + @)[1..]", self.course(), Some),
        }
    }

    fn change_of_list(&mut self) -> Statement {
        let (name, other) = self.pick(&[("xs", "ys"), ("ys", "xs")]);
        let item = self.item();
        let place_in = |items: &[IBig], index: usize| (!items.is_empty()).then(|| index % items.len());
        let index = self.below(5);
        match self.below(11) {
            9 => with_operand(&format!("{name} = pushed({name}, @)"), item, move |at, item| {
                variable!(at, name, List).push(item)
            }),
            10 => with_operand(&format!("{name} = pushed({other}, @)[1..]"), item, move |at, item| {
                let items = [&variable!(at, other, List)[1..], &[item]].concat();
                *variable!(at, name, List) = items
            }),
            0 => with_operand(&format!("{name} += [@]"), item, move |at, item| variable!(at, name, List).push(item)),
            1 => with_operand(&format!("{name} = {name} + [@, 1]"), item, move |at, item| {
                variable!(at, name, List).extend([item, IBig::ONE])
            }),
            2 => fixed(&format!("{name} = {other}"), move |at| at.insert(name.into(), at[other].clone()).map(drop)),
            3 => fixed(&format!("if len({name}) > 1 {{ {name} = {name}[..len({name}) - 1] }}"), move |at| {
                let items = variable!(at, name, List);
                items.truncate(items.len().max(2) - 1)
            }),
            4 => fixed(&format!("if len({name}) > 1 {{ {name} = {name}[1..] }}"), move |at| {
                let items = variable!(at, name, List);
                _ = items.drain(..usize::from(items.len() > 1))
            }),
            5 => fixed(&format!("({name}[0], {other}[0]) = ({other}[0], {name}[0])"), move |at| {
                let [first, second] = [name, other].map(|name| variable!(at, name, List)[0].clone());
                variable!(at, name, List)[0] = second;
                variable!(at, other, List)[0] = first;
            }),
            6 if self.careless => with_operand(&format!("{name}[3] = @"), item, move |at, item| {
                variable!(at, name, List).get_mut(3).map(|old| *old = item)
            }),
            7 => with_operand(&format!("{name}[{index} % len({name})] -= @"), item, move |at, item| {
                let items = variable!(at, name, List);
                place_in(items, index).map(|place| items[place] -= item)
            }),
            _ => with_operand(&format!("{name}[{index} % len({name})] = @"), item, move |at, item| {
                let items = variable!(at, name, List);
                place_in(items, index).map(|place| items[place] = item)
            }),
        }
    }

    fn change_of_rows(&mut self) -> Statement {
        let row = self.below(2);
        match self.below(5) {
            0 => fixed(&format!("rows[{row}] = xs"), move |at| {
                variable!(at, "rows", Rows)[row] = variable!(at.clone(), "xs", List).clone()
            }),
            1 => fixed(&format!("ys = rows[{row}]"), move |at| {
                *variable!(at, "ys", List) = variable!(at.clone(), "rows", Rows)[row].clone()
            }),
            2 => fixed(&format!("rows[{row}] = rows[1 - {row}]"), move |at| {
                let rows = variable!(at, "rows", Rows);
                rows[row] = rows[1 - row].clone()
            }),
            3 => with_operand(&format!("rows[{row}] += [@]"), self.item(), move |at, item| {
                variable!(at, "rows", Rows)[row].push(item)
            }),
            _ => with_operand(&format!("rows[{row}][0] += @"), self.item(), move |at, item| {
                variable!(at, "rows", Rows)[row][0] += item
            }),
        }
    }

    fn other_change(&mut self) -> Statement {
        let key = self.below(4);
        let small = wrapped(self.int(1), 0, 9);
        let float = |number: &IBig| place(number).map(|number| number as f64);
        let level = |at: &mut Variables, change: &dyn Fn(f64) -> f64| {
            let bits = variable!(at, "level", Float);
            *bits = change(f64::from_bits(*bits)).to_bits();
        };
        match self.below(23) {
            // The operand comes first, and then the target is read.
            22 => with_operand("level //= { level = level * 3 + 1; @ + 1 }", small, move |at, by| {
                float(&by).map(|by| level(at, &|old| (old * 3.0 + 1.0).div_euclid(by + 1.0)))
            }),
            21 => fixed("if len(others) > 0 { others -= {min(keys(others))} }", |at| {
                _ = BTreeMap::pop_first(variable!(at, "others", Map))
            }),
            14 => with_operand("counts -= {@, 2}", small, |at, key| {
                variable!(at, "counts", Map).retain(|own, _| *own != key && *own != IBig::from(2))
            }),
            15 => with_operand("others = counts - {@}", small, |at, key| {
                let mut kept = variable!(at, "counts", Map).clone();
                kept.remove(&key);
                *variable!(at, "others", Map) = kept
            }),
            16 => with_operand(
                "members = ((members | set([@, 63, 3])) - {7}) & (members | set(0..64))",
                small,
                |at, item| {
                    let members = variable!(at, "members", Set);
                    members.extend([item, 63.into(), 3.into()]);
                    members.remove(&7.into());
                },
            ),
            // A string is held in another way from nine bytes on.
            17 => with_operand("text = \"abcdefghi\"[@..] + text[len(text) // 2..] + \"xyzzy\"", small, |at, from| {
                let text = variable!(at, "text", Text);
                let end: String = text.chars().skip(text.chars().count() / 2).collect();
                place(&from).map(|from| *text = format!("{}{end}xyzzy", &"abcdefghi"[from..]))
            }),
            18 => fixed(
                "b = int(starts_with(text, \"ab\")) + 2 * int(ends_with(text, \"zy\")) + 4 * int(text < \"c\")",
                |at| {
                    let text = variable!(at, "text", Text);
                    let tests = [text.starts_with("ab"), text.ends_with("zy"), text.as_str() < "c"];
                    *variable!(at, "b", Int) =
                        tests.iter().rev().fold(0, |sum, &holds| 2 * sum + i32::from(holds)).into()
                },
            ),
            19 => fixed("text = reversed(text)", |at| {
                let text = variable!(at, "text", Text);
                *text = text.chars().rev().collect()
            }),
            20 => with_operand(
                "for (p, q) in [(b, 1), (@, b), (3, 2)] { b = (b + p - 2 * q) % 1000 }",
                small,
                |at, item| {
                    let b = variable!(at, "b", Int);
                    for (p, q) in [(b.clone(), 1.into()), (item, b.clone()), (3.into(), 2.into())] {
                        *b = ((&*b + p - 2 * q) % IBig::from(1000) + 1000) % IBig::from(1000);
                    }
                },
            ),
            12 => with_operand("members |= set(@..15)", small, |at, from| {
                place(&from).map(|from| variable!(at, "members", Set).extend((from..15).map(IBig::from)))
            }),
            13 => with_operand("b = count(marked(@))", small, |at, from| {
                place(&from).map(|from| *variable!(at, "b", Int) = (from..70).step_by(3).count().into())
            }),
            0 => with_operand(&format!("counts[{key}] = @"), self.item(), move |at, item| {
                _ = variable!(at, "counts", Map).insert(key.into(), item)
            }),
            1 if self.careless => with_operand(&format!("others[{key}] += @"), self.item(), move |at, item| {
                variable!(at, "others", Map).get_mut(&key.into()).map(|old| *old += item)
            }),
            2 => fixed("others = counts", |at| at.insert("others".into(), at["counts"].clone()).map(drop)),
            3 => with_operand("others = others | {1: @}", self.item(), |at, item| {
                _ = variable!(at, "others", Map).insert(IBig::ONE, item)
            }),
            4 => with_operand("members |= {@}", self.item(), |at, item| _ = variable!(at, "members", Set).insert(item)),
            5 => fixed("if len(members) > 0 { members -= {max(members)} }", |at| {
                _ = BTreeSet::pop_last(variable!(at, "members", Set))
            }),
            6 => with_operand("text += \"xñy\"[@ % 3]", small, |at, number| {
                "xñy".chars().nth(place(&number)? % 3).map(|character| variable!(at, "text", Text).push(character))
            }),
            7 => with_operand("level = level * 0.75 - @", small, move |at, by| {
                float(&by).map(|by| level(at, &|old| old * 0.75 - by))
            }),
            8 => with_operand("level = max(abs(level) / 3, sqrt(@))", small, move |at, square| {
                float(&square).map(|square| level(at, &|old| (old.abs() / 3.0).max(square.sqrt())))
            }),
            9 => fixed("level += min(k * 0.5 - level for k in 0..3) / 2", move |at| {
                level(at, &|old| old + (0.0 - old) / 2.0)
            }),
            10 => fixed("(a, b) = (b, (a + b) % 2 ** 70)", |at| {
                let [a, b] = ["a", "b"].map(|name| variable!(at, name, Int).clone());
                *variable!(at, "b", Int) = (a + &b) & ((IBig::ONE << 70) - IBig::ONE);
                *variable!(at, "a", Int) = b
            }),
            _ => with_operand("a = @", self.item(), |at, item| *variable!(at, "a", Int) = item),
        }
    }

    /// A loop whose body may change the very list that it goes through.
    fn loop_of_changes(&mut self, fields: &[Field], depth: usize) -> Statement {
        let name = self.fresh();
        // Within another loop it is short, or lists that grow in it would double again and again.
        let course = if depth == OUTERMOST { self.course() } else { self.distinct(1) };
        let body = self.with(&name, |generator| generator.changes(fields, depth - 1));
        branching(format!("for {name} in {} {{\n{}\n}}", course.text, body.text), move |world| {
            let round = |world: World, item| (body.run)(bound(world, &name, item))?.pop();
            (course.run)(&world.variables)?.into_iter().try_fold(world, round).map(|world| vec![world])
        })
    }

    fn changes(&mut self, fields: &[Field], depth: usize) -> Statement {
        let line = |generator: &mut Generator| match generator.below(10) {
            0..=2 => generator.change_of_list(),
            3 => generator.change_of_rows(),
            4 | 5 if depth > 0 => generator.loop_of_changes(fields, depth),
            6 => generator.block(fields, NOTHING_ALLOWED, 1),
            _ => generator.other_change(),
        };
        sequence((0..2 + self.below(4)).map(|_| line(self)).collect())
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let field = generator.field("f".into());
    let (declaration, summary) = match &field.start {
        Datum::Int(start) => (start.to_string(), "f"),
        Datum::Bool(start) => (start.to_string(), "int(f)"),
        Datum::List(items) => (format!("{}[..{}]", list(items.iter().chain([&IBig::ZERO])), items.len()), "sum(f)"),
        Datum::Set(_) => ("set(0..0)".into(), "sum(f)"),
        _ => ("{(0, 0) for _ in 0..0}".into(), "len(f)"),
    };
    let mut variables = start();
    variables.insert("f".into(), field.start.clone());
    generator.scope.push(("a".into(), Datum::Int(IBig::ZERO)));
    let body = generator.changes(&[field], OUTERMOST);
    let ended = (body.run)(World::new(variables)).and_then(|mut worlds| worlds.pop());
    let expected = ended.map(|World { variables, .. }| {
        let summary: IBig = match &variables["f"] {
            Datum::Int(number) => number.clone(),
            Datum::Bool(truth) => (*truth).into(),
            Datum::List(items) => items.iter().sum(),
            Datum::Set(members) => members.iter().sum(),
            Datum::Cells(cells) => cells.len().into(),
            other => unreachable!("{other:?}"),
        };
        format!("({summary}, {})", shown(variables))
    });
    let functions = &generator.functions;
    let text = format!(
        "{functions}{PUSHED}\n{MARKED}\nfn main() {{\n{PRELUDE}\nvar f = {declaration}\n{}\nlet all = ({summary}, {RESULT})\nall\n}}\n",
        body.text
    );
    (text, vec![("main()".into(), expected.ok_or(Cause::Slip))])
}
