//! Runs a problem as `trellis run` does, and posts each answer as it comes.

use crate::post;
use crate::problem::Problem;
use serde_json::{Value, json};
use trellis::{Error, Event, Format, Progress, Settings, Style};

fn tell(event: &Event) {
    match event {
        Event::Progress(Progress { step, steps, states_so_far, best, .. }) => post(json!({"progress": {
            "step": step,
            "steps": steps.map(|steps| steps as f64),
            "states": states_so_far,
            "best": best.map(|best| best.to_string()),
        }})),
        Event::Warning(text) | Event::Notice(text) | Event::Trace(text) => post(json!({"remark": text})),
        _ => {}
    }
}

pub fn settings(memory: u64) -> Settings<'static> {
    Settings::new().memory_limit(memory).on_event(tell)
}

/// Gives the number of answers.
pub fn run(problem: &Problem, memory: u64) -> Result<Value, Error> {
    let settings = settings(memory);
    let mut session = problem.session(&settings)?;
    let names = match problem.expression.trim() {
        "" => session.asks().to_vec(),
        expression => vec![session.define(expression, &settings)?],
    };
    for name in &names {
        post(json!({"asking": name}));
        let answer = session.ask(name, &settings)?;
        let write = |format: Format| session.write(&answer, format, &settings);
        post(json!({"answer": {
            "name": name,
            "doc": answer.doc(),
            "text": write(Format::Text(Style::default()))?,
            "json": write(Format::Json)?,
            "svg": write(Format::Svg)?,
            "isPicture": answer.is_picture(),
        }}));
    }
    Ok(names.len().into())
}
