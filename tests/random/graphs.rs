//! Random graphs with cycles, whose runs can't be listed. Their answers come from trying every length of walk.

use crate::expectation::{Cause, Expectation, list, map, table};
use crate::expressions::Generator;
use dashu_int::IBig;
use std::collections::{BTreeMap, BTreeSet};

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    Roads::random(generator).case(generator)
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
        let places = 2 + generator.below(5);
        let top = generator.pick(&[0, 0, 3]);
        let least = generator.pick(&[1, 0, -1, -4]);
        let mut road = |_| {
            let count = generator.below(4);
            let one = |_| (generator.below(places), least + generator.below(4) as i64, generator.below(top.min(2) + 1));
            (0..count).map(one).collect()
        };
        let roads = (0..places).map(&mut road).collect();
        let goals = (0..places).map(|place| generator.below(if place == 0 { 20 } else { 3 }) == 0).collect();
        Roads { roads, goals, top, steps: (generator.below(3) == 0).then(|| 1 + generator.below(5)) }
    }

    fn states(&self) -> usize {
        self.roads.len() * (self.top + 1)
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
        let layers = self.walks(from, taken, self.states()).into_iter().zip(taken..);
        let each = layers.flat_map(|(layer, length)| layer.into_iter().map(move |walk| (length, walk)));
        let ended = each.filter(|(length, ((state, _), _))| self.ends(*state, *length));
        ended.map(|(length, ((_, score), count))| (length, score, count)).collect()
    }

    /// The states that a walk can come back to, each with the scores of such cycles.
    fn cycles(&self) -> BTreeSet<(State, i64)> {
        let layers = self.walks((0, 0), 0, self.states());
        let reached: BTreeSet<State> = layers.iter().flatten().map(|((state, _), _)| *state).collect();
        let returns = |&state: &State| {
            let later = self.walks(state, 0, self.roads.len()).into_iter().skip(1).flatten();
            later.map(|(key, _)| key).filter(move |key| key.0 == state)
        };
        reached.iter().filter(|_| self.steps.is_none()).flat_map(returns).collect()
    }

    /// A setter's questions. `few` is the number of runs, or four if there are more.
    fn setting(&self, few: IBig) -> Vec<Expectation> {
        let is_sound = "replay(M, run.moves).reached_goal";
        let mut expected = vec![
            ("unique(M)".into(), Ok((few == IBig::ONE).to_string())),
            (format!("len({{run.moves for run in solutions(M, most = 4) if {is_sound}}})"), Ok(few.to_string())),
        ];
        let walks = self.walks((0, 0), 0, self.states());
        let later =
            walks.iter().zip(0..).skip(1).flat_map(|(layer, taken)| layer.keys().map(move |key| (key.0, taken)));
        let live = later
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter(|&(state, taken)| !self.runs(state, self.steps.map_or(0, |_| taken)).is_empty());
        let possible: BTreeSet<usize> = live.map(|(state, _)| state.0).collect();
        expected.push(("list(possible(M))".into(), Ok(list(possible.iter()))));
        let is_forced = |&&place: &&usize| {
            let open = |own: &Vec<(usize, i64, usize)>| own.iter().copied().filter(|road| road.0 != place).collect();
            Roads { roads: self.roads.iter().map(open).collect(), goals: self.goals.clone(), ..*self }
                .runs((0, 0), 0)
                .is_empty()
        };
        expected.extend(
            (few > IBig::ZERO).then(|| ("list(forced(M))".into(), Ok(list(possible.iter().filter(is_forced))))),
        );
        expected
    }

    /// The questions that walk a graph only so far.
    fn explored(&self, generator: &mut Generator) -> Vec<Expectation> {
        let limit = generator.below(5);
        let aimless = Roads { roads: self.roads.clone(), goals: vec![false; self.roads.len()], ..*self };
        let mut lengths = BTreeMap::new();
        let mut scores = BTreeMap::new();
        for (length, layer) in aimless.walks((0, 0), 0, self.states()).into_iter().enumerate() {
            for (state, score) in layer.into_keys() {
                lengths.entry(state).or_insert(length);
                scores.entry(state).and_modify(|least: &mut i64| *least = score.min(*least)).or_insert(score);
            }
        }
        let sizes = (0..=limit).map(|length| lengths.values().filter(|&&own| own == length).count());
        let mut expected = vec![(format!("layers(M, up_to = {limit})"), Ok(list(sizes.filter(|&size| size > 0))))];
        let least_gain = self.roads.iter().flatten().map(|road| road.1).min().unwrap_or(1);
        if aimless.cycles().iter().all(|(_, score)| *score >= 0) {
            expected.push(("values(distances(M))".into(), Ok(list(scores.values()))));
            let near = scores.iter().filter(|(_, score)| **score <= limit as i64);
            expected.push((
                format!("[(s.at, s.load) for s in distances(M, up_to = {limit})]"),
                Ok(list(near.map(|(state, _)| format!("{state:?}")))),
            ));
        }
        if least_gain > 0 {
            let mut totals = BTreeMap::<i64, IBig>::new();
            for ((state, score), count) in self.walks((0, 0), 0, limit).into_iter().flatten() {
                if self.ends(state, 0) && score <= limit as i64 {
                    *totals.entry(score).or_default() += count;
                }
            }
            expected.push((format!("scores(M, up_to = {limit})"), Ok(map(totals))));
        }
        expected
    }

    fn case(&self, generator: &mut Generator) -> (String, Vec<Expectation>) {
        let (sign, question, relation) = generator.pick(&[(1, "minimize", ">="), (-1, "maximize", "<=")]);
        let runs = self.runs((0, 0), 0);
        let cycles = self.cycles();
        let useful: Vec<_> = cycles.iter().filter(|(state, _)| !self.runs(*state, 0).is_empty()).collect();
        let improves = useful.iter().any(|(_, score)| sign * score < 0);
        let best = runs.iter().map(|run| sign * run.1).min();
        let mut clauses = String::new();
        let no_cycle_improves = cycles.iter().all(|(_, score)| sign * score >= 0);
        if no_cycle_improves && generator.below(2) == 0 {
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
            "let (to, gain, more) = roads[at][k]\nrequire load + more <= {}\nat = to; load += more; score gain; mark to",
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
        // Twice, so that it is drawn more often.
        expected.push(expected[0].clone());
        expected.push((expected[0].0.replace("b.run", "b.any_run"), expected[0].1.clone()));
        expected.push((
            "count(M, mod = 3)".into(),
            useful.is_empty().then(|| (&total % 3i32).to_string()).ok_or(Cause::EndlessRuns),
        ));
        expected.extend(self.setting(if useful.is_empty() { total.clone().min(4.into()) } else { 4.into() }));
        if self.steps.is_none() {
            expected.extend(self.explored(generator));
        }
        if let Some(best) = best.filter(|_| no_cycle_improves) {
            let bounded =
                if clauses.contains("estimate") { format!("{sign} * b.bound <= {best}") } else { "true".into() };
            let holds = format!(
                "{bounded} and (not b.found or {sign} * b.value >= {best} and \
                 replay(M, b.run.moves).score == b.value and (not b.proved or {sign} * b.value == {best}))"
            );
            let beam = 1 + generator.below(2);
            expected.push((format!("all({holds} for b in [{question}(M, beam = {beam})])"), Ok("true".into())));
        }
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
