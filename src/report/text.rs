//! Answers as text: plain and whole for a pipe, or coloured and fitted for a terminal.

use super::art::{Art, Fill, Glyph, Pen};
use super::figure::{Figure, Scale, column_name, compact, heat_colour, needs_light_text, shares};
use super::{Position, Run, Shown};
use crate::base::diagnostic::abridge;
use crate::base::text::printable;
use anstyle::{Ansi256Color, AnsiColor, Color, RgbColor};
use unicode_width::UnicodeWidthStr;

/// Lines of one answer that a terminal gets before the rest is left out.
const MOST_LINES: usize = 64;
const BAR_CELLS: f64 = 30.0;
const SHORTENED: &str = "`--full` shows it whole";

/// How to write an answer as text. The default is plain and whole.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    /// Whether to use a terminal's colours.
    pub colour: bool,
    /// The width of a terminal to fit. Long answers are then shortened.
    pub width: Option<usize>,
}

impl Style {
    fn paint(self, style: anstyle::Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn dim(self, text: &str) -> String {
        self.paint(anstyle::Style::new().dimmed(), text)
    }

    /// `name = value`, or the name above a picture.
    pub(crate) fn named(self, name: &str, shown: &Shown) -> String {
        let mut lines = self.entry(&printable(name), shown);
        if self.width.is_some() && lines.len() > MOST_LINES && !matches!(Figure::of(shown), Some(Figure::Art(_))) {
            let left_out = lines.split_off(MOST_LINES - 8).len();
            lines.push(self.dim(&format!("  ... and {left_out} more lines; {SHORTENED}")));
        }
        without_upper_controls(lines.join("\n"))
    }

    pub(crate) fn unnamed(self, shown: &Shown) -> String {
        without_upper_controls(self.block(shown).map_or_else(|| self.line(shown), |lines| lines.join("\n")))
    }

    fn entry(self, name: &str, shown: &Shown) -> Vec<String> {
        let name = self.paint(anstyle::Style::new().bold(), name);
        let indented = Style { width: self.width.map(|width| width.saturating_sub(2)), ..self };
        match indented.block(shown) {
            Some(lines) => {
                std::iter::once(format!("{name} =")).chain(lines.into_iter().map(|line| format!("  {line}"))).collect()
            }
            None => vec![format!("{name} = {}", self.line(shown))],
        }
    }

    pub(super) fn line(self, shown: &Shown) -> String {
        let mut text = if let Shown::Text(text) = shown { printable(text) } else { shown.inline() };
        if let Some(width) = self.width.filter(|width| text.chars().count() > 8 * (*width).max(40)) {
            let size = match shown {
                Shown::List(items) | Shown::Set(items) => format!("{} items", items.len()),
                Shown::Int(_) => format!("{} digits", text.trim_start_matches('-').len()),
                _ => format!("{} characters", text.chars().count()),
            };
            text = format!("{} {}", abridge(&text, 3 * width.max(40)), self.dim(&format!("({size}; {SHORTENED})")));
        }
        match shown {
            Shown::Ratio(ratio) if !ratio.is_int() => format!("{text} {}", self.dim(&decimal(shown))),
            _ => text,
        }
    }

    /// The lines of a value that doesn't go on one.
    pub(super) fn block(self, shown: &Shown) -> Option<Vec<String>> {
        Some(match (Figure::of(shown), shown) {
            (Some(Figure::Heat(rows)), _) => self.heat(&rows),
            (Some(Figure::Grid(rows)), _) => {
                self.grid(&rows, matches!(shown, Shown::List(rows) if matches!(rows[0], Shown::Text(_))))
            }
            (Some(Figure::Art(art)), _) => self.art(&art),
            (Some(Figure::Bars(entries)), _) => self.bars(&entries),
            (Some(Figure::Tree(root)), _) => self.tree(root),
            (_, Shown::Text(text)) if text.contains('\n') => text.lines().map(printable).collect(),
            (_, Shown::Run(run)) => {
                let Run { moves, states, score, is_scored, .. } = &**run;
                let labels: Vec<String> =
                    std::iter::once("start".into()).chain(moves.iter().map(ToString::to_string)).collect();
                let width = labels.iter().map(|label| label.width()).max().unwrap_or(0).min(40);
                let stages = labels
                    .iter()
                    .zip(states)
                    .map(|(label, state)| format!("{}  {}", align_left(label, width), self.dim(&fields(state))));
                stages.chain(is_scored.then(|| format!("score {score}"))).collect()
            }
            (_, Shown::Record(fields)) => fields.iter().flat_map(|(name, value)| self.entry(name, value)).collect(),
            (_, Shown::Map { entries, .. })
                if entries.iter().any(|(_, value)| is_run_or_picture(value))
                    || (entries.len() > 1 && shown.inline().len() > 80) =>
            {
                entries.iter().flat_map(|(key, value)| self.entry(&printable(&key.bare()), value)).collect()
            }
            (_, Shown::List(items) | Shown::Tuple(items) | Shown::Set(items))
                if items.iter().any(is_run_or_picture) =>
            {
                items.iter().enumerate().flat_map(|(place, item)| self.entry(&format!("[{place}]"), item)).collect()
            }
            (_, Shown::List(items)) if items.len() > 1 && items.iter().all(|item| matches!(item, Shown::Record(_))) => {
                items.iter().map(fields).collect()
            }
            _ => return None,
        })
    }

    fn heat(self, rows: &[&[Shown]]) -> Vec<String> {
        let cells = || rows.iter().flat_map(|row| row.iter());
        let label_width = rows.len().to_string().len();
        let widest = |write: fn(&Shown) -> String| {
            cells().map(|cell| write(cell).len()).max().unwrap_or(0).max(column_name(rows[0].len() - 1).len())
        };
        let row_width = |cell_width: usize| label_width + 1 + rows[0].len() * (cell_width + 2);
        let fits = self.width.is_none_or(|room| row_width(widest(Shown::inline)) <= room);
        let write = if fits { Shown::inline } else { compact };
        let width = widest(write);
        let mut shares = shares(cells(), Scale::FromLeast).into_iter();
        let margin = if self.width.is_none_or(|room| row_width(width) <= room) { " " } else { "" };
        let header: String =
            (0..rows[0].len()).map(|column| format!(" {}{margin}", align_right(&column_name(column), width))).collect();
        let mut lines = vec![self.dim(format!("{:label_width$} {header}", "").trim_end())];
        for (row, number) in rows.iter().zip(1..) {
            let cells: String = row
                .iter()
                .zip(&mut shares)
                .map(|(cell, share)| {
                    self.paint(heat_style(share), &format!(" {}{margin}", align_right(&write(cell), width)))
                })
                .collect();
            lines.push(format!("{} {}", self.dim(&format!("{number:label_width$}")), cells.trim_end()));
        }
        if !fits && cells().any(|cell| compact(cell) != cell.inline()) {
            lines.push(self.dim(&format!("rounded to fit; {SHORTENED}")));
        }
        lines
    }

    /// In colour, cells are two columns wide, which makes them about square.
    fn grid(self, rows: &[Vec<String>], from_strings: bool) -> Vec<String> {
        let width = rows.iter().flatten().map(|cell| cell.width()).max().unwrap_or(1);
        let roomy = self.colour && self.width.is_none_or(|room| rows[0].len() * (width + 1) <= room);
        let cell = |cell: &String| match cell.as_str() {
            _ if !roomy => align_left(cell, width + usize::from(!from_strings)),
            "#" if width == 1 => "██".into(),
            "." => self.dim(&align_left("·", width + 1)),
            _ => align_left(cell, width + 1),
        };
        rows.iter().map(|row| row.iter().map(cell).collect::<String>().trim_end().to_owned()).collect()
    }

    /// The characters are kept as they are. Colour sets the lines that matter off from the grid.
    fn art(self, art: &Art) -> Vec<String> {
        let style = |character: char| match Glyph::of(character) {
            Glyph::Arms(arms) if arms.contains(&Some(Pen::Dashed)) => AnsiColor::Yellow.on_default(),
            Glyph::Fill(Fill::Highlight) => AnsiColor::Yellow.on_default(),
            Glyph::Arms(arms) if arms.contains(&Some(Pen::Double)) => AnsiColor::Cyan.on_default(),
            Glyph::Arms(arms) if !arms.contains(&Some(Pen::Heavy)) => anstyle::Style::new().dimmed(),
            _ => anstyle::Style::new(),
        };
        let line = |line: &&str| {
            let characters: Vec<char> = line.trim_end().chars().collect();
            let alike = characters.chunk_by(|&a, &b| style(a) == style(b));
            alike.map(|alike| self.paint(style(alike[0]), &String::from_iter(alike))).collect()
        };
        art.lines.iter().map(line).collect()
    }

    fn bars(self, entries: &[(String, &Shown)]) -> Vec<String> {
        let amount = |amount: &Shown| match (amount, amount.inline()) {
            (_, text) if self.width.is_some() && text.len() > 30 => format!("≈ {}", compact(amount)),
            (Shown::Ratio(ratio), text) if !ratio.is_int() => format!("{text} {}", decimal(amount)),
            (_, text) => text,
        };
        let texts: Vec<(String, String)> =
            entries.iter().map(|(label, value)| (printable(label), amount(value))).collect();
        let label_width = texts.iter().map(|(label, _)| label.width()).max().unwrap_or(0);
        let amount_width = texts.iter().map(|(_, amount)| amount.width()).max().unwrap_or(0);
        let line = |((label, amount), share): (&(String, String), f64)| {
            let eighths = if self.width.is_some() { (share * BAR_CELLS * 8.0).round() as usize } else { 0 };
            let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
            let line = format!("{}: {}", align_right(label, label_width), align_right(amount, amount_width));
            if bar.is_empty() { line } else { format!("{line} {}", self.paint(AnsiColor::Cyan.on_default(), &bar)) }
        };
        texts.iter().zip(shares(entries.iter().map(|(_, amount)| *amount), Scale::FromZero)).map(line).collect()
    }

    /// Moves that follow each other with no fork stay in one column.
    fn tree(self, root: &Position) -> Vec<String> {
        let mut lines = Vec::new();
        let mut waiting = Vec::new();
        push_branches(&mut waiting, root, "");
        while let Some(Branch { parent, place, prefix, indent }) = waiting.pop() {
            let (action, next) = &parent.branches[place];
            let colour = if parent.second_moves { AnsiColor::Yellow } else { AnsiColor::Cyan };
            let ending =
                if next.branches.is_empty() { self.dim(&format!("  => {}", next.label)) } else { String::new() };
            lines.push(format!(
                "{}{}: {action}{ending}",
                self.dim(&prefix),
                self.paint(colour.on_default(), &parent.label)
            ));
            push_branches(&mut waiting, next, &indent);
        }
        if lines.is_empty() { vec![root.label.clone()] } else { lines }
    }
}

/// A move of a tree that is still to be written.
struct Branch<'a> {
    parent: &'a Position,
    place: usize,
    /// What begins its own line.
    prefix: String,
    /// What begins the lines of the moves after it.
    indent: String,
}

/// The first goes on top.
fn push_branches<'a>(waiting: &mut Vec<Branch<'a>>, parent: &'a Position, indent: &str) {
    let count = parent.branches.len();
    for place in (0..count).rev() {
        let (own, below) = match (count, place + 1 == count) {
            (1, _) => ("", ""),
            (_, false) => ("├─ ", "│  "),
            (_, true) => ("└─ ", "   "),
        };
        waiting.push(Branch { parent, place, prefix: format!("{indent}{own}"), indent: format!("{indent}{below}") });
    }
}

fn is_run_or_picture(shown: &Shown) -> bool {
    matches!(shown, Shown::Run(_)) || shown.is_picture()
}

fn heat_style(share: f64) -> anstyle::Style {
    let [red, green, blue] = heat_colour(share);
    let text = Ansi256Color(if needs_light_text(share) { 231 } else { 16 });
    anstyle::Style::new().bg_color(Some(Color::Rgb(RgbColor(red, green, blue)))).fg_color(Some(text.into()))
}

fn decimal(ratio: &Shown) -> String {
    match ratio.to_f64().unwrap_or(0.0) {
        size if !size.is_normal() => String::new(),
        size if (1e-4..1e15).contains(&size.abs()) => {
            let places = (5 - size.abs().log10().floor() as i32).max(2) as usize;
            format!("≈ {}", format!("{size:.places$}").trim_end_matches('0').trim_end_matches('.'))
        }
        size => format!("≈ {size:.5e}"),
    }
}

/// A state's fields without the brackets.
fn fields(state: &Shown) -> String {
    let text = state.inline();
    text[1..text.len() - 1].to_owned()
}

fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}

fn align_left(text: &str, width: usize) -> String {
    format!("{text}{}", padding(text, width))
}

fn align_right(text: &str, width: usize) -> String {
    padding(text, width) + text
}

/// Quoting a string escapes the control characters below the space, but not those from delete on.
fn without_upper_controls(text: String) -> String {
    ('\u{7F}'..='\u{9F}').fold(text, |text, control| {
        if text.contains(control) { text.replace(control, &control.escape_default().to_string()) } else { text }
    })
}
