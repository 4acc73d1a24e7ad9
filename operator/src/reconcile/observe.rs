//! Gathers one server's facts, has the core move it on, and works out its status.

use std::net::SocketAddr;
use std::sync::Arc;

use spawngate_core::lifecycle::{Action, Cause, Facts, Game, Life, Phase, Timeouts};

use super::provision::{self, Obstacle, Order};
use crate::cluster::Key;
use crate::crd::{Drain, ServerGroupSpec, ServerStatus};
use crate::ping::Pinger;
use crate::pod::GAME_PORT;
use crate::state::{Member, Pod, State};
use crate::term::Term;
use crate::time::{self, seconds};

pub struct Observation {
    pub status: ServerStatus,
    pub action: Action,
    /// What happened on the way, each with its message.
    pub news: Vec<(Cause, String)>,
    pub pod: Option<Arc<Pod>>,
    /// What to create, if the action is to.
    pub order: Option<Order>,
}

/// `met` is an obstacle that the API server has just put in the way of its pod.
pub fn observe(term: &Arc<Term>, state: &mut State, key: &Key, server: &Member, met: Option<Obstacle>) -> Observation {
    let mut status = server.status.clone().unwrap_or_default();
    let before = status.life();
    let group = state.groups.get(&key.sibling(&server.parent)).cloned();
    let group = group.as_ref().and_then(|group| group.spec.as_ref().ok());
    let pod = state.pods.get(key).filter(|pod| pod.owner.as_ref() == Some(&server.uid)).cloned();
    let wants_pod = pod.is_none() && !before.had_pod && before.phase == Phase::Pending && !server.deleting;
    let order = wants_pod.then(|| met.map_or_else(|| provision::order(term, state, key, server), Err));
    let obstacle = order.as_ref().and_then(|order| order.as_ref().err());
    let pings = state.notes.get(key).and_then(|notes| notes.pings);
    let facts = Facts {
        created_at: server.created_at,
        deleting: server.deleting,
        pod: pod.as_ref().map(|pod| pod.facts),
        pings,
        needs_ping: pod.as_ref().is_some_and(|pod| pod.needs_ping),
        node_leaving: pod.as_ref().is_some_and(|pod| is_leaving(term, state, pod)),
        claim_binding: before.phase == Phase::Pending && is_claim_binding(state, key),
        obstacle: obstacle.map(|(cause, _)| *cause),
        timeouts: timeouts(term, group),
    };

    let (mut life, mut causes) = (before, Vec::new());
    let action = life.advance(&facts, time::now(), |_, cause| causes.push(cause));
    if causes.is_empty() && life.cause != before.cause && life.cause.is_warning() {
        causes.push(life.cause);
    }
    let describe = |cause: Cause| {
        let troubled =
            matches!(cause, Cause::PodPending | Cause::PodUnschedulable | Cause::GameFailed | Cause::StartupTimeout);
        let detail = obstacle
            .map(|(_, detail)| detail)
            .or(pod.as_ref().filter(|_| troubled).and_then(|pod| pod.trouble.as_ref()));
        detail
            .filter(|detail| !detail.is_empty())
            .map_or_else(|| cause.describe().to_owned(), |detail| format!("{}: {detail}", cause.describe()))
    };
    // What explained a failure may be gone by now.
    let kept = status.ready_condition().filter(|_| before.phase.has_ended()).map(|ready| ready.message.clone());
    status.set_life(&life, &kept.unwrap_or_else(|| describe(life.cause)));
    let news = causes.into_iter().map(|cause| (cause, describe(cause))).collect();

    let running = pod.as_deref().filter(|pod| pod.facts.game == Game::Running && !pod.facts.deleting);
    let ip = running.and_then(|pod| pod.ip);
    status.address = ip
        .filter(|_| matches!(life.phase, Phase::Ready | Phase::Draining))
        .map(|ip| SocketAddr::new(ip, GAME_PORT).to_string());
    // Until a new leader's first ping, the last count stands.
    status.players =
        running.filter(|_| life.was_ready).and_then(|_| pings.map_or(status.players, |pings| pings.players));
    status.slots = status.slots.or(group.map(|group| group.max_players));
    if let Some(pod) = &pod {
        (status.pod_uid, status.node) = (Some(pod.uid.clone()), pod.node.clone());
    }
    follow_up(term, state, key, server, running, &life, action);
    Observation { status, action, news, pod, order: order.and_then(Result::ok) }
}

/// Keeps in memory what the next look at this server, and at its group, will need.
fn follow_up(
    term: &Arc<Term>,
    state: &mut State,
    key: &Key,
    server: &Member,
    running: Option<&Pod>,
    life: &Life,
    action: Action,
) {
    let notes = state.notes.entry(key.clone()).or_default();
    notes.admitted = matches!(action, Action::CreatePod(_)) || notes.admitted && life.phase == Phase::Pending;
    let ip = running.filter(|pod| pod.facts.ready || life.was_ready).and_then(|pod| pod.ip);
    let eager = life.phase == Phase::Starting || life.drain_started_at.is_some();
    match (ip.filter(|_| life.phase != Phase::Terminating), &notes.pinger) {
        (Some(ip), None) => {
            notes.pinger = Some(Pinger::start(
                term,
                key,
                &server.uid,
                ip,
                eager || server.status.as_ref().is_none_or(|was| was.phase != Phase::Ready),
            ))
        }
        (Some(_), Some(pinger)) => pinger.set_eager(eager),
        (None, _) => (notes.pinger, notes.pings) = (None, None),
    }
    let group = key.sibling(&server.parent);
    if let Some(scales) =
        state.groups.get(&group).map(|group| group.spec.as_ref().is_ok_and(|spec| spec.scaling.is_some()))
    {
        let (failed_at, ready_at) = state.outcomes.entry(group.clone()).or_default();
        (*failed_at, *ready_at) = (life.failed_at.max(*failed_at), life.ready_since.max(*ready_at));
        if scales {
            state.wake_group(group);
        }
    }
}

fn timeouts(term: &Term, group: Option<&ServerGroupSpec>) -> Timeouts {
    Timeouts {
        startup: time::millis(term.replica.settings.startup_deadline),
        drain: seconds(group.map_or(Drain::default(), |group| group.drain).timeout_seconds),
        failed_retention: seconds(group.map_or(crate::crd::one_hour(), |group| group.failed_retention_seconds)),
        idle: group.and_then(|group| group.idle_timeout_seconds).map(seconds),
    }
}

pub fn is_leaving(term: &Term, state: &State, pod: &Pod) -> bool {
    let node = pod.node.as_ref().and_then(|node| state.nodes.get(&Key::new("", node)));
    node.is_some_and(|node| {
        node.cordoned || node.taints.iter().any(|taint| term.replica.settings.drain_taints.contains(taint))
    })
}

fn is_claim_binding(state: &State, server: &Key) -> bool {
    state.claims.get(&server.claim()).is_some_and(|claim| {
        let class = claim.class.as_ref().and_then(|class| state.classes.get(&Key::new("", class)));
        !claim.bound && !class.is_some_and(|class| class.waits_for_pod)
    })
}
