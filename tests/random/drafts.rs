//! Random sweeps, graphs and games whose fields have no bounds: strings, names, sets of those, lists, maps and
//! numbers. The answers come from a listing of the runs.

use crate::expectation::{Cause, Expectation, answered, list, map};
use crate::expressions::Generator;
use dashu_int::IBig;
use std::collections::{BTreeMap, BTreeSet};

const NAMES: [&str; 5] = ["ann", "bo", "cy", "di", "é"];
const PRIMES: [i64; 4] = [2, 3, 5, 7];
const MOST_RUNS: usize = 400;

const CONSTANTS: &str = r#"
let names = ["ann", "bo", "cy", "di", "é"]
let after = {names[k]: names[(k + 1) % 5] for k in 0..5}
let primes = [2, 3, 5, 7]
let storms = [{(r, 70 * t - r * r) for r in -40..40} for t in 0..3]
fn moment(pile: [int]) -> int { sum((k + 1) * own for (k, own) in enumerate(pile)) }
fn turned(pile: [int], way: str) -> [int] {
  if way == "over" { reversed(pile) } else { turned(pile, "over")[min(len(pile), 1)..] }
}
"#;

/// Each with its part in a state's worth, and what that is at the start. A model has only those that it uses.
const FIELDS: [(&str, &str, &str, i64); 11] = [
    ("word", r#" = "ab""#, r#"len(word) + 2 * count(word, "a")"#, 4),
    ("name", r#": str = "bo""#, "len(name)", 2),
    ("met", ": {str}", "3 * len(met)", 0),
    ("pairs", ": {(str, bool)}", "len(pairs)", 0),
    ("at", " = (0, 1)", "at.0 - at.1", -1),
    ("trail", ": {(int, int)}", "len(trail)", 0),
    ("pile", ": [int]", "sum(pile)", 0),
    ("stock", r#" = {"ann": 1, "cy": 0}"#, "sum(values(stock))", 1),
    ("shelf", ": {k: 0..50 for k in primes}", "shelf[3]", 0),
    ("odd", ": {primes}", "sum(odd)", 0),
    ("large", " = 1", "large % 7", 1),
];

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    word: Vec<char>,
    name: usize,
    met: BTreeSet<usize>,
    pairs: BTreeSet<(usize, bool)>,
    at: (i64, i64),
    trail: BTreeSet<(i64, i64)>,
    pile: Vec<i64>,
    stock: BTreeMap<usize, i64>,
    shelf: [i64; 4],
    odd: BTreeSet<i64>,
    large: IBig,
}

impl State {
    fn start() -> State {
        let stock = BTreeMap::from([(0, 1), (2, 0)]);
        State { word: vec!['a', 'b'], name: 1, at: (0, 1), stock, large: IBig::ONE, ..State::default() }
    }

    fn text(&self) -> String {
        self.word.iter().collect()
    }

    fn letters(&self, letter: char) -> usize {
        self.word.iter().filter(|&&own| own == letter).count()
    }

    fn worth(&self) -> i64 {
        let words = self.word.len() + 2 * self.letters('a') + NAMES[self.name].chars().count();
        let sets = 3 * self.met.len() + self.pairs.len() + self.trail.len();
        let sums: i64 = self.pile.iter().chain(self.stock.values()).chain(&self.odd).sum();
        let residue = i64::try_from(&self.large % IBig::from(7)).unwrap().rem_euclid(7);
        (words + sets) as i64 + self.at.0 - self.at.1 + sums + self.shelf[1] + residue
    }
}

/// The states that some statements lead to, in choice order, or `None` for a mistake.
type Deed = (&'static str, fn(State) -> Option<Vec<State>>);

fn only(mut state: State, change: impl FnOnce(&mut State)) -> Option<Vec<State>> {
    change(&mut state);
    Some(vec![state])
}

fn each<T>(state: State, items: Vec<T>, change: impl Fn(&mut State, T)) -> Option<Vec<State>> {
    Some(items.into_iter().flat_map(|item| only(state.clone(), |own| change(own, item))).flatten().collect())
}

fn ones_and_twos<T: Clone>(members: &BTreeSet<T>) -> Vec<Vec<T>> {
    let all: Vec<T> = members.iter().cloned().collect();
    let twos = (0..all.len()).flat_map(|a| (a + 1..all.len()).map(move |b| vec![a, b]));
    let places = (0..all.len()).map(|a| vec![a]).chain(twos);
    places.map(|places| places.into_iter().map(|place| all[place].clone()).collect()).collect()
}

const SLIPS: [Deed; 3] = [
    ("word = word[3] + word", |s| s.word.get(3).copied().and_then(|letter| only(s, |s| s.word.insert(0, letter)))),
    ("stock[name] += 2", |s| {
        s.stock.contains_key(&s.name).then_some(())?;
        only(s, |s| *s.stock.get_mut(&s.name).unwrap() += 2)
    }),
    ("shelf[7] += 20", |s| (s.shelf[3] < 30).then_some(()).and_then(|()| only(s, |s| s.shelf[3] += 20))),
];

const DEEDS: [Deed; 30] = [
    ("word += name[0]", |s| only(s, |s| s.word.extend(NAMES[s.name].chars().take(1)))),
    ("word = reversed(word)", |s| only(s, |s| s.word.reverse())),
    (r#"choose letter in "ca"; word = letter + word[1..]"#, |s| {
        each(s, vec!['c', 'a'], |s, letter| s.word[0] = letter)
    }),
    (r#"if "ab" in word { word = word[..index(word, "ab")] + "bba" }"#, |s| {
        only(s, |s| {
            if let Some(place) = s.word.windows(2).position(|pair| pair == ['a', 'b']) {
                s.word.splice(place.., ['b', 'b', 'a']);
            }
        })
    }),
    (r#"word = join([own for own in word if own != "b"]) + "b""#, |s| {
        only(s, |s| {
            s.word.retain(|&own| own != 'b');
            s.word.push('b');
        })
    }),
    (r#"word = min(word, join([word[len(word) - 1], word[0]], "a"))"#, |s| {
        only(s, |s| s.word = s.word.clone().min(vec![s.word[s.word.len() - 1], 'a', s.word[0]]))
    }),
    (r#"at.1 += int(starts_with(word, name[0])) - 2 * int(ends_with(word, "ba")) + int(word in {"ab", "cb"})"#, |s| {
        only(s, |s| {
            let starts = NAMES[s.name].starts_with(s.word[0]);
            let is_known = ["ab", "cb"].contains(&&*s.text());
            s.at.1 += i64::from(starts) - 2 * i64::from(s.text().ends_with("ba")) + i64::from(is_known);
        })
    }),
    ("name = after[name]", |s| only(s, |s| s.name = (s.name + 1) % 5)),
    ("met += {name}; name = after[after[name]]", |s| {
        only(s, |s| {
            s.met.insert(s.name);
            s.name = (s.name + 2) % 5;
        })
    }),
    (r#"choose other in met + {"di"}; name = other"#, |s| {
        let others = s.met.iter().copied().chain([3]).collect::<BTreeSet<_>>().into_iter().collect();
        each(s, others, |s, other| s.name = other)
    }),
    ("pairs += {(name, name in met), (after[name], true)}", |s| {
        only(s, |s| s.pairs.extend([(s.name, s.met.contains(&s.name)), ((s.name + 1) % 5, true)]))
    }),
    ("met = {own for (own, is_up) in pairs if is_up} - met", |s| {
        only(s, |s| s.met = s.pairs.iter().filter(|own| own.1 && !s.met.contains(&own.0)).map(|own| own.0).collect())
    }),
    ("if len(pairs) > 0 { choose load in combinations(pairs, 1) + combinations(pairs, 2); pairs -= set(load) }", |s| {
        let loads = if s.pairs.is_empty() { vec![Vec::new()] } else { ones_and_twos(&s.pairs) };
        each(s, loads, |s, load| s.pairs.retain(|own| !load.contains(own)))
    }),
    ("at.0 += sum(two[0] * two[1] for two in combinations(odd, 2)) % 5", |s| {
        only(s, |s| {
            let twos = ones_and_twos(&s.odd).into_iter().filter(|own| own.len() == 2);
            s.at.0 += twos.map(|two| two[0] * two[1]).sum::<i64>() % 5;
        })
    }),
    ("odd += {primes[at.0 % 4], primes[len(word) % 4]}", |s| {
        only(s, |s| s.odd.extend([PRIMES[s.at.0.rem_euclid(4) as usize], PRIMES[s.word.len() % 4]]))
    }),
    ("choose way in [(1, 0), (-2, -1)]; at += way", |s| {
        each(s, vec![(1, 0), (-2, -1)], |s, way| s.at = (s.at.0 + way.0, s.at.1 + way.1))
    }),
    ("trail += {at}; at -= (1, -1)", |s| {
        only(s, |s| {
            s.trail.insert(s.at);
            s.at = (s.at.0 - 1, s.at.1 + 1);
        })
    }),
    ("require at + (1, 0) not in trail", |s| {
        Some(Vec::from_iter((!s.trail.contains(&(s.at.0 + 1, s.at.1))).then_some(s)))
    }),
    ("if (at.0, at.1 * large - 1) in storms[len(pile) % 2] { at = (at.1, 9) }", |s| {
        only(s, |s| {
            if s.at.1 * &s.large - 1 == IBig::from(70 * (s.pile.len() % 2) as i64 - s.at.0 * s.at.0)
                && (-40..40).contains(&s.at.0)
            {
                s.at = (s.at.1, 9);
            }
        })
    }),
    ("pile += [at.0 * 3]", |s| only(s, |s| s.pile.push(s.at.0 * 3))),
    (r#"pile = turned(pile + [len(word), 1], "and drop")"#, |s| {
        only(s, |s| {
            s.pile.push(s.word.len() as i64);
            s.pile.reverse();
        })
    }),
    (r#"stock[argmin(stock)] += stock.get(name, 3)"#, |s| {
        only(s, |s| {
            let amount = s.stock.get(&s.name).copied().unwrap_or(3);
            *s.stock.values_mut().min_by_key(|own| **own).unwrap() += amount;
        })
    }),
    ("stock[name] = len(stock)", |s| only(s, |s| _ = s.stock.insert(s.name, s.stock.len() as i64))),
    (
        r#"if stock == {"ann": 1, "cy": 0} { stock = {"ann": -4, "cy": 2} } else { stock["cy"] -= int(name in stock) }"#,
        |s| {
            only(s, |s| match s.stock == State::start().stock {
                true => s.stock = BTreeMap::from([(0, -4), (2, 2)]),
                false => *s.stock.get_mut(&2).unwrap() -= i64::from(s.stock.contains_key(&s.name)),
            })
        },
    ),
    ("for (prime, own) in items(shelf) { shelf[prime] = (own + prime + at.0) % 9 }", |s| {
        only(s, |s| s.shelf = [0, 1, 2, 3].map(|k| (s.shelf[k] + PRIMES[k] + s.at.0).rem_euclid(9)))
    }),
    ("for k in 0..200 { if k % 67 == 1 { at.0 += k % 5 + at.1 } }", |s| only(s, |s| s.at.0 += 1 + 3 + 3 * s.at.1)),
    ("var best = 100; for k in 0..200 { if k > best { best = k + 40; at.1 += 1 } }", |s| only(s, |s| s.at.1 += 3)),
    ("pile += [moment(pile) % 4]", |s| {
        only(s, |s| s.pile.push(s.pile.iter().zip(1..).map(|(own, k)| k * own).sum::<i64>().rem_euclid(4)))
    }),
    ("large = large * 3 - 5", |s| only(s, |s| s.large = &s.large * 3 - 5)),
    ("large *= -100_000_000_000", |s| only(s, |s| s.large *= -100_000_000_000i64)),
];

/// The runs from a state, as a tree.
struct Tree {
    state: State,
    branches: Vec<Tree>,
}

impl Tree {
    /// Gives `None` if some run makes a mistake.
    fn of(state: State, options: &[Vec<Deed>], rounds: usize) -> Option<Tree> {
        let mut branches = Vec::new();
        for deeds in options.iter().filter(|_| rounds > 0) {
            let mut states = vec![state.clone()];
            for (_, deed) in deeds {
                states = states.into_iter().map(deed).collect::<Option<Vec<_>>>()?.concat();
            }
            branches.extend(
                states.into_iter().map(|next| Tree::of(next, options, rounds - 1)).collect::<Option<Vec<_>>>()?,
            );
        }
        Some(Tree { state, branches })
    }

    /// The last state and the score of each run of this many rounds, in choice order.
    fn runs(&self, rounds: usize) -> Vec<(&State, i64)> {
        if rounds == 0 {
            return vec![(&self.state, 0)];
        }
        let through = |next| {
            Tree::runs(next, rounds - 1).into_iter().map(move |(last, score)| (last, score + next.state.worth()))
        };
        self.branches.iter().flat_map(through).collect()
    }

    /// What the mover gains on the other.
    fn lead(&self) -> i64 {
        self.branches.iter().map(|next| next.state.worth() - next.lead()).max().unwrap_or(0)
    }
}

fn is_goal(state: &State) -> bool {
    state.worth() % 3 != 0
}

fn of_runs(tree: &Tree, rounds: usize, generator: &mut Generator) -> Vec<(String, String)> {
    let mut runs = tree.runs(rounds);
    runs.retain(|(last, _)| is_goal(last));
    let mut scores = BTreeMap::<i64, usize>::new();
    runs.iter().for_each(|&(_, score)| *scores.entry(score).or_default() += 1);
    let layers = (0..=rounds).map(|round| tree.runs(round).into_iter().map(|run| run.0).collect::<BTreeSet<_>>().len());
    let best = runs.iter().min_by_key(|run| -run.1);
    let place = generator.below(runs.len().max(1));
    let shown = |(last, score): &(&State, i64)| format!("({:?}, {:?}, {score})", last.text(), last.pile);
    let show = "(run.last.word, run.last.pile, run.score)";
    vec![
        ("count(M)".into(), runs.len().to_string()),
        ("scores(M)".into(), map(scores)),
        ("sum(layers(M))".into(), layers.sum::<usize>().to_string()),
        (format!("[{show} for b in [maximize(M)] if b.found for run in [b.run]]"), list(best.into_iter().map(shown))),
        (
            format!("[{show} for all in [runs(M)] if len(all) > 0 for run in [all[{place}]]]"),
            list(runs.get(place).into_iter().map(shown)),
        ),
    ]
}

#[derive(Clone, Copy)]
enum Kind {
    Sweep,
    Graph,
    Game,
}

/// Gives `None` if there are too many runs.
pub fn random(generator: &mut Generator) -> Option<(String, Vec<Expectation>)> {
    let rounds = 2 + generator.below(3);
    let mut deed = |_| if generator.below(30) == 0 { generator.pick(&SLIPS) } else { generator.pick(&DEEDS) };
    let options: Vec<Vec<Deed>> = (0..2).map(|_| (0..2).map(&mut deed).collect()).collect();
    let branch = |(k, deeds): (usize, &Vec<Deed>)| {
        format!("if k == {k} {{ if true {{ {} }}; if true {{ {} }} }}\n", deeds[0].0, deeds[1].0)
    };
    let is_used = |field: &str| {
        let mut words = options.iter().flatten().flat_map(|deed| deed.0.split(|own: char| !own.is_alphabetic()));
        ["word", "pile"].contains(&field) || words.any(|word| word == field)
    };
    let used = FIELDS.iter().filter(|field| is_used(field.0));
    let fields: String = used.map(|(name, domain, ..)| format!("\nstate {name}{domain}\n")).collect();
    let worth =
        FIELDS.map(|(name, _, part, at_first)| if is_used(name) { part.to_owned() } else { at_first.to_string() });
    let worth = format!("({})", worth.join(" + "));
    let body = format!("choose k in 0..2\n{}score {worth}", options.iter().enumerate().map(branch).collect::<String>());
    let kind = generator.pick(&[Kind::Sweep, Kind::Graph, Kind::Game]);
    let as_move = format!("state round = 0\nmove go {{ require round < {rounds}; round += 1; {body} }}");
    let text = match kind {
        Kind::Sweep => format!(
            "{CONSTANTS}model M {{{fields}for _ in 0..{rounds} {{ step {{ {body} }} }}\ngoal {worth} % 3 != 0 }}\n"
        ),
        Kind::Graph => {
            format!("{CONSTANTS}model M {{{fields}{as_move}\ngoal round == {rounds} and {worth} % 3 != 0 }}\n")
        }
        Kind::Game => format!("{CONSTANTS}game M {{{fields}{as_move} }}\n"),
    };
    let Some(tree) = Tree::of(State::start(), &options, rounds) else {
        return Some((text, vec![("layers(M)".into(), Err(Cause::Slip))]));
    };
    if tree.runs(rounds).len() > MOST_RUNS {
        return None;
    }
    let reached = |round| tree.runs(round).into_iter().map(|run| run.0).collect::<BTreeSet<_>>();
    let words: Vec<String> = (0..=rounds).flat_map(reached).map(State::text).collect();
    let in_order = list(words.iter().collect::<BTreeSet<_>>().into_iter().map(|word| format!("{word:?}")));
    let words_of = |states: &str| format!("[(len(all), sorted({{own.word for own in all}})) for all in [{states}]][0]");
    let all_words = format!("({}, {in_order})", words.len());
    let expected = match kind {
        Kind::Sweep => of_runs(&tree, rounds, generator),
        Kind::Graph => [of_runs(&tree, rounds, generator), vec![(words_of("distances(M)"), all_words)]].concat(),
        Kind::Game => vec![
            ("solve(M).value".into(), tree.lead().to_string()),
            (
                "[all[own] for all in [solve(M).values] for own in all if own.round == 0]".into(),
                format!("[{}]", tree.lead()),
            ),
            (words_of("solve(M).values"), all_words),
        ],
    };
    Some((text, answered(expected)))
}
