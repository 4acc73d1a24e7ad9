//! The store that worlds are kept in, with a time limit on each call.

use std::time::Duration;

use anyhow::Context as _;
use spawngate_core::Code;
use spawngate_core::answer::Refusal;
use spawngate_core::text::Printable;
use spawngate_worlds::{Error, Store, World};
use tokio::sync::OnceCell;

use crate::Settings;
use crate::cluster::Key;

/// An agent waits ten seconds for most answers.
pub const BRIEF: Duration = Duration::from_secs(8);
/// It waits 75 for those on a world's history, which can take two calls.
pub const LONG: Duration = Duration::from_secs(30);

pub struct Bucket {
    pub store: Store,
    /// Set once the store has shown that it can keep two writers apart.
    fit: OnceCell<()>,
}

impl Bucket {
    /// A store that is down keeps no operator from starting, as it does not keep the other servers from running.
    pub async fn open(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let Some(url) = settings.store() else { return Ok(None) };
        anyhow::ensure!(url.starts_with("s3://"), "--store must be s3://BUCKET/PREFIX, as the pods must reach it too");
        anyhow::ensure!(!settings.worlds_image.is_empty(), "--store needs --worlds-image, for the pods' sidecar");
        let bucket = Self { store: Store::open(url, &settings.access)?, fit: OnceCell::new() };
        match tokio::time::timeout(BRIEF, bucket.check()).await {
            Ok(Err(error @ Error::Unfit)) => return Err(error).context("cannot keep worlds there"),
            Ok(Err(error)) => tracing::warn!(%error, "cannot use the store yet"),
            Err(_) => tracing::warn!("the store does not answer yet"),
            Ok(Ok(())) => {}
        }
        Ok(Some(bucket))
    }

    async fn check(&self) -> Result<(), Error> {
        self.fit.get_or_try_init(|| self.store.probe()).await.copied()
    }

    pub fn world(&self, group: &Key, key: &str) -> Result<World, Refusal> {
        self.store.world(&group.namespace, &group.name, key).map_err(refusal)
    }

    pub async fn within<T>(&self, limit: Duration, call: impl Future<Output = Result<T, Error>>) -> Result<T, Refusal> {
        let checked = async {
            self.check().await?;
            call.await
        };
        tokio::time::timeout(limit, checked)
            .await
            .unwrap_or_else(|_| Err(Error::Unreachable("it timed out".to_owned())))
            .map_err(refusal)
    }
}

fn refusal(error: Error) -> Refusal {
    let code = match error {
        Error::Busy(_) | Error::Fenced | Error::Deleted => Code::WorldBusy,
        Error::Damaged(_) | Error::Newer(_) => Code::WorldUnreadable,
        _ => Code::BucketUnavailable,
    };
    // What the store says can name its address and other keys, which are no caller's business.
    if code == Code::BucketUnavailable {
        tracing::warn!(%error, "cannot use the store");
        return Refusal::new(code, "the operator cannot use the bucket just now; ask again".to_owned());
    }
    Refusal::new(code, Printable::cut(&error.to_string(), 300).to_string())
}
