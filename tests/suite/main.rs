//! Every test that needs no cluster, in one binary. `cargo xtask test` builds what they run.

mod baseline;
mod capacity;
mod command;
mod docs;
mod fleet;
mod history;
mod host;
mod jvm;
mod lifecycle;
mod lint;
mod manifests;
mod properties;
mod requests;
mod sizes;
mod vectors;
mod visibility;

use serde_json::{Value, json};
use spawngate_tests::eval;
use spawngate_tests::objects::{group, merged, network, sized};

/// A Network, and the group `w` of `examples/` with these changes.
fn templates(changes: Value) -> Vec<Value> {
    vec![
        network(json!({"limits": {"memory": "2Gi"}})),
        merged(group("w", sized()), Value::from_iter([("spec", changes)])),
    ]
}

/// The answer to a start of key `k` in group `w`.
fn start(objects: &[Value], options: &Value) -> Value {
    eval(&json!({"op": "start", "objects": objects, "group": "w", "key": "k", "options": options}))
}

/// `ok`, or the refusal's code.
fn verdict(answer: &Value) -> &str {
    answer["code"].as_str().unwrap_or("ok")
}

fn warnings(answer: &Value) -> Vec<&str> {
    let warnings = answer["warnings"].as_array().unwrap_or_else(|| panic!("not accepted: {answer}"));
    warnings.iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_mentions(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
