//! Kubernetes events. They are written apart from the work that they tell of, and dropped if they pile up.

use serde_json::{Value, json};
use spawngate_core::names::API_VERSION;
use spawngate_core::text::Printable;
use tokio::sync::mpsc;

use crate::cluster::{Cluster, Key, Resource, Write};

const EVENTS: Resource = Resource { api_version: "v1", kind: "Event", plural: "events" };
const BACKLOG: usize = 4096;

pub struct Events(mpsc::Sender<Event>);

/// Something that happened to a Server.
pub struct Event {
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

impl Event {
    fn to_json(&self) -> Value {
        let (Key { namespace, name }, now) = (&self.key, format!("{:.0}", jiff::Timestamp::now()));
        json!({
            "metadata": {"name": format!("{name}.{:016x}", fastrand::u64(..))},
            "involvedObject": {"apiVersion": API_VERSION, "kind": "Server", "namespace": namespace, "name": name, "uid": self.uid},
            "type": if self.warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": Printable::cut(&self.message, 1000).to_string(),
            "source": {"component": "spawngate"},
            "firstTimestamp": now, "lastTimestamp": now, "count": 1,
        })
    }
}
