//! The gRPC door onto the service, for the agents in Spawnery's images. `docs/channel.md` describes it.

mod agents;
mod outbox;
mod picture;
mod players;
mod reports;
mod session;
mod verbs;
mod wire;

use std::sync::Arc;

use axum::extract::Request;
use axum::http::header;
use axum::response::{IntoResponse as _, Response};
use spawngate_core::answer::Refusal;
use spawngate_core::visibility::Audience;
use spawngate_core::{Code, Reason};
use tonic::{Status, Streaming};

pub use agents::{AgentNotes, Agents};

use self::outbox::Outbox;
use self::session::Session;
use crate::door::{Door, Passage, Peer};

const CONTENT_TYPE: &str = "application/grpc";
const LONGEST_BACKEND_MESSAGE: usize = 64 << 10;
/// It holds a roster of some 25,000 players.
const LONGEST_PROXY_MESSAGE: usize = 4 << 20;

pub fn is_grpc(request: &Request) -> bool {
    request.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(CONTENT_TYPE.as_bytes()))
}

pub async fn enter(door: Arc<Door>, peer: Peer, request: Request) -> Response {
    let (audience, longest) = match request.uri().path().strip_prefix("/spawnery.agent.v1alpha1.AgentService/") {
        Some("ServerSession") => (Audience::Backend, LONGEST_BACKEND_MESSAGE),
        Some("ProxySession") => (Audience::Proxy, LONGEST_PROXY_MESSAGE),
        _ => return Status::unimplemented("there are only ServerSession and ProxySession").into_http(),
    };
    let open = async {
        let (term, caller, request) = match door.pass(&peer, request).await? {
            Passage::Here(term, caller, request) => (term, caller, request),
            Passage::Elsewhere(response) => return Ok(response),
        };
        let (outbox, body) = Outbox::new(peer.cut);
        let session = Session::open(door.clone(), term, &caller, audience, outbox)?;
        tokio::spawn(session.run(Streaming::new_request(
            wire::Reader(audience),
            request.into_body(),
            None,
            Some(longest),
        )));
        Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], body).into_response())
    };
    open.await.unwrap_or_else(|refusal| status(refusal).into_http())
}

fn status(refusal: Refusal) -> Status {
    match (refusal.code, refusal.reason) {
        (Code::Unauthenticated, _) => Status::unauthenticated(refusal.message),
        (Code::Forbidden, _) => Status::permission_denied(refusal.message),
        (_, Reason::RateLimited) => Status::resource_exhausted(refusal.message),
        _ => Status::unavailable(refusal.message),
    }
}
