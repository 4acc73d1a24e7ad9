//! Passes a request on to the leader, with its caller's own token.

use std::net::SocketAddr;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header;
use axum::response::Response;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use spawngate_core::answer::Refusal;

use super::no_leader;
use crate::replica::Replica;

/// Two replicas may each think for a moment that the other leads.
const PASSED_ON: &str = "spawngate-passed-on";

/// On a response that the leader made, and has counted.
#[derive(Clone, Copy)]
pub struct Forwarded;

pub struct Forwarder {
    client: Client<HttpsConnector<HttpConnector>, Body>,
    timeout: Duration,
}

impl Forwarder {
    pub fn new(replica: &Replica) -> anyhow::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(Duration::from_secs(2)));
        tcp.set_keepalive(Some(Duration::from_secs(15)));
        let tls = HttpsConnectorBuilder::new()
            .with_tls_config(replica.authority.client_config()?)
            .https_only()
            .enable_http1();
        // A start makes at most three writes.
        Ok(Self {
            client: Client::builder(TokioExecutor::new()).build(tls.wrap_connector(tcp)),
            timeout: replica.settings.settle_time() * 3,
        })
    }

    pub async fn pass_on(&self, leader: SocketAddr, request: Request) -> Result<Response, Refusal> {
        let (parts, body) = request.into_parts();
        if parts.headers.contains_key(PASSED_ON) {
            return Err(no_leader());
        }
        let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
        let mut request =
            Request::builder().method(parts.method).uri(format!("https://{leader}{path}")).header(PASSED_ON, "1");
        if let Some(token) = parts.headers.get(header::AUTHORIZATION) {
            request = request.header(header::AUTHORIZATION, token);
        }
        let request = request.body(super::routes::read(body).await?.into()).map_err(|_| no_leader())?;
        let response = tokio::time::timeout(self.timeout, self.client.request(request)).await;
        let mut response = response.ok().and_then(Result::ok).ok_or_else(no_leader)?.map(Body::new);
        response.extensions_mut().insert(Forwarded);
        Ok(response)
    }
}
