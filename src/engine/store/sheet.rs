//! One thread's weights for a layer that is being made, each at the place that its key's number gives.
//!
//! Numbers are cut into pages, and a page gets room only when an edge first arrives in it. So a layer that fills a
//! small part of its [`Frame`] takes a small part of the array, and so does a thread that stays in one region.

use super::algebra::{Algebra, Arrival, Room};
use super::frame::Frame;
use super::instructions::prefetch;
use crate::base::system::prefer_huge_pages;
use crate::contract::{Edges, Keys};
use smallvec::SmallVec;
use std::hint::select_unpredictable;

pub const PAGE_KEYS: usize = u32::BITS as usize;
/// How far ahead a page is fetched for reading.
const PAGES_AHEAD: usize = 4;

#[derive(Default)]
pub struct Sheet {
    /// For each page: in the low half a bit for each key that is there, and in the high half its place in `weights`.
    pages: Vec<u64>,
    /// A bit for each page that has room.
    is_open: Vec<u64>,
    open_pages: usize,
    /// Where a key's bit is not set, it has whatever an earlier layer left.
    weights: Vec<u64>,
    /// For each key of a batch: twice the number of its cell among the weights, plus one if it was there before.
    places: Vec<u64>,
    pub has_overflowed: bool,
    /// Whether an edge was lost, as it left the frame or needed a page too many.
    pub has_failed: bool,
}

/// What a sheet may hold.
#[derive(Clone, Copy)]
pub struct Bounds<'f> {
    pub frame: &'f Frame,
    pub most_pages: usize,
}

/// The places of a word's one-bits, from the lowest.
#[inline(always)]
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

pub fn pages_in(frame: &Frame) -> usize {
    frame.size().div_ceil(PAGE_KEYS as u64) as usize
}

impl Sheet {
    /// Takes the weights that arrive by a batch's edges. `WIDTH` is the key's width, or zero for any.
    #[inline(always)]
    pub fn add_edges<const WIDTH: usize, A: Algebra>(
        &mut self,
        bounds: Bounds,
        algebra: &A,
        batch: Keys,
        edges: &Edges,
    ) {
        let width = bounds.frame.ruler::<WIDTH>().width();
        let limbs = algebra.limbs();
        if !self.place::<WIDTH>(bounds, &edges.keys, limbs) {
            return;
        }
        let mut room = Room::default();
        let arriving = room.for_words(limbs);
        let mut has_overflowed = false;
        let weights = &mut self.weights[..];
        for (edge, (&source, &place)) in edges.sources.iter().zip(&self.places).enumerate() {
            let from = &batch.words[source as usize * (width + limbs) + width..][..limbs];
            has_overflowed |= algebra.carry(from, edges, edge, arriving) != Arrival::Whole;
            has_overflowed |= gather_at(weights, place, algebra, arriving);
        }
        self.has_overflowed |= has_overflowed;
    }

    /// The same for keys whose weights are ready made.
    #[inline(always)]
    pub fn add_weights<const WIDTH: usize, A: Algebra>(
        &mut self,
        bounds: Bounds,
        algebra: &A,
        keys: &[u64],
        weights: &[u64],
    ) {
        let limbs = algebra.limbs();
        if self.place::<WIDTH>(bounds, keys, limbs) {
            for (&place, arriving) in self.places.iter().zip(weights.chunks_exact(limbs.max(1))) {
                self.has_overflowed |= gather_at(&mut self.weights, place, algebra, arriving);
            }
        }
    }

    /// Fills `places` for these keys, and marks them as there. Tells whether all could be placed.
    ///
    /// Each loop is short, and fetches what the next will read, so that many misses of the cache overlap.
    #[inline(always)]
    fn place<const WIDTH: usize>(&mut self, Bounds { frame, most_pages }: Bounds, keys: &[u64], limbs: usize) -> bool {
        if self.pages.len() != pages_in(frame) {
            self.pages = vec![0; pages_in(frame)];
            prefer_huge_pages(self.pages.as_ptr(), self.pages.len());
            self.is_open = vec![0; pages_in(frame).div_ceil(64)];
        }
        let ruler = frame.ruler::<WIDTH>();
        let keys = Keys { words: keys, stride: ruler.width() };
        let mut beyond = 0;
        self.places.resize(keys.len(), 0);
        for (place, key) in self.places.iter_mut().zip(keys.records()) {
            *place = ruler.number_within(key, &mut beyond);
        }
        self.has_failed |= beyond != 0;
        if self.has_failed {
            return false;
        }
        let pages = &mut self.pages[..];
        self.places.iter().for_each(|&number| prefetch(pages, number as usize / PAGE_KEYS));
        let mut open_pages = self.open_pages as u64;
        for place in &mut self.places {
            let page_number = *place as usize / PAGE_KEYS;
            let line = *place % PAGE_KEYS as u64;
            let mut page = pages[page_number];
            if page == 0 {
                page = open_pages << 32;
                open_pages += 1;
                self.is_open[page_number / 64] |= 1 << (page_number % 64);
            }
            pages[page_number] = page | 1 << line;
            let cell = (page >> 32) * PAGE_KEYS as u64 + line;
            prefetch(&self.weights, cell as usize * limbs);
            *place = cell << 1 | page >> line & 1;
        }
        self.open_pages = open_pages as usize;
        self.has_failed = self.open_pages > most_pages;
        at_least(&mut self.weights, self.open_pages.min(most_pages) * PAGE_KEYS * limbs);
        !self.has_failed
    }

    /// Leaves it empty, with its room.
    pub fn clear(&mut self) {
        for (first, word) in (0..).step_by(64).zip(&mut self.is_open).filter(|(_, word)| **word != 0) {
            ones(std::mem::take(word)).for_each(|place| self.pages[first + place] = 0);
        }
        self.open_pages = 0;
        self.has_overflowed = false;
        self.has_failed = false;
    }

    /// Which keys of a page are there, and the page's weights, if it has any.
    #[inline(always)]
    fn page(&self, number: usize, limbs: usize) -> Option<(u32, &[u64])> {
        let page =
            self.is_open.get(number / 64).filter(|&word| word >> (number % 64) & 1 == 1).map(|_| self.pages[number])?;
        Some((page as u32, &self.weights[(page >> 32) as usize * PAGE_KEYS * limbs..][..PAGE_KEYS * limbs]))
    }
}

/// Tells whether the weight overflowed.
#[inline(always)]
fn gather_at<A: Algebra>(weights: &mut [u64], place: u64, algebra: &A, arriving: &[u64]) -> bool {
    let total = &mut weights[(place >> 1) as usize * algebra.limbs()..][..algebra.limbs()];
    let kept = (place & 1).wrapping_neg();
    total.iter_mut().for_each(|limb| *limb = *limb & kept | A::NOTHING & !kept);
    algebra.gather(total, arriving)
}

#[inline(always)]
fn at_least(words: &mut Vec<u64>, length: usize) -> &mut [u64] {
    if words.len() < length {
        lengthen(words, length);
    }
    words
}

#[cold]
fn lengthen(words: &mut Vec<u64>, length: usize) {
    let length = length + length / 16;
    if words.capacity() < length {
        words.reserve(length - words.len());
        prefer_huge_pages(words.as_ptr(), words.capacity());
    }
    words.resize(length, 0);
}

/// The pages that any of the sheets has, in order.
pub fn open_pages(sheets: &[&Sheet], frame: &Frame) -> Vec<u32> {
    let mut all = Vec::with_capacity(sheets.iter().map(|sheet| sheet.open_pages).sum());
    let sheets: Vec<&[u64]> =
        sheets.iter().filter(|sheet| sheet.open_pages > 0).map(|sheet| &sheet.is_open[..]).collect();
    for word in 0..pages_in(frame).div_ceil(64) {
        let is_open = sheets.iter().fold(0, |all, own| all | own[word]);
        all.extend(ones(is_open).map(|place| (64 * word + place) as u32));
    }
    all
}

pub fn states_in(sheets: &[&Sheet], pages: &[u32]) -> usize {
    let present = |&number: &u32| {
        sheets.iter().filter_map(|sheet| sheet.page(number as usize, 0)).fold(0, |all, (own, _)| all | own)
    };
    pages.iter().map(|number| present(number).count_ones() as usize).sum()
}

/// Replaces `records` with those of these pages, summed over the sheets. Tells whether a weight overflowed.
#[inline(always)]
pub fn read_pages<const WIDTH: usize, A: Algebra>(
    sheets: &[&Sheet],
    frame: &Frame,
    algebra: &A,
    pages: &[u32],
    records: &mut Vec<u64>,
) -> bool {
    let ruler = frame.ruler::<WIDTH>();
    let width = ruler.width();
    let limbs = algebra.limbs();
    let stride = width + limbs;
    let mut has_overflowed = false;
    let mut end = 0;
    let mut parts: SmallVec<[(u32, &[u64]); 4]> = SmallVec::new();
    for (place, &number) in pages.iter().enumerate() {
        if let Some(&later) = pages.get(place + PAGES_AHEAD).filter(|_| limbs > 0) {
            for (own, weights) in sheets.iter().filter_map(|sheet| sheet.page(later as usize, limbs)) {
                let line = |bit: u32| bit as usize * limbs;
                (line(own.trailing_zeros())..line(own.ilog2() + 1)).step_by(8).for_each(|word| prefetch(weights, word));
            }
        }
        parts.clear();
        sheets.iter().filter_map(|sheet| sheet.page(number as usize, limbs)).for_each(|part| parts.push(part));
        let present = parts.iter().fold(0, |all, (own, _)| all | own);
        let start = end;
        end += present.count_ones() as usize * stride;
        let written = &mut at_least(records, end)[start..end];
        let (own, weights) = parts[0];
        for (line, record) in ones(present.into()).zip(written.chunks_exact_mut(stride)) {
            let (key, total) = record.split_at_mut(width);
            ruler.write_key((number as usize * PAGE_KEYS + line) as u64, key);
            for (limb, &weight) in total.iter_mut().zip(&weights[line * limbs..][..limbs]) {
                *limb = select_unpredictable(own >> line & 1 == 1, weight, A::NOTHING);
            }
        }
        for &(own, weights) in &parts[1..] {
            for line in ones(own.into()) {
                let rank = (present & ((1 << line) - 1)).count_ones() as usize;
                has_overflowed |=
                    algebra.gather(&mut written[rank * stride + width..][..limbs], &weights[line * limbs..][..limbs]);
            }
        }
    }
    records.truncate(end);
    has_overflowed
}
