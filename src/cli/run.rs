//! `trellis run`.

use super::arguments::Run;
use super::console::{Console, Listen};
use super::{Ending, Failure, each, load};
use std::path::Path;
use trellis::{Answer, Solver};

pub fn run(options: &Run, console: &Console) -> Ending {
    let mut problem = load(&options.input)?;
    let mut names = options.names.clone();
    for expression in &options.eval {
        names.push(problem.define(expression)?);
    }
    names.iter().try_for_each(|name| problem.check_name(name))?;
    if names.is_empty() {
        names = problem.asks();
    }
    if names.is_empty() {
        return Err(Failure::usage(
            "this file has no `ask`\n  = help: add `ask name = value`, name a value after the file, or use `--eval`",
        ));
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let settings =
        console.settings(&options.resources, if options.stats { Listen::Everything } else { Listen::Warnings }, true);
    match &options.each {
        Some((parameter, values)) => each::table(&mut problem, parameter, values, &names, options, &settings, console),
        None => problem.solve(&settings, |solver| answer(solver, &names, options, console))?,
    }
}

/// Prints each answer as it comes. Those that are known are given even if a later one fails.
fn answer(solver: &Solver, names: &[String], options: &Run, console: &Console) -> Ending {
    let (mut answers, style) = (Vec::new(), console.style(options.full));
    let ending = names.iter().try_for_each(|name| {
        answers.push(solver.ask(name)?);
        if options.json { Ok(()) } else { console.say(&answers[answers.len() - 1].to_text(style)) }
    });
    if answers.is_empty() {
        return ending;
    }
    if options.json {
        console.say(&json_object(answers.iter().map(|answer| (answer.name(), answer.to_json()))))?;
    }
    if let Some(path) = &options.html {
        save(path, &solver.page(&options.input.file.file_stem().unwrap_or_default().to_string_lossy(), &answers))?;
    }
    match options.svg.as_ref().map(|path| (path, answers.iter().find_map(Answer::to_svg))) {
        Some((path, Some(picture))) => save(path, &picture).and(ending),
        Some((_, None)) => ending.and(Err(Failure::usage(
            "none of these values has a picture\n  = help: `--svg` draws a table of numbers, a grid, a strategy, or a map or list of amounts, of up to 20,000 parts",
        ))),
        None => ending,
    }
}

pub fn json_object<'a>(entries: impl Iterator<Item = (&'a str, String)>) -> String {
    let entries: Vec<String> =
        entries.map(|(name, json)| format!("{}:{json}", serde_json::Value::from(name))).collect();
    format!("{{{}}}", entries.join(","))
}

fn save(path: &Path, text: &str) -> Ending {
    std::fs::write(path, text).map_err(|error| Failure::usage(format!("can't write {}: {error}", path.display())))
}
