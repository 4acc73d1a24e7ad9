//! The pieces that files are cut into.

use fastcdc::v2020::{FastCDC, Normalization};
use serde::{Deserialize, Serialize};

use crate::layout::PackId;

/// The first 160 bits of BLAKE3.
pub type Hash = [u8; 20];

/// Where a chunk lies, and what it must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    pub hash: Hash,
    pub pack: PackId,
    pub offset: u32,
    /// Its length in the pack: a zstd frame if that is below `size`, else the bytes themselves.
    pub stored: u32,
    pub size: u32,
}

/// The longest chunk of a file. Chunks average 36 KiB, a few sectors of a region file.
pub const LONGEST: usize = 64 << 10;

pub fn hash(bytes: &[u8]) -> Hash {
    let hash = blake3::hash(bytes);
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// The chunks at the start of `bytes`. Unless it is the `last` of its file, an end that more bytes could move is left.
pub fn cut(bytes: &[u8], last: bool) -> impl Iterator<Item = &[u8]> {
    // Nothing below the least size is searched, so a high one halves the work.
    let cuts = FastCDC::with_level(bytes, 20 << 10, 32 << 10, LONGEST, Normalization::Level1);
    cuts.take_while(move |cut| last || cut.offset + LONGEST <= bytes.len())
        .map(|cut| &bytes[cut.offset..][..cut.length])
}

impl Chunk {
    pub fn is_within(&self, longest: usize) -> bool {
        0 < self.stored && self.stored <= self.size && self.size as usize <= longest
    }

    pub fn end(&self) -> u64 {
        u64::from(self.offset) + u64::from(self.stored)
    }

    /// Appends its content to `out`. False if `stored` is not what was written.
    pub fn open(&self, stored: &[u8], zstd: &mut zstd::bulk::Decompressor, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        if self.stored == self.size {
            out.extend_from_slice(stored);
        } else {
            out.reserve(self.size as usize);
            let mut end = std::io::Cursor::new(&mut *out);
            end.set_position(start as u64);
            if zstd.decompress_to_buffer(stored, &mut end).is_err() {
                return false;
            }
        }
        out.len() - start == self.size as usize && hash(&out[start..]) == self.hash
    }
}
