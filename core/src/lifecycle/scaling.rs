//! How many servers an Ephemeral group needs.

use serde::{Deserialize, Serialize};

use super::{Counts, Millis, Phase};

/// An Ephemeral group's `spec.scaling`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Scaling {
    /// The servers that run even if nobody plays.
    pub min_replicas: u32,
    /// The most that may exist at once.
    pub max_replicas: u32,
    /// The free player slots to keep.
    pub spare_slots: u32,
    /// How long a server must be empty before it is stopped as spare.
    #[serde(default = "five_minutes")]
    pub scale_down_stabilization_seconds: u32,
}

fn five_minutes() -> u32 {
    300
}

/// One of the group's servers that has not ended.
#[derive(Clone, Copy, Debug)]
pub struct Replica {
    /// Where it stands. One that is being deleted is Terminating, and one that was told to retire is Retiring.
    pub phase: Phase,
    /// Its player counts so far.
    pub counts: Option<Counts>,
    /// Its plugin lets no more players in.
    pub closed: bool,
    /// It was made from an earlier spec.
    pub outdated: bool,
}

/// What to do about a group's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// How many servers to make.
    pub create: u32,
    /// The index of one to retire, which throws nobody out.
    pub retire: Option<usize>,
}

impl Scaling {
    /// `slots` is how many one server takes. Outdated servers retire once their successors are Ready.
    pub fn plan(self, slots: u32, replicas: &[Replica]) -> Plan {
        let count = |counts: fn(&Replica) -> bool| {
            replicas.iter().filter(|replica| counts(replica)).fold(0_u32, |sum, _| sum + 1)
        };
        // A Ready server that does not tell its count may be full.
        let players = |replica: &Replica| {
            let players = replica.counts.map_or(Some(0), |counts| counts.players);
            players.filter(|_| !replica.closed).unwrap_or(slots).min(slots)
        };
        let ready = replicas.iter().filter(|replica| replica.phase == Phase::Ready);
        let demand = ready.map(players).fold(self.spare_slots, u32::saturating_add);
        let wanted = demand.div_ceil(slots.max(1)).max(self.min_replicas).min(self.max_replicas);

        let current = count(|replica| replica.phase.is_live() && !replica.outdated);
        let room = self.max_replicas.saturating_sub(count(|_| true));
        let create = wanted.saturating_sub(current).min(room);

        let settled = Millis::from(self.scale_down_stabilization_seconds) * 1000;
        let surplus = count(|replica| replica.phase == Phase::Ready) > wanted;
        let blocked = current < wanted
            && room == 0
            && replicas
                .iter()
                .all(|replica| replica.phase == Phase::Ready || replica.outdated && replica.phase.is_live());
        let succeeded = count(|replica| replica.phase == Phase::Ready && !replica.outdated) >= wanted;
        let empty_for =
            |replica: &Replica| replica.counts.and_then(Counts::empty_for).filter(|_| replica.phase == Phase::Ready);
        let is_replaced = |replica: &Replica| {
            replica.phase == Phase::Pending
                || replica.phase == Phase::Ready && succeeded
                || empty_for(replica).is_some() && (surplus || blocked)
        };
        let is_spare = |replica: &Replica| surplus && current > wanted && empty_for(replica) >= Some(settled);
        let retire = replicas.iter().position(|replica| replica.outdated && is_replaced(replica));
        Plan { create, retire: retire.or_else(|| replicas.iter().position(is_spare)) }
    }
}
