//! The Network.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spawngate_core::minigame::Naming;
use spawngate_core::placement::Allowlists;
use spawngate_core::spec::{Reference, Resources};

use super::{Condition, Scheduling};

/// What the groups of one namespace share.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "spawnery.cloud",
    version = "v1alpha1",
    kind = "Network",
    shortname = "mcnet",
    namespaced,
    status = "NetworkStatus",
    doc = "What the server groups of one namespace share. A namespace takes one.",
    printcolumn = r#"{"name": "Server Groups", "type": "integer", "jsonPath": ".status.serverGroups"}"#,
    printcolumn = r#"{"name": "Players", "type": "integer", "jsonPath": ".status.onlinePlayers"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct NetworkSpec {
    /// The Secret whose key `secret` the proxies sign their players with.
    pub forwarding_secret_ref: Reference,
    /// What a group gets where it says nothing.
    pub defaults: Option<Defaults>,
    /// What a group's scheduling may ask for. Without it, nothing.
    pub scheduling: Option<Allowlists>,
    /// How the servers of its minigames are named and found.
    pub minigames: Option<Naming>,
}

/// What a group gets where it says nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Defaults {
    /// Taken whole by a group without resources.
    pub resources: Option<Resources>,
    /// For every pod.
    pub image_pull_secrets: Option<Vec<Reference>>,
    /// Taken whole by a group without scheduling.
    pub scheduling: Option<Scheduling>,
    /// The VERSION of an itzg group that sets none. Other images bring their own.
    pub minecraft_version: Option<String>,
    /// How agents show an event in chat.
    #[schemars(length(max = 512))]
    pub feed_format: Option<String>,
}

/// What the operator has seen of a Network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NetworkStatus {
    /// The groups that name it.
    pub server_groups: u32,
    /// The players on their servers.
    pub online_players: u32,
    /// Accepted.
    pub conditions: Vec<Condition>,
}
