//! Worlds and their history, in a bucket or a folder. `docs/bucket.md` describes the format.
//!
//! Nothing here decides whether a restore is allowed or which generations stay: the core does.

mod access;
mod bucket;
mod chunk;
mod cutter;
mod delete;
mod download;
mod entry;
mod error;
mod fetch;
mod folder;
mod import;
mod layout;
mod lease;
mod log;
mod manifest;
mod pack;
mod place;
mod pool;
mod progress;
mod retry;
mod session;
pub mod sidecar;
mod spawnery;
mod store;
mod sweep;
mod transport;
mod upload;
mod world;

pub use access::Access;
pub use error::Error;
pub use folder::Selection;
pub use import::Import;
pub use progress::{Progress, Report};
pub use session::{Session, Site};
pub use store::Store;
pub use world::{World, WorldId};

/// Reads `bytes` as each kind of thing that a store holds, and gives the paths that a download would write.
#[doc(hidden)]
pub fn parse_stored(bytes: &[u8]) -> Vec<std::path::PathBuf> {
    _ = layout::Name::parse(&String::from_utf8_lossy(bytes));
    _ = entry::Entry::decode(bytes);
    _ = serde_json::from_slice::<entry::Entry>(bytes);
    _ = manifest::Root::decode(bytes);
    _ = spawnery::parse(bytes);
    manifest::decode_table(bytes).unwrap_or_default().iter().map(|file| file.path.as_path().to_owned()).collect()
}

fn now() -> spawngate_core::lifecycle::Millis {
    let since = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    since.as_millis().try_into().unwrap_or(i64::MAX)
}

/// Runs work that reads a disk or keeps a core busy.
fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = T> {
    let task = tokio::task::spawn_blocking(work);
    async { joined(task.await) }
}

fn joined<T>(result: Result<T, tokio::task::JoinError>) -> T {
    result.unwrap_or_else(|error| {
        std::panic::resume_unwind(error.try_into_panic().unwrap_or_else(|error| Box::new(error)))
    })
}

/// The threads that hash and compress. More would outrun the network, and each costs memory.
fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4))
}

/// Our critical sections leave their data whole even if they panic.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
