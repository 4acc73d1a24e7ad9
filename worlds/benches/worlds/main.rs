//! Measures worlds beside rclone and restic, on SeaweedFS. `docs/speed.md` has the method.
//!
//! Its arguments choose among `150mb`, `2gb`, `files` and `restore`, and the added latencies `0ms` and `80ms`.

#![allow(clippy::missing_panics_doc, reason = "a panic is how a benchmark fails")]

mod peers;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/worlds/pod.rs"]
mod pod;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../../tests/bed/src/process.rs"]
mod process;
#[path = "../../tests/worlds/region.rs"]
mod region;
mod restore;
mod rows;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../../tests/bed/src/s3.rs"]
mod s3;
#[allow(dead_code, reason = "shared with the other benchmarks")]
#[path = "../../../tests/bench/table.rs"]
mod table;

use std::fmt::Write as _;
use std::path::Path;

use fastrand::Rng;
use spawngate_worlds::Import;

use rows::Course;
use table::Table;

#[derive(Clone, Copy)]
struct Shape {
    name: &'static str,
    title: &'static str,
    regions: u32,
    chunks: u32,
    small_files: u32,
}

const SHAPES: [Shape; 3] = [
    Shape { name: "150mb", title: "150 MB", regions: 50, chunks: 370, small_files: 0 },
    Shape { name: "2gb", title: "2 GB", regions: 242, chunks: 1024, small_files: 0 },
    Shape { name: "files", title: "20,000 files", regions: 0, chunks: 0, small_files: 20_000 },
];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let [verb, endpoint, store, folder] = &arguments[..]
        && verb == "import"
    {
        // As a process of its own, like the peers.
        let (runtime, import) = (tokio::runtime::Runtime::new().unwrap(), Import::default());
        runtime.block_on(rows::world(endpoint, store).import(folder.as_ref(), &import)).unwrap();
        return;
    }
    let is_chosen = |name: &str, among: &[&str]| {
        arguments.iter().any(|argument| argument == name)
            || !arguments.iter().any(|argument| among.contains(&&**argument))
    };
    let parts = [&SHAPES.map(|shape| shape.name)[..], &["restore"]].concat();
    let latencies = || [0, 80].into_iter().filter(|latency| is_chosen(&format!("{latency}ms"), &["0ms", "80ms"]));
    let mut table = Table::default();
    for shape in SHAPES.into_iter().filter(|shape| is_chosen(shape.name, &parts)) {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("source");
        generate(shape, &source);
        let mut course = Course::new(shape, folder.path(), &source);
        for latency in latencies() {
            eprintln!("measuring {}, with {latency} ms", shape.title);
            course.measure(&mut table, latency);
        }
        course.measure_memory(&mut table);
    }
    if is_chosen("restore", &parts) {
        restore::measure(&mut table, [SHAPES[1], SHAPES[0]], latencies());
    }
    table.print();
}

fn region_path(world: &Path, number: u32) -> std::path::PathBuf {
    world.join(format!("world/region/r.{}.{}.mca", number / 16, number % 16))
}

fn generate(shape: Shape, folder: &Path) {
    let mut random = Rng::with_seed(1);
    for number in 0..shape.regions {
        region::write(&region_path(folder, number), shape.chunks, &mut random);
    }
    // A player's data is gzipped, and so like noise. Statistics are JSON.
    for number in 0..shape.small_files {
        let (player, length) = (random.u128(..), random.usize(500..6000));
        let (path, bytes) = if number % 2 == 0 {
            (format!("world/playerdata/{player:032x}.dat"), (0..length).map(|_| random.u8(..)).collect())
        } else {
            let mut text = String::from("{");
            while text.len() < length {
                _ = write!(text, "\"minecraft:item_{}\":{},", random.u16(..1200), random.u16(..));
            }
            (format!("world/stats/{player:032x}.json"), (text + "\"DataVersion\":4189}").into_bytes())
        };
        let path = folder.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).and(std::fs::write(path, bytes)).unwrap();
    }
}
