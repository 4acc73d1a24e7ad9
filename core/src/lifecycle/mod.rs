//! The life of a Server, of whatever kind: from what is seen now, where it stands and what must be done.

mod backoff;
mod cause;
mod scaling;

use serde::{Deserialize, Serialize};

pub use backoff::{Health, Streak, superseded_failures};
pub use cause::Cause;
pub use scaling::{Plan, Replica, Scaling};

/// A time since the Unix epoch, or a duration, in milliseconds.
pub type Millis = i64;

/// Where a server is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[expect(missing_docs, reason = "a doc on a variant would turn the schema's enum into a oneOf")]
pub enum Phase {
    #[default]
    Pending,
    Starting,
    Ready,
    Draining,
    Terminating,
    Finished,
    Failed,
}

impl Phase {
    /// Whether its run is over. It then no longer counts against a ceiling.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Failed)
    }

    /// Whether it is up, or on its way up.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Starting | Self::Ready)
    }
}

/// A server that loses readiness this often, each time within [`STEADY`] of gaining it, has failed.
const MOST_READINESS_LOSSES: u32 = 3;
const STEADY: Millis = 10 * 60 * 1000;
/// A Ready server may miss this many pings in a row, as in a long garbage collection.
const FORGIVEN_PINGS: u32 = 2;

/// What is remembered of a server, in its status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Life {
    /// Where it stands.
    pub phase: Phase,
    /// Why.
    pub cause: Cause,
    /// It has had a pod, and never gets another.
    pub had_pod: bool,
    /// It has been Ready, so players may be on it.
    pub was_ready: bool,
    /// How often in a row it stopped being Ready.
    pub readiness_losses: u32,
    /// When its pod was made, or it last became Starting.
    pub started_at: Option<Millis>,
    /// When it last became Ready.
    pub ready_since: Option<Millis>,
    /// Since when its players are being moved off.
    pub drain_started_at: Option<Millis>,
    /// When it failed.
    pub failed_at: Option<Millis>,
    /// Since when the scheduler has found no node for it.
    pub unschedulable_since: Option<Millis>,
}

/// What is seen of a server now.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// When its Server was made.
    pub created_at: Millis,
    /// Its Server has a deletion timestamp.
    pub deleting: bool,
    /// Its pod, if that exists.
    pub pod: Option<Pod>,
    /// The pings so far, unless there has been none.
    pub pings: Option<Pings>,
    /// Whether it is Ready only while it answers pings.
    pub needs_ping: bool,
    /// Its node is cordoned or about to go.
    pub node_leaving: bool,
    /// Its claim waits for a volume, whatever the scheduler does.
    pub claim_binding: bool,
    /// Why it may not have a pod.
    pub obstacle: Option<Cause>,
    /// Its group's timeouts.
    pub timeouts: Timeouts,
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

/// What the server-list pings have shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pings {
    /// When the last one was sent.
    pub sent_at: Millis,
    /// How many in a row went unanswered.
    pub missed: u32,
    /// What the last one said, if it was answered with a count.
    pub players: Option<u32>,
    /// Since when every one has said 0.
    pub empty_since: Option<Millis>,
}

impl Pings {
    /// Adds a ping that was answered, with or without a count. No count is not the same as nobody.
    #[must_use]
    pub fn answered(self, sent_at: Millis, players: Option<u32>) -> Self {
        let empty_since = (players == Some(0)).then(|| self.empty_since.unwrap_or(sent_at));
        Self { sent_at, missed: 0, players, empty_since }
    }

    /// Adds a ping that was not answered.
    #[must_use]
    pub fn unanswered(self, sent_at: Millis) -> Self {
        Self { sent_at, missed: self.missed.saturating_add(1), players: None, empty_since: None }
    }

    /// For how long it has been seen empty.
    pub fn empty_for(self) -> Option<Millis> {
        self.empty_since.map(|since| self.sent_at - since)
    }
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
    /// For a player to join an empty server.
    pub idle: Option<Millis>,
}

/// What must be done for a server, once its [`Life`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Nothing until a fact changes, or until this time.
    Wait(Option<Millis>),
    /// Make its claim and its pod, and if that fails, try again up to this time.
    CreatePod(Millis),
    /// Delete its pod.
    DeletePod,
    /// Delete its Server, for this cause.
    Stop(Cause),
    /// Remove its finalizer: nothing of it is left.
    Release,
}

impl Life {
    /// Moves on as far as `facts` allow. `entered` hears of each phase on the way.
    pub fn advance(&mut self, facts: &Facts, now: Millis, mut entered: impl FnMut(Phase, Cause)) -> Action {
        if facts.pod.is_some() && !self.had_pod {
            (self.had_pod, self.started_at) = (true, Some(now));
        }
        loop {
            match self.step(facts, now) {
                Next::Do(action) => return action,
                Next::Enter(phase, cause) => {
                    self.enter(phase, cause, now);
                    entered(phase, cause);
                }
            }
        }
    }

    fn enter(&mut self, phase: Phase, cause: Cause, now: Millis) {
        (self.phase, self.cause, self.unschedulable_since) = (phase, cause, None);
        match phase {
            Phase::Starting => self.started_at = Some(now),
            Phase::Ready => (self.ready_since, self.was_ready) = (Some(now), true),
            Phase::Draining => self.drain_started_at = Some(now),
            Phase::Failed => self.failed_at = Some(now),
            Phase::Pending | Phase::Terminating | Phase::Finished => {}
        }
    }

    fn step(&mut self, facts: &Facts, now: Millis) -> Next {
        let pod = facts.pod.filter(|pod| !pod.deleting);
        match (self.phase, pod) {
            (Phase::Failed, _) if !facts.deleting => Next::Do(self.kept_for_diagnosis(facts, now)),
            (Phase::Draining | Phase::Terminating | Phase::Finished, _) if !facts.deleting => {
                Next::Do(Action::Stop(self.cause))
            }
            // It keeps its phase while it goes, or it would count against the ceiling again.
            (Phase::Failed, _) if self.may_have_players(facts) => {
                let since = *self.drain_started_at.get_or_insert(now);
                Next::Do(until(since + facts.timeouts.drain, now).unwrap_or(Action::DeletePod))
            }
            (Phase::Terminating | Phase::Finished | Phase::Failed, Some(_)) => Next::Do(Action::DeletePod),
            (Phase::Terminating | Phase::Finished | Phase::Failed, None) => {
                Next::Do(if facts.pod.is_some() { Action::Wait(None) } else { Action::Release })
            }
            (_, None) if self.had_pod => Next::Enter(Phase::Terminating, Cause::PodLost),
            (Phase::Draining, _) => self.drain(facts, now),
            _ if facts.deleting && self.was_ready => Next::Enter(Phase::Draining, Cause::DeletionRequested),
            _ if facts.deleting => Next::Enter(Phase::Terminating, Cause::DeletionRequested),
            (_, None) => self.await_pod(facts, now),
            (_, Some(pod)) => self.run(pod, facts, now),
        }
    }

    fn await_pod(&mut self, facts: &Facts, now: Millis) -> Next {
        // The key's last pod may need all of its drain and its grace to go.
        let deadline = facts.created_at + facts.timeouts.drain + facts.timeouts.startup;
        self.cause = facts.obstacle.unwrap_or(Cause::Accepted);
        match facts.obstacle {
            Some(obstacle) if obstacle.is_final() => Next::Enter(Phase::Failed, obstacle),
            _ if now >= deadline => Next::Enter(Phase::Failed, Cause::PodNeverCreated),
            Some(_) => Next::Do(Action::Wait(Some(deadline.min(now + 2000)))),
            None => Next::Do(Action::CreatePod(deadline)),
        }
    }

    fn run(&mut self, pod: Pod, facts: &Facts, now: Millis) -> Next {
        let missed = facts.pings.map(|pings| pings.missed);
        match (self.phase, pod.game) {
            (_, Game::Exited(Some(0))) => Next::Enter(Phase::Finished, Cause::GameExited),
            (_, Game::Exited(_)) => Next::Enter(Phase::Failed, Cause::GameFailed),
            _ if facts.node_leaving => Next::Do(Action::Stop(Cause::NodeDraining)),
            (Phase::Pending, Game::Running) => Next::Enter(Phase::Starting, Cause::PodRunning),
            (Phase::Pending, Game::Waiting) => {
                let unschedulable = pod.unschedulable && !facts.claim_binding;
                self.unschedulable_since = unschedulable.then(|| self.unschedulable_since.unwrap_or(now));
                self.cause = match (unschedulable, facts.claim_binding) {
                    (true, _) => Cause::PodUnschedulable,
                    (false, true) => Cause::ClaimBinding,
                    (false, false) => Cause::PodPending,
                };
                self.await_startup(facts, now)
            }
            (Phase::Ready, _) if !pod.ready || facts.needs_ping && missed > Some(FORGIVEN_PINGS) => {
                let steady = self.ready_since.is_some_and(|since| now - since >= STEADY);
                self.readiness_losses = if steady { 1 } else { self.readiness_losses.saturating_add(1) };
                if self.readiness_losses < MOST_READINESS_LOSSES {
                    Next::Enter(Phase::Starting, Cause::ReadinessLost)
                } else {
                    Next::Enter(Phase::Failed, Cause::Flapping)
                }
            }
            (Phase::Ready, _) => {
                let empty_for = facts.pings.and_then(Pings::empty_for);
                let idle = facts.timeouts.idle.is_some_and(|idle| empty_for >= Some(idle));
                Next::Do(if idle { Action::Stop(Cause::Idle) } else { Action::Wait(None) })
            }
            _ if pod.ready && (!facts.needs_ping || missed == Some(0)) => {
                Next::Enter(Phase::Ready, Cause::ReadyGatePassed)
            }
            // The deadline may have passed while no operator ran, so the server gets one ping first.
            _ if pod.ready && missed.is_none() => Next::Do(Action::Wait(Some(now + facts.timeouts.startup))),
            _ => self.await_startup(facts, now),
        }
    }

    fn await_startup(&self, facts: &Facts, now: Millis) -> Next {
        let deadline = self.started_at.unwrap_or(facts.created_at) + facts.timeouts.startup;
        until(deadline, now).map_or(Next::Enter(Phase::Failed, Cause::StartupTimeout), Next::Do)
    }

    fn drain(&self, facts: &Facts, now: Millis) -> Next {
        let since = self.drain_started_at.unwrap_or(facts.created_at);
        // A player may have joined since an earlier ping.
        let seen_empty = facts.pings.is_some_and(|pings| pings.sent_at > since && pings.players == Some(0));
        if seen_empty || facts.pod.is_none_or(|pod| pod.game != Game::Running) {
            return Next::Enter(Phase::Terminating, Cause::Drained);
        }
        until(since + facts.timeouts.drain, now).map_or(Next::Enter(Phase::Terminating, Cause::DrainTimeout), Next::Do)
    }

    /// A pod that ended stays for its logs. One that still runs holds the world, and stays only for its players.
    fn kept_for_diagnosis(&self, facts: &Facts, now: Millis) -> Action {
        let failed_at = self.failed_at.unwrap_or(facts.created_at);
        let Some(wait) = until(failed_at + facts.timeouts.failed_retention, now) else {
            return Action::Stop(Cause::RetentionOver);
        };
        match facts.pod {
            Some(Pod { game: Game::Exited(_), .. } | Pod { deleting: true, .. }) | None => wait,
            Some(_) if !self.may_have_players(facts) => Action::DeletePod,
            Some(_) if facts.pings.is_none_or(|pings| pings.players.is_some()) => wait,
            Some(_) => until(failed_at + facts.timeouts.drain, now).unwrap_or(Action::DeletePod),
        }
    }

    fn may_have_players(&self, facts: &Facts) -> bool {
        let running = facts.pod.is_some_and(|pod| pod.game == Game::Running && !pod.deleting);
        running && self.was_ready && facts.pings.is_none_or(|pings| pings.players != Some(0))
    }
}

enum Next {
    Enter(Phase, Cause),
    Do(Action),
}

fn until(deadline: Millis, now: Millis) -> Option<Action> {
    (now < deadline).then_some(Action::Wait(Some(deadline)))
}
