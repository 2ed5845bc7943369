//! The values that an instance's keys and marks only name, for a checkpoint or for another process.
//!
//! The first byte says whether a run has passed a tally's top. Then each value has a byte for its pool, its name and
//! its length in eight bytes each, and its own bytes.

use crate::base::diagnostic::{Outcome, internal, limit};
use crate::contract::{Glossary, MarkNames};
use crate::eval::Instance;
use crate::layout::Pool;
use crate::value::Codec;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct Names<'a> {
    instance: &'a Instance,
    /// How far each pool had grown when every process last knew all of it.
    told: RefCell<[Vec<usize>; 2]>,
}

impl<'a> Names<'a> {
    pub fn of(instance: &'a Instance) -> Names<'a> {
        Names { instance, told: RefCell::default() }
    }

    /// That of the fields, and that of the marks.
    fn pools(&self) -> Outcome<[Arc<Pool>; 2]> {
        let pools = self.instance.layout.interner.share().zip(self.instance.marks.share());
        pools.map(Into::into).ok_or_else(|| {
            limit("a state or a mark that holds a model or a run can't go to disk, or to another process")
        })
    }

    fn since(&self, extents: &[Vec<usize>; 2]) -> Outcome<Vec<u8>> {
        let mut written = vec![self.instance.tally_passed.load(Relaxed).into()];
        let codec = Codec::default();
        for ((pool, extent), number) in self.pools()?.iter().zip(extents).zip(0..) {
            let all = pool.bytes_since(extent);
            let mut rest = &all[..];
            while !rest.is_empty() {
                let start = rest;
                codec.read(&mut rest);
                let bytes = &start[..start.len() - rest.len()];
                written.push(number);
                written.extend([pool.name(bytes), bytes.len() as u64].map(u64::to_le_bytes).as_flattened());
                written.extend(bytes);
            }
        }
        Ok(written)
    }
}

/// The next value's pool, name and bytes.
fn next_entry<'b>(rest: &mut &'b [u8]) -> Option<(usize, u64, &'b [u8])> {
    let pool = usize::from(*rest.split_off_first()?);
    let mut number = || Some(u64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?));
    let name = number()?;
    let length = number()?;
    Some((pool, name, rest.split_off(..length as usize)?)).filter(|_| pool < 2)
}

impl Glossary for Names<'_> {
    fn news(&self) -> Outcome<Vec<u8>> {
        self.since(&self.told.borrow())
    }

    fn caught_up(&self) {
        if let Ok(pools) = self.pools() {
            self.told.replace(pools.map(|pool| pool.extent()));
        }
    }

    fn whole(&self) -> Outcome<Vec<u8>> {
        self.since(&Default::default())
    }

    fn learn(&self, mut bytes: &[u8]) -> Outcome<()> {
        self.instance.tally_passed.fetch_or(bytes.split_off_first() == Some(&1), Relaxed);
        let pools = self.pools()?;
        while !bytes.is_empty() {
            let (pool, name, value) = next_entry(&mut bytes).ok_or_else(|| internal("a list of names ends early"))?;
            if pools[pool].name(value) != name {
                return Err(limit("two values of the state have the same hash, and were met in another order")
                    .help("give the field a domain with bounds, or run it in one process from the start"));
            }
        }
        Ok(())
    }

    fn mark_names(&self) -> Outcome<MarkNames> {
        let [_, marks] = self.pools()?;
        Ok(Arc::new(move |mark| marks.numbered(mark.place())))
    }
}
