//! A group's status, its Failed servers, and for an Ephemeral group, its size.

use std::sync::Arc;

use spawngate_core::lifecycle::{Cause, Phase, Replica, Streak, superseded_failures};
use spawngate_core::names::replica_name;

use super::observe::is_leaving;
use super::{accepted, add, write_status};
use crate::cluster::{Error, Key};
use crate::crd::{Condition, GroupStatus, Time};
use crate::queue::Task;
use crate::service::new_server;
use crate::state::{Group, Member, State, Template};
use crate::term::Term;
use crate::time;

type Stop = (Key, Arc<Member>, Cause);

pub async fn reconcile(term: &Arc<Term>, key: &Key) -> Result<(), Error> {
    let (group, status, create, stops) = {
        let state = term.state.lock();
        let Some(group) = state.groups.get(key).filter(|group| !group.deleting).cloned() else { return Ok(()) };
        let (status, backing_off) = status(term, &state, key, &group);
        let (create, spare) = scale(&state, key);
        (group, status, if backing_off { 0 } else { create }, superseded(&state, key).chain(spare).collect::<Vec<_>>())
    };
    for (name, server, cause) in stops {
        let _name = term.lock(&name).await;
        term.stop_for(&name, &server, cause).await?;
    }
    write_status::<Group, _>(term, key, &group.uid, group.status.as_ref(), &status).await?;
    for _ in 0..create {
        create_replica(term, key).await?;
    }
    Ok(())
}

fn phase(member: &Member) -> Phase {
    member.status.as_ref().map_or(Phase::Pending, |status| status.phase)
}

/// The status, and whether the group is backing off.
fn status(term: &Term, state: &State, key: &Key, group: &Group) -> (GroupStatus, bool) {
    let (earlier, template) = (group.status.clone().unwrap_or_default(), state.template(key));
    let mut status = GroupStatus { observed_generation: group.generation, ..GroupStatus::default() };
    let (mut starting, mut unschedulable, mut leaving_node, mut resize_error) = (0, 0, 0, None);
    for (name, member) in state.members(key).filter(|(_, member)| !phase(member).has_ended()) {
        status.replicas += 1;
        starting += u32::from(matches!(phase(member), Phase::Pending | Phase::Starting));
        leaving_node += u32::from(state.pods.get(name).is_some_and(|pod| is_leaving(term, state, pod)));
        let Some(server) = &member.status else { continue };
        unschedulable += u32::from(server.unschedulable_since.is_some());
        resize_error = resize_error.or(server.storage_resize_error.as_deref());
        status.online_players = add(status.online_players, server.players.unwrap_or(0));
        if server.phase == Phase::Ready {
            status.ready_replicas += 1;
            status.free_slots = add(
                status.free_slots,
                server.slots.zip(server.players).map_or(0, |(slots, players)| slots.saturating_sub(players)),
            );
        }
    }

    // A new spec, or an admin's word, gives the group a fresh start.
    let hash = template.as_ref().ok().copied().map(Template::pod_hash).unwrap_or_default();
    status.failure_streak_key = format!("{hash}/{}", group.retry.as_deref().unwrap_or_default());
    let rounds = if status.failure_streak_key == earlier.failure_streak_key { earlier.consecutive_failures } else { 0 };
    let (failed_at, ready_at) = state.outcomes.get(key).copied().unwrap_or_default();
    let streak =
        Streak { rounds, last_failure_at: earlier.last_failure_at.map(Time::millis) }.observe(failed_at, ready_at);
    (status.consecutive_failures, status.last_failure_at) = (streak.rounds, streak.last_failure_at.map(Time::at));
    let health = streak.health(time::now());
    let backing_off = health
        .backing_off_until
        .inspect(|&until| state.queue.after(Task::Group(key.clone()), time::until(until + 1)))
        .is_some();

    let floor = group.spec.as_ref().ok().and_then(|spec| spec.scaling).map_or(0, |scaling| scaling.min_replicas);
    let is_ready = template.is_ok() && status.ready_replicas >= floor;
    let phase = match (health.degraded, is_ready) {
        (true, _) => "Degraded",
        (false, true) => "Ready",
        (false, false) => "Pending",
    };
    status.phase = String::from(phase);
    let condition = |kind, holds, [yes, no]: [&str; 2], message: String| {
        Condition::new(
            &earlier.conditions,
            kind,
            holds,
            if holds { yes } else { no },
            if holds { &message } else { "" },
        )
    };
    let failures = || format!("{} rounds of servers have failed in a row", streak.rounds);
    status.conditions = vec![
        accepted(&earlier.conditions, template.err()),
        condition(
            "Progressing",
            starting > 0,
            ["ServersStarting", "AtDesiredState"],
            format!("{starting} starting, {unschedulable} of them unschedulable"),
        ),
        condition("BackingOff", backing_off, ["CrashLoopBackoff", "NoRecentFailures"], failures()),
        condition("Degraded", health.degraded, ["CrashLoopBackoff", "NoRecentFailures"], failures()),
        condition(
            "NodeDraining",
            leaving_node > 0,
            ["NodeLeaving", "NoNodeLeaving"],
            format!("{leaving_node} on nodes that are leaving"),
        ),
        condition(
            "StorageResize",
            resize_error.is_some(),
            ["ResizeRefused", "NoResizeRefused"],
            resize_error.unwrap_or_default().to_owned(),
        ),
    ];
    (status, backing_off)
}

fn superseded<'a>(state: &'a State, key: &'a Key) -> impl Iterator<Item = Stop> {
    let failed = state.members(key).filter(|(_, member)| phase(member) == Phase::Failed && !member.deleting);
    let failures = failed
        .map(|(name, member)| (member.status.as_ref().and_then(|status| status.failed_at).map(Time::millis), name));
    superseded_failures(failures.collect())
        .filter_map(|name| Some((name.clone(), state.servers.get(name)?.clone(), Cause::Superseded)))
}

/// How many servers to make, and one to stop.
fn scale(state: &State, key: &Key) -> (u32, Option<Stop>) {
    let Some((template, scaling)) =
        state.template(key).ok().and_then(|template| Some((template, template.group.scaling?)))
    else {
        return (0, None);
    };
    let hash = template.pod_hash();
    let members: Vec<_> = state.members(key).filter(|(_, member)| !phase(member).has_ended()).collect();
    let replica = |(name, member): &(&Key, &Arc<Member>)| Replica {
        phase: if member.deleting { Phase::Terminating } else { phase(member) },
        pings: state.notes.get(name).and_then(|notes| notes.pings),
        outdated: member.spec.as_ref().is_ok_and(|spec| spec.pod_hash.as_ref() != Some(&hash)),
    };
    let reserved =
        std::iter::repeat_n(Replica { phase: Phase::Pending, pings: None, outdated: false }, state.reserved_in(key));
    let plan =
        scaling.plan(template.group.max_players, &members.iter().map(replica).chain(reserved).collect::<Vec<_>>());
    let spare = plan
        .stop
        .and_then(|index| members.get(index))
        .map(|&(name, member)| (name.clone(), member.clone(), Cause::ScaledDown));
    (plan.create, spare)
}

async fn create_replica(term: &Arc<Term>, group: &Key) -> Result<(), Error> {
    let Ok(name) = replica_name(&group.name, fastrand::u32(..).to_le_bytes()) else {
        tracing::warn!(group = group.name, "the group's name leaves no room for its servers'");
        return Ok(());
    };
    let key = group.sibling(&name);
    let _name = term.lock(&key).await;
    let (ticket, server) = {
        let mut state = term.state.lock();
        state.wake_group(group.clone());
        if state.servers.get(&key).is_some() || state.is_reserved(&key) {
            return Ok(());
        }
        let server = new_server(&state, group, &name, None, None);
        (state.reserve(&key, &server), server)
    };
    term.create_server(&key, server, ticket).await
}
