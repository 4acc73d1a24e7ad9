//! A world's history in the bucket, and whether it may be put back to an earlier generation.

use serde::{Deserialize, Serialize};

use crate::lifecycle::Millis;

/// What the bucket holds under one key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// The kept generations, newest first. Empty if there is no world.
    pub generations: Vec<Generation>,
    /// Who writes it now.
    pub writer: Option<Writer>,
    /// Its deletion has begun, and is not finished.
    pub deleting: bool,
    /// The key has a world in Spawnery's layout, and none in ours.
    pub foreign: bool,
}

/// One state of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Generation {
    /// Counts up from 1.
    pub number: i64,
    /// When it was committed.
    pub taken: Millis,
    /// The generation that it is a copy of, if a restore made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored_from: Option<i64>,
}

/// The holder of a world's lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Writer {
    /// The sidecar of the pod with this uid. A world has one pod at a time, so its lease ends with it.
    Pod(String),
    /// A command or a prune, which counts as gone at this time unless it renews its lease.
    Until(Millis),
}

impl History {
    /// Whether a writer other than a pod holds the world at `now`.
    pub fn is_held(&self, now: Millis) -> bool {
        matches!(self.writer, Some(Writer::Until(end)) if now < end)
    }
}
