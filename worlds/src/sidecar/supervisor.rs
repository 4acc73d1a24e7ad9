//! The container's first process. The kubelet destroys the world's folder when a sidecar ends during a pod's
//! deletion, so the work is done by a child, which is started again however it dies.

use std::process::ExitCode;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use super::settings::Settings;
use super::stopping::Grace;
use super::worker::FENCED;

const TICK: Duration = Duration::from_millis(250);

pub async fn run(settings: &Settings) -> anyhow::Result<ExitCode> {
    let mut terminate = signal(SignalKind::terminate())?;
    let (program, grace) = (std::env::current_exe()?, Grace::new(settings)?);
    let (mut game_has_exited, mut worker) = (false, None::<tokio::process::Child>);
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let pid = worker.as_ref().and_then(|worker| Pid::from_raw(worker.id()?.cast_signed()));
        tokio::select! {
            _ = terminate.recv() => {
                game_has_exited = true;
                // A worker that the game has stopped would never hear it.
                _ = pid.map(|pid| kill_process(pid, Signal::TERM).and(kill_process(pid, Signal::CONT)));
            }
            Some(status) = async { Some(worker.as_mut()?.wait().await) } => {
                worker = None;
                let code = status.as_ref().ok().and_then(|status| u8::try_from(status.code()?).ok());
                if let (true, Some(code @ (0 | FENCED))) = (game_has_exited, code) {
                    grace.forget();
                    return Ok(code.into());
                }
                tracing::warn!("the worker has ended ({}), and starts again", status.map_or_else(|error| error.to_string(), |status| status.to_string()));
            }
            _ = ticks.tick() => {
                if !game_has_exited {
                    grace.enforce(pid);
                }
                if worker.is_none() {
                    let mut command = Command::new(&program);
                    command.arg("worker").args(std::env::args_os().skip(2)).args(game_has_exited.then_some("--game-has-exited"));
                    // Or glibc would keep the buffers of each transfer, in one heap for each thread.
                    command.env("MALLOC_ARENA_MAX", "2").env("MALLOC_MMAP_THRESHOLD_", "524288").env("MALLOC_TRIM_THRESHOLD_", "8388608");
                    worker = command.spawn().inspect_err(|error| tracing::error!("cannot start the worker: {error}")).ok();
                }
            }
        }
    }
}
