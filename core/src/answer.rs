//! Answers, in the one JSON form that every interface returns.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::names::ServerName;
use crate::{Code, Field, Quantity, Reason, Sizes, WarningCode};

/// An answer that is not `ok`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[error("{message}")]
pub struct Refusal {
    /// What to do about it.
    pub reason: Reason,
    /// The rule that applied.
    pub code: Code,
    /// The key of the request or the option to change, or the path in the group that an admin must.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Cow<'static, str>>,
    /// One sentence with the field, the numbers and the suggestion. It holds no control character.
    pub message: String,
    /// A value for `field`, ready to send.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// For a round that waits for room: its place among the queues of its game, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<u32>,
}

impl Refusal {
    /// Users' text in `message` must have passed through [`crate::text`].
    pub fn new(code: Code, message: String) -> Self {
        Self { reason: code.reason(), code, field: None, message, suggestion: None, position: None }
    }

    pub(crate) fn at(self, field: impl Into<Cow<'static, str>>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Sets the suggestion, and ends the message with it.
    pub(crate) fn suggesting(mut self, suggestion: Option<String>) -> Self {
        if let (Some(field), Some(value)) = (&self.field, &suggestion) {
            self.message.extend(["; try ", field, " ", value]);
        }
        Self { suggestion, ..self }
    }
}

/// Something legal but unwise about an accepted start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Warning {
    /// The rule that applied.
    pub code: WarningCode,
    /// The value that it concerns.
    pub field: Field,
    /// One sentence with the numbers.
    pub message: String,
}

/// Where a resolved value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// The start asked for it.
    Start,
    /// The group's `spec.resources`.
    Group,
    /// The Network's `spec.defaults.resources`.
    Network,
    /// It follows from the start's limit.
    Derived,
    /// The member that is already running has it.
    Running,
}

/// Why a resolved value is what it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// Where it came from.
    pub from: Origin,
    /// The same in words, with the numbers.
    pub message: String,
}

/// An accepted `start`, or with no `name` and no `alreadyRunning`, a `resolve`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    /// The server's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub name: Option<ServerName>,
    /// Whether the key is up, so that nothing starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub already_running: Option<bool>,
    /// What the member is stamped with. Absent if its group has no `memberResources`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Sizes<Quantity>>,
    /// What is legal but unwise.
    pub warnings: Vec<Warning>,
    /// Why each value is what it is, if the request said `"explain": true`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Sizes<Explanation>>,
}

/// An accepted `stop`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Stopped {
    /// The Server to delete. Its world stays.
    pub name: String,
}

/// An accepted `delete`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Deleted {
    /// The server's name.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub name: ServerName,
    /// Whether there is a Server to stop.
    pub server: bool,
    /// Whether there is a world to delete.
    pub world: bool,
}

/// The answer to `bounds`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Bounds {
    /// Each option's range, given the other options. An option is absent if no value of it would be accepted.
    pub bounds: Sizes<Range>,
}

/// The values of one option that would be accepted: both ends, and all between.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Range {
    /// The smallest, exactly.
    pub min: Quantity,
    /// The largest, exactly.
    pub max: Quantity,
    /// The same range in whole steps, for a slider. Absent if it holds no whole step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<Steps>,
}

/// A range in whole numbers. Any of them, followed by `unit`, is a quantity that would be accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Steps {
    /// `Mi` for memory and the heap, `m` for CPU.
    pub unit: Cow<'static, str>,
    /// The first step.
    pub min: i64,
    /// The last step.
    pub max: i64,
}

/// The answer to `quantity`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Canonical {
    /// The input, as Kubernetes would write it back.
    pub canonical: Quantity,
}

/// The answer to `version`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Version {
    /// Two builds with the same value give the same answers.
    pub rules_version: Cow<'static, str>,
}

/// The module's answer to objects that it has prepared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prepared {
    /// What later calls name them by.
    pub handle: u32,
}

/// Appends an accepted answer's JSON to `out`, with `ok` as its first key.
pub fn write_ok(answer: &impl Serialize, out: &mut Vec<u8>) {
    write_after(b"{\"ok\":true", answer, out);
}

/// Appends a refusal's JSON to `out`, with `ok` as its first key.
pub fn write_refusal(refusal: &Refusal, out: &mut Vec<u8>) {
    write_after(b"{\"ok\":false", refusal, out);
}

fn write_after(opening: &[u8], body: &impl Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(opening);
    let brace = out.len();
    // Writing these types to memory cannot fail, and each has at least one key.
    _ = serde_json::to_writer(&mut *out, body);
    if let Some(brace) = out.get_mut(brace) {
        *brace = b',';
    }
}

/// Reads an answer's JSON.
pub fn read<T: serde::de::DeserializeOwned>(json: &[u8]) -> serde_json::Result<Result<T, Refusal>> {
    #[derive(Deserialize)]
    struct Verdict {
        ok: bool,
    }
    let Verdict { ok } = serde_json::from_slice(json)?;
    Ok(if ok { Ok(serde_json::from_slice(json)?) } else { Err(serde_json::from_slice(json)?) })
}
