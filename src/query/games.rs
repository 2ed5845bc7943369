//! `solve` and `strategy`.

use super::machine::{Needs, consult};
use super::odds::BestPlay;
use super::runs::{Run, nth_advance, opening_decisions};
use super::{Context, Subject, cached, counts, mismatch};
use crate::base::diagnostic::{Outcome, fault, limit};
use crate::contract::{Player, Task, Verdict};
use crate::engine::{Graph, Objective, Solved};
use crate::eval::Evaluator;
use crate::ir::Member;
use crate::value::Value;
use std::cell::OnceCell;
use std::rc::Rc;

/// The most positions in a strategy that is shown or listed whole.
pub const TREE_POSITIONS: usize = 200_000;

/// The value of every position of a game.
pub enum Analysis {
    Certain(Solved),
    WithDice(BestPlay),
}

impl Analysis {
    pub(super) fn of(context: Context, subject: &Subject, exact: bool) -> Outcome<Analysis> {
        let model = subject.model(context.evaluator);
        let (effects, has_endings) = (model.effects, model.game.as_ref().is_some_and(|game| game.has_endings));
        let objective = if effects.scores { Objective::Score(1) } else { Objective::Success };
        consult(
            context,
            subject,
            Needs { scores: effects.scores, chances: effects.rolls, ..Needs::default() },
            |engine, _| match effects.rolls {
                false => engine.solve(has_endings).map(Analysis::Certain),
                true => BestPlay::of(engine, engine.positions(has_endings)?, objective, exact).map(Analysis::WithDice),
            },
        )
    }

    pub fn graph(&self) -> &Graph {
        match self {
            Analysis::Certain(solved) => &solved.graph,
            Analysis::WithDice(play) => play.graph(),
        }
    }

    pub fn value(&self, node: usize) -> Outcome<Value> {
        match self {
            Analysis::Certain(solved) => Ok(Value::Int(solved.values[node])),
            Analysis::WithDice(play) => play.value(node)?.ok_or_else(mismatch),
        }
    }

    /// The numbers of the decisions that keep the position's value.
    pub fn best_decisions(&self, node: usize) -> Vec<usize> {
        match self {
            Analysis::Certain(solved) => solved.best_moves(node).collect(),
            Analysis::WithDice(play) => play.best_decisions(node),
        }
    }
}

pub struct Solution {
    subject: Subject,
    exact: bool,
    analysis: OnceCell<Analysis>,
}

impl Solution {
    pub(super) fn pending(subject: Subject, exact: bool) -> Value {
        Value::object(subject.value.clone(), Rc::new(Solution { subject, exact, analysis: OnceCell::new() }))
    }

    pub(super) fn read(&self, context: Context, member: &Member) -> Outcome<Value> {
        // Counting the positions needs no edges, and so a fraction of the memory.
        if *member == Member::Positions && self.analysis.get().is_none() {
            return Ok(counts::layers(context, &self.subject)?.into_iter().sum::<usize>().into());
        }
        let analysis = cached(&self.analysis, || Analysis::of(context, &self.subject, self.exact))?;
        let value = analysis.value(0)?;
        match (member, analysis) {
            (Member::Positions, _) => Ok(analysis.graph().len().into()),
            (Member::Value, _) => Ok(value),
            (Member::Values, _) => {
                let entry = |node: usize| {
                    context
                        .evaluator
                        .watch
                        .check()
                        .and_then(|()| Ok((self.subject.state(analysis.graph().key(node)), analysis.value(node)?)))
                };
                Ok(Value::map((0..analysis.graph().len()).map(entry).collect::<Outcome<Vec<_>>>()?))
            }
            (Member::Drawn, _) => Ok((!value.is_true()).into()),
            (Member::BestMoves, _) => opening_decisions(context.evaluator, &self.subject, &analysis.best_decisions(0)),
            _ if !value.is_true() => {
                Err(fault("the game is drawn, so it has no winner and no length").help("look at `.drawn` first"))
            }
            (Member::Winner, _) => Ok(value.is_negative().into()),
            (Member::Plies, Analysis::Certain(solved)) => Ok(Value::Int(solved.plies[0].into())),
            _ => Err(mismatch()),
        }
    }
}

/// One position of the tree that a player follows.
#[derive(Clone)]
pub struct Strategy {
    subject: Subject,
    solved: Rc<Solved>,
    for_second: bool,
    pub node: usize,
}

impl Strategy {
    pub(super) fn start(context: Context, subject: Subject, for_second: bool) -> Outcome<Value> {
        let Analysis::Certain(solved) = Analysis::of(context, &subject, true)? else { return Err(mismatch()) };
        Ok(Strategy { subject, solved: Rc::new(solved), for_second, node: 0 }.into_value())
    }

    fn into_value(self) -> Value {
        Value::object(Value::tuple([self.subject.value.clone(), self.for_second.into(), self.state()]), Rc::new(self))
    }

    pub fn state(&self) -> Value {
        self.subject.state(self.solved.graph.key(self.node))
    }

    pub fn verdict(&self) -> Verdict {
        self.solved.graph.verdicts[self.node]
    }

    pub fn branches(&self, evaluator: &Evaluator) -> Outcome<Vec<(super::runs::Advance, Strategy)>> {
        let (edges, state) = (self.solved.graph.links.of(self.node), self.state());
        let own_turn = (self.verdict() == Verdict::ToMove(Player::Second)) == self.for_second;
        let numbers: Vec<usize> = if own_turn {
            self.solved.perfect_move(self.node).into_iter().collect()
        } else {
            (0..edges.len()).collect()
        };
        let branch = |number: usize| {
            let advance = nth_advance(evaluator, &self.subject, Task::Moves, state.parts(), number, false)?
                .ok_or_else(mismatch)?;
            Ok((
                advance,
                Strategy { node: self.solved.graph.links.targets[edges.start + number] as usize, ..self.clone() },
            ))
        };
        numbers.into_iter().map(branch).collect()
    }

    pub(super) fn read(&self, evaluator: &Evaluator, member: &Member) -> Outcome<Value> {
        match member {
            Member::Last => Ok(self.state()),
            Member::Mover if self.verdict().is_final() => {
                Err(fault("the game is over here, so nobody is to move").help("look at `.branches` first"))
            }
            Member::Mover => Ok((self.verdict() == Verdict::ToMove(Player::Second)).into()),
            Member::Branches => Ok(Value::list(
                self.branches(evaluator)?
                    .into_iter()
                    .map(|(advance, next)| Value::tuple([advance.as_move, next.into_value()])),
            )),
            Member::Lines if self.node != 0 => {
                Err(fault("`.lines` is for a whole strategy, from the start of the game"))
            }
            _ => {
                let mut lines = Vec::new();
                self.add_lines(evaluator, Run::start(&self.subject), &mut Vec::new(), &mut lines)?;
                Ok(Value::list(lines))
            }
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

pub fn too_large() -> crate::base::diagnostic::Fault {
    limit("this strategy is too large to write out").help("walk it with `.branches`, or try it with `trellis play`")
}
