//! Random models of rules, with every kind of domain. The oracle tries every value of the unknowns.

pub mod clash;
mod code;
mod forms;
mod values;

use crate::expectation::{Cause, Expectation, list, map};
use crate::expressions::Generator;
use code::{Statement, Verdict, Writer, cells, edges};
use forms::{FUNCTIONS, Type};
use std::collections::{BTreeMap, BTreeSet};
use trellis::unstable::{Deriving, Racing};
use values::{V, cell, ints};

/// The most values of all the unknowns together.
const MOST_VALUES: usize = 600;

/// Every way to take one from each.
fn combinations(choices: &[Vec<V>]) -> Vec<Vec<V>> {
    let extend = |all: Vec<Vec<V>>, own: &Vec<V>| {
        all.iter().flat_map(|first| own.iter().map(|last| [&first[..], std::slice::from_ref(last)].concat())).collect()
    };
    choices.iter().fold(vec![Vec::new()], extend)
}

fn lists(items: &[V], length: usize) -> Vec<V> {
    combinations(&vec![items.to_vec(); length]).into_iter().map(V::List).collect()
}

fn subsets(members: &[V]) -> Vec<V> {
    let subset = |bits: usize| {
        V::Set(
            members
                .iter()
                .enumerate()
                .filter(|(place, _)| bits >> place & 1 == 1)
                .map(|(_, own)| own.clone())
                .collect(),
        )
    };
    (0..1 << members.len()).map(subset).collect()
}

/// With a value of -1 for a key that is left out.
fn maps(keys: &[i64], items: &[V]) -> Vec<V> {
    let entries = |items: V| {
        V::Map(ints(keys.iter().copied()).into_iter().zip(items.items()).filter(|(_, item)| item.int() >= 0).collect())
    };
    lists(items, keys.len()).into_iter().map(entries).collect()
}

/// As it is written, with its type and its values.
fn domain(writer: &mut Writer) -> (String, Type, Vec<V>) {
    let bools = [false, true].map(V::Bool);
    let size = 2 + writer.generator.below(3);
    let written = |items: &[V]| V::List(items.to_vec());
    match writer.generator.below(19) {
        0 => ("bool".into(), Type::Bool, bools.into()),
        1 | 2 => (format!("-1..{size}"), Type::Int, ints(-1..size as i64)),
        3 => ("[4, 0, 2, 0]".into(), Type::Int, ints([0, 2, 4])),
        4 => {
            ("[\"bb\", \"a\", \"<0>\"]".into(), Type::Text, ["bb", "a", "<0>"].map(|text| V::Text(text.into())).into())
        }
        5 => ("Cell".into(), Type::Cell, cells()),
        6 => ("[(1, 2), (0, 0), (0, 1)]".into(), Type::Cell, vec![cell(1, 2), cell(0, 0), cell(0, 1)]),
        7 => (format!("[bool; {}]", size + 2), Type::Bools, lists(&bools, size + 2)),
        8 | 9 => (format!("[0..3; {size}]"), Type::Ints, lists(&ints(0..3), size)),
        10 => (
            "[0..=k for k in 0..4]".into(),
            Type::Ints,
            combinations(&[0, 1, 2, 3].map(|top| ints(0..=top))).into_iter().map(V::List).collect(),
        ),
        11 => ("[1..3; ..=3]".into(), Type::Ints, (0..=3).flat_map(|length| lists(&ints(1..3), length)).collect()),
        12 => (format!("{{0..={size}}}"), Type::Set, subsets(&ints(0..=size as i64))),
        13 => {
            let sets = subsets(&ints(0..4));
            let sets = writer.some_of(
                sets.into_iter()
                    .filter(|set| set.items().len() == 1 || set.numbers().iter().sum::<i64>() == 3)
                    .collect(),
            );
            (format!("list({})", V::Set(sets.iter().cloned().collect())), Type::Set, sets)
        }
        14 => ("{Cell}".into(), Type::Cells, subsets(&cells())),
        15 => {
            let members = writer.some_of(cells());
            (format!("{{list({})}}", written(&members)), Type::Cells, subsets(&members))
        }
        16 => {
            let members = writer.some_of(edges());
            (format!("{{set({})}}", written(&members)), Type::Edges, subsets(&members))
        }
        17 => ("{k: 0..3 for k in [2, 0]}".into(), Type::Map, maps(&[0, 2], &ints(0..3))),
        _ => ("{0..3: 0..2}".into(), Type::Map, maps(&[0, 1, 2], &ints(-1..2))),
    }
}

/// Declares some, and gives their lines and the values of each.
fn unknowns(writer: &mut Writer) -> (Vec<String>, Vec<Vec<V>>) {
    let mut lines = Vec::new();
    let mut domains: Vec<Vec<V>> = Vec::new();
    for _ in 0..6 {
        let (text, ty, values) = domain(writer);
        if domains.iter().map(Vec::len).product::<usize>() * values.len() <= MOST_VALUES {
            let name = format!("u{}", domains.len());
            lines.push(format!("unknown {name}: {text}"));
            writer.names.push((name, ty));
            domains.push(values);
        }
    }
    (lines, domains)
}

fn model(lines: &[String]) -> String {
    format!("{FUNCTIONS}let Cell = (0..2, 0..3)\nmodel M {{\n  {}\n}}\n", lines.join("\n  "))
}

/// Each step of the derivation on or off, any order, and each method alone or both in turns.
pub fn deriving(generator: &mut Generator) -> Deriving {
    let usual = Deriving::STANDARD;
    Deriving {
        unrolling: generator.pick(&[0, usual.unrolling]),
        narrows: generator.below(2) == 0,
        probing: generator.pick(&[0, usual.probing]),
        wide_sum: generator.pick(&[2, 4, usual.wide_sum]),
        whole_rule: generator.pick(&[0, usual.whole_rule]),
        one_hot_values: generator.pick(&[3, usual.one_hot_values]),
        fused_options: generator.pick(&[0, 3, usual.fused_options]),
        conjoined_nodes: generator.pick(&[0, 8, usual.conjoined_nodes]),
        order: (generator.below(4) > 0).then(|| generator.below(9)),
        racing: generator.pick(&[Racing::Sweep, Racing::Sweep, Racing::Clauses, Racing::Clauses, Racing::InTurns]),
        first_turn: generator.pick(&[0, 1, usual.first_turn]),
        listed_runs: generator.pick(&[3, usual.listed_runs, MOST_VALUES]),
        clauses_for_a_term: generator.pick(&[0, 12, usual.clauses_for_a_term, usual.clauses_for_a_term]),
    }
}

pub struct Case {
    pub text: String,
    /// The unknowns, as a tuple that is read from the run `r`.
    last: String,
    /// In order, or `None` if some values make a rule fail.
    runs: Option<Vec<(V, Verdict)>>,
}

impl Case {
    pub fn random(generator: &mut Generator) -> Case {
        let is_careless = generator.below(6) == 0;
        let is_cover = generator.below(4) == 0;
        let mut writer = Writer { generator, names: Vec::new(), is_careless };
        let (mut lines, domains) = unknowns(&mut writer);
        let last: String = writer.names.iter().map(|(name, _)| format!("r.last.{name}, ")).collect();
        let ty = writer.generator.pick(&[Type::Int, Type::Int, Type::Bools, Type::Ints, Type::Cells]);
        let derived = writer.code(ty, 2);
        lines.push(format!("let _derived = {}", derived.text));
        writer.names.push(("_derived".into(), ty));
        let candidates = combinations(&domains);
        let named: Option<Vec<Vec<V>>> =
            candidates.iter().map(|own| Some([&own[..], &[(derived.value)(own)?]].concat())).collect();
        let mut verdicts = named.as_ref().map(|named| vec![Verdict::default(); named.len()]);
        let mut statements: Vec<Statement> = (0..1 + writer.generator.below(5))
            .map(|_| if is_cover { writer.cardinality() } else { writer.statement(2) })
            .collect();
        let depth = writer.generator.below(2);
        statements.extend([writer.score(depth), writer.mark(0), writer.mark(depth)]);
        for statement in statements {
            let judged = |(names, verdict): (&Vec<V>, &Verdict)| {
                let mut verdict = verdict.clone();
                (statement.judge)(names, &mut verdict).map(|()| verdict)
            };
            let next: Option<Vec<Verdict>> =
                verdicts.as_ref().and_then(|verdicts| named.iter().flatten().zip(verdicts).map(judged).collect());
            // Most rules that leave no run are left out.
            let has_runs = |all: &Option<Vec<Verdict>>| {
                all.as_ref().is_none_or(|all| all.iter().any(|verdict| !verdict.is_broken))
            };
            if has_runs(&next) || !has_runs(&verdicts) || writer.generator.below(8) == 0 {
                verdicts = next;
                lines.push(statement.text);
            }
        }
        let runs = verdicts.map(|verdicts| {
            let lasts = candidates.into_iter().map(|own| V::Tuple(own.into_iter().chain([V::Int(0)]).collect()));
            lasts
                .zip(verdicts)
                .filter(|(_, verdict)| !verdict.is_broken)
                .collect::<BTreeMap<_, _>>()
                .into_iter()
                .collect()
        });
        Case { text: model(&lines), last: format!("({last}0)"), runs }
    }

    pub fn expectations(&self) -> Vec<Expectation> {
        let Case { last, .. } = self;
        let runs = self.runs.as_deref().unwrap_or(&[]);
        let lasts =
            |keeps: &dyn Fn(&Verdict) -> bool| list(runs.iter().filter(|(_, own)| keeps(own)).map(|(last, _)| last));
        let counted = |keys: &mut dyn Iterator<Item = V>| {
            let mut counts = BTreeMap::new();
            keys.for_each(|key| *counts.entry(key).or_insert(0) += 1);
            map(counts)
        };
        let scores = || runs.iter().map(|(_, own)| own.score);
        let least = scores().min();
        let most = scores().max();
        let ties = least.map(|least| format!("({least}, {})", scores().filter(|&own| own == least).count()));
        let mut ranked: Vec<i64> = scores().collect();
        ranked.sort();
        let mut all = vec![
            ("count(M)".to_owned(), runs.len().to_string()),
            ("count(M, mod = 7)".into(), (runs.len() % 7).to_string()),
            ("total_score(M)".into(), scores().sum::<i64>().to_string()),
            ("scores(M)".into(), counted(&mut scores().map(V::Int))),
            ("marginals(M)".into(), counted(&mut runs.iter().flat_map(|(_, own)| own.marks.clone()))),
            ("len(endings(M))".into(), runs.len().to_string()),
            (format!("sorted([{last} for r in runs(M)])"), lasts(&|_| true)),
            (format!("sorted([{last} for r in maximize(M).runs])"), lasts(&|own| Some(own.score) == most)),
            ("[(b.value, b.ties) for b in [minimize(M)] if b.found]".into(), list(ties.iter())),
            ("[b.run.score for b in [maximize(M)] if b.found]".into(), list(most.iter())),
            ("[r.score for r in minimize(M).ranked]".into(), list(ranked.iter())),
        ];
        let marks = || runs.iter().map(|(_, own)| own.marks.iter().cloned().collect::<BTreeSet<V>>());
        let few = format!("[{last} for r in solutions(M, most = 3)]");
        all.extend([
            ("unique(M)".into(), (runs.len() == 1).to_string()),
            (format!("sorted([{last} for r in solutions(M, most = 1000)])"), lasts(&|_| true)),
            (format!("len(set({few}))"), runs.len().min(3).to_string()),
            ("possible(M)".into(), V::Set(marks().flatten().collect()).to_string()),
            ("clash(M) == []".into(), (!runs.is_empty()).to_string()),
        ]);
        all.extend(marks().reduce(|a, b| &a & &b).map(|forced| ("forced(M)".into(), V::Set(forced).to_string())));
        if !runs.is_empty() {
            all.push((
                format!("all({last} in {} for r in sample(M, 3) + [runs(M)[0]])", lasts(&|_| true)),
                "true".into(),
            ));
        }
        all.into_iter()
            .map(|(question, answer)| (question, self.runs.as_ref().map(|_| answer).ok_or(Cause::Slip)))
            .collect()
    }
}
