//! The processes of a run, between questions.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

/// How bytes get to the other processes. Only one thread uses it at a time.
pub trait Peers: Send + Sync {
    /// This process's place, from zero.
    fn rank(&self) -> usize;

    /// How many processes there are.
    fn count(&self) -> usize;

    /// Sends each process its message, and gives the one that each has sent here. All must call it.
    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;

    /// How many of them share this machine, with this one.
    fn neighbours(&self) -> usize {
        1
    }
}

/// The processes that work on one problem.
pub struct Team {
    pub(super) peers: Box<dyn Peers>,
    /// From an order until all have agreed on how it ended.
    pub(super) is_at_work: AtomicBool,
}

impl Team {
    /// Every process makes one.
    pub fn new(peers: impl Peers + 'static) -> Team {
        Team { peers: Box::new(peers), is_at_work: AtomicBool::new(false) }
    }

    /// Whether this is the process that runs the problem. The others serve it.
    pub fn is_leader(&self) -> bool {
        self.peers.rank() == 0
    }

    /// Lets the others go. It fails if they are still in a question, and then only ending them all will do.
    pub fn dismiss(&self) -> bool {
        self.order(&[])
    }

    pub(crate) fn count(&self) -> usize {
        self.peers.count()
    }

    pub(crate) fn neighbours(&self) -> usize {
        self.peers.neighbours()
    }

    /// Sets the others to work, unless they have work already.
    pub(crate) fn order(&self, order: &[u8]) -> bool {
        let is_free = !self.is_at_work.swap(true, SeqCst);
        if is_free {
            self.peers.exchange(vec![order.to_vec(); self.count()]);
        }
        is_free
    }

    /// The leader's next order, or `None` once it has let the others go.
    pub(crate) fn await_order(&self) -> Option<Vec<u8>> {
        Some(self.peers.exchange(vec![Vec::new(); self.count()]).swap_remove(0)).filter(|order| !order.is_empty())
    }
}
