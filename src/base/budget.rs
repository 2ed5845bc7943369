//! The memory that a run may hold, measured as what the whole process has resident.

use super::system::{release_free_memory, resident_memory};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub struct Budget {
    limit: AtomicU64,
    peak: AtomicU64,
}

impl Budget {
    pub fn unlimited() -> Budget {
        Budget { limit: AtomicU64::new(u64::MAX), peak: AtomicU64::new(0) }
    }

    pub fn limit(&self) -> u64 {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, bytes: u64) {
        self.limit.store(bytes, Relaxed);
    }

    /// The bytes in use now.
    pub fn measure(&self) -> u64 {
        let now = resident_memory();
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
