//! What the tests and the benchmarks share: the built programs, objects, and generated requests.

#![allow(clippy::missing_panics_doc, reason = "a panic is how a test fails")]

pub mod features;
pub mod generate;
pub mod objects;
pub mod workload;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;
use spawngate_host::{Limits, Module};
use spawngate_testbed::{Client, ControlPlane};
pub use spawngate_testbed::{binary, checkout};

/// A file that `cargo xtask` builds.
pub fn built(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing; `cargo xtask test` builds it", path.display());
    path
}

/// `dist/spawngate.wasm`.
pub fn module_path() -> PathBuf {
    built(checkout("dist/spawngate.wasm"))
}

/// The module, compiled once.
pub static MODULE: LazyLock<Module> =
    LazyLock::new(|| Module::compile(&fs::read(module_path()).unwrap(), Limits::default()).unwrap());

/// The `spawngate` command, in the checkout's root.
pub fn spawngate() -> Command {
    let mut command = Command::new(binary("spawngate"));
    command.current_dir(checkout(""));
    command
}

/// Gives `command` the three variables of this caller of an operator.
pub fn configure<'a>(command: &'a mut Command, plane: &ControlPlane, caller: &Client) -> &'a mut Command {
    let ca = plane.folder.join(format!("ca-{:08x}.crt", fastrand::u32(..)));
    fs::write(&ca, &caller.ca).unwrap();
    command.env("SPAWNGATE_URL", &caller.url).env("SPAWNGATE_TOKEN", &caller.token).env("SPAWNGATE_CA", ca);
    command.env_remove("SPAWNGATE_TOKEN_FILE").stdin(Stdio::null())
}

/// The Go baseline.
pub fn baseline() -> Command {
    Command::new(built(checkout("target/tools/bin/baseline")))
}

/// `quick`, or under `cargo xtask test --full`, `full`.
pub fn cases(quick: usize, full: usize) -> usize {
    if env::var_os("SPAWNGATE_TEST_FULL").is_some_and(|value| !value.is_empty()) { full } else { quick }
}

/// The native core's answer, as text.
pub fn eval_text(request: impl AsRef<[u8]>) -> String {
    let mut answer = Vec::new();
    spawngate_core::eval(None, request.as_ref(), &mut answer);
    String::from_utf8(answer).unwrap()
}

/// The native core's answer.
pub fn eval(request: &Value) -> Value {
    serde_json::from_str(&eval_text(request.to_string())).unwrap()
}
