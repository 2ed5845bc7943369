//! Random sweeps with one tally, whose top some runs pass. The answers come from a plain map for each step.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use dashu_int::UBig;
use std::collections::BTreeMap;

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    // The counts of a long one outgrow a word, and wide gains leave a polynomial mostly zeros.
    let (rounds, spacing) = generator.pick(&[(3, 1), (5, 1), (8, 1), (4, 150), (50, 1)]);
    let gains: Vec<Vec<usize>> = (0..3).map(|_| (0..3).map(|_| generator.below(3) * spacing).collect()).collect();
    let top = 1 + generator.below(2 * rounds * spacing);
    let is_capped = generator.below(3) > 0;
    let cap = if is_capped { format!(" and gained <= {top}") } else { String::new() };
    let text = format!(
        "let gains = {gains:?}
         model M {{
           state face: 0..3
           tally gained: 0..={top}
           for _ in 0..{rounds} {{ step {{ choose next in 0..3; gained += gains[face][next]; face = next }} }}
           goal gained % 4 != face{cap}
         }}\n"
    );
    let mut layer = BTreeMap::from([((0, 0), UBig::ONE)]);
    for _ in 0..rounds {
        for ((face, gained), runs) in std::mem::take(&mut layer) {
            (0..3).for_each(|next| *layer.entry((next, gained + gains[face][next])).or_default() += &runs);
        }
    }
    layer.retain(|&(face, gained), _| gained % 4 != face && (gained <= top || !is_capped));
    let expected = |shown: &dyn Fn(&UBig) -> UBig| match layer.keys().any(|&(_, gained)| gained > top) {
        true => Err(Cause::PassedTop),
        false => Ok(list(layer.values().map(shown))),
    };
    let questions = [
        ("values(endings(M))".to_owned(), expected(&UBig::clone)),
        ("values(endings(M, mod = 7))".to_owned(), expected(&|runs| (runs % 7u8).into())),
    ];
    (text, questions.into())
}
