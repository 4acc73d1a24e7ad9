//! One world's history, and the changes to it that move no data.

use std::fmt;

use object_store::path::Path;
use spawngate_core::history::{Generation, History};
use spawngate_core::retention::Retention;

use crate::bucket::Bucket;
use crate::entry::{Entry, Kept};
use crate::log::Head;
use crate::sweep::Needs;
use crate::{Error, Store};

/// Shown as `NAMESPACE/GROUP/KEY`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorldId {
    /// The group's namespace.
    pub namespace: String,
    /// The ServerGroup.
    pub group: String,
    /// The member's key.
    pub key: String,
}

impl fmt::Display for WorldId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.namespace, self.group, self.key)
    }
}

/// A key in a store. Any of its futures may be dropped at any point, which leaves every kept generation whole.
#[derive(Clone, Debug)]
pub struct World {
    pub(crate) store: Store,
    pub(crate) key: Path,
    pub(crate) id: WorldId,
}

impl World {
    /// Its namespace, group and key.
    pub fn id(&self) -> &WorldId {
        &self.id
    }

    /// One listing, and one read if the key has a log.
    pub async fn history(&self) -> Result<History, Error> {
        let (head, foreign) = self.head().await?;
        Ok(history_of(head.as_ref(), foreign))
    }

    /// Makes a copy of `generation` the current one, and ends any lease. The generations that restores have replaced
    /// are pinned until the next commit. [`Error::Busy`] if the history is no longer `seen`.
    pub async fn restore(&self, seen: &History, generation: i64) -> Result<Generation, Error> {
        let (head, foreign) = self.head().await?;
        let history = history_of(head.as_ref(), foreign);
        if history != *seen || history.is_held(crate::now()) {
            return Err(Error::Busy(history.writer));
        }
        let head = self.readable(head, foreign)?;
        let mut entry = Entry { lease: None, ..head.entry.clone() };
        let restored = entry.push(head.entry.find(Some(generation))?.root, Some(generation));
        if self.append(&head, entry).await?.is_some() || self.keeps(&restored).await? {
            return Ok(restored.generation);
        }
        Err(Error::Busy(None))
    }

    /// Drops the generations that `retention` does not keep, and the data that no other needs. It gives how many went.
    /// [`Error::Busy`] if a writer holds the world.
    pub async fn prune(&self, retention: &Retention) -> Result<usize, Error> {
        let (Some(head), _) = self.head().await? else { return Ok(0) };
        let history = history_of(Some(&head), false);
        if history.deleting {
            return Err(Error::Deleted);
        }
        if history.is_in_use(crate::now()) {
            return Err(Error::Busy(history.writer));
        }
        let mut entry = Entry { lease: None, ..head.entry.clone() };
        entry.thin(retention);
        let dropped = head.entry.generations.len() - entry.generations.len();
        let head =
            if entry == head.entry { head } else { self.append(&head, entry).await?.ok_or(Error::Busy(None))? };
        self.sweep(&head, &mut Needs::default()).await?;
        Ok(dropped)
    }

    /// The head of a world that has something to read.
    pub(crate) fn readable(&self, head: Option<Head>, foreign: bool) -> Result<Head, Error> {
        match head {
            Some(head) if head.entry.deleting => Err(Error::Deleted),
            Some(head) if head.entry.current().is_some() => Ok(head),
            _ if foreign => Err(Error::Foreign(self.id.to_string())),
            _ => Err(Error::NoWorld),
        }
    }

    pub(crate) async fn keeps(&self, wanted: &Kept) -> Result<bool, Error> {
        let is_wanted = |kept: &Kept| (kept.generation, kept.root) == (wanted.generation, wanted.root);
        Ok(self
            .head()
            .await?
            .0
            .is_some_and(|head| !head.entry.deleting && head.entry.generations.iter().any(is_wanted)))
    }

    pub(crate) fn bucket(&self) -> &Bucket {
        &self.store.bucket
    }
}

pub fn history_of(head: Option<&Head>, foreign: bool) -> History {
    let Some(Head { entry, .. }) = head else { return History { foreign, ..History::default() } };
    History {
        generations: entry.generations.iter().map(|kept| kept.generation).collect(),
        writer: entry.writer(),
        deleting: entry.deleting,
        foreign: foreign && entry.generations.is_empty(),
    }
}
