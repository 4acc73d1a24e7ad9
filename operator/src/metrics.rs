//! The Prometheus metrics.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use spawngate_core::answer::Refusal;
use spawngate_core::text::word;
use spawngate_core::visibility::Audience;

use crate::cluster::Error;

use crate::replica::Role;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    request_seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    writes: Family<Labels<2>, Counter>,
    events: Family<Labels<1>, Counter>,
    pictures: Family<Labels<1>, Counter>,
    unanswered: Family<Labels<1>, Counter>,
    pub redis_up: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let (requests, writes, events, pictures, unanswered, redis_up) = Default::default();
        Self {
            requests,
            writes,
            events,
            pictures,
            unanswered,
            redis_up,
            request_seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0001, 3.0, 11))),
        }
    }
}

impl Metrics {
    pub fn count_request(&self, op: &str, refusal: Option<&Refusal>, took: Duration) {
        let code = refusal.map_or_else(|| "OK".to_owned(), |refusal| word(refusal.code));
        self.requests.get_or_create(&[("op", op.to_owned()), ("code", code)]).inc();
        self.request_seconds.get_or_create(&[("op", op.to_owned())]).observe(took.as_secs_f64());
    }

    pub fn count_write<T>(&self, resource: &str, outcome: &Result<T, Error>) {
        let outcome = match outcome {
            Ok(_) => "ok",
            Err(Error::Uncertain(_)) => "uncertain",
            Err(_) => "rejected",
        };
        self.writes.get_or_create(&[("resource", resource.to_owned()), ("outcome", outcome.to_owned())]).inc();
    }

    pub fn count_event(&self, reason: &str) {
        self.events.get_or_create(&[("reason", reason.to_owned())]).inc();
    }

    pub fn count_picture(&self, audience: Audience) {
        self.pictures.get_or_create(&role(audience)).inc();
    }

    pub fn count_unanswered(&self, why: &str) {
        self.unanswered.get_or_create(&[("why", why.to_owned())]).inc();
    }

    pub fn render(&self, standing: &Role) -> String {
        let (leader, servers, players) =
            (Gauge::<i64>::default(), Family::<Labels<3>, Gauge>::default(), Family::<Labels<2>, Gauge>::default());
        let (agents, waiting, redis_up) =
            (Family::<Labels<1>, Gauge>::default(), Gauge::<i64>::default(), Gauge::<i64>::default());
        if let Role::Leader(term) = standing {
            let (mut state, gauge) = (term.state.lock(), |count: usize| count.try_into().unwrap_or(i64::MAX));
            for (audience, count) in [Audience::Proxy, Audience::Backend].into_iter().zip(state.agents.count()) {
                agents.get_or_create(&role(audience)).set(gauge(count));
            }
            waiting.set(gauge(state.rounds.line.waiting(crate::time::now())));
            redis_up.set(self.redis_up.get());
            leader.set(term.fence.is_open().into());
            for (key, server) in state.servers.within(None) {
                let (namespace, group) = (("namespace", key.namespace.clone()), ("group", label_value(&server.parent)));
                let (phase, count) =
                    server.status.as_ref().map(|status| (status.phase, status.players)).unwrap_or_default();
                servers.get_or_create(&[namespace.clone(), group.clone(), ("phase", word(phase))]).inc();
                players.get_or_create(&[namespace, group]).inc_by(count.unwrap_or(0).into());
            }
        }
        let mut registry = Registry::with_prefix("spawngate");
        registry.register("leader", "Whether this replica leads", leader);
        registry.register("servers", "Servers by phase, on the leader", servers);
        registry.register("players", "Players online, on the leader", players);
        registry.register("requests", "API calls that this replica answered itself", self.requests.clone());
        registry.register("request_seconds", "How long they took", self.request_seconds.clone());
        registry.register("writes", "Writes to the API server", self.writes.clone());
        registry.register("server_events", "What happened to servers", self.events.clone());
        registry.register("agents", "Connected agents, on the leader", agents);
        registry.register("pictures", "Pictures of a network that were made and encoded", self.pictures.clone());
        registry.register("waiting_queues", "Minigame queues in line, on the leader", waiting);
        registry.register("redis_up", "Whether this replica is subscribed to Redis", redis_up);
        registry.register("unanswered", "Messages from Redis that got no answer", self.unanswered.clone());
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}

fn role(audience: Audience) -> Labels<1> {
    [("role", if audience == Audience::Proxy { "proxy" } else { "server" }.to_owned())]
}

/// A Server written by hand can name anything as its group.
fn label_value(name: &str) -> String {
    if spawngate_core::names::is_dns_subdomain(name) { name } else { "invalid" }.to_owned()
}
