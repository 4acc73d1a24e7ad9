//! The module never traps, and answers with the same bytes as the native core.

#![no_main]

use std::sync::{LazyLock, Mutex};

use spawngate_host::{Limits, Module, Rules};

static RULES: LazyLock<Mutex<Rules>> = LazyLock::new(|| {
    let wasm =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../dist/spawngate.wasm")).expect("run `cargo xtask dist`");
    Mutex::new(Module::compile(&wasm, Limits::default()).and_then(|module| module.instantiate()).unwrap())
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&RULES), |request: &[u8]| {
    let mut native = Vec::new();
    spawngate_core::eval(None, request, &mut native);
    let mut rules = RULES.lock().unwrap();
    assert_eq!(str::from_utf8(rules.eval(None, request).unwrap()), str::from_utf8(&native));
});
