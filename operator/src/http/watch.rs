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
use crate::cluster::Key;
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

    fn wants(&self, server: &ServerInfo) -> bool {
        let is = |wanted: &Option<String>, value: &String| wanted.as_ref().is_none_or(|wanted| wanted == value);
        is(&self.filter.namespace, &server.namespace)
            && is(&self.filter.server, &server.name)
            && self.filter.has_group(&server.group)
    }

    /// `None` ends the stream.
    async fn next(&mut self) -> Option<Arc<WatchEvent>> {
        loop {
            let Some(changes) = &mut self.changes else { return Some(Arc::new(self.sync())) };
            tokio::select! {
                change = changes.recv() => match change {
                    Ok(event) => match &*event {
                        WatchEvent::Changed { server } | WatchEvent::Removed { server } if self.wants(server) => return Some(event),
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
        let mut servers: Vec<_> = match (&self.filter.namespace, &self.filter.server) {
            (Some(namespace), Some(name)) => {
                let key = Key::new(namespace, name);
                state.servers.get(&key).map(|server| server.info(&key)).into_iter().collect()
            }
            (namespace, None) => state.server_infos(namespace.as_deref()).collect(),
            (None, Some(name)) => state
                .servers
                .within(None)
                .filter(|(key, _)| key.name == *name)
                .map(|(key, server)| server.info(key))
                .collect(),
        };
        servers.retain(|server| self.wants(server));
        self.changes = Some(state.subscribe());
        WatchEvent::Sync { servers }
    }
}
