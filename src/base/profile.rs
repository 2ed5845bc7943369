//! Where in the source the time goes. The working thread says where it is, and the waiting one samples that.

use super::locks::locked;
use super::source::Span;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The start of a span, which is all that is kept of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot(u32);

impl Spot {
    /// No text is so long.
    const NOWHERE: Spot = Spot(u32::MAX);

    pub fn of(span: Span) -> Spot {
        Spot(span.start)
    }

    pub fn span(self) -> Span {
        Span { start: self.0, end: self.0 }
    }

    /// What machine code writes for it.
    pub fn bits(self) -> u32 {
        self.0
    }
}

/// It is written all the time, so it shares no line of the cache with what other threads read.
#[repr(align(128))]
pub struct Profile {
    current: AtomicU32,
    spent: Mutex<BTreeMap<Spot, Duration>>,
}

impl Profile {
    pub fn new() -> Profile {
        Profile { current: AtomicU32::new(Spot::NOWHERE.0), spent: Mutex::default() }
    }

    #[inline(always)]
    pub fn go_to(&self, spot: Spot) {
        self.current.store(spot.0, Relaxed);
    }

    /// Goes to `spot` for the length of `work`.
    #[inline(always)]
    pub fn visit<T>(&self, spot: Spot, work: impl FnOnce() -> T) -> T {
        let outer = self.current.load(Relaxed);
        self.go_to(spot);
        let result = work();
        self.current.store(outer, Relaxed);
        result
    }

    /// Where machine code writes its spot.
    pub fn address(&self) -> i64 {
        self.current.as_ptr() as i64
    }

    /// Puts the time since the last sample down to the current spot.
    pub fn sample(&self, time: Duration) {
        let spot = Spot(self.current.load(Relaxed));
        if spot != Spot::NOWHERE {
            *locked(&self.spent).entry(spot).or_default() += time;
        }
    }

    pub fn take(&self) -> BTreeMap<Spot, Duration> {
        std::mem::take(&mut locked(&self.spent))
    }
}
