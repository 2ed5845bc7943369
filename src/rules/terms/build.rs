//! Smart constructors: each makes a compound term, in the simplest form that its parts' bounds allow.

use super::{FALSE, Graph, LARGEST, Memo, Node, TRUE, Term, Terms, deeper, nearest};
use smallvec::SmallVec;
use std::rc::Rc;

impl Terms {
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
        let mut low = offset;
        let mut high = offset;
        let mut magnitude = offset.abs();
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

    /// Whether it can be scaled or counted with no look at its magnitude. `max(a, b) - 1000` may be 0 or 1, and yet can't.
    fn is_small_condition(&self, term: Term) -> bool {
        self.bounds(term) == (0, 1) && self.magnitude(term) <= 2
    }

    pub fn within(&mut self, term: Term, low: i64, high: i64) -> Term {
        let own = self.bounds(term);
        let low = low.max(own.0);
        let high = high.min(own.1);
        match self.node(term).clone() {
            _ if low > high => FALSE,
            _ if (low, high) == own => TRUE,
            _ if self.is_small_condition(term) => {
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
            Node::Select(..)
                if let Some(holds) =
                    self.relabelled(term, &|value| (low..=high).contains(&value).into(), &mut Memo::default()) =>
            {
                holds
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
        if let [FALSE, option] = options[..]
            && self.is_small_condition(index)
            && let Some(value) = self.as_constant(option)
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
        let values: Vec<i64> = values.into_iter().collect();
        if let Some((variable, places)) = self.as_table(index) {
            let table = places.iter().map(|&place| values[nearest(place, values.len())]).collect();
            return self.table(variable, table);
        }
        self.relabelled(index, &|place| values[nearest(place, values.len())], &mut Memo::default()).unwrap_or_else(
            || {
                let options = values.iter().map(|&value| self.constant(value)).collect();
                self.select(index, options)
            },
        )
    }

    /// If the term is a decision diagram, as a tabulated one is: the same with other values at its leaves.
    fn relabelled(&mut self, term: Term, label: &dyn Fn(i64) -> i64, memo: &mut Memo) -> Option<Term> {
        let made = match self.node(term).clone() {
            _ if let Some(&known) = memo.get(&term) => known,
            Node::Constant(value) => self.constant(label(value)),
            Node::Table(variable, values) => self.table(variable, values.iter().map(|&value| label(value)).collect()),
            Node::Select(index, options) => {
                let options = options.iter().map(|&option| deeper(|| self.relabelled(option, label, memo)));
                let options = options.collect::<Option<_>>()?;
                self.select(index, options)
            }
            _ => return None,
        };
        memo.insert(term, made);
        Some(made)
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
