//! Our own pods, cut down to what the operator reads.

use std::net::IpAddr;

use kube::api::DynamicObject;
use serde_json::Value;
use spawngate_core::lifecycle::{self, Game};
use spawngate_core::names::{API_VERSION, GROUP_LABEL, MANAGED_BY, MANAGED_BY_LABEL, ROLE_LABEL};
use spawngate_core::text::Printable;

use super::objects::{Cached, annotation, items, label, text};
use super::{State, Store};
use crate::cluster::{Key, Resource};
use crate::pod::{CONTAINER, NEEDS_PING, OCCUPIED_LABEL, QUEUE_LABEL, SIDECAR};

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
