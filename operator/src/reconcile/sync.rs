//! Asks a pod's sidecar how its world stands, so that the Server can say why it waits.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use spawngate_core::lifecycle::Phase;
use spawngate_core::text::Printable;
use spawngate_worlds::sidecar::{PORT, State as Doing, Status};
use tokio_util::task::AbortOnDropHandle;

use crate::cluster::Key;
use crate::crd::ServerStatus;
use crate::state::{Pod, State};
use crate::term::Term;

pub const SYNCED: &str = "WorldSynced";
const TIMEOUT: Duration = Duration::from_secs(3);
/// While a player waits for the download or the last upload, and otherwise.
const PERIODS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(30)];

static CLIENT: LazyLock<Client<HttpConnector, Body>> =
    LazyLock::new(|| Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build_http());

/// What a sidecar last said, and the task that asks it, with its period.
#[derive(Default)]
pub struct SyncNotes {
    said: Option<Status>,
    asker: Option<(Duration, AbortOnDropHandle<Option<()>>)>,
}

impl SyncNotes {
    pub fn is_fenced(&self) -> bool {
        self.said.as_ref().is_some_and(|said| said.state == Doing::Fenced)
    }
}

/// Puts what the sidecar has said in `status`, and keeps asking it while it runs.
pub fn follow(term: &Arc<Term>, state: &mut State, key: &Key, pod: Option<&Pod>, status: &mut ServerStatus) {
    let uploader = pod.filter(|pod| pod.has_uploader);
    status.uploading = status.phase.is_uploading(uploader.is_some());
    let notes = &mut state.notes.entry(key.clone()).or_default().sync;
    let Some((pod, ip)) = uploader.and_then(|pod| Some((pod, pod.ip?))) else {
        *notes = SyncNotes::default();
        return status.conditions.retain(|condition| condition.kind != SYNCED);
    };
    let period = PERIODS[usize::from(!status.uploading && status.phase != Phase::Pending)];
    if notes.asker.as_ref().is_none_or(|(known, _)| *known != period) {
        let asking = term.spawn(keep_asking(term.clone(), key.clone(), pod.uid.clone(), ip, period));
        notes.asker = Some((period, AbortOnDropHandle::new(asking)));
    }
    let Some(Status { state: doing, message, .. }) = &notes.said else { return };
    let (holds, reason, what) = match doing {
        Doing::Downloading => (false, "Downloading", "its world is being downloaded"),
        Doing::Fenced => (false, "Fenced", "another writer has its world, so its play is not saved"),
        Doing::Done => (true, "Uploaded", "its play is saved"),
        Doing::Running if !status.uploading => (true, "Running", "snapshots are taken"),
        Doing::Running | Doing::Uploading => (false, "Uploading", "its pod stays until its last play is in the bucket"),
    };
    let detail = if message.is_empty() { String::new() } else { format!(": {}", Printable::cut(message, 500)) };
    status.set_condition(SYNCED, holds, reason, &format!("{what}{detail}"));
}

async fn keep_asking(term: Arc<Term>, key: Key, pod_uid: String, ip: IpAddr, period: Duration) {
    loop {
        if let Ok(Some(said)) = tokio::time::timeout(TIMEOUT, ask(ip)).await {
            let mut state = term.state.lock();
            if state.pods.get(&key).is_some_and(|pod| pod.uid == pod_uid)
                && let Some(notes) = state.notes.get_mut(&key)
            {
                notes.sync.said = Some(said);
                state.wake_server(&key);
            }
        }
        tokio::time::sleep(period).await;
    }
}

async fn ask(ip: IpAddr) -> Option<Status> {
    let response = CLIENT.get(format!("http://{}/status", SocketAddr::new(ip, PORT)).parse().ok()?).await.ok()?;
    serde_json::from_slice(&axum::body::to_bytes(Body::new(response.into_body()), 16 << 10).await.ok()?).ok()
}
