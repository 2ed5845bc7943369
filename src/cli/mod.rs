//! Arguments, files, printing and exit statuses.

mod arguments;
#[cfg(feature = "mpi")]
mod cluster;
mod console;
mod each;
mod files;
mod fmt;
mod json;
mod lsp;
mod output;
mod pipes;
mod play;
mod progress;
mod run;
mod test;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use console::Console;
use files::{load, problem_files};
use std::ffi::OsString;
use std::path::PathBuf;
use trellis::{ErrorKind, Session, Settings};

/// Why a command ends early. The message may be empty, if all has been said.
pub struct Failure {
    status: u8,
    message: String,
}

type Ending<T = ()> = Result<T, Failure>;

impl Failure {
    /// A reader that has gone away is no error: the command just ends.
    const READER_GONE: Failure = Failure { status: 0, message: String::new() };

    fn usage(message: impl std::fmt::Display) -> Failure {
        Failure { status: 2, message: format!("error: {message}") }
    }

    fn unreadable(what: impl std::fmt::Display, error: std::io::Error) -> Failure {
        Failure::usage(format!("can't read {what}: {error}"))
    }
}

/// The ending of a command that has said all it has to.
fn with_status(status: u8) -> Ending {
    if status == 0 { Ok(()) } else { Err(Failure { status, message: String::new() }) }
}

impl From<trellis::Error> for Failure {
    fn from(error: trellis::Error) -> Failure {
        let status = match error.kind() {
            ErrorKind::Input => 2,
            ErrorKind::Limit => 3,
            _ => 1,
        };
        Failure { status, message: error.to_string() }
    }
}

/// Gives the exit status. The first argument is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let console = Console::default();
    // With a handler, a write past `ulimit -f` is an error that can be reported, and doesn't kill the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let ending = match Arguments::parse_from(arguments).command {
        #[cfg(feature = "mpi")]
        Command::Run(options) if options.scale.mpi => cluster::run(&options, &console),
        #[cfg(not(feature = "mpi"))]
        Command::Run(options) if options.scale.mpi => Err(Failure::usage(
            "this build has no MPI\n  = help: install an MPI library and libclang, and build with `--features mpi`",
        )),
        Command::Run(options) => run::run(&options, &run::settings(&options, &console), None, &console),
        Command::Test { paths, slow, resources } => test::test(&paths, slow, &resources, &console),
        Command::Fmt { paths, check } => fmt::fmt(&paths, check, &console),
        Command::Lsp { .. } => lsp::serve(),
        Command::Check { files } => check(&files, &console),
        Command::Explain { input, model: Some(model), .. } => {
            let settings = Settings::new();
            load(&input, &settings).and_then(|mut session| {
                let name = session.define(&model, &settings)?;
                console.say(&session.explain_model(&name, &settings)?)
            })
        }
        Command::Explain { input, code, .. } => {
            let settings = Settings::new();
            let explain = if code { Session::explain_with_code } else { Session::explain };
            load(&input, &settings).and_then(|session| console.say(&explain(&session, &settings)?))
        }
        Command::Example { name } => example(name.as_deref(), &console),
        Command::Play(options) => play::play(&options, &console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "trellis", &mut script);
            console.say(String::from_utf8_lossy(&script).trim_end())
        }
    };
    let Err(failure) = ending else { return 0 };
    console.complain(&failure.message);
    failure.status
}

fn check(files: &[PathBuf], console: &Console) -> Ending {
    let mut status = 0;
    let settings = Settings::new().on_event(|event| {
        if let trellis::Event::Warning(warning) = event {
            console.complain(warning);
        }
    });
    for file in problem_files(files)? {
        match Session::load(&file, &settings).map_err(Failure::from) {
            Ok(_) => console.say_if_heard(&format!("{}: ok", file.display()))?,
            Err(failure) => {
                console.complain(&failure.message);
                status = status.max(failure.status);
            }
        }
    }
    with_status(status)
}

fn example(name: Option<&str>, console: &Console) -> Ending {
    let examples = trellis::examples();
    let Some(name) = name.map(|name| name.trim_end_matches(".problem")) else {
        let width = examples.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        return examples
            .iter()
            .try_for_each(|(name, text)| console.say(&format!("{name:width$}  {}", first_sentence(text))));
    };
    match examples.iter().min_by_key(|(known, _)| strsim::damerau_levenshtein(known, name)) {
        Some((known, text)) if *known == name => console.say(text.trim_end()),
        nearest => {
            let nearest = nearest.map_or("", |(known, _)| known);
            Err(Failure::usage(format!(
                "there is no example `{name}`\n  = help: the nearest is `{nearest}`; `trellis example` lists them all"
            )))
        }
    }
}

fn first_sentence(text: &str) -> String {
    let description: Vec<&str> = text.lines().map_while(|line| line.strip_prefix("## ")).collect();
    let description = description.join(" ") + " ";
    let first_end = [". ", "? "].iter().filter_map(|end| description.find(end)).min();
    let length = first_end.map_or(description.len() - 1, |end| end + 1);
    description[..length].to_owned()
}
