//! Heat maps, grids, line art, bars and trees as SVG.

mod tracing;

use super::figure::{Figure, Scale, column_name, compact, heat_colour, needs_light_text, shares};
use super::{Position, Shown};
use crate::base::diagnostic::abridge;
use crate::base::sorting::ColdSort;
use crate::base::text::printable_lines;
use unicode_width::UnicodeWidthStr;

const INK: &str = "#1f2933";
const MUTED: &str = "#6b7785";
const RULE: &str = "#d5dae0";
const FIRST: &str = "#2166ac";
const SECOND: &str = "#c0531f";
const PIECES: [&str; 8] = ["#bcd7ee", "#f7cfa8", "#c3e2bd", "#e6c5e3", "#f5e7a3", "#b9e3df", "#f2b9b9", "#d4cdee"];
const MARGIN: f64 = 16.0;
/// A generous guess at a character's width at the font size of 13.
const CHARACTER: f64 = 7.6;
/// The most cells, bars or positions in one picture.
const MOST_PARTS: usize = 20_000;

/// Escapes text for XML and HTML, inside tags or attributes.
pub(super) fn escape(text: &str) -> String {
    let escaped = printable_lines(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    escaped.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

impl Shown {
    /// A picture, if the value has one of a sensible size.
    pub fn svg(&self, title: &str) -> Option<String> {
        let mut canvas = Canvas::default();
        let (width, height) = match Figure::insisting(self)? {
            Figure::Heat(rows) if rows.len() * rows[0].len() <= MOST_PARTS => canvas.heat(&rows),
            Figure::Grid(rows) if rows.len() * rows[0].len() <= MOST_PARTS => canvas.grid(&rows),
            // A cell takes eight characters.
            Figure::Art(art) if art.lines.len() * art.columns() <= 8 * MOST_PARTS => {
                let (shapes, size) = tracing::trace(&art);
                canvas.0 = shapes;
                size
            }
            Figure::Bars(entries) if entries.len() <= MOST_PARTS => canvas.bars(&entries),
            Figure::Tree(root) if size(root) <= MOST_PARTS => canvas.tree(root),
            _ => return None,
        };
        let width = (width + 2.0 * MARGIN).ceil();
        let height = (height + 2.0 * MARGIN).ceil();
        let title = escape(title);
        let body = canvas.0;
        Some(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" role=\"img\" \
             font-family=\"system-ui, 'Segoe UI', Helvetica, Arial, sans-serif\" font-size=\"13\">\n<title>{title}</title>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n<g transform=\"translate({MARGIN} {MARGIN})\">\n{body}</g>\n</svg>\n"
        ))
    }
}

fn size(position: &Position) -> usize {
    1 + position.branches.iter().map(|(_, next)| size(next)).sum::<usize>()
}

fn text_width(text: &str) -> f64 {
    text.width() as f64 * CHARACTER
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[derive(Default)]
struct Canvas(String);

impl Canvas {
    fn rectangle(&mut self, [x, y, width, height]: [f64; 4], fill: &str, radius: f64, tip: &str) {
        let ending =
            if tip.is_empty() { "/>".into() } else { format!("><title>{}</title></rect>", escape(&abridge(tip, 300))) };
        self.0 += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"{radius}\" fill=\"{fill}\"{ending}\n"
        );
    }

    /// `y` is the middle of the line, and `anchor` is `start`, `middle` or `end`.
    fn text(&mut self, x: f64, y: f64, anchor: &str, fill: &str, text: &str) {
        self.0 += &format!(
            "<text x=\"{x:.1}\" y=\"{:.1}\" text-anchor=\"{anchor}\" fill=\"{fill}\" pointer-events=\"none\">{}</text>\n",
            y + 4.5,
            escape(text)
        );
    }

    /// Labels the rows and columns, and gives where the cells start.
    fn axes(&mut self, rows: usize, columns: usize, [width, height]: [f64; 2]) -> (f64, f64) {
        let left = text_width(&rows.to_string()) + 9.0;
        let top = 22.0;
        for column in 0..columns {
            self.text(left + (column as f64 + 0.5) * width, 8.0, "middle", MUTED, &column_name(column));
        }
        for row in 0..rows {
            self.text(left - 8.0, top + (row as f64 + 0.5) * height, "end", MUTED, &(row + 1).to_string());
        }
        (left, top)
    }

    fn heat(&mut self, rows: &[&[Shown]]) -> (f64, f64) {
        let cells: Vec<&Shown> = rows.iter().flat_map(|row| row.iter()).collect();
        let shares = shares(cells.iter().copied(), Scale::FromLeast);
        let columns = rows[0].len();
        let width = cells.iter().map(|cell| text_width(&compact(cell)) + 12.0).fold(40.0, f64::max).round();
        let height = width.min(56.0);
        let (left, top) = self.axes(rows.len(), columns, [width, height]);
        for (place, (cell, &share)) in cells.iter().zip(&shares).enumerate() {
            let x = left + (place % columns) as f64 * width;
            let y = top + (place / columns) as f64 * height;
            let tip = format!("{}{}: {cell}", column_name(place % columns), place / columns + 1);
            self.rectangle([x + 1.0, y + 1.0, width - 2.0, height - 2.0], &hex(heat_colour(share)), 3.0, &tip);
            self.text(
                x + width / 2.0,
                y + height / 2.0,
                "middle",
                if needs_light_text(share) { "#fff" } else { INK },
                &compact(cell),
            );
        }
        (left + columns as f64 * width, top + rows.len() as f64 * height)
    }

    fn grid(&mut self, rows: &[Vec<String>]) -> (f64, f64) {
        let width = rows.iter().flatten().map(|cell| text_width(cell) + 12.0).fold(28.0, f64::max).round();
        let (left, top) = self.axes(rows.len(), rows[0].len(), [width, 28.0]);
        let mut symbols: Vec<&String> =
            rows.iter().flatten().filter(|cell| !matches!(cell.as_str(), "#" | "." | " " | "")).collect();
        symbols.cold_sort();
        symbols.dedup();
        for (row, cells) in rows.iter().enumerate() {
            for (column, cell) in cells.iter().enumerate() {
                let x = left + column as f64 * width;
                let y = top + row as f64 * 28.0;
                let symbol = symbols.binary_search(&cell);
                let fill = symbol
                    .map_or(if cell == "#" { "#27384a" } else { "#eef1f4" }, |place| PIECES[place % PIECES.len()]);
                self.rectangle([x + 1.0, y + 1.0, width - 2.0, 26.0], fill, 3.0, "");
                if symbol.is_ok() {
                    self.text(x + width / 2.0, y + 14.0, "middle", INK, cell);
                }
            }
        }
        (left + rows[0].len() as f64 * width, top + rows.len() as f64 * 28.0)
    }

    fn bars(&mut self, entries: &[(String, &Shown)]) -> (f64, f64) {
        const LENGTH: f64 = 420.0;
        let amount = |amount: &Shown| {
            Some(amount.inline())
                .filter(|text| text.len() <= 15 && matches!(amount, Shown::Int(_)))
                .unwrap_or_else(|| compact(amount))
        };
        let left = entries.iter().map(|(label, _)| text_width(&abridge(label, 48))).fold(0.0, f64::max) + 10.0;
        let right = entries.iter().map(|(_, value)| text_width(&amount(value))).fold(0.0, f64::max) + 8.0;
        let shares = shares(entries.iter().map(|(_, value)| *value), Scale::FromZero);
        for (place, ((label, value), share)) in entries.iter().zip(shares).enumerate() {
            let y = place as f64 * 22.0;
            self.text(left - 8.0, y + 11.0, "end", INK, &abridge(label, 48));
            self.rectangle([left, y + 3.0, share * LENGTH, 16.0], FIRST, 2.0, &format!("{label}: {value}"));
            self.text(left + share * LENGTH + 6.0, y + 11.0, "start", MUTED, &amount(value));
        }
        self.rectangle([left - 1.0, 0.0, 1.0, entries.len() as f64 * 22.0], RULE, 0.0, "");
        (left + LENGTH + right, entries.len() as f64 * 22.0)
    }

    /// Grows from left to right, with a box for each move in its player's colour.
    fn tree(&mut self, root: &Position) -> (f64, f64) {
        let mut layout = TreeLayout { columns: Vec::new(), rows: 0, right: 0.0 };
        layout.measure(root, 0);
        let y = self.subtree(root, 0, 12.0, &mut layout);
        self.rectangle([2.0, y - 5.0, 10.0, 10.0], MUTED, 5.0, &root.state.inline());
        (layout.right, layout.rows as f64 * TreeLayout::ROW)
    }

    /// Draws what follows a position whose box ends at `x`, and gives the height for that box.
    fn subtree(&mut self, position: &Position, depth: usize, x: f64, layout: &mut TreeLayout) -> f64 {
        if position.branches.is_empty() {
            let y = (layout.rows as f64 + 0.5) * TreeLayout::ROW;
            self.text(x + 10.0, y, "start", INK, &position.label);
            layout.rows += 1;
            layout.right = layout.right.max(x + 10.0 + text_width(&position.label));
            return y;
        }
        let left = x + TreeLayout::GAP;
        let width = layout.columns[depth];
        let heights: Vec<f64> =
            position.branches.iter().map(|(_, next)| self.subtree(next, depth + 1, left + width, layout)).collect();
        let y = (heights[0] + heights[heights.len() - 1]) / 2.0;
        let middle = x + TreeLayout::GAP / 2.0;
        for ((action, next), to) in position.branches.iter().zip(heights) {
            self.0 += &format!(
                "<path d=\"M{x:.1} {y:.1}C{middle:.1} {y:.1} {middle:.1} {to:.1} {left:.1} {to:.1}\" fill=\"none\" stroke=\"#aab3bd\" stroke-width=\"1.5\"/>\n"
            );
            self.rectangle(
                [left, to - 12.0, width, 24.0],
                if position.second_moves { SECOND } else { FIRST },
                12.0,
                &next.state.inline(),
            );
            self.text(left + width / 2.0, to, "middle", "#fff", &caption(position, action));
        }
        y
    }
}

fn caption(position: &Position, action: &super::Move) -> String {
    abridge(&format!("{}: {action}", position.label), 40)
}

struct TreeLayout {
    /// The width of the boxes at each depth.
    columns: Vec<f64>,
    rows: usize,
    right: f64,
}

impl TreeLayout {
    const ROW: f64 = 32.0;
    const GAP: f64 = 32.0;

    fn measure(&mut self, position: &Position, depth: usize) {
        for (action, next) in &position.branches {
            self.columns.resize(self.columns.len().max(depth + 1), 0.0);
            self.columns[depth] = self.columns[depth].max(text_width(&caption(position, action)) + 12.0);
            self.measure(next, depth + 1);
        }
    }
}
