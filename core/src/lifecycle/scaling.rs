//! How many servers an Ephemeral group needs.

use serde::{Deserialize, Serialize};

use super::{Millis, Phase, Pings};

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
    /// Where it stands. One that is being deleted is Terminating.
    pub phase: Phase,
    /// What its pings have shown.
    pub pings: Option<Pings>,
    /// It was made from an earlier spec.
    pub outdated: bool,
}

/// What to do about a group's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// How many servers to make.
    pub create: u32,
    /// The index of one to stop. Nobody is on it.
    pub stop: Option<usize>,
}

impl Scaling {
    /// `slots` is the group's `maxPlayers`. Outdated servers go once they are empty and their successors are Ready.
    pub fn plan(self, slots: u32, replicas: &[Replica]) -> Plan {
        let count = |counts: fn(&Replica) -> bool| {
            replicas.iter().filter(|replica| counts(replica)).fold(0_u32, |sum, _| sum + 1)
        };
        // A Ready server that does not tell its count may be full.
        let players =
            |replica: &Replica| replica.pings.map_or(Some(0), |pings| pings.players).unwrap_or(slots).min(slots);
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
        let empty_for =
            |replica: &Replica| replica.pings.and_then(Pings::empty_for).filter(|_| replica.phase == Phase::Ready);
        let stop = replicas
            .iter()
            .position(|replica| {
                replica.outdated
                    && (replica.phase == Phase::Pending || empty_for(replica).is_some() && (surplus || blocked))
            })
            .or_else(|| {
                replicas.iter().position(|replica| surplus && current > wanted && empty_for(replica) >= Some(settled))
            });
        Plan { create, stop }
    }
}
