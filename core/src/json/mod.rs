//! JSON that is looked into only where a rule reads, so that a broken value spoils nothing beside it.
//!
//! Numbers keep their digits, and every value knows where it stands.

mod document;

use std::fmt;

pub(crate) use document::Document;
use document::Token;
#[cfg(feature = "manifests")]
pub(crate) use document::too_deep;

use crate::text::{Printable, Quoted};

/// One key or value in a [`Document`].
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    document: &'a Document<'a>,
    index: u32,
}

impl<'a> Json<'a> {
    #[inline]
    fn token(self) -> Token {
        self.document.tokens.get(self.index as usize).copied().unwrap_or_default()
    }

    #[inline]
    fn first_byte(self) -> Option<u8> {
        self.document.text.as_bytes().get(self.token().start as usize).copied()
    }

    /// The value as it is written.
    pub fn raw(self) -> &'a str {
        let Token { start, end, .. } = self.token();
        self.document.text.get(start as usize..end as usize).unwrap_or_default()
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.first_byte() == Some(b'n')
    }

    #[inline]
    pub fn is_mapping(self) -> bool {
        self.first_byte() == Some(b'{')
    }

    #[inline]
    pub fn is_list(self) -> bool {
        self.first_byte() == Some(b'[')
    }

    /// As in Kubernetes, `null` is the same as leaving a value out.
    #[inline]
    pub fn present(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    /// What a string says.
    #[inline]
    pub fn string(self) -> Option<&'a str> {
        match self.token() {
            _ if self.first_byte() != Some(b'"') => None,
            Token { start, end, escaped: 0, .. } => self.document.text.get(start as usize + 1..end as usize - 1),
            Token { escaped, .. } => self.document.unescaped.get(escaped as usize - 1)?.as_deref(),
        }
    }

    /// What a string says, or how a number or a boolean is written: in YAML, people leave the quotes off.
    pub fn text(self) -> Option<&'a str> {
        match self.first_byte()? {
            b'"' => self.string(),
            b'{' | b'[' | b'n' => None,
            _ => Some(self.raw()),
        }
    }

    /// A whole number, also as `200.0`, which the API server takes too.
    pub fn whole(self) -> Option<i64> {
        self.raw().strip_suffix(".0").unwrap_or(self.raw()).parse().ok()
    }

    #[inline]
    fn children(self, is_open: bool) -> Siblings<'a> {
        Siblings { document: self.document, index: self.index + 1, end: if is_open { self.token().next } else { 0 } }
    }

    /// Empty unless this is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(self.is_list())
    }

    pub fn items_or_self(self) -> impl Iterator<Item = Self> {
        self.items().chain((!self.is_list()).then_some(self))
    }

    /// Empty unless this is a mapping.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut children = self.children(self.is_mapping());
        std::iter::from_fn(move || {
            let key = children.next()?;
            Some((key.string().unwrap_or_else(|| key.raw()), children.next()?))
        })
    }

    /// The value of `key`, unless that is absent or `null`. Of two, the later counts.
    pub fn get(self, key: &str) -> Option<Self> {
        let [value] = self.pick([key]);
        value
    }

    /// The values of `keys`, as [`Json::get`] gives them.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Option<Self>; N] {
        let mut values = [None; N];
        self.pick_into(&keys, &mut values);
        values
    }

    /// The same, into `values`. Returns a key that is given twice, and its second value.
    pub fn pick_into(self, keys: &[&str], values: &mut [Option<Self>]) -> Option<(&'a str, Self)> {
        let mut repeated = None;
        for (key, value) in self.entries() {
            if let Some((_, place)) = keys.iter().zip(&mut *values).find(|(known, _)| **known == key) {
                repeated = repeated.or(place.and(Some((key, value))));
                *place = value.present();
            }
        }
        repeated
    }
}

#[cfg(feature = "manifests")]
impl Json<'_> {
    /// Where a finding points: at the key if there is one, as a YAML block starts on the line below its key.
    pub fn offset(self) -> usize {
        let start = self.token().start as usize;
        let has_key = self.document.text.get(..start).is_some_and(|before| before.trim_ascii_end().ends_with(':'));
        if has_key { Self { index: self.index - 1, ..self }.token().start as usize } else { start }
    }

    /// The deepest value that exists along `path`.
    pub fn toward(self, path: &[&str]) -> Self {
        match path {
            [key, rest @ ..] => self.get(key).map_or(self, |child| child.toward(rest)),
            [] => self,
        }
    }
}

/// The value, as a message names it.
impl fmt::Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.first_byte(), self.string()) {
            (_, Some(text)) => Quoted(text).fmt(formatter),
            (Some(b'{'), _) => formatter.write_str("a mapping"),
            (Some(b'['), _) => formatter.write_str("a list"),
            (Some(b'"'), _) => formatter.write_str("a string with half a surrogate pair"),
            _ => Printable::cut(self.raw(), 40).fmt(formatter),
        }
    }
}

struct Siblings<'a> {
    document: &'a Document<'a>,
    index: u32,
    end: u32,
}

impl<'a> Iterator for Siblings<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        let value = (self.index < self.end).then_some(Json { document: self.document, index: self.index })?;
        self.index = value.token().next;
        Some(value)
    }
}
