//! A counted reference, as `Rc` is, but in a [spare block](super::spare_blocks) and with a layout that machine code may rely on.

use super::spare_blocks::SpareBlocks;
use allocator_api2::alloc::Allocator;
use std::alloc::Layout;
use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// It points to a live [`Counted`], and is counted among its owners. Every `unsafe` here rests on that.
#[repr(transparent)]
pub struct Shared<T>(NonNull<Counted<T>>, PhantomData<T>);

/// The count comes first, as in the header of a list.
#[repr(C)]
struct Counted<T> {
    owners: Cell<usize>,
    content: T,
}

impl<T> Shared<T> {
    #[inline(always)]
    pub fn new(content: T) -> Shared<T> {
        let block = SpareBlocks::block(Layout::new::<Counted<T>>()).cast();
        // SAFETY: the block is new, and has that layout.
        unsafe { block.write(Counted { owners: Cell::new(1), content }) };
        Shared(block, PhantomData)
    }

    #[inline(always)]
    fn counted(&self) -> &Counted<T> {
        // SAFETY: see the type.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        self.counted().owners.get() > 1
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    /// Copies the content first, if it has other owners.
    #[inline]
    pub fn make_mut(&mut self) -> &mut T
    where
        T: Clone,
    {
        if self.is_shared() {
            *self = Shared::new(T::clone(self));
        }
        // SAFETY: this is the only owner.
        unsafe { &mut self.0.as_mut().content }
    }

    #[inline(never)]
    fn free(&mut self) {
        // SAFETY: this was the last owner, and is not used again.
        unsafe {
            self.0.drop_in_place();
            SpareBlocks.deallocate(self.0.cast(), Layout::new::<Counted<T>>());
        }
    }
}

impl<T> Clone for Shared<T> {
    /// Each owner takes memory, so their count can't overflow.
    #[inline(always)]
    fn clone(&self) -> Shared<T> {
        self.counted().owners.update(|owners| owners + 1);
        Shared(self.0, PhantomData)
    }
}

impl<T> Drop for Shared<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_shared() { self.counted().owners.update(|owners| owners - 1) } else { self.free() }
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.counted().content
    }
}

impl<T> From<T> for Shared<T> {
    #[inline(always)]
    fn from(content: T) -> Shared<T> {
        Shared::new(content)
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    #[inline]
    fn eq(&self, other: &Shared<T>) -> bool {
        self.0 == other.0 || **self == **other
    }
}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(self, state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::rc::Rc;

    #[test]
    fn a_change_reaches_no_other_owner_and_each_content_is_dropped_once() {
        let witness = Rc::new(());
        let mut first = Shared::new([(1, witness.clone())]);
        let second = first.clone();
        first.make_mut()[0].0 = 2;
        let address = first.address();
        first.make_mut()[0].0 += 1;
        assert_eq!((first.address(), first[0].0, second[0].0, Rc::strong_count(&witness)), (address, 3, 1, 3));
        drop((first, second));
        assert_eq!(Rc::strong_count(&witness), 1);
    }
}
