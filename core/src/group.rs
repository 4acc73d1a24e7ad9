//! A ServerGroup and a Network, prepared once for many decisions.

use crate::access::ApiAccess;
use crate::json::Json;
use crate::jvm::HeapFlags;
use crate::objects::Readable;
use crate::resources::Excess;
use crate::spec::{GroupSpec, GroupType, MemberResources, NetworkSpec, Resources, read_spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Group {
    pub group_type: GroupType,
    pub network: String,
    pub max_instances: u32,
    pub resources: Option<Resources>,
    pub member_resources: Option<MemberResources>,
    /// The group's own resources are above its `max`, which refuses every start.
    pub above_own_max: bool,
    pub heap_flags: HeapFlags,
    pub api_access: Option<ApiAccess>,
    pub in_bucket: bool,
}

impl Group {
    #[inline(never)]
    pub fn new(spec: GroupSpec) -> Readable<Self> {
        if spec.group_type == GroupType::OnDemand && spec.max_instances.is_none() {
            return Err("spec.maxInstances is required for type OnDemand".into());
        }
        if spec.member_resources.as_ref().is_some_and(|member| member.max.memory.is_none()) {
            return Err("spec.memberResources.max.memory is required".into());
        }
        let bounded = spec.resources.as_ref().zip(spec.member_resources.as_ref());
        Ok(Self {
            above_own_max: bounded.is_some_and(|(own, member)| Excess::all(own, &member.max).next().is_some()),
            heap_flags: HeapFlags::read(&spec.env, spec.effective_image_kind()),
            group_type: spec.group_type,
            network: spec.network_ref.name,
            max_instances: spec.max_instances.unwrap_or(u32::MAX),
            api_access: spec.api_access,
            in_bucket: spec.in_bucket,
            resources: spec.resources,
            member_resources: spec.member_resources,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Network {
    pub resources: Resources,
}

impl Network {
    #[inline(never)]
    pub fn read(spec: Option<Json<'_>>) -> Readable<Self> {
        let spec: NetworkSpec = if spec.is_some() { read_spec(spec)? } else { NetworkSpec::default() };
        Ok(Self { resources: spec.defaults.and_then(|defaults| defaults.resources).unwrap_or_default() })
    }
}
