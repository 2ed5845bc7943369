//! Makes one symbol of several, where paths meet. This is what puts the code in SSA form.
//!
//! Each path brings a row of symbols, and each column must become one symbol, in three steps.
//!
//! 1. *Plan.* A column on which all agree needs nothing. Tuples, and lists that differ in few places,
//!    are split, and their parts planned in the same way. Anything else gets the least `Shape` that holds
//!    every path's symbol, and each path flattens its own into that shape's *leaves*: plain operands.
//! 2. *Meet.* Each leaf on which the paths differ becomes a parameter of a new block, which they all
//!    jump to. If the paths are just the two short arms of one branch, both arms are run and each such
//!    leaf becomes a `select`, with no jump at all.
//! 3. *Rebuild.* The plans are followed again, taking the leaves in the order in which they were added.
//!
//! Control flow is structured, so every path is known when they meet, and no dominance frontier is needed.
//! Loops, whose last path is not known yet, are done by trial in `lower/loops.rs`.

use super::shape::Shape;
use super::symbol::{List, Symbol};
use super::{Calculator, Flow};
use crate::kernel::build::Range;
use crate::kernel::form::{BlockId, Exit, Operand};

/// Two sides of a branch with no more work than this are both done, and a `select` picks one.
const BRANCHLESS_STATEMENTS: usize = 12;
/// Lists that differ in this many places are better packed into words.
const MANY_PLACES: usize = 3;

/// How the symbols of one column become one.
enum Plan {
    Same(Symbol),
    Tuple(Vec<Plan>),
    List(Vec<Plan>),
    Through(Shape),
}

/// The operands that the paths bring.
struct Leaves<'b> {
    /// Where each path ends.
    blocks: &'b [BlockId],
    /// For each path, its operand for each leaf.
    rows: Vec<Vec<Operand>>,
    ranges: Vec<Range>,
}

impl Leaves<'_> {
    fn differing(&self) -> Vec<usize> {
        (0..self.ranges.len()).filter(|&leaf| self.rows.iter().any(|row| row[leaf] != self.rows[0][leaf])).collect()
    }
}

fn all_agree(symbols: &[&Symbol]) -> bool {
    symbols.iter().all(|symbol| symbol.is(symbols[0]))
}

fn columns<'s>(rows: &[&'s [Symbol]]) -> Vec<Vec<&'s Symbol>> {
    (0..rows[0].len()).map(|place| rows.iter().map(|row| &row[place]).collect()).collect()
}

/// The columns of their parts, if they are tuples, or lists of one fixed length.
fn columns_of_parts<'s>(symbols: &[&'s Symbol]) -> Option<Vec<Vec<&'s Symbol>>> {
    let parts = |symbol: &&'s Symbol| match symbol {
        Symbol::Tuple(parts) => Some(&parts[..]),
        Symbol::List(list) if list.is_fixed() => Some(&list.items[..]),
        _ => None,
    };
    let rows: Vec<&[Symbol]> = symbols.iter().map(parts).collect::<Option<_>>()?;
    rows.iter().all(|row| row.len() == rows[0].len()).then(|| columns(&rows))
}

impl Calculator<'_> {
    /// Leads `blocks` into one and goes on there. Each has a row of symbols, and the result has one for each column.
    pub fn merge(&mut self, blocks: &[BlockId], rows: &[Vec<Symbol>]) -> Flow<Vec<Symbol>> {
        let mut leaves = Leaves { blocks, rows: vec![Vec::new(); rows.len()], ranges: Vec::new() };
        let rows: Vec<&[Symbol]> = rows.iter().map(Vec::as_slice).collect();
        let plans = self.plan_each(&columns(&rows), &mut leaves)?;
        let mut met = self.meet(&leaves).into_iter();
        Ok(self.follow_each(plans, &mut met))
    }

    fn plan_each(&mut self, columns: &[Vec<&Symbol>], leaves: &mut Leaves) -> Flow<Vec<Plan>> {
        columns.iter().map(|column| self.plan(column, leaves)).collect()
    }

    fn plan(&mut self, symbols: &[&Symbol], leaves: &mut Leaves) -> Flow<Plan> {
        if all_agree(symbols) {
            return Ok(Plan::Same(symbols[0].clone()));
        }
        if symbols.iter().any(|symbol| matches!(symbol, Symbol::Unset)) {
            return Ok(Plan::Same(Symbol::Unset));
        }
        if let Some(parts) = columns_of_parts(symbols) {
            if matches!(symbols[0], Symbol::Tuple(_)) {
                return self.plan_each(&parts, leaves).map(Plan::Tuple);
            }
            if parts.iter().filter(|column| !all_agree(column)).count() < MANY_PLACES {
                return self.plan_each(&parts, leaves).map(Plan::List);
            }
        }
        // A symbol's range depends on what is known in its own block.
        let mut shape = Shape::Nothing;
        for (&block, symbol) in leaves.blocks.iter().zip(symbols) {
            self.code.switch_to(block);
            shape = shape.join(self.shape(symbol));
        }
        for ((&block, symbol), row) in leaves.blocks.iter().zip(symbols).zip(&mut leaves.rows) {
            self.code.switch_to(block);
            self.flatten(&shape, Some(symbol), row)?;
        }
        leaves.ranges.extend(shape.leaves());
        Ok(Plan::Through(shape))
    }

    /// Gives the operand that each leaf is after the meeting.
    fn meet(&mut self, leaves: &Leaves) -> Vec<Operand> {
        let Leaves { blocks, rows, ranges } = leaves;
        let differing = leaves.differing();
        if let [first, second] = **blocks
            && let Some(room) = BRANCHLESS_STATEMENTS.checked_sub(differing.len())
            && let Some(is_first) = self.code.flatten_branch([first, second], room)
        {
            return rows[0].iter().zip(&rows[1]).map(|(&a, &b)| self.code.select(is_first, a, b)).collect();
        }
        let ancestor = blocks.iter().fold(blocks[0], |ancestor, &block| self.code.common_ancestor(ancestor, block));
        let meeting = self.code.block_after(ancestor);
        let mut met = rows[0].clone();
        for &leaf in &differing {
            met[leaf] = self.code.parameter(meeting, ranges[leaf]);
        }
        for (&block, row) in blocks.iter().zip(rows) {
            self.code.switch_to(block);
            self.code.exit(Exit::Jump(meeting, differing.iter().map(|&leaf| row[leaf]).collect()));
        }
        self.code.switch_to(meeting);
        met
    }

    fn follow_each(&mut self, plans: Vec<Plan>, met: &mut dyn Iterator<Item = Operand>) -> Vec<Symbol> {
        let follow = |plan: Plan| match plan {
            Plan::Same(symbol) => symbol,
            Plan::Tuple(parts) => Symbol::tuple(self.follow_each(parts, met)),
            Plan::List(items) => Symbol::List(List::of(self.follow_each(items, met))),
            Plan::Through(shape) => self.rebuild(&shape, met),
        };
        plans.into_iter().map(follow).collect()
    }
}
