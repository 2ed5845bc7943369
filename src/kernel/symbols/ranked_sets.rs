//! Sets of anything but numbers, such as cells of a board or names, as sets of their ranks in a universe.

use super::symbol::{RankedSet, Set, Sublist, Symbol};
use super::universe::{SET_BITS, Universe, strides};
use super::{Calculator, Flow, NO_FORM_FOR_SETS};
use crate::base::usage::Technique;
use crate::kernel::build::{Piece, Range};
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::value::{Op, Value};

const TOO_WIDE: &str = "it uses a set that has too many possible members";

impl Calculator<'_> {
    /// An operation with a [`RankedSet`] among its operands.
    pub(super) fn ranked_set_operation(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        let own = self.universe_of(&operands[0])?;
        let universe = match (op, operands) {
            (Op::Union | Op::Equal | Op::ProperSubset, [_, other]) => self.joint(&own, &self.universe_of(other)?)?,
            _ => own,
        };
        let ranks = self.ranks_in(&operands[0], &universe)?;
        let result = match (op, &operands[1..]) {
            (Op::Contains, [sought]) => {
                let (rank, inside) = self.rank_in(sought, &universe)?;
                let present = self.has(&ranks, rank);
                self.code.both(inside, present).into()
            }
            (Op::Length, []) => self.set_operation(op, &[Symbol::Set(ranks)])?,
            (Op::ToList, []) => self.members_listed(&ranks, |this, rank| this.unranked(&universe, rank))?,
            (_, [other]) => self.ranks_in(other, &universe).and_then(|other| self.combine(op, &ranks, &other))?,
            _ => return self.unsupported(NO_FORM_FOR_SETS),
        };
        Ok(if let Symbol::Set(ranks) = result { Symbol::RankedSet(RankedSet { universe, ranks }) } else { result })
    }

    /// `set` with `member`, if that is `present`.
    pub(super) fn with_ranked(&mut self, set: &Symbol, member: &Symbol, present: Operand) -> Flow<Symbol> {
        let own = match self.numbers_of_tuple(member)? {
            Some(parts) => Universe::boxed(parts.iter().map(|&part| self.code.range(part)).collect()),
            None => Universe::listed(self.options(member, SET_BITS as usize)?.1),
        };
        let universe = self.joint(&self.universe_of(set)?, &own.map_or_else(|| self.unsupported(TOO_WIDE), Ok)?)?;
        let ranks = self.ranks_in(set, &universe)?;
        let (rank, _) = self.rank_in(member, &universe)?;
        Ok(Symbol::RankedSet(RankedSet { ranks: self.with_bit(ranks, rank, present), universe }))
    }

    /// The ranks of all of a set's members. Gives up if one is outside the universe.
    pub(super) fn all_ranks_in(&mut self, set: &Symbol, universe: &Universe) -> Flow<Set> {
        let ranks = self.ranks_in(set, universe)?;
        if !universe.includes(&self.universe_of(set)?) {
            let all = self.operation(Op::Length, std::slice::from_ref(set))?;
            let inside = self.operation(Op::Length, &[Symbol::Set(ranks.clone())])?;
            self.equal(&all, &inside).and_then(|nothing_lost| self.insist(nothing_lost))?;
        }
        Ok(ranks)
    }

    /// The ranks of those of a set's members that are in the universe.
    pub(super) fn ranks_in(&mut self, set: &Symbol, universe: &Universe) -> Flow<Set> {
        let ranked = |set: &Value| Value::set(set.items().iter().filter_map(|own| universe.rank(own)).map(Value::Int));
        let ranks = match set {
            Symbol::RankedSet(set) if set.universe == *universe => set.ranks.clone(),
            Symbol::RankedSet(RankedSet { ranks, .. }) | Symbol::Set(ranks) => {
                self.moved(ranks, &self.universe_of(set)?, universe)
            }
            Symbol::Known(set) => self.as_set(&Symbol::Known(ranked(set)))?,
            Symbol::Pick(index, sets) => self.as_set(&Symbol::Pick(*index, sets.iter().map(ranked).collect()))?,
            _ => return self.unsupported(TOO_WIDE),
        };
        Ok(self.seen_through(&ranks, universe.window()))
    }

    /// Bit by bit, which packing joins into a shift for each row.
    fn moved(&mut self, bits: &Set, from: &Universe, into: &Universe) -> Set {
        let mut words = Vec::new();
        for members in into.members().chunks(64) {
            let piece = |(member, shift): (&Value, u32)| {
                let old = from.rank(member)?;
                let value = self.code.extract(bits.words[old as usize / 64], (old % 64).into(), 1);
                Some(Piece { value, shift, count: 1 })
            };
            let pieces: Vec<Piece> = members.iter().zip(0..).filter_map(piece).collect();
            words.push(self.code.pack(pieces));
        }
        Set { window: into.window(), words }
    }

    fn universe_of(&self, set: &Symbol) -> Flow<Universe> {
        let universe = match set {
            Symbol::RankedSet(set) => Some(set.universe.clone()),
            Symbol::Known(set) => Universe::of_values(std::slice::from_ref(set)),
            Symbol::Pick(_, sets) => Universe::of_values(sets),
            Symbol::Set(set) => Universe::of_numbers(set.window),
            _ => None,
        };
        universe.map_or_else(|| self.unsupported(TOO_WIDE), Ok)
    }

    fn joint(&self, a: &Universe, b: &Universe) -> Flow<Universe> {
        a.hull(b).map_or_else(|| self.unsupported(TOO_WIDE), Ok)
    }

    /// The parts of a tuple, if it is one of numbers.
    pub(super) fn numbers_of_tuple(&mut self, symbol: &Symbol) -> Flow<Option<Vec<Operand>>> {
        let parts = if symbol.is_tuple() { self.as_tuple(symbol)? } else { Default::default() };
        let are_numbers = !parts.is_empty() && parts.iter().all(Symbol::is_number);
        are_numbers.then(|| parts.iter().map(|part| self.number(part)).collect()).transpose()
    }

    /// The rank of a value, or any rank if it is outside the universe, and whether it is inside.
    fn rank_in(&mut self, member: &Symbol, universe: &Universe) -> Flow<(Operand, Operand)> {
        if let Universe::Box(ranges) = universe
            && let Some(parts) = self.numbers_of_tuple(member)?
        {
            return Ok(self.rank_in_box(&parts, ranges));
        }
        if *universe == Universe::Empty {
            return Ok((ZERO, ZERO));
        }
        let rank = |values: &[Value]| Ok(Value::Int(universe.rank(&values[0]).unwrap_or(-1)));
        let rank = self.tabulate(None, std::slice::from_ref(member), &rank)?;
        let rank = self.number(&rank)?;
        Ok((self.code.max(rank, ZERO), self.code.less_equal(ZERO, rank)))
    }

    /// The same by arithmetic.
    pub(super) fn rank_in_box(&mut self, parts: &[Operand], ranges: &[Range]) -> (Operand, Operand) {
        let mut rank = ZERO;
        let mut inside = ONE;
        for (&part, (range, stride)) in parts.iter().zip(strides(ranges)) {
            let fits = self.code.is_within(part, range);
            let nearest = self.code.clamp(part, range);
            let digit = self.distance(nearest, range.low);
            let scaled = self.code.multiply(digit, stride.into());
            rank = self.code.add(rank, scaled);
            inside = self.code.both(inside, fits);
        }
        (rank, inside)
    }

    pub(super) fn unranked(&mut self, universe: &Universe, mut rank: Operand) -> Symbol {
        let Universe::Box(ranges) = universe else { return self.pick(rank, universe.members()) };
        let part = |(range, stride): (Range, i64)| {
            let digit;
            (digit, rank) = self.code.divide(rank, stride.into());
            let digit = self.code.assume(digit, Range::below(range.count() as usize));
            self.code.add(digit, range.low.into()).into()
        };
        Symbol::tuple(strides(ranges).into_iter().map(part).collect())
    }

    /// `combinations` of a set are those of its universe that it has all of, if those are few enough.
    pub fn combinations_of_set(&mut self, set: &Symbol, size: &Symbol) -> Flow<Option<Symbol>> {
        let (Symbol::Set(bits) | Symbol::RankedSet(RankedSet { ranks: bits, .. }), Symbol::Known(size)) = (set, size)
        else {
            return Ok(None);
        };
        let evaluator = self.evaluator;
        let members = self.universe_of(set)?.members();
        let count = self.tried(|| evaluator.operate(Op::Binomial, &[members.len().into(), size.clone()]));
        let ranks = Value::list((0..members.len()).map(Value::from));
        let all = count
            .filter(|count| (Value::Int(1)..=Value::Int(SET_BITS as i64)).contains(count))
            .and_then(|_| self.tried(|| evaluator.operate(Op::Combinations, &[ranks, size.clone()])));
        let Some(all) = all.filter(|_| self.code.takes(Technique::SetCombinations)) else { return Ok(None) };
        let mut items = Vec::new();
        let mut present = Vec::new();
        for combination in &all.parts() {
            self.check_budget()?;
            let ranks = || combination.as_list().iter().filter_map(Value::position);
            let mut masks = vec![0; bits.words.len()];
            ranks().for_each(|rank| masks[rank / 64] |= 1i64 << (rank % 64));
            let mut has_all = ONE;
            for (&word, mask) in bits.words.iter().zip(masks).filter(|&(_, mask)| mask != 0) {
                let own = self.code.and(word, mask.into());
                let has_these = self.code.equal(own, mask.into());
                has_all = self.code.both(has_all, has_these);
            }
            present.push(has_all);
            items.push(Value::list(ranks().map(|rank| members[rank].clone())));
        }
        Ok(Some(Symbol::Sublist(Sublist { items: items.into_iter().collect(), present: present.into() })))
    }

    /// Its places that are present.
    pub(super) fn places_of(&mut self, list: &Sublist) -> Set {
        let word = |bits: &[Operand]| {
            self.code.pack(bits.iter().zip(0..).map(|(&value, shift)| Piece { value, shift, count: 1 }))
        };
        Set { window: Range::below(list.items.len()), words: list.present.chunks(64).map(word).collect() }
    }
}
