//! `strategy`: the tree that a player follows.

use super::games::Analysis;
use super::precision::Precision;
use super::runs::{Advance, Run, nth_advance};
use super::{Context, Subject, cached, mismatch};
use crate::base::diagnostic::{Fault, Outcome, fault, limit};
use crate::contract::{Player, Task, Verdict};
use crate::engine::Solved;
use crate::eval::Evaluator;
use crate::ir::Member;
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
    pub node: usize,
    branches: OnceCell<Value>,
    lines: OnceCell<Value>,
}

impl Strategy {
    pub(super) fn start(context: Context, subject: Subject, player: Player) -> Outcome<Value> {
        let Analysis::Certain(solved) = Analysis::of(context, &subject, Precision::Exact)? else {
            return Err(mismatch());
        };
        Ok(Strategy::at(subject, Rc::from(solved), player, 0).into_value())
    }

    fn at(subject: Subject, solved: Rc<Solved>, player: Player, node: usize) -> Strategy {
        Strategy { subject, solved, player, node, branches: OnceCell::new(), lines: OnceCell::new() }
    }

    fn into_value(self) -> Value {
        Value::object(
            Value::tuple([self.subject.value.clone(), self.player.place().into(), self.state()]),
            Rc::new(self),
        )
    }

    pub fn state(&self) -> Value {
        self.subject.state(self.solved.keys.of(self.node))
    }

    pub fn verdict(&self) -> Verdict {
        self.solved.graph.verdicts[self.node]
    }

    pub fn branches(&self, evaluator: &Evaluator) -> Outcome<Vec<(Advance, Strategy)>> {
        let edges = self.solved.graph.links.of(self.node);
        let state = self.state();
        let own_turn = self.verdict() == Verdict::ToMove(self.player);
        let numbers: Vec<usize> = if own_turn {
            self.solved.perfect_move(self.node).into_iter().collect()
        } else {
            (0..edges.len()).collect()
        };
        let branch = |number: usize| {
            let advance = nth_advance(evaluator, &self.subject, Task::Moves, state.parts(), number, false)?
                .ok_or_else(mismatch)?;
            let next = self.solved.graph.links.target(edges.start + number);
            Ok((advance, Strategy::at(self.subject.clone(), self.solved.clone(), self.player, next)))
        };
        numbers.into_iter().map(branch).collect()
    }

    pub(super) fn read(&self, evaluator: &Evaluator, member: &Member) -> Outcome<Value> {
        match member {
            Member::Last => Ok(self.state()),
            Member::Mover => match self.verdict().mover() {
                Some(mover) => Ok(mover.place().into()),
                None => Err(fault("the game is over here, so nobody is to move").help("look at `.branches` first")),
            },
            Member::Branches => {
                let pair = |(advance, next): (Advance, Strategy)| Value::tuple([advance.as_move, next.into_value()]);
                // A walk over the whole tree would keep all of it, so only a wide position's are kept.
                let list = || Ok(Value::list(self.branches(evaluator)?.into_iter().map(pair)));
                if self.solved.graph.links.of(self.node).len() > WIDE {
                    cached(&self.branches, list).cloned()
                } else {
                    list()
                }
            }
            Member::Lines if self.node != 0 => {
                Err(fault("`.lines` is for a whole strategy, from the start of the game"))
            }
            _ => cached(&self.lines, || {
                let mut lines = Vec::new();
                self.add_lines(evaluator, Run::start(&self.subject), &mut Vec::new(), &mut lines)?;
                Ok(Value::list(lines))
            })
            .cloned(),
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
        let branches = if ancestors.contains(&self.node) { Vec::new() } else { self.branches(evaluator)? };
        if branches.is_empty() {
            lines.push(run.into_value());
            return Ok(());
        }
        ancestors.push(self.node);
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
