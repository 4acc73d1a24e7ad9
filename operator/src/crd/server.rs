//! The Server.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spawngate_core::Quantity;
use spawngate_core::lifecycle::{Cause, Life, Phase};
use spawngate_core::schema::manifest_quantity;
use spawngate_core::spec::{self, Reference, Resources};
use spawngate_core::text::word;

use super::{Condition, Time};

/// One run of one server.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "spawnery.cloud",
    version = "v1alpha1",
    kind = "Server",
    shortname = "mcsrv",
    namespaced,
    status = "ServerStatus",
    doc = "One run of one server. The operator makes these; deleting one stops it and keeps its world.",
    printcolumn = r#"{"name": "Group", "type": "string", "jsonPath": ".spec.groupRef.name"}"#,
    printcolumn = r#"{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name": "Players", "type": "integer", "jsonPath": ".status.players"}"#,
    printcolumn = r#"{"name": "Slots", "type": "integer", "jsonPath": ".status.slots"}"#,
    printcolumn = r#"{"name": "Heap", "type": "string", "jsonPath": ".spec.heap"}"#,
    printcolumn = r#"{"name": "Address", "type": "string", "jsonPath": ".status.address", "priority": 1}"#,
    printcolumn = r#"{"name": "Node", "type": "string", "jsonPath": ".status.node", "priority": 1}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ServerSpec {
    /// Its group.
    pub group_ref: Reference,
    /// Whose world it runs, in an OnDemand group.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub key: Option<String>,
    /// What its start resolved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// The JVM's maximum heap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "manifest_quantity")]
    pub heap: Option<Quantity>,
    /// Tells which spec of its group it started with.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub pod_hash: Option<String>,
    /// It takes no new players, and goes once it is empty. This can be taken back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retire: Option<bool>,
    /// The node on which room was counted for a minigame.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub node: Option<String>,
    /// A minigame's round. A warm server gets it when it is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
}

/// Who plays on a minigame's server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Round {
    /// What its caller knows it by.
    #[schemars(length(max = 63))]
    pub queue_id: String,
    /// Their UUIDs.
    #[schemars(length(max = 1000), inner(length(max = 36), pattern("^[-0-9a-fA-F]*$")))]
    pub players: Vec<String>,
    /// When its start was accepted.
    pub accepted_at: Time,
}

impl ServerSpec {
    pub(crate) fn of(group: &str) -> Self {
        let (key, resources, heap, pod_hash, retire, node, round) = Default::default();
        Self { group_ref: Reference { name: group.to_owned() }, key, resources, heap, pod_hash, retire, node, round }
    }

    pub(crate) fn for_rules(&self) -> spec::ServerSpec {
        let Self { group_ref, key, resources, heap, .. } = self.clone();
        spec::ServerSpec { group_ref, key, resources, heap }
    }
}

/// What the operator has seen of a server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServerStatus {
    /// Where it is in its life.
    pub phase: Phase,
    /// Its pod, which it gets once.
    #[serde(rename = "podUID", skip_serializing_if = "Option::is_none")]
    pub pod_uid: Option<String>,
    /// Where a proxy reaches it, while it is Ready, Retiring or Draining.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Where its pod was placed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// How many are on it. Absent while that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub players: Option<u32>,
    /// How many it takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<u32>,
    /// When its pod was made, or it last became Starting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    /// When it last became Ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_since: Option<Time>,
    /// Since when it takes no new players.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retiring_since: Option<Time>,
    /// Since when its players are being moved off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drain_started_at: Option<Time>,
    /// When it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_at: Option<Time>,
    /// When it finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Time>,
    /// Since when the scheduler has found no node for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unschedulable_since: Option<Time>,
    /// Its game is over, and its pod stays until its world is in the bucket.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uploading: bool,
    /// How often in a row it stopped being Ready.
    pub readiness_losses: u32,
    /// Why its claim could not be grown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_resize_error: Option<String>,
    /// Ready, whose reason says why it is in its phase, HeapMismatch and WorldSynced.
    pub conditions: Vec<Condition>,
}

impl ServerStatus {
    pub(crate) fn ready_condition(&self) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == "Ready")
    }

    pub(crate) fn life(&self) -> Life {
        let cause = self.ready_condition().and_then(|ready| serde_json::from_value(ready.reason.as_str().into()).ok());
        Life {
            phase: self.phase,
            cause: cause.unwrap_or(Cause::Accepted),
            had_pod: self.pod_uid.is_some(),
            was_ready: self.ready_since.is_some(),
            readiness_losses: self.readiness_losses,
            started_at: self.started_at.map(Time::millis),
            ready_since: self.ready_since.map(Time::millis),
            retiring_since: self.retiring_since.map(Time::millis),
            finished_at: self.finished_at.map(Time::millis),
            drain_started_at: self.drain_started_at.map(Time::millis),
            failed_at: self.failed_at.map(Time::millis),
            unschedulable_since: self.unschedulable_since.map(Time::millis),
        }
    }

    pub(crate) fn set_life(&mut self, life: &Life, message: &str) {
        self.phase = life.phase;
        self.readiness_losses = life.readiness_losses;
        self.started_at = life.started_at.map(Time::at);
        self.ready_since = life.ready_since.map(Time::at);
        self.retiring_since = life.retiring_since.map(Time::at);
        self.finished_at = life.finished_at.map(Time::at);
        self.drain_started_at = life.drain_started_at.map(Time::at);
        self.failed_at = life.failed_at.map(Time::at);
        self.unschedulable_since = life.unschedulable_since.map(Time::at);
        self.set_condition("Ready", life.phase == Phase::Ready, &word(life.cause), message);
    }

    /// Says whether that has turned it true.
    pub(crate) fn set_condition(&mut self, kind: &str, holds: bool, reason: &str, message: &str) -> bool {
        let new = Condition::new(&self.conditions, kind, holds, reason, message);
        match self.conditions.iter_mut().find(|old| old.kind == kind) {
            Some(old) => std::mem::replace(old, new).status != "True" && holds,
            None => (self.conditions.push(new), holds).1,
        }
    }
}
