//! Walks over whole terms: reading them, splitting them, and making them again with other leaves.

use super::{FALSE, Node, TRUE, Term, Terms, Variable, deeper, nearest};
use hashbrown::{HashMap, HashSet};

/// What each term has become in one walk.
pub type Memo<T = Term> = HashMap<Term, T, ahash::RandomState>;

impl Terms {
    /// Gives each table in the terms, and all else that they are made of, once and from the outside in.
    pub fn walk(&self, terms: impl IntoIterator<Item = Term>) -> impl Iterator<Item = Term> {
        let mut waiting: Vec<Term> = terms.into_iter().collect();
        waiting.reverse();
        let mut seen = HashSet::<Term, ahash::RandomState>::default();
        std::iter::from_fn(move || {
            let term = std::iter::from_fn(|| waiting.pop()).find(|&term| seen.insert(term))?;
            waiting.extend(self.node(term).parts().into_iter().rev());
            Some(term)
        })
    }

    /// The variables that they read, in order, with their sizes.
    pub fn support(&self, terms: impl IntoIterator<Item = Term>) -> Vec<(Variable, usize)> {
        let tables = self.walk(terms).filter_map(|term| self.as_table(term));
        let mut variables: Vec<_> = tables.map(|(variable, values)| (variable, values.len())).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    pub fn evaluate(&self, term: Term, value_of: &dyn Fn(Variable) -> usize, memo: &mut Memo<i64>) -> i64 {
        if let Some((variable, values)) = self.as_table(term) {
            return values[value_of(variable)];
        }
        if let Some(&value) = memo.get(&term) {
            return value;
        }
        let value = deeper(|| self.node(term).value(&mut |part| self.evaluate(part, value_of, memo)));
        memo.insert(term, value);
        value
    }

    /// Conditions that all hold just when this one does.
    pub fn conjuncts(&mut self, condition: Term) -> Vec<Term> {
        let mut waiting = vec![condition];
        let mut seen = HashSet::<Term, ahash::RandomState>::default();
        let mut conjuncts = Vec::new();
        while let Some(term) = waiting.pop() {
            match *self.node(term) {
                _ if term == TRUE || !seen.insert(term) => {}
                Node::Within(sum, low, high)
                    if let (Node::Sum(_, parts), (least, most)) = (self.node(sum).clone(), self.bounds(sum))
                        && (low == most || high == least) =>
                {
                    for &(part, times) in parts.iter().rev() {
                        let own = self.bounds(part);
                        waiting.push(self.is(part, if (times > 0) == (low == most) { own.1 } else { own.0 }));
                    }
                }
                _ => conjuncts.push(term),
            }
        }
        conjuncts
    }

    /// Makes a node, of this store or another, from what `change` makes of its parts.
    fn rebuild(&mut self, node: &Node, change: &mut dyn FnMut(&mut Terms, Term) -> Term) -> Term {
        let mut all =
            |terms: &mut Terms, parts: &[Term]| parts.iter().map(|&part| change(terms, part)).collect::<Vec<_>>();
        match *node {
            Node::Constant(value) => self.constant(value),
            Node::Table(variable, ref values) => self.table(variable, values.clone()),
            Node::Max(ref parts) => {
                let parts = all(self, parts);
                self.max(parts)
            }
            Node::Shape(ref graph, ref literals) => {
                let literals = all(self, literals);
                self.shape(graph.clone(), literals.into())
            }
            Node::Sum(offset, ref parts) => {
                let parts: smallvec::SmallVec<[_; 16]> =
                    parts.iter().map(|&(part, times)| (change(self, part), times)).collect();
                self.sum(offset, parts)
            }
            Node::Within(part, low, high) => {
                let part = change(self, part);
                self.within(part, low, high)
            }
            Node::Select(index, ref options) => {
                let index = change(self, index);
                if let Some(taken) = self.as_constant(index) {
                    return change(self, options[nearest(taken, options.len())]);
                }
                let options = options.iter().map(|&option| change(self, option)).collect();
                self.select(index, options)
            }
            Node::Product(a, b) => {
                let [a, b] = [a, b].map(|factor| change(self, factor));
                self.product(a, b)
            }
            Node::Quotient(part, divisor) => {
                let part = change(self, part);
                self.quotient(part, divisor)
            }
            Node::Remainder(part, divisor) => {
                let part = change(self, part);
                self.remainder(part, divisor)
            }
        }
    }

    /// The *residual*: what is left of the term once the variable has this value.
    pub fn assign(&mut self, term: Term, variable: Variable, value: usize, memo: &mut Memo) -> Term {
        let entry = self.entry(term);
        if !(entry.first..=entry.last).contains(&variable) {
            return term;
        }
        if let Node::Table(_, values) = &entry.node {
            return self.constant(values[value]);
        }
        if let Some(&known) = memo.get(&term) {
            return known;
        }
        let node = entry.node.clone();
        let made = deeper(|| self.rebuild(&node, &mut |terms, part| terms.assign(part, variable, value, memo)));
        memo.insert(term, made);
        made
    }

    /// With another term in the place of one of its parts, which `memo` has.
    pub fn replace(&mut self, term: Term, memo: &mut Memo) -> Term {
        if let Some(&known) = memo.get(&term) {
            return known;
        }
        let node = self.node(term).clone();
        let made = deeper(|| self.rebuild(&node, &mut |terms, part| terms.replace(part, memo)));
        memo.insert(term, made);
        made
    }

    /// Makes a term of another store in this one, with what `table` gives for each of its tables.
    pub fn copy(&mut self, from: &Terms, term: Term, table: Tables, memo: &mut Memo) -> Term {
        if term == FALSE || term == TRUE {
            return term;
        }
        if let Some(&known) = memo.get(&term) {
            return known;
        }
        let made = match from.node(term) {
            Node::Table(variable, values) => table(self, *variable, values),
            node => deeper(|| self.rebuild(node, &mut |terms, part| terms.copy(from, part, table, memo))),
        };
        memo.insert(term, made);
        made
    }

    /// Forgets all its terms, and copies one with its variables numbered by their places in `order`.
    pub fn renumbered(&mut self, from: &Terms, term: Term, order: &[(Variable, usize)]) -> Term {
        self.clear();
        let places: HashMap<_, _, ahash::RandomState> = order.iter().map(|&(variable, _)| variable).zip(0..).collect();
        self.copy(
            from,
            term,
            &|terms, variable, values| terms.table(places[&variable], values.clone()),
            &mut Memo::default(),
        )
    }
}

type Tables<'t> = &'t dyn Fn(&mut Terms, Variable, &std::rc::Rc<[i64]>) -> Term;
