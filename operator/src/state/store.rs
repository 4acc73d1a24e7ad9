//! The newest known state of each object of one kind, from the watch and from our own calls alike.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::cluster::Key;

/// Where a state of an object was learned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    List,
    Watch,
    Call,
}

pub struct Store<T> {
    items: BTreeMap<Key, Item<T>>,
    /// What a call found gone, with its last version, until the watch has come that far.
    gone: HashMap<Key, u64>,
    /// The watch has told of everything up to this version.
    watched: u64,
    /// Counts the lists, so that one can end by dropping what it did not see.
    list: u32,
}

struct Item<T> {
    version: u64,
    list: u32,
    value: Arc<T>,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), gone: HashMap::new(), watched: 0, list: 0 }
    }
}

impl<T> Store<T> {
    pub fn get(&self, key: &Key) -> Option<&Arc<T>> {
        self.items.get(key).map(|item| &item.value)
    }

    pub fn version(&self, key: &Key) -> Option<u64> {
        self.items.get(key).map(|item| item.version)
    }

    /// In the order of their keys. `None` is every namespace.
    pub fn within<'a>(&'a self, namespace: Option<&'a str>) -> impl Iterator<Item = (&'a Key, &'a Arc<T>)> {
        let items = self.items.range(Key::new(namespace.unwrap_or_default(), "")..);
        items
            .take_while(move |(key, _)| namespace.is_none_or(|namespace| key.namespace == namespace))
            .map(|(key, item)| (key, &item.value))
    }

    /// Stores the value unless a later state is known. Says whether it did.
    pub fn put(&mut self, key: &Key, version: u64, origin: Origin, value: impl FnOnce() -> T) -> bool {
        // The watch may have told of this object's deletion already.
        let overtaken = origin == Origin::Call && version <= self.watched;
        let known = self.version(key).max(self.gone.get(key).copied());
        if origin == Origin::Watch {
            self.advance(version);
        }
        // A list overrules all from before it began, even with a lower version, as after etcd is restored.
        let overruled =
            self.items.get_mut(key).filter(|item| origin == Origin::List && item.list != self.list).map(|item| {
                item.list = self.list;
                item.version != version
            });
        if !overruled.unwrap_or(!overtaken && known < Some(version)) {
            return false;
        }
        self.items.insert(key.clone(), Item { version, list: self.list, value: Arc::new(value()) });
        true
    }

    /// The watch says that it was deleted at `version`. Says whether that removed anything.
    pub fn delete(&mut self, key: &Key, version: u64) -> bool {
        self.advance(version);
        self.version(key).is_some_and(|known| known <= version) && self.remove(key)
    }

    pub fn remove(&mut self, key: &Key) -> bool {
        self.items.remove(key).is_some()
    }

    /// A call found it gone.
    pub fn forget(&mut self, key: &Key) -> bool {
        self.items.remove(key).map(|item| self.gone.insert(key.clone(), item.version)).is_some()
    }

    pub fn begin_list(&mut self) {
        self.list += 1;
        self.watched = 0;
        self.gone.clear();
    }

    /// What the list did not have, and no call has shown since it began.
    pub fn unlisted(&self) -> Vec<Key> {
        self.items.iter().filter(|(_, item)| item.list != self.list).map(|(key, _)| key.clone()).collect()
    }

    fn advance(&mut self, version: u64) {
        self.watched = version;
        self.gone.retain(|_, last| *last > version);
    }
}
