//! Brings values back from the next layer, with no edge stored.
//!
//! The sources are expanded again, and each edge makes a *request*: its target's key and a note. The target's owner
//! looks that up, and makes a *reply* of the note and the weight found. Replies are the records of a new layer, most
//! often keyed by the source. If the next layer is small, every process gets a copy, and no request travels.

use super::super::Engine;
use super::super::drive::Stretch;
use super::super::scatter::{Route, Scatter};
use super::outbox::Outbox;
use super::scan::{groups, records_in};
use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Task};
use crate::engine::store::algebra::Weights;
use crate::engine::store::layer::Layer;
use crate::engine::store::table::Table;
use std::ops::Range;

/// Requests whose look-ups overlap their misses of the cache.
const PROBED_REQUESTS: usize = 128;
/// A copy of a layer takes about this many times its words: as it travels, as a table, and for the index.
const WORDS_FOR_A_COPY: usize = 2;

pub trait Inquirer: Sync {
    /// Words in a request, after the target's key.
    fn note_words(&self) -> usize;

    /// A state that is not open is never expanded. It makes its requests with no edges.
    fn is_open(&self, _source: &[u64]) -> bool {
        true
    }

    /// Adds any number of requests for a record of the sources, whose edges are `own`.
    fn request(&self, source: &[u64], edges: &Edges, own: Range<usize>, requests: &mut Vec<u64>);

    /// Adds any number of replies. `found` is the target's weight, if the next layer has it.
    fn reply(&self, note: &[u64], found: Option<&[u64]>, replies: &mut Vec<u64>);
}

/// The form of the replies.
#[derive(Clone, Copy)]
pub struct Replies {
    pub width: usize,
    pub limbs: usize,
    pub weights: Weights,
}

/// What requests are answered from.
#[derive(Clone, Copy)]
struct Answering<'a> {
    inquirer: &'a dyn Inquirer,
    table: &'a Table,
    stride: usize,
}

impl Answering<'_> {
    fn sort_replies(self, requests: Keys, scatter: &mut Scatter, route: Route) {
        let mut replies = std::mem::take(&mut scatter.derived);
        replies.clear();
        for batch in requests.batches(PROBED_REQUESTS) {
            self.table.touch_each(batch.records().map(|request| &request[..self.table.width]));
            for request in batch.records() {
                let (key, note) = request.split_at(self.table.width);
                self.inquirer.reply(note, self.table.weight_of(key), &mut replies);
            }
        }
        scatter.sort(Keys { words: &replies, stride: self.stride }, route);
        scatter.derived = replies;
    }
}

impl Engine<'_> {
    /// The replies, merged. Both layers must be merged too. It ends with an exchange.
    pub(in crate::engine) fn pull_layer(
        &self,
        task: Task,
        sources: &Layer,
        next: &Layer,
        inquirer: &dyn Inquirer,
        form: Replies,
    ) -> Attempt<Layer> {
        let depot = self.depot();
        let stride = form.width + form.limbs;
        let request_stride = next.width + inquirer.note_words();
        let most_copied = match depot.crew.count() {
            1 => depot.table_words() / WORDS_FOR_A_COPY,
            _ => depot.round_words(1, 1) / WORDS_FOR_A_COPY,
        };
        // The processes may differ in their memory, and must not in their method.
        let is_copied =
            self.share(next.total * next.stride() as u64 <= most_copied as u64)?.into_iter().all(|fits| fits);
        let replies = if is_copied {
            let answering = Answering { inquirer, table: &self.gather(next, None)?, stride };
            let outbox = Outbox::shared(self, form.width, form.limbs);
            self.inquire(task, sources, inquirer, request_stride, outbox, Some(answering))?
        } else {
            self.usage.note(Technique::Requests);
            let outbox = Outbox::shared(self, next.width, inquirer.note_words());
            let requests = self.inquire(task, sources, inquirer, request_stride, outbox, None)?;
            self.answer(&requests, next, inquirer, form)?
        };
        self.merged(replies, form.weights)
    }

    /// Makes the requests, and sends off either those or, given something to answer them from, their replies.
    fn inquire(
        &self,
        task: Task,
        sources: &Layer,
        inquirer: &dyn Inquirer,
        stride: usize,
        mut outbox: Outbox,
        answering: Option<Answering>,
    ) -> Attempt<Layer> {
        let ask = |scatter: &mut Scatter, batch: Keys, edges: &Edges, route: Route| {
            let mut requests = std::mem::take(&mut scatter.staged);
            requests.clear();
            for (source, own) in batch.records().zip(edges.by_source(batch.len())) {
                inquirer.request(source, edges, own, &mut requests);
            }
            match answering {
                Some(answering) => answering.sort_replies(Keys { words: &requests, stride }, scatter, route),
                None => scatter.sort(Keys { words: &requests, stride }, route),
            }
            scatter.staged = requests;
        };
        let mut open = Vec::new();
        let mut ended = Vec::new();
        self.stream(sources, |slices, part| {
            open.clear();
            ended.clear();
            for record in slices.iter().flat_map(|keys| keys.records()) {
                if inquirer.is_open(record) { &mut open } else { &mut ended }.extend_from_slice(record);
            }
            let [open, ended] = [&open, &ended].map(|words| [Keys { words, stride: sources.stride() }]);
            outbox.pour(&open, part, &mut |round, workspace, route| {
                let consume = |scatter: &mut Scatter, batch: Keys, edges: &Edges| ask(scatter, batch, edges, route);
                Ok(self.drive(task, &self.batches(round), &mut workspace.stretches, consume).map(drop)?)
            })?;
            outbox.pour(&ended, part.end(), &mut |round, workspace, route| {
                workspace.stretches.resize_with(workspace.stretches.len().max(1), Stretch::default);
                let scatter = &mut workspace.stretches[0].output;
                self.batches(round).into_iter().for_each(|batch| ask(scatter, batch, &Edges::default(), route));
                Ok(())
            })
        })?;
        outbox.finish()
    }

    /// Opens the next layer a part at a time, and answers the requests that lie in each.
    fn answer(&self, requests: &Layer, next: &Layer, inquirer: &dyn Inquirer, form: Replies) -> Attempt<Layer> {
        let stride = form.width + form.limbs;
        let all = requests.records();
        let mut outbox = Outbox::shared(self, form.width, form.limbs);
        outbox.expect(all * stride);
        let mut done = 0;
        // No key comes twice, so any algebra of the right width will do.
        self.open_each(next, Weights::Count, next.limbs, &mut |table, part| {
            table.index_all(self.workers);
            let answering = Answering { inquirer, table, stride };
            for group in groups(requests.blocks(), part.span, outbox.round_words() / stride) {
                done += records_in(&group, part.span);
                outbox.round(done as f64 / all as f64, |workspace, route| {
                    let reply =
                        |own: &mut Stretch<Scatter>, keys: Keys| answering.sort_replies(keys, &mut own.output, route);
                    Ok(self.scan(&group, requests.reading(part.span), &mut workspace.stretches, reply).map(drop)?)
                })?;
            }
            Ok(true)
        })?;
        outbox.finish()
    }
}
