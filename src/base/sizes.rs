//! Numbers as lengths and places, which in a browser have only 32 bits.

/// One that doesn't fit is past the end of everything, where a cast would wrap it round to a small one.
#[inline(always)]
pub fn saturating_usize(number: impl TryInto<usize>) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}
