//! A string of up to eight ASCII characters, in one word.

use crate::base::usage::Technique;
use std::ops::Range;

const LONGEST: usize = 8;

/// Its bytes, each from 1 to 127, and then zeros.
#[derive(Clone, Copy)]
pub struct SmallStr([u8; LONGEST]);

impl SmallStr {
    #[inline]
    pub fn of(bytes: &[u8]) -> Option<SmallStr> {
        let add = |word: u64, &byte: &u8| (1..=127).contains(&byte).then(|| word << 8 | u64::from(byte));
        let fits = bytes.len() <= LONGEST && Technique::SmallStrings.is_on();
        fits.then(|| bytes.iter().rev().try_fold(0, add))?.map(|word| SmallStr(word.to_le_bytes()))
    }

    /// The first character is in its lowest byte.
    #[inline(always)]
    pub fn word(self) -> u64 {
        u64::from_le_bytes(self.0)
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        LONGEST - self.word().leading_zeros() as usize / 8
    }

    #[inline(always)]
    pub fn as_str(&self) -> &str {
        // SAFETY: `of` admits only ASCII, and the other ways to make one only move its bytes.
        unsafe { str::from_utf8_unchecked(&self.0[..self.length()]) }
    }

    /// The range must fit.
    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> SmallStr {
        let head = self.word() & !u64::MAX.unbounded_shl(8 * range.end as u32);
        SmallStr(head.unbounded_shr(8 * range.start as u32).to_le_bytes())
    }

    /// Gives `None` if the two are too long for one.
    #[inline(always)]
    pub fn joined(self, other: SmallStr) -> Option<SmallStr> {
        Technique::SmallStrings.note_on_thread();
        let word = self.word() | other.word().unbounded_shl(8 * self.length() as u32);
        (self.length() + other.length() <= LONGEST).then(|| SmallStr(word.to_le_bytes()))
    }
}
