//! The command line of `spawngate-worlds`.

use std::process::ExitCode;

use clap::Parser;
use rustix::process::{DumpableBehavior, Signal, set_dumpable_behavior, set_parent_process_death_signal};

use super::settings::{Settings, StateFolder};
use super::{stopping, supervisor, worker};

/// Keeps a pod's world in a bucket. It is set by its environment.
#[derive(Parser)]
#[command(name = "spawngate-worlds", version)]
enum Command {
    /// Download the world, take snapshots, and upload it once more at SIGTERM
    Sidecar(Settings),
    /// Note that the pod is being deleted, which starts the game's grace period; the sidecar's preStop hook
    Stopping(StateFolder),
    #[command(hide = true)]
    Worker {
        #[command(flatten)]
        settings: Settings,
        #[arg(long)]
        game_has_exited: bool,
    },
}

/// All of the binary.
pub fn main() -> ExitCode {
    let outcome = run();
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run() -> anyhow::Result<ExitCode> {
    // The game has our uid and sees our processes. This closes their environment, memory and mounts to it.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    match Command::parse() {
        Command::Sidecar(settings) => {
            settings.open()?;
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(supervisor::run(&settings))
        }
        Command::Stopping(state) => Ok(stopping::begin(&state.path).map(|()| ExitCode::SUCCESS)?),
        Command::Worker { settings, game_has_exited } => {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
            let outcome = runtime.block_on(worker::run(&settings, game_has_exited));
            runtime.shutdown_background();
            outcome
        }
    }
}
