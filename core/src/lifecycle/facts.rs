//! What is seen of a server now.

use super::{Agent, Cause, Counts, Millis};

/// What is seen of a server now.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// When its Server was made.
    pub created_at: Millis,
    /// Its Server has a deletion timestamp.
    pub deleting: bool,
    /// It was told to take no new players, and to go once it is empty.
    pub retire: bool,
    /// When it was given its round, if it has one.
    pub round_since: Option<Millis>,
    /// Its pod, if that exists.
    pub pod: Option<Pod>,
    /// Its agent, if its image has one. Otherwise pings speak for it.
    pub agent: Option<Agent>,
    /// Its player counts so far, unless there has been none.
    pub counts: Option<Counts>,
    /// When a proxy last said that it has players there, unless that proxy has since said otherwise.
    pub proxied_at: Option<Millis>,
    /// Its node is cordoned or about to go.
    pub node_leaving: bool,
    /// Another writer has taken its world in the bucket, so nothing that is played there can be saved.
    pub fenced: bool,
    /// Its claim, if that exists.
    pub claim: Option<Claim>,
    /// Why it may not have a pod.
    pub obstacle: Option<Cause>,
    /// Its group's timeouts.
    pub timeouts: Timeouts,
}

/// What is seen of a claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    /// It has its volume.
    pub bound: bool,
    /// Its storage class makes the volume only once a pod has a node.
    pub waits_for_pod: bool,
}

/// What is seen of a pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pod {
    /// The game's container.
    pub game: Game,
    /// The pod's Ready condition.
    pub ready: bool,
    /// The scheduler has looked, and found no node.
    pub unschedulable: bool,
    /// It has a deletion timestamp.
    pub deleting: bool,
}

/// The game's container. The pod's phase says less: a sidecar can hold it at Running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Game {
    /// It has not started.
    #[default]
    Waiting,
    /// It runs.
    Running,
    /// It ended, with this exit code unless the pod failed around it.
    Exited(Option<i32>),
}

/// How long each wait lasts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timeouts {
    /// For a pod to run, and again for it to become Ready.
    pub startup: Millis,
    /// For players to leave.
    pub drain: Millis,
    /// For a Failed server to be looked at.
    pub failed_retention: Millis,
    /// For a late repeat of a round that has ended.
    pub round_retention: Millis,
    /// For a player to join an empty server.
    pub idle: Option<Millis>,
    /// For a round to end.
    pub round: Option<Millis>,
    /// For the node that a pod was steered to.
    pub placement: Option<Millis>,
}
