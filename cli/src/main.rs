//! The `spawngate` command.

mod args;
mod check;
mod eval;
mod input;
mod lint;
#[cfg(feature = "remote")]
mod remote;
mod render;
mod rules;
#[cfg(all(feature = "worlds", unix))]
mod world;

use std::io::{self, Write as _};
use std::process::ExitCode;

use clap::{CommandFactory as _, Parser as _};
use spawngate_core::text::Printable;

use args::{Cli, Command};

/// How a command ended, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Accepted = 0,
    NotAccepted = 1,
    Unreadable = 2,
    /// What a shell reports for a command whose reader has left.
    BrokenPipe = 141,
}

fn main() -> ExitCode {
    let outcome = run(Cli::parse().command).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return Outcome::BrokenPipe;
        }
        render::error(&Printable::new(&format!("{error:#}")));
        Outcome::Unreadable
    });
    ExitCode::from(outcome as u8)
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Check(args) => check::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Eval(engine) => eval::run(&engine),
        #[cfg(feature = "remote")]
        Command::Remote(command) => remote::run(command),
        #[cfg(all(feature = "worlds", unix))]
        Command::World(command) => world::run(&command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "spawngate", &mut script);
            io::stdout().write_all(&script)?;
            Ok(Outcome::Accepted)
        }
    }
}
