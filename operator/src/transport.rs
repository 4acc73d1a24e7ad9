//! The client for the API server: kube's own layers, around a connection that holds a late request back.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;

use axum::http::Request;
use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt as _;
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};

/// On a request: after this time, its body stays unsent. It may have waited for a connection, or in a frozen process.
#[derive(Clone, Copy)]
pub struct SendBy(pub Instant);

/// It has no layer that retries: a write that is sent again behind our back could land after we have given up on it.
pub fn client(config: Config) -> anyhow::Result<Client> {
    anyhow::ensure!(config.proxy_url.is_none(), "the operator cannot reach the API server through a proxy");
    let mut connector = TimeoutConnector::new(config.rustls_https_connector()?);
    connector.set_connect_timeout(config.connect_timeout);
    connector.set_read_timeout(config.read_timeout);
    connector.set_write_timeout(config.write_timeout);
    connector.set_reset_reader_on_write(true);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .map_request(|request: Request<kube::client::Body>| {
            let send_by = request.extensions().get().copied();
            request.map(|body| Perishable { body, send_by })
        })
        .service(legacy::Builder::new(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector));
    Ok(Client::new(service, config.default_namespace))
}

/// A connection asks for a body just before it writes it, which is the last moment at which we can say no.
struct Perishable {
    body: kube::client::Body,
    send_by: Option<SendBy>,
}

impl Body for Perishable {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if self.send_by.is_some_and(|SendBy(time)| Instant::now() >= time) {
            return Poll::Ready(Some(Err(io::Error::from(io::ErrorKind::TimedOut).into())));
        }
        Pin::new(&mut self.body).poll_frame(context).map_err(BoxError::from)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
