//! Stands between an operator and the API server, to see its calls and to spoil them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse as _, Response};
use futures::StreamExt as _;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::{ControlPlane, RUNTIME};

/// What becomes of one call.
#[derive(Clone, Copy)]
pub enum Fault {
    /// It never arrives, and is never answered.
    Lost,
    /// It takes effect, and is never answered.
    Unanswered,
    /// It is answered with a timeout at once, and takes effect this much later.
    Late(Duration),
    /// It never arrives, and is answered with a timeout.
    TimedOut,
}

type Rule = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

struct Shared {
    target: String,
    client: Client<HttpsConnector<HttpConnector>, Body>,
    calls: Mutex<Vec<String>>,
    rule: Mutex<Rule>,
    watch_delay: Mutex<Duration>,
}

/// It passes each call on with the caller's own token.
pub struct Proxy {
    /// What to give the operator as its API server.
    pub url: String,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<std::io::Result<()>>,
}

impl Proxy {
    /// It spoils nothing until it is told to.
    pub fn start(plane: &ControlPlane) -> Self {
        let tls = crate::trusting(&plane.admin.ca);
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_only().enable_http1().build();
        let shared = Arc::new(Shared {
            target: plane.admin.url.clone(),
            client: Client::builder(hyper_util::rt::TokioExecutor::new()).build(connector),
            calls: Mutex::default(),
            rule: Mutex::new(Box::new(|_| None)),
            watch_delay: Mutex::default(),
        });
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let task = RUNTIME
            .spawn(axum::serve(listener, Router::new().fallback(pass_on).with_state(shared.clone())).into_future());
        Self { url, shared, _task: AbortOnDropHandle::new(task) }
    }

    /// `rule` hears of each call, as `METHOD path?query`.
    pub fn spoil(&self, rule: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    /// Every event of a watch comes this much later.
    pub fn delay_watches(&self, delay: Duration) {
        *self.shared.watch_delay.lock().unwrap() = delay;
    }

    /// The calls since this was last asked, but for those on the lease, and the watches that are renewed.
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut *self.shared.calls.lock().unwrap())
            .into_iter()
            .filter(|call| !call.contains("/leases") && !call.contains("watch=true"))
            .collect()
    }
}

async fn pass_on(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let call = format!("{} {}", parts.method, parts.uri);
    let fault = shared.rule.lock().unwrap()(&call);
    shared.calls.lock().unwrap().push(call.clone());
    parts.uri = format!("{}{}", shared.target, parts.uri).parse().unwrap();
    let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else { return StatusCode::BAD_REQUEST.into_response() };
    let sent = shared.client.request(Request::from_parts(parts, body.into()));
    let response = match fault {
        None => sent.await,
        Some(Fault::Lost) => std::future::pending().await,
        Some(Fault::Unanswered) => {
            tokio::spawn(sent);
            std::future::pending().await
        }
        Some(Fault::Late(delay)) => {
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                sent.await
            });
            return StatusCode::GATEWAY_TIMEOUT.into_response();
        }
        Some(Fault::TimedOut) => return StatusCode::GATEWAY_TIMEOUT.into_response(),
    };
    let Ok(response) = response else { return StatusCode::BAD_GATEWAY.into_response() };
    response.map(|body| if call.contains("watch=true") { delayed(shared, Body::new(body)) } else { Body::new(body) })
}

fn delayed(shared: Arc<Shared>, body: Body) -> Body {
    let chunks = body.into_data_stream().map(move |chunk| {
        let due = Instant::now() + *shared.watch_delay.lock().unwrap();
        async move {
            tokio::time::sleep_until(due).await;
            chunk
        }
    });
    Body::from_stream(chunks.buffered(10_000))
}
