//! The stream of changes to servers.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse as _, Response};
use spawngate_core::access::Target;
use spawngate_core::answer::Refusal;
use spawngate_core::api::{ServerInfo, WatchEvent};
use tokio::sync::broadcast;
use tokio::time::{Instant, Interval, interval_at};

use super::calls::Filter;
use crate::door::Caller;
use crate::door::Door;
use crate::term::Term;

const HEARTBEAT: Duration = Duration::from_secs(10);

struct Watch {
    door: Arc<Door>,
    term: Arc<Term>,
    caller: Arc<Caller>,
    filter: Filter,
    /// `None` while the reader needs the whole list.
    changes: Option<broadcast::Receiver<Arc<WatchEvent>>>,
    heartbeat: Interval,
}

pub async fn open(door: Arc<Door>, term: Arc<Term>, caller: Arc<Caller>, filter: Filter) -> Result<Response, Refusal> {
    let heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    let mut watch = Watch { door, term, caller, filter, changes: None, heartbeat };
    watch.filter.namespace = watch.authorize().await?;
    let lines = futures::stream::unfold(watch, |mut watch| async move {
        let event = watch.term.ended.clone().run_until_cancelled(watch.next()).await??;
        Some((Ok::<_, Infallible>(serde_json::to_string(&*event).ok()? + "\n"), watch))
    });
    Ok((
        [(header::CONTENT_TYPE, "application/x-ndjson"), (header::CACHE_CONTROL, "no-store")],
        Body::from_stream(lines),
    )
        .into_response())
}

impl Watch {
    /// Whoever may start a server may wait for it.
    async fn authorize(&self) -> Result<Option<String>, Refusal> {
        let (verbs, target) = self
            .filter
            .server
            .as_deref()
            .map_or((&["list"][..], Target::Fleet), |name| (&["start", "list"], Target::Details(name)));
        self.door.gate.authorize(&self.term, &self.caller, self.filter.namespace.as_deref(), verbs, target).await
    }

    fn wants(&self, name: &str, group: &str) -> bool {
        self.filter.server.as_deref().is_none_or(|wanted| wanted == name) && self.filter.has_group(group)
    }

    fn tells_of(&self, server: &ServerInfo) -> bool {
        self.filter.namespace.as_ref().is_none_or(|wanted| *wanted == server.namespace)
            && self.wants(&server.name, &server.group)
    }

    /// `None` ends the stream.
    async fn next(&mut self) -> Option<Arc<WatchEvent>> {
        loop {
            let Some(changes) = &mut self.changes else { return Some(Arc::new(self.sync())) };
            tokio::select! {
                change = changes.recv() => match change {
                    Ok(event) => match &*event {
                        WatchEvent::Changed { server } | WatchEvent::Removed { server } if self.tells_of(server) => return Some(event),
                        _ => {}
                    },
                    Err(_) => self.changes = None,
                },
                _ = self.heartbeat.tick() => {
                    self.caller = self.door.gate.renew(&self.caller).await.ok()?;
                    let may_go_on = self.term.fence.is_open() && self.authorize().await.ok()? == self.filter.namespace;
                    return may_go_on.then(|| Arc::new(WatchEvent::Heartbeat));
                }
            }
        }
    }

    /// The list and the subscription are taken under one lock, so no change falls between them.
    fn sync(&mut self) -> WatchEvent {
        let state = self.term.state.lock();
        let servers = state.server_infos(self.filter.namespace.as_deref(), |name, group| self.wants(name, group));
        self.changes = Some(state.subscribe());
        WatchEvent::Sync { servers }
    }
}
