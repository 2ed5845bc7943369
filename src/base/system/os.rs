//! The services of an operating system.

use super::cgroup;

pub use fs4::available_space as free_disk_space;
pub use stacker::{maybe_grow as with_stack, remaining_stack};
pub use std::time::Instant;

/// Runs one level of a recursion that a program may take as deep as it likes. The session's thread has the stack for that.
#[inline(always)]
pub fn nested<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Bytes whose pages take memory only once they are written.
pub type Pages = memmap2::MmapMut;

pub fn zeroed_pages(bytes: usize) -> Option<Pages> {
    Pages::map_anon(bytes).ok()
}

pub fn fill_at_random(bytes: &mut [u8]) -> std::io::Result<()> {
    getrandom::fill(bytes).map_err(|error| std::io::Error::other(error.to_string()))
}

pub fn resident_memory() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// What the machine has free, or what a container allows if that is less.
pub fn available_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    // On macOS `available_memory` counts the pages that are in active use, so it can't serve.
    let machine = system.total_memory().saturating_sub(system.used_memory()).saturating_add(resident_memory());
    let own = sysinfo::get_current_pid().ok().and_then(|id| {
        let nothing = sysinfo::ProcessRefreshKind::nothing().without_tasks();
        _ = system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[id]), false, nothing);
        system.process(id)?.cgroup_limits()
    });
    let container = own.or_else(|| system.cgroup_limits()).map_or(u64::MAX, |limits| limits.total_memory);
    let group = cgroup::room(resident_memory()).unwrap_or(u64::MAX);
    if system.total_memory() == 0 { u64::MAX } else { machine.min(container).min(group) }
}

/// What tells a running process of this machine from all others, past and present, that have had its number.
pub fn process_name(process: u32) -> Option<String> {
    let mut system = sysinfo::System::new().ok()?;
    let id = sysinfo::Pid::from_u32(process);
    let nothing = sysinfo::ProcessRefreshKind::nothing().without_tasks();
    _ = system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[id]), false, nothing);
    let running = system.process(id).filter(|found| found.status() != sysinfo::ProcessStatus::Zombie)?;
    Some(format!("on {} since {}", sysinfo::System::host_name().ok()?, running.start_time()))
}
