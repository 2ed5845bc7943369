//! Keys, and the columns of edges that they expand to.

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

    pub fn records(self) -> std::slice::ChunksExact<'a, u64> {
        self.words.chunks_exact(self.stride)
    }
}

/// The chance of an edge that rolls nothing.
pub const CERTAIN: [i64; 2] = [1, 0];

/// The chance of a marker that leads nowhere, and comes before the outcomes of each set of choices.
pub const OPENS_ROLL: [i64; 2] = [0, 1];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edges {
    pub sources: Vec<u32>,
    pub keys: Vec<u64>,
    pub scores: Vec<i64>,
    /// How many lanes the tallies move on.
    pub shifts: Vec<u32>,
    /// Numerator and denominator.
    pub chances: Vec<[i64; 2]>,
    /// An edge and one of its marks.
    pub marks: Vec<[u32; 2]>,
}

impl Edges {
    pub fn clear(&mut self) {
        self.sources.clear();
        self.keys.clear();
        self.scores.clear();
        self.shifts.clear();
        self.chances.clear();
        self.marks.clear();
    }

    /// Adds the edges `range` of `other`, as edges of `source`.
    pub fn append(&mut self, other: &Edges, range: std::ops::Range<usize>, source: u32) {
        fn part<T>(column: &[T], range: std::ops::Range<usize>) -> &[T] {
            column.get(range).unwrap_or_default()
        }
        let (width, first) = (other.keys.len() / other.sources.len().max(1), self.sources.len());
        let marks = &other.marks[other.marks.partition_point(|mark| (mark[0] as usize) < range.start)..];
        let marks = marks.iter().take_while(|mark| (mark[0] as usize) < range.end);
        self.marks.extend(marks.map(|&[edge, mark]| [(edge as usize - range.start + first) as u32, mark]));
        self.sources.resize(first + range.len(), source);
        self.keys.extend(part(&other.keys, range.start * width..range.end * width));
        self.scores.extend(part(&other.scores, range.clone()));
        self.shifts.extend(part(&other.shifts, range.clone()));
        self.chances.extend(part(&other.chances, range));
    }
}

pub trait Kernel: Send + Sync {
    /// Replaces `edges` with those of `keys`, or gives up, for [`Machine::expand`] to take over.
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool;
}
