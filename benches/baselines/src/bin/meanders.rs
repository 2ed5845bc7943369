//! Counts closed meanders with 2n crossings (OEIS A005315), along the road.
//! The loose ends are brackets, a bit each from the bottom up, under a leading one.

use baselines::{Map, require, sizes};

/// The other end of the piece that has this one.
fn partner(ends: u64, end: u32) -> u32 {
    let sign = |at: u32| if ends >> at & 1 == 1 { 1 } else { -1 };
    let (mut other, mut depth) = (end, sign(end));
    while depth != 0 {
        other = other.wrapping_add_signed(sign(end));
        depth += sign(other);
    }
    other
}

/// Joins the ends on either side of the road.
fn joined(mut ends: u64, below: u32) -> u64 {
    match ends >> (below - 1) & 3 {
        0b11 => ends |= 1 << partner(ends, below),
        0b00 => ends &= !(1 << partner(ends, below - 1)),
        _ => {}
    }
    ends & ((1 << (below - 1)) - 1) | ends >> (below + 1) << (below - 1)
}

fn main() {
    let [n] = sizes("meanders n");
    require((1..=26).contains(&n), "n must be from 1 to 26");
    let mut layer: Map<u64, u128> = Map::default();
    layer.insert(1 << 8, 1);
    for left in (0..2 * n as u32).rev() {
        let mut next: Map<u64, u128> = Map::default();
        for (&state, &ways) in &layer {
            let (ends, below) = (state >> 8, state as u32 & 255);
            let mut reach = |ends: u64, below: u32| {
                if below.max(ends.ilog2() - below) <= left {
                    *next.entry(ends << 8 | u64::from(below)).or_default() += ways;
                }
            };
            reach(ends & ((1 << below) - 1) | (ends >> below << 2 | 1) << below, below + 1);
            let has_above = below < ends.ilog2();
            if has_above {
                reach(ends, below + 1);
            }
            if below > 0 {
                reach(ends, below - 1);
            }
            if below > 0 && has_above && (left == 0 || ends >> (below - 1) & 3 != 0b01) {
                reach(joined(ends, below), below - 1);
            }
        }
        layer = next;
    }
    println!("{}", layer.values().sum::<u128>());
}
