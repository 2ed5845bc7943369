//! The memory that Linux's control groups, of version 2, leave to this process.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The least that any group around the process has left, for a process that holds `own_bytes` of it already.
/// Past `memory.max` a process is killed, and past `memory.high` it is slowed to a crawl.
pub fn room(own_bytes: u64) -> Option<u64> {
    let (top, group) = own_group()?;
    let room_in = |group: &Path| {
        let number = |file: &str| read_to_string(group.join(file)).ok()?.trim().parse::<u64>().ok();
        let limit = ["memory.max", "memory.high"].into_iter().filter_map(number).min()?;
        // Unlike cached files, anonymous memory can't be taken back from the other processes.
        let counts = read_to_string(group.join("memory.stat")).unwrap_or_default();
        let anonymous = counts.lines().find_map(|line| line.strip_prefix("anon ")?.parse::<u64>().ok());
        Some(limit.saturating_sub(anonymous.unwrap_or(0).saturating_sub(own_bytes)))
    };
    group.ancestors().filter_map(|group| room_in(&top.join(group))).min()
}

/// Where the groups are mounted, and the path from there to that of this process.
fn own_group() -> Option<(PathBuf, PathBuf)> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let own = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::"))?);
    read_to_string("/proc/self/mountinfo").ok()?.lines().filter(|line| line.contains(" - cgroup2 ")).find_map(|line| {
        let [_, _, _, root, top, ..] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((top.into(), own.strip_prefix(root).ok()?.into()))
    })
}
