//! Which picture suits a value, and the labels and colours that text and SVG share.

use super::art::Art;
use super::{Position, Shown};
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_ratio::RBig;
use unicode_width::UnicodeWidthStr;

pub enum Figure<'a> {
    /// A rectangle of numbers.
    Heat(Vec<&'a [Shown]>),
    /// A rectangle of characters, bools or short names.
    Grid(Vec<Vec<String>>),
    /// Strings that draw with box-drawing characters.
    Art(Art<'a>),
    /// Amounts by label, none of them negative.
    Bars(Vec<(String, &'a Shown)>),
    Tree(&'a Position),
}

impl<'a> Figure<'a> {
    pub fn of(shown: &'a Shown) -> Option<Figure<'a>> {
        match shown {
            Shown::Strategy(position) => Some(Figure::Tree(position)),
            Shown::Map { entries, .. } => {
                Figure::bars(entries.iter().map(|(key, value)| (key.bare(), value)).collect())
            }
            Shown::List(rows) => Figure::table(rows).or_else(|| Figure::lines(rows, false)),
            _ => None,
        }
    }

    /// Also draws what reads better as text, for when a picture is asked for.
    pub fn insisting(shown: &'a Shown) -> Option<Figure<'a>> {
        Figure::of(shown).or_else(|| match shown {
            Shown::List(items) => {
                Figure::bars(items.iter().enumerate().map(|(place, item)| (place.to_string(), item)).collect())
                    .or_else(|| Figure::lines(items, true))
            }
            _ => None,
        })
    }

    fn bars(entries: Vec<(String, &'a Shown)>) -> Option<Figure<'a>> {
        let drawable = |(_, amount): &(String, &Shown)| amount.to_f64().is_some_and(|amount| amount >= 0.0);
        (!entries.is_empty() && entries.iter().all(drawable)).then_some(Figure::Bars(entries))
    }

    fn table(rows: &'a [Shown]) -> Option<Figure<'a>> {
        let rows: Vec<&[Shown]> = rows
            .iter()
            .map(|row| if let Shown::List(cells) = row { Some(&cells[..]) } else { None })
            .collect::<Option<_>>()?;
        let first = rows.first()?.first().filter(|_| rows.iter().all(|row| row.len() == rows[0].len()))?;
        let symbol = |cell: &Shown| match cell {
            Shown::Bool(filled) => Some(if *filled { "#" } else { "." }.to_owned()),
            Shown::Text(text) | Shown::Name(text) => {
                Some(text.clone()).filter(|text| text.width() <= 12 && !text.contains(char::is_control))
            }
            _ => None,
        };
        match first.to_f64() {
            Some(_) => Some(Figure::Heat(rows)),
            None => rows.iter().map(|row| row.iter().map(symbol).collect()).collect::<Option<_>>().map(Figure::Grid),
        }
    }

    /// Strings of one length are a picture, unless they look like a list of words.
    fn lines(lines: &'a [Shown], insisting: bool) -> Option<Figure<'a>> {
        let lines: Vec<&str> = lines
            .iter()
            .map(|line| if let Shown::Text(text) = line { Some(text.as_str()) } else { None })
            .collect::<Option<_>>()?;
        let length = lines.first()?.chars().count();
        let even =
            length > 0 && lines.iter().all(|line| line.chars().count() == length && !line.contains(char::is_control));
        if even && let Some(art) = Art::of(&lines) {
            return Some(Figure::Art(art));
        }
        let drawn = insisting
            || (lines.len() > 1
                && (length >= 6 || lines.iter().any(|line| line.contains(|c: char| !c.is_alphanumeric()))));
        (even && drawn)
            .then(|| Figure::Grid(lines.iter().map(|line| line.chars().map(String::from).collect()).collect()))
    }
}

/// A, B, ... Z, AA, as in a spreadsheet.
pub fn column_name(column: usize) -> String {
    let letter = char::from(b'A' + (column % 26) as u8);
    if column < 26 { letter.into() } else { format!("{}{letter}", column_name(column / 26 - 1)) }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    FromZero,
    FromLeast,
}

/// Where each amount lies between the scale's start and the greatest, from 0 to 1. Amounts too large for a float are
/// scaled down together.
pub fn shares<'s>(amounts: impl Iterator<Item = &'s Shown> + Clone, scale: Scale) -> Vec<f64> {
    let bits = |amount: &Shown| if let Shown::Int(number) = amount { number.bit_len() } else { 0 };
    let dropped = amounts.clone().map(bits).max().unwrap_or(0).saturating_sub(900);
    let size = |amount: &Shown| {
        if let Shown::Int(number) = amount {
            (number >> dropped).to_f64().value()
        } else {
            amount.to_f64().unwrap_or(0.0).clamp(-1e300, 1e300)
        }
    };
    let sizes: Vec<f64> = amounts.map(size).collect();
    // Zeros are mostly cells that are ruled out, and would squeeze the rest into one colour.
    let live = || sizes.iter().copied().filter(|&size| size != 0.0);
    let from_zero = scale == Scale::FromZero;
    let least = if from_zero { 0.0 } else { live().fold(f64::INFINITY, f64::min) };
    let greatest = live().fold(f64::NEG_INFINITY, f64::max);
    let floor = if from_zero || least < 0.0 || !sizes.contains(&0.0) { 0.0 } else { 0.15 };
    let share = |&size: &f64| match size {
        0.0 if least >= 0.0 => 0.0,
        _ if greatest > least => (floor + (1.0 - floor) * (size - least) / (greatest - least)).clamp(0.0, 1.0),
        _ => 1.0,
    };
    sizes.iter().map(share).collect()
}

/// From pale yellow to dark red, darkening evenly so that it reads without colour vision too.
pub fn heat_colour(share: f64) -> [u8; 3] {
    const STOPS: [[f64; 3]; 5] =
        [[255.0, 250.0, 228.0], [253.0, 217.0, 140.0], [246.0, 152.0, 76.0], [208.0, 68.0, 48.0], [122.0, 16.0, 46.0]];
    let position = share.clamp(0.0, 1.0) * 4.0;
    let stop = (position as usize).min(3);
    std::array::from_fn(|channel| {
        (STOPS[stop][channel] + (STOPS[stop + 1][channel] - STOPS[stop][channel]) * (position - stop as f64)).round()
            as u8
    })
}

pub fn needs_light_text(share: f64) -> bool {
    share > 0.62
}

/// A number in at most about seven characters: `0.312`, `48213`, `4.36e14`.
pub fn compact(amount: &Shown) -> String {
    let digits = amount.inline();
    match (amount, amount.to_f64().unwrap_or(0.0)) {
        _ if digits.len() <= 6 => digits,
        (Shown::Int(_), size) if !size.is_finite() => {
            let (sign, digits) = digits.split_at(usize::from(size < 0.0));
            format!("{sign}{}.{}e{}", &digits[..1], &digits[1..3], digits.len() - 1)
        }
        (Shown::Ratio(ratio), size) if !size.is_normal() => beyond_floats(ratio),
        (_, size) if (0.001..1000.0).contains(&size.abs()) => {
            format!("{size:.*}", if size.abs() < 1.0 { 3 } else { 2 })
        }
        (_, size) => format!("{size:.2e}"),
    }
}

/// Three digits of a ratio that is too large or too small for a float.
fn beyond_floats(ratio: &RBig) -> String {
    let bits = ratio.numerator().bit_len() as f64 - ratio.denominator().bit_len() as f64;
    let tens = (bits * std::f64::consts::LOG10_2) as isize;
    let scale = RBig::from(UBig::from(10u8).pow(tens.unsigned_abs()));
    let scaled = if tens < 0 { ratio * scale } else { ratio / scale };
    let text = format!("{:.2e}", scaled.to_f64().value());
    let (digits, more) = text.split_once('e').expect("internal error: a float has no exponent");
    format!("{digits}e{}", tens + more.parse::<isize>().expect("internal error: an exponent is no number"))
}

#[test]
fn a_ratio_beyond_floats_keeps_its_digits() {
    let huge = RBig::from(UBig::from(10u8).pow(400)) / RBig::from(3u8);
    assert_eq!(compact(&Shown::Ratio(Box::new(-RBig::ONE / &huge))), "-3.00e-400");
    assert_eq!(compact(&Shown::Ratio(Box::new(huge))), "3.33e399");
}
