//! Accepts connections, and serves HTTP/1.1 and HTTP/2 on each.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::Body;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::{Door, Peer};

const HANDSHAKE: Duration = Duration::from_secs(10);
/// A connection that sends no request for so long is closed.
const IDLE: Duration = Duration::from_mins(5);
const PING_PERIOD: Duration = Duration::from_secs(30);
/// On one HTTP/2 connection.
const STREAMS: u32 = 32;
/// From one address, unless `--burst` is more.
const CONNECTIONS: u32 = 256;
/// How long requests get to finish at shutdown.
const LAST_REQUESTS: Duration = Duration::from_secs(2);

/// One of the connections that its address may have. A replica gives its back, as it speaks for many.
pub type Seat = Arc<Mutex<Option<Arc<IpAddr>>>>;

/// Each address's open connections share one `Arc`, whose count is theirs.
#[derive(Default)]
struct Seats(HashMap<IpAddr, Weak<IpAddr>>);

impl Seats {
    fn take(&mut self, ip: IpAddr, most: usize) -> Option<Seat> {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, seats| seats.strong_count() > 0);
        }
        let seats = self.0.entry(ip).or_default();
        let seat = seats.upgrade().unwrap_or_else(|| Arc::new(ip));
        *seats = Arc::downgrade(&seat);
        (seats.strong_count() <= most).then(|| Arc::new(Mutex::new(Some(seat))))
    }
}

pub async fn serve(mut listener: TcpListener, door: Arc<Door>, stopping: CancellationToken) {
    let (connections, mut seats) = (GracefulShutdown::new(), Seats::default());
    let most = door.replica.settings.burst.get().max(CONNECTIONS) as usize;
    // Axum's `accept` waits out a lack of file descriptors.
    while let Some((stream, address)) = stopping.run_until_cancelled(axum::serve::Listener::accept(&mut listener)).await
    {
        let Some(seat) = seats.take(address.ip(), most) else { continue };
        let peer = Peer { ip: address.ip(), cut: CancellationToken::new(), seat };
        tokio::spawn(peer.cut.clone().run_until_cancelled_owned(connect(
            stream,
            peer,
            door.clone(),
            connections.watcher(),
        )));
    }
    _ = tokio::time::timeout(LAST_REQUESTS, connections.shutdown()).await;
}

async fn connect(stream: TcpStream, peer: Peer, door: Arc<Door>, shutdown: Watcher) {
    _ = stream.set_nodelay(true);
    let handshake = TlsAcceptor::from(door.replica.authority.server_config()).accept(stream);
    let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE, handshake).await else { return };
    let builder = Builder::new(TokioExecutor::new());
    let mut builder =
        if stream.get_ref().1.alpn_protocol() == Some(b"h2") { builder.http2_only() } else { builder.http1_only() };
    builder.http1().timer(TokioTimer::new()).header_read_timeout(IDLE);
    builder.http2().timer(TokioTimer::new()).keep_alive_interval(PING_PERIOD).max_concurrent_streams(STREAMS);
    let service = service_fn(move |request: hyper::Request<_>| {
        let response = door.clone().enter(peer.clone(), request.map(Body::new));
        async { Ok::<_, Infallible>(response.await) }
    });
    _ = shutdown.watch(builder.serve_connection(TokioIo::new(stream), service)).await;
}
