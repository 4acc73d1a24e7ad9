//! Kubernetes events. They are written apart from the work that they tell of, and dropped if they pile up.

use serde_json::{Value, json};
use spawngate_core::names::API_VERSION;
use spawngate_core::text::Printable;
use tokio::sync::mpsc;

use crate::cluster::{Cluster, Key, Resource, Write};
use crate::state::Member;
use crate::term::Term;

const EVENTS: Resource = Resource { api_version: "v1", kind: "Event", plural: "events" };
const BACKLOG: usize = 4096;

pub struct Events(mpsc::Sender<Event>);

/// Something that happened to a Server or a group.
pub struct Event {
    pub kind: &'static str,
    pub key: Key,
    pub uid: String,
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

impl Events {
    /// The second is the task that writes them.
    pub fn new(cluster: Cluster) -> (Self, impl Future<Output = ()>) {
        let (sender, mut receiver) = mpsc::channel::<Event>(BACKLOG);
        let recorder = async move {
            while let Some(event) = receiver.recv().await {
                if let Err(error) = cluster.write(EVENTS, &event.key, Write::Create(event.to_json())).await {
                    tracing::debug!(%error, "cannot write an event");
                }
            }
        };
        (Self(sender), recorder)
    }

    pub fn record(&self, event: Event) {
        let Event { key: Key { namespace, name }, reason, message, .. } = &event;
        tracing::info!(namespace, name, reason, "{message}");
        _ = self.0.try_send(event);
    }
}

impl Term {
    /// Tells the log, the metrics, the agents and the cluster.
    pub fn tell(&self, key: &Key, server: &Member, reason: &str, warning: bool, message: &str) {
        let (reason, message) = (reason.to_owned(), message.to_owned());
        let event = Event { kind: "Server", key: key.clone(), uid: server.uid.clone(), warning, reason, message };
        let state = self.state.lock();
        state.feed(&event, &server.parent, server.key(), state.is_private(key, server));
        drop(state);
        self.replica.metrics.count_event(&event.reason);
        self.events.record(event);
    }

    /// The same of an OnDemand group.
    pub fn tell_of_group(&self, key: &Key, reason: &str, message: &str) {
        let state = self.state.lock();
        let Some(uid) = state.groups.get(key).map(|group| group.uid.clone()) else { return };
        let (reason, message) = (reason.to_owned(), message.to_owned());
        let event = Event { kind: "ServerGroup", key: key.clone(), uid, warning: false, reason, message };
        state.feed(&event, &key.name, None, true);
        drop(state);
        self.events.record(event);
    }
}

impl Event {
    fn to_json(&self) -> Value {
        let (Key { namespace, name }, now) = (&self.key, format!("{:.0}", jiff::Timestamp::now()));
        json!({
            "metadata": {"name": format!("{name}.{:016x}", fastrand::u64(..))},
            "involvedObject": {"apiVersion": API_VERSION, "kind": self.kind, "namespace": namespace, "name": name, "uid": self.uid},
            "type": if self.warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": Printable::cut(&self.message, 1000).to_string(),
            "source": {"component": "spawngate"},
            "firstTimestamp": now, "lastTimestamp": now, "count": 1,
        })
    }
}
