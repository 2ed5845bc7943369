//! Calls in a host program whose memory is ignored. Only the whole process can be measured, so calls that overlap are
//! held to the sum of their limits, and to what the machine has.

use crate::base::watch::Watch;
use std::sync::{Arc, Mutex, TryLockError};

struct Stay {
    watch: Arc<Watch>,
    /// What the host held when the call began.
    host_bytes: u64,
    /// How much of the machine its own limit leaves.
    spare: u64,
    /// The most that the limits of the calls beside it have come to. What they took may outlast them.
    others: u64,
    process: u32,
}

static STAYS: Mutex<Vec<Stay>> = Mutex::new(Vec::new());

/// A call in progress.
pub struct Guest(Arc<Watch>);

/// In a forked child the lock may be held for ever, and then this does nothing.
fn with_stays<T>(work: impl FnOnce(&mut Vec<Stay>) -> T) -> Option<T> {
    const TRIES: usize = 1000;
    let lock = |_| match STAYS.try_lock() {
        Ok(stays) => Some(stays),
        Err(TryLockError::Poisoned(stays)) => Some(stays.into_inner()),
        Err(TryLockError::WouldBlock) => {
            std::thread::yield_now();
            None
        }
    };
    (0..TRIES).find_map(lock).map(|mut stays| work(&mut stays))
}

impl Guest {
    /// The watch must have its limit.
    pub fn arrive(watch: &Arc<Watch>, host_bytes: u64, machine: u64) -> Guest {
        let process = std::process::id();
        let spare = machine.saturating_sub(watch.budget.allowed());
        with_stays(|stays| {
            stays.retain(|stay| stay.process == process);
            stays.push(Stay { watch: watch.clone(), host_bytes, spare, others: 0, process });
            let all: u128 = stays.iter().map(|stay| u128::from(stay.watch.budget.allowed())).sum();
            for stay in stays {
                let others = u64::try_from(all - u128::from(stay.watch.budget.allowed())).unwrap_or(u64::MAX);
                stay.others = stay.others.max(others);
                stay.watch.budget.ignore(stay.host_bytes + stay.others.min(stay.spare));
            }
        });
        Guest(watch.clone())
    }

    pub fn was_alone(&self) -> bool {
        with_stays(|stays| stays.iter().any(|stay| Arc::ptr_eq(&stay.watch, &self.0) && stay.others == 0)) == Some(true)
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        with_stays(|stays| stays.retain(|stay| !Arc::ptr_eq(&stay.watch, &self.0)));
    }
}
