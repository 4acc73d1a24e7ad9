//! Nodes, and what every pod in the cluster takes of them.

use kube::api::DynamicObject;
use serde::Deserialize as _;
use serde_json::Value;
use spawngate_core::Quantity;
use spawngate_core::capacity::{Load, Node, PodRequests, Share};

use super::objects::{items, text};
use super::{Cached, Pod, State, Store};
use crate::cluster::{Key, Resource};

impl Cached for Node {
    const RESOURCE: Resource = Resource { api_version: "v1", kind: "Node", plural: "nodes" };
    const NAMESPACED: bool = false;

    fn read(object: &DynamicObject) -> Self {
        let (spec, status) = (&object.data["spec"], &object.data["status"]);
        Self {
            ready: items(&status["conditions"])
                .any(|condition| condition["type"] == "Ready" && condition["status"] == "True"),
            cordoned: spec["unschedulable"] == true || object.metadata.deletion_timestamp.is_some(),
            labels: object.metadata.labels.clone().unwrap_or_default(),
            taints: Vec::deserialize(&spec["taints"]).unwrap_or_default(),
            allocatable: load(&status["allocatable"]),
        }
    }
    fn store(state: &mut State) -> &mut Store<Self> {
        &mut state.nodes
    }
    fn changed(state: &mut State, key: &Key, before: Option<&Self>) {
        let barriers = |node: &Self| (node.cordoned, node.taints.clone());
        if before.map(barriers) != state.nodes.get(key).map(|node| barriers(node)) {
            let placed = state.pods.within(None).filter(|(_, pod)| pod.node.as_ref() == Some(&key.name));
            placed.for_each(|(server, _)| state.wake_server(server));
        }
    }
}

/// Any pod that has not ended, of any namespace.
pub struct Tenant(Option<Share>);

impl Cached for Tenant {
    const RESOURCE: Resource = Pod::RESOURCE;
    const NAMESPACED: bool = false;
    const FIELDS: Option<&str> = Some("status.phase!=Succeeded,status.phase!=Failed");

    fn read(object: &DynamicObject) -> Self {
        let (spec, status) = (&object.data["spec"], &object.data["status"]);
        let is_infeasible = status["resize"] == "Infeasible"
            || items(&status["conditions"]).any(|it| it["type"] == "PodResizePending" && it["reason"] == "Infeasible");
        let requests = |container: &Value, statuses: &str| {
            let wanted = load(&container["resources"]["requests"]);
            let status =
                items(&status[statuses]).find(|it| it["name"] == container["name"] && it["resources"].is_object());
            let given = status.map(|it| [&it["resources"]["requests"], &it["allocatedResources"]].map(load));
            wanted.while_resized(given, is_infeasible)
        };
        let init =
            |container: &Value| (requests(container, "initContainerStatuses"), container["restartPolicy"] == "Always");
        let requests = PodRequests {
            containers: items(&spec["containers"]).map(|container| requests(container, "containerStatuses")).collect(),
            init_containers: items(&spec["initContainers"]).map(init).collect(),
            pod_level: load(&spec["resources"]["requests"]),
            overhead: load(&spec["overhead"]),
        };
        Self(text(&spec["nodeName"]).or_else(|| text(&status["nominatedNodeName"])).map(|node| (node, requests.load())))
    }
    fn store(state: &mut State) -> &mut Store<Self> {
        &mut state.tenants
    }
    fn changed(state: &mut State, key: &Key, _: Option<&Self>) {
        state.rounds.ledger.place(&key.path(), state.tenants.get(key).and_then(|tenant| tenant.0.clone()));
    }
}

/// The API server takes larger quantities than we read.
fn load(list: &Value) -> Load {
    let amount =
        |amount: &Value| amount.as_str().and_then(|text| text.parse().ok()).unwrap_or(Quantity::from_bytes(i64::MAX));
    Load::of(list.as_object().into_iter().flatten().map(|(name, value)| (&**name, amount(value))))
}
