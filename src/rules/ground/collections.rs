//! Operations on lists, sets and maps of unknowns. Each gives `None` for what it leaves to a table.

use super::{Exit, Flow, Grounder};
use crate::base::diagnostic::internal;
use crate::rules::symbol::{BLANK, Entry, Item, List, Sort, Source, Symbol};
use crate::rules::terms::{FALSE, TRUE, Term};
use crate::value::{Op, Value};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A key with no more values than this is looked up for each of them. Any other is compared with each key.
const LOOKED_UP: u64 = 4096;

fn guard_of(item: &Option<Item>) -> Term {
    item.as_ref().map_or(FALSE, |item| item.guard)
}

impl Grounder<'_> {
    pub(super) fn on_collections(&mut self, op: Op, operands: &[Symbol]) -> Flow<Option<Symbol>> {
        Ok(Some(match (op, operands[0].sort(), operands) {
            (Op::Set, ..) => self.operate(Op::ToSet, &[Symbol::sure_list(operands.iter().cloned())])?,
            (Op::Map, ..) => self.operate(Op::ToMap, &[Symbol::sure_list(operands.iter().cloned())])?,
            (Op::Min | Op::Max, Sort::Tuple | Sort::List, [a, b]) => {
                let less = self.test(Op::Less, a, b)?;
                self.merge(less, &if op == Op::Min { [b.clone(), a.clone()] } else { [a.clone(), b.clone()] })?
            }
            (Op::Range, _, [from, to]) => return self.range(from, to),
            (_, Sort::Scalar, _) => return Ok(None),
            (Op::Part(place), _, [tuple]) => self.parts(tuple)?.swap_remove(place),
            (Op::Length, _, [whole]) => {
                let length = self.walked(whole).map(|items| self.terms.count(items.iter().map(|item| item.guard)))?;
                self.number(length)
            }
            (Op::ToList, _, [whole]) => Symbol::list(self.walked(whole)?.to_vec()),
            (Op::ToSet | Op::Histogram, _, [whole]) => self.grouped(op, whole)?,
            (Op::Contains, _, [whole @ Symbol::Known(_), item])
                if self.few_cases(&[whole.clone(), item.clone()], LOOKED_UP).is_some() =>
            {
                return Ok(None);
            }
            (_, Sort::List, _) => return self.on_lists(op, operands),
            (_, Sort::Set | Sort::Map, _) => return self.on_keyed(op, operands),
            _ => return Ok(None),
        }))
    }

    fn range(&mut self, from: &Symbol, to: &Symbol) -> Flow<Option<Symbol>> {
        let Some((low, high)) = from.term(self.terms).zip(to.term(self.terms)) else { return Ok(None) };
        let mut items = Vec::new();
        for number in self.terms.bounds(low).0..self.terms.bounds(high).1 {
            self.check_limits()?;
            let both = [self.terms.at_most(low, number), self.terms.at_least(high, number + 1)];
            items.push(Item { guard: self.terms.all(both), symbol: Symbol::Known(Value::Int(number)) });
        }
        Ok(Some(Symbol::list(items)))
    }

    /// For each value that an item may have: when each item has it.
    pub(super) fn occurrences(&mut self, whole: &Symbol) -> Flow<BTreeMap<Value, Vec<Term>>> {
        let mut all = BTreeMap::<Value, Vec<Term>>::new();
        for item in self.walked(whole)?.iter() {
            for (condition, value) in self.possible_values(&item.symbol)? {
                all.entry(value).or_default().push(self.terms.all([item.guard, condition]));
            }
        }
        Ok(all)
    }

    fn grouped(&mut self, op: Op, whole: &Symbol) -> Flow<Symbol> {
        let entries = self.occurrences(whole)?.into_iter().map(|(key, conditions)| {
            let count = self.terms.count(conditions);
            Entry {
                guard: self.terms.at_least(count, 1),
                key,
                symbol: if op == Op::ToSet { BLANK } else { self.number(count) },
            }
        });
        Ok(Symbol::keyed(if op == Op::ToSet { Sort::Set } else { Sort::Map }, entries.collect()))
    }

    /// When each item is there and equals `sought`.
    pub(super) fn matches(&mut self, items: &[Item], sought: &Symbol) -> Flow<Vec<Term>> {
        items
            .iter()
            .map(|item| self.test(Op::Equal, &item.symbol, sought).map(|same| self.terms.all([item.guard, same])))
            .collect()
    }

    fn on_lists(&mut self, op: Op, operands: &[Symbol]) -> Flow<Option<Symbol>> {
        Ok(Some(match (op, operands) {
            (Op::Concat, [a, b]) => Symbol::list([self.walked(a)?, self.walked(b)?].concat()),
            (Op::Reversed, [list]) => Symbol::list(self.walked(list)?.iter().rev().cloned().collect()),
            (Op::Flatten, [lists]) => {
                let mut items = Vec::new();
                for list in self.walked(lists)?.iter() {
                    for item in self.walked(&list.symbol)?.iter() {
                        items.push(Item {
                            guard: self.terms.all([list.guard, item.guard]),
                            symbol: item.symbol.clone(),
                        });
                    }
                }
                Symbol::list(items)
            }
            (Op::Contains, [list, sought]) => {
                let matches = self.walked(list).and_then(|items| self.matches(&items, sought))?;
                let is_there = self.terms.any(matches);
                self.number(is_there)
            }
            (Op::IndexOf, [list, sought]) => {
                let matches = self.by_place(list).and_then(|items| self.matches(&items, sought))?;
                let is_there = self.terms.any(matches.iter().copied());
                let is_missing = self.terms.not(is_there);
                self.fails_if(is_missing, op, operands)?;
                let first = matches.iter().enumerate().rev().fold(FALSE, |later, (place, &is_here)| {
                    let place = self.terms.constant(place as i64);
                    self.terms.select(is_here, vec![later, place])
                });
                self.number(first)
            }
            (Op::Index, [Symbol::List(list), Symbol::Known(index)])
                if let Some(items) = index.position().and_then(|place| list.items.get(..=place))
                    && items.iter().all(|item| item.guard == TRUE) =>
            {
                items[items.len() - 1].symbol.clone()
            }
            (Op::Index, [list, index]) => match index.term(self.terms) {
                Some(index) => self.item_at(list, index, (op, operands))?,
                None => return Ok(None),
            },
            (Op::Last, [list]) => {
                let length =
                    self.walked(list).map(|items| self.terms.sum(-1, items.iter().map(|item| (item.guard, 1))))?;
                self.item_at(list, length, (op, operands))?
            }
            (Op::Slice, [list, bounds @ ..]) => return self.slice(list, bounds, operands),
            (Op::Enumerate, [list]) => {
                let mut earlier = FALSE;
                let mut items = self.walked(list)?.to_vec();
                for item in &mut items {
                    item.symbol = Symbol::tuple(vec![self.number(earlier), item.symbol.clone()]);
                    earlier = self.terms.count([earlier, item.guard]);
                }
                Symbol::list(items)
            }
            (Op::ToMap, [pairs]) => self.map_of(pairs)?,
            (Op::Sorted, [list]) => {
                let sorted = self.with_fixed_lengths(operands, &mut |this, lists| this.sorted(&lists[0]))?;
                Symbol::List(Rc::new(List { items: self.walked(&sorted)?, source: Some(Source::Sorted(list.clone())) }))
            }
            (Op::Transpose, [Symbol::List(rows)]) if rows.items.iter().all(|row| row.guard == TRUE) => {
                let rows: Vec<Symbol> = rows.items.iter().map(|row| row.symbol.clone()).collect();
                self.with_fixed_lengths(&rows, &mut |this, rows| this.rearranged(op, rows))?
            }
            (Op::Zip | Op::Repeat | Op::StepBy | Op::Combinations | Op::Permutations, _) => {
                self.with_fixed_lengths(operands, &mut |this, operands| this.rearranged(op, operands))?
            }
            _ => return Ok(None),
        }))
    }

    fn item_at(&mut self, list: &Symbol, index: Term, (op, operands): (Op, &[Symbol])) -> Flow<Symbol> {
        let items = self.by_place(list)?;
        let length = self.terms.count(items.iter().map(|item| item.guard));
        let excess = self.terms.difference(index, length);
        let outside = [self.terms.at_most(index, -1), self.terms.at_least(excess, 0)];
        let outside = self.terms.any(outside);
        self.fails_if(outside, op, operands)?;
        if items.is_empty() {
            return Err(Exit::Dead);
        }
        self.merge(index, &items.iter().map(|item| item.symbol.clone()).collect::<Vec<_>>())
    }

    fn slice(&mut self, list: &Symbol, bounds: &[Symbol], operands: &[Symbol]) -> Flow<Option<Symbol>> {
        let Some(bounds) = bounds.iter().map(|bound| bound.term(self.terms)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let items = self.by_place(list)?;
        let length = self.terms.count(items.iter().map(|item| item.guard));
        let from = bounds[0];
        let to = bounds.get(1).copied().unwrap_or(length);
        let misfits = [(FALSE, from), (from, to), (to, length)].map(|(less, more)| {
            let excess = self.terms.difference(less, more);
            self.terms.at_least(excess, 1)
        });
        let misfits = self.terms.any(misfits);
        self.fails_if(misfits, Op::Slice, operands)?;
        let longest = self.terms.difference(to, from);
        let symbols: Vec<Symbol> = items.iter().map(|item| item.symbol.clone()).collect();
        let item = |place: i64| {
            let index = self.terms.sum(place, [(from, 1)]);
            Ok(Item { guard: self.terms.at_least(longest, place + 1), symbol: self.merge(index, &symbols)? })
        };
        Ok(Some(Symbol::list((0..symbols.len() as i64).map(item).collect::<Flow<_>>()?)))
    }

    /// Takes a way for each length of the lists among the operands, and each value of the numbers.
    fn with_fixed_lengths(
        &mut self,
        operands: &[Symbol],
        work: &mut dyn FnMut(&mut Self, &[Symbol]) -> Flow<Symbol>,
    ) -> Flow<Symbol> {
        let is_loose = |operand: &Symbol| match operand {
            Symbol::List(list) => list.items.iter().any(|item| item.guard != TRUE),
            other => other.known().is_none(),
        };
        let Some(place) = operands.iter().position(is_loose) else { return work(self, operands) };
        let (index, options): (Term, Vec<Symbol>) = match &operands[place] {
            list if list.sort() == Sort::List => {
                let items = self.by_place(list)?;
                let first = |count: usize| Symbol::sure_list(items[..count].iter().map(|item| item.symbol.clone()));
                (self.terms.count(items.iter().map(|item| item.guard)), (0..=items.len()).map(first).collect())
            }
            Symbol::Pick(index, values) => (*index, values.iter().cloned().map(Symbol::Known).collect()),
            number => {
                let (index, values) = self.term(number).and_then(|term| self.axis_of(term))?;
                (index, values.into_iter().map(|value| Symbol::Known(Value::Int(value))).collect())
            }
        };
        self.fork(index, options.len(), &mut |this, taken| {
            this.check_limits()?;
            let mut operands = operands.to_vec();
            operands[place] = options[taken].clone();
            this.with_fixed_lengths(&operands, work)
        })
    }

    /// For an operation that only moves items about. The evaluator does it, on lists with a float that stands for each.
    fn rearranged(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        fn put_back(value: &Value, symbols: &[Symbol]) -> Symbol {
            let parts = value.parts();
            let parts = parts.iter().map(|part| put_back(part, symbols));
            match value {
                Value::Float(place) => symbols[*place as usize].clone(),
                _ if value.is_tuple() => Symbol::tuple(parts.collect()),
                _ => Symbol::sure_list(parts),
            }
        }
        let mut symbols = Vec::new();
        let mut stand_ins = Vec::new();
        for operand in operands {
            let first = symbols.len();
            stand_ins.push(match operand.known() {
                Some(number) if operand.sort() == Sort::Scalar => number.clone(),
                _ => {
                    symbols.extend(self.walked(operand)?.iter().map(|item| item.symbol.clone()));
                    Value::list((first..symbols.len()).map(|place| Value::Float(place as f64)))
                }
            });
        }
        if op == Op::Transpose {
            stand_ins = vec![Value::list(stand_ins)];
        }
        let made = self.settle(self.evaluator.operate(op, &stand_ins))?;
        Ok(put_back(made.known().ok_or_else(|| internal("the evaluator has made a symbol"))?, &symbols))
    }

    /// By a sorting network.
    fn sorted(&mut self, list: &Symbol) -> Flow<Symbol> {
        let mut items: Vec<Symbol> = self.walked(list)?.iter().map(|item| item.symbol.clone()).collect();
        for place in (1..items.len()).flat_map(|end| (0..end).rev()) {
            let pair = items[place..][..2].to_vec();
            (items[place], items[place + 1]) = (self.operate(Op::Min, &pair)?, self.operate(Op::Max, &pair)?);
            self.check_limits()?;
        }
        Ok(Symbol::sure_list(items))
    }

    fn map_of(&mut self, pairs: &Symbol) -> Flow<Symbol> {
        let mut entries = BTreeMap::<Value, Item>::new();
        for pair in self.walked(pairs)?.iter() {
            let parts = self.parts(&pair.symbol)?;
            for (condition, key) in self.possible_values(&parts[0])? {
                let mut item = Item { guard: self.terms.all([pair.guard, condition]), symbol: parts[1].clone() };
                if let Some(earlier) = entries.remove(&key) {
                    let differ = self.test(Op::NotEqual, &earlier.symbol, &item.symbol)?;
                    let clash = self.terms.all([earlier.guard, item.guard, differ]);
                    self.fails_if(clash, Op::ToMap, std::slice::from_ref(pairs))?;
                    item = self.overlaid(Some(earlier), Some(item))?;
                }
                entries.insert(key, item);
            }
        }
        Ok(Symbol::keyed(
            Sort::Map,
            entries.into_iter().map(|(key, Item { guard, symbol })| Entry { guard, key, symbol }).collect(),
        ))
    }

    /// The second where it is there, and otherwise the first.
    fn overlaid(&mut self, under: Option<Item>, over: Option<Item>) -> Flow<Item> {
        Ok(match (under, over) {
            (Some(under), Some(over)) => Item {
                guard: self.terms.any([under.guard, over.guard]),
                symbol: self.merge(over.guard, &[under.symbol, over.symbol])?,
            },
            (under, over) => under.or(over).unwrap_or(Item { guard: FALSE, symbol: BLANK }),
        })
    }

    /// What a set or a map has for a key. Gives `None` if it can't have that.
    fn find(&mut self, whole: &Symbol, key: &Symbol) -> Flow<Option<Item>> {
        let entries = self.entries(whole)?;
        let place_of = |key: &Value| entries.binary_search_by(|entry| entry.key.cmp(key));
        if let Some(key) = key.known() {
            return Ok(place_of(key)
                .ok()
                .map(|place| Item { guard: entries[place].guard, symbol: entries[place].symbol.clone() }));
        }
        let Some(last) = entries.last() else { return Ok(None) };
        let index = if self.few_cases(std::slice::from_ref(key), LOOKED_UP).is_some() {
            let place =
                self.tabulate(std::slice::from_ref(key), &|key| Ok(place_of(&key[0]).unwrap_or(entries.len()).into()))?;
            self.term(&place)?
        } else {
            let shortfall = |(entry, place): (&Entry, i64)| {
                Ok((self.test(Op::Equal, key, &Symbol::Known(entry.key.clone()))?, place - entries.len() as i64))
            };
            let shortfalls = entries.iter().zip(0..).map(shortfall).collect::<Flow<Vec<_>>>()?;
            self.terms.sum(entries.len() as i64, shortfalls)
        };
        let guard = self.terms.select(index, entries.iter().map(|entry| entry.guard).chain([FALSE]).collect());
        let symbols: Vec<Symbol> = entries.iter().chain([last]).map(|entry| entry.symbol.clone()).collect();
        Ok(Some(Item { guard, symbol: self.merge(index, &symbols)? }))
    }

    fn on_keyed(&mut self, op: Op, operands: &[Symbol]) -> Flow<Option<Symbol>> {
        Ok(Some(match (op, operands) {
            (Op::Contains, [whole, key]) => self.find(whole, key).map(|found| self.number(guard_of(&found)))?,
            (Op::Lookup, [whole, key]) => {
                let found = self.find(whole, key)?;
                let is_missing = self.terms.not(guard_of(&found));
                self.fails_if(is_missing, op, operands)?;
                found.ok_or(Exit::Dead)?.symbol
            }
            (Op::Get, [whole, key, default]) => {
                let found = self.find(whole, key)?;
                self.overlaid(Some(Item::sure(default.clone())), found)?.symbol
            }
            (Op::Values | Op::Items, [whole]) => {
                let item = |Entry { guard, key, symbol }: Entry| match op {
                    Op::Values => Item { guard, symbol },
                    _ => Item { guard, symbol: Symbol::tuple(vec![Symbol::Known(key), symbol]) },
                };
                Symbol::list(self.entries(whole)?.iter().cloned().map(item).collect())
            }
            (Op::Subset | Op::ProperSubset, [a, b]) => {
                let rows = self.side_by_side(operands)?;
                let mut all: Vec<Term> =
                    rows.iter().map(|(_, pair)| self.terms.implies(guard_of(&pair[0]), guard_of(&pair[1]))).collect();
                if op == Op::ProperSubset {
                    all.push(self.test(Op::NotEqual, a, b)?);
                }
                let holds = self.terms.all(all);
                self.number(holds)
            }
            (Op::Union | Op::Merge | Op::Intersection | Op::Difference | Op::Without, [whole, _]) => {
                let mut entries = Vec::new();
                for (key, mut pair) in self.side_by_side(operands)? {
                    let second = pair[1].take();
                    let Item { guard, symbol } = match (op, pair[0].take()) {
                        (Op::Union | Op::Merge, first) => self.overlaid(first, second)?,
                        (_, None) => continue,
                        (_, Some(first)) => {
                            let is_kept = if op == Op::Intersection {
                                guard_of(&second)
                            } else {
                                self.terms.not(guard_of(&second))
                            };
                            Item { guard: self.terms.all([first.guard, is_kept]), ..first }
                        }
                    };
                    entries.push(Entry { guard, key, symbol });
                }
                Symbol::keyed(whole.sort(), entries)
            }
            _ => return Ok(None),
        }))
    }
}
