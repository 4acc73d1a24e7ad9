//! Installs the programs that the tasks need, under `target/tools`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use xshell::{Cmd, Shell, cmd};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const ENVIRONMENT: &str = "xtask/environment.yml";
const NO_MICROMAMBA: &str =
    "micromamba failed; if it is missing, see https://mamba.readthedocs.io for how to install it";

pub fn folder(sh: &Shell) -> PathBuf {
    sh.current_dir().join("target/tools")
}

/// Installs the environment file's programs unless they are there, and puts them first on `PATH`.
pub fn install(sh: &Shell) -> Result<()> {
    let prefix = folder(sh).join("conda");
    let (wanted, installed) = (sh.read_file(ENVIRONMENT)?, prefix.join("environment.yml"));
    if sh.read_file(&installed).ok().as_ref() != Some(&wanted) {
        sh.remove_path(&prefix)?;
        cmd!(sh, "micromamba create --yes --quiet --prefix {prefix} --file {ENVIRONMENT}")
            .run()
            .context(NO_MICROMAMBA)?;
        sh.write_file(installed, wanted)?;
    }
    sh.set_var("PATH", path_with(sh, &[&prefix.join("bin"), &folder(sh).join("bin")])?);
    sh.set_var("CGO_ENABLED", "0");
    Ok(())
}

/// The oldest release that the chart admits. Some tests run on it.
pub fn install_oldest_kubernetes(sh: &Shell) -> Result<()> {
    let prefix = folder(sh).join("oldest-kubernetes");
    if !prefix.join("bin/kube-apiserver").exists() {
        let create =
            cmd!(sh, "micromamba create --yes --quiet --prefix {prefix} --channel conda-forge kubernetes-server=1.30");
        create.run().context(NO_MICROMAMBA)?;
    }
    Ok(())
}

fn path_with(sh: &Shell, folders: &[&Path]) -> Result<std::ffi::OsString> {
    let rest = sh.var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(folders.iter().map(PathBuf::from).chain(env::split_paths(&rest)))?)
}

/// `cargo` from a toolchain that can build the module: the active one if it has the target, or else conda-forge's.
pub fn wasm_cargo(sh: &Shell) -> Result<Cmd<'_>> {
    let has_target = |root: &Path| root.join("lib/rustlib").join(WASM_TARGET).is_dir();
    let mut root = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?);
    if !has_target(&root) {
        root = folder(sh).join("rust");
    }
    if !has_target(&root) {
        let packages = ["rust=1.96".to_owned(), format!("rust-std-{WASM_TARGET}=1.96")];
        let create = cmd!(sh, "micromamba create --yes --quiet --prefix {root} --channel conda-forge {packages...}");
        create.run().context(NO_MICROMAMBA)?;
    }
    let (bin, cargo) = (root.join("bin"), root.join("bin/cargo"));
    Ok(cmd!(sh, "{cargo}").env("PATH", path_with(sh, &[&bin])?).env("CARGO_TARGET_DIR", "target/module"))
}
