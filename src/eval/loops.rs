//! Loops.

use super::patterns::bind;
use super::walk::{Course, Stride, endless_loop};
use super::{Evaluator, Exit, Flow, Frame};
use crate::base::limits;
use crate::ir::{Expr, Pattern};
use crate::value::{NOTHING, Value};

impl Evaluator {
    /// Runs a loop's body, and tells whether to go on.
    #[inline(always)]
    fn round(&self, body: &Expr, frame: &mut Frame) -> Flow<bool> {
        self.watch.check()?;
        self.fuel.spend(1)?;
        match self.eval(body, frame) {
            Ok(_) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(exit) => Err(exit),
        }
    }

    #[inline(never)]
    pub(super) fn for_loop(
        &self,
        whole: &Expr,
        pattern: &Pattern,
        parts: &[Expr; 2],
        frame: &mut Frame,
    ) -> Flow<Value> {
        let [values, body] = parts;
        let mut walk = self.walk(values, frame)?;
        let mut hot_at = self.hot_at(frame);
        loop {
            if hot_at.take_if(|reading| self.fuel.reading() >= *reading).is_some() {
                self.share_rounds(whole, &mut walk, frame)?;
                if let Some(rest) = walk.course(values, self).map_err(|error| error.at(values.span))?
                    && self.finish_natively(whole, rest, frame).map_err(|exit| exit.at(values))?
                {
                    break;
                }
            }
            let Some(item) = walk.next(self).map_err(|error| error.at(values.span))? else { break };
            bind(pattern, item, frame).map_err(|error| error.at(values.span))?;
            if !self.round(body, frame).map_err(|exit| exit.at(values))? {
                break;
            }
        }
        Ok(NOTHING)
    }

    pub(super) fn while_loop(&self, whole: &Expr, parts: &[Expr; 2], frame: &mut Frame) -> Flow<()> {
        let [condition, body] = parts;
        let mut hot_at = self.hot_at(frame);
        for allowed in (1..=limits::WHILE_ROUNDS).rev() {
            if hot_at.take_if(|reading| self.fuel.reading() >= *reading).is_some()
                && self.finish_natively(whole, Course { stride: Stride::below(allowed), items: None }, frame)?
            {
                return Ok(());
            }
            if !self.eval(condition, frame)?.is_true() || !self.round(body, frame)? {
                return Ok(());
            }
        }
        Err(endless_loop().into())
    }
}
