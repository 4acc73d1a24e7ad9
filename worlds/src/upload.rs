//! Turning a folder into packs and a manifest, with no more reading than its changes need.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read as _};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use spawngate_core::keep::Match;
use tokio::runtime::Handle;

use crate::chunk::Chunk;
use crate::cutter::{Cutter, WINDOW};
use crate::folder::{CLOCK_TICK, Folder, Found, Scan, Stamp};
use crate::layout::PackId;
use crate::manifest::{self, File, Manifest, Relative, Root};
use crate::pack::Packer;
use crate::{Error, Progress, Report, locked};

/// How often a file that changes under us is read.
const READS: usize = 3;

/// A stored generation, and which local files are known to equal it.
#[derive(Clone, Default)]
pub struct Base {
    pub manifest: Manifest,
    /// By the index of the file.
    pub stamps: Arc<Vec<Option<Stamp>>>,
}

impl Base {
    fn unchanged(&self, found: &Found) -> Option<&File> {
        let (index, file) = manifest::find(&self.manifest.files, &found.path.0)?;
        (self.stamps.get(index) == Some(&Some(found.stamp))).then_some(file)
    }
}

pub struct Upload {
    pub folder: Folder,
    pub base: Base,
    pub packer: Mutex<Packer>,
    pub progress: Progress,
    /// The folder is the whole of the new generation, and a file that cannot be read fails it.
    pub is_import: bool,
}

pub struct Uploaded {
    pub base: Base,
    /// `None` if the folder equals the base.
    pub root: Option<Chunk>,
    pub report: Report,
}

type Read = io::Result<(File, Option<Stamp>)>;

impl Upload {
    /// Ends once the store has every pack. `read` hears when the folder is no longer needed.
    pub async fn run(
        self,
        scan: Scan,
        sending: impl Future<Output = Result<(), Error>>,
        read: impl FnOnce(),
    ) -> Result<Uploaded, Error> {
        let reading = async { crate::blocking(|| self.pack(scan)).await.inspect(|_| read()) };
        Ok(tokio::try_join!(biased; sending, reading)?.1)
    }

    fn pack(self, Scan { found, skipped, mut unreadable }: Scan) -> Result<Uploaded, Error> {
        let changed = || found.iter().filter(|found| !found.is_folder && self.base.unchanged(found).is_none());
        let sparse = changed().map(|found| found.stamp.size).reduce(|sum, size| sum + size);
        let sparse = sparse.map(|bytes| sparse_packs(&self.base.manifest, bytes / 16 + (64 << 10))).unwrap_or_default();

        let (mut files, mut to_read) = (Vec::with_capacity(found.len()), Vec::new());
        for found in &found {
            let kept =
                self.base.unchanged(found).filter(|file| !file.chunks.iter().any(|chunk| sparse.contains(&chunk.pack)));
            match kept {
                _ if found.is_folder => {
                    files.push((File { path: found.path.clone(), is_folder: true, ..File::default() }, None))
                }
                Some(file) => files.push((file.clone(), Some(found.stamp))),
                None => to_read.push(found),
            }
        }
        let stored = &self.base.manifest;
        let mut known: Vec<_> =
            if to_read.is_empty() { stored.root.table.iter().collect() } else { stored.chunks().collect() };
        known.retain(|chunk| !sparse.contains(&chunk.pack));
        known.sort_unstable_by_key(|chunk| &chunk.hash);
        self.progress.start(to_read.iter().map(|found| found.stamp.size).sum());
        let files_read = to_read.len();
        self.read_all(&to_read, &known, |found, read| match read {
            Ok(file) => files.push(file),
            Err(error) => unreadable.push((found.path.clone(), error)),
        });
        drop(found);
        if self.is_import
            && let Some((path, error)) = unreadable.pop()
        {
            return Err(Error::file(path.as_path())(error));
        }
        files.sort_unstable_by(|one, other| one.0.path.cmp(&other.0.path));
        if !self.is_import {
            self.carry_over(&mut files, &unreadable.iter().map(|(path, _)| &*path.0).collect());
        }
        let (files, stamps): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        if files.len() > manifest::MAX_FILES || files.iter().map(File::size).sum::<u64>() > manifest::MAX_BYTES {
            return Err(Error::Invalid("the world has grown past its limits of files or bytes".into()));
        }

        let stale = unreadable.iter().take(100).map(|(path, error)| format!("{:?}: {error}", path.text())).collect();
        let mut report = Report { files_read, skipped, stale, ..Report::of(0, &files) };
        let stamps = Arc::new(stamps);
        if !self.is_import && is_same(&files, &self.base.manifest.files) {
            return Ok(Uploaded { base: Base { stamps, ..self.base.clone() }, root: None, report });
        }
        let (manifest, root) = self.store_manifest(files, &known);
        report.uploaded_bytes = locked(&self.packer).lengths.values().map(|&length| u64::from(length)).sum();
        Ok(Uploaded { base: Base { manifest, stamps }, root: Some(root), report })
    }

    fn read_all(&self, files: &[&Found], known: &[&Chunk], done: impl FnMut(&Found, Read) + Send) {
        let (next, done, runtime) = (AtomicUsize::new(0), Mutex::new(done), Handle::current());
        let work = || {
            let (_entered, mut cutter) = (runtime.enter(), Cutter::new(&self.packer, known));
            while let Some(found) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                let read = self.read(&found.path, &mut cutter);
                locked(&done)(found, read);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..crate::threads().min(files.len()) {
                scope.spawn(work);
            }
            work();
        });
    }

    fn read(&self, path: &Relative, cutter: &mut Cutter) -> Read {
        // A region's chunks are compressed already, and only the padding between them is worth finding.
        cutter.set_level(if path.0.ends_with(b".mca") { -1 } else { 1 });
        for _ in 0..READS {
            let (file, mut stamp) = self.folder.read(path.as_path())?;
            if !stamp.is_settled() {
                std::thread::sleep(CLOCK_TICK + CLOCK_TICK / 4);
                stamp = Stamp::of(&file.metadata()?);
            }
            let is_settled = stamp.is_settled();
            let mut left = stamp.size.min(manifest::MAX_BYTES);
            let chunks = cutter.cut(|window| {
                if locked(&self.packer).is_abandoned() {
                    return Err(io::Error::other("the upload has ended"));
                }
                let wanted = left.min(WINDOW as u64);
                let read = (&file).take(wanted).read_to_end(window)?;
                self.progress.advance(read);
                left -= read as u64;
                Ok(left == 0 || (read as u64) < wanted)
            })?;
            if left == 0 && Stamp::of(&file.metadata()?) == stamp {
                let file = File {
                    path: path.clone(),
                    is_folder: false,
                    mode: stamp.mode,
                    modified: stamp.modified,
                    chunks: chunks.into(),
                };
                return Ok((file, is_settled.then_some(stamp)));
            }
        }
        Err(io::Error::other("it keeps changing while it is read"))
    }

    /// Adds the stored files that we could not read or were not asked to: neither must vanish from the world.
    fn carry_over(&self, files: &mut Vec<(File, Option<Stamp>)>, unreadable: &BTreeSet<&[u8]>) {
        let is_unseen = |file: &&File| {
            self.folder.selection.matches(&file.path) != Match::Whole
                || file.path.folders().chain([&*file.path.0]).any(|path| unreadable.contains(path))
        };
        let mut unseen: Vec<_> = self.base.manifest.files.iter().filter(is_unseen).collect();
        if unseen.is_empty() {
            return;
        }
        let folders = manifest::folders(files.iter().map(|(file, _)| file));
        let listed = |path: &[u8]| {
            files.binary_search_by(|(file, _)| (*file.path.0).cmp(path)).ok().map(|index| &files[index].0)
        };
        unseen.retain(|file| {
            let is_below_a_file = file.path.folders().any(|folder| listed(folder).is_some_and(|file| !file.is_folder));
            !is_below_a_file && listed(&file.path.0).is_none() && !folders.contains(&*file.path.0)
        });
        files.extend(unseen.into_iter().map(|file| (file.clone(), None)));
        files.sort_unstable_by(|one, other| one.0.path.cmp(&other.0.path));
    }

    fn store_manifest(&self, files: Vec<File>, known: &[&Chunk]) -> (Manifest, Chunk) {
        let (mut cutter, mut rest) = (Cutter::new(&self.packer, known), files.iter());
        let Ok(table) = cutter.cut(|window| {
            while window.len() < WINDOW {
                let Some(file) = rest.next() else { return Ok::<_, std::convert::Infallible>(true) };
                file.encode(window);
            }
            Ok(false)
        });
        let mut manifest = Manifest { root: Root { table, packs: BTreeMap::new() }, files: Arc::new(files) };
        let packs: BTreeSet<_> = manifest.chunks().map(|chunk| chunk.pack).collect();
        let packer = locked(&self.packer);
        let length =
            |pack| packer.lengths.get(&pack).or(self.base.manifest.root.packs.get(&pack)).copied().unwrap_or(0);
        manifest.root.packs = packs.into_iter().map(|pack| (pack, length(pack))).collect();
        drop(packer);
        let mut root = Vec::new();
        cutter.store([&*manifest.root.encode()].into_iter(), &mut root);
        locked(&self.packer).close();
        (manifest, root[0])
    }
}

/// Where a chunk lies does not count: moving it is no reason for a generation.
fn is_same(files: &[File], stored: &[File]) -> bool {
    let same = |(one, other): (&File, &File)| {
        (&one.path, one.is_folder, one.mode, one.modified) == (&other.path, other.is_folder, other.mode, other.modified)
            && (Arc::ptr_eq(&one.chunks, &other.chunks)
                || one.chunks.iter().map(|chunk| chunk.hash).eq(other.chunks.iter().map(|chunk| chunk.hash)))
    };
    files.len() == stored.len() && files.iter().zip(stored).all(same)
}

/// The emptiest packs, of those under a third in use, as far as `budget` bytes go. Their chunks are stored anew, so
/// that they can be removed, and a download stays a few large requests.
fn sparse_packs(manifest: &Manifest, mut budget: u64) -> BTreeSet<PackId> {
    let mut used = BTreeMap::<PackId, u64>::new();
    for chunk in manifest.chunks() {
        *used.entry(chunk.pack).or_default() += u64::from(chunk.stored);
    }
    let is_sparse =
        |(pack, used): &(PackId, u64)| manifest.root.packs.get(pack).is_some_and(|&length| used * 3 < length.into());
    let mut sparse: Vec<_> = used.into_iter().filter(is_sparse).collect();
    sparse.sort_by_key(|&(_, used)| used);
    let affordable = |(pack, used)| {
        budget = budget.checked_sub(used)?;
        Some(pack)
    };
    sparse.into_iter().map_while(affordable).collect()
}
