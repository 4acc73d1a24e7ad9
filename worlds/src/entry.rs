//! One entry of a world's log. Each holds the whole state, so only the newest is ever read.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use spawngate_core::history::{Generation, Writer};
use spawngate_core::retention::{Retention, is_pinned};

use crate::Error;
use crate::chunk::Chunk;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Drawn for each write, so that a writer knows its own entry from an equal one.
    pub nonce: u64,
    pub lease: Option<Lease>,
    /// The pod that gave the lease up, if nobody has written the world since. It may take it again.
    pub released_by: Option<String>,
    pub deleting: bool,
    /// Newest first.
    pub generations: Vec<Kept>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub writer: Writer,
    /// Stays the same from the taking of the lease to its release.
    pub token: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub generation: Generation,
    /// Where the root of its manifest is.
    pub root: Chunk,
    /// A restore replaced it, and nothing was committed since.
    pub pinned: bool,
}

impl Entry {
    /// A line of JSON, and a line with its hash.
    pub fn encode(&self) -> Bytes {
        let json = serde_json::to_string(self).expect("an entry has no map");
        format!("{json}\n{}\n", blake3::hash(json.as_bytes())).into()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (json, hash) = str::from_utf8(bytes).ok()?.strip_suffix('\n')?.split_once('\n')?;
        (blake3::hash(json.as_bytes()).to_hex().as_str() == hash).then(|| serde_json::from_str(json).ok())?
    }

    pub fn writer(&self) -> Option<Writer> {
        self.lease.as_ref().map(|lease| lease.writer.clone())
    }

    pub fn current(&self) -> Option<&Kept> {
        self.generations.first()
    }

    /// The current generation if `number` is `None`.
    pub fn find(&self, number: Option<i64>) -> Result<Kept, Error> {
        let current = self.current().ok_or(Error::NoWorld)?.generation.number;
        let number = number.unwrap_or(current);
        self.generations
            .iter()
            .find(|kept| kept.generation.number == number)
            .copied()
            .ok_or(Error::NoGeneration(number))
    }

    /// Makes a new current generation.
    pub fn push(&mut self, root: Chunk, restored_from: Option<i64>) -> Kept {
        let last = self.current().map(|kept| kept.generation);
        let generation = Generation {
            number: last.map_or(1, |last| last.number.saturating_add(1)),
            // Retention reads the times as ordered, whichever clock is behind.
            taken: crate::now().max(last.map_or(0, |last| last.taken)),
            restored_from,
        };
        for (index, kept) in self.generations.iter_mut().enumerate() {
            kept.pinned = is_pinned(restored_from.is_some(), index == 0, kept.pinned);
        }
        let kept = Kept { generation, root, pinned: false };
        self.generations.insert(0, kept);
        self.released_by = None;
        kept
    }

    pub fn thin(&mut self, retention: &Retention) {
        let taken: Vec<_> = self.generations.iter().map(|kept| kept.generation.taken).collect();
        let mut verdicts = retention.keeps(&taken, crate::now()).into_iter();
        self.generations.retain(|kept| verdicts.next() != Some(false) || kept.pinned);
    }
}
