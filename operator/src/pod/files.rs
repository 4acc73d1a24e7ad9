//! The game container's volumes.
//!
//! The files that we render travel in the pod's own annotations. So they cost no write, and never change under a
//! running server.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spawngate_core::names::claim_name;
use spawngate_core::spec::ImageKind;

use super::round::{PARTICIPANTS, ROUND_FOLDER};
use super::{AUDIENCE, Blueprint};
use crate::crd::Round;

pub const AGENT_FOLDER: &str = "/var/run/spawnery";

/// The image fills in the secret. Paper adds its defaults for all else.
const PAPER_GLOBAL: &str = "\
proxies:
  velocity:
    enabled: true
    online-mode: true
    secret: |-
      ${CFG_VELOCITY_SECRET}
";

/// The annotation that holds a rendered file.
pub fn annotation(file: &str) -> String {
    format!("spawnery.cloud/{file}")
}

#[derive(Default)]
pub struct Files {
    pub volumes: Vec<Value>,
    pub mounts: Vec<Value>,
    pub annotations: BTreeMap<String, String>,
}

impl Files {
    /// `source` and `mount` are a volume and a volume mount without their name.
    fn add(&mut self, name: &str, mut source: Value, mut mount: Value) {
        (source["name"], mount["name"]) = (name.into(), name.into());
        self.volumes.push(source);
        self.mounts.push(mount);
    }

    /// The source of a projected volume that holds `content` as `file`.
    fn rendered(&mut self, file: &str, content: &str) -> Value {
        let annotation = annotation(file);
        let field = format!("metadata.annotations['{annotation}']");
        self.annotations.insert(annotation, content.to_owned());
        json!({"downwardAPI": {"items": [{"path": file, "fieldRef": {"fieldPath": field}}]}})
    }
}

impl Blueprint<'_> {
    pub(super) fn files(&self) -> Files {
        let (group, mut files) = (self.template.group, Files::default());
        let data = match self.key.filter(|_| group.in_bucket().is_none()) {
            Some(_) => json!({"persistentVolumeClaim": {"claimName": claim_name(self.name)}}),
            None => json!({"emptyDir": {}}),
        };
        files.add("data", data, json!({"mountPath": "/data"}));
        files.add("tmp", json!({"emptyDir": {}}), json!({"mountPath": "/tmp"}));
        files.volumes.extend(group.in_bucket().map(|_| json!({"name": "worlds-state", "emptyDir": {}})));
        let projected = |sources: &[Value]| json!({"projected": {"sources": sources}});
        if self.kind() == ImageKind::Spawnery || group.api_access.is_some() {
            let token =
                json!({"serviceAccountToken": {"path": "token", "audience": AUDIENCE, "expirationSeconds": 600}});
            let ca = files.rendered("ca.crt", &self.replica.authority.certificate());
            files.add("spawnery-agent", projected(&[token, ca]), json!({"mountPath": AGENT_FOLDER, "readOnly": true}));
        }
        if self.kind() == ImageKind::Spawnery {
            let name = &self.template.network.forwarding_secret_ref.name;
            let secret = json!({"secret": {"name": name, "items": [{"key": "secret", "path": "forwarding.secret"}]}});
            let config = files.rendered("config.yaml", &format!("maxPlayers: {}\n", group.max_players));
            files.add(
                "spawnery-config",
                projected(&[config, secret]),
                json!({"mountPath": "/etc/spawnery", "readOnly": true}),
            );
        }
        if let Some(overlay) = &group.config_overlay {
            let place = json!({"mountPath": "/etc/spawnery/overlay", "readOnly": true});
            files.add("spawnery-config-overlay", json!({"configMap": {"name": overlay.name}}), place);
        }
        for (kind, extra) in [("plugins", &group.extra_plugins), ("files", &group.extra_files)] {
            let Some(extra) = extra else { continue };
            let claim = extra.claim_name.as_ref().map(|name| json!({"claimName": name, "readOnly": true}));
            let image = extra.image.as_ref().map(|image| json!({"reference": image, "pullPolicy": extra.pull_policy}));
            let place = json!({"mountPath": format!("{AGENT_FOLDER}/{kind}"), "readOnly": true});
            files.add(&format!("extra-{kind}"), json!({"persistentVolumeClaim": claim, "image": image}), place);
        }
        if self.node.is_some() {
            let participants = files.rendered(PARTICIPANTS, &self.round.map(Round::participants).unwrap_or_default());
            files.add("round", projected(&[participants]), json!({"mountPath": ROUND_FOLDER, "readOnly": true}));
        }
        // An admin who mounts a file of their own there has taken forwarding in hand.
        let (file, path) = ("paper-global.yml", "/config/paper-global.yml");
        if self.forwards_by_paper() && group.mounts.iter().flatten().all(|mount| mount.mount_path != path) {
            let config = files.rendered(file, PAPER_GLOBAL);
            files.add(
                "paper-config",
                projected(&[config]),
                json!({"mountPath": path, "subPath": file, "readOnly": true}),
            );
        }
        for mount in group.mounts.iter().flatten() {
            let claim = mount.persistent_volume_claim.as_ref();
            let read_only = claim.is_none_or(|claim| claim.writable != Some(true));
            let claim = claim.map(|claim| json!({"claimName": claim.claim_name, "readOnly": read_only}));
            let source = json!({"configMap": mount.config_map, "secret": mount.secret, "persistentVolumeClaim": claim});
            let place = json!({"mountPath": mount.mount_path, "subPath": mount.sub_path, "readOnly": read_only});
            files.add(&format!("mount-{}", mount.name), source, place);
        }
        files
    }
}
