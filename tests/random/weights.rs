//! Random walks with weights, written as a sweep, as a graph and as rules. The oracle multiplies out every run.

use crate::expectation::{Cause, Expectation, answered, list, map};
use crate::expressions::Generator;
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Integers,
    Ratios,
    Floats,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Rules,
    Graph,
    Sweep,
}

#[derive(Clone)]
struct Run {
    places: Vec<usize>,
    score: i64,
    weight: RBig,
}

/// As it is written, and its value.
fn factor(kind: Kind, may_be_negative: bool, generator: &mut Generator) -> (String, RBig) {
    let small = generator.below(5) as i64 - if may_be_negative { 2 } else { 0 };
    let power = generator.pick(&[0, 0, 0, 0, 0, 40, 70]);
    let numerator = IBig::from(small) << power;
    match kind {
        Kind::Integers => ((&numerator + 1i32).to_string(), (numerator + 1i32).into()),
        Kind::Ratios => {
            let denominator = generator.pick(&[1u128, 1, 2, 3, 10, 1 << 33, (1 << 65) + 1]);
            (format!("{numerator} / {denominator}"), RBig::from_parts(numerator, denominator.into()))
        }
        Kind::Floats => {
            let float = small as f64 * generator.pick(&[1.0, 1.0, 0.1, 1e-9, 1e12]);
            (format!("{float:?}"), RBig::try_from(float).unwrap())
        }
    }
}

fn grid<T>(rows: &[Vec<T>], show: impl Fn(&T) -> String) -> String {
    list(rows.iter().map(|row| list(row.iter().map(&show))))
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let kind = generator.pick(&[Kind::Integers, Kind::Ratios, Kind::Floats]);
    let places = 2 + generator.below(3);
    let steps = 1 + generator.below(5);
    let may_be_negative = generator.below(3) > 0;
    // Each road is open or not, and has a score and a factor.
    let mut road =
        |_| (generator.below(5) > 0, generator.below(4) as i64 - 1, factor(kind, may_be_negative, generator));
    let roads: Vec<Vec<_>> = (0..places).map(|_| (0..places).map(&mut road).collect()).collect();
    let toll = factor(kind, may_be_negative, generator);
    let most_returns = generator.below(steps + 1);
    let mut layers = vec![vec![Run { places: vec![0], score: 0, weight: RBig::ONE }]];
    for _ in 0..steps {
        let onward = |run: &Run| {
            let open = roads[run.places[run.places.len() - 1]].iter().enumerate().filter(|(_, road)| road.0);
            let take = |(to, (_, gain, (_, factor))): (usize, &(bool, i64, (String, RBig)))| Run {
                places: [&run.places[..], &[to]].concat(),
                score: run.score + gain,
                weight: &run.weight * factor * if to == 1 { toll.1.clone() } else { RBig::ONE },
            };
            open.map(take).collect::<Vec<_>>()
        };
        let may_go_on = |run: &Run| run.places[1..].iter().filter(|&&place| place == 0).count() <= most_returns;
        layers.push(layers[layers.len() - 1].iter().flat_map(onward).filter(may_go_on).collect());
    }
    let toll = generator.pick(&[format!("weigh {}", toll.0), format!("weigh({}) * 1", toll.0)]);
    let body =
        format!("require open[at][to]; score gain[at][to]; mark to; weigh factor[at][to]; if to == 1 {{ {toll} }}");
    let form = generator.pick(&[Form::Rules, Form::Graph, Form::Sweep, Form::Sweep]);
    let domain = generator.pick(&[format!("0..{places}"), "int = 0".into()]);
    let clauses = match form {
        Form::Rules => format!(
            "unknown way: [0..{places}; {steps}]\nfor (at, to) in zip(([0] + way)[..{steps}], way) {{ {body} }}\n\
             require count(way, 0) <= {most_returns}"
        ),
        Form::Graph => format!(
            "state at: {domain}\nstate returns: 0..={most_returns}\nstate taken: 0..={steps}\ngoal taken == {steps}\n\
             move go(to in 0..{places}) {{ {body}; require to != 0 or returns < {most_returns}\n\
             returns += int(to == 0); taken += 1; at = to }}"
        ),
        Form::Sweep => format!(
            "state at: {domain}\ntally returns: 0..={most_returns}\ngoal returns <= {most_returns}\n\
             for _ in 0..{steps} {{ step {{ choose to in 0..{places}; {body}; returns += int(to == 0); at = to }} }}"
        ),
    };
    let text = format!(
        "let open = {}\nlet gain = {}\nlet factor = {}\nmodel M {{\n{clauses}\n}}\n",
        grid(&roads, |road| road.0.to_string()),
        grid(&roads, |road| road.1.to_string()),
        grid(&roads, |road| road.2.0.clone()),
    );
    (text, expectations(kind, form, &layers, may_be_negative))
}

fn expectations(kind: Kind, form: Form, layers: &[Vec<Run>], may_be_negative: bool) -> Vec<Expectation> {
    let runs = &layers[layers.len() - 1];
    let total = |runs: &[Run], amount: &dyn Fn(&Run) -> i64| {
        runs.iter().fold(RBig::ZERO, |sum, run| sum + &run.weight * RBig::from(amount(run)))
    };
    let table = |keys: &dyn Fn(&Run) -> Vec<i64>| {
        let mut sums = BTreeMap::<i64, RBig>::new();
        runs.iter().for_each(|run| keys(run).into_iter().for_each(|key| *sums.entry(key).or_default() += &run.weight));
        sums
    };
    let scores = table(&|run| vec![run.score]);
    let marks = table(&|run| run.places[1..].iter().map(|&place| place as i64).collect());
    let mut sums = vec![
        ("[count(M)]", vec![total(runs, &|_| 1)]),
        ("[total_score(M)]", vec![total(runs, &|run| run.score)]),
        ("values(scores(M))", scores.values().cloned().collect()),
        ("values(marginals(M))", marks.values().cloned().collect()),
    ];
    let mut ends = BTreeMap::<Vec<usize>, RBig>::new();
    for Run { places, weight, .. } in runs {
        let state = [places[places.len() - 1], places[1..].iter().filter(|&&place| place == 0).count()];
        *ends.entry(if form == Form::Rules { places.clone() } else { state.into() }).or_default() += weight;
    }
    sums.push(("values(endings(M))", ends.into_values().collect()));
    sums.extend((form == Form::Sweep).then(|| ("terms(M)", layers.iter().map(|runs| total(runs, &|_| 1)).collect())));
    let mut expected: Vec<(String, String)> = Vec::new();
    for (question, values) in sums {
        let exact = list(values.iter());
        expected.push(match kind {
            Kind::Floats => {
                let is_near = "abs(ratio(given) - exact) * 10 ** 8 <= abs(exact)";
                (format!("all({is_near} for (given, exact) in zip({question}, {exact} + [1 / 1][..0]))"), "true".into())
            }
            _ => (question.into(), exact),
        });
        if kind == Kind::Integers {
            let residues = values.iter().map(|value| (value.numerator() % 7i32 + 7) % 7);
            expected.push((question.replace("(M)", "(M, mod = 7)"), list(residues)));
        }
    }
    // The other questions know nothing of weights.
    expected.push(("(len(runs(M)), list(possible(M)))".into(), format!("({}, {})", runs.len(), list(marks.keys()))));
    expected
        .push(("[len(run.marks) for run in solutions(M)]".into(), list(runs.iter().take(1).map(|_| layers.len() - 1))));
    let all = total(runs, &|_| 1);
    if !may_be_negative && !all.is_zero() {
        // A share of 400 draws has a deviation of at most a fortieth.
        let shares = map(scores.iter().map(|(score, weight)| (score, format!("{} / 1", weight / &all))));
        let is_near = "abs(count(drawn, own) / 400 - share) < 1 / 8 and (share > 0 or own not in drawn)";
        let drawn = "[[run.score for run in sample(M, 400)]]";
        expected
            .push((format!("all({is_near} for drawn in {drawn} for (own, share) in items({shares}))"), "true".into()));
    }
    let mut expected = answered(expected);
    expected.extend(
        runs.iter().any(|run| run.weight < RBig::ZERO).then(|| ("sample(M, 1)".into(), Err(Cause::NegativeWeight))),
    );
    expected
}
