//! The set of the states that a search has found: a hashed table, and once they are dense a bit for each key.

use super::Engine;
use super::drive::Stretch;
use super::growing::{Growing, PerKey};
use crate::base::diagnostic::Outcome;
use crate::base::tuning::Tuning;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::store::Numbering;
use crate::engine::store::algebra::Presence;

/// Threads sift the edges of this many batches at a time, against the states that were known before them.
const SIFTED_BATCHES: usize = 128;

pub struct Seen {
    form: Form,
    len: usize,
    edges: Edges,
}

enum Form {
    Hashed(Growing),
    Bits(Vec<u32>),
}

#[inline(always)]
fn has(bits: &[u32], key: u64) -> bool {
    bits[key as usize / 32] >> (key % 32) & 1 == 1
}

#[inline(always)]
fn add(bits: &mut [u32], key: u64, fresh: &mut Vec<u64>) {
    if !has(bits, key) {
        bits[key as usize / 32] |= 1 << (key % 32);
        fresh.push(key);
    }
}

impl Seen {
    /// Has only the start.
    pub fn new(start: &[u64]) -> Seen {
        Seen { form: Form::Hashed(Growing::new(start)), len: 1, edges: Edges::default() }
    }

    /// Has these different keys of one word.
    pub fn of_keys(keys: &[u64], tuning: &Tuning) -> Seen {
        let mut growing = Growing::new(&[0]);
        growing.table.reset(1, 0, keys.len(), tuning);
        keys.chunks(1).for_each(|key| growing.table.add_distinct(key));
        growing.table.newcomers();
        Seen { form: Form::Hashed(growing), len: keys.len(), edges: Edges::default() }
    }

    /// All the keys, if they are hashed and some of the first of these sources have an edge back to one.
    pub fn keys_if_revisited(&mut self, engine: &Engine, sources: Keys) -> Option<Vec<Keys<'_>>> {
        let Form::Hashed(Growing { table, .. }) = &mut self.form else { return None };
        // The search will meet any mistake again.
        engine.expand_batch(Task::Moves, sources.batches(engine.tuning.batch).next()?, &mut self.edges).ok()?;
        table.index_all(engine.workers);
        self.edges.targets(sources.stride).any(|key| table.find(key).is_some()).then(|| table.slices())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds the successors of `sources`, and replaces `fresh` with the keys of those that are new.
    pub fn push(&mut self, engine: &Engine, sources: Keys, fresh: &mut Vec<u64>) -> Attempt<()> {
        let width = sources.stride;
        fresh.clear();
        self.become_bits_if_dense(engine)?;
        match &mut self.form {
            Form::Hashed(growing) => {
                if growing.scatters(engine, self.len, sources.len()) {
                    let Growing { table, workspace, .. } = growing;
                    engine.spread(Task::Moves, &[sources], table, &Presence, workspace, None)?;
                    let newcomers = table.newcomers();
                    engine.watch.charge(newcomers.iter().map(|keys| size_of_val(keys.words)).sum())?;
                    newcomers.iter().for_each(|keys| fresh.extend(keys.words));
                } else {
                    engine.expand_in_order(Task::Moves, sources, &mut self.edges, |_, edges| {
                        growing.table.touch(&edges.keys, width);
                        for key in edges.targets(width) {
                            if growing.table.insert(key).1 {
                                fresh.extend_from_slice(key);
                            }
                        }
                        Ok(())
                    })?;
                }
            }
            Form::Bits(bits) if engine.is_shared(sources.len()) => sift(engine, sources, bits, fresh)?,
            Form::Bits(bits) => engine.expand_in_order(Task::Moves, sources, &mut self.edges, |_, edges| {
                edges.targets(1).for_each(|key| add(bits, key[0], fresh));
                Ok(())
            })?,
        }
        self.len += fresh.len() / width;
        Ok(())
    }

    #[inline]
    fn become_bits_if_dense(&mut self, engine: &Engine) -> Outcome<()> {
        if let Form::Hashed(growing) = &self.form
            && let Some(mut bits) = engine.array_if_dense(self.len, PerKey::Bit)?
        {
            growing.table.records().for_each(|key| bits[key[0] as usize / 32] |= 1 << (key[0] % 32));
            self.form = Form::Bits(bits);
        }
        Ok(())
    }

    pub fn into_numbering(self, engine: &Engine) -> Attempt<Numbering> {
        Ok(match self.form {
            Form::Hashed(growing) => Numbering::of_table(growing.table, engine.workers)?,
            Form::Bits(bits) => {
                engine.watch.charge(2 * size_of_val(&*bits))?;
                Numbering::of_bits(&bits)?
            }
        })
    }
}

/// Threads only read the bits. What they let through is added in order, just as one thread would add it.
fn sift(engine: &Engine, sources: Keys, bits: &mut [u32], fresh: &mut Vec<u64>) -> Outcome<()> {
    let mut stretches: Vec<Stretch<Vec<u64>>> = Vec::new();
    for round in engine.batches(&[sources]).chunks(SIFTED_BATCHES) {
        engine.drive(Task::Moves, round, &mut stretches, |unseen, _, edges| {
            unseen.extend(edges.targets(1).map(|key| key[0]).filter(|&key| !has(bits, key)));
        })?;
        for stretch in &mut stretches {
            stretch.output.drain(..).for_each(|key| add(bits, key, fresh));
        }
    }
    Ok(())
}
