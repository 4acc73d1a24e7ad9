//! Why a server stands where it does. Each is the reason of its Ready condition, and of an event.

use serde::{Deserialize, Serialize};

/// Why a server is in its phase, or is stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`describe` has a sentence for each")]
pub enum Cause {
    #[default]
    Accepted,
    GroupNotFound,
    GroupNotAccepted,
    BeyondCeiling,
    PodNameTerminating,
    PodNameConflict,
    ClaimDeleting,
    BucketUnavailable,
    ServerClaimRejected,
    ServerPodRejected,
    ServerRefused,

    PodPending,
    ClaimBinding,
    PodUnschedulable,
    PodRunning,
    ReadyGatePassed,
    ReadinessLost,

    Retired,
    DeletionRequested,
    Drained,
    DrainTimeout,
    PodLost,
    GameExited,
    GameFailed,
    StartupTimeout,
    PodNeverCreated,
    Flapping,
    RoundFinished,
    RoundTooLong,

    Idle,
    NodeDraining,
    RetentionOver,
    Superseded,
    ScaledDown,
    NeverPlaced,
    GaveWay,
    WorldTakenOver,
}

impl Cause {
    /// Whether waiting cannot remove this obstacle to a pod.
    pub fn is_final(self) -> bool {
        self == Self::ServerRefused
    }

    /// Whether an admin should look at it.
    pub fn is_warning(self) -> bool {
        matches!(
            self,
            Self::GroupNotFound
                | Self::GroupNotAccepted
                | Self::BeyondCeiling
                | Self::PodNameConflict
                | Self::ClaimDeleting
                | Self::BucketUnavailable
                | Self::ServerClaimRejected
                | Self::ServerPodRejected
                | Self::ServerRefused
                | Self::PodUnschedulable
                | Self::ReadinessLost
                | Self::DrainTimeout
                | Self::PodLost
                | Self::GameFailed
                | Self::StartupTimeout
                | Self::PodNeverCreated
                | Self::Flapping
                | Self::RoundTooLong
                | Self::NeverPlaced
                | Self::WorldTakenOver
        )
    }

    /// The cause in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Accepted => "its pod is being made",
            Self::GroupNotFound => "its group does not exist",
            Self::GroupNotAccepted => "its group cannot run",
            Self::BeyondCeiling => "its group has all the pods that its ceiling allows",
            Self::PodNameTerminating => "the last pod of this name is still going",
            Self::PodNameConflict => "a pod that is not ours has its name",
            Self::ClaimDeleting => "its world is being deleted",
            Self::BucketUnavailable => "the bucket may have its world, and cannot say so now",
            Self::ServerClaimRejected => "the API server did not take its claim",
            Self::ServerPodRejected => "the API server did not take its pod",
            Self::ServerRefused => "no start would have made this Server",
            Self::PodPending => "its pod is being placed and started",
            Self::ClaimBinding => "its claim is waiting for a volume",
            Self::PodUnschedulable => "no node has room for it",
            Self::PodRunning => "the game is loading",
            Self::ReadyGatePassed => "it takes players",
            Self::ReadinessLost => "the game stopped answering",
            Self::Retired => "it takes no new players, and goes once it is empty",
            Self::DeletionRequested => "it was stopped",
            Self::Drained => "nobody is on it any more",
            Self::DrainTimeout => "its players did not leave in time",
            Self::PodLost => "its pod was deleted",
            Self::GameExited => "the game exited with 0",
            Self::GameFailed => "the game failed",
            Self::StartupTimeout => "it was not ready by the startup deadline",
            Self::PodNeverCreated => "it never got a pod",
            Self::Flapping => "the game stopped answering three times",
            Self::RoundFinished => "its plugin said that the round is over",
            Self::RoundTooLong => "its round ran past its group's maxRoundSeconds",
            Self::NeverPlaced => "no node took its pod in time",
            Self::GaveWay => "a round needs the room that it was kept warm in",
            Self::WorldTakenOver => "another writer has taken its world over",
            Self::Idle => "nobody was on it for its group's idle timeout",
            Self::NodeDraining => "its node is leaving",
            Self::RetentionOver => "it was kept for as long as its group asks",
            Self::Superseded => "a newer failure is kept in its place",
            Self::ScaledDown => "its group no longer needs it",
        }
    }
}
