//! Line art: lines of box-drawing and block characters, read as strokes, fills, symbols and labels.

use unicode_width::UnicodeWidthChar;

/// A character's place here, in base 3, gives its arms up, right, down and left: none, light, or the other weight.
const HEAVY_JOINTS: &str = " ╴╸╷┐┑╻┒┓╶─╾┌┬┭┎┰┱╺╼━┍┮┯┏┲┳╵┘┙│┤┥╽┧┪└┴┵├┼┽┟╁╅┕┶┷┝┾┿┢╆╈╹┚┛╿┦┩┃┨┫┖┸┹┞╀╃┠╂╉┗┺┻┡╄╇┣╊╋";
const DOUBLE_JOINTS: &str = " ╴ ╷┐╕ ╖╗╶─ ┌┬ ╓╥   ═╒ ╤╔ ╦╵┘╛│┤╡   └┴ ├┼    ╘ ╧╞ ╪    ╜╝   ║╢╣╙╨    ╟╫ ╚ ╩   ╠ ╬";
const RAISED_DIGITS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/// In the order in which they are painted.
#[derive(Clone, Copy, PartialEq)]
pub enum Pen {
    Light,
    Heavy,
    Double,
    Dashed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Pale,
    Grey,
    Dark,
    Highlight,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Symbol {
    Dot,
    Ring,
    Disc,
    Star,
}

/// What one character draws.
#[derive(Clone, Copy, PartialEq)]
pub enum Glyph {
    Blank,
    /// By [`Side`].
    Arms([Option<Pen>; 4]),
    Fill(Fill),
    Symbol(Symbol),
    Diagonal,
    /// A superscript digit, as its plain form.
    Raised(char),
    Letter(char),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Up,
    Right,
    Down,
    Left,
}

impl Side {
    pub const ALL: [Side; 4] = [Side::Up, Side::Right, Side::Down, Side::Left];

    pub fn opposite(self) -> Side {
        Side::ALL[(self as usize + 2) % 4]
    }

    /// In rows and columns.
    pub fn step(self) -> (isize, isize) {
        [(-1, 0), (0, 1), (1, 0), (0, -1)][self as usize]
    }
}

impl Glyph {
    pub fn of(character: char) -> Glyph {
        let place = |among: &str, wanted: char| among.chars().position(|other| other == wanted);
        let joint = |joints: &str, wanted: char, pen: Pen| {
            let place = place(joints, wanted)?;
            Some(Glyph::Arms([27, 9, 3, 1].map(|unit| [None, Some(Pen::Light), Some(pen)][place / unit % 3])))
        };
        match character {
            ' ' => Glyph::Blank,
            '░' => Glyph::Fill(Fill::Pale),
            '▒' => Glyph::Fill(Fill::Grey),
            '▓' | '█' => Glyph::Fill(Fill::Dark),
            '▚' => Glyph::Fill(Fill::Highlight),
            '·' => Glyph::Symbol(Symbol::Dot),
            '○' => Glyph::Symbol(Symbol::Ring),
            '●' => Glyph::Symbol(Symbol::Disc),
            '★' => Glyph::Symbol(Symbol::Star),
            '╲' => Glyph::Diagonal,
            '┄' | '┅' | '┈' | '┉' | '╌' | '╍' => {
                Glyph::Arms([None, Some(Pen::Dashed), None, Some(Pen::Dashed)])
            }
            '┆' | '┇' | '┊' | '┋' | '╎' | '╏' => {
                Glyph::Arms([Some(Pen::Dashed), None, Some(Pen::Dashed), None])
            }
            '╭' => Glyph::of('┌'),
            '╮' => Glyph::of('┐'),
            '╯' => Glyph::of('┘'),
            '╰' => Glyph::of('└'),
            _ if character.is_ascii() => Glyph::Letter(character),
            _ => joint(HEAVY_JOINTS, character, Pen::Heavy)
                .or_else(|| joint(DOUBLE_JOINTS, character, Pen::Double))
                .or_else(|| place(RAISED_DIGITS, character).map(|digit| Glyph::Raised(char::from(b'0' + digit as u8))))
                .unwrap_or(Glyph::Letter(character)),
        }
    }

    pub fn arm(self, side: Side) -> Option<Pen> {
        if let Glyph::Arms(arms) = self { arms[side as usize] } else { None }
    }

    pub fn is_upright(self) -> bool {
        self.arm(Side::Up).is_some() && self.arm(Side::Down).is_some()
    }
}

/// Lines of one length, whose characters are each one column wide.
pub struct Art<'a> {
    pub lines: Vec<&'a str>,
    pub glyphs: Vec<Vec<Glyph>>,
}

impl<'a> Art<'a> {
    /// Lines are art if a stroke runs from one to the next, or if two of them have a lattice's dots.
    pub fn of(lines: &[&'a str]) -> Option<Art<'a>> {
        let is_narrow = |line: &&str| line.chars().all(|character| character.width() == Some(1));
        if lines.iter().all(|line| line.is_ascii()) || !lines.iter().all(is_narrow) {
            return None;
        }
        let glyphs = lines.iter().map(|line| line.chars().map(Glyph::of).collect()).collect();
        let art = Art { lines: lines.to_vec(), glyphs };
        let is_joined = art.places().any(|place| {
            art.at(place).arm(Side::Down).is_some() && art.beside(place, Side::Down).arm(Side::Up).is_some()
        });
        (is_joined || lines.iter().filter(|line| line.contains("·   ·")).count() > 1).then_some(art)
    }

    pub fn columns(&self) -> usize {
        self.glyphs.first().map_or(0, Vec::len)
    }

    /// Each row and column, in reading order.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.glyphs.len()).flat_map(|row| (0..self.columns()).map(move |column| (row, column)))
    }

    /// All around the art is blank.
    pub fn at(&self, (row, column): (usize, usize)) -> Glyph {
        self.glyphs.get(row).and_then(|line| line.get(column)).copied().unwrap_or(Glyph::Blank)
    }

    pub fn beside(&self, (row, column): (usize, usize), side: Side) -> Glyph {
        let (down, right) = side.step();
        self.at((row.wrapping_add_signed(down), column.wrapping_add_signed(right)))
    }

    /// The rows and columns that one cell takes, if the art begins with the frame of an even grid.
    pub fn pitch(&self) -> Option<(usize, usize)> {
        let even_gap = |ticks: Vec<usize>| {
            let gap = ticks.get(1)? - ticks[0];
            (ticks.len() > 2 && ticks.windows(2).all(|pair| pair[1] - pair[0] == gap)).then_some(gap)
        };
        let (top, left) = self.places().find(|&place| self.at(place).arm(Side::Down).is_some())?;
        let rows = (top..self.glyphs.len()).filter(|&row| self.at((row, left)).arm(Side::Right).is_some());
        let columns = (left..self.columns()).filter(|&column| self.at((top, column)).arm(Side::Down).is_some());
        even_gap(rows.collect()).zip(even_gap(columns.collect()))
    }
}
