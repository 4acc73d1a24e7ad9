//! What the operator's HTTP API takes and returns, beyond the answers of [`crate::answer`].

use serde::{Deserialize, Serialize};

use crate::answer::Refusal;
use crate::json::Document;
use crate::lifecycle::Phase;
use crate::request::{Request, bad, required};
use crate::{Options, Quantity, Sizes};

/// What a caller asks the operator to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Start a key.
    Start,
    /// The sizes that a start would get.
    Resolve,
    /// The range of each option.
    Bounds,
    /// Stop a server, and keep its world.
    Stop,
    /// Stop a key, and delete its world.
    Delete,
}

impl Op {
    /// Every op.
    pub const ALL: [Self; 5] = [Self::Start, Self::Resolve, Self::Bounds, Self::Stop, Self::Delete];

    /// The op as a request spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Resolve => "resolve",
            Self::Bounds => "bounds",
            Self::Stop => "stop",
            Self::Delete => "delete",
        }
    }
}

/// A request to the operator. It has the keys of any other request, but for `objects`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Call {
    /// The group's or the server's namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The OnDemand group. Every op but `stop` needs it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// The world's key, for `start` and `delete`.
    pub key: String,
    /// The server's name, for `stop`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub server: String,
    /// The size to ask for.
    pub options: Sizes<String>,
    /// Whether to say where each value came from.
    pub explain: bool,
    /// Whether to decide only, and change nothing.
    pub dry_run: bool,
}

impl Call {
    /// Reads a request's JSON as [`crate::eval`] does, with the same refusals.
    pub fn read(op: Op, bytes: &[u8]) -> Result<Self, Refusal> {
        let document = Document::request(bytes)?;
        let mut request = Request::default();
        request.read(document.root())?;
        if request.op.is_some_and(|named| named != op.name()) {
            return Err(bad("op", format!("op must be {} here, or left out", op.name())));
        }
        if request.objects.is_some() {
            return Err(bad(
                "objects",
                "the operator decides on the cluster's objects, and takes no others".to_owned(),
            ));
        }
        let text =
            |value, key, needed: bool| Ok::<_, Refusal>(if needed { required(value, key)? } else { "" }.to_owned());
        Ok(Self {
            namespace: request.namespace.filter(|namespace| !namespace.is_empty()).map(str::to_owned),
            group: text(request.group, "group", op != Op::Stop)?,
            key: text(request.key, "key", matches!(op, Op::Start | Op::Delete))?,
            server: text(request.server, "server", op == Op::Stop)?,
            options: Sizes::from_fn(|field| request.options[field].map(str::to_owned)),
            explain: request.explain,
            dry_run: request.dry_run,
        })
    }

    /// The options, as decisions take them.
    pub fn options(&self) -> Options<'_> {
        Sizes::from_fn(|field| self.options[field].as_deref())
    }
}

/// A server, as `servers` and `watch` give it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ServerInfo {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Tells this run from an earlier or a later one of the same name.
    pub uid: String,
    /// Its group.
    pub group: String,
    /// Its key, if it is a private server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The id of the queue whose round it runs, if it is a minigame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queue_id: Option<String>,
    /// It waits in a game's warm pool, and has no address until a round takes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub warm: bool,
    /// Where it is in its life.
    pub phase: Phase,
    /// Why it is in that phase, as an identifier such as `PodUnschedulable`.
    pub reason: String,
    /// The same for people.
    pub message: String,
    /// `ip:port` or `[ip]:port`, while it is Ready, Retiring or Draining.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The node that its pod was placed on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// Since when the scheduler has found no node for it, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unschedulable_since: Option<String>,
    /// How many are on it. Absent while that is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub players: Option<u32>,
    /// What it was stamped with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Sizes<Quantity>>,
}

/// A key's world, whether it is running or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct WorldInfo {
    /// Its namespace.
    pub namespace: String,
    /// The name of the server that runs it.
    pub name: String,
    /// Its group.
    pub group: String,
    /// Its key.
    pub key: String,
    /// The size of its volume.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<Quantity>,
    /// When it was last started, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_start: Option<String>,
    /// Whether it is being deleted.
    pub deleting: bool,
}

/// The answer to `servers`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Listing {
    /// By namespace and name.
    pub servers: Vec<ServerInfo>,
    /// Present if they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worlds: Option<Vec<WorldInfo>>,
}

/// One line of a `watch`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WatchEvent {
    /// All that there is. It comes first, and again if the reader fell behind.
    Sync {
        /// They replace whatever the reader knew.
        servers: Vec<ServerInfo>,
    },
    /// A server is new or different.
    Changed {
        /// As it is now.
        server: ServerInfo,
    },
    /// A server is gone.
    Removed {
        /// As it was last.
        server: ServerInfo,
    },
    /// The stream is alive. One comes every 10 seconds.
    Heartbeat,
}
