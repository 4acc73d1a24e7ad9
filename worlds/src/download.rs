//! Writing a generation into a folder, and checking one without writing it.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::os::unix::fs::{FileExt as _, PermissionsExt as _};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use crate::entry::Kept;
use crate::folder::Folder;
use crate::layout::Life;
use crate::manifest::{self, File, Manifest};
use crate::{Error, Progress, Report, Selection, World, blocking};

impl World {
    /// Writes a generation, or the current one, into a folder that is empty or missing. After a failure it is empty.
    pub async fn export(&self, generation: Option<i64>, into: &Path, progress: &Progress) -> Result<Report, Error> {
        if std::fs::read_dir(into).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::Invalid(format!("{} is not empty", into.display())));
        }
        let (head, foreign) = self.head().await?;
        let head = self.readable(head, foreign)?;
        let kept = head.entry.find(generation)?;
        std::fs::create_dir_all(into).map_err(Error::file(into))?;
        let folder = Folder::open(into, Selection::default())?;
        let export = async {
            let manifest = self.manifest(head.life, kept.root).await?;
            let written = self.download(head.life, &manifest, &folder, progress).await;
            if written.is_err() {
                remove(&manifest.files, &folder);
            }
            written.map(|()| Report::of(kept.generation.number, &manifest.files))
        };
        self.unless_pruned(&kept, export.await, Error::NoGeneration(kept.generation.number)).await
    }

    /// Reads and checks every chunk of one generation, or of all, newest first. A chunk that several share is read once.
    pub async fn verify(
        &self,
        only: Option<i64>,
        progress: &Progress,
    ) -> Result<Vec<(i64, Result<Report, Error>)>, Error> {
        let (head, foreign) = self.head().await?;
        let head = self.readable(head, foreign)?;
        let generations = if only.is_some() { vec![head.entry.find(only)?] } else { head.entry.generations };
        let (mut sound, mut outcomes) = (BTreeSet::new(), Vec::new());
        for kept in generations {
            let place = |chunk: &crate::chunk::Chunk| (chunk.pack, chunk.offset, chunk.hash);
            let check = async {
                let manifest = self.manifest(head.life, kept.root).await?;
                let unchecked = |file: &File| {
                    let chunks = file.chunks.iter().filter(|chunk| !sound.contains(&place(chunk)));
                    File { chunks: chunks.copied().collect(), ..file.clone() }
                };
                let (files, progress): (Vec<_>, _) = (manifest.files.iter().map(unchecked).collect(), progress.clone());
                progress.start(files.iter().map(File::size).sum());
                let count = move |_, _, bytes: &[u8]| {
                    progress.advance(bytes.len());
                    Ok(())
                };
                self.fetch(head.life, Arc::new(files), Arc::new(count)).await?;
                sound.extend(manifest.chunks().map(place));
                Ok(Report::of(kept.generation.number, &manifest.files))
            };
            match self.unless_pruned(&kept, check.await, Error::NoGeneration(kept.generation.number)).await {
                Err(Error::NoGeneration(_)) if only.is_none() && !outcomes.is_empty() => {}
                outcome @ (Ok(_) | Err(Error::Damaged(_))) => outcomes.push((kept.generation.number, outcome)),
                Err(error) => return Err(error),
            }
        }
        Ok(outcomes)
    }

    /// What looks like damage may be another writer's prune. Then the error is `gone`.
    pub(crate) async fn unless_pruned<T>(
        &self,
        kept: &Kept,
        outcome: Result<T, Error>,
        gone: Error,
    ) -> Result<T, Error> {
        if matches!(outcome, Err(Error::Damaged(_))) && !self.keeps(kept).await? {
            return Err(gone);
        }
        outcome
    }

    /// None of the files is there yet.
    pub(crate) async fn download(
        &self,
        life: Life,
        manifest: &Manifest,
        folder: &Folder,
        progress: &Progress,
    ) -> Result<(), Error> {
        let mut files = manifest.files.clone();
        if files.iter().any(|file| folder.selection.skips(&file.path)) {
            Arc::make_mut(&mut files).retain(|file| !folder.selection.skips(&file.path));
        }
        let missing: Vec<_> = files.iter().map(|file| AtomicU64::new(file.size())).collect();
        progress.start(files.iter().map(File::size).sum());
        let (listed, folder, progress) = (files.clone(), folder.clone(), progress.clone());
        let folder = blocking(move || {
            manifest::folders(listed.iter()).into_iter().try_for_each(|path| folder.make_folder(path))?;
            for file in listed.iter().filter(|file| !file.is_folder && file.chunks.is_empty()) {
                folder
                    .write(&file.path)
                    .and_then(|empty| finish(&empty, file))
                    .map_err(Error::file(file.path.as_path()))?;
            }
            Ok::<_, Error>(folder)
        })
        .await?;
        let listed = files.clone();
        let write = move |index: usize, place, bytes: &[u8]| {
            let (file, length) = (&listed[index], bytes.len() as u64);
            progress.advance(bytes.len());
            let written = folder.write(&file.path).and_then(|local| {
                if place == 0 && length < file.size() {
                    reserve(&local, file.size());
                }
                local.write_all_at(bytes, place)?;
                if missing[index].fetch_sub(length, Ordering::AcqRel) == length { finish(&local, file) } else { Ok(()) }
            });
            written.map_err(Error::file(file.path.as_path()))
        };
        self.fetch(life, files, Arc::new(write)).await
    }
}

/// Finding a file's blocks at once is cheaper than with each write, where the file system can.
fn reserve(local: &std::fs::File, size: u64) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fallocate(local, rustix::fs::FallocateFlags::KEEP_SIZE, 0, size);
}

pub fn finish(local: &std::fs::File, file: &File) -> std::io::Result<()> {
    // The next upload must be able to read it.
    local.set_permissions(Permissions::from_mode(u32::from(file.mode) & 0o777 | 0o400))?;
    let distance = Duration::from_nanos(file.modified.unsigned_abs());
    local.set_modified(if file.modified < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance })
}

/// Removes those of the files that are there, and their folders where that leaves them empty.
pub fn remove(files: &[File], folder: &Folder) {
    let files = || files.iter().filter(|file| !folder.selection.skips(&file.path));
    for file in files() {
        _ = folder.dir.remove_file(file.path.as_path());
    }
    for path in manifest::folders(files()).into_iter().rev() {
        _ = folder.dir.remove_dir(manifest::Relative(path.into()).as_path());
    }
}
