//! One process's share of a set of states with their weights, which may be larger than memory.
//!
//! A small layer is a [`Table`]. A large one is a bag of blocks, each with the records of a span of addresses, in which
//! a key may come many times. To *open* a span is to merge its blocks into a table. Any span can be opened, whatever
//! the blocks' own, so two layers can be set side by side, and a checkpoint suits any number of processes.

use super::block::{self, Header, Span};
use super::invariants::Invariants;
use super::table::{Table, hash};
use crate::base::diagnostic::{Outcome, internal};
use crate::disk::{Shelf, ShelfReader};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct Layer {
    pub width: usize,
    /// Blocks whose weights are shorter are padded with zeros.
    pub limbs: usize,
    /// At least as many as the states of all the processes, and exactly those if the layer is merged.
    pub total: u64,
    /// Whether no key comes twice.
    pub is_merged: bool,
    /// If they are there, a key's address comes from them, and not from its hash. A whole layer has none.
    pub invariants: Option<Arc<Invariants>>,
    pub body: Body,
}

pub enum Body {
    Whole(Table),
    Cut(Vec<Block>),
}

#[derive(Clone)]
pub struct Block {
    pub header: Header,
    /// The records outside it belong to another process, which has the same block after resuming.
    pub share: Span,
    pub place: Place,
}

#[derive(Clone)]
pub enum Place {
    Memory(Arc<Held>),
    File(Arc<Shelf>, u64),
}

/// Bytes that are counted for as long as they are held.
pub struct Held {
    pub bytes: Vec<u8>,
    account: Arc<AtomicUsize>,
}

impl Held {
    pub fn new(bytes: Vec<u8>, account: &Arc<AtomicUsize>) -> Arc<Held> {
        account.fetch_add(bytes.len(), Relaxed);
        Arc::new(Held { bytes, account: account.clone() })
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.account.fetch_sub(self.bytes.len(), Relaxed);
    }
}

impl Layer {
    /// For a process that is alone.
    pub fn whole(table: Table) -> Layer {
        let empty = Layer::empty(table.width, table.limbs);
        Layer { total: table.len() as u64, body: Body::Whole(table), ..empty }
    }

    pub fn empty(width: usize, limbs: usize) -> Layer {
        Layer { width, limbs, total: 0, is_merged: true, invariants: None, body: Body::Cut(Vec::new()) }
    }

    pub fn stride(&self) -> usize {
        self.width + self.limbs
    }

    /// For reading its whole records within a span.
    pub fn reading(&self, span: Span) -> Reading<'_> {
        Reading { span, stride: self.stride(), invariants: self.invariants.as_deref() }
    }

    /// For an engine that is not in layers, where none is ever cut.
    pub fn into_table(self) -> Outcome<Table> {
        match self.body {
            Body::Whole(table) => Ok(table),
            Body::Cut(_) => Err(internal("a layer was cut with nowhere to keep it")),
        }
    }

    /// A whole layer has no blocks.
    pub fn blocks(&self) -> &[Block] {
        if let Body::Cut(blocks) = &self.body { blocks } else { &[] }
    }

    /// About how many records this process has.
    pub fn records(&self) -> usize {
        match &self.body {
            Body::Whole(table) => table.len(),
            Body::Cut(blocks) => blocks.iter().map(|block| block.records_in(Span::ALL)).sum(),
        }
    }

    /// Gives every weight `limbs` words.
    pub fn widen(&mut self, limbs: usize) {
        self.limbs = limbs;
        if let Body::Whole(table) = &mut self.body {
            table.widen(limbs);
        }
    }
}

impl Block {
    pub fn overlaps(&self, span: Span) -> bool {
        self.share.overlap(span).is_some()
    }

    /// About how many of its records lie in `span`.
    pub fn records_in(&self, span: Span) -> usize {
        let size = self.share.overlap(span).map_or(0, Span::size);
        (u64::from(self.header.records) * size).div_ceil(self.header.span.size()) as usize
    }
}

/// Which of a block's records are wanted, and in what form.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub span: Span,
    /// Each is cut or padded to this many words.
    pub stride: usize,
    /// Those of the block's layer.
    pub invariants: Option<&'a Invariants>,
}

/// One thread's buffers for reading blocks.
#[derive(Default)]
pub struct BlockReader<'a> {
    files: ShelfReader<'a>,
    bytes: Vec<u8>,
    words: Vec<u64>,
}

impl<'a> BlockReader<'a> {
    pub fn read(&mut self, block: &'a Block, reading: Reading, loose_bits: u64) -> Outcome<&[u64]> {
        let Reading { span, stride, invariants } = reading;
        let BlockReader { files, bytes, words } = self;
        match &block.place {
            Place::Memory(held) => block::decode(&block.header, &held.bytes, stride, words)
                .ok_or_else(|| internal("a block was damaged in memory, or on its way from another process"))?,
            Place::File(shelf, offset) => {
                bytes.resize(block.header.bytes as usize, 0);
                files.read(shelf, *offset, bytes)?;
                block::decode(&block.header, bytes, stride, words).ok_or_else(|| shelf.damaged())?;
            }
        }
        let Some(wanted) = block.share.overlap(span) else { return Ok(&[]) };
        if wanted == block.header.span {
            return Ok(words);
        }
        let mut end = 0;
        for start in (0..words.len()).step_by(stride) {
            let key = &words[start..][..block.header.width as usize];
            let address = invariants.map_or_else(|| hash(key, loose_bits) as u32, |invariants| invariants.address(key));
            let is_wanted = wanted.has(address);
            (0..stride).for_each(|word| words[end + word] = words[start + word]);
            end += usize::from(is_wanted) * stride;
        }
        Ok(&words[..end])
    }
}
