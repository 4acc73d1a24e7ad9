//! Builds what is shipped.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools::{self, WASM_TARGET};
use crate::{java, js};

pub fn all(sh: &Shell) -> Result<()> {
    module(sh)?;
    js::dist(sh)?;
    java::dist(sh)
}

/// Builds `dist/spawngate.wasm`.
pub fn module(sh: &Shell) -> Result<()> {
    let build = ["build", "--locked", "--package", "spawngate-wasm", "--profile", "wasm", "--target", WASM_TARGET];
    // Panics name their source file, and the builder's home folder is nobody's business.
    let cargo_home = sh.var("CARGO_HOME")?;
    let flags = format!("--remap-path-prefix={cargo_home}/registry/src=");
    tools::wasm_cargo(sh)?.args(build).env("CARGO_ENCODED_RUSTFLAGS", flags).run()?;
    sh.create_dir("dist")?;
    let built = format!("target/module/{WASM_TARGET}/wasm/spawngate_wasm.wasm");
    // The first keeps functions small enough for a JVM to compile. The lowest memory is the stack's far end.
    let flags = ["--one-caller-inline-max-function-size=100", "--low-memory-unused", "--zero-filled-memory"];
    cmd!(sh, "wasm-opt -Os --flatten --rereloop -Os -Os {flags...} --strip-debug --strip-producers --strip-target-features {built} -o dist/spawngate.wasm")
        .run()?;
    Ok(())
}
