//! For the project's own tests: one case of the random tests, as `tests/random/corpus.rs` writes it.

use serde::Deserialize;
use serde_json::{Value, json};
use trellis::unstable::{Technique, Tuning};
use trellis::{EngineChoice, Error, Session, Settings};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    text: String,
    is_tiny: bool,
    checked_edges: usize,
    is_native: bool,
}

impl Trial {
    /// Gives the answer or the error, and the techniques that were used.
    pub fn run(&self) -> Result<Value, Error> {
        let usual = if self.is_tiny { Tuning::TINY } else { Tuning::STANDARD };
        let engine = if self.is_native { EngineChoice::Native } else { EngineChoice::Auto };
        let settings = Settings::new().engine(engine).tuning(Tuning { checked_edges: self.checked_edges, ..usual });
        let session = Session::parse("random.problem", &self.text, &settings)?;
        let outcome =
            session.ask("answer", &settings).map_or_else(|error| error.to_string(), |answer| answer.to_string());
        let usage = session.usage()?;
        let used = Technique::ALL.iter().filter(|&&technique| usage.count(technique) > 0);
        Ok(json!({"outcome": outcome, "used": used.map(|technique| format!("{technique:?}")).collect::<Value>()}))
    }
}
