//! Random `start` blocks for fields that have no start value, against a run of every path in which unset is a value.
//!
//! Each condition that isn't constant is a choice of its own, so every path can happen, and nothing sound is refused.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;

/// `x`, the two parts of `pair`, and the two items of `cells`.
const PARTS: [&str; 5] = ["x", "pair.0", "pair.1", "cells[0]", "cells[1]"];
const FIELDS: &str = "state x: -2..=2\nstate pair: (-2..=2, -2..=2)\nstate cells: [-2..=2; 2]";

enum Line {
    /// Sets these parts, which are the whole of `target`.
    Set {
        target: &'static str,
        parts: &'static [usize],
        value: i64,
    },
    /// Sets the item of `cells` that the innermost loop has come to.
    SetItem(i64),
    Copy {
        from: usize,
        to: usize,
    },
    Negate(usize),
    Either(Vec<Line>, Vec<Line>),
    Constant(bool, Vec<Line>),
    EachItem(Vec<Line>),
    /// A loop that is chosen to go round once, or not at all.
    Perhaps(Vec<Line>),
    Call(Vec<Line>),
    /// On one of two ways.
    Jump(Jump),
    Dead,
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Return,
    Break,
    Continue,
}

#[derive(Clone)]
struct Path {
    parts: [Option<i64>; 5],
    jump: Option<Jump>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    NoLoop,
    EachItem,
    Perhaps,
}

fn lines(generator: &mut Generator, within: Within, depth: usize) -> Vec<Line> {
    (0..1 + generator.below(2)).map(|_| line(generator, within, depth)).collect()
}

fn line(generator: &mut Generator, within: Within, depth: usize) -> Line {
    let value = generator.below(5) as i64 - 2;
    let [part, other] = [(); 2].map(|()| generator.below(PARTS.len()));
    match generator.below(if depth > 0 { 20 } else { 12 }) {
        0 => Line::Copy { from: part, to: other },
        1 if generator.below(2) == 0 => Line::Negate(part),
        2 if within == Within::NoLoop => Line::Jump(Jump::Return),
        2 | 3 if within != Within::NoLoop => Line::Jump(generator.pick(&[Jump::Return, Jump::Break, Jump::Continue])),
        4 if generator.below(3) == 0 => Line::Dead,
        5..=9 if within == Within::EachItem => Line::SetItem(value),
        12 | 13 => Line::Either(lines(generator, within, depth - 1), lines(generator, within, depth - 1)),
        14 => Line::Constant(generator.below(3) > 0, lines(generator, within, depth - 1)),
        15 | 16 => Line::EachItem(lines(generator, Within::EachItem, 0)),
        17 => Line::Perhaps(lines(generator, Within::Perhaps, 0)),
        18 | 19 => Line::Call(lines(generator, Within::NoLoop, depth - 1)),
        _ => {
            let (target, parts) = generator.pick(&[
                ("x", &[0][..]),
                ("pair.0", &[1]),
                ("pair.1", &[2]),
                ("cells[0]", &[3]),
                ("cells[1..]", &[4]),
                ("pair", &[1, 2]),
                ("cells", &[3, 4]),
            ]);
            Line::Set { target, parts, value }
        }
    }
}

fn text(lines: &[Line], helpers: &mut Vec<String>) -> String {
    let one = |line: &Line| match line {
        Line::Set { target: "pair", value, .. } => format!("pair = ({value}, {value})"),
        Line::Set { target, parts, value } if target.starts_with("cells") && *target != "cells[0]" => {
            format!("{target} = [{value}; {}]", parts.len())
        }
        Line::Set { target, value, .. } => format!("{target} = {value}"),
        Line::SetItem(value) => format!("cells[i] = {value}"),
        Line::Copy { from, to } => format!("{} = {}", PARTS[*to], PARTS[*from]),
        Line::Negate(part) => format!("{} *= -1", PARTS[*part]),
        Line::Either(then, otherwise) => {
            format!("if coin() {{\n{}\n}} else {{\n{}\n}}", text(then, helpers), text(otherwise, helpers))
        }
        Line::Constant(holds, body) => format!("if n == {} {{\n{}\n}}", 1 + u8::from(*holds), text(body, helpers)),
        Line::EachItem(body) => format!("for i in 0..len(cells) {{\n{}\n}}", text(body, helpers)),
        Line::Perhaps(body) => format!("for _ in 0..int(coin()) {{\n{}\n}}", text(body, helpers)),
        Line::Call(body) => {
            let body = text(body, helpers);
            helpers.push(format!("fn helper{}() {{\n{body}\n}}", helpers.len()));
            format!("helper{}()", helpers.len() - 1)
        }
        Line::Jump(Jump::Return) => "if coin() { return }".into(),
        Line::Jump(Jump::Break) => "if coin() { break }".into(),
        Line::Jump(Jump::Continue) => "if coin() { continue }".into(),
        Line::Dead => "require n > 2".into(),
    };
    lines.iter().map(one).collect::<Vec<_>>().join("\n")
}

/// `None` if a path reads what is unset.
fn run(lines: &[Line], item: usize, mut paths: Vec<Path>) -> Option<Vec<Path>> {
    for line in lines {
        let (mut next, going): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.jump.is_some());
        for path in going {
            next.extend(step(line, item, path)?);
        }
        paths = next;
    }
    Some(paths)
}

fn landed(mut paths: Vec<Path>, jump: Jump) -> Vec<Path> {
    paths.iter_mut().for_each(|path| _ = path.jump.take_if(|own| *own == jump));
    paths
}

fn step(line: &Line, item: usize, mut path: Path) -> Option<Vec<Path>> {
    let rounds = |body: &[Line], count: usize, path: Path| {
        let round = |paths, item| run(body, item, paths).map(|paths| landed(paths, Jump::Continue));
        (0..count).try_fold(vec![path], round).map(|paths| landed(paths, Jump::Break))
    };
    match line {
        Line::Set { parts, value, .. } => parts.iter().for_each(|&part| path.parts[part] = Some(*value)),
        Line::SetItem(value) => path.parts[3 + item] = Some(*value),
        Line::Copy { from, to } => path.parts[*to] = Some(path.parts[*from]?),
        Line::Negate(part) => path.parts[*part] = Some(-path.parts[*part]?),
        Line::Either(then, otherwise) => {
            return Some([run(then, item, vec![path.clone()])?, run(otherwise, item, vec![path])?].concat());
        }
        Line::Constant(true, body) => return run(body, item, vec![path]),
        Line::Constant(false, _) => {}
        Line::EachItem(body) => return rounds(body, 2, path),
        Line::Perhaps(body) => return Some([rounds(body, 1, path.clone())?, vec![path]].concat()),
        Line::Call(body) => return run(body, item, vec![path]).map(|paths| landed(paths, Jump::Return)),
        Line::Jump(jump) => return Some(vec![Path { jump: Some(*jump), ..path.clone() }, path]),
        Line::Dead => return Some(Vec::new()),
    }
    Some(vec![path])
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let mut block: Vec<Line> = (0..2 + generator.below(2)).map(|_| line(generator, Within::NoLoop, 2)).collect();
    // Most fields are also set in plain sight, early or late, or hardly a block would be sound.
    for (target, parts) in [("x", &[0][..]), ("pair", &[1, 2]), ("cells", &[3, 4])] {
        if generator.below(5) > 0 {
            let place = generator.pick(&[0, 0, block.len()]);
            block.insert(place, Line::Set { target, parts, value: 1 });
        }
    }
    let is_game = generator.below(3) == 0;
    let mut helpers = Vec::new();
    let start = text(&block, &mut helpers);
    let (kind, goal) = if is_game { ("game", "") } else { ("model", "goal true") };
    let model = format!(
        "let n = 2\n{kind} M {{\n{FIELDS}\nfn coin() -> bool {{ choose side in [false, true]; side }}\n{}\n\
         start {{\n{start}\n}}\nmove stay {{ require false }}\n{goal}\n}}\n",
        helpers.join("\n")
    );
    let paths = run(&block, 0, vec![Path { parts: [None; 5], jump: None }]);
    let whole = |path: Path| path.parts.into_iter().collect::<Option<Vec<i64>>>();
    let starts = match paths.and_then(|paths| paths.into_iter().map(whole).collect::<Option<Vec<_>>>()) {
        None => Err(Cause::UnsetField),
        Some(starts) if is_game && starts.is_empty() => Err(Cause::NoStart),
        Some(starts) => Ok(starts),
    };
    let count = starts.as_ref().map(|starts| starts.len().to_string()).map_err(|&cause| cause);
    let states = starts.map(|mut starts| {
        starts.sort();
        list(starts.iter().map(|parts| list(parts.iter())))
    });
    let listed = "sorted([s.x, s.pair.0, s.pair.1] + s.cells for run in runs(M) for s in [run.last])";
    (model, vec![("count(M)".into(), count), (listed.into(), states)])
}
