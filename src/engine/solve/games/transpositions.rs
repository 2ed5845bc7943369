//! A transposition table: bounds on the values of positions, in a limited room.

use crate::base::diagnostic::Outcome;
use crate::engine::flow::Engine;
use crate::engine::store::table::hash;

/// Entries that a key may be in. With keys of one word they fill a line of the cache.
const WAYS: usize = 4;
const LINE_WORDS: usize = 8;
const FIRST_BUCKETS: usize = 1 << 14;

/// As a bound, where there is none. Values stay within half of it.
pub const FAR: i64 = (1 << 27) - 1;

/// On the value for the player to move.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub least: i64,
    pub most: i64,
}

impl Bounds {
    pub const NONE: Bounds = Bounds { least: -FAR, most: FAR };

    /// `work` is the logarithm of the positions that it took, and makes the word differ from zero.
    fn pack(self, work: u64) -> u64 {
        ((self.least + FAR) as u64) << 36 | ((self.most + FAR) as u64) << 8 | (work + 1)
    }

    #[inline(always)]
    fn unpack(word: u64) -> Bounds {
        Bounds { least: (word >> 36) as i64 - FAR, most: (word >> 8 & ((1 << 28) - 1)) as i64 - FAR }
    }
}

#[inline(always)]
fn is_entry_of(key: &[u64], entry: &[u64]) -> bool {
    entry[0] == key[0] && entry[key.len()] != 0 && (1..key.len()).all(|word| entry[word] == key[word])
}

#[derive(Default)]
pub struct TranspositionTable {
    /// Each entry is a key and then its packed bounds, or zero.
    words: Vec<u64>,
    /// Where the first bucket begins, at the start of a line.
    offset: usize,
    buckets: usize,
    pub len: usize,
    /// Whether it can grow no more.
    pub is_full_size: bool,
}

impl TranspositionTable {
    #[inline(always)]
    fn start_of(&self, key: &[u64]) -> usize {
        self.offset + (hash(key, 0) as usize & (self.buckets - 1)) * WAYS * (key.len() + 1)
    }

    /// Brings the entries for these keys into the cache, all at once.
    #[inline(always)]
    pub fn touch(&self, keys: &[u64], width: usize) {
        std::hint::black_box(keys.chunks_exact(width).fold(0, |sum, key| sum ^ self.words[self.start_of(key)]));
    }

    #[inline(always)]
    pub fn bounds(&self, key: &[u64]) -> Bounds {
        let width = key.len();
        for entry in self.words[self.start_of(key)..][..WAYS * (width + 1)].chunks_exact(width + 1) {
            if is_entry_of(key, entry) {
                return Bounds::unpack(entry[width]);
            }
        }
        Bounds::NONE
    }

    /// If there is no room, it takes the place of the entry that took the least work.
    #[inline(always)]
    pub fn narrow(&mut self, key: &[u64], bounds: Bounds, positions: usize) {
        let known = self.bounds(key);
        let both = Bounds { least: bounds.least.max(known.least), most: bounds.most.min(known.most) };
        self.put(key, both.pack(positions.max(1).ilog2().into()));
    }

    #[inline(always)]
    fn put(&mut self, key: &[u64], packed: u64) {
        let width = key.len();
        let start = self.start_of(key);
        let mut place = start;
        let mut work = packed as u8;
        for own in (0..WAYS).map(|way| start + way * (width + 1)) {
            if is_entry_of(key, &self.words[own..=own + width]) {
                place = own;
                work = work.max(self.words[own + width] as u8);
                break;
            }
            place = if (self.words[own + width] as u8) < self.words[place + width] as u8 { own } else { place };
        }
        let entry = &mut self.words[place..][..=width];
        self.len += usize::from(entry[width] == 0);
        entry[..width].copy_from_slice(key);
        entry[width] = packed & !0xFF | u64::from(work);
    }

    #[inline(always)]
    pub fn make_room(&mut self, engine: &Engine) -> Outcome<()> {
        if 2 * self.len < self.buckets * WAYS || self.is_full_size { Ok(()) } else { self.grow(engine) }
    }

    /// It takes a fifth of the memory at most.
    #[cold]
    fn grow(&mut self, engine: &Engine) -> Outcome<()> {
        let stride = engine.space.width() + 1;
        let room = (engine.watch.budget.limit() / 5) as usize / (8 * stride);
        let most = 1 << (room.min(engine.tuning.remembered_positions) / WAYS).max(1).ilog2();
        let buckets = (4 * self.buckets).max(FIRST_BUCKETS).min(most);
        engine.watch.charge(buckets * WAYS * stride * 8)?;
        let words = vec![0; buckets * WAYS * stride + LINE_WORDS];
        let offset = words.as_ptr().align_offset(LINE_WORDS * 8).min(LINE_WORDS);
        let old = std::mem::replace(
            self,
            TranspositionTable { words, offset, buckets, len: 0, is_full_size: buckets == most },
        );
        for entry in old.words[old.offset..].chunks_exact(stride).filter(|entry| entry[stride - 1] != 0) {
            self.put(&entry[..stride - 1], entry[stride - 1]);
        }
        engine.watch.check()
    }
}
