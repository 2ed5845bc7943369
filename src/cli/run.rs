//! `trellis run`.

use super::arguments::{Run, Scale};
use super::console::{Console, Listen};
use super::files::load;
use super::output::Output;
use super::{Ending, Failure, each, json};
use std::collections::HashSet;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use trellis::unstable::{Team, Technique};
use trellis::{Disk, ErrorKind, Format, Session, Settings, Style};

pub fn settings<'c>(options: &Run, console: &'c Console) -> Settings<'c> {
    let listen = if options.stats { Listen::Everything } else { Listen::Warnings };
    options.resources.time.into_iter().fold(console.settings(&options.resources, listen), Settings::time_limit)
}

/// With a `team`, this is its leader.
pub fn run(options: &Run, settings: &Settings, team: Option<&Arc<Team>>, console: &Console) -> Ending {
    console.interrupt_with_report(settings, options.scale.disk.is_some());
    options.without.into_iter().for_each(Technique::turn_off);
    let mut session = load(&options.input, settings)?;
    if let Some(team) = team {
        session.lead(team, settings)?;
    }
    let ending = names(&mut session, options, settings).and_then(|names| {
        if let Some(disk) = disk(&options.scale) {
            session.use_disk(disk, settings)?;
        }
        match &options.each {
            Some((parameter, values)) => {
                each::table(&mut session, parameter, values, &names, options, settings, console)
            }
            None => Report::prepare(&session, options, settings)?.make(&names, console),
        }
    });
    if options.techniques {
        let usage = session.usage()?;
        let used: Vec<_> = Technique::ALL.iter().filter(|&&technique| usage.count(technique) > 0).collect();
        console.say(&format!("{used:?}"))?;
    }
    // The process is about to end, which frees the memory far faster.
    std::mem::forget(session);
    ending
}

fn disk(scale: &Scale) -> Option<Disk> {
    let disk = scale.disk_limit.into_iter().fold(Disk::new(scale.disk.clone()?), Disk::limit);
    Some(scale.checkpoint_every.into_iter().fold(disk, Disk::checkpoint_every))
}

/// The values to print, each once.
fn names(session: &mut Session, options: &Run, settings: &Settings) -> Ending<Vec<String>> {
    let mut names = options.names.clone();
    for expression in &options.eval {
        names.push(session.define(expression, settings)?);
    }
    names.iter().try_for_each(|name| session.check_name(name, settings))?;
    if names.is_empty() {
        names = session.asks().to_vec();
    }
    if names.is_empty() {
        return Err(Failure::usage(
            "this file has no `ask`\n  = help: add `ask name = value`, name a value after the file, or use `--eval`",
        ));
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    Ok(names)
}

fn for_the_page(name: &str, error: trellis::Error) -> Failure {
    let failure = Failure::from(error);
    Failure {
        message: format!("{}\n  = note: `{name}` was wanted for the page of `--html`", failure.message),
        ..failure
    }
}

/// The answers so far, in each form that is wanted. Those that are known are given even if a later
/// one fails, so each is written out as it comes, while there is still time and memory for that.
struct Report<'a> {
    session: &'a Session,
    options: &'a Run,
    settings: &'a Settings<'a>,
    page: Option<Output>,
    picture: Option<Output>,
    /// The page's parameters, and the error of one that has no value.
    rows: Vec<String>,
    missing_row: Option<Failure>,
    sections: Vec<String>,
    answered: usize,
    json: Vec<Vec<String>>,
    svg: String,
}

impl<'a> Report<'a> {
    fn prepare(session: &'a Session, options: &'a Run, settings: &'a Settings) -> Ending<Self> {
        let inputs: Vec<&Path> = session.files().chain(options.input.data_files()).collect();
        let output = |path: &Option<PathBuf>| path.as_ref().map(|path| Output::prepare(path, &inputs)).transpose();
        let page = output(&options.html)?;
        let picture = output(&options.svg)?;
        if page.as_ref().zip(picture.as_ref()).is_some_and(|(page, picture)| page.is_same_file(picture)) {
            return Err(Failure::usage("`--html` and `--svg` name the same file"));
        }
        Ok(Report {
            session,
            options,
            settings,
            page,
            picture,
            rows: Vec::new(),
            missing_row: None,
            sections: Vec::new(),
            answered: 0,
            json: Vec::new(),
            svg: String::new(),
        })
    }

    fn make(mut self, names: &[String], console: &Console) -> Ending {
        if self.page.is_some() {
            self.add_parameters()?;
        }
        let ending = names.iter().try_for_each(|name| self.add(name, console));
        if self.answered == 0 {
            return ending;
        }
        let saved = self.save(ending.as_ref().err());
        let printed = match self.options.json {
            true => console.write(&json::object(names.iter().map(String::as_str).zip(self.json))),
            false => Ok(()),
        };
        ending.and(saved).and(printed).and(self.missing_row.map_or(Ok(()), Err))
    }

    /// A mistake in a default may not matter to the answers, so they are still sought.
    fn add_parameters(&mut self) -> Ending {
        let Report { session, settings, .. } = *self;
        for name in session.parameters() {
            match session.ask(name, settings).and_then(|value| session.write(&value, Format::PageRow, settings)) {
                Ok(row) => self.rows.push(row),
                Err(error) if error.kind() == ErrorKind::Limit => return Err(for_the_page(name, error)),
                Err(error) => _ = self.missing_row.get_or_insert(for_the_page(name, error)),
            }
        }
        Ok(())
    }

    /// A launcher passes the output on through a terminal of its own, though it may be bound for a file.
    fn style(&self, console: &Console) -> Style {
        if self.options.scale.mpi { Style::default() } else { console.style(self.options.full) }
    }

    fn add(&mut self, name: &str, console: &Console) -> Ending {
        let answer = self.session.ask(name, self.settings)?;
        let write = |format: Format| self.session.write(&answer, format, self.settings);
        if self.picture.is_some() && self.svg.is_empty() {
            self.svg = write(Format::Svg)?;
        }
        if self.options.json {
            self.json.push(vec![write(Format::Json)?]);
        } else if let Err(failure) = console.show(&write(Format::Text(self.style(console)))?) {
            // Files that were asked for are still wanted when nobody reads the output.
            if failure.status != 0 || (self.page.is_none() && self.picture.is_none()) {
                return Err(failure);
            }
        }
        self.answered += 1;
        if self.page.is_some() {
            self.sections.push(write(Format::PageSection).map_err(|error| for_the_page(name, error))?);
        }
        Ok(())
    }

    fn save(&mut self, failure: Option<&Failure>) -> Ending {
        if let Some(page) = &self.page {
            let title = self.options.input.file.file_stem().map_or("".into(), |stem| stem.to_string_lossy());
            let failure = failure.or(self.missing_row.as_ref()).map(|failure| failure.message.as_str());
            let [start, middle, end] = self.session.page_frame(&title, failure);
            let parts = [vec![start], take(&mut self.rows), vec![middle], take(&mut self.sections), vec![end]];
            page.save(parts.into_iter().flatten().collect(), self.settings)?;
        }
        match &self.picture {
            Some(_) if self.svg.is_empty() => Err(Failure::usage(
                "none of these values has a picture\n  = help: `--svg` draws a table of numbers, a grid, a strategy, or a map or list of amounts, of up to 20,000 parts",
            )),
            Some(picture) => picture.save(vec![take(&mut self.svg)], self.settings),
            None => Ok(()),
        }
    }
}
