//! Looks into JSON one level at a time, so that a broken value spoils nothing beside it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::Code;
use crate::answer::Refusal;
use crate::limits::{MAX_DEPTH, MAX_INPUT_BYTES};
use crate::text::{Printable, Quoted};

/// The text of a request or of a list of objects, if it is within the limits.
pub(crate) fn admit(bytes: &[u8]) -> Result<&str, Refusal> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(Refusal::too_large());
    }
    if too_deep_at(bytes).is_some() {
        return Err(Refusal::new(Code::PastLimit, format!("the input nests deeper than {MAX_DEPTH} levels")));
    }
    str::from_utf8(bytes)
        .map_err(|error| Refusal::new(Code::BadRequest, format!("byte {} is not UTF-8", error.valid_up_to() + 1)))
}

impl Refusal {
    /// The answer to more than [`MAX_INPUT_BYTES`], for a door that stops reading before the core sees them.
    pub fn too_large() -> Self {
        Self::new(Code::PastLimit, format!("the input is larger than {} MiB", MAX_INPUT_BYTES >> 20))
    }
}

/// Where the nesting passes the limit. `serde_json` has one too, but not for the values that it skips.
pub(crate) fn too_deep_at(bytes: &[u8]) -> Option<usize> {
    // Most inputs do not even have that many brackets, which is far quicker to see.
    let opening = |chunk: &[u8]| chunk.iter().fold(0_u8, |count, byte| count + u8::from(byte | 0x20 == b'{'));
    if bytes.len() <= 2 * MAX_DEPTH || bytes.chunks(128).map(opening).map(usize::from).sum::<usize>() <= MAX_DEPTH {
        return None;
    }
    let mut depth = 0_usize;
    let mut bytes = bytes.iter().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return Some(offset),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => {
                while *bytes.find(|(_, byte)| matches!(byte, b'"' | b'\\'))?.1 == b'\\' {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    None
}

/// Runs `seed` over the whole of `json`.
pub(crate) fn read<'a, S: DeserializeSeed<'a>>(json: &'a str, seed: S) -> serde_json::Result<S::Value> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let value = seed.deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

/// Calls a function with each key of an object, and the JSON text of its value.
pub(crate) struct EachEntry<'f, 'a>(pub &'f mut dyn FnMut(&str, &'a str));

impl<'a> DeserializeSeed<'a> for EachEntry<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for EachEntry<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(Key(key)) = map.next_key()? {
            self.0(&key, map.next_value::<&RawValue>()?.get());
        }
        Ok(())
    }
}

/// Takes `null` as nothing to read.
pub(crate) struct OrNull<S>(pub S);

impl<'a, S: DeserializeSeed<'a, Value = ()>> DeserializeSeed<'a> for OrNull<S> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'a, S: DeserializeSeed<'a, Value = ()>> Visitor<'a> for OrNull<S> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0.deserialize(deserializer)
    }
}

/// A string, borrowed unless it has escapes.
#[derive(serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The JSON text of the values of `keys` in an object. `null` is absent, and so is all of an absent object.
pub(crate) fn pick<'a, const N: usize>(
    object: Option<&'a str>,
    keys: [&str; N],
) -> serde_json::Result<[Option<&'a str>; N]> {
    let mut values = [None; N];
    if let Some(object) = object {
        read(object, EachEntry(&mut |key, value| keep(&keys, &mut values, key, value)))?;
    }
    Ok(values)
}

/// The JSON text of one key's value, if `object` is an object that has it.
pub(crate) fn child<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    pick(Some(object), [key]).ok().and_then(|[value]| value)
}

/// Puts `value` at the place that `key` has in `keys`, if it has one.
pub(crate) fn keep<'a>(keys: &[&str], values: &mut [Option<&'a str>], key: &str, value: &'a str) {
    if let Some((_, place)) = keys.iter().zip(values).find(|(known, _)| **known == key) {
        *place = present(value);
    }
}

pub(crate) fn present(value: &str) -> Option<&str> {
    (value != "null").then_some(value)
}

/// The JSON text of each item, if `list` is a list.
pub(crate) fn items(list: &str) -> Option<impl Iterator<Item = &str>> {
    serde_json::from_str::<Vec<&RawValue>>(list).ok().map(|items| items.into_iter().map(RawValue::get))
}

/// A whole number, also as `200.0`, which the API server takes too.
pub(crate) fn whole(value: &str) -> Option<i64> {
    value.strip_suffix(".0").unwrap_or(value).parse().ok()
}

/// What a JSON string says.
pub(crate) fn string(value: &str) -> Option<Cow<'_, str>> {
    let inner = value.strip_prefix('"')?.strip_suffix('"')?;
    if inner.as_bytes().contains(&b'\\') {
        serde_json::from_str(value).ok().map(|Key(text)| text)
    } else {
        Some(Cow::Borrowed(inner))
    }
}

/// What a string says, or how a number or a boolean is written: in YAML, people leave the quotes off.
pub(crate) fn scalar(value: &str) -> Option<Cow<'_, str>> {
    match value.as_bytes().first()? {
        b'"' => string(value),
        b'{' | b'[' | b'n' => None,
        _ => Some(Cow::Borrowed(value)),
    }
}

/// A value, as a message names it.
pub(crate) fn describe(value: &str) -> String {
    match value.as_bytes().first() {
        Some(b'{') => "a mapping".to_owned(),
        Some(b'[') => "a list".to_owned(),
        Some(b'"') => {
            string(value).map_or("a string with half a surrogate pair".to_owned(), |text| Quoted(&text).to_string())
        }
        _ => Printable::cut(value, 40).to_string(),
    }
}

/// What `serde_json` found wrong, less its position. It may repeat a user's text.
pub(crate) fn complaint(error: &serde_json::Error) -> String {
    let text = error.to_string();
    Printable::cut(text.rsplit_once(" at line ").map_or(&text, |(text, _)| text), 300).to_string()
}
