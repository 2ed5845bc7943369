//! Random sweeps that add to a total, as knapsacks and tables of counts do. Most have dense keys, some of which
//! wander, and all remember their last choice. The answers come from a plain map for each step.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use dashu_int::UBig;
use std::collections::BTreeMap;

/// What the runs to one state have in common.
#[derive(Clone)]
struct Runs {
    count: UBig,
    least: i64,
    most: i64,
}

struct Ledger {
    rounds: i64,
    amounts: Vec<i64>,
    /// The total stays within this distance of zero.
    reach: i64,
    /// Whether a choice may not come twice in a row, so that neighbouring states have different successors.
    must_vary: bool,
    /// A total at which the score divides by zero.
    trap: i64,
}

/// A total, and the last choice.
type Layer = BTreeMap<(i64, usize), Runs>;

impl Ledger {
    fn text(&self, domain: &str) -> String {
        let Ledger { rounds, amounts, reach, must_vary, trap } = self;
        format!(
            "let amounts = {amounts:?}
             model M {{
               state total: {domain} = 0
               state latest: 0..len(amounts)
               for round in 0..{rounds} {{ step {{
                 choose pick in 0..len(amounts)
                 require abs(total + amounts[pick]) <= {reach} and not ({must_vary} and pick == latest)
                 score (latest + 2) * (pick + round) % 7 - 2 + 0 * (1 // (total - {trap}))
                 total += amounts[pick]
                 latest = pick
               }} }}
               goal total % 3 != 1
             }}\n"
        )
    }

    fn step(&self, layer: &Layer, round: i64) -> Option<Layer> {
        let mut next = Layer::new();
        for (&(total, latest), runs) in layer {
            for (pick, amount) in self.amounts.iter().enumerate() {
                if (total + amount).abs() > self.reach || (self.must_vary && pick == latest) {
                    continue;
                }
                if total == self.trap {
                    return None;
                }
                let score = (latest as i64 + 2) * (pick as i64 + round) % 7 - 2;
                let none = Runs { count: UBig::ZERO, least: i64::MAX, most: i64::MIN };
                let there = next.entry((total + amount, pick)).or_insert(none);
                there.count += &runs.count;
                there.least = there.least.min(runs.least + score);
                there.most = there.most.max(runs.most + score);
            }
        }
        Some(next)
    }

    /// Gives `None` if a run falls into the trap.
    fn layers(&self) -> Option<Vec<Layer>> {
        let mut layers = vec![Layer::from([((0, 0), Runs { count: UBig::ONE, least: 0, most: 0 })])];
        for round in 0..self.rounds {
            layers.push(self.step(layers.last()?, round)?);
        }
        Some(layers)
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    // The counts of a long one outgrow a word.
    let is_long = generator.below(16) == 0;
    let spacing = if is_long { 1 } else { generator.pick(&[1, 1, 1, 3, 1000]) };
    let mut amounts = vec![0, 0];
    amounts.extend((0..2 + generator.below(2)).map(|_| (generator.below(9) as i64 - 3) * spacing));
    let ledger = Ledger {
        rounds: if is_long { 70 } else { 2 + generator.below(5) as i64 },
        amounts,
        reach: if is_long { 2 } else { generator.pick(&[3, 7, 20]) * spacing },
        must_vary: !is_long && generator.below(4) == 0,
        trap: generator.pick(&[2, 99_999, 99_999, 99_999, 99_999]),
    };
    let domain = generator.pick(&[format!("-{0}..={0}", ledger.reach), "-100000..100000".into(), "int".into()]);
    let layers = ledger.layers();
    let goals = layers.as_ref().and_then(|layers| layers.last()).map(|last| {
        last.iter().filter(|((total, _), _)| total.rem_euclid(3) != 1).map(|(_, runs)| runs).collect::<Vec<_>>()
    });
    let of_goals = |answer: &dyn Fn(&[&Runs]) -> String| goals.as_deref().map(answer).ok_or(Cause::Slip);
    let count = |goals: &[&Runs]| goals.iter().map(|runs| &runs.count).sum::<UBig>();
    let least = of_goals(&|goals| list(goals.iter().map(|runs| runs.least).min().into_iter()));
    let most = of_goals(&|goals| list(goals.iter().map(|runs| runs.most).max().into_iter()));
    let mut expected = vec![("[replay(M, b.run.moves).score for b in [maximize(M)] if b.found]", most)];
    // A question that reads no score needn't meet the trap, and nor need a search for the best value alone.
    if let Some(layers) = &layers {
        expected.extend([
            ("[b.value for b in [minimize(M)] if b.found]", least),
            ("count(M)", of_goals(&|goals| count(goals).to_string())),
            ("count(M, mod = 1009)", of_goals(&|goals| (count(goals) % 1009u32).to_string())),
            ("values(endings(M))", of_goals(&|goals| list(goals.iter().map(|runs| &runs.count)))),
            ("sum(layers(M))", Ok(layers.iter().map(Layer::len).sum::<usize>().to_string())),
        ]);
    }
    (ledger.text(&domain), expected.into_iter().map(|(question, answer)| (question.into(), answer)).collect())
}
