//! Lists and maps, and the built-in functions on collections.

use super::{Entries, Items, Op, Value, allow_items, graphs, recurrence, sorting};
use crate::base::diagnostic::{Fault, Outcome, fault, plural};
use dashu_int::IBig;
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) fn apply(op: Op, operands: &[Value]) -> Option<Outcome<Value>> {
    basic(op, operands).transpose().or_else(|| derived(op, operands).transpose())
}

/// What the operators and literals need.
fn basic(op: Op, operands: &[Value]) -> Outcome<Option<Value>> {
    Ok(Some(match (op, operands) {
        (Op::List, items) => Value::list(items.iter().cloned()),
        (Op::Set, items) => Value::set(items.iter().cloned()),
        (Op::Map, pairs) => map_of(pairs)?,
        (Op::Range, &[Value::Int(from), Value::Int(to)]) => {
            allow_items((i128::from(to) - i128::from(from)).max(0))?;
            Value::list((from..to).map(Value::Int))
        }
        (Op::Repeat, [Value::List(items), times]) if items.len() == 1 => {
            Value::list(std::iter::repeat_n(items[0].clone(), copies(times, 1)?))
        }
        (Op::Range, [from, to]) => {
            let from = from.to_big();
            let count = allow_items((&*to.to_big() - &*from).max(IBig::ZERO))?;
            Value::list((0..count).map(|offset| (&*from + offset).into()))
        }
        (Op::Length, [whole]) => whole.length().into(),
        (Op::Index, [Value::List(items), index]) => {
            index.position().and_then(|place| items.item(place)).ok_or_else(|| bad_index(index, items.len(), "item"))?
        }
        (Op::Lookup, [Value::Map(entries), key]) => entries.get(key).ok_or_else(missing_key)?.clone(),
        (Op::Get, [Value::Map(entries), key, default]) => entries.get(key).unwrap_or(default).clone(),
        (Op::Slice, [Value::List(items), from, to @ ..]) => {
            Value::List(items[slice_bounds(from, to.first(), items.len())?].into())
        }
        (Op::Contains, [Value::List(items), item]) => items.contains(item).into(),
        (Op::Contains, [Value::Map(entries), key]) => entries.contains(key).into(),
        (Op::Concat, [Value::List(a), Value::List(b)]) => {
            allow_items(a.len() + b.len())?;
            let mut joined = Items::copy_of(a, b.len());
            joined.extend_from_slice(b);
            Value::List(joined)
        }
        (Op::Repeat, [Value::List(items), times]) => {
            let count = items.len() * copies(times, items.len())?;
            Value::list((0..count).map(|place| items[place % items.len()].clone()))
        }
        (Op::Merge, [Value::Map(a), Value::Map(b)]) => {
            let mut merged = Entries::clone(a);
            merged.merge(b);
            Value::Map(merged.into())
        }
        (Op::Without, [Value::Map(entries), gone]) => Value::Map(entries.filter(|key| !gone.has_key(key)).into()),
        (Op::ToSet, [Value::Map(entries)]) => Value::set(entries.unordered().map(|(key, _)| key.clone())),
        (Op::ToList, [whole]) => Value::List(whole.items()),
        (Op::ToSet, [whole]) => Value::set(whole.items().iter().cloned()),
        (Op::Faces, [faces]) => die_of(faces.as_list())?,
        (Op::ToMap, [pairs]) => map_of(pairs.as_list())?,
        _ => return Ok(None),
    }))
}

/// The built-in functions.
fn derived(op: Op, operands: &[Value]) -> Outcome<Option<Value>> {
    let empty = |name: &str| fault(format!("`{name}` needs at least one item"));
    Ok(Some(match (op, operands) {
        (Op::Sorted, [list]) => sorting::sorted(list.as_list()),
        (Op::Reversed, [list]) => Value::list(list.as_list().iter().rev().cloned()),
        (Op::Enumerate, [list]) => Value::list(
            list.as_list().iter().enumerate().map(|(place, item)| Value::tuple_of(&[place.into(), item.copy()])),
        ),
        (Op::Zip, lists) => Value::list(columns(lists, "`zip` needs lists")?.map(|parts| Value::tuple_of(&parts))),
        (Op::Transpose, [rows]) => Value::list(columns(rows.as_list(), "`transpose` needs rows")?.map(Value::List)),
        (Op::Last, [list]) => list.as_list().last().ok_or_else(|| empty("last"))?.clone(),
        (Op::IndexOf, [list, item]) => list
            .parts()
            .iter()
            .position(|other| other == item)
            .ok_or_else(|| fault("the item is not in the list"))?
            .into(),
        (Op::Flatten, [lists]) => {
            allow_items(lists.as_list().iter().map(|list| list.length() as u128).sum::<u128>())?;
            Value::list(lists.as_list().iter().flat_map(Value::as_list).cloned())
        }
        (Op::Values, [Value::Map(entries)]) => Value::list(entries.values().cloned()),
        (Op::Items, [Value::Map(entries)]) => {
            Value::list(entries.iter().map(|(key, value)| Value::tuple([key.clone(), value.clone()])))
        }
        (Op::ArgMin, [whole]) => keyed(whole).into_iter().min_by(|a, b| a.1.cmp(b.1)).ok_or_else(|| empty("argmin"))?.0,
        (Op::ArgMax, [whole]) => keyed(whole).into_iter().min_by(|a, b| b.1.cmp(a.1)).ok_or_else(|| empty("argmax"))?.0,
        (Op::Histogram, [list]) => {
            let mut counts = Entries::default();
            for item in list.as_list() {
                match counts.get_mut(item) {
                    Some(Value::Int(count)) => *count += 1,
                    _ => _ = counts.insert(item.clone(), Value::Int(1)),
                }
            }
            Value::Map(counts.into())
        }
        (Op::StepBy, [list, step]) => match step.position() {
            Some(step @ 1..) => Value::list(list.as_list().iter().step_by(step).cloned()),
            _ => return Err(fault("`step_by` needs a step of at least 1").help("use `reversed` to count down")),
        },
        (Op::Permutations, [list]) => selections(list.as_list(), list.length(), true)?,
        (Op::Combinations, [_, size]) if size.is_negative() => {
            return Err(fault("`combinations` needs a size that isn't negative"));
        }
        (Op::Combinations, [list, size]) => selections(list.as_list(), size.position().unwrap_or(usize::MAX), false)?,
        (Op::WholeRecurrence | Op::Recurrence, [terms]) => {
            recurrence::shortest(terms.as_list(), op == Op::WholeRecurrence)?
        }
        (Op::Distinct, [list]) => (Value::set(list.as_list().iter().cloned()).length() == list.length()).into(),
        (Op::Streaks, [bools]) => {
            let stretches = bools.as_list().split(|item| !item.is_true()).filter(|stretch| !stretch.is_empty());
            Value::list(stretches.map(|stretch| stretch.len().into()))
        }
        (Op::Connected, [cells]) => graphs::connected(&cells.items(), &graphs::sides(&cells.items())?).into(),
        (Op::Connected, [vertices, edges]) => graphs::connected(&vertices.items(), &edges.items()).into(),
        (Op::IsLoop, [edges]) => graphs::is_loop(&edges.items(), None).into(),
        (Op::IsPath, [edges, from, to]) => (from != to && graphs::is_loop(&edges.items(), Some([from, to]))).into(),
        (Op::Grid, [cells, rows, cols]) => {
            let rows = place(cells, rows, cols, Value::text("."))?;
            Value::list(rows.iter().map(|row| Value::text(row.iter().map(Value::as_str).collect::<String>())))
        }
        (Op::Table, [cells, rows, cols]) => {
            Value::list(place(cells, rows, cols, Value::Int(0))?.into_iter().map(Value::list))
        }
        _ => return Ok(None),
    }))
}

#[cold]
pub fn bad_index(index: &Value, length: usize, noun: &str) -> Fault {
    let error = fault(format!("index {} is out of range for {}", index.to_big(), plural(length, noun)));
    if index.is_negative() {
        error.help("indices don't count from the end; `last(items)` gives the last item")
    } else {
        error
    }
}

#[cold]
pub fn missing_key() -> Fault {
    fault("the map has no such key").help("`get(entries, key, default)` allows for a missing key")
}

#[inline]
pub fn slice_bounds(from: &Value, to: Option<&Value>, length: usize) -> Outcome<Range<usize>> {
    match (from.position(), to.map_or(Some(length), Value::position)) {
        (Some(from), Some(to)) if from <= to && to <= length => Ok(from..to),
        _ => Err(bad_slice(from, to.unwrap_or(&length.into()), length)),
    }
}

#[cold]
fn bad_slice(from: &Value, to: &Value, length: usize) -> Fault {
    let error =
        fault(format!("the slice {}..{} doesn't fit in {}", from.to_big(), to.to_big(), plural(length, "item")));
    if from.is_negative() || to.is_negative() {
        return error.help("slices don't count from the end; write `items[a..len(items) - 1]`");
    }
    error
}

/// How many times to repeat something of `size` items.
pub(super) fn copies(times: &Value, size: usize) -> Outcome<usize> {
    if times.is_negative() {
        return Err(fault(format!("can't make {} copies", times.to_big())));
    }
    Ok(allow_items(&*times.to_big() * size)? / size.max(1))
}

fn die_of(faces: &[Value]) -> Outcome<Value> {
    let die = Value::set(faces.iter().cloned());
    if die.length() == faces.len() {
        return Ok(die);
    }
    Err(fault(format!("this set is rolled, but repeats leave it with {} of its {} items", die.length(), faces.len()))
        .help("write a list, in square brackets, to give an item a chance each time, or `set([...])` for one"))
}

/// A key may come twice only with the same value, as keeping one of two would hide a mistake.
fn map_of(pairs: &[Value]) -> Outcome<Value> {
    let mut entries = Entries::default();
    for (place, pair) in pairs.iter().enumerate() {
        if let [key, value] = &*pair.parts()
            && entries.insert(key.clone(), value.clone()).is_some_and(|earlier| earlier != *value)
        {
            return Err(fault(format!("entry {} of this map repeats an earlier key with another value", place + 1)));
        }
    }
    Ok(Value::Map(entries.into()))
}

fn columns<'a>(rows: &'a [Value], user: &str) -> Outcome<impl Iterator<Item = Items> + use<'a>> {
    let width = rows.first().map_or(0, Value::length);
    if let Some(other) = rows.iter().find(|row| row.length() != width) {
        return Err(fault(format!("{user} of one length, not {width} and {}", other.length())));
    }
    allow_items(width as u128 * rows.len() as u128)?;
    Ok((0..width).map(|column| rows.iter().map(|row| row.as_list()[column].clone()).collect()))
}

fn keyed(whole: &Value) -> Vec<(Value, &Value)> {
    match whole {
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.clone(), value)).collect(),
        list => list.as_list().iter().enumerate().map(|(place, item)| (place.into(), item)).collect(),
    }
}

/// Every way to take `size` of the items, in the order of their places.
fn selections(items: &[Value], size: usize, any_order: bool) -> Outcome<Value> {
    fn extend(items: &[Value], size: usize, any_order: bool, taken: &mut Vec<usize>, found: &mut Vec<Value>) {
        if taken.len() == size {
            return found.push(Value::list(taken.iter().map(|&place| items[place].clone())));
        }
        let places = if any_order {
            0..items.len()
        } else {
            taken.last().map_or(0, |last| last + 1)..items.len() + 1 + taken.len() - size
        };
        for place in places {
            if !any_order || !taken.contains(&place) {
                taken.push(place);
                extend(items, size, any_order, taken, found);
                taken.pop();
            }
        }
    }
    let mut found = Vec::new();
    if size <= items.len() {
        let factors = if any_order { size } else { size.min(items.len() - size) };
        let count = (0..factors).try_fold(1, |count, k| {
            allow_items(count as u128 * (items.len() - k) as u128 / if any_order { 1 } else { k as u128 + 1 })
        })?;
        allow_items(count as u128 * size as u128)?;
        extend(items, size, any_order, &mut Vec::new(), &mut found);
    }
    Ok(Value::list(found))
}

/// Lays out cells given as `(row, col)`, `(row, col, content)` or a map from `(row, col)`.
fn place(cells: &Value, rows: &Value, cols: &Value, blank: Value) -> Outcome<Vec<Vec<Value>>> {
    let width = copies(cols, 1)?;
    let mut table = vec![vec![blank; width]; copies(rows, width.max(1))?];
    let filled = Value::text("#");
    let mut placed = BTreeMap::new();
    for (key, value) in keyed(cells) {
        let (cell, content) = match key.length() {
            2 => (key.parts(), value.clone()),
            _ => (value.parts(), value.part(2).unwrap_or_else(|| filled.clone())),
        };
        let target = cell[0].position().zip(cell[1].position()).and_then(|(row, col)| table.get_mut(row)?.get_mut(col));
        let outside = || {
            fault(format!(
                "cell ({}, {}) is outside a grid of {} by {width}",
                cell[0].to_big(),
                cell[1].to_big(),
                rows.to_big()
            ))
        };
        *target.ok_or_else(outside)? = content.clone();
        if placed.insert((cell[0].small(), cell[1].small()), content.clone()).is_some_and(|earlier| earlier != content)
        {
            return Err(fault(format!(
                "cell ({}, {}) is given two different contents",
                cell[0].to_big(),
                cell[1].to_big()
            )));
        }
    }
    Ok(table)
}
