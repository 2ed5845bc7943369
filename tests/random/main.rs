//! Holds native code and the evaluator to naive oracles, on random well-typed models.
//!
//! Each test names the techniques that its models must bring into play. Half of the runs use
//! thresholds so small that a few states are enough for shards, rounds and threads.
//!
//! `TRELLIS_MODELS` sets how many models each test tries, and `TRELLIS_SEED` which.

mod bags;
mod calls;
mod cells;
mod chains;
mod corpus;
mod dice;
mod drafts;
mod expectation;
mod expressions;
mod games;
mod graphs;
mod harness;
mod instances;
mod lamps;
mod layers;
mod ledgers;
mod mazes;
mod models;
mod numbers;
mod openings;
mod programs;
mod promises;
mod recurrences;
mod rings;
mod rules;
mod shuffles;
mod small_values;
mod stacks;
mod statements;
#[path = "../common/team.rs"]
mod team;
mod terraces;
mod tolls;
mod tosses;
mod weights;

use harness::{Outcomes, Trial, hold_layers_to, hold_liar_to, hold_rules_to, hold_to, try_cases};
use models::Model;
use proptest::prelude::{TestCaseError, prop_assert};
use trellis::EngineChoice;
use trellis::unstable::Technique::*;
use trellis::unstable::{Deriving, Racing, Tuning};

#[test]
fn every_engine_agrees_with_a_listing_of_the_runs() {
    let compiling = [
        NativeBatch,
        GivenUpBatch,
        NativeMemo,
        Table,
        SharedCode,
        GeneralBody,
        SkippedDrops,
        WorkerEvaluators,
        RuntimeCall,
        NativeWitness,
    ];
    let packing = [InterpretedForm, InterpretedMemo, Shuffle, WordOrder, DroppedCheck, MovedFields, Select, SetsAsBits];
    let spreading = [
        Shards,
        SplitShards,
        Rounds,
        Threads,
        PreparedHeap,
        Lanes,
        DroppedLanes,
        Polynomials,
        Squaring,
        CappedCounter,
        HarmlessOverrun,
    ];
    let streaming = [StatesAsBits, Pull, CarriedChances, WarmShards, IdleNodes];
    let layering = [Spilled, Parts, SortedAgain, Sent, Folded, Requests, Checkpoint, Resumed, Recalled];
    let outcomes =
        try_cases(&[&compiling[..], &packing, &spreading, &streaming, &layering].concat(), |generator, outcomes| {
            let model = Model::random(generator);
            let expectations = model.expectations().ok_or_else(|| TestCaseError::reject("too many runs"))?;
            hold_to((model.text, expectations), generator, outcomes)
        });
    assert!(outcomes.fallbacks.get() * 3 <= outcomes.answers(), "too few models have native code");
    assert!(
        outcomes.usage.count(GivenUpBatch) * 5 <= outcomes.usage.count(NativeBatch),
        "native code gives up too often"
    );
}

#[test]
fn graphs_with_cycles_agree_with_every_walk_depth_and_policy() {
    let searching = [Beam, Pruning, Dominance, FlatNumbers, SideBeam, DepthFirst, NearestRuns, Deepening];
    let solving = [Descent, GameRounds, AlphaBeta, VerdictCache, GradedSearch, Floats, ProvedBounds, MergedIdling];
    let layering = [SkippedLayer, LayeredRounds, Requests, Resumed, Sent];
    try_cases(&[&searching[..], &solving, &layering].concat(), |generator, outcomes| {
        let random =
            generator.pick(&[graphs::random, graphs::random, mazes::random, games::random, dice::random, dice::random]);
        hold_to(random(generator), generator, outcomes)
    });
}

#[test]
fn dense_sweeps_agree_with_a_plain_map() {
    try_cases(
        &[DirectIndex, NativeAddition, CachedCells, InterruptedAddition, UnrankedKeys, Combining, Widening],
        |generator, outcomes| hold_to(ledgers::random(generator), generator, outcomes),
    );
}

#[test]
fn graphs_that_go_one_way_agree_with_a_recursion() {
    try_cases(&[Tabulation, WordOrder, Widening, Pull], |generator, outcomes| {
        hold_to(terraces::random(generator), generator, outcomes)
    });
}

#[test]
fn ranked_searches_agree_with_a_plain_one() {
    try_cases(&[RankedSearch, UnrankedSearch, UnrankedKeys], |generator, outcomes| {
        hold_to(shuffles::random(generator), generator, outcomes)
    });
}

#[test]
fn endings_over_a_tally_agree_with_a_plain_map() {
    try_cases(&[TallyPolynomials], |generator, outcomes| hold_to(tosses::random(generator), generator, outcomes));
}

#[test]
fn a_symmetry_changes_no_answer_even_if_it_is_false_in_one_place() {
    try_cases(&[Symmetry, FlawedSymmetry, AlphaBeta], |generator, outcomes| {
        let is_honest = generator.below(2) == 0;
        outcomes.excuse.set((!is_honest).then_some(expectation::Cause::FalseSymmetry));
        let flaws = outcomes.usage.count(FlawedSymmetry);
        hold_to(rings::random(generator, is_honest), generator, outcomes)?;
        prop_assert!(!is_honest || outcomes.usage.count(FlawedSymmetry) == flaws, "a true symmetry was not proved");
        Ok(())
    });
}

#[test]
fn loops_over_lists_and_records_agree_with_a_plain_map() {
    try_cases(&[NativeBatch, SetTables, SkippedPeriods, SharedRounds], |generator, outcomes| {
        hold_to(stacks::random(generator), generator, outcomes)
    });
}

#[test]
fn general_code_agrees_with_an_oracle_that_copies_everything() {
    let general = [
        GeneralFunction,
        GeneralLoop,
        SlowStep,
        FlatGrid,
        WrittenList,
        SmallTuples,
        SmallStrings,
        SmallSets,
        SpareBlocks,
    ];
    try_cases(
        &[&general[..], &[GivenUpMemo, InterpretedMemo, FlatMemo, PeeledLoop]].concat(),
        |generator, outcomes| hold_to(programs::random(generator), generator, outcomes),
    );
}

#[test]
fn values_at_the_edge_of_a_word_agree_with_plain_collections() {
    try_cases(&[SmallTuples, SmallStrings, SmallSets, GeneralLoop], |generator, outcomes| {
        hold_to(small_values::random(generator), generator, outcomes)
    });
}

#[test]
fn fields_without_bounds_agree_with_a_listing_of_the_runs() {
    let guessing = [GuessedLayout, WidenedLayout, NativeBatch, WorkerEvaluators, AlphaBeta, Spilled, Resumed];
    let compiling = [TextAsList, MapAsList, SetCombinations, TableOfSets, InlinedRecursion, SiftedLoop, RecentCalls];
    let outcomes = try_cases(&[&guessing[..], &compiling].concat(), |generator, outcomes| {
        hold_to(drafts::random(generator).ok_or_else(|| TestCaseError::reject("too many runs"))?, generator, outcomes)
    });
    assert!(outcomes.usage.count(WidenedLayout) >= outcomes.answers(), "the guesses are seldom widened");
}

#[test]
fn memo_tables_without_bounds_agree_with_a_plain_map() {
    try_cases(&[MemoWindow, NativeMemo, InterpretedMemo, GivenUpMemo, GeneralFunction], |generator, outcomes| {
        hold_to(recurrences::random(generator), generator, outcomes)
    });
}

#[test]
fn start_blocks_agree_with_a_run_of_every_path() {
    try_cases(&[], |generator, outcomes| hold_to(openings::random(generator), generator, outcomes));
}

#[test]
fn values_keep_their_digits_and_their_models() {
    try_cases(&[GeneralFunction], |generator, outcomes| {
        let random = generator.pick(&[numbers::random, numbers::random, numbers::random, instances::random]);
        hold_to(random(generator), generator, outcomes)
    });
}

#[test]
fn a_true_promise_changes_nothing() {
    let outcomes =
        try_cases(&[Dominance, StrictSearch, DeadCycle, WholeScrutiny, FarScrutiny], |generator, outcomes| {
            let case = match generator.below(6) {
                0 => bags::random(generator, true),
                1 => tolls::random(generator),
                _ => promises::random(generator, true),
            };
            hold_to(case, generator, outcomes)
        });
    assert_eq!(outcomes.usage.count(Breach), 0, "a true promise was taken for false");
}

#[test]
fn a_promise_that_is_false_in_one_place_changes_no_small_models_answer() {
    try_cases(&[Breach, WholeScrutiny, FarScrutiny], |generator, outcomes| {
        let random = generator.pick(&[bags::random, promises::random]);
        hold_liar_to(random(generator, false), generator, outcomes)
    });
}

#[test]
fn floats_have_the_digits_of_exact_odds() {
    let outcomes = try_cases(&[Floats, ExactAfterFloats, ProvedBounds, RelativeBounds], chains::compare);
    assert!(outcomes.usage.count(ExactAfterFloats) * 2 <= outcomes.usage.count(Floats), "floats seldom suffice");
}

#[test]
fn parts_that_take_several_steps_alone_agree_with_a_plain_map() {
    try_cases(&[Legs, HalvedParts, Resumed, Sent], |generator, outcomes| {
        let (model, (question, expected)) = lamps::random(generator);
        hold_layers_to(&format!("{model}ask answer = {question}"), &expected, generator, outcomes)?;
        if expected.is_ok() {
            outcomes.answered()
        } else {
            outcomes.refused()
        }
        Ok(())
    });
}

#[test]
fn weights_agree_with_multiplying_out_every_run() {
    let techniques = [
        CarriedWeights,
        StoredWeights,
        PulledWeights,
        GuessedLayout,
        ExactAfterFloats,
        Widening,
        DirectIndex,
        NativeBatch,
        Spilled,
        Sent,
        Resumed,
    ];
    try_cases(&techniques, |generator, outcomes| hold_to(weights::random(generator), generator, outcomes));
}

#[test]
fn each_clash_is_impossible_and_least() {
    try_cases(&[], rules::clash::hold);
}

#[test]
fn rules_agree_with_trying_every_value() {
    let grounding = [Tabulated, DecisionTree, Narrowing, Probing];
    let learning = [ClauseLearning, SweepAfterClauses, ListedRuns, Cut, Nogood, Adders];
    let sweeping = [OtherOrder, OneHot, Fusing, StepPatterns, Conjoining, SumAsTally, SumInKey, AuxiliarySum, Frontier];
    try_cases(
        &[&grounding[..], &sweeping, &learning, &[Lanes, Threads, Spilled, Sent, Resumed]].concat(),
        |generator, outcomes| {
            let case = rules::Case::random(generator);
            hold_rules_to((&case.text, case.expectations()), generator, outcomes)
        },
    );
}

/// Fusing leaves this model's automaton a first node that no run reaches, and that its slot has no bits for.
#[test]
fn a_tabulated_step_has_only_the_patterns_that_its_slots_can_hold() {
    let text = "memo fn fibonacci(n: int) -> int { if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) } }
        model M {
          unknown lit: [bool; 4]
          unknown pick: -1..2
          require count(lit, true) <= 1
          if true {
            var rest = abs(fibonacci(count(lit) % 5)) % 7
            while rest > 0 { if rest == 5 { break }; score 1; require rest != 3; rest //= 2 }
          }
          score [2, 1, 1][pick % 3]
        }
        ask answer = scores(M)";
    let deriving = Deriving {
        unrolling: 0,
        narrows: false,
        fused_options: 3,
        conjoined_nodes: 0,
        racing: Racing::Sweep,
        ..Deriving::STANDARD
    };
    let trial = Trial { engine: EngineChoice::Auto, threads: 1, tuning: Tuning { deriving, ..Tuning::TINY } };
    // No lamp is lit in one way and scores nothing, and one in four ways and scores 1. Two picks score 1, and one 2.
    assert_eq!(trial.ask(text, &Outcomes::default()).unwrap().unwrap(), "{1: 2, 2: 9, 3: 4}");
}
