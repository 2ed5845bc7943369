//! What a folder holds, for people: a list of its answers and checkpoints, and copies of the files that they came from.
//! No run reads these.

use super::document::{self, Care, DRAFT, Digest};
use super::durable::close;
use super::folder::Folder;
use crate::base::source::Source;
use std::fs::File;
use std::io::{self, Write};

const INDEX: &str = "trellis.index";
/// Enough of a digest to tell a folder's texts apart.
const NAME_DIGITS: usize = 16;

/// The problem files and the parameters of a run.
pub struct Origin {
    /// The name of each file's copy, and its text.
    copies: Vec<(String, Source)>,
    /// All of it on one line.
    pub line: String,
}

impl Folder {
    /// The main file comes first. `parameters` are those that were set, each as `name = value`.
    pub fn origin(&self, files: &[Source], parameters: &[String]) -> Origin {
        let name = |file: &Source| self.name(&Digest::of([&*file.text]).0[..NAME_DIGITS], "source");
        let copies: Vec<_> = files.iter().map(|file| (name(file), file.clone())).collect();
        let files: Vec<_> = copies.iter().map(|(copy, file)| format!("{} (copied to {copy})", file.name)).collect();
        let mut line = files.join(" and ");
        if !parameters.is_empty() {
            line += &format!(" with {}", parameters.join(", "));
        }
        Origin { copies, line }
    }

    /// Says what the files with this key are about.
    pub fn list(&self, key: &str, subject: &str, origin: &Origin) -> io::Result<()> {
        for (name, file) in &origin.copies {
            let path = self.path().join(name);
            if !path.exists() {
                document::replace(
                    &path,
                    &self.path().join(self.new_name(DRAFT)?),
                    &[file.text.as_bytes()],
                    Care::Synced,
                )?;
            }
        }
        let mut index = File::options().create(true).append(true).open(self.path().join(INDEX))?;
        index.write_all(format!("{key}: {subject}, from {}\n", origin.line).as_bytes())?;
        close(index)
    }
}
