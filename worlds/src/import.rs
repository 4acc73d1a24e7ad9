//! Making a folder the current generation of a world that no pod runs.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use spawngate_core::history::Writer;

use crate::chunk::Chunk;
use crate::entry::Entry;
use crate::folder::{Folder, Scan};
use crate::lease::{self, Holder};
use crate::log::Head;
use crate::pack::{self, Names};
use crate::session::current_manifest;
use crate::upload::{Base, Upload, Uploaded};
use crate::world::history_of;
use crate::{Error, Progress, Report, Selection, World};

/// How long a killed import holds its world.
const LEASE_MILLIS: i64 = 120_000;
const RENEWAL: Duration = Duration::from_secs(30);

/// How to import.
#[derive(Clone, Debug, Default)]
pub struct Import {
    /// Which files to take.
    pub selection: Selection,
    /// Take the world from a pod, whose play since its last snapshot is then lost, or from another import.
    pub force: bool,
    /// Upload all of it, and rely on nothing that is stored. That mends a damaged world.
    pub full: bool,
    /// Follows the reading.
    pub progress: Progress,
}

impl World {
    /// Adds a generation, and drops none. It probes the store first.
    pub async fn import(&self, from: &Path, import: &Import) -> Result<Report, Error> {
        let folder = Folder::open(from, import.selection.clone())?;
        let (probe, head, scan) = tokio::join!(self.store.probe_writes(), self.head(), folder.scan());
        let probe = probe?;
        let imported = async { self.add_generation(folder, scan?.unless_empty()?, head?.0, import).await };
        tokio::join!(Box::pin(imported), probe).0
    }

    async fn add_generation(
        &self,
        folder: Folder,
        mut scan: Scan,
        head: Option<Head>,
        import: &Import,
    ) -> Result<Report, Error> {
        let unlisted = folder.unlisted_worlds(&[]).into_iter();
        scan.skipped
            .splice(..0, unlisted.map(|world| format!("{world:?} is a world, and is not among the paths to keep")));
        let history = history_of(head.as_ref(), false);
        if history.deleting {
            return Err(Error::Deleted);
        }
        if !import.force && history.is_in_use(crate::now()) {
            return Err(Error::Busy(history.writer));
        }

        let entry = lease::taken(head.as_ref(), until());
        let (mut holder, uploaded) = if let Some(head) = head {
            let head = self.append(&head, entry).await?.ok_or(Error::Busy(None))?;
            self.hold(async { Ok(head.clone()) }, Box::pin(self.upload(&head, head.number, folder, scan, import)))
                .await?
        } else {
            // Nobody else writes to a life that we have anchored, so its packs need not wait for its first entry.
            let anchor = self.anchor().await?;
            let begin = async { self.begin(&anchor, entry).await?.ok_or(Error::Busy(None)) };
            let held = self.hold(Box::pin(begin), Box::pin(self.upload(&anchor, 1, folder, scan, import))).await;
            if matches!(held, Err(Error::Busy(_))) {
                _ = self.remove_strays().await;
            }
            held?
        };
        let (root, report) = match uploaded {
            Ok(uploaded) => uploaded,
            Err(error) => {
                _ = tokio::time::timeout(Duration::from_secs(10), holder.release()).await;
                return Err(error);
            }
        };

        let mut made = None;
        let commit = |entry: &mut Entry| (entry.lease, made) = (None, Some(entry.push(root, None)));
        let (committed, made) = (holder.update(commit).await, made.ok_or(Error::Busy(None))?);
        match committed {
            // The next writer was there before we had seen our own entry.
            Err(Error::Fenced) if self.keeps(&made).await? => {}
            committed => committed?,
        }
        Ok(Report { generation: made.generation.number, ..report })
    }

    /// Renews the lease for as long as `work` takes.
    async fn hold<T>(
        &self,
        lease: impl Future<Output = Result<Head, Error>>,
        work: impl Future<Output = T>,
    ) -> Result<(Holder, T), Error> {
        let mut work = std::pin::pin!(futures::future::maybe_done(work));
        let head = tokio::try_join!(lease, async {
            _ = tokio::time::timeout(RENEWAL, work.as_mut()).await;
            Ok(())
        })?;
        let mut holder = Holder { world: self.clone(), head: head.0 };
        let renew = async {
            loop {
                let renewed = holder.update(|entry| entry.lease.iter_mut().for_each(|lease| lease.writer = until()));
                if let Err(lost @ (Error::Fenced | Error::Deleted)) = renewed.await {
                    return lost;
                }
                tokio::time::sleep(RENEWAL).await;
            }
        };
        tokio::select! {
            biased;
            () = work.as_mut() => {}
            lost = renew => return Err(lost),
        }
        Ok((holder, work.take_output().expect("it has ended")))
    }

    async fn upload(
        &self,
        head: &Head,
        epoch: u32,
        folder: Folder,
        scan: Scan,
        import: &Import,
    ) -> Result<(Chunk, Report), Error> {
        let base =
            Base { manifest: current_manifest(self, Some(head).filter(|_| !import.full)).await?, ..Base::default() };
        let (packer, sending) = pack::start(self, Names::new(head.life, epoch), None);
        let upload =
            Upload { folder, base, packer: Mutex::new(packer), progress: import.progress.clone(), is_import: true };
        let Uploaded { root, report, .. } = upload.run(scan, sending, || ()).await?;
        Ok((root.expect("an import always stores a manifest"), report))
    }
}

fn until() -> Writer {
    Writer::Until(crate::now() + LEASE_MILLIS)
}
