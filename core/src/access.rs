//! What a plugin on one of the network's own servers may ask for. Other callers have what RBAC grants them.

use serde::{Deserialize, Serialize};

use crate::answer::Refusal;
use crate::names::server_name;
use crate::spec::GroupType;
use crate::text::Quoted;
use crate::{Code, Snapshot};

/// What a group lets the plugins on its servers do. `OwnKey`: act on their own server alone. `AllKeys`: start, stop,
/// delete and list any server in the namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[expect(missing_docs, reason = "a doc on a variant would turn the schema's enum into a oneOf")]
pub enum ApiAccess {
    OwnKey,
    AllKeys,
}

/// The server that a plugin runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plugin<'a> {
    namespace: Option<&'a str>,
    group: &'a str,
    server: &'a str,
    /// Its group's `apiAccess`.
    stated: Option<ApiAccess>,
    /// Whether it may act on other servers than its own.
    trusted: bool,
}

/// What a request is about.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// Groups and Networks, which name no key.
    Templates,
    /// One key of one group.
    Key(&'a str, &'a str),
    /// One server, by name.
    Server(&'a str),
    /// The state and the address of one server.
    Details(&'a str),
    /// Every server and world.
    Fleet,
}

impl Snapshot {
    /// A plugin on `server` of `group`. Players may install plugins on their own servers, and not on a lobby.
    pub fn plugin<'a>(&self, namespace: Option<&'a str>, group: &'a str, server: &'a str) -> Plugin<'a> {
        let found = self.group(namespace, group).ok().map(|(_, found)| found);
        let stated = found.and_then(|found| found.api_access);
        let is_shared = found.is_some_and(|found| found.group_type != GroupType::OnDemand);
        Plugin { namespace, group, server, stated, trusted: stated.map_or(is_shared, |it| it == ApiAccess::AllKeys) }
    }
}

impl Plugin<'_> {
    /// [`Plugin::may`], in its own namespace.
    pub fn may_here(&self, target: Target<'_>) -> Result<(), Refusal> {
        self.may(self.namespace, target)
    }

    /// The refusal names nothing but the caller, so it tells nothing of other players.
    pub fn may(&self, namespace: Option<&str>, target: Target<'_>) -> Result<(), Refusal> {
        let (is_own, reads) = match target {
            Target::Templates => (true, true),
            Target::Key(group, key) => {
                (group == self.group && server_name(group, key).is_ok_and(|name| name.as_str() == self.server), false)
            }
            Target::Server(name) => (name == self.server, false),
            Target::Details(name) => (name == self.server, true),
            Target::Fleet => (false, true),
        };
        let why = match () {
            () if namespace != self.namespace => "it may act in its own namespace only",
            // A backend sees no private server unless its group says so.
            () if reads && self.stated.is_none() => "its group has no spec.apiAccess",
            () if is_own || self.trusted => return Ok(()),
            () => "it may act on its own key only, unless its group's spec.apiAccess is AllKeys",
        };
        Err(Refusal::new(Code::NotOwnKey, format!("the caller is the server {}, and {why}", Quoted(self.server))))
    }
}

impl Refusal {
    /// As a plugin on a backend gets it: a guess at the group that was meant could name a private one.
    #[must_use]
    pub fn for_backend(mut self) -> Self {
        if self.code == Code::GroupNotFound && self.suggestion.take().is_some() {
            self.message.truncate(self.message.bytes().rposition(|byte| byte == b';').unwrap_or_default());
        }
        self
    }
}
