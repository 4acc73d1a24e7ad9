//! What a caller can have done, whatever door it came through. The core decides, and this carries it out.

mod create;
mod history;
mod round;

use std::sync::Arc;

use serde_json::json;
use spawngate_core::answer::{Accepted, Deleted, Refusal, Stopped};
use spawngate_core::api::Call;
use spawngate_core::{Code, Kind, Start, connect};

pub use create::new_server;

use crate::cluster::{Error, Key, Write};
use crate::crd::ServerSpec;
use crate::state::{Claim, Member};
use crate::term::Term;

impl Term {
    /// The namespace that a call is about, if it gives none and the caller may act in all.
    pub fn home(&self, kind: Kind, name: &str) -> Result<String, Refusal> {
        Ok(self.state.lock().rules.home(kind, name)?.to_owned())
    }

    pub async fn start(self: &Arc<Self>, call: &Call) -> Result<Accepted, Refusal> {
        let (key, options) = (member_key(call), call.options());
        let _name = self.lock(&key).await;
        let is_new = |start: Start<'_>| !start.already_running;
        if self.replica.bucket.is_some() || self.is_in_bucket(&key.sibling(&call.group)) {
            let is_new = self
                .state
                .lock()
                .rules
                .start(call.namespace.as_deref(), &call.group, &call.key, &options)
                .is_ok_and(is_new);
            if is_new && self.needs_history(&key, &call.group)? {
                self.check_history(&key.sibling(&call.group), &call.key).await?;
            }
        }
        let (answer, ticket, server) = {
            // The slot is taken under the same lock as the decision, or two starts could both get the last one.
            let mut state = self.state.lock();
            let start = state
                .rules
                .start(call.namespace.as_deref(), &call.group, &call.key, &options)
                .map_err(|denial| denial.refusal())?;
            let answer = start.answer(call.explain);
            if start.already_running || call.dry_run {
                return Ok(answer);
            }
            let (resources, heap) = start.stamp().map(|stamp| (Some(stamp.resources), stamp.heap)).unwrap_or_default();
            let spec = ServerSpec { key: Some(call.key.clone()), resources, heap, ..ServerSpec::of(&call.group) };
            let server = new_server(&state, &key.sibling(&call.group), &key.name, spec);
            (answer, state.reserve(&key, &server), server)
        };
        self.create_server(&key, server, ticket).await.map(|()| answer).map_err(|error| error.refusal())
    }

    pub async fn stop(&self, call: &Call) -> Result<Stopped, Refusal> {
        let key = Key::new(call.namespace.as_deref().unwrap_or_default(), &call.server);
        let _name = self.lock(&key).await;
        let answer = self.state.lock().rules.stop(call.namespace.as_deref(), &call.server)?;
        if !call.dry_run {
            self.stop_server(&key).await?;
        }
        Ok(answer)
    }

    pub async fn retire(&self, call: &Call) -> Result<(), Refusal> {
        let key = Key::new(call.namespace.as_deref().unwrap_or_default(), &call.server);
        let _name = self.lock(&key).await;
        let seen = {
            let state = self.state.lock();
            state.servers.get(&key).map(|server| {
                let group_type = state.group_spec(&key.sibling(&server.parent)).map(|group| group.group_type);
                (group_type, server.is_retired() || server.deleting || !server.phase().is_live())
            })
        };
        connect::retire(&call.server, seen)?;
        self.mark_retired(&key).await.map_err(|error| error.refusal())
    }

    /// The caller holds the name's lock.
    pub async fn mark_retired(&self, key: &Key) -> Result<(), Error> {
        let Some(server) = self.state.lock().servers.get(key).cloned() else { return Ok(()) };
        self.write::<Member>(key, Write::Merge(json!({"metadata": {"uid": server.uid}, "spec": {"retire": true}})))
            .await
    }

    /// The Server goes before its claim. If we die between the two, a world is left that its owner asks again to delete.
    pub async fn delete_world(self: &Arc<Self>, call: &Call) -> Result<Deleted, Refusal> {
        let (key, namespace) = (member_key(call), call.namespace.as_deref());
        let (_name, group) = (self.lock(&key).await, key.sibling(&call.group));
        self.state.lock().rules.delete(namespace, &call.group, &call.key, Some(true))?;
        let stored = self.is_stored(&group, &call.key).await?;
        let (answer, claim) = {
            let state = self.state.lock();
            (
                state.rules.delete(namespace, &call.group, &call.key, Some(stored))?,
                state.claims.get(&key.claim()).cloned(),
            )
        };
        if call.dry_run {
            return Ok(answer);
        }
        // A member that has only just started may yet make a world there.
        if stored || self.is_in_bucket(&group) {
            self.doom(&group, &call.key).await?;
        }
        if answer.server {
            self.stop_server(&key).await?;
        }
        self.delete_claim(key.claim(), claim).await.map_err(|error| error.refusal()).map(|()| answer)
    }

    async fn stop_server(&self, key: &Key) -> Result<(), Refusal> {
        let (server, reserved) = {
            let state = self.state.lock();
            (state.servers.get(key).cloned(), state.is_reserved(key))
        };
        if reserved {
            return Err(Refusal::new(
                Code::ClusterUnavailable,
                "its start has not been answered by the API server yet; ask again".to_owned(),
            ));
        }
        match server.filter(|server| !server.deleting) {
            Some(server) => self.delete::<Member>(key, &server.uid).await.map_err(|error| error.refusal()),
            None => Ok(()),
        }
    }

    async fn delete_claim(self: &Arc<Self>, key: Key, claim: Option<Arc<Claim>>) -> Result<(), Error> {
        // A second delete in doubt could land after the first one's doubt has ended.
        if self.state.lock().is_doubted(&key) {
            return Err(Error::Uncertain("an earlier delete of this world may still take effect".to_owned()));
        }
        let Some(claim) = claim.filter(|claim| !claim.deleting) else { return Ok(()) };
        let outcome = self.delete::<Claim>(&key, &claim.uid).await;
        if matches!(outcome, Err(Error::Uncertain(_))) {
            // It could still land, so no start may take this world until we know.
            self.state.lock().doubt_claim(&key, true);
            let term = self.clone();
            self.spawn(async move {
                term.settle::<Claim>(&key).await;
                term.state.lock().doubt_claim(&key, false);
            });
        }
        outcome
    }
}

fn member_key(call: &Call) -> Key {
    Key::member(call.namespace.as_deref().unwrap_or_default(), &call.group, &call.key)
}
