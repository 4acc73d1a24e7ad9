//! Each kind of object, cut down to what the operator reads.

use std::net::IpAddr;

use kube::api::DynamicObject;
use serde::Deserialize as _;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use spawngate_core::lifecycle::{self, Game, Millis, Phase};
use spawngate_core::names::{API_VERSION, GROUP_LABEL, KEY_LABEL, MANAGED_BY, MANAGED_BY_LABEL, ROLE_LABEL};
use spawngate_core::text::Printable;
use spawngate_core::{Quantity, Sizes, essentials};

use super::{State, Store};
use crate::cluster::{Key, Resource};
use crate::crd::{GroupStatus, NetworkSpec, NetworkStatus, Round, ServerGroupSpec, ServerSpec, ServerStatus};
use crate::pod::{CONTAINER, LAST_START, NEEDS_PING, OCCUPIED_LABEL, QUEUE_LABEL, SIDECAR};

/// A kind of object that the state keeps.
pub trait Cached: Send + Sync + Sized + 'static {
    const RESOURCE: Resource;
    /// Whether `--watch-namespace` narrows it.
    const NAMESPACED: bool = true;
    const FIELDS: Option<&str> = None;

    fn selector() -> Option<String> {
        None
    }
    /// It cannot fail: an object that cannot be decoded is kept, with the reason.
    fn read(object: &DynamicObject) -> Self;
    fn store(state: &mut State) -> &mut Store<Self>;
    /// Brings the rest of the state up to date, and wakes what depends on this object.
    fn changed(state: &mut State, key: &Key, before: Option<&Self>);
}

/// One of our three kinds.
pub struct Custom<Spec, Status> {
    pub uid: String,
    pub version: String,
    pub generation: i64,
    pub created_at: Millis,
    pub deleting: bool,
    pub finalizers: Vec<String>,
    /// The annotation by which an admin clears a group's failures.
    pub retry: Option<String>,
    /// The name in `networkRef` or `groupRef`, even if the rest cannot be decoded.
    pub parent: String,
    pub spec: Result<Spec, String>,
    /// `None` until it is first written.
    pub status: Option<Status>,
    /// What the rules read of it.
    pub essentials: String,
}

pub type Network = Custom<NetworkSpec, NetworkStatus>;
pub type Group = Custom<ServerGroupSpec, GroupStatus>;
pub type Member = Custom<ServerSpec, ServerStatus>;

impl<Spec: DeserializeOwned, Status: DeserializeOwned> Custom<Spec, Status> {
    fn decode(object: &DynamicObject, resource: Resource, parent: &str) -> Self {
        let (metadata, spec) = (&object.metadata, &object.data["spec"]);
        Self {
            uid: metadata.uid.clone().unwrap_or_default(),
            version: metadata.resource_version.clone().unwrap_or_default(),
            generation: metadata.generation.unwrap_or_default(),
            created_at: metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_millisecond()),
            deleting: metadata.deletion_timestamp.is_some(),
            finalizers: metadata.finalizers.clone().unwrap_or_default(),
            retry: annotation(object, "spawnery.cloud/retry"),
            parent: text(&spec[parent]["name"]).unwrap_or_default(),
            spec: Spec::deserialize(spec)
                .map_err(|error| format!("its spec cannot be read: {}", Printable::cut(&error.to_string(), 300))),
            status: Option::deserialize(&object.data["status"]).ok().flatten(),
            essentials: essentials_of(object, resource),
        }
    }
}

impl Member {
    pub fn phase(&self) -> Phase {
        self.status.as_ref().map_or(Phase::Pending, |status| status.phase)
    }

    pub fn key(&self) -> Option<&str> {
        self.spec.as_ref().ok()?.key.as_deref().filter(|key| !key.is_empty())
    }

    pub fn round(&self) -> Option<&Round> {
        self.spec.as_ref().ok()?.round.as_ref()
    }

    pub fn is_retired(&self) -> bool {
        self.spec.as_ref().is_ok_and(|spec| spec.retire == Some(true))
    }

    /// What it was stamped with.
    pub fn sizes(&self) -> Option<Sizes<Quantity>> {
        let spec = self.spec.as_ref().ok().filter(|spec| spec.resources.is_some() || spec.heap.is_some())?;
        Some(Sizes::of(&spec.resources.clone().unwrap_or_default(), spec.heap))
    }
}

macro_rules! custom {
    ($type:ty, $kind:literal, $plural:literal, $parent:literal, $store:ident, $changed:ident) => {
        impl Cached for $type {
            const RESOURCE: Resource = Resource { api_version: API_VERSION, kind: $kind, plural: $plural };

            fn read(object: &DynamicObject) -> Self {
                Self::decode(object, Self::RESOURCE, $parent)
            }
            fn store(state: &mut State) -> &mut Store<Self> {
                &mut state.$store
            }
            fn changed(state: &mut State, key: &Key, before: Option<&Self>) {
                state.$changed(key, before);
            }
        }
    };
}

custom!(Network, "Network", "networks", "", networks, network_changed);
custom!(Group, "ServerGroup", "servergroups", "networkRef", groups, group_changed);
custom!(Member, "Server", "servers", "groupRef", servers, server_changed);

pub struct Claim {
    pub uid: String,
    pub version: String,
    pub deleting: bool,
    /// Its group and key, if it has our managed-by label.
    pub world: Option<(String, String)>,
    pub shareable: bool,
    pub bound: bool,
    pub class: Option<String>,
    pub requested: Option<Quantity>,
    pub capacity: Option<Quantity>,
    pub last_start: Option<String>,
    pub essentials: String,
}

impl Cached for Claim {
    const RESOURCE: Resource =
        Resource { api_version: "v1", kind: "PersistentVolumeClaim", plural: "persistentvolumeclaims" };

    fn read(object: &DynamicObject) -> Self {
        let (spec, status) = (&object.data["spec"], &object.data["status"]);
        let label = |name| label(object, name);
        Self {
            uid: object.metadata.uid.clone().unwrap_or_default(),
            version: object.metadata.resource_version.clone().unwrap_or_default(),
            deleting: object.metadata.deletion_timestamp.is_some(),
            world: (label(MANAGED_BY_LABEL) == MANAGED_BY).then(|| (label(GROUP_LABEL), label(KEY_LABEL))),
            shareable: items(&spec["accessModes"]).any(|mode| mode == "ReadWriteMany"),
            bound: status["phase"] == "Bound",
            class: text(&spec["storageClassName"]),
            requested: Quantity::deserialize(&spec["resources"]["requests"]["storage"]).ok(),
            capacity: Quantity::deserialize(&status["capacity"]["storage"]).ok(),
            last_start: annotation(object, LAST_START),
            essentials: essentials_of(object, Self::RESOURCE),
        }
    }
    fn store(state: &mut State) -> &mut Store<Self> {
        &mut state.claims
    }
    fn changed(state: &mut State, key: &Key, _: Option<&Self>) {
        state.claim_changed(key);
    }
}

pub struct Pod {
    pub uid: String,
    /// The uid of the Server of the same name that it belongs to.
    pub owner: Option<String>,
    pub facts: lifecycle::Pod,
    pub needs_ping: bool,
    pub role: String,
    pub group: String,
    /// Its group's disruption budget holds it.
    pub occupied: bool,
    pub has_round: bool,
    /// It has a sidecar that may still write its world to the bucket.
    pub has_uploader: bool,
    /// Where a proxy moves the players of a server that drains.
    pub fallback_groups: Vec<String>,
    pub node: Option<String>,
    pub ip: Option<IpAddr>,
    /// What the scheduler or the kubelet says is wrong.
    pub trouble: Option<String>,
}

impl Cached for Pod {
    const RESOURCE: Resource = Resource { api_version: "v1", kind: "Pod", plural: "pods" };

    fn selector() -> Option<String> {
        Some(format!("{MANAGED_BY_LABEL}={MANAGED_BY}"))
    }
    fn read(object: &DynamicObject) -> Self {
        let (metadata, status) = (&object.metadata, &object.data["status"]);
        let find =
            |list, key: &str, value: &str| items(&status[list]).find(|item| item[key] == value).unwrap_or(&Value::Null);
        let (state, scheduled) =
            (&find("containerStatuses", "name", CONTAINER)["state"], find("conditions", "type", "PodScheduled"));
        let exit_code = state["terminated"]["exitCode"].as_i64().and_then(|code| code.try_into().ok());
        let game = match status["phase"].as_str() {
            _ if exit_code.is_some() => Game::Exited(exit_code),
            Some("Succeeded") => Game::Exited(Some(0)),
            Some("Failed") => Game::Exited(None),
            _ if state["running"].is_object() => Game::Running,
            _ => Game::Waiting,
        };
        let node = text(&object.data["spec"]["nodeName"]);
        // This verdict stands for a moment after the claim is bound, and says nothing of room.
        let about_claim = |why: &str| {
            why.contains("unbound immediate") || why.contains("persistentvolumeclaim") && why.contains("not found")
        };
        let unschedulable =
            node.is_none() && scheduled["status"] == "False" && !scheduled["message"].as_str().is_some_and(about_claim);
        let exit = exit_code
            .map(|code| format!("exit code {code}, {}", state["terminated"]["reason"].as_str().unwrap_or("Error")));
        let sidecar = &find("initContainerStatuses", "name", SIDECAR)["state"]["waiting"]["message"];
        let told = [&status["message"], sidecar, &state["waiting"]["message"], &scheduled["message"]]
            .into_iter()
            .find_map(text);
        let mut owners = metadata.owner_references.iter().flatten();
        let owner = owners.find(|owner| {
            owner.api_version == API_VERSION && owner.kind == "Server" && Some(&owner.name) == metadata.name.as_ref()
        });
        let env = items(&object.data["spec"]["containers"]).flat_map(|container| items(&container["env"]));
        let fallback = env.filter(|variable| variable["name"] == "SPAWNERY_FALLBACK_GROUPS").last();
        let fallback = fallback.and_then(|variable| variable["value"].as_str()).unwrap_or_default().split(',');
        Self {
            role: label(object, ROLE_LABEL),
            group: label(object, GROUP_LABEL),
            occupied: label(object, OCCUPIED_LABEL) == "true",
            has_uploader: items(&object.data["spec"]["initContainers"]).any(|container| container["name"] == SIDECAR)
                && !matches!(status["phase"].as_str(), Some("Succeeded" | "Failed")),
            has_round: !label(object, QUEUE_LABEL).is_empty(),
            fallback_groups: fallback.map(str::trim).filter(|group| !group.is_empty()).map(str::to_owned).collect(),
            uid: metadata.uid.clone().unwrap_or_default(),
            owner: owner.map(|owner| owner.uid.clone()),
            facts: lifecycle::Pod {
                game,
                ready: find("conditions", "type", "Ready")["status"] == "True",
                unschedulable,
                deleting: metadata.deletion_timestamp.is_some(),
            },
            needs_ping: annotation(object, NEEDS_PING).is_some(),
            node,
            ip: status["podIP"].as_str().and_then(|ip| ip.parse().ok()),
            trouble: exit.or(told).map(|trouble| Printable::cut(&trouble, 500).to_string()),
        }
    }
    fn store(state: &mut State) -> &mut Store<Self> {
        &mut state.pods
    }
    fn changed(state: &mut State, key: &Key, _: Option<&Self>) {
        state.agents.dismiss_unless(key, state.pods.get(key).map(|pod| &*pod.uid));
        state.wake_server(key);
    }
}

pub struct StorageClass {
    pub waits_for_pod: bool,
}

impl Cached for StorageClass {
    const RESOURCE: Resource =
        Resource { api_version: "storage.k8s.io/v1", kind: "StorageClass", plural: "storageclasses" };
    const NAMESPACED: bool = false;

    fn read(object: &DynamicObject) -> Self {
        Self { waits_for_pod: object.data["volumeBindingMode"] == "WaitForFirstConsumer" }
    }
    fn store(state: &mut State) -> &mut Store<Self> {
        &mut state.classes
    }
    fn changed(_: &mut State, _: &Key, _: Option<&Self>) {}
}

fn essentials_of(object: &DynamicObject, resource: Resource) -> String {
    let metadata = &object.metadata;
    let metadata = json!({"name": metadata.name, "namespace": metadata.namespace, "labels": metadata.labels, "deletionTimestamp": metadata.deletion_timestamp});
    let (spec, status) = (&object.data["spec"], &object.data["status"]);
    let object = format!(r#"{{"kind":"{}","metadata":{metadata},"spec":{spec},"status":{status}}}"#, resource.kind);
    essentials(object.as_bytes())
        .pop()
        .unwrap_or_else(|| json!({"kind": resource.kind, "metadata": metadata}).to_string())
}

fn label(object: &DynamicObject, name: &str) -> String {
    object.metadata.labels.as_ref().and_then(|labels| labels.get(name).cloned()).unwrap_or_default()
}

fn annotation(object: &DynamicObject, name: &str) -> Option<String> {
    object.metadata.annotations.as_ref()?.get(name).cloned()
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
