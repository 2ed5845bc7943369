//! Counts fixed polyominoes of n cells (OEIS A001168), cell by cell in each strip that they just fit.
//! Each column has four bits: 0 if it is empty, or 1 more than the first column that it is connected to.

use baselines::{Map, require, sizes};

const ONES: u64 = 0x111_1111_1111;
const PARTS: u64 = 15 * ONES;
const LEFT: u64 = 1 << 48;
const RIGHT: u64 = 1 << 49;
const SIZE: u32 = 50;

fn part(state: u64, col: usize) -> u64 {
    state >> (4 * col) & 15
}

/// The lowest bit of each column that has this label.
fn columns(state: u64, label: u64) -> u64 {
    let differs = state ^ (label * ONES);
    !(differs | differs >> 1 | differs >> 2 | differs >> 3) & ONES
}

fn renamed(state: u64, old: u64, new: u64) -> u64 {
    state ^ (columns(state, old) * (old ^ new))
}

fn filled(state: u64, col: usize, width: usize) -> u64 {
    let above = if part(state, col) > 0 { part(state, col) } else { col as u64 + 1 };
    let beside = if col > 0 && part(state, col - 1) > 0 { part(state, col - 1) } else { above };
    let sides = if col == 0 { LEFT } else { 0 } | if col == width - 1 { RIGHT } else { 0 };
    renamed(state | above << (4 * col) | sides, above.max(beside), above.min(beside)) + (1 << SIZE)
}

/// No part may be cut off.
fn emptied(state: u64, col: usize) -> Option<u64> {
    let (label, rest) = (part(state, col), state & !(15 << (4 * col)));
    let others = columns(rest, label);
    match label {
        0 => Some(state),
        _ => (others != 0).then(|| renamed(rest, label, u64::from(others.trailing_zeros() / 4 + 1))),
    }
}

fn in_strip(n: usize, width: usize) -> u64 {
    let mut layer: Map<u64, u64> = Map::default();
    layer.insert(0, 1);
    let mut total = 0;
    for rows in 1..=n - width + 1 {
        for col in 0..width {
            let mut next = Map::with_capacity_and_hasher(layer.len(), Default::default());
            for (&state, &ways) in &layer {
                let with_cell = (state >> SIZE < n as u64).then(|| filled(state, col, width));
                for state in [with_cell, emptied(state, col)].into_iter().flatten() {
                    *next.entry(state).or_default() += ways;
                }
            }
            layer = next;
        }
        layer.retain(|&state, &mut ways| {
            let (parts, size) = (state & PARTS, (state >> SIZE) as usize);
            if parts == 0 {
                return false;
            }
            let (first, last) = (parts.trailing_zeros() as usize / 4, parts.ilog2() as usize / 4);
            let to_left = if state & LEFT == 0 { first } else { 0 };
            let to_right = if state & RIGHT == 0 { width - 1 - last } else { 0 };
            let may_finish = size + to_left + to_right + width.saturating_sub(rows) <= n;
            if may_finish && size == n && renamed(parts, part(state, first), 0) == 0 {
                total += if rows > width { 2 * ways } else { ways };
            }
            may_finish && size < n
        });
    }
    total
}

fn main() {
    let [n] = sizes("polyominoes n");
    require((1..=22).contains(&n), "n must be from 1 to 22");
    println!("{}", (1..=n.div_ceil(2)).map(|width| in_strip(n, width)).sum::<u64>());
}
