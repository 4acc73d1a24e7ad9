//! Carries out what the core says of one server.

use std::sync::Arc;

use serde_json::json;
use spawngate_core::lifecycle::{Action, Cause};
use spawngate_core::text::word;

use super::observe::{Observation, observe};
use super::provision::grow_claim;
use super::{FINALIZER, write_status};
use crate::cluster::{Error, Key, Write};

use crate::pod::OCCUPIED_LABEL;
use crate::queue::Task;
use crate::state::{Member, Pod};
use crate::term::Term;
use crate::time;

pub async fn reconcile(term: &Arc<Term>, key: &Key) -> Result<(), Error> {
    let _name = term.lock(key).await;
    remove_orphan(term, key).await?;
    let Some(server) = term.state.lock().servers.get(key).cloned() else { return Ok(()) };
    if !server.deleting && !server.finalizers.iter().any(|name| name == FINALIZER) {
        return set_finalizers(
            term,
            key,
            &server,
            server.finalizers.iter().map(String::as_str).chain([FINALIZER]).collect(),
        )
        .await;
    }
    hand_over(term, key, &server).await?;
    let look = |met| observe(term, &mut term.state.lock(), key, &server, met);
    let mut seen = look(None);
    if let (Action::CreatePod(_), Some(order)) = (seen.action, seen.order.take()) {
        seen = look(order.carry_out(term, key).await?);
        if seen.pod.is_some() {
            term.tell(key, &server, "PodCreated", false, "its pod was created");
        }
    }
    let Observation { mut status, action, news, occupied, pod, .. } = seen;
    if status.phase.is_live() && pod.is_some() {
        status.storage_resize_error = grow_claim(term, key, &server, status.storage_resize_error.take()).await?;
    }
    if !matches!(action, Action::Release | Action::CreatePod(_)) {
        write_status::<Member, _>(term, key, &server.uid, server.status.as_ref(), &status).await?;
    }
    for (reason, warning, message) in news {
        term.tell(key, &server, &reason, warning, &message);
    }
    if let Some(pod) =
        pod.as_ref().filter(|pod| pod.occupied != occupied && !pod.facts.deleting && action != Action::DeletePod)
    {
        let labels = json!({OCCUPIED_LABEL: occupied.then_some("true")});
        term.write::<Pod>(key, Write::Merge(json!({"metadata": {"uid": pod.uid, "labels": labels}}))).await?;
    }
    match (action, pod) {
        (Action::Wait(Some(time)), _) => {
            term.state.lock().queue.after(Task::Server(key.clone()), time::until(time + 1))
        }
        (Action::CreatePod(_), _) => {
            term.state.lock().queue.after(Task::Server(key.clone()), std::time::Duration::from_millis(20))
        }
        // A warm server has nothing to save, and a round may be waiting for its room.
        (Action::DeletePod, Some(pod)) => {
            term.delete_within::<Pod>(key, &pod.uid, server.is_warm().then_some(1)).await?
        }
        (Action::Stop(cause), _) => term.stop_for(key, &server, cause).await?,
        (Action::Release, _) if server.finalizers.iter().any(|name| name == FINALIZER) => {
            term.release(key).await?;
            term.tell(
                key,
                &server,
                "ServerStopped",
                false,
                if server.key().is_some() { "nothing of it is left but its world" } else { "it is gone" },
            );
        }
        _ => {}
    }
    Ok(())
}

/// Gives a warm pod the round that has taken its Server.
async fn hand_over(term: &Term, key: &Key, server: &Member) -> Result<(), Error> {
    let patch = || {
        let (round, state) = (server.round().filter(|_| !server.deleting)?, term.state.lock());
        let pod = state.pods.get(key).filter(|pod| !pod.has_round && pod.owner.as_ref() == Some(&server.uid))?;
        let mut metadata = state.template(&key.sibling(&server.parent)).ok()?.handover(&key.name, round);
        metadata["uid"] = pod.uid.clone().into();
        Some(json!({"metadata": metadata}))
    };
    let Some(patch) = patch() else { return Ok(()) };
    match term.write::<Pod>(key, Write::Merge(patch)).await {
        // A label that the API server refuses must not keep the server from ever ending.
        Err(error) if error.is_status(422) => {
            term.tell(key, server, &word(Cause::ServerPodRejected), true, &error.to_string());
            term.stop_for(key, server, Cause::ServerRefused).await
        }
        outcome => outcome,
    }
}

/// A pod whose Server is gone, or was replaced, still holds the world.
async fn remove_orphan(term: &Term, key: &Key) -> Result<(), Error> {
    let orphan = || {
        let state = term.state.lock();
        let server = state.servers.get(key).map(|server| &server.uid);
        state
            .pods
            .get(key)
            .filter(|pod| !pod.facts.deleting && pod.owner.is_some() && pod.owner.as_ref() != server)
            .cloned()
    };
    if orphan().is_none() {
        return Ok(());
    }
    // The watch of Servers may be behind that of pods.
    term.refresh::<Member>(key).await?;
    match orphan() {
        Some(pod) => term.delete::<Pod>(key, &pod.uid).await,
        None => Ok(()),
    }
}

async fn set_finalizers(term: &Term, key: &Key, server: &Member, finalizers: Vec<&str>) -> Result<(), Error> {
    term.write::<Member>(
        key,
        Write::Merge(json!({"metadata": {"resourceVersion": server.version, "finalizers": finalizers}})),
    )
    .await
}

impl Term {
    /// Lets a Server that is being deleted go.
    pub async fn release(&self, key: &Key) -> Result<(), Error> {
        let Some(server) = self.state.lock().servers.get(key).filter(|server| server.deleting).cloned() else {
            return Ok(());
        };
        let others: Vec<_> = server.finalizers.iter().map(String::as_str).filter(|&name| name != FINALIZER).collect();
        let goes = others.is_empty();
        match set_finalizers(self, key, &server, others).await {
            Err(error) if !error.is_status(404) => return Err(error),
            _ => {}
        }
        let mut state = self.state.lock();
        if goes && state.servers.get(key).is_some_and(|known| known.uid == server.uid) {
            state.forget::<Member>(key);
        }
        Ok(())
    }

    /// Stops a server of the operator's own accord.
    pub async fn stop_for(&self, key: &Key, server: &Member, cause: Cause) -> Result<(), Error> {
        self.delete::<Member>(key, &server.uid).await?;
        if server.status.as_ref().is_none_or(|status| status.life().cause != cause)
            && !matches!(cause, Cause::GameExited | Cause::PodLost)
        {
            self.tell(key, server, &word(cause), cause.is_warning(), cause.describe());
        }
        Ok(())
    }
}
