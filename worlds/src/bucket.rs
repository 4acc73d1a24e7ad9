//! Requests to the store, each with a time limit and a few tries.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use object_store::path::Path;
use object_store::{ListResult, ObjectMeta, ObjectStore, ObjectStoreExt as _, PutMode};

use crate::Error;

const TRIES: u32 = 4;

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

/// `bytes` is how much the request moves.
pub async fn retried<T, F>(bytes: usize, request: impl Fn() -> F) -> Result<T, Error>
where
    F: Future<Output = object_store::Result<T>>,
{
    let mut tries = Tries::default();
    loop {
        match tries.limit(bytes, request()).await {
            Err(error) => tries.again(error).await?,
            done => return done,
        }
    }
}

/// Counts the tries of one request.
#[derive(Default)]
pub struct Tries(u32);

impl Tries {
    /// Each try has twice the time of the last, so that a slow link gets through in the end.
    pub async fn limit<T>(
        &self,
        bytes: usize,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T, Error> {
        let seconds = (10 + (bytes as u64 >> 17)) << self.0;
        match tokio::time::timeout(Duration::from_secs(seconds), request).await {
            Ok(result) => result.map_err(classify),
            Err(_) => Err(Error::Unreachable(format!("no answer within {seconds} s"))),
        }
    }

    /// Waits for the next try, or gives `error` back if there is none.
    pub async fn again(&mut self, error: Error) -> Result<(), Error> {
        self.0 += 1;
        if self.0 == TRIES || !matches!(error, Error::Unreachable(_)) {
            return Err(error);
        }
        let pause = 10 << (2 * self.0);
        tokio::time::sleep(Duration::from_millis(fastrand::u64(pause..2 * pause))).await;
        Ok(())
    }
}

fn classify(error: object_store::Error) -> Error {
    use object_store::Error::{NotImplemented, NotSupported, PermissionDenied, Unauthenticated};
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    // An error's body may quote the request with its session token, and the game can read the sidecar's status.
    let text = cause.to_string();
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    let summary = text.split(['<', '\n']).next().unwrap_or_default().trim_end_matches([' ', ':']);
    let message = code.unwrap_or(summary).chars().take(300).collect();
    match error {
        NotImplemented { .. } | NotSupported { .. } => Error::Unfit,
        PermissionDenied { .. } | Unauthenticated { .. } => Error::Denied(message),
        _ if code == Some("NotImplemented") => Error::Unfit,
        _ if code == Some("NoSuchBucket") => Error::Invalid("the bucket does not exist".into()),
        _ => Error::Unreachable(message),
    }
}
