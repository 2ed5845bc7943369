//! The number of ways to finish from each state, pulled back a layer at a time, and what those answer: how often each
//! mark is made, and the run of any rank. This is [`Ways`](super::ways::Ways) for a model whose edges can't be stored.
//!
//! Best runs are counted the same way. There a state's least cost is taken as one more word of its key, so an edge
//! finds its target only if it brings just that cost.

use crate::base::diagnostic::{Outcome, internal};
use crate::contract::{Attempt, Edges, Keys, MarkNames, Marking, Path, Task};
use crate::engine::flow::Engine;
use crate::engine::flow::layered::{Inquirer, Outbox, Pass, Replies, Stage};
use crate::engine::store::algebra::{Cheapest, Weights, whole};
use crate::engine::store::layer::Layer;
use dashu_int::UBig;
use std::collections::BTreeMap;
use std::ops::Range;

/// The semiring of the way back, and its 1.
type WayBack<'a> = (Weights, &'a [u64]);
pub(super) const COUNTING: WayBack = (Weights::Count, &[1]);

/// Which runs are counted.
#[derive(Clone, Copy)]
pub struct Runs {
    /// Words in a state's key.
    pub width: usize,
    /// For the best runs of a sweep: a cost is a score times this.
    pub sign: Option<i64>,
}

impl Runs {
    fn key_words(self) -> usize {
        self.width + usize::from(self.sign.is_some())
    }

    #[inline(always)]
    fn add_target(self, source: &[u64], edges: &Edges, edge: usize, words: &mut Vec<u64>) {
        edges.keys[edge * self.width..][..self.width].iter().for_each(|&word| words.push(word));
        if let Some(sign) = self.sign {
            // The way forward has refused any cost that overflows.
            let cost = Cheapest(sign).after(source[self.width] as i64, edges, edge);
            words.push(cost.expect("internal error: a cost overflowed on the way back") as u64);
        }
    }
}

/// The note is the source, which gets the target's ways.
impl Inquirer for Runs {
    fn note_words(&self) -> usize {
        self.key_words()
    }

    fn request(&self, source: &[u64], edges: &Edges, own: Range<usize>, requests: &mut Vec<u64>) {
        for edge in own {
            self.add_target(source, edges, edge, requests);
            source[..self.key_words()].iter().for_each(|&word| requests.push(word));
        }
    }

    fn reply(&self, note: &[u64], found: Option<&[u64]>, replies: &mut Vec<u64>) {
        if let Some(ways) = found {
            note.iter().chain(ways).for_each(|&word| replies.push(word));
        }
    }
}

/// What the uses of edges are told apart by.
#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Score,
    /// By the name that the glossary gives it.
    Mark,
}

/// Counts the runs through each labelled edge. The note is the label and the runs that reach the source.
struct Uses<'a> {
    width: usize,
    limbs: usize,
    marks: Option<&'a MarkNames>,
}

impl Inquirer for Uses<'_> {
    fn note_words(&self) -> usize {
        1 + self.limbs
    }

    fn request(&self, source: &[u64], edges: &Edges, own: Range<usize>, requests: &mut Vec<u64>) {
        let mut add = |edge: usize, label: u64| {
            requests.extend(
                edges.keys[edge * self.width..][..self.width].iter().chain(&[label]).chain(&source[self.width..]),
            );
        };
        match self.marks {
            Some(name) => {
                Marking::among(&edges.marks, own).iter().for_each(|made| add(made.edge as usize, name(made.mark)))
            }
            None => own.filter(|&edge| edges.scores[edge] != 0).for_each(|edge| add(edge, edges.scores[edge] as u64)),
        }
    }

    fn reply(&self, note: &[u64], found: Option<&[u64]>, replies: &mut Vec<u64>) {
        let Some(after) = found else { return };
        let before = &note[1..];
        replies.push(note[0]);
        let start = replies.len();
        replies.resize(start + before.len() + after.len(), 0);
        for (shift, &factor) in before.iter().enumerate() {
            let mut carry = 0;
            for (limb, &other) in replies[start + shift..].iter_mut().zip(after) {
                (*limb, carry) = factor.carrying_mul_add(other, *limb, carry);
            }
            replies[start + shift + after.len()] = carry;
        }
    }
}

pub(super) fn last_behind(behind: &[Layer]) -> Outcome<&Layer> {
    behind.last().ok_or_else(|| internal("the way back has passed the start"))
}

impl Engine<'_> {
    /// How often the runs of a sweep have each label, and how many runs there are.
    pub fn count_uses(&self, label: Label) -> Attempt<(BTreeMap<u64, UBig>, UBig)> {
        let names = (label == Label::Mark).then(|| self.depot().glossary.mark_names()).transpose()?;
        let runs = Runs { width: self.space.width(), sign: None };
        self.journey(&[1], |stage| {
            self.go_to_end(stage, Weights::Count, COUNTING)?;
            self.go_back(stage, |stage, task| {
                let sources = last_behind(&stage.behind)?;
                let inquirer = Uses { width: runs.width, limbs: sources.limbs, marks: names.as_ref() };
                let form = Replies { width: 1, limbs: sources.limbs + stage.current.limbs, weights: Weights::Count };
                let uses = self.gather(&self.pull_layer(task, sources, &stage.current, &inquirer, form)?, None)?;
                stage.current = self.ways_from(task, sources, &stage.current, runs)?;
                stage.behind.pop();
                uses.records()
                    .for_each(|record| *stage.facts.uses.entry(record[0]).or_default() += whole(&record[1..]));
                Ok(())
            })?;
            Ok((stage.facts.uses.clone(), self.runs_from_start(stage)?))
        })
    }

    /// The runs of a sweep that have these ranks in choice order, once their number is known.
    pub fn runs_by_rank(&self, ranks: impl Fn(&UBig) -> Vec<UBig>) -> Attempt<(Vec<Path>, UBig)> {
        self.journey(&[], |stage| {
            self.go_to_end(stage, Weights::Presence, COUNTING)?;
            self.unrank_all(stage, Runs { width: self.space.width(), sign: None }, &ranks)
        })
    }

    /// Keeps every layer of a sweep, and turns back from the states that meet the goal.
    pub(super) fn go_to_end(&self, stage: &mut Stage, weights: Weights, back: WayBack) -> Attempt<()> {
        if stage.facts.has_turned {
            return Ok(());
        }
        let mut pass = Pass::new(self, stage, weights);
        pass.keeps_layers = true;
        pass.step_to_end()?;
        pass.count_last()?;
        self.turn(stage, (weights, back), self.space.width(), |_| true)
    }

    /// Replaces the current layer with its states that meet the goal and pass `is_wanted`, each with one way to finish.
    /// Their keys take this many words of their records.
    pub(super) fn turn(
        &self,
        stage: &mut Stage,
        (weights, (back, one)): (Weights, WayBack),
        key_words: usize,
        is_wanted: impl Fn(&[u64]) -> bool,
    ) -> Attempt<()> {
        let mut outbox = Outbox::shared(self, key_words, one.len());
        self.visit(&mut stage.current, weights, |table, part| {
            let judged = table.records().zip(self.verdicts(&table.slices())?);
            let goals = judged.filter(|(record, verdict)| verdict.is_final() && is_wanted(record));
            let words: Vec<u64> =
                goals.flat_map(|(record, _)| record[..key_words].iter().chain(one).copied()).collect();
            outbox.add(&[Keys { words: &words, stride: key_words + one.len() }], part)
        })?;
        stage.current = self.merged(outbox.finish()?, back)?;
        stage.facts.has_turned = true;
        Ok(())
    }

    /// Has `step` take the last layer from behind the stage, until there is none, or no way to finish.
    pub(super) fn go_back(
        &self,
        stage: &mut Stage,
        mut step: impl FnMut(&mut Stage, Task) -> Attempt<()>,
    ) -> Attempt<()> {
        let tasks: Vec<Task> = self.tasks().take(stage.behind.len()).collect();
        for &task in tasks.iter().rev() {
            if stage.current.total == 0 {
                break;
            }
            self.pause(stage)?;
            step(stage, task)?;
        }
        Ok(())
    }

    fn ways_from(&self, task: Task, sources: &Layer, next: &Layer, runs: Runs) -> Attempt<Layer> {
        let form = Replies { width: runs.key_words(), limbs: next.limbs, weights: Weights::Count };
        self.pull_layer(task, sources, next, &runs, form)
    }

    /// Once the way back is over, the current layer has the start or nothing.
    fn runs_from_start(&self, stage: &Stage) -> Attempt<UBig> {
        let start = self.gather(&stage.current, None)?;
        Ok(start.records().map(|record| whole(&record[start.width..])).sum())
    }

    /// Goes back from a stage that has turned, and then forward with all the wanted runs together.
    pub(super) fn unrank_all(
        &self,
        stage: &mut Stage,
        runs: Runs,
        ranks: &dyn Fn(&UBig) -> Vec<UBig>,
    ) -> Attempt<(Vec<Path>, UBig)> {
        self.go_back(stage, |stage, task| {
            let sources = last_behind(&stage.behind)?;
            let ways = self.ways_from(task, sources, &stage.current, runs)?;
            stage.behind.pop();
            stage.ahead.push(std::mem::replace(&mut stage.current, ways));
            Ok(())
        })?;
        let total = self.runs_from_start(stage)?;
        let mut ranks = if total.is_zero() { Vec::new() } else { ranks(&total) };
        let mut paths = vec![Path::new(); ranks.len()];
        let mut start = self.space.start.clone();
        start.resize(runs.key_words(), 0);
        let mut keys = start.repeat(ranks.len());
        for (task, next) in self.tasks().zip(stage.ahead.iter().rev()).filter(|_| !total.is_zero()) {
            let choices;
            (choices, keys) = self.choose(task, &keys, next, runs, &mut ranks)?;
            paths.iter_mut().zip(choices).for_each(|(path, choice)| path.push(choice));
        }
        Ok((paths, total))
    }

    /// For each run, the edge that its rank falls in and the key that it leads to. The ranks become those from there.
    fn choose(
        &self,
        task: Task,
        keys: &[u64],
        next: &Layer,
        runs: Runs,
        ranks: &mut [UBig],
    ) -> Attempt<(Path, Vec<u64>)> {
        let stride = runs.key_words();
        let mut targets = Vec::new();
        let mut counts = Vec::new();
        self.expand_in_order(task, Keys { words: keys, stride }, &mut Edges::default(), |batch, edges| {
            for (source, own) in batch.records().zip(edges.by_source(batch.len())) {
                counts.push(own.len());
                own.for_each(|edge| runs.add_target(source, edges, edge, &mut targets));
            }
            Ok(())
        })?;
        let found = self.gather(next, Some(&self.set_of(Keys { words: &targets, stride })))?;
        let mut choices = Path::new();
        let mut chosen = Vec::new();
        let mut rest = &targets[..];
        for (rank, count) in ranks.iter_mut().zip(counts) {
            let own;
            (own, rest) = rest.split_at(count * stride);
            let holds_rank = |key: &[u64]| {
                let ways = found.weight_of(key).map_or(UBig::ZERO, whole);
                *rank < ways || {
                    *rank -= ways;
                    false
                }
            };
            let choice = own.chunks_exact(stride).position(holds_rank).ok_or_else(|| internal("a rank has no run"))?;
            choices.push(choice as u32);
            chosen.extend_from_slice(&own[choice * stride..][..stride]);
        }
        Ok((choices, chosen))
    }
}
