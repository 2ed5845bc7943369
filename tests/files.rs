//! One named test for each file: the problems in every mode, the bad programs, and the manual's snippets.

#[path = "common/team.rs"]
mod team;

use libtest_mimic::{Arguments, Failed, Trial};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;
use trellis::unstable::{Draft, Technique, Tuning};
use trellis::{Disk, EngineChoice, Event, Session, Settings};

const MODES: [(&str, EngineChoice, usize); 5] = [
    ("reference_1", EngineChoice::Reference, 1),
    ("reference_2", EngineChoice::Reference, 2),
    ("native_1", EngineChoice::Native, 1),
    ("native_2", EngineChoice::Native, 2),
    ("auto", EngineChoice::Auto, 2),
];

fn main() {
    let mut trials = Vec::new();
    for path in [files("problems", "problem"), files("tests/language", "problem")].concat() {
        let problem = stem(&path);
        let name = |mode: &str| format!("problem::{problem}::{mode}");
        for (mode, engine, threads) in MODES {
            let path = path.clone();
            trials.push(Trial::test(name(mode), move || {
                let settings = Settings::new().engine(engine).threads(threads);
                passes(&Session::load(path, &settings)?, &settings)
            }));
        }
        let own = path.clone();
        trials.push(Trial::test(name("in_layers"), move || passes_in_layers(&own)));
        trials.push(Trial::test(name("formatted"), move || keeps_its_layout(&path)));
    }
    for path in files("tests/errors", "problem") {
        trials.push(Trial::test(format!("error::{}", stem(&path)), move || complains(&path)));
    }
    for path in [files("docs", "md"), files(".", "md")].concat() {
        let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        for (block, number) in page.split("```problem\n").skip(1).zip(1..) {
            let block = block.to_owned();
            trials.push(Trial::test(format!("manual::{}::{number}", stem(&path)), move || snippet(&block)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    paths.sort();
    paths
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

fn passes(session: &Session, settings: &Settings) -> Result<(), Failed> {
    let mut outcomes = Vec::new();
    session.test(settings, false, |result| outcomes.extend(result.outcome));
    if outcomes.is_empty() {
        return Err("it has no quick test".into());
    }
    Ok(outcomes.into_iter().collect::<Result<(), _>>()?)
}

/// Sweeps, a search and a game, whose tests must come to layers.
const LAYERED: [&str; 5] = ["connect_four", "dominoes", "pancake_sorting", "rook_paths", "tsp"];

/// On a disk, on two processes with one, and on three without. Every question that gains by layers goes to them.
fn passes_in_layers(path: &Path) -> Result<(), Failed> {
    let tuning = Tuning { spread_layer: 1, saved_layer: 1, opened_words: 1024, block_words: 16, ..Tuning::STANDARD };
    let settings = || Settings::new().threads(1).tuning(tuning).time_per_call(Duration::from_secs(100));
    for processes in 1..=3 {
        let folder = team::quick_folder();
        team::in_team(processes, settings, |team| {
            let mut session = Session::load(path, &settings())?;
            session.lead(team, &settings())?;
            if processes < 3 {
                let interval = Duration::from_secs(if processes == 1 { 0 } else { 600 });
                session.use_disk(Disk::new(folder.path()).checkpoint_every(interval), &settings())?;
            }
            passes(&session, &settings())?;
            let proof = if processes == 1 { Technique::Checkpoint } else { Technique::Sent };
            assert!(session.usage()?.count(proof) > 0 || !LAYERED.contains(&&*stem(path)), "no layer was used");
            Ok::<(), Failed>(())
        })?;
    }
    Ok(())
}

/// Formatting keeps every comment, does nothing the second time, and undoes any change of the indents.
fn keeps_its_layout(path: &Path) -> Result<(), Failed> {
    let format = |text: &str| Draft::decode(path, text.as_bytes())?.formatted();
    let text = std::fs::read_to_string(path)?;
    let formatted = format(&text)?;
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(visible(&formatted), visible(&text));
    assert_eq!(format(&formatted)?, formatted);
    if !text.contains(r#"""""#) {
        let shifted: String = text
            .lines()
            .zip(0..)
            .map(|(line, place)| format!("{}{}\t\r\n", " ".repeat(place % 7), line.trim()))
            .collect();
        assert_eq!(format(&shifted)?, formatted);
    }
    Ok(())
}

/// What the user sees on standard error, which must not depend on the engine.
fn complains(path: &Path) -> Result<(), Failed> {
    let [reference, native] = [EngineChoice::Reference, EngineChoice::Native].map(|engine| {
        let messages = RefCell::new(Vec::new());
        let listen = |event: &Event| {
            if let Event::Warning(warning) = event {
                messages.borrow_mut().push(warning.clone());
            }
        };
        let settings = Settings::new().engine(engine).on_event(listen);
        let run = |session: Session| session.asks().iter().try_for_each(|name| session.ask(name, &settings).map(drop));
        let text = std::fs::read_to_string(path).unwrap();
        let error = Session::parse(path.file_name().unwrap(), &text, &settings).and_then(run).err();
        messages
            .take()
            .into_iter()
            .chain(error.map(|error| format!("{error}\n\n({:?})", error.kind())))
            .collect::<Vec<_>>()
            .join("\n\n")
    });
    assert!(!reference.is_empty(), "it gives no message");
    assert_eq!(native, reference);
    insta::with_settings!({snapshot_path => "errors", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(stem(path), reference);
    });
    Ok(())
}

/// A snippet's tests must pass, and a `text` block right after it must be what it prints.
fn snippet(block: &str) -> Result<(), Failed> {
    let (text, after) = block.split_once("```\n").unwrap();
    let settings = Settings::new();
    let session = Session::parse("snippet.problem", text, &settings)?;
    let answers = session.asks().iter().map(|name| session.ask(name, &settings)).collect::<Result<Vec<_>, _>>()?;
    match after.trim_start().strip_prefix("```text\n") {
        Some(shown) => {
            let printed: String = answers.iter().map(|answer| answer.to_text(Default::default()) + "\n").collect();
            assert_eq!(printed, shown.split("```").next().unwrap());
            Ok(())
        }
        None => passes(&session, &settings),
    }
}
