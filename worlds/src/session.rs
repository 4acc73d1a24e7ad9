//! A pod's hold on a world, from the download to the last upload.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures::future::OptionFuture;
use spawngate_core::history::Writer;
use spawngate_core::retention::Retention;
use tokio::sync::oneshot;

use crate::chunk::Chunk;
use crate::folder::{CLOCK_TICK, Folder};
use crate::lease::{self, Holder};
use crate::log::{Head, RACES};
use crate::manifest::{self, Manifest};
use crate::pack::{self, Names};
use crate::place::Place;
use crate::sweep::Needs;
use crate::upload::{Base, Upload};
use crate::world::history_of;
use crate::{Error, Progress, Report, Selection, World, blocking, download};

/// Where a pod keeps a world.
#[derive(Clone, Debug)]
pub struct Site {
    /// The pod's uid.
    pub pod: String,
    /// The game's folder.
    pub data: PathBuf,
    /// Which of its files are the world.
    pub selection: Selection,
    /// A folder that lasts as long as `data`, and that the game cannot reach.
    pub state: PathBuf,
    /// Applied with each commit.
    pub retention: Retention,
    /// Follows each download and upload.
    pub progress: Progress,
}

/// The lease of a pod, and what it knows of its folder.
pub struct Session {
    site: Site,
    folder: Folder,
    holder: Holder,
    names: Names,
    base: Base,
    /// Of the generation that `base` is.
    root: Option<Chunk>,
    needs: Needs,
    /// An upload has failed, so its commit may have happened, or may still.
    is_unsure: bool,
    may_have_garbage: bool,
}

impl Session {
    /// Probes the store, takes the lease, from another pod too, and downloads the world. If that was done at this
    /// site, it leaves the folder as it is, and needs this pod to be the world's last writer still.
    pub async fn open(world: &World, site: &Site) -> Result<Self, Error> {
        let folder = Folder::open(&site.data, site.selection.clone())?;
        let probe = OptionFuture::from((!Place::is_live(&site.state)?).then(|| world.store.probe_writes()));
        let (probe, seen) = tokio::join!(probe, world.head());
        let probe = OptionFuture::from(probe.transpose()?);
        tokio::join!(Box::pin(Self::take(world, site, folder, seen)), probe).0
    }

    /// `seen` is a first look at the world's log.
    async fn take(
        world: &World,
        site: &Site,
        folder: Folder,
        mut seen: Result<(Option<Head>, bool), Error>,
    ) -> Result<Self, Error> {
        for _ in 0..RACES {
            let (head, foreign) = seen?;
            let place = admit(world, site, head.as_ref(), foreign)?;
            let entry = lease::taken(head.as_ref(), Writer::Pod(site.pod.clone()));
            let lease = async { world.append_or_begin(head.as_ref(), entry).await?.ok_or(Error::Busy(None)) };
            let files = async {
                let manifest = current_manifest(world, head.as_ref()).await?;
                if let Some(head) = head.as_ref().filter(|_| !place.is_live)
                    && let Some(kept) = head.entry.current()
                {
                    clear(&folder, &manifest).await?;
                    let written = world.download(head.life, &manifest, &folder, &site.progress).await;
                    world.unless_pruned(kept, written, Error::Busy(None)).await?;
                }
                Ok::<_, Error>(manifest)
            };
            // Both run to their end, so that nothing still writes to the folder when the next try clears it.
            let (head, manifest) = match tokio::join!(lease, files) {
                (Err(Error::Busy(None)), _) => {
                    seen = world.head().await;
                    continue;
                }
                (head, manifest) => (head?, manifest?),
            };
            let mut base = Base { manifest, stamps: Arc::default() };
            if !place.is_live {
                trust(&folder.with_every_world(&base.manifest.files), &mut base).await?;
                Place { life: Some(head.life), is_live: true, ..place }.write(&site.state)?;
            }
            return Ok(Self {
                site: site.clone(),
                folder,
                names: Names::new(head.life, head.number),
                root: head.entry.current().map(|kept| kept.root),
                holder: Holder { world: world.clone(), head },
                base,
                needs: Needs::default(),
                is_unsure: false,
                may_have_garbage: false,
            });
        }
        Err(Error::Busy(None))
    }

    /// The current generation, or 0 before the first.
    pub fn generation(&self) -> i64 {
        self.holder.head.entry.current().map_or(0, |kept| kept.generation.number)
    }

    /// Commits the folder as a new generation, if it has changed. `read` hears as soon as the files may change again;
    /// with it, packs wait on disk for a slow store.
    pub async fn snapshot(&mut self, read: Option<oneshot::Sender<()>>) -> Result<Report, Error> {
        self.settle().await?;
        let folder = self.folder.with_every_world(&self.base.manifest.files);
        let scan = folder.scan().await?.unless_empty()?;
        let (world, spill) = (self.holder.world.clone(), read.as_ref().map(|_| self.site.state.clone()));
        let (packer, sending) = pack::start(&world, self.names.clone(), spill);
        let upload = Upload {
            folder,
            base: self.base.clone(),
            packer: Mutex::new(packer),
            progress: self.site.progress.clone(),
            is_import: false,
        };
        self.is_unsure = true;
        let uploaded = upload.run(scan, sending, || _ = read.map(|read| read.send(()))).await?;
        if let Some(root) = uploaded.root {
            let retention = self.site.retention;
            self.holder
                .update(|entry| {
                    entry.push(root, None);
                    entry.thin(&retention);
                })
                .await?;
            let packs = uploaded.base.manifest.root.packs.keys().copied().chain([root.pack]);
            self.needs.insert(self.generation(), packs.collect());
            (self.root, self.may_have_garbage) = (Some(root), true);
        }
        (self.base, self.is_unsure) = (uploaded.base, false);
        Ok(Report { generation: self.generation(), ..uploaded.report })
    }

    /// Removes the data of the generations that commits have dropped.
    pub async fn sweep(&mut self) -> Result<(), Error> {
        if self.may_have_garbage && !self.is_unsure {
            self.holder.world.sweep(&self.holder.head, &mut self.needs).await?;
            self.may_have_garbage = false;
        }
        Ok(())
    }

    /// Ends this pod's lease, if it has one.
    pub async fn release(world: &World, site: &Site) -> Result<(), Error> {
        match world.head().await?.0.filter(|head| head.entry.writer() == Some(Writer::Pod(site.pod.clone()))) {
            Some(head) => Holder { world: world.clone(), head }.release().await,
            None => Ok(()),
        }
    }

    /// Shuts out the commit that may be on its way, learns whether it came, and removes what the failure left.
    pub(crate) async fn settle(&mut self) -> Result<(), Error> {
        if !self.is_unsure {
            return Ok(());
        }
        self.holder.update(|_| ()).await?;
        let root = self.holder.head.entry.current().map(|kept| kept.root);
        if root != self.root {
            let manifest = current_manifest(&self.holder.world, Some(&self.holder.head)).await?;
            (self.base, self.root) = (Base { manifest, stamps: Arc::default() }, root);
        }
        (self.is_unsure, self.may_have_garbage) = (false, true);
        // Leftovers may be what fills the store, but they must not hold up the upload.
        _ = self.sweep().await;
        Ok(())
    }
}

/// Whether this pod may take the lease. Its first look at the world is recorded.
fn admit(world: &World, site: &Site, head: Option<&Head>, foreign: bool) -> Result<Place, Error> {
    let (history, life) = (history_of(head, foreign), head.map(|head| head.life));
    let mut place =
        Place::read(&site.state)?.unwrap_or(Place { life, predecessor: history.writer.clone(), is_live: false });
    if !place.is_live {
        place.life = place.life.or(life);
        place.write(&site.state)?;
    }
    match &history.writer {
        _ if history.deleting || place.life != life => Err(Error::Deleted),
        Some(Writer::Pod(pod)) if *pod == site.pod => Ok(place),
        Some(Writer::Pod(_)) if history.writer != place.predecessor => Err(Error::Fenced),
        None if head.is_some_and(|head| head.entry.released_by.as_ref() == Some(&site.pod)) => Ok(place),
        _ if place.is_live => Err(Error::Fenced),
        _ if history.is_held(crate::now()) => Err(Error::Busy(history.writer)),
        _ if history.foreign => Err(Error::Foreign(world.id.to_string())),
        _ => Ok(place),
    }
}

pub async fn current_manifest(world: &World, head: Option<&Head>) -> Result<Manifest, Error> {
    match head.and_then(|head| Some((head.life, head.entry.current()?))) {
        Some((life, kept)) => world.unless_pruned(kept, world.manifest(life, kept.root).await, Error::Busy(None)).await,
        None => Ok(Manifest::default()),
    }
}

/// Removes what an earlier try, or an init container, has put where the world goes.
async fn clear(folder: &Folder, manifest: &Manifest) -> Result<(), Error> {
    let (found, folder, files) = (folder.scan().await?.found, folder.clone(), manifest.files.clone());
    blocking(move || {
        for found in found.iter().filter(|found| !found.is_folder) {
            folder.dir.remove_file(found.path.as_path()).map_err(Error::file(found.path.as_path()))?;
        }
        if folder.dir.entries().map_err(Error::file("."))?.next().is_some() {
            download::remove(&files, &folder);
        }
        Ok(())
    })
    .await
}

/// Notes that the files are as they were downloaded, so that no snapshot needs to read them.
async fn trust(folder: &Folder, base: &mut Base) -> Result<(), Error> {
    let (scan, ()) = tokio::join!(folder.scan(), tokio::time::sleep(CLOCK_TICK + CLOCK_TICK / 4));
    let mut stamps = vec![None; base.manifest.files.len()];
    for found in scan?.found.into_iter().filter(|found| !found.is_folder && found.stamp.is_settled()) {
        if let Some((index, _)) = manifest::find(&base.manifest.files, &found.path.0) {
            stamps[index] = Some(found.stamp);
        }
    }
    base.stamps = Arc::new(stamps);
    Ok(())
}
