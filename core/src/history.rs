//! A world's history in the bucket, and whether it may be put back to an earlier generation.

use serde::{Deserialize, Serialize};

use crate::answer::Refusal;
use crate::denial::Why;
use crate::fleet::State;
use crate::lifecycle::Millis;
use crate::names::server_name;
use crate::text::Quoted;
use crate::{Code, Denial, Snapshot};

const FOREIGN: &str = "the key's world is in Spawnery's layout; an admin must convert it with spawngate world import";
const HELD: &str = "an import is writing the key's world; ask again";

/// What the bucket holds under one key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// The kept generations, newest first. Empty if there is no world.
    pub generations: Vec<Generation>,
    /// Who writes it now.
    pub writer: Option<Writer>,
    /// Its deletion has begun, and is not finished.
    pub deleting: bool,
    /// The key has a world in Spawnery's layout, and none in ours.
    pub foreign: bool,
}

/// One state of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Generation {
    /// Counts up from 1.
    pub number: i64,
    /// When it was committed.
    pub taken: Millis,
    /// The generation that it is a copy of, if a restore made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored_from: Option<i64>,
}

/// The holder of a world's lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Writer {
    /// The sidecar of the pod with this uid. A world has one pod at a time, so its lease ends with it.
    Pod(String),
    /// A command or a prune, which counts as gone at this time unless it renews its lease.
    Until(Millis),
}

impl History {
    /// Whether a writer other than a pod holds the world at `now`.
    pub fn is_held(&self, now: Millis) -> bool {
        matches!(self.writer, Some(Writer::Until(end)) if now < end)
    }

    /// Whether any writer holds it, so that only the next pod, a restore or force may take it.
    pub fn is_in_use(&self, now: Millis) -> bool {
        matches!(self.writer, Some(Writer::Pod(_))) || self.is_held(now)
    }
}

/// The answer to `restore-points`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct RestorePoints {
    /// Newest first.
    pub points: Vec<RestorePoint>,
    /// The world is still being written, so a newer point may yet appear.
    pub settling: bool,
}

/// A generation that a world keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RestorePoint {
    /// What a restore names it by.
    pub generation: i64,
    /// When it was committed, in milliseconds since 1970.
    pub taken_unix_millis: Millis,
    /// The next start gets this one.
    pub current: bool,
}

/// An accepted `restore`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    /// The new current generation.
    pub generation: i64,
    /// The one that it is a copy of.
    pub restored_from: i64,
}

/// A request about one world's history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HistoryCall {
    /// The group's namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The OnDemand group.
    pub group: String,
    /// The world's key.
    pub key: String,
    /// For `restore`: the generation to go back to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
}

/// What the cluster says of a world that is in the bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its member is up, or on its way up.
    Running,
    /// Its member is on its way out, and its last upload may be to come.
    Stopping,
    /// Nothing runs it.
    Idle,
}

impl Snapshot {
    /// Checks a request about a world's history, as far as the cluster tells. `has_uploader` says that the key's pod has
    /// a sidecar that has not ended.
    pub fn standing(&self, call: &HistoryCall, has_store: bool, has_uploader: bool) -> Result<Standing, Refusal> {
        let deny = |why| Denial::new(&call.group, &call.key, why).refusal_without_guess();
        let name = server_name(&call.group, &call.key).map_err(|error| deny(Why::Name(error)))?;
        let (scope, group) = self.on_demand_group(call.namespace.as_deref(), &call.group).map_err(deny)?;
        if !group.in_bucket {
            let message = format!("group {} keeps its worlds on claims, which have no history", Quoted(&call.group));
            return Err(Refusal::new(Code::NoHistory, message).at("group"));
        }
        check_store(true, has_store)?;
        let member = scope.server_and_claim(&name).0.filter(|server| server.is_member(&call.group, &call.key));
        Ok(match member.map(|member| member.state) {
            Some(State::Live) => Standing::Running,
            Some(State::Ended) | None if !has_uploader => Standing::Idle,
            _ => Standing::Stopping,
        })
    }

    /// Whether a start that is otherwise accepted depends on what the bucket holds: unless its world is a claim that
    /// exists, it could be there.
    pub fn needs_history(&self, namespace: &str, group: &str, server: &str, has_store: bool) -> Result<bool, Refusal> {
        let Ok((scope, group)) = self.on_demand_group(Some(namespace), group) else { return Ok(false) };
        check_store(group.in_bucket, has_store)?;
        Ok(has_store && scope.server_and_claim(server).1.is_none())
    }
}

/// A group whose worlds are in the bucket can do nothing with them while the operator has none.
pub fn check_store(in_bucket: bool, has_store: bool) -> Result<(), Refusal> {
    if has_store || !in_bucket {
        return Ok(());
    }
    let message = "the group keeps its worlds in a bucket, and the operator runs without one".to_owned();
    Err(Refusal::new(Code::NoWorldSync, message).at("spec.storage.backend"))
}

impl History {
    /// Whether a delete has anything to remove.
    pub fn exists(&self) -> bool {
        !self.generations.is_empty() || self.foreign || self.deleting || self.writer.is_some()
    }

    /// A start never begins an empty world beside one that it cannot read.
    pub fn check_start(&self, in_bucket: bool, now: Millis) -> Result<(), Refusal> {
        let (code, message) = match () {
            () if self.deleting => (Code::WorldBeingDeleted, "the key's world is still being deleted; ask again"),
            () if self.foreign => (Code::WorldElsewhere, FOREIGN),
            () if !in_bucket && !self.generations.is_empty() => (
                Code::WorldElsewhere,
                "the key's world is in the bucket, and its group now uses claims; an admin must move it",
            ),
            () if self.is_held(now) => (Code::WorldBusy, HELD),
            () => return Ok(()),
        };
        Err(Refusal::new(code, message.to_owned()).at("key"))
    }

    fn current(&self) -> Result<&Generation, Refusal> {
        let (code, message) =
            if self.foreign { (Code::WorldElsewhere, FOREIGN) } else { (Code::WorldNotFound, "the key has no world") };
        self.generations.first().ok_or_else(|| Refusal::new(code, message.to_owned()).at("key"))
    }

    /// The generations that a restore can name.
    pub fn points(&self, standing: Standing, now: Millis) -> Result<RestorePoints, Refusal> {
        let current = self.current()?.number;
        let point = |it: &Generation| RestorePoint {
            generation: it.number,
            taken_unix_millis: it.taken,
            current: it.number == current,
        };
        Ok(RestorePoints {
            points: self.generations.iter().map(point).collect(),
            settling: standing == Standing::Stopping || self.is_held(now),
        })
    }

    /// Decides a restore. `Some` is the answer to a repeat, for which nothing is written.
    pub fn restore(&self, standing: Standing, generation: i64, now: Millis) -> Result<Option<Restored>, Refusal> {
        let refuse = |code, field, message: &str| Err(Refusal::new(code, message.to_owned()).at(field));
        match standing {
            _ if self.deleting => {
                return refuse(Code::RestoreOfDeletedWorld, "key", "the key's world is being deleted");
            }
            Standing::Running => {
                return refuse(Code::MemberRunning, "key", "the key's server is running; stop it first");
            }
            Standing::Stopping => {
                return refuse(Code::MemberStopping, "key", "the key's server is still stopping; ask again");
            }
            Standing::Idle if self.is_held(now) => return refuse(Code::WorldBusy, "key", HELD),
            Standing::Idle => {}
        }
        let current = self.current()?;
        match () {
            () if current.restored_from == Some(generation) => {
                Ok(Some(Restored { generation: current.number, restored_from: generation }))
            }
            () if current.number == generation => {
                refuse(Code::AlreadyCurrent, "generation", &format!("generation {generation} is the current one"))
            }
            () if self.generations.iter().any(|kept| kept.number == generation) => Ok(None),
            () => refuse(
                Code::GenerationNotFound,
                "generation",
                &format!("the world does not keep generation {generation}"),
            ),
        }
    }
}
