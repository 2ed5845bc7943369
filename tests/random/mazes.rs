//! Random graphs that branch like trees, with moves that all cost one and a slack estimate. The answers come
//! from the distances to the goal.

use crate::expectation::{Expectation, list, table};
use crate::expressions::Generator;

/// The distance of a place that leads to no goal.
const FAR: usize = 1000;

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let places = generator.pick(&[8, 40, 120]);
    let mut doors_of = |_| (0..generator.pick(&[1, 2, 3, 3])).map(|_| generator.below(places)).collect();
    let doors: Vec<Vec<usize>> = (0..places).map(&mut doors_of).collect();
    let mut distances = vec![FAR; places];
    distances[places - 1] = 0;
    for _ in 0..places {
        for place in 0..places - 1 {
            distances[place] = doors[place].iter().map(|&to| distances[to] + 1).fold(FAR, usize::min);
        }
    }
    let cap = generator.pick(&[0, 1, 2, FAR]);
    let bounds: Vec<usize> = distances.iter().map(|&own| own.min(cap).saturating_sub(generator.below(2))).collect();
    let text = format!(
        "{}{}model M {{
           state at: 0..len(doors)
           move go(k in 0..len(doors[at])) {{ at = doors[at][k] }}
           goal at == len(doors) - 1
           estimate >= bounds[at]
         }}\n",
        table("doors", "[int]", &doors),
        table("bounds", "int", &bounds),
    );
    let expected = |part: &str| {
        let question = format!("[{part} for b in [shortest(M)] if b.found]");
        (question, Ok(list(distances[..1].iter().filter(|&&distance| distance < FAR))))
    };
    let replayed = "len(b.any_run.moves) * int(replay(M, b.any_run.moves).reached_goal)";
    (text, vec![expected("b.value"), expected(replayed)])
}
