//! The state, as callers get to see it.

use std::collections::BTreeSet;
use std::sync::Arc;

use spawngate_core::api::{ServerInfo, WatchEvent, WorldInfo};
use spawngate_core::lifecycle::Cause;
use spawngate_core::names::CLAIM_SUFFIX;
use spawngate_core::text::word;
use tokio::sync::broadcast;

use super::{Member, State};
use crate::cluster::Key;

use crate::reconcile::SYNCED;

/// A watcher that falls this far behind gets the whole list again.
const WATCH_BACKLOG: usize = 4096;

pub(super) struct Changes(broadcast::Sender<Arc<WatchEvent>>);

impl Default for Changes {
    fn default() -> Self {
        Self(broadcast::Sender::new(WATCH_BACKLOG))
    }
}

impl State {
    pub fn server_infos<'a>(&'a self, namespace: Option<&'a str>) -> impl Iterator<Item = ServerInfo> {
        self.servers.within(namespace).map(|(key, member)| member.info(key))
    }

    pub fn world_infos<'a>(&'a self, namespace: Option<&'a str>) -> impl Iterator<Item = WorldInfo> {
        self.claims.within(namespace).filter_map(|(claim_key, claim)| {
            let (name, (group, _)) = claim_key.name.strip_suffix(CLAIM_SUFFIX).zip(claim.world.as_ref())?;
            Some(WorldInfo {
                namespace: claim_key.namespace.clone(),
                name: name.to_owned(),
                group: group.clone(),
                // An old world has no key label.
                key: name.strip_prefix(group)?.strip_prefix('-')?.to_owned(),
                size: claim.capacity.or(claim.requested),
                last_start: claim.last_start.clone(),
                deleting: claim.deleting,
            })
        })
    }

    /// The JSON of each object that a pre-check needs. With `full`, they are just what our own decisions see.
    pub fn snapshot(&self, namespace: Option<&str>, full: bool) -> Vec<String> {
        let networks = self.networks.within(namespace).map(|(_, network)| network.essentials.clone());
        let mut objects: Vec<_> =
            networks.chain(self.groups.within(namespace).map(|(_, group)| group.essentials.clone())).collect();
        if full {
            let reserved =
                self.reservations.keys().filter(|key| namespace.is_none_or(|namespace| key.namespace == namespace));
            let servers: BTreeSet<_> = self.servers.within(namespace).map(|(key, _)| key).chain(reserved).collect();
            objects.extend(servers.into_iter().filter_map(|key| self.server_for_rules(key)));
            let claims = self.claims.within(namespace).filter(|(key, _)| key.name.ends_with(CLAIM_SUFFIX));
            objects.extend(claims.filter_map(|(key, _)| self.claim_for_rules(key)));
        }
        objects
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Arc<WatchEvent>> {
        self.changes.0.subscribe()
    }

    pub(super) fn announce(&self, key: &Key, before: Option<&Member>, after: Option<&Member>) {
        if self.changes.0.receiver_count() == 0 {
            return;
        }
        let (before, after) = (before.map(|member| member.info(key)), after.map(|member| member.info(key)));
        if before == after {
            return;
        }
        if let Some(server) = before.filter(|before| after.as_ref().is_none_or(|after| after.uid != before.uid)) {
            _ = self.changes.0.send(Arc::new(WatchEvent::Removed { server }));
        }
        if let Some(server) = after {
            _ = self.changes.0.send(Arc::new(WatchEvent::Changed { server }));
        }
    }
}

impl Member {
    pub fn info(&self, key: &Key) -> ServerInfo {
        let status = self.status.clone().unwrap_or_default();
        let ready = status.ready_condition();
        let waits = status.conditions.iter().find(|condition| condition.kind == SYNCED && condition.status == "False");
        let message = ready.map_or(Cause::Accepted.describe(), |ready| &ready.message);
        ServerInfo {
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            uid: self.uid.clone(),
            group: self.parent.clone(),
            key: self.key().map(str::to_owned),
            queue_id: self.round().map(|round| round.queue_id.clone()),
            warm: self.is_warm(),
            phase: status.phase,
            reason: ready.map_or_else(|| word(Cause::Accepted), |ready| ready.reason.clone()),
            message: waits.map_or_else(|| message.to_owned(), |waits| format!("{message}; {}", waits.message)),
            unschedulable_since: status.unschedulable_since.map(|since| since.0.to_string()),
            address: status.address,
            node: status.node,
            players: status.players,
            resources: self.sizes(),
        }
    }
}
