//! The command line and the library, as their users meet them.

mod battleship;
mod checkpoints;
mod commands;
mod drawing;
mod editing;
mod engines;
mod fast_paths;
mod formatting;
mod input;
mod instances;
mod large;
mod limits;
mod manual;
mod output;
mod pencil;
mod plans;
mod rules;
mod session;
mod structure;
mod toy;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

struct Ended {
    status: i32,
    output: String,
    errors: String,
}

impl Ended {
    #[track_caller]
    fn prints(&self, expected: &str) {
        assert_eq!((self.output.trim_end(), self.status), (expected, 0), "{}", self.errors);
    }

    /// It succeeds, and has these phrases on standard error.
    #[track_caller]
    fn reports(&self, phrases: &[&str]) {
        self.fails(0, phrases);
    }

    #[track_caller]
    fn fails(&self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, status, "{}{}", self.output, self.errors);
        phrases.iter().for_each(|phrase| assert!(self.errors.contains(phrase), "no {phrase:?} in {}", self.errors));
    }
}

/// A scratch folder to run the command in.
struct Folder(tempfile::TempDir);

impl Folder {
    /// Starts with `problem` saved as `p.problem`.
    fn with(problem: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.save("p.problem", problem);
        folder
    }

    fn with_example(name: &str) -> Folder {
        Folder::with(trellis::examples().iter().find(|example| example.0 == name).unwrap().1)
    }

    fn save(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command_of(env!("CARGO_BIN_EXE_trellis"));
        command.args(arguments);
        command
    }

    fn command_of(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn typing(&self, arguments: &[&str], input: &str) -> Ended {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        ended(child)
    }

    fn trellis(&self, arguments: &[&str]) -> Ended {
        self.typing(arguments, "")
    }

    fn run(&self, options: &[&str]) -> Ended {
        self.trellis(&[&["run", "p.problem", "--quiet"], options].concat())
    }

    /// Runs it with a limit of the shell's, such as `-s 1024`.
    #[cfg(unix)]
    fn run_under_ulimit(&self, limit: &str, options: &[&str]) -> Ended {
        let script = format!("ulimit {limit} && exec \"$0\" run p.problem \"$@\"");
        ended(self.command_of("sh").args(["-c", &script, env!("CARGO_BIN_EXE_trellis")]).args(options).spawn().unwrap())
    }

    fn explanation(&self) -> String {
        self.trellis(&["explain", "p.problem"]).output
    }
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn ended(child: std::process::Child) -> Ended {
    let output = child.wait_with_output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Ended {
        status: output.status.code().expect("it was killed"),
        output: text(output.stdout),
        errors: text(output.stderr),
    }
}
