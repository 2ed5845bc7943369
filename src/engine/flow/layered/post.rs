//! One round's messages between the processes. Each says whether its sender has more rounds, then has the glossary's
//! news after their length, and then the records.

use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::{Technique, Usage};
use crate::engine::store::Depot;

pub struct Post<'d> {
    depot: &'d Depot<'d>,
    has_more: bool,
    heading_bytes: usize,
    outgoing: Vec<Vec<u8>>,
}

pub struct Delivery {
    /// Whether any process has more rounds.
    pub goes_on: bool,
    /// Each message, with the place where its records begin.
    messages: Vec<(Vec<u8>, usize)>,
}

impl Delivery {
    /// The records from each of the other processes.
    pub fn parcels(&self) -> impl Iterator<Item = &[u8]> {
        self.messages.iter().map(|(message, start)| &message[*start..])
    }
}

/// Whether more will come, and the news. The message is moved past them.
fn read_heading<'m>(message: &mut &'m [u8]) -> Option<(bool, &'m [u8])> {
    let has_more = *message.split_off_first()? != 0;
    let length = u64::from_le_bytes(*message.split_off(..8)?.first_chunk()?);
    Some((has_more, message.split_off(..length as usize)?))
}

impl<'d> Post<'d> {
    pub fn new(depot: &'d Depot<'d>, has_more: bool) -> Outcome<Post<'d>> {
        let news = depot.glossary.news()?;
        let heading = [&[has_more.into()][..], &(news.len() as u64).to_le_bytes(), &news].concat();
        Ok(Post { depot, has_more, heading_bytes: heading.len(), outgoing: vec![heading; depot.crew.count()] })
    }

    pub fn to(&mut self, process: usize) -> &mut Vec<u8> {
        &mut self.outgoing[process]
    }

    pub fn add_words(&mut self, process: usize, words: &[u64]) {
        // The crew adds a byte of its own, which must not move the whole message.
        self.outgoing[process].reserve(size_of_val(words) + 1);
        self.outgoing[process].extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    pub fn send(self, usage: &Usage) -> Outcome<Delivery> {
        let Depot { crew, glossary, .. } = self.depot;
        usage.add(Technique::Sent, self.outgoing.iter().filter(|message| message.len() > self.heading_bytes).count());
        let mut delivery = Delivery { goes_on: self.has_more, messages: Vec::new() };
        for (rank, message) in crew.exchange(self.outgoing)?.into_iter().enumerate() {
            if rank == crew.rank() {
                continue;
            }
            let mut rest = &message[..];
            let (has_more, news) = read_heading(&mut rest).ok_or_else(|| internal("the processes are out of step"))?;
            glossary.learn(news)?;
            delivery.goes_on |= has_more;
            let start = message.len() - rest.len();
            delivery.messages.push((message, start));
        }
        glossary.caught_up();
        Ok(delivery)
    }
}
