//! The Servers and claims of one namespace, indexed so that no decision scans them.

use crate::names::{GROUP_LABEL, KEY_LABEL, MANAGED_BY, MANAGED_BY_LABEL};
use crate::objects::{DEFINED_TWICE, Object, Readable, agreed};
use crate::spec::{ServerSpec, read_spec};
use crate::{Map, Quantity, Sizes, json};

#[derive(Clone, Debug, Default)]
pub(crate) struct Fleet {
    /// By server name. A start needs both the Server and its claim, so one look-up finds both.
    slots: Map<Slot>,
    /// By group name.
    occupancy: Map<Occupancy>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub server: Option<Box<Server>>,
    pub claim: Option<Readable<Claim>>,
}

/// The members of a group that count against its ceiling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Occupancy {
    pub live: u32,
    pub leaving: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Server {
    /// Known apart from `member`, so that an unreadable Server still counts against its group's ceiling.
    pub group: String,
    pub state: State,
    pub member: Readable<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Member {
    /// Empty unless it is a private server.
    pub key: String,
    pub stamp: Option<Sizes<Quantity>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Live,
    Leaving,
    /// Failed or Finished, and replaced by the next start of its key.
    Ended,
    /// Failed or Finished, but still being deleted or still holding players.
    EndedAndHeld,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// The length of the group's name within the server's, if the labels say that we made it for that name.
    pub group_length: Option<usize>,
    pub has_key: bool,
    pub deleting: bool,
}

impl Server {
    pub fn read(object: &Object<'_>) -> Self {
        let read = || {
            let spec: ServerSpec = read_spec(object.spec)?;
            let stamped = spec.resources.is_some() || spec.heap.is_some();
            let stamp = stamped.then(|| Sizes::of(&spec.resources.unwrap_or_default(), spec.heap));
            let member = Ok(Member { key: spec.key.unwrap_or_default(), stamp });
            Readable::Ok(Self { group: spec.group_ref.name, state: State::read(object)?, member })
        };
        read().unwrap_or_else(|why| {
            let group = || json::scalar(json::child(json::child(object.spec?, "groupRef")?, "name")?);
            Self { group: group().unwrap_or_default().into_owned(), state: State::Live, member: Err(why) }
        })
    }
}

impl State {
    fn read(object: &Object<'_>) -> Readable<Self> {
        let [phase, players] =
            json::pick(object.status, ["phase", "players"]).map_err(|_| "status is not a mapping")?;
        let phase = phase.map(|phase| json::string(phase).ok_or("status.phase is not a string")).transpose()?;
        let players = players.map_or(Some(0), json::whole).ok_or("status.players is not a whole number")?;
        Ok(match phase.as_deref() {
            Some("Failed" | "Finished") if object.deleting || players > 0 => Self::EndedAndHeld,
            Some("Failed" | "Finished") => Self::Ended,
            Some("Draining" | "Terminating") => Self::Leaving,
            _ if object.deleting => Self::Leaving,
            _ => Self::Live,
        })
    }
}

impl Claim {
    /// `server` is the claim's name without its suffix.
    pub fn read(object: &Object<'_>, server: &str) -> Readable<Self> {
        let labels = json::pick(object.labels, [MANAGED_BY_LABEL, GROUP_LABEL, KEY_LABEL]);
        let labels = labels.map_err(|_| "metadata.labels is not a mapping")?;
        let [manager, group, key] = labels.map(|label| label.map(|label| json::scalar(label).unwrap_or(label.into())));
        let key = key.filter(|key| !key.is_empty());
        let group = group.filter(|group| {
            let rest = server.strip_prefix(&**group).and_then(|rest| rest.strip_prefix('-'));
            manager.as_deref() == Some(MANAGED_BY)
                && rest.is_some_and(|rest| key.as_deref().is_none_or(|key| key == rest))
        });
        Ok(Self { group_length: group.map(|group| group.len()), has_key: key.is_some(), deleting: object.deleting })
    }

    /// Whether we made it for this group. `group` is the start of the name that the claim was found under.
    pub fn belongs_to(self, group: &str) -> bool {
        self.group_length == Some(group.len())
    }
}

impl Fleet {
    #[inline]
    pub fn slot(&self, server: &str) -> Option<&Slot> {
        self.slots.get(server)
    }

    #[inline]
    pub fn occupancy(&self, group: &str) -> Occupancy {
        self.occupancy.get(group).copied().unwrap_or_default()
    }

    pub fn add_server(&mut self, name: &str, mut server: Server) {
        let slot = self.slots.entry(name.into()).or_default();
        if let Some(earlier) = slot.server.take() {
            count(&mut self.occupancy, &earlier, -1);
            if *earlier != server {
                server = Server { state: State::Live, member: Err(DEFINED_TWICE.into()), ..server };
            }
        }
        count(&mut self.occupancy, &server, 1);
        slot.server = Some(Box::new(server));
    }

    pub fn add_claim(&mut self, server: &str, claim: Readable<Claim>) {
        let slot = self.slots.entry(server.into()).or_default();
        slot.claim = Some(agreed(slot.claim.take(), claim));
    }
}

fn count(groups: &mut Map<Occupancy>, server: &Server, change: i32) {
    let occupancy = groups.entry(server.group.as_str().into()).or_default();
    match server.state {
        State::Live => occupancy.live = occupancy.live.saturating_add_signed(change),
        State::Leaving => occupancy.leaving = occupancy.leaving.saturating_add_signed(change),
        State::Ended | State::EndedAndHeld => {}
    }
}
