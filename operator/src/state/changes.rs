//! What follows from a change to a Server, a claim, a group or a Network.

use spawngate_core::Kind;
use spawngate_core::names::CLAIM_SUFFIX;

use super::{GATHER, Group, Member, Network, State, acceptance};
use crate::cluster::Key;
use crate::queue::Task;

impl State {
    pub(super) fn server_changed(&mut self, key: &Key, before: Option<&Member>) {
        let after = self.servers.get(key).cloned();
        let uid = after.as_ref().map(|member| &member.uid);
        if uid.is_some() && self.reservations.get(key).is_some_and(|reservation| reservation.replaces.as_ref() != uid) {
            self.reservations.remove(key);
        }
        if before.map(|member| &member.uid) != uid {
            self.notes.remove(key);
        }
        self.show_server_to_rules(key);
        self.index_round(key, before, after.as_deref());
        self.announce(key, before, after.as_deref());
        self.tell_proxies(key, before, after.as_deref());
        self.wake_server(key);
        if let Some(member) = after.as_deref().or(before) {
            self.wake_group(key.sibling(&member.parent));
        }
    }

    pub(super) fn claim_changed(&mut self, key: &Key) {
        let claim = self.claims.get(key).and_then(|claim| self.claim_for_rules(key, claim));
        self.rules.update(Kind::Claim, &key.namespace, &key.name, claim.as_deref());
        if let Some(server) = key
            .name
            .strip_suffix(CLAIM_SUFFIX)
            .map(|name| key.sibling(name))
            .filter(|server| self.servers.get(server).is_some())
        {
            self.wake_server(&server);
        }
        let mounts = |group: &Group| {
            group.spec.as_ref().is_ok_and(|spec| acceptance::shared_claims(spec).any(|name| name == key.name))
        };
        self.groups
            .within(Some(&key.namespace))
            .filter(|(_, group)| mounts(group))
            .for_each(|(key, _)| self.wake_group(key.clone()));
    }

    pub(super) fn group_changed(&mut self, key: &Key, before: Option<&Group>) {
        let after = self.groups.get(key).cloned();
        self.rules.update(Kind::Group, &key.namespace, &key.name, after.as_ref().map(|group| &*group.essentials));
        if before.map(|group| (&group.uid, group.generation))
            != after.as_ref().map(|group| (&group.uid, group.generation))
        {
            self.queue.now(Task::Group(key.clone()));
            self.resync_proxies(&key.namespace);
            self.members(key).for_each(|(member, _)| self.wake_server(member));
        }
        if before.map(|group| &group.uid) != after.as_ref().map(|group| &group.uid) {
            self.group_notes.remove(key);
        }
        self.wake_group(key.clone());
        self.networks
            .within(Some(&key.namespace))
            .for_each(|(network, _)| self.queue.after(Task::Network(network.clone()), GATHER));
    }

    pub(super) fn network_changed(&mut self, key: &Key, _: Option<&Network>) {
        self.published_cas.retain(|network, _| self.networks.get(network).is_some());
        self.rules.update(
            Kind::Network,
            &key.namespace,
            &key.name,
            self.networks.get(key).map(|network| &*network.essentials),
        );
        self.networks
            .within(Some(&key.namespace))
            .for_each(|(network, _)| self.queue.now(Task::Network(network.clone())));
        self.groups.within(Some(&key.namespace)).for_each(|(group, _)| self.wake_group(group.clone()));
    }
}
