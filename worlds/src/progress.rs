//! How far a transfer is, and what it did.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;

/// Counts the bytes of files, for another task to watch. Clones share the count.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<[AtomicU64; 2]>);

impl Progress {
    /// The bytes that are done, and those of the whole step.
    pub fn get(&self) -> [u64; 2] {
        self.0.each_ref().map(|count| count.load(Ordering::Relaxed))
    }

    pub(crate) fn start(&self, total: u64) {
        self.0[0].store(0, Ordering::Relaxed);
        self.0[1].store(total, Ordering::Relaxed);
    }

    pub(crate) fn advance(&self, bytes: usize) {
        self.0[0].fetch_add(bytes as u64, Ordering::Relaxed);
    }
}

/// The outcome of a transfer.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The generation that was read or made, or that stays current as nothing had changed.
    pub generation: i64,
    /// The files in it.
    pub files: usize,
    /// Their size.
    pub bytes: u64,
    /// The local files that were opened to be read.
    #[serde(skip)]
    pub files_read: usize,
    /// What went to the store, after sharing and compression.
    pub uploaded_bytes: u64,
    /// What a world cannot hold, such as a symbolic link, each with the reason.
    pub skipped: Vec<String>,
    /// The files that could not be read or kept changing, each with the reason. They stay as they were stored.
    #[serde(skip)]
    pub stale: Vec<String>,
}

impl Report {
    pub(crate) fn of(generation: i64, files: &[crate::manifest::File]) -> Self {
        let bytes = files.iter().map(crate::manifest::File::size).sum();
        Self { generation, files: files.iter().filter(|file| !file.is_folder).count(), bytes, ..Self::default() }
    }
}
