//! Bounds on a sum, which include `and`, `or` and comparisons.
//!
//! Each bound is a decision diagram over the summands' order encodings, which for bools is a sequential counter. Where that would be
//! too large, the sum is worked out in binary, by a network of adders.

use super::{Clauses, Lit, Values};
use crate::base::usage::Technique;
use crate::rules::terms::{Node, Term};
use std::collections::VecDeque;
use std::rc::Rc;

/// That some amounts add up to no more than `most`. Each is a ladder that starts at 0: its values, with whether it is at least that.
struct Bound {
    ladders: Vec<Vec<(i64, Lit)>>,
    most: i64,
}

fn top(ladder: &[(i64, Lit)]) -> i64 {
    ladder[ladder.len() - 1].0
}

impl Bound {
    fn total(&self) -> i64 {
        self.ladders.iter().map(|ladder| top(ladder)).sum()
    }

    /// If any amount that is below its top keeps it: the literals that say so.
    fn as_clause(&self) -> Option<Vec<Lit>> {
        let excess = self.total() - self.most;
        let keeps = |ladder: &Vec<(i64, Lit)>| match ladder[..] {
            [.., (below, _), (top, is_top)] => (top - below >= excess).then_some(!is_top),
            _ => None,
        };
        self.ladders.iter().map(keeps).collect()
    }

    /// If it holds just when no more than `allowed` of the amounts are above 0: the literals that say that they are.
    fn as_count(&self, allowed: i64) -> Option<Vec<Lit>> {
        let is_unit = |ladder: &Vec<(i64, Lit)>| {
            ladder[1].0 > self.most / (allowed + 1) && (allowed == 0 || top(ladder) <= self.most / allowed)
        };
        self.ladders.iter().map(|ladder| is_unit(ladder).then_some(ladder[1].1)).collect()
    }
}

impl Clauses<'_> {
    fn ladder(&mut self, term: Term) -> Option<Values> {
        if let Some(known) = self.ladders.get(&term) {
            return Some(known.clone());
        }
        let values = self.values(term)?;
        let mut ladder = values.to_vec();
        for place in (2..ladder.len() - 1).rev() {
            let is_here = values[place].1;
            let is_above = ladder[place + 1].1;
            ladder[place].1 = self.formula.any([is_here, is_above]);
            self.formula.clause([!is_here, !is_above]);
        }
        if let [(_, is_least), (_, is_next), (_, is_above), ..] = ladder[..] {
            self.formula.clause([is_least, is_next, is_above]);
            self.formula.clause([!is_least, !is_above]);
            self.formula.clause([!is_next, !is_above]);
        }
        if let Some(second) = ladder.get_mut(1) {
            second.1 = !values[0].1;
        }
        ladder[0].1 = self.formula.truth;
        Some(self.ladders.entry(term).or_insert(ladder.into()).clone())
    }

    /// That `sign` times the sum is at most `most`.
    fn bound(&mut self, sum: Term, sign: i64, most: i64) -> Option<Bound> {
        let (offset, parts) = self.terms.summands(sum);
        let mut bound = Bound { ladders: Vec::new(), most: most - sign * offset };
        for &(part, times) in parts.iter() {
            let own = self.ladder(part)?;
            let times = sign * times;
            let mut ladder: Vec<(i64, Lit)> = own.iter().map(|&(value, reached)| (value * times, reached)).collect();
            if times < 0 {
                let is_at_most = own[1..].iter().map(|above| !above.1).chain([self.formula.truth]);
                ladder.iter_mut().zip(is_at_most).for_each(|(rung, reached)| rung.1 = reached);
                ladder.reverse();
            }
            let least = ladder[0].0;
            ladder.iter_mut().for_each(|rung| rung.0 -= least);
            bound.most -= least;
            bound.ladders.extend((ladder.len() > 1).then_some(ladder));
        }
        bound.ladders.sort_by_key(|ladder| std::cmp::Reverse(top(ladder)));
        Some(bound)
    }

    /// Those of the two that can be broken.
    fn bounds(&mut self, sum: Term, low: i64, high: i64) -> Option<Vec<Bound>> {
        let mut bounds = vec![self.bound(sum, 1, high)?, self.bound(sum, -1, -low)?];
        bounds.retain(|bound| bound.most < bound.total());
        Some(bounds)
    }

    /// The two summands, if the bounds make each decide the other.
    fn as_equation(&self, sum: Term, low: i64, high: i64) -> Option<(i64, [(Term, i64); 2])> {
        let Node::Sum(offset, parts) = self.terms.node(sum) else { return None };
        let both: [(Term, i64); 2] = parts[..].try_into().ok()?;
        (low == high && both.iter().all(|&(part, _)| !self.terms.is_condition(part))).then_some((low - offset, both))
    }

    /// The support encoding: where `holds` is true, each value of one needs its match in the other.
    fn equate(&mut self, holds: Lit, is_exact: bool, (total, both): (i64, [(Term, i64); 2])) -> Option<()> {
        let sides = [(self.values(both[0].0)?, both[0].1), (self.values(both[1].0)?, both[1].1)];
        for (side, ((own, times), (other, other_times))) in sides.iter().zip(sides.iter().rev()).enumerate() {
            for &(value, has_it) in own.iter() {
                let rest = total - value * times;
                let place = other.binary_search_by_key(&(rest / other_times), |own| own.0).ok();
                let matches =
                    place.filter(|_| rest % other_times == 0).map_or(!self.formula.truth, |place| other[place].1);
                self.formula.clause([!holds, !has_it, matches]);
                if is_exact && side == 0 {
                    self.formula.clause([holds, !has_it, !matches]);
                }
            }
        }
        Some(())
    }

    pub(super) fn within(&mut self, sum: Term, low: i64, high: i64) -> Option<Lit> {
        if !matches!(self.terms.node(sum), Node::Sum(..)) {
            let values = self.values(sum)?;
            return Some(self.among(&values, |value| (low..=high).contains(&value)));
        }
        if let Some(equation) = self.as_equation(sum, low, high) {
            let holds = self.formula.fresh();
            return self.equate(holds, true, equation).map(|()| holds);
        }
        let mut sides = Vec::new();
        for bound in self.bounds(sum, low, high)? {
            sides.push(match (bound.as_clause(), bound.as_count(0)) {
                _ if bound.most < 0 => !self.formula.truth,
                (Some(keepers), _) => self.formula.any(keepers),
                (_, Some(breakers)) => !self.formula.any(breakers),
                _ => match self.diagram(&bound, true) {
                    Some(holds) => holds,
                    None => return self.within_in_binary(sum, low, high),
                },
            });
        }
        Some(self.formula.all(sides))
    }

    /// As a rule, which needs only half the clauses. Tells whether they have all been added.
    pub(super) fn require_within(&mut self, guard: Lit, sum: Term, low: i64, high: i64) -> bool {
        if let Some(equation) = self.as_equation(sum, low, high) {
            return self.equate(guard, false, equation).is_some();
        }
        let Some(bounds) = self.bounds(sum, low, high) else { return false };
        bounds.into_iter().all(|bound| {
            match (bound.as_clause(), bound.as_count(1)) {
                _ if bound.most < 0 => self.formula.clause([!guard]),
                (Some(keepers), _) => self.formula.clause(keepers.into_iter().chain([!guard])),
                (_, Some(counted)) => self.formula.at_most_one(guard, &counted),
                _ => {
                    let Some(holds) = self.diagram(&bound, false) else { return false };
                    self.formula.clause([!guard, holds]);
                }
            }
            true
        })
    }

    /// A literal that implies the bound, and with `is_exact` follows from it. A node says that the later amounts fit in some room.
    fn diagram(&mut self, bound: &Bound, is_exact: bool) -> Option<Lit> {
        let mut rooms = vec![vec![bound.most]];
        let mut rest = bound.total();
        let mut edges = 0;
        for ladder in &bound.ladders {
            let earlier = &rooms[rooms.len() - 1];
            edges += earlier.len() as u64 * ladder.len() as u64;
            self.affords(edges).then_some(())?;
            rest -= top(ladder);
            let left = earlier.iter().flat_map(|room| ladder.iter().map(move |rung| room - rung.0));
            let mut open: Vec<i64> = left.filter(|room| (0..rest).contains(room)).collect();
            open.sort_unstable();
            open.dedup();
            rooms.push(open);
        }
        let mut nodes: Vec<Lit> = Vec::new();
        for (ladder, pair) in bound.ladders.iter().zip(rooms.windows(2)).rev() {
            let later = std::mem::take(&mut nodes);
            let mut previous = Vec::new();
            for room in &pair[0] {
                let child = |rung: &(i64, Lit)| match pair[1].binary_search(&(room - rung.0)) {
                    Ok(place) => later[place],
                    Err(_) => self.formula.constant(room - rung.0 >= 0),
                };
                let children: Vec<Lit> = ladder.iter().map(child).collect();
                let same = nodes.last().copied().filter(|_| children == previous);
                nodes.push(same.unwrap_or_else(|| self.node(ladder, &children, is_exact)));
                previous = children;
            }
        }
        nodes.pop()
    }

    /// Each child implies the one before it.
    fn node(&mut self, ladder: &[(i64, Lit)], children: &[Lit], is_exact: bool) -> Lit {
        let truth = self.formula.truth;
        let changes: Vec<usize> = (1..children.len()).filter(|&place| children[place] != children[place - 1]).collect();
        match changes[..] {
            [] => return children[0],
            [place] if (children[0], children[place]) == (truth, !truth) => return !ladder[place].1,
            _ => {}
        }
        let node = self.formula.fresh();
        self.formula.clause([!node, children[0]]);
        changes.iter().for_each(|&place| self.formula.clause([!node, !ladder[place].1, children[place]]));
        if is_exact {
            self.formula.clause([node, !children[children.len() - 1]]);
            changes.iter().for_each(|&place| self.formula.clause([node, ladder[place].1, !children[place - 1]]));
        }
        node
    }

    fn within_in_binary(&mut self, sum: Term, low: i64, high: i64) -> Option<Lit> {
        let least = self.terms.bounds(sum).0;
        let digits = self.digits(sum)?;
        let mut is_below = |ceiling: i64| match ceiling.checked_shr(digits.len() as u32) {
            Some(1..) => self.formula.truth,
            _ => digits.iter().zip(0..).fold(!self.formula.truth, |is_below, (&digit, place)| {
                let both = [!digit, is_below];
                if ceiling.checked_shr(place).is_some_and(|rest| rest & 1 == 1) {
                    self.formula.any(both)
                } else {
                    self.formula.all(both)
                }
            }),
        };
        let sides = [!is_below(low - least), is_below(high - least + 1)];
        Some(self.formula.all(sides))
    }

    fn digits(&mut self, sum: Term) -> Option<Rc<[Lit]>> {
        if let Some(known) = self.digits.get(&sum) {
            return Some(known.clone());
        }
        let (least, most) = self.terms.bounds(sum);
        let mut columns = vec![VecDeque::new(); (i64::BITS - (most - least).leading_zeros()) as usize];
        for &(part, times) in self.terms.summands(sum).1.iter() {
            let values = self.values(part)?;
            let least = self.terms.scaled_bounds(part, times).0;
            for (place, column) in columns.iter_mut().enumerate() {
                let digit = self.among(&values, |value| (value * times - least) >> place & 1 == 1);
                column.extend((digit != !self.formula.truth).then_some(digit));
            }
        }
        let mut digits = Vec::new();
        let mut carries = Vec::new();
        for mut column in columns {
            column.extend(carries.drain(..));
            while column.len() > 1 {
                let inputs = [(); 3].map(|()| column.pop_front().unwrap_or(!self.formula.truth));
                let (digit, carry) = self.formula.full_adder(inputs);
                column.push_back(digit);
                carries.push(carry);
            }
            digits.push(column.pop_front().unwrap_or(!self.formula.truth));
        }
        self.usage.note(Technique::Adders);
        Some(self.digits.entry(sum).or_insert(digits.into()).clone())
    }
}
