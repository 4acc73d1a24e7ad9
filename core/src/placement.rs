//! What a group needs in order to run: its Network, and the right to the nodes, claims and Secrets that it asks for.

use serde::{Deserialize, Serialize};

use crate::lifecycle::Millis;
use crate::text::Quoted;

/// Why the Network `name` does not count among those of its namespace, each with when it was made. The oldest does.
pub fn refuse_network<'a>(name: &str, networks: impl Iterator<Item = (Millis, &'a str)>) -> Option<String> {
    let (_, first) = networks.min().filter(|&(_, first)| first != name)?;
    Some(format!("the namespace has the Network {first} already"))
}

/// A Network's `spec.scheduling`: what its groups may ask for. Without it, they may ask for nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Allowlists {
    /// The taint keys that a group may tolerate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_toleration_keys: Vec<String>,
    /// The node labels that a group may select by, in nodeSelector and in node affinity.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_node_selector_keys: Vec<String>,
    /// The other namespaces that a group's pod affinity may look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_affinity_namespaces: Vec<String>,
}

/// One thing that a group's `spec.scheduling` asks for.
#[derive(Clone, Copy, Debug)]
pub enum Ask<'a> {
    /// A toleration of this key. An empty key tolerates every taint.
    Toleration(&'a str),
    /// A choice of nodes by this label or field.
    NodeKey(&'a str),
    /// Pod affinity toward this namespace.
    Namespace(&'a str),
    /// Pod affinity toward namespaces chosen by label, which could be any.
    NamespaceSelector,
}

impl Allowlists {
    /// Why a group in `namespace` may not ask for this.
    pub fn refuse(&self, namespace: &str, ask: Ask<'_>) -> Option<String> {
        let (list, name, value) = match ask {
            Ask::Toleration(key) => (&self.allowed_toleration_keys, "allowedTolerationKeys", key),
            Ask::NodeKey(key) => (&self.allowed_node_selector_keys, "allowedNodeSelectorKeys", key),
            Ask::Namespace(own) if own == namespace => return None,
            Ask::Namespace(other) => (&self.allowed_affinity_namespaces, "allowedAffinityNamespaces", other),
            Ask::NamespaceSelector => {
                return Some("spec.scheduling may not have a namespaceSelector; list namespaces".to_owned());
            }
        };
        let allowed = list.iter().any(|allowed| allowed == value);
        (!allowed).then(|| {
            format!("spec.scheduling asks for {}, which is not in the Network's spec.scheduling.{name}", Quoted(value))
        })
    }
}

/// What is seen of a claim that a group mounts for all of its servers.
#[derive(Clone, Copy, Debug)]
pub struct SharedClaim {
    /// It has our managed-by label.
    pub is_world: bool,
    /// Its access modes let many nodes mount it.
    pub is_shareable: bool,
}

/// Why every server of a group may not mount this claim.
pub fn refuse_mount(name: &str, claim: Option<SharedClaim>) -> Option<String> {
    let why = match claim {
        None => "does not exist",
        Some(SharedClaim { is_world: true, .. }) => "is a world, which only its own server may hold",
        Some(SharedClaim { is_shareable: false, .. }) => "is not ReadWriteMany",
        Some(_) => return None,
    };
    Some(format!("it mounts the claim {}, which {why}", Quoted(name)))
}

/// Why the game's container may not have this Secret. `bucket` is the one with the credentials for every world.
pub fn refuse_secret(name: &str, bucket: &str) -> Option<String> {
    (name == bucket)
        .then(|| format!("the Secret {} opens every world in the bucket, so no game may read it", Quoted(name)))
}
