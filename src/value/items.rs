//! The items of a list or a tuple, shared by counting their owners, and copied when a shared one changes.
//!
//! The count, the length and the items are one allocation. The first items can be dropped without moving the
//! rest. A long list of bools may start as a byte for each, and is widened when anything asks for a slice of it.

use super::Value;
use super::spare_blocks::SpareBlocks;
use allocator_api2::alloc::Allocator;
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ops::{Deref, Range};
use std::ptr::{NonNull, slice_from_raw_parts_mut};

/// The least room of a list that is copied to be added to, and the least by which a full one grows.
const FIRST_ROOM: usize = 4;

/// It points to a live [`Header`], and is counted among its owners. Every `unsafe` here rests on that, and on
/// what [`Form`] says. As a change needs `&mut` of the only owner, no slice is on loan during one.
pub struct Items(NonNull<Header>);

/// Machine code reads this, and changes what one owner holds.
#[repr(C)]
pub struct Header {
    owners: Cell<usize>,
    first: Cell<NonNull<Value>>,
    /// Where addresses are short, it keeps the header to the size of two values.
    padding: [u8; 2 * (8 - size_of::<usize>())],
    /// How many places from `first` on hold values.
    length: Cell<u32>,
    /// How many places from `first` on may be filled.
    room: u32,
    /// How many bytes from `first` on hold bools.
    truths: Cell<u32>,
    form: Cell<Form>,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Form {
    /// The places follow the header, and end `room` after `first`.
    Joined = 0,
    /// `first` is a boxed slice of `truths` bytes.
    Truths,
    /// `first` is a boxed slice of `length` values.
    Widened,
}

/// Where machine code finds each field.
#[cfg(not(target_family = "wasm"))]
impl Header {
    pub const OWNERS: i32 = std::mem::offset_of!(Header, owners) as i32;
    pub const FIRST: i32 = std::mem::offset_of!(Header, first) as i32;
    pub const LENGTH: i32 = std::mem::offset_of!(Header, length) as i32;
    pub const ROOM: i32 = std::mem::offset_of!(Header, room) as i32;
    pub const TRUTHS: i32 = std::mem::offset_of!(Header, truths) as i32;
    /// Zero there says that `first` is the address of values.
    pub const FORM: i32 = std::mem::offset_of!(Header, form) as i32;
}

impl Header {
    #[inline]
    fn layout(places: usize) -> Layout {
        assert!(places <= u32::MAX as usize / 2, "internal error: a list is far past the limit on items");
        Layout::array::<Value>(places + size_of::<Header>() / size_of::<Value>())
            .expect("internal error: a list is larger than the address space")
    }
}

const _: () = assert!(size_of::<Header>().is_multiple_of(size_of::<Value>()));
const _: () = assert!(align_of::<Header>() <= align_of::<Value>());

impl Items {
    #[inline]
    pub fn with_room(room: usize) -> Items {
        let layout = Header::layout(room);
        // SAFETY: the layout has a size, and starts with room for the header, which is written before any use.
        unsafe {
            let header = SpareBlocks::block(layout).cast::<Header>();
            header.write(Header {
                owners: Cell::new(1),
                first: Cell::new(header.add(1).cast()),
                padding: Default::default(),
                length: Cell::new(0),
                room: room as u32,
                truths: Cell::new(0),
                form: Cell::new(Form::Joined),
            });
            Items(header)
        }
    }

    pub fn of_truths(truths: Box<[bool]>) -> Items {
        let items = Items::with_room(0);
        let header = items.header();
        header.truths.set(truths.len().try_into().expect("internal error: a list is far past the limit on items"));
        header.first.set(NonNull::from(Box::leak(truths)).cast());
        header.form.set(Form::Truths);
        items
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: see the type.
        unsafe { self.0.as_ref() }
    }

    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.header().owners.get() > 1
    }

    #[inline]
    pub fn len(&self) -> usize {
        (self.header().length.get() + self.header().truths.get()) as usize
    }

    fn truths(&self) -> Option<*mut [bool]> {
        let header = self.header();
        let bytes = slice_from_raw_parts_mut(header.first.get().as_ptr().cast(), header.truths.get() as usize);
        (header.form.get() == Form::Truths).then_some(bytes)
    }

    /// A copy of an item, which leaves bools as bytes.
    #[inline]
    pub fn item(&self, place: usize) -> Option<Value> {
        match self.truths() {
            // SAFETY: see `Form`.
            Some(truths) => unsafe { &*truths }.get(place).map(|&truth| truth.into()),
            None => self.get(place).cloned(),
        }
    }

    /// Makes this the only owner, and leaves bools as bytes.
    #[inline]
    pub fn unshare(&mut self) {
        if self.is_shared() {
            // SAFETY: see `Form`.
            *self =
                self.truths().map_or_else(|| self[..].into(), |truths| Items::of_truths(unsafe { &*truths }.into()));
        }
    }

    /// Replaces an item, and leaves bools as bytes.
    pub fn set(&mut self, place: usize, item: Value) {
        self.unshare();
        match self.truths() {
            // SAFETY: see `Form`. This is the only owner.
            Some(truths) => (unsafe { &mut *truths })[place] = item.is_true(),
            None => self.make_mut()[place] = item,
        }
    }

    #[cold]
    fn widen(&self) {
        let Some(truths) = self.truths() else { return };
        // SAFETY: see `Form`. The bytes are never on loan, and the header lets go of them below.
        let truths = unsafe { Box::from_raw(truths) };
        let values: Box<[Value]> = truths.iter().map(|&truth| truth.into()).collect();
        let header = self.header();
        header.first.set(NonNull::from(Box::leak(values)).cast());
        header.length.set(header.truths.replace(0));
        header.form.set(Form::Widened);
    }

    #[inline(always)]
    fn values(&self) -> *mut [Value] {
        if self.header().form.get() == Form::Truths {
            self.widen();
        }
        slice_from_raw_parts_mut(self.header().first.get().as_ptr(), self.header().length.get() as usize)
    }

    /// The places of the joined form, with those of dropped first items.
    #[inline]
    fn places(&self) -> usize {
        let gone = self.header().first.get().addr().get() - self.address() - size_of::<Header>();
        gone / size_of::<Value>() + self.header().room as usize
    }

    /// A copy with room for `more`.
    #[inline]
    pub fn copy_of(values: &[Value], more: usize) -> Items {
        let mut copy = Items::with_room(values.len() + more);
        // SAFETY: it is new.
        unsafe { copy.fill_room(values.iter().map(Value::copy)) };
        copy
    }

    #[inline]
    pub fn copies<'v>(values: impl ExactSizeIterator<Item = &'v Value>) -> Items {
        values.map(Value::copy).collect()
    }

    #[inline]
    pub fn make_mut(&mut self) -> &mut [Value] {
        self.unshare();
        // SAFETY: see `Form`. This is the only owner.
        unsafe { &mut *self.values() }
    }

    /// Leaves this the only owner of a joined form with room for `more`.
    #[inline(never)]
    fn reserve(&mut self, more: usize) {
        if self.is_shared() || self.header().form.get() != Form::Joined {
            let more = more.max(FIRST_ROOM.saturating_sub(self.len()));
            *self = Items::copy_of(self, more);
        } else if (self.header().room as usize) < self.len() + more {
            // Room at least doubles, so a queue that moves along pays little for each item.
            self.resize(self.len() + more.max(self.len()).max(FIRST_ROOM));
        }
    }

    /// Moves the items to the start of that many places.
    #[inline(never)]
    fn resize(&mut self, room: usize) {
        let length = self.len();
        assert!(!self.is_shared() && self.header().form.get() == Form::Joined && length <= room);
        let old = Header::layout(self.places());
        let new = Header::layout(room);
        // SAFETY: as just asserted, this alone owns an allocation of the old layout, and the items fit in the new.
        unsafe {
            let start = self.0.add(1).cast::<Value>();
            if start != self.header().first.get() {
                start.copy_from(self.header().first.get(), length);
            }
            let moved = SpareBlocks::resize(self.0.cast(), old, new);
            self.0 = moved.unwrap_or_else(|_| alloc::handle_alloc_error(new)).cast();
            self.header().first.set(self.0.add(1).cast());
            self.0.as_mut().room = room as u32;
        }
    }

    /// Takes items for as long as there is room.
    ///
    /// # Safety
    /// This must be the only owner of a joined form.
    #[inline(always)]
    unsafe fn fill_room(&mut self, items: impl Iterator<Item = Value>) {
        let header = self.header();
        let first = header.first.get();
        let mut length = header.length.get();
        for (place, item) in (length..header.room).zip(items) {
            // SAFETY: that place is within the allocation, and holds no value.
            unsafe { first.add(place as usize).write(item) };
            length = place + 1;
        }
        header.length.set(length);
    }

    #[inline(always)]
    pub fn push(&mut self, item: Value) {
        self.make_room(1);
        // SAFETY: it is now the only owner of a joined form.
        unsafe { self.fill_room(std::iter::once(item)) };
    }

    #[inline]
    pub fn extend_from_slice(&mut self, more: &[Value]) {
        self.make_room(more.len());
        // SAFETY: it is now the only owner of a joined form.
        unsafe { self.fill_room(more.iter().map(Value::copy)) };
    }

    #[inline(always)]
    fn make_room(&mut self, more: usize) {
        let header = self.header();
        let is_full = header.length.get() as usize + more > header.room as usize;
        if self.is_shared() || header.form.get() != Form::Joined || is_full {
            self.reserve(more);
        }
    }

    /// Drops the items outside `kept`. Unless they are shared, that takes no time over those within.
    pub fn keep(&mut self, kept: Range<usize>) {
        let length = self[kept.clone()].len();
        if self.is_shared() || self.header().form.get() != Form::Joined {
            *self = Items::copy_of(&self[kept], 0);
            return;
        }
        // SAFETY: the indexing has shown that `kept` is among the items. The others are no longer counted as such.
        unsafe {
            let header = self.0.as_mut();
            let first = header.first.replace(header.first.get().add(kept.start));
            let after = header.length.replace(length as u32) as usize - kept.end;
            header.room -= kept.start as u32;
            drop_each(NonNull::slice_from_raw_parts(first, kept.start).as_mut());
            drop_each(NonNull::slice_from_raw_parts(first.add(kept.end), after).as_mut());
        }
        if self.places() > 8 * length + 64 {
            self.resize(2 * length);
        }
    }

    #[inline(never)]
    fn free(&mut self) {
        let form = self.header().form.get();
        let places = if form == Form::Joined { self.places() } else { 0 };
        // SAFETY: see `Form`. This was the last owner, and is not used again.
        unsafe {
            match self.truths() {
                Some(truths) => drop(Box::from_raw(truths)),
                None if form == Form::Widened => drop(Box::from_raw(self.values())),
                None => drop_each(&mut *self.values()),
            }
            SpareBlocks.deallocate(self.0.cast(), Header::layout(places));
        }
    }
}

/// # Safety
/// The values must not be used or dropped again.
#[inline(always)]
unsafe fn drop_each(values: &mut [Value]) {
    for value in values.iter_mut().filter(|value| !value.owns_nothing()) {
        // SAFETY: the caller has given it up.
        unsafe { std::ptr::drop_in_place(value) };
    }
}

impl Clone for Items {
    /// Each owner takes memory, so their count can't overflow.
    #[inline(always)]
    fn clone(&self) -> Items {
        self.header().owners.update(|owners| owners + 1);
        Items(self.0)
    }
}

impl Drop for Items {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_shared() { self.header().owners.update(|owners| owners - 1) } else { self.free() }
    }
}

impl Deref for Items {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: see `Form`. Values move only through `&mut` of their only owner.
        unsafe { &*self.values() }
    }
}

impl PartialEq for Items {
    #[inline]
    fn eq(&self, other: &Items) -> bool {
        self.0 == other.0 || **self == **other
    }
}

impl From<&[Value]> for Items {
    #[inline]
    fn from(values: &[Value]) -> Items {
        Items::copy_of(values, 0)
    }
}

impl FromIterator<Value> for Items {
    #[inline]
    fn from_iter<All: IntoIterator<Item = Value>>(all: All) -> Items {
        let mut all = all.into_iter().fuse();
        let mut items = Items::with_room(all.size_hint().0);
        // SAFETY: it is new.
        unsafe { items.fill_room(&mut all) };
        all.for_each(|item| items.push(item));
        items
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_holds_what_a_vector_would_and_drops_each_item_once(changes in vec((0..5u8, 0..90usize, 0..3usize), 0..60)) {
            let shared = Items::with_room(0);
            let item = |number: usize| Value::tuple([number.into(), Value::List(shared.clone())]);
            let numbers_of = |items: &Items| items.iter().map(|item| item.parts()[0].position().unwrap()).collect::<Vec<_>>();
            let mut items = Items::with_room(0);
            let mut numbers = Vec::new();
            let mut earlier = (items.clone(), numbers.clone());
            for (number, (change, front, back)) in changes.into_iter().enumerate() {
                match change {
                    0 if front + back <= numbers.len() => {
                        items.keep(front..numbers.len() - back);
                        numbers = numbers[front..numbers.len() - back].to_vec();
                    }
                    1 => {
                        items.extend_from_slice(&(0..front).map(|_| item(number)).collect::<Vec<_>>());
                        numbers.resize(numbers.len() + front, number);
                    }
                    2 => earlier = (items.clone(), numbers.clone()),
                    3 if front < numbers.len() => {
                        items.set(front, item(number));
                        numbers[front] = number;
                    }
                    _ => {
                        items.push(item(number));
                        numbers.push(number);
                    }
                }
                prop_assert_eq!(&numbers_of(&items), &numbers);
                prop_assert_eq!(&numbers_of(&earlier.0), &earlier.1);
            }
            drop((items, earlier));
            prop_assert!(!shared.is_shared());
        }
    }

    #[test]
    fn bools_stay_bytes_until_a_slice_is_asked_for() {
        let mut items = Items::of_truths([false, true, false].into());
        let earlier = items.clone();
        items.set(0, true.into());
        assert!(items.item(0) == Some(Value::Int(1)) && items.item(3).is_none() && items.truths().is_some());
        items.push(true.into());
        assert!(items[..] == [1, 1, 0, 1].map(Value::Int) && earlier[..] == [0, 1, 0].map(Value::Int));
        assert!(earlier.truths().is_none() && earlier.len() == 3);
    }
}
