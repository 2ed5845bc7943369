//! The chance of an edge, and its form in a column that native code writes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chance {
    /// The edge rolls nothing, and is a set of choices by itself.
    Certain,
    /// The edge leads nowhere. It comes before the outcomes of each set of choices that rolls.
    OpensRoll,
    /// Both are positive.
    Fraction { numerator: i64, denominator: i64 },
    /// A fraction too long for two words, by its number among those.
    Long(usize),
}

/// Native code multiplies the chances of a branch into these two words. The denominator is zero until it rolls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct PackedChance(pub [i64; 2]);

impl Chance {
    #[inline]
    pub const fn pack(self) -> PackedChance {
        PackedChance(match self {
            Chance::Certain => [1, 0],
            Chance::OpensRoll => [0, 1],
            Chance::Fraction { numerator, denominator } => [numerator, denominator],
            Chance::Long(number) => [number as i64, -1],
        })
    }
}

impl PackedChance {
    #[inline]
    pub fn unpack(self) -> Chance {
        match self.0 {
            [number, ..0] => Chance::Long(number as usize),
            [_, 0] => Chance::Certain,
            [0, _] => Chance::OpensRoll,
            [numerator, denominator] => Chance::Fraction { numerator, denominator },
        }
    }

    pub fn words(self) -> [i64; 2] {
        self.0
    }
}

#[test]
fn every_kind_of_chance_survives_packing() {
    let whole = Chance::Fraction { numerator: 1, denominator: 1 };
    for chance in [Chance::Certain, Chance::OpensRoll, whole, Chance::Long(0), Chance::Long(1)] {
        assert_eq!(chance.pack().unpack(), chance);
    }
}
