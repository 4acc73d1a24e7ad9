//! The state, as callers get to see it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use spawngate_core::api::{ServerInfo, WatchEvent, WorldInfo};
use spawngate_core::lifecycle::Cause;
use spawngate_core::names::CLAIM_SUFFIX;
use spawngate_core::text::word;
use tokio::sync::broadcast;

use super::{Member, State};
use crate::cluster::Key;

use crate::crd::ServerStatus;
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
    /// `wanted` is asked with each one's name and group.
    pub fn server_infos(&self, namespace: Option<&str>, wanted: impl Fn(&str, &str) -> bool) -> Vec<ServerInfo> {
        let servers = self.servers.within(namespace).filter(|(key, member)| wanted(&key.name, &member.parent));
        servers.map(|(key, member)| member.info(key)).collect()
    }

    /// Of the groups that `wanted` takes.
    pub fn world_infos<'a>(
        &'a self,
        namespace: Option<&'a str>,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = WorldInfo> {
        self.claims.within(namespace).filter_map(move |(claim_key, claim)| {
            let (group, _) = claim.world.as_ref().filter(|(group, _)| wanted(group))?;
            let name = claim_key.name.strip_suffix(CLAIM_SUFFIX)?;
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

    /// The JSON of the objects that a pre-check needs, with commas between. With `full`, they are
    /// just what our own decisions see.
    pub fn snapshot(&self, namespace: Option<&str>, full: bool) -> String {
        let networks = self.networks.within(namespace).map(|(_, network)| &network.essentials);
        let groups = self.groups.within(namespace).map(|(_, group)| &group.essentials);
        let mut objects: Vec<_> = networks.chain(groups).map(Cow::from).collect();
        if full {
            let reserved =
                self.reservations.keys().filter(|key| namespace.is_none_or(|namespace| key.namespace == namespace));
            let servers: BTreeSet<_> = self.servers.within(namespace).map(|(key, _)| key).chain(reserved).collect();
            objects.extend(servers.into_iter().filter_map(|key| self.server_for_rules(key)));
            let claims = self.claims.within(namespace).filter(|(key, _)| key.name.ends_with(CLAIM_SUFFIX));
            objects.extend(claims.filter_map(|(key, claim)| self.claim_for_rules(key, claim)));
        }
        objects.join(",")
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
        let none = ServerStatus::default();
        let status = self.status.as_ref().unwrap_or(&none);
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
            address: status.address.clone(),
            node: status.node.clone(),
            players: status.players,
            resources: self.sizes(),
        }
    }
}
