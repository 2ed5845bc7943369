//! A flat table for a `memo fn` whose arguments have no bounds, or very wide ones: an array over the box where its keys
//! turn out to lie. The keys outside it stay in a hash table, until there are enough of them to repay a wider box.
//!
//! Generated code finds the box and the array through a header that never moves, so it needn't be compiled again. It
//! only reads cells, and keeps no address across a call, as any call may move them.

use crate::base::sizes::saturating_usize;
use crate::base::system::prefer_huge_pages;
use crate::base::watch::Watch;
use crate::layout::{Bits, Layout, Place};
use std::cell::{Cell, RefCell};

/// A box has no more cells than this, and its ends are no further from zero.
pub const WINDOW_CELLS: i64 = 1 << 27;
pub const WINDOW_REACH: i64 = 1 << 40;
/// A box may have this many cells for each key, which take about the room of a hashed one, or else this many in all.
const CELLS_FOR_A_KEY: usize = 16;
const FREE_CELLS: usize = 1 << 17;

/// The least and the greatest of one number of the keys.
type Ends = (i64, i64);

/// The most values of an interned argument.
const MOST_NAMES: usize = 64;

/// One number of a key.
struct Digit {
    bits: Bits,
    /// If the bits are the name of an interned value: the names so far, whose places are the numbers.
    names: Option<RefCell<Vec<u64>>>,
}

impl Digit {
    /// A name that has no place is far outside any box.
    #[inline]
    fn read(&self, key: &[u64]) -> i64 {
        let word = self.bits.read(key);
        let Some(names) = &self.names else { return word as i64 };
        names.borrow().iter().position(|&name| name == word).map_or(i64::MAX, |place| place as i64)
    }

    /// The same, after giving a new name a place if there is one.
    fn admit(&self, key: &[u64]) -> i64 {
        if let Some(names) = self.names.as_ref().filter(|names| names.borrow().len() < MOST_NAMES)
            && self.read(key) == i64::MAX
        {
            names.borrow_mut().push(self.bits.read(key));
        }
        self.read(key)
    }
}

pub struct Window {
    digits: Vec<Digit>,
    /// The address of the cells, and for each number its least value in the box and how many it has there.
    header: Box<[Cell<i64>]>,
    cells: RefCell<Vec<u64>>,
}

impl Window {
    /// An empty one, if the keys hold nothing but numbers and names.
    pub fn new(layout: &Layout) -> Option<Window> {
        let digit = |leaf: &Place| match leaf {
            Place::Number { bits, .. } | Place::AnyInt(bits) => Some(Digit { bits: *bits, names: None }),
            Place::Interned(bits, _) => Some(Digit { bits: *bits, names: Some(RefCell::default()) }),
            _ => None,
        };
        let digits: Vec<Digit> = layout.places.iter().flat_map(Place::leaves).map(digit).collect::<Option<_>>()?;
        let header = vec![Cell::new(0); 1 + 2 * digits.len()].into();
        (!digits.is_empty()).then(|| Window { digits, header, cells: RefCell::default() })
    }

    /// The address of the header.
    pub fn header(&self) -> i64 {
        self.header.as_ptr() as i64
    }

    /// The word of the header, or the cell, that is at this address.
    pub fn word_at(&self, address: i64) -> Option<u64> {
        let place =
            |start: i64| usize::try_from(address.checked_sub(start)?).ok().filter(|at| at % 8 == 0).map(|at| at / 8);
        let in_header = place(self.header()).and_then(|place| self.header.get(place));
        in_header
            .map(|word| word.get() as u64)
            .or_else(|| self.cells.borrow().get(place(self.header[0].get())?).copied())
    }

    /// For each number, its least value in the box and how many it has there.
    fn sides(&self) -> impl DoubleEndedIterator<Item = (i64, i64)> + ExactSizeIterator {
        self.header[1..].chunks_exact(2).map(|side| (side[0].get(), side[1].get()))
    }

    #[inline]
    pub fn index(&self, key: &[u64]) -> Option<usize> {
        self.digits.iter().zip(self.sides()).try_fold(0, |index, (digit, (least, count))| {
            let digit = digit.read(key).wrapping_sub(least) as u64;
            (digit < count as u64).then(|| index * count as usize + digit as usize)
        })
    }

    #[inline]
    pub fn get(&self, index: usize) -> u64 {
        self.cells.borrow()[index]
    }

    #[inline]
    pub fn put(&self, index: usize, cell: u64) {
        self.cells.borrow_mut()[index] = cell;
    }

    /// How many keys outside it repay a look at whether to widen it.
    pub fn keys_for_a_review(&self) -> usize {
        self.cells.borrow().len() / (4 * CELLS_FOR_A_KEY)
    }

    /// Takes a box that has these keys too, unless it would be mostly empty. Their cells are the caller's to move in.
    pub fn widen<'k>(&self, outside: impl ExactSizeIterator<Item = &'k [u64]>, watch: &Watch) -> bool {
        let keys = outside.len() + self.cells.borrow().iter().filter(|&&cell| cell != 0).count();
        let is_first = self.cells.borrow().is_empty();
        let side = |(least, count)| if is_first { (i64::MAX, i64::MIN) } else { (least, least + count - 1) };
        let before: Vec<Ends> = self.sides().map(side).collect();
        let mut seen = before.clone();
        for key in outside {
            for ((low, high), number) in seen.iter_mut().zip(self.digits.iter().map(|digit| digit.admit(key))) {
                (*low, *high) = (number.min(*low), number.max(*high));
            }
        }
        if seen.iter().any(|&(low, high)| low < -WINDOW_REACH / 4 || high > WINDOW_REACH / 4) {
            return false;
        }
        // An end that has moved is likely to move on, though seldom past zero.
        let with_room = |(&(low, high), &(old_low, old_high)): (&Ends, &Ends)| {
            let room = (high - low) / 2;
            let lower = if low < old_low { (low - room).max(if low < 0 { i64::MIN } else { 0 }) } else { low };
            (lower, if high > old_high { high + room } else { high })
        };
        let mut roomy: Vec<Ends> = seen.iter().zip(&before).map(with_room).collect();
        // A hashed key must not come to be inside the box just because its name is given a place.
        for ((roomy, seen), _) in roomy.iter_mut().zip(&seen).zip(&self.digits).filter(|(_, own)| own.names.is_some()) {
            *roomy = *seen;
        }
        let most = (keys * CELLS_FOR_A_KEY).clamp(FREE_CELLS, WINDOW_CELLS as usize);
        let size_of = |ends: &[Ends]| {
            let size =
                ends.iter().try_fold(1usize, |size, (low, high)| size.checked_mul(saturating_usize(high - low + 1)));
            size.filter(|&size| size <= most && watch.budget.has_room(2 * size * 8))
        };
        let Some((size, ends)) = [roomy, seen].into_iter().find_map(|ends| Some((size_of(&ends)?, ends))) else {
            return false;
        };
        self.move_to(&ends, size);
        true
    }

    fn move_to(&self, ends: &[Ends], size: usize) {
        let mut cells = vec![0; size];
        prefer_huge_pages(cells.as_ptr(), size);
        let old = self.cells.take();
        // The last number's cells lie side by side in both.
        let row = self.sides().next_back().map_or(0, |(_, count)| count as usize).max(1);
        for (number, cells_of_row) in old.chunks_exact(row).enumerate() {
            let (mut rest, mut stride, mut index) = ((number * row) as i64, 1, 0);
            for ((least, count), (low, high)) in self.sides().zip(ends).rev() {
                index += (least + rest % count - low) * stride;
                rest /= count;
                stride *= high - low + 1;
            }
            cells[index as usize..][..row].copy_from_slice(cells_of_row);
        }
        self.header[0].set(cells.as_ptr() as i64);
        for (side, (low, high)) in self.header[1..].chunks_exact(2).zip(ends) {
            side[0].set(*low);
            side[1].set(high - low + 1);
        }
        self.cells.replace(cells);
    }
}
