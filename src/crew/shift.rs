//! The processes during one question: what they exchange, and how all come to know that one has failed.

use super::team::Team;
use crate::base::diagnostic::{Diagnostic, ErrorKind, Fault, Outcome, internal};
use crate::base::source::Span;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// The last byte of every message. The worst of them decides what all do next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Well,
    /// The step can be tried again in less memory.
    Crowded,
    /// A limit was reached, so the work is worth saving.
    Stopped,
    Failed,
}

/// One process alone, or all of a team.
pub struct Crew {
    team: Option<Arc<Team>>,
    /// What all have heard.
    health: Cell<Health>,
    is_bystander: Cell<bool>,
    pub bytes_sent: Cell<u64>,
}

/// An error on its way to the other processes, which all have the same sources.
#[derive(Serialize, Deserialize)]
struct Complaint {
    is_limit: bool,
    is_input: bool,
    message: String,
    span: Option<(u32, u32)>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Complaint {
    fn of(fault: &Diagnostic) -> Complaint {
        let Diagnostic { kind, message, span, notes, help, .. } = fault.clone();
        let span = span.map(|span| (span.start, span.end));
        Complaint { is_limit: kind == ErrorKind::Limit, is_input: kind == ErrorKind::Input, message, span, notes, help }
    }

    fn into_fault(self) -> Fault {
        let Complaint { is_limit, is_input, message, span, notes, help } = self;
        let kind = match (is_limit, is_input) {
            (true, _) => ErrorKind::Limit,
            (_, true) => ErrorKind::Input,
            _ => ErrorKind::Problem,
        };
        let span = span.map(|(start, end)| Span { start, end });
        Box::new(Diagnostic { kind, message, span, notes, help, is_slip: false })
    }
}

fn encoded(message: &impl Serialize) -> Outcome<Vec<u8>> {
    serde_json::to_vec(message).map_err(|_| internal("a message for another process can't be written"))
}

fn decoded<T: DeserializeOwned>(messages: &[Vec<u8>]) -> Outcome<Vec<T>> {
    let all: Result<_, _> = messages.iter().map(|message| serde_json::from_slice(message)).collect();
    all.map_err(|_| internal("the processes are out of step"))
}

impl Crew {
    pub fn new(team: Option<Arc<Team>>) -> Crew {
        Crew { team, health: Cell::new(Health::Well), is_bystander: Cell::new(false), bytes_sent: Cell::new(0) }
    }

    pub fn rank(&self) -> usize {
        self.team.as_ref().map_or(0, |team| team.peers.rank())
    }

    pub fn count(&self) -> usize {
        self.team.as_ref().map_or(1, |team| team.count())
    }

    pub fn is_leader(&self) -> bool {
        self.rank() == 0
    }

    /// Whether this process has failed only because another has.
    pub fn is_bystander(&self) -> bool {
        self.is_bystander.get()
    }

    /// Gives the messages that have come, and the worst health among all.
    fn swap(&self, mut outgoing: Vec<Vec<u8>>, health: Health) -> (Vec<Vec<u8>>, Health) {
        let Some(team) = &self.team else { return (outgoing, health) };
        let own = std::mem::take(&mut outgoing[self.rank()]);
        outgoing.iter_mut().for_each(|message| message.push(health as u8));
        self.bytes_sent.update(|sent| sent + outgoing.iter().map(|message| message.len() as u64).sum::<u64>());
        let mut incoming = team.peers.exchange(outgoing);
        let health_of = |message: &mut Vec<u8>| match message.pop() {
            Some(0) => Health::Well,
            Some(1) => Health::Crowded,
            Some(2) => Health::Stopped,
            _ => Health::Failed,
        };
        let worst = incoming.iter_mut().map(health_of).fold(health, Health::max);
        incoming[self.rank()] = own;
        (incoming, worst)
    }

    /// Sends each process its message, and gives those that have come. It fails if another process has.
    pub fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Outcome<Vec<Vec<u8>>> {
        let (incoming, health) = self.swap(outgoing, Health::Well);
        if health == Health::Well {
            return Ok(incoming);
        }
        self.health.set(health);
        self.is_bystander.set(true);
        Err(internal("another process has failed without saying why"))
    }

    /// The bytes of every process.
    pub fn share_bytes(&self, own: Vec<u8>) -> Outcome<Vec<Vec<u8>>> {
        self.exchange(vec![own; self.count()])
    }

    /// The value of every process.
    pub fn share<T: Serialize + DeserializeOwned>(&self, own: T) -> Outcome<Vec<T>> {
        if self.team.is_none() { Ok(vec![own]) } else { decoded(&self.share_bytes(encoded(&own)?)?) }
    }

    /// The same for the leader. The others get nothing.
    pub fn report<T: Serialize + DeserializeOwned>(&self, own: T) -> Outcome<Vec<T>> {
        if self.team.is_none() {
            return Ok(vec![own]);
        }
        let mut outgoing = vec![Vec::new(); self.count()];
        outgoing[0] = encoded(&own)?;
        let incoming = self.exchange(outgoing)?;
        if self.is_leader() { decoded(&incoming) } else { Ok(Vec::new()) }
    }

    /// Fails unless every process has got this far.
    pub fn agree(&self) -> Outcome<()> {
        self.share_bytes(Vec::new()).map(drop)
    }

    /// After any failure: tells the others of it, unless it came from them. Gives the health that all have heard.
    pub fn give_up(&self, health: Health) -> Health {
        if self.health.get() == Health::Well {
            self.health.set(self.swap(vec![Vec::new(); self.count()], health).1);
        }
        self.health.get()
    }

    /// Forgets a failure that all have heard of.
    pub fn carry_on(&self) {
        self.health.set(Health::Well);
        self.is_bystander.set(false);
    }

    /// After such a failure, does one more thing together. That must end with an exchange.
    pub fn meanwhile(&self, work: impl FnOnce() -> bool) {
        let health = self.health.get();
        let is_bystander = self.is_bystander.get();
        self.carry_on();
        if !work() {
            self.give_up(Health::Failed);
        }
        self.health.set(health);
        self.is_bystander.set(is_bystander);
    }

    /// Ends the question. If any process has failed, all get one error: a mistake rather than a limit.
    pub fn conclude<T>(&self, result: Outcome<T>) -> Outcome<T> {
        let Some(team) = &self.team else { return result };
        let result = result.and_then(|answer| self.agree().map(|()| answer)).or_else(|own| {
            self.give_up(Health::Failed);
            let complaint = (!self.is_bystander.get()).then(|| Complaint::of(&own));
            self.carry_on();
            let complaints = self.share(complaint)?.into_iter().zip(0usize..);
            let genuine = complaints.filter_map(|(complaint, rank)| Some((complaint?, rank)));
            Err(match genuine.min_by_key(|(complaint, _)| complaint.is_limit) {
                Some((complaint, rank)) if rank != self.rank() => {
                    complaint.into_fault().note(format!("in process {rank}"))
                }
                _ => own,
            })
        });
        team.is_at_work.store(false, SeqCst);
        result
    }
}
