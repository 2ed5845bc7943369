//! Tests the engine on a machine that has no language behind it, as an example of the contract too.

use dashu_int::UBig;
use dashu_ratio::RBig;
use std::sync::Arc;
use trellis::unstable::engine::*;
use trellis::unstable::{Technique, Tuning, Usage};

/// A state is one word.
#[derive(Clone, Copy)]
struct Toy {
    /// Each successor, with the score on the way there unless it is a game.
    moves: fn(u64) -> Vec<(u64, Option<i64>)>,
    /// The value of the goal, or the code of the verdict.
    probe: fn(u64) -> i64,
    /// Its kernel gives up on any batch that holds this state.
    awkward: u64,
}

impl Toy {
    fn fill(&self, task: Task, keys: Keys, edges: &mut Edges) {
        edges.clear();
        for (record, source) in keys.records().zip(0..) {
            if task.is_probe() {
                edges.sources.push(source);
                edges.scores.push((self.probe)(record[0]));
                continue;
            }
            for (target, score) in (self.moves)(record[0]) {
                edges.sources.push(source);
                edges.keys.push(target);
                edges.scores.extend(score);
            }
        }
    }

    /// Checks that `question` has the same answer with any threads and thresholds, and gives it.
    fn answer<T: PartialEq + std::fmt::Debug>(
        &self,
        schedule: Option<&[Schedule]>,
        (ending, is_searched): (Ending, bool),
        question: impl Fn(&Engine) -> T,
    ) -> (T, Arc<Usage>) {
        let wants = Wants { scores: ending != Ending::Judge, ..Wants::default() };
        let space = Space {
            digits: Vec::new(),
            start: vec![0],
            key_bits: None,
            wants,
            methods: [Method::Dijkstra].into_iter().filter(|_| is_searched).collect(),
            schedule,
            ending,
            lanes: None,
            capped: Vec::new(),
            loose_bits: 0,
            preferences: Vec::new(),
        };
        let usage = Arc::new(Usage::default());
        let [plain, spread] = [(1, Tuning::STANDARD), (3, Tuning::TINY)].map(|(threads, tuning)| {
            let workers = Workers::new(usage.clone());
            workers.configure(threads, &tuning);
            let means = Means { workers: &workers, watch: &Watch::new(), usage: &usage, tuning };
            question(&Engine::new(&space, self, &Unobserved, means))
        });
        assert_eq!(plain, spread);
        (plain, usage)
    }
}

struct ToyKernel(Toy, Task);

impl Kernel for ToyKernel {
    fn expand(&self, keys: Keys, edges: &mut Edges) -> bool {
        let ToyKernel(toy, task) = self;
        toy.fill(*task, keys, edges);
        keys.records().all(|record| record[0] != toy.awkward)
    }
}

impl Expand for Toy {
    fn kernel(&self, task: Task, _: usize) -> Outcome<Option<Arc<dyn Kernel>>> {
        Ok(Some(Arc::new(ToyKernel(*self, task))))
    }

    fn expand(&self, task: Task, keys: Keys, edges: &mut Edges) -> Outcome<()> {
        self.fill(task, keys, edges);
        Ok(())
    }

    fn join_lane(&self, _: &[u64], _: usize, _: &mut Vec<u64>) {
        unreachable!("a toy has no tallies")
    }

    fn is_fast(&self, _: Task) -> bool {
        true
    }

    fn least_cost(&self, _: i64) -> Outcome<Option<i64>> {
        Ok(None)
    }

    fn long_chances(&self) -> Vec<RBig> {
        Vec::new()
    }
}

const LEAST: Aim = Aim { sense: Sense::Minimize, is_estimated: false, is_rounded: false, is_monotone: true };

#[test]
fn a_sweep_counts_past_a_word_whatever_its_kernel_gives_up() {
    let coin = Toy {
        moves: |heads| vec![(heads, Some(0)), (heads + 1, Some(0))],
        probe: |heads| (heads == 50).into(),
        awkward: 7,
    };
    let schedule = [Schedule::Repeat { times: 100, body: vec![Schedule::Step(0)] }];
    let (total, usage) = coin.answer(Some(&schedule), (Ending::Goal, false), |engine| {
        engine.count_endings(None, Grouping::All).ok().map(|groups| groups[0].1.to_string())
    });
    // 100 choose 50.
    assert_eq!(total.as_deref(), Some("100891344545564193334812497256"));
    for technique in [Technique::NativeBatch, Technique::GivenUpBatch, Technique::Shards, Technique::Threads] {
        assert!(usage.count(technique) > 0, "{technique:?}");
    }
}

#[test]
fn a_search_of_an_endless_graph_finds_the_first_best_run() {
    let doubling =
        Toy { moves: |n| vec![(n + 1, Some(1)), (2 * n, Some(1))], probe: |n| (n == 0b1101).into(), awkward: 3 };
    let (found, _) = doubling.answer(None, (Ending::Goal, true), |engine| {
        let best = engine.optimum(LEAST, Wanted::Ties, None).ok()??;
        Some((best.cost, best.run?, best.ties?.ok()?))
    });
    // 0, 1, 2, 3, 6, 12, 13, where either move makes 2 of 1.
    assert_eq!(found, Some((6, vec![0, 0, 0, 1, 1, 0], UBig::from(2u8))));
}

#[test]
fn a_stored_graph_counts_its_runs() {
    let moves = |step| [(step + 1, Some(0)), (step + 2, Some(0))].into_iter().filter(|&(next, _)| next <= 30).collect();
    let stairs = Toy { moves, probe: |step| (step == 30).into(), awkward: 11 };
    let (total, _) = stairs.answer(None, (Ending::Goal, false), |engine| {
        let sorted = engine.graph().ok()?.graph.in_levels(&Watch::new()).ok()?.ok()?;
        Some(engine.ways(sorted.levelled, Purpose::Count).ok()?.total())
    });
    // The 31st Fibonacci number.
    assert_eq!(total, Some(UBig::from(1_346_269u32)));
}

#[test]
fn an_improving_cycle_is_refused_as_data() {
    let moves = |at| if at == 0 { vec![(1, Some(5))] } else { vec![(2, Some(0)), (1, Some(-1))] };
    let slide = Toy { moves, probe: |at| (at == 2).into(), awkward: 9 };
    let (lasso, _) = slide.answer(None, (Ending::Goal, false), |engine| {
        match engine.optimum(Aim { is_monotone: false, ..LEAST }, Wanted::Cost, None) {
            Err(Halt::Refused(Refusal::ImprovingCycle(Some(lasso)))) => Some((lasso.path, lasso.lead_in)),
            _ => None,
        }
    });
    assert_eq!(lasso, Some((vec![0, 1], 1)));
}

#[test]
fn a_game_is_solved_from_its_verdicts() {
    // Twice the number of counters taken, plus one if the second player is to move. Each takes 1 to 3 of 21.
    let moves =
        |state: u64| (1..=3).map(|by| ((state + 2 * by) ^ 1, None)).filter(|(next, _)| next / 2 <= 21).collect();
    let probe = |state: u64| {
        let mover = if state.is_multiple_of(2) { Player::First } else { Player::Second };
        if state / 2 == 21 { Verdict::Won(mover.other()) } else { Verdict::ToMove(mover) }.code()
    };
    let (best, _) = Toy { moves, probe, awkward: 5 }.answer(None, (Ending::Judge, false), |engine| {
        let solved = engine.solve(Stuck::IsAnError).ok()?;
        let keeps_win = |by: &u64| solved.value(solved.positions.of(&[2 * by + 1])) == 1;
        Some((solved.positions.len(), (1..=3).filter(keeps_win).collect::<Vec<_>>()))
    });
    // Either player may be to move, but for the first with 1 taken and the second with none.
    // Only taking 1 leaves a multiple of 4.
    assert_eq!(best, Some((2 * 22 - 2, vec![1])));
}
