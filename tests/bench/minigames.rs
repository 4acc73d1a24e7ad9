//! A round's start through Redis, beside a bare create, and beside a controller that lists the nodes for each start.

use std::cell::RefCell;
use std::time::Duration;

use redis::Commands as _;
use serde_json::{Value, json};
use spawngate_testbed::{ControlPlane, Operator, Redis};
use spawngate_tests::objects::{group, merged};

use crate::rig::{CORE, CUSTOM, FLAGS, Model, at_once, create, medians, shuffled, start_plane, until};
use crate::table::{Table, time};

const SAMPLES: usize = 200;
const NODES: usize = 500;
/// A kubelet reports up to 50.
const IMAGES: usize = 25;
const PODS: usize = 10_000;

/// A plugin's two connections, on the channels that start with `prefix`.
pub struct Plugin {
    publisher: redis::Connection,
    subscriber: redis::Connection,
    prefix: &'static str,
}

impl Plugin {
    pub fn new(redis: &Redis, prefix: &'static str) -> Self {
        let [publisher, mut subscriber] =
            [(); 2].map(|()| redis::Client::open(redis.url()).unwrap().get_connection().unwrap());
        redis::cmd("SUBSCRIBE").arg(format!("{prefix}:start:result")).exec(&mut subscriber).unwrap();
        Self { publisher, subscriber, prefix }
    }

    pub fn start(&mut self, players: usize) -> String {
        let players: Vec<_> = (0..players).map(|index| format!("8597a593-b063-4446-b78e-{index:012}")).collect();
        let message = json!({"game": "spleef", "queue_id": format!("{:032x}", fastrand::u128(..)), "players": players});
        self.publisher.publish::<_, _, ()>(format!("{}:start", self.prefix), message.to_string()).unwrap();
        let answer = redis::Msg::from_owned_value(self.subscriber.recv_response().unwrap()).unwrap();
        let answer: Value = serde_json::from_slice(answer.get_payload_bytes()).unwrap();
        assert_eq!(answer["accepted"], true, "{answer}");
        answer["server"].as_str().unwrap().to_owned()
    }
}

/// The peer: for each start it lists the nodes, looks for the name, creates the pod and answers.
fn serve_by_listing(plane: &ControlPlane, redis: &Redis, pod: Value) {
    #[derive(serde::Deserialize)]
    struct Nodes {
        items: Vec<Node>,
    }
    #[derive(serde::Deserialize)]
    struct Node {
        status: Status,
    }
    #[derive(serde::Deserialize)]
    struct Status {
        allocatable: std::collections::BTreeMap<String, spawngate_core::Quantity>,
    }
    let (api, mut own) = (plane.admin.with_token(&plane.operator_token), Plugin::new(redis, "unused"));
    redis::cmd("SUBSCRIBE").arg("peer:start").exec(&mut own.subscriber).unwrap();
    std::thread::spawn(move || {
        while own.subscriber.recv_response().is_ok() {
            // From the API server's cache, which is the fastest way to list.
            let Nodes { items } = serde_json::from_str(&api.text("/api/v1/nodes?resourceVersion=0")).unwrap();
            let fits = items.iter().any(|node| node.status.allocatable["memory"].mebibytes() * 4 / 5 >= 64);
            let name = format!("spleef-{:016x}", fastrand::u64(..));
            assert!(api.get(&format!("{CORE}/bare/pods/{name}")).is_null());
            api.ok(
                "POST",
                &format!("{CORE}/bare/pods"),
                &merged(pod.clone(), json!({"metadata": {"name": name}, "status": null})),
            );
            own.publisher
                .publish::<_, _, ()>("peer:start:result", json!({"server": name, "accepted": fits}).to_string())
                .unwrap();
        }
    });
}

/// A node with as much in it as a kubelet reports, less its images.
fn add_node(plane: &ControlPlane, name: &str) {
    let room = json!({"cpu": "32", "memory": "128Gi", "ephemeral-storage": "500Gi", "pods": "110"});
    let condition = |kind: &str| json!({"type": kind, "status": if kind == "Ready" { "True" } else { "False" }, "reason": "KubeletReport", "message": "as the kubelet last saw it"});
    let conditions = ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(condition);
    let labels = json!({"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", "topology.kubernetes.io/zone": "a"});
    let status = json!({"capacity": room, "allocatable": room, "conditions": conditions});
    plane.admin.ok("POST", "/api/v1/nodes", &json!({"metadata": {"name": name, "labels": labels}, "status": status}));
}

pub fn measure(table: &mut Table) {
    let plane = start_plane();
    add_node(&plane, "node-3");
    let game = json!({"type": "Minigame", "maxInstances": null, "storage": null, "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}}});
    create(&plane, "ours", group("spleef", game));
    let redis = Redis::start(&plane.folder, "");
    let start_operator = || {
        let operator = Operator::start(&plane, &plane.admin.url, &format!("{FLAGS} --redis-url={}", redis.url()));
        until(|| operator.metric("redis_up") == 1);
        operator
    };
    let mut operator = start_operator();
    let (ours, mut peer) = (RefCell::new(Plugin::new(&redis, "minigame")), Plugin::new(&redis, "peer"));
    let first = ours.borrow_mut().start(3);
    let [server, pod] = [format!("{CUSTOM}/ours/servers/{first}"), format!("{CORE}/ours/pods/{first}")]
        .map(|path| Model::of(&plane, &path));
    serve_by_listing(&plane, &redis, merged(pod.0, json!({"spec": {"affinity": null}})));

    let mut compare = |table: &mut Table, cluster: &str, factor: f64| {
        let mut start = || time(1, || _ = ours.borrow_mut().start(3));
        let samples = shuffled(SAMPLES, [&mut start, &mut || time(1, || _ = server.create(&plane))]);
        table.within(&format!("publish to result {cluster}, against a create"), medians(samples), 1.5);
        let samples = shuffled(SAMPLES, [&mut start, &mut || time(1, || _ = peer.start(3))]);
        table.faster(&format!("publish to result {cluster}, against listing the nodes"), medians(samples), factor);
    };
    compare(table, "with 3 nodes", 1.0);

    at_once(NODES - 3, |index| add_node(&plane, &format!("more-{index}")));
    at_once(PODS, |index| {
        let container =
            json!({"name": "main", "image": "tenant", "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}});
        let spec = json!({"nodeName": format!("more-{}", index % (NODES - 3)), "containers": [container]});
        // The nodes leave these as they are, which spares the two cores ten thousand games.
        let metadata = json!({"name": format!("tenant-{index}"), "labels": {"simulator/state": "waiting"}});
        plane.admin.ok("POST", &format!("{CORE}/default/pods"), &json!({"metadata": metadata, "spec": spec}));
    });
    // A new leader must list it all, which takes the most memory.
    operator.process.terminate();
    operator = start_operator();
    std::thread::sleep(Duration::from_secs(20));
    compare(table, "with 500 nodes and 10,000 pods", 10.0);
    let image = |index| {
        let name = format!("registry.example/games/image-{index}");
        json!({"names": [format!("{name}@sha256:{index:064x}"), format!("{name}:1.0.0")], "sizeBytes": 300_000_000})
    };
    let images = json!({"status": {"images": (0..IMAGES).map(image).collect::<Vec<_>>()}});
    at_once(NODES - 3, |index| _ = plane.admin.ok("PATCH", &format!("/api/v1/nodes/more-{index}/status"), &images));
    std::thread::sleep(Duration::from_secs(10));
    compare(table, "with those nodes reporting 25 images each", 10.0);
    table.at_most("500 nodes and 10,000 pods: peak memory", operator.process.peak_memory(), 150.0, " MiB");
}
