//! Keys, and the columns of edges that they expand to.

use super::{Chance, PackedChance};
use std::ops::Range;

/// The optional columns of [`Edges`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wants {
    pub scores: bool,
    pub shifts: bool,
    pub chances: bool,
    pub marks: bool,
}

/// Keys in a row, each followed by whatever fills its stride.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub words: &'a [u64],
    pub stride: usize,
}

impl<'a> Keys<'a> {
    pub fn len(self) -> usize {
        self.words.len() / self.stride
    }

    pub fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// The same keys, `size` at a time.
    pub fn batches(self, size: usize) -> impl Iterator<Item = Keys<'a>> {
        self.words.chunks(size * self.stride).map(move |words| Keys { words, ..self })
    }

    pub fn part(self, places: Range<usize>) -> Keys<'a> {
        Keys { words: &self.words[places.start * self.stride..places.end * self.stride], ..self }
    }

    #[inline]
    pub fn record(self, place: usize) -> &'a [u64] {
        self.part(place..place + 1).words
    }

    /// Where a part of these keys begins among them.
    pub fn place_of(self, part: Keys) -> usize {
        self.words.element_offset(&part.words[0]).expect("internal error: some keys are not among others") / self.stride
    }

    pub fn records(self) -> std::slice::ChunksExact<'a, u64> {
        self.words.chunks_exact(self.stride)
    }
}

/// A mark, by its number among those that a model instance has made.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct MarkId(u32);

impl MarkId {
    pub fn at(place: usize) -> MarkId {
        MarkId(place as u32)
    }

    pub fn place(self) -> usize {
        self.0 as usize
    }
}

/// An edge and one of its marks. Native code writes these.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Marking {
    pub edge: u32,
    pub mark: MarkId,
}

impl Marking {
    /// Those of a sorted column that belong to `edges`.
    pub fn among(column: &[Marking], edges: Range<usize>) -> &[Marking] {
        let later = &column[column.partition_point(|marking| (marking.edge as usize) < edges.start)..];
        &later[..later.iter().take_while(|marking| (marking.edge as usize) < edges.end).count()]
    }

    /// The same, once the edge numbered `from` is numbered `to`.
    pub fn moved(self, from: usize, to: usize) -> Marking {
        Marking { edge: (self.edge as usize - from + to) as u32, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edges {
    pub sources: Vec<u32>,
    pub keys: Vec<u64>,
    pub scores: Vec<i64>,
    /// How many lanes the tallies move on.
    pub shifts: Vec<u32>,
    pub chances: Vec<PackedChance>,
    pub marks: Vec<Marking>,
    /// What each edge multiplies a weight by, in so many words. The engine works these out from the marks.
    pub factors: Vec<u64>,
    pub factor_words: usize,
}

impl Edges {
    #[inline(always)]
    pub fn factor(&self, edge: usize) -> &[u64] {
        &self.factors[edge * self.factor_words..][..self.factor_words]
    }

    pub fn clear(&mut self) {
        self.sources.clear();
        self.keys.clear();
        self.scores.clear();
        self.shifts.clear();
        self.chances.clear();
        self.marks.clear();
    }

    /// Whether the edge has a target. One that opens a roll has none.
    #[inline(always)]
    pub fn leads_on(&self, edge: usize) -> bool {
        self.chances.get(edge) != Some(&const { Chance::OpensRoll.pack() })
    }

    /// The keys, of `width` words, of the edges that have a target.
    #[inline(always)]
    pub fn targets(&self, width: usize) -> impl Iterator<Item = &[u64]> {
        self.keys.chunks_exact(width).enumerate().filter(|&(edge, _)| self.leads_on(edge)).map(|(_, key)| key)
    }

    /// The edges of each of this many sources.
    #[inline(always)]
    pub fn by_source(&self, sources: usize) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        (0..sources as u32).map(move |source| {
            let start = end;
            while self.sources.get(end) == Some(&source) {
                end += 1;
            }
            start..end
        })
    }

    /// Becomes the edges of all the parts, which have the same sources, a source at a time.
    pub fn interleave(&mut self, parts: &[Edges], sources: usize) {
        self.clear();
        let mut starts = vec![0; parts.len()];
        for source in 0..sources as u32 {
            for (part, start) in parts.iter().zip(&mut starts) {
                let end = *start + part.sources[*start..].iter().take_while(|&&other| other == source).count();
                self.append(part, *start..end, source);
                *start = end;
            }
        }
    }

    /// Adds the edges `range` of `other`, as edges of `source`.
    pub fn append(&mut self, other: &Edges, range: Range<usize>, source: u32) {
        fn part<T>(column: &[T], range: Range<usize>) -> &[T] {
            column.get(range).unwrap_or_default()
        }
        let width = other.keys.len() / other.sources.len().max(1);
        let first = self.sources.len();
        let marks = Marking::among(&other.marks, range.clone());
        self.marks.extend(marks.iter().map(|marking| marking.moved(range.start, first)));
        self.sources.resize(first + range.len(), source);
        self.keys.extend(part(&other.keys, range.start * width..range.end * width));
        self.scores.extend(part(&other.scores, range.clone()));
        self.shifts.extend(part(&other.shifts, range.clone()));
        self.chances.extend(part(&other.chances, range));
    }
}
