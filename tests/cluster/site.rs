//! One test's namespace, with the Network `production`, the group `w` and an operator.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use spawngate_testbed::{Client, ControlPlane, Operator, Proxy, checkout, eventually};
use spawngate_tests::objects::{group, merged, network, sized};

pub static PLANE: LazyLock<ControlPlane> = LazyLock::new(|| ControlPlane::start(&checkout("target/cluster/shared")));

/// For tests that wait for a lease to run out, or for a write to time out. A stall of half the lease costs the lead.
pub const BRISK: &str = "--lease=5s --write-timeout=2s";

pub struct Site<'a> {
    pub plane: &'a ControlPlane,
    pub namespace: String,
    pub proxy: Proxy,
    pub operator: Operator,
    flags: String,
}

impl Site<'static> {
    /// `changes` go to the spec of `w`, which is otherwise as in `examples/`.
    pub fn new(changes: Value, flags: &str) -> Self {
        Site::within(&PLANE, changes, flags)
    }
}

impl<'a> Site<'a> {
    pub fn within(plane: &'a ControlPlane, changes: Value, flags: &str) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let namespace = format!("site-{}", NEXT.fetch_add(1, Ordering::Relaxed));
        plane.add_namespace(&namespace);
        let rate = if flags.contains("--rate") { "" } else { "--rate=10000 --burst=10000" };
        let (flags, proxy) =
            (format!("--watch-namespace={namespace} --ping-interval=300ms {rate} {flags}"), Proxy::start(plane));
        let site = Self { operator: Operator::start(plane, &proxy.url, &flags), plane, namespace, proxy, flags };
        site.create(network(json!({"limits": {"memory": "2Gi"}})));
        site.add_group("w", changes);
        site
    }

    /// Another replica, which reaches the API server at `url`.
    pub fn replica(&self, url: &str) -> Operator {
        Operator::start(self.plane, url, &self.flags)
    }

    /// Kills the operator, and starts another.
    pub fn crash(&mut self) {
        self.operator.process.kill();
        self.proxy.spoil(|_| None);
        self.operator = self.replica(&self.proxy.url);
    }

    pub fn path(&self, plural: &str, name: &str) -> String {
        let root = if matches!(plural, "networks" | "servergroups" | "servers") {
            "apis/spawnery.cloud/v1alpha1"
        } else {
            "api/v1"
        };
        let plural = if plural == "claims" { "persistentvolumeclaims" } else { plural };
        format!("/{root}/namespaces/{}/{plural}/{name}", self.namespace).trim_end_matches('/').to_owned()
    }

    #[track_caller]
    pub fn create(&self, object: Value) -> Value {
        let plural = object["kind"].as_str().unwrap().to_lowercase() + "s";
        self.plane.admin.ok("POST", &self.path(&plural, ""), &merged(object, json!({"metadata": {"namespace": null}})))
    }

    /// Returns once the operator has seen it.
    pub fn add_group(&self, name: &str, changes: Value) {
        self.create(merged(group(name, sized()), json!({"spec": changes})));
        self.until("servergroups", name, "/status/observedGeneration", 1);
    }

    /// Returns once the operator has seen it.
    pub fn edit_group(&self, name: &str, changes: Value) {
        let edited = self.patch("servergroups", name, json!({"spec": changes}));
        self.until("servergroups", name, "/status/observedGeneration", edited["metadata"]["generation"].clone());
    }

    /// Returns once the operator has seen it, which shows when it puts back a status that we take away afterwards.
    pub fn edit_network(&self, changes: Value) {
        self.patch("networks", "production", json!({"spec": changes}));
        self.patch("networks", "production/status", json!({"status": {"conditions": []}}));
        self.until("networks", "production", "/status/conditions/0/type", "Accepted");
    }

    /// Returns once the operator has seen it.
    pub fn add_claim(&self, claim: Value) -> Value {
        let claim = self.create(claim);
        eventually(|| {
            let snapshot = self.operator.api.get("/v1/snapshot?full=true").to_string();
            if snapshot.contains(&claim["metadata"]["name"].to_string()) { Ok(()) } else { Err(snapshot) }
        });
        claim
    }

    #[track_caller]
    pub fn get(&self, plural: &str, name: &str) -> Value {
        self.plane.admin.get(&self.path(plural, name))
    }

    pub fn names(&self, plural: &str) -> Vec<String> {
        self.get(plural, "")["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["metadata"]["name"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn patch(&self, plural: &str, name: &str, patch: Value) -> Value {
        self.plane.admin.ok("PATCH", &self.path(plural, name), &patch)
    }

    pub fn remove(&self, plural: &str, name: &str) {
        self.plane.admin.ok("DELETE", &self.path(plural, name), &Value::Null);
    }

    /// Sets one of the labels by which the simulated node runs a pod.
    pub fn steer(&self, pod: &str, label: &str, value: impl Into<Value>) {
        self.patch("pods", pod, json!({"metadata": {"labels": {format!("simulator/{label}"): value.into()}}}));
    }

    /// The object, once it has this value at `pointer`.
    #[track_caller]
    pub fn until(&self, plural: &str, name: &str, pointer: &str, expected: impl Into<Value>) -> Value {
        let expected = expected.into();
        eventually(|| {
            let object = self.get(plural, name);
            if object.pointer(pointer).unwrap_or(&Value::Null) == &expected {
                return Ok(object);
            }
            Err(format!("{} is not {expected} in {}\n{}", pointer, object["status"], self.operator.process.log()))
        })
    }

    #[track_caller]
    pub fn until_phase(&self, server: &str, phase: &str) -> Value {
        self.until("servers", server, "/status/phase", phase)
    }

    #[track_caller]
    pub fn until_reason(&self, server: &str, reason: &str) -> Value {
        self.until("servers", server, "/status/conditions/0/reason", reason)
    }

    #[track_caller]
    pub fn until_gone(&self, plural: &str, name: &str) {
        self.until(plural, name, "", Value::Null);
    }

    /// The group's condition of this type, once it has this status.
    #[track_caller]
    pub fn until_condition(&self, group: &str, kind: &str, status: &str) -> Value {
        eventually(|| {
            let conditions = self.get("servergroups", group)["status"]["conditions"].take();
            let found = conditions
                .as_array()
                .into_iter()
                .flatten()
                .find(|condition| condition["type"] == kind && condition["status"] == status);
            found.cloned().ok_or_else(|| conditions.to_string())
        })
    }

    /// The reasons of a server's events, once `last` is among them.
    #[track_caller]
    pub fn events(&self, server: &str, last: &str) -> Vec<String> {
        eventually(|| {
            let mut events = self.get("events", "")["items"].as_array().unwrap().clone();
            events.retain(|event| {
                event["involvedObject"]["kind"] == "Server" && event["involvedObject"]["name"] == server
            });
            events.sort_by_key(|event| event["metadata"]["resourceVersion"].as_str().unwrap().parse::<u64>().unwrap());
            let reasons: Vec<_> = events.iter().map(|event| event["reason"].as_str().unwrap().to_owned()).collect();
            if reasons.iter().any(|reason| reason == last) { Ok(reasons) } else { Err(reasons.join(" ")) }
        })
    }

    /// One call, on `key` of the group `w`.
    pub fn ask(&self, op: &str, key: &str) -> Value {
        led(|| ask(&self.operator.api, op, key))
    }

    /// The same, again and again until it is decided.
    #[track_caller]
    pub fn insist(&self, op: &str, key: &str) -> Value {
        insist(&[&self.operator.api], op, key)
    }

    /// Starts `key`, and gives its Server once that is Ready.
    #[track_caller]
    pub fn run(&self, key: &str) -> Value {
        assert_eq!(self.insist("start", key)["ok"], true);
        self.until_phase(&format!("w-{key}"), "Ready")
    }
}

pub fn ask(api: &Client, op: &str, key: &str) -> Value {
    let request = json!({"group": "w", "key": key, "server": format!("w-{key}"), "options": {"memoryLimit": "7Gi"}});
    api.call("POST", &format!("/v1/{op}"), &request).1
}

/// The first answer that a leader gives. On a busy machine, a short lease can lapse for a moment.
#[track_caller]
pub fn led(mut ask: impl FnMut() -> Value) -> Value {
    eventually(|| Some(ask()).filter(|answer| answer["code"] != "NO_LEADER").ok_or("nobody leads".to_owned()))
}

/// Asks the replicas in turn.
#[track_caller]
pub fn insist(replicas: &[&Client], op: &str, key: &str) -> Value {
    let mut replicas = replicas.iter().cycle().skip(fastrand::usize(..replicas.len()));
    eventually(|| {
        let answer = ask(replicas.next().unwrap(), op, key);
        if answer.is_object() && answer["reason"] != "UNAVAILABLE" { Ok(answer) } else { Err(answer.to_string()) }
    })
}

pub fn uid(object: &Value) -> String {
    object["metadata"]["uid"].as_str().unwrap_or_else(|| panic!("there is no such object")).to_owned()
}
