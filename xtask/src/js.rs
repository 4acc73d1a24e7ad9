//! Builds, lints and tests the npm package and the playground.

mod bindings;
mod schema;

use anyhow::{Context as _, Result};
use xshell::{Shell, cmd};

const PACKAGE: &str = "wasm/js";

/// Builds `dist/spawngate-*.tgz` and `dist/playground/`.
pub fn dist(sh: &Shell) -> Result<()> {
    generate(sh)?;
    let _package = sh.push_dir(PACKAGE);
    Ok(cmd!(sh, "npm run --silent build").run()?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    bindings::clippy(sh)?;
    generate(sh)?;
    let _package = sh.push_dir(PACKAGE);
    Ok(cmd!(sh, "npm run --silent lint").run()?)
}

/// Tests what [`dist`] built, on the files in `target/fixtures`. With `full`, also on the oldest Node it supports.
pub fn test(sh: &Shell, full: bool) -> Result<()> {
    install(sh)?;
    let oldest = sh.current_dir().join("target/oldest-node");
    let _package = sh.push_dir(PACKAGE);
    cmd!(sh, "npm test --silent").run()?;
    if full {
        if !oldest.join("bin/node").exists() {
            cmd!(sh, "micromamba create --yes --quiet --prefix {oldest} --channel conda-forge nodejs=20").run()?;
        }
        let mut files = sh.read_dir("test")?;
        files.retain(|file| file.to_string_lossy().ends_with(".spec.mjs"));
        cmd!(sh, "{oldest}/bin/node --test {files...}").run()?;
    }
    Ok(())
}

/// Writes what the TypeScript takes from Rust: the module, its glue, and the types of the answers.
fn generate(sh: &Shell) -> Result<()> {
    install(sh)?;
    let generated = sh.create_dir(format!("{PACKAGE}/generated"))?;
    bindings::generate(sh, &generated)?;
    sh.write_file(generated.join("schema.json"), schema::answers()?)?;
    let _package = sh.push_dir(PACKAGE);
    Ok(cmd!(sh, "npm run --silent types").run()?)
}

/// Installs the lock file's packages unless they are there.
fn install(sh: &Shell) -> Result<()> {
    let _package = sh.push_dir(PACKAGE);
    let (wanted, installed) = (sh.read_file("package-lock.json")?, "node_modules/.installed-lock.json");
    if sh.read_file(installed).ok().as_ref() != Some(&wanted) {
        cmd!(sh, "npm ci --no-audit --no-fund").run().context("npm could not install the package's tools")?;
        sh.write_file(installed, wanted)?;
    }
    Ok(())
}
