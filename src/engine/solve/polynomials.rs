//! The runs of a sweep by their scores, with a polynomial for each state of two layers.

use crate::base::usage::Technique;
use crate::contract::{Attempt, Halt, Keys, steps};
use crate::engine::flow::{Engine, Linking, Workspace};
use crate::engine::store::Reversed;
use crate::engine::store::algebra::Presence;
use crate::engine::store::polynomial::Polynomial;
use crate::engine::store::table::Table;
use dashu_int::UBig;
use std::collections::BTreeMap;

/// States that one thread takes at a time.
const STRETCH: usize = 256;
const TOO_SPARSE: Halt = Halt::Abandoned("the scores are too far apart for vectors");

impl Engine<'_> {
    /// With a modulus, which must be below 2^63, the numbers are not reduced.
    pub fn score_polynomial(&self, modulus: Option<u64>) -> Attempt<BTreeMap<i64, UBig>> {
        let stride = self.space.width();
        let (mut table, mut workspace) = (Table::default(), Workspace::default());
        let mut keys = self.space.start.clone();
        let mut polynomials = vec![Polynomial::one()];
        self.observer.pass_begins();
        self.observer.layer(1, Keys { words: &keys, stride })?;
        for task in steps(self.schedule()) {
            let mut linking = Linking::default();
            table.reset(stride, 0, polynomials.len(), &self.tuning);
            self.spread(
                task,
                &[Keys { words: &keys, stride }],
                &mut table,
                &Presence,
                &mut workspace,
                Some(&mut linking),
            )?;
            polynomials = self.next_polynomials(&polynomials, &linking, modulus)?;
            keys = linking.new_records;
            self.observer.layer(polynomials.len(), Keys { words: &keys, stride })?;
            if polynomials.is_empty() {
                return Ok(BTreeMap::new());
            }
        }
        self.usage.note(Technique::Polynomials);
        let verdicts = self.verdicts(&[Keys { words: &keys, stride }])?;
        let ends =
            || polynomials.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_final()).map(|(own, _)| (own, 0));
        let sum = Polynomial::sum(ends(), modulus);
        let mut counts = BTreeMap::<i64, UBig>::new();
        // Each state may have scores of its own.
        for part in sum.iter().chain(ends().map(|(own, _)| own).filter(|_| sum.is_none())) {
            self.watch.check()?;
            part.terms().for_each(|(score, runs)| *counts.entry(score).or_default() += runs);
        }
        Ok(counts)
    }

    fn next_polynomials(
        &self,
        earlier: &[Polynomial],
        linking: &Linking,
        modulus: Option<u64>,
    ) -> Attempt<Vec<Polynomial>> {
        let Linking { links, nodes, .. } = linking;
        self.watch.charge(8 * links.targets.len() + 40 * *nodes as usize)?;
        let sources: Vec<u32> =
            (0..earlier.len()).flat_map(|source| links.of(source).map(move |_| source as u32)).collect();
        let arriving = Reversed::new(*nodes as usize, || (0..sources.len()).map(|edge| (edge, links.target(edge))));
        let mut next = vec![None; *nodes as usize];
        let mut stretches: Vec<&mut [Option<Polynomial>]> = next.chunks_mut(STRETCH).collect();
        let watch = self.watch;
        self.workers.each(sources.len(), &mut stretches, |number, stretch| {
            for (polynomial, node) in stretch.iter_mut().zip(number * STRETCH..).take_while(|_| !watch.stopped()) {
                let parts = arriving.of(node).map(|edge| (&earlier[sources[edge] as usize], links.score(edge)));
                *polynomial = Polynomial::sum(parts, modulus);
            }
        });
        self.watch.check()?;
        next.into_iter().collect::<Option<_>>().ok_or(TOO_SPARSE)
    }
}
