//! The game container's environment.

use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, SecretKeySelector};
use spawngate_core::jvm::{Merge, heap_variables};
use spawngate_core::spec::ImageKind;

use super::Blueprint;
use super::files::AGENT_FOLDER;
use super::round::{PARTICIPANTS, ROUND_FOLDER};

impl Blueprint<'_> {
    pub(super) fn env(&self) -> Vec<EnvVar> {
        let (group, host) = (self.template.group, self.replica.settings.service_host());
        let mut env = Env(Vec::new());
        for (name, value) in [
            ("SPAWNERY_NETWORK", &*group.network_ref.name),
            ("SPAWNERY_GROUP", self.group),
            ("SPAWNERY_SERVER", self.name),
        ] {
            env.set(name, value, Merge::Replace);
        }
        if group.api_access.is_some() {
            env.set("SPAWNGATE_URL", &format!("https://{host}:8443"), Merge::Replace);
            env.set("SPAWNGATE_CA", &format!("{AGENT_FOLDER}/ca.crt"), Merge::Replace);
            env.set("SPAWNGATE_TOKEN_FILE", &format!("{AGENT_FOLDER}/token"), Merge::Replace);
        }
        // After ours, so that the group's values can refer to them.
        env.0.extend(group.env.iter().flatten().cloned());
        if self.kind() == ImageKind::Spawnery {
            env.set("SPAWNERY_OPERATOR_ENDPOINT", &format!("{host}:9443"), Merge::Replace);
            self.add_spawnery(&mut env);
        } else {
            env.set("MAX_PLAYERS", &group.max_players.to_string(), Merge::Yield);
        }
        if self.kind() == ImageKind::Itzg {
            self.add_itzg(&mut env);
        }
        if self.node.is_some() {
            env.set("MINIGAME_PARTICIPANTS_FILE", &format!("{ROUND_FOLDER}/{PARTICIPANTS}"), Merge::Replace);
            self.round.inspect(|round| env.set("MINIGAME_PARTICIPANTS", &round.participants(), Merge::Replace));
        }
        for variable in heap_variables(self.kind(), self.size.heap) {
            env.set(variable.name, &variable.value, variable.merge);
        }
        env.0
    }

    pub(super) fn forwards_by_paper(&self) -> bool {
        let env = || self.template.group.env.iter().flatten();
        let variable = |name: &str| Some(env().find(|variable| variable.name == name)?.value.as_deref());
        self.kind().forwards_by_paper(variable, self.network_version())
    }

    fn network_version(&self) -> Option<&str> {
        self.template.network.defaults.as_ref()?.minecraft_version.as_deref()
    }

    fn add_spawnery(&self, env: &mut Env) {
        let (group, storage) = (self.template.group, self.template.group.storage.as_ref());
        for (name, value) in [
            ("SPAWNERY_SUBSTITUTION_PREFIX", group.substitution.as_ref().map(|it| it.prefix.clone())),
            ("SPAWNERY_WORLD_SYNC", group.in_bucket().map(|_| "1".to_owned())),
            (
                "SPAWNERY_WORLD_SYNC_INTERVAL",
                group.in_bucket().map(|_| format!("{}s", self.replica.settings.snapshot_seconds())),
            ),
            ("SPAWNERY_KEEP", storage.and_then(|storage| Some(storage.keep.as_ref()?.join("\n")))),
            ("SPAWNERY_REPLACE", storage.and_then(|storage| Some(storage.replace.as_ref()?.join("\n")))),
        ] {
            value.inspect(|value| env.set(name, value, Merge::Replace));
        }
    }

    fn add_itzg(&self, env: &mut Env) {
        let network = self.template.network;
        if let Some(version) = self.network_version() {
            env.set("VERSION", version, Merge::Yield);
        }
        // The image kills the game this long after it is told to stop, whatever the pod's grace period.
        env.set("STOP_DURATION", &self.template.group.termination_grace_period_seconds.to_string(), Merge::Yield);
        // Without the pipe, a stop that comes before RCON listens never reaches the game, which is then killed unsaved.
        env.set("CREATE_CONSOLE_IN_PIPE", "true", Merge::Yield);
        if self.forwards_by_paper() {
            env.set("TYPE", "PAPER", Merge::Yield);
            env.set("ONLINE_MODE", "FALSE", Merge::Yield);
            // Or the copy in a kept world would win, with the secret of its day.
            env.set("SYNC_SKIP_NEWER_IN_DESTINATION", "false", Merge::Replace);
            env.set("REPLACE_ENV_DURING_SYNC", "true", Merge::Replace);
            let secret = SecretKeySelector {
                name: network.forwarding_secret_ref.name.clone(),
                key: "secret".to_owned(),
                optional: None,
            };
            let value_from = Some(EnvVarSource { secret_key_ref: Some(secret), ..EnvVarSource::default() });
            // Not Paper's own variable, which would keep a line break at the secret's end that Velocity drops.
            let name = "CFG_VELOCITY_SECRET".to_owned();
            env.0.retain(|variable| variable.name != name);
            env.0.push(EnvVar { name, value: None, value_from });
        }
    }
}

struct Env(Vec<EnvVar>);

impl Env {
    fn set(&mut self, name: &str, value: &str, merge: Merge) {
        // Kubernetes would read `$(NAME)` in our value as a reference.
        let value = value.replace('$', "$$");
        let literal = |name: &str, value| EnvVar { name: name.to_owned(), value: Some(value), value_from: None };
        let Some(index) = self.0.iter().position(|variable| variable.name == name) else {
            return self.0.push(literal(name, value));
        };
        match (merge, &self.0[index].value_from) {
            (Merge::Yield, _) => {}
            (Merge::Replace, _) => self.0[index] = literal(name, value),
            (Merge::Prepend, None) => {
                self.0[index] =
                    literal(name, format!("{value} {}", self.0[index].value.as_deref().unwrap_or_default()));
            }
            (Merge::Prepend, Some(source)) => {
                let own = format!("SPAWNGATE_GROUP_{name}");
                let optional = source
                    .secret_key_ref
                    .as_ref()
                    .and_then(|key| key.optional)
                    .or(source.config_map_key_ref.as_ref().and_then(|key| key.optional));
                self.0[index].name.clone_from(&own);
                self.0.insert(index + 1, literal(name, format!("{value} $({own})")));
                // A reference to a variable that is not set would reach the JVM as it is written.
                if optional == Some(true) {
                    self.0.insert(index, literal(&own, String::new()));
                }
            }
        }
    }
}
