//! Random fields and transitions, each with its meaning as a list of branches.

use crate::expressions::{Datum, Expr, Generator, Variables, expr, place, wrapped};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::rc::Rc;

/// One branch of a run.
#[derive(Clone)]
pub struct World {
    pub variables: Variables,
    pub tallies: [IBig; 2],
    pub score: IBig,
    pub marks: Vec<IBig>,
    pub chance: RBig,
}

impl World {
    pub fn new(variables: Variables) -> World {
        World { variables, tallies: Default::default(), score: IBig::ZERO, marks: Vec::new(), chance: RBig::ONE }
    }
}

type Meaning = Rc<dyn Fn(World) -> Option<Vec<World>>>;

#[derive(Clone)]
pub struct Statement {
    pub text: String,
    /// `None` is an error.
    pub run: Meaning,
}

pub fn branching(text: String, run: impl Fn(World) -> Option<Vec<World>> + 'static) -> Statement {
    Statement { text, run: Rc::new(run) }
}

pub fn plain(text: String, change: impl Fn(&mut World) -> Option<()> + 'static) -> Statement {
    branching(text, move |mut world| change(&mut world).map(|()| vec![world]))
}

fn then(worlds: Vec<World>, run: impl Fn(World) -> Option<Vec<World>>) -> Option<Vec<World>> {
    Some(worlds.into_iter().map(run).collect::<Option<Vec<_>>>()?.concat())
}

pub fn bound(mut world: World, name: &str, value: IBig) -> World {
    world.variables.insert(name.to_owned(), Datum::Int(value));
    world
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub declaration: String,
    pub start: Datum,
    /// The least value or member and how many there may be; none for `int`.
    range: Option<(i128, i128)>,
}

impl Field {
    pub fn holds(&self, datum: &Datum) -> bool {
        let fits = |value: &IBig| {
            self.range.is_none_or(|(low, size)| (IBig::from(low)..IBig::from(low + size)).contains(value))
        };
        match datum {
            Datum::Int(value) => fits(value),
            Datum::Bool(_) | Datum::Rows(_) | Datum::Map(_) | Datum::Text(_) | Datum::Float(_) => true,
            Datum::List(items) => items.iter().all(fits),
            Datum::Set(members) => members.iter().all(fits),
            Datum::Cells(cells) => cells.iter().all(|(row, column)| fits(row) && fits(column)),
        }
    }
}

/// What a transition may contain.
#[derive(Clone, Copy)]
pub struct Allowed {
    pub tallies: bool,
    pub scores: bool,
    /// `choose`, `roll`, or nothing.
    pub fork: Option<&'static str>,
    /// `require` and `mark`.
    pub acts: bool,
}

pub fn sequence(lines: Vec<Statement>) -> Statement {
    let text = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    branching(text, move |world| lines.iter().try_fold(vec![world], |worlds, line| then(worlds, &*line.run)))
}

impl Generator {
    /// The long lists make keys of 63, 64, 65 and 129 bits, alone or with their neighbours.
    pub fn field(&mut self, name: String) -> Field {
        let (domain, start, range) = match self.below(9) {
            8 => {
                let (low, size) = self.pick(&[(0, 2), (0, 3), (-1, 4), (0, 8), (-1, 9), (2, 1)]);
                (format!("{{({low}..{0}, {low}..{0})}}", low + size), Datum::Cells([].into()), Some((low, size)))
            }
            0 => ("bool".to_owned(), Datum::Bool(false), None),
            1 if self.below(2) == 0 => ("int".to_owned(), Datum::Int(0.into()), None),
            1..=3 => {
                let (low, size) =
                    self.pick(&[(0, 3), (0, 4), (-3, 7), (5, 1), (1, 6), (0, 1 << 31), (-(1 << 62), 1 << 63), (-9, 3)]);
                (format!("{low}..{} = {low}", low + size), Datum::Int(low.into()), Some((low, size)))
            }
            4..=6 => {
                let shapes = [
                    (0, 2, 3),
                    (0, 3, 4),
                    (-1, 3, 3),
                    (1, 5, 5),
                    (2, 1, 3),
                    (0, 4, 0),
                    (0, 4, 1),
                    (0, 8, 21),
                    (0, 4, 32),
                    (0, 2, 65),
                    (0, 8, 43),
                    (0, 1 << 40, 3),
                ];
                let (low, size, length) = self.pick(&shapes);
                let start = Datum::List((0..length).map(|place| (low + place % size).into()).collect());
                let items = format!("[{low} + k % {size} for k in 0..{length}]");
                // Without bounds, it is interned.
                if self.below(6) == 0 {
                    (format!("[int] = {items}"), start, None)
                } else {
                    (format!("[{low}..{}; {length}] = {items}", low + size), start, Some((low, size)))
                }
            }
            _ => {
                let (low, size) = self.pick(&[(0, 4), (-2, 6), (1, 0), (0, 63), (0, 64), (1, 65), (-1, 129)]);
                (format!("{{{low}..{}}}", low + size), Datum::Set([].into()), Some((low, size)))
            }
        };
        self.scope.push((name.clone(), start.clone()));
        Field { declaration: format!("state {name}: {domain}"), name, start, range }
    }

    pub fn block(&mut self, fields: &[Field], allowed: Allowed, depth: usize) -> Statement {
        let size = self.scope.len();
        let lines: Vec<Statement> =
            (0..=self.below(2 + depth)).map(|_| self.statement(fields, allowed, depth)).collect();
        self.scope.truncate(size);
        sequence(lines)
    }

    pub fn fork(&mut self, keyword: &'static str) -> Statement {
        let name = self.fresh();
        let values = if keyword == "roll" && !self.slips() {
            expr("(0..3)".into(), |_| Some([0, 1, 2].map(IBig::from).to_vec()))
        } else {
            self.distinct(1)
        };
        self.scope.push((name.clone(), Datum::Int(0.into())));
        branching(format!("{keyword} {name} in {}", values.text), move |mut world| {
            let values = (values.run)(&world.variables).filter(|values| keyword != "roll" || !values.is_empty())?;
            world.chance /= RBig::from(if keyword == "roll" { values.len() } else { 1 });
            Some(values.into_iter().map(|value| bound(world.clone(), &name, value)).collect())
        })
    }

    fn statement(&mut self, fields: &[Field], allowed: Allowed, depth: usize) -> Statement {
        match (self.below(16), allowed.fork) {
            (0 | 1, Some(keyword)) => self.fork(keyword),
            (2, _) if allowed.acts => {
                let a = self.bool(1);
                let b = self.bool(1);
                branching(format!("require {} or {}", a.text, b.text), move |world| {
                    Some(if (a.run)(&world.variables)? || (b.run)(&world.variables)? {
                        vec![world]
                    } else {
                        Vec::new()
                    })
                })
            }
            (3, _) if allowed.scores => {
                let amount = wrapped(self.int(2), -3, 9);
                plain(format!("score {}", amount.text), move |world| {
                    (amount.run)(&world.variables).map(|amount| world.score += amount)
                })
            }
            (4, _) if allowed.acts => {
                let key = wrapped(self.int(1), 0, 4);
                plain(format!("mark {}", key.text), move |world| {
                    (key.run)(&world.variables).map(|key| world.marks.push(key))
                })
            }
            (5 | 6, _) if allowed.tallies => {
                let index = self.within(0, 2, 1);
                let amount = self.within(0, 2, 1);
                plain(format!("tallies[{}] += {}", index.text, amount.text), move |world| {
                    let index = (index.run)(&world.variables)?;
                    let amount = (amount.run)(&world.variables).filter(|amount| *amount >= IBig::ZERO)?;
                    world.tallies.get_mut(place(&index)?).map(|tally| *tally += amount)
                })
            }
            (7 | 8, _) if depth > 0 => {
                let test = self.bool(2);
                let yes = self.block(fields, allowed, depth - 1);
                let no = self.block(fields, allowed, depth - 1);
                let text = format!("if {} {{\n{}\n}} else {{\n{}\n}}", test.text, yes.text, no.text);
                branching(
                    text,
                    move |world| if (test.run)(&world.variables)? { (yes.run)(world) } else { (no.run)(world) },
                )
            }
            (9, _) if depth > 0 => self.for_loop(fields, allowed),
            (10, _) if depth > 0 => self.while_loop(fields, allowed),
            (11, _) => {
                // It may end its block, which only a name like this can do unread.
                let name = format!("_{}", self.fresh());
                let value = self.int(3);
                self.scope.push((name.clone(), Datum::Int(0.into())));
                branching(format!("let {name} = {}", value.text), move |world| {
                    (value.run)(&world.variables).map(|value| vec![bound(world, &name, value)])
                })
            }
            _ => {
                let field = self.pick(fields);
                self.assignment(field)
            }
        }
    }

    fn for_loop(&mut self, fields: &[Field], allowed: Allowed) -> Statement {
        let name = self.fresh();
        let items = self.distinct(1);
        let (stop, body) = self.with(&name, |generator| (generator.bool(1), generator.block(fields, allowed, 0)));
        let leaves = self.below(2) == 0;
        let text = format!(
            "for {name} in {} {{\nif {} {{ {} }}\n{}\n}}",
            items.text,
            stop.text,
            if leaves { "break" } else { "continue" },
            body.text
        );
        fn rounds(
            world: World,
            items: &[IBig],
            name: &str,
            stop: &Expr<bool>,
            leaves: bool,
            body: &Statement,
        ) -> Option<Vec<World>> {
            let Some((item, rest)) = items.split_first() else { return Some(vec![world]) };
            let world = bound(world, name, item.clone());
            match (stop.run)(&world.variables)? {
                true => rounds(world, if leaves { &[] } else { rest }, name, stop, leaves, body),
                false => then((body.run)(world)?, |world| rounds(world, rest, name, stop, leaves, body)),
            }
        }
        branching(text, move |world| {
            rounds(world.clone(), &(items.run)(&world.variables)?, &name, &stop, leaves, &body)
        })
    }

    fn while_loop(&mut self, fields: &[Field], allowed: Allowed) -> Statement {
        let name = self.fresh();
        let rounds = wrapped(self.int(1), 0, 4);
        let body = self.with(&name, |generator| {
            let field = generator.pick(fields);
            if generator.below(4) == 0 {
                generator.block(fields, Allowed { fork: None, ..allowed }, 0)
            } else {
                generator.assignment(field)
            }
        });
        branching(
            format!("var {name} = {}\nwhile {name} > 0 {{\n{}\n{name} -= 1\n}}", rounds.text, body.text),
            move |world| {
                let rounds = place(&(rounds.run)(&world.variables)?)?;
                (1..=rounds).rev().try_fold(vec![world], |worlds, left| {
                    then(worlds, |world| (body.run)(bound(world, &name, left.into())))
                })
            },
        )
    }

    pub fn assignment(&mut self, field: Field) -> Statement {
        let name = field.name;
        let (low, size) = field.range.unwrap_or((-(1 << 100), 1 << 101));
        match field.start {
            Datum::Bool(_) => whole(name, self.bool(2), Datum::Bool),
            Datum::Int(_) if field.range.is_none() => whole(name, self.int(2), Datum::Int),
            Datum::Int(_) => whole(name, self.within(low, size, 2), Datum::Int),
            Datum::Set(_) => {
                let set = self.set(2);
                let slips = self.slips();
                let text = if slips { set.text } else { format!("{} & set({low}..{})", set.text, low + size) };
                let fits = move |member: &IBig| slips || (IBig::from(low)..IBig::from(low + size)).contains(member);
                whole(name, expr(text, move |at| Some((set.run)(at)?.into_iter().filter(fits).collect())), Datum::Set)
            }
            Datum::Cells(_) => whole(name, self.cells_within(low, size), Datum::Cells),
            Datum::List(items) => self.list_assignment(name, items.len(), low, size),
            other => unreachable!("no field starts as {other:?}"),
        }
    }

    fn list_assignment(&mut self, name: String, length: usize, low: i128, size: i128) -> Statement {
        let kind = if length == 0 { 0 } else { self.below(5) };
        let index = self.within(0, length as i128 + i128::from(kind < 2), 1);
        let value = self.within(low, size, 2);
        let at = &index.text;
        let item = &value.text;
        let text = match kind {
            0 => format!("{name}[..{at}] = reversed({name}[..{at}])"),
            1 => format!("{name} = {name}[{at}..] + {name}[..{at}]"),
            2 => format!("{name} = {name}[1..] + [{item}]"),
            _ => format!("{name}[{at}] = {item}"),
        };
        plain(text, move |world| {
            let index = if kind == 2 {
                0
            } else {
                place(&(index.run)(&world.variables)?).filter(|&index| index < length + usize::from(kind < 2))?
            };
            let value = if kind < 2 { IBig::ZERO } else { (value.run)(&world.variables)? };
            let Some(Datum::List(items)) = world.variables.get_mut(&name) else { return None };
            match kind {
                0 => items[..index].reverse(),
                1 => items.rotate_left(index),
                _ => items[index] = value,
            }
            items.rotate_left(usize::from(kind == 2));
            Some(())
        })
    }
}

fn whole<T: 'static>(name: String, value: Expr<T>, wrap: fn(T) -> Datum) -> Statement {
    plain(format!("{name} = {}", value.text), move |world| {
        (value.run)(&world.variables).map(|value| _ = world.variables.insert(name.clone(), wrap(value)))
    })
}
