//! The best run of a model without chance. Everything here seeks the least cost.

mod acyclic;
mod aim;
mod audit;
mod beam;
mod deepening;
mod dominance;
mod front;
mod improving;
mod incumbent;
mod labels;
mod open;
mod ranked;
mod scrutiny;
mod search;
mod shortest;
mod sweep;
mod walk_back;
mod whole;
mod widening;

pub use aim::{Aim, Optimum, Wanted};
pub use ranked::Ranked;
pub use scrutiny::{Mismatch, Scrutiny};

use super::depth_first::{Ceiling, DepthFirstSearch};
use crate::contract::{Attempt, Halt, Method, Refusal};
use crate::engine::flow::Engine;
use beam::Beam;
use incumbent::{Incumbent, NO_BOUND, NO_RUN};
use widening::Widening;

/// The beams on the side of a search keep one state for this many of its own, with an estimate and without.
const GUIDED_SHARE: usize = 16;
const UNGUIDED_SHARE: usize = 256;

/// They keep no more than this in all, as they hold every layer.
const MOST_SIDE_BEAM_STATES: usize = 1 << 21;

/// What one beam has found.
pub struct Glimpse {
    pub best: Option<Optimum>,
    /// A cost that no run beats, if one is known.
    pub bound: Option<i128>,
    pub is_proved: bool,
}

impl Engine<'_> {
    /// Gives `None` if no run meets the goal. It may give more than was wanted.
    ///
    /// With an estimate, the first run and the ties need the least cost to be `known` from an earlier call.
    pub fn optimum(&self, aim: Aim, wanted: Wanted, known: Option<i64>) -> Attempt<Option<Optimum>> {
        if self.is_in_layers() {
            return self.optimum_in_layers(aim, wanted);
        }
        let incumbent = Incumbent::new(self, aim);
        let ceiling = known.filter(|_| wanted > Wanted::Existence).map(|cost| Ceiling { sense: aim.sense, cost });
        let may_go_depth_first = self.may_use(Method::DepthFirst) && (wanted == Wanted::Existence || ceiling.is_some());
        let mut depth_first = may_go_depth_first.then(|| DepthFirstSearch::new(ceiling));
        let mut side_beam = self.may_use(Method::SideBeam).then(|| Widening::new(self));
        let mut rival = |engine: &Engine, listed: usize| -> Attempt<Option<Optimum>> {
            if let Some(depth_first) = &mut depth_first
                && let Some(run) = depth_first.resume(engine, DepthFirstSearch::allowance(listed))?
            {
                self.observer.won_by(Method::DepthFirst);
                // No cost is known where only existence is wanted, and there it means nothing.
                return Ok(Some(Optimum { extent: wanted, run: Some(run), ..Optimum::of_cost(known.unwrap_or(0)) }));
            }
            let Some(side_beam) = &mut side_beam else { return Ok(None) };
            let share = listed / if aim.is_estimated { GUIDED_SHARE } else { UNGUIDED_SHARE };
            side_beam.resume(engine, &incumbent, share.clamp(16, MOST_SIDE_BEAM_STATES))?;
            let is_enough = wanted == Wanted::Existence || (wanted == Wanted::Cost && incumbent.is_proved());
            Ok(incumbent.as_optimum(wanted).filter(|_| is_enough).inspect(|_| self.observer.won_by(Method::SideBeam)))
        };
        // An estimate is checked along a run.
        let proved = wanted.max(if aim.is_estimated { Wanted::AnyRun } else { Wanted::Cost });
        let listing = |engine: &Engine| engine.prove_optimum(&incumbent, proved, known);
        let found = self.portfolio(listing, |engine, listed| Ok(rival(engine, listed)?.map(Some)))?;
        let Some(mut optimum) = found else { return Ok(None) };
        if self.is_merging() && optimum.extent >= Wanted::AnyRun {
            let run = optimum.run.map(|run| self.real_path(&run)).transpose()?;
            optimum = Optimum { extent: Wanted::AnyRun, run, ..Optimum::of_cost(optimum.cost) };
        }
        optimum.run.take_if(|_| optimum.extent < Wanted::AnyRun);
        Ok(Some(optimum))
    }

    /// Of a sweep, or of a graph without scores or players. It uses no estimate, and any run that it gives is the first.
    fn optimum_in_layers(&self, aim: Aim, wanted: Wanted) -> Attempt<Option<Optimum>> {
        let wanted = if wanted <= Wanted::Cost { Wanted::Cost } else { Wanted::Ties };
        if self.space.schedule.is_some() {
            sweep::optimum(self, aim, wanted, None)
        } else {
            shortest::optimum(self, wanted)
        }
    }

    fn prove_optimum(&self, incumbent: &Incumbent, wanted: Wanted, known: Option<i64>) -> Attempt<Option<Optimum>> {
        let aim = incumbent.aim;
        if self.may_use(Method::WideningBeam) {
            Widening::new(self).finish(self, incumbent)?;
            return Ok(incumbent.as_optimum(Wanted::AnyRun));
        }
        if self.space.schedule.is_some() {
            return sweep::optimum(self, aim, wanted, known);
        }
        if [Method::AStar, Method::Dijkstra, Method::BreadthFirst].into_iter().any(|method| self.may_use(method)) {
            match search::optimum(self, incumbent, wanted) {
                Err(Halt::Refused(Refusal::ScoreOverflow)) if self.may_use(Method::StoredGraph) => {
                    self.observer.abandoned(Method::AStar, "a cost has overflowed");
                }
                result => return result,
            }
        }
        whole::optimum(self, aim, wanted)
    }

    /// One pass that keeps this many states of each layer.
    pub fn beam(&self, aim: Aim, width: usize) -> Attempt<Glimpse> {
        let incumbent = Incumbent::new(self, aim);
        Beam::new(self, &incumbent, width)?.pass(usize::MAX)?;
        let bound = Some(incumbent.bound().min(incumbent.cost())).filter(|bound| ![NO_BOUND, NO_RUN].contains(bound));
        Ok(Glimpse { best: incumbent.as_optimum(Wanted::AnyRun), bound, is_proved: incumbent.is_proved() })
    }
}
