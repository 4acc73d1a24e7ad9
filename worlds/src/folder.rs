//! The local folder of a world. The game controls it, so every path is resolved beneath it, and no open can block.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt as _;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cap_std::fs::{Dir, Metadata, MetadataExt as _, OpenOptions, OpenOptionsExt as _};
use rustix::fs::OFlags;
use spawngate_core::keep::{self, Match, WORLD_MARKS};

use crate::Error;
use crate::manifest::{File, MAX_BYTES, MAX_FILES, MAX_PATH, Relative};
use crate::sidecar::CONTROL_FOLDER;

/// A file's times come from a clock that ticks as seldom as every 10 ms.
pub const CLOCK_TICK: Duration = Duration::from_millis(12);

/// Which files of a folder are its world.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Entries of `spec.storage.keep`. With none, everything is.
    pub keep: Vec<String>,
    /// Entries of `spec.storage.replace`: the worlds that need not be saved.
    pub replace: Vec<String>,
    /// Paths that are never read or written, with all below them.
    pub skip: Vec<String>,
}

impl Selection {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let complaint = |entry: &String| Some(format!("the keep entry {entry:?} {}", keep::complaint(entry)?));
        self.keep.iter().find_map(complaint).map_or(Ok(()), |complaint| Err(Error::Invalid(complaint)))
    }

    pub(crate) fn skips(&self, path: &Relative) -> bool {
        let mut skipped = self.skip.iter().map(String::as_str).chain([CONTROL_FOLDER, "lost+found"]);
        skipped
            .any(|skipped| path.0.strip_prefix(skipped.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'/', ..])))
    }

    pub(crate) fn matches(&self, path: &Relative) -> Match {
        if self.skips(path) {
            Match::Nothing
        } else if self.keep.is_empty() {
            Match::Whole
        } else {
            keep::matches(&self.keep, &path.text())
        }
    }
}

/// Differs whenever a file's content does. No program can set `changed` back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: i64,
    pub mode: u16,
    changed: i64,
    inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanos = |seconds: i64, nanos| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
        Self {
            size: metadata.len(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            mode: (metadata.mode() & 0o777) as u16,
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }

    /// Whether the clock has ticked since the last change, so that the next one will show.
    pub fn is_settled(&self) -> bool {
        let in_whole_seconds = self.changed % 1_000_000_000 == 0;
        let tick = if in_whole_seconds { Duration::from_secs(2) } else { CLOCK_TICK };
        u128::from(crate::now().abs_diff(self.changed / 1_000_000)) > tick.as_millis()
    }
}

/// A file, or an empty folder.
pub struct Found {
    pub path: Relative,
    pub is_folder: bool,
    pub stamp: Stamp,
}

#[derive(Default)]
pub struct Scan {
    /// In the order of their paths.
    pub found: Vec<Found>,
    pub skipped: Vec<String>,
    /// What is there, or was a moment ago, and could not be looked at.
    pub unreadable: Vec<(Relative, io::Error)>,
}

impl Scan {
    /// An empty generation would replace the world, and retention would then remove the last good one.
    pub fn unless_empty(self) -> Result<Self, Error> {
        let is_empty = self.found.iter().all(|found| found.is_folder) && self.unreadable.is_empty();
        if is_empty { Err(Error::NoFiles) } else { Ok(self) }
    }
}

#[derive(Clone)]
pub struct Folder {
    pub dir: Arc<Dir>,
    pub selection: Arc<Selection>,
}

impl Folder {
    pub fn open(path: &Path, selection: Selection) -> Result<Self, Error> {
        selection.check()?;
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(Error::file(path))?;
        Ok(Self { dir: Arc::new(dir), selection: Arc::new(selection) })
    }

    /// The worlds at its top, here or among the `stored` files, that its selection does not name.
    pub fn unlisted_worlds(&self, stored: &[File]) -> BTreeSet<String> {
        let is_world = |name: &OsString| WORLD_MARKS.iter().any(|mark| self.dir.is_file(Path::new(name).join(mark)));
        let here = self.dir.entries().into_iter().flatten().flatten().map(|entry| entry.file_name()).filter(is_world);
        let stored = stored.iter().filter_map(|file| {
            let (folder, name) = str::from_utf8(&file.path.0).ok()?.split_once('/')?;
            WORLD_MARKS.contains(&name).then(|| folder.to_owned())
        });
        let Selection { keep, replace, .. } = &*self.selection;
        let worlds = here.map(|name| name.to_string_lossy().into_owned()).chain(stored);
        worlds.filter(|world| keep::is_unlisted(keep, replace, world)).collect()
    }

    /// The same folder, with those worlds kept too.
    pub fn with_every_world(&self, stored: &[File]) -> Self {
        let mut selection = Selection::clone(&self.selection);
        selection.keep.extend(self.unlisted_worlds(stored));
        Self { dir: self.dir.clone(), selection: Arc::new(selection) }
    }

    /// Opens no file.
    pub async fn scan(&self) -> Result<Scan, Error> {
        let folder = self.clone();
        crate::blocking(move || folder.walk()).await
    }

    fn walk(&self) -> Result<Scan, Error> {
        let (mut scan, mut bytes) = (Scan::default(), 0);
        let mut folders = vec![(Relative::default(), None)];
        while let Some((folder, stamp)) = folders.pop() {
            let before = scan.found.len() + folders.len();
            if let Err(error) = self.scan_folder(&folder, &mut scan, &mut folders) {
                if folder.0.is_empty() {
                    return Err(Error::file(".")(error));
                }
                scan.unreadable.push((folder, error));
            } else if let Some(stamp) = stamp.filter(|_| before == scan.found.len() + folders.len()) {
                scan.found.push(Found { path: folder, is_folder: true, stamp });
            }
            if scan.found.len() + folders.len() > MAX_FILES {
                return Err(Error::Invalid(format!("the world has more than {MAX_FILES} files")));
            }
        }
        for found in &scan.found {
            bytes += found.stamp.size;
            if bytes > MAX_BYTES {
                return Err(Error::Invalid(format!("the world is larger than {} GiB", MAX_BYTES >> 30)));
            }
        }
        scan.found.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(scan)
    }

    /// A folder comes with its stamp if it is kept whole.
    fn scan_folder(
        &self,
        folder: &Relative,
        scan: &mut Scan,
        folders: &mut Vec<(Relative, Option<Stamp>)>,
    ) -> io::Result<()> {
        let is_top = folder.0.is_empty();
        for entry in self.dir.read_dir(if is_top { Path::new(".") } else { folder.as_path() })?.take(MAX_FILES + 1) {
            let entry = entry?;
            let name = entry.file_name();
            let path = Relative([&*folder.0, if is_top { &b""[..] } else { b"/" }, name.as_bytes()].concat().into());
            let matched = self.selection.matches(&path);
            if matched == Match::Nothing {
                continue;
            }
            let mut skip = |why: &str| {
                if scan.skipped.len() < 100 {
                    scan.skipped.push(format!("{:?} {why}", path.text()));
                }
            };
            match entry.metadata() {
                _ if path.0.len() > MAX_PATH => skip("is longer than 1024 bytes"),
                Err(error) => scan.unreadable.push((path, error)),
                Ok(metadata) if metadata.is_dir() => {
                    folders.push((path, (matched == Match::Whole).then(|| Stamp::of(&metadata))))
                }
                Ok(metadata) if metadata.is_symlink() => skip("is a symbolic link"),
                Ok(_) if matched == Match::Below => {}
                Ok(metadata) if metadata.is_file() => {
                    scan.found.push(Found { path, is_folder: false, stamp: Stamp::of(&metadata) })
                }
                Ok(_) => skip("is not a regular file"),
            }
        }
        Ok(())
    }

    /// Opens a regular file, and nothing else.
    pub fn read(&self, path: &Path) -> io::Result<(cap_std::fs::File, Stamp)> {
        let file = self.dir.open_with(path, plain().read(true))?;
        let metadata = file.metadata()?;
        if metadata.is_file() { Ok((file, Stamp::of(&metadata))) } else { Err(io::Error::other("not a regular file")) }
    }

    /// Opens a file to write, and makes it if it is missing.
    pub fn write(&self, path: &Relative) -> io::Result<std::fs::File> {
        self.dir
            .open_with(path.as_path(), plain().write(true).create(true).mode(0o600))
            .map(cap_std::fs::File::into_std)
    }

    /// Its parent is there already.
    pub fn make_folder(&self, path: &[u8]) -> Result<(), Error> {
        let path = Path::new(OsStr::from_bytes(path));
        match self.dir.create_dir(path) {
            Err(_) if self.dir.symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()) => Ok(()),
            made => made.map_err(Error::file(path)),
        }
    }
}

fn plain() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed());
    options
}
