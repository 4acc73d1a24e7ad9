//! The operator's flags.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

/// What an admin can set. Each flag has an environment variable.
#[derive(Clone, clap::Args)]
pub struct Settings {
    /// The kubeconfig to use outside a cluster; no default one is ever read
    #[arg(long, env = "SPAWNGATE_KUBECONFIG", value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The namespace of the operator's own lease and CA
    #[arg(long, env = "SPAWNGATE_NAMESPACE", default_value = "spawngate-system")]
    pub namespace: String,
    /// Run this namespace's servers only
    #[arg(long, env = "SPAWNGATE_WATCH_NAMESPACE", value_name = "NAMESPACE")]
    pub watch_namespace: Option<String>,
    /// Where to serve the HTTPS API and the agents' gRPC
    #[arg(long, env = "SPAWNGATE_LISTEN", value_name = "ADDRESS", default_value = "0.0.0.0:8443")]
    pub listen: SocketAddr,
    /// Where to serve /healthz, /readyz and /metrics, without TLS
    #[arg(long, env = "SPAWNGATE_LISTEN_HEALTH", value_name = "ADDRESS", default_value = "0.0.0.0:8080")]
    pub listen_health: SocketAddr,
    /// The address at which other replicas reach this one: its pod's IP
    #[arg(long, env = "SPAWNGATE_ADVERTISE", value_name = "IP", default_value = "127.0.0.1")]
    pub advertise: std::net::IpAddr,
    /// The Service in front of the replicas
    #[arg(long, env = "SPAWNGATE_SERVICE", value_name = "NAME", default_value = "spawngate")]
    pub service: String,
    /// More host names or IPs for the API's certificate
    #[arg(long, env = "SPAWNGATE_TLS_NAMES", value_name = "NAMES", value_delimiter = ',')]
    pub tls_names: Vec<String>,
    /// How long a pod may take to run, and again to become Ready
    #[arg(long, env = "SPAWNGATE_STARTUP_DEADLINE", value_name = "TIME", default_value = "5m", value_parser = duration)]
    pub startup_deadline: Duration,
    /// How often each running server is asked for its player count, or its agent reports it
    #[arg(long, env = "SPAWNGATE_PING_INTERVAL", value_name = "TIME", default_value = "5s", value_parser = duration)]
    pub ping_interval: Duration,
    /// How long an agent may say nothing before its server is no longer Ready
    #[arg(long, env = "SPAWNGATE_AGENT_GRACE", value_name = "TIME", default_value = "15s", value_parser = duration)]
    agent_grace: Duration,
    /// The requests a second that a server's plugins may make, with 8 times as many at once; a proxy gets 4 times both
    #[arg(long, env = "SPAWNGATE_AGENT_RATE", value_name = "CALLS", default_value = "1")]
    pub agent_rate: NonZeroU32,
    /// How long one stream of an agent may last, and so one check of its token
    #[arg(long, env = "SPAWNGATE_SESSION_LENGTH", value_name = "TIME", default_value = "10m", value_parser = duration)]
    pub session_length: Duration,
    /// The Redis that minigames are asked for on, as redis://[USER:PASSWORD@]HOST or rediss://; prefer the variable
    #[arg(long, env = "SPAWNGATE_REDIS_URL", value_name = "URL", hide_env_values = true)]
    pub redis_url: Option<String>,
    /// The CA that signed Redis's certificate, in PEM, if the system does not know it
    #[arg(long, env = "SPAWNGATE_REDIS_CA", value_name = "FILE")]
    pub redis_ca: Option<PathBuf>,
    /// The only namespace whose games can be started through Redis
    #[arg(long, env = "SPAWNGATE_REDIS_NAMESPACE", value_name = "NAMESPACE")]
    pub redis_namespace: Option<String>,
    /// The share of each node's CPU and memory that minigames leave free
    #[arg(long, env = "SPAWNGATE_CAPACITY_BUFFER", value_name = "PERCENT", default_value = "20", value_parser = clap::value_parser!(u8).range(..100))]
    pub capacity_buffer: u8,
    /// How long a minigame's pod may be unschedulable before it is given up
    #[arg(long, env = "SPAWNGATE_PLACEMENT_DEADLINE", value_name = "TIME", default_value = "30s", value_parser = duration)]
    pub placement_deadline: Duration,
    /// How long a queue that was turned away keeps its place in line without asking again
    #[arg(long, env = "SPAWNGATE_LINE_PATIENCE", value_name = "TIME", default_value = "30s", value_parser = duration)]
    pub line_patience: Duration,
    /// The bucket for worlds, as s3://BUCKET/PREFIX
    #[arg(long, env = "SPAWNGATE_STORE", value_name = "URL")]
    store: Option<String>,
    #[command(flatten)]
    pub(crate) access: spawngate_worlds::Access,
    /// The image with spawngate-worlds, for the sidecar of each pod whose world is in the bucket
    #[arg(long, env = "SPAWNGATE_WORLDS_IMAGE", value_name = "IMAGE", default_value = "", hide_default_value = true)]
    pub worlds_image: String,
    /// The Secret in each game namespace with the sidecar's AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
    #[arg(long, env = "SPAWNGATE_WORLDS_SECRET", value_name = "NAME", default_value = "spawngate-worlds")]
    pub worlds_secret: String,
    /// How often a running world is saved to the bucket
    #[arg(long, env = "SPAWNGATE_SNAPSHOT_INTERVAL", value_name = "TIME", default_value = "5m", value_parser = duration)]
    snapshot_interval: Duration,
    /// Taint keys that mean a node is leaving, as a cordon does
    #[arg(long, env = "SPAWNGATE_DRAIN_TAINTS", value_name = "KEYS", value_delimiter = ',')]
    pub drain_taints: Vec<String>,
    /// The calls a second that each caller may make
    #[arg(long, env = "SPAWNGATE_RATE", value_name = "CALLS", default_value = "50")]
    pub rate: NonZeroU32,
    /// The calls that each caller may make at once
    #[arg(long, env = "SPAWNGATE_BURST", value_name = "CALLS", default_value = "100")]
    pub burst: NonZeroU32,
    /// How long a silent leader keeps its lease; the same on every replica
    #[arg(long, env = "SPAWNGATE_LEASE", value_name = "TIME", default_value = "15s", value_parser = duration)]
    pub lease: Duration,
    /// How long the API server may work on one write; the same on every replica
    #[arg(long, env = "SPAWNGATE_WRITE_TIMEOUT", value_name = "TIME", default_value = "5s", value_parser = duration)]
    pub write_timeout: Duration,
    /// The least important logs to print: error, warn, info or debug
    #[arg(long, env = "SPAWNGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
}

impl Settings {
    /// The Service's name in the cluster's DNS.
    pub(crate) fn service_host(&self) -> String {
        format!("{}.{}.svc", self.service, self.namespace)
    }

    pub(crate) fn store(&self) -> Option<&str> {
        self.store.as_deref().filter(|url| !url.is_empty())
    }

    pub(crate) fn snapshot_seconds(&self) -> u64 {
        self.snapshot_interval.as_secs().max(1)
    }

    /// Agents count in whole seconds.
    pub(crate) fn report_interval(&self) -> Duration {
        Duration::from_secs(self.ping_interval.as_secs().max(1))
    }

    /// One late report must not count as silence.
    pub(crate) fn agent_grace(&self) -> Duration {
        self.agent_grace.max(self.report_interval() * 3)
    }

    /// How long the API server keeps one watch. A connection that is silent for longer is dead.
    pub(crate) fn watch_length(&self) -> Duration {
        Duration::from_secs((self.write_timeout * 5).as_secs().clamp(1, 290))
    }

    /// By then, a write that was sent has landed or never will.
    pub(crate) fn settle_time(&self) -> Duration {
        self.write_timeout + Duration::from_secs(1)
    }
}

fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = Duration::try_from(text.parse::<jiff::SignedDuration>()?)?;
    anyhow::ensure!(
        (Duration::from_millis(100)..=Duration::from_hours(24)).contains(&duration),
        "it must be from 100ms to 24h"
    );
    Ok(duration)
}
