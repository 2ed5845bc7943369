//! The allocator of values: free lists of small blocks, so that a loop which makes and drops short lists, strings and the like
//! asks the system for nothing.

use super::Value;
use crate::base::usage::Technique;
use allocator_api2::alloc::{AllocError, Allocator};
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

/// Every block is a whole number of these, and aligned as they are.
const UNIT: Layout = Layout::new::<Value>();
/// Blocks of fewer units than this are kept.
const SIZES: usize = 19;
/// In the kept blocks of one size.
const MOST_UNITS: usize = 1 << 14;

type Block = NonNull<u8>;

/// For each size, a first block and how many there are. Each was allocated as that many units, has no other owner, and begins with
/// the address of the next.
struct Lists([Cell<(Option<Block>, usize)>; SIZES]);

thread_local! {
    static LISTS: Lists = const { Lists([const { Cell::new((None, 0)) }; SIZES]) };
}

impl Lists {
    #[inline(always)]
    fn take(&self, units: usize) -> Option<Block> {
        let (block, count) = self.0.get(units)?.get();
        // SAFETY: see the type.
        self.0[units].set((unsafe { block?.cast::<Option<Block>>().read() }, count - 1));
        block
    }

    /// # Safety
    /// The block must have that many units, and if it is kept must not be used again.
    #[inline(always)]
    unsafe fn keep(&self, block: Block, units: usize) -> Option<()> {
        let list = self.0.get(units)?;
        let (next, count) =
            Some(list.get()).filter(|&(_, count)| count * units < MOST_UNITS && Technique::SpareBlocks.is_on())?;
        // SAFETY: the block is the caller's to give, and a unit has room for an address.
        unsafe { block.cast::<Option<Block>>().write(next) };
        list.set((Some(block), count + 1));
        if count == 2 {
            Technique::SpareBlocks.note_on_thread();
        }
        Some(())
    }
}

impl Drop for Lists {
    fn drop(&mut self) {
        for units in 1..SIZES {
            while let Some(block) = self.take(units) {
                // SAFETY: see the type.
                unsafe { alloc::dealloc(block.as_ptr(), layout_of(units)) };
            }
        }
    }
}

#[inline(always)]
fn units_for(layout: Layout) -> usize {
    assert!(layout.align() <= UNIT.align(), "internal error: a value's part needs a wider alignment");
    layout.size().div_ceil(UNIT.size()).max(1)
}

#[inline(always)]
fn layout_of(units: usize) -> Layout {
    Layout::array::<Value>(units).expect("internal error: a value is larger than the address space")
}

#[derive(Clone, Copy, Default)]
pub struct SpareBlocks;

impl SpareBlocks {
    #[inline(always)]
    pub fn block(layout: Layout) -> Block {
        SpareBlocks.allocate(layout).unwrap_or_else(|_| alloc::handle_alloc_error(layout)).cast()
    }

    /// # Safety
    /// As for [`Allocator::grow`], but the new size may be less.
    pub unsafe fn resize(block: Block, old: Layout, new: Layout) -> Result<Block, AllocError> {
        let [old_units, new_units] = [old, new].map(units_for);
        // SAFETY: the caller's promise. Every block came from the system with the layout of its units.
        unsafe {
            if old_units.min(new_units) >= SIZES {
                let moved = alloc::realloc(block.as_ptr(), layout_of(old_units), layout_of(new_units).size());
                return NonNull::new(moved).ok_or(AllocError);
            }
            let moved = SpareBlocks.allocate(new)?.cast::<u8>();
            moved.copy_from_nonoverlapping(block, old.size().min(new.size()));
            SpareBlocks.deallocate(block, old);
            Ok(moved)
        }
    }
}

// SAFETY: a block has one owner at a time, and room for its layout. Any thread's lists may take it, as it is the system's.
unsafe impl Allocator for SpareBlocks {
    #[inline(always)]
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let units = units_for(layout);
        let spare = LISTS.try_with(|lists| lists.take(units)).ok().flatten();
        // SAFETY: there is at least one unit.
        let block = spare.or_else(|| NonNull::new(unsafe { alloc::alloc(layout_of(units)) })).ok_or(AllocError)?;
        Ok(NonNull::slice_from_raw_parts(block, layout.size()))
    }

    #[inline(always)]
    unsafe fn deallocate(&self, block: Block, layout: Layout) {
        let units = units_for(layout);
        // SAFETY: the caller's promise.
        unsafe {
            if LISTS.try_with(|lists| lists.keep(block, units)).ok().flatten().is_none() {
                alloc::dealloc(block.as_ptr(), layout_of(units));
            }
        }
    }

    unsafe fn grow(&self, block: Block, old: Layout, new: Layout) -> Result<NonNull<[u8]>, AllocError> {
        // SAFETY: the caller's promise.
        Ok(NonNull::slice_from_raw_parts(unsafe { SpareBlocks::resize(block, old, new) }?, new.size()))
    }
}
