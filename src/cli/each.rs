//! `trellis run --each`: the terms of a sequence, a row at a time.

use super::arguments::Run;
use super::console::Console;
use super::run::json_object;
use super::{Ending, Failure};
use trellis::{Answer, Problem, Settings};

/// A table can't know its widest entry before it prints, so columns start at this width.
const COLUMN_WIDTH: usize = 12;

pub fn table(
    problem: &mut Problem,
    parameter: &str,
    values: &str,
    names: &[String],
    options: &Run,
    settings: &Settings,
    console: &Console,
) -> Ending {
    let columns: Vec<&str> =
        std::iter::once(parameter).chain(names.iter().map(String::as_str).filter(|name| *name != parameter)).collect();
    if options.bfile && columns.len() != 2 {
        return Err(Failure::usage("a b-file holds one value; name it after the file"));
    }
    let mut rows: Vec<Vec<Answer>> = Vec::new();
    let ending = each_value(values)?.enumerate().try_for_each(|(place, value)| {
        problem.set(parameter, &value)?;
        let row = problem
            .solve(settings, |solver| columns.iter().map(|name| solver.ask(name)).collect::<Result<Vec<_>, _>>())
            .flatten();
        let row = row.map_err(Failure::from).map_err(|failure| Failure {
            message: format!("{}\n  = note: with {parameter} = {value}", failure.message),
            ..failure
        })?;
        if options.json {
            rows.push(row);
            return Ok(());
        }
        if place == 0 && !options.bfile {
            console.say(&line(columns.iter().map(|name| name.to_string()), &columns, options)?)?;
        }
        console.say(&line(row.iter().map(Answer::to_string), &columns, options)?)
    });
    if !rows.is_empty() {
        let column =
            |place: usize| format!("[{}]", rows.iter().map(|row| row[place].to_json()).collect::<Vec<_>>().join(","));
        console.say(&json_object(columns.iter().enumerate().map(|(place, name)| (*name, column(place)))))?;
    }
    ending
}

fn line(cells: impl Iterator<Item = String>, columns: &[&str], options: &Run) -> Ending<String> {
    let cells: Vec<String> = cells.collect();
    if options.bfile {
        let is_integer =
            |cell: &String| !cell.is_empty() && cell.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        return if cells.iter().all(is_integer) {
            Ok(cells.join(" "))
        } else {
            Err(Failure::usage("a b-file holds only integers"))
        };
    }
    if options.csv {
        let quoted = |cell: &String| {
            if cell.contains([',', '"', '\n']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.clone() }
        };
        return Ok(cells.iter().map(quoted).collect::<Vec<_>>().join(","));
    }
    let width = |place: usize| columns[place].chars().count().max(if place == 0 { 4 } else { COLUMN_WIDTH });
    let padded = cells
        .iter()
        .enumerate()
        .map(|(place, cell)| format!("{:1$}", cell.replace(char::is_control, " "), width(place)));
    Ok(padded.collect::<Vec<_>>().join("  ").trim_end().to_owned())
}

/// `1..5`, `1..=5`, `1..` or `2,4,8`.
fn each_value(text: &str) -> Ending<Box<dyn Iterator<Item = String> + '_>> {
    let mistake = || {
        Failure::usage(format!(
            "`{text}` has no values for `--each`\n  = help: write a range such as `1..=12`, or a list such as `2,4,8`"
        ))
    };
    let Some((from, to)) = text.split_once("..") else {
        let mut values = text
            .trim_matches(['[', ']'])
            .split([',', ';', ' '])
            .filter(|value| !value.is_empty())
            .map(str::to_owned)
            .peekable();
        return if values.peek().is_some() { Ok(Box::new(values)) } else { Err(mistake()) };
    };
    let number = |text: &str| text.trim().parse::<i64>().map(i128::from).map_err(|_| mistake());
    let end = match to.strip_prefix('=') {
        Some(last) => number(last)? + 1,
        None if to.is_empty() => i128::MAX,
        None => number(to)?,
    };
    let range = number(from)?..end;
    if range.is_empty() { Err(mistake()) } else { Ok(Box::new(range.map(|value| value.to_string()))) }
}
