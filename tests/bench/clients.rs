//! The npm package and the Java library. Each has a benchmark of its own, which prints a JSON line for each row.

use std::process::{Command, Stdio};

use serde_json::Value;
use spawngate_tests::{MODULE, built, checkout};

use crate::table::{Table, median, time};

pub fn node(table: &mut Table) {
    add_rows(table, Command::new("node").arg("wasm/js/bench/main.mjs"));
}

pub fn jvm(table: &mut Table) {
    let (snapshot, mut rules) =
        (std::fs::read(built(checkout("target/fixtures/snapshot.json"))).unwrap(), MODULE.instantiate().unwrap());
    let prepare = || {
        let (json, mut objects) = (snapshot.clone(), None);
        let took = time(1, || objects = rules.prepare(json).unwrap().ok());
        rules.release(objects.unwrap()).unwrap();
        took
    };
    let wasmtime = median(11, prepare);
    let jar = built(checkout("wasm/java/target/benchmarks.jar"));
    add_rows(table, Command::new("java").arg("-jar").arg(jar).arg(format!("{wasmtime:.0}")));
}

/// Runs a benchmark, and gives its lines.
pub fn rows(benchmark: &mut Command) -> Vec<Value> {
    let output =
        benchmark.current_dir(checkout("")).env_remove("LD_LIBRARY_PATH").stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success());
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn add_rows(table: &mut Table, benchmark: &mut Command) {
    for row in rows(benchmark) {
        let (text, number) = (|key: &str| row[key].as_str().unwrap(), |key: &str| row[key].as_f64().unwrap());
        match text("kind") {
            "faster" => table.faster(text("what"), [number("ours"), number("peer")], number("target")),
            "within" => table.within(text("what"), [number("ours"), number("peer")], number("target")),
            _ => table.at_most(text("what"), number("ours"), number("target"), text("unit")),
        }
    }
}
