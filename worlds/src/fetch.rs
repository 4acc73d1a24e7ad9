//! Reading chunks from their packs in few requests, and checking each.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use object_store::{GetOptions, GetResultPayload, ObjectStoreExt as _};
use tokio::task::JoinSet;

use crate::chunk::Chunk;
use crate::layout::{Life, Name};
use crate::manifest::{self, File, Manifest, Root};
use crate::pool::Pool;
use crate::retry::Tries;
use crate::{Error, World, blocking, joined, locked};

/// Unwanted bytes between two chunks cost less than another request, up to this.
const MAX_GAP: u64 = 512 << 10;
/// How much is gathered before a thread is woken for it.
const BATCH: usize = 768 << 10;
/// It holds the table of a world of some 250 MB.
const READ_AHEAD: u32 = 256 << 10;

/// Takes checked bytes, in any order: the index of their file, their place in it, and the bytes.
pub type Sink = Arc<dyn Fn(usize, u64, &[u8]) -> Result<(), Error> + Send + Sync>;

#[derive(Clone, Copy)]
struct Piece {
    file: u32,
    chunk: u32,
    place: u64,
}

#[derive(Default)]
struct Scratch {
    zstd: zstd::bulk::Decompressor<'static>,
    opened: Vec<u8>,
}

struct Fetch {
    world: World,
    life: Life,
    files: Arc<Vec<File>>,
    /// In the order of packs and offsets.
    pieces: Vec<Piece>,
    sink: Sink,
    scratch: Arc<Pool<Scratch>>,
}

impl World {
    /// When it has returned, `sink` is called no more.
    pub(crate) async fn fetch(&self, life: Life, files: Arc<Vec<File>>, sink: Sink) -> Result<(), Error> {
        let mut pieces = Vec::with_capacity(files.iter().map(|file| file.chunks.len()).sum());
        for (file, listed) in (0..).zip(files.iter()) {
            let mut place = 0;
            for (chunk, Chunk { size, .. }) in (0..).zip(listed.chunks.iter()) {
                pieces.push(Piece { file, chunk, place });
                place += u64::from(*size);
            }
        }
        pieces.sort_by_key(|piece| {
            let chunk = &files[piece.file as usize].chunks[piece.chunk as usize];
            (chunk.pack, chunk.offset)
        });
        let threads = crate::threads();
        let fetch = Arc::new(Fetch { world: self.clone(), life, files, pieces, sink, scratch: Pool::new(threads) });
        let spans = Arc::new(Mutex::new(fetch.spans().into_iter()));
        let mut readers = JoinSet::new();
        for _ in 0..self.bucket().parallel_reads.min(fetch.pieces.len()) {
            let (fetch, spans) = (fetch.clone(), spans.clone());
            readers.spawn(async move {
                let mut buffer = Vec::new();
                loop {
                    let Some(mut span) = locked(&spans).next() else { return Ok(()) };
                    let mut tries = Tries::default();
                    while let Err(error) = fetch.read(&mut span, &mut buffer, &tries).await {
                        tries.again(error).await?;
                    }
                }
            });
        }
        let mut outcome = Ok(());
        while outcome.is_ok()
            && let Some(result) = readers.join_next().await
        {
            outcome = joined(result);
        }
        readers.shutdown().await;
        // A thread that is still writing holds one of these.
        futures::future::join_all((0..threads).map(|_| fetch.scratch.take())).await;
        outcome
    }

    pub(crate) async fn root(&self, life: Life, root: Chunk) -> Result<Root, Error> {
        let damaged = || Error::Damaged("the root of a manifest cannot be read".into());
        if !root.is_within(manifest::MAX_ROOT) {
            return Err(damaged());
        }
        Root::decode(&self.gather(life, &[root]).await?).ok_or_else(damaged)
    }

    pub(crate) async fn manifest(&self, life: Life, place: Chunk) -> Result<Manifest, Error> {
        let (root, before) = tokio::join!(self.root(life, place), self.read_ahead(life, place));
        let root = root?;
        let table = match before.and_then(|before| open_before(place, &before, &root.table)) {
            Some(table) => table,
            None => self.gather(life, &root.table).await?,
        };
        let files = blocking(move || manifest::decode_table(&table)).await.map_err(Error::Damaged)?;
        Ok(Manifest { root, files: Arc::new(files) })
    }

    /// What lies before a root in its pack. That is mostly its table, which then costs no round trip of its own.
    async fn read_ahead(&self, life: Life, root: Chunk) -> Option<Bytes> {
        let range = root.offset.saturating_sub(READ_AHEAD).into()..root.offset.into();
        let path = Name::Pack(life, root.pack).below(&self.key);
        tokio::time::timeout(Duration::from_secs(1), self.bucket().objects.get_range(&path, range)).await.ok()?.ok()
    }

    async fn gather(&self, life: Life, chunks: &[Chunk]) -> Result<Vec<u8>, Error> {
        let file = File { chunks: chunks.into(), ..File::default() };
        let whole = Arc::new(Mutex::new(vec![0; chunks.iter().map(|chunk| chunk.size as usize).sum()]));
        let filled = whole.clone();
        let sink = move |_, place: u64, bytes: &[u8]| {
            locked(&filled)[index(place)..][..bytes.len()].copy_from_slice(bytes);
            Ok(())
        };
        self.fetch(life, Arc::new(vec![file]), Arc::new(sink)).await?;
        Ok(std::mem::take(&mut *locked(&whole)))
    }
}

/// The content of `chunks`, if all of them lie sound in the bytes that end where `root` begins.
fn open_before(root: Chunk, before: &[u8], chunks: &[Chunk]) -> Option<Vec<u8>> {
    let Scratch { mut zstd, mut opened } = Scratch::default();
    for chunk in chunks {
        let start = before.len().checked_sub(root.offset.checked_sub(chunk.offset)? as usize)?;
        let stored = before.get(start..start + chunk.stored as usize).filter(|_| chunk.pack == root.pack)?;
        chunk.open(stored, &mut zstd, &mut opened).then_some(())?;
    }
    Some(opened)
}

fn index(offset: u64) -> usize {
    usize::try_from(offset).unwrap_or(usize::MAX)
}

impl Fetch {
    fn chunk(&self, piece: usize) -> &Chunk {
        let Piece { file, chunk, .. } = self.pieces[piece];
        &self.files[file as usize].chunks[chunk as usize]
    }

    /// The pieces of each request.
    fn spans(&self) -> Vec<Range<usize>> {
        let mut spans = Vec::<Range<usize>>::new();
        for piece in 0..self.pieces.len() {
            let follows = |last: &Chunk| {
                last.pack == self.chunk(piece).pack && last.end() + MAX_GAP >= self.chunk(piece).offset.into()
            };
            match spans.last_mut() {
                Some(span) if follows(self.chunk(piece - 1)) => span.end += 1,
                _ => spans.push(piece..piece + 1),
            }
        }
        spans
    }

    /// Takes the pieces that are done off `span`, so that another try goes on where this one broke off.
    async fn read(self: &Arc<Self>, span: &mut Range<usize>, buffer: &mut Vec<u8>, tries: &Tries) -> Result<(), Error> {
        let name = Name::Pack(self.life, self.chunk(span.start).pack);
        let mut start = u64::from(self.chunk(span.start).offset);
        let end = span.clone().map(|piece| self.chunk(piece).end()).max().unwrap_or(start);
        let (objects, path) = (&self.world.bucket().objects, name.below(&self.world.key));
        let request = async {
            match objects.get_opts(&path, GetOptions::new().with_range(Some(start..end))).await {
                Ok(response) if response.range == (start..end) => Ok(Some(response)),
                Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(None),
                // Stores differ in how they refuse a range that starts past the end.
                Err(error) => match objects.get_opts(&path, GetOptions::new().with_head(true)).await {
                    Ok(response) if response.meta.size < end => Ok(None),
                    _ => Err(error),
                },
            }
        };
        let response =
            tries.limit(0, request).await?.ok_or_else(|| Error::Damaged(format!("{name} is missing or cut short")))?;
        let mut body = match response.payload {
            // As a stream, a file would be read 8 KiB at a time.
            GetResultPayload::File(..) => stream::once(response.bytes()).boxed(),
            GetResultPayload::Stream(body) => body,
        };
        buffer.clear();
        while span.start < span.end {
            let bytes = tries.limit(0, body.try_next()).await?;
            buffer.extend_from_slice(&bytes.ok_or_else(|| Error::Unreachable("an answer broke off".into()))?);
            let received = start + buffer.len() as u64;
            if buffer.len() < BATCH && received < end {
                continue;
            }
            let whole = span.start..span.clone().find(|&piece| self.chunk(piece).end() > received).unwrap_or(span.end);
            span.start = whole.end;
            let (fetch, stored, mut scratch) = (self.clone(), std::mem::take(buffer), self.scratch.take().await);
            *buffer = blocking(move || fetch.deliver(whole, &stored, start, &mut scratch).map(|()| stored)).await?;
            let next = span.clone().next().map_or(received, |piece| received.min(self.chunk(piece).offset.into()));
            buffer.drain(..index(next - start));
            start = next;
        }
        // A connection is used again only once its answer is read to the end.
        _ = tries.limit(0, body.try_next()).await;
        Ok(())
    }

    /// `stored` is the pack from the offset `start`. Neighbours in a file go to the sink together.
    fn deliver(&self, pieces: Range<usize>, stored: &[u8], start: u64, scratch: &mut Scratch) -> Result<(), Error> {
        let Scratch { zstd, opened } = scratch;
        opened.clear();
        for number in pieces.clone() {
            let (piece, chunk) = (self.pieces[number], self.chunk(number));
            if !chunk.open(&stored[index(u64::from(chunk.offset) - start)..][..chunk.stored as usize], zstd, opened) {
                let path = self.files[piece.file as usize].path.text();
                let owner = if path.is_empty() { "a manifest".to_owned() } else { format!("{path:?}") };
                let name = Name::Pack(self.life, chunk.pack);
                return Err(Error::Damaged(format!("a chunk of {owner} in {name} fails its checksum")));
            }
            let end = piece.place + u64::from(chunk.size);
            let next = self.pieces[..pieces.end].get(number + 1);
            if opened.len() >= BATCH || next.is_none_or(|next| (next.file, next.place) != (piece.file, end)) {
                (self.sink)(piece.file as usize, end - opened.len() as u64, opened)?;
                opened.clear();
            }
        }
        Ok(())
    }
}
