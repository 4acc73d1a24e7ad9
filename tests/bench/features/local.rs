//! The interfaces that need no operator.

use std::fs::{self, File};
use std::hint::black_box;
use std::process::Command;

use serde_json::{Value, json};
use spawngate_core::Snapshot;
use spawngate_core::lint::lint;
use spawngate_core::manifests::Manifests;
use spawngate_tests::features::{Inputs, KINDS, is_expected};
use spawngate_tests::objects::merged;
use spawngate_tests::{MODULE, built, checkout, spawngate};

use super::Grid;
use crate::clients::rows;
use crate::command::{run, size_flags};
use crate::table::{median, time};

const ROUNDS: usize = 21;

pub fn measure(grid: &mut Grid, scale: usize, inputs: &Inputs) {
    let objects = json!(inputs.objects).to_string().into_bytes();
    let (snapshot, mut module) = (Snapshot::from_json(&objects).unwrap(), MODULE.instantiate().unwrap());
    let prepared = module.prepare(objects.clone()).unwrap().ok();
    for kind in KINDS {
        let texts: Vec<_> = inputs.requests[kind].iter().map(Value::to_string).collect();
        let each = |answers: &mut dyn FnMut(&[u8]) -> bool| {
            median(ROUNDS, || time(texts.len(), || assert!(texts.iter().all(|text| answers(text.as_bytes())))))
        };
        let mut answer = Vec::new();
        let native = each(&mut |request| {
            answer.clear();
            spawngate_core::eval(Some(&snapshot), request, &mut answer);
            is_expected(kind, &answer)
        });
        grid.set(kind, "Rust", scale, native);
        grid.set(
            kind,
            "wasmtime",
            scale,
            each(&mut |request| is_expected(kind, module.eval(prepared, request).unwrap())),
        );
    }

    let once = |work: &mut dyn FnMut()| median(ROUNDS, || time(1, &mut *work));
    grid.set("prepare", "Rust", scale, once(&mut || _ = black_box(Snapshot::from_json(&objects).unwrap())));
    let through_module = once(&mut || {
        let handle = module.prepare(objects.clone()).unwrap().unwrap();
        module.release(handle).unwrap();
    });
    grid.set("prepare", "wasmtime", scale, through_module);
    let read = || {
        let mut manifests = Manifests::default();
        manifests.add("file", inputs.manifests.as_bytes()).map(|()| manifests).unwrap()
    };
    grid.set("manifests", "Rust", scale, once(&mut || _ = black_box(read().to_json())));
    grid.set("lint", "Rust", scale, once(&mut || assert!(lint(&read(), &[]).is_empty())));
    command(grid, scale, inputs);
}

/// A whole process for each request, which reads all the objects.
fn command(grid: &mut Grid, scale: usize, inputs: &Inputs) {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: String| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let objects = file("objects.json", json!(inputs.objects).to_string());
    for kind in KINDS {
        let mut requests = inputs.requests[kind].iter();
        let ask = || {
            let request = requests.next().unwrap();
            if request["op"] == "start" {
                let target = ["group", "key"].map(|part| request[part].as_str().unwrap());
                let mut check = spawngate();
                check.args(["check", "-f"]).arg(&objects).args(target).args(size_flags(request));
                return run(&mut check, kind == "start");
            }
            let own = json!({"objects": (kind != "quantity").then_some(&inputs.objects)});
            let line = file("request.json", merged(request.clone(), own).to_string());
            run(spawngate().arg("eval").stdin(File::open(line).unwrap()), true)
        };
        grid.set(kind, "Command", scale, median(ROUNDS, ask));
    }
    let manifests = file("manifests.yaml", inputs.manifests.clone());
    grid.set("lint", "Command", scale, median(ROUNDS, || run(spawngate().args(["lint", "-f"]).arg(&manifests), true)));
}

/// Node, the browser and the JVM time themselves, on the same inputs.
pub fn clients(grid: &mut Grid) {
    let (mut node, mut java) = (Command::new("node"), Command::new("java"));
    node.arg("wasm/js/bench/features.mjs");
    java.arg("-cp").arg(built(checkout("wasm/java/target/benchmarks.jar"))).arg("dev.spawngate.bench.Features");
    for cell in [node, java].iter_mut().flat_map(rows) {
        let [feature, interface] = ["feature", "interface"].map(|key| cell[key].as_str().unwrap());
        grid.set(
            feature,
            interface,
            cell["scale"].as_u64().unwrap().try_into().unwrap(),
            cell["ours"].as_f64().unwrap(),
        );
    }
}
