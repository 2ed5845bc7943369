//! Takes a sweep's step with no hashing, where its keys are dense.
//!
//! Each thread adds its edges' weights straight into a [`Sheet`], and the sheets are then read off as a table in the
//! order of the keys. As most transitions change few bits, states in that order write to few places at a time.
//!
//! Whether to do so is judged from the layers alone, never from the threads. For the order of a layer's states
//! settles which of several mistakes is met first.

use super::Engine;
use super::drive::Stretch;
use super::records::RecordLoops;
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::store::echoes::Echoes;
use crate::engine::store::frame::Frame;
use crate::engine::store::sheet::{self, Bounds, PAGE_KEYS, Sheet};
use crate::engine::store::table::{MOST_SHARDS, Table};

/// The sheets may take one part in this many of the memory.
const MEMORY_SHARE: u64 = 3;
/// The most steps between two looks at whether the keys have become dense.
const LONGEST_WAIT: u32 = 256;

#[derive(Default)]
pub struct Direct {
    /// It is there while the keys are dense.
    frame: Option<Frame>,
    scratches: Vec<Stretch<Scratch>>,
    /// Steps until the next look, and between the last two.
    steps_to_wait: u32,
    last_wait: u32,
    /// The size of the layer at the last look. One of twice that gets a look at once.
    last_size: usize,
}

/// What one thread works on.
#[derive(Default)]
struct Scratch {
    sheet: Sheet,
    echoes: Echoes,
    echoes_merged: usize,
}

impl Scratch {
    fn take(&mut self, bounds: Bounds, may_echo: bool, loops: &dyn RecordLoops, batch: Keys, edges: &Edges) {
        let Scratch { sheet, echoes, echoes_merged } = self;
        if !(may_echo && echoes.are_likely()) {
            return loops.add_to_sheet(sheet, bounds, None, batch, edges);
        }
        loops.add_to_sheet(sheet, bounds, Some(echoes), batch, edges);
        *echoes_merged += (edges.keys.len() - echoes.keys.len()) / bounds.frame.ruler::<0>().width();
    }
}

pub enum Directly {
    Taken,
    Overflow,
    /// The step must be taken by hashing.
    Unsuited,
}

/// The room for one step.
#[derive(Clone, Copy)]
struct Allowance {
    /// For the next layer.
    most_words: usize,
    /// For the sheets.
    bytes: usize,
    page_bytes: usize,
}

impl Allowance {
    /// In one sheet, or in all of them together with each page counted once.
    fn most_pages(self) -> usize {
        self.bytes / 2 / self.page_bytes
    }

    /// How many sheets fit, if each should have as many pages as a layer of this size might.
    fn sheets(self, frame: &Frame, states: usize) -> usize {
        let pages = sheet::pages_in(frame);
        self.bytes / (pages * size_of::<u64>() + pages.min(states).min(self.most_pages()) * self.page_bytes).max(1)
    }
}

impl Direct {
    /// Fills `next` with the successors of `layer`, unless they have more words than allowed.
    pub fn try_step(
        &mut self,
        engine: &Engine,
        task: Task,
        (layer, next): (&Table, &mut Table),
        loops: &dyn RecordLoops,
        most_words: Option<usize>,
    ) -> Attempt<Directly> {
        let most_words = most_words.unwrap_or(usize::MAX);
        let share = usize::try_from(engine.watch.budget.limit() / MEMORY_SHARE).unwrap_or(usize::MAX);
        let allowance = Allowance {
            most_words,
            bytes: share.min(most_words.saturating_mul(16)),
            page_bytes: (PAGE_KEYS * layer.limbs + 1) * 8,
        };
        let Some(frame) = self.frame.take().or_else(|| self.look(engine, layer, allowance)) else {
            return Ok(Directly::Unsuited);
        };
        let (outcome, pages) = self.step(engine, task, (layer, next), loops, &frame, allowance)?;
        let goes_on = match outcome {
            // It takes less to stay than to begin, so that a layer on the border doesn't go to and fro.
            Directly::Taken => is_dense(engine, &frame, 2 * next.len(), || pages),
            Directly::Overflow => true,
            Directly::Unsuited => false,
        };
        if goes_on {
            self.frame = Some(frame);
        } else {
            self.scratches.clear();
        }
        Ok(outcome)
    }

    /// A frame in which the layer is dense. As finding that out reads every key, it is done ever more seldom.
    fn look(&mut self, engine: &Engine, layer: &Table, allowance: Allowance) -> Option<Frame> {
        let states = layer.len();
        self.steps_to_wait = self.steps_to_wait.saturating_sub(1);
        if !Technique::DirectIndex.is_on()
            || states < engine.tuning.direct_states
            || (self.steps_to_wait > 0 && states < 2 * self.last_size)
        {
            return None;
        }
        self.last_wait = (2 * self.last_wait).clamp(1, LONGEST_WAIT);
        self.steps_to_wait = self.last_wait;
        self.last_size = states;
        let loose_bits = engine.space.loose_bits;
        let is_small = |frame: &Frame| is_dense(engine, frame, states, || 0) && allowance.sheets(frame, states) > 0;
        let declared = engine.space.key_bits.and_then(|bits| Frame::of_bits(bits, loose_bits)).filter(is_small);
        let frame = declared.or_else(|| Frame::around(layer, loose_bits).filter(is_small))?;
        is_dense(engine, &frame, states, || pages_of(layer, &frame)).then_some(frame)
    }

    /// Gives the number of pages too.
    fn step(
        &mut self,
        engine: &Engine,
        task: Task,
        (layer, next): (&Table, &mut Table),
        loops: &dyn RecordLoops,
        frame: &Frame,
        allowance: Allowance,
    ) -> Attempt<(Directly, usize)> {
        let Engine { workers, watch, tuning, .. } = engine;
        let most_pages = allowance.most_pages();
        let most_sheets = allowance.sheets(frame, layer.len()).clamp(1, workers.threads());
        workers.each(layer.len(), &mut self.scratches, |_, Stretch { output: scratch, .. }| {
            scratch.sheet.clear();
            scratch.echoes_merged = 0;
        });
        let may_echo = engine.space.loose_bits != 0 && Technique::Echoes.is_on();
        let batches = engine.batches(&layer.slices());
        engine.drive_within(
            most_sheets,
            task,
            &batches,
            &mut self.scratches,
            &|scratch: &mut Scratch, batch, edges| {
                scratch.take(Bounds { frame, most_pages }, may_echo, loops, batch, edges);
            },
        )?;
        let sheets: Vec<&Sheet> = self.scratches.iter().map(|stretch| &stretch.output.sheet).collect();
        let pages = sheet::open_pages(&sheets, frame);
        let most_states = allowance.most_words / layer.stride();
        let is_too_large = || pages.len() * PAGE_KEYS > most_states && sheet::states_in(&sheets, &pages) > most_states;
        if pages.len() > most_pages || sheets.iter().any(|sheet| sheet.has_failed) || is_too_large() {
            return Ok((Directly::Unsuited, pages.len()));
        }
        let shard_pages = (tuning.shard_states / PAGE_KEYS).max(pages.len().div_ceil(MOST_SHARDS)).max(1);
        next.reset_in_key_order(layer.width, layer.limbs, pages.len().div_ceil(shard_pages));
        let mut readings: Vec<_> =
            next.shards.iter_mut().zip(pages.chunks(shard_pages)).map(|job| (job, false)).collect();
        workers.each(layer.len(), &mut readings, |_, ((shard, pages), has_overflowed)| {
            *has_overflowed = !watch.stopped() && loops.read_pages(&sheets, frame, pages, &mut shard.records);
        });
        watch.check()?;
        engine.usage.note(Technique::DirectIndex);
        let echoes = self.scratches.iter().map(|stretch| stretch.output.echoes_merged).sum();
        engine.usage.add(Technique::Echoes, echoes);
        let has_overflowed = sheets.iter().any(|sheet| sheet.has_overflowed)
            || readings.iter().any(|&(_, has_overflowed)| has_overflowed);
        Ok((if has_overflowed { Directly::Overflow } else { Directly::Taken }, pages.len()))
    }
}

/// Whether this many states fill enough of the frame, and of their pages.
fn is_dense(engine: &Engine, frame: &Frame, states: usize, pages: impl FnOnce() -> usize) -> bool {
    frame.size() <= (states as u64).saturating_mul(engine.tuning.keys_for_a_state as u64)
        && pages() * engine.tuning.states_for_a_page <= states
}

/// How many pages a layer's keys lie in.
fn pages_of(layer: &Table, frame: &Frame) -> usize {
    let ruler = frame.ruler::<0>();
    let mut is_used = vec![0u64; sheet::pages_in(frame).div_ceil(64)];
    for page in layer.records().filter_map(|record| ruler.number(record)).map(|number| number as usize / PAGE_KEYS) {
        is_used[page / 64] |= 1 << (page % 64);
    }
    is_used.iter().map(|word| word.count_ones() as usize).sum()
}
