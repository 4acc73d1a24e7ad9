//! The agents that are connected, and what they have said.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use spawngate_core::lifecycle::{Agent, Millis};
use spawngate_core::visibility::Audience;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::outbox::Outbox;
use super::wire::{Common as _, proto};
use crate::cluster::Key;
use crate::term::Term;
use crate::time;

/// By namespace. One is dropped with its last agent.
#[derive(Default)]
pub struct Agents(pub(super) HashMap<String, Listeners>);

/// One namespace's agents, each under its pod's name with its newest stream.
pub(super) struct Listeners {
    pub proxies: BTreeMap<String, Listener>,
    pub backends: BTreeMap<String, Listener>,
    /// Tells the painter that the proxies need a new picture.
    pub changed: Arc<Notify>,
    /// The last picture for proxies and for backends, for the agents that connect just after it.
    pub pictures: [Option<(Instant, Bytes)>; 2],
    pub _painter: AbortOnDropHandle<Option<()>>,
}

pub(super) struct Listener {
    /// Tells this stream from the pod's others.
    pub stream: u64,
    pub pod_uid: String,
    pub outbox: Outbox,
    pub wants_events: bool,
    /// A newer stream has taken its place, or its pod is gone.
    pub dismissed: CancellationToken,
    pub proxy: ProxyNotes,
}

/// What a proxy has said. It passes from one of its streams to the next.
#[derive(Default)]
pub(super) struct ProxyNotes {
    pub players: i32,
    pub roster: Vec<proto::RosterEntry>,
    /// The servers that it has players on, and when it last said so.
    pub occupied: HashMap<String, Millis>,
}

/// What a server's agent has said.
#[derive(Default)]
pub struct AgentNotes {
    pub heard_at: Option<Millis>,
    pub ready: bool,
    pub round_ended: bool,
    pub joins_closed: bool,
    pub heap_bytes: i64,
    pub(super) playable_slots: Option<u32>,
    /// The players sent there since its last count.
    pub(super) expected: u32,
    pub(super) announced: proto::AnnounceRequest,
}

impl AgentNotes {
    pub fn witness(&self, term: &Term) -> Agent {
        Agent {
            heard_at: self.heard_at,
            ready: self.ready,
            round_ended: self.round_ended,
            listening_since: term.began_at,
            grace: time::millis(term.replica.settings.agent_grace()),
        }
    }
}

impl Listeners {
    pub fn of(&self, audience: Audience) -> &BTreeMap<String, Listener> {
        if audience == Audience::Proxy { &self.proxies } else { &self.backends }
    }

    pub fn of_mut(&mut self, audience: Audience) -> &mut BTreeMap<String, Listener> {
        if audience == Audience::Proxy { &mut self.proxies } else { &mut self.backends }
    }

    pub fn send(&self, audience: Audience, frame: &Bytes) {
        self.of(audience).values().for_each(|listener| listener.outbox.send(frame.clone()));
    }
}

impl Agents {
    /// How many proxies and how many backends are connected.
    pub fn count(&self) -> [usize; 2] {
        [Audience::Proxy, Audience::Backend].map(|audience| self.0.values().map(|all| all.of(audience).len()).sum())
    }

    pub(super) fn listener(&mut self, pod: &Key, audience: Audience) -> Option<&mut Listener> {
        self.0.get_mut(&pod.namespace)?.of_mut(audience).get_mut(&pod.name)
    }

    pub(super) fn proxies<'a>(&'a self, namespace: &str) -> impl Iterator<Item = (&'a String, &'a Listener)> + use<'a> {
        self.0.get(namespace).into_iter().flat_map(|listeners| &listeners.proxies)
    }

    /// Ends the stream of a pod that is gone. `uid` is that of the pod that has the name now.
    pub fn dismiss_unless(&mut self, pod: &Key, uid: Option<&str>) {
        for audience in [Audience::Proxy, Audience::Backend] {
            let gone = self.listener(pod, audience).filter(|listener| Some(&*listener.pod_uid) != uid);
            if let Some(stream) = gone.map(|listener| listener.stream) {
                self.remove(pod, audience, stream);
            }
        }
    }

    /// The end of a stream that was replaced changes nothing.
    pub(super) fn remove(&mut self, pod: &Key, audience: Audience, stream: u64) {
        let Some(listeners) = self.0.get_mut(&pod.namespace) else { return };
        let all = listeners.of_mut(audience);
        if all.get(&pod.name).is_some_and(|listener| listener.stream == stream) {
            all.remove(&pod.name).inspect(|listener| listener.dismissed.cancel());
        }
        if listeners.proxies.is_empty() && listeners.backends.is_empty() {
            self.0.remove(&pod.namespace);
        }
    }

    pub fn repaint(&self, namespace: &str) {
        self.0.get(namespace).inspect(|listeners| listeners.changed.notify_one());
    }

    /// When a proxy last said that it has players on the server.
    pub fn proxied_at(&self, server: &Key) -> Option<Millis> {
        self.proxies(&server.namespace).filter_map(|(_, proxy)| proxy.proxy.occupied.get(&server.name).copied()).max()
    }

    /// Sends an event to all who want events and may know of its subject.
    pub(super) fn feed(&self, namespace: &str, is_private: bool, event: &proto::CloudEvent) {
        let Some(listeners) = self.0.get(namespace) else { return };
        for audience in [Audience::Proxy, Audience::Backend].into_iter().filter(|audience| audience.sees(is_private)) {
            let frame = std::cell::LazyCell::new(|| event.clone().frame(audience));
            let interested = listeners.of(audience).values().filter(|listener| listener.wants_events);
            interested.for_each(|listener| listener.outbox.send((*frame).clone()));
        }
    }
}
