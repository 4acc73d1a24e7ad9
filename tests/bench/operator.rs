//! The operator, beside bare calls to the same API server.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use spawngate_testbed::{Client, ControlPlane, Operator, Proxy, eventually};
use spawngate_tests::objects::{group, merged, sized};

use crate::rig::{CORE, CUSTOM, FLAGS, arrivals, at_once, create, nanoseconds, shuffled, start_plane};
use crate::table::{Table, count, percentile, time};

struct Bench {
    plane: ControlPlane,
    operator: Operator,
    caller: Client,
    /// The API server, as the operator's own ServiceAccount.
    bare: Client,
    /// A Server, a claim, a pod and an event as the operator made them.
    models: [Value; 4],
    names: AtomicUsize,
    members: AtomicUsize,
}

pub fn measure(table: &mut Table) {
    let mut bench = Bench::new();
    bench.request_to_pod(table);
    bench.pod_ready_to_server_ready(table);
    bench.accepted_starts(table, "");
    bench.burst(table);
    at_once(5_000 - bench.members.load(Ordering::Relaxed), |_| _ = bench.start("w"));
    bench.settle();
    bench.idle(table);
    bench.accepted_starts(table, " with 5,000 members");
    bench.refusals(table);
}

impl Bench {
    fn new() -> Self {
        let plane = start_plane();
        for (name, more) in [("w", json!({})), ("held", json!({"podLabels": {"simulator/state": "unready"}}))] {
            create(&plane, "ours", group(name, merged(merged(sized(), more), json!({"maxInstances": 10_000}))));
        }
        let operator = Operator::start(&plane, &plane.admin.url, FLAGS);
        let caller = operator.api.with_token(&plane.add_caller("ours", "shop", &["start"]));
        eventually(|| {
            Some(())
                .filter(|()| {
                    caller.call("POST", "/v1/start", &json!({"group": "w", "key": "k", "dryRun": true})).0 == 200
                })
                .ok_or(String::new())
        });
        let bare = plane.admin.with_token(&plane.operator_token);
        let mut bench =
            Self { plane, operator, caller, bare, models: Default::default(), names: 0.into(), members: 0.into() };
        bench.start("w");
        bench.settle();
        let first = |root, plural| bench.plane.admin.get(&format!("{root}/ours/{plural}"))["items"][0].take();
        let made = [
            first(CUSTOM, "servers"),
            first(CORE, "persistentvolumeclaims"),
            first(CORE, "pods"),
            first(CORE, "events"),
        ];
        let given = json!({"namespace": null, "uid": null, "resourceVersion": null, "managedFields": null, "ownerReferences": null, "annotations": null});
        bench.models = made.map(|object| merged(object, json!({"metadata": given})));
        bench.models[1] = merged(bench.models[1].take(), json!({"spec": {"volumeName": null}, "status": null}));
        bench.models[2] = merged(bench.models[2].take(), json!({"spec": {"nodeName": null}, "status": null}));
        bench.models[3]["involvedObject"]["namespace"] = "bare".into();
        bench
    }

    fn new_key(&self) -> String {
        format!("0b5c1c82-4c7f-4a6e-9d1b-{:012}", self.names.fetch_add(1, Ordering::Relaxed))
    }

    fn start(&self, group: &str) -> String {
        self.members.fetch_add(1, Ordering::Relaxed);
        let request = json!({"group": group, "key": self.new_key(), "options": {"memoryLimit": "7Gi"}});
        self.caller.ok("POST", "/v1/start", &request)["name"].as_str().unwrap().to_owned()
    }

    /// Creates the first `parts` of a Server, its claim and its pod.
    fn create_bare(&self, parts: usize) -> String {
        let name = format!("w-{}", self.new_key());
        for (index, (root, plural)) in
            [(CUSTOM, "servers"), (CORE, "persistentvolumeclaims"), (CORE, "pods")].into_iter().enumerate().take(parts)
        {
            let mut object = merged(self.models[index].clone(), json!({"metadata": {"name": name}, "status": null}));
            if plural == "pods" {
                object["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] = name.clone().into();
            }
            self.bare.ok("POST", &format!("{root}/bare/{plural}"), &object);
        }
        name
    }

    fn write_bare_status(&self, name: &str) {
        let status = merged(self.models[0]["status"].clone(), json!({"players": fastrand::u16(..)}));
        self.bare.ok("PATCH", &format!("{CUSTOM}/bare/servers/{name}/status"), &json!({"status": status}));
    }

    /// Waits until every member of `w` is Ready, and the cluster has done all that follows from that.
    fn settle(&self) {
        let mut last = String::new();
        for _ in 0..1000 {
            let (status, writes) = (
                self.plane.admin.get(&format!("{CUSTOM}/ours/servergroups/w"))["status"].take(),
                format!("{:?}", self.writes()),
            );
            let waiting =
                self.plane.admin.get("/api/v1/pods?limit=1&fieldSelector=status.phase%3DPending")["items"] != json!([]);
            if !waiting && status["replicas"] == status["readyReplicas"] && writes == last {
                return;
            }
            last = writes;
            sleep(Duration::from_secs(2));
        }
        panic!("the cluster never settled");
    }

    /// How many writes the operator has made, to Servers, to events, and in all but for its lease and its reviews.
    fn writes(&self) -> [usize; 3] {
        let metrics = self.operator.metrics();
        let lines = || {
            metrics.lines().filter(|line| {
                line.starts_with("spawngate_writes_total") && !line.contains("leases") && !line.contains("reviews")
            })
        };
        ["\"servers\"", "\"events\"", ""].map(|part| {
            lines()
                .filter(|line| line.contains(part))
                .map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap())
                .sum()
        })
    }

    fn accepted_starts(&self, table: &mut Table, suffix: &str) {
        let [ours, bare] =
            shuffled(1_000, [&mut || time(1, || _ = self.start("w")), &mut || time(1, || _ = self.create_bare(1))]);
        for (name, rank, target) in [("median", 50, 1.5), ("p99", 99, 2.0)] {
            table.within(
                &format!("an accepted start{suffix}, {name}, against a create"),
                [percentile(ours.clone(), rank), percentile(bare.clone(), rank)],
                target,
            );
        }
        self.settle();
    }

    fn request_to_pod(&self, table: &mut Table) {
        let pods = std::cell::RefCell::new(arrivals(&self.plane, "/api/v1/pods", |event| event["type"] == "ADDED"));
        let until_pod = |make: &dyn Fn() -> String| {
            let began = Instant::now();
            let name = make();
            let took = nanoseconds(pods.borrow_mut().of(&name) - began);
            sleep(Duration::from_millis(60));
            took
        };
        let samples =
            shuffled(100, [&mut || until_pod(&|| self.start("w")), &mut || until_pod(&|| self.create_bare(3))]);
        table.within("request to pod, against three creates", samples.map(|samples| percentile(samples, 50)), 1.3);
        self.settle();
    }

    fn pod_ready_to_server_ready(&self, table: &mut Table) {
        let mut starting = arrivals(&self.plane, &format!("{CUSTOM}/ours/servers"), |event| {
            event["object"]["status"]["phase"] == "Starting"
        });
        let mut held: Vec<_> = (0..100).map(|_| self.start("held")).collect();
        for name in &held {
            starting.of(name);
        }
        self.settle();
        let mut pods = arrivals(&self.plane, &format!("{CORE}/ours/pods"), |event| {
            event["object"]["status"]["containerStatuses"][0]["ready"] == true
        });
        let mut servers = arrivals(&self.plane, &format!("{CUSTOM}/ours/servers"), |event| {
            event["object"]["status"]["phase"] == "Ready"
        });
        let mut ours = || {
            let name = held.pop().unwrap();
            self.plane.admin.ok(
                "PATCH",
                &format!("{CORE}/ours/pods/{name}"),
                &json!({"metadata": {"labels": {"simulator/state": null}}}),
            );
            nanoseconds(servers.of(&name) - pods.of(&name))
        };
        let model = self.create_bare(1);
        let samples = shuffled(100, [&mut ours, &mut || time(1, || self.write_bare_status(&model))]);
        table.within(
            "pod ready to Server Ready, against a status write",
            samples.map(|samples| percentile(samples, 50)),
            2.5,
        );
    }

    fn burst(&self, table: &mut Table) {
        const STARTS: usize = 1_000;
        let until_pods = |make: &(dyn Fn(usize) + Sync)| {
            let created = || {
                let metrics = self.operator.metrics();
                let line = metrics.lines().find(|line| line.contains(r#"resource="pods",outcome="ok""#)).unwrap();
                line.rsplit(' ').next().unwrap().parse::<usize>().unwrap()
            };
            let before = created();
            time(1, || {
                at_once(STARTS, make);
                while created() < before + STARTS {
                    sleep(Duration::from_millis(100));
                }
            })
        };
        let before = self.writes();
        let ours = until_pods(&|_| _ = self.start("w"));
        let after = self.writes();
        let (statuses, events) = (after[0] - before[0] - STARTS, after[1] - before[1]);
        self.settle();
        // The share of `total` writes that falls to one start.
        let share = |total: usize, index: usize| total * (index + 1) / STARTS - total * index / STARTS;
        let replay = |index| {
            let name = self.create_bare(3);
            (0..share(statuses, index)).for_each(|_| self.write_bare_status(&name));
            for _ in 0..share(events, index) {
                self.bare.ok(
                    "POST",
                    &format!("{CORE}/bare/events"),
                    &merged(self.models[3].clone(), json!({"metadata": {"name": self.new_key()}})),
                );
            }
        };
        table.within(
            "1,000 starts until every pod exists, against the same writes",
            [ours, time(1, || at_once(STARTS, replay))],
            1.5,
        );
        self.settle();
    }

    fn idle(&mut self, table: &mut Table) {
        let busy = |operator: &Operator| operator.process.load(Duration::from_secs(20));
        let before = self.writes()[2];
        eprintln!("with a ping every 5 s, 5,000 idle members take {:.1} % of a core", busy(&self.operator));
        table.at_most("5,000 idle members: writes but the lease", count(self.writes()[2] - before), 0.0, "");
        table.at_most("5,000 idle members: peak memory", self.operator.process.peak_memory(), 100.0, " MiB");
        self.replace_operator(&self.plane.admin.url.clone(), "--ping-interval=24h");
        sleep(Duration::from_secs(3));
        table.at_most("5,000 idle members: CPU apart from pings", busy(&self.operator), 1.0, " %");
        self.replace_operator(&self.plane.admin.url.clone(), "");
    }

    fn replace_operator(&mut self, url: &str, flags: &str) {
        self.operator.process.terminate();
        self.operator = Operator::start(&self.plane, url, &format!("{FLAGS} {flags}"));
        self.operator.await_lead();
        self.caller = self.operator.api.with_token(&self.caller.token);
    }

    fn refusals(&mut self, table: &mut Table) {
        let proxy = Proxy::start(&self.plane);
        self.replace_operator(&proxy.url, "--ping-interval=24h");
        let running = self.models[0]["spec"]["key"].clone();
        let ask = |key: &Value| {
            self.caller
                .call("POST", "/v1/start", &json!({"group": "w", "key": key, "options": {"memoryLimit": "99Gi"}}))
                .0
        };
        ask(&running);
        sleep(Duration::from_secs(2));
        proxy.take_calls();
        assert!((0..1_000).all(|_| (ask(&running), ask(&json!("new"))) == (200, 409)));
        table.at_most("API calls for 2,000 refusals and running keys", count(proxy.take_calls().len()), 0.0, "");
    }
}
