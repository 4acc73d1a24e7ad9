//! The pod and the claim of a server.

mod env;
mod files;
mod round;
mod sidecar;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spawngate_core::admission::PodSize;
use spawngate_core::names::{
    API_VERSION, GROUP_LABEL, KEY_LABEL, MANAGED_BY, MANAGED_BY_LABEL, NETWORK_LABEL, ROLE_LABEL, SERVER_LABEL,
    claim_name,
};
use spawngate_core::spec::ImageKind;

pub use round::QUEUE_LABEL;
pub use sidecar::SIDECAR;

use crate::crd::{Round, Storage};
use crate::digest::hex_digest;
use crate::replica::Replica;
use crate::state::Template;

pub const CONTAINER: &str = "minecraft";
pub const GAME_PORT: u16 = 25565;
/// Every game pod runs as this. It has no rights; its token only says which pod is calling.
pub const SERVICE_ACCOUNT: &str = "spawnery-server";
/// The account of a proxy's pod, which its admin makes.
pub const PROXY_ACCOUNT: &str = "spawnery-proxy";
/// On a pod that players are on.
pub const OCCUPIED_LABEL: &str = "spawnery.cloud/occupied";
/// The audience of the tokens that open our API and nothing else.
pub const AUDIENCE: &str = "spawnery-operator";
/// On a claim: when its world was last started.
pub const LAST_START: &str = "spawnery.cloud/last-start";
/// On a pod that has no agent to speak for its game.
pub const NEEDS_PING: &str = "spawnery.cloud/ready-by-ping";

/// One server, and all that its pod is made from.
pub struct Blueprint<'a> {
    pub replica: &'a Replica,
    pub template: Template<'a>,
    pub namespace: &'a str,
    pub group: &'a str,
    pub name: &'a str,
    pub uid: &'a str,
    pub key: Option<&'a str>,
    pub size: &'a PodSize,
    /// The node that a minigame is steered to.
    pub node: Option<&'a str>,
    pub round: Option<&'a Round>,
}

impl Template<'_> {
    /// Tells one spec from another, by all that goes into a pod. The ceiling and the timeouts do not.
    pub fn pod_hash(self) -> String {
        let (group, defaults) = (self.group, self.network.defaults.as_ref());
        let inputs = json!([
            [group.image, group.image_kind, group.run_as_user, group.max_players, group.resources, group.env],
            [group.mounts, group.pod_labels, group.server_name_labels, group.api_access, self.scheduling()],
            [group.config_overlay, group.extra_plugins, group.extra_files, group.substitution],
            [group.termination_grace_period_seconds, group.storage.as_ref().map(|it| (&it.keep, &it.replace))],
            [group.in_bucket().map(|storage| [storage.retention])],
            [
                self.network.forwarding_secret_ref,
                defaults.map(|it| (&it.resources, &it.image_pull_secrets, &it.minecraft_version))
            ],
        ]);
        let mut hash = hex_digest(inputs.to_string().as_bytes());
        hash.truncate(16);
        hash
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
            "metadata": {"name": claim_name(self.name), "labels": labels, "annotations": annotations},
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
        let scheduling = self.template.scheduling();
        let affinity = json!(scheduling.affinity);
        let is_warm = self.node.is_some() && self.round.is_none();
        let discovery = if is_warm { BTreeMap::new() } else { self.template.discovery_labels(self.name, self.round) };
        let mut labels: BTreeMap<&str, &str> =
            group.pod_labels.iter().flatten().chain(&discovery).map(|(key, value)| (&**key, &**value)).collect();
        labels.extend(self.node.map(|_| (round::GAME_LABEL, self.group)));
        labels.extend(self.labels().into_iter().chain([(ROLE_LABEL, "server"), ("spawnery.cloud/pod-hash", &*hash)]));
        let mut files = self.files();
        files.annotations.insert("cluster-autoscaler.kubernetes.io/safe-to-evict".to_owned(), "false".to_owned());
        files.annotations.extend((kind != ImageKind::Spawnery).then(|| (NEEDS_PING.to_owned(), "true".to_owned())));
        let user = group.run_as_user.unwrap_or(kind.user());
        let owner = json!({"apiVersion": API_VERSION, "kind": "Server", "name": self.name, "uid": self.uid, "controller": true});
        let mut pod = json!({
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
                "affinity": self.node.into_iter().fold(affinity, round::steered),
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
                    "securityContext": confinement(),
                }],
            },
        });
        group.in_bucket().inspect(|storage| self.add_sidecar(&mut pod["spec"], storage));
        pod
    }
}

/// With a read-only root, an image that keeps its world outside /data fails at once, and does not lose it at its stop.
fn confinement() -> Value {
    json!({"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}})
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
