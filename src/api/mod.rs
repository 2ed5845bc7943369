//! The public interface. Everything else in the library is private.

mod answer;
mod files;
mod play;
mod problem;
mod settings;
mod solver;
mod testing;

pub use answer::Answer;
pub use files::examples;
pub use play::Play;
pub use problem::Problem;
pub use settings::{Canceller, Settings};
pub use solver::Solver;
pub use testing::TestResult;

use crate::base::diagnostic::{ErrorKind, Fault, plural};
use crate::base::limits;
use crate::base::source::Sources;

/// The most errors of one file that are written out.
const LISTED_ERRORS: usize = 100;

/// What went wrong, written for the user, with the source line where there is one.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    text: String,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    fn new(fault: Fault, sources: &Sources) -> Error {
        Error::all(&[fault], sources)
    }

    fn all(faults: &[Fault], sources: &Sources) -> Error {
        let listed = faults.iter().take(LISTED_ERRORS).map(|fault| fault.render(sources, false));
        let rest =
            faults.len().checked_sub(LISTED_ERRORS + 1).map(|rest| format!("and {}", plural(rest + 1, "more error")));
        Error {
            kind: faults.first().map_or(ErrorKind::Problem, |fault| fault.kind),
            text: listed.chain(rest).collect::<Vec<_>>().join("\n\n"),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl std::error::Error for Error {}

/// Runs `work` on as large a stack as the system grants, so that recursion can go deep.
fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    if stacker::remaining_stack().is_some_and(|left| left > limits::STACK_RESERVE * 3 / 2) {
        return work();
    }
    // Asking for twice the size first leaves room for the heap.
    let granted = |&bytes: &usize| {
        bytes as u64 <= crate::base::watch::address_space_share()
            && std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes * 2).is_ok()
    };
    let mut sizes = std::iter::successors(Some(limits::STACK_BYTES), |bytes| Some(bytes / 2))
        .take_while(|&bytes| bytes >= limits::STACK_RESERVE * 2);
    stacker::grow(sizes.find(granted).unwrap_or(limits::STACK_RESERVE * 2), work)
}
