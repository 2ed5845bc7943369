//! A finished set of states, each with a number from zero, by which its values are kept in plain lists.

use super::table::Table;
use super::{Link, Workers, with_best_instructions};
use crate::base::sizes::saturating_usize;
use crate::base::tuning::Tuning;
use crate::contract::{Edges, Keys, Refusal};

pub struct Numbering {
    len: usize,
    form: Form,
}

enum Form {
    /// A state's number is that of its shard's first, plus its place there.
    Hashed { table: Table, firsts: Vec<u32> },
    /// A state's number is how many have a lesser key. No key is stored, and none is hashed.
    Ranked(Vec<Block>),
}

/// A run of 32 keys.
#[derive(Clone, Copy)]
struct Block {
    /// A bit for each that is a state.
    members: u32,
    /// The number of states in earlier blocks.
    before: u32,
}

impl Block {
    #[inline(always)]
    fn number(self, key: u64) -> Option<usize> {
        let bit = 1 << (key % 32);
        (self.members & bit != 0).then(|| (self.before + (self.members & (bit - 1)).count_ones()) as usize)
    }
}

impl Numbering {
    /// The numbers are in the order of the table's records.
    pub fn of_table(mut table: Table, workers: &Workers) -> Result<Numbering, Refusal> {
        // Indexing such a table would shuffle its records.
        assert!(!table.is_in_key_order, "internal error: a table in the order of its keys is numbered");
        table.index_all(workers);
        let mut len = 0;
        let mut firsts = Vec::new();
        for keys in table.slices() {
            firsts.push(len as u32);
            len += keys.len();
        }
        Link::check_count(len)?;
        Ok(Numbering { len, form: Form::Hashed { table, firsts } })
    }

    /// Of distinct keys.
    pub fn of_keys(keys: Keys, workers: &Workers, tuning: &Tuning) -> Result<Numbering, Refusal> {
        let mut table = Table::with_room(keys.stride, 0, keys.len(), tuning);
        keys.records().for_each(|key| table.add_distinct(key));
        Numbering::of_table(table, workers)
    }

    /// From a bit for each key.
    pub fn of_bits(bits: &[u32]) -> Result<Numbering, Refusal> {
        let mut len = 0;
        let mut blocks = Vec::with_capacity(bits.len());
        for &members in bits {
            blocks.push(Block { members, before: len as u32 });
            len += members.count_ones() as usize;
        }
        Link::check_count(len)?;
        Ok(Numbering { len, form: Form::Ranked(blocks) })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn find(&self, key: &[u64]) -> Option<usize> {
        match &self.form {
            Form::Hashed { table, firsts } => table.find(key).map(|at| firsts[at.shard] as usize + at.place),
            Form::Ranked(blocks) => blocks.get(saturating_usize(key[0] / 32))?.number(key[0]),
        }
    }

    /// The number of a key that is known to be there.
    #[inline(always)]
    pub fn of(&self, key: &[u64]) -> usize {
        self.find(key).expect("internal error: a state has no number")
    }

    /// Replaces `numbers` with those of these keys, which are known to be there.
    #[inline(never)]
    pub fn of_each(&self, keys: Keys, numbers: &mut Vec<u32>) {
        numbers.resize(keys.len(), 0);
        with_best_instructions(
            #[inline(always)]
            || {
                for (number, key) in numbers.iter_mut().zip(keys.records()) {
                    *number = self.of(key) as u32;
                }
            },
        )
    }

    /// Adds the number of each edge's target.
    #[inline(never)]
    pub fn add_targets(&self, edges: &Edges, targets: &mut Vec<Link>) {
        with_best_instructions(
            #[inline(always)]
            || self.find_targets(edges, targets),
        )
    }

    #[inline(always)]
    fn find_targets(&self, edges: &Edges, targets: &mut Vec<Link>) {
        match &self.form {
            Form::Hashed { table, firsts } if table.width == 1 => {
                table.find_all::<1>(edges, targets, |at| firsts[at.shard] as usize + at.place)
            }
            Form::Hashed { table, firsts } => {
                table.find_all::<0>(edges, targets, |at| firsts[at.shard] as usize + at.place)
            }
            Form::Ranked(blocks) => {
                let first = targets.len();
                targets.resize(first + edges.keys.len(), Link::NONE);
                for (edge, (target, &key)) in targets[first..].iter_mut().zip(&edges.keys).enumerate() {
                    if edges.leads_on(edge) {
                        let number = blocks[key as usize / 32].number(key);
                        *target = Link::to(number.expect("internal error: an edge leads to no known state"));
                    }
                }
            }
        }
    }

    /// Tells `visit` every key, in the order of their numbers.
    pub fn try_each<E>(&self, mut visit: impl FnMut(&[u64]) -> Result<(), E>) -> Result<(), E> {
        match &self.form {
            Form::Hashed { table, .. } => table.records().try_for_each(|record| visit(&record[..table.width])),
            Form::Ranked(blocks) => {
                for (block, first) in blocks.iter().zip((0..).step_by(32)).filter(|(block, _)| block.members != 0) {
                    (0..32).filter(|bit| block.members >> bit & 1 == 1).try_for_each(|bit| visit(&[first + bit]))?;
                }
                Ok(())
            }
        }
    }
}
