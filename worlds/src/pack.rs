//! Gathering chunks into packs, and sending those while the next are filled.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::FileExt as _;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bytes::Bytes;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::chunk::{self, Chunk, Hash};
use crate::layout::{Life, Name, PackId};
use crate::pool::{Borrowed, Pool};
use crate::{Error, World, blocking, joined};

pub const SIZE: usize = 4 << 20;
/// The packs in memory, which is most of what an upload takes.
const BUFFERS: usize = 14;
const MAX_SPILL: u64 = 1 << 30;
/// The new chunks that one upload remembers, so as not to store them twice.
const REMEMBERED: usize = 100_000;

/// Names the packs of one lease.
#[derive(Clone)]
pub struct Names {
    pub life: Life,
    epoch: u32,
    next: Arc<AtomicU32>,
}

impl Names {
    pub fn new(life: Life, epoch: u32) -> Self {
        Self { life, epoch, next: Arc::default() }
    }

    fn next(&self) -> PackId {
        PackId { epoch: self.epoch, serial: self.next.fetch_add(1, Ordering::Relaxed) }
    }
}

enum Body {
    Memory(Borrowed<Vec<u8>>),
    Spilled { file: Arc<std::fs::File>, offset: u64, length: usize },
}

/// The side of the threads that read. It blocks while the store is behind.
pub struct Packer {
    names: Names,
    size: usize,
    open: Option<(PackId, Borrowed<Vec<u8>>)>,
    seen: HashMap<Hash, Chunk>,
    /// Of each new pack.
    pub lengths: BTreeMap<PackId, u32>,
    spill_folder: Option<PathBuf>,
    spill: Option<(Arc<std::fs::File>, u64)>,
    buffers: Arc<Pool<Vec<u8>>>,
    closed: mpsc::UnboundedSender<(PackId, Body)>,
}

/// The future sends what the packer closes, and ends after it. With a `spill_folder`, packs wait there for a slow store.
pub fn start(
    world: &World,
    names: Names,
    spill_folder: Option<PathBuf>,
) -> (Packer, impl Future<Output = Result<(), Error>>) {
    let (closed, mut to_send) = mpsc::unbounded_channel();
    let (buffers, life, size) = (Pool::new(BUFFERS), names.life, world.bucket().pack_size);
    let (seen, lengths) = Default::default();
    let packer =
        Packer { names, size, open: None, seen, lengths, spill_folder, spill: None, buffers: buffers.clone(), closed };
    let sending = async move {
        let mut requests = JoinSet::new();
        loop {
            tokio::select! {
                Some((pack, body)) = to_send.recv() => {
                    requests.spawn(send(world.clone(), Name::Pack(life, pack), body, buffers.clone()));
                }
                Some(sent) = requests.join_next() => joined(sent)?,
                else => return Ok(()),
            }
        }
    };
    (packer, sending)
}

async fn send(world: World, name: Name, body: Body, buffers: Arc<Pool<Vec<u8>>>) -> Result<(), Error> {
    let buffer = match body {
        Body::Memory(buffer) => buffer,
        Body::Spilled { file, offset, length } => {
            let mut buffer = emptied(buffers.take().await);
            buffer.resize(length, 0);
            let read = blocking(move || file.read_exact_at(&mut buffer, offset).map(|()| buffer));
            read.await.map_err(Error::file("a waiting pack"))?
        }
    };
    world.bucket().put(&name.below(&world.key), Bytes::from_owner(buffer)).await
}

fn emptied(mut buffer: Borrowed<Vec<u8>>) -> Borrowed<Vec<u8>> {
    buffer.clear();
    buffer.reserve_exact(SIZE + chunk::LONGEST);
    buffer
}

impl Packer {
    /// Whether the sending has failed, or was given up.
    pub fn is_abandoned(&self) -> bool {
        self.closed.is_closed()
    }

    /// Fills in where `chunk` lies.
    pub fn add(&mut self, chunk: &mut Chunk, stored: &[u8]) {
        if let Some(seen) = self.seen.get(&chunk.hash) {
            *chunk = *seen;
            return;
        }
        let (pack, buffer) = self
            .open
            .get_or_insert_with(|| (self.names.next(), emptied(Handle::current().block_on(self.buffers.take()))));
        let length = self.lengths.entry(*pack).or_default();
        (chunk.pack, chunk.offset) = (*pack, *length);
        *length += chunk.stored;
        buffer.extend_from_slice(stored);
        if buffer.len() >= self.size {
            self.close();
        }
        if self.seen.len() < REMEMBERED {
            self.seen.insert(chunk.hash, *chunk);
        }
    }

    /// Sends the open pack off.
    pub fn close(&mut self) {
        let Some((pack, mut buffer)) = self.open.take() else { return };
        let body = if let Some(spilled) = self.spill(&buffer) {
            // Given back, the buffer would go to a pack that waits for the store, and we would wait with it.
            buffer.clear();
            self.open = Some((self.names.next(), buffer));
            spilled
        } else if buffer.is_empty() {
            return;
        } else {
            Body::Memory(buffer)
        };
        _ = self.closed.send((pack, body));
    }

    /// `None` if memory has room, or the disk has none.
    fn spill(&mut self, pack: &[u8]) -> Option<Body> {
        let folder = self.spill_folder.as_ref().filter(|_| self.buffers.is_empty() && !pack.is_empty())?;
        if self.spill.is_none() {
            self.spill = Some((Arc::new(tempfile::tempfile_in(folder).ok()?), 0));
        }
        let (file, end) = self.spill.as_mut().filter(|(_, end)| *end < MAX_SPILL)?;
        let offset = *end;
        if file.write_all_at(pack, offset).is_err() {
            // The game may need the room.
            _ = file.set_len(offset);
            *end = MAX_SPILL;
            return None;
        }
        *end += pack.len() as u64;
        Some(Body::Spilled { file: file.clone(), offset, length: pack.len() })
    }
}
