//! What the leader knows: the cluster's objects, its own writes that are under way, and the core's snapshot of both.

mod acceptance;
mod nodes;
mod objects;
mod rounds;
mod store;
mod views;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use kube::api::DynamicObject;
use serde_json::{Value, json};
use spawngate_core::lifecycle::{Counts, Millis};
use spawngate_core::names::CLAIM_SUFFIX;
use spawngate_core::visibility::is_private;
use spawngate_core::{Kind, Snapshot};

pub use acceptance::Template;
pub use nodes::Tenant;
pub use objects::{Cached, Claim, Group, Member, Network, Pod, StorageClass};
pub use rounds::QueueKey;
pub use spawngate_core::capacity::Node;
pub use store::{Origin, Store};

use crate::channel::{AgentNotes, Agents};
use crate::cluster::Key;
use crate::crd::ServerGroupSpec;
use crate::ping::Pinger;
use crate::queue::{Queue, Task};

/// A group's status waits this long, so that a burst of starts costs it few writes.
const GATHER: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct State {
    pub rules: Snapshot,
    pub networks: Store<Network>,
    pub groups: Store<Group>,
    pub servers: Store<Member>,
    pub claims: Store<Claim>,
    pub pods: Store<Pod>,
    pub nodes: Store<Node>,
    pub classes: Store<StorageClass>,
    pub tenants: Store<Tenant>,
    pub agents: Agents,
    pub rounds: rounds::Rounds,
    pub notes: HashMap<Key, Notes>,
    pub group_notes: HashMap<Key, GroupNotes>,
    /// By Network: its uid, and the CA that its namespace was given.
    pub published_cas: HashMap<Key, (String, String)>,
    /// The namespaces that have the game pods' ServiceAccount.
    pub prepared_namespaces: HashSet<String>,
    /// The worlds in the bucket whose deletion is not finished.
    pub doomed: HashSet<spawngate_worlds::WorldId>,
    pub queue: Queue,
    worlds_secret: String,
    reservations: HashMap<Key, Reservation>,
    /// The claims whose delete got no answer, and may still land.
    doubted_claims: HashSet<Key>,
    changes: views::Changes,
}

/// What is known of one Server and not worth a write.
#[derive(Default)]
pub struct Notes {
    pub pinger: Option<Pinger>,
    pub counts: Option<Counts>,
    pub agent: AgentNotes,
    pub sync: crate::reconcile::SyncNotes,
    /// Its pod is being made, and counts against the ceiling.
    pub admitted: bool,
    pub failed_reconciles: u32,
    /// When to try again to grow its claim.
    pub resize_after: Millis,
}

/// The same of a group.
#[derive(Clone, Copy, Default)]
pub struct GroupNotes {
    /// When one of its servers last failed. That server may be gone by now.
    pub failed_at: Option<Millis>,
    /// When one last became Ready.
    pub ready_at: Option<Millis>,
    pub has_budget: bool,
}

/// A Server that we have asked the API server to create. It holds its slot until we know the outcome.
struct Reservation {
    server: Value,
    /// The uid of the ended Server whose place it takes.
    replaces: Option<String>,
    /// Tells it from a later reservation of the same name.
    ticket: u64,
}

impl State {
    pub fn new(queue: Queue, worlds_secret: String) -> Self {
        Self { queue, worlds_secret, ..Self::default() }
    }

    pub fn apply<T: Cached>(&mut self, object: DynamicObject, origin: Origin) {
        let key = Key::of(&object);
        self.change::<T>(&key, |store| store.put(&key, version(&object), origin, || T::read(&object)));
    }

    pub fn deleted<T: Cached>(&mut self, object: &DynamicObject) {
        let key = Key::of(object);
        self.change::<T>(&key, |store| store.delete(&key, version(object)));
    }

    pub fn forget<T: Cached>(&mut self, key: &Key) {
        self.change::<T>(key, |store| store.forget(key));
    }

    pub fn version<T: Cached>(&mut self, key: &Key) -> Option<u64> {
        T::store(self).version(key)
    }

    pub fn begin_list<T: Cached>(&mut self) {
        T::store(self).begin_list();
    }

    pub fn end_list<T: Cached>(&mut self) {
        for key in T::store(self).unlisted() {
            self.change::<T>(&key, |store| store.remove(&key));
        }
    }

    fn change<T: Cached>(&mut self, key: &Key, change: impl FnOnce(&mut Store<T>) -> bool) {
        let before = T::store(self).get(key).cloned();
        if change(T::store(self)) {
            T::changed(self, key, before.as_deref());
        }
    }

    /// From now on the rules count `server`, though it does not exist yet.
    pub fn reserve(&mut self, key: &Key, server: &Value) -> u64 {
        let ticket = fastrand::u64(..);
        let replaces = self.servers.get(key).map(|ended| ended.uid.clone());
        let server = json!({"kind": "Server", "metadata": {"name": key.name, "namespace": key.namespace}, "spec": server["spec"]});
        self.reservations.insert(key.clone(), Reservation { server, replaces, ticket });
        self.show_server_to_rules(key);
        ticket
    }

    /// The create got no answer. As a leaving member, it keeps its slot and its key is told to ask again.
    pub fn doubt_reservation(&mut self, key: &Key) {
        if let Some(reservation) = self.reservations.get_mut(key) {
            reservation.server["status"] = json!({"phase": "Terminating"});
            self.show_server_to_rules(key);
        }
    }

    pub fn unreserve(&mut self, key: &Key, ticket: u64) {
        if self.reservations.get(key).is_some_and(|reservation| reservation.ticket == ticket) {
            self.reservations.remove(key);
            self.show_server_to_rules(key);
        }
    }

    pub fn is_reserved(&self, key: &Key) -> bool {
        self.reservations.contains_key(key)
    }

    /// The ended Server whose place a reservation takes, if that is still there.
    pub fn replaced_by_reservation(&self, key: &Key) -> Option<String> {
        self.reservations
            .get(key)?
            .replaces
            .clone()
            .filter(|uid| self.servers.get(key).is_some_and(|ended| ended.uid == *uid))
    }

    pub fn reserved_in(&self, group: &Key) -> usize {
        let is_member = |(key, reserved): &(&Key, &Reservation)| {
            key.namespace == group.namespace && reserved.server["spec"]["groupRef"]["name"] == group.name
        };
        self.reservations.iter().filter(is_member).count()
    }

    /// While it is in doubt, the rules see the claim as being deleted.
    pub fn doubt_claim(&mut self, key: &Key, doubted: bool) {
        _ = if doubted { self.doubted_claims.insert(key.clone()) } else { self.doubted_claims.remove(key) };
        self.claim_changed(key);
    }

    pub fn is_doubted(&self, claim: &Key) -> bool {
        self.doubted_claims.contains(claim)
    }

    pub fn members<'a>(&'a self, group: &'a Key) -> impl Iterator<Item = (&'a Key, &'a Arc<Member>)> {
        self.servers.within(Some(&group.namespace)).filter(|(_, member)| member.parent == group.name)
    }

    pub fn group_spec(&self, group: &Key) -> Option<&ServerGroupSpec> {
        self.groups.get(group)?.spec.as_ref().ok()
    }

    pub fn is_private(&self, key: &Key, member: &Member) -> bool {
        is_private(self.group_spec(&key.sibling(&member.parent)).map(|group| group.group_type), member.key())
    }

    pub fn wake_server(&self, key: &Key) {
        self.queue.now(Task::Server(key.clone()));
    }

    pub fn wake_group(&self, key: Key) {
        self.queue.after(Task::Group(key), GATHER);
    }

    fn server_for_rules(&self, key: &Key) -> Option<String> {
        let reserved = self.reservations.get(key).map(|reservation| reservation.server.to_string());
        reserved.or_else(|| Some(self.servers.get(key)?.essentials.clone()))
    }

    fn claim_for_rules(&self, key: &Key) -> Option<String> {
        let essentials = self.claims.get(key).map(|claim| claim.essentials.clone())?;
        if !self.doubted_claims.contains(key) {
            return Some(essentials);
        }
        let mut claim: Value = serde_json::from_str(&essentials).ok()?;
        claim["metadata"]["deletionTimestamp"] = jiff::Timestamp::now().to_string().into();
        Some(claim.to_string())
    }

    fn show_server_to_rules(&mut self, key: &Key) {
        self.rules.update(Kind::Server, &key.namespace, &key.name, self.server_for_rules(key).as_deref());
        self.promise_room(key);
    }

    fn server_changed(&mut self, key: &Key, before: Option<&Member>) {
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

    fn claim_changed(&mut self, key: &Key) {
        self.rules.update(Kind::Claim, &key.namespace, &key.name, self.claim_for_rules(key).as_deref());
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

    fn group_changed(&mut self, key: &Key, before: Option<&Group>) {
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

    fn network_changed(&mut self, key: &Key, _: Option<&Network>) {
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

/// Kubernetes promises that the versions of one resource compare as numbers.
fn version(object: &DynamicObject) -> u64 {
    object.metadata.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or_default()
}
