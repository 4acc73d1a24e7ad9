//! Reading a world that Spawnery stored: whole files under their SHA-256, and the small ones in gzipped tars.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Read as _, Seek as _, Write as _};
use std::path::Path;

use futures::{StreamExt as _, TryStreamExt as _, stream};
use object_store::ObjectStoreExt as _;
use ring::digest;
use serde::Deserialize;

use crate::folder::Folder;
use crate::layout::FOREIGN_MANIFEST;
use crate::manifest::{self, File, Relative};
use crate::retry::{Tries, retried};
use crate::{Error, Import, Report, Selection, World, blocking, download};

#[derive(Deserialize)]
struct Manifest {
    files: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    path: String,
    size: u64,
    mode: u32,
    /// Nanoseconds since 1970.
    mtime: i64,
    /// Relative to the world's key.
    object: String,
}

#[derive(Deserialize)]
struct Lease {
    #[serde(default)]
    node: String,
}

/// The files that each object holds, with their sizes.
type Objects = BTreeMap<String, Vec<(File, u64)>>;

impl World {
    /// Imports the current generation that Spawnery stored under this key, by way of a temporary folder. Spawnery's
    /// objects stay until the world is deleted.
    pub async fn import_foreign(&self, import: &Import) -> Result<Report, Error> {
        let refuse = |why: &str| Err(Error::Invalid(why.into()));
        let read = |name| async move { self.bucket().get(&self.key.clone().join(name)).await };
        let (history, manifest, lease) = tokio::try_join!(self.history(), read(FOREIGN_MANIFEST), read("lease.json"))?;
        let Some(manifest) = manifest else {
            return refuse("the key has no world in Spawnery's layout; name the folder to import");
        };
        if !import.force && !history.generations.is_empty() {
            return refuse("the key has a newer world than Spawnery's copy; --force makes that copy current again");
        }
        let lease = lease.and_then(|lease| serde_json::from_slice::<Lease>(&lease).ok());
        if !import.force && lease.is_some_and(|lease| !lease.node.is_empty()) {
            return refuse("a node of Spawnery holds the world; let its last upload finish, or use --force");
        }
        let objects = parse(&manifest).map_err(|flaw| Error::Damaged(format!("Spawnery's manifest: {flaw}")))?;

        let temporary = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
        let folder = Folder::open(temporary.path(), Selection::default())?;
        let files = || objects.values().flatten();
        manifest::folders(files().map(|(file, _)| file)).into_iter().try_for_each(|path| folder.make_folder(path))?;
        import.progress.start(files().map(|(_, size)| size).sum());
        let copies = stream::iter(objects).map(|(object, files)| {
            let (folder, progress) = (folder.clone(), import.progress.clone());
            async move {
                let copy = self.copy(&object).await?;
                progress.advance(files.iter().map(|(_, size)| usize::try_from(*size).unwrap_or(0)).sum());
                blocking(move || unpack(&object, copy, files, &folder)).await
            }
        });
        copies.buffer_unordered(16).try_collect::<()>().await?;
        self.import(temporary.path(), import).await
    }

    /// Downloads an object into a file without a name, and gives its SHA-256 too.
    async fn copy(&self, object: &str) -> Result<(std::fs::File, String), Error> {
        let path = object_store::path::Path::from(format!("{}/{object}", self.key));
        let response = retried(0, || async {
            match self.bucket().objects.get(&path).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                response => response.map(Some),
            }
        });
        let mut body = response.await?.ok_or_else(|| Error::Damaged(format!("{object} is missing")))?.into_stream();
        let local = || Error::file(std::env::temp_dir());
        let (mut file, mut sha256) = (tempfile::tempfile().map_err(local())?, digest::Context::new(&digest::SHA256));
        while let Some(bytes) = Tries::default().limit(0, body.try_next()).await? {
            sha256.update(&bytes);
            file.write_all(&bytes).map_err(local())?;
        }
        let mut hex = String::new();
        sha256.finish().as_ref().iter().for_each(|byte| _ = write!(hex, "{byte:02x}"));
        Ok((file, hex))
    }
}

pub fn parse(manifest: &[u8]) -> Result<Objects, String> {
    let mut listed = serde_json::from_slice::<Manifest>(manifest).map_err(|error| error.to_string())?.files;
    listed.sort_by(|one, other| one.path.cmp(&other.path));
    let (mut objects, mut table, mut bytes) = (Objects::new(), Vec::new(), 0_u64);
    for Listed { path, size, mode, mtime, object } in listed {
        let is_name = |name: &str| !name.starts_with('.') && !name.contains('/');
        if !matches!(object.split_once('/'), Some(("objects" | "packs", name)) if is_name(name)) {
            return Err(format!("{path:?} lies in {object:?}, which is not among the world's objects"));
        }
        bytes = bytes.saturating_add(size);
        if bytes > manifest::MAX_BYTES {
            return Err(format!("{path:?} is past the limits of a world"));
        }
        let mode = if mode == 0 { 0o644 } else { (mode & 0o777) as u16 };
        let file = File { path: Relative(path.as_bytes().into()), mode, modified: mtime, ..File::default() };
        file.encode(&mut table);
        objects.entry(object).or_default().push((file, size));
    }
    // Its paths must pass what our own do.
    manifest::decode_table(&table)?;
    Ok(objects)
}

fn unpack(
    object: &str,
    (mut copy, sha256): (std::fs::File, String),
    files: Vec<(File, u64)>,
    folder: &Folder,
) -> Result<(), Error> {
    let place = |(file, size): &(File, u64), content: &mut dyn io::Read| {
        let mut local = folder.write(&file.path)?;
        if io::copy(&mut content.take(size + 1), &mut local)? != *size {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!("{:?} has another size than is listed", file.path.text()),
            ));
        }
        download::finish(&local, file)
    };
    let mut unpack = || {
        if let Some(name) = object.strip_prefix("objects/") {
            if name != sha256 {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "it fails its checksum"));
            }
            return files.iter().try_for_each(|file| copy.rewind().and_then(|()| place(file, &mut copy)));
        }
        copy.rewind()?;
        let mut wanted: BTreeMap<&Path, _> = files.iter().map(|file| (file.0.path.as_path(), file)).collect();
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&mut copy).take(manifest::MAX_BYTES));
        for entry in archive.entries()? {
            let mut entry = entry?;
            if let Some(file) = wanted.remove(&*entry.path()?) {
                place(file, &mut entry)?;
            }
        }
        // gzip's checksum is at its very end.
        io::copy(&mut archive.into_inner(), &mut io::sink())?;
        wanted.keys().next().map_or(Ok(()), |path| Err(io::Error::other(format!("it lacks {}", path.display()))))
    };
    unpack().map_err(|error| match error.raw_os_error() {
        Some(_) => Error::file(std::env::temp_dir())(error),
        None => Error::Damaged(format!("{object}: {error}")),
    })
}
