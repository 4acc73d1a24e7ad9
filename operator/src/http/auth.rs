//! Who is calling, how often, and what RBAC lets them do.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, header};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use k8s_openapi::api::authentication::v1::UserInfo;
use moka::future::Cache;
use serde::Deserialize as _;
use serde_json::{Value, json};
use spawngate_core::Code;
use spawngate_core::access::{Plugin, Target};
use spawngate_core::answer::Refusal;
use spawngate_core::names::API_GROUP;
use spawngate_core::text::Quoted;

use crate::cluster::{Cluster, Key, Resource, Write};
use crate::pod::{AUDIENCE, SERVICE_ACCOUNT};
use crate::replica::Replica;
use crate::term::Term;

const TOKEN_REVIEWS: Resource =
    Resource { api_version: "authentication.k8s.io/v1", kind: "TokenReview", plural: "tokenreviews" };
const ACCESS_REVIEWS: Resource =
    Resource { api_version: "authorization.k8s.io/v1", kind: "SubjectAccessReview", plural: "subjectaccessreviews" };
/// How long a revoked token or right may go on working.
const MEMORY: Duration = Duration::from_secs(30);
/// How long a new right may go on being denied.
const DENIAL_MEMORY: Duration = Duration::from_secs(2);
const REMEMBERED: u64 = 50_000;
const LONGEST_TOKEN: usize = 16 << 10;

type Digest = [u8; 32];

pub struct Caller {
    user: UserInfo,
    digest: Digest,
    /// What its rate is counted under. Each pod of one ServiceAccount has its own.
    identity: String,
    token: String,
}

impl Caller {
    fn extra(&self, key: &str) -> Option<&str> {
        self.user.extra.as_ref()?.get(&format!("authentication.kubernetes.io/{key}"))?.first().map(String::as_str)
    }

    /// A ServiceAccount's namespace and name.
    fn account(&self) -> Option<(&str, &str)> {
        self.user.username.as_ref()?.strip_prefix("system:serviceaccount:")?.split_once(':')
    }
}

pub struct Gate {
    cluster: Cluster,
    callers: Cache<Digest, Option<Arc<Caller>>>,
    /// By token, namespace and verb: whether it was allowed, and when that was asked.
    rights: Cache<(Digest, Option<String>, &'static str), (bool, Instant)>,
    calls: DefaultKeyedRateLimiter<String>,
    /// A flood of made-up tokens must not become a flood of reviews.
    reviews: DefaultKeyedRateLimiter<IpAddr>,
}

impl Gate {
    pub fn new(replica: &Replica) -> Self {
        let quota = Quota::per_second(replica.settings.rate).allow_burst(replica.settings.burst);
        Self {
            cluster: replica.cluster.clone(),
            callers: Cache::builder().max_capacity(REMEMBERED).time_to_live(MEMORY).build(),
            rights: Cache::builder().max_capacity(REMEMBERED).time_to_live(MEMORY).build(),
            calls: RateLimiter::keyed(quota),
            reviews: RateLimiter::keyed(quota),
        }
    }

    /// Knows the caller, and counts the call against its rate.
    pub async fn admit(&self, peer: IpAddr, headers: &HeaderMap) -> Result<Arc<Caller>, Refusal> {
        let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token =
            credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let token = token.filter(|token| (1..=LONGEST_TOKEN).contains(&token.len()));
        let token = token.ok_or_else(|| {
            Refusal::new(
                Code::Unauthenticated,
                "every call needs an Authorization header with a Bearer token".to_owned(),
            )
        })?;
        let caller = self.identify(token, Some(peer)).await?;
        self.calls.check_key(&caller.identity).map_err(|_| too_many("calls"))?;
        Ok(caller)
    }

    /// The same caller, if its token is still good.
    pub async fn renew(&self, caller: &Caller) -> Result<Arc<Caller>, Refusal> {
        self.identify(&caller.token, None).await
    }

    async fn identify(&self, token: &str, peer: Option<IpAddr>) -> Result<Arc<Caller>, Refusal> {
        let digest: Digest =
            ring::digest::digest(&ring::digest::SHA256, token.as_bytes()).as_ref().try_into().unwrap_or_default();
        let review = async {
            peer.map_or(Ok(()), |peer| self.reviews.check_key(&peer)).map_err(|_| too_many("new tokens"))?;
            if fastrand::u8(..) == 0 {
                self.calls.retain_recent();
                self.reviews.retain_recent();
            }
            for audiences in [json!([AUDIENCE]), Value::Null] {
                let status = self.review(TOKEN_REVIEWS, json!({"token": token, "audiences": audiences})).await?;
                if let Some(user) =
                    UserInfo::deserialize(&status["user"]).ok().filter(|_| status["authenticated"] == true)
                {
                    let mut caller = Caller { user, digest, identity: String::new(), token: token.to_owned() };
                    caller.identity = format!("{:?} {:?}", caller.user.username, caller.extra("pod-uid"));
                    return Ok(Some(Arc::new(caller)));
                }
            }
            Ok::<_, Refusal>(None)
        };
        let caller = self.callers.try_get_with(digest, review).await.map_err(Arc::unwrap_or_clone)?;
        caller.ok_or_else(|| {
            Refusal::new(
                Code::Unauthenticated,
                "the API server does not accept this token; it may have expired".to_owned(),
            )
        })
    }

    /// The namespace that the caller may act in, or `None` for all. One of `verbs` is enough.
    pub async fn authorize(
        &self,
        term: &Term,
        caller: &Caller,
        namespace: Option<&str>,
        verbs: &[&'static str],
        target: Target<'_>,
    ) -> Result<Option<String>, Refusal> {
        let own = caller.account().map(|(namespace, _)| namespace);
        if let Some((own, SERVICE_ACCOUNT)) = caller.account() {
            let namespace = namespace.unwrap_or(own);
            return plugin(term, caller, own)?.may(namespace, target).map(|()| Some(namespace.to_owned()));
        }
        let places =
            if namespace.is_some() { vec![namespace] } else { [None].into_iter().chain(own.map(Some)).collect() };
        // What is remembered comes first, so that a caller who is allowed costs no call.
        for memory in [MEMORY, DENIAL_MEMORY] {
            for &place in &places {
                for verb in verbs {
                    if self.may(caller, place, verb, memory).await? {
                        return Ok(place.map(str::to_owned));
                    }
                }
            }
        }
        let place = namespace
            .or(own)
            .map_or("all namespaces".to_owned(), |namespace| format!("namespace {}", Quoted(namespace)));
        let (user, verb) = (Quoted(caller.user.username.as_deref().unwrap_or_default()), verbs.join(" or "));
        Err(Refusal::new(Code::Forbidden, format!("{user} needs the verb {verb} on members.{API_GROUP} in {place}")))
    }

    async fn may(
        &self,
        caller: &Caller,
        namespace: Option<&str>,
        verb: &'static str,
        memory: Duration,
    ) -> Result<bool, Refusal> {
        let key = (caller.digest, namespace.map(str::to_owned), verb);
        match self.rights.get(&key).await {
            Some((allowed, asked)) if allowed || asked.elapsed() < memory => return Ok(allowed),
            Some(_) => self.rights.invalidate(&key).await,
            None => {}
        }
        let review = async {
            let UserInfo { username, uid, groups, extra } = &caller.user;
            let attributes = json!({"group": API_GROUP, "resource": "members", "namespace": namespace, "verb": verb});
            let spec = json!({"user": username, "uid": uid, "groups": groups, "extra": extra, "resourceAttributes": attributes});
            Ok::<_, Refusal>((self.review(ACCESS_REVIEWS, spec).await?["allowed"] == true, Instant::now()))
        };
        Ok(self.rights.try_get_with(key, review).await.map_err(Arc::unwrap_or_clone)?.0)
    }

    async fn review(&self, resource: Resource, spec: Value) -> Result<Value, Refusal> {
        let review = self.cluster.write(resource, &Key::default(), Write::Create(json!({"spec": spec}))).await;
        Ok(review.map_err(|error| error.refusal())?.data["status"].take())
    }
}

/// The server whose pod the token is bound to.
fn plugin(term: &Term, caller: &Caller, namespace: &str) -> Result<Plugin, Refusal> {
    let state = term.state.lock();
    let known = || {
        let key = Key::new(namespace, caller.extra("pod-name")?);
        let pod = state.pods.get(&key).filter(|pod| Some(&*pod.uid) == caller.extra("pod-uid"))?;
        let server = state.servers.get(&key).filter(|server| pod.owner.as_ref() == Some(&server.uid))?;
        let access =
            state.groups.get(&key.sibling(&server.parent)).and_then(|group| group.spec.as_ref().ok()?.api_access);
        let world = server.spec.as_ref().ok()?.key.clone().unwrap_or_default();
        Some(Plugin { namespace: key.namespace, server: key.name, group: server.parent.clone(), key: world, access })
    };
    known().ok_or_else(|| {
        Refusal::new(Code::Unauthenticated, "this token is not that of a server's present pod".to_owned())
    })
}

fn too_many(what: &str) -> Refusal {
    Refusal::new(Code::TooManyRequests, format!("too many {what} at once; ask again in a moment"))
}
