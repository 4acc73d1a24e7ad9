//! A round of a minigame: what its start must say, and what it is named.

mod line;
mod pool;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use line::{Grant, LONGEST_LINE, Line, Supply};
pub use pool::{Warm, plan_pool};

use crate::answer::Refusal;
use crate::denial::Why;
use crate::lifecycle::Phase;
use crate::names::{ServerName, is_label_value, is_uuid, replica_name};
use crate::spec::GroupType;
use crate::text::Quoted;
use crate::{Code, Denial, Snapshot};

/// The list must fit in one environment variable.
pub const MOST_PLAYERS: u32 = 1000;
/// The characters after the game's name, once ten short names have failed.
pub const LONG_SUFFIX: usize = 8;
/// How long the Server of a round that has ended is kept, unless its group says.
pub const FINISHED_RETENTION_SECONDS: u32 = 300;
const SHORT_SUFFIX: usize = 4;
const TRIES: usize = 10;

/// A Minigame group's `spec.minigame`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Minigame {
    /// The fewest players that a round starts with. The most is the group's maxPlayers.
    #[cfg_attr(feature = "schemars", schemars(range(min = 1)))]
    pub min_players: u32,
    /// A round is ended this long after it was accepted.
    #[cfg_attr(feature = "schemars", schemars(range(min = 1)))]
    pub max_round_seconds: u32,
    /// How many servers to keep running before anyone asks.
    pub warm_pool: u32,
}

impl Default for Minigame {
    fn default() -> Self {
        Self { min_players: 1, max_round_seconds: 6 * 3600, warm_pool: 0 }
    }
}

/// A Network's `spec.minigames`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Naming {
    /// What the random end of a server's name must not spell.
    #[cfg_attr(feature = "schemars", schemars(length(max = 1024), inner(length(max = 8))))]
    pub banned_substrings: Vec<String>,
    /// The label that is true on a round's pod, for proxies that find servers by label.
    #[cfg_attr(feature = "schemars", schemars(length(max = 317)))]
    pub discovery_label: String,
    /// The label that has the round's name.
    #[cfg_attr(feature = "schemars", schemars(length(max = 317)))]
    pub server_name_label: String,
}

impl Default for Naming {
    fn default() -> Self {
        let banned = ["ass", "cum", "cunt", "fag", "fck", "fuck", "jew", "kkk", "ngr", "rape", "sex", "twat"];
        Self {
            banned_substrings: banned.map(str::to_owned).into(),
            discovery_label: "haus.gamer.k8s/enable-server-discovery".to_owned(),
            server_name_label: "haus.gamer.k8s/server-name".to_owned(),
        }
    }
}

impl Naming {
    /// A free name for a server of `group`. `random` gives the bytes for each try, by its number.
    pub fn pick(
        &self,
        group: &str,
        mut random: impl FnMut(usize) -> [u8; LONG_SUFFIX],
        is_taken: impl Fn(&str) -> bool,
    ) -> Result<ServerName, Refusal> {
        let candidate = |attempt| {
            let length = if attempt < TRIES { SHORT_SUFFIX } else { LONG_SUFFIX };
            let name = replica_name(group, random(attempt).get(..length)?).ok()?;
            let suffix = name.strip_prefix(group)?;
            let spells = |banned: &String| !banned.is_empty() && suffix.contains(&banned.to_ascii_lowercase());
            (!self.banned_substrings.iter().any(spells) && !is_taken(&name)).then_some(name)
        };
        (0..2 * TRIES).find_map(candidate).ok_or_else(|| {
            let message = format!("no name is left for a server of {}: shorten its name, or ban less", Quoted(group));
            Refusal::new(Code::NameTooLong, message)
        })
    }
}

/// The start of a round.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RoundCall {
    /// The game's namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The Minigame group.
    pub game: String,
    /// What the caller knows this round by. Sent again, it gets the same server.
    pub queue_id: String,
    /// The players' UUIDs.
    pub players: Vec<String>,
}

/// An accepted round.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RoundStarted {
    /// The server's name.
    pub name: String,
    /// An earlier call with this queue's id started it, and it may be over by now.
    pub repeat: bool,
    /// It was running already, in the warm pool.
    pub warm: bool,
}

impl Snapshot {
    /// Checks what a repeat must pass too: the queue's id, and the game.
    pub fn check_round(&self, call: &RoundCall) -> Result<(), Refusal> {
        if !is_label_value(&call.queue_id) {
            let message = format!(
                "the queue's id {} is not 1 to 63 letters, digits, -, _ and ., with a letter or a digit at each end",
                Quoted(&call.queue_id)
            );
            return Err(Refusal::new(Code::BadQueueId, message).at("queueId"));
        }
        let deny = |why: Why<'_>| Denial::new(&call.game, "", why).refusal_without_guess().at("game");
        match self.group(call.namespace.as_deref(), &call.game).map_err(deny)?.1.group_type {
            GroupType::Minigame => Ok(()),
            other => {
                let message = format!("group {} is {}, not Minigame", Quoted(&call.game), other.name());
                Err(Refusal::new(Code::NotAMinigame, message).at("game"))
            }
        }
    }
}

impl Minigame {
    /// `most` is the group's `maxPlayers`.
    pub fn check_players(self, most: u32, players: &[String]) -> Result<(), Refusal> {
        let (least, most) = (self.min_players, most.min(MOST_PLAYERS));
        let mut seen = BTreeSet::new();
        let message = if !(least as usize..=most as usize).contains(&players.len()) {
            format!("players has {} entries, and a round of this game takes {least} to {most}", players.len())
        } else if let Some(bad) = players.iter().find(|player| !is_uuid(player)) {
            format!("the player {} is not a UUID with its four hyphens", Quoted(bad))
        } else if let Some(twice) = players.iter().find(|player| !seen.insert(player.to_ascii_lowercase())) {
            format!("the player {twice} is listed twice")
        } else {
            return Ok(());
        };
        Err(Refusal::new(Code::BadPlayers, message).at("players"))
    }
}

/// A repeat gets its queue's server, also one that has ended. One that is being given up must go before the next.
pub fn check_repeat(phase: Phase, deleting: bool) -> Result<(), Refusal> {
    if phase.has_ended() || phase.is_live() && !deleting {
        return Ok(());
    }
    Err(Refusal::new(Code::MemberStopping, "the last server of this queue is still stopping; ask again".to_owned()))
}

/// Why no start would have made a Server that has, or lacks, the node and the round of a minigame.
pub fn refuse_server(group_type: GroupType, has_node: bool, has_round: bool) -> Option<&'static str> {
    match group_type {
        GroupType::Minigame => (!has_node).then_some("no room was counted for it, as it has no spec.node"),
        _ => (has_node || has_round).then_some("only a minigame has a spec.node or a spec.round"),
    }
}
