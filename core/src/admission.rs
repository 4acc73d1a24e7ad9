//! May this Server have a pod? A start has decided that already, but a Server can also be written by hand.

use crate::answer::Refusal;
use crate::denial::Why;
use crate::lifecycle::Scaling;
use crate::names::server_name;
use crate::objects::Kind;
use crate::resources::Sizing;
use crate::spec::{GroupType, ResourceList, Resources, ServerSpec};
use crate::start::{check_claim, sizing};
use crate::text::Quoted;
use crate::{Code, Denial, Quantity, Sizes, Snapshot};

/// The game container's size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodSize {
    /// Its requests and limits.
    pub resources: Resources,
    /// The JVM's maximum heap, unless the server is to choose.
    pub heap: Option<Quantity>,
}

impl PodSize {
    /// `sizes`, and the rest of `base`, such as `ephemeral-storage`.
    pub(crate) fn new(sizes: &Sizes<Quantity>, base: &Resources) -> Self {
        let list = |memory, cpu, base: &ResourceList| ResourceList { memory, cpu, others: base.others.clone() };
        let requests = list(sizes.memory_request, sizes.cpu_request, &base.requests);
        Self {
            resources: Resources { requests, limits: list(sizes.memory_limit, sizes.cpu_limit, &base.limits) },
            heap: sizes.heap,
        }
    }
}

impl Snapshot {
    /// The size of the pod that the Server `name` may have. It is held to every rule of a start but the ceiling.
    pub fn admit(&self, namespace: &str, name: &str, spec: &ServerSpec) -> Result<PodSize, Refusal> {
        let (group_name, key) = (&*spec.group_ref.name, spec.key.as_deref().unwrap_or_default());
        let deny = |why| Denial::new(group_name, key, why).refusal_without_guess();
        let (scope, group) = self.group(Some(namespace), group_name).map_err(deny)?;
        if group.group_type == GroupType::OnDemand {
            let expected = server_name(group_name, key).map_err(|error| deny(Why::Name(error)))?;
            if expected.as_str() != name {
                return Err(Refusal::new(
                    Code::NameTaken,
                    format!("the Server of key {} must be named {expected}", Quoted(key)),
                ));
            }
            check_claim(scope.server_and_claim(name).1, group_name, group).map_err(deny)?;
        } else if !key.is_empty() {
            return Err(deny(Why::NotOnDemand(group.group_type)));
        }
        if let Some(sizing) = sizing(scope, group).map_err(deny)? {
            return stamped(sizing, spec);
        }
        // A round's stamp only records the room that was counted for it.
        if spec.resources.is_some() && group.group_type != GroupType::Minigame || spec.heap.is_some() {
            return Err(deny(Why::NoMemberResources(None)));
        }
        Ok(PodSize { resources: self.template_resources(namespace, group_name)?, heap: None })
    }

    /// What a server of this group gets if its start chooses nothing.
    pub fn template_resources(&self, namespace: &str, name: &str) -> Result<Resources, Refusal> {
        let deny = |why| Denial::new(name, "", why).refusal_without_guess();
        let (scope, group) = self.group(Some(namespace), name).map_err(deny)?;
        let inherited = || match scope.network(&group.network) {
            Some(Ok(network)) => Ok(network.resources.clone()),
            Some(Err(why)) => Err(crate::denial::unreadable(Kind::Network, &group.network, why)),
            None => Err(deny(Why::NetworkMissing(&group.network))),
        };
        group.resources.clone().map_or_else(inherited, Ok)
    }
}

/// Resolves the stamp again, as a start that asks for each value that it would not get anyway.
fn stamped(sizing: Sizing<'_>, spec: &ServerSpec) -> Result<PodSize, Refusal> {
    let resources = spec.resources.clone().unwrap_or_default();
    let stamp = Sizes::of(&resources, spec.heap);
    let inherited = |field| sizing.value(field, &Sizes::default()).map(|(value, _)| value);
    let texts =
        Sizes::from_fn(|field| stamp[field].filter(|&value| Some(value) != inherited(field)).map(Quantity::canonical));
    let options = Sizes::from_fn(|field| texts[field].as_deref());
    let sizes = sizing.resolve(&options).map_err(|fault| sizing.refusal(&options, fault))?;
    let size = PodSize::new(&Sizes { heap: spec.heap, ..sizes }, sizing.base);
    let is_inherited =
        |stamp: &ResourceList, base: &ResourceList| stamp.others.iter().all(|other| base.others.contains(other));
    if is_inherited(&resources.requests, &size.resources.requests)
        && is_inherited(&resources.limits, &size.resources.limits)
    {
        Ok(size)
    } else {
        Err(Refusal::new(
            Code::ResourceNotInMax,
            "a Server may choose only its memory, its CPU and its heap".to_owned(),
        ))
    }
}

/// The most servers that a group may have at once.
pub fn ceiling(scaling: Option<Scaling>, max_instances: Option<u32>) -> u32 {
    scaling.map(|scaling| scaling.max_replicas).or(max_instances).unwrap_or(u32::MAX)
}

/// Whether one more of a group's servers may have a pod. `with_pods` counts the others that have one and have not
/// ended, and is called only if the group is past its ceiling.
pub fn has_room_for_pod(ceiling: u32, members: u32, with_pods: impl FnOnce() -> usize) -> bool {
    members <= ceiling || with_pods() < ceiling as usize
}
