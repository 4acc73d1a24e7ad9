//! The HTTPS door onto the service. `docs/api.md` describes it.

mod auth;
mod forward;
mod openapi;
mod routes;
mod watch;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use spawngate_core::answer::{Refusal, write_refusal};
use spawngate_core::{Code, Reason};

pub use openapi::openapi;

use self::auth::Gate;
use self::forward::Forwarder;
use self::routes::Route;
use crate::crd::word;
use crate::replica::{Replica, Role};

/// How long a call waits for a new leader to read the cluster.
const LEADER_WAIT: Duration = Duration::from_secs(3);

struct Door {
    replica: Arc<Replica>,
    roles: tokio::sync::watch::Receiver<Role>,
    gate: Gate,
    forwarder: Forwarder,
}

pub fn serve(
    listener: TcpListener,
    replica: Arc<Replica>,
    roles: tokio::sync::watch::Receiver<Role>,
    handle: axum_server::Handle<SocketAddr>,
) -> anyhow::Result<impl Future<Output = io::Result<()>> + use<>> {
    let tls = RustlsConfig::from_config(Arc::new(replica.authority.server_config(&replica.settings)?));
    let door = Door { gate: Gate::new(&replica), forwarder: Forwarder::new(&replica)?, replica, roles };
    let routes = Router::new().fallback(enter).with_state(Arc::new(door));
    let server = axum_server::from_tcp(listener)?
        .acceptor(RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor::new()))
        .handle(handle);
    Ok(server.serve(routes.into_make_service_with_connect_info::<SocketAddr>()))
}

async fn enter(
    State(door): State<Arc<Door>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    // In a task of its own, a write is seen through even if its caller hangs up.
    let answer = tokio::spawn(async move {
        let (began, route) = (Instant::now(), Route::of(&request));
        let name = route.as_ref().map_or("unknown", |route| route.name());
        let answer = door.answer(peer, route, request).await;
        if !answer.as_ref().is_ok_and(|response| response.extensions().get::<forward::Forwarded>().is_some()) {
            let code = answer.as_ref().map_or_else(|refusal| word(refusal.code), |_| "OK".to_owned());
            door.replica.metrics.count_request(name, code, began.elapsed());
        }
        answer.unwrap_or_else(|refusal| refused(&refusal))
    });
    answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

impl Door {
    async fn answer(
        self: &Arc<Self>,
        peer: SocketAddr,
        route: Result<Route, Refusal>,
        request: Request,
    ) -> Result<Response, Refusal> {
        let caller = self.gate.admit(peer.ip(), request.headers()).await?;
        let route = route?;
        let mut roles = self.roles.clone();
        let role = tokio::time::timeout(LEADER_WAIT, roles.wait_for(|role| !matches!(role, Role::Nobody))).await;
        match role.ok().and_then(Result::ok).map(|role| role.clone()) {
            Some(Role::Leader(term)) if term.fence.is_open() => {
                routes::answer(self, &term, caller, route, request).await
            }
            Some(Role::Follower(leader)) => self.forwarder.pass_on(leader, request).await,
            _ => Err(no_leader()),
        }
    }
}

fn no_leader() -> Refusal {
    crate::cluster::Error::Fenced.refusal()
}

fn json(status: StatusCode, body: impl Into<Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (status, headers, body.into()).into_response()
}

fn refused(refusal: &Refusal) -> Response {
    let status = match (refusal.code, refusal.reason) {
        (Code::Unauthenticated, _) => StatusCode::UNAUTHORIZED,
        (Code::Forbidden | Code::NotOwnKey, _) => StatusCode::FORBIDDEN,
        (Code::PastLimit, _) => StatusCode::PAYLOAD_TOO_LARGE,
        (_, Reason::Invalid) => StatusCode::BAD_REQUEST,
        (_, Reason::NotFound) => StatusCode::NOT_FOUND,
        (_, Reason::Refused) => StatusCode::CONFLICT,
        (_, Reason::RateLimited) => StatusCode::TOO_MANY_REQUESTS,
        (_, Reason::Unavailable) => StatusCode::SERVICE_UNAVAILABLE,
    };
    let mut body = Vec::new();
    write_refusal(refusal, &mut body);
    json(status, body)
}
