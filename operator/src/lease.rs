//! Leader election on a Lease, judged by each replica's own monotonic clock.
//!
//! A lease does not stop a write that is under way. So a leader stops sending well before its lease can be taken,
//! and its successor waits until what was sent has landed or timed out.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::api::DynamicObject;
use serde_json::json;

use crate::Settings;
use crate::cluster::{Cluster, Error, Key, Resource, Write};
use crate::fence::Fence;

const LEASES: Resource = Resource { api_version: "coordination.k8s.io/v1", kind: "Lease", plural: "leases" };
/// On a released lease: no write of the last leader can still land.
const SETTLED: &str = "spawnery.cloud/settled";

/// What one round of the election found.
pub enum Standing {
    /// We have just taken the lease. An earlier leader's writes may land for so long yet.
    Elected(Arc<Fence>, Duration),
    Leading,
    /// Another replica leads, at this address if that is known.
    Following(Option<SocketAddr>),
}

pub struct Election {
    cluster: Cluster,
    key: Key,
    identity: String,
    duration: Duration,
    settle_time: Duration,
    /// The lease as it was last seen, and since when it has been so.
    seen: Option<(Option<DynamicObject>, Instant)>,
    fence: Option<Arc<Fence>>,
}

impl Election {
    pub fn new(cluster: Cluster, settings: &Settings, address: SocketAddr) -> Self {
        let name = settings
            .watch_namespace
            .as_ref()
            .map_or("spawngate".to_owned(), |namespace| format!("spawngate-{namespace}"));
        Self {
            cluster,
            key: Key::new(&settings.namespace, &name),
            identity: format!("{address}_{:016x}", fastrand::u64(..)),
            duration: settings.lease,
            settle_time: settings.settle_time(),
            seen: None,
            fence: None,
        }
    }

    /// How long to wait between rounds.
    pub fn period(&self) -> Duration {
        self.duration / if self.fence.is_some() { 5 } else { 15 }
    }

    pub async fn round(&mut self) -> Result<Standing, Error> {
        let lease = self.cluster.get(LEASES, &self.key).await?;
        let version =
            |lease: &Option<DynamicObject>| lease.as_ref().and_then(|lease| lease.metadata.resource_version.clone());
        let since = self.seen.as_ref().filter(|(seen, _)| version(seen) == version(&lease)).map(|(_, since)| *since);
        let is_first = self.seen.is_none() && lease.is_none();
        let holder = lease
            .as_ref()
            .and_then(|lease| lease.data["spec"]["holderIdentity"].as_str())
            .unwrap_or_default()
            .to_owned();
        let released = lease.is_some() && holder.is_empty();
        let settled = lease
            .as_ref()
            .and_then(|lease| lease.metadata.annotations.as_ref())
            .is_some_and(|all| all.contains_key(SETTLED));
        self.seen = Some((lease, since.unwrap_or_else(Instant::now)));

        if holder != self.identity {
            if let Some(fence) = self.fence.take() {
                fence.close().await;
            }
            if !(is_first || released || since.is_some_and(|since| since.elapsed() >= self.duration)) {
                return Ok(Standing::Following(holder.split_once('_').and_then(|(address, _)| address.parse().ok())));
            }
        }
        let open_until = Instant::now() + self.duration * 2 / 3;
        self.write(&self.identity.clone(), false).await?;
        if let Some(fence) = &self.fence {
            fence.keep_open(open_until);
            return Ok(Standing::Leading);
        }
        let wait = if is_first || released && settled { Duration::ZERO } else { self.settle_time };
        let fence = self.fence.insert(Arc::new(Fence::new(open_until, wait, self.settle_time)));
        Ok(Standing::Elected(fence.clone(), wait))
    }

    /// Hands the lease on at once, if we hold it.
    pub async fn resign(&mut self) -> Result<(), Error> {
        let Some(fence) = self.fence.take() else { return Ok(()) };
        let settled = fence.close().await;
        self.write("", settled).await
    }

    /// It fails if the lease has changed since we saw it.
    async fn write(&mut self, holder: &str, settled: bool) -> Result<(), Error> {
        let version = self.seen.as_ref().and_then(|(lease, _)| lease.as_ref()?.metadata.resource_version.as_ref());
        let annotations = if settled { json!({SETTLED: "true"}) } else { json!({}) };
        let lease = json!({
            "metadata": {"name": self.key.name, "resourceVersion": version, "annotations": annotations},
            "spec": {
                "holderIdentity": holder,
                "leaseDurationSeconds": self.duration.as_secs().max(1),
                "renewTime": format!("{:.6}", jiff::Timestamp::now()),
            },
        });
        let write = if version.is_some() { Write::Replace(lease) } else { Write::Create(lease) };
        self.seen = Some((Some(self.cluster.write(LEASES, &self.key, write).await?), Instant::now()));
        Ok(())
    }
}
