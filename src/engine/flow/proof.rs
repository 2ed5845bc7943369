//! Proves a symmetry on every state that it is used for.
//!
//! A state that is kept stands for its *orbit*: itself and all its images. Three things are checked as it is met:
//!
//! 1. All states of the orbit are judged alike.
//! 2. Their edges pair off: the same scores and chances, into the same orbits.
//! 3. Each target has the same orbit as the state that is kept for it.
//!
//! By induction, every state that a run can reach is then in the orbit of a kept one with the same future. This is a
//! bisimulation. Sets are compared by sums of 64-bit hashes.

use super::orbit::{Orbits, Symmetry};
use crate::contract::{Chance, Edges, Keys, Task};
use dashu_base::Gcd;
use std::ops::Range;

/// A state and an image of it that fail one of the checks.
#[derive(Clone)]
pub struct Flaw {
    pub kind: FlawKind,
    pub state: Vec<u64>,
    pub image: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FlawKind {
    JudgedApart,
    /// Their edges for this task don't pair off. Their futures may be the same even so.
    Unpaired(Task),
    /// The state is not an image of its image.
    OneWay,
}

/// Why a check came to no end.
pub enum Unproved {
    /// The code for some task gave up, or failed.
    GivenUp,
    Flawed(Flaw),
}

/// Does any task on states as they are, and tells whether it could.
pub type Run<'r> = &'r mut dyn FnMut(Task, Keys, &mut Edges) -> bool;

/// The buffers of the checks.
#[derive(Default)]
pub struct Prover {
    of_sources: Orbits,
    of_targets: Orbits,
    of_kept: Orbits,
    sources: Vec<u64>,
    /// For each element in turn, the hash of what it makes of each of the latest targets.
    prints: Vec<u64>,
    /// For each of them, the sum of those hashes and its own, which names its orbit.
    orbit_names: Vec<u64>,
    sums: Vec<u64>,
    theirs: Edges,
}

/// The finaliser of SplitMix64.
#[inline(always)]
fn mix(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ word >> 31
}

#[inline(always)]
pub fn print_of(key: &[u64]) -> u64 {
    key.iter().fold(0x9E37_79B9_7F4A_7C15, |print: u64, word| mix(print ^ word))
}

/// Adds the hash of each key to its sum.
#[inline]
fn add_prints(sums: &mut [u64], keys: Keys, width: usize) {
    sums.iter_mut().zip(keys.records()).for_each(|(sum, key)| *sum = sum.wrapping_add(print_of(&key[..width])));
}

/// A hash of one state's edges that ignores their order, from a hash of each edge's target.
#[inline(always)]
pub fn outline(edges: &Edges, own: Range<usize>, mut target: impl FnMut(usize) -> u64) -> u64 {
    let mut scored = |edge: usize| match edges.scores.get(edge) {
        Some(&score) => mix(target(edge).wrapping_add(score as u64)),
        None => target(edge),
    };
    if edges.chances.is_empty() {
        return own.fold(0, |sum, edge| sum.wrapping_add(scored(edge)));
    }
    // An action is a certain edge, or one that opens a roll with the outcomes after it.
    let mut sum = 0u64;
    let mut action = None;
    for edge in own {
        let chance = edges.chances[edge].unpack();
        if matches!(chance, Chance::Certain | Chance::OpensRoll) {
            sum = sum.wrapping_add(action.replace(1).map_or(0, mix));
        }
        let (numerator, denominator) = match chance {
            Chance::OpensRoll => continue,
            Chance::Certain => (1, 1),
            Chance::Long(number) => (number as u64, 0),
            Chance::Fraction { numerator, denominator } => {
                let common = (numerator as u64).gcd(denominator as u64);
                (numerator as u64 / common, denominator as u64 / common)
            }
        };
        action = action.map(|so_far| so_far.wrapping_add(print_of(&[scored(edge), numerator, denominator])));
    }
    sum.wrapping_add(action.map_or(0, mix))
}

fn flaw(kind: FlawKind, state: &[u64], image: &[u64]) -> Unproved {
    Unproved::Flawed(Flaw { kind, state: state.to_vec(), image: image[..state.len()].to_vec() })
}

fn fill(symmetry: &Symmetry, states: Keys, orbits: &mut Orbits, run: Run) -> Result<(), Unproved> {
    symmetry.fill(states, orbits, |keys, images| run(Task::Images, keys, images)).then_some(()).ok_or(Unproved::GivenUp)
}

/// Replaces `names` with that of each state's orbit.
fn name_orbits(symmetry: &Symmetry, states: Keys, orbits: &Orbits, names: &mut Vec<u64>) {
    names.clear();
    names.extend(states.records().map(print_of));
    symmetry.images(orbits, states).for_each(|images| add_prints(names, images, states.stride));
}

impl Prover {
    /// Replaces each target with the least of its orbit, and makes the third check.
    pub fn represent(
        &mut self,
        symmetry: &Symmetry,
        words: &mut [u64],
        width: usize,
        run: Run,
    ) -> Result<(), Unproved> {
        let targets = Keys { words, stride: width };
        fill(symmetry, targets, &mut self.of_targets, run)?;
        self.prints.clear();
        self.orbit_names.clear();
        self.orbit_names.extend(targets.records().map(print_of));
        for images in symmetry.images(&self.of_targets, targets) {
            let first = self.prints.len();
            self.prints.extend(images.records().map(|image| print_of(&image[..width])));
            let names = self.orbit_names.iter_mut().zip(&self.prints[first..]);
            names.for_each(|(name, print)| *name = name.wrapping_add(*print));
        }
        self.sources.clear();
        self.sources.extend_from_slice(words);
        symmetry.keep_least(words, width, &self.of_targets);

        let kept = Keys { words, stride: width };
        fill(symmetry, kept, &mut self.of_kept, run)?;
        name_orbits(symmetry, kept, &self.of_kept, &mut self.sums);
        match self.sums.iter().zip(&self.orbit_names).position(|(own, theirs)| own != theirs) {
            Some(place) => Err(flaw(FlawKind::OneWay, &self.sources[place * width..][..width], kept.record(place))),
            None => Ok(()),
        }
    }

    /// The same with no check, for targets that have had it.
    pub fn represent_again(
        &mut self,
        symmetry: &Symmetry,
        words: &mut [u64],
        width: usize,
        run: Run,
    ) -> Result<(), Unproved> {
        fill(symmetry, Keys { words, stride: width }, &mut self.of_targets, run)?;
        symmetry.keep_least(words, width, &self.of_targets);
        Ok(())
    }

    /// The second check. The targets of `edges`, which are those of `states`, must be the latest to be represented.
    pub fn check_edges(
        &mut self,
        symmetry: &Symmetry,
        task: Task,
        (states, width): (Keys, usize),
        edges: &Edges,
        run: Run,
    ) -> Result<(), Unproved> {
        let Prover { of_sources, of_kept, sources, prints, orbit_names, sums, theirs, .. } = self;
        sources.clear();
        states.records().for_each(|record| sources.extend_from_slice(&record[..width]));
        let states = Keys { words: sources, stride: width };
        fill(symmetry, states, of_sources, run)?;
        for (element, images) in symmetry.images(of_sources, states).enumerate() {
            if !run(task, images, theirs) {
                return Err(Unproved::GivenUp);
            }
            let prints = &prints[element * edges.sources.len()..];
            let targets = Keys { words: &theirs.keys, stride: width };
            let mut has_names = false;
            for (place, (own, other)) in edges.by_source(states.len()).zip(theirs.by_source(states.len())).enumerate() {
                // Nearly always, the image's targets are the same image of the state's.
                let state = states.record(place);
                let image = &images.record(place)[..width];
                let of_image = outline(theirs, other.clone(), |edge| print_of(targets.record(edge)));
                if of_image == outline(edges, own.clone(), |edge| prints[edge]) || state == image {
                    continue;
                }
                if !std::mem::replace(&mut has_names, true) {
                    let mut words = theirs.keys.clone();
                    fill_markers(&mut words, width, theirs, images);
                    let targets = Keys { words: &words, stride: width };
                    fill(symmetry, targets, of_kept, run)?;
                    name_orbits(symmetry, targets, of_kept, sums);
                }
                if outline(theirs, other, |edge| mix(sums[edge])) != outline(edges, own, |edge| mix(orbit_names[edge]))
                {
                    return Err(flaw(FlawKind::Unpaired(task), state, image));
                }
            }
        }
        Ok(())
    }

    /// The first check, given the states' own verdicts.
    pub fn check_verdicts(
        &mut self,
        symmetry: &Symmetry,
        task: Task,
        (states, width): (Keys, usize),
        verdicts: &[i64],
        run: Run,
    ) -> Result<(), Unproved> {
        let mut sources = std::mem::take(&mut self.sources);
        sources.clear();
        states.records().for_each(|record| sources.extend_from_slice(&record[..width]));
        let states = Keys { words: &sources, stride: width };
        fill(symmetry, states, &mut self.of_targets, run)?;
        self.check_verdicts_of_targets(symmetry, task, states, verdicts, run)?;
        self.sources = sources;
        Ok(())
    }

    /// The same for the latest targets to be represented, as they were before that.
    pub fn check_verdicts_of_targets(
        &mut self,
        symmetry: &Symmetry,
        task: Task,
        states: Keys,
        verdicts: &[i64],
        run: Run,
    ) -> Result<(), Unproved> {
        for images in symmetry.images(&self.of_targets, states) {
            if !run(task, images, &mut self.theirs) {
                return Err(Unproved::GivenUp);
            }
            if let Some(place) = self.theirs.scores.iter().zip(verdicts).position(|(theirs, own)| theirs != own) {
                return Err(flaw(FlawKind::JudgedApart, states.record(place), images.record(place)));
            }
        }
        Ok(())
    }
}

/// An edge that only opens a roll has no state in its key. This gives it that of its source.
pub fn fill_markers(words: &mut [u64], width: usize, edges: &Edges, sources: Keys) {
    for edge in (0..edges.chances.len()).filter(|&edge| !edges.leads_on(edge)) {
        words[edge * width..][..width].copy_from_slice(&sources.record(edges.sources[edge] as usize)[..width]);
    }
}
