//! Removing what nothing needs.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt as _, TryStreamExt as _, stream};
use object_store::path::Path;

use crate::layout::{Name, PackId};
use crate::log::{Head, Listing};
use crate::{Error, World};

/// The packs that each generation needs, by its number, so that a writer reads each root once.
pub type Needs = BTreeMap<i64, Vec<PackId>>;

impl World {
    /// Removes the packs that no generation of `head` needs. Its lease, if any, is the caller's, who is not uploading.
    ///
    /// The packs are listed while `head` is the newest entry, and a later writer builds only on its generations and on
    /// packs with new names. So this is safe however late its deletes arrive.
    pub(crate) async fn sweep(&self, head: &Head, needs: &mut Needs) -> Result<(), Error> {
        let generations = &head.entry.generations;
        needs.retain(|&number, _| generations.iter().any(|kept| kept.generation.number == number));
        let unknown: Vec<_> =
            generations.iter().filter(|kept| !needs.contains_key(&kept.generation.number)).copied().collect();
        let read = stream::iter(unknown).map(|kept| async move {
            let root = self.unless_pruned(&kept, self.root(head.life, kept.root).await, Error::Busy(None)).await?;
            let packs = root.packs.into_keys().chain([kept.root.pack]);
            Ok::<_, Error>((kept.generation.number, packs.collect()))
        });
        let (read, (objects, listing)) =
            tokio::try_join!(read.buffer_unordered(8).try_collect::<Needs>(), self.survey())?;
        needs.extend(read);
        if !listing.confirms(head) {
            return Err(Error::Busy(None));
        }
        let needed: BTreeSet<_> = needs.values().flatten().collect();
        let is_garbage = |path: &Path| match Name::of(path, &self.key) {
            Name::Pack(life, pack) if life == head.life => !needed.contains(&pack),
            name => is_stray(name, &listing),
        };
        self.bucket().delete(&objects.into_iter().filter(is_garbage).collect::<Vec<_>>()).await
    }

    /// Removes what is left of deleted worlds under this key.
    pub(crate) async fn remove_strays(&self) -> Result<(), Error> {
        let (mut objects, listing) = self.survey().await?;
        objects.retain(|path| is_stray(Name::of(path, &self.key), &listing));
        self.bucket().delete(&objects).await
    }

    /// In this order: an anchor precedes its life's other objects, so if the later listing lacks it, it was deleted.
    async fn survey(&self) -> Result<(Vec<Path>, Listing), Error> {
        let objects = self.bucket().list_all(&self.key).await?.into_iter().map(|object| object.location).collect();
        Ok((objects, self.listing().await?))
    }
}

fn is_stray(name: Name, listing: &Listing) -> bool {
    name.life().is_some_and(|life| !listing.lives.contains_key(&life))
}
