//! The leader's own work in the bucket: it finishes deletions, and lets idle worlds' history age.

use std::sync::Arc;
use std::time::Duration;

use spawngate_core::answer::Refusal;
use spawngate_core::api::Call;
use spawngate_worlds::{World, WorldId};
use tokio::time::{sleep, timeout};

use crate::bucket::{Bucket, LONG};
use crate::cluster::Key;
use crate::term::Term;

const SWEEP: Duration = Duration::from_mins(1);
/// While a deletion waits for a pod to go, or for the store to come back.
const EAGER: Duration = Duration::from_millis(500);
const AGEING: Duration = Duration::from_hours(1);
/// For the work on one world.
const PATIENCE: Duration = Duration::from_mins(10);

pub async fn run(term: Arc<Term>) {
    let Some(bucket) = &term.replica.bucket else { return std::future::pending().await };
    let delete = async {
        loop {
            let is_done = sweep(&term, bucket).await.is_ok() && term.state.lock().doomed.is_empty();
            _ = timeout(if is_done { SWEEP } else { EAGER }, term.deletions.notified()).await;
        }
    };
    let prune = async {
        loop {
            age(&term, bucket).await;
            sleep(AGEING).await;
        }
    };
    Box::pin(futures::future::join(delete, prune)).await.0
}

fn member_of(id: &WorldId) -> Key {
    Key::member(&id.namespace, &id.group, &id.key)
}

async fn sweep(term: &Term, bucket: &Bucket) -> Result<(), Refusal> {
    let is_ours =
        |world: &World| term.replica.settings.watch_namespace.as_ref().is_none_or(|own| *own == world.id().namespace);
    let marked: Vec<_> = bucket.within(LONG, bucket.store.deletions()).await?.into_iter().filter(is_ours).collect();
    let doomed: Vec<_> = {
        let doomed = &mut term.state.lock().doomed;
        doomed.extend(marked.iter().map(|world| world.id().clone()));
        doomed.iter().cloned().collect()
    };
    for id in doomed {
        let has_begun = marked.iter().any(|world| *world.id() == id);
        if let Err(refusal) = finish(term, bucket, &id, has_begun).await {
            tracing::warn!(world = %id, "cannot delete it yet: {refusal}");
        }
    }
    Ok(())
}

/// A delete that got no answer may have left its mark or not. It was asked for, so it is carried out either way.
async fn finish(term: &Term, bucket: &Bucket, id: &WorldId, has_begun: bool) -> Result<(), Refusal> {
    let (key, world) = (member_of(id), bucket.world(&Key::new(&id.namespace, &id.group), &id.key)?);
    if !term.fence.is_open() {
        return Ok(());
    }
    if !has_begun {
        let _name = term.lock(&key).await;
        bucket.within(LONG, world.begin_delete()).await?;
    }
    let (is_member, has_uploader) = {
        let state = term.state.lock();
        let is_member =
            state.servers.get(&key).is_some_and(|server| server.parent == id.group && server.key() == Some(&id.key));
        (is_member, state.pods.get(&key).is_some_and(|pod| pod.has_uploader && pod.group == id.group))
    };
    if is_member {
        term.stop(&Call { namespace: Some(key.namespace), server: key.name, ..Call::default() }).await?;
    } else if !has_uploader {
        bucket.within(PATIENCE, world.finish_delete()).await?;
        term.state.lock().doomed.remove(id);
    }
    Ok(())
}

/// A running world is pruned by its own sidecar, and only `maxAgeDays` changes what an idle one keeps.
async fn age(term: &Term, bucket: &Bucket) {
    let ageing = |(key, group): (&Key, &Arc<crate::state::Group>)| {
        let retention = group.spec.as_ref().ok()?.in_bucket()?.retention.filter(|it| it.max_age_days.is_some())?;
        Some((key.clone(), retention))
    };
    let groups: Vec<_> = term.state.lock().groups.within(None).filter_map(ageing).collect();
    for (group, retention) in groups {
        for key in bucket.within(PATIENCE, bucket.store.keys(&group.namespace, &group.name)).await.unwrap_or_default() {
            let is_idle =
                |world: &World| term.fence.is_open() && term.state.lock().servers.get(&member_of(world.id())).is_none();
            if let Some(world) = bucket.world(&group, &key).ok().filter(is_idle)
                && let Err(refusal) = bucket.within(PATIENCE, world.prune(&retention)).await
            {
                tracing::warn!(world = %world.id(), "cannot prune it: {refusal}");
            }
        }
    }
}
