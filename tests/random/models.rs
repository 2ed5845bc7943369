//! Random models, and the answers that listing every run with no merging gives.

use crate::expectation::{Cause, Expectation, list, map};
use crate::expressions::{Datum, Expr, Generator};
use crate::statements::{Allowed, Field, Statement, World, sequence};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// Models with more branches than this are too slow to list.
const MOST_BRANCHES: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sweep,
    Graph,
    /// A sweep that only rolls.
    Dice,
    /// A sweep whose steps choose and roll by turns.
    Decisions,
    Game,
    ScoredGame,
}

impl Kind {
    fn has_moves(self) -> bool {
        matches!(self, Kind::Graph | Kind::Game | Kind::ScoredGame)
    }
}

pub struct Model {
    pub text: String,
    kind: Kind,
    fields: Vec<Field>,
    transitions: Vec<Statement>,
    depth: usize,
    goal: Expr<bool>,
    tops: Option<[usize; 2]>,
    /// Whether the goal says that each counter is within its top.
    caps: [bool; 2],
    /// Whether runs are followed past the other tops.
    ignores_tops: Cell<bool>,
    /// Steps that change nothing make this many copies of every run.
    copies: IBig,
    branches: Cell<usize>,
}

impl Model {
    pub fn random(generator: &mut Generator) -> Model {
        use Kind::*;
        let kind = generator.pick(&[Sweep, Sweep, Sweep, Sweep, Graph, Graph, Dice, Decisions, Game, ScoredGame]);
        let is_game = matches!(kind, Game | ScoredGame);
        let depth = 2 + generator.below(2);
        let fields: Vec<Field> = (0..=generator.below(3)).map(|place| generator.field(format!("f{place}"))).collect();
        // The largest top has too many values for lanes, and keeps the tallies in the key.
        let tops = (!is_game && generator.below(2) == 0)
            .then(|| generator.pick(&[[1, 2], [0, 1], [2, 2], [9, 9], [20, 14], [3000, 1]]));
        let caps = generator.pick(&[[true; 2], [true; 2], [true, false], [false; 2]]);
        let goal = generator.bool(1);
        generator.scope.push(("clock".into(), Datum::Int(0.into())));
        let transitions: Vec<Statement> = (0..2)
            .map(|place| {
                let fork = if kind == Dice || (kind == Decisions && place == 1) { "roll" } else { "choose" };
                let allowed = Allowed { tallies: tops.is_some(), scores: kind != Game, fork: Some(fork), acts: true };
                let size = generator.scope.len();
                let field = generator.pick(&fields);
                let lines = [generator.fork(fork), generator.assignment(field), generator.block(&fields, allowed, 2)];
                generator.scope.truncate(size);
                let mut transition = sequence(lines.into());
                transition.text += "\nif false { mark 0 }\n";
                transition.text += if kind == Game { "" } else { "score 0\n" };
                transition
            })
            .collect();
        let mut lines: Vec<String> = fields.iter().map(|field| field.declaration.clone()).collect();
        lines.extend(tops.map(|[a, b]| format!("tally tallies: [0..=top for top in [{a}, {b}]]")));
        let mut copies = IBig::ONE;
        if kind == Sweep && generator.below(4) == 0 {
            let rounds = generator.pick(&[15, 16, 31, 32, 40]);
            lines.push(format!("for _ in 0..{rounds} {{ step {{ choose _ in 0..16 }} }}"));
            copies <<= 4 * rounds;
        }
        let first = &transitions[0].text;
        let second = &transitions[1].text;
        lines.push(match kind {
            Graph | Game | ScoredGame => {
                let guard = format!("require clock < {depth}");
                format!("state clock: 0..={depth}\nmove a {{\n{guard}\n{first}clock += 1 }}\nmove b {{\n{guard}\n{second}clock += 1 }}")
            }
            _ => format!("for clock in 0..{depth} {{ if clock % 2 == 0 {{ step {{\n{first}}} }} else {{ step {{\n{second}}} }} }}"),
        });
        let tallied = if tops.is_some() { " or tallies[0] == 1" } else { "" };
        let cap = |place: usize| {
            let top = tops.filter(|_| caps[place])?[place];
            let forms = [format!("tallies[{place}] <= {top}"), format!("not (2 * tallies[{place}] > 2 * {top})")];
            let folded = format!("all(t in 0..={top} for (k, t) in enumerate(tallies) if k == {place})");
            Some(format!(" and {}", generator.pick(&[&forms[0], &forms[1], &folded])))
        };
        let capped: String = (0..2).filter_map(cap).collect();
        let timed = if kind == Graph { "clock > 1 and " } else { "" };
        lines.extend((!is_game).then(|| format!("goal {timed}({}{tallied}){capped}", goal.text)));
        let keyword = if is_game { "game" } else { "model" };
        let text = format!("{}{keyword} M {{\n{}\n}}\n", generator.functions, lines.join("\n"));
        let (ignores_tops, branches) = Default::default();
        Model { text, kind, fields, transitions, depth, goal, tops, caps, ignores_tops, copies, branches }
    }

    /// The branches of the transitions at time `clock`, or `None` for an error.
    fn successors(&self, world: &World, clock: usize) -> Option<Vec<World>> {
        let has_moves = self.kind.has_moves();
        let mut world = world.clone();
        world.variables.insert("clock".into(), Datum::Int(clock.into()));
        let mut all = Vec::new();
        for (place, transition) in self.transitions.iter().enumerate() {
            if clock < self.depth && (has_moves || place == clock % 2) && self.branches.get() <= MOST_BRANCHES {
                all.extend((transition.run)(world.clone())?);
            }
        }
        self.branches.set(self.branches.get() + all.len());
        all.iter()
            .all(|world| self.fields.iter().all(|field| field.holds(&world.variables[&field.name])))
            .then_some(())?;
        all.retain(|world| (0..2).all(|at| !self.passes(world, at) || (self.ignores_tops.get() && !self.caps[at])));
        Some(all)
    }

    fn passes(&self, world: &World, counter: usize) -> bool {
        self.tops.is_some_and(|tops| world.tallies[counter] > tops[counter].into())
    }

    /// Whether a run that passes a top meets the goal. Gives `None` if one meets a mistake, or there are too many.
    fn loses_a_run(&self, start: &World) -> Option<bool> {
        let mut runs = Vec::new();
        self.ignores_tops.set(true);
        let listed = self.list(start.clone(), 0, &mut runs);
        self.ignores_tops.set(false);
        listed.filter(|()| self.branches.replace(0) <= MOST_BRANCHES)?;
        Some(runs.iter().any(|(world, _)| self.passes(world, 0) || self.passes(world, 1)))
    }

    fn meets_goal(&self, world: &World, clock: usize) -> Option<bool> {
        let may_end = if self.kind == Kind::Graph { clock > 1 } else { clock == self.depth };
        Some(may_end && ((self.goal.run)(&world.variables)? || (self.tops.is_some() && world.tallies[0] == IBig::ONE)))
    }

    /// Adds the runs that meet the goal, in order, each with its length.
    fn list(&self, world: World, clock: usize, runs: &mut Vec<(World, usize)>) -> Option<()> {
        if self.meets_goal(&world, clock)? {
            runs.push((world, clock));
            return Some(());
        }
        self.successors(&world, clock)?.into_iter().try_for_each(|next| self.list(next, clock + 1, runs))
    }

    fn state(&self, world: &World) -> (Vec<Datum>, [IBig; 2]) {
        (self.fields.iter().map(|field| world.variables[&field.name].clone()).collect(), world.tallies.clone())
    }

    fn layers(&self, start: &World) -> Option<Vec<usize>> {
        let mut worlds = vec![start.clone()];
        let mut sizes = vec![1];
        for clock in 0..self.depth {
            worlds = worlds.iter().map(|world| self.successors(world, clock)).collect::<Option<Vec<_>>>()?.concat();
            sizes.push(worlds.iter().map(|world| self.state(world)).collect::<BTreeSet<_>>().len());
        }
        sizes.retain(|&size| size > 0 || !self.kind.has_moves());
        Some(sizes)
    }

    /// The value for the first player, and the plies that perfect play takes.
    fn minimax(&self, world: &World, clock: usize) -> Option<(IBig, i64)> {
        let side = if clock.is_multiple_of(2) { 1 } else { -1 };
        let outcome = |next: &World| {
            self.minimax(next, clock + 1).map(|(value, plies)| (value + (&next.score - &world.score) * side, plies + 1))
        };
        let outcomes = self.successors(world, clock)?.iter().map(outcome).collect::<Option<Vec<_>>>()?;
        let best = outcomes
            .into_iter()
            .max_by_key(|(value, plies)| (value * side, if value * side > IBig::ZERO { -plies } else { *plies }));
        Some(best.unwrap_or((if self.kind == Kind::Game { -side } else { 0 }.into(), 0)))
    }

    /// The best expected score among the ways to be sure of the goal.
    fn expectimax(&self, world: &World, clock: usize) -> Option<Option<RBig>> {
        if clock == self.depth {
            return Some(self.meets_goal(world, clock)?.then(|| world.score.clone().into()));
        }
        let next = self.successors(world, clock)?;
        let values = next.iter().map(|next| self.expectimax(next, clock + 1)).collect::<Option<Vec<_>>>()?;
        if clock.is_multiple_of(2) {
            return Some(values.into_iter().max().flatten());
        }
        let is_whole = next.iter().fold(RBig::ZERO, |sum, next| sum + &next.chance) == world.chance;
        Some(
            next.iter()
                .zip(values)
                .try_fold(RBig::ZERO, |sum, (next, value)| Some(sum + value? * &next.chance / &world.chance))
                .filter(|_| is_whole),
        )
    }

    /// Every question with its answer, unless the model is too large to list.
    pub fn expectations(&self) -> Option<Vec<Expectation>> {
        let variables = self.fields.iter().map(|field| (field.name.clone(), field.start.clone())).collect();
        let start = World::new(variables);
        if self.tops.is_some() && self.caps != [true; 2] && self.loses_a_run(&start)? {
            let questions = match self.kind {
                Kind::Dice => &["probability(M)", "scores(M)"][..],
                Kind::Decisions => &["maximize(M).found", "best_chance(M).value"],
                _ => &["count(M)", "count(M, mod = 7)", "marginals(M)", "scores(M)"],
            };
            return Some(questions.iter().map(|&question| (question.to_owned(), Err(Cause::PassedTop))).collect());
        }
        let mut runs = Vec::new();
        let mut expected: Vec<Expectation> = match self.kind {
            Kind::Game => vec![(
                "(solve(M).value, solve(M).plies)".into(),
                self.minimax(&start, 0).map(|(value, plies)| format!("({value}, {plies})")).ok_or(Cause::Slip),
            )],
            Kind::ScoredGame => {
                vec![(
                    "solve(M).value".into(),
                    self.minimax(&start, 0).map(|(value, _)| value.to_string()).ok_or(Cause::Slip),
                )]
            }
            Kind::Decisions => vec![(
                "[best.value for best in [maximize(M)] if best.found]".into(),
                self.expectimax(&start, 0).map(|value| list(value.iter())).ok_or(Cause::Slip),
            )],
            _ if self.list(start.clone(), 0, &mut runs).is_none() => vec![("count(M)".into(), Err(Cause::Slip))],
            Kind::Dice => self.weighed(&runs),
            _ => [self.weighed(&runs), self.ordered(&runs)].concat(),
        };
        let fits = self.branches.replace(0) <= MOST_BRANCHES;
        if self.copies == IBig::ONE && expected[0].1.is_ok() {
            expected.push(("layers(M)".into(), self.layers(&start).map(|sizes| list(sizes.iter())).ok_or(Cause::Slip)));
        }
        (fits && self.branches.get() <= MOST_BRANCHES).then_some(expected)
    }

    fn weighed(&self, runs: &[(World, usize)]) -> Vec<Expectation> {
        let weight = |world: &World| &world.chance * &self.copies;
        let total = |amount: &dyn Fn(&World) -> IBig| {
            runs.iter().fold(RBig::ZERO, |sum, (world, _)| sum + weight(world) * amount(world))
        };
        let table = |keys: &dyn Fn(&World) -> Vec<IBig>| {
            let mut sums = BTreeMap::<IBig, RBig>::new();
            runs.iter().for_each(|(world, _)| {
                keys(world).into_iter().for_each(|key| *sums.entry(key).or_default() += weight(world))
            });
            sums
        };
        let mut endings = BTreeMap::<_, RBig>::new();
        runs.iter()
            .for_each(|(world, length)| *endings.entry((self.state(world), length)).or_default() += weight(world));
        let all = total(&|_| IBig::ONE);
        let score = total(&|world| world.score.clone());
        let mut expected = vec![
            ("total_score(M)", Ok(score.to_string())),
            ("scores(M)", Ok(map(table(&|world| vec![world.score.clone()])))),
            ("marginals(M)", Ok(map(table(&|world| world.marks.clone())))),
        ];
        if self.kind != Kind::Graph {
            expected.push(("values(endings(M))", Ok(list(endings.values()))));
        }
        if self.kind != Kind::Dice {
            let residue = |sum: &RBig| (sum.numerator() % 7i32 + 7) % 7;
            let residues = |sums: BTreeMap<IBig, RBig>| map(sums.iter().map(|(key, sum)| (key, residue(sum))));
            expected.extend([
                ("total_score(M, mod = 7)", Ok(residue(&score).to_string())),
                ("scores(M, mod = 7)", Ok(residues(table(&|world| vec![world.score.clone()])))),
                ("marginals(M, mod = 7)", Ok(residues(table(&|world| world.marks.clone())))),
            ]);
        }
        // A share of 400 draws has a deviation of at most a fortieth.
        let is_near =
            |(score, chance): (&IBig, &RBig)| format!("abs(count(drawn, {score}) / 400 - {}) < 1 / 8", chance / &all);
        let shares = list(table(&|world| vec![world.score.clone()]).iter().map(is_near));
        let drawing = format!("all(all({shares}) for drawn in [[run.score for run in sample(M, 400)]])");
        if self.kind == Kind::Dice && !runs.is_empty() {
            expected.push((&drawing, Ok("true".into())));
        }
        if self.kind == Kind::Sweep {
            let residues = endings.values().map(|sum| sum.numerator() % 7i32);
            expected.push(("values(endings(M, mod = 7))", Ok(list(residues))));
        }
        expected.extend(match self.kind {
            Kind::Dice => [
                ("probability(M)", Ok(all.to_string())),
                ("expected(M)", all.is_one().then(|| score.to_string()).ok_or(Cause::UncertainGoal)),
            ],
            _ => [("count(M)", Ok(all.to_string())), ("count(M, mod = 7)", Ok((all.numerator() % 7i32).to_string()))],
        });
        expected.into_iter().map(|(question, value)| (question.to_owned(), value)).collect()
    }

    /// The questions whose answers depend on the order of the runs.
    fn ordered(&self, runs: &[(World, usize)]) -> Vec<Expectation> {
        let shown = |(world, _): &(World, usize)| format!("({}, {})", world.score, list(world.marks.iter()));
        let best = |question: &str, cost: &dyn Fn(&(World, usize)) -> IBig| {
            let first = runs.iter().min_by_key(|run| cost(run));
            let row = first.map(|first| {
                format!(
                    "({}, {})",
                    runs.iter().filter(|run| cost(run) == cost(first)).count() * &self.copies,
                    shown(first)
                )
            });
            let replayed = "replay(M, best.run.moves)";
            (
                format!(
                    "[(best.ties, ({replayed}.score, best.run.marks)) for best in [{question}(M)] if best.found and {replayed}.reached_goal]"
                ),
                Ok(list(row.iter())),
            )
        };
        let mut expected = vec![
            best("minimize", &|run| run.0.score.clone()),
            best("maximize", &|run| -&run.0.score),
            best("shortest", &|run| run.1.into()),
        ];
        let sought: Vec<usize> = (0..runs.len()).step_by(runs.len() / 5 + 1).collect();
        let question = format!(
            "[(all[k].score, all[k].marks) for all in [runs(M)] for k in step_by(0..{}, {})]",
            runs.len(),
            runs.len() / 5 + 1
        );
        expected.push((question, Ok(list(sought.iter().map(|&place| shown(&runs[place]))))));
        let marks = || runs.iter().map(|run| run.0.marks.iter().collect::<BTreeSet<_>>());
        expected.push(("unique(M)".into(), Ok((runs.len() * &self.copies == IBig::ONE).to_string())));
        expected.push(("list(possible(M))".into(), Ok(list(marks().flatten().collect::<BTreeSet<_>>().iter()))));
        expected
            .extend(marks().reduce(|a, b| &a & &b).map(|forced| ("list(forced(M))".into(), Ok(list(forced.iter())))));
        if self.copies == IBig::ONE && !runs.is_empty() {
            let early = "{ var seen = []; for run in runs(M) { seen += [(run.score, run.marks)]; if len(seen) == 7 { break } }; seen }";
            expected.push((early.into(), Ok(list(runs.iter().take(7).map(shown)))));
            expected.push(("len(solutions(M, most = 4))".into(), Ok(runs.len().min(4).to_string())));
            let mut ranked: Vec<_> = runs.iter().collect();
            ranked.sort_by_key(|run| -&run.0.score);
            let ties = ranked.iter().filter(|run| run.0.score == ranked[0].0.score);
            let mut marks = BTreeMap::<&IBig, usize>::new();
            ties.clone().flat_map(|run| &run.0.marks).for_each(|mark| *marks.entry(mark).or_default() += 1);
            let first = |member: &str| {
                format!("[(all[k].score, all[k].marks) for all in [maximize(M).{member}] for k in 0..min(len(all), 9)]")
            };
            expected.extend([
                (first("ranked"), Ok(list(ranked.iter().take(9).map(|run| shown(run))))),
                (first("runs"), Ok(list(ties.take(9).map(|run| shown(run))))),
                ("maximize(M).marginals".into(), Ok(map(marks))),
                ("replay(M, maximize(M).any_run.moves).score".into(), Ok(ranked[0].0.score.to_string())),
            ]);
        }
        expected
    }
}
