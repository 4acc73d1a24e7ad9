//! Holding a world: every entry that its writer appends shows that nobody has taken it over.

use spawngate_core::history::Writer;

use crate::entry::{Entry, Lease};
use crate::log::{Head, RACES};
use crate::{Error, World, layout};

pub struct Holder {
    pub world: World,
    pub head: Head,
}

/// The entry that gives the world to `writer`.
pub fn taken(head: Option<&Head>, writer: Writer) -> Entry {
    let entry = head.map(|head| head.entry.clone()).unwrap_or_default();
    Entry { lease: Some(Lease { writer, token: layout::unique() }), released_by: None, ..entry }
}

impl Holder {
    /// Appends a change. After an error other than `Fenced` or `Deleted`, it may take effect all the same.
    pub async fn update(&mut self, mut change: impl FnMut(&mut Entry)) -> Result<(), Error> {
        let token = |head: &Head| head.entry.lease.as_ref().map(|lease| lease.token);
        for _ in 0..RACES {
            let mut entry = self.head.entry.clone();
            change(&mut entry);
            if let Some(head) = self.world.append(&self.head, entry).await? {
                self.head = head;
                return Ok(());
            }
            match self.world.head().await?.0.filter(|head| head.life == self.head.life && !head.entry.deleting) {
                // An earlier entry of ours has arrived late.
                Some(head) if token(&head) == token(&self.head) => self.head = head,
                Some(_) => return Err(Error::Fenced),
                None => {
                    // Our packs may have come after the wipe.
                    self.world.remove_strays().await?;
                    return Err(Error::Deleted);
                }
            }
        }
        Err(Error::Busy(None))
    }

    /// A lease that is no longer ours needs no release.
    pub async fn release(&mut self) -> Result<(), Error> {
        let release = |entry: &mut Entry| {
            if let Some(Lease { writer: Writer::Pod(pod), .. }) = entry.lease.take() {
                entry.released_by = Some(pod);
            }
        };
        match self.update(release).await {
            Err(Error::Fenced | Error::Deleted) => Ok(()),
            released => released,
        }
    }
}
