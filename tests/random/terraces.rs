//! Random graphs whose fields mostly go one way, with steps from a table of rows. Some states that no run reaches have
//! mistakes, and one state may turn a field back. The answers come from a plain recursion.

use crate::expectation::{Cause, Expectation};
use crate::expressions::Generator;
use dashu_int::UBig;
use std::collections::BTreeMap;

/// How far it has risen, what is left, and a lane.
type State = [i64; 3];

struct Terraces {
    top: i64,
    stock: i64,
    /// Each has a rise, a cost, a change of lane and a score.
    steps: Vec<[i64; 4]>,
    /// A step from this height is free, and gives one back.
    spring: i64,
    trap: State,
}

impl Terraces {
    fn text(&self, domain: &str) -> String {
        let Terraces { top, stock, steps, spring, trap } = self;
        format!(
            "let steps = {steps:?}
             model M {{
               state lane: -1..=1 = 0
               state left: {domain} = {stock}
               state height: 0..={top}
               move go(k in 0..len(steps)) {{
                 let row = steps[(k + height) % len(steps)]
                 require row != [height, left, lane, 1] and height + row[0] <= {top} and left >= row[1]
                 require 2 // int([height, left, lane] != {trap:?}) > 0
                 left = if height == {spring} and row[0] > 0 {{ min(left + 1, {stock}) }} else {{ left - row[1] }}
                 height += row[0]
                 lane = (lane + 1 + row[2]) % 3 - 1
                 score row[3] - 1
               }}
               goal height == {top} and lane != 1
             }}\n"
        )
    }

    fn moves(&self, state @ [height, left, lane]: State) -> Result<Vec<(State, i64)>, Cause> {
        let open: Vec<_> = self
            .steps
            .iter()
            .filter(|row| **row != [height, left, lane, 1] && height + row[0] <= self.top && left >= row[1])
            .collect();
        let after = |row: &[i64; 4]| {
            let left = if height == self.spring && row[0] > 0 { self.stock.min(left + 1) } else { left - row[1] };
            ([height + row[0], left, (lane + 1 + row[2]) % 3 - 1], row[3] - 1)
        };
        if state == self.trap && !open.is_empty() {
            Err(Cause::Slip)
        } else {
            Ok(open.into_iter().map(after).collect())
        }
    }

    fn runs(&self, state: State, known: &mut BTreeMap<State, UBig>) -> Result<UBig, Cause> {
        if state[0] == self.top && state[2] != 1 {
            return Ok(UBig::ONE);
        }
        if !known.contains_key(&state) {
            let runs = self.moves(state)?.into_iter().map(|(next, _)| self.runs(next, known));
            let runs = runs.sum::<Result<UBig, _>>()?;
            known.insert(state, runs);
        }
        Ok(known[&state].clone())
    }

    /// The sum of the least scores of all states, with the goal ignored.
    fn distances(&self) -> Result<i64, Cause> {
        let mut least = BTreeMap::from([([0, self.stock, 0], 0)]);
        let mut changed = vec![[0, self.stock, 0]];
        while let Some(state) = changed.pop() {
            for (next, score) in self.moves(state)? {
                if least.get(&next).is_none_or(|&known| least[&state] + score < known) {
                    least.insert(next, least[&state] + score);
                    changed.push(next);
                }
            }
        }
        Ok(least.values().sum())
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    // The counts of a long one outgrow a word.
    let is_long = generator.below(12) == 0;
    let [top, stock] = if is_long { [70, 1] } else { [2 + generator.below(8) as i64, 1 + generator.below(7) as i64] };
    let mut number = |below: i64| generator.below(below as usize) as i64;
    let mut steps = vec![[1, 0, 0, 2]; if is_long { 2 } else { 1 }];
    for _ in 0..2 + number(3) {
        let rise = number(3);
        steps.push([rise, number(2) + i64::from(rise == 0), number(3), number(4)]);
    }
    let terraces =
        Terraces { top, stock, steps, spring: number(3 * top), trap: [number(2 * top), number(stock + 1), 1] };
    let runs = terraces.runs([0, stock, 0], &mut BTreeMap::new());
    let mut expected = vec![
        ("count(M)".to_owned(), runs.clone().map(|runs| runs.to_string())),
        ("count(M, mod = 7)".to_owned(), runs.map(|runs| (runs % 7u8).to_string())),
    ];
    if !is_long {
        expected.push(("sum(values(distances(M)))".into(), terraces.distances().map(|sum| sum.to_string())));
    }
    (terraces.text(&generator.pick(&[format!("0..={stock}"), "int".into()])), expected)
}
