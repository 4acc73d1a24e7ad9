//! Builds, tests and benchmarks Spawngate. Run it as `cargo xtask`.

mod dist;
mod fuzz;
mod install;
mod java;
mod js;
mod test;
mod tools;

use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Set up what is missing, then lint and test everything
    Test {
        /// Add the slow ones: installs, a million comparisons, longer fuzzing, a real node
        #[arg(long)]
        full: bool,
    },
    /// Run the formatters' checks and the linters
    Lint,
    /// Fuzz each target
    Fuzz {
        /// For how long each
        #[arg(long, default_value_t = 10)]
        minutes: u32,
    },
    /// Build what is shipped into dist/
    Dist,
    /// Run a local cluster with the operator and examples/, until Ctrl-C
    Dev,
    /// On a running `dev`, have a proxy's plugin start a server, send a player there and stop it
    Tour,
    /// Make random calls through every door while the operator, Redis, the store and the API server fail
    Soak {
        /// For how long
        #[arg(long, default_value_t = 20)]
        minutes: u32,
        /// What chooses the calls and the faults
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Measure every target beside its peer
    Bench {
        /// Only these groups of rows
        #[arg(value_parser = ["decisions", "command", "size", "node", "jvm", "operator", "channel", "minigames", "features", "worlds"])]
        groups: Vec<String>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    forget_own_package();
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask has no parent folder")?);
    tools::install(&sh)?;
    match task {
        Task::Test { full } => test::all(&sh, full),
        Task::Lint => dist::module(&sh).and_then(|()| test::lint(&sh)),
        Task::Fuzz { minutes } => {
            dist::module(&sh).and_then(|()| fuzz::run(&sh, &format!("-max_total_time={}", 60 * minutes.max(1)), true))
        }
        Task::Dist => dist::all(&sh),
        Task::Dev => dev(&sh),
        Task::Tour => tour(&sh),
        Task::Soak { minutes, seed } => test::soak(&sh, minutes, seed),
        Task::Bench { groups } => bench(&sh, &groups),
    }
}

/// `cargo run` sets these. Some build scripts watch them, so a plain `cargo test` after a task would build all again.
#[expect(unsafe_code, reason = "the shell cannot unset a variable for all of its commands")]
fn forget_own_package() {
    let is_ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::remove_var(name) };
    }
}

fn bench(sh: &Shell, groups: &[String]) -> Result<()> {
    dist::all(sh)?;
    java::build_bench(sh)?;
    test::build_baseline(sh)?;
    // Both with the whole workspace's features, so that nothing is built twice.
    cmd!(sh, "cargo build --locked --release --workspace --exclude xtask --bins --bench targets --bench worlds")
        .run()?;
    cmd!(sh, "target/release/fixtures target/fixtures 0").run()?;
    let bench = || cmd!(sh, "cargo bench --locked --workspace --exclude xtask --bench");
    if groups != ["worlds"] {
        bench().args(["targets", "--"]).args(groups).run()?;
    }
    if groups.is_empty() || groups.iter().any(|group| group == "worlds") {
        bench().arg("worlds").run()?;
    }
    Ok(())
}

fn dev(sh: &Shell) -> Result<()> {
    // An old file must not pass for this run's while it builds.
    if sh.read_file("target/dev/env").is_ok()
        && std::fs::File::open(sh.current_dir().join("target/dev.lock"))?.try_lock().is_ok()
    {
        sh.remove_path("target/dev/env")?;
    }
    cmd!(sh, "cargo build --locked --workspace --exclude xtask --bins").run()?;
    // It takes our place, so that it gets the signal that ends it.
    Err(Command::from(cmd!(sh, "target/debug/dev")).exec().into())
}

fn tour(sh: &Shell) -> Result<()> {
    anyhow::ensure!(sh.path_exists("target/dev/env"), "start `cargo xtask dev` in another shell first");
    java::build_agent(sh)?;
    let script = ". target/dev/env && java -jar tests/agent/target/agent.jar tour private-servers tour";
    Ok(cmd!(sh, "sh -c {script}").run()?)
}
