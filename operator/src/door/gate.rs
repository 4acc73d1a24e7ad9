//! Knows each caller by its token, counts its calls, and asks RBAC what it may do.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, header};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use k8s_openapi::api::authentication::v1::UserInfo;
use moka::future::Cache;
use serde::Deserialize as _;
use serde_json::{Value, json};
use spawngate_core::Code;
use spawngate_core::access::Target;
use spawngate_core::answer::Refusal;
use spawngate_core::names::API_GROUP;
use spawngate_core::text::Quoted;
use spawngate_core::visibility::Audience;

use super::caller::{Caller, Digest, Identity};
use crate::cluster::{Cluster, Key, Resource, Write};
use crate::digest::digest;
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

pub struct Gate {
    cluster: Cluster,
    callers: Cache<Digest, Option<Arc<Caller>>>,
    /// By token, namespace and verb: whether it was allowed, and when that was asked.
    rights: Cache<(Digest, Option<String>, &'static str), (bool, Instant)>,
    calls: DefaultKeyedRateLimiter<String>,
    /// A flood of made-up tokens must not become a flood of reviews.
    reviews: DefaultKeyedRateLimiter<IpAddr>,
    /// By pod, for proxies and for backends, so that a new stream brings no new allowance.
    agent_calls: [DefaultKeyedRateLimiter<String>; 2],
}

impl Gate {
    pub fn new(replica: &Replica) -> Self {
        let quota = Quota::per_second(replica.settings.rate).allow_burst(replica.settings.burst);
        let agent_quota = |factor: u32| {
            let times =
                |factor| replica.settings.agent_rate.saturating_mul(NonZeroU32::new(factor).unwrap_or(NonZeroU32::MIN));
            RateLimiter::keyed(Quota::per_second(times(factor)).allow_burst(times(8 * factor)))
        };
        Self {
            agent_calls: [4, 1].map(agent_quota),
            cluster: replica.cluster.clone(),
            callers: Cache::builder().max_capacity(REMEMBERED).time_to_live(MEMORY).build(),
            rights: Cache::builder().max_capacity(REMEMBERED).time_to_live(MEMORY).build(),
            calls: RateLimiter::keyed(quota),
            reviews: RateLimiter::keyed(quota),
        }
    }

    /// Knows the caller, and counts the call against its rate.
    pub async fn admit(&self, peer: Option<IpAddr>, headers: &HeaderMap) -> Result<Arc<Caller>, Refusal> {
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
        let caller = self.identify(token, peer).await?;
        self.calls.check_key(&caller.identity).map_err(|_| too_many("calls"))?;
        Ok(caller)
    }

    pub fn count_agent_call(&self, agent: &Identity, audience: Audience) -> Result<(), Refusal> {
        self.agent_calls[audience as usize].check_key(&agent.pod_uid).map_err(|_| too_many("requests"))
    }

    /// The same caller, if its token is still good.
    pub async fn renew(&self, caller: &Caller) -> Result<Arc<Caller>, Refusal> {
        self.identify(&caller.token, None).await
    }

    async fn identify(&self, token: &str, peer: Option<IpAddr>) -> Result<Arc<Caller>, Refusal> {
        let digest = digest(token.as_bytes());
        let review = async {
            peer.map_or(Ok(()), |peer| self.reviews.check_key(&peer)).map_err(|_| too_many("new tokens"))?;
            if fastrand::u8(..) == 0 {
                self.calls.retain_recent();
                self.reviews.retain_recent();
                self.agent_calls.iter().for_each(RateLimiter::retain_recent);
            }
            for has_our_audience in [true, false] {
                let audiences = has_our_audience.then_some([AUDIENCE]);
                let status = self.review(TOKEN_REVIEWS, json!({"token": token, "audiences": audiences})).await?;
                if let Some(user) =
                    UserInfo::deserialize(&status["user"]).ok().filter(|_| status["authenticated"] == true)
                {
                    let mut caller =
                        Caller { user, digest, identity: String::new(), token: token.to_owned(), has_our_audience };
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
            let state = term.state.lock();
            caller
                .as_agent(&state, Audience::Backend)?
                .plugin(&state)
                .map_or(Ok(()), |plugin| plugin.may(Some(namespace), target))?;
            return Ok(Some(namespace.to_owned()));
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

fn too_many(what: &str) -> Refusal {
    Refusal::new(Code::TooManyRequests, format!("too many {what} at once; ask again in a moment"))
}
