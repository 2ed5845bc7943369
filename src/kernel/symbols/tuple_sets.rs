//! Sets of tuples of numbers, such as cells of a board, as sets of their ranks within a box.

use super::axes::Axes;
use super::symbol::{Set, Symbol, TupleSet};
use super::{Calculator, Flow};
use crate::kernel::build::{Piece, Range};
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::value::{Op, Value};

const TOO_WIDE: &str = "it uses a set of tuples whose parts are not small numbers";

impl Calculator<'_> {
    /// An operation with a [`TupleSet`] among its operands.
    pub(super) fn tuple_set_operation(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        let own = self.axes_of(&operands[0])?;
        let axes = match (op, operands) {
            (Op::Union | Op::Equal | Op::ProperSubset, [_, other]) => self.joint_axes(&own, &self.axes_of(other)?)?,
            _ => own,
        };
        let ranks = self.ranks_in(&operands[0], &axes)?;
        let result = match (op, &operands[1..]) {
            (Op::Contains, [sought]) => {
                let (rank, inside) = self.rank_in(sought, &axes)?;
                let present = self.has(&ranks, rank);
                self.code.both(inside, present).into()
            }
            (Op::Length, []) => self.set_operation(op, &[Symbol::Set(ranks)])?,
            (Op::ToList, []) => self.members_listed(&ranks, |this, rank| this.unranked(&axes, rank))?,
            (_, [other]) => self.ranks_in(other, &axes).and_then(|other| self.combine(op, &ranks, &other))?,
            _ => return self.unsupported("this operation on a set has no native form"),
        };
        Ok(if let Symbol::Set(ranks) = result { Symbol::TupleSet(TupleSet { axes, ranks }) } else { result })
    }

    /// `set` with `member`, if that is `present`.
    pub(super) fn with_tuple(&mut self, set: &Symbol, member: &Symbol, present: Operand) -> Flow<Symbol> {
        let parts = self.tuple_parts(member)?;
        let own = Axes::new(parts.iter().map(|&part| self.code.range(part)).collect());
        let axes = self.joint_axes(&self.axes_of(set)?, &own.map_or_else(|| self.unsupported(TOO_WIDE), Ok)?)?;
        let ranks = self.ranks_in(set, &axes)?;
        let (rank, _) = self.rank_in(member, &axes)?;
        Ok(Symbol::TupleSet(TupleSet { ranks: self.with_bit(ranks, rank, present), axes }))
    }

    /// The ranks of all of a set's members. Gives up if one is outside the box.
    pub(super) fn all_ranks_in(&mut self, set: &Symbol, axes: &Axes) -> Flow<Set> {
        let ranks = self.ranks_in(set, axes)?;
        if self.axes_of(set)?.hull(axes).as_ref() != Some(axes) {
            let all = self.operation(Op::Length, std::slice::from_ref(set))?;
            let inside = self.operation(Op::Length, &[Symbol::Set(ranks.clone())])?;
            self.equal(&all, &inside).and_then(|nothing_lost| self.insist(nothing_lost))?;
        }
        Ok(ranks)
    }

    /// The ranks of those of a set's members that are in the box.
    pub(super) fn ranks_in(&mut self, set: &Symbol, axes: &Axes) -> Flow<Set> {
        let ranked = |set: &Value| {
            let rank = |member: &Value| axes.rank(member.parts().iter().filter_map(Value::small));
            Value::set(set.items().iter().filter_map(rank).map(Value::Int))
        };
        let ranks = match set {
            Symbol::TupleSet(set) if set.axes == *axes => set.ranks.clone(),
            Symbol::TupleSet(set) => self.moved_into(set, axes),
            Symbol::Known(set) => self.as_set(&Symbol::Known(ranked(set)))?,
            Symbol::Pick(index, sets) => self.as_set(&Symbol::Pick(*index, sets.iter().map(ranked).collect()))?,
            other => self.as_set(other)?,
        };
        Ok(self.seen_through(&ranks, axes.window()))
    }

    /// Bit by bit, which packing joins into a shift for each row.
    fn moved_into(&mut self, set: &TupleSet, axes: &Axes) -> Set {
        let window = axes.window();
        let mut words = Vec::new();
        for first in (0..=window.high).step_by(64) {
            let piece = |rank: i64| {
                let old = set.axes.rank(axes.parts(rank))?;
                let value = self.code.extract(set.ranks.words[old as usize / 64], (old % 64).into(), 1);
                Some(Piece { value, shift: (rank - first) as u32, count: 1 })
            };
            let pieces: Vec<Piece> = (first..=window.high).take(64).filter_map(piece).collect();
            words.push(self.code.pack(pieces));
        }
        Set { window, words }
    }

    fn axes_of(&self, set: &Symbol) -> Flow<Axes> {
        let axes = match set {
            Symbol::TupleSet(set) => Some(set.axes.clone()),
            Symbol::Known(set) => Axes::of_values(std::slice::from_ref(set)),
            Symbol::Pick(_, sets) => Axes::of_values(sets),
            Symbol::Set(set) => set.window.is_empty().then(Axes::default),
            _ => None,
        };
        axes.map_or_else(|| self.unsupported(TOO_WIDE), Ok)
    }

    fn joint_axes(&self, a: &Axes, b: &Axes) -> Flow<Axes> {
        a.hull(b).map_or_else(|| self.unsupported(TOO_WIDE), Ok)
    }

    fn tuple_parts(&mut self, tuple: &Symbol) -> Flow<Vec<Operand>> {
        self.as_tuple(tuple)?.iter().map(|part| self.number(part)).collect()
    }

    /// The rank of a tuple, or of its nearest neighbour in the box, and whether it is in the box.
    fn rank_in(&mut self, tuple: &Symbol, axes: &Axes) -> Flow<(Operand, Operand)> {
        let mut rank = ZERO;
        let mut inside = ONE;
        for (part, (range, stride)) in self.tuple_parts(tuple)?.into_iter().zip(axes.strides()) {
            let fits = self.code.is_within(part, range);
            let nearest = self.code.clamp(part, range);
            let digit = self.distance(nearest, range.low);
            let scaled = self.code.multiply(digit, stride.into());
            rank = self.code.add(rank, scaled);
            inside = self.code.both(inside, fits);
        }
        Ok((rank, inside))
    }

    pub(super) fn unranked(&mut self, axes: &Axes, mut rank: Operand) -> Symbol {
        let part = |(range, stride): (Range, i64)| {
            let digit;
            (digit, rank) = self.code.divide(rank, stride.into());
            let digit = self.code.assume(digit, Range::below(range.count() as usize));
            self.code.add(digit, range.low.into()).into()
        };
        Symbol::tuple(axes.strides().into_iter().map(part).collect())
    }
}
