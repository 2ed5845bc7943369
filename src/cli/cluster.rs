//! `trellis run --mpi`. The first process runs the problem and prints, and the others serve it.

use super::arguments::Run;
use super::console::Console;
use super::{Ending, Failure, run};
use mpi::Threading;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use std::sync::Arc;
use std::time::{Duration, Instant};
use trellis::Session;
use trellis::unstable::{Peers, Team};

/// MPI counts bytes in 32 bits, so a message goes in pieces.
const PIECE_BYTES: usize = 1 << 30;
/// MPI waits by spinning. After this long we sleep instead, each time for a part of the wait so far.
const SPINNING: Duration = Duration::from_micros(100);
const NAP_SHARE: u32 = 8;
const LONGEST_NAP: Duration = Duration::from_millis(10);

struct World {
    rank: usize,
    count: usize,
    neighbours: usize,
}

/// Tells each process how long its message is, and learns the same from each.
fn exchange_lengths(world: &SimpleCommunicator, outgoing: &[Vec<u8>]) -> Vec<u64> {
    let own: Vec<u64> = outgoing.iter().map(|message| message.len() as u64).collect();
    let mut theirs = vec![0; own.len()];
    mpi::request::scope(|scope| {
        let started = Instant::now();
        let mut request = world.immediate_all_to_all_into(scope, &own[..], &mut theirs[..]);
        while let Err(pending) = request.test() {
            request = pending;
            if started.elapsed() > SPINNING {
                std::thread::sleep((started.elapsed() / NAP_SHARE).min(LONGEST_NAP));
            }
        }
    });
    theirs
}

impl Peers for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn neighbours(&self) -> usize {
        self.neighbours
    }

    fn exchange(&self, mut outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let world = SimpleCommunicator::world();
        let lengths = exchange_lengths(&world, &outgoing);
        let mut incoming: Vec<Vec<u8>> = lengths.into_iter().map(|length| vec![0; length as usize]).collect();
        incoming[self.rank] = std::mem::take(&mut outgoing[self.rank]);
        // In each turn, every process sends to the one that is this many places on.
        for places in 1..self.count {
            let (to, from) = ((self.rank + places) % self.count, (self.rank + self.count - places) % self.count);
            mpi::request::scope(|scope| {
                let send = |piece| WaitGuard::from(world.process_at_rank(to as i32).immediate_send(scope, piece));
                let _sending: Vec<_> = outgoing[to].chunks(PIECE_BYTES).map(send).collect();
                for piece in incoming[from].chunks_mut(PIECE_BYTES) {
                    world.process_at_rank(from as i32).receive_into(piece);
                }
            });
        }
        incoming
    }
}

pub fn run(options: &Run, console: &Console) -> Ending {
    // MPI is started and ended on this thread, and used on the session's.
    let started = mpi::initialize_with_threading(Threading::Serialized);
    let Some((universe, _)) = started.filter(|(_, threading)| *threading >= Threading::Serialized) else {
        return Err(Failure::usage("this MPI library can't be used from more than one thread"));
    };
    let world = universe.world();
    let neighbours = world.split_shared(0).size() as usize;
    let team = Arc::new(Team::new(World { rank: world.rank() as usize, count: world.size() as usize, neighbours }));
    let (ending, is_orderly) = if team.is_leader() {
        let ending = run::run(options, &run::settings(options, console).within(&team), Some(&team), console);
        (ending, team.dismiss())
    } else {
        let settings = Console::silent_settings(&options.resources).within(&team);
        console.interrupt_with_report(&settings, options.scale.disk.is_some());
        let ending = Session::serve(&team, &settings).map_err(Failure::from);
        let is_orderly = ending.is_ok();
        (ending, is_orderly)
    };
    // A launcher may end every process once one has failed, so the message comes before they part.
    let status = ending.as_ref().map_or_else(|failure| failure.status, |()| 0);
    if let Err(failure) = &ending {
        console.complain(&failure.message);
    }
    if !is_orderly {
        world.abort(status.max(1).into());
    }
    drop(universe);
    ending.map_err(|_| Failure { status, message: String::new() })
}
