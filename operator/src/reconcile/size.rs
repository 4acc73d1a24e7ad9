//! Keeps an Ephemeral group at the size that its players need, and a Minigame group's warm pool full.

use std::sync::Arc;
use std::time::Duration;

use spawngate_core::lifecycle::{Cause, Phase, Replica, Scaling};
use spawngate_core::minigame::plan_pool;

use crate::cluster::{Error, Key};
use crate::crd::ServerSpec;
use crate::queue::Task;
use crate::service::new_server;
use crate::state::{Member, State, Template};
use crate::term::Term;
use crate::time;

/// Nothing tells a pool that is short when room comes free.
const POOL_RETRY: Duration = Duration::from_secs(2);

fn random(_: usize) -> [u8; 32] {
    std::array::from_fn(|_| fastrand::u8(..))
}

pub async fn scale(term: &Arc<Term>, group: &Key, may_create: bool) -> Result<(), Error> {
    let (create, retire) = {
        let state = term.state.lock();
        let Ok(template) = state.template(group) else { return Ok(()) };
        let Some(scaling) = template.group.scaling else { return Ok(()) };
        plan(&state, group, template, scaling)
    };
    if let Some(key) = retire {
        let _name = term.lock(&key).await;
        term.mark_retired(&key).await?;
    }
    for _ in (0..create).filter(|_| may_create) {
        let (key, server, ticket) = {
            let mut state = term.state.lock();
            state.wake_group(group.clone());
            let Ok(key) = state.free_name(group, random).inspect_err(|refusal| tracing::warn!("{refusal}")) else {
                break;
            };
            let server = new_server(&state, group, &key.name, ServerSpec::of(&group.name));
            let ticket = state.reserve(&key, &server);
            (key, server, ticket)
        };
        let _name = term.lock(&key).await;
        term.create_server(&key, server, ticket).await?;
    }
    Ok(())
}

/// How many servers to make, and one to retire.
fn plan(state: &State, group: &Key, template: Template<'_>, scaling: Scaling) -> (u32, Option<Key>) {
    let hash = template.pod_hash();
    let members: Vec<_> = state.members(group).filter(|(_, member)| !member.phase().has_ended()).collect();
    let replica = |(key, member): &(&Key, &Arc<Member>)| Replica {
        phase: match () {
            () if member.deleting => Phase::Terminating,
            () if member.is_retired() => Phase::Retiring,
            () => member.phase(),
        },
        counts: state.notes.get(key).and_then(|notes| notes.counts),
        closed: state.notes.get(key).is_some_and(|notes| notes.agent.joins_closed),
        outdated: member.spec.as_ref().is_ok_and(|spec| spec.pod_hash.as_ref() != Some(&hash)),
    };
    let reserved = Replica { phase: Phase::Pending, counts: None, closed: false, outdated: false };
    let replicas: Vec<_> =
        members.iter().map(replica).chain(std::iter::repeat_n(reserved, state.reserved_in(group))).collect();
    let plan = scaling.plan(template.group.playable_slots.unwrap_or(template.group.max_players), &replicas);
    (plan.create, plan.retire.and_then(|index| members.get(index)).map(|&(key, _)| key.clone()))
}

pub async fn keep_warm(term: &Arc<Term>, game: &Key, may_create: bool) -> Result<(), Error> {
    let (stop, reserved) = {
        let mut state = term.state.lock();
        let Some(wanted) = state.template(game).ok().and_then(Template::minigame).map(|rules| rules.warm_pool) else {
            return Ok(());
        };
        term.census.wanted.cancel();
        let (waiting, supply) = (state.rounds.line.waiting(time::now()), state.supply(game));
        let (keys, pool): (Vec<_>, Vec<_>) = state.pool(game).into_iter().unzip();
        let (create, stop) = plan_pool(wanted, &pool, supply.below_ceiling, waiting);
        let stop = stop.map(|index| keys[index].clone());
        if pool.len() < wanted as usize {
            state.queue.after(Task::Group(game.clone()), POOL_RETRY);
        }
        state.rounds.spoken_for.extend(stop.clone());
        // One at a time: each new Server wakes its group again. One in doubt may be a warm one.
        let is_due = create > 0 && may_create && term.census.done.is_cancelled() && state.reserved_in(game) == 0;
        let placement = is_due.then(|| state.room(&term.replica.settings, &[]).take(&supply.need)).flatten();
        (stop, placement.and_then(|placement| state.reserve_steered(game, placement.node, None, random).ok()))
    };
    let stopped = if let Some(key) = stop { term.stop_warm(&key, Cause::ScaledDown).await } else { Ok(()) };
    if let Some((key, server, ticket)) = reserved {
        let _name = term.lock(&key).await;
        term.create_server(&key, server, ticket).await?;
        term.state.lock().queue.now(Task::Group(game.clone()));
    }
    stopped
}
