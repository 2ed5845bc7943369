//! Records as bytes, for a file or for another process.
//!
//! A header of nine little-endian 32-bit numbers comes first. Then a byte for each word of a record says how many bytes
//! that word's largest value needs. The records follow, with that many bytes of each word, and eight zeros end it.

use serde::{Deserialize, Serialize};

pub const HEADER_BYTES: usize = 36;
const MAGIC: u32 = u32::from_le_bytes(*b"TRL1");
/// They let the last value be read and written as a whole word.
const PADDING: usize = 8;

/// A stretch of addresses. A key's address is the low half of its hash, unless its layer has invariants.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub const ALL: Span = Span { first: 0, last: u32::MAX };

    /// The addresses that go to one of this many buckets.
    pub fn of_bucket(bucket: usize, buckets: usize) -> Span {
        let start = |bucket: usize| ((bucket as u64) << 32).div_ceil(buckets as u64);
        Span { first: start(bucket) as u32, last: (start(bucket + 1) - 1) as u32 }
    }

    pub fn overlap(self, other: Span) -> Option<Span> {
        Some(Span { first: self.first.max(other.first), last: self.last.min(other.last) })
            .filter(|both| both.first <= both.last)
    }

    #[inline(always)]
    pub fn has(self, address: u32) -> bool {
        (self.first..=self.last).contains(&address)
    }

    pub fn size(self) -> u64 {
        u64::from(self.last - self.first) + 1
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Header {
    pub width: u32,
    pub limbs: u32,
    pub records: u32,
    /// Every record's address lies in it.
    pub span: Span,
    /// Of the whole block.
    pub bytes: u32,
    body_check: u32,
    /// The CRC-32 of the rest of the header, and so in effect of the whole block.
    pub check: u32,
}

impl Header {
    /// Gives `None` if the bytes don't begin with a sound one.
    pub fn read(bytes: &[u8]) -> Option<Header> {
        let (numbers, _) = bytes.get(..HEADER_BYTES)?.as_chunks::<4>();
        let [magic, width, limbs, records, first, last, length, body_check, check] =
            std::array::from_fn(|place| u32::from_le_bytes(numbers[place]));
        let is_sound = magic == MAGIC
            && check == crc32fast::hash(&bytes[..HEADER_BYTES - 4])
            && first <= last
            && length as usize >= HEADER_BYTES;
        is_sound.then_some(Header {
            width,
            limbs,
            records,
            span: Span { first, last },
            bytes: length,
            body_check,
            check,
        })
    }
}

/// Calls a function whose constant is the words in a record, or zero for any number. The loops over words then unroll.
macro_rules! by_stride {
    ($stride:expr, $function:ident $arguments:tt) => {
        match $stride {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            3 => $function::<3> $arguments,
            4 => $function::<4> $arguments,
            5 => $function::<5> $arguments,
            _ => $function::<0> $arguments,
        }
    };
}

/// The bytes that each word of the records needs.
fn sizes_in<const STRIDE: usize>(pieces: &[&[u64]], stride: usize) -> Vec<u8> {
    let stride = if STRIDE == 0 { stride } else { STRIDE };
    let mut few = [0; STRIDE];
    let mut many = vec![0; if STRIDE == 0 { stride } else { 0 }];
    let all_bits = if STRIDE == 0 { &mut many[..] } else { &mut few[..] };
    for piece in pieces {
        for record in piece.chunks_exact(stride) {
            all_bits.iter_mut().zip(record).for_each(|(bits, word)| *bits |= word);
        }
    }
    all_bits.iter().map(|bits: &u64| (u64::BITS - bits.leading_zeros()).div_ceil(8) as u8).collect()
}

/// Each word is written whole, and the next then overwrites its zeros.
fn write_records<const STRIDE: usize>(pieces: &[&[u64]], sizes: &[u8], bytes: &mut [u8]) {
    let sizes = if STRIDE == 0 { sizes } else { &sizes[..STRIDE] };
    let mut end = 0;
    for piece in pieces {
        for record in piece.chunks_exact(sizes.len()) {
            for (word, &size) in record.iter().zip(sizes) {
                bytes[end..][..8].copy_from_slice(&word.to_le_bytes());
                end += usize::from(size);
            }
        }
    }
}

/// A word of a record as it is read: where its bytes begin, and which bits are its own.
#[derive(Clone, Copy)]
struct Column {
    start: usize,
    mask: u64,
}

fn read_records<const STRIDE: usize>(
    bytes: &[u8],
    record_bytes: usize,
    columns: &[Column],
    words: &mut [u64],
) -> Option<()> {
    let columns = if STRIDE == 0 { columns } else { &columns[..STRIDE] };
    for (place, record) in words.chunks_exact_mut(columns.len()).enumerate() {
        for (word, column) in record.iter_mut().zip(columns) {
            *word = u64::from_le_bytes(*bytes.get(place * record_bytes + column.start..)?.first_chunk()?) & column.mask;
        }
    }
    Some(())
}

/// One block of all the records in `pieces`.
pub fn encode(pieces: &[&[u64]], width: usize, limbs: usize, span: Span) -> Vec<u8> {
    let stride = width + limbs;
    let records = pieces.iter().map(|piece| piece.len() / stride).sum::<usize>();
    let sizes = by_stride!(stride, sizes_in(pieces, stride));
    let length = HEADER_BYTES + stride + records * sizes.iter().copied().map(usize::from).sum::<usize>() + PADDING;
    let mut bytes = vec![0; length];
    bytes[HEADER_BYTES..][..stride].copy_from_slice(&sizes);
    by_stride!(stride, write_records(pieces, &sizes, &mut bytes[HEADER_BYTES + stride..]));
    let body_check = crc32fast::hash(&bytes[HEADER_BYTES..]);
    let numbers = [MAGIC, width as u32, limbs as u32, records as u32, span.first, span.last, length as u32, body_check];
    bytes[..HEADER_BYTES - 4].copy_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
    let check = crc32fast::hash(&bytes[..HEADER_BYTES - 4]);
    bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&check.to_le_bytes());
    bytes
}

/// Replaces `words` with the records, each cut or padded with zeros to `stride` words.
/// Gives `None` unless the bytes are just those that `header` was made for.
pub fn decode(header: &Header, bytes: &[u8], stride: usize, words: &mut Vec<u64>) -> Option<()> {
    if Header::read(bytes)? != *header || crc32fast::hash(&bytes[HEADER_BYTES..]) != header.body_check {
        return None;
    }
    let (sizes, body) = bytes[HEADER_BYTES..].split_at_checked(header.width as usize + header.limbs as usize)?;
    let mut columns = Vec::new();
    let mut record_bytes = 0;
    for &size in sizes {
        columns.push(Column {
            start: record_bytes,
            mask: u64::MAX.unbounded_shr(64u32.checked_sub(8 * u32::from(size))?),
        });
        record_bytes += usize::from(size);
    }
    columns.resize(stride, Column { start: 0, mask: 0 });
    words.resize(header.records as usize * stride, 0);
    by_stride!(stride, read_records(body, record_bytes, &columns, words))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn records_come_back_and_any_flipped_bit_shows(
            values in vec([any::<u64>(), any::<u64>(), any::<u64>()], 0..20),
            shifts in [0..=64u32, 0..=64u32, 0..=64u32],
            flipped: usize,
        ) {
            let records = values.iter().map(|record| [0, 1, 2].map(|word| record[word].unbounded_shr(shifts[word])));
            let records: Vec<[u64; 3]> = records.collect();
            let (front, back) = records.split_at(records.len() / 2);
            let mut bytes = encode(&[front.as_flattened(), back.as_flattened()], 2, 1, Span::ALL);
            let header = Header::read(&bytes).unwrap();
            let mut words = vec![7; 5];
            for stride in 2..=4 {
                decode(&header, &bytes, stride, &mut words).unwrap();
                let expected = records.iter().flat_map(|&[a, b, c]| [a, b, c, 0].into_iter().take(stride));
                prop_assert_eq!(&words, &expected.collect::<Vec<_>>());
            }
            let bit = flipped % (8 * bytes.len());
            bytes[bit / 8] ^= 1 << (bit % 8);
            prop_assert!(decode(&header, &bytes, 3, &mut words).is_none());
        }

        #[test]
        fn an_address_lies_in_the_span_of_its_bucket(address: u32, buckets in 1..5000usize) {
            let bucket = ((u64::from(address) * buckets as u64) >> 32) as usize;
            for other in bucket.saturating_sub(1)..buckets.min(bucket + 2) {
                prop_assert_eq!(Span::of_bucket(other, buckets).has(address), other == bucket);
            }
        }
    }
}
