//! The `trellis` command, built on the library's public interface alone.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os()).into()
}
