//! Counts how often each fast path is taken. As none changes an answer, only this can show it.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

macro_rules! techniques {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A fast path, or a retreat from one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Technique {
            $($(#[$doc])* $name,)*
        }

        impl Technique {
            pub const ALL: &[Technique] = &[$(Technique::$name,)*];
        }
    };
}

techniques! {
    /// Native code expanded a batch of states.
    NativeBatch,
    /// Native code gave a batch up, and the evaluator did it again.
    GivenUpBatch,
    /// A `memo fn` was compiled.
    NativeMemo,
    /// Its code gave a call up.
    GivenUpMemo,
    /// A transition's integer form was given to the checked interpreter.
    InterpretedForm,
    /// So was that of a `memo fn`.
    InterpretedMemo,
    /// A `memo` table was indexed directly by native code.
    FlatMemo,
    /// One without small bounds was given an array around its keys, or a wider one.
    MemoWindow,
    /// A transition's call of a plain function was answered from its latest results.
    RecentCalls,
    /// A loop's first round was compiled ahead of the rest.
    PeeledLoop,
    /// A loop was compiled for only the known items that pass its `if`.
    SiftedLoop,
    /// A function was compiled to general code.
    GeneralFunction,
    /// So was the rest of a loop.
    GeneralLoop,
    /// So was a transition, or a goal or the like.
    GeneralBody,
    /// General code had the evaluator do one of its statements.
    SlowStep,
    /// It was made to read a known list or grid with one load.
    FlatGrid,
    /// It was made to loop through a written list without making it.
    WrittenList,
    /// It was made to put a tuple in a word.
    SmallTuples,
    /// Two strings that are each a word were joined.
    SmallStrings,
    /// Two sets that are each a word were combined.
    SmallSets,
    /// The block of a value was kept for the next.
    SpareBlocks,
    /// General code went from a dropped branch to the next without returning.
    SkippedDrops,
    /// A thread's own evaluator expanded a batch.
    WorkerEvaluators,
    /// So did one work out a round of a comprehension.
    SharedRounds,
    /// A transition was compiled with a table of results.
    Table,
    /// Ranges showed that an operation can't overflow.
    DroppedCheck,
    /// Neighbouring fields were copied with one shift.
    MovedFields,
    /// Both arms of a branch were computed, and one result selected.
    Select,
    /// An operation on a set was done on its bits.
    SetsAsBits,
    /// Known sets were made a table of bits.
    TableOfSets,
    /// The combinations of a set were taken from those of all its possible members.
    SetCombinations,
    /// A string was held as the list of its letters.
    TextAsList,
    /// A map was held as the list of its values.
    MapAsList,
    /// A function was inlined within itself.
    InlinedRecursion,
    /// Native code was made to hand an expression to an evaluator.
    RuntimeCall,
    /// It found the choices behind an edge of a run.
    NativeWitness,
    /// Scattered bits were moved by tables.
    Shuffle,
    /// A sum over a set, or its image, was taken from tables.
    SetTables,
    /// Lists were compared a word at a time.
    WordOrder,
    /// A transition ran on the machine code of another.
    SharedCode,
    /// A question was tried with a guess at the bounds of its fields.
    GuessedLayout,
    /// A state didn't fit that, and the guess was made wider.
    WidenedLayout,
    /// A layer was merged in several shards.
    Shards,
    /// A table's shards were split as it grew.
    SplitShards,
    /// Each was read into the cache before it was probed.
    WarmShards,
    /// A layer was expanded in several rounds.
    Rounds,
    /// Work was shared between threads.
    Threads,
    /// Their heaps were made ready to grow.
    PreparedHeap,
    /// Edges were merged among themselves before they were scattered.
    Combining,
    /// A layer's weights were added up at the ranks of their keys, with no hashing.
    DirectIndex,
    /// Native code did that in the step's own loop.
    NativeAddition,
    /// It was made to find a cell where the same edge of the state before had led.
    CachedCells,
    /// It gave up part of the way, and the step was taken again.
    InterruptedAddition,
    /// A state had no rank, and was given one afterwards.
    UnrankedKeys,
    /// A search held its states as a bit for each rank.
    RankedSearch,
    /// It went back to keys.
    UnrankedSearch,
    /// A search found that its layers share no state, and held only two.
    GradedSearch,
    /// Tallies were kept out of the key.
    Lanes,
    /// Totals were led past the states that have one edge, which does nothing.
    IdleNodes,
    /// Counts overflowed, and a step was done again with more words.
    Widening,
    /// Tallies went back into the key, as the sweep's edges took too much memory.
    DroppedLanes,
    /// The goal was proved false above a counter's top.
    CappedCounter,
    /// Runs passed another top, and none of them was seen to count.
    HarmlessOverrun,
    /// A graph's states were held as a bit for each key.
    StatesAsBits,
    /// A graph's runs were counted in an array, in the order of its fields.
    Tabulation,
    /// A search found its states' numbers in an array.
    FlatNumbers,
    /// Values were worked out backwards by expanding the states again.
    Pull,
    /// A state had to wait for a successor that was found no later than itself.
    Descent,
    /// A game with cycles was solved in rounds, with no edges.
    GameRounds,
    /// The chances of a sweep were carried forward, two layers at a time.
    CarriedChances,
    /// A cycle with chance was solved by iteration, and the result proved.
    ProvedBounds,
    /// So was one whose small values needed digits of their own.
    RelativeBounds,
    /// States that a player can move between at no cost were first made into one.
    MergedIdling,
    /// A loop was done as a power of its matrix.
    Squaring,
    /// The rounds of a loop with one run came back to a state, and whole periods were skipped.
    SkippedPeriods,
    /// A layer was cut to its most promising states, to find a first run.
    Beam,
    /// States were dropped as their estimate could not match a known run.
    Pruning,
    /// A beam on the side of a search found a run for it.
    SideBeam,
    /// A depth-first search found a run before all the states were listed.
    DepthFirst,
    /// A search went on by iterative deepening.
    Deepening,
    /// A game was decided by alpha-beta.
    AlphaBeta,
    /// It kept its latest verdicts.
    VerdictCache,
    /// States were merged with their images.
    Symmetry,
    /// The proof of a symmetry failed.
    FlawedSymmetry,
    /// States were dropped as others beat them.
    Dominance,
    /// A model was listed whole, to check its estimate and its preferences.
    WholeScrutiny,
    /// They were checked after a search, on states far from the start.
    FarScrutiny,
    /// One of them was seen to be false.
    Breach,
    /// A search began again, as a state may have been dropped for one whose best run needs it.
    StrictSearch,
    /// A search left the states beyond an improving cycle, as they lead to no goal.
    DeadCycle,
    /// Blocks of a layer were written to a file.
    Spilled,
    /// A layer was opened a part at a time.
    Parts,
    /// Its blocks were first sorted again, as each spanned many parts.
    SortedAgain,
    /// Each part of a layer took several steps by itself.
    Legs,
    /// One that was too large for that was taken in halves.
    HalvedParts,
    /// Records were sent to another process.
    Sent,
    /// Records from other processes were merged as they came.
    Folded,
    /// Values were pulled by requests and replies, as the next layer could not be held whole.
    Requests,
    /// A search left an earlier layer unread, as it could share no state with the new one.
    SkippedLayer,
    /// A game that can reach a position in different numbers of moves was solved in layers.
    LayeredRounds,
    /// A checkpoint was written.
    Checkpoint,
    /// A question went on from one.
    Resumed,
    /// A finished value was read from the folder.
    Recalled,
    /// Odds were worked out in floats.
    Floats,
    /// They were worked out again exactly, as floats would not do.
    ExactAfterFloats,
    /// Code among rules was run for every value that it reads.
    Tabulated,
    /// A loop or a recursion on unknowns was run again for each case of the variables that it branches on.
    DecisionTree,
    /// Propagation dropped a value of an unknown.
    Narrowing,
    /// So did probing.
    Probing,
    /// A sweep took its variables in another order than that of the unknowns.
    OtherOrder,
    /// It had a bool for each value of a wide variable.
    OneHot,
    /// Bools that exclude each other were one choice.
    Fusing,
    /// A step was worked out for every pattern of the slots that it reads.
    StepPatterns,
    /// Two rules' automata were made one.
    Conjoining,
    /// A wide sum became a tally.
    SumAsTally,
    /// One that was too large for an automaton became a counter in the key.
    SumInKey,
    /// One inside a rule got a variable of its own.
    AuxiliarySum,
    /// A connected set or a loop was followed by the frontier method.
    Frontier,
    /// A SAT solver answered a question that needs no count.
    ClauseLearning,
    /// It had its turns, and the sweep answered.
    SweepAfterClauses,
    /// It found all the runs, for a question that would have needed the sweep.
    ListedRuns,
    /// A connected set or a loop fell into parts, which was a conflict.
    Cut,
    /// A model that broke a rule without clauses was ruled out.
    Nogood,
    /// A sum was worked out in binary.
    Adders,
    /// A breadth-first search found a few runs of a graph.
    NearestRuns,
    /// A sweep kept a vector of counts for each state, one for each score.
    Polynomials,
    /// It kept one with a count for each value of a tally.
    TallyPolynomials,
    /// A sweep carried weights forward.
    CarriedWeights,
    /// They were added up on a stored graph.
    StoredWeights,
    /// They were pulled back a layer at a time.
    PulledWeights,
}

/// The technique that this process does without, if any.
static TURNED_OFF: AtomicU8 = AtomicU8::new(u8::MAX);

thread_local! {
    /// The uses on this thread that no [`Usage`] has collected yet.
    static UNCOLLECTED: [Cell<usize>; Technique::ALL.len()] = const { [const { Cell::new(0) }; Technique::ALL.len()] };
}

impl Technique {
    /// Counts a use by code that has no [`Usage`] at hand, as that of values hasn't.
    #[inline]
    pub(crate) fn note_on_thread(self) {
        UNCOLLECTED.with(|uses| uses[self as usize].update(|so_far| so_far.saturating_add(1)));
    }

    /// For `benches/ablation`, which lists those that heed it.
    pub fn turn_off(self) {
        TURNED_OFF.store(self as u8, Relaxed);
    }

    #[inline(always)]
    pub fn is_on(self) -> bool {
        TURNED_OFF.load(Relaxed) != self as u8
    }
}

/// A counter for each [`Technique`], shared between threads.
pub struct Usage([AtomicU64; Technique::ALL.len()]);

impl Default for Usage {
    fn default() -> Usage {
        Usage(std::array::from_fn(|_| AtomicU64::new(0)))
    }
}

impl Usage {
    /// Counts one use.
    pub fn note(&self, technique: Technique) {
        self.add(technique, 1);
    }

    /// Whether it may be used. If so, that is counted as a use.
    pub fn takes(&self, technique: Technique) -> bool {
        self.add(technique, technique.is_on().into());
        technique.is_on()
    }

    /// Counts several.
    pub fn add(&self, technique: Technique, times: usize) {
        if times > 0 {
            self.0[technique as usize].fetch_add(times as u64, Relaxed);
        }
    }

    /// Takes over what the calling thread has noted by itself.
    pub(crate) fn collect_from_thread(&self) {
        UNCOLLECTED
            .with(|uses| Technique::ALL.iter().zip(uses).for_each(|(&used, times)| self.add(used, times.take())));
    }

    /// Counts all of another's too.
    pub fn include(&self, other: &Usage) {
        for (own, more) in self.0.iter().zip(&other.0) {
            own.fetch_add(more.load(Relaxed), Relaxed);
        }
    }

    /// The uses so far.
    pub fn count(&self, technique: Technique) -> u64 {
        self.0[technique as usize].load(Relaxed)
    }
}
