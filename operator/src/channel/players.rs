//! What the proxies are told to do: which servers to know, and whom to move.

use bytes::Bytes;
use spawngate_core::answer::Refusal;
use spawngate_core::connect::{self, Candidate, Destination, Move, Seats};
use spawngate_core::lifecycle::Phase;
use spawngate_core::visibility::{Audience, feed_name};

use super::wire::proto::connect_request::Target;
use super::wire::proto::operator_to_proxy::Message as Order;
use super::wire::{order, proto};
use crate::cluster::Key;
use crate::door::Identity;
use crate::events::Event;
use crate::state::{Member, State};

impl Member {
    /// Where the proxies send players, while they should.
    pub(super) fn registered_address(&self) -> Option<&String> {
        self.status.as_ref().filter(|status| status.phase == Phase::Ready)?.address.as_ref()
    }

    fn is_draining(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.life().has_players_to_move(status.players))
    }
}

impl State {
    pub(super) fn is_draining(&self, server: &Key) -> bool {
        self.servers.get(server).is_some_and(|server| server.is_draining())
    }

    fn registration(&self, key: &Key, member: &Member) -> Option<proto::RegisteredServer> {
        let address = member.registered_address()?.clone();
        let permission = self.group_spec(&key.sibling(&member.parent)).and_then(|group| group.join_permission.as_ref());
        let join_rule = permission.map(|permission| permission.rule(&member.parent));
        let join_rule = join_rule.map(|(node, deny_only)| proto::ServerJoinRule { node, deny_only });
        Some(proto::RegisteredServer { name: key.name.clone(), address, group: member.parent.clone(), join_rule })
    }

    pub(super) fn full_sync(&self, namespace: &str) -> Bytes {
        let servers = self.servers.within(Some(namespace)).filter_map(|(key, member)| self.registration(key, member));
        order(Order::FullSync(proto::FullSync { servers: servers.collect() }))
    }

    /// A changed group may have changed who may join its servers.
    pub fn resync_proxies(&self, namespace: &str) {
        if let Some(listeners) = self.agents.0.get(namespace).filter(|listeners| !listeners.proxies.is_empty()) {
            listeners.send(Audience::Proxy, &self.full_sync(namespace));
            listeners.changed.notify_one();
        }
    }

    /// Tells the proxies at once what a change to a Server means for them.
    pub fn tell_proxies(&self, key: &Key, before: Option<&Member>, after: Option<&Member>) {
        let Some(listeners) = self.agents.0.get(&key.namespace) else { return };
        let [was, is] = [before, after].map(|member| self.registration(key, member?));
        match is {
            _ if is == was => {}
            None => listeners.send(
                Audience::Proxy,
                &order(Order::UnregisterServer(proto::UnregisterServer { name: key.name.clone() })),
            ),
            server => listeners.send(Audience::Proxy, &order(Order::RegisterServer(proto::RegisterServer { server }))),
        }
        if !before.is_some_and(Member::is_draining) {
            listeners.proxies.keys().for_each(|proxy| self.repeat_drains(&key.sibling(proxy), [&key.name].into_iter()));
        }
        let [was, is] = [before, after].map(|member| {
            let status = member?.status.as_ref();
            Some(status.map(|it| (it.phase, &it.pod_uid, &it.node, &it.address, it.unschedulable_since.is_some())))
        });
        if was != is {
            listeners.changed.notify_one();
        }
    }

    /// Has one proxy move its players off those of `servers` that are draining.
    pub(super) fn repeat_drains<'a>(&self, proxy: &Key, servers: impl Iterator<Item = &'a String>) {
        let listener = self.agents.0.get(&proxy.namespace).and_then(|listeners| listeners.proxies.get(&proxy.name));
        let Some((listener, pod)) = listener.zip(self.pods.get(proxy)) else { return };
        for server in servers.filter(|server| self.is_draining(&proxy.sibling(server))) {
            let drain = proto::DrainPlayers { from_server: server.clone(), to_groups: pod.fallback_groups.clone() };
            listener.outbox.send(order(Order::DrainPlayers(drain)));
        }
    }

    /// Puts an event on the agents' feed.
    pub fn feed(&self, event: &Event, group: &str, key: Option<&str>, is_private: bool) {
        let (kind, subject) = (event.reason.clone(), event.key.name.clone());
        let message = format!("{}: {}", feed_name(&subject, group, key), event.message);
        let told = proto::CloudEvent { kind, subject, group: group.to_owned(), message, warning: event.warning };
        self.agents.feed(&event.key.namespace, is_private, &told);
    }

    fn candidate<'a>(&self, key: &'a Key, member: &Member) -> Candidate<'a> {
        let expected = self.notes.get(key).map_or(0, |notes| notes.agent.expected);
        let taken = member.status.as_ref().and_then(|status| status.players).unwrap_or(0).saturating_add(expected);
        Candidate {
            name: &key.name,
            is_private: self.is_private(key, member),
            registered: member.registered_address().is_some() && !member.deleting,
            free_slots: self.seats(key, member).free(taken),
        }
    }

    pub fn seats(&self, key: &Key, member: &Member) -> Seats {
        let agent = self.notes.get(key).map(|notes| &notes.agent);
        Seats {
            slots: member.status.as_ref().and_then(|status| status.slots).unwrap_or(0),
            by_group: self.group_spec(&key.sibling(&member.parent)).and_then(|group| group.playable_slots),
            by_plugin: agent.and_then(|agent| agent.playable_slots),
            closed: agent.is_some_and(|agent| agent.joins_closed),
        }
    }

    pub(super) fn connect(&mut self, caller: &Identity, player: &str, target: &Target) -> Result<Move, Refusal> {
        let (Target::Server(name) | Target::Group(name)) = target;
        let named = caller.pod.sibling(name);
        let destination = match target {
            Target::Server(_) => {
                Destination::Server(name, self.servers.get(&named).map(|member| self.candidate(&named, member)))
            }
            Target::Group(_) => {
                let servers = self.members(&named).map(|(key, member)| self.candidate(key, member));
                Destination::Group(name, self.group_spec(&named).map(|group| group.group_type), servers.collect())
            }
        };
        let found = self.agents.proxies(&named.namespace).find_map(|(_, listener)| {
            Some((listener, listener.proxy.roster.iter().find(|entry| entry.uuid.eq_ignore_ascii_case(player))?))
        });
        let whereabouts = found.map(|(_, entry)| &*entry.server);
        let decided = connect::connect(caller.plugin(self).as_ref(), player, whereabouts, &destination)?;
        if let Some((listener, entry)) = found.filter(|_| !decided.already_there) {
            let moved = proto::MovePlayer { player_uuid: entry.uuid.clone(), target_server: decided.target.clone() };
            listener.outbox.send(order(Order::MovePlayer(moved)));
            let agent = &mut self.notes.entry(named.sibling(&decided.target)).or_default().agent;
            agent.expected = agent.expected.saturating_add(agent.heard_at.is_some().into());
        }
        Ok(decided)
    }
}
