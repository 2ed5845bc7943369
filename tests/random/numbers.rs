//! Exact numbers beside floats, in chances and in recurrences, against arithmetic on ratios.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use dashu_base::Abs;
use dashu_int::IBig;
use dashu_ratio::RBig;

/// An integer near a place where floats run out of digits.
fn large(generator: &mut Generator) -> IBig {
    let (base, power) = generator.pick(&[(2, 4), (2, 53), (2, 60), (2, 70), (10, 18), (3, 40)]);
    (IBig::from(base).pow(power) + generator.below(5) - 2) * generator.pick(&[1, 1, -1])
}

/// The text of a float, and the number that it is.
fn float(generator: &mut Generator) -> (&'static str, RBig) {
    let whole = |base: i64, power| RBig::from(IBig::from(base).pow(power));
    generator.pick(&[
        ("2.0 ** 53", whole(2, 53)),
        ("2.0 ** 70", whole(2, 70)),
        ("1e18", whole(10, 18)),
        ("1e9 + 7", whole(1_000_000_007, 1)),
        ("16.0", whole(16, 1)),
        ("2.5", RBig::from_parts(5.into(), 2u8.into())),
    ])
}

/// The operands are arguments, so that compiled code gets them as it runs.
fn mixed(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let whole = large(generator);
    let exact = RBig::from(whole.clone());
    let (written, float) = float(generator);
    let quotient = (&exact / &float).floor();
    let remainder = &exact - &float * &quotient;
    let unrounded = |number: &RBig, result: String| {
        let is_held = RBig::try_from(number.to_f64().value()).is_ok_and(|held| held == *number);
        if is_held { Ok(result) } else { Err(Cause::Rounding) }
    };
    // Nothing says whether a large argument was rounded on its way.
    let with_units = |result| if float < RBig::from(IBig::ONE << 53) { result } else { Err(Cause::Rounding) };
    let constant = format!("let divisor = {written}; n // divisor + int(x < 0)");
    let greater = exact.clone().max(float.clone());
    let (body, expected) = generator.pick(&[
        (
            "floor(n + x * 0)",
            if whole.clone().abs() < IBig::ONE << 53 { Ok(whole.to_string()) } else { Err(Cause::Rounding) },
        ),
        ("n // x", with_units(Ok(quotient.to_string()))),
        (constant.as_str(), Ok(quotient.to_string())),
        ("floor(ratio(n % x))", with_units(unrounded(&remainder, remainder.floor().to_string()))),
        ("[n < x, n == x, x <= n]", Ok(list([exact < float, exact == float, float <= exact].iter()))),
        ("n + 1 / 3 > x", Ok((&exact + RBig::from_parts(1.into(), 3u8.into()) > float).to_string())),
        ("floor(ratio(max(n, x)))", unrounded(&exact, greater.floor().to_string())),
        ("ratio(if x > 0 { n } else { x })", unrounded(&exact, whole.to_string())),
        ("ratio(([n] + [x])[0])", unrounded(&exact, whole.to_string())),
        ("n in {x}", unrounded(&exact, (exact == float).to_string())),
        ("ratio({1: x}.get(2, n))", unrounded(&exact, whole.to_string())),
    ]);
    let text =
        format!("fn f(n: int, x: float) {{ {body} }}\nfn main() {{ [f({whole}, {written}) for _ in 0..9][8] }}\n");
    let halves = generator.below(4000) as i64 - 2000;
    let hundredths = (halves + halves.signum()) / 2;
    let rounded = (format!("round({halves} / 200, 2)"), Ok(format!("{:?}", hundredths as f64 / 100.0)));
    (text, vec![("main()".into(), expected), rounded])
}

/// A chance that is computed from a decimal, inside the `roll` or outside it.
fn chance(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let percent = 1 + generator.below(99);
    let rest = RBig::from_parts((100 - percent).into(), 100u8.into());
    let is_rounded = 1.0 - percent as f64 / 100.0 != (100 - percent) as f64 / 100.0;
    let decimal = format!("0.{percent:02}");
    let (outside, inside, chance, is_exact) = generator.pick(&[
        ("", "", "(1 - @)", true),
        ("let p = 1 - ratio(@)", "", "p", true),
        ("param q = @\nlet p = 1 - q", "", "p", true),
        ("", "let p = 1 - @", "p", true),
        ("let all = [1 - x for x in [@]]", "", "all[0]", !is_rounded),
        ("fn rest(x: float) -> float { 1 - x }", "", "rest(@)", !is_rounded),
    ]);
    let text = format!(
        "{outside}\nmodel M {{\n{inside}\nstate hit: bool\n\
         step {{ roll side in {{true: {chance}, false: 1 - {chance}}}; hit = side }}\ngoal hit\n}}\n"
    );
    let exact = if is_exact { Ok(rest.to_string()) } else { Err(Cause::Rounding) };
    let rough = format!("round(100 * probability(M, exact = false)) + {percent}");
    (text.replace('@', &decimal), vec![("probability(M)".into(), exact), (rough, Ok("100".into()))])
}

/// A die that is written as a set, whose faces may turn out alike.
fn die(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let faces: Vec<usize> = (0..3).map(|_| generator.below(5)).collect();
    let is_distinct = faces.iter().all(|face| faces.iter().filter(|&other| other == face).count() == 1);
    let written = generator.pick(&["{at + faces[0], at + faces[1], at + faces[2]}", "{at + face for face in faces}"]);
    let roll = generator.pick(&["roll to in @", "let die = @; roll to in die"]).replace('@', written);
    let text = format!(
        "let faces = {faces:?}\nmodel M {{\nstate at: 0..9\nfor _ in 0..2 {{ step {{ {roll}; at = to; score to }} }}\n}}\n"
    );
    let mean = faces.iter().sum::<usize>().to_string();
    (text, vec![("expected(M)".into(), if is_distinct { Ok(mean) } else { Err(Cause::RepeatedFace) })])
}

/// No recurrence fits random numbers, however they are spread out or repeated.
fn padded_terms(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let stride = 2 + generator.below(2);
    let padding = generator.pick(&[None, Some(0), Some(7)]);
    let numbers = [(); 7].map(|()| generator.below(1 << 30));
    let padded = numbers
        .into_iter()
        .flat_map(|term| (0..stride).map(move |place| padding.filter(|_| place > 0).unwrap_or(term)));
    let terms = list(padded.skip(generator.below(stride)).take(3 * stride + generator.below(3 * stride)));
    let question = format!("len(recurrence([ratio(term) for term in {terms}]).coefficients)");
    ("fn main() { 0 }\n".into(), vec![(question, Err(Cause::Unconfirmed))])
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    generator.pick(&[mixed, mixed, mixed, chance, die, padded_terms])(generator)
}
