//! Reads the cluster, asks the core, and writes the cluster. No rule lives here.
//!
//! Every replica serves the API. The one that holds the lease runs a term: it keeps the cluster's objects in memory,
//! decides on them, and reconciles them. The others pass requests on to it.

mod bucket;
mod channel;
mod cluster;
pub mod crd;
mod digest;
mod door;
mod events;
mod feed;
mod fence;
mod health;
mod http;
mod keeper;
mod lease;
mod metrics;
mod ping;
mod pod;
mod pubsub;
mod queue;
mod reconcile;
mod replica;
mod service;
mod settings;
mod state;
mod term;
mod time;
mod tls;
mod transport;

pub use http::openapi;
pub use replica::run;
pub use settings::Settings;
