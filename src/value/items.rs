//! The items of a list or a tuple: a vector that can also lose its first items without moving the rest.

use super::Value;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;

/// It owns the allocation of a `Vec<Value>` of `capacity`, which starts `gone` places before `first`.
/// Just the `length` places from `first` on hold values. Every `unsafe` here rests on that.
pub struct Items {
    first: NonNull<Value>,
    length: usize,
    gone: u32,
    capacity: u32,
}

impl Items {
    /// Where machine code finds the address of the first item, and their number.
    pub const FIRST_AT: usize = std::mem::offset_of!(Items, first);
    pub const LENGTH_AT: usize = std::mem::offset_of!(Items, length);

    /// Moves the items to the start of their allocation, and hands that over.
    fn take_vector(&mut self) -> Vec<Value> {
        let Items { first, length, gone, capacity } = *ManuallyDrop::new(std::mem::take(self));
        // SAFETY: see the type. The old owner is forgotten, so the vector is the only one.
        unsafe {
            let start = first.sub(gone as usize);
            if gone > 0 {
                start.copy_from(first, length);
            }
            Vec::from_raw_parts(start.as_ptr(), length, capacity as usize)
        }
    }

    /// Room at least doubles when it runs out, so a queue that moves along pays little for each item.
    #[inline]
    fn reserve(&mut self, more: usize) {
        if self.capacity as usize - self.gone as usize - self.length < more {
            let mut vector = self.take_vector();
            vector.reserve(more.max(vector.len()));
            *self = vector.into();
        }
    }

    #[inline]
    pub fn push(&mut self, item: Value) {
        self.reserve(1);
        // SAFETY: that place is within the allocation, and holds no value.
        unsafe { self.first.add(self.length).write(item) };
        self.length += 1;
    }

    pub fn extend_from_slice(&mut self, more: &[Value]) {
        self.reserve(more.len());
        for item in more {
            self.push(item.clone());
        }
    }

    /// Drops the items outside `kept`, and takes no time over those within.
    pub fn keep(&mut self, kept: Range<usize>) {
        let length = self[kept.clone()].len();
        let (head, rest) = self.split_at_mut(kept.start);
        let dropped = [std::ptr::from_mut(head), std::ptr::from_mut(&mut rest[length..])];
        self.length = length;
        self.gone += kept.start as u32;
        // SAFETY: the indexing has shown that `kept` is among the items. The others are no longer counted as such.
        unsafe {
            self.first = self.first.add(kept.start);
            dropped.into_iter().for_each(|items| items.drop_in_place());
        }
    }
}

impl From<Vec<Value>> for Items {
    #[inline]
    fn from(vector: Vec<Value>) -> Items {
        let capacity = vector.capacity().try_into().expect("internal error: a list is far past the limit on items");
        let mut vector = ManuallyDrop::new(vector);
        let first = NonNull::new(vector.as_mut_ptr()).expect("internal error: a vector has no address");
        Items { first, length: vector.len(), gone: 0, capacity }
    }
}

impl Drop for Items {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: see the type. The items are dropped once, and then an empty vector frees their allocation.
        unsafe {
            std::ptr::from_mut::<[Value]>(self).drop_in_place();
            drop(Vec::from_raw_parts(self.first.sub(self.gone as usize).as_ptr(), 0, self.capacity as usize));
        }
    }
}

impl Deref for Items {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: see the type.
        unsafe { std::slice::from_raw_parts(self.first.as_ptr(), self.length) }
    }
}

impl DerefMut for Items {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Value] {
        // SAFETY: see the type.
        unsafe { std::slice::from_raw_parts_mut(self.first.as_ptr(), self.length) }
    }
}

impl Default for Items {
    fn default() -> Items {
        Vec::new().into()
    }
}

impl Clone for Items {
    fn clone(&self) -> Items {
        self.to_vec().into()
    }
}

impl PartialEq for Items {
    fn eq(&self, other: &Items) -> bool {
        **self == **other
    }
}

impl FromIterator<Value> for Items {
    fn from_iter<All: IntoIterator<Item = Value>>(items: All) -> Items {
        items.into_iter().collect::<Vec<_>>().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use std::rc::Rc;

    proptest! {
        #[test]
        fn it_holds_what_a_vector_would_and_drops_each_item_once(changes in vec((0..4u8, 0..4usize, 0..3usize), 0..60)) {
            let shared = Rc::new(Items::default());
            let item = |number: usize| Value::tuple([number.into(), Value::List(shared.clone())]);
            let mut items = Items::default();
            let mut numbers = Vec::new();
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
                    2 => items = items.clone(),
                    _ => {
                        items.push(item(number));
                        numbers.push(number);
                    }
                }
                prop_assert!(items.iter().map(|item| item.parts()[0].position().unwrap()).eq(numbers.iter().copied()));
                prop_assert_eq!(Rc::strong_count(&shared), 1 + numbers.len());
            }
            drop(items);
            prop_assert_eq!(Rc::strong_count(&shared), 1);
        }
    }
}
