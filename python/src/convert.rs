//! Python's values to Trellis's data, and back.

use crate::call::error_of_class;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyMapping, PySet, PyString, PyTuple};
use trellis::{Data, Integer};

/// No parameter's type is nested this deep, but a list that holds itself is.
const MOST_DEPTH: usize = 200;
/// As many as a list of the language may have. An iterator may have no end.
const MOST_ITEMS: usize = 100_000_000;
/// The stack that one level of a value may take, and how much more is made when that is lacking.
const STACK_RESERVE: usize = 64 << 10;
const STACK_GROWTH: usize = 4 << 20;

fn refusal(py: Python, message: String) -> PyErr {
    error_of_class(py, "InputError", message)
}

fn signed(py: Python) -> PyResult<Bound<PyDict>> {
    let keywords = PyDict::new(py);
    keywords.set_item("signed", true).map(|()| keywords)
}

/// By bytes, as Python refuses to write a long integer in decimal.
pub fn to_integer(value: &Bound<PyAny>) -> PyResult<Integer> {
    if let Ok(small) = value.extract::<i64>() {
        return Ok(small.into());
    }
    let length = value.call_method0("bit_length")?.extract::<usize>()? / 8 + 1;
    let bytes = value.call_method("to_bytes", (length, "little"), Some(&signed(value.py())?))?;
    Ok(Integer::from_le_bytes(bytes.cast::<PyBytes>()?.as_bytes()))
}

pub fn to_data(value: &Bound<PyAny>, depth: usize) -> PyResult<Data> {
    let py = value.py();
    if depth > MOST_DEPTH {
        return Err(refusal(py, format!("a parameter's value is nested more than {MOST_DEPTH} deep")));
    }
    let inner = |item: &Bound<PyAny>| to_data(item, depth + 1);
    let items = || {
        let item = |(place, item): (usize, PyResult<Bound<PyAny>>)| match place < MOST_ITEMS {
            true => py.check_signals().and_then(|()| inner(&item?)),
            false => Err(refusal(py, format!("a parameter has more than {MOST_ITEMS} items"))),
        };
        value.try_iter()?.enumerate().map(item).collect::<PyResult<Vec<Data>>>()
    };
    let is_of = |module: &str, class: &str| value.is_instance(&py.import(module)?.getattr(class)?);
    Ok(if let Ok(truth) = value.cast::<PyBool>() {
        Data::Bool(truth.is_true())
    } else if value.is_instance_of::<PyInt>() {
        Data::Int(to_integer(value)?)
    } else if value.is_instance_of::<PyFloat>() {
        Data::Float(value.extract()?)
    } else if value.is_instance_of::<PyString>() {
        Data::Text(value.extract()?)
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        Data::List(items()?)
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let entry = |pair: Bound<PyAny>| Ok((inner(&pair.get_item(0)?)?, inner(&pair.get_item(1)?)?));
        from_entries(mapping.items()?.iter().map(entry).collect::<PyResult<_>>()?)
    } else if let inputs = py.import("trellis._inputs")?
        && inputs.call_method1("is_frame", (value,))?.is_truthy()?
    {
        inner(&inputs.call_method1("rows_of", (value,))?)?
    } else if value.hasattr("tolist")? {
        // NumPy's arrays and numbers.
        inner(&value.call_method0("tolist")?)?
    } else if is_of("fractions", "Fraction")? {
        Data::Ratio(to_integer(&value.getattr("numerator")?)?, to_integer(&value.getattr("denominator")?)?)
    } else if is_of("decimal", "Decimal")? {
        Data::Text(value.str()?.extract()?)
    } else if value.is_instance_of::<PyBytes>() || value.try_iter().is_err() {
        return Err(refusal(py, format!("a parameter can't be set from a `{}`", value.get_type().name()?)));
    } else if is_of("collections.abc", "Set")? {
        Data::Set(items()?)
    } else {
        Data::List(items()?)
    })
}

/// One whose keys are all strings may stand for a record as well as for a map.
fn from_entries(entries: Vec<(Data, Data)>) -> Data {
    if !entries.iter().all(|(key, _)| matches!(key, Data::Text(_))) {
        return Data::Map(entries);
    }
    let named = |(key, item)| if let Data::Text(name) = key { Some((name, item)) } else { None };
    Data::Record(entries.into_iter().filter_map(named).collect())
}

/// The classes that values come out as.
pub struct Makers<'py> {
    py: Python<'py>,
    values: Bound<'py, PyModule>,
}

impl<'py> Makers<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Makers<'py>> {
        Ok(Makers { py, values: py.import("trellis._values")? })
    }

    pub fn value(&self, data: Data) -> PyResult<Bound<'py, PyAny>> {
        self.make(data, false)
    }

    fn integer(&self, number: &Integer) -> PyResult<Bound<'py, PyAny>> {
        if let Some(small) = number.to_i64() {
            return Ok(PyInt::new(self.py, small).into_any());
        }
        let bytes = PyBytes::new(self.py, &number.to_le_bytes());
        self.py.get_type::<PyInt>().call_method("from_bytes", (bytes, "little"), Some(&signed(self.py)?))
    }

    /// Within a set or a key, a value must have a hash.
    fn make(&self, data: Data, is_key: bool) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let inner =
            |item: Data, is_key: bool| stacker::maybe_grow(STACK_RESERVE, STACK_GROWTH, || self.make(item, is_key));
        let all = |items: Vec<Data>, is_key: bool| {
            items.into_iter().map(|item| inner(item, is_key)).collect::<PyResult<Vec<_>>>()
        };
        Ok(match data {
            Data::Bool(truth) => PyBool::new(py, truth).to_owned().into_any(),
            Data::Int(number) => self.integer(&number)?,
            Data::Ratio(above, below) => {
                self.values.call_method1("Fraction", (self.integer(&above)?, self.integer(&below)?))?
            }
            Data::Float(number) => PyFloat::new(py, number).into_any(),
            Data::Text(text) | Data::Name(text) => PyString::new(py, &text).into_any(),
            Data::List(items) if !is_key => PyList::new(py, all(items, false)?)?.into_any(),
            Data::List(items) | Data::Tuple(items) => PyTuple::new(py, all(items, is_key)?)?.into_any(),
            Data::Set(items) if is_key => PyFrozenSet::new(py, all(items, true)?)?.into_any(),
            Data::Set(items) => PySet::new(py, all(items, true)?)?.into_any(),
            Data::Map(entries) => {
                let map = if is_key { self.values.call_method0("Record")? } else { PyDict::new(py).into_any() };
                entries
                    .into_iter()
                    .try_for_each(|(key, item)| map.set_item(inner(key, true)?, inner(item, is_key)?))?;
                map
            }
            Data::Record(parts) => {
                let record = self.values.call_method0("Record")?;
                parts.into_iter().try_for_each(|(name, part)| record.set_item(name, inner(part, is_key)?))?;
                record
            }
            other => return Err(refusal(py, format!("{other:?} has no form in Python"))),
        })
    }
}
