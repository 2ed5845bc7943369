//! `trellis run --mpi`. The first process runs the problem and prints, and the others serve it.

use super::arguments::Run;
use super::console::Console;
use super::{Ending, Failure, run};
use mpi::Threading;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use trellis::Session;
use trellis::unstable::{Peers, Team};

/// MPI counts bytes in 32 bits, so a message goes in pieces.
const PIECE_BYTES: usize = 1 << 30;
/// MPI waits by spinning. After this long we sleep instead, each time for a part of the wait so far.
const SPINNING: Duration = Duration::from_micros(100);
const NAP_SHARE: u32 = 8;
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// How long a job that has to be aborted waits for a call of MPI to end.
const LAST_CALL: Duration = Duration::from_secs(2);

/// It is held during calls of MPI, which must not overlap. A worker that has been abandoned may still make them.
static CALLING: Mutex<()> = Mutex::new(());

fn calling() -> MutexGuard<'static, ()> {
    CALLING.lock().unwrap_or_else(PoisonError::into_inner)
}

struct World {
    rank: usize,
    count: usize,
    neighbours: usize,
}

/// Tells each process how long its message is, and learns the same from each.
fn exchange_lengths(outgoing: &[Vec<u8>]) -> Vec<u64> {
    let own: Vec<u64> = outgoing.iter().map(|message| message.len() as u64).collect();
    let mut theirs = vec![0; own.len()];
    mpi::request::scope(|scope| {
        let started = Instant::now();
        let mut turn = calling();
        let world = SimpleCommunicator::world();
        let mut request = world.immediate_all_to_all_into(scope, &own[..], &mut theirs[..]);
        while let Err(pending) = request.test() {
            request = pending;
            if started.elapsed() > SPINNING {
                drop(turn);
                std::thread::sleep((started.elapsed() / NAP_SHARE).min(LONGEST_NAP));
                turn = calling();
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
        let lengths = exchange_lengths(&outgoing);
        let mut incoming: Vec<Vec<u8>> = lengths.into_iter().map(|length| vec![0; length as usize]).collect();
        incoming[self.rank] = std::mem::take(&mut outgoing[self.rank]);
        let _turn = calling();
        let world = SimpleCommunicator::world();
        // In each round, every process sends to the one that is this many places on.
        for places in 1..self.count {
            let to = (self.rank + places) % self.count;
            let from = (self.rank + self.count - places) % self.count;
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

/// Looks for the two ways in which a launcher quietly wastes a job.
fn check_launch(options: &Run, processes: usize, console: &Console) -> Ending {
    let tasks = std::env::var("SLURM_NTASKS").ok().and_then(|tasks| tasks.parse::<usize>().ok());
    if let Some(tasks) = tasks.filter(|&tasks| processes < tasks) {
        return Err(Failure::usage(format!(
            "Slurm has {tasks} tasks, but this MPI job has only {processes}\n  \
             = help: start it with `srun --mpi=pmix`; if fewer processes are meant, unset SLURM_NTASKS"
        )));
    }
    let cores = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
    if let Some(threads) = options.resources.threads.map(usize::from).filter(|&threads| threads > cores) {
        console.complain(&format!(
            "warning: {threads} threads share {cores} core{}, as a process may use no more\n  \
             = help: add `--bind-to none` to `mpirun`, or `--cpus-per-task={threads}` to `srun`",
            if cores == 1 { "" } else { "s" }
        ));
    }
    Ok(())
}

/// Ends all the processes. If MPI can't be called, this one ends without it, which the launcher takes for a failure.
fn abort(world: &SimpleCommunicator, status: u8) -> ! {
    let started = Instant::now();
    while started.elapsed() < LAST_CALL {
        if let Ok(_turn) = CALLING.try_lock() {
            world.abort(status.into());
        }
        std::thread::sleep(SPINNING);
    }
    std::process::exit(status.into())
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
        let ending = check_launch(options, world.size() as usize, console)
            .and_then(|()| run::run(options, &run::settings(options, console).within(&team), Some(&team), console));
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
        abort(&world, status.max(1));
    }
    drop(universe);
    ending.map_err(|_| Failure { status, message: String::new() })
}
