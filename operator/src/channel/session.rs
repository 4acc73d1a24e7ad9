//! One stream of one agent, from its token to its end.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::{Quota, RateLimiter};
use spawngate_core::answer::Refusal;
use spawngate_core::visibility::Audience;
use tokio::time::{Instant, interval_at, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use tonic::{Status, Streaming};

use super::agents::{Listener, Listeners};
use super::outbox::Outbox;
use super::picture;
use super::wire::{Common as _, Said, int, proto};
use crate::cluster::Key;
use crate::door::Door;
use crate::door::{Caller, Identity};
use crate::term::Term;

/// A stream that was replaced is still heard for so long, as its agent may have sent on it a moment before.
const HANDOVER: Duration = Duration::from_secs(2);
/// Past so many messages a second, a stream is read more slowly.
const MESSAGES: Quota = Quota::per_second(NonZeroU32::new(1000).unwrap());

pub struct Session {
    pub door: Arc<Door>,
    pub term: Arc<Term>,
    pub audience: Audience,
    pub identity: Identity,
    pub stream: u64,
    pub outbox: Outbox,
    /// The requests that are not answered yet.
    pub pending: TaskTracker,
    dismissed: CancellationToken,
}

impl Session {
    /// Takes the place of the pod's last stream, and queues all that a new one gets first.
    pub fn open(
        door: Arc<Door>,
        term: Arc<Term>,
        caller: &Caller,
        audience: Audience,
        outbox: Outbox,
    ) -> Result<Arc<Self>, Refusal> {
        let (settings, mut state) = (&term.replica.settings, term.state.lock());
        let identity = caller.as_agent(&state, audience)?;
        door.gate.count_agent_call(&identity, audience)?;
        let (stream, dismissed, Key { namespace, name }) = (fastrand::u64(..), CancellationToken::new(), &identity.pod);

        let length = settings.session_length.as_secs().max(2);
        outbox.send(proto::ReportInterval { seconds: int(settings.report_interval().as_secs()) }.frame(audience));
        outbox.send(
            proto::SessionDeadline { renew_after_seconds: int(length * 4 / 5), hard_deadline_seconds: int(length) }
                .frame(audience),
        );
        let listeners = state.agents.0.entry(namespace.clone()).or_insert_with(|| {
            let (changed, proxies, backends, pictures) = Default::default();
            let painter = term.spawn(picture::paint(term.clone(), namespace.clone(), Arc::clone(&changed)));
            Listeners { proxies, backends, changed, pictures, _painter: AbortOnDropHandle::new(painter) }
        });
        let earlier = listeners.of_mut(audience).remove(name).inspect(|earlier| earlier.dismissed.cancel());
        let listener = Listener {
            stream,
            pod_uid: identity.pod_uid.clone(),
            outbox: outbox.clone(),
            wants_events: false,
            dismissed: dismissed.clone(),
            proxy: earlier.map(|earlier| earlier.proxy).unwrap_or_default(),
        };
        listeners.of_mut(audience).insert(name.clone(), listener);
        if audience == Audience::Proxy {
            outbox.send(state.full_sync(namespace));
            state.repeat_drains(&identity.pod, state.servers.within(Some(namespace)).map(|(key, _)| &key.name));
        }
        outbox.send(state.recent_picture(&term, namespace, audience));
        drop(state);
        Ok(Arc::new(Self { door, term, audience, identity, stream, outbox, pending: TaskTracker::new(), dismissed }))
    }

    pub async fn run(self: Arc<Self>, inbound: Streaming<Said>) {
        let status = tokio::select! {
            // A cut also breaks the inbound stream, which would hide the cause.
            biased;
            () = self.outbox.cut.cancelled() => {
                let Key { namespace, name } = &self.identity.pod;
                tracing::warn!(namespace, name, "cut off an agent that does not read");
                Status::resource_exhausted("the agent does not read")
            }
            () = self.term.ended.cancelled() => Status::unavailable("the operator is changing its leader"),
            () = sleep(self.term.replica.settings.session_length) => Status::deadline_exceeded("the stream was not renewed in time"),
            () = async { self.dismissed.cancelled().await; sleep(HANDOVER).await } => Status::aborted("its pod has a newer stream, or is gone"),
            status = self.listen(inbound) => status,
        };
        self.term.state.lock().agents.remove(&self.identity.pod, self.audience, self.stream);
        self.pending.close();
        self.pending.wait().await;
        self.outbox.end(status);
    }

    async fn listen(self: &Arc<Self>, mut inbound: Streaming<Said>) -> Status {
        let (grace, messages) = (self.term.replica.settings.agent_grace(), RateLimiter::direct(MESSAGES));
        let mut checks = interval_at(Instant::now() + grace, grace);
        checks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                said = inbound.message() => match said {
                    Ok(Some(said)) => self.hear(said),
                    Ok(None) => return Status::ok(""),
                    Err(status) => return status,
                },
                _ = checks.tick() => self.outbox.check(),
            }
            while messages.check().is_err() {
                sleep(Duration::from_millis(20)).await;
            }
        }
    }
}
