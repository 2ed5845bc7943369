//! Random knapsacks as sweeps, whose `estimate` and `prefer` are true but for one place. The answers come from
//! trying every choice of goods.

use crate::expectation::{Expectation, list, table};
use crate::expressions::Generator;

/// The first two make the `prefer` false, and the last the `estimate`.
#[derive(Clone, Copy, PartialEq)]
enum Lie {
    Prize,
    ExactLoad,
    LowBound,
}

struct Shop {
    /// The worth and the weight of each.
    goods: Vec<(i64, usize)>,
    room: usize,
    /// A load that earns a prize just before this step, which makes a lighter one no longer better.
    prize: (usize, usize, i64),
    is_exact: bool,
}

impl Shop {
    /// Every way to finish from here, in choice order, with its score.
    fn finishes(&self, done: usize, load: usize) -> Vec<(Vec<bool>, i64)> {
        let Some(&(worth, weight)) = self.goods.get(done) else {
            return if self.is_exact && load != self.room { Vec::new() } else { vec![(Vec::new(), 0)] };
        };
        let prize = if (done, load) == (self.prize.0, self.prize.1) { self.prize.2 } else { 0 };
        let options = [(false, 0, load), (true, worth, load + weight)].into_iter().filter(|own| own.2 <= self.room);
        let onward = |(take, gain, load): (bool, i64, usize)| {
            let finishes = self.finishes(done + 1, load).into_iter();
            finishes.map(move |(rest, score)| ([vec![take], rest].concat(), score + gain + prize))
        };
        options.flat_map(onward).collect()
    }
}

pub fn random(generator: &mut Generator, is_honest: bool) -> (String, Vec<Expectation>) {
    let goods: Vec<_> =
        (0..4 + generator.below(6)).map(|_| (generator.below(9) as i64, 1 + generator.below(5))).collect();
    let count = goods.len();
    let room = 4 + generator.below(12);
    let lie = (!is_honest).then(|| generator.pick(&[Lie::Prize, Lie::ExactLoad, Lie::LowBound]));
    let prize = (generator.below(count), generator.below(room + 1), if lie == Some(Lie::Prize) { 20 } else { 0 });
    let shop = Shop { goods, room, prize, is_exact: lie == Some(Lie::ExactLoad) };

    let best_from = |done, load| shop.finishes(done, load).iter().map(|finish| finish.1).max().unwrap_or(-1);
    let mut bounds: Vec<Vec<i64>> = (0..count)
        .map(|done| (0..=room).map(|load| best_from(done, load) + generator.pick(&[0, 0, 2, 9])).collect())
        .collect();
    if lie == Some(Lie::LowBound) {
        bounds[generator.below(count)][generator.below(room + 1)] = -5;
    }
    let estimate = "estimate <= bounds[done][load]";
    let prefer = "prefer less load";
    let alone = if lie == Some(Lie::LowBound) || (is_honest && generator.below(2) == 0) { estimate } else { prefer };
    let promises = generator.pick(&[&[alone][..], &[estimate, prefer]]).join("\n");
    let text = format!(
        "{}{}model M {{
           state done: 0..={count}
           state load: 0..={room}
           for (worth, weight) in goods {{
             step {{
               if (done, load) == ({}, {}) {{ score {} }}
               choose take in [false, true]
               if take {{ load += weight; require load <= {room}; score worth }}
               done += 1
             }}
           }}
           goal load >= {}
           {promises}
         }}\n",
        table("goods", "(int, int)", &shop.goods),
        table("bounds", "[int]", &bounds),
        prize.0,
        prize.1,
        prize.2,
        if shop.is_exact { room } else { 0 },
    );
    let finishes = shop.finishes(0, 0);
    let best = finishes.iter().min_by_key(|finish| -finish.1);
    let if_found = |part: &str| format!("[{part} for best in [maximize(M)] if best.found]");
    let expected = vec![
        (if_found("best.value"), Ok(list(best.iter().map(|best| best.1)))),
        (if_found("[move.take for move in best.run.moves]"), Ok(list(best.iter().map(|best| list(best.0.iter()))))),
    ];
    (text, expected)
}
