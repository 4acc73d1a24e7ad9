//! What the benchmarks on a cluster share.
//!
//! The bare calls go to a namespace that the operator does not watch. The samples of both sides are shuffled, so that
//! the work which one leaves behind slows both sides alike.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use spawngate_testbed::{ControlPlane, checkout, eventually};
use spawngate_tests::objects::{merged, network};

pub const FLAGS: &str = "--watch-namespace=ours --rate=100000 --burst=100000 --agent-rate=10000";
pub const CUSTOM: &str = "/apis/spawnery.cloud/v1alpha1/namespaces";
pub const CORE: &str = "/api/v1/namespaces";
const CLIENTS: usize = 16;

/// A cluster with the namespaces `ours`, which has a Network, and `bare`.
pub fn start_plane() -> ControlPlane {
    let plane = ControlPlane::start(&checkout("target/cluster/bench"));
    for namespace in ["ours", "bare"] {
        plane.add_namespace(namespace);
    }
    create(&plane, "ours", network(Value::Null));
    for (namespace, account) in [("bare", "spawnery-server"), ("ours", "spawnery-proxy")] {
        plane.admin.ok("POST", &format!("{CORE}/{namespace}/serviceaccounts"), &json!({"metadata": {"name": account}}));
    }
    plane
}

fn collection(namespace: &str, object: &Value) -> String {
    let root = if object["apiVersion"] == "v1" { CORE } else { CUSTOM };
    format!("{root}/{namespace}/{}s", object["kind"].as_str().unwrap().to_lowercase())
}

pub fn create(plane: &ControlPlane, namespace: &str, object: Value) -> Value {
    plane.admin.ok("POST", &collection(namespace, &object), &merged(object, json!({"metadata": {"namespace": null}})))
}

/// A Server or a pod that the operator has made, to be made again in `bare`.
pub struct Model(pub Value);

impl Model {
    pub fn of(plane: &ControlPlane, path: &str) -> Self {
        let object = eventually(|| Some(plane.admin.get(path)).filter(Value::is_object).ok_or(path.to_owned()));
        let given = json!({"namespace": null, "uid": null, "resourceVersion": null, "managedFields": null, "ownerReferences": null});
        Self(merged(object, json!({"metadata": given, "spec": {"nodeName": null}})))
    }

    /// With the operator's own token. Gives the new object's path.
    pub fn create(&self, plane: &ControlPlane) -> String {
        let (name, path) = (format!("bare-{:016x}", fastrand::u64(..)), collection("bare", &self.0));
        let object = merged(self.0.clone(), json!({"metadata": {"name": name}, "status": null}));
        plane.admin.with_token(&plane.operator_token).ok("POST", &path, &object);
        format!("{path}/{name}")
    }
}

pub fn medians(samples: [Vec<f64>; 2]) -> [f64; 2] {
    samples.map(|samples| crate::table::percentile(samples, 50))
}

/// Waits, for as long as a large cluster may need.
pub fn until(holds: impl Fn() -> bool) {
    assert!((0..1200).any(|_| holds() || (sleep(Duration::from_millis(500)), false).1), "the cluster never settled");
}

/// When each later event of this watch arrived that `wanted` takes, by the object's name.
pub fn arrivals(plane: &ControlPlane, path: &str, wanted: fn(&Value) -> bool) -> Arrivals {
    let version = plane.admin.get(&format!("{path}?limit=1"))["metadata"]["resourceVersion"].take();
    let (events, (sender, receiver)) = (
        plane.admin.watch(&format!("{path}?watch=true&resourceVersion={}", version.as_str().unwrap())),
        mpsc::channel(),
    );
    thread::spawn(move || {
        events.filter(wanted).try_for_each(|event| {
            sender.send((event["object"]["metadata"]["name"].as_str().unwrap().to_owned(), Instant::now()))
        })
    });
    Arrivals(receiver, HashMap::new())
}

pub struct Arrivals(Receiver<(String, Instant)>, HashMap<String, Instant>);

impl Arrivals {
    pub fn of(&mut self, name: &str) -> Instant {
        while !self.1.contains_key(name) {
            let (arrived, at) = self.0.recv_timeout(Duration::from_mins(2)).unwrap();
            self.1.entry(arrived).or_insert(at);
        }
        self.1[name]
    }
}

pub fn shuffled(count: usize, sides: [&mut dyn FnMut() -> f64; 2]) -> [Vec<f64>; 2] {
    let mut samples = [Vec::new(), Vec::new()];
    let mut order = [0, 1].repeat(count);
    fastrand::shuffle(&mut order);
    for side in order {
        samples[side].push(sides[side]());
        sleep(Duration::from_millis(20));
    }
    samples
}

pub fn at_once(count: usize, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for client in 0..CLIENTS {
            let work = &work;
            scope.spawn(move || (client..count).step_by(CLIENTS).for_each(work));
        }
    });
}

pub fn nanoseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e9
}
