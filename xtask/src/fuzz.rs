//! Runs the fuzz targets, from a fixed seed.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// Each target, and the folder that its inputs grow from.
const TARGETS: [(&str, &str); 4] = [
    ("quantity", "target/fuzz/seeds/quantities"),
    ("eval", "target/fuzz/seeds/requests"),
    ("parity", "target/fuzz/seeds/requests"),
    ("manifests", "tests/manifests"),
];
/// These take minutes more to build.
const SLOW: [(&str, &str); 3] =
    [("stored", "fuzz/seeds/stored"), ("game", "fuzz/seeds/game"), ("ping", "fuzz/seeds/ping")];

/// `bound` is libFuzzer's flag for when each target ends.
pub fn run(sh: &Shell, bound: &str, with_slow: bool) -> Result<()> {
    let root = tools::folder(sh);
    if !root.join("bin/cargo-fuzz").exists() {
        cmd!(sh, "cargo install --locked --debug --root {root} cargo-fuzz@^0.13").run()?;
    }
    write_seeds(sh)?;
    for (target, seeds) in TARGETS.into_iter().chain(SLOW.into_iter().filter(|_| with_slow)) {
        let corpus = sh.create_temp_dir()?;
        let corpus = corpus.path();
        // The core has no unsafe code, so a sanitizer, and the nightly compiler that it needs, would add nothing.
        cmd!(
            sh,
            "cargo fuzz run --sanitizer none --codegen-units 16 --target-dir target/fuzz {target} {corpus} {seeds}"
        )
        .args(with_slow.then_some("--features=slow"))
        .args(["--", bound, "-seed=1", "-max_len=4096", "-timeout=10", "-verbosity=0"])
        .arg("-dict=fuzz/words.dict")
        .run()?;
    }
    Ok(())
}

fn write_seeds(sh: &Shell) -> Result<()> {
    for file in ["quantities", "resources", "scenarios"] {
        for (index, line) in sh.read_file(format!("tests/vectors/{file}.jsonl"))?.lines().enumerate().take(100) {
            let case: serde_json::Value = serde_json::from_str(line)?;
            let request = &case["request"];
            match request["input"].as_str() {
                Some(input) => sh.write_file(format!("target/fuzz/seeds/quantities/{index}"), input)?,
                None => sh.write_file(format!("target/fuzz/seeds/requests/{file}-{index}"), request.to_string())?,
            }
        }
    }
    Ok(())
}
