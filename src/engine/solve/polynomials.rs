//! The runs of a sweep by their scores or by a tally, with a polynomial for each state of two layers.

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
const TOO_SPARSE: Halt = Halt::Abandoned("the powers are too far apart for vectors");

impl Engine<'_> {
    /// With a modulus, which must be below 2^63, the numbers are not reduced.
    pub fn score_polynomial(&self, modulus: Option<u64>) -> Attempt<BTreeMap<i64, UBig>> {
        let (keys, polynomials) = self.last_polynomials(modulus)?;
        let verdicts = self.verdicts(&[Keys { words: &keys, stride: self.space.width() }])?;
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

    /// The same for each final state, in keys that have every field. The one counter of the tallies must be the lanes.
    pub fn tally_polynomials(&self, modulus: Option<u64>) -> Attempt<Vec<(Vec<u64>, UBig)>> {
        let (keys, polynomials) = self.last_polynomials(modulus)?;
        let mut endings = Vec::new();
        for (key, polynomial) in keys.chunks_exact(self.space.width()).zip(polynomials) {
            self.watch.check()?;
            for (lane, runs) in polynomial.terms() {
                let mut whole = Vec::new();
                self.model.join_lane(key, lane as usize, &mut whole);
                endings.push((whole, runs));
            }
        }
        let words: Vec<u64> = endings.iter().flat_map(|(key, _)| key).copied().collect();
        let stride = endings.first().map_or(1, |(key, _)| key.len());
        let mut verdicts = self.verdicts(&[Keys { words: &words, stride }])?.into_iter();
        endings.retain(|_| verdicts.next().is_some_and(|verdict| verdict.is_final()));
        self.usage.note(Technique::TallyPolynomials);
        Ok(endings)
    }

    /// The keys of the last layer, and the polynomial of each.
    fn last_polynomials(&self, modulus: Option<u64>) -> Attempt<(Vec<u64>, Vec<Polynomial>)> {
        let stride = self.space.width();
        let mut table = Table::default();
        let mut workspace = Workspace::default();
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
            if let Some(lanes) = &self.lanes {
                (keys, polynomials) = self.up_to_top(lanes.count, &keys, polynomials);
            }
            self.observer.layer(polynomials.len(), Keys { words: &keys, stride })?;
            if polynomials.is_empty() {
                break;
            }
        }
        self.usage.note(Technique::Polynomials);
        Ok((keys, polynomials))
    }

    /// Drops the runs that have passed the tally's top, and the states that have no others.
    fn up_to_top(&self, lanes: usize, keys: &[u64], polynomials: Vec<Polynomial>) -> (Vec<u64>, Vec<Polynomial>) {
        let mut cuts: Vec<_> = polynomials.into_iter().map(|polynomial| (Some(polynomial), false)).collect();
        self.workers.each(cuts.len(), &mut cuts.chunks_mut(STRETCH).collect::<Vec<_>>(), |_, stretch| {
            stretch
                .iter_mut()
                .for_each(|cut| *cut = cut.0.take().map_or((None, false), |whole| whole.up_to(lanes as i64 - 1)));
        });
        if self.space.capped.contains(&false) && cuts.iter().any(|&(_, has_passed)| has_passed) {
            self.observer.tally_passed();
        }
        let kept = keys.chunks_exact(self.space.width()).zip(cuts).filter_map(|(key, (own, _))| Some((key, own?)));
        let (keys, polynomials): (Vec<&[u64]>, _) = kept.unzip();
        (keys.concat(), polynomials)
    }

    fn next_polynomials(
        &self,
        earlier: &[Polynomial],
        linking: &Linking,
        modulus: Option<u64>,
    ) -> Attempt<Vec<Polynomial>> {
        let Linking { links, nodes, .. } = linking;
        self.watch.charge_each(links.targets.len() + 5 * *nodes as usize, 8)?;
        let sources = links.sources();
        let arriving = Reversed::new(*nodes as usize, || (0..sources.len()).map(|edge| (edge, links.target(edge))));
        let mut next = vec![None; *nodes as usize];
        let mut stretches: Vec<&mut [Option<Polynomial>]> = next.chunks_mut(STRETCH).collect();
        let watch = self.watch;
        let is_tally = self.lanes.is_some();
        let power = |edge: usize| if is_tally { links.shift(edge) as i64 } else { links.score(edge) };
        self.workers.each(sources.len(), &mut stretches, |number, stretch| {
            for (polynomial, node) in stretch.iter_mut().zip(number * STRETCH..).take_while(|_| !watch.stopped()) {
                let parts = arriving.of(node).map(|edge| (&earlier[sources[edge] as usize], power(edge)));
                *polynomial = Polynomial::sum(parts, modulus);
            }
        });
        self.watch.check()?;
        next.into_iter().collect::<Option<_>>().ok_or(TOO_SPARSE)
    }
}
