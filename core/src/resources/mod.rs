//! A start's memory, CPU and heap: its options, filled in from the group or the Network and held to `max`.

mod bounds;
mod excess;
mod explain;
mod refusal;
mod resolve;
mod sizes;

pub(crate) use excess::Excess;
pub(crate) use explain::running_answer;
pub(crate) use refusal::not_a_quantity;
pub(crate) use resolve::{Fault, Sizing};
pub use sizes::{Field, Options, Sizes};
#[cfg(feature = "manifests")]
pub(crate) use {explain::LEAST_COMFORTABLE, resolve::is_millibytes};
