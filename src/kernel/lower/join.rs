//! Branches, and where paths meet again.
//!
//! One path is lowered at a time, with a symbol for each variable. At a branch the path is copied, and
//! the copy waits as an `Arrival`. Where paths meet, their variables, marks and values are laid out in
//! rows, and `symbols/merge.rs` makes one row of them.

use super::{Lowering, Path};
use crate::base::sorting::ColdSort;
use crate::kernel::form::{BlockId, Operand, ZERO};
use crate::kernel::symbols::{Flow, Stop, Symbol, UNIT};

/// A path that waits, with its value, for others to join it.
pub struct Arrival {
    block: BlockId,
    path: Path,
    value: Symbol,
}

impl Lowering<'_> {
    pub(super) fn arrival(&self, value: Symbol) -> Arrival {
        Arrival { block: self.calc.code.current(), path: self.path.clone(), value }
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
        let [_, block] = self.calc.code.branch(condition);
        Arrival { block, path: self.path.clone(), value: UNIT }
    }

    pub(super) fn resume(&mut self, arrival: Arrival) -> Symbol {
        self.calc.code.switch_to(arrival.block);
        self.path = arrival.path;
        arrival.value
    }

    pub(super) fn branch(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Flow<Symbol>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Symbol>,
    ) -> Flow<Symbol> {
        match self.calc.code.simplify(condition).constant() {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let other = self.split(condition);
                let mut arrivals = Vec::new();
                self.collect(&mut arrivals, then)?;
                self.resume(other);
                self.collect(&mut arrivals, otherwise)?;
                self.join(arrivals)
            }
        }
    }

    /// Leads the paths into one, and gives the value that they bring to it.
    pub(super) fn join(&mut self, mut arrivals: Vec<Arrival>) -> Flow<Symbol> {
        if arrivals.len() < 2 {
            return arrivals.pop().map(|only| self.resume(only)).ok_or(Stop::Ended);
        }
        self.calc.check_budget()?;
        let blocks: Vec<BlockId> = arrivals.iter().map(|arrival| arrival.block).collect();
        // Only the frames that all the paths are in go on. A path with fewer marks has "no mark" for the rest.
        let variables = arrivals.iter().map(|arrival| arrival.path.variables.len()).fold(usize::MAX, usize::min);
        let marks = arrivals.iter().map(|arrival| arrival.path.marks.len()).fold(0, usize::max);
        let mut forks: Vec<usize> = arrivals.iter().flat_map(|arrival| arrival.path.forks.clone()).collect();
        forks.cold_sort();
        forks.dedup();

        let mut rows = Vec::new();
        for Arrival { path, value, .. } in arrivals {
            let mut row = path.variables;
            row.truncate(variables);
            row.extend(path.marks);
            row.resize(variables + marks, ZERO.into());
            row.push(value);
            rows.push(row);
        }
        let mut merged = self.calc.merge(&blocks, &rows)?;
        let value = merged.remove(variables + marks);
        self.path = Path { marks: merged.split_off(variables), variables: merged, forks };
        Ok(value)
    }
}
