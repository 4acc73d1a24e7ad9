//! Whatever a bucket holds, reading it does not panic, and no path in it leads out of the world's folder.

#![no_main]

use std::path::Component;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for path in spawngate_worlds::parse_stored(bytes) {
        assert!(path.file_name().is_some() && path.components().all(|name| matches!(name, Component::Normal(_))));
    }
});
