//! The module as the npm package holds it, and wasm-bindgen's glue.

use std::path::Path;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Cmd, Shell, cmd};

use crate::tools::{self, WASM_TARGET};

/// Cargo keeps one file for a crate whatever its features, so the plain module has another folder.
const TARGET_DIR: &str = "target/npm";

/// Writes `binding.js`, `binding.d.ts` and `spawngate.wasm` into `folder`.
pub fn generate(sh: &Shell, folder: &Path) -> Result<()> {
    let flags = format!("--remap-path-prefix={}/registry/src=", sh.var("CARGO_HOME")?);
    cargo(sh, "build")?
        .args(["--profile", "wasm", "--target-dir", TARGET_DIR])
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .run()?;
    let built = sh.current_dir().join(format!("{TARGET_DIR}/{WASM_TARGET}/wasm/spawngate_wasm.wasm"));
    let (bound, optimised) = (folder.join("binding_bg.wasm"), folder.join("spawngate.wasm"));
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    // `lint` and `dist` both ask for these files, and wasm-opt takes seconds.
    if modified(&optimised) > modified(&built).max(modified(&std::env::current_exe()?)) {
        return Ok(());
    }
    Bindgen::new()
        .input_path(built)
        .out_name("binding")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .reset_state_function(true)
        .generate(folder)?;
    Ok(cmd!(sh, "wasm-opt -Os --strip-debug --strip-producers {bound} -o {optimised}").run()?)
}

pub fn clippy(sh: &Shell) -> Result<()> {
    Ok(cargo(sh, "clippy")?.args(["--", "--deny", "warnings"]).run()?)
}

fn cargo<'a>(sh: &'a Shell, verb: &str) -> Result<Cmd<'a>> {
    let arguments = [verb, "--locked", "--package", "spawngate-wasm", "--features", "npm", "--target", WASM_TARGET];
    Ok(tools::wasm_cargo(sh)?.args(arguments))
}
