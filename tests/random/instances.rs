//! Models and answers as values, with equal arguments, wherever values are packed, marked or remembered.

use crate::expectation::{Expectation, list};
use crate::expressions::Generator;

const MODELS: [(&str, usize); 3] = [("Ones", 1), ("Twos", 2), ("Threes", 3)];

/// The text of a type and of a value of it, the text that counts the runs of `@`, and their number.
fn held(generator: &mut Generator) -> (String, String, &'static str, usize) {
    let (model, factor) = generator.pick(&MODELS);
    let size = 1 + generator.below(2);
    let instance = format!("{model}({size})");
    match generator.below(3) {
        0 => (format!("[{model}]"), format!("[{instance}]"), "count(@[0])", factor * size),
        1 => (format!("{model}.Run"), format!("runs({instance})[0]"), "@.score", factor * size),
        _ => (model.into(), instance, "count(@)", factor * size),
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let model = |(name, factor)| {
        format!("model {name}(n: int) {{ step {{ choose k in 0..{factor} * n; score {factor} * n }} }}\n")
    };
    let values = [(); 3].map(|()| held(generator));
    let each = |write: &dyn Fn(usize, &str, &str, &str) -> String, separator: &str| {
        let parts = values.iter().enumerate().map(|(place, (ty, value, reading, _))| write(place, ty, value, reading));
        parts.collect::<Vec<_>>().join(separator)
    };
    let fields = each(&|place, ty, value, _| format!("state f{place}: {ty} = {value}"), "\n");
    let formals = each(&|place, ty, _, _| format!("f{place}: {ty}"), ", ");
    let written = each(&|_, _, value, _| value.into(), ", ");
    let readings = each(&|place, _, _, reading| reading.replace('@', &format!("f{place}")), ", ");
    let text = format!(
        "{}memo fn counts({formals}) -> [int] {{ [{readings}] }}\n\
         model M {{\n{fields}\nstep {{ mark (f0, f1, f2) }}\nstep {{ score sum(10 ** k * n for (k, n) in enumerate([{readings}])) }}\n}}\n",
        MODELS.map(model).concat()
    );
    let counts = values.map(|value| value.3);
    let (question, expected) = generator.pick(&[
        ("total_score(M)".into(), (counts[0] + 10 * counts[1] + 100 * counts[2]).to_string()),
        (format!("[[{readings}] for (f0, f1, f2) in keys(marginals(M))][0]"), list(counts.iter())),
        ("[counts(s.f0, s.f1, s.f2) for s in endings(M)][0]".into(), list(counts.iter())),
        (format!("counts({written})"), list(counts.iter())),
    ]);
    // Such states can't be put in layers, where the harness takes no program with a `main`.
    (format!("{text}fn main() {{ {question} }}\n"), vec![("main()".into(), Ok(expected))])
}
