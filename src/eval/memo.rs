//! The tables of `memo` functions, which the evaluator and native code fill together.

use super::window::Window;
use super::{CompiledFunction, Depth, Evaluator, Lazy};
use crate::base::diagnostic::{Outcome, internal};
use crate::base::ranking::Ranking;
use crate::base::system::{Pages, nested, prefer_huge_pages, zeroed_pages};
use crate::base::usage::Technique;
use crate::base::watch::Watch;
use crate::ir::{FunctionId, Type};
use crate::layout::{Bits, Domain, Layout, Place};
use crate::value::Value;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub const EMPTY: u64 = 0;
pub const BUSY: u64 = 2;
/// Plain integers stay below this size, so that native code can add a few of them unchecked.
pub const PLAIN_RESULTS: i64 = 1 << 60;
/// The largest flat table. Its pages take memory only once they are written.
const FLAT_CELLS: u64 = 1 << 27;

/// The hashed keys from which a window is first considered. Each later look needs twice as many.
const FIRST_REVIEW: usize = 4;

pub(super) type Key = SmallVec<[u64; 3]>;

/// What a cell holds once it is neither `EMPTY` nor `BUSY`.
#[derive(Clone, Copy, PartialEq)]
pub enum Cells {
    /// An odd cell is twice a plain integer plus one, and an even one points into `others`.
    Mixed,
    /// A float with its bits flipped. Those two cells would not be numbers.
    Floats,
}

pub struct Memo {
    pub layout: Layout,
    pub cells: Cells,
    flat: Option<Flat>,
    /// Without that, for the keys that lie close together.
    pub window: Option<Window>,
    hashed: RefCell<HashMap<Key, u64, ahash::RandomState>>,
    /// With this many hashed keys, the window may be widened.
    next_review: Cell<usize>,
    others: RefCell<Vec<Value>>,
    /// Machine code calls only machine code, so none is running when the host replaces this.
    pub compiled: RefCell<Option<Box<dyn CompiledFunction>>>,
    depth: Rc<Depth>,
    watch: Arc<Watch>,
}

/// When the domains are small: a cell for every key, at the rank of the key's numbers.
struct Flat {
    digits: Vec<Bits>,
    ranking: Ranking,
    cells: RefCell<Pages>,
}

impl Flat {
    fn new(layout: &Layout, watch: &Watch) -> Option<Flat> {
        let count = Ranking::new(layout.domains.iter().map(Domain::size).collect::<Option<Vec<_>>>()?)?.count();
        if !(1..=FLAT_CELLS).contains(&count)
            || !watch.budget.has_room(count as usize * 8)
            || !Technique::FlatMemo.is_on()
        {
            return None;
        }
        let digit = |leaf: &Place| match leaf {
            Place::Number { bits, low, high } => Some((*bits, high.abs_diff(*low) + 1)),
            other => other.stretches().first().map(|bits| (*bits, bits.mask() + 1)),
        };
        let (digits, sizes): (Vec<Bits>, Vec<u64>) =
            layout.places.iter().flat_map(Place::leaves).filter_map(digit).unzip();
        Some(Flat { digits, ranking: Ranking::new(sizes)?, cells: RefCell::new(empty_cells(count)?) })
    }

    #[inline]
    fn index(&self, key: &[u64]) -> usize {
        self.ranking.rank(self.digits.iter().map(|bits| bits.read(key))) as usize
    }

    #[inline]
    fn get(&self, index: usize) -> u64 {
        u64::from_ne_bytes(self.cells.borrow().as_chunks().0[index])
    }

    #[inline]
    fn put(&self, index: usize, cell: u64) {
        self.cells.borrow_mut().as_chunks_mut().0[index] = cell.to_ne_bytes();
    }
}

impl Memo {
    /// Where the flat table starts and how it is indexed, for generated code. The table never moves.
    pub fn flat_table(&self) -> Option<(i64, &Ranking)> {
        self.flat.as_ref().map(|flat| (flat.cells.borrow_mut().as_mut_ptr() as i64, &flat.ranking))
    }

    /// The word of the flat table or of the window that is at this address, if any is.
    pub fn cell_at(&self, address: i64) -> Option<u64> {
        if let Some(window) = &self.window {
            return window.word_at(address);
        }
        let cells = self.flat.as_ref()?.cells.borrow();
        let offset = usize::try_from(address.checked_sub(cells.as_ptr() as i64)?).ok()?;
        cells.as_chunks().0.get(offset / 8).filter(|_| offset % 8 == 0).copied().map(u64::from_ne_bytes)
    }

    #[inline]
    pub(super) fn get(&self, key: &[u64]) -> u64 {
        match &self.flat {
            Some(flat) => flat.get(flat.index(key)),
            None if let Some((window, index)) = self.in_window(key) => window.get(index),
            None => self.hashed.borrow().get(key).copied().unwrap_or(EMPTY),
        }
    }

    #[inline]
    pub(super) fn put(&self, key: &[u64], cell: u64) {
        match &self.flat {
            Some(flat) => flat.put(flat.index(key), cell),
            None if let Some((window, index)) = self.in_window(key) => window.put(index, cell),
            None => {
                let hashed = &mut *self.hashed.borrow_mut();
                hashed.insert(Key::from_slice(key), cell);
                if hashed.len() >= self.next_review.get() {
                    self.review(hashed);
                }
            }
        }
    }

    #[inline]
    fn in_window(&self, key: &[u64]) -> Option<(&Window, usize)> {
        self.window.as_ref().and_then(|window| Some((window, window.index(key)?)))
    }

    /// Moves the hashed keys into a wider window, if they are dense enough.
    #[cold]
    fn review(&self, hashed: &mut HashMap<Key, u64, ahash::RandomState>) {
        self.next_review.set(2 * hashed.len());
        if let Some(window) = &self.window
            && window.widen(hashed.keys().map(Key::as_slice), &self.watch)
        {
            for (key, cell) in std::mem::take(hashed) {
                window.put(window.index(&key).expect("internal error: a key is outside the box around it"), cell);
            }
            self.next_review.set(window.keys_for_a_review().max(FIRST_REVIEW));
            Technique::MemoWindow.note_on_thread();
        }
    }

    /// The cell for `key`, filled by native code if need be. It is not plain if that gave up.
    #[inline(always)]
    pub fn fill_natively(&self, key: &[u64]) -> u64 {
        let Some(flat) = &self.flat else { return self.fill_by_key(key) };
        let index = flat.index(key);
        self.fill_with(
            key,
            flat.get(index),
            #[inline(always)]
            |cell| flat.put(index, cell),
        )
    }

    /// Kept apart, so that a recursion through a flat table has small frames.
    #[inline(never)]
    fn fill_by_key(&self, key: &[u64]) -> u64 {
        self.fill_with(key, self.get(key), |cell| self.put(key, cell))
    }

    /// The key has `cell` now, and `put` gives it another.
    #[inline(always)]
    fn fill_with(&self, key: &[u64], cell: u64, put: impl Fn(u64)) -> u64 {
        let compiled = self.compiled.borrow();
        let (EMPTY, Some(native)) = (cell, &*compiled) else { return cell };
        if self.watch.stopped() || !self.depth.enter() {
            return EMPTY;
        }
        put(BUSY);
        let cell = nested(|| native.call(key));
        put(cell);
        self.depth.leave();
        cell
    }

    #[inline]
    pub(super) fn value(&self, cell: u64) -> Value {
        if self.cells == Cells::Floats {
            Value::Float(f64::from_bits(!cell))
        } else if is_plain(cell) {
            Value::Int(cell as i64 >> 1)
        } else {
            self.others.borrow()[(cell - BUSY) as usize / 2 - 1].clone()
        }
    }

    /// Keeps a result, and gives the cell that stands for it.
    pub fn cell(&self, value: &Value) -> u64 {
        if self.cells == Cells::Floats {
            return !value.to_f64().to_bits();
        }
        if let Some(plain) = value.small().filter(|number| number.unsigned_abs() <= PLAIN_RESULTS as u64) {
            return (2 * plain + 1) as u64;
        }
        let mut others = self.others.borrow_mut();
        others.push(value.clone());
        BUSY + 2 * others.len() as u64
    }
}

/// A recurrence walks its table by columns too, which huge pages make much faster. They are not
/// asked for where a table is so large that it may be used only here and there.
fn empty_cells(count: u64) -> Option<Pages> {
    let cells = zeroed_pages(count as usize * 8)?;
    if cells.len() <= 1 << 27 {
        prefer_huge_pages(cells.as_ptr(), cells.len());
    }
    Some(cells)
}

pub(super) fn is_plain(cell: u64) -> bool {
    cell & 1 == 1
}

impl Evaluator {
    #[inline]
    pub fn memo(&self, id: FunctionId) -> Outcome<Rc<Memo>> {
        if let Lazy::Ready(memo) = &*self.memos[id].borrow() {
            return Ok(memo.clone());
        }
        self.force(&self.memos[id], &self.program.functions[id].name, || self.new_memo(id).map(Rc::new))
    }

    fn new_memo(&self, id: FunctionId) -> Outcome<Memo> {
        let bounds = self.program.functions[id].memo.as_ref();
        let Some(Domain::Tuple(domains)) = bounds.map(|bounds| self.domain(bounds, &[])).transpose()? else {
            return Err(internal("a function without domains has no table"));
        };
        let layout = Layout::new(domains, |_| false);
        let is_float = *self.program.resolve(&self.program.functions[id].result) == Type::Float;
        let flat = Flat::new(&layout, &self.watch);
        Ok(Memo {
            cells: if is_float { Cells::Floats } else { Cells::Mixed },
            window: Window::new(&layout).filter(|_| flat.is_none() && Technique::MemoWindow.is_on()),
            next_review: Cell::new(FIRST_REVIEW),
            flat,
            layout,
            hashed: RefCell::default(),
            others: RefCell::default(),
            compiled: RefCell::new(None),
            depth: self.depth.clone(),
            watch: self.watch.clone(),
        })
    }
}
