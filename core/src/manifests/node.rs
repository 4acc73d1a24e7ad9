//! A place in a file's JSON, which is taken apart only as far as it is looked into.

use std::borrow::Cow;

use crate::json::{self, EachEntry};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<'a> {
    /// The value's text, which is valid JSON.
    pub json: &'a str,
    /// What a finding points at: the key if there is one, as a block value starts on a later line.
    mark: &'a str,
}

impl<'a> Node<'a> {
    pub fn new(json: &'a str) -> Self {
        Self { json, mark: json }
    }

    /// `whole` is the text that this node was found in.
    pub fn offset_in(self, whole: &str) -> usize {
        self.mark.as_ptr().addr().saturating_sub(whole.as_ptr().addr())
    }

    pub fn is_null(self) -> bool {
        json::present(self.json).is_none()
    }

    pub fn is_mapping(self) -> bool {
        self.json.starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.json.starts_with('[')
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        json::scalar(self.json)
    }

    /// Visits nothing unless this is a mapping.
    pub fn each_entry(self, visit: &mut dyn FnMut(&str, Self)) {
        let within = |key: &str| self.json.get(key.as_ptr().addr().checked_sub(self.json.as_ptr().addr())?..);
        let mut visit = |key: &str, json| visit(key, Self { json, mark: within(key).unwrap_or(json) });
        _ = json::read(self.json, EachEntry(&mut visit));
    }

    /// Empty unless this is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        json::items(self.json).into_iter().flatten().map(Self::new)
    }

    /// The value of `key`, unless that is absent or `null`.
    pub fn get(self, key: &str) -> Option<Self> {
        let mut found = None;
        self.each_entry(&mut |name, value| found = if name == key { Some(value) } else { found });
        found.filter(|value| !value.is_null())
    }

    /// The deepest node that exists along `path`.
    pub fn toward(self, path: &[&str]) -> Self {
        match path {
            [key, rest @ ..] => self.get(key).map_or(self, |child| child.toward(rest)),
            [] => self,
        }
    }
}
