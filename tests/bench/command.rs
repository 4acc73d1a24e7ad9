//! The `spawngate` command, as a whole process.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead as _, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use spawngate_tests::generate::Generator;
use spawngate_tests::spawngate;

use crate::table::{Table, side_by_side, time};
use spawngate_tests::workload;

pub fn measure(table: &mut Table) {
    let mut check = spawngate();
    check.args(["check", "-f", "examples/", "private-servers", "steve", "--memory-limit", "7Gi"]);
    let mut nothing = Command::new("/bin/true");
    table.within(
        "check on examples/, against /bin/true",
        side_by_side(1001, [&mut || run(&mut check, true), &mut || run(&mut nothing, true)]),
        5.0,
    );

    let folder = tempfile::tempdir().unwrap();
    let lines = folder.path().join("requests.jsonl");
    let mut generator = Generator::new(4);
    fs::write(&lines, (0..100_000).map(|_| generator.request().to_string() + "\n").collect::<String>()).unwrap();
    let mut eval = || run(spawngate().arg("eval").stdin(File::open(&lines).unwrap()), true);
    let mut parse = || {
        let lines = BufReader::new(File::open(&lines).unwrap()).lines();
        time(1, || lines.for_each(|line| _ = black_box(serde_json::from_str::<Value>(&line.unwrap()).unwrap())))
    };
    table.within("eval on 100,000 lines, against parsing them", side_by_side(7, [&mut eval, &mut parse]), 1.5);

    let snapshot = |members: usize| {
        let path = folder.path().join(format!("{members}.json"));
        fs::write(&path, json!({"kind": "List", "items": workload::objects(members, members * 10)}).to_string())
            .unwrap();
        let mut check = spawngate();
        check.args(["check", "private-servers", "steve", "-f"]).arg(path);
        check
    };
    let (mut large, mut small) = (snapshot(10_000), snapshot(1_000));
    let times = side_by_side(7, [&mut || run(&mut large, true), &mut || 10.0 * run(&mut small, true)]);
    table.within("check on 110,000 objects, against ten of 11,000", times, 1.5);
}

/// The flags for a request's options.
pub fn size_flags(request: &Value) -> impl Iterator<Item = String> {
    request["options"].as_object().into_iter().flatten().map(|(name, value)| {
        format!("--{}={}", name.replace("Limit", "-limit").replace("Request", "-request"), value.as_str().unwrap())
    })
}

/// How long it takes to exit, with 0 if it is to be `accepted` and otherwise with 1.
pub fn run(command: &mut Command, accepted: bool) -> f64 {
    // Cargo's library path would slow down the loader on both sides, which would flatter the ratio.
    command.env_remove("LD_LIBRARY_PATH").stdout(Stdio::null());
    time(1, || assert_eq!(command.status().unwrap().code(), Some(i32::from(!accepted)), "{:?}", command.get_args()))
}
