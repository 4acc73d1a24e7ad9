//! Reads the files and folders that `-f` names.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow};
use encoding_rs_io::DecodeReaderBytesBuilder;
use spawngate_core::limits::MAX_INPUT_BYTES;
use spawngate_core::manifests::Manifests;
use walkdir::WalkDir;

/// The bytes as UTF-8, without a byte-order mark. One that says UTF-16, as PowerShell writes, is followed.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// All that could be read, and an error for each file that could not.
pub fn manifests(paths: &[PathBuf]) -> (Manifests, Vec<anyhow::Error>) {
    let (mut manifests, mut errors) = (Manifests::default(), Vec::new());
    for file in paths.iter().flat_map(|path| files_at(path)) {
        errors.extend(file.and_then(|path| add(&mut manifests, &path)).err());
        if manifests.is_past_limit() {
            break;
        }
    }
    if errors.is_empty() && manifests.is_empty() {
        let names: Vec<_> = paths.iter().map(|path| name(path)).collect();
        errors.push(anyhow!("there is no Kubernetes object in {}", names.join(", ")));
    }
    (manifests, errors)
}

/// A folder's manifests at any depth, in a fixed order. Anything else is itself, whatever its name.
fn files_at(path: &Path) -> Vec<anyhow::Result<PathBuf>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_manifest = |path: &Path| {
        path.extension()
            .is_some_and(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
    };
    let is_skipped = |name: &OsStr| name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
    // A link is read if it names a file, as in a mounted ConfigMap. One to a folder could lead anywhere.
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    entries
        .filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry.file_name()))
        .filter_map(|entry| match entry {
            Ok(entry) if !is_manifest(entry.path()) => None,
            Ok(entry) => (entry.file_type().is_file() || entry.path_is_symlink() && !entry.path().is_dir())
                .then(|| Ok(entry.into_path())),
            Err(error) => Some(Err(anyhow!("{error}"))),
        })
        .collect()
}

fn add(manifests: &mut Manifests, path: &Path) -> anyhow::Result<()> {
    let name = name(path);
    let mut bytes = Vec::new();
    let source: io::Result<Box<dyn Read>> =
        if is_stdin(path) { Ok(Box::new(io::stdin())) } else { File::open(path).map(|file| Box::new(file) as _) };
    source
        .and_then(|source| decoded(source).take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {name}"))?;
    Ok(manifests.add(&name, &bytes)?)
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn name(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}
