//! Random sweeps of one loop over a bounded list, a record and a set. The answers come from stepping
//! every state in a plain map.

use crate::expectation::{Cause, Expectation, answered, list, map, table};
use crate::expressions::Generator;
use dashu_int::IBig;
use std::collections::{BTreeMap, BTreeSet};

const ROOM: usize = 3;
const LABELS: usize = 6;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    stack: Vec<usize>,
    hand: (usize, bool),
    held: BTreeSet<usize>,
}

/// What a round may do. It says no with `false`.
type Deed = (&'static str, fn(&mut State) -> bool);

const WEIGHTS: [usize; LABELS] = [3, 1, 4, 1, 5, 9];
const CARELESS_PUSH: Deed = ("stack += [1]", |state| {
    state.stack.push(1);
    true
});
const DEEDS: [Deed; 8] = [
    ("require len(stack) < room; stack += [hand.card]", |state| {
        state.stack.push(state.hand.0);
        state.stack.len() <= ROOM
    }),
    ("require len(stack) > 0; hand.card = last(stack); stack = stack[..len(stack) - 1]", |state| {
        state.stack.pop().map(|card| state.hand.0 = card).is_some()
    }),
    ("require len(stack) < room; stack = [int(hand.is_up)] + stack", |state| {
        state.stack.insert(0, state.hand.1.into());
        state.stack.len() <= ROOM
    }),
    ("stack = reversed(stack); hand.is_up = not hand.is_up", |state| {
        state.stack.reverse();
        state.hand.1 ^= true;
        true
    }),
    ("stack = [card for card in stack if card != hand.card]; held += {len(stack)}", |state| {
        state.stack.retain(|&card| card != state.hand.0);
        state.held.insert(state.stack.len());
        true
    }),
    ("hand = record(card = (sum(weights[k] for k in held) + 1) % 3, is_up = 2 in stack)", |state| {
        state.hand = ((state.held.iter().map(|&k| WEIGHTS[k]).sum::<usize>() + 1) % 3, state.stack.contains(&2));
        true
    }),
    ("held = {weights[k] % 6 for k in held} + {hand.card}", |state| {
        state.held = state.held.iter().map(|&k| WEIGHTS[k] % LABELS).chain([state.hand.0]).collect();
        true
    }),
    ("hand.card = { var next = hand.card + 1; next % 3 }", |state| {
        state.hand.0 = (state.hand.0 + 1) % 3;
        true
    }),
];

/// The number of runs with each state and score.
type Layer = BTreeMap<(State, usize), IBig>;

/// The next layer, unless a stack overflows.
fn step(layer: &Layer, options: &[Vec<Deed>]) -> Option<Layer> {
    let mut next = Layer::new();
    for ((state, score), count) in layer {
        for deeds in options {
            let mut state = state.clone();
            if deeds.iter().all(|(_, deed)| deed(&mut state)) {
                let score = score + state.hand.0;
                (state.stack.len() <= ROOM).then(|| *next.entry((state, score)).or_default() += count)?;
            }
        }
    }
    Some(next)
}

/// A sequence that begins with zeros and a one obeys no shorter rule than the one that made it.
fn recurrence(generator: &mut Generator) -> Expectation {
    let mut rule: Vec<i64> = (0..generator.below(4)).map(|_| generator.below(7) as i64 - 3).collect();
    rule.push(generator.pick(&[-2, -1, 1, 3]));
    let mut terms: Vec<i64> = (1..=rule.len()).map(|place| (place == rule.len()).into()).collect();
    let numerator = terms.clone();
    while terms.len() < 14 {
        terms.push(rule.iter().zip(terms.iter().rev()).map(|(factor, term)| factor * term).sum());
    }
    let denominator = list([1].into_iter().chain(rule.iter().map(|factor| -factor)));
    (
        format!("[[r.coefficients, r.numerator, r.denominator] for r in [recurrence({terms:?})]][0]"),
        Ok(format!("[{rule:?}, {numerator:?}, {denominator}]")),
    )
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let width = generator.pick(&[1, 2, 2, 3]);
    let rounds = if width == 1 { 200 + generator.below(60) } else { 2 + generator.below(5) };
    let mut deed = |_| if generator.below(12) == 0 { CARELESS_PUSH } else { generator.pick(&DEEDS) };
    let options: Vec<Vec<Deed>> = (0..width).map(|_| (0..2).map(&mut deed).collect()).collect();
    let branch = |(k, deeds): (usize, &Vec<Deed>)| format!("if k == {k} {{ {}; {} }}\n", deeds[0].0, deeds[1].0);
    let text = format!(
        "{}let room = {ROOM}
         let M = Loop({rounds})
         model Loop(rounds: int) {{
           state stack: [0..3; ..=room]
           state hand: record(card = 0..3, is_up = bool)
           state held: {{0..{LABELS}}}
           for _ in 0..rounds {{ step {{ choose k in 0..{width}\n{}score hand.card }} }}
           goal len(stack) != 1
         }}\n",
        table("weights", "int", &WEIGHTS),
        options.iter().enumerate().map(branch).collect::<String>(),
    );

    let mut layers = vec![Layer::from([((State::default(), 0), IBig::ONE)])];
    for _ in 0..rounds {
        let Some(next) = step(layers.last().unwrap(), &options) else {
            return (text, vec![("count(M)".into(), Err(Cause::Slip))]);
        };
        layers.push(next);
    }
    layers.iter_mut().for_each(|layer| layer.retain(|(state, _), _| state.stack.len() != 1));
    let terms: Vec<IBig> = layers.iter().map(|layer| layer.values().sum()).collect();
    let mut scores = BTreeMap::<usize, IBig>::new();
    layers[rounds].iter().for_each(|((_, score), count)| *scores.entry(*score).or_default() += count);
    let total: IBig = scores.iter().map(|(score, count)| count * score).sum();
    let expected = [
        ("terms(M)", list(terms.iter())),
        ("terms(M, mod = 5)", list(terms.iter().map(|term| term % 5i32))),
        ("[count(Loop(k % 3)) for k in 0..12]", list((0..12).map(|k| &terms[k % 3]))),
        ("count(M)", terms[rounds].to_string()),
        ("total_score(M)", total.to_string()),
        ("total_score(M, mod = 11)", (total % 11i32).to_string()),
        ("scores(M)", map(scores)),
    ];
    (text, [answered(expected), vec![recurrence(generator)]].concat())
}
