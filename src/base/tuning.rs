//! The sizes at which one way of working gives way to another, where the tests need to change them.
//!
//! No count or value depends on them. Which of several best runs `.any_run` gives may, and so may a tie in floats.

use std::time::Duration;

/// Thresholds of the engine and of the policy for compiling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// States expanded at a time, so that their edges stay in the cache.
    pub batch: usize,
    /// The same when edges are combined before they are scattered: a whole shard.
    pub combined_batch: usize,
    /// Words scattered before they are merged, unless the table itself is larger.
    pub round_words: usize,
    /// The states that a shard is meant to hold, so that it is merged within the cache.
    pub shard_states: usize,
    /// The fewest states or edges for which it pays to wake a thread.
    pub stretch: usize,
    /// The fewest states for each shard that repay scattering their edges. Fewer are looked up one by one.
    pub scattered_states: usize,
    /// A graph's states become bits once there is one for this many keys. A search's numbers become an array at an eighth of that.
    pub keys_for_a_state: usize,
    /// The fewest states of a sweep's layer that is ranked.
    pub direct_states: usize,
    /// The fewest that a search must have seen.
    pub ranked_states: usize,
    /// The most ranks that a layer may have for each state.
    pub cells_for_a_state: usize,
    /// The fewest states that it must have for each half of a key.
    pub states_for_a_half: usize,
    /// Whether the samples that find ranks are kept to a small share of the work.
    pub pays_for_samples: bool,
    /// The edges that repay compiling a step again, to add up its weights itself.
    pub worth_adding_natively: usize,
    /// The states that repay working a step of rules out for one pattern of the slots that it reads.
    pub states_for_a_pattern: usize,
    /// The most states whose edges are kept, where fast code could make them again.
    pub stored_states: usize,
    /// The same where making them again is slow, or a cycle would need it done many times. Memory may set less.
    pub stored_states_at_most: usize,
    /// The most states of a cycle with chance that are always solved by elimination.
    pub eliminated_states: usize,
    /// Elimination also takes any such cycle with fewer states than this at each distance.
    pub thin_cycle: usize,
    /// States kept in each layer by the first of the passes that look for good runs.
    pub beam: usize,
    /// Once this many states are listed, searches that may answer without the rest are given turns.
    pub listed_states: usize,
    /// The same for the positions of a game, and alpha-beta.
    pub listed_positions: usize,
    /// The most entries in the table of that search. Memory may set less.
    pub remembered_positions: usize,
    /// A guided search that still grows fast with this many states goes on by iterative deepening.
    pub deepened_states: usize,
    /// A model with no more edges than this is listed whole, to check its `estimate` and `prefer`.
    pub checked_edges: usize,
    /// The fewest states that a search expands together, if it has that many at one bound.
    pub search_batch: usize,
    /// Items sorted at one stroke, between two looks at the clock.
    pub sorted_piece: usize,
    /// Points of a front that are read through, and not split further.
    pub front_leaf: usize,
    /// Products in a squaring that take as long as stepping one state once.
    pub products_for_a_step: f64,
    /// The fewest rounds of a loop for which squaring is considered, or following its one run.
    pub squared_rounds: u128,
    /// Branches in the evaluator that take about as long as compiling a transition.
    pub worth_compiling: usize,
    /// The same for fitting code that has been compiled to another step.
    pub worth_lowering: usize,
    /// The same in calls, for a `memo fn`.
    pub calls_worth_compiling: usize,
    /// The same in fuel, for the general code of a function or a loop.
    pub fuel_worth_compiling: u64,
    /// A `let` that takes more fuel than this is not worked out to bound the scores, but judged by its code.
    pub fuel_for_bounds: u64,
    /// Dropped branches that repay compiling a transition again, to find the choices behind one of its edges.
    pub worth_a_witness: usize,
    /// Branches that repay giving each thread an evaluator of its own.
    pub worth_worker_evaluators: usize,
    /// The most edges for which a tie in floats is settled by working exactly.
    pub edges_for_exact_ties: usize,
    /// For how long a comprehension that asks questions is timed, before its rounds are shared between threads.
    pub sharing_trial: Duration,
    /// A round that takes more fuel than this is left to the session's evaluator, whose questions use all threads.
    pub shared_round_fuel: u64,
    /// A layer this wide is worth spreading over several processes.
    pub spread_layer: usize,
    /// One this wide is worth a checkpoint.
    pub saved_layer: usize,
    /// With a disk or several processes, no question is tried in memory beyond this many states.
    pub tried_states: u64,
    /// The most words of a layer that are opened at once. Memory may set less.
    pub opened_words: usize,
    /// Blocks are meant to have at least this many words.
    pub block_words: usize,
    /// A layer whose parts take several steps by themselves must have this many classes of states for each.
    pub classes_for_a_part: usize,
    /// The fewest states that it must have for each that is sent ahead to find those classes.
    pub states_for_a_sample: usize,
    /// A question that took less time than this is not worth a file.
    pub worth_remembering: Duration,
    /// Whether the integer form is run by its checked interpreter, in place of machine code.
    pub interprets_form: bool,
    /// How the bounds of fields are guessed.
    pub learning: Learning,
    /// How rules become a sweep.
    pub deriving: Deriving,
}

/// Thresholds for guessing the bounds of the fields that have none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Learning {
    /// The states that a question lists before it guesses.
    pub states: u64,
    /// The same in branches, for a model that has many from each state.
    pub branches: usize,
    /// The least fuel for one sample of states.
    pub fuel: u64,
    /// The layers that a search is taken to have listed, for a guess that is made before any.
    pub first_depth: usize,
    /// The bits that a number gains when it is first seen to grow. With none, every guess is as tight as can be.
    pub spare_bits: u32,
    /// An attempt costs as much as listing this many states, however soon it ends.
    pub cheap_states: u64,
    /// The most guesses for one question.
    pub most_guesses: usize,
}

impl Learning {
    /// What users get.
    pub const STANDARD: Learning = Learning {
        states: 3000,
        branches: 8000,
        fuel: 30_000,
        first_depth: 8,
        spare_bits: 2,
        cheap_states: 100_000,
        most_guesses: 8,
    };

    /// Guesses at once, from hardly any states.
    pub const TIGHT: Learning =
        Learning { states: 0, fuel: 6, first_depth: 0, spare_bits: 0, most_guesses: 10, ..Learning::STANDARD };
}

/// Thresholds for deriving a sweep from rules. The order of its runs depends on them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deriving {
    /// The work for which a loop or a recursion on unknowns is unrolled, before it is tried case by case.
    pub unrolling: u64,
    /// Whether the domains are narrowed.
    pub narrows: bool,
    /// The work for which probing goes on without finding anything.
    pub probing: u64,
    /// The fewest summands of a sum that may be a tally.
    pub wide_sum: usize,
    /// The most work on one automaton for a rule that could be taken apart.
    pub whole_rule: u64,
    /// The fewest values of a variable that may become a bool for each.
    pub one_hot_values: usize,
    /// The most options of a step of fused bools.
    pub fused_options: usize,
    /// The most nodes in a layer of conjoined automata.
    pub conjoined_nodes: usize,
    /// The one order to take, by its place among those that would be tried. A bool for each value is then taken wherever it can be.
    pub order: Option<usize>,
    pub racing: Racing,
    /// The conflicts that clause learning has before a sweep is derived.
    pub first_turn: u64,
    /// The most runs that it lists in the place of a sweep.
    pub listed_runs: usize,
    /// The most clauses for one term, before it is worked out in binary or only checked.
    pub clauses_for_a_term: u64,
}

/// The methods for a model of rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Racing {
    InTurns,
    Sweep,
    /// But for a count of more runs than are listed.
    Clauses,
}

impl Deriving {
    /// What users get.
    pub const STANDARD: Deriving = Deriving {
        unrolling: 300_000,
        narrows: true,
        probing: 1_000_000,
        wide_sum: 20,
        whole_rule: 300_000,
        one_hot_values: 8,
        fused_options: 256,
        conjoined_nodes: 256,
        order: None,
        racing: Racing::InTurns,
        first_turn: 8000,
        listed_runs: 64,
        clauses_for_a_term: 300_000,
    };
}

impl Tuning {
    /// What users get.
    pub const STANDARD: Tuning = Tuning {
        batch: 256,
        combined_batch: 16_384,
        round_words: 1 << 22,
        shard_states: 6000,
        stretch: 1024,
        scattered_states: 32,
        keys_for_a_state: 256,
        direct_states: 256,
        ranked_states: 100_000,
        cells_for_a_state: 8,
        states_for_a_half: 8,
        pays_for_samples: true,
        worth_adding_natively: 4_000_000,
        states_for_a_pattern: 4,
        stored_states: 30_000,
        stored_states_at_most: usize::MAX,
        eliminated_states: 200,
        thin_cycle: 8,
        beam: 1,
        listed_states: 100_000,
        listed_positions: 10_000,
        remembered_positions: usize::MAX,
        deepened_states: 1 << 20,
        checked_edges: 100_000,
        search_batch: 1 << 16,
        sorted_piece: 1 << 18,
        front_leaf: 16,
        products_for_a_step: 20.0,
        squared_rounds: 1000,
        worth_compiling: 1000,
        worth_lowering: 24,
        calls_worth_compiling: 200,
        fuel_worth_compiling: 20_000,
        fuel_for_bounds: 1_000_000,
        worth_a_witness: 300_000,
        worth_worker_evaluators: 50_000,
        edges_for_exact_ties: 500,
        sharing_trial: Duration::from_millis(20),
        shared_round_fuel: 100_000_000,
        spread_layer: 30_000,
        saved_layer: 2048,
        tried_states: u64::MAX,
        opened_words: usize::MAX,
        block_words: 1024,
        classes_for_a_part: 8,
        states_for_a_sample: 128,
        worth_remembering: Duration::from_millis(5),
        interprets_form: false,
        learning: Learning::STANDARD,
        deriving: Deriving::STANDARD,
    };

    /// Lets a model of a few states take the paths that are meant for millions.
    pub const TINY: Tuning = Tuning {
        batch: 2,
        combined_batch: 4,
        round_words: 8,
        shard_states: 2,
        stretch: 1,
        scattered_states: 1,
        keys_for_a_state: 16,
        direct_states: 2,
        ranked_states: 2,
        cells_for_a_state: 32,
        states_for_a_half: 0,
        pays_for_samples: false,
        worth_adding_natively: 4,
        states_for_a_pattern: 0,
        stored_states: 1,
        stored_states_at_most: 2,
        eliminated_states: 1,
        thin_cycle: 0,
        beam: 1,
        listed_states: 1,
        listed_positions: 2,
        remembered_positions: 8,
        deepened_states: 2,
        checked_edges: 24,
        search_batch: 2,
        sorted_piece: 2,
        front_leaf: 1,
        products_for_a_step: 1e6,
        squared_rounds: 2,
        worth_compiling: 4,
        worth_lowering: 2,
        calls_worth_compiling: 3,
        fuel_worth_compiling: 5,
        fuel_for_bounds: 2,
        worth_a_witness: 2,
        worth_worker_evaluators: 4,
        edges_for_exact_ties: 0,
        sharing_trial: Duration::ZERO,
        shared_round_fuel: 100_000,
        spread_layer: 2,
        saved_layer: 1,
        tried_states: 0,
        opened_words: 8,
        block_words: 1,
        classes_for_a_part: 1,
        states_for_a_sample: 0,
        worth_remembering: Duration::ZERO,
        interprets_form: false,
        learning: Learning::TIGHT,
        deriving: Deriving::STANDARD,
    };
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning::STANDARD
    }
}
