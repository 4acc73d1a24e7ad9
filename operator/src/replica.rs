//! One process: it serves the API, stands for election, and runs a term while it leads.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::Context as _;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::bucket::Bucket;
use crate::cluster::Cluster;
use crate::door::{self, Door};
use crate::lease::{Election, Standing};
use crate::metrics::Metrics;
use crate::term::Term;
use crate::tls::{Authority, RENEWAL_CHECK};
use crate::{Settings, pubsub};

/// What does not change while the process runs.
pub struct Replica {
    pub settings: Settings,
    pub cluster: Cluster,
    pub authority: Authority,
    pub metrics: Arc<Metrics>,
    pub redis: Option<redis::Client>,
    pub bucket: Option<Bucket>,
}

/// Who answers requests now.
#[derive(Clone, Default)]
pub enum Role {
    #[default]
    Nobody,
    Leader(Arc<Term>),
    Follower(SocketAddr),
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(settings: Settings) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // For the libraries that take no provider of their own.
    _ = crate::tls::provider().install_default();
    let redis = pubsub::client(&settings)?;
    let stopping = CancellationToken::new();
    let stop = stopping.clone();
    tokio::spawn(async move {
        futures::future::select(Box::pin(terminate.recv()), Box::pin(interrupt.recv())).await;
        stop.cancel();
    });
    let bind = |address| {
        TcpListener::bind(address)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
            .with_context(|| format!("cannot listen on {address}"))
    };
    let (api, health) = (bind(settings.listen)?, bind(settings.listen_health)?);
    let (address, health_address) =
        (SocketAddr::new(settings.advertise, api.local_addr()?.port()), health.local_addr()?);

    let metrics = Arc::new(Metrics::default());
    let cluster = Cluster::connect(&settings, metrics.clone()).await?;
    let (role, roles) = watch::channel(Role::Nobody);
    let (ready, readiness) = watch::channel(false);
    tokio::spawn(crate::health::serve(health, metrics.clone(), readiness, roles.clone()));
    let bucket = Bucket::open(&settings).await?;
    let Some(authority) = stopping.run_until_cancelled(Authority::load(&cluster, &settings)).await else {
        return Ok(());
    };
    let replica = Arc::new(Replica { settings, cluster, authority: authority?, metrics, redis, bucket });
    let (door, closing) = (Arc::new(Door::new(replica.clone(), roles)?), CancellationToken::new());
    let server = tokio::spawn(door::serve(tokio::net::TcpListener::from_std(api)?, door, closing.clone()));
    tokio::spawn(renew_certificates(replica.clone()));
    ready.send_replace(true);
    tracing::info!(%address, %health_address, version = env!("CARGO_PKG_VERSION"), "serving");

    let mut election = Election::new(replica.cluster.clone(), &replica.settings, address);
    let mut term = None;
    while !stopping.is_cancelled() {
        match election.round().await {
            Ok(Standing::Elected(fence, wait)) => {
                tracing::info!(wait_ms = crate::time::millis(wait), "elected");
                role.send_replace(Role::Nobody);
                term =
                    Some(AbortOnDropHandle::new(tokio::spawn(Term::run(replica.clone(), fence, wait, role.clone()))));
            }
            Ok(Standing::Leading) => {}
            Ok(Standing::Following(leader)) => {
                end(term.take()).await;
                role.send_replace(leader.filter(|&leader| leader != address).map_or(Role::Nobody, Role::Follower));
            }
            Err(error) if error.is_status(409) => {}
            Err(error) => tracing::warn!(%error, "cannot reach the lease"),
        }
        // Without one of its tasks, a leader would hold the lease and do only part of its work.
        anyhow::ensure!(
            !term.as_ref().is_some_and(AbortOnDropHandle::is_finished) && !server.is_finished(),
            "a task has died"
        );
        stopping.run_until_cancelled(tokio::time::sleep(election.period())).await;
    }

    ready.send_replace(false);
    role.send_replace(Role::Nobody);
    if let Err(error) = election.resign().await {
        tracing::warn!(%error, "cannot release the lease");
    }
    end(term).await;
    drop(role);
    closing.cancel();
    server.await?;
    tracing::info!("stopped");
    Ok(())
}

async fn renew_certificates(replica: Arc<Replica>) {
    loop {
        tokio::time::sleep(RENEWAL_CHECK).await;
        if let Err(error) = replica.authority.renew(&replica.cluster, &replica.settings).await {
            tracing::warn!(error = format!("{error:#}"), "cannot renew the certificates");
        }
    }
}

async fn end(term: Option<AbortOnDropHandle<()>>) {
    if let Some(term) = term {
        term.abort();
        _ = term.await;
        tracing::info!("no longer leading");
    }
}
