//! A team of threads, which stands in for the processes of an MPI job.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use trellis::unstable::{Peers, Team};
use trellis::{Session, Settings};

struct Channels {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl Peers for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.to.len()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.to.iter().zip(outgoing).for_each(|(to, message)| to.send(message).unwrap());
        self.from.lock().unwrap().iter().map(|from| from.recv().unwrap()).collect()
    }
}

fn teams(count: usize) -> Vec<Arc<Team>> {
    let mut all: Vec<_> = (0..count).map(|rank| Channels { rank, to: Vec::new(), from: Mutex::default() }).collect();
    for from in 0..count {
        for to in 0..count {
            let (sender, receiver) = channel();
            all[from].to.push(sender);
            all[to].from.get_mut().unwrap().push(receiver);
        }
    }
    all.into_iter().map(|channels| Arc::new(Team::new(channels))).collect()
}

/// Runs `lead` on this thread, while the rest of a team of `count` serve it.
pub fn in_team<T>(
    count: usize,
    settings: impl Fn() -> Settings<'static> + Sync,
    lead: impl FnOnce(&Arc<Team>) -> T,
) -> T {
    struct Dismissal<'a>(&'a Team);
    impl Drop for Dismissal<'_> {
        fn drop(&mut self) {
            if !self.0.dismiss() {
                eprintln!("the leader has left its team in the middle of a question");
                std::process::abort();
            }
        }
    }
    let teams = teams(count);
    std::thread::scope(|scope| {
        for team in &teams[1..] {
            scope.spawn(|| Session::serve(team, &settings()).unwrap());
        }
        let _dismissal = Dismissal(&teams[0]);
        lead(&teams[0])
    })
}

/// A folder whose syncs cost nothing, where the system has one.
pub fn quick_folder() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}
