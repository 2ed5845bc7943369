//! Random sweeps along a row of lamps, whose steps leave most of the row alone. One pattern in all breaks that rule, so
//! that a sample of the states may well miss it. The answers come from a plain map for each step.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use dashu_int::UBig;
use std::collections::BTreeMap;

struct Row {
    lamps: usize,
    rounds: usize,
    /// For each choice, what it flips of a lamp and the next, as two bits.
    flips: Vec<usize>,
    /// Whether a choice may not light both lamps.
    is_sparing: bool,
    /// From this pattern, a step also flips a distant lamp.
    rare: usize,
    /// From this one, the score divides by zero.
    trap: Option<usize>,
}

/// For each pattern, the number of runs and their best score.
type Layer = BTreeMap<usize, (UBig, usize)>;

impl Row {
    fn text(&self) -> String {
        let Row { lamps, rounds, flips, is_sparing, rare, trap } = self;
        let trap = trap.unwrap_or(1 << lamps);
        format!(
            "let flips = {flips:?}
             model M {{
               state lit: [0..2; {lamps}]
               for _ in 0..{rounds} {{ for at in 0..{lamps} - 1 {{ step {{
                 let pattern = sum([lit[lamp] << lamp for lamp in 0..{lamps}])
                 choose pick in 0..len(flips)
                 score (pick + at) % 3 * lit[at] + 0 * (1 // (pattern - {trap}))
                 lit[at] = xor(lit[at], flips[pick] % 2)
                 lit[at + 1] = xor(lit[at + 1], flips[pick] // 2)
                 require not ({is_sparing} and pick > 0 and lit[at] + lit[at + 1] == 2)
                 let distant = (at + 4) % {lamps}
                 if pattern == {rare} {{ lit[distant] = 1 - lit[distant] }}
               }} }} }}
               goal lit[0] == 0
             }}\n"
        )
    }

    fn step(&self, layer: &Layer, at: usize) -> Option<Layer> {
        let mut next = Layer::new();
        for (&pattern, (count, best)) in layer {
            if self.trap == Some(pattern) {
                return None;
            }
            for (pick, flip) in self.flips.iter().enumerate() {
                let flipped = pattern ^ flip << at;
                if self.is_sparing && pick > 0 && flipped >> at & 3 == 3 {
                    continue;
                }
                let distant = usize::from(pattern == self.rare) << ((at + 4) % self.lamps);
                let there = next.entry(flipped ^ distant).or_default();
                there.0 += count;
                there.1 = there.1.max(best + (pick + at) % 3 * (pattern >> at & 1));
            }
        }
        Some(next)
    }

    /// Gives `None` if a run falls into the trap.
    fn goals(&self) -> Option<Vec<(UBig, usize)>> {
        let mut places = (0..self.rounds).flat_map(|_| 0..self.lamps - 1);
        let last = places.try_fold(Layer::from([(0, (UBig::ONE, 0))]), |layer, at| self.step(&layer, at))?;
        Some(last.into_iter().filter(|(pattern, _)| pattern % 2 == 0).map(|(_, runs)| runs).collect())
    }
}

pub fn random(generator: &mut Generator) -> (String, Expectation) {
    // The counts of a long one outgrow a word.
    let is_long = generator.below(16) == 0;
    let lamps = if is_long { 6 } else { 6 + generator.below(3) };
    let mut flips = vec![0, 1 + generator.below(3)];
    flips.extend((0..if is_long { 5 } else { generator.below(2) }).map(|_| generator.below(4)));
    let row = Row {
        lamps,
        rounds: if is_long { 6 } else { 2 },
        flips,
        is_sparing: !is_long && generator.below(3) == 0,
        rare: generator.below(1 << lamps),
        trap: (generator.below(6) == 0).then(|| generator.below(1 << lamps)),
    };
    let goals = row.goals().ok_or(Cause::Slip);
    // A question that reads no score needn't meet the trap.
    let expectation = match (goals, generator.below(4)) {
        (Ok(goals), 0 | 1) => ("count(M)", Ok(goals.iter().map(|(count, _)| count).sum::<UBig>().to_string())),
        (Ok(goals), 2) => {
            let counts = goals.into_iter().map(|(count, _)| count).collect::<Vec<_>>();
            ("sum([c * c for c in values(endings(M))])", Ok(counts.iter().map(UBig::sqr).sum::<UBig>().to_string()))
        }
        (goals, _) => {
            let best = goals.map(|goals| list(goals.iter().map(|(_, best)| best).max().into_iter()));
            ("[b.value for b in [maximize(M)] if b.found]", best)
        }
    };
    (row.text(), (expectation.0.into(), expectation.1))
}
