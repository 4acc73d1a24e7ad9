//! The paths, and the method and the query that each takes.

use axum::extract::Request;
use axum::http::Method;
use spawngate_core::Code;
use spawngate_core::answer::Refusal;
use spawngate_core::api::Op;
use spawngate_core::text::Quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Decide(Op),
    Round,
    RestorePoints,
    Restore,
    Snapshot,
    Servers,
    Watch,
    OpenApi,
}

impl Route {
    pub fn all() -> impl Iterator<Item = Self> {
        Op::ALL.map(Self::Decide).into_iter().chain([
            Self::Round,
            Self::RestorePoints,
            Self::Restore,
            Self::Snapshot,
            Self::Servers,
            Self::Watch,
            Self::OpenApi,
        ])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Decide(op) => op.name(),
            Self::Round => "round",
            Self::RestorePoints => "restore-points",
            Self::Restore => "restore",
            Self::Snapshot => "snapshot",
            Self::Servers => "servers",
            Self::Watch => "watch",
            Self::OpenApi => "openapi.json",
        }
    }

    pub fn method(self) -> Method {
        if matches!(self, Self::Decide(_) | Self::Round | Self::RestorePoints | Self::Restore) {
            Method::POST
        } else {
            Method::GET
        }
    }

    /// The keys that its query may have.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Snapshot => &["namespace", "full"],
            Self::Servers => &["namespace", "group", "worlds"],
            Self::Watch => &["namespace", "group", "server"],
            Self::Decide(_) | Self::Round | Self::RestorePoints | Self::Restore | Self::OpenApi => &[],
        }
    }

    pub fn of(request: &Request) -> Result<Self, Refusal> {
        let (path, query) = (request.uri().path(), request.uri().query().unwrap_or_default());
        let bad = |message| Err(Refusal::new(Code::BadRequest, message));
        let Some(route) = Self::all().find(|route| path.strip_prefix("/v1/") == Some(route.name())) else {
            return bad(format!("there is no {}; /v1/openapi.json lists the paths", Quoted(path)));
        };
        let mut keys = query.split('&').filter_map(|pair| pair.split('=').next()).filter(|key| !key.is_empty());
        // `?dryRun=true` must not be passed over, and start a server.
        match keys.find(|key| !route.parameters().contains(key)) {
            _ if request.method() != route.method() => bad(format!("{path} takes {}", route.method())),
            Some(key) => bad(format!("{path} takes no {} in its query", Quoted(key))),
            None => Ok(route),
        }
    }
}
