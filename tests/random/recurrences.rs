//! Random `memo` functions of numbers without bounds, whose arguments wander. The answers come from a plain map.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use std::collections::HashMap;

const MODULUS: i64 = 1009;

struct Recurrence {
    /// For each call, what it takes from `n` and adds to `x`.
    calls: Vec<(i64, i64)>,
    /// A call with this `x` goes far away.
    leap: (i64, i64),
    known: HashMap<(i64, i64, bool), i64>,
}

impl Recurrence {
    fn value(&mut self, n: i64, x: i64, is_odd: bool) -> i64 {
        if n <= 0 {
            return (x + i64::from(is_odd)).rem_euclid(MODULUS);
        }
        if let Some(&known) = self.known.get(&(n, x, is_odd)) {
            return known;
        }
        let from = if x == self.leap.0 { self.leap.1 } else { x };
        let calls = self.calls.clone().into_iter().zip(1..);
        let sum: i64 =
            calls.map(|((down, by), weight)| weight * self.value(n - down, from + by, is_odd ^ (by > 0))).sum();
        *self.known.entry((n, x, is_odd)).or_insert((sum + x).rem_euclid(MODULUS))
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let call = |generator: &mut Generator| (1 + generator.below(2) as i64, generator.below(7) as i64 - 3);
    let calls: Vec<_> = (0..1 + generator.below(3)).map(|_| call(generator)).collect();
    let leap = (generator.below(30) as i64 - 15, generator.pick(&[0, -40, 5000, 1 << 50, -(1 << 62) - 9]));
    let lowest = generator.pick(&[-1, -1, -1, 3]);
    // A string in its body keeps it from native code.
    let one = generator.pick(&["1", "len(str(n * x)[..1])"]);
    let text = format!(
        "memo fn f(n: {}, x: int, is_odd: bool) -> int {{
           if n <= 0 {{ return (x + int(is_odd)) % {MODULUS} }}
           let from = if x == {} {{ {} }} else {{ x }}
           (sum((k + {one}) * f(n - down, from + by, is_odd != (by > 0)) for (k, (down, by)) in enumerate({calls:?})) + x) % {MODULUS}
         }}\n",
        if lowest < 0 && generator.below(2) == 0 { "int".into() } else { format!("{lowest}..10 ** 9") },
        leap.0,
        leap.1,
    );
    let starts: Vec<(i64, i64)> =
        (0..3).map(|_| (3 + generator.below(25) as i64, generator.below(90) as i64 - 45)).collect();
    let mut recurrence = Recurrence { calls, leap, known: HashMap::new() };
    let values = list(starts.iter().map(|&(n, x)| recurrence.value(n, x, false)));
    let expected = if lowest > 0 { Err(Cause::Slip) } else { Ok(values) };
    (text, vec![(format!("[f(n, x, false) for (n, x) in {starts:?}]"), expected)])
}
