//! Line art as SVG. Each character keeps its place, and is traced as the shape that it stands for.

use super::{FIRST, INK, SECOND, escape};
use crate::report::art::{Art, Fill, Glyph, Pen, Side, Symbol};
use std::ops::Range;

/// The most columns between the two sides of a cell.
const WIDEST_CELL: usize = 9;
/// Symbols are wider than the characters that they stand for, so they need room at the rim.
const RIM: f64 = 8.0;

/// The shapes, and the width and height that they take.
pub fn trace(art: &Art) -> (String, (f64, f64)) {
    let (width, height) = match art.pitch() {
        Some((rows, columns)) if (2 * rows + 1..=4 * rows).contains(&columns) => {
            (8.0, (8 * columns) as f64 / rows as f64)
        }
        _ => (10.0, 20.0),
    };
    let mut tracer = Tracer { art, width, height, shapes: String::new() };
    tracer.fills();
    tracer.strokes(Pen::Light, "#9aa5b1", "stroke-width=\"1\"");
    tracer.strokes(Pen::Heavy, INK, "stroke-width=\"3\" stroke-linecap=\"square\"");
    tracer.symbols();
    tracer.strokes(Pen::Dashed, SECOND, "stroke-width=\"4\" stroke-dasharray=\"6 4\" stroke-dashoffset=\"3\"");
    tracer.strokes(Pen::Double, FIRST, "stroke-width=\"5\" stroke-linecap=\"round\"");
    for row in 0..art.glyphs.len() {
        tracer.labels(row);
    }
    let size = (tracer.x(art.columns() as f64 - 1.0) + RIM, tracer.y(art.glyphs.len() as f64 - 1.0) + RIM);
    (tracer.shapes, size)
}

struct Tracer<'a> {
    art: &'a Art<'a>,
    /// Of one character.
    width: f64,
    height: f64,
    shapes: String,
}

impl Tracer<'_> {
    /// Of a character's middle.
    fn x(&self, column: f64) -> f64 {
        RIM + column * self.width
    }

    fn y(&self, row: f64) -> f64 {
        RIM + row * self.height
    }

    /// The columns between the upright strokes on either side of a place, if those are near.
    fn cell(&self, (row, column): (usize, usize)) -> Option<Range<usize>> {
        let is_side = |&column: &usize| self.art.at((row, column)).is_upright();
        let left = (column.saturating_sub(WIDEST_CELL)..column).rev().find(is_side)?;
        let right = (column + 1..=left + 1 + WIDEST_CELL).find(is_side)?;
        Some(left + 1..right)
    }

    /// A label or a symbol lies on the fill beside it, and a cell that a diagonal splits is grey.
    fn fill(&self, place @ (row, column): (usize, usize)) -> Option<Fill> {
        let line = &self.art.glyphs[row];
        let nearest = |glyphs: &mut dyn Iterator<Item = &Glyph>| {
            let is_written = |glyph: &&Glyph| matches!(glyph, Glyph::Letter(_) | Glyph::Raised(_) | Glyph::Symbol(_));
            if let Some(Glyph::Fill(fill)) = glyphs.take(WIDEST_CELL).find(|glyph| !is_written(glyph)) {
                Some(*fill)
            } else {
                None
            }
        };
        match line[column] {
            Glyph::Arms(_) => None,
            _ if self.cell(place).is_some_and(|cell| line[cell].contains(&Glyph::Diagonal)) => Some(Fill::Grey),
            _ => nearest(&mut line[column..].iter()).or_else(|| nearest(&mut line[..=column].iter().rev())),
        }
    }

    /// A fill reaches the strokes around it.
    fn fills(&mut self) {
        let colours =
            [(Fill::Pale, "#e9edf2"), (Fill::Grey, "#c3cad3"), (Fill::Dark, "#27384a"), (Fill::Highlight, "#fbd3ae")];
        let mut paths = colours.map(|_| String::new());
        for row in 0..self.art.glyphs.len() {
            let fills: Vec<_> = (0..self.art.columns()).map(|column| (column, self.fill((row, column)))).collect();
            for stretch in fills.chunk_by(|a, b| a.1 == b.1) {
                let (first, Some(fill)) = stretch[0] else { continue };
                let last = first + stretch.len() - 1;
                let reach = |columns: Range<usize>, side: Side| {
                    let mut around = columns.map(|column| self.art.beside((row, column), side));
                    if around.all(|glyph| matches!(glyph, Glyph::Arms(_))) { 1.0 } else { 0.5 }
                };
                let left = self.x(first as f64 - reach(first..first + 1, Side::Left));
                let right = self.x(last as f64 + reach(last..last + 1, Side::Right));
                let top = self.y(row as f64 - reach(first..last + 1, Side::Up));
                let bottom = self.y(row as f64 + reach(first..last + 1, Side::Down));
                paths[fill as usize] += &format!("M{left} {top}H{right}V{bottom}H{left}z");
            }
        }
        for (fill, colour) in colours {
            self.path(&paths[fill as usize], &format!("fill=\"{colour}\""));
        }
    }

    /// The pen from a character's middle to one of its sides. A stroke goes on under what interrupts it, and a
    /// dashed one takes over the arm that it meets.
    fn pen(&self, place: (usize, usize), side: Side) -> Option<Pen> {
        let glyph = self.art.at(place);
        let coming = self.art.beside(place, side).arm(side.opposite());
        let is_dashed = Side::ALL.iter().any(|&side| glyph.arm(side) == Some(Pen::Dashed));
        match (glyph, glyph.arm(side), coming) {
            (_, Some(_), Some(Pen::Dashed)) => coming,
            (_, None, Some(_)) if is_dashed => coming,
            (Glyph::Symbol(_) | Glyph::Letter(_), _, Some(Pen::Double | Pen::Dashed)) => coming,
            (_, own, _) => own,
        }
    }

    /// Each straight stretch is one stroke.
    fn strokes(&mut self, pen: Pen, colour: &str, style: &str) {
        let rows = self.art.glyphs.len();
        let columns = self.art.columns();
        let mut path = String::new();
        for row in 0..rows {
            let is_drawn = |half: usize| self.pen((row, half / 2), [Side::Left, Side::Right][half % 2]) == Some(pen);
            for [from, to] in stretches(columns, is_drawn) {
                path += &format!("M{} {}H{}", self.x(from), self.y(row as f64), self.x(to));
            }
        }
        for column in 0..columns {
            let is_drawn = |half: usize| self.pen((half / 2, column), [Side::Up, Side::Down][half % 2]) == Some(pen);
            for [from, to] in stretches(rows, is_drawn) {
                path += &format!("M{} {}V{}", self.x(column as f64), self.y(from), self.y(to));
            }
        }
        for place @ (row, column) in self.art.places() {
            if pen == Pen::Light && self.art.at(place) == Glyph::Diagonal {
                let (across, down) = self.cell(place).map_or((0.5, 0.5), |cell| ((cell.len() + 1) as f64 / 2.0, 1.0));
                let (row, column) = (row as f64, column as f64);
                path += &format!("M{} {}", self.x(column - across), self.y(row - down));
                path += &format!("L{} {}", self.x(column + across), self.y(row + down));
            }
        }
        self.path(&path, &format!("fill=\"none\" stroke=\"{colour}\" {style}"));
    }

    fn path(&mut self, path: &str, style: &str) {
        if !path.is_empty() {
            self.shapes += &format!("<path d=\"{path}\" {style}/>\n");
        }
    }

    fn circle(&mut self, (x, y): (f64, f64), radius: f64, fill: &str, rim: &str) {
        self.shapes += &format!(
            "<circle cx=\"{x}\" cy=\"{y}\" r=\"{radius}\" fill=\"{fill}\" stroke=\"{rim}\" stroke-width=\"2\"/>\n"
        );
    }

    fn ink(&self, place: (usize, usize)) -> &'static str {
        if self.fill(place) == Some(Fill::Dark) { "#fff" } else { INK }
    }

    fn symbols(&mut self) {
        for place in self.art.places() {
            let Glyph::Symbol(symbol) = self.art.at(place) else { continue };
            let (x, y) = (self.x(place.1 as f64), self.y(place.0 as f64));
            let ink = self.ink(place);
            match symbol {
                Symbol::Dot => self.circle((x, y), 2.5, ink, "none"),
                Symbol::Ring => self.circle((x, y), 12.0, "#fff", ink),
                Symbol::Disc => self.circle((x, y), 12.0, ink, ink),
                Symbol::Star => {
                    let outline = "0 -14 3.4 9.4 9.9 .3 -7.9 6.1 2.8 9.5 -8.2 -5.6 -8.2 5.6 2.8 -9.5 -7.9 -6.1 9.9 -.3";
                    self.path(&format!("M{x} {}m{outline}z", y + 1.0), &format!("fill=\"{ink}\""));
                }
            }
        }
    }

    fn labels(&mut self, row: usize) {
        let line = &self.art.glyphs[row];
        for columns in phrases(line) {
            let letter = |glyph: &Glyph| if let Glyph::Letter(own) | Glyph::Raised(own) = glyph { *own } else { ' ' };
            let text: String = line[columns.clone()].iter().map(letter).collect();
            let (first, last) = ((row, columns.start), (row, columns.end - 1));
            let middle = (columns.start + columns.end - 1) as f64 / 2.0;
            let cell_middle = self.cell(first).map(|cell| (cell.start + cell.end - 1) as f64 / 2.0);
            let (x, y) = (self.x(middle), self.y(row as f64));
            let (at, anchor, size) = if matches!(self.art.at(first), Glyph::Raised(_)) {
                ((self.x(first.1 as f64 - 1.0) + 4.0, y - self.height + 9.0), "start", 11.0)
            } else if self.art.beside(last, Side::Right) == Glyph::Diagonal {
                ((self.x(last.1 as f64 + 1.0) - 10.0, y + 11.0), "middle", 14.0)
            } else if self.art.beside(first, Side::Left) == Glyph::Diagonal {
                ((self.x(first.1 as f64 - 1.0) + 10.0, y - 11.0), "middle", 14.0)
            } else if columns.len() > 3 {
                ((self.x(first.1 as f64 - 0.5), y), "start", 13.0)
            } else {
                // Text can't be centred to less than a whole character, as a picture can.
                let x = cell_middle.filter(|cell| (cell - middle).abs() <= 0.5).map_or(x, |cell| self.x(cell));
                let is_reached = |column| Side::ALL.iter().any(|&side| self.pen((row, column), side).is_some());
                if columns.clone().any(is_reached) {
                    self.circle((x, y), 14.0, "#fff", FIRST);
                }
                ((x, y), "middle", if columns.len() == 3 { 15.0 } else { 18.0 })
            };
            self.shapes += &format!(
                "<text x=\"{}\" y=\"{:.1}\" text-anchor=\"{anchor}\" font-size=\"{size}\" fill=\"{}\">{}</text>\n",
                at.0,
                at.1 + 0.36 * size,
                self.ink(first),
                escape(&text)
            );
        }
    }
}

/// The ends of each stretch that is drawn, along a line of characters that each have two halves.
fn stretches(characters: usize, is_drawn: impl Fn(usize) -> bool) -> Vec<[f64; 2]> {
    let halves: Vec<usize> = (0..2 * characters).filter(|&half| is_drawn(half)).collect();
    let ends = |stretch: &[usize]| [stretch[0], stretch[0] + stretch.len()].map(|half| half as f64 / 2.0 - 0.5);
    halves.chunk_by(|a, b| a + 1 == *b).map(ends).collect()
}

/// The columns of each label. Words that are one space apart go together, unless they are as short as a grid's entries.
fn phrases(line: &[Glyph]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for word in line.chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b)) {
        let end = start + word.len();
        match (word[0], found.last_mut()) {
            (Glyph::Letter(_), Some(before))
                if before.end + 1 == start && line[before.end] == Glyph::Blank && before.len().max(word.len()) > 2 =>
            {
                before.end = end;
            }
            (Glyph::Letter(_) | Glyph::Raised(_), _) => found.push(start..end),
            _ => {}
        }
        start = end;
    }
    found
}
