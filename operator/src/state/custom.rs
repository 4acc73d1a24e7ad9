//! Networks, groups and Servers, as the state keeps them.

use kube::api::DynamicObject;
use serde::Deserialize as _;
use serde::de::DeserializeOwned;
use spawngate_core::lifecycle::{Millis, Phase};
use spawngate_core::names::API_VERSION;
use spawngate_core::text::Printable;
use spawngate_core::{Quantity, Sizes};

use super::objects::{Cached, annotation, essentials_of, text};
use super::{State, Store};
use crate::cluster::{Key, Resource};
use crate::crd::{GroupStatus, NetworkSpec, NetworkStatus, Round, ServerGroupSpec, ServerSpec, ServerStatus};

/// One of our three kinds.
pub struct Custom<Spec, Status> {
    pub uid: String,
    pub version: String,
    pub generation: i64,
    pub created_at: Millis,
    pub deleting: bool,
    pub finalizers: Vec<String>,
    /// The annotation by which an admin clears a group's failures.
    pub retry: Option<String>,
    /// The name in `networkRef` or `groupRef`, even if the rest cannot be decoded.
    pub parent: String,
    pub spec: Result<Spec, String>,
    /// `None` until it is first written.
    pub status: Option<Status>,
    /// What the rules read of it.
    pub essentials: String,
}

pub type Network = Custom<NetworkSpec, NetworkStatus>;
pub type Group = Custom<ServerGroupSpec, GroupStatus>;
pub type Member = Custom<ServerSpec, ServerStatus>;

impl<Spec: DeserializeOwned, Status: DeserializeOwned> Custom<Spec, Status> {
    fn decode(object: &DynamicObject, resource: Resource, parent: &str) -> Self {
        let (metadata, spec) = (&object.metadata, &object.data["spec"]);
        Self {
            uid: metadata.uid.clone().unwrap_or_default(),
            version: metadata.resource_version.clone().unwrap_or_default(),
            generation: metadata.generation.unwrap_or_default(),
            created_at: metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_millisecond()),
            deleting: metadata.deletion_timestamp.is_some(),
            finalizers: metadata.finalizers.clone().unwrap_or_default(),
            retry: annotation(object, "spawnery.cloud/retry"),
            parent: text(&spec[parent]["name"]).unwrap_or_default(),
            spec: Spec::deserialize(spec)
                .map_err(|error| format!("its spec cannot be read: {}", Printable::cut(&error.to_string(), 300))),
            status: Option::deserialize(&object.data["status"]).ok().flatten(),
            essentials: essentials_of(object, resource),
        }
    }
}

impl Member {
    pub fn phase(&self) -> Phase {
        self.status.as_ref().map_or(Phase::Pending, |status| status.phase)
    }

    pub fn key(&self) -> Option<&str> {
        self.spec.as_ref().ok()?.key.as_deref().filter(|key| !key.is_empty())
    }

    pub fn round(&self) -> Option<&Round> {
        self.spec.as_ref().ok()?.round.as_ref()
    }

    pub fn is_retired(&self) -> bool {
        self.spec.as_ref().is_ok_and(|spec| spec.retire == Some(true))
    }

    /// What it was stamped with.
    pub fn sizes(&self) -> Option<Sizes<Quantity>> {
        let spec = self.spec.as_ref().ok().filter(|spec| spec.resources.is_some() || spec.heap.is_some())?;
        Some(Sizes::of(&spec.resources.clone().unwrap_or_default(), spec.heap))
    }
}

macro_rules! custom {
    ($type:ty, $kind:literal, $plural:literal, $parent:literal, $store:ident, $changed:ident) => {
        impl Cached for $type {
            const RESOURCE: Resource = Resource { api_version: API_VERSION, kind: $kind, plural: $plural };

            fn read(object: &DynamicObject) -> Self {
                Self::decode(object, Self::RESOURCE, $parent)
            }
            fn store(state: &mut State) -> &mut Store<Self> {
                &mut state.$store
            }
            fn changed(state: &mut State, key: &Key, before: Option<&Self>) {
                state.$changed(key, before);
            }
        }
    };
}

custom!(Network, "Network", "networks", "", networks, network_changed);
custom!(Group, "ServerGroup", "servergroups", "networkRef", groups, group_changed);
custom!(Member, "Server", "servers", "groupRef", servers, server_changed);
