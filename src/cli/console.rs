//! Standard output and error, and the settings that report to them.

use super::arguments::{Engine, Resources};
use super::progress::{Meter, bytes};
use super::{Ending, Failure};
use anstyle::AnsiColor;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use trellis::{EngineChoice, Event, Settings, Statistics, Style};

/// How long an interrupted run gets to report before the process ends anyway.
const GRACE: Duration = Duration::from_secs(3);

pub struct Console {
    pub meter: Meter,
}

impl Console {
    pub fn new() -> Console {
        Console { meter: Meter::default() }
    }

    pub fn style(&self, full: bool) -> Style {
        let mut style = Style::default();
        style.colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
        style.width = (std::io::stdout().is_terminal() && !full)
            .then(|| terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into()));
        style
    }

    pub fn say(&self, text: &str) -> Ending {
        self.write(&format!("{text}\n"))
    }

    /// A reader that has gone away is no error: the command just ends.
    pub fn write(&self, text: &str) -> Ending {
        let written = self.meter.aside(|| {
            let mut output = std::io::stdout().lock();
            output.write_all(text.as_bytes()).and_then(|()| output.flush())
        });
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Failure { status: 0, message: String::new() },
            _ => Failure::usage(format!("can't write the output: {error}")),
        })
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
        self.meter.aside(|| message.lines().for_each(|line| _ = writeln!(anstream::stderr(), "{}", coloured(line))));
    }

    /// With `interruptible`, Ctrl-C stops the run and leaves time to print what is known.
    pub fn settings(&self, resources: &Resources, listen: Listen, interruptible: bool) -> Settings<'_> {
        let mut settings = Settings::new().engine(match resources.engine {
            Engine::Auto => EngineChoice::Auto,
            Engine::Native => EngineChoice::Native,
            Engine::Reference => EngineChoice::Reference,
        });
        settings = resources.threads.into_iter().fold(settings, |settings, threads| settings.threads(threads.into()));
        settings = resources.memory.into_iter().fold(settings, Settings::memory_limit);
        settings = resources.time.into_iter().fold(settings, Settings::time_limit);
        if interruptible {
            let (canceller, interrupted) = (settings.canceller(), AtomicBool::new(false));
            _ = ctrlc::set_handler(move || {
                canceller.cancel();
                let wait = if interrupted.swap(true, Ordering::Relaxed) { Duration::ZERO } else { GRACE };
                std::thread::spawn(move || give_up_after(wait, "the run was interrupted"));
            });
        }
        // One operation on a huge number can't be stopped from within.
        if let Some(time) = resources.time {
            std::thread::spawn(move || give_up_after(time.saturating_add(GRACE), "the time limit was reached"));
        }
        if !resources.quiet {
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
            Event::Finished(statistics) if listen == Listen::Everything => self.complain(&describe(statistics)),
            _ => self.meter.update(None),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Listen {
    ProgressOnly,
    Warnings,
    Everything,
}

fn give_up_after(wait: Duration, reason: &str) {
    std::thread::sleep(wait);
    _ = writeln!(std::io::stderr(), "error: {reason}");
    std::process::exit(3);
}

fn describe(statistics: &Statistics) -> String {
    let Statistics { model, layers, states, elapsed, memory, compilations, .. } = statistics;
    let sizes: Vec<String> = layers.iter().map(usize::to_string).collect();
    format!(
        "stats: {model}: {states} states in {:.3} s, peak memory {}, {compilations} routines compiled so far\n  states per layer: {}",
        elapsed.as_secs_f64(),
        bytes(*memory),
        sizes.join(" ")
    )
}
