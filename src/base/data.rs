//! Values as they go in and out of the library.

use dashu_int::IBig;
use std::fmt::{self, Display, Formatter};

/// A value of the language. States, moves, runs and other answers are records, with the parts that
/// they have in JSON.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(Integer),
    /// A `ratio`: its numerator and its denominator.
    Ratio(Integer, Integer),
    /// A `float`.
    Float(f64),
    /// A `str`.
    Text(String),
    /// An enum constant, or a model instance as it is written.
    Name(String),
    /// A tuple.
    Tuple(Vec<Data>),
    /// A list.
    List(Vec<Data>),
    /// A set. One that comes out is sorted.
    Set(Vec<Data>),
    /// A map. One that comes out is sorted by key.
    Map(Vec<(Data, Data)>),
    /// A record, with the names of its parts.
    Record(Vec<(String, Data)>),
}

/// An integer of any size. `Display` and `parse` use decimal digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer(pub(crate) IBig);

impl Integer {
    /// The integer, if it fits.
    pub fn to_i64(&self) -> Option<i64> {
        i64::try_from(&self.0).ok()
    }

    /// Its two's complement, with the least significant byte first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        self.0.to_le_bytes().into_vec()
    }

    /// The opposite of [`Integer::to_le_bytes`].
    pub fn from_le_bytes(bytes: &[u8]) -> Integer {
        Integer(IBig::from_le_bytes(bytes))
    }

    /// Reads decimal digits, with an optional sign.
    pub fn parse(digits: &str) -> Option<Integer> {
        digits.parse().ok().map(Integer)
    }
}

impl Display for Integer {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<i64> for Integer {
    fn from(number: i64) -> Integer {
        Integer(number.into())
    }
}

impl From<i64> for Data {
    fn from(number: i64) -> Data {
        Data::Int(number.into())
    }
}

impl From<bool> for Data {
    fn from(truth: bool) -> Data {
        Data::Bool(truth)
    }
}

impl From<f64> for Data {
    fn from(number: f64) -> Data {
        Data::Float(number)
    }
}

impl From<&str> for Data {
    fn from(text: &str) -> Data {
        Data::Text(text.to_owned())
    }
}

impl<T: Into<Data>> From<Vec<T>> for Data {
    fn from(items: Vec<T>) -> Data {
        Data::List(items.into_iter().map(Into::into).collect())
    }
}
