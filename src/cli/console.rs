//! Standard output and error, and the settings that report to them.

use super::arguments::{Engine, ResourceOptions};
use super::progress::{Meter, bytes};
use super::{Ending, Failure};
use anstyle::AnsiColor;
#[cfg(unix)]
use signal_hook::consts::{SIGTERM, SIGUSR1};
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use trellis::{EngineChoice, Event, LineTime, Settings, Statistics, Style};

/// How many of the costliest lines `--stats` shows.
const LISTED_LINES: usize = 8;

#[derive(Default)]
pub struct Console {
    pub meter: Meter,
}

impl Console {
    pub fn style(&self, full: bool) -> Style {
        let colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
        let width = (std::io::stdout().is_terminal() && !full)
            .then(|| terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into()));
        Style { colour, width }
    }

    /// Writes a line, in which no character can command the terminal.
    pub fn say(&self, text: &str) -> Ending {
        self.prompt(&format!("{text}\n"))
    }

    /// The same without a line break.
    pub fn prompt(&self, text: &str) -> Ending {
        self.write(&[&harmless(text)])
    }

    /// Writes a line that the library has made safe, and may have coloured.
    pub fn show(&self, text: &str) -> Ending {
        self.write(&[text, "\n"])
    }

    /// Writes a file's text just as it is, unless that would be to a terminal.
    pub fn pass_on(&self, text: &str) -> Ending {
        if std::io::stdout().is_terminal() { self.prompt(text) } else { self.write(&[text]) }
    }

    /// Writes text that the library has made safe, just as it is.
    pub fn write(&self, pieces: &[impl AsRef<str>]) -> Ending {
        let written = self.meter.aside(|| {
            let mut output = std::io::stdout().lock();
            pieces.iter().try_for_each(|piece| output.write_all(piece.as_ref().as_bytes()))?;
            output.flush()
        });
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Failure::READER_GONE,
            _ => Failure::usage(format!("can't write the output: {error}")),
        })
    }

    /// For a command whose status is a verdict: it goes on to the end though nobody reads.
    pub fn say_if_heard(&self, text: &str) -> Ending {
        self.say(text).or_else(|failure| if failure.status == 0 { Ok(()) } else { Err(failure) })
    }

    pub fn complain(&self, message: &str) {
        let coloured = |line: &str| {
            let label = [("error", AnsiColor::Red), ("warning", AnsiColor::Yellow)]
                .into_iter()
                .find(|(label, _)| line.starts_with(label));
            label.map_or(line.to_owned(), |(label, colour)| {
                format!("{style}{label}{style:#}{}", &line[label.len()..], style = colour.on_default().bold())
            })
        };
        self.meter.aside(|| {
            harmless(message).lines().for_each(|line| _ = writeln!(anstream::stderr(), "{}", coloured(line)))
        });
    }

    /// With no limit on time, and nobody listening.
    pub fn silent_settings<'a>(resources: &ResourceOptions) -> Settings<'a> {
        let mut settings = Settings::new().engine(match resources.engine {
            Engine::Auto => EngineChoice::Auto,
            Engine::Native => EngineChoice::Native,
            Engine::Reference => EngineChoice::Reference,
        });
        settings = resources.threads.into_iter().fold(settings, |settings, threads| settings.threads(threads.into()));
        resources.memory.into_iter().fold(settings, Settings::memory_limit)
    }

    pub fn settings(&self, resources: &ResourceOptions, listen: Listen) -> Settings<'_> {
        let settings = resources.time.into_iter().fold(Console::silent_settings(resources), Settings::time_per_call);
        let is_quiet = resources.quiet;
        if !is_quiet {
            self.meter.start();
        }
        let warned = std::cell::RefCell::new(std::collections::HashSet::new());
        settings.on_event(move |event| match event {
            Event::Progress(progress) => self.meter.update(Some(progress.clone())),
            // A table's rows would each repeat a warning.
            Event::Warning(warning)
                if listen != Listen::ProgressOnly
                    && warned.borrow_mut().insert(warning.lines().next().map(str::to_owned)) =>
            {
                self.complain(warning)
            }
            Event::Notice(notice) if !is_quiet => self.complain(notice),
            Event::Trace(line) if listen != Listen::ProgressOnly => self.complain(line),
            Event::Finished(statistics) if listen == Listen::Everything => self.complain(&describe(statistics)),
            Event::TimeSpent(lines) if listen == Listen::Everything => self.complain(&describe_time(lines)),
            _ => self.meter.update(None),
        })
    }

    /// Lets Ctrl-C stop the run with a report of what is known. A second one ends it at once.
    /// If there is work to save, a request to terminate does the same, as a batch system sends one before it kills.
    /// So does SIGUSR1, which `mpirun` passes on and then waits.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has those signals"))]
    pub fn interrupt_with_report(&self, settings: &Settings, saves_work: bool) {
        #[cfg(unix)]
        if saves_work && let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGTERM, SIGUSR1]) {
            let canceller = settings.canceller();
            _ = std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| canceller.cancel()));
        }
        let canceller = settings.canceller();
        let interrupted = AtomicBool::new(false);
        let handled = ctrlc::set_handler(move || {
            if interrupted.swap(true, Ordering::Relaxed) {
                std::process::exit(3);
            }
            canceller.cancel();
        });
        if let Err(error) = handled {
            self.complain(&format!("warning: Ctrl-C will end the run without a report: {error}"));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Listen {
    ProgressOnly,
    Warnings,
    Everything,
}

/// Escapes the control characters other than tabs and line breaks.
pub fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\t' | '\n') {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

fn describe(statistics: &Statistics) -> String {
    let Statistics { model, layers, states, elapsed, memory, compilations, batches_given_up, .. } = statistics;
    let given_up = format!("batches that native code gave up: {batches_given_up}");
    let sizes: Vec<String> = layers.iter().map(usize::to_string).collect();
    let moved = match [statistics.bytes_written, statistics.bytes_read, statistics.bytes_sent] {
        [0, 0, 0] => String::new(),
        moved => {
            let [written, read, sent] = moved.map(bytes);
            format!("\n  this process wrote {written} to disk, read {read}, and sent {sent}")
        }
    };
    let abandoned = statistics.abandoned.iter().map(|own| format!("  abandoned: {}, as {}\n", own.what, own.reason));
    let methods = format!("{}  method: {}, as {}", abandoned.collect::<String>(), statistics.method, statistics.reason);
    format!(
        "stats: {model}: {states} states in {:.3} s, peak memory {}, {compilations} routines compiled so far\n{methods}\n  states per layer: {}\n  {given_up}{moved}",
        elapsed.as_secs_f64(),
        bytes(*memory),
        sizes.join(" ")
    )
}

fn describe_time(lines: &[LineTime]) -> String {
    let mut text = "stats: the lines that took the most time".to_owned();
    for LineTime { file, line, text: source, time, .. } in lines.iter().take(LISTED_LINES) {
        let start: String = source.chars().take(70).collect();
        text += &format!("\n  {:7.2} s  {file}:{line}  {start}", time.as_secs_f64());
    }
    text
}
