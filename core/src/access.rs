//! What a plugin on one of the network's own servers may ask for. Other callers have what RBAC grants them.

use serde::{Deserialize, Serialize};

use crate::Code;
use crate::answer::Refusal;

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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plugin {
    /// The server's namespace.
    pub namespace: String,
    /// The server's name.
    pub server: String,
    /// The server's group.
    pub group: String,
    /// The server's key, or empty.
    pub key: String,
    /// What its group allows.
    pub access: Option<ApiAccess>,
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
    /// Every server and world.
    Fleet,
}

impl Plugin {
    /// The refusal names nothing but the caller, so it tells nothing of other players.
    pub fn may(&self, namespace: &str, target: Target<'_>) -> Result<(), Refusal> {
        let is_own = match target {
            Target::Templates => true,
            Target::Key(group, key) => group == self.group && key == self.key,
            Target::Server(name) => name == self.server,
            Target::Fleet => false,
        };
        let why = match self.access {
            None => "its group has no spec.apiAccess",
            Some(_) if namespace != self.namespace => "it may act in its own namespace only",
            Some(ApiAccess::OwnKey) if !is_own => "it may act on its own key only",
            Some(_) => return Ok(()),
        };
        Err(Refusal::new(Code::NotOwnKey, format!("the caller is the server {}, and {why}", self.server)))
    }
}
