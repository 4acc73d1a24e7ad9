//! Kubernetes objects, with as little in them as a real one could have.

use serde_json::{Value, json};

/// Sets the keys of `changes` in `base`, at any depth. `null` removes a key.
pub fn merged(mut base: Value, changes: Value) -> Value {
    let (Some(fields), Value::Object(_)) = (base.as_object_mut(), &changes) else { return changes };
    for (key, change) in serde_json::from_value::<serde_json::Map<_, _>>(changes).unwrap() {
        let old = fields.remove(&key).unwrap_or(Value::Null);
        if !change.is_null() {
            fields.insert(key, merged(old, change));
        }
    }
    base
}

fn object(kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "minecraft"});
    merged(json!({"apiVersion": "spawnery.cloud/v1alpha1", "kind": kind, "metadata": metadata}), json!({"spec": spec}))
}

/// The Network `production`, with these default resources.
pub fn network(resources: Value) -> Value {
    let defaults = merged(json!({}), json!({"resources": resources}));
    object("Network", "production", json!({"forwardingSecretRef": {"name": "forwarding"}, "defaults": defaults}))
}

/// An OnDemand group of `production`, with these changes to its spec.
pub fn group(name: &str, changes: Value) -> Value {
    let spec = json!({
        "networkRef": {"name": "production"}, "type": "OnDemand", "image": "example/paper:1",
        "maxPlayers": 10, "maxInstances": 200, "storage": {"size": "2Gi"},
    });
    object("ServerGroup", name, merged(spec, changes))
}

/// The spec changes of a group like the one in `examples/`.
pub fn sized() -> Value {
    json!({
        "resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "4Gi"}},
        "memberResources": {"max": {"memory": "16Gi", "cpu": "8"}},
    })
}

/// A member in `phase`.
pub fn server(group: &str, key: &str, phase: &str) -> Value {
    let server = object("Server", &format!("{group}-{key}"), json!({"groupRef": {"name": group}, "key": key}));
    merged(server, json!({"status": {"phase": phase}}))
}

/// The world of `key`.
pub fn claim(group: &str, key: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": format!("{group}-{key}-data"), "namespace": "minecraft", "labels": {
            "spawnery.cloud/managed-by": "spawnery-operator", "spawnery.cloud/group": group, "spawnery.cloud/key": key,
        }},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}},
    })
}

/// The same object, with a deletion timestamp.
pub fn deleting(object: Value) -> Value {
    merged(object, json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}))
}
