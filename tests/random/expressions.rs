//! Random well-typed expressions. Each comes with its meaning, written here apart from the product.

use dashu_base::{Abs, DivEuclid};
use dashu_int::IBig;
use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Datum {
    Int(IBig),
    Bool(bool),
    List(Vec<IBig>),
    Set(BTreeSet<IBig>),
    Cells(Cells),
    Rows(Vec<Vec<IBig>>),
    Map(BTreeMap<IBig, IBig>),
    Text(String),
    /// The bits of a float.
    Float(u64),
}

pub type Cells = BTreeSet<(IBig, IBig)>;
pub type Variables = BTreeMap<String, Datum>;

/// `None` is an error.
type Meaning<T> = Rc<dyn Fn(&Variables) -> Option<T>>;

#[derive(Clone)]
pub struct Expr<T> {
    pub text: String,
    pub run: Meaning<T>,
}

pub fn expr<T>(text: String, run: impl Fn(&Variables) -> Option<T> + 'static) -> Expr<T> {
    Expr { text, run: Rc::new(run) }
}

/// Fills each `@` of `template` with an operand's text.
pub fn one<A: 'static, T>(template: &str, a: Expr<A>, run: impl Fn(A) -> Option<T> + 'static) -> Expr<T> {
    expr(template.replacen('@', &a.text, 1), move |at| run((a.run)(at)?))
}

pub fn two<A: 'static, B: 'static, T>(
    template: &str,
    a: Expr<A>,
    b: Expr<B>,
    run: impl Fn(A, B) -> Option<T> + 'static,
) -> Expr<T> {
    expr(template.replacen('@', &a.text, 1).replacen('@', &b.text, 1), move |at| run((a.run)(at)?, (b.run)(at)?))
}

pub fn constant(value: i128) -> Expr<IBig> {
    expr(format!("({value})"), move |_| Some(value.into()))
}

fn floor_divide(a: IBig, b: IBig) -> Option<IBig> {
    (b != IBig::ZERO).then(|| if b < IBig::ZERO { (-a).div_euclid(-b) } else { a.div_euclid(b) })
}

fn modulo(a: IBig, b: IBig) -> Option<IBig> {
    Some(&a - floor_divide(a.clone(), b.clone())? * b)
}

pub fn wrapped(value: Expr<IBig>, low: i128, size: i128) -> Expr<IBig> {
    one(&format!("(@ % {size} + {low})"), value, move |value| Some(modulo(value, size.into())? + low))
}

pub fn place(index: &IBig) -> Option<usize> {
    index.try_into().ok()
}

pub struct Generator {
    pub random: TestRng,
    /// The names in scope, each with a value of its type and size.
    pub scope: Vec<(String, Datum)>,
    /// Whether to leave out the guards that keep indices and values in range, now and then.
    pub careless: bool,
    pub names: usize,
    /// The text of the functions that expressions call.
    pub functions: String,
}

impl Generator {
    pub fn new(random: TestRng) -> Generator {
        let mut generator =
            Generator { random, scope: Vec::new(), careless: false, names: 0, functions: String::new() };
        generator.careless = generator.below(4) == 0;
        generator
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.random.next_u64() % bound as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn slips(&mut self) -> bool {
        self.careless && self.below(6) == 0
    }

    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn variable<T: 'static>(&mut self, read: fn(&Datum) -> Option<T>) -> Option<(Expr<T>, T)> {
        let names: Vec<_> = self.scope.iter().filter(|(_, datum)| read(datum).is_some()).cloned().collect();
        let (name, example) = (!names.is_empty()).then(|| self.pick(&names))?;
        Some((expr(name.clone(), move |at| read(&at[&name])), read(&example)?))
    }

    pub fn within(&mut self, low: i128, size: i128, depth: usize) -> Expr<IBig> {
        let value = self.int(depth);
        if self.slips() { value } else { wrapped(value, low, size) }
    }

    pub fn branches<T: 'static>(&mut self, then: Expr<T>, otherwise: Expr<T>, depth: usize) -> Expr<T> {
        let test = self.bool(depth);
        let text = format!("(if {} {{ {} }} else {{ {} }})", test.text, then.text, otherwise.text);
        expr(text, move |at| if (test.run)(at)? { (then.run)(at) } else { (otherwise.run)(at) })
    }

    pub fn int(&mut self, depth: usize) -> Expr<IBig> {
        let inner = depth.saturating_sub(1);
        match if depth == 0 { self.below(5) } else { self.below(31) } {
            0 if self.below(12) == 0 => {
                constant(self.pick(&[1 << 31, 1 << 62, -(1 << 62), i64::MAX.into(), i64::MIN.into(), 63, 64]))
            }
            0 => constant(self.below(9) as i128 - 3),
            1..=5 => self
                .variable(|datum| if let Datum::Int(value) = datum { Some(value.clone()) } else { None })
                .map_or(constant(1), |found| found.0),
            6 | 7 => two("(@ + @)", self.int(inner), self.int(inner), |a, b| Some(a + b)),
            8 => two("(@ - @)", self.int(inner), self.int(inner), |a, b| Some(a - b)),
            9 => two("(@ * @)", self.int(inner), self.int(inner), |a, b| Some(a * b)),
            10 | 11 => {
                let low = self.pick(&[1, 2, -4]);
                let size = self.pick(&[1, 4]);
                let top = self.int(inner);
                let bottom = self.within(low, size, inner);
                if self.below(2) == 0 {
                    two("(@ // @)", top, bottom, floor_divide)
                } else {
                    two("(@ % @)", top, bottom, modulo)
                }
            }
            12 => two("min(@, @)", self.int(inner), self.int(inner), |a, b| Some(a.min(b))),
            13 => two("max(@, abs(@))", self.int(inner), self.int(inner), |a, b| Some(a.max(b.abs()))),
            14 => match self.below(5) {
                0 => two("(@ & @)", self.int(inner), self.int(inner), |a, b| Some(a & b)),
                1 => two("(@ | @)", self.int(inner), self.int(inner), |a, b| Some(a | b)),
                2 => two("xor(@, @)", self.int(inner), self.int(inner), |a, b| Some(a ^ b)),
                3 => two("(@ << @)", self.int(inner), wrapped(self.int(0), 0, 5), |a, by| Some(a << place(&by)?)),
                _ => two("(@ >> @)", self.int(inner), wrapped(self.int(0), 0, 70), |a, by| {
                    floor_divide(a, IBig::ONE << place(&by)?)
                }),
            },
            15 => one("int(@)", self.bool(inner), |truth| Some(u8::from(truth).into())),
            16 | 17 => {
                let arms = (self.int(inner), self.int(inner));
                self.branches(arms.0, arms.1, inner)
            }
            18..=20 => {
                let (list, length) = self.sized_list(inner);
                two("@[@]", list, self.within(0, length as i128, inner), |list, index| {
                    list.get(place(&index)?).cloned()
                })
            }
            21 => one("sum(@)", self.list(inner), |list| Some(list.into_iter().sum())),
            22 if self.has_cells() => self.int_of_cells(inner),
            22 => one("len(@)", self.set(inner), |set| Some(set.len().into())),
            23 => one("len(@)", self.list(inner), |list| Some(list.len().into())),
            24 => one("mex(@)", self.set(inner), |set| (0..).map(IBig::from).find(|number| !set.contains(number))),
            25 => one("max(@, default = 0)", self.list(inner), |list| Some(list.into_iter().max().unwrap_or_default())),
            26 => one("min([7] + @)", self.list(inner), |list| list.into_iter().chain([7.into()]).min()),
            27 => self.call(inner),
            28 | 29 => self.int_of_other_types(inner),
            _ => one("sum(@)", self.comprehension(inner, Self::int), |list| Some(list.into_iter().sum())),
        }
    }

    pub fn bool(&mut self, depth: usize) -> Expr<bool> {
        let inner = depth.saturating_sub(1);
        match if depth == 0 { self.below(5) } else { self.below(16) } {
            0 => match self.variable(|datum| if let Datum::Bool(truth) = datum { Some(*truth) } else { None }) {
                Some((variable, _)) => variable,
                None => two("(@ >= @)", self.int(inner), self.int(inner), |a, b| Some(a >= b)),
            },
            1 => two("(@ < @)", self.int(inner), self.int(inner), |a, b| Some(a < b)),
            2 => two("(@ <= @)", self.int(inner), self.int(inner), |a, b| Some(a <= b)),
            3 => two("(@ == @)", self.int(inner), self.int(inner), |a, b| Some(a == b)),
            4 => two("(@ != @)", self.int(inner), self.int(inner), |a, b| Some(a != b)),
            5 => one("(not @)", self.bool(inner), |truth| Some(!truth)),
            6..=9 => {
                let a = self.bool(inner);
                let b = self.bool(inner);
                let either = self.below(2) == 0;
                let text = format!("({} {} {})", a.text, if either { "or" } else { "and" }, b.text);
                expr(text, move |at| if (a.run)(at)? == either { Some(either) } else { (b.run)(at) })
            }
            10..=12 if self.has_cells() && self.below(2) == 0 => self.bool_of_cells(inner),
            10 => two("(@ in @)", self.int(inner), self.set(inner), |member, set| Some(set.contains(&member))),
            11 => two("(@ in @)", self.int(inner), self.list(inner), |item, list| Some(list.contains(&item))),
            12 if self.below(2) == 0 => two("(@ == @)", self.list(inner), self.list(inner), |a, b| Some(a == b)),
            12 => two("(@ < @)", self.list(inner), self.list(inner), |a, b| Some(a < b)),
            13 if self.below(2) == 0 => two("(@ <= @)", self.set(inner), self.set(inner), |a, b| Some(a.is_subset(&b))),
            13 => two("(@ > @)", self.set(inner), self.set(inner), |a, b| Some(a != b && b.is_subset(&a))),
            _ => {
                let name = self.fresh();
                let items = self.items(inner);
                let any = self.below(2) == 0;
                let test = self.with(&name, |generator| generator.bool(inner));
                expr(
                    format!("{}({} for {name} in {})", if any { "any" } else { "all" }, test.text, items.text),
                    move |at| {
                        let mut truths =
                            (items.run)(at)?.into_iter().map(|item| (test.run)(&extended(at, &name, item)));
                        truths.find(|truth| *truth != Some(!any)).unwrap_or(Some(!any))
                    },
                )
            }
        }
    }

    pub fn with<T>(&mut self, name: &str, make: impl FnOnce(&mut Self) -> T) -> T {
        let size = self.scope.len();
        self.scope.push((name.to_owned(), Datum::Int(IBig::ZERO)));
        let made = make(self);
        self.scope.truncate(size);
        made
    }

    /// A few different values, as a range or a set.
    pub fn distinct(&mut self, depth: usize) -> Expr<Vec<IBig>> {
        let range =
            |from: IBig, to: IBig| Some((i64::try_from(from).ok()?..i64::try_from(to).ok()?).map(IBig::from).collect());
        match self.below(4) {
            0 => two("(@..@)", constant(self.pick(&[0, -1])), constant(2), range),
            1 => two("(@..@)", wrapped(self.int(depth), -1, 2), wrapped(self.int(depth), 0, 3), range),
            2 => one("(@ & {-1, 0, 2, 65})", self.set(depth), |set| {
                Some([-1, 0, 2, 65].map(IBig::from).into_iter().filter(|member| set.contains(member)).collect())
            }),
            _ => expr("[3, 0]".into(), |_| Some(vec![3.into(), 0.into()])),
        }
    }

    pub fn items(&mut self, depth: usize) -> Expr<Vec<IBig>> {
        if self.below(2) == 0 { self.distinct(depth) } else { self.list(depth) }
    }

    fn comprehension(&mut self, depth: usize, make: fn(&mut Self, usize) -> Expr<IBig>) -> Expr<Vec<IBig>> {
        let name = self.fresh();
        let items = self.distinct(depth);
        let (item, filter) = self.with(&name, |generator| (make(generator, depth), generator.bool(0)));
        expr(format!("[{} for {name} in {} if {}]", item.text, items.text, filter.text), move |at| {
            let scopes = (items.run)(at)?.into_iter().map(|value| extended(at, &name, value));
            scopes.filter_map(|at| (filter.run)(&at).map_or(Some(None), |keep| keep.then(|| (item.run)(&at)))).collect()
        })
    }

    /// A list that is not empty, with its length.
    pub fn sized_list(&mut self, depth: usize) -> (Expr<Vec<IBig>>, usize) {
        let field = self.variable(|datum| {
            if let Datum::List(items) = datum { Some(items.clone()).filter(|items| !items.is_empty()) } else { None }
        });
        match (self.below(6), field) {
            (0..=3, Some((list, example))) => (list, example.len()),
            (4, _) => (expr("[5, -2, 0, 900, 1]".into(), |_| Some([5, -2, 0, 900, 1].map(IBig::from).to_vec())), 5),
            _ => (two("[@, 1, @]", self.int(depth), self.int(depth), |a, b| Some(vec![a, IBig::ONE, b])), 3),
        }
    }

    pub fn list(&mut self, depth: usize) -> Expr<Vec<IBig>> {
        let inner = depth.saturating_sub(1);
        let (list, length) = self.sized_list(inner);
        match if depth == 0 { 0 } else { self.below(9) } {
            0 | 1 => list,
            2 => two("@[..@]", list, self.within(0, length.min(5) as i128 + 1, inner), |list, to| {
                Some(list.get(..place(&to)?)?.to_vec())
            }),
            3 => two(
                "@[@..]",
                list,
                self.within(length.saturating_sub(4) as i128, length.min(4) as i128 + 1, inner),
                |list, from| Some(list.get(place(&from)?..)?.to_vec()),
            ),
            4 => one("reversed(@)", self.list(inner), |list| Some(list.into_iter().rev().collect())),
            5 => two("(@ + @)", self.list(inner), self.list(inner), |a, b| Some([a, b].concat())),
            6 => one("sorted(@)", self.comprehension(inner, Self::int), |mut list| {
                list.sort();
                Some(list)
            }),
            7 => {
                let other = self.list(inner);
                self.branches(list, other, inner)
            }
            _ => self.comprehension(inner, Self::int),
        }
    }

    pub fn set(&mut self, depth: usize) -> Expr<BTreeSet<IBig>> {
        let inner = depth.saturating_sub(1);
        let field = self.variable(|datum| if let Datum::Set(members) = datum { Some(members.clone()) } else { None });
        match (if depth == 0 { self.below(3) } else { self.below(8) }, field) {
            (0 | 1, Some((set, _))) => set,
            (0..=2, _) => {
                let (low, size) = self.pick(&[(0, 4), (-2, 5), (60, 8), (0, 70)]);
                two("{@, @}", wrapped(self.int(inner), low, size), wrapped(self.int(0), 0, 3), |a, b| {
                    Some([a, b].into())
                })
            }
            (3, _) => two("(@ | @)", self.set(inner), self.set(inner), |a, b| Some(&a | &b)),
            (4, _) => two("(@ & @)", self.set(inner), self.set(inner), |a, b| Some(&a & &b)),
            (5, _) => two("(@ - @)", self.set(inner), self.set(inner), |a, b| Some(&a - &b)),
            (6, _) => one(
                "set(@)",
                self.comprehension(inner, |generator, depth| wrapped(generator.int(depth), -1, 6)),
                |list| Some(list.into_iter().collect()),
            ),
            _ => {
                let arms = (self.set(inner), self.set(inner));
                self.branches(arms.0, arms.1, inner)
            }
        }
    }
}

fn extended(variables: &Variables, name: &str, value: IBig) -> Variables {
    let mut variables = variables.clone();
    variables.insert(name.to_owned(), Datum::Int(value));
    variables
}
