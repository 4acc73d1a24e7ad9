//! The group's own grace period. The pod's is days long, for the last upload, so the kubelet will not end the game.

use std::io;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, getuid, kill_process};

use super::settings::Settings;
use crate::Error;
use crate::place::Place;

/// Its time is when the deletion began.
const MARKER: &str = "stopping";
/// When this pod's sidecar first started, in clock ticks since the boot.
const FIRST_START: &str = "first-start";
/// The kernel's fixed number for the machine's own PID namespace.
const HOST_NAMESPACE: u64 = 0xEFFF_FFFC;

pub fn begin(state: &Path) -> Result<(), Error> {
    match std::fs::File::create_new(state.join(MARKER)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(Error::file(state.join(MARKER))(error)),
        _ => Ok(()),
    }
}

pub struct Grace {
    marker: PathBuf,
    /// The period, and the first start. `None` where nothing may be killed.
    armed: Option<(Duration, u64)>,
}

impl Grace {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let state = &settings.state.path;
        let mut grace = Self { marker: state.join(MARKER), armed: None };
        if !Place::is_live(state)? {
            grace.forget();
        }
        let Some(seconds) = settings.game_grace_seconds else { return Ok(grace) };
        let is_contained =
            std::fs::metadata("/proc/self/ns/pid").is_ok_and(|namespace| namespace.ino() != HOST_NAMESPACE);
        let Some((_, started)) = identity(getpid()).filter(|_| settings.shared_pids && is_contained) else {
            tracing::warn!("the game's grace period is not enforced: that takes SPAWNGATE_SHARED_PIDS=true, in a pod");
            return Ok(grace);
        };
        let path = state.join(FIRST_START);
        let first = std::fs::read_to_string(&path).ok().and_then(|ticks| ticks.parse().ok());
        if first.is_none() {
            std::fs::write(&path, started.to_string()).map_err(Error::file(&path))?;
        }
        grace.armed = Some((Duration::from_secs(seconds.into()), first.unwrap_or(started)));
        Ok(grace)
    }

    /// The kubelet also runs the hook before it restarts a sidecar whose startup probe has failed.
    pub fn forget(&self) {
        _ = std::fs::remove_file(&self.marker);
    }

    /// Kills the game if its time is up. What ran before the sidecar first did is the pod's own, such as `pause`.
    pub fn enforce(&self, worker: Option<Pid>) {
        let Some((period, first_start)) = self.armed else { return };
        let began = std::fs::metadata(&self.marker).and_then(|marker| marker.modified());
        if !began.is_ok_and(|began| began.elapsed().is_ok_and(|elapsed| elapsed >= period)) {
            return;
        }
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        for pid in processes.filter_map(|process| Pid::from_raw(process.file_name().to_str()?.parse().ok()?)) {
            let is_game = ![Some(Pid::INIT), Some(getpid()), worker].contains(&Some(pid))
                && identity(pid).is_some_and(|(user, started)| user == getuid().as_raw() && started > first_start);
            if is_game && kill_process(pid, Signal::KILL).is_ok() {
                tracing::warn!("killed process {}, as the game's grace period is over", pid.as_raw_pid());
            }
        }
    }
}

/// The user and the start of a process that still runs.
fn identity(pid: Pid) -> Option<(u32, u64)> {
    // A process chooses its name, which may be any bytes.
    let read = |name| {
        Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{}/{name}", pid.as_raw_pid())).ok()?).into_owned())
    };
    let (status, stat) = (read("status")?, read("stat")?);
    let user = status.lines().find_map(|line| line.strip_prefix("Uid:"))?.split_whitespace().next()?.parse().ok()?;
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let (state, threads, started) = (*fields.first()?, *fields.get(17)?, fields.get(19)?.parse().ok()?);
    ((state, threads) != ("Z", "1")).then_some((user, started))
}
