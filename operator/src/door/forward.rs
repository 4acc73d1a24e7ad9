//! Passes a request on to the leader, with its caller's own token.

use std::net::SocketAddr;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use spawngate_core::answer::Refusal;

use super::no_leader;
use crate::replica::Replica;
use crate::{channel, http};

/// Two replicas may each think for a moment that the other leads.
const PASSED_ON: &str = "spawngate-passed-on";
/// The namespace that the sender watches, unless it watches all.
const MEANT_FOR: &str = "spawngate-meant-for";
/// A call on a world's history may take a minute.
const TIMEOUT: Duration = Duration::from_secs(70);
const PING_PERIOD: Duration = Duration::from_secs(10);

/// On a response that the leader made, and has counted.
#[derive(Clone, Copy)]
pub struct Forwarded;

pub struct Forwarder {
    calls: Client<HttpsConnector<HttpConnector>, Body>,
    /// A connection for each, so that an agent that stops reading holds up no other.
    sessions: Client<HttpsConnector<HttpConnector>, Body>,
    /// Only replicas know it.
    password: String,
    watched: Option<HeaderValue>,
}

impl Forwarder {
    pub fn new(replica: &Replica) -> anyhow::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(Duration::from_secs(2)));
        tcp.set_keepalive(Some(Duration::from_secs(15)));
        let tls = replica.authority.client_config()?;
        let tls = || HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_only();
        let mut sessions = Client::builder(TokioExecutor::new());
        sessions.http2_only(true).pool_max_idle_per_host(0).timer(TokioTimer::new());
        sessions.http2_keep_alive_interval(PING_PERIOD).http2_keep_alive_timeout(PING_PERIOD);
        Ok(Self {
            calls: Client::builder(TokioExecutor::new()).build(tls().enable_http1().wrap_connector(tcp.clone())),
            sessions: sessions.build(tls().enable_http2().wrap_connector(tcp)),
            password: replica.authority.password(),
            watched: replica.settings.watch_namespace.as_deref().map(HeaderValue::from_str).transpose()?,
        })
    }

    pub fn has_passed_on(&self, request: &Request) -> bool {
        request.headers().get(PASSED_ON).is_some_and(|password| password == &self.password)
    }

    /// Another namespace's operator can get a dead leader's address while the lease still names it.
    pub fn is_misdirected(&self, request: &Request) -> bool {
        self.has_passed_on(request) && request.headers().get(MEANT_FOR) != self.watched.as_ref()
    }

    pub async fn pass_on(&self, leader: SocketAddr, request: Request) -> Result<Response, Refusal> {
        if self.has_passed_on(&request) {
            return Err(no_leader());
        }
        let is_grpc = channel::is_grpc(&request);
        let (parts, body) = request.into_parts();
        let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
        let mut request = Request::builder().method(parts.method).uri(format!("https://{leader}{path}"));
        for name in [header::AUTHORIZATION, header::CONTENT_TYPE] {
            request = parts.headers.get(&name).into_iter().fold(request, |request, value| request.header(&name, value));
        }
        request = self.watched.iter().fold(request, |request, namespace| request.header(MEANT_FOR, namespace));
        let (client, body) =
            if is_grpc { (&self.sessions, body) } else { (&self.calls, http::read(body).await?.into()) };
        let request = request.header(PASSED_ON, &self.password).body(body).map_err(|_| no_leader())?;
        let response = tokio::time::timeout(TIMEOUT, client.request(request)).await;
        let mut response = response.ok().and_then(Result::ok).ok_or_else(no_leader)?.map(Body::new);
        response.extensions_mut().insert(Forwarded);
        Ok(response)
    }
}
