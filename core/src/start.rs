//! May this key start, under which name, and at what size?

use crate::admission::PodSize;
use crate::answer::{Accepted, Bounds, Refusal};
use crate::denial::Why;
use crate::fleet::{Claim, Occupancy, Server, State};
use crate::group::Group;
use crate::names::{ServerName, server_name};
use crate::objects::{Kind, Readable};
use crate::resources::{self, Sizing};
use crate::snapshot::Scope;
use crate::{Denial, Options, Quantity, Sizes, Snapshot};

/// An accepted start. Its warnings are put into words only by [`Start::answer`].
#[derive(Clone, Copy, Debug)]
pub struct Start<'a> {
    /// The server's name.
    pub name: ServerName,
    /// The key is up, and nothing starts.
    pub already_running: bool,
    /// What the member is stamped with, unless its group has no `memberResources`.
    pub resources: Option<Sizes<Quantity>>,
    sizing: Option<Sizing<'a>>,
    options: &'a Options<'a>,
}

impl Snapshot {
    /// Decides a start. It allocates nothing, and takes as long with any size of fleet.
    pub fn start<'a>(
        &'a self,
        namespace: Option<&'a str>,
        group_name: &'a str,
        key: &'a str,
        options: &'a Options<'a>,
    ) -> Result<Start<'a>, Denial<'a>> {
        let deny = |why| Denial::new(group_name, key, why);
        let name = server_name(group_name, key).map_err(|error| deny(Why::Name(error)))?;
        let (scope, group) = self.on_demand_group(namespace, group_name).map_err(deny)?;

        let (server, claim) = scope.server_and_claim(&name);
        if let Some(server) = server {
            let member = server.member.as_ref().map_err(|why| deny(Why::Unreadable(Kind::Server, why)))?;
            match server.state {
                _ if !server.is_member(group_name, key) => return Err(deny(Why::NameTaken(server))),
                State::Leaving | State::EndedAndHeld => return Err(deny(Why::MemberStopping)),
                State::Live => {
                    return Ok(Start { name, already_running: true, resources: member.stamp, sizing: None, options });
                }
                State::Ended => {}
            }
        }
        check_claim(claim, group_name, group).map_err(deny)?;
        let (sizing, resources) = size(scope, group, options).map_err(deny)?.unzip();
        check_ceiling(scope.occupancy(group_name), group.max_instances).map_err(deny)?;
        Ok(Start { name, already_running: false, resources, sizing, options })
    }

    /// The sizes that a start would get, whatever its key and the fleet.
    #[inline(never)]
    pub fn resolve(
        &self,
        namespace: Option<&str>,
        group: &str,
        options: &Options<'_>,
        explain: bool,
    ) -> Result<Accepted, Refusal> {
        let sized = self.on_demand_group(namespace, group).and_then(|(scope, group)| size(scope, group, options));
        let sized = sized.map_err(|why| Denial::new(group, "", why).refusal())?;
        Ok(sized.map(|(sizing, sizes)| sizing.answer(options, &sizes, explain)).unwrap_or_default())
    }

    /// For each option, the values that a start with the other `options` could give it.
    #[inline(never)]
    pub fn bounds(&self, namespace: Option<&str>, group: &str, options: &Options<'_>) -> Result<Bounds, Refusal> {
        let bounds = || {
            let (scope, group) = self.on_demand_group(namespace, group)?;
            let sizing = sizing(scope, group)?.ok_or(Why::NoMemberResources(options.first_set()))?;
            sizing.bounds(options).map_err(|fault| Why::Size(sizing, options, fault))
        };
        bounds().map(|bounds| Bounds { bounds }).map_err(|why| Denial::new(group, "", why).refusal())
    }
}

impl Start<'_> {
    /// What a new member's Server is stamped with, unless its group has no `memberResources`.
    pub fn stamp(&self) -> Option<PodSize> {
        self.sizing.zip(self.resources).map(|(sizing, sizes)| PodSize::new(&sizes, sizing.base))
    }

    /// The answer, with its warnings. With `explain`, it also says where each value came from.
    pub fn answer(&self, explain: bool) -> Accepted {
        let sized = match (self.sizing, &self.resources) {
            (Some(sizing), Some(sizes)) => sizing.answer(self.options, sizes, explain),
            _ if self.already_running => resources::running_answer(self.options, self.resources, explain),
            _ => Accepted::default(),
        };
        Accepted { name: Some(self.name), already_running: Some(self.already_running), ..sized }
    }
}

impl Server {
    pub(crate) fn is_member(&self, group: &str, key: &str) -> bool {
        self.group == group && self.member.as_ref().is_ok_and(|member| member.key == key)
    }
}

/// The claim, if there is one. It is never used unless its labels say that we made it for this group.
#[inline]
pub(crate) fn own_claim<'a>(claim: Option<&'a Readable<Claim>>, group: &str) -> Result<Option<Claim>, Why<'a>> {
    match claim {
        None => Ok(None),
        Some(Err(why)) => Err(Why::Unreadable(Kind::Claim, why)),
        Some(Ok(claim)) if claim.belongs_to(group) => Ok(Some(*claim)),
        Some(Ok(claim)) => Err(Why::ForeignClaim(*claim)),
    }
}

/// Whether a start can have its world, as far as the claim tells.
#[inline]
pub(crate) fn check_claim<'a>(claim: Option<&'a Readable<Claim>>, name: &str, group: &Group) -> Result<(), Why<'a>> {
    match own_claim(claim, name)? {
        Some(claim) if claim.deleting => Err(Why::WorldBeingDeleted),
        Some(_) if group.in_bucket => Err(Why::WorldOnClaim),
        _ => Ok(()),
    }
}

#[inline]
fn size<'a>(
    scope: Scope<'a>,
    group: &'a Group,
    options: &'a Options<'a>,
) -> Result<Option<(Sizing<'a>, Sizes<Quantity>)>, Why<'a>> {
    match (sizing(scope, group)?, options) {
        (Some(sizing), _) => match sizing.resolve(options) {
            Ok(sizes) => Ok(Some((sizing, sizes))),
            Err(fault) => Err(Why::Size(sizing, options, fault)),
        },
        (None, options) if options.first_set().is_some() => Err(Why::NoMemberResources(options.first_set())),
        (None, _) => group.heap_flags.contradiction(false).map_or(Ok(None), |flags| Err(Why::FlagsContradict(flags))),
    }
}

/// What a start is sized against, unless the group does not let it choose.
#[inline]
pub(crate) fn sizing<'a>(scope: Scope<'a>, group: &'a Group) -> Result<Option<Sizing<'a>>, Why<'a>> {
    let Some(member) = &group.member_resources else { return Ok(None) };
    let network = scope.network(&group.network).ok_or(Why::NetworkMissing(&group.network))?;
    let sizing = if let Some(own) = &group.resources {
        Sizing::of_group(own, member, &group.heap_flags)
    } else {
        let network = network.as_deref().map_err(|why| Why::UnreadableNetwork(&group.network, why))?;
        Sizing::of_network(&network.resources, member, &group.heap_flags)
    };
    if group.above_own_max || sizing.inherits_fixed_excess() {
        Err(Why::AlwaysAboveMax(sizing))
    } else {
        Ok(Some(sizing))
    }
}

#[inline]
fn check_ceiling<'a>(occupancy: Occupancy, max: u32) -> Result<(), Why<'a>> {
    if occupancy.live >= max {
        Err(Why::Full(occupancy, max))
    } else if occupancy.live + occupancy.leaving >= max {
        Err(Why::WaitingForSlot(occupancy, max))
    } else {
        Ok(())
    }
}
