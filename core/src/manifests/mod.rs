//! Manifest text as people have it, YAML or JSON, read into objects that remember their lines.

mod scalar;
mod yaml;

use std::str::Utf8Error;

use crate::Snapshot;
use crate::answer::Refusal;
use crate::json::{Document, Json};
use crate::limits::{MAX_ALIAS_BYTES, MAX_INPUT_BYTES};
use crate::objects::{Envelope, Kind, Misplaced, each_object};
use crate::text::Printable;

/// Why a file could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{line}: {message}", Printable::new(file))]
pub struct ManifestError {
    /// The name that the file was added under.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

/// A line, and what is wrong there.
type Failure = (usize, String);

/// The Kubernetes objects in any number of files.
#[derive(Clone, Debug, Default)]
pub struct Manifests {
    files: Vec<File>,
    text_bytes: usize,
    alias_bytes: usize,
    object_count: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: String,
    /// The file's documents as JSON, each key and value on the line that it has in the file.
    pub document: Document<'static>,
}

impl Manifests {
    /// Adds one file's text, in UTF-8. Nothing is added if any of it cannot be read.
    pub fn add(&mut self, name: &str, text: &[u8]) -> Result<(), ManifestError> {
        let document =
            self.read(text).map_err(|(line, message)| ManifestError { file: name.to_owned(), line, message })?;
        self.files.push(File { name: name.to_owned(), document });
        Ok(())
    }

    /// Whether the files are too large together, so that no more can be added.
    pub fn is_past_limit(&self) -> bool {
        self.text_bytes > MAX_INPUT_BYTES
    }

    /// Whether no file had an object of any kind.
    pub fn is_empty(&self) -> bool {
        self.object_count == 0
    }

    /// The objects that rules read, as the JSON array that [`Snapshot::from_json`] and the module take.
    pub fn to_json(&self) -> String {
        let mut out = String::from("[");
        for file in &self.files {
            file.each_object(&mut |envelope| {
                let Some(kind) = envelope.known_kind() else { return };
                out.extend([if out.len() > 1 { "," } else { "" }, "{\"kind\":\"", kind.name(), "\""]);
                let parts = [("metadata", envelope.metadata), ("spec", envelope.spec), ("status", envelope.status)];
                for (key, value) in parts.into_iter().take(if kind == Kind::Claim { 1 } else { 3 }) {
                    out.extend([",\"", key, "\":", value.map_or("null", Json::raw)]);
                }
                out.push('}');
            });
        }
        out + "]"
    }

    /// What [`Snapshot::from_json`] would make of that, without writing and reading it again.
    pub fn to_snapshot(&self) -> Result<Snapshot, Refusal> {
        let (mut snapshot, mut failure) = (Snapshot::default(), None);
        for file in &self.files {
            file.each_object(&mut |envelope| failure = snapshot.add(envelope).err().or(failure.take()));
        }
        failure.map_or(Ok(snapshot), |why| Err(crate::snapshot::unreadable(&why)))
    }

    pub(crate) fn files(&self) -> &[File] {
        &self.files
    }

    fn read(&mut self, bytes: &[u8]) -> Result<Document<'static>, Failure> {
        self.text_bytes = self.text_bytes.saturating_add(bytes.len());
        if self.is_past_limit() {
            return Err((1, Refusal::too_large().message));
        }
        let not_text =
            |error: Utf8Error| (line_at(bytes, error.valid_up_to()), "this is not UTF-8; save it as that".to_owned());
        let document = self.transcode(str::from_utf8(bytes).map_err(not_text)?.trim_start_matches('\u{feff}'))?;
        let mut count = 0;
        walk(&document, &mut |_| count += 1).map_err(|(value, why)| (line_at(document.text(), value.offset()), why))?;
        self.object_count += count;
        Ok(document)
    }

    /// Like `kubectl`, this takes what opens with a bracket as JSON first: YAML parsers stumble over some of it.
    fn transcode(&mut self, text: &str) -> Result<Document<'static>, Failure> {
        let mut json_failure = None;
        if text.trim_start().starts_with(['{', '[']) {
            match Document::stream(text.to_owned().into()) {
                Ok(document) => return Ok(document),
                Err(error) if error.offset == text.len() => {
                    return Err((line_at(text, text.len()), "the JSON ends too early".to_owned()));
                }
                Err(error) if error.is_past_limit() => return Err((line_at(text, error.offset), error.message())),
                Err(error) => json_failure = Some((line_at(text, error.offset), error.message())),
            }
        }
        let mut budget = MAX_ALIAS_BYTES.saturating_sub(self.alias_bytes);
        let json = yaml::to_json(text, &mut budget).map_err(|(line, why)| {
            // Text pasted from a web page has them, and they look just like spaces.
            let hint = if text.contains('\u{a0}') {
                "; the file has no-break spaces (U+00A0), which YAML takes for letters"
            } else {
                ""
            };
            (line, why + hint)
        });
        self.alias_bytes = MAX_ALIAS_BYTES - budget;
        let json = json.map_err(|failure| json_failure.filter(|(line, _)| *line >= failure.0).unwrap_or(failure))?;
        // An alias can nest deeper than the text does.
        Document::stream(json.clone().into()).map_err(|error| (line_at(json, error.offset), error.message()))
    }
}

impl File {
    pub fn each_object<'a>(&'a self, visit: &mut dyn FnMut(&Envelope<'a>)) {
        // The same walk succeeded when the file was added.
        _ = walk(&self.document, visit);
    }
}

/// Visits what has a kind. A folder also holds the likes of `values.yaml`, and `helm template` prints empty documents.
fn walk<'a>(document: &'a Document<'_>, visit: &mut dyn FnMut(&Envelope<'a>)) -> Result<(), Misplaced<'a>> {
    let values = document.roots().flat_map(Json::items_or_self);
    each_object(&mut values.filter_map(Json::present), None, &mut |envelope| {
        if envelope.kind.is_some() || envelope.api_version.is_some() {
            visit(envelope);
        }
        Ok(())
    })
}

fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    1 + text.as_ref().iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
