//! Any bytes are read or refused, and what is read can be linted, cut down and prepared.

#![no_main]

use spawngate_core::lint::lint;
use spawngate_core::manifests::Manifests;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut manifests = Manifests::default();
    if let Err(error) = manifests.add("input", text) {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
        return;
    }
    let lines = 2 + text.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
    for finding in lint(&manifests, &[]) {
        assert!((1..=lines).contains(&finding.line) && !finding.message.contains(char::is_control), "{finding:?}");
    }
    let json = manifests.to_json();
    serde_json::from_str::<&serde_json::value::RawValue>(&json).expect("the objects are JSON");
    for object in spawngate_core::essentials(json.as_bytes()) {
        serde_json::from_str::<&serde_json::value::RawValue>(&object).expect("what is left of an object is JSON");
    }
    _ = spawngate_core::Snapshot::from_json(json.as_bytes());
});
