//! The stable identifiers in answers, one for each rule. `docs/rules.md` says when each applies.

#![expect(missing_docs, reason = "the manual has one row for each code, and a test holds it to that")]

use serde::{Deserialize, Serialize};

/// What the caller should do about an answer that is not `ok`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    /// Change the request or the group.
    Refused,
    /// Ask again.
    Unavailable,
    /// What the request names does not exist.
    NotFound,
    /// The request, or an object that it needs, could not be read.
    Invalid,
    /// The caller is too fast for the operator. Ask again.
    RateLimited,
}

impl Reason {
    /// Whether the same request can pass later.
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Unavailable | Self::RateLimited)
    }
}

/// The rule behind an answer that is not `ok`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    BadRequest,
    UnknownOption,
    PastLimit,
    NamespaceRequired,
    UnreadableObject,

    GroupNotFound,
    ServerNotFound,
    WorldNotFound,

    MemberStopping,
    WorldBeingDeleted,
    NetworkMissing,
    WaitingForSlot,

    KeyNotALabel,
    NameTooLong,
    NotOnDemand,
    NameTaken,
    ForeignClaim,
    ClaimWithoutKey,
    NotAMember,
    GroupFull,
    NoMemberResources,
    GroupAboveMax,
    NotAQuantity,
    Millibytes,
    NotPositive,
    ResourceNotInMax,
    HeapTooSmall,
    AboveMax,
    RequestAboveLimit,
    NoRoomForHeap,
    HeapWithoutLimit,
    XmsAboveHeap,
    HeapNotBelowLimit,

    WorldElsewhere,
    NoWorldSync,
    NoHistory,
    BucketUnavailable,
    WorldBusy,
    WorldUnreadable,
    RestoreOfDeletedWorld,
    MemberRunning,
    AlreadyCurrent,
    GenerationNotFound,

    PrivateServer,
    NotJoinableByGroup,
    PlayerNotFound,
    NotRegistered,
    NoFreeSlot,
    NotEphemeral,
    AlreadyRetiring,
    BackendsOnly,

    NotAMinigame,
    BadQueueId,
    BadPlayers,
    NoRoom,
    RoundsAtCeiling,
    GameNotAccepted,

    Unauthenticated,
    Forbidden,
    NotOwnKey,
    TooManyRequests,
    NoLeader,
    ClusterUnavailable,
    ClusterRefused,
}

impl Code {
    /// The reason that goes with this code.
    pub fn reason(self) -> Reason {
        match self {
            Self::BadRequest
            | Self::UnknownOption
            | Self::PastLimit
            | Self::NamespaceRequired
            | Self::UnreadableObject => Reason::Invalid,
            Self::GroupNotFound
            | Self::ServerNotFound
            | Self::WorldNotFound
            | Self::PlayerNotFound
            | Self::GenerationNotFound => Reason::NotFound,
            Self::MemberStopping
            | Self::WorldBeingDeleted
            | Self::NetworkMissing
            | Self::WaitingForSlot
            | Self::BucketUnavailable
            | Self::WorldBusy
            | Self::NotRegistered
            | Self::NoFreeSlot
            | Self::NoRoom
            | Self::RoundsAtCeiling
            | Self::NoLeader
            | Self::ClusterUnavailable => Reason::Unavailable,
            Self::TooManyRequests => Reason::RateLimited,
            _ => Reason::Refused,
        }
    }
}

/// What is legal but unwise about an accepted start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WarningCode {
    SmallHeap,
    LittleOutsideHeap,
    TinyMemoryRequest,
    HeapOverridden,
    MalformedJvmFlag,
    RunsWithOtherValues,
}
