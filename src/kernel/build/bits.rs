//! Operations on bits, and packing numbers into words.

use super::shuffles::Move;
use super::{Builder, Range, low_bits};
use crate::base::usage::Technique;
use crate::kernel::form::Operand::Constant;
use crate::kernel::form::{Code, Operand, ZERO};
use smallvec::SmallVec;

/// A number that fits in `count` bits, and where in a word it goes.
pub struct Piece {
    pub value: Operand,
    pub shift: u32,
    pub count: u32,
}

impl Builder {
    /// The bits that may be set in it.
    fn possible_bits(&self, operand: Operand) -> i64 {
        match self.range(operand) {
            range if range.low == range.high => range.low,
            range if range.low < 0 => -1,
            range => low_bits(Range::new(0, range.high).bits()),
        }
    }

    fn bitwise(&mut self, code: Code, a: Operand, b: Operand, possible: i64) -> Operand {
        self.compute(code, &[a, b], if possible < 0 { Range::ANY } else { Range::new(0, possible) })
    }

    pub fn and(&mut self, a: Operand, b: Operand) -> Operand {
        match self.ordered(a, b) {
            (Constant(a), Constant(b)) => Constant(a & b),
            (a, Constant(mask)) if self.possible_bits(a) & !mask == 0 => a,
            (a, b) => self.bitwise(Code::And, a, b, self.possible_bits(a) & self.possible_bits(b)),
        }
    }

    pub fn or(&mut self, a: Operand, b: Operand) -> Operand {
        match self.ordered(a, b) {
            (Constant(a), Constant(b)) => Constant(a | b),
            (a, ZERO) => a,
            (a, b) => self.bitwise(Code::Or, a, b, self.possible_bits(a) | self.possible_bits(b)),
        }
    }

    pub fn xor(&mut self, a: Operand, b: Operand) -> Operand {
        match self.ordered(a, b) {
            (Constant(a), Constant(b)) => Constant(a ^ b),
            (a, ZERO) => a,
            (a, b) => self.bitwise(Code::Xor, a, b, self.possible_bits(a) | self.possible_bits(b)),
        }
    }

    pub fn without(&mut self, a: Operand, b: Operand) -> Operand {
        let others = self.xor(b, Constant(-1));
        self.and(a, others)
    }

    /// Shifts by less than 64, and lets bits fall off the top.
    pub fn shift_up(&mut self, value: Operand, by: Operand) -> Operand {
        match (self.simplify(value), self.simplify(by)) {
            (Constant(value), Constant(by)) => Constant(value.wrapping_shl(by as u32)),
            (value, ZERO) | (value @ ZERO, _) => value,
            (value, by) => {
                let size = self.range(value);
                let most = self.range(by).high.clamp(0, 63);
                let (range, fits) = Range::spanning(&[0, i128::from(size.high) << most]);
                self.compute(Code::ShiftLeft, &[value, by], if fits && size.low >= 0 { range } else { Range::ANY })
            }
        }
    }

    /// Shifts by less than 64, and keeps the sign.
    pub fn shift_down(&mut self, value: Operand, by: Operand) -> Operand {
        let size = self.range(value);
        let amount = self.range(by);
        let ends =
            [size.low, size.high].map(|end| [amount.low, amount.high].map(|by| i128::from(end >> by.clamp(0, 63))));
        self.compute(Code::ShiftRight, &[value, by], Range::spanning(ends.as_flattened()).0)
    }

    /// `count` bits of a word, from a `shift` below 64.
    pub fn extract(&mut self, word: Operand, shift: Operand, count: u32) -> Operand {
        let word = self.simplify(word);
        let shift = self.simplify(shift);
        let mask = low_bits(count);
        match (word, shift, self.definition(word)) {
            (Constant(word), Constant(shift), _) => Constant((word as u64).wrapping_shr(shift as u32) as i64 & mask),
            (ZERO, ..) => ZERO,
            (_, ZERO, _) if count == 64 => word,
            (_, Constant(shift), Some((Code::Extract, [source, Constant(outer), Constant(kept)])))
                if outer + shift < 64 =>
            {
                self.extract(source, Constant(outer + shift), count.min(((kept as u64) >> shift).count_ones()))
            }
            _ => self.compute(Code::Extract, &[word, shift, Constant(mask)], Range::of_bits(count)),
        }
    }

    /// A number in `range`, stored at `shift` as its distance from the range's start.
    pub fn unpack(&mut self, word: Operand, shift: u32, range: Range) -> Operand {
        let bits = self.extract(word, Constant(shift.into()), range.bits());
        if range.bits() == 64 {
            return bits;
        }
        let bits = self.assume(bits, Range::new(0, range.high - range.low));
        self.add(bits, Constant(range.low))
    }

    /// Pieces that lay side by side in one word move together, so an untouched field, a slice or
    /// a shifted list costs one mask and one shift.
    pub fn pack(&mut self, pieces: impl IntoIterator<Item = Piece>) -> Operand {
        let mut moves = SmallVec::<[Move; 4]>::new();
        let mut word = ZERO;
        let mut constant = 0;
        for Piece { value, shift, count } in pieces.into_iter().filter(|piece| piece.count > 0) {
            match (value, self.definition(value)) {
                (Constant(bits), _) => constant |= bits << shift,
                (_, Some((Code::Extract, [source, Constant(from), Constant(mask)]))) => {
                    let distance = i64::from(shift) - from;
                    let mask = ((mask & low_bits(count)) as u64) << from;
                    match moves.iter_mut().find(|other| (other.source, other.distance) == (source, distance)) {
                        Some(other) if self.takes(Technique::MovedFields) => other.mask |= mask,
                        _ => moves.push(Move { source, distance, mask }),
                    }
                }
                _ => {
                    let placed = self.shift_up(value, Constant(shift.into()));
                    word = self.or(word, placed);
                }
            }
        }
        while let Some(placed) = self.shuffle(&mut moves) {
            word = self.or(word, placed);
        }
        for Move { source, distance, mask } in moves {
            let lowered = mask >> (-distance).max(0);
            let placed = if distance <= 0 && lowered & lowered.wrapping_add(1) == 0 {
                self.extract(source, Constant(-distance), lowered.count_ones())
            } else if distance <= 0 {
                let shifted = if distance == 0 { source } else { self.shift_down(source, Constant(-distance)) };
                self.and(shifted, Constant(lowered as i64))
            } else {
                let kept = self.and(source, Constant(mask as i64));
                self.shift_up(kept, Constant(distance))
            };
            word = self.or(word, placed);
        }
        self.or(word, Constant(constant))
    }

    /// `Popcount`, `TrailingZeros` or `LeadingZeros`.
    pub fn count_bits(&mut self, code: Code, word: Operand) -> Operand {
        let most = if code == Code::Popcount { self.possible_bits(word).count_ones() } else { 64 };
        self.compute(code, &[word], Range::new(0, most.into()))
    }
}
