//! Runs random cases, and keeps count of what they have shown.

use crate::corpus;
use crate::expectation::{Cause, Expectation};
use crate::expressions::Generator;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;
use trellis::unstable::{Draft, Technique, Tuning, Usage};
use trellis::{EngineChoice, Error, Session, Settings};

/// Questions put to each model, drawn from those that suit it.
const QUESTIONS: usize = 2;

/// With fewer cases than this, a rare technique may well not be reached.
const ENOUGH_CASES: u32 = 100;
/// After the cases that were asked for, rounds of a few more are tried until every technique has been used, and an error met.
const MOST_ROUNDS: u64 = 60;
const MORE_CASES: u32 = 50;

#[derive(Default)]
pub struct Outcomes {
    answers: Cell<u64>,
    errors: Cell<u64>,
    /// Questions that had no native code.
    pub fallbacks: Cell<u64>,
    pub usage: Usage,
    /// An error of this cause may take the place of any answer, in the case in hand.
    pub excuse: Cell<Option<Cause>>,
}

impl Outcomes {
    pub fn answered(&self) {
        self.answers.update(|count| count + 1);
    }

    pub fn refused(&self) {
        self.errors.update(|count| count + 1);
    }

    pub fn answers(&self) -> u64 {
        self.answers.get()
    }
}

/// One way to run a problem.
pub struct Trial {
    pub engine: EngineChoice,
    pub threads: usize,
    pub tuning: Tuning,
}

impl Trial {
    pub fn random(engine: EngineChoice, tuning: Tuning, generator: &mut Generator) -> Trial {
        Trial { engine, threads: 1 + generator.below(3), tuning }
    }

    /// The value called `answer`, or its error.
    pub fn ask(&self, text: &str, outcomes: &Outcomes) -> Result<Result<String, Error>, TestCaseError> {
        let settings = Settings::new().engine(self.engine).threads(self.threads).tuning(self.tuning);
        let session = Session::parse("random.problem", text, &settings)
            .map_err(|error| TestCaseError::fail(format!("{text}\n{error}")))?;
        let answer = session.ask("answer", &settings).map(|answer| answer.to_string());
        let usage = session.usage().unwrap();
        use Technique::*;
        let was_compiled = [NativeBatch, GivenUpBatch, NativeMemo, Table, GeneralFunction, GeneralLoop, GeneralBody];
        let is_compiled = was_compiled.iter().any(|&technique| usage.count(technique) > 0);
        prop_assert!(!(is_compiled && self.engine == EngineChoice::Reference), "the reference compiled\n{}", text);
        outcomes.usage.include(&usage);
        Ok(answer)
    }
}

/// The text in the usual layout, which a second formatting must leave as it is.
fn formatted(text: &str) -> Result<String, TestCaseError> {
    let format = |text: &str| {
        let formatted = Draft::decode("random.problem".as_ref(), text.as_bytes()).and_then(|draft| draft.formatted());
        formatted.map_err(|error| TestCaseError::fail(format!("formatting\n{text}\n{error}")))
    };
    let once = format(text)?;
    prop_assert_eq!(&format(&once)?, &once);
    Ok(once)
}

fn is_as_expected(answer: &Result<String, Error>, expected: &Result<String, Cause>, outcomes: &Outcomes) -> bool {
    match (answer, expected) {
        (Err(error), _) if outcomes.excuse.get().is_some_and(|cause| cause.explains(error)) => true,
        (Ok(answer), Ok(expected)) => answer == expected,
        (Err(error), Err(cause)) => cause.explains(error),
        _ => false,
    }
}

/// Puts some of the questions to every engine. The first goes to layers too, unless the program has only functions.
pub fn hold_to(
    (model, mut expectations): (String, Vec<Expectation>),
    generator: &mut Generator,
    outcomes: &Outcomes,
) -> Result<(), TestCaseError> {
    for turn in 0..QUESTIONS.min(expectations.len()) {
        let (question, expected) = expectations.swap_remove(generator.below(expectations.len()));
        let text = format!("{model}ask answer = {question}");
        // Of several mistakes, the one that is reported depends on the size of the shards, but on nothing else.
        // In the last, hardly any model is small enough to be answered without its `prefer`.
        let trusting = Tuning { checked_edges: 2, ..Tuning::TINY };
        let tuning = generator.pick(&[Tuning::STANDARD, Tuning::STANDARD, Tuning::TINY, trusting]);
        let reference = Trial::random(EngineChoice::Reference, tuning, generator).ask(&text, outcomes)?;
        let agrees = is_as_expected(&reference, &expected, outcomes);
        let reference = reference.map_err(|error| error.to_string());
        prop_assert!(agrees, "the evaluator, on\n{}\ngave {:?} for {:?}", text, reference, expected);
        corpus::keep(&text, tuning, &reference);
        // With this, no transition gets native code, and all soon get general code.
        let general = Tuning { worth_compiling: 1 << 20, fuel_worth_compiling: generator.below(4) as u64, ..tuning };
        // The checked interpreter goes first, to catch a bad load before machine code makes it.
        for (engine, tuning) in [
            (EngineChoice::Native, Tuning { interprets_form: true, ..tuning }),
            (EngineChoice::Native, tuning),
            (EngineChoice::Auto, generator.pick(&[tuning, general])),
        ] {
            let answer =
                Trial::random(engine, tuning, generator).ask(&text, outcomes)?.map_err(|error| error.to_string());
            if engine == EngineChoice::Native
                && answer.as_ref().is_err_and(|error| error.contains("can't run natively"))
            {
                outcomes.fallbacks.update(|count| count + u64::from(!tuning.interprets_form));
            } else {
                prop_assert_eq!(&answer, &reference, "{:?}, on\n{}", engine, text);
            }
        }
        let formatted = formatted(&text)?;
        if model.contains("fn main()") {
            let answer = Trial::random(EngineChoice::Reference, tuning, generator).ask(&formatted, outcomes)?;
            prop_assert!(is_as_expected(&answer, &expected, outcomes), "formatting changed the answer of\n{}", text);
        } else if turn == 0 {
            hold_layers_to(&formatted, &expected, generator, outcomes)?;
        }
        if reference.is_ok() { outcomes.answered() } else { outcomes.refused() }
    }
    Ok(())
}

/// A model of rules has no code of its own to compile, but many ways to be derived.
pub fn hold_rules_to(
    (model, expectations): (&str, Vec<Expectation>),
    generator: &mut Generator,
    outcomes: &Outcomes,
) -> Result<(), TestCaseError> {
    for turn in 0..3 {
        let (question, expected) = generator.pick(&expectations);
        let text = format!("{model}ask answer = {question}");
        let deriving = crate::rules::deriving(generator);
        let tuning = Tuning { deriving, ..generator.pick(&[Tuning::STANDARD, Tuning::TINY]) };
        let engine = generator.pick(&[EngineChoice::Reference, EngineChoice::Auto]);
        let answer = Trial::random(engine, tuning, generator).ask(&text, outcomes)?;
        let agrees = is_as_expected(&answer, &expected, outcomes);
        let answer = answer.map_err(|error| error.to_string());
        prop_assert!(agrees, "with {:?}, on\n{}\ngave {:?} for {:?}", deriving, text, answer, expected);
        if answer.is_ok() {
            corpus::keep(&text, tuning, &answer);
        }
        if turn == 0 && generator.below(8) == 0 {
            hold_layers_to(&formatted(&text)?, &expected, generator, outcomes)?;
        }
        if answer.is_ok() { outcomes.answered() } else { outcomes.refused() }
    }
    Ok(())
}

/// For a model with a false `estimate` or `prefer`. As it is small, it must be answered rightly. Taken for a large one,
/// it may be answered wrongly, but any error must be the promise's.
pub fn hold_liar_to(
    (model, expectations): (String, Vec<Expectation>),
    generator: &mut Generator,
    outcomes: &Outcomes,
) -> Result<(), TestCaseError> {
    let (question, expected) = generator.pick(&expectations);
    let text = format!("{model}ask answer = {question}");
    let engine = generator.pick(&[EngineChoice::Reference, EngineChoice::Auto]);
    let small = Tuning { checked_edges: 10_000, ..generator.pick(&[Tuning::STANDARD, Tuning::TINY]) };
    let answer = Trial::random(engine, small, generator).ask(&text, outcomes)?;
    prop_assert!(is_as_expected(&answer, &expected, outcomes), "{}\ngave {:?} for {:?}", text, answer, expected);
    outcomes.answered();
    let large = Tuning { checked_edges: 4 + generator.below(60), ..small };
    if let Err(error) = Trial::random(engine, large, generator).ask(&text, outcomes)? {
        let is_explained = [Cause::FalsePromise, Cause::ImprovingCycle].iter().any(|cause| cause.explains(&error));
        prop_assert!(is_explained, "{}\ngave {}", text, error);
        outcomes.refused();
    }
    Ok(())
}

/// Which of several mistakes is met first depends on the parts and the processes, so only the cause is compared.
pub fn hold_layers_to(
    text: &str,
    expected: &Result<String, Cause>,
    generator: &mut Generator,
    outcomes: &Outcomes,
) -> Result<(), TestCaseError> {
    let layered = crate::layers::ask(text, generator, &outcomes.usage);
    let agrees = is_as_expected(&layered, expected, outcomes);
    let layered = layered.map_err(|error| error.to_string());
    prop_assert!(agrees, "in layers, on\n{}\ngave {:?} for {:?}", text, layered, expected);
    Ok(())
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// Tries `compare` on many cases, which between them must give answers and errors, and use all these techniques.
pub fn try_cases(
    techniques: &[Technique],
    compare: impl Fn(&mut Generator, &Outcomes) -> Result<(), TestCaseError>,
) -> Outcomes {
    let cases = number("TRELLIS_MODELS", ENOUGH_CASES.into()) as u32;
    let seed = number("TRELLIS_SEED", 1);
    let outcomes = Outcomes::default();
    let unused = || techniques.iter().filter(|&&technique| outcomes.usage.count(technique) == 0).collect::<Vec<_>>();
    // Any change to a generator draws other models, among which a rare technique may well be missing.
    for round in 0..MOST_ROUNDS {
        let rng_seed = RngSeed::Fixed(seed + (round << 32));
        let config = Config {
            cases: if round == 0 { cases } else { MORE_CASES },
            rng_seed,
            max_global_rejects: u32::MAX,
            failure_persistence: None,
            ..Config::default()
        };
        let sources = Just(()).prop_perturb(|(), random| random);
        if let Err(failure) =
            TestRunner::new(config).run(&sources, |random| compare(&mut Generator::new(random), &outcomes))
        {
            panic!("{}", failure.to_string().split("minimal failing input").next().unwrap());
        }
        if cases < ENOUGH_CASES || (unused().is_empty() && outcomes.errors.get() > 0) {
            break;
        }
    }
    let used: Vec<_> = techniques.iter().map(|&technique| (technique, outcomes.usage.count(technique))).collect();
    println!("{} answers and {} errors agree; {used:?}", outcomes.answers(), outcomes.errors.get());
    if cases >= ENOUGH_CASES {
        assert!(
            outcomes.answers() > 0 && outcomes.errors.get() > 0,
            "the cases no longer have both answers and errors"
        );
        assert!(unused().is_empty(), "every answer agrees, but the models no longer reach {:?}", unused());
    }
    outcomes
}
