//! A recurrence in the way that it is written on paper.

use super::Shown;

/// `parts` is the record of its coefficients, numerator and denominator.
pub fn formula(parts: &Shown) -> String {
    let Shown::Record(fields) = parts else { return parts.inline() };
    let [(_, Shown::List(coefficients)), (_, Shown::List(numerator)), (_, Shown::List(denominator))] = &fields[..]
    else {
        return parts.inline();
    };
    let power = |place: usize| match place {
        0 => String::new(),
        1 => "x".to_owned(),
        _ => format!("x^{place}"),
    };
    let [numerator, denominator] = [numerator, denominator].map(|polynomial| match sum(polynomial, power) {
        text if text.contains([' ', '/']) => format!("({text})"),
        text => text,
    });
    let earlier = sum(coefficients, |place| format!("a(n-{})", place + 1));
    format!(
        "a(n) = {earlier} for n >= {}, with the generating function {numerator} / {denominator} \
         (it fits the terms given, and is not proved beyond them)",
        coefficients.len()
    )
}

fn sum(coefficients: &[Shown], symbol: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    for (place, coefficient) in coefficients.iter().map(Shown::inline).enumerate().filter(|(_, own)| own != "0") {
        let size = coefficient.trim_start_matches('-');
        text += match (text.is_empty(), size == coefficient) {
            (true, true) => "",
            (true, false) => "-",
            (false, true) => " + ",
            (false, false) => " - ",
        };
        text += &match (size, symbol(place)) {
            (_, symbol) if symbol.is_empty() => size.to_owned(),
            ("1", symbol) => symbol,
            (_, symbol) => format!("{size}*{symbol}"),
        };
    }
    if text.is_empty() { "0".into() } else { text }
}
