//! Why a decision was no, and the words for it.

use crate::answer::Refusal;
use crate::fleet::{Claim, Occupancy, Server};
use crate::jvm::Flag;
use crate::names::{self, CLAIM_SUFFIX, MAX_NAME_LENGTH, NameError};
use crate::objects::Kind;
use crate::resources::{Fault, Sizing};
use crate::spec::GroupType;
use crate::text::{Quoted, closest};
use crate::{Code, Field, Options, Snapshot};

/// A decision against a request. It holds only facts; [`Denial::refusal`] puts them into words.
#[derive(Clone, Copy, Debug)]
pub struct Denial<'a> {
    group: &'a str,
    key: &'a str,
    why: Why<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Why<'a> {
    Name(NameError),
    NamespaceRequired(Kind),
    GroupNotFound { snapshot: &'a Snapshot, namespace: Option<&'a str> },
    Unreadable(Kind, &'a str),
    UnreadableNetwork(&'a str, &'a str),
    NotOnDemand(GroupType),
    MemberStopping,
    NameTaken(&'a Server),
    ForeignClaim(Claim),
    ClaimWithoutKey,
    WorldBeingDeleted,
    WorldOnClaim,
    WorldNotFound,
    NetworkMissing(&'a str),
    NoMemberResources(Option<Field>),
    AlwaysAboveMax(Sizing<'a>),
    FlagsContradict((&'a Flag, &'a Flag)),
    Size(Sizing<'a>, &'a Options<'a>, Fault),
    Full(Occupancy, u32),
    WaitingForSlot(Occupancy, u32),
}

impl<'a> Denial<'a> {
    #[inline]
    pub(crate) fn new(group: &'a str, key: &'a str, why: Why<'a>) -> Self {
        Self { group, key, why }
    }

    /// The answer: the field, the numbers, and the nearest value that would pass.
    pub fn refusal(&self) -> Refusal {
        let guess = match self.why {
            Why::Size(sizing, options, fault) => return sizing.refusal(options, fault),
            Why::Name(_) => names::meant_key(self.group, self.key).filter(|meant| meant != self.key),
            Why::GroupNotFound { snapshot, namespace } => {
                closest(self.group, &mut snapshot.group_names(namespace).filter(|name| names::is_dns_subdomain(name)))
                    .map(str::to_owned)
            }
            _ => return self.refusal_without_guess(),
        };
        self.refusal_without_guess().suggesting(guess)
    }

    /// The same, without a guess at which key or group was meant.
    #[expect(clippy::too_many_lines, reason = "a table, with one sentence for each case")]
    #[inline(never)]
    pub(crate) fn refusal_without_guess(&self) -> Refusal {
        let (group, key) = (Quoted(self.group), Quoted(self.key));
        // Past the check of the name, these hold nothing but a DNS name's characters.
        let server = || [self.group, "-", self.key].concat();
        let claim = || server() + CLAIM_SUFFIX;
        let (code, field, message) = match self.why {
            Why::Size(sizing, options, fault) => return sizing.refusal(options, fault),
            Why::AlwaysAboveMax(sizing) => return sizing.excess_refusal(),
            Why::FlagsContradict((floor, max)) => return flags_contradict(floor, max),
            Why::NamespaceRequired(kind) => return namespace_required(kind, self.group),
            Why::UnreadableNetwork(name, why) => return unreadable(Kind::Network, name, why),
            Why::Unreadable(kind @ Kind::Server, why) => return unreadable(kind, &server(), why),
            Why::Unreadable(kind @ Kind::Claim, why) => return unreadable(kind, &claim(), why),
            Why::Unreadable(kind, why) => return unreadable(kind, self.group, why),
            Why::Name(NameError::KeyNotALabel) => (
                Code::KeyNotALabel,
                "key",
                format!("key {key} is not a DNS label: 1 to 63 of a-z, 0-9 and -, with no - at either end"),
            ),
            Why::Name(NameError::TooLong) => (
                Code::NameTooLong,
                "key",
                format!(
                    "key {key} has {} characters, and group {group} leaves it {} of the {MAX_NAME_LENGTH} in a server's name",
                    self.key.len(),
                    names::longest_key(self.group),
                ),
            ),
            Why::GroupNotFound { namespace: None, .. } => {
                (Code::GroupNotFound, "group", format!("there is no group {group}"))
            }
            Why::GroupNotFound { namespace: Some(namespace), .. } => {
                (Code::GroupNotFound, "group", format!("there is no group {group} in namespace {}", Quoted(namespace)))
            }
            Why::NotOnDemand(group_type) => (
                Code::NotOnDemand,
                "group",
                format!("group {group} is {}: only an OnDemand group has servers by key", group_type.name()),
            ),
            Why::MemberStopping => {
                (Code::MemberStopping, "key", format!("server {} of key {key} is still stopping; ask again", server()))
            }
            Why::NameTaken(holder) => (
                Code::NameTaken,
                "key",
                format!(
                    "key {key} gives the name {}, which another server of group {} has",
                    server(),
                    Quoted(&holder.group)
                ),
            ),
            Why::ForeignClaim(found) => {
                let claim = claim();
                let owner = match found.group_length.and_then(|length| claim.get(..length)) {
                    Some(owner) => format!("is a world of group {}", Quoted(owner)),
                    None => format!("lacks the labels of a world that the operator made for it in group {group}"),
                };
                (Code::ForeignClaim, "key", format!("key {key} gives the claim {claim}, which {owner}"))
            }
            Why::ClaimWithoutKey => (
                Code::ClaimWithoutKey,
                "key",
                format!("claim {} has no {} label, so only an admin can delete it", claim(), names::KEY_LABEL),
            ),
            Why::WorldBeingDeleted => {
                (Code::WorldBeingDeleted, "key", format!("the world of key {key} is still being deleted; ask again"))
            }
            Why::WorldOnClaim => (
                Code::WorldElsewhere,
                "key",
                format!(
                    "key {key} has its world on the claim {}, and its group now uses a bucket; an admin must move it",
                    claim()
                ),
            ),
            Why::WorldNotFound => {
                (Code::WorldNotFound, "key", format!("key {key} has neither a server nor a world in group {group}"))
            }
            Why::NetworkMissing(network) => (
                Code::NetworkMissing,
                "spec.networkRef",
                format!(
                    "group {group} names the Network {} in spec.networkRef, which does not exist yet",
                    Quoted(network)
                ),
            ),
            Why::NoMemberResources(field) => (
                Code::NoMemberResources,
                field.map_or("group", Field::name),
                format!(
                    "group {group} has no spec.memberResources, so a start cannot set {}",
                    field.map_or("its size", Field::name)
                ),
            ),
            Why::Full(Occupancy { live, .. }, max) => (
                Code::GroupFull,
                "spec.maxInstances",
                format!(
                    "group {group} is {}: {live} running, and spec.maxInstances is {max}",
                    if max == 0 { "closed" } else { "full" }
                ),
            ),
            Why::WaitingForSlot(Occupancy { live, leaving }, max) => (
                Code::WaitingForSlot,
                "spec.maxInstances",
                format!(
                    "group {group} is full for now: {live} running, {leaving} stopping, and spec.maxInstances is {max}; ask again"
                ),
            ),
        };
        Refusal::new(code, message).at(field)
    }
}

pub(crate) fn namespace_required(kind: Kind, name: &str) -> Refusal {
    let what = match kind {
        Kind::Server => "server",
        Kind::Network => "the Network of group",
        Kind::Group | Kind::Claim => "group",
    };
    let message =
        format!("{what} {} stands in several namespaces, so the request must give its namespace", Quoted(name));
    Refusal::new(Code::NamespaceRequired, message).at("namespace")
}

pub(crate) fn unreadable(kind: Kind, name: &str, why: &str) -> Refusal {
    Refusal::new(Code::UnreadableObject, format!("{} {} cannot be read: {why}", kind.name(), Quoted(name)))
        .at("objects")
}

pub(crate) fn flags_contradict(floor: &Flag, max: &Flag) -> Refusal {
    Refusal::new(Code::XmsAboveHeap, format!("{floor} is above {max}, so the JVM cannot start")).at("spec.env")
}
