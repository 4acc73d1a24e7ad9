//! `fixtures FOLDER COUNT` writes what the tests and benchmarks in other languages read.

use std::fs;
use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::{Value, json};
use spawngate_tests::features::{Inputs, SCALES};
use spawngate_tests::generate::Generator;
use spawngate_tests::{checkout, eval_text, workload};

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().context("no folder")?);
    let count: usize = arguments.next().context("no count")?.parse()?;
    fs::create_dir_all(&folder)?;

    let mut requests = Vec::new();
    for file in ["quantities", "resources", "scenarios"] {
        for line in fs::read_to_string(checkout(&format!("tests/vectors/{file}.jsonl")))?.lines() {
            requests.push(serde_json::from_str::<Value>(line)?["request"].to_string());
        }
    }
    let mut generator = Generator::new(30);
    requests.extend((0..count).map(|_| generator.request().to_string()));
    // JSON text never holds a raw tab.
    let lines: String =
        requests.iter().flat_map(|request| [request, "\t", &eval_text(request), "\n"].map(str::to_owned)).collect();
    fs::write(folder.join("parity.tsv"), lines)?;
    fs::write(folder.join("workload.json"), workload::for_baseline().to_string())?;
    for scale in SCALES {
        fs::write(folder.join(format!("features-{scale}.json")), Inputs::new(scale).to_json().to_string())?;
    }
    Ok(fs::write(folder.join("snapshot.json"), json!(workload::objects(10_000, 10_000)).to_string())?)
}
