//! Why there is no run: a minimal unsatisfiable subset of the rules, by deletion.
//!
//! Each rule's clauses have a switch. The solver says which switches its refutation needed, and each of those is then turned off in
//! turn. A rule whose removal alone gives a run is in every such subset, so only the members need trying for that.

use super::choose::Chosen;
use super::clauses::{Clauses, Lit, Solved};
use super::constraints::{Constraints, Origin, Role, Statement};
use super::ground::Grounded;
use super::race::{Learner, Sweeper, Winner, race};
use crate::base::diagnostic::Outcome;
use crate::base::source::Span;
use crate::base::tuning::{Deriving, Racing};
use crate::base::usage::Usage;
use crate::base::watch::Watch;
use std::rc::Rc;

/// Under a limit: the work that each clause adds to it, and the conflicts between two looks at it.
const WORK_FOR_A_CLAUSE: u64 = 4;
const SHORT_TURN: u64 = 200;

/// One `require`, or one part of an `and` or an `all`, in one round of its loops.
pub struct Member {
    pub span: Span,
    /// Its name, its line and its loops' values.
    pub text: String,
}

/// The work that was allowed has run out.
pub struct Unfinished;

type Limited<T> = Outcome<Result<T, Unfinished>>;

/// What a search has shown of some members.
enum Finding {
    HasRun,
    /// These of them have no run either.
    Core(Vec<usize>),
    Unfinished,
}

pub struct Clash<'a> {
    clauses: Clauses<'a>,
    grounded: &'a Grounded,
    /// Each member's switch and statements.
    members: Vec<(Lit, &'a [Statement])>,
    /// The switches that are on.
    assumed: Vec<Lit>,
    /// If there is a limit, the reading of its work at which it gives up.
    allowance: Option<u64>,
    settings: &'a Deriving,
    watch: &'a Watch,
    usage: &'a Usage,
}

impl Learner for Clash<'_> {
    /// Whether there is a run.
    type Answer = bool;

    fn turn(&mut self, mut conflicts: u64) -> Outcome<Option<bool>> {
        Ok(match self.clauses.solve(&self.assumed, &mut conflicts)? {
            Solved::Yes(_) => Some(true),
            Solved::No => Some(false),
            Solved::NotYet => None,
        })
    }

    fn work(&self) -> u64 {
        self.clauses.formula.work()
    }
}

impl<'a> Clash<'a> {
    /// The rules must have been grounded with their labels.
    pub fn new(
        grounded: &'a Grounded,
        allowance: Option<u64>,
        settings: &'a Deriving,
        watch: &'a Watch,
        usage: &'a Usage,
    ) -> Outcome<Clash<'a>> {
        let sizes = grounded.variables.iter().map(|declared| declared.size);
        let mut clauses = Clauses::new(grounded.terms.clone(), sizes, settings, watch, usage)?;
        let mut members = Vec::new();
        let statements = grounded.statements.chunk_by(|a, b| Rc::ptr_eq(&a.origin, &b.origin));
        for parts in statements.filter(|parts| parts[0].role == Role::Rule) {
            let is_member = parts[0].origin.label.is_some();
            let switch = if is_member { clauses.formula.fresh() } else { clauses.formula.truth };
            parts.iter().try_for_each(|part| clauses.require(switch, part.term))?;
            members.extend(is_member.then_some((switch, parts)));
        }
        let allowance = allowance.map(|work| work + WORK_FOR_A_CLAUSE * clauses.formula.size);
        Ok(Clash { clauses, grounded, members, assumed: Vec::new(), allowance, settings, watch, usage })
    }

    pub fn member(&self, number: usize) -> Member {
        let Origin { span, label, .. } = &*self.members[number].1[0].origin;
        Member { span: *span, text: label.iter().cloned().collect() }
    }

    /// Whether there is a run, unless the work reaches the allowance first.
    fn solve_within(&mut self, allowance: u64) -> Outcome<Option<bool>> {
        while self.work() < allowance {
            if let Some(has_run) = self.turn(SHORT_TURN)? {
                return Ok(Some(has_run));
            }
        }
        Ok(None)
    }

    fn examine(&mut self, mut members: Vec<usize>) -> Outcome<Finding> {
        self.assumed = members.iter().map(|&member| self.members[member].0).collect();
        let Clash { grounded, watch, usage, .. } = *self;
        let own: Vec<&[Statement]> = members.iter().map(|&member| self.members[member].1).collect();
        // A trial leaves tallies out.
        let settings = Deriving { wide_sum: usize::MAX, ..*self.settings };
        let sweeper = || {
            let unnamed = grounded.statements.iter().filter(|own| own.role == Role::Rule && own.origin.label.is_none());
            let statements = unnamed.chain(own.into_iter().flatten()).cloned().collect();
            Sweeper::new(
                Constraints::new(grounded.terms.clone(), &grounded.variables, statements),
                &settings,
                watch,
                usage,
            )
        };
        let turns = Deriving {
            racing: if settings.racing == Racing::Sweep { Racing::InTurns } else { settings.racing },
            ..settings
        };
        let by_clauses = match self.allowance {
            Some(allowance) => self.solve_within(allowance)?,
            None => match race(self, sweeper, (settings.first_turn, 0.0), &turns)? {
                Winner::Clauses(has_run) => Some(has_run),
                Winner::Sweep(Sweeper { chosen: Chosen::Impossible(_), .. }) => return Ok(Finding::Core(members)),
                Winner::Sweep(Sweeper { chosen: Chosen::Orders(orders), .. }) if orders[0].estimate.is_exact => {
                    return Ok(if orders[0].estimate.unseen > 0.0 { Finding::Core(members) } else { Finding::HasRun });
                }
                Winner::Sweep(_) => self.turn(u64::MAX)?,
            },
        };
        members.retain(|&member| self.clauses.formula.is_blamed(self.members[member].0));
        Ok(by_clauses
            .map_or(Finding::Unfinished, |has_run| if has_run { Finding::HasRun } else { Finding::Core(members) }))
    }

    /// The members of a clash, in order. There are none if the rules have a run.
    pub fn least(&mut self) -> Limited<Vec<usize>> {
        let mut left = match self.examine((0..self.members.len()).collect())? {
            Finding::Core(core) => core,
            Finding::HasRun => Vec::new(),
            Finding::Unfinished => return Ok(Err(Unfinished)),
        };
        let mut needed = Vec::new();
        while let Some(member) = left.pop() {
            match self.examine([&needed[..], &left].concat())? {
                Finding::Core(core) => left.retain(|other| core.contains(other)),
                Finding::HasRun => needed.push(member),
                Finding::Unfinished => return Ok(Err(Unfinished)),
            }
        }
        needed.reverse();
        Ok(Ok(needed))
    }

    /// Whether all the other members have a run.
    pub fn is_culprit(&mut self, member: usize) -> Limited<bool> {
        let others = (0..self.members.len()).filter(|&other| other != member).collect();
        Ok(match self.examine(others)? {
            Finding::HasRun => Ok(true),
            Finding::Core(_) => Ok(false),
            Finding::Unfinished => Err(Unfinished),
        })
    }
}
