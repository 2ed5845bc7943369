//! Branches, and where paths meet again.

use super::shape::Shape;
use super::symbol::{List, Symbol, UNIT};
use super::{Flow, Lowering, Path, Stop};
use crate::kernel::build::Range;
use crate::kernel::form::{BlockId, Exit, Operand, ZERO};
use std::rc::Rc;

/// Two sides of a branch with no more work than this are both done, and a `select` picks one.
const BRANCHLESS_STATEMENTS: usize = 12;

/// A path that waits, with its value, for others to join it.
pub struct Arrival {
    block: BlockId,
    path: Path,
    value: Symbol,
}

/// How the arrivals' symbols for one variable become one.
enum Merge {
    Same(Symbol),
    /// Tuples, or lists in which few items differ.
    Parts(Vec<Merge>, bool),
    Through(Shape),
}

impl Lowering<'_> {
    pub(super) fn arrival(&self, value: Symbol) -> Arrival {
        Arrival { block: self.code.current(), path: self.path.clone(), value }
    }

    /// Runs `work`, and adds to `arrivals` if its path goes on.
    pub(super) fn collect(
        &mut self,
        arrivals: &mut Vec<Arrival>,
        work: impl FnOnce(&mut Self) -> Flow<Symbol>,
    ) -> Flow<()> {
        match work(self) {
            Ok(value) => arrivals.push(self.arrival(value)),
            Err(Stop::Ended) => {}
            Err(other) => return Err(other),
        }
        Ok(())
    }

    /// Splits the path. The current one is where `condition` holds; the other is given back.
    pub(super) fn split(&mut self, condition: Operand) -> Arrival {
        let [_, block] = self.code.branch(condition);
        Arrival { block, path: self.path.clone(), value: UNIT }
    }

    pub(super) fn resume(&mut self, arrival: Arrival) -> Symbol {
        self.code.switch_to(arrival.block);
        self.path = arrival.path;
        arrival.value
    }

    pub(super) fn branch(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Flow<Symbol>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Symbol>,
    ) -> Flow<Symbol> {
        match self.code.simplify(condition).constant() {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let (other, mut arrivals) = (self.split(condition), Vec::new());
                self.collect(&mut arrivals, then)?;
                self.resume(other);
                self.collect(&mut arrivals, otherwise)?;
                self.join(arrivals)
            }
        }
    }

    pub(super) fn join(&mut self, mut arrivals: Vec<Arrival>) -> Flow<Symbol> {
        if arrivals.len() < 2 {
            return arrivals.pop().map(|only| self.resume(only)).ok_or(Stop::Ended);
        }
        self.check_budget()?;
        let blocks: Vec<BlockId> = arrivals.iter().map(|arrival| arrival.block).collect();
        let variables = arrivals.iter().map(|arrival| arrival.path.variables.len()).min().unwrap_or(0);
        let marks = arrivals.iter().map(|arrival| arrival.path.marks.len()).max().unwrap_or(0);
        let mut forks: Vec<usize> = arrivals.iter().flat_map(|arrival| arrival.path.forks.clone()).collect();
        forks.sort_unstable();
        forks.dedup();
        let row = |Arrival { path, value, .. }: Arrival| {
            let marks = path.marks.into_iter().chain(std::iter::repeat(ZERO.into())).take(marks);
            path.variables.into_iter().take(variables).chain(marks).chain([value]).collect()
        };
        let rows: Vec<Vec<Symbol>> = arrivals.into_iter().map(row).collect();
        let (mut leaves, mut ranges) = (vec![Vec::new(); rows.len()], Vec::new());
        let merge = |place: usize| {
            self.plan(&blocks, &rows.iter().map(|row| &row[place]).collect::<Vec<_>>(), &mut leaves, &mut ranges)
        };
        let merges = (0..=variables + marks).map(merge).collect::<Flow<Vec<_>>>()?;
        let mut joined = self.meet(&blocks, &leaves, &ranges).into_iter();
        let mut symbols: Vec<Symbol> = merges.into_iter().map(|merge| self.merged(merge, &mut joined)).collect();
        let value = symbols.pop().unwrap_or(UNIT);
        self.path = Path { marks: symbols.split_off(variables), variables: symbols, forks };
        Ok(value)
    }

    /// Decides how `symbols` merge, and adds each arrival's operands to its list in `leaves`.
    fn plan(
        &mut self,
        blocks: &[BlockId],
        symbols: &[&Symbol],
        leaves: &mut [Vec<Operand>],
        ranges: &mut Vec<Range>,
    ) -> Flow<Merge> {
        if symbols.iter().all(|symbol| symbol.is(symbols[0])) {
            return Ok(Merge::Same(symbols[0].clone()));
        }
        if symbols.iter().any(|symbol| matches!(symbol, Symbol::Unset)) {
            return Ok(Merge::Same(Symbol::Unset));
        }
        let parts = |symbol: &&Symbol| match symbol {
            Symbol::Tuple(parts) => Some(parts.clone()),
            Symbol::List(list) if list.is_fixed() => Some(list.items.clone()),
            _ => None,
        };
        if let Some(all) = symbols
            .iter()
            .map(parts)
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.iter().all(|parts| parts.len() == all[0].len()))
        {
            let is_list = matches!(symbols[0], Symbol::List(_));
            if !is_list
                || (0..all[0].len()).filter(|&place| all.iter().any(|parts| !parts[place].is(&all[0][place]))).count()
                    < 3
            {
                let part = |place: usize| {
                    self.plan(blocks, &all.iter().map(|parts| &parts[place]).collect::<Vec<_>>(), leaves, ranges)
                };
                return Ok(Merge::Parts((0..all[0].len()).map(part).collect::<Flow<_>>()?, is_list));
            }
        }
        let mut shape = Shape::Nothing;
        for (&block, symbol) in blocks.iter().zip(symbols) {
            self.code.switch_to(block);
            shape = shape.join(self.shape(symbol));
        }
        for ((&block, symbol), leaves) in blocks.iter().zip(symbols).zip(leaves) {
            self.code.switch_to(block);
            self.flatten(&shape, Some(symbol), leaves)?;
        }
        ranges.extend(shape.leaves());
        Ok(Merge::Through(shape))
    }

    /// Leads `blocks` into one, and gives the operand that each column of `leaves` becomes there.
    fn meet(&mut self, blocks: &[BlockId], leaves: &[Vec<Operand>], ranges: &[Range]) -> Vec<Operand> {
        let differs = |column: usize| leaves.iter().any(|row| row[column] != leaves[0][column]);
        if let [first, second] = *blocks
            && let Some(room) =
                BRANCHLESS_STATEMENTS.checked_sub((0..ranges.len()).filter(|&column| differs(column)).count())
            && let Some(condition) = self.code.flatten_branch([first, second], room)
        {
            return leaves[0].iter().zip(&leaves[1]).map(|(&a, &b)| self.code.select(condition, a, b)).collect();
        }
        let ancestor = blocks.iter().fold(blocks[0], |ancestor, &block| self.code.common_ancestor(ancestor, block));
        let meeting = self.code.block_after(ancestor);
        let joined = ranges
            .iter()
            .enumerate()
            .map(
                |(column, range)| {
                    if differs(column) { self.code.parameter(meeting, *range) } else { leaves[0][column] }
                },
            )
            .collect();
        for (&block, row) in blocks.iter().zip(leaves) {
            self.code.switch_to(block);
            self.code.exit(Exit::Jump(
                meeting,
                (0..ranges.len()).filter(|&column| differs(column)).map(|column| row[column]).collect(),
            ));
        }
        self.code.switch_to(meeting);
        joined
    }

    fn merged(&mut self, merge: Merge, leaves: &mut dyn Iterator<Item = Operand>) -> Symbol {
        match merge {
            Merge::Same(symbol) => symbol,
            Merge::Through(shape) => self.rebuild(&shape, leaves),
            Merge::Parts(parts, is_list) => {
                let parts = parts.into_iter().map(|part| self.merged(part, leaves)).collect();
                if is_list { Symbol::List(List::of(parts)) } else { Symbol::Tuple(Rc::new(parts)) }
            }
        }
    }
}
