//! Cuts bytes into chunks, and compresses and packs those that the store lacks.

use std::io::{self};
use std::sync::Mutex;

use crate::chunk::{self, Chunk};
use crate::locked;
use crate::pack::Packer;

/// How much of a file is read at once.
pub const WINDOW: usize = 512 << 10;

/// One thread's buffers.
pub struct Cutter<'a> {
    packer: &'a Mutex<Packer>,
    /// In the order of their hashes.
    known: &'a [&'a Chunk],
    zstd: zstd::bulk::Compressor<'static>,
    window: Vec<u8>,
    staged: Vec<u8>,
}

impl<'a> Cutter<'a> {
    pub fn new(packer: &'a Mutex<Packer>, known: &'a [&'a Chunk]) -> Self {
        let window = Vec::with_capacity(WINDOW + 2 * chunk::LONGEST);
        Self { packer, known, zstd: zstd::bulk::Compressor::default(), window, staged: Vec::new() }
    }

    pub fn set_level(&mut self, level: i32) {
        _ = self.zstd.set_compression_level(level);
    }

    /// `fill` appends the next bytes, and says whether they were the last.
    pub fn cut<E>(&mut self, mut fill: impl FnMut(&mut Vec<u8>) -> Result<bool, E>) -> Result<Vec<Chunk>, E> {
        let (mut window, mut chunks) = (std::mem::take(&mut self.window), Vec::new());
        loop {
            let last = fill(&mut window)?;
            let taken = self.store(chunk::cut(&window, last), &mut chunks);
            window.drain(..taken);
            if last {
                self.window = window;
                return Ok(chunks);
            }
        }
    }

    /// Packs the pieces that the store lacks, side by side, and gives the length of all.
    pub fn store<'p>(&mut self, pieces: impl Iterator<Item = &'p [u8]>, chunks: &mut Vec<Chunk>) -> usize {
        let (mut taken, mut new) = (0, Vec::new());
        let length = |bytes: usize| u32::try_from(bytes).expect("a chunk is short");
        self.staged.clear();
        for piece in pieces {
            taken += piece.len();
            let hash = chunk::hash(piece);
            if let Ok(index) = self.known.binary_search_by_key(&&hash, |chunk| &chunk.hash) {
                chunks.push(*self.known[index]);
                continue;
            }
            let start = self.staged.len();
            self.staged.reserve(zstd::zstd_safe::compress_bound(piece.len()));
            let mut end = io::Cursor::new(&mut self.staged);
            end.set_position(start as u64);
            if !self
                .zstd
                .compress_to_buffer(piece, &mut end)
                .is_ok_and(|stored| stored < piece.len() - piece.len() / 32)
            {
                self.staged.truncate(start);
                self.staged.extend_from_slice(piece);
            }
            new.push((chunks.len(), start..self.staged.len()));
            chunks.push(Chunk {
                hash,
                stored: length(self.staged.len() - start),
                size: length(piece.len()),
                ..Chunk::default()
            });
        }
        let mut packer = locked(self.packer);
        for (index, stored) in new {
            packer.add(&mut chunks[index], &self.staged[stored]);
        }
        taken
    }
}
