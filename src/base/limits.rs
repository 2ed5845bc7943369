//! The fixed limits. `docs/command-line.md` lists them for users.

/// Brackets and blocks within each other.
pub const NESTING: usize = 200;
/// Operators applied to each other's results in one expression.
pub const EXPRESSION_DEPTH: usize = 5_000;
/// Parts of one type, which can double with each definition.
pub const TYPE_SIZE: usize = 10_000;
/// Items in one list, set, map or string.
pub const ITEMS: usize = 100_000_000;
/// Bits in one integer.
pub const INTEGER_BITS: usize = 1 << 27;
/// Rounds of one `while` loop.
pub const WHILE_ROUNDS: u64 = 100_000_000;
/// A `for` over a longer range than this is held to the same number of rounds.
pub const LONG_RANGE: u64 = 100_000_000_000;
/// Calls in progress at once.
pub const CALL_DEPTH: usize = 2_000_000;
/// Steps that differ from each other in one sweep.
pub const DISTINCT_STEPS: usize = 20_000_000;
/// Numbers in one state.
pub const STATE_PARTS: usize = 1 << 20;
/// Address space for the stack. Only the part in use takes memory.
#[cfg(not(target_family = "wasm"))]
pub const STACK_BYTES: usize = if usize::BITS >= 64 { 4096 << 20 } else { 256 << 20 };
/// What a thread is taken to have left where the system doesn't say.
pub const LEAST_STACK_BYTES: usize = 1 << 20;
/// Stack kept free for the work between two checks of its depth.
pub const STACK_RESERVE: usize = if cfg!(target_family = "wasm") { 4 << 20 } else { 64 << 20 };
/// The least `ulimit` that holds the program, its smallest stack and a second thread.
#[cfg(not(target_family = "wasm"))]
pub const LEAST_ADDRESS_SPACE: u64 = 500_000_000;
/// Address space that the allocator sets aside for each further thread.
pub const THREAD_BYTES: u64 = 64 << 20;

/// Values of one unknown number, members that one unknown set may have, and cases for which some code among rules is tried.
pub const CASES: u64 = 1 << 20;
/// Numbers and bools in all the unknowns of a model.
pub const VARIABLES: usize = 1 << 18;
/// Parts of terms that writing out a model's rules may make.
pub const TERM_WORK: u64 = 100_000_000;
/// The same, and edges, for the automaton of one rule.
pub const AUTOMATON_WORK: u64 = 10_000_000;
/// Calls on unknowns in progress at once.
pub const CALLS_ON_UNKNOWNS: usize = 10_000;

/// Images of one state under a model's symmetries, itself included.
pub const IMAGES: usize = 1024;

/// Decimal places of a number in a string.
pub const PLACES: usize = 1_000_000;
