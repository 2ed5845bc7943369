use super::Spilling::{Never, WhenDue, WhenFull, WhenLarge};
use super::*;

const GRAPH: Facts = Facts {
    kind: ModelKind::Graph,
    rolls: false,
    weighs: false,
    has_rules: false,
    has_lanes: false,
    has_one_counter: false,
    has_symmetry: false,
    has_modulus: false,
    has_costs: false,
    is_monotone: true,
    has_estimate: false,
    has_preferences: false,
    long_loop: 1000,
};
const GAME: Facts = Facts { kind: ModelKind::Game, ..GRAPH };
const SCORED: Facts = Facts { has_costs: true, ..GRAPH };
const GUIDED: Facts = Facts { has_estimate: true, ..GRAPH };
const SWEEP: Facts = sweep(100);
const TALLIED: Facts = Facts { has_lanes: true, ..SWEEP };
const DICE: Facts = Facts { rolls: true, ..SWEEP };

const fn sweep(steps: u128) -> Facts {
    Facts { kind: ModelKind::Sweep { steps }, ..GRAPH }
}

const fn modular(facts: Facts) -> Facts {
    Facts { has_modulus: true, ..facts }
}

/// A question, its facts, the methods in memory, the method in layers, and when it goes to disk.
type Row<'a> = (Ask, Facts, &'a [Method], Option<Method>, Spilling);

#[test]
#[rustfmt::skip]
fn each_question_gets_its_methods() {
    use Wanted::{AllRuns, AnyRun, Cost, Existence, FirstRun, Ties};
    let long_tallied = Facts { has_lanes: true, ..sweep(5000) };
    let guided_sweep = Facts { has_estimate: true, ..SWEEP };
    let any_costs = Facts { is_monotone: false, ..SCORED };
    let rows: &[Row] = &[
        (Ask::Count, SWEEP, &[ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Count, DICE, &[ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Count, TALLIED, &[Lanes, ForwardSweep], Some(ForwardSweep), WhenFull),
        (Ask::Count, modular(TALLIED), &[Lanes, ForwardSweep], Some(ForwardSweep), WhenFull),
        (Ask::Count, modular(long_tallied), &[ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Count, sweep(100_000), &[LoneRun, ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Count, GRAPH, &[SmallGraph, Tabulation, BackwardPass, StoredGraph], None, Never),
        (Ask::Unique, Facts { has_rules: true, ..SWEEP }, &[ClauseLearning, ForwardSweep, DepthFirst], None, Never),
        (Ask::Count, Facts { weighs: true, ..TALLIED }, &[ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Marginals, Facts { weighs: true, ..SWEEP }, &[StoredGraph], Some(ForwardBackward), WhenDue),
        (Ask::Solutions, TALLIED, &[StoredGraph, DepthFirst], None, Never),
        (Ask::Solutions, GRAPH, &[StoredGraph, RunsByLength, DepthFirst, NearestRuns], None, Never),
        (Ask::Forced, TALLIED, &[Lanes, StoredGraph], None, Never),
        (Ask::Clash, Facts { has_rules: true, ..SWEEP }, &[ClauseLearning], None, Never),
        (Ask::Terms, sweep(100_000), &[ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Scores, TALLIED, &[Polynomials, ForwardSweep], Some(ForwardSweep), WhenFull),
        (Ask::Scores, DICE, &[ForwardChances, StoredGraph], None, Never),
        (Ask::Endings, Facts { has_one_counter: true, ..TALLIED }, &[Polynomials, Lanes, ForwardSweep], Some(ForwardSweep), WhenFull),
        (Ask::Endings, GRAPH, &[StoredGraph], None, Never),
        (Ask::TotalScore, SWEEP, &[StoredGraph], Some(ForwardBackward), WhenDue),
        (Ask::TotalScore, modular(SWEEP), &[ForwardSweep], Some(ForwardSweep), WhenLarge),
        (Ask::Marginals, TALLIED, &[Lanes], Some(ForwardBackward), WhenFull),
        (Ask::Marginals, modular(sweep(60_000)), &[SweepForEachMark], None, Never),
        (Ask::Marginals, DICE, &[StoredGraph], None, Never),
        (Ask::FirstRuns, SWEEP, &[StoredGraph, DepthFirst], None, Never),
        (Ask::FirstRuns, TALLIED, &[Lanes], None, Never),
        (Ask::Sample, SWEEP, &[StoredGraph], Some(ForwardBackward), WhenDue),
        (Ask::Sample, DICE, &[Simulation, StoredGraph], None, Never),
        (Ask::Layers, GAME, &[BreadthFirst], Some(ExternalBreadthFirst), WhenDue),
        (Ask::Distances, SCORED, &[Dijkstra], None, Never),
        (Ask::Distances, any_costs, &[BellmanFord], None, Never),
        (Ask::Best(Existence), SWEEP, &[ForwardSweep, DepthFirst, SideBeam], Some(ForwardSweep), WhenFull),
        (Ask::Best(Cost), SWEEP, &[ForwardSweep, SideBeam], Some(ForwardSweep), WhenLarge),
        (Ask::Best(FirstRun), SWEEP, &[WalkBack, SideBeam], Some(ForwardBackward), WhenDue),
        (Ask::Best(AnyRun), guided_sweep, &[WideningBeam], Some(ForwardBackward), WhenFull),
        (Ask::Best(FirstRun), guided_sweep, &[BranchAndBound, DepthFirst], Some(ForwardBackward), WhenFull),
        (Ask::Best(Cost), GRAPH, &[BreadthFirst, SideBeam], Some(ExternalBreadthFirst), WhenDue),
        (Ask::Best(Cost), GAME, &[BreadthFirst], None, Never),
        (Ask::Best(Cost), SCORED, &[Dijkstra, SideBeam], None, Never),
        (Ask::Best(AnyRun), GUIDED, &[AStar, SideBeam, IdaStar], Some(ExternalBreadthFirst), WhenFull),
        (Ask::Best(Ties), Facts { has_estimate: true, ..any_costs }, &[AStar, StoredGraph], None, Never),
        (Ask::Best(Cost), any_costs, &[SmallGraph, BackwardPass, StoredGraph, SideBeam], None, Never),
        (Ask::Best(AllRuns), any_costs, &[StoredGraph, SideBeam], None, Never),
        (Ask::Probability, DICE, &[ForwardChances, SmallGraph, BackwardPass, StoredGraph], None, Never),
        (Ask::Worth(Coverage::Start), GAME, &[SmallGraph, BackwardPass, StoredGraph], None, Never),
        (Ask::Verdict, GAME, &[SmallGraph, BackwardPass, StoredGraph, RetrogradeRounds, AlphaBeta], Some(ExternalRetrograde), WhenFull),
        (Ask::Plies, GAME, &[SmallGraph, BackwardPass, StoredGraph, RetrogradeRounds], Some(ExternalRetrograde), WhenDue),
    ];
    for &(ask, facts, in_memory, in_layers, spilling) in rows {
        let plan = plan(ask, facts);
        let methods: Vec<Method> = plan.in_memory.iter().map(|step| step.method).collect();
        let found = (&methods[..], plan.in_layers.map(|step| step.method), plan.spilling());
        assert_eq!(found, (in_memory, in_layers, spilling), "{ask:?} of {facts:?}");
    }
}

#[test]
fn images_are_merged_only_where_no_answer_tells_them_apart() {
    let symmetric = Facts { has_symmetry: true, ..GRAPH };
    let merges = |ask, facts| plan(ask, facts).merges_images;
    assert!(merges(Ask::Count, symmetric) && merges(Ask::Best(Wanted::AnyRun), symmetric));
    assert!(!merges(Ask::Count, GRAPH) && !merges(Ask::Best(Wanted::FirstRun), symmetric));
    assert!(!merges(Ask::Marginals, symmetric) && !merges(Ask::Worth(Coverage::EveryState), symmetric));
    assert!(!merges(Ask::Best(Wanted::Cost), Facts { has_estimate: true, ..symmetric }));
}
