//! The query planner: from the facts of a question to the methods that are tried, in order.
//!
//! [`plan`] is a pure function, and the only place where a method is chosen. `explain` prints its result, `execution`
//! follows it, and the engine uses no method that it doesn't name. Switches within one method, such as indexing a
//! dense layer directly or squaring a long loop, are that method's own business.

mod execution;
#[cfg(test)]
mod tests;

pub use execution::Execution;

use crate::contract::Method::{self, *};
use crate::engine::Wanted;

/// What is asked, as finely as the choice of a method needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ask {
    Count,
    Terms,
    TotalScore,
    Scores,
    Endings,
    Marginals,
    Runs,
    FirstRuns,
    Solutions,
    Unique,
    Possible,
    Forced,
    Clash,
    Sample,
    Layers,
    Distances,
    /// Of a model without dice.
    Best(Wanted),
    Ranked,
    Beam,
    Probability,
    /// An expected score, or the value of the best play with dice.
    Worth(Coverage),
    /// The best moves with dice.
    Actions(Coverage),
    /// A game's value and best moves, in one position.
    Verdict,
    /// The same with its plies.
    Plies,
    /// The value of every position of a game.
    Values,
}

/// Which states must be looked up afterwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    Start,
    EveryState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelKind {
    Sweep { steps: u128 },
    Graph,
    Game,
}

/// All that a plan depends on.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub kind: ModelKind,
    pub rolls: bool,
    pub weighs: bool,
    /// Whether it is a model of rules. Its sweep may not have been derived yet.
    pub has_rules: bool,
    /// Whether its tallies have so few combinations that they can be lanes.
    pub has_lanes: bool,
    pub has_one_counter: bool,
    pub has_symmetry: bool,
    /// Whether the question has a `mod` that fits in a word.
    pub has_modulus: bool,
    /// For a search: whether its cost is the score, and not the number of moves.
    pub has_costs: bool,
    /// Whether it is certain that no cost is negative.
    pub is_monotone: bool,
    pub has_estimate: bool,
    pub has_preferences: bool,
    /// The rounds from which a loop is long.
    pub long_loop: u128,
}

impl Facts {
    fn is_sweep(self) -> bool {
        matches!(self.kind, ModelKind::Sweep { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlanStep {
    pub method: Method,
    /// It goes on from "as".
    pub reason: &'static str,
}

#[derive(Debug)]
pub struct Plan {
    /// Each gives way to the next, but for the rivals, which take turns beside them all.
    pub in_memory: Vec<PlanStep>,
    /// On disk or over several processes, if the question can be.
    pub in_layers: Option<PlanStep>,
    /// Whether one state stands for all its images under the model's symmetry.
    merges_images: bool,
    finds_a_run: bool,
    /// Whether its fields may be packed by a guess. Any keys that it gives must then be read by the inquiry's own subject.
    pub takes_any_layout: bool,
}

/// When a question should leave memory for layers, where there is a disk or there are other processes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spilling {
    /// As soon as it is large, as it is no slower there.
    WhenLarge,
    /// To be shared between processes, or when it is due a checkpoint. It is somewhat slower there.
    WhenDue,
    /// Only when memory is full, as it must there list states that it could skip or keep as lanes.
    WhenFull,
    Never,
}

/// Beyond this many steps an exact count is far longer than its residue is worth.
const EXACT_STEPS: u128 = 2000;
/// The same for the counts of marks, whose residues take a pass each, in long loops.
const EXACT_LOOPS_FOR_A_MARK: u128 = 50;
/// A sweep is tried as a lone run from this many times the rounds of a long loop.
const LOOPS_FOR_A_LONE_RUN: u128 = 100;

const fn step(method: Method, reason: &'static str) -> PlanStep {
    PlanStep { method, reason }
}

const FORWARD: PlanStep = step(ForwardSweep, "a sweep's totals need only two layers at a time");
const LANES: PlanStep = step(Lanes, "the tallies have so few combinations that all are counted at once");
const STORED: PlanStep = step(StoredGraph, "the answer is read from the edges");
const TWO_WAYS: PlanStep = step(ForwardBackward, "each layer is needed again on the way back");
const BY_DISTANCE: PlanStep = step(ExternalBreadthFirst, "each distance can be sorted against the earlier ones");

/// For values that go from the goal to the start.
const BACKWARDS: [PlanStep; 3] = [
    step(SmallGraph, "keeping the edges is fastest while they are few, slow to make, or have a cycle"),
    step(BackwardPass, "making the edges again takes far less memory than keeping them"),
    step(StoredGraph, "a cycle or a mistake needs the edges"),
];

pub fn plan(ask: Ask, facts: Facts) -> Plan {
    let adds_weights = facts.weighs
        && matches!(
            ask,
            Ask::Count | Ask::Terms | Ask::Scores | Ask::Endings | Ask::TotalScore | Ask::Marginals | Ask::Sample
        );
    let (in_memory, in_layers) = match ask {
        _ if adds_weights => weighing(ask, facts),
        Ask::Count | Ask::Terms => counting(ask, facts),
        Ask::TotalScore | Ask::Scores | Ask::Endings | Ask::Marginals if !facts.rolls => counting(ask, facts),
        Ask::Probability | Ask::Scores | Ask::Endings => {
            let carried = step(ForwardChances, "chance alone decides a sweep, so two layers are enough");
            let carried = facts.is_sweep().then_some(carried);
            let rest = if ask == Ask::Probability { &BACKWARDS[..] } else { &[STORED] };
            (carried.into_iter().chain(rest.iter().copied()).collect(), None)
        }
        Ask::Worth(_) => (BACKWARDS.into(), None),
        Ask::TotalScore | Ask::Marginals | Ask::Actions(_) | Ask::Ranked => (vec![STORED], None),
        Ask::Runs | Ask::FirstRuns | Ask::Sample => listing(ask, facts),
        Ask::Solutions | Ask::Unique | Ask::Possible | Ask::Forced | Ask::Clash => (setting(ask, facts), None),
        Ask::Layers if facts.is_sweep() => (vec![FORWARD], Some(FORWARD)),
        Ask::Layers => (vec![step(BreadthFirst, "a graph's layers are its distances")], Some(BY_DISTANCE)),
        Ask::Distances if facts.is_monotone => (vec![nearest_first(facts)], None),
        Ask::Distances => (vec![step(BellmanFord, "a score may be negative")], None),
        Ask::Best(wanted) => searching(wanted, facts),
        Ask::Beam => (vec![step(Beam, "`beam` asks for it")], None),
        Ask::Verdict | Ask::Plies | Ask::Values => playing(ask),
    };
    let merges_images = facts.has_symmetry
        && !adds_weights
        && match ask {
            // A state that a promise drops is never expanded, so no symmetry could be proved for what follows it.
            Ask::Best(wanted) => wanted <= Wanted::AnyRun && !facts.has_estimate && !facts.has_preferences,
            Ask::Worth(coverage) | Ask::Actions(coverage) => coverage == Coverage::Start,
            Ask::Count | Ask::TotalScore | Ask::Scores | Ask::Probability | Ask::Verdict | Ask::Plies => true,
            // Their answers name states, marks or the order of choices.
            _ => false,
        };
    let takes_any_layout = match ask {
        Ask::Count | Ask::Terms | Ask::TotalScore | Ask::Scores | Ask::Marginals | Ask::Probability => true,
        Ask::Runs | Ask::FirstRuns | Ask::Sample | Ask::Layers | Ask::Distances | Ask::Best(_) | Ask::Ranked => true,
        Ask::Worth(_) | Ask::Actions(_) | Ask::Verdict | Ask::Plies | Ask::Values => true,
        // A beam breaks its ties by keys, and the endings are keys of the declared layout.
        _ => false,
    };
    Plan { in_memory, in_layers, merges_images, finds_a_run: ask == Ask::Best(Wanted::AnyRun), takes_any_layout }
}

type Steps = (Vec<PlanStep>, Option<PlanStep>);

fn counting(ask: Ask, facts: Facts) -> Steps {
    let ModelKind::Sweep { steps } = facts.kind else {
        let mut steps = if ask == Ask::Count { BACKWARDS.into() } else { vec![STORED] };
        if ask == Ask::Count && facts.kind == ModelKind::Graph {
            steps.insert(1, step(Tabulation, "moves that only go forward need neither a search nor edges"));
        }
        return (steps, None);
    };
    let in_residues = facts.has_modulus && !(facts.has_lanes && steps <= EXACT_STEPS);
    let stored = if facts.has_lanes { LANES } else { STORED };
    let (mut in_memory, in_layers) = match ask {
        Ask::Endings if facts.has_lanes && facts.has_one_counter && !in_residues => {
            (vec![step(Polynomials, "a state can count all its tally's values at once"), LANES, FORWARD], Some(FORWARD))
        }
        Ask::Count | Ask::Endings if facts.has_lanes && !in_residues => (vec![LANES, FORWARD], Some(FORWARD)),
        // A long loop of residues may be a matrix power.
        Ask::Scores if !(facts.has_modulus && steps >= facts.long_loop) => {
            (vec![step(Polynomials, "a state can count all its scores at once"), FORWARD], Some(FORWARD))
        }
        Ask::Marginals if in_residues && steps > EXACT_LOOPS_FOR_A_MARK * facts.long_loop => {
            (vec![step(SweepForEachMark, "the sweep is so long that exact counts would take longer")], None)
        }
        Ask::Marginals => (vec![stored], Some(TWO_WAYS)),
        Ask::TotalScore if !in_residues => (vec![stored], Some(TWO_WAYS)),
        _ => (vec![FORWARD], Some(FORWARD)),
    };
    if ask != Ask::Terms && steps >= LOOPS_FOR_A_LONE_RUN * facts.long_loop {
        in_memory.insert(0, step(LoneRun, "a very long sweep that never branches soon repeats itself"));
    }
    (in_memory, in_layers)
}

fn weighing(ask: Ask, facts: Facts) -> Steps {
    match (facts.kind, ask) {
        (ModelKind::Sweep { .. }, Ask::Count | Ask::Terms | Ask::Scores | Ask::Endings) => {
            (vec![FORWARD], Some(FORWARD))
        }
        (ModelKind::Sweep { .. }, _) => (vec![STORED], Some(TWO_WAYS)),
        _ => (vec![STORED], None),
    }
}

fn listing(ask: Ask, facts: Facts) -> Steps {
    let stored = if facts.has_lanes { LANES } else { STORED };
    match ask {
        Ask::Sample if facts.rolls => {
            let simulation = step(Simulation, "runs can be played out while enough of them meet the goal");
            (vec![simulation, STORED], None)
        }
        Ask::Sample => (vec![stored], facts.is_sweep().then_some(TWO_WAYS)),
        // The keys of such a search would lack the tallies.
        Ask::FirstRuns if !facts.has_lanes => {
            (vec![stored, step(DepthFirst, "the first runs may come long before the last")], None)
        }
        _ => (vec![stored], None),
    }
}

/// A setter's questions, which need no count.
fn setting(ask: Ask, facts: Facts) -> Vec<PlanStep> {
    let clauses = step(ClauseLearning, "it needs no count; a trial of the sweep takes turns with it");
    let mut steps = Vec::from_iter(facts.has_rules.then_some(clauses));
    let depth_first = step(DepthFirst, "a few runs are enough");
    match ask {
        Ask::Clash => {}
        Ask::Possible | Ask::Forced if facts.has_lanes => steps.extend([LANES, STORED]),
        Ask::Possible | Ask::Forced => steps.push(STORED),
        Ask::Unique if facts.is_sweep() => steps.extend([FORWARD, depth_first]),
        _ if facts.is_sweep() => steps.extend([STORED, depth_first]),
        _ => steps.extend([
            STORED,
            step(RunsByLength, "a cycle gives runs without end"),
            depth_first,
            step(NearestRuns, "the states may have no end"),
        ]),
    }
    steps
}

fn nearest_first(facts: Facts) -> PlanStep {
    match facts.has_costs {
        true => step(Dijkstra, "no score is negative, so the search can stop at its first goal"),
        false => step(BreadthFirst, "every move costs one"),
    }
}

fn searching(wanted: Wanted, facts: Facts) -> Steps {
    let Facts { kind, has_estimate, has_costs, .. } = facts;
    // With an estimate, the least cost is found first, by a search for any best run.
    let knows_cost = has_estimate && wanted > Wanted::AnyRun;
    let mut steps = match kind {
        ModelKind::Sweep { .. } if knows_cost => {
            vec![step(BranchAndBound, "the best value is known, and the `estimate` prunes against it")]
        }
        ModelKind::Sweep { .. } if has_estimate => {
            vec![step(WideningBeam, "the `estimate` prunes against each run that is found")]
        }
        ModelKind::Sweep { .. } if wanted <= Wanted::Cost => vec![FORWARD],
        ModelKind::Sweep { .. } => {
            vec![step(WalkBack, "a best run can be found again from the layers, without their edges")]
        }
        _ if has_estimate && facts.is_monotone => vec![step(AStar, "there is an `estimate`")],
        _ if has_estimate => vec![
            step(AStar, "there is an `estimate`"),
            step(StoredGraph, "a cost may overflow only on the way to a dead end"),
        ],
        _ if facts.is_monotone => vec![nearest_first(facts)],
        _ if wanted == Wanted::AllRuns => vec![STORED],
        _ => BACKWARDS.into(),
    };
    if wanted == Wanted::Existence || (wanted == Wanted::FirstRun && knows_cost) {
        steps.push(step(DepthFirst, "one run is enough"));
    }
    if !(knows_cost || (has_estimate && facts.is_sweep()) || kind == ModelKind::Game) {
        steps.push(step(SideBeam, "a good run early prunes the search, and is something to show at a limit"));
    }
    if has_estimate && !has_costs && kind == ModelKind::Graph && !knows_cost {
        steps.push(step(IdaStar, "a search that grows like a tree needs no memory"));
    }
    let in_layers = match kind {
        _ if wanted == Wanted::AllRuns => None,
        ModelKind::Sweep { .. } => Some(if wanted <= Wanted::Cost { FORWARD } else { TWO_WAYS }),
        ModelKind::Graph => (!has_costs).then_some(BY_DISTANCE),
        // A play also ends where no move is left, which a search in layers learns a step too late.
        ModelKind::Game => None,
    };
    (steps, in_layers)
}

fn playing(ask: Ask) -> Steps {
    let mut steps = Vec::from(BACKWARDS);
    steps.push(step(RetrogradeRounds, "a game with cycles can do without edges that don't fit"));
    if ask == Ask::Verdict {
        steps.push(step(AlphaBeta, "one position's value needs few of a large game's positions"));
    }
    (steps, (ask != Ask::Values).then_some(step(ExternalRetrograde, "each ply's values need only the next one's")))
}

impl Plan {
    /// Whether this method merges images. In layers, any run that is found is the first, and the order of choices is that of the real states.
    pub fn merges(&self, method: Method) -> bool {
        self.merges_images
            && method != Lanes
            && !(self.finds_a_run && self.in_layers.is_some_and(|own| own.method == method))
    }

    pub fn spilling(&self) -> Spilling {
        let skips_states = |step: &PlanStep| {
            matches!(step.method, Lanes | Polynomials | WideningBeam | BranchAndBound | AStar | DepthFirst | AlphaBeta)
        };
        match self.in_layers {
            None => Spilling::Never,
            Some(_) if self.in_memory.iter().any(skips_states) => Spilling::WhenFull,
            Some(step) if self.in_memory.contains(&step) => Spilling::WhenLarge,
            Some(_) => Spilling::WhenDue,
        }
    }

    /// As `explain` prints it.
    pub fn lines(&self) -> Vec<String> {
        let line = |(place, step): (usize, &PlanStep)| match place {
            0 => step.to_string(),
            _ if step.method.is_rival() => format!("beside that: {step}"),
            _ => format!("failing that: {step}"),
        };
        let mut lines: Vec<String> = self.in_memory.iter().enumerate().map(line).collect();
        lines.extend(self.merges_images.then(|| "one state stands for its images under `symmetry`".to_owned()));
        let when = match self.spilling() {
            Spilling::WhenLarge => "once it is large",
            Spilling::WhenDue => "once memory is full, a checkpoint is due, or processes can share it",
            Spilling::WhenFull | Spilling::Never => "once memory is full",
        };
        lines.extend(self.in_layers.map(|step| format!("with --disk or --mpi, {when}: {}", step.method.name())));
        lines
    }
}

impl std::fmt::Display for PlanStep {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}, as {}", self.method.name(), self.reason)
    }
}
