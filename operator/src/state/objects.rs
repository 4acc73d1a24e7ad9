//! What every kind of object in the state has in common.

use kube::api::DynamicObject;
use serde_json::{Value, json};
use spawngate_core::essentials;

use super::{State, Store};
use crate::cluster::{Key, Resource};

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

pub(super) fn essentials_of(object: &DynamicObject, resource: Resource) -> String {
    let metadata = &object.metadata;
    let metadata = json!({"name": metadata.name, "namespace": metadata.namespace, "labels": metadata.labels, "deletionTimestamp": metadata.deletion_timestamp});
    let (spec, status) = (&object.data["spec"], &object.data["status"]);
    let object = format!(r#"{{"kind":"{}","metadata":{metadata},"spec":{spec},"status":{status}}}"#, resource.kind);
    essentials(object.as_bytes())
        .pop()
        .unwrap_or_else(|| json!({"kind": resource.kind, "metadata": metadata}).to_string())
}

pub(super) fn label(object: &DynamicObject, name: &str) -> String {
    object.metadata.labels.as_ref().and_then(|labels| labels.get(name).cloned()).unwrap_or_default()
}

pub(super) fn annotation(object: &DynamicObject, name: &str) -> Option<String> {
    object.metadata.annotations.as_ref()?.get(name).cloned()
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
