//! Decisions and quantities, natively and through wasmtime, beside the Go baseline.

use std::hint::black_box;
use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, Stdio};

use serde_json::Value;
use spawngate_core::{Options, Quantity, Snapshot};
use spawngate_tests::{MODULE, baseline};

use crate::table::{Table, count, side_by_side, time};
use spawngate_tests::workload::{self, REQUESTS};

const ROUNDS: usize = 31;

#[derive(serde::Deserialize)]
struct Start<'a> {
    group: &'a str,
    key: &'a str,
    #[serde(borrow)]
    options: Options<'a>,
}

pub fn measure(table: &mut Table) {
    let (objects, starts, quantities) = (workload::objects(0, 0), workload::starts(), workload::quantities());
    let texts: Vec<String> = starts.iter().map(Value::to_string).collect();
    let mut go = Baseline::start(&workload::for_baseline());
    let starts: Vec<Start> = texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect();

    let prepare = |objects: &[Value]| Snapshot::from_json(&serde_json::to_vec(objects).unwrap()).unwrap();
    let (empty, full) = (prepare(&objects), prepare(&workload::objects(10_000, 10_000)));
    let accepted = decide(&empty, &starts);
    assert_eq!((decide(&full, &starts), go.run("decide").1), (accepted, accepted), "the sides must decide alike");
    eprintln!("{accepted} of {REQUESTS} starts are accepted");
    let native = |snapshot| repeated(|| decide(snapshot, &starts));
    table.faster(
        "a native decision, against Go",
        side_by_side(ROUNDS, [&mut || native(&empty), &mut || go.run("decide").0]),
        15.0,
    );
    let allocations = allocation_counter::measure(|| _ = decide(&full, &starts)).count_total;
    table.at_most(
        "allocations in an accepted decision",
        count(allocations.try_into().unwrap()) / count(accepted),
        1.0,
        "",
    );
    table.within(
        "with 10,000 members, against none",
        side_by_side(ROUNDS, [&mut || native(&full), &mut || native(&empty)]),
        1.2,
    );

    let [ours, apimachinery, kube_quantity] = side_by_side(
        ROUNDS,
        [
            &mut || repeated(|| quantities.iter().filter(|text| black_box(text.parse::<Quantity>()).is_ok()).count()),
            &mut || go.run("quantity").0,
            &mut || {
                repeated(|| {
                    quantities
                        .iter()
                        .filter(|text| black_box(kube_quantity::ParsedQuantity::try_from(text.as_str())).is_ok())
                        .count()
                })
            },
        ],
    );
    table.faster("parsing a quantity, against apimachinery", [ours, apimachinery], 4.0);
    table.faster("parsing a quantity, against kube_quantity", [ours, kube_quantity], 4.0);

    let mut rules = MODULE.instantiate().unwrap();
    let prepared = rules.prepare(serde_json::to_vec(&objects).unwrap()).unwrap().ok();
    let mut through_module = || {
        let ok = |text: &&String| rules.eval(prepared, text.as_bytes()).unwrap().starts_with(b"{\"ok\":true");
        time(REQUESTS, || assert_eq!(texts.iter().filter(ok).count(), accepted))
    };
    let times = side_by_side(ROUNDS, [&mut through_module, &mut || go.run("json").0]);
    table.faster("a decision through wasmtime, against Go with JSON", times, 2.0);
}

fn decide(snapshot: &Snapshot, starts: &[Start]) -> usize {
    starts
        .iter()
        .filter(|Start { group, key, options }| black_box(&snapshot.start(None, group, key, options)).is_ok())
        .count()
}

/// One pass over the workload is too short to time.
fn repeated(pass: impl Fn() -> usize) -> f64 {
    time(10 * REQUESTS, || (0..10).for_each(|_| _ = black_box(pass())))
}

/// The Go baseline, which times its own passes over the workload.
pub struct Baseline {
    process: Child,
    _workload: tempfile::NamedTempFile,
}

impl Baseline {
    pub fn start(workload: &Value) -> Self {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(workload.to_string().as_bytes()).unwrap();
        let process = baseline().arg("bench").arg(file.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Self { process: process.unwrap(), _workload: file }
    }

    /// Nanoseconds for each request, and how many were accepted.
    pub fn run(&mut self, mode: &str) -> (f64, usize) {
        const PASSES: usize = 2;
        writeln!(self.process.stdin.as_mut().unwrap(), "{mode} {PASSES}").unwrap();
        let mut line = String::new();
        BufReader::new(self.process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (nanoseconds, accepted) = line.trim().split_once(' ').unwrap();
        (nanoseconds.parse::<f64>().unwrap() / count(PASSES * REQUESTS), accepted.parse::<usize>().unwrap() / PASSES)
    }
}

impl Drop for Baseline {
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
