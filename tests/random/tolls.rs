//! Random tolls that come from functions and `let`s which use each other. A search may stop at its first goal only if
//! none is negative, so a wrong bound on one loses the long way round, where it is paid.

use crate::expectation::Expectation;
use crate::expressions::Generator;

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let [extra, again, slope, base] = [(); 4].map(|()| generator.pick(&[-9, -1, 0, 0, 1, 2, 5]));
    let price = |k: i64| (k % 4) * slope + base + (k / 4) * again;
    let fold = generator.pick(&["min", "max", "sum"]);
    let prices = (0..12).map(price);
    let folded = match fold {
        "min" => prices.min().unwrap(),
        "max" => prices.max().unwrap(),
        _ => prices.sum(),
    };
    let (toll, amount) = generator.pick(&[
        ("price(-1)", folded + extra),
        ("price(7)", price(7)),
        ("folded", folded),
        ("price(1) * price(-1)", price(1) * (folded + extra)),
        ("abs(folded) - price(2)", folded.abs() - price(2)),
    ]);
    let recursion = if again == 0 { format!("k % 4 * {slope} + {base}") } else { format!("price(k - 4) + {again}") };
    let text = format!(
        "fn price(k: int) -> int {{
           if k < 0 {{ folded + {extra} }} else if k >= 4 {{ {recursion} }} else {{ k * {slope} + {base} }}
         }}
         let folded = {fold}(price(k) for k in 0..12)
         model M {{
           state at: 0..=5
           move direct {{ require at == 2; at = 5; score 1 }}
           move on {{ require at < 4; at += 1; score 2 }}
           move pay {{ require at == 4; at = 5; score {toll} }}
           goal at == 5
         }}\n"
    );
    (text, vec![("minimize(M).value".into(), Ok((8 + amount).min(5).to_string()))])
}
