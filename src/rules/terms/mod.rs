//! Terms: functions from the variables to integers, hash-consed and simplified as they are made.
//!
//! A variable takes the values below its size. A condition is a term whose values are 0 and 1; `and` and `or` are bounds on a
//! sum. Any term of one variable is a table, so its bounds are exact and equal ones are the same term.

mod rewrite;

pub use rewrite::Memo;

use crate::value::graphs;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Variable = u32;

/// No term may grow past this, so that nothing overflows. Callers see to it, by [`Terms::magnitude`].
pub const LARGEST: i64 = 1 << 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i64),
    Table(Variable, Rc<[i64]>),
    /// An offset, and terms with their coefficients. None is a sum or a constant.
    Sum(i64, Rc<[(Term, i64)]>),
    /// Both ends are included.
    Within(Term, i64, i64),
    /// An index that is out of range takes the nearest option.
    Select(Term, Rc<[Term]>),
    Max(Rc<[Term]>),
    Product(Term, Term),
    /// Rounded down. The divisor is positive.
    Quotient(Term, i64),
    Remainder(Term, i64),
    /// With whether each vertex is there, unless it is a loop, and then whether each edge is.
    Shape(Rc<Graph>, Rc<[Term]>),
}

/// Of which a part must be connected, or be one loop.
#[derive(PartialEq, Eq, Hash)]
pub struct Graph {
    pub is_loop: bool,
    pub vertices: usize,
    pub edges: Vec<[usize; 2]>,
}

impl Graph {
    /// Into those of the vertices and those of the edges.
    pub fn split<'l, T>(&self, literals: &'l [T]) -> (&'l [T], &'l [T]) {
        literals.split_at(literals.len() - self.edges.len())
    }

    fn holds(&self, literals: &[bool]) -> bool {
        let (vertices, edges) = self.split(literals);
        let edges = self.edges.iter().zip(edges).filter(|(_, is_there)| **is_there).map(|(edge, _)| *edge);
        match self.is_loop {
            true => graphs::make_one_loop(self.vertices, &edges.collect::<Vec<_>>()),
            false => graphs::are_joined(vertices, edges),
        }
    }
}

struct Entry {
    node: Node,
    low: i64,
    high: i64,
    /// What neither it nor any of its partial sums can pass, either way.
    magnitude: i64,
    /// The least and the greatest variable that it reads.
    first: Variable,
    last: Variable,
}

pub struct Terms {
    entries: Vec<Entry>,
    numbers: HashMap<Node, Term, ahash::RandomState>,
    /// The parts of all the terms that have been made or looked up.
    pub work: u64,
}

impl Node {
    pub fn parts(&self) -> SmallVec<[Term; 4]> {
        match self {
            Node::Constant(_) | Node::Table(..) => SmallVec::new(),
            Node::Sum(_, parts) => parts.iter().map(|&(part, _)| part).collect(),
            Node::Within(part, ..) | Node::Quotient(part, _) | Node::Remainder(part, _) => smallvec::smallvec![*part],
            Node::Select(index, options) => std::iter::once(index).chain(options.iter()).copied().collect(),
            Node::Max(parts) | Node::Shape(_, parts) => parts.iter().copied().collect(),
            Node::Product(a, b) => smallvec::smallvec![*a, *b],
        }
    }

    /// Its value, from those of its parts.
    fn value(&self, of: &mut dyn FnMut(Term) -> i64) -> i64 {
        match self {
            Node::Constant(value) => *value,
            Node::Table(..) => unreachable!("internal error: a table is read by its variable"),
            Node::Sum(offset, parts) => parts.iter().fold(*offset, |sum, &(part, times)| sum + times * of(part)),
            Node::Within(part, low, high) => (*low..=*high).contains(&of(*part)).into(),
            Node::Select(index, options) => {
                let taken = nearest(of(*index), options.len());
                of(options[taken])
            }
            Node::Max(parts) => parts.iter().map(|&part| of(part)).fold(i64::MIN, i64::max),
            Node::Product(a, b) => of(*a) * of(*b),
            Node::Quotient(part, divisor) => of(*part).div_euclid(*divisor),
            Node::Remainder(part, divisor) => of(*part).rem_euclid(*divisor),
            Node::Shape(graph, literals) => {
                graph.holds(&literals.iter().map(|&literal| of(literal) != 0).collect::<Vec<_>>()).into()
            }
        }
    }
}

/// A loop over a `var` makes a chain as long as itself.
fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 4 << 20, work)
}

fn nearest(index: i64, options: usize) -> usize {
    index.clamp(0, options as i64 - 1) as usize
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms = Terms { entries: Vec::new(), numbers: HashMap::default(), work: 0 };
        terms.clear();
        terms
    }
}

impl Terms {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.numbers.clear();
        for value in 0..2 {
            self.insert(Node::Constant(value), (value, value), value, (Variable::MAX, 0));
        }
        self.work = 0;
    }

    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entry(term).node
    }

    /// Both ends are included.
    pub fn bounds(&self, term: Term) -> (i64, i64) {
        (self.entry(term).low, self.entry(term).high)
    }

    pub fn magnitude(&self, term: Term) -> i64 {
        self.entry(term).magnitude
    }

    pub fn as_constant(&self, term: Term) -> Option<i64> {
        if let Node::Constant(value) = self.node(term) { Some(*value) } else { None }
    }

    pub fn as_table(&self, term: Term) -> Option<(Variable, &[i64])> {
        if let Node::Table(variable, values) = self.node(term) { Some((*variable, values)) } else { None }
    }

    /// Whether it reads at most one variable.
    pub fn is_leaf(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Constant(_) | Node::Table(..))
    }

    /// Whether it is a sum of such.
    pub fn is_linear(&self, term: Term) -> bool {
        self.summands(term).1.iter().all(|&(part, _)| self.is_leaf(part))
    }

    pub fn is_condition(&self, term: Term) -> bool {
        matches!(self.bounds(term), (0.., ..=1))
    }

    /// The least variable that it reads, unless it is a constant.
    pub fn first_variable(&self, term: Term) -> Option<Variable> {
        Some(self.entry(term).first).filter(|&first| first != Variable::MAX)
    }

    /// As an offset, and terms with their coefficients.
    pub fn summands(&self, term: Term) -> (i64, Rc<[(Term, i64)]>) {
        match self.node(term) {
            Node::Constant(value) => (*value, Rc::new([])),
            Node::Sum(offset, parts) => (*offset, parts.clone()),
            _ => (0, Rc::new([(term, 1)])),
        }
    }

    /// Those of `times` the term.
    pub fn scaled_bounds(&self, term: Term, times: i64) -> (i64, i64) {
        let (low, high) = self.bounds(term);
        if times < 0 { (high * times, low * times) } else { (low * times, high * times) }
    }

    fn insert(
        &mut self,
        node: Node,
        (low, high): (i64, i64),
        magnitude: i64,
        (first, last): (Variable, Variable),
    ) -> Term {
        *self.numbers.entry(node).or_insert_with_key(|node| {
            self.entries.push(Entry { node: node.clone(), low, high, magnitude, first, last });
            Term(self.entries.len() as u32 - 1)
        })
    }

    fn intern(&mut self, node: Node, bounds: (i64, i64), magnitude: i64) -> Term {
        if bounds.0 == bounds.1 {
            return self.constant(bounds.0);
        }
        let parts = node.parts();
        self.work += parts.len() as u64 + 4;
        let entries = || parts.iter().map(|&part| self.entry(part));
        let first = entries().map(|part| part.first).fold(Variable::MAX, Variable::min);
        let last = entries().map(|part| part.last).fold(0, Variable::max);
        if first < last {
            return self.insert(node, bounds, magnitude, (first, last));
        }
        let size = parts.iter().find_map(|&part| self.as_table(part)).map_or(1, |(_, values)| values.len());
        let values = (0..size).map(|value| node.value(&mut |part| self.leaf_value(part, value))).collect();
        self.table(first, values)
    }

    /// Of a term that reads at most one variable, where that has this value.
    pub fn leaf_value(&self, term: Term, value: usize) -> i64 {
        self.as_table(term).map_or(self.entry(term).low, |(_, values)| values[value])
    }

    pub fn constant(&mut self, value: i64) -> Term {
        match value {
            0 => FALSE,
            1 => TRUE,
            _ => self.insert(Node::Constant(value), (value, value), value.abs(), (Variable::MAX, 0)),
        }
    }

    /// `values` has one for each of the variable's.
    pub fn table(&mut self, variable: Variable, values: Rc<[i64]>) -> Term {
        self.work += values.len() as u64 / 4 + 4;
        let (low, high) =
            values.iter().fold((i64::MAX, i64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        if low == high {
            return self.constant(low);
        }
        self.insert(Node::Table(variable, values), (low, high), high.max(-low), (variable, variable))
    }

    pub fn variable(&mut self, variable: Variable, size: usize) -> Term {
        self.table(variable, (0..size as i64).collect())
    }

    pub fn sum(&mut self, mut offset: i64, summands: impl IntoIterator<Item = (Term, i64)>) -> Term {
        let mut flat = SmallVec::<[(Term, i64); 16]>::new();
        for (term, times) in summands {
            match self.node(term) {
                Node::Constant(value) => offset += times * value,
                Node::Sum(own, parts) => {
                    offset += times * own;
                    flat.extend(parts.iter().map(|&(part, own)| (part, own * times)));
                }
                _ => flat.push((term, times)),
            }
        }
        flat.sort_by_key(|&(term, _)| (self.entry(term).first, self.entry(term).last, term));
        let mut parts = SmallVec::<[(Term, i64); 16]>::new();
        for (term, times) in flat {
            match parts.last_mut() {
                Some((earlier, so_far)) if *earlier == term => *so_far += times,
                Some(&mut (earlier, so_far))
                    if let (Some((own, a)), Some((variable, b))) = (self.as_table(earlier), self.as_table(term))
                        && own == variable =>
                {
                    let values = a.iter().zip(b).map(|(a, b)| a * so_far + b * times).collect();
                    let merged = self.table(variable, values);
                    parts.pop();
                    match self.as_constant(merged) {
                        Some(value) => offset += value,
                        None => parts.push((merged, 1)),
                    }
                }
                _ => parts.push((term, times)),
            }
        }
        parts.retain(|(_, times)| *times != 0);
        self.tidy_sum(offset, parts[..].into())
    }

    /// Of parts that are already as a sum has them.
    fn tidy_sum(&mut self, offset: i64, parts: Rc<[(Term, i64)]>) -> Term {
        if let (0, &[(only, 1)]) = (offset, &*parts) {
            return only;
        }
        let (mut low, mut high, mut magnitude) = (offset, offset, offset.abs());
        for &(part, times) in parts.iter() {
            let own = self.scaled_bounds(part, times);
            (low, high) = (low + own.0, high + own.1);
            magnitude += times.abs() * self.magnitude(part);
        }
        self.intern(Node::Sum(offset, parts), (low, high), magnitude)
    }

    /// Into a constant and the rest.
    pub fn without_offset(&mut self, term: Term) -> (i64, Term) {
        match *self.node(term) {
            Node::Constant(value) => (value, FALSE),
            Node::Sum(offset, ref parts) if offset != 0 => (offset, self.tidy_sum(0, parts.clone())),
            _ => (0, term),
        }
    }

    pub fn difference(&mut self, a: Term, b: Term) -> Term {
        self.sum(0, [(a, 1), (b, -1)])
    }

    pub fn is(&mut self, term: Term, value: i64) -> Term {
        self.within(term, value, value)
    }

    pub fn at_least(&mut self, term: Term, low: i64) -> Term {
        self.within(term, low, i64::MAX)
    }

    pub fn at_most(&mut self, term: Term, high: i64) -> Term {
        self.within(term, i64::MIN, high)
    }

    pub fn within(&mut self, term: Term, low: i64, high: i64) -> Term {
        let own = self.bounds(term);
        let (low, high) = (low.max(own.0), high.min(own.1));
        match self.node(term).clone() {
            _ if low > high => FALSE,
            _ if (low, high) == own => TRUE,
            _ if own == (0, 1) && self.magnitude(term) <= 2 => {
                if low == 1 {
                    term
                } else {
                    self.not(term)
                }
            }
            Node::Sum(offset, parts) if let [(part, times)] = *parts => {
                let (low, high) = if times < 0 { (offset - high, offset - low) } else { (low - offset, high - offset) };
                self.within(part, -(-low).div_euclid(times.abs()), high.div_euclid(times.abs()))
            }
            Node::Sum(offset, parts) if offset != 0 => {
                let rest = self.tidy_sum(0, parts);
                self.within(rest, low - offset, high - offset)
            }
            Node::Max(parts) => {
                let reached: Vec<Term> =
                    parts.iter().filter(|_| low > own.0).map(|&part| self.at_least(part, low)).collect();
                let mut all: Vec<Term> = parts.iter().map(|&part| self.at_most(part, high)).collect();
                all.extend((low > own.0).then(|| self.any(reached)));
                self.all(all)
            }
            // Down a chain, such as the length of a streak, the bounds soon settle it. Down a tree that could take for ever.
            Node::Select(index, options) if options.iter().filter(|&&option| !self.is_leaf(option)).count() <= 1 => {
                let options = options.iter().map(|&option| deeper(|| self.within(option, low, high))).collect();
                self.select(index, options)
            }
            _ => self.intern(Node::Within(term, low, high), (0, 1), 1),
        }
    }

    pub fn not(&mut self, condition: Term) -> Term {
        match *self.node(condition) {
            Node::Within(part, low, high) if low == self.bounds(part).0 => self.at_least(part, high + 1),
            Node::Within(part, low, high) if high == self.bounds(part).1 => self.at_most(part, low - 1),
            _ => self.sum(1, [(condition, -1)]),
        }
    }

    pub fn count(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        self.sum(0, conditions.into_iter().map(|condition| (condition, 1)))
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        let open: SmallVec<[Term; 8]> = conditions.into_iter().filter(|&condition| condition != TRUE).collect();
        match open[..] {
            [] => TRUE,
            [only] => only,
            _ if open.contains(&FALSE) => FALSE,
            _ => {
                let count = self.count(open.iter().copied());
                self.at_least(count, open.len() as i64)
            }
        }
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        let count = self.count(conditions);
        self.at_least(count, 1)
    }

    pub fn implies(&mut self, condition: Term, consequence: Term) -> Term {
        if condition == TRUE {
            return consequence;
        }
        let excused = self.not(condition);
        self.any([excused, consequence])
    }

    pub fn select(&mut self, index: Term, mut options: Vec<Term>) -> Term {
        let (low, high) = self.bounds(index);
        let reached = nearest(low, options.len())..=nearest(high, options.len());
        let some = options[*reached.start()];
        // An option that can't be taken must not make its variables part of the term.
        let mut is_reached: Vec<bool> = (0..options.len()).map(|place| reached.contains(&place)).collect();
        if let Some((_, values)) = self.as_table(index) {
            is_reached.fill(false);
            values.iter().for_each(|&value| is_reached[nearest(value, options.len())] = true);
        }
        options.iter_mut().zip(is_reached).filter(|(_, is_reached)| !is_reached).for_each(|(option, _)| *option = some);
        if options.iter().all(|&option| option == some) {
            return some;
        }
        if let ([FALSE, option], (0, 1)) = (&options[..], (low, high))
            && let Some(value) = self.as_constant(*option)
        {
            return self.sum(0, [(index, value)]);
        }
        let entries = || options.iter().map(|&option| self.entry(option));
        let bounds = entries().fold((i64::MAX, i64::MIN), |(low, high), own| (low.min(own.low), high.max(own.high)));
        let magnitude = entries().map(|own| own.magnitude).fold(0, i64::max);
        self.intern(Node::Select(index, options.into()), bounds, magnitude)
    }

    /// The same where the options are these constants.
    pub fn look_up(&mut self, index: Term, values: impl IntoIterator<Item = i64>) -> Term {
        if let Some((variable, places)) = self.as_table(index) {
            let values: Vec<i64> = values.into_iter().collect();
            let table = places.iter().map(|&place| values[nearest(place, values.len())]).collect();
            return self.table(variable, table);
        }
        let options = values.into_iter().map(|value| self.constant(value)).collect();
        self.select(index, options)
    }

    /// A choice of two, in the form that is most easily taken apart: `and`, `or`, or a sum with one more term.
    pub fn either(&mut self, condition: Term, otherwise: Term, then: Term) -> Term {
        if self.is_condition(otherwise) && self.is_condition(then) {
            return match (otherwise, then) {
                (FALSE, _) => self.all([condition, then]),
                (_, TRUE) => self.any([condition, otherwise]),
                (TRUE, _) => self.implies(condition, then),
                (_, FALSE) => {
                    let fails = self.not(condition);
                    self.all([fails, otherwise])
                }
                _ => self.select(condition, vec![otherwise, then]),
            };
        }
        if self.magnitude(otherwise).max(self.magnitude(then)) <= LARGEST / 4 && otherwise != FALSE {
            let gain = self.difference(then, otherwise);
            if self.summands(gain).1.len()
                <= self.summands(then).1.len().saturating_sub(self.summands(otherwise).1.len())
            {
                let gained = self.select(condition, vec![FALSE, gain]);
                return self.sum(0, [(otherwise, 1), (gained, 1)]);
            }
        }
        self.select(condition, vec![otherwise, then])
    }

    /// Of at least one. A constant is kept apart from the others, so that residuals which differ only in that share them.
    pub fn max(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let parts_of =
            |terms: &Terms, term| if let Node::Max(parts) = terms.node(term) { parts.to_vec() } else { vec![term] };
        let mut floor = None;
        let mut others = Vec::new();
        for term in terms {
            let is_floored = matches!(self.node(term), Node::Max(parts) if self.as_constant(parts[0]).is_some());
            for part in if is_floored { parts_of(self, term) } else { vec![term] } {
                floor = floor.max(self.as_constant(part));
                others.extend(self.as_constant(part).is_none().then_some(part));
            }
        }
        if others.len() > 1 {
            others = others.into_iter().flat_map(|term| parts_of(self, term)).collect();
            others.sort();
            others.dedup();
            others = vec![self.greatest(others)];
        }
        let floor = floor.map(|floor| self.constant(floor));
        self.greatest(floor.into_iter().chain(others).collect())
    }

    fn greatest(&mut self, mut parts: Vec<Term>) -> Term {
        let surest =
            parts.iter().copied().fold(parts[0], |a, b| if self.bounds(b).0 >= self.bounds(a).0 { b } else { a });
        let low = self.bounds(surest).0;
        parts.retain(|&part| part == surest || self.bounds(part).1 > low);
        if let [only] = parts[..] {
            return only;
        }
        let high = parts.iter().map(|&part| self.bounds(part).1).fold(low, i64::max);
        let magnitude = parts.iter().map(|&part| self.magnitude(part)).fold(0, i64::max);
        self.intern(Node::Max(parts.into()), (low, high), magnitude)
    }

    pub fn product(&mut self, a: Term, b: Term) -> Term {
        for (factor, other) in [(a, b), (b, a)] {
            if let Some(times) = self.as_constant(factor) {
                return self.sum(0, [(other, times)]);
            }
        }
        match [a, b].map(|factor| self.is_condition(factor)) {
            [true, _] => self.either(a, FALSE, b),
            [_, true] => self.either(b, FALSE, a),
            _ => {
                let (low, high) = self.bounds(b);
                let [p, q] = [low, high].map(|times| self.scaled_bounds(a, times));
                let magnitude = self.magnitude(a) * self.magnitude(b);
                self.intern(Node::Product(a.min(b), a.max(b)), (p.0.min(q.0), p.1.max(q.1)), magnitude)
            }
        }
    }

    pub fn quotient(&mut self, term: Term, divisor: i64) -> Term {
        let (low, high) = self.bounds(term);
        let bounds = (low.div_euclid(divisor), high.div_euclid(divisor));
        self.intern(Node::Quotient(term, divisor), bounds, bounds.1.max(-bounds.0))
    }

    pub fn remainder(&mut self, term: Term, divisor: i64) -> Term {
        let (low, high) = self.bounds(term);
        if low.div_euclid(divisor) == high.div_euclid(divisor) {
            let values = self.sum(low.rem_euclid(divisor) - low, [(term, 1)]);
            if self.magnitude(values) <= divisor || self.is_leaf(values) {
                return values;
            }
        }
        let term = match self.node(term).clone() {
            Node::Sum(offset, parts) => self.tidy_sum(offset.rem_euclid(divisor), parts),
            _ => term,
        };
        self.intern(Node::Remainder(term, divisor), (0, divisor - 1), divisor)
    }

    pub fn shape(&mut self, graph: Rc<Graph>, literals: Rc<[Term]>) -> Term {
        self.intern(Node::Shape(graph, literals), (0, 1), 1)
    }
}
