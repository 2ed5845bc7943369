//! What is known of all the variables at one point of a move.

use super::bounds::{Bounds, Interval};
use crate::ir::Root;

/// One side of a comparison: the variable that it is, if it is one, and its bounds.
pub type Side = (Option<Root>, Interval);

#[derive(Clone, PartialEq)]
pub struct World {
    pub score: Bounds,
    fields: Vec<Bounds>,
    locals: Vec<Bounds>,
    /// Pairs of variables of which the first is at most the second.
    orders: Vec<(Root, Root)>,
}

impl World {
    pub fn new(fields: Vec<Bounds>) -> World {
        World { score: Interval::new(0, 0).into(), fields, locals: Vec::new(), orders: Vec::new() }
    }

    /// Enters or leaves a call.
    pub fn swap_locals(&mut self, locals: Vec<Bounds>) -> Vec<Bounds> {
        self.orders.retain(|order| matches!(order, (Root::Field(_), Root::Field(_))));
        std::mem::replace(&mut self.locals, locals)
    }

    pub fn read(&self, variable: Root) -> &Bounds {
        match variable {
            Root::Local(slot) => &self.locals[slot],
            Root::Field(field) => &self.fields[field],
        }
    }

    fn bounds_of(&mut self, variable: Root) -> &mut Bounds {
        match variable {
            Root::Local(slot) => &mut self.locals[slot],
            Root::Field(field) => &mut self.fields[field],
        }
    }

    pub fn write(&mut self, variable: Root, bounds: Bounds) {
        self.orders.retain(|&(lesser, greater)| lesser != variable && greater != variable);
        *self.bounds_of(variable) = bounds;
    }

    pub fn is_at_most(&self, lesser: Root, greater: Root) -> bool {
        self.orders.contains(&(lesser, greater))
    }

    /// The same where `lesser + gap <= greater`, if that can be.
    pub fn ordered(mut self, lesser: Side, greater: Side, gap: i128) -> Option<World> {
        let ceiling = Interval { high: greater.1.shifted(-gap).high, ..Interval::ANY };
        let floor = Interval { low: lesser.1.shifted(gap).low, ..Interval::ANY };
        if lesser.1.low > ceiling.high {
            return None;
        }
        for (variable, limit) in [(lesser.0, ceiling), (greater.0, floor)] {
            if let Some(bounds) = variable.map(|variable| self.bounds_of(variable)) {
                let own = bounds.number();
                *bounds = Interval { low: own.low.max(limit.low), high: own.high.min(limit.high) }.into();
            }
        }
        self.orders.extend(lesser.0.zip(greater.0));
        Some(self)
    }

    fn combine(mut self, other: World, both: fn(Bounds, Bounds) -> Bounds) -> World {
        let each =
            |own: Vec<Bounds>, others: Vec<Bounds>| own.into_iter().zip(others).map(|(a, b)| both(a, b)).collect();
        self.orders.retain(|order| other.orders.contains(order));
        World {
            score: both(self.score, other.score),
            fields: each(self.fields, other.fields),
            locals: each(self.locals, other.locals),
            orders: self.orders,
        }
    }

    pub fn join(first: Option<World>, second: Option<World>) -> Option<World> {
        match (first, second) {
            (Some(first), Some(second)) => Some(first.combine(second, Bounds::join)),
            (first, second) => first.or(second),
        }
    }

    pub fn widen(self, later: World) -> World {
        self.combine(later, Bounds::widen)
    }
}
