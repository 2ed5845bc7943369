//! The memory that a run may hold, measured as what the whole process has resident.

use super::system::{release_free_memory, resident_memory};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub struct Budget {
    allowed: AtomicU64,
    /// Whether an eighth is held back, so that work which fills the rest can still be given up and done another way.
    has_reserve: AtomicBool,
    /// What belongs to a host program.
    ignored: AtomicU64,
    peak: AtomicU64,
}

impl Budget {
    pub fn unlimited() -> Budget {
        Budget {
            allowed: AtomicU64::new(u64::MAX),
            has_reserve: AtomicBool::new(false),
            ignored: AtomicU64::new(0),
            peak: AtomicU64::new(0),
        }
    }

    /// The limit as the user gave it.
    pub fn allowed(&self) -> u64 {
        self.allowed.load(Relaxed)
    }

    pub fn allow(&self, bytes: u64) {
        self.allowed.store(bytes, Relaxed);
    }

    pub fn ignore(&self, bytes: u64) {
        self.ignored.store(bytes, Relaxed);
    }

    /// What the work in hand may fill.
    pub fn limit(&self) -> u64 {
        self.allowed() - if self.has_reserve.load(Relaxed) { self.allowed() / 8 } else { 0 }
    }

    pub(super) fn keep_reserve(&self, is_kept: bool) {
        self.has_reserve.store(is_kept, Relaxed);
    }

    /// The bytes in use now.
    pub fn measure(&self) -> u64 {
        let now = resident_memory().saturating_sub(self.ignored.load(Relaxed));
        self.peak.fetch_max(now, Relaxed);
        now
    }

    pub fn peak(&self) -> u64 {
        self.measure();
        self.peak.load(Relaxed)
    }

    /// Whether this many more bytes fit.
    pub fn has_room(&self, bytes: usize) -> bool {
        let fits = || self.measure().saturating_add(bytes as u64) <= self.limit();
        fits() || {
            release_free_memory();
            fits()
        }
    }
}
