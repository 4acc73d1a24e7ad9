//! Whether a group can run: it is put to the core's rules on placement and mounts.

use k8s_openapi::api::core::v1::{NodeSelectorTerm, PodAffinityTerm, WeightedPodAffinityTerm};
use serde::Deserialize as _;
use spawngate_core::capacity::Constraints;
use spawngate_core::minigame::Minigame;
use spawngate_core::placement::{Ask, SharedClaim, refuse_mount, refuse_network, refuse_secret};
use spawngate_core::spec::GroupType;
use spawngate_core::text::Quoted;

use super::State;
use crate::cluster::Key;
use crate::crd::{NetworkSpec, Scheduling, ServerGroupSpec};

/// All that a pod is made from.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub group: &'a ServerGroupSpec,
    pub network: &'a NetworkSpec,
}

impl Template<'_> {
    /// The group's, or else the Network's.
    pub fn scheduling(self) -> Scheduling {
        self.group.scheduling.clone().or_else(|| self.network.defaults.as_ref()?.scheduling.clone()).unwrap_or_default()
    }

    pub fn constraints(self) -> Constraints {
        Constraints::deserialize(serde_json::json!(self.scheduling())).unwrap_or_default()
    }

    /// The rules of its rounds, if it is a Minigame group.
    pub fn minigame(self) -> Option<Minigame> {
        (self.group.group_type == GroupType::Minigame).then(|| self.group.minigame.unwrap_or_default())
    }
}

/// A condition's reason and message.
type Objection = (&'static str, String);

impl State {
    pub fn accepted_network(&self, key: &Key) -> Result<&NetworkSpec, Objection> {
        let network = self
            .networks
            .get(key)
            .ok_or_else(|| ("NetworkNotFound", format!("there is no Network {}", Quoted(&key.name))))?;
        let all = self.networks.within(Some(&key.namespace)).map(|(key, network)| (network.created_at, &*key.name));
        match refuse_network(&key.name, all) {
            Some(why) => Err(("DuplicateNetwork", why)),
            None => network.spec.as_ref().map_err(|why| ("Unreadable", why.clone())),
        }
    }

    pub fn template(&self, key: &Key) -> Result<Template<'_>, Objection> {
        let group = self
            .groups
            .get(key)
            .ok_or_else(|| ("GroupNotFound", format!("there is no group {}", Quoted(&key.name))))?;
        let group = group.spec.as_ref().map_err(|why| ("Unreadable", why.clone()))?;
        let network = self.accepted_network(&key.sibling(&group.network_ref.name)).map_err(|(reason, why)| {
            if reason == "NetworkNotFound" {
                (reason, why)
            } else {
                ("NetworkNotAccepted", format!("its Network is not accepted: {why}"))
            }
        })?;
        let allowlists = network.scheduling.clone().unwrap_or_default();
        if let Some(why) = group.scheduling.iter().flat_map(asks).find_map(|ask| allowlists.refuse(&key.namespace, ask))
        {
            return Err(("SchedulingNotAllowed", why));
        }
        let template = Template { group, network };
        if let Some(why) = template.minigame().and_then(|_| template.constraints().refuse_for_minigame()) {
            return Err(("SchedulingNotAllowed", why.to_owned()));
        }
        let from_env =
            group.env.iter().flatten().filter_map(|it| Some(&it.value_from.as_ref()?.secret_key_ref.as_ref()?.name));
        let mounted = group.mounts.iter().flatten().filter_map(|mount| mount.secret.as_ref()?.secret_name.as_ref());
        if let Some(why) = from_env.chain(mounted).find_map(|name| refuse_secret(name, &self.worlds_secret)) {
            return Err(("SecretNotAllowed", why));
        }
        let seen = |name| {
            self.claims
                .get(&key.sibling(name))
                .map(|claim| SharedClaim { is_world: claim.world.is_some(), is_shareable: claim.shareable })
        };
        match shared_claims(group).find_map(|name| refuse_mount(name, seen(name))) {
            Some(why) => Err(("MountNotAllowed", why)),
            None => Ok(template),
        }
    }
}

pub fn shared_claims(group: &ServerGroupSpec) -> impl Iterator<Item = &str> {
    let extras = [&group.extra_plugins, &group.extra_files]
        .into_iter()
        .filter_map(|extra| extra.as_ref()?.claim_name.as_deref());
    group
        .mounts
        .iter()
        .flatten()
        .filter_map(|mount| Some(&*mount.persistent_volume_claim.as_ref()?.claim_name))
        .chain(extras)
}

fn asks(scheduling: &Scheduling) -> Vec<Ask<'_>> {
    let tolerations =
        scheduling.tolerations.iter().flatten().map(|toleration| toleration.key.as_deref().unwrap_or_default());
    let mut asks: Vec<_> = tolerations.map(Ask::Toleration).collect();
    asks.extend(scheduling.node_selector.iter().flatten().map(|(key, _)| Ask::NodeKey(key)));
    let Some(affinity) = &scheduling.affinity else { return asks };
    if let Some(nodes) = &affinity.node_affinity {
        let required =
            nodes.required_during_scheduling_ignored_during_execution.iter().flat_map(|all| &all.node_selector_terms);
        let preferred =
            nodes.preferred_during_scheduling_ignored_during_execution.iter().flatten().map(|term| &term.preference);
        for NodeSelectorTerm { match_expressions, match_fields } in required.chain(preferred) {
            asks.extend(
                match_expressions
                    .iter()
                    .chain(match_fields)
                    .flatten()
                    .map(|requirement| Ask::NodeKey(&requirement.key)),
            );
        }
    }
    let toward = affinity.pod_affinity.iter().flat_map(|pods| {
        terms(
            pods.required_during_scheduling_ignored_during_execution.as_deref(),
            pods.preferred_during_scheduling_ignored_during_execution.as_deref(),
        )
    });
    let away = affinity.pod_anti_affinity.iter().flat_map(|pods| {
        terms(
            pods.required_during_scheduling_ignored_during_execution.as_deref(),
            pods.preferred_during_scheduling_ignored_during_execution.as_deref(),
        )
    });
    for term in toward.chain(away) {
        asks.extend(term.namespaces.iter().flatten().map(|namespace| Ask::Namespace(namespace)));
        asks.extend(term.namespace_selector.as_ref().map(|_| Ask::NamespaceSelector));
    }
    asks
}

fn terms<'a>(
    required: Option<&'a [PodAffinityTerm]>,
    preferred: Option<&'a [WeightedPodAffinityTerm]>,
) -> impl Iterator<Item = &'a PodAffinityTerm> {
    required.into_iter().flatten().chain(preferred.into_iter().flatten().map(|weighted| &weighted.pod_affinity_term))
}
