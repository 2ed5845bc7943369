//! The players, and how things stand in a state.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    First,
    Second,
}

impl Player {
    /// Its place among a game's players, which is also its value in the language.
    pub fn place(self) -> usize {
        match self {
            Player::First => 0,
            Player::Second => 1,
        }
    }

    pub fn other(self) -> Player {
        match self {
            Player::First => Player::Second,
            Player::Second => Player::First,
        }
    }

    /// Values are the first player's. Times this, they are this player's.
    pub fn sign(self) -> i64 {
        match self {
            Player::First => 1,
            Player::Second => -1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    ToMove(Player),
    Won(Player),
    Drawn,
}

impl Verdict {
    /// Outside a game there is only the first player, who wins by meeting the goal.
    pub const OPEN: Verdict = Verdict::ToMove(Player::First);
    pub const GOAL: Verdict = Verdict::Won(Player::First);

    pub fn of_goal(is_met: bool) -> Verdict {
        if is_met { Verdict::GOAL } else { Verdict::OPEN }
    }

    /// The number by which a game's rules give it.
    pub fn code(self) -> i64 {
        match self {
            Verdict::ToMove(Player::First) => 0,
            Verdict::ToMove(Player::Second) => 1,
            Verdict::Won(Player::First) => 2,
            Verdict::Won(Player::Second) => 3,
            Verdict::Drawn => 4,
        }
    }

    #[inline]
    pub fn from_code(code: i64) -> Option<Verdict> {
        use Player::*;
        use Verdict::*;
        [ToMove(First), ToMove(Second), Won(First), Won(Second), Drawn].get(usize::try_from(code).ok()?).copied()
    }

    /// For the first player: 1 for a win, -1 for a loss, and otherwise 0.
    #[inline]
    pub fn value(self) -> i64 {
        if let Verdict::Won(winner) = self { winner.sign() } else { 0 }
    }

    pub fn mover(self) -> Option<Player> {
        if let Verdict::ToMove(mover) = self { Some(mover) } else { None }
    }

    #[inline]
    pub fn is_final(self) -> bool {
        self.mover().is_none()
    }
}
