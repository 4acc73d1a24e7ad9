//! The operator against a real API server. The tests share one control plane, each with a namespace and an operator.

mod access;
mod agents;
mod bucket;
mod capacity;
mod channel;
mod clients;
mod command;
mod crds;
mod drain;
mod faults;
mod groups;
mod lifecycle;
mod minigames;
mod pods;
mod sessions;
mod sidecar;
mod site;
mod soak;

#[track_caller]
fn assert_mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
