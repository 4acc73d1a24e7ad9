//! A real control plane on loopback, simulated nodes, and the operator under its own RBAC and policy.

#![allow(clippy::missing_panics_doc, reason = "a panic is how a test fails")]

mod agent;
pub mod channel;
mod client;
mod control_plane;
mod game;
mod nodes;
mod operator;
mod process;
mod proxy;
mod redis;
mod s3;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use client::Client;
pub use control_plane::ControlPlane;
pub use operator::{Operator, store_flags, store_variables};
pub use process::{Process, free_port};
pub use proxy::{Fault, Proxy};
pub use redis::Redis;
pub use s3::{Link, S3};

/// Runs the simulated nodes and the proxies, beside callers that block.
static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds, and kube uses it")]
fn crypto() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// TLS that trusts `ca` alone.
fn trusting(ca: &str) -> rustls::ClientConfig {
    use rustls::pki_types::pem::PemObject as _;
    let mut roots = rustls::RootCertStore::empty();
    roots.add(rustls::pki_types::CertificateDer::from_pem_slice(ca.as_bytes()).unwrap()).unwrap();
    let tls = rustls::ClientConfig::builder_with_provider(crypto()).with_safe_default_protocol_versions().unwrap();
    tls.with_root_certificates(roots).with_no_client_auth()
}

/// A path within the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// One of the workspace's binaries, from the profile that this one was built in.
pub fn binary(name: &str) -> PathBuf {
    let this = std::env::current_exe().unwrap();
    let found = this.ancestors().skip(1).take(2).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is missing; `cargo xtask test` builds it"))
}

/// Tries again until `attempt` succeeds, and fails with its last complaint after 90 seconds.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(complaint) => assert!(began.elapsed() < Duration::from_secs(90), "it never came about: {complaint}"),
        }
        std::thread::sleep(Duration::from_millis(20).max(began.elapsed() / 20).min(Duration::from_millis(250)));
    }
}
