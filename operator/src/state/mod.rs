//! What the leader knows: the cluster's objects, its own writes that are under way, and the core's snapshot of both.

mod acceptance;
mod changes;
mod claims;
mod custom;
mod nodes;
mod objects;
mod pending;
mod pods;
mod rounds;
mod store;
mod views;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use kube::api::DynamicObject;
use spawngate_core::Snapshot;
use spawngate_core::lifecycle::{Counts, Millis};
use spawngate_core::visibility::is_private;

pub use acceptance::Template;
pub use claims::{Claim, StorageClass};
pub use custom::{Group, Member, Network};
pub use nodes::Tenant;
pub use objects::Cached;
pub use pods::Pod;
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
    reservations: HashMap<Key, pending::Reservation>,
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
}

/// Kubernetes promises that the versions of one resource compare as numbers.
fn version(object: &DynamicObject) -> u64 {
    object.metadata.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or_default()
}
