//! How things stand in a state.

/// How things stand in a state. Outside a game, meeting the goal is a win for the first player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    FirstToMove,
    SecondToMove,
    FirstWon,
    SecondWon,
    Drawn,
}

impl Verdict {
    pub fn from_code(code: i64) -> Verdict {
        use Verdict::*;
        [FirstToMove, SecondToMove, FirstWon, SecondWon, Drawn][code.clamp(0, 4) as usize]
    }

    pub fn is_final(self) -> bool {
        !matches!(self, Verdict::FirstToMove | Verdict::SecondToMove)
    }
}
