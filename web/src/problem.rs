//! A problem as the page has it, with what has been typed for its parameters.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::PathBuf;
use trellis::unstable::{Draft, Given};
use trellis::{Error, Session, Settings};

#[derive(Deserialize)]
pub struct Problem {
    name: String,
    pub text: String,
    parameters: Vec<Setting>,
    /// If it is not blank, it is asked in the place of the file's `ask`s.
    pub expression: String,
}

#[derive(Deserialize)]
struct Setting {
    name: String,
    text: String,
    file: Option<String>,
}

impl Problem {
    pub fn draft(&self) -> Draft {
        let path = PathBuf::from(format!("{}.problem", self.name));
        Draft { texts: BTreeMap::from([(path.clone(), self.text.as_str().into())]), path }
    }

    pub fn given(&self) -> Vec<Given> {
        let given = |Setting { name, text, file }: &Setting| Given {
            name: name.clone(),
            text: text.clone(),
            file: file.clone(),
        };
        self.parameters.iter().map(given).collect()
    }

    /// What was typed for a parameter that the text no longer has is kept by the page, but not shown, so it is left out.
    pub fn session(&self, settings: &Settings) -> Result<Session, Error> {
        let mut session = self.draft().session(settings)?;
        for Given { name, text, file } in self.given() {
            match file {
                _ if !session.parameters().contains(&name) => {}
                Some(file) => session.set_from_file(&name, &file, Cursor::new(text), settings)?,
                None => session.set_from_text(&name, &text, settings)?,
            }
        }
        Ok(session)
    }
}
