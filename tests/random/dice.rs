//! Random graphs with dice and cycles. Their answers come from trying every policy.

use crate::expectation::{Cause, Expectation, list, table};
use crate::expressions::Generator;
use dashu_ratio::RBig;
use std::collections::BTreeMap;

/// Following the policy, written as a model with no choices, must give the value.
const FOLLOWER: &str = "model Follower(plan: {int: int}) {
    state at: 0..len(actions)
    move go { require at in plan; let (gain, ends) = actions[at][plan[at]]; roll end in ends; at = end; score gain }
    goal at == len(actions) - 1
}
";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Each place has one action.
    Chain,
    Decisions,
    /// The first player acts at the even places, and the second at the odd ones.
    Game,
}

/// Each action scores, and then goes to one of three places by chance. The last two places end a
/// run, and the very last is the goal.
pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let places = 1 + generator.below(5);
    let kind = generator.pick(&[Kind::Chain, Kind::Decisions, Kind::Game]);
    let most_actions = if kind == Kind::Chain { 1 } else { 2 };
    let action = |generator: &mut Generator| (1 + generator.below(3), [(); 3].map(|()| generator.below(places + 2)));
    let mut actions: Vec<Vec<(usize, [usize; 3])>> =
        (0..places).map(|_| (0..=generator.below(most_actions)).map(|_| action(generator)).collect()).collect();
    let policies = actions.iter().fold(vec![Vec::new()], |policies: Vec<Vec<usize>>, own| {
        policies.iter().flat_map(|policy| (0..own.len()).map(move |k| [&policy[..], &[k]].concat())).collect()
    });
    let outcomes: Vec<(RBig, RBig)> =
        policies.iter().map(|policy| follow(policy.iter().zip(&actions).map(|(&k, own)| own[k]).collect())).collect();
    let sure = outcomes.iter().filter(|(chance, _)| chance.is_one()).map(|(_, score)| score).min();
    let (score, ending, expected) = match kind {
        Kind::Chain => (
            "score gain",
            "goal",
            vec![
                ("probability(M)", Ok(outcomes[0].0.to_string())),
                ("expected(M)", sure.map(RBig::to_string).ok_or(Cause::UncertainGoal)),
                (
                    "probability(M) < 1 or all(run.last.at == len(actions) - 1 for run in sample(M, 3))",
                    Ok("true".into()),
                ),
            ],
        ),
        Kind::Decisions => {
            let best = outcomes.iter().map(|(chance, _)| chance).max().unwrap().to_string();
            let worst = outcomes.iter().map(|(chance, _)| chance).min().unwrap().to_string();
            (
                "score gain",
                "goal",
                vec![
                    ("best_chance(M).value", Ok(best.clone())),
                    ("worst_chance(M).value", Ok(worst.clone())),
                    ("values(best_chance(M).values)[0]", Ok(best.clone())),
                    ("probability(Follower({s.at: move.k for (s, move) in items(best_chance(M).policy)}))", Ok(best)),
                    ("probability(Follower({s.at: move.k for (s, move) in items(worst_chance(M).policy)}))", Ok(worst)),
                    (
                        "[expected(Follower({s.at: move.k for (s, move) in items(b.policy)})) for b in [minimize(M)] if b.found]",
                        Ok(list(sure.iter())),
                    ),
                    ("[b.value for b in [minimize(M)] if b.found]", Ok(list(sure.iter()))),
                ],
            )
        }
        Kind::Game => {
            let mut guaranteed = BTreeMap::<Vec<usize>, RBig>::new();
            for (policy, (chance, _)) in policies.iter().zip(outcomes.clone()) {
                let least = guaranteed.entry(policy.iter().copied().step_by(2).collect()).or_insert(RBig::ONE);
                *least = chance.min(least.clone());
            }
            let ending =
                "turn if at % 2 == 0 { First } else { Second }\nwin Second when at == len(actions) - 2\nwin First when";
            ("", ending, vec![("solve(M).value", Ok(guaranteed.values().max().unwrap().to_string()))])
        }
    };
    actions.resize(places + 2, Vec::new());
    let choice = if kind == Kind::Chain {
        " {\nrequire len(actions[at]) == 1\nlet k = 0"
    } else {
        "(k in 0..len(actions[at])) {"
    };
    let roll = generator.pick(&[
        "roll side in 0..3\nat = ends[side]",
        "roll end in ends\nat = end",
        "roll end in {end: count(ends, end) / 3 for end in set(ends)}\nat = end",
    ]);
    let text = format!(
        "{FOLLOWER}{}{} M {{\nstate at: 0..len(actions)\nmove go{choice}\nlet (gain, ends) = actions[at][k]\n{roll}\n{score}\n}}\n{ending} at == len(actions) - 1\n}}\n",
        table("actions", "[(int, [int])]", &actions),
        if kind == Kind::Game { "game" } else { "model" }
    );
    let question = if kind == Kind::Game { "solve" } else { "best_chance" };
    let rounded = format!("abs({question}(M, exact = false).value - {question}(M).value) < 1e-9");
    let expected = expected.into_iter().chain((kind != Kind::Chain).then(|| (rounded.as_str(), Ok("true".into()))));
    (text, expected.map(|(question, value)| (question.to_owned(), value)).collect())
}

/// The chance of the goal from the first place, and the expected score if that is certain.
fn follow(actions: Vec<(usize, [usize; 3])>) -> (RBig, RBig) {
    let places = actions.len();
    let third = RBig::from_parts(1.into(), 3u8.into());
    // A row has the chance of each place, and then the score on the way.
    let row = |(gain, ends): &(usize, [usize; 3])| {
        let chance = |place: usize| &third * RBig::from(ends.iter().filter(|&&end| end == place).count());
        (0..places + 2).map(chance).chain([RBig::from(*gain)]).collect()
    };
    let mut rows: Vec<Vec<RBig>> = actions.iter().map(row).collect();
    for place in (0..places).rev() {
        let leaving = RBig::ONE - std::mem::take(&mut rows[place][place]);
        let own: Vec<RBig> =
            rows[place].iter().map(|entry| if leaving.is_zero() { RBig::ZERO } else { entry / &leaving }).collect();
        for row in &mut rows[..place] {
            let chance = std::mem::take(&mut row[place]);
            row.iter_mut().zip(&own).for_each(|(entry, onward)| *entry += &chance * onward);
        }
        rows[place] = own;
    }
    (rows[0][places + 1].clone(), rows[0][places + 2].clone())
}
