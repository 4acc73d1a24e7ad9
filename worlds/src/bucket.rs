//! Requests to the store, each with a time limit and a few tries.

use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use object_store::path::Path;
use object_store::{ListResult, ObjectMeta, ObjectStore, ObjectStoreExt as _, PutMode};

use crate::Error;
use crate::retry::retried;

#[derive(Clone, Debug)]
pub struct Bucket {
    pub objects: Arc<dyn ObjectStore>,
    /// The size at which a pack is closed.
    pub pack_size: usize,
    /// How many ranges a download asks for at once.
    pub parallel_reads: usize,
}

impl Bucket {
    /// `None` if it is not there.
    pub async fn get(&self, path: &Path) -> Result<Option<Bytes>, Error> {
        retried(0, || async {
            match self.objects.get(path).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                found => found?.bytes().await.map(Some),
            }
        })
        .await
    }

    /// For a name that only ever gets these bytes.
    pub async fn put(&self, path: &Path, bytes: Bytes) -> Result<(), Error> {
        retried(bytes.len(), || self.objects.put(path, bytes.clone().into())).await.map(drop)
    }

    /// Whether the object holds `bytes` now, by this try or by an earlier one that seemed to fail.
    pub async fn create(&self, path: &Path, bytes: Bytes) -> Result<bool, Error> {
        retried(0, || async {
            match self.objects.put_opts(path, bytes.clone().into(), PutMode::Create.into()).await {
                Err(object_store::Error::AlreadyExists { .. }) => {
                    Ok(self.objects.get(path).await?.bytes().await? == bytes)
                }
                created => created.map(|_| true),
            }
        })
        .await
    }

    /// What lies directly in a folder.
    pub async fn list(&self, folder: &Path) -> Result<ListResult, Error> {
        retried(0, || self.objects.list_with_delimiter(Some(folder))).await
    }

    /// All that lies below a folder.
    pub async fn list_all(&self, folder: &Path) -> Result<Vec<ObjectMeta>, Error> {
        retried(4 << 20, || self.objects.list(Some(folder)).try_collect()).await
    }

    pub async fn delete(&self, paths: &[Path]) -> Result<(), Error> {
        // One request of S3 takes so many.
        for paths in paths.chunks(1000) {
            retried(paths.len() << 12, || async {
                let mut results = self.objects.delete_stream(stream::iter(paths.to_vec()).map(Ok).boxed());
                while let Some(result) = results.next().await {
                    if !matches!(result, Err(object_store::Error::NotFound { .. })) {
                        result?;
                    }
                }
                Ok(())
            })
            .await?;
        }
        Ok(())
    }
}
