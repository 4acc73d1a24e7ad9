//! Claims and their storage classes, cut down to what the operator reads.

use kube::api::DynamicObject;
use serde::Deserialize as _;
use spawngate_core::Quantity;
use spawngate_core::names::{GROUP_LABEL, KEY_LABEL, MANAGED_BY, MANAGED_BY_LABEL};

use super::objects::{Cached, annotation, essentials_of, items, label, text};
use super::{State, Store};
use crate::cluster::{Key, Resource};
use crate::pod::LAST_START;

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
