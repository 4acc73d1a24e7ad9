//! From a request to the service, and back to JSON.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Query, Request};
use axum::http::StatusCode;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use spawngate_core::access::Target;
use spawngate_core::answer::{Refusal, write_ok};
use spawngate_core::api::{Call, Listing, Op};
use spawngate_core::history::HistoryCall;
use spawngate_core::minigame::RoundCall;
use spawngate_core::text::Printable;
use spawngate_core::{Code, Kind, RULES_VERSION};

use super::route::Route;
use super::{json, openapi, watch};
use crate::door::Caller;
use crate::door::Door;
use crate::term::Term;

const LONGEST_BODY: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub namespace: Option<String>,
    pub group: Option<String>,
    pub server: Option<String>,
    full: bool,
    worlds: bool,
}

impl Filter {
    pub fn has_group(&self, group: &str) -> bool {
        self.group.as_deref().is_none_or(|wanted| wanted == group)
    }
}

pub async fn answer(
    door: &Arc<Door>,
    term: &Arc<Term>,
    caller: Arc<Caller>,
    route: Route,
    request: Request,
) -> Result<Response, Refusal> {
    let unreadable = |error: axum::extract::rejection::QueryRejection| {
        Refusal::new(Code::BadRequest, Printable::cut(&error.body_text(), 200).to_string())
    };
    let Query(mut filter) = Query::<Filter>::try_from_uri(request.uri()).map_err(unreadable)?;
    filter.namespace.take_if(|namespace| namespace.is_empty());
    let authorize = |verbs, target| door.gate.authorize(term, &caller, filter.namespace.as_deref(), verbs, target);
    match route {
        Route::Decide(op) => decide(door, term, &caller, op, Call::read(op, &read(request.into_body()).await?)?).await,
        Route::Round => {
            let mut call: RoundCall = parse(request).await?;
            place(&mut call.namespace, door, term, &caller, &["start"], (&call.game, "")).await?;
            Ok(accepted(&term.start_round(&call).await?))
        }
        Route::RestorePoints => {
            let mut call: HistoryCall = parse(request).await?;
            place(&mut call.namespace, door, term, &caller, &["restore", "list"], (&call.group, &call.key)).await?;
            Ok(accepted(&term.restore_points(&call).await?))
        }
        Route::Restore => {
            let mut call: HistoryCall = parse(request).await?;
            place(&mut call.namespace, door, term, &caller, &["restore"], (&call.group, &call.key)).await?;
            Ok(accepted(&term.restore(&call).await?))
        }
        Route::Watch => watch::open(door.clone(), term.clone(), caller, filter).await,
        Route::OpenApi => Ok(json(StatusCode::OK, openapi().to_string())),
        Route::Snapshot => {
            let namespace = if filter.full {
                authorize(&["list"], Target::Fleet).await
            } else {
                authorize(&["check"], Target::Templates).await
            }?;
            let objects = term.state.lock().snapshot(namespace.as_deref(), filter.full);
            Ok(json(StatusCode::OK, format!(r#"{{"ok":true,"rulesVersion":"{RULES_VERSION}","objects":[{objects}]}}"#)))
        }
        Route::Servers => {
            let namespace = authorize(&["list"], Target::Fleet).await?;
            let namespace = namespace.as_deref();
            let stored = term.stored_worlds(namespace, |group| filter.worlds && filter.has_group(group)).await?;
            let state = term.state.lock();
            let servers = state.server_infos(namespace, |_, group| filter.has_group(group));
            let worlds = filter
                .worlds
                .then(|| state.world_infos(namespace, |group| filter.has_group(group)).chain(stored).collect());
            drop(state);
            Ok(accepted(&Listing { servers, worlds }))
        }
    }
}

async fn decide(door: &Door, term: &Arc<Term>, caller: &Caller, op: Op, mut call: Call) -> Result<Response, Refusal> {
    let (verb, target) = match op {
        Op::Start | Op::Delete => (op.name(), Target::Key(&call.group, &call.key)),
        Op::Stop => (op.name(), Target::Server(&call.server)),
        Op::Resolve | Op::Bounds => ("check", Target::Templates),
    };
    let allowed = door.gate.authorize(term, caller, call.namespace.as_deref(), &[verb], target).await?;
    let (kind, name) = if op == Op::Stop { (Kind::Server, &call.server) } else { (Kind::Group, &call.group) };
    call.namespace = Some(allowed.map_or_else(|| term.home(kind, name), Ok)?);
    let namespace = call.namespace.as_deref();
    Ok(match op {
        Op::Start => accepted(&term.start(&call).await?),
        Op::Stop => accepted(&term.stop(&call).await?),
        Op::Delete => accepted(&term.delete_world(&call).await?),
        Op::Resolve => {
            accepted(&term.state.lock().rules.resolve(namespace, &call.group, &call.options(), call.explain)?)
        }
        Op::Bounds => accepted(&term.state.lock().rules.bounds(namespace, &call.group, &call.options())?),
    })
}

/// Sets `namespace` to the one in which the caller may act on this group and key.
async fn place(
    namespace: &mut Option<String>,
    door: &Door,
    term: &Term,
    caller: &Caller,
    verbs: &[&'static str],
    (group, key): (&str, &str),
) -> Result<(), Refusal> {
    let asked = namespace.as_deref().filter(|namespace| !namespace.is_empty());
    let allowed = door.gate.authorize(term, caller, asked, verbs, Target::Key(group, key)).await?;
    *namespace = Some(allowed.map_or_else(|| term.home(Kind::Group, group), Ok)?);
    Ok(())
}

async fn parse<T: serde::de::DeserializeOwned>(request: Request) -> Result<T, Refusal> {
    let unreadable =
        |error: serde_json::Error| Refusal::new(Code::BadRequest, Printable::cut(&error.to_string(), 300).to_string());
    serde_json::from_slice(&read(request.into_body()).await?).map_err(unreadable)
}

pub async fn read(body: Body) -> Result<Bytes, Refusal> {
    match tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, LONGEST_BODY)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => Err(Refusal::new(
            Code::PastLimit,
            format!("the body is larger than {} KiB, or was cut off", LONGEST_BODY >> 10),
        )),
        Err(_) => Err(Refusal::new(Code::BadRequest, "the body did not arrive in time".to_owned())),
    }
}

fn accepted(answer: &impl Serialize) -> Response {
    let mut body = Vec::new();
    write_ok(answer, &mut body);
    json(StatusCode::OK, body)
}
