//! Every rule of Spawngate, as pure functions: facts in, a decision out.
//!
//! Nothing here does I/O, reads a clock, draws a random number or panics, so the same request gets the same answer
//! in the operator, in the command and in the WebAssembly module.
//!
//! `#[inline(never)]` keeps the module's functions small: a JVM compiles no method above 8,000 bytes.
//!
//! ```
//! use spawngate_core::{Options, Snapshot};
//!
//! let snapshot = Snapshot::from_json(br#"[
//!   {"kind": "Network", "metadata": {"name": "production"}},
//!   {"kind": "ServerGroup", "metadata": {"name": "worlds"}, "spec": {
//!     "type": "OnDemand", "networkRef": {"name": "production"}, "maxInstances": 200,
//!     "memberResources": {"max": {"memory": "16Gi"}}}}
//! ]"#).unwrap();
//!
//! let options = Options { memory_limit: Some("7168Mi"), ..Options::default() };
//! let start = snapshot.start(None, "worlds", "k", &options).unwrap();
//! assert_eq!(start.name.as_str(), "worlds-k");
//! assert_eq!(start.resources.unwrap().heap.unwrap().to_string(), "5Gi");
//! ```

#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::string_slice, clippy::unwrap_used)]

pub mod access;
pub mod admission;
pub mod answer;
pub mod api;
pub mod capacity;
mod code;
pub mod connect;
mod delete;
mod denial;
mod essentials;
mod eval;
mod fleet;
mod group;
pub mod history;
mod json;
pub mod jvm;
pub mod keep;
pub mod lifecycle;
pub mod limits;
#[cfg(feature = "manifests")]
pub mod lint;
#[cfg(feature = "manifests")]
pub mod manifests;
pub mod minigame;
pub mod names;
mod objects;
pub mod placement;
mod quantity;
mod request;
mod resources;
pub mod retention;
#[cfg(feature = "schemars")]
pub mod schema;
mod snapshot;
mod sorted;
pub mod spec;
mod start;
mod stop;
pub mod text;
pub mod visibility;

pub use code::{Code, Reason, WarningCode};
pub use denial::Denial;
pub use essentials::essentials;
pub use eval::eval;
pub use objects::Kind;
pub use quantity::{Quantity, QuantityError};
pub use resources::{Field, Options, Sizes};
pub use snapshot::Snapshot;
pub use start::Start;

/// The version of the module's exports. It changes only when a host would have to.
pub const ABI_VERSION: u32 = 1;

/// A client whose rules are of another version than the operator's must not trust its own answers.
pub const RULES_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The hash is fixed because the core has no randomness. No answer may depend on a map's order.
type Map<V> = rustc_hash::FxHashMap<Box<str>, V>;
