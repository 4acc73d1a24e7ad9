//! Takes in what agents say of themselves.

use std::sync::Arc;
use std::time::Duration;

use spawngate_core::lifecycle::Millis;

use super::session::Session;
use super::wire::proto::proxy_message::Message as FromProxy;
use super::wire::proto::server_message::Message as FromBackend;
use super::wire::{Said, proto};
use crate::queue::Task;
use crate::state::{Notes, State};
use crate::time;

/// However fast an agent's count changes, it costs one write in so long.
const COUNT_PAUSE: Millis = 500;

impl Session {
    pub fn hear(self: &Arc<Self>, said: Said) {
        let mut state = self.term.state.lock();
        match said {
            Said::Backend(FromBackend::CloudRequest(request)) | Said::Proxy(FromProxy::CloudRequest(request)) => {
                drop(state);
                self.ask(request);
            }
            Said::Backend(FromBackend::EventInterest(interest)) | Said::Proxy(FromProxy::EventInterest(interest)) => {
                let listener = state.agents.listener(&self.identity.pod, self.audience);
                if let Some(listener) = listener.filter(|listener| listener.stream == self.stream) {
                    listener.wants_events = interest.wanted;
                }
            }
            Said::Backend(FromBackend::Hello(hello)) => self.hear_readiness(&mut state, hello.ready),
            Said::Backend(FromBackend::Ready(_)) => self.hear_readiness(&mut state, true),
            Said::Backend(FromBackend::PlayerCount(count)) => self.hear_count(&mut state, &count),
            Said::Proxy(report) => self.hear_proxy(&mut state, report),
            Said::Unknown => {}
        }
    }

    /// The notes on the agent's own server, unless another has its name by now. Any word ends a silence.
    pub fn notes<'a>(&self, state: &'a mut State) -> Option<&'a mut Notes> {
        let (key, now) = (&self.identity.pod, time::now());
        state.servers.get(key).filter(|server| Some(&server.uid) == self.identity.server_uid.as_ref())?;
        if state.notes.get(key).is_some_and(|notes| notes.agent.witness(&self.term).is_silent(now)) {
            state.wake_server(key);
        }
        let notes = state.notes.entry(key.clone()).or_default();
        notes.agent.heard_at = Some(now);
        Some(notes)
    }

    /// A new stream inherits readiness, so none takes it back.
    fn hear_readiness(&self, state: &mut State, ready: bool) {
        if self.notes(state).is_some_and(|notes| ready && !std::mem::replace(&mut notes.agent.ready, true)) {
            state.wake_server(&self.identity.pod);
        }
    }

    fn hear_count(&self, state: &mut State, count: &proto::PlayerCount) {
        let (key, now, players) = (&self.identity.pod, time::now(), u32::try_from(count.players).ok());
        let ends_a_drain = players == Some(0) && state.is_draining(key);
        let Some(notes) = self.notes(state) else { return };
        let earlier = notes.counts.unwrap_or_default();
        notes.counts = Some(earlier.answered(now, players));
        (notes.agent.heap_bytes, notes.agent.expected) = (count.heap_max_bytes, 0);
        notes.agent.playable_slots = u32::try_from(count.playable_slots).ok().filter(|&slots| slots > 0);
        let is_hasty = now - earlier.taken_at < COUNT_PAUSE && !ends_a_drain;
        state.queue.after(
            Task::Server(key.clone()),
            Duration::from_millis(if is_hasty { COUNT_PAUSE.unsigned_abs() } else { 0 }),
        );
    }

    fn hear_proxy(&self, state: &mut State, report: FromProxy) {
        let (pod, now) = (&self.identity.pod, time::now());
        let is_known = |name: &str| state.servers.get(&pod.sibling(name)).is_some();
        let listener = state.agents.listener(pod, self.audience);
        let Some(notes) = listener.filter(|it| it.pod_uid == self.identity.pod_uid).map(|it| &mut it.proxy) else {
            return;
        };
        match report {
            FromProxy::PlayerCount(count) => notes.players = count.players,
            FromProxy::PlayerRoster(roster) => notes.roster = roster.players,
            FromProxy::PlayerJoinedServer(joined) if is_known(&joined.server) => {
                let is_the_one =
                    |entry: &&mut proto::RosterEntry| entry.uuid == joined.player || entry.name == joined.player;
                if let Some(entry) = notes.roster.iter_mut().find(is_the_one) {
                    entry.server.clone_from(&joined.server);
                }
                notes.occupied.insert(joined.server.clone(), now);
                state.repeat_drains(pod, [&joined.server].into_iter());
            }
            FromProxy::BackendPlayers(counts) => {
                let occupied = counts.players.into_iter().filter(|(name, count)| *count > 0 && is_known(name));
                let mut left = std::mem::replace(&mut notes.occupied, occupied.map(|(name, _)| (name, now)).collect());
                left.retain(|name, _| !notes.occupied.contains_key(name));
                let occupied: Vec<_> = notes.occupied.keys().cloned().collect();
                for name in left.keys() {
                    state.wake_server(&pod.sibling(name));
                }
                state.repeat_drains(pod, occupied.iter());
            }
            _ => {}
        }
    }
}
