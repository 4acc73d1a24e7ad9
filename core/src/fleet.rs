//! The Servers and claims of one namespace, indexed so that no decision scans them.

use crate::json::Json;
use crate::names::{CLAIM_SUFFIX, GROUP_LABEL, KEY_LABEL, MANAGED_BY, MANAGED_BY_LABEL};
use crate::objects::{DEFINED_TWICE, Object, Readable, agreed};
use crate::spec::{ServerSpec, read_spec};
use crate::{Map, Quantity, Sizes};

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
    /// Failed or Finished, but still being deleted, holding players or uploading its world.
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
    #[inline(never)]
    pub fn read(object: &Object<'_>) -> Self {
        let read = || {
            let spec: ServerSpec = read_spec(object.spec)?;
            let stamped = spec.resources.is_some() || spec.heap.is_some();
            let stamp = stamped.then(|| Sizes::of(&spec.resources.unwrap_or_default(), spec.heap));
            let member = Ok(Member { key: spec.key.unwrap_or_default(), stamp });
            Readable::Ok(Self { group: spec.group_ref.name, state: State::read(object)?, member })
        };
        read().unwrap_or_else(|why| {
            let group = || object.spec?.get("groupRef")?.get("name")?.text();
            Self { group: group().unwrap_or_default().to_owned(), state: State::Live, member: Err(why) }
        })
    }
}

impl State {
    fn read(object: &Object<'_>) -> Readable<Self> {
        let [phase, players, uploading] =
            pick(object.status, ["phase", "players", "uploading"]).ok_or("status is not a mapping")?;
        let phase = phase.map(|phase| phase.string().ok_or("status.phase is not a string")).transpose()?;
        let players = players.map_or(Some(0), Json::whole).ok_or("status.players is not a whole number")?;
        Ok(match phase {
            Some("Failed" | "Finished")
                if object.deleting || players > 0 || uploading.is_some_and(|it| it.raw() == "true") =>
            {
                Self::EndedAndHeld
            }
            Some("Failed" | "Finished") => Self::Ended,
            Some("Retiring" | "Draining" | "Terminating") => Self::Leaving,
            _ if object.deleting => Self::Leaving,
            _ => Self::Live,
        })
    }
}

impl Claim {
    /// `server` is the claim's name without its suffix.
    #[inline(never)]
    pub fn read(object: &Object<'_>, server: &str) -> Readable<Self> {
        let labels = pick(object.labels, [MANAGED_BY_LABEL, GROUP_LABEL, KEY_LABEL])
            .ok_or("metadata.labels is not a mapping")?;
        let [manager, group, key] = labels.map(|label| label.map(|label| label.text().unwrap_or(label.raw())));
        let key = key.filter(|key| !key.is_empty());
        let group = group.filter(|&group| {
            let rest = server.strip_prefix(group).and_then(|rest| rest.strip_prefix('-'));
            manager == Some(MANAGED_BY) && rest.is_some_and(|rest| key.is_none_or(|key| key == rest))
        });
        Ok(Self { group_length: group.map(str::len), has_key: key.is_some(), deleting: object.deleting })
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

    #[inline(never)]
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

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn remove_server(&mut self, name: &str) {
        if let Some(server) = self.slots.get_mut(name).and_then(|slot| slot.server.take()) {
            count(&mut self.occupancy, &server, -1);
            if self.occupancy(&server.group) == Occupancy::default() {
                self.occupancy.remove(&*server.group);
            }
        }
        self.drop_if_empty(name);
    }

    pub fn remove_claim(&mut self, name: &str) {
        if let Some((server, slot)) =
            name.strip_suffix(CLAIM_SUFFIX).and_then(|server| Some((server, self.slots.get_mut(server)?)))
        {
            slot.claim = None;
            self.drop_if_empty(server);
        }
    }

    fn drop_if_empty(&mut self, name: &str) {
        if self.slot(name).is_some_and(|slot| slot.server.is_none() && slot.claim.is_none()) {
            self.slots.remove(name);
        }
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

/// `None` if `mapping` is there and is no mapping.
fn pick<'a, const N: usize>(mapping: Option<Json<'a>>, keys: [&str; N]) -> Option<[Option<Json<'a>>; N]> {
    mapping.map_or(Some([None; N]), |mapping| mapping.is_mapping().then(|| mapping.pick(keys)))
}
