//! Numbers that name things, with a type for each kind of thing.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

pub trait Id: Copy {
    fn at(place: usize) -> Self;
    fn place(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(usize);

        impl $crate::base::ids::Id for $name {
            fn at(place: usize) -> Self {
                $name(place)
            }

            #[inline(always)]
            fn place(self) -> usize {
                self.0
            }
        }
    )*};
}

pub(crate) use ids;

/// A list that only its own kind of id can index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Each<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> Each<I, T> {
    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::at(self.0.len() - 1)
    }

    pub fn next_id(&self) -> I {
        I::at(self.0.len())
    }

    pub fn last_id(&self) -> Option<I> {
        self.0.len().checked_sub(1).map(I::at)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::at)
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(place, item)| (I::at(place), item))
    }

    /// Another list, with a default for each item of this one.
    pub fn defaults<U: Default>(&self) -> Each<I, U> {
        Each(self.0.iter().map(|_| U::default()).collect(), PhantomData)
    }
}

impl<I, T> Default for Each<I, T> {
    fn default() -> Self {
        Each(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for Each<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Each(items.into_iter().collect(), PhantomData)
    }
}

impl<I, T> Deref for Each<I, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I, T> DerefMut for Each<I, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for Each<I, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: I) -> &T {
        &self.0[id.place()]
    }
}

impl<I: Id, T> IndexMut<I> for Each<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.place()]
    }
}
