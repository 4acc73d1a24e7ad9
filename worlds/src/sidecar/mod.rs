//! The process that keeps a pod's world in the store, and what it tells the operator.

mod control;
mod http;
#[cfg(target_os = "linux")]
mod launch;
mod properties;
mod rcon;
mod settings;
#[cfg(target_os = "linux")]
mod stopping;
#[cfg(target_os = "linux")]
mod supervisor;
mod worker;

use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
pub use launch::main;

/// Reads `bytes` as each kind of thing that the game can hand to the sidecar.
#[doc(hidden)]
pub fn parse_from_game(bytes: &[u8]) {
    _ = control::sequence(bytes);
    _ = properties::rcon(bytes);
    _ = futures::FutureExt::now_or_never(rcon::receive(&mut &*bytes));
}

/// Where it serves `/ready` and `/status`.
pub const PORT: u16 = 25580;
/// The folder in the game's data where Spawnery's images ask for snapshots.
pub(crate) const CONTROL_FOLDER: &str = ".spawnery-worldsync";

/// The answer to `GET /status`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// What it is doing.
    pub state: State,
    /// The last error, or how far it is. It holds no secret.
    pub message: String,
    /// The current generation as far as it knows, or 0.
    pub generation: i64,
}

/// What a sidecar is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    /// The game must wait.
    #[default]
    Downloading,
    /// The game may run, and snapshots are taken.
    Running,
    /// The game has exited, and its last upload is not committed yet.
    Uploading,
    /// There is nothing left to save: the last upload is committed, or the world was deleted.
    Done,
    /// Another writer has the world, so nothing more is uploaded.
    Fenced,
}
