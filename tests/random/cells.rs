//! Random expressions on sets of pairs.

use crate::expressions::{Cells, Datum, Expr, Generator, expr, one, two, wrapped};
use dashu_int::IBig;

impl Generator {
    pub fn has_cells(&self) -> bool {
        self.scope.iter().any(|(_, datum)| matches!(datum, Datum::Cells(_)))
    }

    fn cell(&mut self, depth: usize) -> Expr<(IBig, IBig)> {
        let [row, column] = [(); 2].map(|()| {
            let (low, size) = self.pick(&[(0, 2), (0, 3), (-1, 4), (6, 3)]);
            wrapped(self.int(depth), low, size)
        });
        two("(@, @)", row, column, |row, column| Some((row, column)))
    }

    fn cells(&mut self, depth: usize) -> Expr<Cells> {
        let inner = depth.saturating_sub(1);
        let field = self.variable(|datum| if let Datum::Cells(cells) = datum { Some(cells.clone()) } else { None });
        match (if depth == 0 { self.below(4) } else { self.below(12) }, field) {
            (0 | 1, Some((cells, _))) => cells,
            (0..=2, _) => two("{@, @}", self.cell(inner), self.cell(0), |a, b| Some([a, b].into())),
            (3, _) => expr("{(0, 1), (2, 0)}".into(), |_| Some([(0.into(), 1.into()), (2.into(), 0.into())].into())),
            (4..=6, _) => two("(@ | @)", self.cells(inner), self.cells(inner), |a, b| Some(&a | &b)),
            (7, _) => two("(@ & @)", self.cells(inner), self.cells(inner), |a, b| Some(&a & &b)),
            (8, _) => two("(@ - @)", self.cells(inner), self.cells(inner), |a, b| Some(&a - &b)),
            (9, _) => one("{(c, r - 1) for (r, c) in @}", self.cells(inner), |cells| {
                Some(cells.into_iter().map(|(row, column)| (column, row - 1)).collect())
            }),
            (10, _) => one("set([(x, 1) for x in @])", self.distinct(inner), |rows| {
                Some(rows.into_iter().map(|row| (row, IBig::ONE)).collect())
            }),
            _ => {
                let arms = (self.cells(inner), self.cells(inner));
                self.branches(arms.0, arms.1, inner)
            }
        }
    }

    pub fn cells_within(&mut self, low: i128, size: i128) -> Expr<Cells> {
        let cells = self.cells(2);
        let range = format!("{low}..{}", low + size);
        let fits = move |part: &IBig| (IBig::from(low)..IBig::from(low + size)).contains(part);
        let template = match self.below(2) {
            _ if self.slips() => return cells,
            0 => format!("@ & {{(r, c) for r in {range} for c in {range}}}"),
            _ => format!("{{(r, c) for (r, c) in @ if r in {range} and c in {range}}}"),
        };
        one(&template, cells, move |cells| Some(cells.into_iter().filter(|(r, c)| fits(r) && fits(c)).collect()))
    }

    pub fn int_of_cells(&mut self, depth: usize) -> Expr<IBig> {
        if self.below(2) == 0 {
            return one("len(@)", self.cells(depth), |cells| Some(cells.len().into()));
        }
        one("sum(3 * r + c for (r, c) in @)", self.cells(depth), |cells| {
            Some(cells.into_iter().map(|(row, column)| 3 * row + column).sum())
        })
    }

    pub fn bool_of_cells(&mut self, depth: usize) -> Expr<bool> {
        match self.below(5) {
            0 => two("(@ == @)", self.cells(depth), self.cells(depth), |a, b| Some(a == b)),
            1 => two("(@ <= @)", self.cells(depth), self.cells(depth), |a, b| Some(a.is_subset(&b))),
            2 => two("(@ < @)", self.cells(depth), self.cells(depth), |a, b| Some(a != b && a.is_subset(&b))),
            _ => two("((@, 1) in @)", self.int(depth), self.cells(depth), |row, cells| {
                Some(cells.contains(&(row, IBig::ONE)))
            }),
        }
    }
}
