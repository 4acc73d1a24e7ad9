//! The life of a Server, of whatever kind: from what is seen now, where it stands and what must be done.

mod backoff;
mod cause;
mod facts;
mod scaling;
mod witness;

use serde::{Deserialize, Serialize};

pub use backoff::{Health, Streak, superseded_failures};
pub use cause::Cause;
pub use facts::{Claim, Facts, Game, Pod, Timeouts};
pub use scaling::{Plan, Replica, Scaling};
pub use witness::{Agent, Counts};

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
    Retiring,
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

    /// Whether its pod stays only for the last upload, given that it has a sidecar that still runs.
    pub fn is_uploading(self, has_uploader: bool) -> bool {
        has_uploader && (self.has_ended() || self == Self::Terminating)
    }

    /// Whether it is up, or on its way up.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Starting | Self::Ready)
    }
}

/// A server that loses readiness this often, each time within [`STEADY`] of gaining it, has failed.
const MOST_READINESS_LOSSES: u32 = 3;
const STEADY: Millis = 10 * 60 * 1000;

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
    /// Since when it takes no new players.
    pub retiring_since: Option<Millis>,
    /// Since when its players are being moved off.
    pub drain_started_at: Option<Millis>,
    /// When it failed.
    pub failed_at: Option<Millis>,
    /// When it finished.
    pub finished_at: Option<Millis>,
    /// Since when the scheduler has found no node for it.
    pub unschedulable_since: Option<Millis>,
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

    /// Whether the proxies are to move its players off.
    pub fn is_draining(&self) -> bool {
        self.drain_started_at.is_some() && self.phase != Phase::Terminating
    }

    /// The same, unless it has ended and its last count was 0: that one's drain is over.
    pub fn has_players_to_move(&self, players: Option<u32>) -> bool {
        self.phase == Phase::Draining || self.is_draining() && players != Some(0)
    }

    /// Whether an eviction could throw a player out. `was` stands until a new leader has a count.
    pub fn is_occupied(&self, facts: &Facts, was: bool) -> bool {
        self.may_have_players(facts) && (was || facts.counts.is_some())
    }

    /// Whether a ping could show sooner than its agent's next report that nobody is left.
    pub fn awaits_emptiness(&self, facts: &Facts) -> bool {
        (self.is_draining() || self.phase == Phase::Retiring)
            && facts.proxied_at.is_none()
            && facts.counts.is_some_and(|counts| counts.players == Some(0))
    }

    fn enter(&mut self, phase: Phase, cause: Cause, now: Millis) {
        (self.phase, self.cause, self.unschedulable_since) = (phase, cause, None);
        match phase {
            Phase::Starting => self.started_at = Some(now),
            Phase::Ready => (self.ready_since, self.was_ready, self.retiring_since) = (Some(now), true, None),
            Phase::Retiring => self.retiring_since = Some(now),
            Phase::Draining => self.drain_started_at = Some(now),
            Phase::Failed => self.failed_at = Some(now),
            Phase::Finished => self.finished_at = Some(now),
            Phase::Pending | Phase::Terminating => {}
        }
    }

    fn step(&mut self, facts: &Facts, now: Millis) -> Next {
        let pod = facts.pod.filter(|pod| !pod.deleting);
        match (self.phase, pod) {
            (Phase::Finished | Phase::Failed, _) if !facts.deleting && facts.round_since.is_some() => {
                Next::Do(self.kept_for_repeats(facts, now))
            }
            (Phase::Failed, _) if !facts.deleting => Next::Do(self.kept_for_diagnosis(facts, now)),
            (Phase::Draining | Phase::Terminating | Phase::Finished, _) if !facts.deleting => {
                Next::Do(Action::Stop(self.cause))
            }
            // It keeps its phase while it goes, or it would count against the ceiling again.
            (Phase::Failed | Phase::Finished, _) if self.may_have_players(facts) => {
                Next::Do(self.clear_out(facts, now))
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
        let round_end = facts.round_since.zip(facts.timeouts.round).map(|(since, longest)| since + longest);
        let next = match (self.phase, pod.game) {
            (_, Game::Exited(Some(0))) => Next::Enter(Phase::Finished, Cause::GameExited),
            (_, Game::Exited(_)) if facts.round_ended() => Next::Enter(Phase::Finished, Cause::RoundFinished),
            (_, Game::Exited(_)) => Next::Enter(Phase::Failed, Cause::GameFailed),
            _ if round_end.is_some_and(|end| now >= end) => Next::Enter(Phase::Failed, Cause::RoundTooLong),
            _ if facts.fenced => Next::Do(Action::Stop(Cause::WorldTakenOver)),
            _ if facts.node_leaving => Next::Do(Action::Stop(Cause::NodeDraining)),
            (Phase::Ready, _) => self.serve(pod, facts, now),
            (Phase::Retiring, _) => self.retire(pod, facts, now),
            _ if facts.retire => Next::Do(Action::Stop(Cause::Retired)),
            (Phase::Pending, Game::Running) => Next::Enter(Phase::Starting, Cause::PodRunning),
            (Phase::Pending, Game::Waiting) => self.await_node(pod, facts, now),
            _ if pod.ready && facts.says_ready(now) => Next::Enter(Phase::Ready, Cause::ReadyGatePassed),
            // The deadline may have passed while no operator ran, so the server gets one hearing first.
            _ if pod.ready && facts.is_unheard(now) => Next::Do(Action::Wait(Some(now + 1000))),
            _ => self.await_startup(facts, now),
        };
        next.no_later_than(round_end)
    }

    fn await_node(&mut self, pod: Pod, facts: &Facts, now: Millis) -> Next {
        // Such a claim keeps the pod from every node, however much room there is.
        let claim_binding = facts.claim.is_some_and(|claim| !claim.bound && !claim.waits_for_pod);
        let unschedulable = pod.unschedulable && !claim_binding;
        self.unschedulable_since = unschedulable.then(|| self.unschedulable_since.unwrap_or(now));
        self.cause = match (unschedulable, claim_binding) {
            (true, _) => Cause::PodUnschedulable,
            (false, true) => Cause::ClaimBinding,
            (false, false) => Cause::PodPending,
        };
        match self.unschedulable_since.zip(facts.timeouts.placement).map(|(since, longest)| since + longest) {
            Some(deadline) if now >= deadline => Next::Do(Action::Stop(Cause::NeverPlaced)),
            deadline => self.await_startup(facts, now).no_later_than(deadline),
        }
    }

    fn serve(&mut self, pod: Pod, facts: &Facts, now: Millis) -> Next {
        if pod.ready && !facts.is_silent(now) {
            let empty_for = facts.counts.and_then(Counts::empty_for);
            return match facts.timeouts.idle {
                _ if facts.retire => Next::Enter(Phase::Retiring, Cause::Retired),
                Some(idle) if empty_for >= Some(idle) => Next::Do(Action::Stop(Cause::Idle)),
                _ => Next::Do(Action::Wait(None)),
            };
        }
        if facts.round_ended() {
            return Next::Enter(Phase::Finished, Cause::RoundFinished);
        }
        let steady = self.ready_since.is_some_and(|since| now - since >= STEADY);
        self.readiness_losses = if steady { 1 } else { self.readiness_losses.saturating_add(1) };
        if self.readiness_losses < MOST_READINESS_LOSSES {
            Next::Enter(Phase::Starting, Cause::ReadinessLost)
        } else {
            Next::Enter(Phase::Failed, Cause::Flapping)
        }
    }

    fn retire(&self, pod: Pod, facts: &Facts, now: Millis) -> Next {
        if !facts.retire {
            Next::Enter(Phase::Ready, Cause::ReadyGatePassed)
        } else if facts.seen_empty_after(self.retiring_since.unwrap_or(facts.created_at)) {
            Next::Enter(Phase::Terminating, Cause::Drained)
        } else if !pod.ready || facts.is_silent(now) {
            // Nothing would ever say that it is empty.
            Next::Do(Action::Stop(Cause::ReadinessLost))
        } else {
            Next::Do(Action::Wait(None))
        }
    }

    fn await_startup(&self, facts: &Facts, now: Millis) -> Next {
        let deadline = self.started_at.unwrap_or(facts.created_at) + facts.timeouts.startup;
        until(deadline, now).map_or(Next::Enter(Phase::Failed, Cause::StartupTimeout), Next::Do)
    }

    fn drain(&self, facts: &Facts, now: Millis) -> Next {
        let since = self.drain_started_at.unwrap_or(facts.created_at);
        if facts.seen_empty_after(since) || facts.pod.is_none_or(|pod| pod.game != Game::Running) {
            return Next::Enter(Phase::Terminating, Cause::Drained);
        }
        until(since + facts.timeouts.drain, now).map_or(Next::Enter(Phase::Terminating, Cause::DrainTimeout), Next::Do)
    }

    /// Moves the players off a server that has ended, and then lets its pod go.
    fn clear_out(&mut self, facts: &Facts, now: Millis) -> Action {
        let since = *self.drain_started_at.get_or_insert(now);
        until(since + facts.timeouts.drain, now).unwrap_or(Action::DeletePod)
    }

    /// A round's pod goes at once. Its Server stays, so that a late repeat of its start finds it.
    fn kept_for_repeats(&mut self, facts: &Facts, now: Millis) -> Action {
        let ended_at = self.failed_at.or(self.finished_at).unwrap_or(facts.created_at);
        match facts.pod {
            _ if self.may_have_players(facts) => self.clear_out(facts, now),
            Some(Pod { deleting: false, .. }) => Action::DeletePod,
            _ => until(ended_at + facts.timeouts.round_retention, now).unwrap_or(Action::Stop(Cause::RetentionOver)),
        }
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
            Some(_) if facts.counts.is_none_or(|counts| counts.players.is_some()) => wait,
            Some(_) => until(failed_at + facts.timeouts.drain, now).unwrap_or(Action::DeletePod),
        }
    }

    fn may_have_players(&self, facts: &Facts) -> bool {
        let running = facts.pod.is_some_and(|pod| pod.game == Game::Running && !pod.deleting);
        running && self.was_ready && facts.counts.is_none_or(|counts| counts.players != Some(0))
    }
}

enum Next {
    Enter(Phase, Cause),
    Do(Action),
}

impl Next {
    fn no_later_than(self, time: Option<Millis>) -> Self {
        match self {
            Self::Do(Action::Wait(own)) => Self::Do(Action::Wait(own.into_iter().chain(time).min())),
            next => next,
        }
    }
}

fn until(deadline: Millis, now: Millis) -> Option<Action> {
    (now < deadline).then_some(Action::Wait(Some(deadline)))
}
