//! The probes and the metrics, served without TLS on a port of their own.

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::sync::watch;

use crate::metrics::Metrics;
use crate::replica::Role;

/// A follower is ready too: it passes requests on.
pub async fn serve(
    listener: std::net::TcpListener,
    metrics: Arc<Metrics>,
    ready: watch::Receiver<bool>,
    role: watch::Receiver<Role>,
) -> std::io::Result<()> {
    let readyz = async move || {
        if *ready.borrow() { (StatusCode::OK, "ok\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "not ready\n") }
    };
    let metrics = async move || {
        let role = role.borrow().clone();
        ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], metrics.render(&role))
    };
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readyz))
        .route("/metrics", get(metrics));
    axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
}
