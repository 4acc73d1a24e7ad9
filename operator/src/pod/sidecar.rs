//! The container that keeps a pod's world in the bucket. `docs/bucket.md` says what it does with each setting.

use serde_json::{Value, json};
use spawngate_core::spec::ImageKind;
use spawngate_worlds::sidecar::PORT;

use super::{Blueprint, confinement};
use crate::crd::Storage;

pub const SIDECAR: &str = "worlds";
/// When a pod's grace ends, the kubelet destroys what was not uploaded. The sidecar enforces the game's own.
const GRACE_SECONDS: u32 = 7 * 24 * 3600;

/// Enough for a world at both of its limits. A sidecar that is killed for its memory can lose the last upload.
const MEMORY_LIMIT: &str = "1536Mi";

impl Blueprint<'_> {
    pub(super) fn add_sidecar(&self, spec: &mut Value, storage: &Storage) {
        let (settings, group) = (&self.replica.settings, self.template.group);
        let mounted = group.mounts.iter().flatten().filter_map(|mount| mount.mount_path.strip_prefix("/data/"));
        let settings_env = [
            ("SPAWNGATE_STORE", settings.store().map(str::to_owned)),
            ("AWS_ENDPOINT_URL", settings.access.endpoint.clone()),
            ("AWS_REGION", settings.access.region.clone()),
            ("SPAWNGATE_WORLD", self.key.map(|key| format!("{}/{}/{key}", self.namespace, self.group))),
            ("SPAWNGATE_KEEP", storage.keep.as_ref().map(|keep| keep.join("\n"))),
            ("SPAWNGATE_REPLACE", storage.replace.as_ref().map(|replace| replace.join("\n"))),
            ("SPAWNGATE_SKIP", Some(mounted.collect::<Vec<_>>().join("\n"))),
            ("SPAWNGATE_RETENTION", storage.retention.map(|retention| json!(retention).to_string())),
            (
                "SPAWNGATE_SNAPSHOTS",
                Some(if self.kind() == ImageKind::Spawnery { "control-files" } else { "timer" }.to_owned()),
            ),
            ("SPAWNGATE_SNAPSHOT_SECONDS", Some(settings.snapshot_seconds().to_string())),
            ("SPAWNGATE_GAME_GRACE_SECONDS", Some(group.termination_grace_period_seconds.to_string())),
            ("SPAWNGATE_SHARED_PIDS", Some("true".to_owned())),
        ];
        // Kubernetes would read `$(NAME)` in a value as a reference.
        let literals = settings_env.into_iter().filter_map(|(name, value)| {
            Some(json!({"name": name, "value": value.filter(|value| !value.is_empty())?.replace('$', "$$")}))
        });
        let secrets = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(
            |name| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": settings.worlds_secret, "key": name}}}),
        );
        let uid = json!({"name": "SPAWNGATE_POD_UID", "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}});
        spec["initContainers"] = json!([{
            "name": SIDECAR,
            "restartPolicy": "Always",
            "image": settings.worlds_image,
            "command": ["spawngate-worlds", "sidecar"],
            "env": literals.chain(secrets).chain([uid]).collect::<Vec<_>>(),
            "volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "worlds-state", "mountPath": "/state"}],
            // The game starts only after this has passed. The operator's own deadline ends a download that never does.
            "startupProbe": {"httpGet": {"path": "/ready", "port": PORT}, "periodSeconds": 1, "failureThreshold": GRACE_SECONDS},
            "lifecycle": {"preStop": {"exec": {"command": ["spawngate-worlds", "stopping"]}}},
            "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}, "limits": {"memory": MEMORY_LIMIT}},
            "securityContext": confinement(),
        }]);
        (spec["terminationGracePeriodSeconds"], spec["shareProcessNamespace"]) = (GRACE_SECONDS.into(), true.into());
    }
}
