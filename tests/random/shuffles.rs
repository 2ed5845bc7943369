//! Random graphs on the arrangements of a few tokens, some of them alike, with a tail of thin layers at one of them. The sizes of
//! the layers come from a plain breadth-first search.

use crate::expectation::{Cause, Expectation, list};
use crate::expressions::Generator;
use std::collections::BTreeSet;

/// The tokens, and how far along the tail it is.
type State = (Vec<usize>, usize);

struct Shuffles {
    start: Vec<usize>,
    /// For each move, where each place takes its token from.
    moves: Vec<Vec<usize>>,
    /// The arrangement that has the tail, and its length.
    root: Vec<usize>,
    tail: usize,
    trap: Vec<usize>,
}

impl Shuffles {
    fn text(&self) -> String {
        let Shuffles { start, moves, root, tail, trap } = self;
        format!(
            "let moves = {moves:?}
             model M {{
               state tokens: [0..8; {}] = {start:?}
               state along: 0..={tail}
               move shuffle(k in 0..len(moves)) {{
                 require along == 0 and 2 // int(tokens != {trap:?}) > 0
                 tokens = [tokens[from] for from in moves[k]]
               }}
               move leave {{ require tokens == {root:?} and along < {tail}; along += 1 }}
             }}\n",
            start.len()
        )
    }

    fn sizes(&self, farthest: usize) -> Result<Vec<usize>, Cause> {
        let mut layer: Vec<State> = vec![(self.start.clone(), 0)];
        let mut seen = BTreeSet::from_iter(layer.clone());
        let mut sizes = vec![1];
        while sizes.len() <= farthest {
            let mut next = Vec::new();
            for (tokens, along) in layer {
                if along == 0 && tokens == self.trap {
                    return Err(Cause::Slip);
                }
                let shuffled = |from: &Vec<usize>| (from.iter().map(|&from| tokens[from]).collect(), 0);
                next.extend(self.moves.iter().filter(|_| along == 0).map(shuffled));
                next.extend((tokens == self.root && along < self.tail).then(|| (tokens.clone(), along + 1)));
            }
            layer = next.into_iter().filter(|state| seen.insert(state.clone())).collect();
            if layer.is_empty() {
                break;
            }
            sizes.push(layer.len());
        }
        Ok(sizes)
    }
}

pub fn random(generator: &mut Generator) -> (String, Vec<Expectation>) {
    let length = 4 + generator.below(3);
    let kinds = generator.pick(&[3, length, length]);
    let start: Vec<usize> = (0..length).map(|place| place % kinds).collect();
    let tail = generator.pick(&[0, 3, 200]);
    let move_count = 2 + generator.below(2);
    let has_trap = generator.below(5) == 0;
    let mut shuffled = |mut items: Vec<usize>| {
        (1..length).for_each(|place| items.swap(place, generator.below(place + 1)));
        items
    };
    let shuffles = Shuffles {
        moves: (0..move_count).map(|_| shuffled((0..length).collect())).collect(),
        root: shuffled(start.clone()),
        trap: if has_trap { shuffled(start.clone()) } else { vec![7; length] },
        start,
        tail,
    };
    let farthest = generator.below(12);
    let expected = |farthest| shuffles.sizes(farthest).map(|sizes| list(sizes.iter()));
    let questions = [
        ("layers(M)".to_owned(), expected(usize::MAX)),
        (format!("layers(M, up_to = {farthest})"), expected(farthest)),
    ];
    (shuffles.text(), questions.into())
}
