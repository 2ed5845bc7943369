//! All that a session has been given, from which its problem can be built again on another thread.

use crate::base::data::Data;
use crate::crew::Team;
use crate::disk::Folder;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub struct Recipe {
    pub path: PathBuf,
    /// The problem's text, and that of each file on disk that it uses.
    pub texts: BTreeMap<PathBuf, Arc<str>>,
    pub expressions: Vec<String>,
    pub inputs: Vec<Arc<Input>>,
    pub folder: Option<Arc<Folder>>,
    pub team: Option<Arc<Team>>,
}

/// What sets one parameter, or for `DataFile` several.
pub enum Input {
    Typed {
        name: String,
        text: String,
    },
    Data {
        name: String,
        data: Data,
    },
    File {
        name: String,
        file: String,
        bytes: Vec<u8>,
    },
    /// An object in JSON or TOML.
    DataFile {
        file: String,
        bytes: Vec<u8>,
    },
}

impl Input {
    fn parameter(&self) -> Option<&str> {
        match self {
            Input::Typed { name, .. } | Input::Data { name, .. } | Input::File { name, .. } => Some(name),
            Input::DataFile { .. } => None,
        }
    }
}

impl Recipe {
    pub fn new(path: PathBuf) -> Recipe {
        Recipe { path, texts: BTreeMap::new(), expressions: Vec::new(), inputs: Vec::new(), folder: None, team: None }
    }

    /// Forgets what the new input replaces.
    pub fn add(&mut self, input: Arc<Input>) {
        self.inputs.retain(|earlier| earlier.parameter().is_none() || earlier.parameter() != input.parameter());
        self.inputs.push(input);
    }
}
