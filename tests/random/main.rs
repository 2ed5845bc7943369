//! Holds native code and the evaluator to a naive listing of runs, on random well-typed models.
//!
//! `TRELLIS_MODELS` sets how many models are tried, and `TRELLIS_SEED` which.

mod cells;
mod expressions;
mod graphs;
mod models;
mod statements;

use expressions::Generator;
use models::Model;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRng, TestRunner};
use std::cell::Cell;
use trellis::{EngineChoice, Problem, Settings};

/// Questions put to each model, drawn from those that suit it.
const QUESTIONS: usize = 2;

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

#[derive(Default)]
struct Tally {
    answers: Cell<u64>,
    errors: Cell<u64>,
    fallbacks: Cell<u64>,
}

fn compare(random: TestRng, tally: &Tally) -> Result<(), TestCaseError> {
    let mut generator = Generator { random, scope: Vec::new(), careless: false, names: 0 };
    generator.careless = generator.below(4) == 0;
    let (model, mut expectations) = if generator.below(4) == 0 {
        graphs::random(&mut generator)
    } else {
        let model = Model::random(&mut generator);
        let expectations = model.expectations().ok_or_else(|| TestCaseError::reject("too many runs"))?;
        (model.text, expectations)
    };
    for _ in 0..QUESTIONS.min(expectations.len()) {
        let (question, expected) = expectations.swap_remove(generator.below(expectations.len()));
        let text = format!("{model}ask answer = {question}");
        let problem =
            Problem::parse("random.problem", &text).map_err(|error| TestCaseError::fail(format!("{text}\n{error}")))?;
        let mut ask = |engine| {
            let settings = Settings::new().engine(engine).threads(1 + generator.below(3));
            problem.ask("answer", &settings).map(|answer| answer.to_string()).map_err(|error| error.to_string())
        };
        let (reference, mut native) = (ask(EngineChoice::Reference), ask(EngineChoice::Native));
        if native.as_ref().is_err_and(|error| error.contains("can't run natively")) {
            tally.fallbacks.update(|count| count + 1);
            native = ask(EngineChoice::Auto);
        }
        prop_assert_eq!(reference.as_ref().ok(), expected.as_ref(), "the evaluator, on\n{}\n{:?}", text, reference);
        prop_assert_eq!(&native, &reference, "native code, on\n{}", text);
        prop_assert!(!reference.is_err_and(|error| error.contains("internal error")), "{}", text);
        if expected.is_some() { &tally.answers } else { &tally.errors }.update(|count| count + 1);
    }
    Ok(())
}

#[test]
fn every_engine_agrees_with_a_listing_of_the_runs() {
    let (cases, seed) = (number("TRELLIS_MODELS", 400) as u32, number("TRELLIS_SEED", 1));
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        max_global_rejects: u32::MAX,
        failure_persistence: None,
        ..Config::default()
    };
    let tally = Tally::default();
    if let Err(failure) =
        TestRunner::new(config).run(&Just(()).prop_perturb(|(), random| random), |random| compare(random, &tally))
    {
        panic!("{}", failure.to_string().split("; minimal failing input").next().unwrap());
    }
    let (answers, errors, fallbacks) = (tally.answers.get(), tally.errors.get(), tally.fallbacks.get());
    println!("{cases} models: {answers} answers and {errors} errors agree; {fallbacks} questions had no native code");
    assert!(
        cases < 100 || (errors > 0 && fallbacks * 5 < answers),
        "the generator no longer reaches both errors and native code"
    );
}
