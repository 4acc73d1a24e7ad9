//! A world's numbered, create-only log.
//!
//! Old entries are removed, so creating an entry proves nothing by itself: its number may have been used before. An
//! entry counts once a later listing shows it as the newest of an anchored life. The newest is never removed while
//! its anchor is there, and an anchor never comes back.

use std::collections::BTreeMap;

use bytes::Bytes;
use object_store::ObjectStoreExt as _;

use crate::entry::Entry;
use crate::layout::{self, FOREIGN_MANIFEST, Life, Name};
use crate::retry::Tries;
use crate::{Error, World};

/// How often a step starts over because another writer came between.
pub const RACES: usize = 16;
/// The entries that a trim leaves. A folder is not listed in one instant, and must never look empty.
const SPARED: usize = 8;

/// The newest entry.
#[derive(Clone, Debug)]
pub struct Head {
    pub life: Life,
    pub number: u32,
    pub entry: Entry,
}

/// What lies directly under a key.
#[derive(Default)]
pub struct Listing {
    /// The numbers of each anchored life's entries, ascending. None for a life that has not begun.
    pub lives: BTreeMap<Life, Vec<u32>>,
    pub foreign: bool,
}

impl Listing {
    pub fn newest(&self) -> Option<(Life, u32)> {
        self.lives.iter().find_map(|(&life, numbers)| Some((life, *numbers.last()?)))
    }

    pub fn confirms(&self, head: &Head) -> bool {
        self.newest() == Some((head.life, head.number))
    }
}

impl World {
    pub(crate) async fn listing(&self) -> Result<Listing, Error> {
        let objects = self.bucket().list(&self.key).await?.objects;
        let names = || objects.iter().map(|object| (Name::of(&object.location, &self.key), object));
        let mut listing = Listing::default();
        for (name, object) in names() {
            match name {
                Name::Anchor(life) => _ = listing.lives.insert(life, Vec::new()),
                Name::Newer(format) => return Err(Error::Newer(format)),
                _ => listing.foreign |= object.location.filename() == Some(FOREIGN_MANIFEST),
            }
        }
        for (name, object) in names() {
            if let Name::Entry(life, number) = name
                && (number, object.size) != (1, 0)
                && let Some(numbers) = listing.lives.get_mut(&life)
            {
                numbers.insert(numbers.partition_point(|&earlier| earlier < number), number);
            }
        }
        if listing.lives.values().filter(|numbers| !numbers.is_empty()).count() > 1 {
            return Err(Error::Damaged("the logs of two worlds lie under one key".into()));
        }
        Ok(listing)
    }

    /// The newest entry, and whether Spawnery's layout is there.
    pub(crate) async fn head(&self) -> Result<(Option<Head>, bool), Error> {
        for _ in 0..RACES {
            let listing = self.listing().await?;
            let Some((life, number)) = listing.newest() else { return Ok((None, listing.foreign)) };
            let name = Name::Entry(life, number);
            if let Some(bytes) = self.bucket().get(&name.below(&self.key)).await? {
                let entry =
                    Entry::decode(&bytes).ok_or_else(|| Error::Damaged(format!("{name} fails its checksum")))?;
                return Ok((Some(Head { life, number, entry }), listing.foreign));
            }
        }
        Err(Error::Busy(None))
    }

    /// Writes the entry after `head`. `None` if it is not the newest: it lost, or was built upon at once.
    pub(crate) async fn append(&self, head: &Head, mut entry: Entry) -> Result<Option<Head>, Error> {
        let number = head.number.checked_add(1).ok_or_else(|| Error::Damaged("its log is full".into()))?;
        entry.nonce = layout::unique();
        if !self.bucket().create(&Name::Entry(head.life, number).below(&self.key), entry.encode()).await? {
            return Ok(None);
        }
        let (listing, head) = (self.listing().await?, Head { life: head.life, number, entry });
        if !listing.lives.contains_key(&head.life) {
            // What we wrote has outlived its world.
            _ = self.remove_strays().await;
        }
        if !listing.confirms(&head) {
            return Ok(None);
        }
        // The first entry stays, so that `abort` cannot succeed on a life that has begun.
        if let Some(numbers) = listing.lives.get(&head.life).filter(|numbers| numbers.len() > 3 * SPARED) {
            let old = numbers[..numbers.len() - SPARED].iter().filter(|&&number| number > 1);
            let old: Vec<_> = old.map(|&number| Name::Entry(head.life, number).below(&self.key)).collect();
            // The next append tries again.
            _ = self.bucket().delete(&old).await;
        }
        Ok(Some(head))
    }

    /// The first step to a new world. An anchor is sent once: a second try could land after its deletion.
    pub(crate) async fn anchor(&self) -> Result<Head, Error> {
        let mut tries = Tries::default();
        loop {
            let life = Life::new();
            let path = Name::Anchor(life).below(&self.key);
            let text = "A Spawngate world. Without this object, the world counts as deleted.\n";
            match tries.limit(0, self.bucket().objects.put(&path, text.into())).await {
                Ok(_) => return Ok(Head { life, number: 0, entry: Entry::default() }),
                Err(error) => tries.again(error).await?,
            }
        }
    }

    /// The second step. Of two who anchor at once, at least one sees the other, and begins only if the other cannot.
    pub(crate) async fn begin(&self, anchor: &Head, entry: Entry) -> Result<Option<Head>, Error> {
        let listing = self.listing().await?;
        let mut alone = listing.newest().is_none();
        for &rival in listing.lives.keys().filter(|&&life| life != anchor.life) {
            alone = alone && self.abort(rival).await?;
        }
        let head = if alone { self.append(anchor, entry).await? } else { None };
        if head.is_none() {
            self.abort(anchor.life).await?;
            // Two who have aborted each other must not do so for ever.
            tokio::time::sleep(std::time::Duration::from_millis(fastrand::u64(..200))).await;
        }
        Ok(head)
    }

    /// Takes a life's first entry with an empty one, and removes it. False if the life has begun.
    pub(crate) async fn abort(&self, life: Life) -> Result<bool, Error> {
        let first = Name::Entry(life, 1).below(&self.key);
        let aborted = self.bucket().create(&first, Bytes::new()).await?;
        if aborted {
            self.bucket().delete(&[Name::Anchor(life).below(&self.key)]).await?;
            self.bucket().delete(&[first]).await?;
        }
        Ok(aborted)
    }

    /// Writes the entry after `head`, or the first of a new world.
    pub(crate) async fn append_or_begin(&self, head: Option<&Head>, entry: Entry) -> Result<Option<Head>, Error> {
        match head {
            Some(head) => self.append(head, entry).await,
            None => self.begin(&self.anchor().await?, entry).await,
        }
    }
}
