//! General code gives the right answer even if all its fast paths fail. Only a count of its slow steps shows that they don't.

use trellis::unstable::Technique::{GeneralFunction, SlowStep};
use trellis::{EngineChoice, Session, Settings};

const ROUNDS: u64 = 1000;

/// Does the statement for each `i` below [`ROUNDS`]. Gives the last `total`, and the steps that the evaluator took.
fn repeated(before: &str, statement: &str) -> (String, u64) {
    let text = format!(
        "fn twice(x: int) -> int {{ 2 * x }}
         fn work(n: int) -> int {{\n var total = 0\n{before}\n for i in 0..n {{ {statement} }}\n total }}
         ask answer = work({ROUNDS})"
    );
    let settings = Settings::new().engine(EngineChoice::Native);
    let session = Session::parse("fast.problem", &text, &settings).unwrap();
    let answer = session.ask("answer", &settings).unwrap().to_string();
    let usage = session.usage().unwrap();
    assert!(usage.count(GeneralFunction) > 0, "{statement}");
    (answer, usage.count(SlowStep))
}

#[test]
fn small_numbers_and_unshared_collections_need_no_evaluator() {
    let sum = |term: fn(u64) -> u64| (0..ROUNDS).map(term).sum::<u64>();
    let cases = [
        ("", "total += i * i // 3 % 7", sum(|i| i * i / 3 % 7)),
        (
            "",
            "if i % 2 == 0 and i > 9 { total += min(i, 50) }",
            sum(|i| if i % 2 == 0 && i > 9 { i.min(50) } else { 0 }),
        ),
        ("", "total += twice(i)", sum(|i| 2 * i)),
        ("var row = [0 for _ in 0..n]", "row[i] = i; total += row[i // 2]", sum(|i| i / 2)),
        ("var grid = [[0, 0] for _ in 0..n]", "grid[i][1] += i; total += grid[i][1]", sum(|i| i)),
        ("var seen = {k: k for k in 0..n}", "seen[i] += 1; total += seen[i]", sum(|i| i + 1)),
        ("let odd = set([2 * k + 1 for k in 0..n])", "if i in odd { total += 1 }", sum(|i| i % 2)),
        ("", "for (a, b) in [(i, 1), (2, i)] { total += a * b }", sum(|i| 3 * i)),
    ];
    for (before, statement, expected) in cases {
        let (answer, slow_steps) = repeated(before, statement);
        assert_eq!(answer, expected.to_string(), "{statement}");
        assert!(slow_steps < ROUNDS / 10, "`{statement}` took {slow_steps} slow steps");
    }
}

#[test]
fn an_overflow_is_a_slow_step() {
    let (answer, slow_steps) = repeated("", "total += 2 ** 62 + i");
    assert_eq!(answer, ((1u128 << 62) * 1000 + 499_500).to_string());
    assert!(slow_steps >= ROUNDS / 2);
}
