//! Where a plugin may send a player, and which server it may take out of service.

use crate::Code;
use crate::access::{Plugin, Target};
use crate::answer::Refusal;
use crate::spec::GroupType;
use crate::text::Quoted;

/// What is said of how many players one server takes.
#[derive(Clone, Copy, Debug)]
pub struct Seats {
    /// Its `maxPlayers`.
    pub slots: u32,
    /// Its group's `playableSlots`.
    pub by_group: Option<u32>,
    /// The playable slots that its plugin has set.
    pub by_plugin: Option<u32>,
    /// Its plugin has closed the door.
    pub closed: bool,
}

impl Seats {
    /// How many of its slots are for play.
    pub fn playable(self) -> u32 {
        self.by_plugin.or(self.by_group).unwrap_or(self.slots).min(self.slots)
    }

    /// How many more it takes.
    pub fn free(self, taken: u32) -> u32 {
        if self.closed { 0 } else { self.playable().saturating_sub(taken) }
    }
}

/// A server that a player could be sent to.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// Its name.
    pub name: &'a str,
    /// It is some player's own.
    pub is_private: bool,
    /// The proxies know it.
    pub registered: bool,
    /// How many more it takes. 0 if its plugin has closed the door.
    pub free_slots: u32,
}

/// What a `connect` names, and what there is of that name.
#[derive(Clone, Debug)]
pub enum Destination<'a> {
    /// One server.
    Server(&'a str, Option<Candidate<'a>>),
    /// A group of this type, and its servers.
    Group(&'a str, Option<GroupType>, Vec<Candidate<'a>>),
}

/// An accepted `connect`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    /// The server.
    pub target: String,
    /// The player is on it, so nothing is to be done.
    pub already_there: bool,
}

/// Decides a `connect`. `backend` is the caller unless that is a proxy, and `whereabouts` the server that the player is
/// on, if a proxy has the player at all.
pub fn connect(
    backend: Option<&Plugin<'_>>,
    player: &str,
    whereabouts: Option<&str>,
    destination: &Destination<'_>,
) -> Result<Move, Refusal> {
    let (Destination::Server(name, _) | Destination::Group(name, ..)) = destination;
    let refuse = |code, message| Err(Refusal::new(code, message));
    let name = Quoted(name);
    let candidates = match destination {
        Destination::Server(_, None) => return refuse(Code::ServerNotFound, format!("there is no server {name}")),
        Destination::Server(_, Some(server)) if server.is_private && backend.is_some() => {
            return refuse(Code::PrivateServer, "private servers are addressed through a proxy".to_owned());
        }
        Destination::Server(_, Some(server)) => std::slice::from_ref(server),
        Destination::Group(_, None, _) => return refuse(Code::GroupNotFound, format!("there is no group {name}")),
        Destination::Group(_, Some(GroupType::Ephemeral), servers) => servers,
        Destination::Group(..) => {
            let message = "each server of that group is for its own players, so name one and not the group";
            return refuse(Code::NotJoinableByGroup, message.to_owned());
        }
    };
    let Some(whereabouts) = whereabouts else {
        return refuse(Code::PlayerNotFound, format!("no proxy has the player {}", Quoted(player)));
    };
    backend.map_or(Ok(()), |plugin| plugin.may_here(Target::Server(whereabouts)))?;

    let by_name = matches!(destination, Destination::Server(..));
    let registered = candidates.iter().filter(|server| server.registered);
    let present = registered.clone().find(|server| server.name == whereabouts);
    // Who names a server may be an admin, whom a full one lets in.
    let emptiest =
        || registered.filter(|server| by_name || server.free_slots > 0).max_by_key(|server| server.free_slots);
    match present.or_else(emptiest) {
        Some(server) => Ok(Move { target: server.name.to_owned(), already_there: present.is_some() }),
        None if by_name => refuse(Code::NotRegistered, format!("server {name} takes no players now")),
        None => refuse(Code::NoFreeSlot, format!("no server of group {name} has a free slot now")),
    }
}

/// Decides a `retire`. `server` is the type of its group, and whether it is on its way out already.
pub fn retire(name: &str, server: Option<(Option<GroupType>, bool)>) -> Result<(), Refusal> {
    let (code, message) = match server {
        Some((Some(GroupType::Ephemeral), false)) => return Ok(()),
        Some((Some(GroupType::Ephemeral), true)) => (Code::AlreadyRetiring, "is on its way out already"),
        Some(_) => (Code::NotEphemeral, "is not of an Ephemeral group, so nothing would take its place"),
        None => (Code::ServerNotFound, "does not exist"),
    };
    Err(Refusal::new(code, format!("server {} {message}", Quoted(name))))
}
