//! Reads a request's JSON.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::answer::Refusal;
use crate::json::{self, EachEntry, Key, OrNull};
use crate::objects::EachObject;
use crate::text::{Printable, Quoted, closest};
use crate::{Code, Field, Options, Snapshot};

/// A request's keys, whatever its `op`.
#[derive(Default)]
pub(crate) struct Request<'a> {
    pub op: Option<Cow<'a, str>>,
    pub namespace: Option<Cow<'a, str>>,
    pub group: Option<Cow<'a, str>>,
    pub key: Option<Cow<'a, str>>,
    pub server: Option<Cow<'a, str>>,
    pub input: Option<Cow<'a, str>>,
    pub options: Options<'a>,
    pub explain: bool,
    pub objects: Option<Box<Snapshot>>,
    /// The first thing wrong that is not wrong with the JSON itself.
    fault: Option<Box<Refusal>>,
}

impl<'a> Request<'a> {
    pub fn read(&mut self, bytes: &'a [u8]) -> Result<(), Refusal> {
        json::read(json::admit(bytes)?, &mut *self).map_err(|error| {
            let message =
                format!("the request cannot be read at column {}: {}", error.column(), json::complaint(&error));
            Refusal::new(Code::BadRequest, message)
        })?;
        self.fault.take().map_or(Ok(()), |fault| Err(*fault))
    }

    fn set(&mut self, key: &str, value: &'a str) -> Result<(), Refusal> {
        let place = match key {
            "op" => &mut self.op,
            "namespace" => &mut self.namespace,
            "group" => &mut self.group,
            "key" => &mut self.key,
            "server" => &mut self.server,
            "input" => &mut self.input,
            "explain" if matches!(value, "true" | "false" | "null") => {
                self.explain = value == "true";
                return Ok(());
            }
            "explain" => return Err(bad(key, format!("explain must be true or false, not {}", json::describe(value)))),
            _ => return refuse_misspelt(key),
        };
        set_string(place, key, value)
    }

    fn set_option(&mut self, key: &str, value: &'a str) -> Result<(), Refusal> {
        let Some(field) = Field::named(key) else {
            let hint = closest(key, &mut Field::ALL.into_iter().map(Field::name)).map_or_else(
                || "the options are memoryRequest, memoryLimit, cpuRequest, cpuLimit and heap".to_owned(),
                |meant| format!("did you mean {meant}?"),
            );
            return Err(
                Refusal::new(Code::UnknownOption, format!("{} is not an option; {hint}", Quoted(key))).at("options")
            );
        };
        set_string(&mut self.options[field], key, value)
    }

    fn note(&mut self, outcome: Result<(), Refusal>) {
        if let (Err(fault), None) = (outcome, &self.fault) {
            self.fault = Some(Box::new(fault));
        }
    }
}

fn set_string<'a>(place: &mut Option<Cow<'a, str>>, key: &str, value: &'a str) -> Result<(), Refusal> {
    if place.is_some() {
        return Err(bad(key, format!("{key} is given twice")));
    }
    if let Some(value) = json::present(value) {
        let not_text = || bad(key, format!("{key} must be a string, not {}", json::describe(value)));
        *place = Some(json::string(value).ok_or_else(not_text)?);
    }
    Ok(())
}

/// A newer client may send keys that we do not know, but a slip that would drop the options must not pass for one.
#[cold]
fn refuse_misspelt(key: &str) -> Result<(), Refusal> {
    let advice = match closest(key, &mut ["options", "objects", "namespace"].into_iter()) {
        Some(meant) => format!("did you mean {meant}?"),
        None if Field::named(key).is_some() || matches!(key, "opts" | "resources") => "sizes go in options".to_owned(),
        None => return Ok(()),
    };
    Err(bad(key, format!("{} is not a key of a request; {advice}", Quoted(key))))
}

#[cold]
pub(crate) fn bad(field: &str, message: String) -> Refusal {
    Refusal::new(Code::BadRequest, message).at(Printable::new(field).to_string())
}

impl<'a> DeserializeSeed<'a> for &mut Request<'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for &mut Request<'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with an op")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(Key(key)) = map.next_key()? {
            match &*key {
                "objects" if self.objects.is_some() => return Err(M::Error::custom("objects is given twice")),
                "objects" => {
                    let snapshot = self.objects.insert(Box::default());
                    map.next_value_seed(OrNull(EachObject::new(&mut |envelope| snapshot.add(envelope))))?;
                }
                "options" => map.next_value_seed(OrNull(EachEntry(&mut |key, value| {
                    let outcome = self.set_option(key, value);
                    self.note(outcome);
                })))?,
                _ => {
                    let outcome = self.set(&key, map.next_value::<&RawValue>()?.get());
                    self.note(outcome);
                }
            }
        }
        Ok(())
    }
}
