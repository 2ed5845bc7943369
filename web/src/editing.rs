//! What the editor and the form ask of a draft. Places in a text are counted in UTF-16, as the page counts them.

use crate::problem::Problem;
use serde_json::{Value, json};
use std::ops::Range;
use trellis::Error;
use trellis::unstable::{Candidate, Draft, Mistake, Parameter};

/// For each unit of UTF-16, and for the end, the first byte of its character.
struct Places(Vec<usize>);

impl Places {
    fn of(text: &str) -> Places {
        let units = text.char_indices().flat_map(|(byte, character)| std::iter::repeat_n(byte, character.len_utf16()));
        Places(units.chain([text.len()]).collect())
    }

    fn byte(&self, unit: usize) -> usize {
        self.0[unit.min(self.0.len() - 1)]
    }

    fn marked(&self, bytes: &Range<usize>, text: &str) -> Value {
        let [from, to] = [bytes.start, bytes.end].map(|byte| self.0.partition_point(|&own| own < byte));
        json!({"from": from, "to": to, "text": text})
    }
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<Value, Error> {
    Ok(Draft::decode(name.as_ref(), bytes)?.text().into())
}

pub fn colours(problem: &Problem) -> Value {
    let places = Places::of(&problem.text);
    problem.draft().colours().iter().map(|(bytes, colour)| places.marked(bytes, colour)).collect()
}

pub fn mistakes(problem: &Problem) -> Result<Value, Error> {
    let places = Places::of(&problem.text);
    Ok(problem.draft().mistakes()?.iter().map(|Mistake { bytes, message }| places.marked(bytes, message)).collect())
}

pub fn describe(problem: &Problem, at: usize) -> Result<Value, Error> {
    let places = Places::of(&problem.text);
    Ok(problem.draft().describe(places.byte(at))?.map(|(bytes, markdown)| places.marked(&bytes, &markdown)).into())
}

pub fn complete(problem: &Problem, at: usize) -> Result<Value, Error> {
    let candidate = |Candidate { name, sort, detail, documentation }| json!({"name": name, "sort": format!("{sort:?}"), "detail": detail, "documentation": documentation});
    Ok(problem.draft().candidates(Places::of(&problem.text).byte(at))?.into_iter().map(candidate).collect())
}

pub fn form(problem: &Problem, finds_defaults: bool) -> Result<Value, Error> {
    let parameter = |Parameter { name, type_name, doc, default, choices, is_text, lines, mistake }| {
        json!({
            "name": name, "type": type_name, "doc": doc, "default": default,
            "choices": choices, "isText": is_text, "lines": lines, "mistake": mistake,
        })
    };
    let parameters = problem.draft().parameters(problem.given(), finds_defaults)?;
    Ok(parameters.map(|all| all.into_iter().map(parameter).collect::<Value>()).into())
}
