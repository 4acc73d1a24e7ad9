//! Brings each object to where the core says it should be.

mod group;
mod network;
mod observe;
mod provision;
mod server;
mod size;
mod sync;

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

pub use sync::{SYNCED, SyncNotes};

use crate::cluster::{Error, Key, Write};
use crate::crd::Condition;
use crate::queue::Task;
use crate::state::Cached;
use crate::term::Term;

/// Holds a Server, and its slot, until its pod is gone.
pub const FINALIZER: &str = "spawnery.cloud/drain";

pub async fn run(term: Arc<Term>, task: Task) {
    let outcome = match &task {
        Task::Server(key) => server::reconcile(&term, key).await,
        Task::Group(key) => group::reconcile(&term, key).await,
        Task::Network(key) => network::reconcile(&term, key).await,
    };
    let mut state = term.state.lock();
    let failures = match &task {
        Task::Server(key) => state.notes.get_mut(key).map(|notes| {
            notes.failed_reconciles = if outcome.is_ok() { 0 } else { notes.failed_reconciles + 1 };
            notes.failed_reconciles
        }),
        Task::Group(_) | Task::Network(_) => None,
    };
    if let Err(error) = outcome {
        if !matches!(error, Error::Fenced) && !error.is_status(404) && !error.is_status(409) {
            tracing::warn!(?task, %error, "cannot reconcile");
        }
        state.queue.after(task, Duration::from_millis(50) * (1 << failures.unwrap_or(4).min(7)));
    }
}

fn accepted(earlier: &[Condition], objection: Option<(&str, String)>) -> Condition {
    let (reason, message) = objection.as_ref().map_or(("Accepted", ""), |(reason, message)| (reason, message));
    Condition::new(earlier, "Accepted", objection.is_none(), reason, message)
}

/// A sum that a status can hold, whatever a server claims of its players.
fn add(sum: u32, more: u32) -> u32 {
    sum.saturating_add(more).min(i32::MAX.unsigned_abs())
}

/// Nothing is written for a status that has not changed.
async fn write_status<T: Cached, S: PartialEq + Serialize>(
    term: &Term,
    key: &Key,
    uid: &str,
    old: Option<&S>,
    new: &S,
) -> Result<(), Error> {
    if old == Some(new) {
        return Ok(());
    }
    term.write::<T>(key, Write::Status(uid.to_owned(), serde_json::json!(new))).await
}
