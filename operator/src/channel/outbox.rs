//! What waits to be sent to one agent. Nobody ever waits for an agent to read.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Body;
use axum::http::HeaderMap;
use bytes::Bytes;
use http_body_util::StreamBody;
use hyper::body::Frame;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::Status;

/// A burst of starts makes several messages for each, faster than a healthy agent reads them.
const BACKLOG: usize = 8192;

#[derive(Clone)]
pub struct Outbox {
    frames: mpsc::Sender<Result<Bytes, Status>>,
    /// Something was waiting at the last check, and nothing has been taken since.
    stuck: Arc<AtomicBool>,
    /// Closes the connection: an agent that does not read would never get the end of its stream either.
    pub cut: CancellationToken,
}

impl Outbox {
    /// The second is the response's body.
    pub fn new(cut: CancellationToken) -> (Self, Body) {
        let (frames, mut receiver) = mpsc::channel::<Result<Bytes, Status>>(BACKLOG);
        let outbox = Self { frames, stuck: Arc::default(), cut };
        let stuck = outbox.stuck.clone();
        let stream = futures::stream::poll_fn(move |context| {
            let next = std::task::ready!(receiver.poll_recv(context));
            stuck.store(false, Ordering::Relaxed);
            next.map(|next| Ok::<_, Infallible>(next.map_or_else(trailers, Frame::data))).into()
        });
        (outbox, Body::new(StreamBody::new(stream)))
    }

    pub fn send(&self, frame: Bytes) {
        self.push(Ok(frame));
    }

    pub fn end(&self, status: Status) {
        self.push(Err(status));
    }

    fn push(&self, item: Result<Bytes, Status>) {
        if matches!(self.frames.try_send(item), Err(mpsc::error::TrySendError::Full(_))) {
            self.cut.cancel();
        }
    }

    /// Cuts off an agent that has read nothing of what was waiting at the last check.
    pub fn check(&self) {
        let is_waiting = self.frames.capacity() < BACKLOG;
        if self.stuck.swap(is_waiting, Ordering::Relaxed) && is_waiting {
            self.cut.cancel();
        }
    }
}

fn trailers(status: Status) -> Frame<Bytes> {
    let mut trailers = HeaderMap::new();
    _ = status.add_header(&mut trailers);
    Frame::trailers(trailers)
}
