//! What can go wrong.

use std::io;
use std::path::Path;

use spawngate_core::history::Writer;

/// Why an operation on a store or a world failed. No message holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting, a name or a folder that cannot be used, or input past a limit.
    #[error("{0}")]
    Invalid(String),
    /// The store did not answer, or answered with an error. A write may have happened all the same.
    #[error("the store is unreachable: {0}")]
    Unreachable(String),
    /// The store does not accept the credentials for this.
    #[error("the store denies access: {0}")]
    Denied(String),
    /// The store works, but cannot keep two writers apart.
    #[error("the store is unfit for worlds: it does not support create-if-absent (If-None-Match)")]
    Unfit,
    /// Another writer has the world, or has changed it since it was read.
    #[error("{}", match .0 {
        Some(Writer::Pod(uid)) => format!("the world is held by the pod with uid {uid}"),
        Some(Writer::Until(_)) => "the world is held by an import".to_owned(),
        None => "the world has changed meanwhile".to_owned(),
    })]
    Busy(Option<Writer>),
    /// This writer's lease was taken from it.
    #[error("another writer has taken the world over")]
    Fenced,
    /// The world is being deleted, or was deleted under this writer.
    #[error("the world is deleted, or being deleted")]
    Deleted,
    /// The key has no generation.
    #[error("the store has no world under this key")]
    NoWorld,
    /// The world does not keep this generation.
    #[error("the world does not keep generation {0}")]
    NoGeneration(i64),
    /// The key has a world in Spawnery's layout only.
    #[error("the world is in Spawnery's layout; convert it with: spawngate world import --store STORE {0}")]
    Foreign(String),
    /// There is no file to upload, and an empty generation would replace the world.
    #[error("found no file of the world, so no generation was made")]
    NoFiles,
    /// Something in the store is missing, or is not what was written.
    #[error("the stored world is damaged: {0}")]
    Damaged(String),
    /// A later release wrote this world.
    #[error("the world is stored in format {0}, and this release reads format 1")]
    Newer(u32),
    /// A local file could not be read or written.
    #[error("{path}: {cause}")]
    File {
        /// The file.
        path: String,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.as_ref().display().to_string(), cause }
    }
}
