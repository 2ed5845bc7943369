//! Free lists of the blocks of short tuples and lists, so that a loop which makes and drops them calls no allocator.

use super::Value;
use crate::base::usage::Technique;
use std::alloc::{Layout, dealloc};
use std::cell::Cell;
use std::ptr::NonNull;

/// Blocks are kept if they have room for fewer values than this.
const SIZES: usize = 11;
const MOST_BLOCKS: usize = 1024;

type Block = NonNull<u8>;

/// For each size, a first block and how many there are. Each was allocated as an array of that many values, has no other owner, and
/// begins with the address of the next.
struct Spares([Cell<(Option<Block>, usize)>; SIZES]);

thread_local! {
    static SPARES: Spares = const { Spares([const { Cell::new((None, 0)) }; SIZES]) };
}

impl Spares {
    #[inline(always)]
    fn take(&self, size: usize) -> Option<Block> {
        let (block, count) = self.0.get(size)?.get();
        // SAFETY: see the type.
        self.0[size].set((unsafe { block?.cast::<Option<Block>>().read() }, count - 1));
        block
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        for size in 0..SIZES {
            while let Some((block, layout)) = self.take(size).zip(Layout::array::<Value>(size).ok()) {
                // SAFETY: see the type.
                unsafe { dealloc(block.as_ptr(), layout) };
            }
        }
    }
}

/// A block for this array of values, if one is spare.
#[inline(always)]
pub fn take(layout: Layout) -> Option<Block> {
    SPARES.try_with(|spares| spares.take(layout.size() / size_of::<Value>())).ok().flatten()
}

/// Keeps a block, or frees it.
///
/// # Safety
/// It must have been allocated with this layout, which is that of an array of one value or more, and not be used again.
#[inline(always)]
pub unsafe fn give(block: Block, layout: Layout) {
    let keep = |spares: &Spares| {
        let list = spares.0.get(layout.size() / size_of::<Value>())?;
        let (next, count) =
            Some(list.get()).filter(|&(_, count)| count < MOST_BLOCKS && Technique::SpareBlocks.is_on())?;
        // SAFETY: the block is the caller's to give, and a value has room for an address.
        unsafe { block.cast::<Option<Block>>().write(next) };
        list.set((Some(block), count + 1));
        if count == 2 {
            Technique::SpareBlocks.note_on_thread();
        }
        Some(())
    };
    if SPARES.try_with(keep).ok().flatten().is_none() {
        // SAFETY: the caller's promise.
        unsafe { dealloc(block.as_ptr(), layout) };
    }
}
