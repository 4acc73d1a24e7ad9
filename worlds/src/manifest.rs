//! What a generation consists of.
//!
//! The table of files is cut and packed like a file, so a snapshot stores only the parts of it that changed. The root
//! says where those lie.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt as _;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::chunk::{self, Chunk};
use crate::layout::PackId;

/// The files and empty folders of one world.
pub const MAX_FILES: usize = 1_000_000;
/// The bytes of one world.
pub const MAX_BYTES: u64 = 256 << 30;
/// The bytes of one path.
pub const MAX_PATH: usize = 1024;
pub const MAX_ROOT: usize = 16 << 20;
pub const MAX_TABLE: u64 = 1 << 30;

#[derive(Clone, Default)]
pub struct Manifest {
    pub root: Root,
    /// In the order of their paths.
    pub files: Arc<Vec<File>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Root {
    pub table: Vec<Chunk>,
    /// The length of each pack that the table or a file lies in.
    pub packs: BTreeMap<PackId, u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: Relative,
    /// Only an empty folder is listed.
    pub is_folder: bool,
    pub mode: u16,
    /// Nanoseconds since 1970.
    pub modified: i64,
    pub chunks: Arc<[Chunk]>,
}

/// A path below the world's folder. It need not be UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Relative(pub Arc<[u8]>);

impl Relative {
    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    /// The folders that it lies in, outermost first.
    pub fn folders(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(end, _)| &self.0[..end])
    }

    fn is_below_its_folder(&self) -> bool {
        let is_plain = |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.contains(&0);
        self.0.len() <= MAX_PATH && self.0.split(|&byte| byte == b'/').all(is_plain)
    }
}

impl File {
    pub fn size(&self) -> u64 {
        self.chunks.iter().map(|chunk| u64::from(chunk.size)).sum()
    }

    /// Appends its record to a table.
    pub fn encode(&self, table: &mut Vec<u8>) {
        postcard::to_io(self, table).expect("a vector takes any bytes");
    }
}

impl Manifest {
    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.files.iter().flat_map(|file| file.chunks.iter()).chain(&self.root.table)
    }
}

impl Root {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a vector takes any bytes")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes::<Self>(bytes).ok().filter(|root| {
            root.table.iter().all(|chunk| chunk.is_within(chunk::LONGEST))
                && root.table.iter().map(|chunk| u64::from(chunk.size)).sum::<u64>() <= MAX_TABLE
        })
    }
}

pub fn find<'a>(files: &'a [File], path: &[u8]) -> Option<(usize, &'a File)> {
    files.binary_search_by(|file| (*file.path.0).cmp(path)).ok().map(|index| (index, &files[index]))
}

/// The folders that hold these files, and those that are listed themselves, each after its parent.
pub fn folders<'a>(files: impl Iterator<Item = &'a File>) -> BTreeSet<&'a [u8]> {
    files.flat_map(|file| file.path.folders().chain(file.is_folder.then_some(&*file.path.0))).collect()
}

/// The files, once it is sure that all can be written below one folder.
pub fn decode_table(mut table: &[u8]) -> Result<Vec<File>, String> {
    let (mut files, mut bytes) = (Vec::<File>::new(), 0);
    while !table.is_empty() {
        let file: File;
        (file, table) = postcard::take_from_bytes(table).map_err(|_| "its table of files cannot be read")?;
        bytes += file.size();
        let flaw = if !file.path.is_below_its_folder() {
            "leads out of the world's folder"
        } else if files.last().is_some_and(|last| last.path >= file.path) {
            "is listed twice, or out of order"
        } else if file.path.folders().any(|folder| find(&files, folder).is_some_and(|(_, file)| !file.is_folder)) {
            "lies below a file"
        } else if !file.chunks.iter().all(|chunk| chunk.is_within(chunk::LONGEST) && !file.is_folder) {
            "has an impossible chunk"
        } else if files.len() == MAX_FILES || bytes > MAX_BYTES {
            "is past the limits of a world"
        } else {
            files.push(file);
            continue;
        };
        return Err(format!("{:?} {flaw}", file.path.text()));
    }
    Ok(files)
}
