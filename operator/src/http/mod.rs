//! The HTTPS door onto the service. `docs/api.md` describes it.

mod calls;
mod openapi;
mod route;
mod watch;

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use spawngate_core::answer::{Refusal, write_refusal};
use spawngate_core::{Code, Reason};

pub use calls::read;
pub use openapi::openapi;

use self::route::Route;
use crate::door::{Door, Forwarded, Passage, Peer};

pub async fn enter(door: Arc<Door>, peer: Peer, request: Request) -> Response {
    // In a task of its own, a write is seen through even if its caller hangs up.
    let answer = tokio::spawn(async move {
        let (began, route) = (Instant::now(), Route::of(&request));
        let name = route.as_ref().map_or("unknown", |route| route.name());
        let answer = answer(&door, &peer, route, request).await;
        if !answer.as_ref().is_ok_and(|response| response.extensions().get::<Forwarded>().is_some()) {
            door.replica.metrics.count_request(name, answer.as_ref().err(), began.elapsed());
        }
        answer.unwrap_or_else(|refusal| refused(&refusal))
    });
    answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn answer(
    door: &Arc<Door>,
    peer: &Peer,
    route: Result<Route, Refusal>,
    request: Request,
) -> Result<Response, Refusal> {
    match door.pass(peer, request).await? {
        Passage::Elsewhere(response) => Ok(response),
        Passage::Here(term, caller, request) => {
            let is_backend = caller.is_backend();
            let answer = calls::answer(door, &term, caller, route?, *request).await;
            answer.map_err(|refusal| if is_backend { refusal.for_backend() } else { refusal })
        }
    }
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
