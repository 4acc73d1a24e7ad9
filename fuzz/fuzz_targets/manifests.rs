//! Any bytes are read or refused, and what is read can be linted and prepared.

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
    _ = spawngate_core::Snapshot::from_json(json.as_bytes());
});
