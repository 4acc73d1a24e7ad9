//! Deleting a world: a marker that dooms its life, an entry that fences its writer, and then the wipe.

use std::collections::BTreeMap;

use bytes::Bytes;
use object_store::path::Path;

use crate::entry::Entry;
use crate::layout::{Life, Name};
use crate::log::{Head, RACES};
use crate::{Error, Store, World};

/// No namespace starts with a dot.
const MARKERS: &str = ".spawngate-deleting";

impl Store {
    /// The worlds whose deletion has begun and is not finished.
    pub async fn deletions(&self) -> Result<Vec<World>, Error> {
        let markers = self.bucket.list_all(&MARKERS.into()).await?;
        let worlds = markers.iter().filter_map(|marker| {
            let (id, _life) = marker.location.filename()?.rsplit_once('_')?;
            self.world_at(&id.replace('_', "/")).ok()
        });
        Ok(worlds.map(|world| (world.id.clone(), world)).collect::<BTreeMap<_, _>>().into_values().collect())
    }
}

impl World {
    /// Fences every writer, and lets none in until [`Self::finish_delete`], also where the key has no world yet.
    /// If it fails, the deletion may have begun all the same.
    pub async fn begin_delete(&self) -> Result<(), Error> {
        for _ in 0..RACES {
            let head = match self.head().await?.0 {
                None => self.append_or_begin(None, Entry::default()).await?,
                head => head,
            };
            if let Some(head) = head {
                self.bucket().put(&self.marker(head.life), Bytes::from_static(b"deleting\n")).await?;
                return self.close(head).await;
            }
        }
        Err(Error::Busy(None))
    }

    /// Removes all of a world whose deletion has begun, also its copy in Spawnery's layout. A world that was made
    /// since, or whose deletion has not begun, is left alone.
    pub async fn finish_delete(&self) -> Result<(), Error> {
        let start = self.marker_start();
        let markers = self.bucket().list_all(&MARKERS.into()).await?.into_iter().map(|marker| marker.location);
        let markers: Vec<_> = markers.filter(|marker| marker.as_ref().starts_with(&start)).collect();
        if let (Some(head), _) = self.head().await?
            && (head.entry.deleting || markers.contains(&self.marker(head.life)))
        {
            let life = head.life;
            self.close(head).await?;
            // The anchor goes last, so that the world reads as being deleted until its data is gone.
            let objects = self.bucket().list_all(&self.key).await?.into_iter().map(|object| object.location);
            let is_data = |name| matches!(name, Name::Pack(owner, _) if owner == life) || name == Name::Other;
            self.bucket()
                .delete(&objects.filter(|path| is_data(Name::of(path, &self.key))).collect::<Vec<_>>())
                .await?;
            self.bucket().delete(&[Name::Anchor(life).below(&self.key)]).await?;
        }
        for (life, numbers) in self.listing().await?.lives {
            if numbers.is_empty() {
                self.abort(life).await?;
            }
        }
        self.remove_strays().await?;
        self.bucket().delete(&markers).await
    }

    /// Ends the log of the life of `head`, unless that life is over.
    async fn close(&self, mut head: Head) -> Result<(), Error> {
        let last = Entry { deleting: true, ..Entry::default() };
        for _ in 0..RACES {
            if head.entry.deleting || self.append(&head, last.clone()).await?.is_some() {
                return Ok(());
            }
            match self.head().await?.0 {
                Some(newer) if newer.life == head.life => head = newer,
                _ => return Ok(()),
            }
        }
        Err(Error::Busy(None))
    }

    fn marker(&self, life: Life) -> Path {
        Path::from(format!("{}{life}", self.marker_start()))
    }

    fn marker_start(&self) -> String {
        format!("{MARKERS}/{}_", self.id.to_string().replace('/', "_"))
    }
}
