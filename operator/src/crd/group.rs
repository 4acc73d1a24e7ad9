//! The ServerGroup.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ConfigMapVolumeSource, EnvVar, SecretVolumeSource};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spawngate_core::Quantity;
use spawngate_core::access::ApiAccess;
use spawngate_core::lifecycle::Scaling;
use spawngate_core::minigame::Minigame;
use spawngate_core::retention::Retention;
use spawngate_core::schema::manifest_quantity;
use spawngate_core::spec::{GroupType, ImageKind, MemberResources, Reference, Resources};
use spawngate_core::visibility::JoinPermission;

use super::{Condition, Scheduling, Time};

/// A template for servers.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "spawnery.cloud",
    version = "v1alpha1",
    kind = "ServerGroup",
    shortname = "mcgroup",
    namespaced,
    status = "GroupStatus",
    doc = "A template for servers. An edit reaches a private server at its next start.",
    printcolumn = r#"{"name": "Type", "type": "string", "jsonPath": ".spec.type"}"#,
    printcolumn = r#"{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}"#,
    printcolumn = r#"{"name": "Ready", "type": "integer", "jsonPath": ".status.readyReplicas"}"#,
    printcolumn = r#"{"name": "Replicas", "type": "integer", "jsonPath": ".status.replicas"}"#,
    printcolumn = r#"{"name": "Players", "type": "integer", "jsonPath": ".status.onlinePlayers"}"#,
    printcolumn = r#"{"name": "Free Slots", "type": "integer", "jsonPath": ".status.freeSlots"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ServerGroupSpec {
    /// The Network of its namespace.
    pub network_ref: Reference,
    /// How its servers come to exist.
    #[serde(rename = "type")]
    pub group_type: GroupType,
    /// The game's container image.
    #[schemars(length(min = 1, max = 512))]
    pub image: String,
    /// How the image takes its heap and its settings, where its name does not tell.
    pub image_kind: Option<ImageKind>,
    /// The user and group that the game runs as. The default is 10001 for Spawnery's images, and otherwise 1000.
    #[schemars(range(min = 1))]
    pub run_as_user: Option<u32>,
    /// The players that one server takes.
    #[schemars(range(min = 1))]
    pub max_players: u32,
    /// How many servers an OnDemand or a Minigame group may have at once. 0 closes it to new starts.
    pub max_instances: Option<u32>,
    /// How many servers an Ephemeral group runs.
    pub scaling: Option<Scaling>,
    /// The rounds of a Minigame group.
    pub minigame: Option<Minigame>,
    /// How long the Server of a round that has ended is kept, so that a late repeat starts nothing. The default is 300.
    pub finished_retention_seconds: Option<u32>,
    /// What a server gets unless its start chooses.
    pub resources: Option<Resources>,
    /// Lets a start choose its own size.
    pub member_resources: Option<MemberResources>,
    /// Where each world is kept.
    pub storage: Option<Storage>,
    /// Stops a member once it has been seen empty for this long. Without it, an empty member runs on.
    #[schemars(range(min = 1))]
    pub idle_timeout_seconds: Option<u32>,
    /// How long players get to leave a server that is stopping.
    #[serde(default)]
    pub drain: Drain,
    /// How long the game gets to save, once it is told to stop.
    #[serde(default = "one_minute")]
    #[schemars(range(min = 1))]
    pub termination_grace_period_seconds: u32,
    /// How long the newest Failed server is kept.
    #[serde(default = "one_hour")]
    pub failed_retention_seconds: u32,
    /// The game container's environment. No name may start with SPAWNERY_ or SPAWNGATE_.
    #[schemars(length(max = 256), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub env: Option<Vec<EnvVar>>,
    /// ConfigMaps, Secrets and shared claims to put in the game's container.
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub mounts: Option<Vec<Mount>>,
    /// Where its pods may run, within what the Network allows.
    pub scheduling: Option<Scheduling>,
    /// More labels for its pods.
    #[schemars(extend("maxProperties" = 32))]
    pub pod_labels: Option<BTreeMap<String, String>>,
    /// Labels that its pods get with their server's name as the value, for proxies that find servers by label.
    #[schemars(length(max = 8), inner(length(max = 317)))]
    pub server_name_labels: Option<Vec<String>>,
    /// What the plugins on its servers may do. It also opens the HTTP API to them.
    pub api_access: Option<ApiAccess>,
    /// The permission that the proxies ask of a player who joins.
    pub join_permission: Option<JoinPermission>,
    /// Its name for players.
    #[schemars(length(max = 64))]
    pub display_name: Option<String>,
    /// Whatever plugins should know of it.
    #[schemars(extend("maxProperties" = 16, "additionalProperties" = {"type": "string", "maxLength": 256}))]
    pub attributes: Option<BTreeMap<String, String>>,
    /// How many of maxPlayers are for play. The rest are for the likes of spectators.
    #[schemars(range(min = 1))]
    pub playable_slots: Option<u32>,
    /// Has the agent turn players away once the playable slots are taken.
    pub enforce_playable_slots: Option<bool>,
    /// A ConfigMap with server.properties, paper-global.yml or paper-world-defaults.yml, laid over the image's own.
    pub config_overlay: Option<Reference>,
    /// Plugins to copy in at each start.
    pub extra_plugins: Option<Extra>,
    /// Files to copy into /data at each start.
    pub extra_files: Option<Extra>,
    /// Has the image fill variables into the files that it copies.
    pub substitution: Option<Substitution>,
}

impl ServerGroupSpec {
    /// Its storage, if that is the bucket.
    pub(crate) fn in_bucket(&self) -> Option<&Storage> {
        self.storage.as_ref().filter(|storage| storage.backend.as_deref() == Some("ObjectStore"))
    }
}

/// A shared claim or an image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Extra {
    /// A ReadWriteMany claim that is not a world.
    #[schemars(length(min = 1, max = 512))]
    pub claim_name: Option<String>,
    /// An image, mounted as a volume.
    #[schemars(length(min = 1, max = 512))]
    pub image: Option<String>,
    /// As in an image volume.
    #[schemars(extend("enum" = ["Always", "IfNotPresent", "Never"]))]
    pub pull_policy: Option<String>,
}

/// Which variables are filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Substitution {
    /// What their names start with.
    #[schemars(length(max = 64), pattern("^[A-Z][A-Z0-9_]*$"))]
    pub prefix: String,
}

fn one_minute() -> u32 {
    60
}

pub(crate) fn one_hour() -> u32 {
    3600
}

/// How long players get to leave a server that is stopping.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Drain {
    /// After this, the server stops with whoever is left.
    #[schemars(range(min = 1))]
    pub timeout_seconds: u32,
}

impl Default for Drain {
    fn default() -> Self {
        Self { timeout_seconds: one_minute() }
    }
}

/// Where each world is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    /// Raising it grows the claim of each running server, and of the others at their next start.
    #[schemars(schema_with = "manifest_quantity")]
    pub size: Quantity,
    /// Where worlds are kept. The default is Claim. A change moves no world.
    #[schemars(extend("enum" = ["Claim", "ObjectStore"]))]
    pub backend: Option<String>,
    /// The cluster's default class, unless it is set.
    #[schemars(length(max = 253))]
    pub storage_class_name: Option<String>,
    /// As in a claim.
    #[serde(default = "read_write_once")]
    #[schemars(length(min = 1, max = 3), inner(length(max = 16), pattern("^ReadWrite(Once|OncePod|Many)$")))]
    pub access_modes: Vec<String>,
    /// For each new claim.
    #[schemars(extend("maxProperties" = 64))]
    pub annotations: Option<BTreeMap<String, String>>,
    /// The paths below /data that outlast a start, and are saved to a bucket. Names may have * and ?.
    #[schemars(length(min = 1, max = 64), inner(length(max = 256)))]
    pub keep: Option<Vec<String>>,
    /// The worlds that need not outlast a stop. Any other that keep does not list is still never lost.
    #[schemars(length(min = 1, max = 64), inner(length(max = 256)))]
    pub replace: Option<Vec<String>>,
    /// The history that a world in the bucket keeps. Without it, none.
    pub retention: Option<Retention>,
}

fn read_write_once() -> Vec<String> {
    vec!["ReadWriteOnce".to_owned()]
}

/// One ConfigMap, Secret or shared claim in the game's container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// Unique within the group.
    #[schemars(length(max = 57), pattern("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// Where it appears.
    #[schemars(length(max = 256))]
    pub mount_path: String,
    /// Mounts only this file or folder of it.
    pub sub_path: Option<String>,
    /// As in a volume.
    pub config_map: Option<ConfigMapVolumeSource>,
    /// As in a volume.
    pub secret: Option<SecretVolumeSource>,
    /// A ReadWriteMany claim that is not a world.
    pub persistent_volume_claim: Option<SharedClaim>,
}

/// A claim that all of a group's servers mount.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedClaim {
    /// Its name.
    #[schemars(length(min = 1))]
    pub claim_name: String,
    /// Without it, the claim is mounted read-only.
    pub writable: Option<bool>,
}

/// What the operator has seen of a group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct GroupStatus {
    /// Ready, Pending or Degraded.
    pub phase: String,
    /// Its servers that have not ended.
    pub replicas: u32,
    /// Those that are Ready.
    pub ready_replicas: u32,
    /// The players on them.
    pub online_players: u32,
    /// The slots left on the Ready ones.
    pub free_slots: u32,
    /// The generation that this describes.
    pub observed_generation: i64,
    /// The rounds of failures since a server last became Ready.
    pub consecutive_failures: u32,
    /// When a server last failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_failure_at: Option<Time>,
    /// The count starts again when this changes: the pod hash, and the annotation spawnery.cloud/retry.
    pub failure_streak_key: String,
    /// Accepted, Progressing, BackingOff, Degraded, NodeDraining and StorageResize.
    pub conditions: Vec<Condition>,
}
