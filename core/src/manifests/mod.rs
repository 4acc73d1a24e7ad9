//! Manifest text as people have it, YAML or JSON, read into objects that remember their lines.

mod node;
mod scalar;
mod yaml;

use std::ops::Range;
use std::str::Utf8Error;

use serde_json::value::RawValue;

pub(crate) use node::Node;

use crate::answer::Refusal;
use crate::json;
use crate::limits::{MAX_ALIAS_BYTES, MAX_DEPTH, MAX_INPUT_BYTES};
use crate::objects::{ENVELOPE, Envelope, Kind};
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

/// Where an object is in its file's JSON, and the kind that its List gives it.
type Place = (Range<usize>, Option<Kind>);

/// The Kubernetes objects in any number of files.
#[derive(Clone, Debug, Default)]
pub struct Manifests {
    files: Vec<File>,
    text_bytes: usize,
    alias_bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: String,
    /// The file's documents as JSON, each key and value on the line that it has in the file.
    pub json: String,
    objects: Vec<Place>,
}

impl Manifests {
    /// Adds one file's text, in UTF-8. Nothing is added if any of it cannot be read.
    pub fn add(&mut self, name: &str, text: &[u8]) -> Result<(), ManifestError> {
        let (json, objects) =
            self.read(text).map_err(|(line, message)| ManifestError { file: name.to_owned(), line, message })?;
        self.files.push(File { name: name.to_owned(), json, objects });
        Ok(())
    }

    /// Whether the files are too large together, so that no more can be added.
    pub fn is_past_limit(&self) -> bool {
        self.text_bytes > MAX_INPUT_BYTES
    }

    /// Whether no file had an object of any kind.
    pub fn is_empty(&self) -> bool {
        self.files.iter().all(|file| file.objects.is_empty())
    }

    /// The objects that rules read, as the JSON array that [`crate::Snapshot::from_json`] and the module take.
    pub fn to_json(&self) -> String {
        let mut out = String::from("[");
        for (_, envelope) in self.files.iter().flat_map(File::objects) {
            let Some(kind) = envelope.known_kind() else { continue };
            out.extend([if out.len() > 1 { "," } else { "" }, "{\"kind\":\"", kind.name(), "\""]);
            let parts = [("metadata", envelope.metadata), ("spec", envelope.spec), ("status", envelope.status)];
            for (key, value) in parts.into_iter().take(if kind == Kind::Claim { 1 } else { 3 }) {
                out.extend([",\"", key, "\":", value.unwrap_or("null")]);
            }
            out.push('}');
        }
        out + "]"
    }

    pub(crate) fn files(&self) -> &[File] {
        &self.files
    }

    fn read(&mut self, bytes: &[u8]) -> Result<(String, Vec<Place>), Failure> {
        self.text_bytes = self.text_bytes.saturating_add(bytes.len());
        if self.is_past_limit() {
            return Err((1, Refusal::too_large().message));
        }
        let not_text =
            |error: Utf8Error| (line_at(bytes, error.valid_up_to()), "this is not UTF-8; save it as that".to_owned());
        let json = self.transcode(str::from_utf8(bytes).map_err(not_text)?.trim_start_matches('\u{feff}'))?;
        let mut finder = Finder { json: &json, objects: Vec::new() };
        for document in documents(&json) {
            finder.add(Node::new(document.map_err(|error| (error.line(), json::complaint(&error)))?), None, 0)?;
        }
        let objects = finder.objects;
        Ok((json, objects))
    }

    /// Like `kubectl`, this takes what opens with a bracket as JSON first: YAML parsers stumble over some of it.
    fn transcode(&mut self, text: &str) -> Result<String, Failure> {
        let mut json_failure = None;
        if text.trim_start().starts_with(['{', '[']) {
            check_depth(text)?;
            match documents(text).find_map(Result::err) {
                None => return Ok(text.to_owned()),
                Some(error) if error.is_eof() => return Err((error.line(), "the JSON ends too early".to_owned())),
                Some(error) => json_failure = Some((error.line(), json::complaint(&error))),
            }
        }
        let mut budget = MAX_ALIAS_BYTES.saturating_sub(self.alias_bytes);
        let json = yaml::to_json(text, &mut budget);
        self.alias_bytes = MAX_ALIAS_BYTES - budget;
        let json = json.map_err(|failure| json_failure.filter(|(line, _)| *line >= failure.0).unwrap_or(failure))?;
        check_depth(&json)?;
        Ok(json)
    }
}

impl File {
    pub fn objects(&self) -> impl Iterator<Item = (Node<'_>, Envelope<'_>)> {
        self.objects.iter().filter_map(|(range, list_kind)| {
            let json = self.json.get(range.clone())?;
            Some((Node::new(json), Envelope::new(json::pick(Some(json), ENVELOPE).ok()?, *list_kind)))
        })
    }
}

fn documents(json: &str) -> impl Iterator<Item = serde_json::Result<&str>> {
    serde_json::Deserializer::from_str(json).into_iter().map(|document| document.map(RawValue::get))
}

fn check_depth(json: &str) -> Result<(), Failure> {
    json::too_deep_at(json.as_bytes()).map_or(Ok(()), |offset| Err((line_at(json, offset), too_deep())))
}

fn too_deep() -> String {
    format!("it nests deeper than {MAX_DEPTH} levels")
}

fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    1 + text.as_ref().iter().take(offset).filter(|&&byte| byte == b'\n').count()
}

/// Finds the objects in a file's documents, and in the Lists among them.
struct Finder<'a> {
    json: &'a str,
    objects: Vec<Place>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, node: Node<'a>, list_kind: Option<Kind>, depth: usize) -> Result<(), Failure> {
        let json = self.json;
        let fail = |node: Node<'_>, message| (line_at(json, node.offset_in(json)), message);
        if node.is_null() {
            return Ok(());
        }
        if node.is_list() && depth == 0 {
            return node.items().try_for_each(|item| self.add(item, None, 1));
        }
        if !node.is_mapping() {
            return Err(fail(node, format!("expected a Kubernetes object, not {}", json::describe(node.json))));
        }
        let (mut values, mut repeated) = ([None; 6], None);
        node.each_entry(&mut |key, value| {
            if ENVELOPE.iter().zip(values).any(|(known, earlier)| *known == key && Option::is_some(&earlier)) {
                repeated
                    .get_or_insert((value, format!("{key} is given twice in one object; is a --- missing above it?")));
            }
            json::keep(&ENVELOPE, &mut values, key, value.json);
        });
        if let Some((node, message)) = repeated {
            return Err(fail(node, message));
        }
        let envelope = Envelope::new(values, list_kind);
        match envelope.list(depth).map_err(|message| fail(node, message))? {
            Some((items, _)) if !Node::new(items).is_list() => {
                return Err(fail(Node::new(items), "items must be a list".to_owned()));
            }
            Some((items, kind)) => Node::new(items).items().try_for_each(|item| self.add(item, kind, depth + 1))?,
            None if envelope.kind.is_some() || envelope.api_version.is_some() => {
                let start = node.offset_in(json);
                self.objects.push((start..start + node.json.len(), list_kind));
            }
            None => {}
        }
        Ok(())
    }
}
