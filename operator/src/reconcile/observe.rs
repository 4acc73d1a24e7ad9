//! Gathers one server's facts, has the core move it on, and works out its status.

use std::net::SocketAddr;
use std::sync::Arc;

use spawngate_core::jvm::heap_mismatch;
use spawngate_core::lifecycle::{Action, Agent, Cause, Claim, Facts, Game, Life, Millis, Phase, Timeouts};
use spawngate_core::minigame::FINISHED_RETENTION_SECONDS;
use spawngate_core::spec::GroupType;
use spawngate_core::text::word;

use super::provision::{self, Obstacle, Order};
use crate::cluster::Key;
use crate::crd::{Drain, ServerGroupSpec, ServerStatus};
use crate::ping::Pinger;
use crate::pod::GAME_PORT;
use crate::queue::Task;
use crate::state::{Member, Pod, State};
use crate::term::Term;
use crate::time::{self, seconds};

pub struct Observation {
    pub status: ServerStatus,
    pub action: Action,
    /// What happened on the way: each event's reason, whether it is a warning, and its message.
    pub news: Vec<(String, bool, String)>,
    /// Whether its group's disruption budget should hold its pod.
    pub occupied: bool,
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
    let now = time::now();
    let agent = pod.as_ref().filter(|pod| !pod.needs_ping).map(|_| hear_agent(term, state, key, now));
    let counts = state.notes.get(key).and_then(|notes| notes.counts);
    let facts = Facts {
        created_at: server.created_at,
        deleting: server.deleting,
        pod: pod.as_ref().map(|pod| pod.facts),
        retire: server.is_retired(),
        round_since: server.round().map(|round| round.accepted_at.millis()),
        agent,
        counts,
        proxied_at: state.agents.proxied_at(key),
        node_leaving: pod.as_ref().is_some_and(|pod| is_leaving(term, state, pod)),
        fenced: state.notes.get(key).is_some_and(|notes| notes.sync.is_fenced()),
        claim: claim(state, key),
        obstacle: obstacle.map(|(cause, _)| *cause),
        timeouts: timeouts(term, group),
    };

    let (mut life, mut causes) = (before, Vec::new());
    let action = life.advance(&facts, now, |_, cause| causes.push(cause));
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
    let kept =
        kept.or_else(|| (server.is_warm() && life.phase == Phase::Ready).then(|| "it waits for a round".to_owned()));
    status.set_life(&life, &kept.unwrap_or_else(|| describe(life.cause)));
    let mut news: Vec<_> = causes.into_iter().map(|cause| (word(cause), cause.is_warning(), describe(cause))).collect();
    let heaps =
        server.sizes().and_then(|sizes| sizes.heap).zip(state.notes.get(key).map(|notes| notes.agent.heap_bytes));
    if let Some((is_off, message)) = heaps.and_then(|(asked, reported)| heap_mismatch(asked, reported))
        && status.set_condition("HeapMismatch", is_off, if is_off { "HeapMismatched" } else { "HeapAsAsked" }, &message)
    {
        news.push(("HeapMismatch".to_owned(), true, message));
    }

    let running = pod.as_deref().filter(|pod| pod.facts.game == Game::Running && !pod.facts.deleting);
    // No proxy may know of a minigame before its pod has its round.
    let is_minigame = server.spec.as_ref().is_ok_and(|spec| spec.node.is_some());
    let ip = running.filter(|pod| pod.has_round || !is_minigame).and_then(|pod| pod.ip);
    status.address = ip
        .filter(|_| matches!(life.phase, Phase::Ready | Phase::Retiring | Phase::Draining))
        .map(|ip| SocketAddr::new(ip, GAME_PORT).to_string());
    // Until a new leader's first count, the last one stands.
    status.players =
        running.filter(|_| life.was_ready).and_then(|_| counts.map_or(status.players, |counts| counts.players));
    status.slots = status.slots.or(group.map(|group| group.max_players));
    if let Some(pod) = &pod {
        (status.pod_uid, status.node) = (Some(pod.uid.clone()), pod.node.clone());
    }
    super::sync::follow(term, state, key, pod.as_deref(), &mut status);
    keep_pinging(term, state, key, server, running, &life, &facts);
    remember(state, key, server, &life, action);
    let occupied = life.is_occupied(&facts, pod.as_ref().is_some_and(|pod| pod.occupied));
    Observation { status, action, news, occupied, pod, order: order.and_then(Result::ok) }
}

/// What the server's agent has said. Once it is silent, its last count no longer stands.
fn hear_agent(term: &Term, state: &mut State, key: &Key, now: Millis) -> Agent {
    let notes = state.notes.entry(key.clone()).or_default();
    let agent = notes.agent.witness(term);
    if !agent.is_silent(now) {
        state.queue.after(Task::Server(key.clone()), time::until(agent.silent_from() + 1));
    } else if notes.agent.heard_at.is_some() || state.servers.get(key).is_some_and(|it| it.phase() != Phase::Pending) {
        notes.counts = Some(notes.counts.unwrap_or_default().unanswered(now));
    }
    agent
}

fn keep_pinging(
    term: &Arc<Term>,
    state: &mut State,
    key: &Key,
    server: &Member,
    running: Option<&Pod>,
    life: &Life,
    facts: &Facts,
) {
    let notes = state.notes.entry(key.clone()).or_default();
    let listens = running.filter(|pod| (pod.facts.ready || life.was_ready) && life.phase != Phase::Terminating);
    let has_agent = facts.agent.is_some();
    let eager = has_agent || life.phase == Phase::Starting || life.is_draining();
    match (listens.filter(|_| !has_agent || life.awaits_emptiness(facts)).and_then(|pod| pod.ip), &notes.pinger) {
        (Some(ip), None) => {
            notes.pinger = Some(Pinger::start(term, key, &server.uid, ip, eager || server.phase() != Phase::Ready))
        }
        (Some(_), Some(pinger)) => pinger.set_eager(eager),
        (None, _) if has_agent => notes.pinger = None,
        (None, _) => (notes.pinger, notes.counts) = (None, None),
    }
}

/// Keeps in memory what the next look at this server, and at its group, will need.
fn remember(state: &mut State, key: &Key, server: &Member, life: &Life, action: Action) {
    let notes = state.notes.entry(key.clone()).or_default();
    notes.admitted = matches!(action, Action::CreatePod(_)) || notes.admitted && life.phase == Phase::Pending;
    let group = key.sibling(&server.parent);
    if let Some(scales) = state.group_spec(&group).map(|spec| spec.scaling.is_some()) {
        let notes = state.group_notes.entry(group.clone()).or_default();
        (notes.failed_at, notes.ready_at) = (life.failed_at.max(notes.failed_at), life.ready_since.max(notes.ready_at));
        if scales {
            state.wake_group(group);
        }
    }
}

fn timeouts(term: &Term, group: Option<&ServerGroupSpec>) -> Timeouts {
    let game = group.filter(|group| group.group_type == GroupType::Minigame);
    Timeouts {
        round: game.map(|game| seconds(game.minigame.unwrap_or_default().max_round_seconds)),
        round_retention: seconds(
            game.and_then(|game| game.finished_retention_seconds).unwrap_or(FINISHED_RETENTION_SECONDS),
        ),
        placement: game.map(|_| time::millis(term.replica.settings.placement_deadline)),
        startup: time::millis(term.replica.settings.startup_deadline),
        drain: seconds(group.map_or(Drain::default(), |group| group.drain).timeout_seconds),
        failed_retention: seconds(group.map_or(crate::crd::one_hour(), |group| group.failed_retention_seconds)),
        idle: group.and_then(|group| group.idle_timeout_seconds).map(seconds),
    }
}

pub fn is_leaving(term: &Term, state: &State, pod: &Pod) -> bool {
    let node = pod.node.as_ref().and_then(|node| state.nodes.get(&Key::new("", node)));
    node.is_some_and(|node| node.is_leaving(&term.replica.settings.drain_taints))
}

fn claim(state: &State, server: &Key) -> Option<Claim> {
    let claim = state.claims.get(&server.claim())?;
    let class = claim.class.as_ref().and_then(|class| state.classes.get(&Key::new("", class)));
    Some(Claim { bound: claim.bound, waits_for_pod: class.is_some_and(|class| class.waits_for_pod) })
}
