//! The values that a pull has worked out so far.

use crate::contract::Halt;
use crate::engine::store::{Fan, Link, Rule, prefetch};

/// Why a pull has no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Snag {
    Cycle,
    /// The rule gave some state no value.
    Unfit,
}

pub enum Stop {
    Snag(Snag),
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for Stop {
    fn from(halt: T) -> Stop {
        Stop::Halt(halt.into())
    }
}

/// A bit for each state.
pub struct Flags(Vec<u64>);

impl Flags {
    pub fn new(states: usize) -> Flags {
        Flags(vec![0; states.div_ceil(64)])
    }

    #[inline(always)]
    pub fn has(&self, node: usize) -> bool {
        self.0[node / 64] >> (node % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn set(&mut self, node: usize) {
        self.0[node / 64] |= 1 << (node % 64);
    }
}

pub struct Values<'a, R: Rule> {
    pub rule: &'a R,
    pub values: Vec<R::Value>,
    pub known: Flags,
}

impl<R: Rule> Values<'_, R> {
    /// Brings these states' values into the cache, with no wait for each.
    #[inline(always)]
    pub fn fetch(&self, targets: &[Link]) {
        targets.iter().filter_map(|target| target.get()).for_each(|node| prefetch(&self.values, node));
    }

    #[inline(always)]
    pub fn awaits(&self, own: Link, target: Link) -> bool {
        target.get().is_some_and(|node| !self.known.has(node)) && !(R::SOLVES_LOOPS && target == own)
    }

    #[inline(always)]
    pub fn is_ready(&self, fan: Fan) -> bool {
        !fan.targets.iter().any(|&target| self.awaits(fan.node, target))
    }

    #[inline(always)]
    pub fn set(&mut self, node: usize, value: Option<R::Value>) -> Result<(), Stop> {
        self.values[node] = value.ok_or(Stop::Snag(Snag::Unfit))?;
        self.known.set(node);
        Ok(())
    }
}
