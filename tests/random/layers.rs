//! Puts a question with a disk, on a team, or both, and stops and resumes it on the way.

use crate::expressions::Generator;
use crate::team::{in_team, quick_folder};
use std::path::Path;
use std::time::Duration;
use trellis::unstable::{Tuning, Usage};
use trellis::{Disk, Error, ErrorKind, Session, Settings};

/// One run of a command.
struct Sitting {
    processes: usize,
    threads: usize,
    tuning: Tuning,
    checkpoint_every: Duration,
    /// A small one stops the run at some step, as a full disk does.
    disk_limit: u64,
}

impl Sitting {
    fn random(generator: &mut Generator, disk_limit: u64) -> Sitting {
        Sitting {
            processes: 1 + generator.below(3),
            threads: 1 + generator.below(2),
            tuning: Tuning {
                opened_words: generator.pick(&[4, 16, 200]),
                deriving: crate::rules::deriving(generator),
                ..Tuning::TINY
            },
            checkpoint_every: Duration::from_secs(generator.pick(&[0, 600])),
            disk_limit,
        }
    }

    fn ask(&self, text: &str, folder: Option<&Path>, usage: &Usage) -> Result<String, Error> {
        let settings = || Settings::new().threads(self.threads).tuning(self.tuning);
        in_team(self.processes, settings, |team| {
            let mut session = Session::parse("random.problem", text, &settings())?;
            session.lead(team, &settings())?;
            if let Some(folder) = folder {
                let disk = Disk::new(folder).limit(self.disk_limit).checkpoint_every(self.checkpoint_every);
                session.use_disk(disk, &settings())?;
            }
            let answer = session.ask("answer", &settings()).map(|answer| answer.to_string());
            usage.include(&*session.usage()?);
            answer
        })
    }
}

/// The value called `answer`, or its error.
pub fn ask(text: &str, generator: &mut Generator, usage: &Usage) -> Result<String, Error> {
    if generator.below(3) == 0 {
        return Sitting { processes: 2 + generator.below(2), ..Sitting::random(generator, 0) }.ask(text, None, usage);
    }
    let folder = quick_folder();
    let tight = 60 << generator.below(7);
    match Sitting::random(generator, tight).ask(text, Some(folder.path()), usage) {
        Err(error) if error.kind() == ErrorKind::Limit => {}
        finished if generator.below(4) > 0 => return finished,
        _ => {}
    }
    Sitting::random(generator, u64::MAX / 2).ask(text, Some(folder.path()), usage)
}
