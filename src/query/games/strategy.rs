//! `strategy`: the tree that a player follows.

use super::analysis::Analysis;
use super::position::{Board, Position};
use crate::base::diagnostic::{Fault, Outcome, fault, limit};
use crate::contract::{Player, Verdict};
use crate::engine::Solved;
use crate::eval::Evaluator;
use crate::ir::Member;
use crate::query::chance::precision::Precision;
use crate::query::runs::Run;
use crate::query::runs::branches::Advance;
use crate::query::{Context, Subject, cached, mismatch};
use crate::value::Value;
use std::cell::OnceCell;
use std::rc::Rc;

/// The most positions in a strategy that is shown or listed whole.
pub const TREE_POSITIONS: usize = 200_000;

/// Moves from which listing a position's branches again is slow.
const WIDE: usize = 32;

/// One position of the tree that a player follows.
pub struct Strategy {
    subject: Subject,
    solved: Rc<Solved>,
    player: Player,
    pub position: Position,
    branches: OnceCell<Value>,
    lines: OnceCell<Value>,
}

impl Strategy {
    pub(in crate::query) fn start(context: Context, subject: Subject, player: Player) -> Outcome<Value> {
        let Analysis::Certain(solved, subject) = Analysis::of(context, &subject, Precision::Exact)? else {
            return Err(mismatch());
        };
        let position = Board { evaluator: context.evaluator, subject: &subject, solved: &solved }
            .position(&subject.instance.start)?;
        Ok(Strategy::at(subject, solved, player, position).into_value())
    }

    fn at(subject: Subject, solved: Rc<Solved>, player: Player, position: Position) -> Strategy {
        Strategy { subject, solved, player, position, branches: OnceCell::new(), lines: OnceCell::new() }
    }

    fn board<'a>(&'a self, evaluator: &'a Evaluator) -> Board<'a> {
        Board { evaluator, subject: &self.subject, solved: &self.solved }
    }

    fn into_value(self) -> Value {
        Value::object(
            Value::tuple([self.subject.value.clone(), self.player.place().into(), self.state()]),
            Rc::new(self),
        )
    }

    pub fn state(&self) -> Value {
        Value::tuple(self.position.state.clone())
    }

    pub fn verdict(&self, evaluator: &Evaluator) -> Outcome<Verdict> {
        self.board(evaluator).verdict(&self.position)
    }

    pub fn branches(&self, evaluator: &Evaluator) -> Outcome<Vec<(Advance, Strategy)>> {
        Ok(self.branches_and_width(evaluator)?.0)
    }

    /// With the number of moves that there are to choose from.
    fn branches_and_width(&self, evaluator: &Evaluator) -> Outcome<(Vec<(Advance, Strategy)>, usize)> {
        let board = self.board(evaluator);
        let mut moves = board.moves(&self.position)?;
        let width = moves.len();
        if self.verdict(evaluator)? == Verdict::ToMove(self.player) {
            let perfect = board.perfect_move(&self.position, &moves)?;
            moves = perfect.map(|place| moves.swap_remove(place)).into_iter().collect();
        }
        let branch = |(advance, number): (Advance, usize)| {
            let next = Position { number, state: advance.state.clone() };
            (advance, Strategy::at(self.subject.clone(), self.solved.clone(), self.player, next))
        };
        Ok((moves.into_iter().map(branch).collect(), width))
    }

    pub(in crate::query) fn read(&self, evaluator: &Evaluator, member: &Member) -> Outcome<Value> {
        match member {
            Member::Last => Ok(self.state()),
            Member::Mover => match self.verdict(evaluator)?.mover() {
                Some(mover) => Ok(mover.place().into()),
                None => Err(fault("the game is over here, so nobody is to move").help("look at `.branches` first")),
            },
            Member::Branches => {
                let pair = |(advance, next): (Advance, Strategy)| Value::tuple([advance.as_move, next.into_value()]);
                if let Some(list) = self.branches.get() {
                    return Ok(list.clone());
                }
                let (branches, width) = self.branches_and_width(evaluator)?;
                let list = Value::list(branches.into_iter().map(pair));
                // A walk over the whole tree would keep all of it, so only a wide position's are kept.
                Ok(if width > WIDE { self.branches.get_or_init(|| list).clone() } else { list })
            }
            Member::Lines if self.position.state != self.subject.instance.start => {
                Err(fault("`.lines` is for a whole strategy, from the start of the game"))
            }
            Member::Lines => cached(&self.lines, || {
                let mut lines = Vec::new();
                self.add_lines(evaluator, Run::start(&self.subject), &mut Vec::new(), &mut lines)?;
                Ok(Value::list(lines))
            })
            .cloned(),
            _ => Err(mismatch()),
        }
    }

    /// A line ends with the game, or where it comes back to a position.
    fn add_lines(
        &self,
        evaluator: &Evaluator,
        run: Run,
        ancestors: &mut Vec<usize>,
        lines: &mut Vec<Value>,
    ) -> Outcome<()> {
        if lines.len() > TREE_POSITIONS || ancestors.len() > crate::base::limits::EXPRESSION_DEPTH {
            return Err(too_large());
        }
        let branches = if ancestors.contains(&self.position.number) { Vec::new() } else { self.branches(evaluator)? };
        if branches.is_empty() {
            lines.push(run.into_value());
            return Ok(());
        }
        ancestors.push(self.position.number);
        for (advance, next) in branches {
            let mut longer = run.clone();
            longer.take(evaluator, advance)?;
            next.add_lines(evaluator, longer, ancestors, lines)?;
        }
        ancestors.pop();
        Ok(())
    }
}

pub fn too_large() -> Fault {
    limit("this strategy is too large to write out").help("walk it with `.branches`, or try it with `trellis play`")
}
