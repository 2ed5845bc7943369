//! Random changes to tuples, sets and strings that are at the edge of what a word holds, and so keep changing their form.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use std::collections::{BTreeMap, BTreeSet};

const ROUNDS: i64 = 20;

/// The variables of the program, but for the number of the round.
struct Oracle {
    point: Vec<i64>,
    other: Vec<i64>,
    points: BTreeSet<Vec<i64>>,
    visits: BTreeMap<Vec<i64>, i64>,
    numbers: BTreeSet<i64>,
    groups: BTreeSet<BTreeSet<i64>>,
    word: String,
    words: BTreeSet<String>,
    total: i64,
}

type Line = (String, Box<dyn Fn(&mut Oracle, i64)>);

fn line(text: impl Into<String>, meaning: impl Fn(&mut Oracle, i64) + 'static) -> Line {
    (text.into(), Box::new(meaning))
}

fn tuple(parts: impl IntoIterator<Item = impl ToString>) -> String {
    format!("({})", parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", "))
}

fn change_of_tuples(generator: &mut Generator, length: usize) -> Line {
    let place = generator.below(length);
    // A round takes this from one side of a power of two to the other.
    let start = generator.pick(&[-1, 0, 0, 1]) * (1i64 << generator.pick(&[14, 19, 30])) - 1;
    let names = tuple((0..length).map(|place| format!("p{place}")));
    let turned = tuple((1..=length).map(|place| format!("point.{}", place % length)));
    let turn = |point: &[i64]| [&point[1..], &point[..1]].concat();
    match generator.below(11) {
        0 | 1 => line(format!("point.{place} = {start} + k % 3"), move |at, k| at.point[place] = start + k % 3),
        2 => line(format!("other.{place} += k % 3 - 1"), move |at, k| at.other[place] += k % 3 - 1),
        3 => line(format!("other = {turned}"), move |at, _| at.other = turn(&at.point)),
        4 => line("(point, other) = (other, point)", |at, _| std::mem::swap(&mut at.point, &mut at.other)),
        5 => line("points |= {point, other}", |at, _| at.points.extend([at.point.clone(), at.other.clone()])),
        6 => line("if k % 4 == 0 and len(points) > 0 { point = min(points); points -= {point} }", |at, k| {
            if let Some(least) = (k % 4 == 0).then(|| at.points.pop_first()).flatten() {
                at.point = least;
            }
        }),
        7 => line("visits[point] = get(visits, point, 0) + 1", |at, _| {
            *at.visits.entry(at.point.clone()).or_default() += 1
        }),
        8 => line(
            format!("total += int({turned} in points) + 2 * int(point == other) + 4 * int(point < other)"),
            move |at, _| {
                let truths = [at.points.contains(&turn(&at.point)), at.point == at.other, at.point < at.other];
                at.total += truths.iter().zip([1, 2, 4]).map(|(&holds, worth)| i64::from(holds) * worth).sum::<i64>()
            },
        ),
        9 => line(format!("for {names} in points {{ total += p{place} }}"), move |at, _| {
            at.total += at.points.iter().map(|point| point[place]).sum::<i64>()
        }),
        _ => line(format!("total += other.{place}"), move |at, _| at.total += at.other[place]),
    }
}

fn change_of_sets(generator: &mut Generator) -> Line {
    let start = generator.pick(&[-1, 0, 40, 61]);
    let some = move |k: i64| -> BTreeSet<i64> { (start..start + k % 5).collect() };
    let written = generator.pick(&["set(@)", "{n for n in @}"]).replace('@', &format!("{start}..{start} + k % 5"));
    match generator.below(8) {
        0 => line(format!("numbers |= {{{start} + k % 5}}"), move |at, k| _ = at.numbers.insert(start + k % 5)),
        1 => line("numbers -= {-1, 64, 65}", |at, _| at.numbers.retain(|number| (0..64).contains(number))),
        2 => line(format!("numbers = {written} | numbers"), move |at, k| at.numbers.extend(some(k))),
        3 => line(format!("numbers = {written} - numbers"), move |at, k| at.numbers = &some(k) - &at.numbers),
        4 => line("groups |= {numbers}", |at, _| _ = at.groups.insert(at.numbers.clone())),
        5 => line("if len(numbers) > 2 { numbers -= {max(numbers)} }", |at, _| {
            _ = (at.numbers.len() > 2).then(|| at.numbers.pop_last())
        }),
        6 => line(format!("total += len(numbers & {written}) + int({written} <= numbers)"), move |at, k| {
            at.total += (&at.numbers & &some(k)).len() as i64 + i64::from(some(k).is_subset(&at.numbers))
        }),
        _ => line(format!("total += int({written} in groups) + int(numbers == {written})"), move |at, k| {
            at.total += i64::from(at.groups.contains(&some(k))) + i64::from(at.numbers == some(k))
        }),
    }
}

fn change_of_strings(generator: &mut Generator) -> Line {
    let kept = 6 + generator.below(5);
    match generator.below(4) {
        0 => line("word += \"abañ\"[k % 4]", |at, k| at.word.extend("abañ".chars().nth(k as usize % 4))),
        1 => line(format!("word = (\"ba\" + word)[..min({kept}, len(word) + 2)]"), move |at, _| {
            at.word = "ba".chars().chain(at.word.chars()).take(kept).collect()
        }),
        2 => line("words |= {word[len(word) // 3..]}", |at, _| {
            _ = at.words.insert(at.word.chars().skip(at.word.chars().count() / 3).collect())
        }),
        _ => line("total += int(word in words) + 2 * int(word < \"babababa\")", |at, _| {
            at.total += i64::from(at.words.contains(&at.word)) + 2 * i64::from(at.word.as_str() < "babababa")
        }),
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let length = 2 + generator.below(4);
    let any_line = |generator: &mut Generator| match generator.below(4) {
        0 => change_of_sets(generator),
        1 => change_of_strings(generator),
        _ => change_of_tuples(generator, length),
    };
    let lines: Vec<Line> = (0..24).map(|_| any_line(generator)).collect();
    let origin = vec![0; length];
    let mut at = Oracle {
        point: origin.clone(),
        other: origin.clone(),
        points: [origin.clone()].into(),
        visits: [(origin.clone(), 0)].into(),
        numbers: [3].into(),
        groups: [[3].into()].into(),
        word: String::new(),
        words: [String::new()].into(),
        total: 0,
    };
    for k in 0..ROUNDS {
        lines.iter().for_each(|(_, meaning)| meaning(&mut at, k));
    }
    let expected = tuple([
        list(at.points.iter().map(tuple)),
        list(at.visits.iter().map(|(point, times)| tuple([tuple(point), times.to_string()]))),
        list(at.groups.iter().map(|group| list(group.iter()))),
        list(at.words.iter().map(|word| format!("{word:?}"))),
        at.total.to_string(),
    ]);
    let body: Vec<&str> = lines.iter().map(|(text, _)| text.as_str()).collect();
    let text = format!(
        "fn main() {{
var point = {}
var other = point
var (points, visits) = ({{point}}, {{point: 0}})
var (numbers, groups) = ({{3}}, {{{{3}}}})
var (word, words, total) = (\"\", {{\"\"}}, 0)
for k in 0..{ROUNDS} {{
{};
}}
let all = (list(points), items(visits), [list(group) for group in groups], list(words), total)
all
}}
",
        tuple(origin),
        body.join(";\n")
    );
    let missing = format!("{{{}: 1}}[{}]", tuple(vec![1 << 14; length]), tuple(vec![-1 << 14; length]));
    (text, vec![("main()".into(), Ok(expected)), (missing, Err(Cause::Slip))])
}
