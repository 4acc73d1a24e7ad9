//! Lints and tests everything.

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::tools::{self, WASM_TARGET};
use crate::{dist, fuzz, install, java, js};

const BASELINE: &str = "tests/baseline";
const E2E: &str = "tests/e2e";

pub fn all(sh: &Shell, full: bool) -> Result<()> {
    dist::all(sh)?;
    lint(sh)?;
    java::build_agent(sh)?;
    tools::install_oldest_kubernetes(sh)?;
    build_baseline(sh)?;
    cmd!(sh, "go -C {BASELINE} test ./...").run()?;
    // With the tests' own targets, so that the dependencies are built with one set of features.
    cmd!(sh, "cargo build --locked --workspace --exclude xtask --bins --tests").run()?;
    // The cluster tests mostly wait, so more of them run at once than there are cores.
    let test = cmd!(sh, "cargo test --locked --workspace --exclude xtask -- --test-threads 6");
    test.env("SPAWNGATE_TEST_FULL", if full { "1" } else { "" }).run()?;
    let generated = if full { "100000" } else { "5000" };
    cmd!(sh, "target/debug/fixtures target/fixtures {generated}").run()?;
    cmd!(sh, "npm --prefix {E2E} run test:chart").run()?;
    on_binaries(sh, cmd!(sh, "npm --prefix {E2E} run test:manual"))?;
    js::test(sh, full)?;
    java::test(sh, full)?;
    fuzz::run(sh, if full { "-runs=300000" } else { "-runs=50000" }, full)?;
    if full {
        install::run(sh)?;
        real_node(sh)?;
    }
    Ok(())
}

pub fn soak(sh: &Shell, minutes: u32, seed: u64) -> Result<()> {
    cmd!(sh, "cargo build --locked --workspace --exclude xtask --bins --tests").run()?;
    let soak = cmd!(sh, "cargo test --locked --workspace --exclude xtask --test cluster -- --ignored --nocapture soak");
    Ok(soak.env("SPAWNGATE_SOAK_MINUTES", minutes.to_string()).env("SPAWNGATE_SOAK_SEED", seed.to_string()).run()?)
}

fn real_node(sh: &Shell) -> Result<()> {
    if sh.var_os("SPAWNGATE_E2E_KUBECONFIG").is_none() {
        println!("NOT RUN: the tests on a real node, which need SPAWNGATE_E2E_KUBECONFIG. See docs/install.md.");
        return Ok(());
    }
    on_binaries(sh, cmd!(sh, "npm --prefix {E2E} test"))
}

fn on_binaries(sh: &Shell, tests: Cmd<'_>) -> Result<()> {
    Ok(tests.env("SPAWNGATE_E2E_BIN", sh.current_dir().join("target/debug")).run()?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo fmt --manifest-path fuzz/Cargo.toml --check").run()?;
    cmd!(sh, "cargo clippy --locked --workspace --all-targets -- --deny warnings").run()?;
    cmd!(sh, "cargo clippy --locked --package spawngate --no-default-features -- --deny warnings").run()?;
    cmd!(
        sh,
        "cargo clippy --locked --manifest-path fuzz/Cargo.toml --all-features --target-dir target -- --deny warnings"
    )
    .run()?;
    let clippy = ["clippy", "--locked", "--package", "spawngate-wasm", "--target", WASM_TARGET];
    tools::wasm_cargo(sh)?.args(clippy).args(["--", "--deny", "warnings"]).run()?;
    cmd!(sh, "cargo deny --log-level error check licenses bans sources").run()?;
    let unformatted = cmd!(sh, "gofmt -l {BASELINE}").read()?;
    ensure!(unformatted.is_empty(), "gofmt would change {unformatted}");
    cmd!(sh, "go -C {BASELINE} vet ./...").run()?;
    cmd!(sh, "shellcheck .ci/run").run()?;
    cmd!(sh, "actionlint").run()?;
    cmd!(sh, "helm lint --strict --quiet operator/chart").run()?;
    cmd!(sh, "npm --prefix {E2E} ci --ignore-scripts --no-audit --no-fund").run()?;
    cmd!(sh, "npm --prefix {E2E} run lint").run()?;
    js::lint(sh)?;
    java::lint(sh)
}

pub fn build_baseline(sh: &Shell) -> Result<()> {
    let binary = tools::folder(sh).join("bin/baseline");
    Ok(cmd!(sh, "go -C {BASELINE} build -buildvcs=false -o {binary} .").run()?)
}
