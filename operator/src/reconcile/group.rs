//! A group's status, its disruption budget and its Failed servers.

use std::sync::Arc;

use serde_json::json;
use spawngate_core::lifecycle::{Cause, Phase, Streak, superseded_failures};
use spawngate_core::names::{API_VERSION, GROUP_LABEL, MANAGED_BY, MANAGED_BY_LABEL};

use super::observe::is_leaving;
use super::{accepted, add, size, write_status};
use crate::cluster::{Error, Key, Resource, Write};
use crate::crd::{Condition, GroupStatus, Time};
use crate::pod::OCCUPIED_LABEL;
use crate::queue::Task;
use crate::state::{Group, Member, State, Template};
use crate::term::Term;
use crate::time;

const BUDGETS: Resource =
    Resource { api_version: "policy/v1", kind: "PodDisruptionBudget", plural: "poddisruptionbudgets" };

pub async fn reconcile(term: &Arc<Term>, key: &Key) -> Result<(), Error> {
    let (group, (status, backing_off), superseded) = {
        let state = term.state.lock();
        let Some(group) = state.groups.get(key).filter(|group| !group.deleting).cloned() else { return Ok(()) };
        let status = status(term, &state, key, &group);
        (group, status, superseded(&state, key))
    };
    let budget = write_budget(term, key, &group).await;
    for (name, server) in superseded {
        let _name = term.lock(&name).await;
        term.stop_for(&name, &server, Cause::Superseded).await?;
    }
    write_status::<Group, _>(term, key, &group.uid, group.status.as_ref(), &status).await?;
    size::scale(term, key, !backing_off).await?;
    size::keep_warm(term, key, !backing_off).await.and(budget)
}

/// A floor that followed the number of occupied pods would lag behind it, and let one eviction through.
async fn write_budget(term: &Term, key: &Key, group: &Group) -> Result<(), Error> {
    if term.state.lock().group_notes.get(key).is_some_and(|notes| notes.has_budget) {
        return Ok(());
    }
    let budget = key.sibling(&format!("{}-server-pdb", key.name));
    let owner = json!({"apiVersion": API_VERSION, "kind": "ServerGroup", "name": key.name, "uid": group.uid});
    let labels = json!({MANAGED_BY_LABEL: MANAGED_BY, GROUP_LABEL: key.name, OCCUPIED_LABEL: "true"});
    let spec = json!({"minAvailable": i32::MAX, "selector": {"matchLabels": labels}});
    let object = json!({"metadata": {"name": budget.name, "ownerReferences": [owner]}, "spec": spec});
    term.cluster.write(BUDGETS, &budget, Write::Apply(object)).await?;
    let mut state = term.state.lock();
    if state.groups.get(key).is_some_and(|now| now.uid == group.uid) {
        state.group_notes.entry(key.clone()).or_default().has_budget = true;
    }
    Ok(())
}

/// The status, and whether the group is backing off.
fn status(term: &Term, state: &State, key: &Key, group: &Group) -> (GroupStatus, bool) {
    let (earlier, template) = (group.status.clone().unwrap_or_default(), state.template(key));
    let mut status = GroupStatus { observed_generation: group.generation, ..GroupStatus::default() };
    let (mut starting, mut unschedulable, mut leaving_node, mut resize_error) = (0, 0, 0, None);
    for (name, member) in state.members(key).filter(|(_, member)| !member.phase().has_ended()) {
        status.replicas += 1;
        starting += u32::from(matches!(member.phase(), Phase::Pending | Phase::Starting));
        leaving_node += u32::from(state.pods.get(name).is_some_and(|pod| is_leaving(term, state, pod)));
        let Some(server) = &member.status else { continue };
        unschedulable += u32::from(server.unschedulable_since.is_some());
        resize_error = resize_error.or(server.storage_resize_error.as_deref());
        status.online_players = add(status.online_players, server.players.unwrap_or(0));
        if server.phase == Phase::Ready {
            status.ready_replicas += 1;
            status.free_slots =
                add(status.free_slots, server.players.map_or(0, |players| state.seats(name, member).free(players)));
        }
    }

    // A new spec, or an admin's word, gives the group a fresh start.
    let hash = template.as_ref().ok().copied().map(Template::pod_hash).unwrap_or_default();
    status.failure_streak_key = format!("{hash}/{}", group.retry.as_deref().unwrap_or_default());
    let rounds = if status.failure_streak_key == earlier.failure_streak_key { earlier.consecutive_failures } else { 0 };
    let notes = state.group_notes.get(key).copied().unwrap_or_default();
    let streak = Streak { rounds, last_failure_at: earlier.last_failure_at.map(Time::millis) }
        .observe(notes.failed_at, notes.ready_at);
    (status.consecutive_failures, status.last_failure_at) = (streak.rounds, streak.last_failure_at.map(Time::at));
    let health = streak.health(time::now());
    let backing_off = health
        .backing_off_until
        .inspect(|&until| state.queue.after(Task::Group(key.clone()), time::until(until + 1)))
        .is_some();

    let floor = group.spec.as_ref().ok().and_then(|spec| spec.scaling).map_or(0, |scaling| scaling.min_replicas);
    health.group_phase(template.is_ok() && status.ready_replicas >= floor).clone_into(&mut status.phase);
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

/// A round is kept for its repeats, however many fail.
fn superseded(state: &State, key: &Key) -> Vec<(Key, Arc<Member>)> {
    let failed =
        state.members(key).filter(|(_, it)| it.phase() == Phase::Failed && !it.deleting && it.round().is_none());
    let failures = failed
        .map(|(name, member)| (member.status.as_ref().and_then(|status| status.failed_at).map(Time::millis), name));
    superseded_failures(failures.collect())
        .filter_map(|name| Some((name.clone(), state.servers.get(name)?.clone())))
        .collect()
}
