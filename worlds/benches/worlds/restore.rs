//! Restores of a large world and a small one, in turns on one store.

use spawngate_worlds::{Import, World};

use crate::rows::{FreshStore, world};
use crate::s3::S3;
use crate::table::{Table, side_by_side, time};
use crate::{Shape, generate};

pub fn measure(table: &mut Table, shapes: [Shape; 2], latencies: impl Iterator<Item = u64>) {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
    let store = FreshStore::start(folder.path());
    let open = |shape: Shape, endpoint: &str| world(endpoint, &format!("s3://{}/{}", S3::BUCKET, shape.name));
    for shape in shapes {
        let (source, world) = (folder.path().join(shape.name), open(shape, &store.with_latency(0)));
        generate(shape, &source);
        for _generation in 1..=2 {
            runtime.block_on(world.import(&source, &Import::default())).unwrap();
        }
    }
    rustix::fs::syncfs(std::fs::File::open(&folder).unwrap()).unwrap();
    // With the reading of the history that decides it.
    let restore = |world: &World| {
        time(1, || {
            let seen = runtime.block_on(world.history()).unwrap();
            runtime.block_on(world.restore(&seen, seen.generations[1].number)).unwrap();
        })
    };
    for latency in latencies {
        let endpoint = store.with_latency(latency);
        let [large, small] = shapes.map(|shape| open(shape, &endpoint));
        let what = format!("restore of {}, +{latency} ms, against {}", shapes[0].title, shapes[1].title);
        table.within(&what, side_by_side(21, [&mut || restore(&large), &mut || restore(&small)]), 1.25);
    }
}
