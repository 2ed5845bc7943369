//! Random graphs with cycles, whose runs can't be listed. Their answers come from trying every
//! length of walk, every depth of play and every policy.

use crate::expectation::{Cause, Expectation, list, table};
use crate::expressions::Generator;
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::collections::{BTreeMap, BTreeSet};

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    match generator.below(5) {
        0..=2 => Roads::random(generator).case(generator),
        3 => game(generator),
        _ => dice(generator),
    }
}

/// A place and the load gathered on the way there.
type State = (usize, usize);

/// Roads have a score and add to a load, which has a top.
struct Roads {
    roads: Vec<Vec<(usize, i64, usize)>>,
    goals: Vec<bool>,
    top: usize,
    /// A sweep takes just this many roads.
    steps: Option<usize>,
}

impl Roads {
    fn random(generator: &mut Generator) -> Roads {
        let (places, top, least) =
            (2 + generator.below(5), generator.pick(&[0, 0, 3]), generator.pick(&[1, 0, -1, -4]));
        let mut road = |_| {
            let count = generator.below(4);
            let one = |_| (generator.below(places), least + generator.below(4) as i64, generator.below(top.min(2) + 1));
            (0..count).map(one).collect()
        };
        let roads = (0..places).map(&mut road).collect();
        let goals = (0..places).map(|place| generator.below(if place == 0 { 20 } else { 3 }) == 0).collect();
        Roads { roads, goals, top, steps: (generator.below(3) == 0).then(|| 1 + generator.below(5)) }
    }

    fn ends(&self, (place, _): State, taken: usize) -> bool {
        self.goals[place] && self.steps.is_none_or(|steps| taken == steps)
    }

    /// For each length up to `longest`, how many walks reach each state with each score.
    fn walks(&self, from: State, taken: usize, longest: usize) -> Vec<BTreeMap<(State, i64), IBig>> {
        let mut layers = vec![BTreeMap::from([((from, 0), IBig::ONE)])];
        for length in taken..self.steps.unwrap_or(longest) {
            let mut next = BTreeMap::<_, IBig>::new();
            for (&(state, score), count) in layers.last().unwrap().iter().filter(|(key, _)| !self.ends(key.0, length)) {
                for &(to, gain, load) in self.roads[state.0].iter().filter(|road| state.1 + road.2 <= self.top) {
                    *next.entry(((to, state.1 + load), score + gain)).or_default() += count;
                }
            }
            layers.push(next);
        }
        layers
    }

    /// The length, score and number of the walks that end at a goal. A cycle adds no load, so a
    /// walk with none is no longer than this.
    fn runs(&self, from: State, taken: usize) -> Vec<(usize, i64, IBig)> {
        let layers = self.walks(from, taken, self.roads.len() * (self.top + 1)).into_iter().zip(taken..);
        let each = layers.flat_map(|(layer, length)| layer.into_iter().map(move |walk| (length, walk)));
        let ended = each.filter(|(length, ((state, _), _))| self.ends(*state, *length));
        ended.map(|(length, ((_, score), count))| (length, score, count)).collect()
    }

    /// The states that a walk can come back to, each with the scores of such cycles.
    fn cycles(&self) -> BTreeSet<(State, i64)> {
        let layers = self.walks((0, 0), 0, self.roads.len() * (self.top + 1));
        let reached: BTreeSet<State> = layers.iter().flatten().map(|((state, _), _)| *state).collect();
        let returns = |&state: &State| {
            let later = self.walks(state, 0, self.roads.len()).into_iter().skip(1).flatten();
            later.map(|(key, _)| key).filter(move |key| key.0 == state)
        };
        reached.iter().filter(|_| self.steps.is_none()).flat_map(returns).collect()
    }

    fn case(&self, generator: &mut Generator) -> (String, Vec<Expectation>) {
        let (sign, question, relation) = generator.pick(&[(1, "minimize", ">="), (-1, "maximize", "<=")]);
        let (runs, cycles) = (self.runs((0, 0), 0), self.cycles());
        let useful: Vec<_> = cycles.iter().filter(|(state, _)| !self.runs(*state, 0).is_empty()).collect();
        let improves = useful.iter().any(|(_, score)| sign * score < 0);
        let best = runs.iter().map(|run| sign * run.1).min();
        let mut clauses = String::new();
        if cycles.iter().all(|(_, score)| sign * score >= 0) && generator.below(2) == 0 {
            // It holds, but is slack here and there, so a state may have to be opened again.
            let bound = |place: usize| {
                let starts =
                    (0..=self.top).flat_map(|load| (0..=self.steps.unwrap_or(0)).map(move |taken| (load, taken)));
                let rest = starts.flat_map(|(load, taken)| self.runs((place, load), taken)).map(|run| sign * run.1);
                sign * (rest.min().unwrap_or(50) - generator.pick(&[0, 0, 1, 6]))
            };
            clauses += &format!("estimate {relation} {}[at]\n", list((0..self.roads.len()).map(bound)));
        }
        let prefers = self.top > 0 && generator.below(2) == 0;
        clauses += if prefers { "prefer less load\n" } else { "" };
        let body = format!(
            "let (to, gain, more) = roads[at][k]\nrequire load + more <= {}\nat = to; load += more; score gain",
            self.top
        );
        let transitions = match self.steps {
            Some(steps) => format!("for _ in 0..{steps} {{ step {{ choose k in 0..len(roads[at])\n{body} }} }}"),
            None => format!("move go(k in 0..len(roads[at])) {{ {body} }}"),
        };
        let text = format!(
            "{}{}model M {{\nstate at: 0..len(roads)\nstate load: 0..={}\n{transitions}\ngoal goals[at]\n{clauses}}}\n",
            table("roads", "[(int, int, int)]", &self.roads),
            table("goals", "bool", &self.goals),
            self.top
        );
        let value = list(best.iter().map(|cost| format!("({0}, {0})", sign * cost)));
        let total: IBig = runs.iter().map(|run| &run.2).sum();
        let mut expected = vec![
            (
                format!("[(b.value, replay(M, b.run.moves).score) for b in [{question}(M)] if b.found]"),
                if improves { Err(Cause::ImprovingCycle) } else { Ok(value) },
            ),
            ("count(M)".into(), useful.is_empty().then(|| total.to_string()).ok_or(Cause::EndlessRuns)),
            ("[b.value for b in [shortest(M)] if b.found]".into(), Ok(list(runs.iter().map(|run| run.0).min().iter()))),
        ];
        expected.push(expected[0].clone());
        if useful.is_empty() && !runs.is_empty() {
            expected.push(("all(replay(M, run.moves).reached_goal for run in sample(M, 3))".into(), Ok("true".into())));
        }
        if !prefers && useful.iter().all(|(_, score)| sign * score > 0) {
            let ties: IBig = runs.iter().filter(|run| Some(sign * run.1) == best).map(|run| &run.2).sum();
            expected.push((format!("{question}(M).ties"), Ok(ties.to_string())));
        }
        (text, expected)
    }
}

/// Whoever cannot move loses, and play may go on for ever.
fn game(generator: &mut Generator) -> (String, Vec<Expectation>) {
    fn wins(moves: &[Vec<usize>], place: usize, is_to_move: bool, plies: usize) -> bool {
        let mut onward = moves[place].iter().map(|&to| plies > 0 && wins(moves, to, !is_to_move, plies - 1));
        if is_to_move { onward.any(|won| won) } else { onward.all(|won| won) }
    }
    let places = 2 + generator.below(5);
    let moves: Vec<Vec<usize>> =
        (0..places).map(|_| (0..generator.pick(&[0, 1, 2, 2])).map(|_| generator.below(places)).collect()).collect();
    let text = table("moves", "[int]", &moves)
        + "game M {\nstate at: 0..len(moves)\nmove go(k in 0..len(moves[at])) { at = moves[at][k] }\n}\n";
    let won = |(winner, first): (&'static str, bool)| {
        (0..=2 * places)
            .find(|&plies| wins(&moves, 0, first, plies))
            .map(|plies| format!("({winner}, {plies}, {plies})"))
    };
    let longest = "max(len(line.moves) for line in strategy(M, s.winner).lines)";
    let question = format!("[(s.winner, s.plies, {longest}) for s in [solve(M)] if not s.drawn]");
    (text, vec![(question, Ok(list([("First", true), ("Second", false)].into_iter().filter_map(won))))])
}

/// Each action scores, and then goes to one of three places by chance. The last two places end a
/// run, and the very last is the goal.
fn dice(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let (places, kind) = (1 + generator.below(5), generator.below(3));
    let action = |generator: &mut Generator| (1 + generator.below(3), [(); 3].map(|()| generator.below(places + 2)));
    let mut actions: Vec<Vec<(usize, [usize; 3])>> =
        (0..places).map(|_| (0..=generator.below(1 + kind.min(1))).map(|_| action(generator)).collect()).collect();
    let policies = actions.iter().fold(vec![Vec::new()], |policies: Vec<Vec<usize>>, own| {
        policies.iter().flat_map(|policy| (0..own.len()).map(move |k| [&policy[..], &[k]].concat())).collect()
    });
    let outcomes: Vec<(RBig, RBig)> =
        policies.iter().map(|policy| follow(policy.iter().zip(&actions).map(|(&k, own)| own[k]).collect())).collect();
    let sure = outcomes.iter().filter(|(chance, _)| chance.is_one()).map(|(_, score)| score).min();
    let (score, ending, expected) = match kind {
        0 => (
            "score gain",
            "goal",
            vec![
                ("probability(M)", Ok(outcomes[0].0.to_string())),
                ("expected(M)", sure.map(RBig::to_string).ok_or(Cause::UncertainGoal)),
            ],
        ),
        1 => {
            let best = outcomes.iter().map(|(chance, _)| chance).max().unwrap().to_string();
            (
                "score gain",
                "goal",
                vec![
                    ("best_chance(M).value", Ok(best)),
                    ("[b.value for b in [minimize(M)] if b.found]", Ok(list(sure.iter()))),
                ],
            )
        }
        _ => {
            let mut guaranteed = BTreeMap::<Vec<usize>, RBig>::new();
            for (policy, (chance, _)) in policies.iter().zip(outcomes.clone()) {
                let least = guaranteed.entry(policy.iter().copied().step_by(2).collect()).or_insert(RBig::ONE);
                *least = chance.min(least.clone());
            }
            let ending =
                "turn if at % 2 == 0 { First } else { Second }\nwin Second when at == len(actions) - 2\nwin First when";
            ("", ending, vec![("solve(M).value", Ok(guaranteed.values().max().unwrap().to_string()))])
        }
    };
    actions.resize(places + 2, Vec::new());
    let choice =
        if kind == 0 { " {\nrequire len(actions[at]) == 1\nlet k = 0" } else { "(k in 0..len(actions[at])) {" };
    let text = format!(
        "{}{} M {{\nstate at: 0..len(actions)\nmove go{choice}\nlet (gain, ends) = actions[at][k]\nroll side in 0..3\nat = ends[side]\n{score}\n}}\n{ending} at == len(actions) - 1\n}}\n",
        table("actions", "[(int, [int])]", &actions),
        if kind == 2 { "game" } else { "model" }
    );
    let rounded = format!("abs({0}(M, exact = false).value - {0}(M).value) < 1e-9", ["", "best_chance", "solve"][kind]);
    let expected = expected.into_iter().chain((kind > 0).then(|| (rounded.as_str(), Ok("true".into()))));
    (text, expected.map(|(question, value)| (question.to_owned(), value)).collect())
}

/// The chance of the goal from the first place, and the expected score if that is certain.
fn follow(actions: Vec<(usize, [usize; 3])>) -> (RBig, RBig) {
    let (places, third) = (actions.len(), RBig::from_parts(1.into(), 3u8.into()));
    // A row has the chance of each place, and then the score on the way.
    let row = |(gain, ends): &(usize, [usize; 3])| {
        let chance = |place: usize| &third * RBig::from(ends.iter().filter(|&&end| end == place).count());
        (0..places + 2).map(chance).chain([RBig::from(*gain)]).collect()
    };
    let mut rows: Vec<Vec<RBig>> = actions.iter().map(row).collect();
    for place in (0..places).rev() {
        let leaving = RBig::ONE - std::mem::take(&mut rows[place][place]);
        let own: Vec<RBig> =
            rows[place].iter().map(|entry| if leaving.is_zero() { RBig::ZERO } else { entry / &leaving }).collect();
        for row in &mut rows[..place] {
            let chance = std::mem::take(&mut row[place]);
            row.iter_mut().zip(&own).for_each(|(entry, onward)| *entry += &chance * onward);
        }
        rows[place] = own;
    }
    (rows[0][places + 1].clone(), rows[0][places + 2].clone())
}
