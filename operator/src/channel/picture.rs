//! The picture of a namespace's network. It is made and encoded once for each audience, however many listen.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use spawngate_core::spec::GroupType;
use spawngate_core::text::word;
use spawngate_core::visibility::{Audience, Listed, PICTURE_PAUSE, Player, RESYNC, is_private};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use super::wire::proto::group_state::Kind;
use super::wire::{Common as _, int, proto};
use crate::cluster::Key;

use crate::state::{Group, Member, State};
use crate::term::Term;

const PAUSE: Duration = Duration::from_millis(PICTURE_PAUSE);

/// Sends the proxies a picture when they need one, and everyone one now and then.
pub async fn paint(term: Arc<Term>, namespace: String, changed: Arc<Notify>) {
    let next_resync = || Instant::now() + Duration::from_millis(RESYNC);
    let mut resync = next_resync();
    loop {
        sleep(PAUSE).await;
        _ = timeout_at(resync, changed.notified()).await;
        let mut state = term.state.lock();
        state.send_picture(&term, &namespace, Audience::Proxy);
        if Instant::now() >= resync {
            resync = next_resync();
            state.send_picture(&term, &namespace, Audience::Backend);
            state
                .agents
                .0
                .get(&namespace)
                .inspect(|listeners| listeners.send(Audience::Proxy, &state.full_sync(&namespace)));
        }
    }
}

impl State {
    fn send_picture(&mut self, term: &Term, namespace: &str, audience: Audience) {
        if self.agents.0.get(namespace).is_some_and(|listeners| !listeners.of(audience).is_empty()) {
            let frame = self.new_picture(term, namespace, audience);
            self.agents.0.get(namespace).inspect(|listeners| listeners.send(audience, &frame));
        }
    }

    /// After a change of leader, every agent connects within moments.
    pub(super) fn recent_picture(&mut self, term: &Term, namespace: &str, audience: Audience) -> Bytes {
        let last = self.agents.0.get(namespace).and_then(|listeners| listeners.pictures[audience as usize].clone());
        match last.filter(|(made, _)| made.elapsed() < PAUSE) {
            Some((_, frame)) => frame,
            None => self.new_picture(term, namespace, audience),
        }
    }

    fn new_picture(&mut self, term: &Term, namespace: &str, audience: Audience) -> Bytes {
        let frame = self.picture(namespace, audience).frame(audience);
        term.replica.metrics.count_picture(audience);
        if let Some(listeners) = self.agents.0.get_mut(namespace) {
            listeners.pictures[audience as usize] = Some((Instant::now(), frame.clone()));
        }
        frame
    }

    fn picture(&self, namespace: &str, audience: Audience) -> proto::NetworkState {
        let groups = self.groups.within(Some(namespace)).map(|(key, group)| {
            let group_type = group.spec.as_ref().ok().map(|spec| spec.group_type);
            Listed { name: &key.name, is_private: is_private(group_type, None), details: (key, group) }
        });
        let servers = self.servers.within(Some(namespace)).map(|(key, member)| Listed {
            name: &key.name,
            is_private: self.is_private(key, member),
            details: (key, member),
        });
        let roster = self.agents.proxies(namespace).flat_map(|(_, listener)| &listener.proxy.roster);
        let players = roster.map(|entry| Player { uuid: &entry.uuid, name: &entry.name, server: &entry.server });
        let picture = audience.picture(groups, servers, players);

        let entry = |Player { uuid, name, server }| proto::RosterEntry {
            uuid: uuid.into(),
            name: name.into(),
            server: server.into(),
        };
        let proxies = self.agents.proxies(namespace).filter_map(|(name, listener)| {
            let pod = self.pods.get(&Key::new(namespace, name))?;
            Some(proto::ProxyState {
                name: name.clone(),
                group: pod.group.clone(),
                ready: pod.facts.ready,
                draining: pod.facts.deleting,
                players: listener.proxy.players,
                node: pod.node.clone().unwrap_or_default(),
            })
        });
        let network = self.networks.within(Some(namespace)).find_map(|(key, _)| self.accepted_network(key).ok());
        proto::NetworkState {
            groups: picture.groups.into_iter().filter_map(|(key, group)| group_state(key, group)).collect(),
            servers: picture.servers.into_iter().map(|(key, member)| self.server_state(key, member)).collect(),
            players: picture.players.into_iter().map(entry).collect(),
            feed_format: network.and_then(|network| network.defaults.as_ref()?.feed_format.clone()).unwrap_or_default(),
            proxies: proxies.collect(),
        }
    }

    fn server_state(&self, key: &Key, member: &Member) -> proto::ServerState {
        let (status, agent) = (member.status.as_ref(), self.notes.get(key).map(|notes| &notes.agent));
        let announced = agent.map(|agent| agent.announced.clone()).unwrap_or_default();
        proto::ServerState {
            name: key.name.clone(),
            group: member.parent.clone(),
            phase: word(member.phase()),
            players: int(status.and_then(|status| status.players).unwrap_or(0)),
            slots: int(status.and_then(|status| status.slots).unwrap_or(0)),
            registered: member.registered_address().is_some(),
            state: announced.state,
            attributes: announced.attributes,
            incarnation: status.and_then(|status| status.pod_uid.clone()).unwrap_or_default(),
            node: status.and_then(|status| status.node.clone()).unwrap_or_default(),
            playable_slots: int(self.seats(key, member).playable()),
            joins_closed: agent.is_some_and(|agent| agent.joins_closed),
            resources: member.sizes().map(Into::into),
            unschedulable: status.is_some_and(|status| status.unschedulable_since.is_some()),
        }
    }
}

fn group_state(key: &Key, group: &Group) -> Option<proto::GroupState> {
    let (spec, status) = (group.spec.as_ref().ok()?, group.status.clone().unwrap_or_default());
    let (join_permission, join_permission_deny_only) =
        spec.join_permission.as_ref().map(|permission| permission.rule(&key.name)).unwrap_or_default();
    Some(proto::GroupState {
        name: key.name.clone(),
        // The protocol has no kind for a minigame, whose servers keep no world either.
        kind: if spec.group_type == GroupType::OnDemand { Kind::OnDemand } else { Kind::Ephemeral }.into(),
        replicas: int(status.replicas),
        ready_replicas: int(status.ready_replicas),
        online_players: int(status.online_players),
        free_slots: int(status.free_slots),
        attributes: spec.attributes.clone().unwrap_or_default(),
        display_name: spec.display_name.clone().unwrap_or_default(),
        playable_slots: int(spec.playable_slots.unwrap_or(0)),
        enforce_playable_slots: spec.enforce_playable_slots == Some(true),
        join_permission,
        join_permission_deny_only,
    })
}
