//! The command line's grammar. These comments are its help text.

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use std::path::{Path, PathBuf};
use std::time::Duration;
use trellis::unstable::Technique;

/// Write a puzzle's rules; get exact counts, best solutions, heat maps, odds and winning strategies.
#[derive(Parser)]
#[command(
    name = "trellis",
    version,
    after_help = "To begin, pick a problem from `trellis example`, save it with `trellis example NAME > my.problem`, and run it."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print every `ask` of a file, or just the named values
    Run(Run),
    /// Run the `test` lines of files or folders
    Test {
        /// Problem files, or folders to search for them
        #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
        paths: Vec<PathBuf>,
        /// Run the `slow test` lines too
        #[arg(long)]
        slow: bool,
        #[command(flatten)]
        resources: ResourceOptions,
    },
    /// Parse and type-check files
    Check {
        /// Problem files
        #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
        files: Vec<PathBuf>,
    },
    /// Lay files out in the usual way
    Fmt {
        /// Problem files, or folders to search for them; - is standard input
        #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
        paths: Vec<PathBuf>,
        /// Change nothing, but name the files that would change, and fail if there are any
        #[arg(long)]
        check: bool,
    },
    /// Serve an editor, on standard input and output
    Lsp {
        /// Some editors pass this
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Show a file's parameters and asks, its key layouts, and what runs natively
    Explain {
        #[command(flatten)]
        input: Input,
        /// Describe just this model, with these arguments, such as 'Walk(10)'
        #[arg(long, value_name = "EXPR", conflicts_with = "code")]
        model: Option<String>,
        /// Add the intermediate forms, for work on Trellis itself
        #[arg(long, hide = true)]
        code: bool,
    },
    /// List the bundled problems, or print one
    Example {
        /// The problem to print
        name: Option<String>,
    },
    /// Step through a model by hand, or play a game against perfect play
    Play(Play),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Input {
    /// The problem file
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Set a parameter; NAME=@PATH reads it from a file, and NAME=@- from standard input
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Set parameters from a JSON or TOML object
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub data: Vec<PathBuf>,
}

impl Input {
    /// The files that parameters are read from.
    pub fn data_files(&self) -> impl Iterator<Item = &Path> {
        let named = self.set.iter().filter_map(|(_, value)| value.strip_prefix('@')).map(Path::new);
        self.data.iter().map(PathBuf::as_path).chain(named)
    }
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub input: Input,
    /// The values to print, in place of the asks
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Print an expression in the file's scope
    #[arg(long, short, value_name = "EXPR", allow_hyphen_values = true)]
    pub eval: Vec<String>,
    /// Print one row of answers for each value of a parameter, as in n=1..=12 or n=2,4,8
    #[arg(long, value_name = "NAME=RANGE", value_parser = assignment, conflicts_with_all = ["svg", "html"])]
    pub each: Option<(String, String)>,
    /// Print one JSON object, from names to values
    #[arg(long, group = "format")]
    pub json: bool,
    /// With --each, print CSV
    #[arg(long, group = "format", requires = "each")]
    pub csv: bool,
    /// With --each, print an OEIS b-file of one integer value
    #[arg(long, group = "format", requires = "each")]
    pub bfile: bool,
    /// Draw the first value that has a picture
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub svg: Option<PathBuf>,
    /// Write all the answers as one self-contained page
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub html: Option<PathBuf>,
    /// Never shorten or round an answer to fit the terminal
    #[arg(long)]
    pub full: bool,
    /// Report states per layer, time and memory
    #[arg(long)]
    pub stats: bool,
    /// Name the fast paths that were taken, for work on Trellis itself
    #[arg(long, hide = true)]
    pub techniques: bool,
    /// Do without one of them
    #[arg(long, hide = true, value_parser = technique)]
    pub without: Option<Technique>,
    #[command(flatten)]
    pub resources: ResourceOptions,
    #[command(flatten)]
    pub scale: Scale,
}

#[derive(Args)]
#[command(next_help_heading = "Large runs")]
pub struct Scale {
    /// Put checkpoints, and layers that don't fit --memory, in this folder; the same command then resumes
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub disk: Option<PathBuf>,
    /// Stop before the folder takes more than this [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = size, requires = "disk")]
    pub disk_limit: Option<u64>,
    /// The time between checkpoints [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = interval, requires = "disk")]
    pub checkpoint_every: Option<Duration>,
    /// Be one process of an MPI job, as in `mpirun -n 4 trellis run FILE --mpi`
    #[arg(long)]
    pub mpi: bool,
}

#[derive(Args)]
pub struct Play {
    #[command(flatten)]
    pub input: Input,
    /// The model or game to play, as an expression [default: the file's last game or model]
    #[arg(long, value_name = "EXPR")]
    pub model: Option<String>,
    /// The player whose moves you make, or "both" [default: the first]
    #[arg(long = "as", value_name = "PLAYER")]
    pub side: Option<String>,
    /// Make the dice fall the same way each time
    #[arg(long)]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub resources: ResourceOptions,
}

#[derive(Args)]
pub struct ResourceOptions {
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Stop at this much memory, as in 500M or 4G [default: most of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// Stop after this long; for `test`, each test, and for `play`, each move
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// What runs the transitions
    #[arg(long, value_enum, default_value_t = Engine::Auto)]
    pub engine: Engine,
    /// Show no progress
    #[arg(long, short)]
    pub quiet: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Engine {
    /// Compile whatever is hot, and leave the rest to the evaluator
    Auto,
    /// Refuse a transition that has no native code, and say why
    Native,
    /// The plain evaluator alone
    Reference,
}

fn technique(name: &str) -> Result<Technique, String> {
    Technique::ALL.iter().copied().find(|technique| format!("{technique:?}") == name).ok_or("no such technique".into())
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, with no spaces around the `=`")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_lowercase();
    let unit = unit.trim_end_matches('b');
    let (prefix, base) = match unit.strip_suffix('i') {
        Some(prefix) => (prefix, 1024f64),
        None => (unit, 1000f64),
    };
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix);
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * base.powi(power as i32));
    bytes
        .filter(|&bytes| bytes >= 1e6)
        .map(|bytes| bytes as u64)
        .ok_or("write a size of a megabyte or more, such as 500M or 4G".into())
}

fn interval(text: &str) -> Result<Duration, String> {
    let time = text.trim_end_matches('s').parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("write a number of seconds, such as 90 or 0.5".into())
}

fn seconds(text: &str) -> Result<Duration, String> {
    let time = interval(text).ok().filter(|time| !time.is_zero());
    time.ok_or("write a number of seconds above zero, such as 90 or 0.5".into())
}
