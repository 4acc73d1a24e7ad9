//! Creates a Server whose slot is reserved.

use std::sync::Arc;

use serde_json::{Value, json};
use spawngate_core::names::API_VERSION;

use crate::cluster::{Error, Key, Write};
use crate::crd::ServerSpec;
use crate::reconcile::FINALIZER;
use crate::state::{Member, State, Template};
use crate::term::Term;

/// It belongs to its group, and so goes with it.
pub fn new_server(state: &State, group: &Key, name: &str, spec: ServerSpec) -> Value {
    let spec = ServerSpec { pod_hash: state.template(group).ok().map(Template::pod_hash), ..spec };
    let owner = state
        .groups
        .get(group)
        .map(|owner| json!([{"apiVersion": API_VERSION, "kind": "ServerGroup", "name": group.name, "uid": owner.uid}]));
    json!({"metadata": {"name": name, "finalizers": [FINALIZER], "ownerReferences": owner}, "spec": spec})
}

impl Term {
    /// The caller holds the name's lock. The reservation ends when the outcome is known, which may be later.
    pub async fn create_server(self: &Arc<Self>, key: &Key, server: Value, ticket: u64) -> Result<(), Error> {
        if let Err(error) = self.remove_ended(key).await {
            self.state.lock().unreserve(key, ticket);
            return Err(error);
        }
        let outcome = self.write::<Member>(key, Write::Create(server)).await;
        if matches!(outcome, Err(Error::Uncertain(_))) {
            self.state.lock().doubt_reservation(key);
            let (term, key) = (self.clone(), key.clone());
            self.spawn(async move {
                term.settle::<Member>(&key).await;
                term.state.lock().unreserve(&key, ticket);
            });
        } else {
            self.state.lock().unreserve(key, ticket);
        }
        outcome
    }

    /// A Failed or Finished Server makes way at once. Its pod, if it has one, goes before the next is made.
    async fn remove_ended(&self, key: &Key) -> Result<(), Error> {
        let Some(ended) = self.state.lock().replaced_by_reservation(key) else { return Ok(()) };
        self.delete::<Member>(key, &ended).await?;
        self.release(key).await
    }
}
