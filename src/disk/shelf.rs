//! A file of blocks. One process adds to it, and nothing in it ever changes.
//!
//! It is opened for each use, as a long sweep keeps more of them than a process may have open.

use super::durable::close;
use super::folder::{BLOCKS, Folder};
use crate::base::diagnostic::{Fault, Outcome, bad_input};
use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub struct Shelf {
    folder: Arc<Folder>,
    pub name: String,
    length: AtomicU64,
    /// Each of this many processes is taken to write as much.
    writers: u64,
    /// Once a checkpoint may need it, it outlives this handle.
    is_kept: AtomicBool,
    /// The system tells of lost bytes only once, so a second sync would seem to succeed.
    is_spoilt: AtomicBool,
}

/// Keeps the latest file open.
#[derive(Default)]
pub struct ShelfReader<'a> {
    open: Option<(&'a str, File)>,
}

impl Shelf {
    /// The file is made when something is put in it.
    pub fn new(folder: &Arc<Folder>, writers: usize) -> Outcome<Arc<Shelf>> {
        Ok(Shelf::with(folder, folder.new_name(BLOCKS).map_err(|error| folder.trouble(&error))?, writers as u64, false))
    }

    /// One that a checkpoint names.
    pub fn kept(folder: &Arc<Folder>, name: &str) -> Arc<Shelf> {
        Shelf::with(folder, name.to_owned(), 0, true)
    }

    fn with(folder: &Arc<Folder>, name: String, writers: u64, is_kept: bool) -> Arc<Shelf> {
        let folder = folder.clone();
        Arc::new(Shelf { folder, name, length: 0.into(), writers, is_kept: is_kept.into(), is_spoilt: false.into() })
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join(&self.name)
    }

    /// Gives the offset of the first piece. After an error, no more may be added.
    pub fn append(&self, pieces: &[&[u8]]) -> Outcome<u64> {
        let bytes: u64 = pieces.iter().map(|piece| piece.len() as u64).sum();
        self.folder.make_room(bytes * self.writers)?;
        let offset = self.length.fetch_add(bytes, Relaxed);
        let opened = File::options().create(true).append(true).open(self.path());
        opened.and_then(|file| write_all(file, pieces)).map_err(|error| self.spoil(&error))?;
        self.folder.bytes_written.fetch_add(bytes, Relaxed);
        Ok(offset)
    }

    /// Makes it safe from a power cut, for a checkpoint to name.
    pub fn keep(&self) -> Outcome<()> {
        if !self.is_kept.load(Relaxed) {
            self.sync().map_err(|error| self.spoil(&error))?;
            self.is_kept.store(true, Relaxed);
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let file = File::options().append(true).open(self.path())?;
        file.sync_all()?;
        close(file)?;
        let is_whole = !self.is_spoilt.load(Relaxed) && self.path().metadata()?.len() == self.length.load(Relaxed);
        if is_whole { Ok(()) } else { Err(io::Error::other(format!("some of {} was lost", self.name))) }
    }

    fn spoil(&self, error: &io::Error) -> Fault {
        self.is_spoilt.store(true, Relaxed);
        self.folder.check_lock().err().unwrap_or_else(|| self.folder.trouble(error))
    }

    pub fn damaged(&self) -> Fault {
        self.with_advice(bad_input(format!("{} is damaged", self.path().display())))
    }

    fn with_advice(&self, error: Fault) -> Fault {
        let taken_over = self.folder.check_lock().err();
        taken_over.unwrap_or_else(|| error.help("delete this question's `.checkpoint` file to begin it again"))
    }
}

fn write_all(mut file: File, pieces: &[&[u8]]) -> io::Result<()> {
    let mut slices: Vec<IoSlice> = pieces.iter().map(|piece| IoSlice::new(piece)).collect();
    let mut rest = &mut slices[..];
    while !rest.is_empty() {
        match file.write_vectored(rest) {
            Ok(0) => return Err(ErrorKind::StorageFull.into()),
            Ok(written) => IoSlice::advance_slices(&mut rest, written),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    close(file)
}

impl Drop for Shelf {
    fn drop(&mut self) {
        let bytes = *self.length.get_mut() * self.writers;
        if bytes > 0 && !*self.is_kept.get_mut() {
            _ = std::fs::remove_file(self.path());
            self.folder.set_bytes_held(self.folder.bytes_held().saturating_sub(bytes));
        }
    }
}

impl<'a> ShelfReader<'a> {
    pub fn read(&mut self, shelf: &'a Shelf, offset: u64, bytes: &mut [u8]) -> Outcome<()> {
        shelf.folder.bytes_read.fetch_add(bytes.len() as u64, Relaxed);
        self.try_read(shelf, offset, bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => shelf.damaged(),
            _ => shelf.with_advice(bad_input(format!("can't read {}: {error}", shelf.path().display()))),
        })
    }

    fn try_read(&mut self, shelf: &'a Shelf, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = match self.open.take() {
            Some((name, file)) if name == shelf.name => file,
            _ => File::open(shelf.path())?,
        };
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytes)?;
        self.open = Some((&shelf.name, file));
        Ok(())
    }
}
