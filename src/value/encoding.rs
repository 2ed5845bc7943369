//! Values as bytes, which take little room and can go to another thread. Equal values have equal bytes.
//!
//! Each value starts with a byte that has its kind in three bits, and a number in the other five: the value
//! itself, a length, or which of the rarer kinds it is. If they are all ones, the rest of the number follows,
//! seven bits to a byte. Checkpoints hold these bytes, so they are part of that format.

use super::Value;
use dashu_int::IBig;
use dashu_ratio::RBig;
use hashbrown::HashMap;

const NATURAL: u8 = 0;
/// The number is the value's complement.
const NEGATIVE: u8 = 1;
const TEXT: u8 = 2;
const TUPLE: u8 = 3;
const LIST: u8 = 4;
const SET: u8 = 5;
const MAP: u8 = 6;
const RARE: u8 = 7;

const FLOAT: u64 = 0;
const BIG: u64 = 1;
const RATIO: u64 = 2;
const FIRST_OBJECT: u64 = 3;

const LONG: u8 = 31;

/// Writes values and reads them back. An object has no bytes of its own, so it is kept here and given a number.
#[derive(Default)]
pub struct Codec {
    numbers: HashMap<Value, u64, ahash::RandomState>,
    objects: Vec<Value>,
}

#[inline(always)]
fn write_head(kind: u8, number: u64, bytes: &mut Vec<u8>) {
    let Some(mut rest) = number.checked_sub(LONG.into()) else { return bytes.push(kind << 5 | number as u8) };
    bytes.push(kind << 5 | LONG);
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

fn write_big(number: &IBig, bytes: &mut Vec<u8>) {
    let digits = number.to_le_bytes();
    write_head(NATURAL, digits.len() as u64, bytes);
    bytes.extend_from_slice(&digits);
}

#[inline(always)]
fn take<'b>(count: usize, bytes: &mut &'b [u8]) -> &'b [u8] {
    bytes.split_off(..count).expect("internal error: a value's bytes end early")
}

#[inline(always)]
fn read_head(bytes: &mut &[u8]) -> (u8, u64) {
    let first = take(1, bytes)[0];
    let mut number = u64::from(first & LONG);
    let mut goes_on = first & LONG == LONG;
    let mut shift = 0;
    while goes_on {
        let byte = take(1, bytes)[0];
        number += u64::from(byte & 0x7f) << shift;
        goes_on = byte >= 0x80;
        shift += 7;
    }
    (first >> 5, number)
}

fn read_big(bytes: &mut &[u8]) -> IBig {
    let (_, length) = read_head(bytes);
    IBig::from_le_bytes(take(length as usize, bytes))
}

impl Value {
    /// The value's bytes, unless it holds an object, which has none.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let mut codec = Codec::default();
        let mut bytes = Vec::new();
        codec.write(self, &mut bytes);
        codec.is_portable().then_some(bytes)
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Value {
        Codec::default().read(&mut bytes)
    }
}

impl Codec {
    /// Whether another codec could read all that this one has written.
    pub fn is_portable(&self) -> bool {
        self.objects.is_empty()
    }

    #[inline(always)]
    pub fn write(&mut self, value: &Value, bytes: &mut Vec<u8>) {
        match *value {
            Value::Int(number @ 0..) => write_head(NATURAL, number as u64, bytes),
            _ => self.write_any(value, bytes),
        }
    }

    fn write_any(&mut self, value: &Value, bytes: &mut Vec<u8>) {
        match value {
            &Value::Int(number @ 0..) => write_head(NATURAL, number as u64, bytes),
            &Value::Int(number) => write_head(NEGATIVE, !number as u64, bytes),
            Value::SmallStr(_) | Value::Str(_) => {
                write_head(TEXT, value.as_str().len() as u64, bytes);
                bytes.extend_from_slice(value.as_str().as_bytes());
            }
            Value::SmallTuple(_) | Value::Tuple(_) | Value::List(_) => {
                write_head(if value.is_tuple() { TUPLE } else { LIST }, value.length() as u64, bytes);
                value.parts().iter().for_each(|item| self.write(item, bytes));
            }
            Value::SmallSet(set) => {
                write_head(SET, value.length() as u64, bytes);
                set.members().for_each(|member| self.write(&member, bytes));
            }
            Value::Set(members) => {
                write_head(SET, members.len() as u64, bytes);
                members.keys().for_each(|member| self.write(member, bytes));
            }
            Value::Map(entries) => {
                write_head(MAP, entries.len() as u64, bytes);
                entries.iter().flat_map(<[&Value; 2]>::from).for_each(|part| self.write(part, bytes));
            }
            Value::Float(number) => {
                write_head(RARE, FLOAT, bytes);
                bytes.extend_from_slice(&number.to_le_bytes());
            }
            Value::Big(number) => {
                write_head(RARE, BIG, bytes);
                write_big(number, bytes);
            }
            Value::Ratio(number) => {
                write_head(RARE, RATIO, bytes);
                write_big(number.numerator(), bytes);
                write_big(number.denominator().as_ibig(), bytes);
            }
            Value::Object(_) => {
                let number = self.numbers.entry(value.clone()).or_insert_with(|| {
                    self.objects.push(value.clone());
                    self.objects.len() as u64 - 1
                });
                write_head(RARE, FIRST_OBJECT + *number, bytes);
            }
        }
    }

    /// Reads the value that `bytes` start with, and moves them past it.
    #[inline(always)]
    pub fn read(&self, bytes: &mut &[u8]) -> Value {
        match read_head(bytes) {
            (NATURAL, number) => Value::Int(number as i64),
            (kind, number) => self.read_rest(kind, number, bytes),
        }
    }

    fn read_rest(&self, kind: u8, number: u64, bytes: &mut &[u8]) -> Value {
        match (kind, number) {
            (NEGATIVE, _) => Value::Int(!number as i64),
            (TUPLE, _) => Value::tuple((0..number as usize).map(|_| self.read(bytes))),
            (LIST, _) => Value::list((0..number as usize).map(|_| self.read(bytes))),
            (SET, _) => Value::set((0..number).map(|_| self.read(bytes))),
            (MAP, _) => Value::map((0..number).map(|_| (self.read(bytes), self.read(bytes)))),
            (TEXT, _) => Value::text(str::from_utf8(take(number as usize, bytes)).expect("internal error: not text")),
            (_, FLOAT) => Value::Float(f64::from_le_bytes(std::array::from_fn(|_| take(1, bytes)[0]))),
            (_, BIG) => read_big(bytes).into(),
            (_, RATIO) => RBig::from_parts_signed(read_big(bytes), read_big(bytes)).into(),
            _ => self.objects[(number - FIRST_OBJECT) as usize].clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    #[derive(Clone, Debug)]
    enum Sketch {
        Number(i128, u8),
        Text(String),
        Whole(u8, Vec<Sketch>),
    }

    fn sketch() -> impl Strategy<Value = Sketch> {
        let number =
            (any::<i128>(), 0..128, 0..4u8).prop_map(|(bits, shift, kind)| Sketch::Number(bits >> shift, kind));
        prop_oneof![number, ".{0,40}".prop_map(Sketch::Text)].prop_recursive(3, 60, 40, |part| {
            (0..4u8, vec(part, 0..40)).prop_map(|(kind, all)| Sketch::Whole(kind, all))
        })
    }

    fn value_of(sketch: &Sketch) -> Value {
        match sketch {
            Sketch::Number(number, 0) => Value::Float(*number as f64 / 7.0),
            Sketch::Number(number, 1) => RBig::from_parts((*number).into(), 6u8.into()).into(),
            Sketch::Number(number, _) => IBig::from(*number).into(),
            Sketch::Text(text) => Value::text(text.as_str()),
            Sketch::Whole(0, parts) => Value::list(parts.iter().map(value_of)),
            Sketch::Whole(1, parts) => Value::tuple(parts.iter().map(value_of)),
            Sketch::Whole(2, parts) => Value::set(parts.iter().map(key_of)),
            Sketch::Whole(_, parts) => Value::map(parts.iter().map(|part| (key_of(part), value_of(part)))),
        }
    }

    /// The keys of one set have one type.
    fn key_of(sketch: &Sketch) -> Value {
        match sketch {
            Sketch::Number(number, _) => Value::tuple([Value::text(""), value_of(&Sketch::Number(*number, 1))]),
            Sketch::Text(text) => Value::tuple([Value::text(text.as_str()), Value::Int(0)]),
            Sketch::Whole(_, parts) => Value::tuple([Value::text("whole"), parts.len().into()]),
        }
    }

    fn bytes_of(value: &Value) -> Vec<u8> {
        let mut bytes = Vec::new();
        Codec::default().write(value, &mut bytes);
        bytes
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_value_comes_back_from_its_bytes(sketch in sketch()) {
            let bytes = bytes_of(&value_of(&sketch));
            let mut rest = &bytes[..];
            prop_assert!(Codec::default().read(&mut rest) == value_of(&sketch) && rest.is_empty());
        }

        #[test]
        fn a_set_has_the_same_bytes_however_it_was_made(members in vec(sketch(), 0..30)) {
            let backwards = Value::set(members.iter().rev().map(key_of));
            prop_assert_eq!(bytes_of(&Value::set(members.iter().map(key_of))), bytes_of(&backwards));
        }
    }
}
