//! Holds `exact = false` to exact mode, which `graphs` holds to every policy, on chains that are hard for floats.
//!
//! They are long, so that chances underflow and times overflow; stiff, with chances of 10^-40 beside
//! ones near 1; and lopsided, with large scores of both signs that nearly cancel.

use crate::expectation::table;
use crate::expressions::Generator;
use crate::harness::{Outcomes, Trial};
use dashu_base::Abs;
use dashu_ratio::RBig;
use proptest::prelude::*;
use trellis::unstable::Tuning;
use trellis::{EngineChoice, ErrorKind};

/// Nine digits are right if the error is at most half a unit of the ninth.
const TOLERANCE: f64 = 5e-9;

/// The powers of ten that weigh a step down, staying and a step up, and then the score.
type Action = ([usize; 3], i64);

fn chain(generator: &mut Generator, has_choices: bool) -> String {
    let length = generator.pick(&[2, 3, 6, 12, 40]);
    let powers = generator.pick(&[&[0][..], &[0, 0, 1], &[0, 9, 17], &[0, 0, 40]]);
    let large = 10i64.pow(15);
    let scores = generator.pick(&[vec![1, 2], vec![-1, 0, 1], vec![0, 0, 1], vec![large, -large, 1 - large, 1]]);
    let action = |generator: &mut Generator| ([(); 3].map(|()| generator.pick(powers)), generator.pick(&scores));
    // A few kinds of place, over and over, give a drift that compounds.
    let kinds = 1 + generator.below(3);
    let actions: Vec<Vec<Action>> =
        (0..kinds).map(|_| (0..=usize::from(has_choices)).map(|_| action(generator)).collect()).collect();
    let goal = generator.pick(&["at == top", "at == top or at == 0"]);
    let floor = generator.pick(&["require at > 0", ""]);
    let choice = if has_choices { "(k in 0..2) {" } else { " { let k = 0" };
    format!(
        "{}let top = {length}
         model M {{
           state at: 0..=top = {}
           move go{choice}
             {floor}
             let (powers, gain) = actions[at % len(actions)][k]
             roll way in {{way: 10 ** powers[way] / sum(10 ** power for power in powers) for way in 0..3}}
             at = max(at + way - 1, 0)
             score gain
           }}
           goal {goal}
         }}\n",
        table("actions", "[([int], int)]", &actions),
        1 + generator.below(length - 1),
    )
}

pub fn compare(generator: &mut Generator, outcomes: &Outcomes) -> Result<(), TestCaseError> {
    let has_choices = generator.below(2) == 0;
    let model = chain(generator, has_choices);
    let questions: &[&str] = match has_choices {
        true => &["best_chance(M@).value", "worst_chance(M@).value", "minimize(M@).value", "maximize(M@).value"],
        false => &["probability(M@)", "expected(M@)"],
    };
    let question = generator.pick(questions);
    let iterating = Tuning { edges_for_exact_ties: Tuning::STANDARD.edges_for_exact_ties, ..Tuning::TINY };
    let tuning = generator.pick(&[Tuning::STANDARD, iterating]);
    let ask = |question: String| {
        let text = format!("{model}ask answer = {question}");
        Trial { engine: EngineChoice::Auto, threads: 1, tuning }.ask(&text, outcomes)
    };
    let rough = ask(question.replace('@', ", exact = false"))?;
    let exact = ask(question.replace('@', ""))?.map(|text| text.parse::<RBig>().unwrap());
    let context = format!("{question} of\n{model}{rough:?} for {exact:?}");
    match (rough, exact) {
        (Ok(rough), Ok(exact)) => {
            let rough: f64 = rough.parse().unwrap();
            let error = (RBig::try_from(rough).unwrap() - &exact).abs();
            let is_nearest = rough == exact.to_f64().value();
            prop_assert!(is_nearest || error <= exact.abs() * RBig::try_from(TOLERANCE).unwrap(), "{}", context);
            outcomes.answered();
            if has_choices {
                let moves = question.replace(".value", ".best_moves");
                let [rough, exact] = [", exact = false", ""].map(|option| ask(moves.replace('@', option)));
                prop_assert_eq!(rough?.unwrap(), exact?.unwrap(), "{}", context);
            }
        }
        (Err(error), Ok(exact)) => {
            prop_assert!(error.to_string().contains("too large for a float"), "{}", context);
            prop_assert!(exact.to_f64().value().is_infinite(), "{}", context);
            outcomes.refused();
        }
        (Err(rough), Err(exact)) => {
            prop_assert_eq!(&rough.diagnostics()[0].message, &exact.diagnostics()[0].message, "{}", context);
            prop_assert_eq!(exact.kind(), ErrorKind::Problem, "{}", context);
            outcomes.refused();
        }
        (Ok(_), Err(_)) => prop_assert!(false, "{}", context),
    }
    Ok(())
}
