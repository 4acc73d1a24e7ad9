//! Turns YAML into JSON that has every key and value on its original line.
//!
//! So the rules read one format, no tree is built, and a place in the JSON is a line in the user's file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{Failure, scalar};
use crate::essentials::quoted;
use crate::json::{Document, Json, too_deep};
use crate::limits::{MAX_ALIAS_BYTES, MAX_DEPTH};
use crate::text::Printable;

/// `budget` is the bytes that anchors, aliases and merges may still copy.
pub(super) fn to_json(text: &str, budget: &mut usize) -> Result<String, Failure> {
    // The parser takes a NUL for the end, and would drop the rest in silence.
    if let Some(offset) = text.find('\0') {
        return Err((super::line_at(text, offset), "there is a NUL byte, so this is not YAML".to_owned()));
    }
    let mut writer =
        Writer { out: String::with_capacity(text.len()), line: 1, open: Vec::new(), anchors: BTreeMap::new(), budget };
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| (error.marker().line(), Printable::cut(error.info(), 200).to_string()))?;
        writer.take(event, span.start.line()).map_err(|message| (span.start.line(), message))?;
    }
    Ok(writer.out)
}

struct Writer<'a> {
    out: String,
    line: usize,
    open: Vec<Collection>,
    anchors: BTreeMap<usize, String>,
    budget: &'a mut usize,
}

#[derive(Default)]
struct Collection {
    start: usize,
    /// The parser's number for its anchor, or 0.
    anchor: usize,
    has_entries: bool,
    expects: Expects,
    /// Where its keys are in the output, quotes and all.
    keys: Vec<Range<usize>>,
    /// What its `<<` keys bring, as JSON keys and values.
    merges: Vec<(String, String)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expects {
    #[default]
    Item,
    Key,
    Value,
    Merge,
}

impl Writer<'_> {
    fn take(&mut self, event: Event<'_>, line: usize) -> Result<(), String> {
        let is_key = self.open.last().is_some_and(|parent| parent.expects == Expects::Key);
        match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if is_key && text == "<<" => {
                self.open.last_mut().into_iter().for_each(|parent| parent.expects = Expects::Merge);
                Ok(())
            }
            Event::Scalar(text, style, anchor, tag) => {
                let start = self.begin(line);
                let is_string = is_key || style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                match if is_string { None } else { scalar::literal(&text) } {
                    Some(literal) => self.out.push_str(&literal),
                    None => self.out.push_str(&quoted(&text)),
                }
                self.finish(start, anchor)
            }
            Event::Alias(anchor) => {
                let start = self.begin(line);
                let json = self.anchors.get(&anchor).ok_or("an alias stands within its own anchor")?;
                spend(self.budget, json.len())?;
                match json.as_bytes().first() {
                    Some(b'{' | b'[') if is_key => return Err(NOT_A_KEY.to_owned()),
                    Some(first) if is_key && *first != b'"' => self.out.push_str(&quoted(json)),
                    _ => self.out.push_str(json),
                }
                self.finish(start, 0)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if is_key => Err(NOT_A_KEY.to_owned()),
            Event::SequenceStart(anchor, _) => self.open(line, anchor, '[', Expects::Item),
            Event::MappingStart(anchor, _) => self.open(line, anchor, '{', Expects::Key),
            Event::SequenceEnd => self.close(']'),
            Event::MappingEnd => self.close('}'),
            Event::DocumentEnd => {
                self.out.push(' ');
                Ok(())
            }
            Event::Nothing | Event::StreamStart | Event::StreamEnd | Event::DocumentStart(_) => Ok(()),
        }
    }

    /// Writes what goes before a key or a value, and returns where that will start.
    fn begin(&mut self, line: usize) -> usize {
        if let Some(parent) =
            self.open.last_mut().filter(|parent| matches!(parent.expects, Expects::Item | Expects::Key))
            && std::mem::replace(&mut parent.has_entries, true)
        {
            self.out.push(',');
        }
        while self.line < line {
            self.out.push('\n');
            self.line += 1;
        }
        self.out.len()
    }

    fn open(&mut self, line: usize, anchor: usize, bracket: char, expects: Expects) -> Result<(), String> {
        if self.open.len() == MAX_DEPTH {
            return Err(too_deep());
        }
        let start = self.begin(line);
        self.out.push(bracket);
        self.open.push(Collection { start, anchor, expects, ..Collection::default() });
        Ok(())
    }

    fn close(&mut self, bracket: char) -> Result<(), String> {
        let collection = self.open.pop().unwrap_or_default();
        if !collection.merges.is_empty() {
            self.merge(&collection);
        }
        self.out.push(bracket);
        self.finish(collection.start, collection.anchor)
    }

    /// Appends the merged entries that the mapping lacks. Of two merges, the earlier wins.
    fn merge(&mut self, mapping: &Collection) {
        let mut keys: BTreeSet<String> =
            mapping.keys.iter().filter_map(|key| self.out.get(key.clone())).map(str::to_owned).collect();
        for (key, value) in &mapping.merges {
            if keys.insert(key.clone()) {
                self.out.extend([if keys.len() > 1 { "," } else { "" }, key, ":", value]);
            }
        }
    }

    /// Ends the key or value that was written from `start`.
    fn finish(&mut self, start: usize, anchor: usize) -> Result<(), String> {
        if anchor > 0 {
            let copy = self.copy(start)?;
            self.anchors.insert(anchor, copy);
        }
        let is_merge = self.open.last().is_some_and(|parent| parent.expects == Expects::Merge);
        let merge = if is_merge { Some(self.copy(start)?) } else { None };
        let Some(parent) = self.open.last_mut() else { return Ok(()) };
        if let Some(merge) = merge {
            self.line -= self.out.len() - start - merge.len();
            self.out.truncate(start);
            parent.merges.extend(merged_entries(&merge)?);
        }
        parent.expects = match parent.expects {
            Expects::Item => Expects::Item,
            Expects::Value | Expects::Merge => Expects::Key,
            Expects::Key => {
                parent.keys.push(start..self.out.len());
                self.out.push(':');
                Expects::Value
            }
        };
        Ok(())
    }

    /// What was written from `start`, on one line, so that it moves no later line wherever it is put.
    fn copy(&mut self, start: usize) -> Result<String, String> {
        let json = self.out.get(start..).unwrap_or_default();
        spend(self.budget, json.len())?;
        Ok(json.replace('\n', ""))
    }
}

fn merged_entries(json: &str) -> Result<Vec<(String, String)>, String> {
    let document = Document::stream(json.into()).map_err(|error| error.message())?;
    let sources: Vec<_> = document.root().items_or_self().collect();
    if !sources.iter().all(|source| source.is_mapping()) {
        return Err("<< merges only a mapping, or a list of mappings".to_owned());
    }
    Ok(sources.into_iter().flat_map(Json::entries).map(|(key, value)| (quoted(key), value.raw().to_owned())).collect())
}

const NOT_A_KEY: &str = "a mapping or a list stands where a key should; if this is a template, render it first";

fn spend(budget: &mut usize, bytes: usize) -> Result<(), String> {
    let spent = || format!("anchors and aliases expand to more than {} MiB", MAX_ALIAS_BYTES >> 20);
    *budget = budget.checked_sub(bytes).ok_or_else(spent)?;
    Ok(())
}
