//! Who is told of which server. Proxies know everything; a backend never hears of a private server or its group.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Code;
use crate::answer::Refusal;
use crate::spec::GroupType;

/// A proxy gets a new picture no more often than this, in milliseconds.
pub const PICTURE_PAUSE: u64 = 1000;
/// Counts and announcements wait for the picture that everyone gets this often.
pub const RESYNC: u64 = 30_000;

/// Whom a picture or an event is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The agent in a proxy.
    Proxy,
    /// The agent in a game server, a private one too.
    Backend,
}

/// Whether a server or a group is some player's own. One whose group is unknown counts as such.
pub fn is_private(group_type: Option<GroupType>, key: Option<&str>) -> bool {
    key.is_some_and(|key| !key.is_empty()) || group_type.is_none_or(|group_type| group_type == GroupType::OnDemand)
}

/// A group or a server, with what is said of it.
#[derive(Clone, Debug)]
pub struct Listed<'a, T> {
    /// Its name.
    pub name: &'a str,
    /// What [`is_private`] says.
    pub is_private: bool,
    /// What an agent is told.
    pub details: T,
}

/// Someone who is online.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Player<'a> {
    /// As the proxy gives it.
    pub uuid: &'a str,
    /// As the proxy gives it.
    pub name: &'a str,
    /// Empty between two servers.
    pub server: &'a str,
}

/// The network, as one audience may know it.
#[derive(Clone, Debug)]
pub struct Picture<'a, G, S> {
    /// In the order given.
    pub groups: Vec<G>,
    /// In the order given.
    pub servers: Vec<S>,
    /// Everyone, once, by UUID.
    pub players: Vec<Player<'a>>,
}

impl Audience {
    /// Whether it is told of such a server or group, in the picture and in events.
    pub fn sees(self, is_private: bool) -> bool {
        self == Self::Proxy || !is_private
    }

    /// A backend keeps every player, and loses the whereabouts of those on a server that it is not told of.
    pub fn picture<'a, G, S>(
        self,
        groups: impl IntoIterator<Item = Listed<'a, G>>,
        servers: impl IntoIterator<Item = Listed<'a, S>>,
        players: impl IntoIterator<Item = Player<'a>>,
    ) -> Picture<'a, G, S> {
        let groups = groups.into_iter().filter(|group| self.sees(group.is_private)).map(|group| group.details);
        let servers = servers.into_iter().filter(|server| self.sees(server.is_private));
        let (names, servers): (BTreeSet<_>, _) = servers.map(|server| (server.name, server.details)).unzip();
        let placed = |player: Player<'a>| {
            if self == Self::Proxy || names.contains(player.server) { player } else { Player { server: "", ..player } }
        };
        let mut players: Vec<_> = players.into_iter().map(placed).collect();
        players.sort_unstable();
        players.dedup_by_key(|player| player.uuid);
        Picture { groups: groups.collect(), servers, players }
    }
}

/// A server's name in a line of chat, where a whole key would fill the screen.
pub fn feed_name(name: &str, group: &str, key: Option<&str>) -> String {
    key.map_or_else(|| name.to_owned(), |key| format!("{group}-{}", key.chars().take(6).collect::<String>()))
}

/// A group's `spec.joinPermission`. The proxies check it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct JoinPermission {
    /// The permission. The default is spawnery.join. and the group's name.
    #[cfg_attr(feature = "schemars", schemars(length(max = 128), pattern("^[a-z0-9_.-]*$")))]
    pub node: String,
    /// With Required, a player must hold it. With DenyOnly, only one who is denied it is kept out.
    pub mode: JoinMode,
}

/// How a permission is checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[expect(missing_docs, reason = "a doc on a variant would turn the schema's enum into a oneOf")]
pub enum JoinMode {
    #[default]
    Required,
    DenyOnly,
}

impl JoinPermission {
    /// The node to check, and whether only a denial counts.
    pub fn rule(&self, group: &str) -> (String, bool) {
        let node = if self.node.is_empty() { format!("spawnery.join.{group}") } else { self.node.clone() };
        (node, self.mode == JoinMode::DenyOnly)
    }
}

/// What a server says of itself goes to every agent, so it is refused if it is large, and never cut short.
pub fn check_announcement<'a>(
    state: &str,
    attributes: impl ExactSizeIterator<Item = (&'a String, &'a String)>,
) -> Result<(), Refusal> {
    let mut lengths = attributes.map(|(key, value)| (key.len(), value.len()));
    if state.len() <= 64 && lengths.len() <= 16 && lengths.all(|(key, value)| key <= 64 && value <= 256) {
        return Ok(());
    }
    let message =
        "an announcement has a state of up to 64 bytes, and up to 16 attributes with keys of 64 and values of 256";
    Err(Refusal::new(Code::PastLimit, message.to_owned()))
}
