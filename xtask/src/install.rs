//! Installs the command as users would, and runs its main job outside the checkout.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LIBRARIES: [&str; 3] = ["spawngate-core", "spawngate-host", "spawngate-worlds"];

pub fn run(sh: &Shell) -> Result<()> {
    let (folder, checkout) = (sh.create_temp_dir()?, sh.current_dir());
    let packages = LIBRARIES.into_iter().chain(["spawngate"]);
    let selected = packages.clone().flat_map(|name| ["--package", name]);
    cmd!(sh, "cargo package --locked --no-verify --allow-dirty {selected...}").run()?;

    let _elsewhere = sh.push_dir(folder.path());
    install(sh, &checkout, "from-git", |cargo| {
        cargo.args(["--git", &format!("file://{}", checkout.display()), "spawngate"])
    })?;
    for name in packages {
        cmd!(sh, "tar -xzf {checkout}/target/package/{name}-{VERSION}.crate").run()?;
    }
    // The libraries are in no registry yet, so the packaged command is pointed at their packages.
    let patches = LIBRARIES.map(|name| format!("{name}.path = \"{name}-{VERSION}\"\n")).concat();
    sh.write_file(".cargo/config.toml", format!("[patch.crates-io]\n{patches}"))?;
    cmd!(sh, "cargo fetch --manifest-path spawngate-{VERSION}/Cargo.toml").run()?;
    install(sh, &checkout, "from-crates", |cargo| cargo.args(["--path", &format!("spawngate-{VERSION}")]))
}

fn install<'a>(sh: &'a Shell, checkout: &Path, root: &str, source: impl FnOnce(Cmd<'a>) -> Cmd<'a>) -> Result<()> {
    // Unoptimised, and with the dependencies of the install before it, each takes minutes less.
    let cargo = cmd!(sh, "cargo install --locked --debug --root {root} --target-dir {checkout}/target/install");
    source(cargo.env("CARGO_PROFILE_DEV_DEBUG", "false")).run()?;
    let check =
        || cmd!(sh, "{root}/bin/spawngate check -f {checkout}/examples private-servers steve --memory-limit 7Gi");
    let (native, module) = (check().read()?, check().arg("--wasm").arg(checkout.join("dist/spawngate.wasm")).read()?);
    ensure!(native.contains("5Gi") && native == module, "the command installed {root} printed:\n{native}\n{module}");
    Ok(())
}
