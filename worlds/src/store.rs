//! A bucket or a folder that holds worlds.

use std::sync::Arc;

use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, PutMode};
use spawngate_core::names::{is_dns_label, is_dns_subdomain};
use tokio::task::JoinHandle;

use crate::bucket::Bucket;
use crate::retry::retried;
use crate::{Access, Error, World, WorldId, joined, layout, pack};

/// Cheap to clone. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) bucket: Bucket,
}

impl Store {
    /// `url` is `s3://bucket/prefix`, or a folder that exists. It sends no request.
    pub fn open(url: &str, access: &Access) -> Result<Self, Error> {
        let invalid = |why: &str| Error::Invalid(format!("the store {url:?} {why}"));
        let Some(rest) = url.strip_prefix("s3://") else {
            if url.contains("://") {
                return Err(invalid("must be s3://BUCKET/PREFIX or a folder; an endpoint goes in AWS_ENDPOINT_URL"));
            }
            let folder = LocalFileSystem::new_with_prefix(url).ok().filter(|_| std::path::Path::new(url).is_dir());
            let folder = folder.ok_or_else(|| invalid("is not a folder that exists"))?;
            let objects = Arc::new(folder.with_fsync(true).with_automatic_cleanup(true));
            return Ok(Self { bucket: Bucket { objects, pack_size: pack::SIZE, parallel_reads: 4 } });
        };
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if !is_dns_subdomain(&bucket.to_ascii_lowercase().replace('_', "-")) {
            return Err(invalid("has no bucket's name after s3://"));
        }
        let prefix = Path::parse(prefix).map_err(|_| invalid("has an empty name, . or .. in its prefix"))?;
        Ok(Self::on(Arc::new(PrefixStore::new(access.connect(bucket)?, prefix)), pack::SIZE))
    }

    /// On any other `object_store` that sends each request once. `pack_size` is at most 4 MiB.
    pub fn on(objects: Arc<dyn ObjectStore>, pack_size: usize) -> Self {
        Self { bucket: Bucket { objects, pack_size: pack_size.min(pack::SIZE), parallel_reads: 32 } }
    }

    /// Tries a write and a delete. [`Error::Unfit`] if the store lets one name be created twice.
    pub async fn probe(&self) -> Result<(), Error> {
        joined(self.probe_writes().await?.await)
    }

    /// The same, but the delete goes on beside the caller's next requests.
    pub(crate) async fn probe_writes(&self) -> Result<JoinHandle<Result<(), Error>>, Error> {
        let path = Path::from(format!(".spawngate-probe-{:016x}", layout::unique()));
        let create = || async {
            match self.bucket.objects.put_opts(&path, "probe".into(), PutMode::Create.into()).await {
                Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
                created => created.map(|_| true),
            }
        };
        retried(0, create).await?;
        let twice = retried(0, create).await;
        let bucket = self.bucket.clone();
        let removal = tokio::spawn(async move { bucket.delete(&[path]).await });
        if matches!(twice, Ok(false)) {
            return Ok(removal);
        }
        joined(removal.await)?;
        twice.and(Err(Error::Unfit))
    }

    /// The world under a key, whether or not there is one yet.
    pub fn world(&self, namespace: &str, group: &str, key: &str) -> Result<World, Error> {
        let folder = group_folder(namespace, group)?;
        check("key", key, is_dns_label)?;
        let id = WorldId { namespace: namespace.into(), group: group.into(), key: key.into() };
        Ok(World { store: self.clone(), key: folder.join(key), id })
    }

    /// The world `NAMESPACE/GROUP/KEY`.
    pub fn world_at(&self, id: &str) -> Result<World, Error> {
        match id.split('/').collect::<Vec<_>>()[..] {
            [namespace, group, key] => self.world(namespace, group, key),
            _ => Err(Error::Invalid(format!("the world {id:?} must be NAMESPACE/GROUP/KEY"))),
        }
    }

    /// A group's keys that hold anything, in order. Some may have no generation.
    pub async fn keys(&self, namespace: &str, group: &str) -> Result<Vec<String>, Error> {
        let folders = self.bucket.list(&group_folder(namespace, group)?).await?.common_prefixes;
        let mut keys: Vec<_> =
            folders.iter().filter_map(Path::filename).filter(|key| is_dns_label(key)).map(str::to_owned).collect();
        keys.sort();
        Ok(keys)
    }
}

fn group_folder(namespace: &str, group: &str) -> Result<Path, Error> {
    check("namespace", namespace, is_dns_label)?;
    check("group", group, is_dns_subdomain)?;
    Ok(Path::from_iter([namespace, group]))
}

fn check(what: &str, name: &str, is_valid: fn(&str) -> bool) -> Result<(), Error> {
    let rule = "must be up to 63 lower-case letters, digits and inner hyphens";
    if is_valid(name) { Ok(()) } else { Err(Error::Invalid(format!("the {what} {name:?} {rule}"))) }
}
