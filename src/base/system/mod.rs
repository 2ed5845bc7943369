//! What the system says of memory, address space and time.
//!
//! An operating system and a browser have little in common, so each has a file with the same items. Here is what is built on those.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod cgroup;
#[cfg(not(target_family = "wasm"))]
mod os;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use os::*;

#[cfg(not(target_family = "wasm"))]
use super::diagnostic::{Outcome, limit};
use super::limits;

const PREPARED_HEAP: usize = 24 << 20;

/// The memory limit when none is given, if this much of what the process holds is not to be counted.
pub fn default_memory_limit(ignored: u64) -> u64 {
    (available_memory().saturating_sub(ignored) / 10 * 8).min(address_space_share())
}

/// Hands freed memory back to the system, so that it no longer counts against the limit.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, and may be called from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// From now on, no thread keeps much more than this of what it has freed. glibc would let each keep up to 64 MB at the
/// top of its heap, where [`release_free_memory`] doesn't reach.
pub fn cap_free_memory(_bytes: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let most = _bytes.clamp(1 << 17, 1 << 25) as libc::c_int;
        // Setting either stops the other from adapting, so both are set.
        for setting in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
            // SAFETY: `mallopt` takes no pointer, and these two only tune what later calls of the allocator keep.
            unsafe { libc::mallopt(setting, most) };
        }
    }
}

/// Applies that cap to what this thread keeps already. glibc looks at a heap's top when 64 kB or more of it are freed.
pub fn trim_own_heap() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(3 << 15)));
}

/// Has this thread's heap made ready to grow at one stroke, and in huge pages. glibc would ask the system for each few pages, and
/// the other threads' new pages wait for that. Freeing a mapped block makes it take the next of that size from the heap.
pub fn prepare_own_heap() {
    for _ in 0..2 {
        let block = std::hint::black_box(Vec::<u8>::with_capacity(PREPARED_HEAP));
        prefer_huge_pages(block.as_ptr(), block.capacity());
    }
}

/// Asks for an array that is read here and there to be kept in pages of megabytes, whose addresses are found sooner.
pub fn prefer_huge_pages<T>(_start: *const T, _length: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        // SAFETY: `sysconf` takes no pointer.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.max(1) as usize;
        let bytes = _length * size_of::<T>();
        // Advice on all of an allocation's pages keeps its mapping in one piece, so that it can still grow.
        let first = _start.cast_mut().map_addr(|address| address / page * page);
        if bytes >= 2 * HUGE_PAGE {
            // SAFETY: this advice changes no memory and no right to it, whatever the range.
            unsafe { libc::madvise(first.cast(), _start.addr() % page + bytes, libc::MADV_HUGEPAGE) };
        }
    }
}

/// The lesser of `ulimit -v` and `ulimit -d`.
fn address_space() -> u64 {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit};
        let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
        limits.into_iter().flatten().min().unwrap_or(u64::MAX)
    }
    #[cfg(not(unix))]
    u64::MAX
}

/// What the stack, the data and the threads may each take of the address space. The rest is left for
/// the room that buffers keep to grow into.
pub fn address_space_share() -> u64 {
    address_space() / 5
}

/// Refuses an address space so small that an allocation would fail before a limit could be reported.
#[cfg(not(target_family = "wasm"))]
pub fn check_address_space() -> Outcome<()> {
    let allowed = address_space();
    let least = limits::LEAST_ADDRESS_SPACE;
    if allowed >= least {
        return Ok(());
    }
    let message = format!("`ulimit` allows {}, and Trellis needs {}", show_bytes(allowed), show_bytes(least));
    Err(limit(message).help("raise `ulimit -v` and `ulimit -d`; `--memory` limits the memory really in use"))
}

/// A stack on which a thread can run an evaluator, or else one for native code alone, if address space is short.
pub fn worker_stack_bytes(threads: usize) -> usize {
    let deep = 2 * limits::STACK_RESERVE;
    let has_room = (deep as u64 + limits::THREAD_BYTES).saturating_mul(threads as u64) <= address_space_share();
    if has_room && usize::BITS >= 64 { deep } else { 2 * limits::LEAST_STACK_BYTES }
}

/// As many of the `wanted` threads as the address space has room for.
#[cfg(not(target_family = "wasm"))]
pub fn affordable_threads(wanted: usize) -> usize {
    usize::try_from(1 + address_space_share() / limits::THREAD_BYTES).map_or(wanted, |most| wanted.min(most))
}

pub fn show_bytes(bytes: u64) -> String {
    match bytes {
        0..1_000_000 => format!("{} kB", bytes / 1000),
        1_000_000..1_000_000_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
