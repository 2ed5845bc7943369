//! `trellis run --each`: the terms of a sequence, a row at a time.

use super::arguments::Run;
use super::console::{Console, harmless};
use super::{Ending, Failure, json};
use trellis::{Format, Integer, Session, Settings};

/// A table can't know its widest entry before it prints, so columns start at these widths.
const FIRST_COLUMN_WIDTH: usize = 4;
const COLUMN_WIDTH: usize = 12;

struct Cell {
    text: String,
    is_number: bool,
}

pub fn table(
    session: &mut Session,
    parameter: &str,
    values: &str,
    names: &[String],
    options: &Run,
    settings: &Settings,
    console: &Console,
) -> Ending {
    let columns: Vec<&str> =
        std::iter::once(parameter).chain(names.iter().map(String::as_str).filter(|name| *name != parameter)).collect();
    if options.bfile {
        check_b_file(&columns, values)?;
    }
    let format = if options.json { Format::Json } else { Format::Line };
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    let ending = each_value(values)?.enumerate().try_for_each(|(place, value)| {
        session.set_from_text(parameter, &value, settings)?;
        let cell = |name: &&str| {
            let answer = session.ask(name, settings)?;
            Ok(Cell { text: session.write(&answer, format, settings)?, is_number: answer.is_number() })
        };
        let row = columns.iter().map(cell).collect::<Ending<Vec<Cell>>>().map_err(|failure| Failure {
            message: format!("{}\n  = note: with {parameter} = {value}", failure.message),
            ..failure
        })?;
        if options.json {
            rows.push(row);
            return Ok(());
        }
        if place == 0 && !options.bfile {
            let header: Vec<Cell> =
                columns.iter().map(|name| Cell { text: name.to_string(), is_number: false }).collect();
            console.say(&line(&header, &columns, options)?)?;
        }
        console.say(&line(&row, &columns, options)?)
    });
    if rows.is_empty() {
        return ending;
    }
    let mut column = |place: usize| {
        let cells = rows.iter_mut().flat_map(|row| [",".to_owned(), std::mem::take(&mut row[place].text)]).skip(1);
        std::iter::once("[".to_owned()).chain(cells).chain(["]".to_owned()]).collect()
    };
    let printed = console.write(&json::object(columns.iter().enumerate().map(|(place, name)| (*name, column(place)))));
    ending.and(printed)
}

fn check_b_file(columns: &[&str], values: &str) -> Ending {
    if columns.len() != 2 {
        return Err(Failure::usage("a b-file holds one value; name it after the file"));
    }
    if values.contains("..") {
        return Ok(());
    }
    let indices: Option<Vec<i128>> =
        each_value(values)?.map(|value| value.parse::<i64>().ok().map(i128::from)).collect();
    match indices {
        Some(indices) if indices.windows(2).all(|pair| pair[0] + 1 == pair[1]) => Ok(()),
        _ => Err(Failure::usage(format!(
            "a b-file's indices are consecutive integers, which `{values}` are not\n  = help: write a range such as `1..=12`, or use `--csv`"
        ))),
    }
}

fn line(cells: &[Cell], columns: &[&str], options: &Run) -> Ending<String> {
    if options.bfile {
        let is_integer = |cell: &Cell| {
            let is_plain = || Integer::parse(&cell.text).is_some_and(|number| number.to_string() == cell.text);
            if cell.is_number { !cell.text.contains(['.', '/', 'e']) } else { is_plain() }
        };
        if !cells.iter().all(is_integer) {
            return Err(Failure::usage("a b-file holds only integers"));
        }
        return Ok(cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(" "));
    }
    if options.csv {
        return csv_line(cells).map_err(|error| Failure::usage(format!("can't write CSV: {error}")));
    }
    let width =
        |place: usize| columns[place].chars().count().max(if place == 0 { FIRST_COLUMN_WIDTH } else { COLUMN_WIDTH });
    let padded = |(place, cell): (usize, &Cell)| {
        let text = cell.text.replace(char::is_control, " ");
        let padding = " ".repeat(width(place).saturating_sub(text.chars().count()));
        text + &padding
    };
    Ok(cells.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ").trim_end().to_owned())
}

/// A text that a spreadsheet would run as a formula gets a leading apostrophe, which marks it as text.
fn csv_line(cells: &[Cell]) -> Result<String, Box<dyn std::error::Error>> {
    let guarded = |cell: &Cell| {
        let is_formula = !cell.is_number && cell.text.trim_start().starts_with(['=', '+', '-', '@']);
        format!("{}{}", if is_formula || cell.text.starts_with('\t') { "'" } else { "" }, harmless(&cell.text))
    };
    // Some spreadsheets split at semicolons or tabs too, and what follows would be a cell of its own.
    let may_split = cells.iter().any(|cell| cell.text.contains([';', '\t']));
    let quoting = if may_split { csv::QuoteStyle::NonNumeric } else { csv::QuoteStyle::Necessary };
    let mut writer = csv::WriterBuilder::new().quote_style(quoting).from_writer(Vec::new());
    writer.write_record(cells.iter().map(guarded))?;
    let mut line = String::from_utf8(writer.into_inner()?)?;
    line.pop();
    Ok(line)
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
