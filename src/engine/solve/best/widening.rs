//! Passes of a beam that get ever wider: until one is exact, or in turns beside another search.

use super::beam::Beam;
use super::incumbent::{Incumbent, NO_RUN};
use crate::base::usage::Technique;
use crate::contract::Attempt;
use crate::engine::flow::Engine;

pub struct Widening {
    width: usize,
    /// States kept by all passes, and by the latest.
    spent: usize,
    latest: usize,
}

impl Widening {
    pub fn new(engine: &Engine) -> Widening {
        Widening { width: engine.tuning.beam, spent: 0, latest: 0 }
    }

    /// Makes passes until one is exact.
    pub fn finish(mut self, engine: &Engine, incumbent: &Incumbent) -> Attempt<()> {
        while !incumbent.is_proved() {
            let before = incumbent.cost();
            Beam::new(engine, incumbent, self.width)?.pass(usize::MAX)?;
            // Once the run is the best, only an exact pass is of use.
            let has_stalled = before == incumbent.cost() && before != NO_RUN;
            self.width = self.width.saturating_mul(if has_stalled { 8 } else { 4 });
        }
        Ok(())
    }

    /// Makes those passes that are likely to keep the states of all within `allowance`.
    pub fn resume(&mut self, engine: &Engine, incumbent: &Incumbent, allowance: usize) -> Attempt<()> {
        while !incumbent.is_proved() && self.spent + 2 * self.latest <= allowance {
            let before = incumbent.cost();
            self.latest = Beam::new(engine, incumbent, self.width)?.pass(2 * allowance)?.max(1);
            self.spent += self.latest;
            engine.usage.add(Technique::SideBeam, (incumbent.cost() < before).into());
            if self.latest <= 2 * allowance {
                self.width = self.width.saturating_mul(4);
            }
        }
        Ok(())
    }
}
