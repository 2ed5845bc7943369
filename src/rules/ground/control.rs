//! Control flow on unknowns: ways that part, jump ahead and meet again.

use super::{Exit, Flow, Grounder};
use crate::base::diagnostic::internal;
use crate::ir::{Access, Assignment, Expr, Pattern, Root};
use crate::rules::symbol::{BLANK, Entry, Item, Sort, Symbol};
use crate::rules::terms::{FALSE, TRUE, Term, nearest};
use crate::value::{Op, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
}

type Variables = SmallVec<[Symbol; 2]>;

/// One way to get to some point.
#[derive(Clone)]
pub(super) struct Path {
    condition: Term,
    variables: Variables,
    value: Symbol,
}

/// Where one kind of jump leads, with the ways that have taken it so far.
pub(super) struct Target {
    jump: Jump,
    /// How many conditions there are, and how many variables are in scope.
    depth: usize,
    variables: usize,
    pub paths: Vec<Path>,
}

pub(super) type Code<'c, 'a> = &'c mut dyn FnMut(&mut Grounder<'a>) -> Flow<Symbol>;

/// An [`Access`] with its operands worked out.
enum Reached {
    Item(Symbol),
    Slice(Vec<Symbol>),
}

impl<'a> Grounder<'a> {
    /// The first few of those in scope.
    pub(super) fn variables(&self, count: usize) -> Variables {
        self.frame.bound[..count].iter().map(|&slot| self.frame.get(slot)).collect()
    }

    pub(super) fn restore(&mut self, variables: &[Symbol]) {
        for (place, symbol) in variables.iter().enumerate() {
            self.frame.set(self.frame.bound[place], symbol.clone());
        }
    }

    /// How many ways are waiting at the ends of the loops and calls around.
    fn jumps(&self) -> usize {
        self.targets.iter().map(|target| target.paths.len()).sum()
    }

    /// Takes the way for each value of `index` below `count`.
    pub(super) fn fork(
        &mut self,
        index: Term,
        count: usize,
        way: &mut dyn FnMut(&mut Self, usize) -> Flow<Symbol>,
    ) -> Flow<Symbol> {
        let index = self.case_term(index)?;
        match self.terms.as_constant(index) {
            Some(taken) => way(self, nearest(taken, count)),
            None => self.take_all(index, count, way),
        }
    }

    pub(super) fn take_all(
        &mut self,
        index: Term,
        count: usize,
        way: &mut dyn FnMut(&mut Self, usize) -> Flow<Symbol>,
    ) -> Flow<Symbol> {
        let depth = self.conditions.len();
        let jumps = self.jumps();
        let before = self.variables(self.frame.bound.len());
        let mut paths = Vec::with_capacity(count);
        for taken in 0..count {
            let condition = self.terms.is(index, taken as i64);
            self.conditions.push(condition);
            let ended = if condition == FALSE { Err(Exit::Dead) } else { way(self, taken) };
            let path = ended.map(|value| Path {
                condition: self.guard_from(depth),
                variables: self.variables(before.len()),
                value,
            });
            self.conditions.truncate(depth);
            self.restore(&before);
            paths.push(match path {
                Err(Exit::Dead) => None,
                path => Some(path?),
            });
        }
        let some = paths.iter().flatten().next().ok_or(Exit::Dead)?;
        let path =
            self.merge_paths(index, &paths.iter().map(|path| path.as_ref().unwrap_or(some)).collect::<Vec<_>>())?;
        self.go_on(path, jumps, paths.iter().flatten().map(|path| path.condition).collect())
    }

    fn merge_paths(&mut self, index: Term, paths: &[&Path]) -> Flow<Path> {
        let mut merged = |part: &dyn Fn(&Path) -> &Symbol| {
            self.merge(index, &paths.iter().map(|path| part(path).clone()).collect::<Vec<_>>())
        };
        let variables =
            (0..paths[0].variables.len()).map(|place| merged(&|path| &path.variables[place])).collect::<Flow<_>>()?;
        Ok(Path { condition: TRUE, variables, value: merged(&|path| &path.value)? })
    }

    /// If any way has jumped further, what follows is only for those that have come here.
    fn go_on(&mut self, path: Path, jumps_before: usize, arrivals: Vec<Term>) -> Flow<Symbol> {
        self.restore(&path.variables);
        if self.jumps() > jumps_before {
            match self.terms.any(arrivals) {
                FALSE => return Err(Exit::Dead),
                TRUE => {}
                arrived => self.conditions.push(arrived),
            }
        }
        Ok(path.value)
    }

    pub(super) fn jump(&mut self, jump: Jump, value: Symbol) -> Flow<Symbol> {
        let place = self
            .targets
            .iter()
            .rposition(|target| target.jump == jump)
            .ok_or_else(|| internal("a jump has no target"))?;
        let Target { depth, variables, .. } = self.targets[place];
        let path = Path { condition: self.guard_from(depth), variables: self.variables(variables), value };
        self.targets[place].paths.push(path);
        Err(Exit::Dead)
    }

    /// Runs code, and gathers the ways that have left it by this kind of jump.
    pub(super) fn catch(&mut self, jump: Jump, code: Code<'_, 'a>) -> Flow<Symbol> {
        let depth = self.conditions.len();
        let variables = self.frame.bound.len();
        let jumps = self.jumps();
        self.targets.push(Target { jump, depth, variables, paths: Vec::new() });
        let ended = code(self);
        let mut paths = self.targets.pop().ok_or_else(|| internal("a jump's target was lost"))?.paths;
        if paths.is_empty() && ended.is_ok() {
            return ended;
        }
        let last =
            ended.map(|value| Path { condition: self.guard_from(depth), variables: self.variables(variables), value });
        self.conditions.truncate(depth);
        match last {
            Err(Exit::Dead) => {}
            last => paths.push(last?),
        }
        let arrivals = paths.iter().map(|path| path.condition).collect();
        let mut merged = paths.pop().ok_or(Exit::Dead)?;
        for path in paths.iter().rev() {
            merged = self.merge_paths(path.condition, &[&merged, path])?;
        }
        self.go_on(merged, jumps, arrivals)
    }

    pub(super) fn for_loop(&mut self, pattern: &Pattern, [values, body]: &[Expr; 2]) -> Flow<Symbol> {
        let values = self.eval(values)?;
        let items = self.walked(&values)?;
        self.catch(Jump::Break, &mut |this| {
            for (round, Item { guard, symbol }) in items.iter().enumerate() {
                this.fork(*guard, 2, &mut |this, is_there| match is_there {
                    0 => Ok(BLANK),
                    _ => this.catch(Jump::Continue, &mut |this| {
                        this.round(pattern, (round, symbol), |this| this.eval(body))
                    }),
                })?;
            }
            Ok(BLANK)
        })
    }

    pub(super) fn while_loop(&mut self, [condition, body]: &[Expr; 2]) -> Flow<Symbol> {
        let depth = self.conditions.len();
        self.catch(Jump::Break, &mut |this| {
            loop {
                this.terms.work += 50;
                this.check_limits()?;
                if this.conditions.len() > depth {
                    this.unroll_once_more()?;
                }
                let goes_on = this.condition(condition)?;
                this.fork(goes_on, 2, &mut |this, truth| {
                    if truth == 0 { this.jump(Jump::Break, BLANK) } else { Ok(BLANK) }
                })?;
                this.catch(Jump::Continue, &mut |this| this.eval(body))?;
            }
        })
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) -> Flow<()> {
        let Root::Local(slot) = assignment.root else { return Err(internal("a rule changes an unknown").into()) };
        let mut path = Vec::new();
        for access in &assignment.path {
            path.push(match access {
                Access::Index(index) | Access::Key(index) => Reached::Item(self.eval(index)?),
                Access::Part(place) => Reached::Item(Symbol::Known((*place).into())),
                Access::Slice(from, to) => {
                    Reached::Slice(std::iter::once(from).chain(to).map(|bound| self.eval(bound)).collect::<Flow<_>>()?)
                }
            });
        }
        let value = self.eval(&assignment.value)?;
        let changed = self.changed(self.frame.get(slot), &path, assignment.op, value)?;
        self.frame.set(slot, changed);
        Ok(())
    }

    fn changed(&mut self, whole: Symbol, path: &[Reached], op: Option<Op>, value: Symbol) -> Flow<Symbol> {
        let (key, rest) = match (path.split_first(), op) {
            (None, None) => return Ok(value),
            (None, Some(op)) => return self.operate(op, &[whole, value]),
            (Some((Reached::Slice(bounds), _)), _) => return self.with_slice(whole, bounds, value),
            (Some((Reached::Item(key), rest)), _) => (key, rest),
        };
        let reading = match (whole.sort(), key.known().and_then(|place| place.position())) {
            (Sort::Tuple, Some(place)) => {
                let mut parts = self.parts(&whole)?;
                parts[place] = self.changed(parts[place].clone(), rest, op, value)?;
                return Ok(Symbol::tuple(parts));
            }
            (Sort::Map, _) if rest.is_empty() && op.is_none() => None,
            (Sort::Map, _) => Some(Op::Lookup),
            _ => Some(Op::Index),
        };
        let old = reading.map_or(Ok(BLANK), |reading| self.operate(reading, &[whole.clone(), key.clone()]))?;
        let new = self.changed(old, rest, op, value)?;
        if whole.sort() == Sort::Map {
            let entry = |(guard, key)| Entry { guard, key, symbol: new.clone() };
            let entries = self.possible_values(key)?.into_iter().map(entry).collect();
            return self.operate(Op::Merge, &[whole, Symbol::keyed(Sort::Map, entries)]);
        }
        // An index that could be huge where this isn't reached is no term.
        let index = key.term(self.terms);
        let mut items = self.by_place(&whole)?.to_vec();
        for (item, place) in items.iter_mut().zip(0..) {
            let is_changed = match index {
                Some(index) => self.terms.is(index, place),
                None => self.test(Op::Equal, key, &Symbol::Known(Value::Int(place)))?,
            };
            item.symbol = self.merge(is_changed, &[item.symbol.clone(), new.clone()])?;
        }
        Ok(Symbol::list(items))
    }

    fn with_slice(&mut self, whole: Symbol, bounds: &[Symbol], value: Symbol) -> Flow<Symbol> {
        let old = self.operate(Op::Slice, &[std::slice::from_ref(&whole), bounds].concat())?;
        let lengths = [self.operate(Op::Length, &[old])?, self.operate(Op::Length, std::slice::from_ref(&value))?];
        let differ = self.operate(Op::NotEqual, &lengths).and_then(|differ| self.term(&differ))?;
        self.refuse_if(differ, &lengths, &|lengths| {
            Err(crate::eval::misfit_slice(lengths[0].place()?, lengths[1].place()?))
        })?;
        let before = self.operate(Op::Slice, &[whole.clone(), BLANK, bounds[0].clone()])?;
        let joined = self.operate(Op::Concat, &[before, value])?;
        let Some(to) = bounds.get(1) else { return Ok(joined) };
        let after = self.operate(Op::Slice, &[whole, to.clone()])?;
        self.operate(Op::Concat, &[joined, after])
    }
}
