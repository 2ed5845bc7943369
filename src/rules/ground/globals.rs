//! The global constraints: `distinct`, `streaks`, `connected`, `is_loop` and `is_path`.

use super::{Flow, Grounder};
use crate::rules::symbol::{BLANK, Entry, Item, List, Source, Symbol};
use crate::rules::terms::{FALSE, Graph, TRUE, Term};
use crate::value::{Op, Value, graphs};
use std::rc::Rc;

impl Grounder<'_> {
    pub(super) fn global(&mut self, op: Op, operands: &[Symbol]) -> Flow<Option<Symbol>> {
        let term = match (op, operands) {
            (Op::Distinct, [list]) => self.distinct(list)?,
            (Op::Streaks, [bools]) => return self.streaks(bools).map(Some),
            (Op::Connected, [cells]) => {
                let keys: Vec<Value> = self.entries(cells)?.iter().map(|cell| cell.key.clone()).collect();
                let side = |key| Entry { guard: TRUE, key, symbol: BLANK };
                self.connected(cells, &graphs::sides(&keys)?.into_iter().map(side).collect::<Vec<_>>())?
            }
            (Op::Connected, [vertices, edges]) => {
                self.entries(edges).and_then(|edges| self.connected(vertices, &edges))?
            }
            (Op::IsLoop, [edges]) => self.one_loop(edges, &[])?,
            (Op::IsPath, [edges, from, to]) => {
                let both = [self.test(Op::NotEqual, from, to)?, self.one_loop(edges, &[from, to])?];
                self.terms.all(both)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.number(term)))
    }

    /// Each value is taken at most once, or just once if there are no more values than items. Where the values are many, or an
    /// item reads several variables, each pair differs.
    fn distinct(&mut self, list: &Symbol) -> Flow<Term> {
        let items = self.walked(list)?;
        let few = (items.len() as u64).pow(2).max(64);
        let is_simple = |item: &Item| {
            let own = std::slice::from_ref(&item.symbol);
            self.read_one_variable(own) && self.few_cases(own, few).is_some()
        };
        let mut all = Vec::new();
        if items.iter().all(is_simple) {
            let occurrences = self.occurrences(list)?;
            let is_full = occurrences.len() <= items.iter().filter(|item| item.guard == TRUE).count();
            for conditions in occurrences.into_values() {
                let count = self.terms.count(conditions);
                all.push(self.terms.within(count, is_full.into(), 1));
            }
        } else {
            for (place, item) in items.iter().enumerate() {
                for same in self.matches(&items[..place], &item.symbol)? {
                    let differs = self.terms.not(same);
                    all.push(self.terms.implies(item.guard, differs));
                }
                self.check_limits()?;
            }
        }
        Ok(self.terms.all(all))
    }

    /// Whether the list's items, when sorted, are these.
    pub(super) fn is_arrangement(&mut self, list: &Symbol, sorted: &[Value]) -> Flow<Term> {
        let items = self.walked(list)?;
        let length = self.terms.count(items.iter().map(|item| item.guard));
        let mut all = vec![self.terms.is(length, sorted.len() as i64), if sorted.is_sorted() { TRUE } else { FALSE }];
        for equal in sorted.chunk_by(|a, b| a == b) {
            let count =
                self.matches(&items, &Symbol::Known(equal[0].clone())).map(|matches| self.terms.count(matches))?;
            all.push(self.terms.is(count, equal.len() as i64));
        }
        Ok(self.terms.all(all))
    }

    /// A stretch is an item at its last place.
    fn streaks(&mut self, bools: &Symbol) -> Flow<Symbol> {
        let truth =
            |this: &mut Self, item: &Item| this.term(&item.symbol).map(|term| this.terms.all([item.guard, term]));
        let bools = self.by_place(bools)?.iter().map(|item| truth(self, item)).collect::<Flow<Vec<_>>>()?;
        let mut length = FALSE;
        let mut items = Vec::new();
        for (place, &is_true) in bools.iter().enumerate() {
            let longer = self.terms.sum(1, [(length, 1)]);
            let ends = self.terms.not(bools.get(place + 1).copied().unwrap_or(FALSE));
            items.push(Item { guard: self.terms.all([is_true, ends]), symbol: self.number(longer) });
            length = self.terms.select(is_true, vec![FALSE, longer]);
        }
        items.retain(|item| item.guard != FALSE);
        Ok(Symbol::List(Rc::new(List { items: items.into(), source: Some(Source::Streaks(bools)) })))
    }

    /// A decision diagram for the pattern's automaton, whose state is how much of the tightest fit has been read.
    pub(super) fn has_streaks(&mut self, bools: &[Term], lengths: &[Value]) -> Term {
        let mut pattern = Vec::new();
        for length in lengths {
            match length.position().filter(|length| (1..=bools.len().saturating_sub(pattern.len())).contains(length)) {
                Some(length) => pattern.extend(std::iter::repeat_n(true, length).chain([false])),
                None => return FALSE,
            }
        }
        let mut accepts: Vec<Term> =
            (0..=pattern.len()).map(|read| if read + 1 >= pattern.len() { TRUE } else { FALSE }).collect();
        for &is_true in bools.iter().rev() {
            let from = |read: usize| {
                let is_between = read == 0 || !pattern[read - 1];
                let on = |truth: bool| match pattern.get(read) {
                    Some(&wanted) if wanted == truth => accepts[read + 1],
                    _ if is_between && !truth => accepts[read],
                    _ => FALSE,
                };
                self.terms.select(is_true, vec![on(false), on(true)])
            };
            accepts = (0..=pattern.len()).map(from).collect();
        }
        accepts[0]
    }

    fn connected(&mut self, vertices: &Symbol, edges: &[Entry]) -> Flow<Term> {
        let (keys, mut literals): (Vec<_>, Vec<_>) =
            self.entries(vertices)?.iter().map(|own| (own.key.clone(), own.guard)).unzip();
        let (edges, guards): (_, Vec<_>) =
            edges.iter().filter_map(|edge| Some((graphs::ends_among(&keys, &edge.key)?, edge.guard))).unzip();
        literals.extend(guards);
        Ok(self.terms.shape(Rc::new(Graph { is_loop: false, vertices: keys.len(), edges }), literals.into()))
    }

    /// A path is a loop through one more vertex, which is joined to its ends.
    fn one_loop(&mut self, edges: &Symbol, ends: &[&Symbol]) -> Flow<Term> {
        let entries = self.entries(edges)?;
        let keys = Value::set(entries.iter().flat_map(|edge| edge.key.parts().to_vec())).items();
        let (mut edges, mut literals): (Vec<_>, Vec<_>) =
            entries.iter().filter_map(|edge| Some((graphs::ends_among(&keys, &edge.key)?, edge.guard))).unzip();
        let mut all = Vec::new();
        for end in ends {
            let first = literals.len();
            for (condition, vertex) in self.possible_values(end)? {
                if let Ok(vertex) = keys.binary_search(&vertex) {
                    edges.push([vertex, keys.len()]);
                    literals.push(condition);
                }
            }
            all.push(self.terms.any(literals[first..].iter().copied()));
        }
        all.push(self.terms.shape(Rc::new(Graph { is_loop: true, vertices: keys.len() + 1, edges }), literals.into()));
        Ok(self.terms.all(all))
    }
}
