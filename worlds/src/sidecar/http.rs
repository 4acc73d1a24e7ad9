//! `/ready` and `/status`.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::{State, Status};
use crate::{Progress, locked};

const CONNECTIONS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(5);

/// What the worker shows.
#[derive(Default)]
pub struct Board {
    pub is_ready: AtomicBool,
    pub game_has_exited: AtomicBool,
    pub status: Mutex<Status>,
    pub progress: Progress,
}

impl Board {
    fn answer(&self, method: &Method, path: &str) -> Response<String> {
        let (code, kind, body) = match (method, path) {
            (&Method::GET, "/ready") if self.is_ready.load(Ordering::Relaxed) => {
                (StatusCode::OK, "text/plain", "ready".into())
            }
            (&Method::GET, "/ready") => (StatusCode::SERVICE_UNAVAILABLE, "text/plain", self.status().message),
            (&Method::GET, "/status") => {
                (StatusCode::OK, "application/json", serde_json::to_string(&self.status()).unwrap_or_default())
            }
            (&Method::GET, _) => (StatusCode::NOT_FOUND, "text/plain", "there are /ready and /status".into()),
            _ => (StatusCode::METHOD_NOT_ALLOWED, "text/plain", "only GET is allowed".into()),
        };
        let mut response = Response::new(body + "\n");
        *response.status_mut() = code;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        response
    }

    fn status(&self) -> Status {
        let mut status = locked(&self.status).clone();
        // A snapshot that was under way is finished first.
        if status.state == State::Running && self.game_has_exited.load(Ordering::Relaxed) {
            status.state = State::Uploading;
        }
        let [done, total] = self.progress.get();
        if status.message.is_empty() && matches!(status.state, State::Downloading | State::Uploading) {
            status.message = if done < total {
                format!("{} of {} MiB", done >> 20, total.div_ceil(1 << 20))
            } else {
                "waiting for the store".into()
            };
        }
        status
    }
}

/// The game shares our network. Whatever it does to this port, the uploads go on.
pub async fn serve(address: SocketAddr, board: Arc<Board>) {
    let listener = loop {
        match TcpListener::bind(address).await {
            Ok(listener) => break listener,
            Err(error) => tracing::error!("cannot listen on {address}: {error}"),
        }
        tokio::time::sleep(PATIENCE).await;
    };
    let slots = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let board = board.clone();
        let service = hyper::service::service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(board.answer(request.method(), request.uri().path())))
        });
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(16 << 10)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            _ = tokio::time::timeout(PATIENCE, connection).await;
            drop(slot);
        });
    }
}
