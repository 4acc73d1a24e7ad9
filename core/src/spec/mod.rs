//! The parts of a Network, a ServerGroup and a Server that rules read. Every other field is passed over.

mod fields;
mod image;
mod read;

use serde::{Serialize, Serializer};

pub use fields::{AGENT_FIELDS, RESERVED_PATHS, RESERVED_TREES, RUN_TYPES, fields_of};
pub use image::ImageKind;
pub(crate) use read::read_spec;

use crate::Quantity;
use crate::access::ApiAccess;
use crate::limits::MAX_RESOURCE_NAMES;

/// A Network's `spec`.
#[derive(Clone, Debug, Default)]
pub struct NetworkSpec {
    /// What its groups get where they say nothing.
    pub defaults: Option<NetworkDefaults>,
}

/// A Network's `spec.defaults`.
#[derive(Clone, Debug, Default)]
pub struct NetworkDefaults {
    /// Taken whole by a group that has no `resources`.
    pub resources: Option<Resources>,
}

/// A ServerGroup's `spec`.
#[derive(Clone, Debug)]
pub struct GroupSpec {
    /// The Network that it belongs to.
    pub network_ref: Reference,
    /// How its servers come to exist.
    pub group_type: GroupType,
    /// The game's container image.
    pub image: Option<String>,
    /// How the image takes its heap, where its name does not tell.
    pub image_kind: Option<ImageKind>,
    /// How many members it may have at once.
    pub max_instances: Option<u32>,
    /// What a start without options gets.
    pub resources: Option<Resources>,
    /// Lets a start choose its own size.
    pub member_resources: Option<MemberResources>,
    /// The game container's environment.
    pub env: Vec<EnvVar>,
    /// What the plugins on its servers may do.
    pub api_access: Option<ApiAccess>,
    /// Its `storage.backend` is ObjectStore.
    pub in_bucket: bool,
}

/// A Server's `spec`.
#[derive(Clone, Debug)]
pub struct ServerSpec {
    /// The group that it is a member of.
    pub group_ref: Reference,
    /// Whose world it runs. Only a member of an OnDemand group has one.
    pub key: Option<String>,
    /// What its start resolved to.
    pub resources: Option<Resources>,
    /// The JVM's maximum heap.
    pub heap: Option<Quantity>,
}

/// Another object in the same namespace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Reference {
    /// Its name.
    #[cfg_attr(feature = "schemars", schemars(length(min = 1, max = 253)))]
    pub name: String,
}

/// How a group's servers come to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum GroupType {
    /// One for each key that is started, with a world of its own.
    OnDemand,
    /// As many as its players need, with no world to keep.
    Ephemeral,
    /// One for each round that a queue asks for.
    Minigame,
    /// A fixed number. Spawngate reads such a group and does not run it.
    Persistent,
}

impl GroupType {
    /// The type as a manifest spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OnDemand => "OnDemand",
            Self::Ephemeral => "Ephemeral",
            Self::Minigame => "Minigame",
            Self::Persistent => "Persistent",
        }
    }
}

impl GroupSpec {
    pub(crate) fn effective_image_kind(&self) -> ImageKind {
        ImageKind::of(self.image.as_deref().unwrap_or_default(), self.image_kind)
    }
}

/// The bounds within which a start may choose its size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MemberResources {
    /// The most that any request or limit may be. It must name `memory`, and a start may set only what it names.
    pub max: ResourceList,
    /// What a start's memory limit leaves outside the heap. The default is 2Gi.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(default, schema_with = "crate::schema::manifest_quantity", extend("default" = "2Gi")))]
    pub non_heap: Option<Quantity>,
}

impl MemberResources {
    /// `nonHeap`, or its default.
    pub fn effective_non_heap(&self) -> Quantity {
        self.non_heap.unwrap_or(Quantity::from_mebibytes(2048))
    }
}

/// A container's requests and limits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Resources {
    /// What the scheduler reserves.
    #[serde(default, skip_serializing_if = "ResourceList::is_empty")]
    pub requests: ResourceList,
    /// What the container may not pass.
    #[serde(default, skip_serializing_if = "ResourceList::is_empty")]
    pub limits: ResourceList,
}

/// Quantities by the name of their resource. None is negative.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceList {
    /// `memory`.
    pub memory: Option<Quantity>,
    /// `cpu`.
    pub cpu: Option<Quantity>,
    /// The rest, such as `ephemeral-storage`, sorted by name. A start cannot set these.
    pub others: Vec<(String, Quantity)>,
}

impl ResourceList {
    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Every resource and its quantity.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        let sized = [("memory", self.memory), ("cpu", self.cpu)].into_iter();
        let others = self.others.iter().map(|(name, quantity)| (name.as_str(), *quantity));
        sized.filter_map(|(name, quantity)| Some((name, quantity?))).chain(others)
    }

    /// The quantity of one resource.
    pub fn get(&self, name: &str) -> Option<Quantity> {
        self.iter().find(|(known, _)| *known == name).map(|(_, quantity)| quantity)
    }

    /// An error ends a sentence that starts with the resource's name.
    fn insert(&mut self, name: &str, quantity: Quantity) -> Result<(), &'static str> {
        if self.get(name).is_some() {
            return Err(" is given twice");
        }
        if self.iter().count() == MAX_RESOURCE_NAMES {
            return Err(" is one resource too many for one list");
        }
        match name {
            "memory" => self.memory = Some(quantity),
            "cpu" => self.cpu = Some(quantity),
            _ => {
                let place = self.others.partition_point(|(other, _)| other.as_str() < name);
                self.others.insert(place, (name.to_owned(), quantity));
            }
        }
        Ok(())
    }
}

impl Serialize for ResourceList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// One of the game container's environment variables.
#[derive(Clone, Debug)]
pub struct EnvVar {
    /// Its name.
    pub name: String,
    /// Its value, unless that comes from a Secret or a ConfigMap.
    pub value: Option<String>,
}
