//! The forward-backward algorithm with weights, a layer at a time: what [`recount`](super::recount) does for plain counts.
//!
//! Ratios are whole numbers over a denominator. The way back gives each step the multiple that it had on the way forward,
//! so the runs through any edge have the denominator of the last layer.

use super::recount::{Label, last_behind};
use super::weighted::{Total, add_to, pick, total};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, MarkNames, Marking, Path, Task};
use crate::engine::flow::layered::{Inquirer, Replies, Stage};
use crate::engine::flow::{Arithmetic, Engine, Factors, Weighing};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::Layer;
use crate::engine::store::number::Number;
use crate::engine::store::tracked::TrackedFloat;
use crate::engine::store::weighted::{integer, product_modulo, words_of};
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// What the replies of a step are added up by.
#[derive(Clone, Copy)]
enum Sums<'a> {
    /// The weight of the ways to finish from each source.
    Sources,
    /// That of the runs through the edges with each mark, by its name, or with each score.
    Marks(&'a MarkNames),
    Scores,
}

/// A note is what its reply is keyed by, and a weight to multiply the target's by.
struct Products<'a> {
    arithmetic: Arithmetic,
    sums: Sums<'a>,
    width: usize,
    /// The words that each weight is given, and the most that one has needed.
    room: usize,
    needed: AtomicUsize,
    /// The words that it must leave unused, so that no sum overflows.
    spare: usize,
}

impl Arithmetic {
    fn factor(self, edges: &Edges, edge: usize) -> Vec<u64> {
        match (self, edges.factor(edge)) {
            (Arithmetic::Integers | Arithmetic::Ratios, &[short]) => words_of((short as i64).into()),
            (_, words) => words.into(),
        }
    }

    fn product(self, a: &[u64], b: &[u64]) -> Vec<u64> {
        match self {
            Arithmetic::Integers | Arithmetic::Ratios => words_of(integer(a) * integer(b)),
            Arithmetic::Residues(modulus) => vec![product_modulo(a[0], b[0], modulus)],
            Arithmetic::Floats => (TrackedFloat::from_words(a) * TrackedFloat::from_words(b)).to_words().into(),
        }
    }
}

impl Products<'_> {
    fn key_words(&self) -> usize {
        if let Sums::Sources = self.sums { self.width } else { 1 }
    }

    fn put(&self, weight: &[u64], words: &mut Vec<u64>) {
        if weight.len() + self.spare > self.room {
            self.needed.fetch_max(weight.len() + self.spare, Relaxed);
        }
        words.extend(weight.iter().copied().chain(std::iter::repeat(0)).take(self.room));
    }
}

impl Inquirer for Products<'_> {
    fn note_words(&self) -> usize {
        self.key_words() + self.room
    }

    fn request(&self, source: &[u64], edges: &Edges, own: Range<usize>, requests: &mut Vec<u64>) {
        let (key, so_far) = source.split_at(self.width);
        for edge in own {
            let factor = self.arithmetic.factor(edges, edge);
            let mut add = |head: &[u64], weight: &[u64]| {
                requests.extend(edges.keys[edge * self.width..][..self.width].iter().chain(head));
                self.put(weight, requests);
            };
            let mut add_label = |label: u64| add(&[label], &self.arithmetic.product(so_far, &factor));
            match self.sums {
                Sums::Marks(name) => {
                    Marking::among(&edges.marks, edge..edge + 1).iter().for_each(|made| add_label(name(made.mark)))
                }
                Sums::Scores if edges.scores[edge] != 0 => add_label(edges.scores[edge] as u64),
                Sums::Scores => {}
                Sums::Sources => add(key, &factor),
            }
        }
    }

    fn reply(&self, note: &[u64], found: Option<&[u64]>, replies: &mut Vec<u64>) {
        let Some(onward) = found else { return };
        let (head, weight) = note.split_at(self.key_words());
        replies.extend(head);
        self.put(&self.arithmetic.product(weight, onward), replies);
    }
}

/// Finds whether an edge with a negative factor leads on to the goal.
struct Negatives {
    width: usize,
    /// By the marks' numbers.
    is_negative: Vec<bool>,
    is_found: AtomicBool,
}

impl Inquirer for Negatives {
    fn note_words(&self) -> usize {
        0
    }

    fn request(&self, _: &[u64], edges: &Edges, own: Range<usize>, requests: &mut Vec<u64>) {
        for made in Marking::among(&edges.marks, own)
            .iter()
            .filter(|made| self.is_negative.get(made.mark.place()) == Some(&true))
        {
            requests.extend(&edges.keys[made.edge as usize * self.width..][..self.width]);
        }
    }

    fn reply(&self, _: &[u64], found: Option<&[u64]>, _: &mut Vec<u64>) {
        self.is_found.fetch_or(found.is_some(), Relaxed);
    }
}

/// Why runs can't be drawn by their weights.
pub enum Undrawable {
    NegativeWeight,
    NoWeight,
}

impl Engine<'_> {
    /// For each label that a run of a sweep has, the weight of the runs times how often they have it. Gives `None` if there is no run.
    pub fn weigh_uses(
        &self,
        arithmetic: Arithmetic,
        factors: Factors,
        label: Label,
    ) -> Attempt<Option<Vec<(u64, Total)>>> {
        let names = (label == Label::Mark).then(|| self.depot().glossary.mark_names()).transpose()?;
        let weighing = Weighing::new(arithmetic, factors);
        let engine = &self.weighing(&weighing);
        let (weights, one) = arithmetic.weights();
        engine.journey(&one, |stage| {
            engine.go_to_end(stage, weights, (weights, &one))?;
            engine.go_back(stage, |stage, task| {
                stage.facts.multiples.get(stage.behind.len() - 1).inspect(|multiple| weighing.repeat_step(multiple));
                let uses =
                    engine.products(task, stage, arithmetic, names.as_ref().map_or(Sums::Scores, Sums::Marks))?;
                let uses = engine.gather(&uses, None)?;
                stage.current = engine.products(task, stage, arithmetic, Sums::Sources)?;
                stage.behind.pop();
                uses.records().for_each(|record| {
                    add_to(stage.facts.weighed_uses.entry(record[0]).or_default(), arithmetic, &record[1..])
                });
                Ok(())
            })?;
            let denominator = stage.facts.denominator.clone().unwrap_or(UBig::ONE);
            let uses = stage.facts.weighed_uses.clone().into_iter();
            let uses =
                uses.map(|(label, (whole, float))| (label, total(arithmetic, ((whole, denominator.clone()), float))));
            Ok((stage.current.total > 0).then(|| uses.collect()))
        })
    }

    /// Runs of a sweep, each with a chance in proportion to its weight. `fraction` gives numbers from 0 up to 1, evenly.
    pub fn draw_by_weights(
        &self,
        factors: Factors,
        size: usize,
        fraction: &mut dyn FnMut() -> RBig,
    ) -> Attempt<Result<Vec<Path>, Undrawable>> {
        let weighing = Weighing::new(Arithmetic::Floats, factors);
        let engine = &self.weighing(&weighing);
        let (weights, one) = Arithmetic::Floats.weights();
        let steps = self.tasks().count();
        self.watch.charge(size.saturating_mul(steps).saturating_mul(size_of::<TrackedFloat>()))?;
        let fractions: Vec<TrackedFloat> = (0..size * steps).map(|_| TrackedFloat::from_ratio(&fraction())).collect();
        engine.journey(&[], |stage| {
            engine.go_to_end(stage, Weights::Presence, (weights, &one))?;
            engine.go_back(stage, |stage, task| {
                let onward = engine.products(task, stage, Arithmetic::Floats, Sums::Sources)?;
                let has_negative = engine.has_negative(task, stage, factors)?;
                stage.facts.has_negative_weight |= has_negative;
                stage.behind.pop();
                stage.ahead.push(std::mem::replace(&mut stage.current, onward));
                Ok(())
            })?;
            let start = engine.gather(&stage.current, None)?;
            if stage.facts.has_negative_weight {
                return Ok(Err(Undrawable::NegativeWeight));
            } else if size > 0
                && start.records().all(|record| TrackedFloat::from_words(&record[start.width..]).is_nothing())
            {
                return Ok(Err(Undrawable::NoWeight));
            }
            let mut paths = vec![Path::new(); size];
            let mut keys = self.space.start.repeat(size);
            for (step, (task, next)) in self.tasks().zip(stage.ahead.iter().rev()).enumerate() {
                let mut fractions = fractions.iter().skip(step).step_by(steps);
                keys = engine.draw_step(task, &keys, next, &mut fractions, &mut paths)?;
            }
            Ok(Ok(paths))
        })
    }

    /// The sums over the edges from the last layer behind the stage to its current one.
    fn products(&self, task: Task, stage: &Stage, arithmetic: Arithmetic, sums: Sums) -> Attempt<Layer> {
        self.usage.note(Technique::PulledWeights);
        let mut room = stage.current.limbs;
        let weights = arithmetic.weights().0;
        loop {
            let spare = usize::from(weights.can_widen());
            let products =
                Products { arithmetic, sums, width: self.space.width(), room, spare, needed: AtomicUsize::new(room) };
            let form = Replies { width: products.key_words(), limbs: room, weights };
            let layer = self.pull_layer(task, last_behind(&stage.behind)?, &stage.current, &products, form)?;
            let needed = self.share(products.needed.into_inner())?.into_iter().fold(0, usize::max);
            if std::mem::replace(&mut room, needed) == needed {
                return Ok(layer);
            }
        }
    }

    /// The step's edges must have been made before, so that their marks are known.
    fn has_negative(&self, task: Task, stage: &Stage, factors: Factors) -> Attempt<bool> {
        let is_negative: Vec<bool> = factors(0).iter().map(|factor| *factor < RBig::ZERO).collect();
        if !self.share(is_negative.contains(&true))?.contains(&true) {
            return Ok(false);
        }
        let negatives = Negatives { width: self.space.width(), is_negative, is_found: AtomicBool::new(false) };
        let form = Replies { width: 1, limbs: 0, weights: Weights::Presence };
        self.pull_layer(task, last_behind(&stage.behind)?, &stage.current, &negatives, form)?;
        Ok(self.share(negatives.is_found.into_inner())?.contains(&true))
    }

    /// Takes each run on by an edge, and gives the keys that they lead to.
    fn draw_step(
        &self,
        task: Task,
        keys: &[u64],
        next: &Layer,
        fractions: &mut dyn Iterator<Item = &TrackedFloat>,
        paths: &mut [Path],
    ) -> Attempt<Vec<u64>> {
        let stride = self.space.width();
        let mut targets = Vec::new();
        let mut factors = Vec::new();
        let mut ends = vec![0];
        self.expand_in_order(task, Keys { words: keys, stride }, &mut Edges::default(), |batch, edges| {
            ends.extend(edges.by_source(batch.len()).map(|own| factors.len() + own.end));
            factors.extend((0..edges.sources.len()).map(|edge| TrackedFloat::from_words(edges.factor(edge))));
            targets.extend(&edges.keys);
            Ok(())
        })?;
        let targets = Keys { words: &targets, stride };
        let found = self.gather(next, Some(&self.set_of(targets)))?;
        let weight = |edge: usize| {
            found.weight_of(targets.record(edge)).map(|onward| TrackedFloat::from_words(onward) * factors[edge])
        };
        let mut chosen = Vec::new();
        for ((&[first, end], path), &fraction) in ends.array_windows().zip(paths).zip(fractions) {
            let choices: Vec<_> = (first..end).filter_map(|edge| Some((edge, weight(edge)?))).collect();
            let all = choices.iter().fold(TrackedFloat::default(), |sum, &(_, weight)| sum + weight);
            let edge = pick(choices.into_iter(), &(fraction * all))?;
            path.push((edge - first) as u32);
            chosen.extend(targets.record(edge));
        }
        Ok(chosen)
    }
}
