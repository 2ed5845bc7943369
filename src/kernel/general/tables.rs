//! Known lists and grids of numbers, laid out flat, so that reading one takes a single load and no look at a tag.

use crate::value::Value;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// A larger table would take longer to copy than its code has yet run.
const MOST_CELLS: usize = 1 << 20;

pub struct Table {
    /// The length of the lists at each level, from the outermost.
    pub lengths: Vec<usize>,
    pub cells: Box<[i64]>,
}

/// The address of a list, and how many levels of it are laid out.
type Origin = (usize, usize);

/// The tables whose addresses the code of one unit holds.
#[derive(Default)]
pub struct Tables(RefCell<HashMap<Origin, Option<Rc<Table>>>>);

impl Tables {
    /// Gives `None` unless the lists at each of `depth` levels have one length, with small integers in the last.
    pub fn of(&self, list: &Value, depth: usize) -> Option<Rc<Table>> {
        let mut tables = self.0.borrow_mut();
        tables.entry((list.address()?, depth)).or_insert_with(|| Table::new(list, depth).map(Rc::new)).clone()
    }
}

impl Table {
    fn new(list: &Value, depth: usize) -> Option<Table> {
        let firsts =
            std::iter::successors(Some(list), |list| if let Value::List(items) = list { items.first() } else { None });
        let lengths: Vec<usize> = firsts.take(depth).map(Value::length).collect();
        let count = lengths.iter().try_fold(1usize, |count, &length| count.checked_mul(length))?;
        if !(1..=MOST_CELLS).contains(&count) {
            return None;
        }
        let mut cells = Vec::with_capacity(count);
        add_cells(list, &lengths, &mut cells)?;
        Some(Table { lengths, cells: cells.into() })
    }
}

fn add_cells(value: &Value, lengths: &[usize], cells: &mut Vec<i64>) -> Option<()> {
    match (lengths.split_first(), value) {
        (None, _) => value.small().map(|number| cells.push(number)),
        (Some((&length, inner)), Value::List(items)) if items.len() == length => {
            items.iter().try_for_each(|item| add_cells(item, inner, cells))
        }
        _ => None,
    }
}
