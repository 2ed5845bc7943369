//! Opening a named pipe waits for its other end, which may never come. So the thread that heeds the limits opens none.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use trellis::Settings;

/// The time between two looks at the limits, which is also what a reader gets to take the output of a stopped run.
const PATIENCE: Duration = Duration::from_millis(300);

/// A file that is opened by the thread that first reads it.
pub enum LazyFile {
    Closed(PathBuf),
    Open(File),
}

impl Read for LazyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self {
                LazyFile::Closed(path) => *self = LazyFile::Open(File::open(path)?),
                LazyFile::Open(file) => return file.read(buffer),
            }
        }
    }
}

/// Writes on a thread of its own. Gives `None` if that is still at it after the time limit or Ctrl-C.
pub fn unless_stopped(
    settings: &Settings,
    write: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> Option<io::Result<()>> {
    let (sender, ending) = mpsc::channel();
    if let Err(error) = std::thread::Builder::new().spawn(move || sender.send(write())) {
        return Some(Err(error));
    }
    loop {
        match ending.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) if !settings.is_over() => {}
            ended => return ended.ok(),
        }
    }
}
