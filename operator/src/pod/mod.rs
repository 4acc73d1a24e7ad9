//! The pod and the claim of a server.

mod env;
mod files;

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde_json::{Value, json};
use spawngate_core::admission::PodSize;
use spawngate_core::names::{
    API_VERSION, CLAIM_SUFFIX, GROUP_LABEL, KEY_LABEL, MANAGED_BY, MANAGED_BY_LABEL, NETWORK_LABEL, SERVER_LABEL,
};
use spawngate_core::spec::ImageKind;

use crate::crd::{ServerGroupSpec, Storage};
use crate::replica::Replica;
use crate::state::Template;

pub const CONTAINER: &str = "minecraft";
pub const GAME_PORT: u16 = 25565;
/// Every game pod runs as this. It has no rights; its token only says which pod is calling.
pub const SERVICE_ACCOUNT: &str = "spawnery-server";
/// The audience of the tokens that open our API and nothing else.
pub const AUDIENCE: &str = "spawnery-operator";
/// On a claim: when its world was last started.
pub const LAST_START: &str = "spawnery.cloud/last-start";
/// On a pod whose own probe does not show that the game takes players.
pub const NEEDS_PING: &str = "spawnery.cloud/ready-by-ping";

/// One server, and all that its pod is made from.
pub struct Blueprint<'a> {
    pub replica: &'a Replica,
    pub template: Template<'a>,
    pub group: &'a str,
    pub name: &'a str,
    pub uid: &'a str,
    pub key: Option<&'a str>,
    pub size: &'a PodSize,
}

impl Template<'_> {
    /// Tells one spec from another, by all that goes into a pod. The ceiling and the timeouts do not.
    pub fn pod_hash(self) -> String {
        let ServerGroupSpec { image, image_kind, run_as_user, max_players, resources, env, mounts, pod_labels, .. } =
            self.group;
        let ServerGroupSpec {
            scheduling, server_name_labels, api_access, termination_grace_period_seconds: grace, ..
        } = self.group;
        let network = (&self.network.forwarding_secret_ref, &self.network.defaults);
        let inputs = json!([
            image,
            image_kind,
            run_as_user,
            max_players,
            resources,
            env,
            mounts,
            pod_labels,
            scheduling,
            server_name_labels,
            api_access,
            grace,
            network
        ]);
        let digest = ring::digest::digest(&ring::digest::SHA256, inputs.to_string().as_bytes());
        digest.as_ref().iter().take(8).fold(String::new(), |mut hex, byte| {
            _ = write!(hex, "{byte:02x}");
            hex
        })
    }
}

impl Blueprint<'_> {
    fn kind(&self) -> ImageKind {
        ImageKind::of(&self.template.group.image, self.template.group.image_kind)
    }

    fn labels(&self) -> BTreeMap<&str, &str> {
        let network = &*self.template.group.network_ref.name;
        [(MANAGED_BY_LABEL, MANAGED_BY), (NETWORK_LABEL, network), (GROUP_LABEL, self.group), (SERVER_LABEL, self.name)]
            .into()
    }

    /// It has no owner, so it outlives its Server and its group.
    pub fn claim(&self, storage: &Storage, started: &str) -> Value {
        let mut labels = self.labels();
        labels.extend(self.key.map(|key| (KEY_LABEL, key)));
        let mut annotations = storage.annotations.clone().unwrap_or_default();
        annotations.insert(LAST_START.to_owned(), started.to_owned());
        json!({
            "metadata": {"name": format!("{}{CLAIM_SUFFIX}", self.name), "labels": labels, "annotations": annotations},
            "spec": {
                "accessModes": storage.access_modes,
                "storageClassName": storage.storage_class_name,
                "resources": {"requests": {"storage": storage.size}},
            },
        })
    }

    pub fn pod(&self) -> Value {
        let (group, kind, hash) = (self.template.group, self.kind(), self.template.pod_hash());
        let defaults = self.template.network.defaults.clone().unwrap_or_default();
        let scheduling = group.scheduling.clone().or(defaults.scheduling).unwrap_or_default();
        let mut labels: BTreeMap<&str, &str> =
            group.pod_labels.iter().flatten().map(|(key, value)| (&**key, &**value)).collect();
        labels.extend(group.server_name_labels.iter().flatten().map(|key| (&**key, self.name)));
        labels.extend(
            self.labels().into_iter().chain([("spawnery.cloud/role", "server"), ("spawnery.cloud/pod-hash", &*hash)]),
        );
        let mut files = self.files();
        files.annotations.insert("cluster-autoscaler.kubernetes.io/safe-to-evict".to_owned(), "false".to_owned());
        files.annotations.extend((kind != ImageKind::Spawnery).then(|| (NEEDS_PING.to_owned(), "true".to_owned())));
        let user = group.run_as_user.unwrap_or(if kind == ImageKind::Spawnery { 10001 } else { 1000 });
        let owner = json!({"apiVersion": API_VERSION, "kind": "Server", "name": self.name, "uid": self.uid, "controller": true});
        json!({
            "metadata": {"name": self.name, "labels": labels, "annotations": files.annotations, "ownerReferences": [owner]},
            "spec": {
                "restartPolicy": "Never",
                "terminationGracePeriodSeconds": group.termination_grace_period_seconds,
                "serviceAccountName": SERVICE_ACCOUNT,
                "automountServiceAccountToken": false,
                // A Service named minecraft or server would otherwise set variables that images read.
                "enableServiceLinks": false,
                "imagePullSecrets": defaults.image_pull_secrets,
                "nodeSelector": scheduling.node_selector,
                "tolerations": scheduling.tolerations,
                "affinity": scheduling.affinity,
                "securityContext": {
                    "runAsNonRoot": true, "runAsUser": user, "runAsGroup": user,
                    "fsGroup": user, "fsGroupChangePolicy": "OnRootMismatch",
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "volumes": files.volumes,
                "containers": [{
                    "name": CONTAINER,
                    "image": group.image,
                    "stdin": true,
                    "ports": [{"name": "minecraft", "containerPort": GAME_PORT}],
                    "env": self.env(),
                    "resources": self.size.resources,
                    "volumeMounts": files.mounts,
                    "readinessProbe": probe(kind),
                    // An image that keeps its world outside /data then fails at once, and does not lose it at its stop.
                    "securityContext": {"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
                }],
            },
        })
    }
}

/// No probe waits before its first try. Each is forgiven for some 15 seconds, as in a long garbage collection.
fn probe(kind: ImageKind) -> Value {
    let mut probe = match kind {
        ImageKind::Spawnery => {
            json!({"exec": {"command": ["/usr/local/bin/spawnery-slp", "--host", "127.0.0.1", "--port", "25565"]}})
        }
        ImageKind::Itzg => json!({"exec": {"command": ["mc-health"]}}),
        ImageKind::Plain => json!({"tcpSocket": {"port": GAME_PORT}}),
    };
    (probe["periodSeconds"], probe["timeoutSeconds"], probe["failureThreshold"]) = (2.into(), 2.into(), 8.into());
    probe
}
