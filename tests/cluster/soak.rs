//! Random calls through every door, while everything around the operator fails in turn. `cargo xtask soak` runs it.
//!
//! Each caller has keys of its own, and so knows what each of its worlds must hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, RwLock};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use spawngate_testbed::channel::proto::cloud_request::Request;
use spawngate_testbed::channel::proto::cloud_response::Result as Answer;
use spawngate_testbed::channel::{Stream, proto};
use spawngate_testbed::{Client, ControlPlane, Link, Operator, Redis, checkout, eventually, store_flags};
use spawngate_tests::objects::merged;
use spawngate_tests::{configure, spawngate};

use crate::agents::{UNHURRIED, with_agent};
use crate::bucket::{STORE, in_bucket};
use crate::minigames::{Queue, game, start};
use crate::sidecar::Sidecar;
use crate::site::{BRISK, Site, uid};

/// Each group has one caller more than its ceiling.
const CEILINGS: [(&str, usize); 3] = [("w", 3), ("h", 2), ("spleef", 2)];

struct Soak<'a> {
    site: Site<'a>,
    replicas: Mutex<Vec<Operator>>,
    redis: RwLock<Redis>,
    link: Link,
    proxy_token: String,
    over: AtomicBool,
    tally: Mutex<BTreeMap<String, u32>>,
}

#[test]
#[ignore = "it takes 20 minutes; `cargo xtask soak` runs it"]
fn soak() {
    let setting = |name: &str| std::env::var(format!("SPAWNGATE_SOAK_{name}")).unwrap().parse::<u64>().unwrap();
    let (length, mut rng) = (Duration::from_mins(setting("MINUTES")), Rng::with_seed(setting("SEED")));
    let mut plane = ControlPlane::start(&checkout("target/cluster/soak"));
    plane.admin.patient = true;
    let (redis, link) = (Redis::start(&plane.folder, ""), STORE.link([127, 0, 0, 1]));
    let flags =
        format!("{BRISK} {UNHURRIED} --line-patience=3s --redis-url={} {}", redis.url(), store_flags(&link.endpoint()));
    let mut site = Site::within(&plane, with_agent(true, json!({"maxInstances": 3})), &flags);
    site.add_group("h", merged(in_bucket(), json!({"maxInstances": 2})));
    site.add_group(
        "spleef",
        game("1Gi", json!({"maxInstances": 2, "finishedRetentionSeconds": 120, "minigame": {"warmPool": 1}})),
    );
    let proxy_token = plane.pod_token(&site.add_proxy_pod("gateway", json!({})));
    site.operator.process.terminate();
    let replicas = Mutex::new([(); 2].map(|()| site.replica(&plane.admin.url)).into());
    let soak =
        Soak { site, replicas, redis: redis.into(), link, proxy_token, over: false.into(), tally: Mutex::default() };

    thread::scope(|scope| {
        let soak = &soak;
        let mut threads = vec![scope.spawn(|| soak.repeat(|| soak.check()))];
        for (group, index) in
            CEILINGS.into_iter().flat_map(|(group, ceiling)| (0..=ceiling).map(move |index| (group, index)))
        {
            let (mut rng, key, mut claim, mut blocks) = (rng.fork(), format!("k{index}"), None, BTreeMap::new());
            threads.push(scope.spawn(move || {
                soak.repeat(|| match group {
                    "w" => soak.play_on_claim(&mut rng, &key, &mut claim),
                    "h" => soak.play_in_bucket(&mut rng, &key, &mut blocks),
                    _ => soak.play_round(&mut rng),
                });
            }));
        }
        soak.break_things(&mut rng, length, || threads.iter().any(thread::ScopedJoinHandle::is_finished));
        soak.over.store(true, Ordering::Relaxed);
    });
    soak.site.edit_group("spleef", json!({"finishedRetentionSeconds": 0, "minigame": {"warmPool": 0}}));
    eventually(|| {
        let left = (soak.site.names("pods"), soak.site.names("servers"));
        if left.0 == ["gateway"] && left.1.is_empty() { Ok(()) } else { Err(format!("{left:?}")) }
    });
    println!("{:#?}", soak.tally.lock().unwrap());
}

impl Soak<'_> {
    fn repeat(&self, mut step: impl FnMut()) {
        while !self.over.load(Ordering::Relaxed) {
            step();
            sleep(Duration::from_millis(300));
        }
    }

    fn count(&self, what: &str) {
        *self.tally.lock().unwrap().entry(what.to_owned()).or_default() += 1;
    }

    /// In the second half no operator is killed, so that one lives long enough to show a leak.
    fn break_things(&self, rng: &mut Rng, length: Duration, has_failed: impl Fn() -> bool) {
        let (began, mut warmed_up) = (Instant::now(), None);
        let memory =
            || self.replicas.lock().unwrap().iter().map(|replica| replica.process.peak_memory()).fold(0.0, f64::max);
        while began.elapsed() < length && !has_failed() {
            sleep(Duration::from_secs(rng.u64(10..25)));
            let fault = ["Redis", "the store", "the API server", "the leader", "a replica"]
                [rng.usize(..if began.elapsed() < length / 2 { 5 } else { 3 })];
            match fault {
                "Redis" => self.redis.write().unwrap().restart(),
                "the store" => (self.link.cut(), sleep(Duration::from_secs(rng.u64(1..15))), self.link.restore()).2,
                "the API server" => self.site.plane.restart_api_server(),
                _ => {
                    let successor = self.site.replica(&self.site.plane.admin.url);
                    let mut replicas = self.replicas.lock().unwrap();
                    let index = replicas
                        .iter()
                        .position(Operator::leads)
                        .filter(|_| fault == "the leader")
                        .unwrap_or(rng.usize(..2));
                    replicas[index] = successor;
                }
            }
            self.count(&format!("fault: {fault}"));
            warmed_up = warmed_up.or((began.elapsed() > length * 13 / 20).then(memory));
        }
        self.replicas.lock().unwrap().iter_mut().for_each(|replica| replica.process.assert_running());
        println!("the leader's peak memory: {warmed_up:.1?} MiB two thirds in, and {:.1} MiB at the end", memory());
        self.over.store(true, Ordering::Relaxed);
        assert!(warmed_up.is_none_or(|earlier| memory() < earlier * 1.2 + 5.0));
    }

    fn check(&self) {
        let [servers, pods] = ["servers", "pods"].map(|plural| self.site.get(plural, "")["items"].take());
        for (group, ceiling) in CEILINGS {
            let counts = |server: &&Value| {
                server["spec"]["groupRef"]["name"] == group
                    && !matches!(server["status"]["phase"].as_str(), Some("Failed" | "Finished"))
            };
            assert!(servers.as_array().unwrap().iter().filter(counts).count() <= ceiling, "{servers}");
        }
        let (mut worlds, mut queues) = (BTreeSet::new(), BTreeSet::new());
        for pod in pods.as_array().unwrap() {
            let mut env = pod["spec"]["initContainers"][0]["env"].as_array().into_iter().flatten();
            let stored = env.find(|variable| variable["name"] == "SPAWNGATE_WORLD").and_then(|it| it["value"].as_str());
            let world = stored.or(pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"].as_str());
            assert!(world.is_none_or(|world| worlds.insert(world)), "two pods are on {world:?}");
            assert!(
                pod["metadata"]["labels"]["minigame/queue-id"].as_str().is_none_or(|queue| queues.insert(queue)),
                "{pods}"
            );
        }
    }

    fn replica(&self, rng: &mut Rng) -> Client {
        self.replicas.lock().unwrap()[rng.usize(..2)].api.clone()
    }

    /// Asks through one door or another until it is decided, or the group is full. Says whether it was accepted.
    fn ask(&self, rng: &mut Rng, op: &str, (group, key): (&str, &str), generation: Option<i64>) -> bool {
        eventually(|| {
            let (api, name, door) =
                (self.replica(rng), format!("{group}-{key}"), ["HTTP", "gRPC", "the command"][rng.usize(..3)]);
            let answer = match door {
                "HTTP" if op == "stop" => api.call("POST", "/v1/stop", &json!({"server": name})).1,
                "HTTP" => {
                    api.call(
                        "POST",
                        &format!("/v1/{op}"),
                        &merged(json!({"group": group, "key": key}), json!({"generation": generation})),
                    )
                    .1
                }
                "gRPC" => {
                    over_grpc(&api.with_token(&self.proxy_token), op, (group.to_owned(), key.to_owned()), generation)
                }
                _ => {
                    let mut command = spawngate();
                    configure(&mut command, self.site.plane, &api).args([op, "-o", "json"]);
                    command.args(if op == "stop" { vec![&*name] } else { vec![group, key] });
                    command.args(generation.map(|it| it.to_string())).args((op == "delete").then_some("--yes"));
                    serde_json::from_slice(&command.output().unwrap().stdout).unwrap_or_default()
                }
            };
            if !answer.is_object() || answer["reason"] == "UNAVAILABLE" {
                return Err(format!("{op} {name}: {answer}"));
            }
            let is_expected = answer["reason"] == "NOT_FOUND" && matches!(op, "stop" | "delete")
                || answer.to_string().contains("is full");
            assert!(answer["ok"] == true || is_expected, "{op} {name}: {answer}");
            self.count(&format!("{op} through {door}"));
            Ok(answer["ok"] == true)
        })
    }

    /// Gives whether it was deleted.
    fn end(&self, rng: &mut Rng, world: (&str, &str)) -> bool {
        sleep(Duration::from_millis(rng.u64(..3000)));
        let how = rng.u8(..10);
        if how < 3 {
            self.site.steer(&format!("{}-{}", world.0, world.1), "state", format!("exit-{}", how % 2));
        }
        self.ask(rng, if how == 9 { "delete" } else { "stop" }, world, None);
        how == 9
    }

    fn play_on_claim(&self, rng: &mut Rng, key: &str, claim: &mut Option<String>) {
        let name = format!("w-{key}");
        if self.ask(rng, "start", ("w", key), None) {
            self.site.until_phase(&name, "Ready");
            let found = uid(&self.site.get("claims", &format!("{name}-data")));
            assert_eq!(*claim.get_or_insert(found.clone()), found, "{name} has lost its world");
            if self.end(rng, ("w", key)) {
                self.site.until_gone("claims", &format!("{name}-data"));
                *claim = None;
            }
            self.site.until_gone("servers", &name);
        }
    }

    /// `blocks` has what each generation holds.
    fn play_in_bucket(&self, rng: &mut Rng, key: &str, blocks: &mut BTreeMap<i64, String>) {
        let (name, current) = (format!("h-{key}"), blocks.last_key_value().map_or(0, |(generation, _)| *generation));
        if !self.ask(rng, "start", ("h", key), None) {
            return;
        }
        self.site.until_phase(&name, "Ready");
        let (sidecar, block) = (Sidecar::attach(&self.site, &name), format!("{:x}", rng.u64(..)));
        assert_eq!(sidecar.block().as_ref(), blocks.get(&current), "{name} has lost its play");
        sidecar.place(&block);
        let is_deleted = self.end(rng, ("h", key));
        sidecar.end(&self.site);
        blocks.insert(current + 1, block);
        if is_deleted {
            blocks.clear();
        } else if current > 0 && rng.u8(..3) == 0 {
            let earlier = rng.i64((current - 5).max(1)..=current);
            self.ask(rng, "restore", ("h", key), Some(earlier));
            blocks.insert(current + 2, blocks[&earlier].clone());
        }
    }

    fn play_round(&self, rng: &mut Rng) {
        let id = format!("{:x}", rng.u64(..));
        let mut ask = || {
            let answer = if rng.bool() {
                let call = merged(start("spleef", &id), json!({"queue_id": null, "queueId": id}));
                self.replica(rng).call("POST", "/v1/round", &call).1["name"].clone()
            } else {
                let redis = self.redis.read().unwrap();
                let mut queue = Queue::new(&redis.url());
                queue.publish(start("spleef", &id));
                let mut answers =
                    std::iter::from_fn(|| queue.answers.recv_timeout(Duration::from_secs(1)).ok()).take(5);
                answers
                    .find(|answer| answer["queue_id"] == id)
                    .map_or(Value::Null, |mut answer| answer["server"].take())
            };
            answer.as_str().filter(|name| !name.is_empty()).map(str::to_owned).ok_or(answer.to_string())
        };
        let name = eventually(&mut ask);
        self.site.until_phase(&name, "Ready");
        self.site.until("pods", &name, "/metadata/labels/minigame~1queue-id", &*id);
        self.site.steer(&name, "state", "exit-0");
        self.site.until_gone("pods", &name);
        assert_eq!(eventually(ask), name, "a repeat got another server");
        self.count("rounds");
    }
}

/// `ok`, and a refusal's `reason` and `message`. It is `null` if no answer came.
fn over_grpc(operator: &Client, op: &str, (group, key): (String, String), generation: Option<i64>) -> Value {
    let request = match op {
        "start" => Request::StartServer(proto::StartServerRequest { group, key, resources: None }),
        "stop" => Request::StopServer(proto::StopServerRequest { server: format!("{group}-{key}") }),
        "delete" => Request::DeleteServer(proto::DeleteServerRequest { group, key }),
        _ => Request::RestoreWorld(proto::RestoreWorldRequest { group, key, generation: generation.unwrap() }),
    };
    let Ok(stream) = Stream::<proto::ProxyMessage>::open(operator) else { return Value::Null };
    let message = proto::proxy_message::Message::CloudRequest(proto::CloudRequest { id: 1, request: Some(request) });
    _ = stream.sender.send(proto::ProxyMessage { message: Some(message) });
    let answer = stream.heard.iter().find_map(|(_, heard)| match heard.message {
        Some(proto::operator_to_proxy::Message::CloudResponse(response)) => response.result,
        _ => None,
    });
    match answer {
        Some(Answer::Error(error)) => {
            json!({"ok": false, "reason": error.reason().as_str_name(), "message": error.message})
        }
        answer => answer.map_or(Value::Null, |_| json!({"ok": true})),
    }
}
