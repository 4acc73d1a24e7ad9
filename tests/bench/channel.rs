//! The agents' channel, beside bare calls to the same API server.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use spawngate_testbed::channel::proto::operator_to_proxy::Message as Order;
use spawngate_testbed::channel::proto::{self, cloud_request, cloud_response, proxy_message, server_message};
use spawngate_testbed::channel::{Said, Stream};
use spawngate_testbed::{Client, ControlPlane, Operator, eventually};
use spawngate_tests::objects::{group, merged, sized};

use crate::rig::{
    CORE, CUSTOM, FLAGS, Model, arrivals, at_once, create, medians, nanoseconds, shuffled, start_plane, until,
};
use crate::table::{Table, count, time};

const SAMPLES: usize = 100;
const AGENTS: usize = 2_000;
const PROXIES: usize = 10;

pub type Proxy = Stream<proto::ProxyMessage>;
type Backend = Stream<proto::ServerMessage>;

struct Bench {
    plane: ControlPlane,
    operator: Operator,
    bare: Client,
}

pub fn measure(table: &mut Table) {
    let plane = start_plane();
    for (name, labels) in [("w", json!({"simulator/players": "1"})), ("held", json!({"simulator/no-agent": "yes"}))] {
        let changes = json!({"image": "ghcr.io/spawnery/paper:1", "maxInstances": 10_000, "podLabels": labels});
        create(&plane, "ours", group(name, merged(sized(), changes)));
    }
    // Our own streams are not renewed.
    let operator = Operator::start(&plane, &plane.admin.url, &format!("{FLAGS} --session-length=1h"));
    operator.await_lead();
    let bench = Bench { bare: plane.admin.with_token(&plane.operator_token), plane, operator };
    bench.start("w", "model");
    bench.await_ready("w", 1);
    let (proxy, server) = (bench.proxy("first"), Model::of(&bench.plane, &format!("{CUSTOM}/ours/servers/w-model")));
    bench.starts(table, &proxy, &server);
    bench.readiness_and_stops(table, &proxy, &server);
    bench.fleet(table, proxy);
}

/// When the next order came that `wanted` takes.
pub fn next(proxy: &Proxy, wanted: impl Fn(&Order) -> bool) -> Instant {
    let mut orders = std::iter::repeat_with(|| proxy.heard.recv_timeout(Duration::from_mins(2)).unwrap());
    orders.find(|(_, order)| order.message.as_ref().is_some_and(&wanted)).unwrap().0
}

/// How long its answer took, and what that is.
pub fn ask(proxy: &Proxy, request: cloud_request::Request) -> (f64, cloud_response::Result) {
    let message = proxy_message::Message::CloudRequest(proto::CloudRequest { id: 1, request: Some(request) });
    let began = Instant::now();
    proxy.sender.send(proto::ProxyMessage { message: Some(message) }).unwrap();
    loop {
        let (at, order) = proxy.heard.recv_timeout(Duration::from_mins(2)).unwrap();
        if let Some(Order::CloudResponse(response)) = order.message {
            return (nanoseconds(at - began), response.result.unwrap());
        }
    }
}

pub fn open<S: Said>(plane: &ControlPlane, operator: &Operator, pod: &Value) -> Stream<S> {
    let operator = operator.api.with_token(&plane.pod_token(pod));
    eventually(|| Stream::open(&operator))
}

/// Makes a proxy's pod from that of the server `model`.
pub fn proxy_pod(plane: &ControlPlane, model: &str, name: &str) -> Value {
    let mut pod = Model::of(plane, &format!("{CORE}/ours/pods/{model}")).0;
    (pod["spec"]["volumes"], pod["spec"]["containers"][0]["volumeMounts"]) = (Value::Null, Value::Null);
    let metadata = json!({"name": name, "labels": {"spawnery.cloud/role": "proxy"}});
    let spec = json!({"serviceAccountName": "spawnery-proxy", "serviceAccount": null});
    create(plane, "ours", merged(pod, json!({"metadata": metadata, "spec": spec, "status": null})))
}

fn say(backend: &Backend, message: server_message::Message) {
    backend.sender.send(proto::ServerMessage { message: Some(message) }).unwrap();
}

fn report(backend: &Backend, players: i32) {
    say(backend, server_message::Message::PlayerCount(proto::PlayerCount { players, ..Default::default() }));
}

impl Bench {
    fn start(&self, group: &str, key: &str) {
        self.operator.api.ok(
            "POST",
            "/v1/start",
            &json!({"group": group, "key": key, "options": {"memoryLimit": "7Gi"}}),
        );
    }

    fn await_ready(&self, group: &str, count: usize) {
        until(|| {
            self.operator.metric(&format!(r#"servers{{namespace="ours",group="{group}",phase="Ready"}}"#)) == count
        });
    }

    fn proxy(&self, name: &str) -> Proxy {
        open(&self.plane, &self.operator, &proxy_pod(&self.plane, "w-model", name))
    }

    fn starts(&self, table: &mut Table, proxy: &Proxy, server: &Model) {
        let mut ours = || {
            let resources = Some(proto::StartResources { memory_limit: "7Gi".into(), ..Default::default() });
            let start =
                proto::StartServerRequest { group: "w".into(), key: format!("{:032x}", fastrand::u128(..)), resources };
            ask(proxy, cloud_request::Request::StartServer(start)).0
        };
        let samples = shuffled(3 * SAMPLES, [&mut ours, &mut || time(1, || _ = server.create(&self.plane))]);
        table.within("a start over gRPC, against a create", medians(samples), 1.5);
        self.await_ready("w", 3 * SAMPLES + 1);
    }

    fn readiness_and_stops(&self, table: &mut Table, proxy: &Proxy, server: &Model) {
        (0..SAMPLES).for_each(|key| self.start("held", &key.to_string()));
        let mut waiting: Vec<(String, Backend)> = (0..SAMPLES)
            .map(|key| {
                let name = format!("held-{key}");
                until(|| {
                    self.plane.admin.get(&format!("{CUSTOM}/ours/servers/{name}"))["status"]["phase"] == "Starting"
                });
                (
                    name.clone(),
                    open(&self.plane, &self.operator, &self.plane.admin.get(&format!("{CORE}/ours/pods/{name}"))),
                )
            })
            .collect();
        sleep(Duration::from_secs(3));
        let (mut ready, bare) = (Vec::new(), server.create(&self.plane) + "/status");
        let mut ours = || {
            let ((name, backend), began) = (waiting.pop().unwrap(), Instant::now());
            say(&backend, server_message::Message::Ready(proto::Ready {}));
            let is_its =
                |order: &Order| matches!(order, Order::RegisterServer(it) if it.server.as_ref().unwrap().name == name);
            let took = nanoseconds(next(proxy, is_its) - began);
            ready.push((name, backend));
            took
        };
        let status = || json!({"status": merged(server.0["status"].clone(), json!({"players": fastrand::u16(..)}))});
        let samples = shuffled(SAMPLES, [&mut ours, &mut || time(1, || _ = self.bare.ok("PATCH", &bare, &status()))]);
        table.within("agent ready to registered on a proxy, against a status write", medians(samples), 3.0);

        let mut pod = Model::of(&self.plane, &format!("{CORE}/ours/pods/held-0"));
        (pod.0["spec"]["volumes"], pod.0["spec"]["containers"][0]["volumeMounts"]) = (Value::Null, Value::Null);
        let mut pods: Vec<_> = (0..SAMPLES).map(|_| pod.create(&self.plane)).collect();
        until(|| self.plane.admin.get(&pods[SAMPLES - 1])["status"]["phase"] == "Running");
        let mut deleted = arrivals(&self.plane, &format!("{CORE}/ours/pods"), |event| {
            event["object"]["metadata"]["deletionTimestamp"].is_string()
        });
        let mut ours = || {
            let (name, backend) = ready.pop().unwrap();
            report(&backend, 1);
            eventually(|| {
                Some(())
                    .filter(|()| {
                        self.plane.admin.get(&format!("{CUSTOM}/ours/servers/{name}"))["status"]["players"] == 1
                    })
                    .ok_or(name.clone())
            });
            self.operator.api.ok("POST", "/v1/stop", &json!({"server": name}));
            next(proxy, |order| matches!(order, Order::DrainPlayers(drain) if drain.from_server == name));
            sleep(Duration::from_millis(30));
            let began = Instant::now();
            report(&backend, 0);
            nanoseconds(deleted.of(&name) - began)
        };
        let samples = shuffled(
            SAMPLES,
            [&mut ours, &mut || time(1, || _ = self.bare.ok("DELETE", &pods.pop().unwrap(), &Value::Null))],
        );
        table.within("an empty report to its pod's deletion, against a delete", medians(samples), 5.0);
    }

    /// Each server has one player, and each proxy a tenth of them.
    fn fleet(&self, table: &mut Table, first: Proxy) {
        at_once(AGENTS - 3 * SAMPLES - 1, |key| self.start("w", &key.to_string()));
        self.await_ready("w", AGENTS);
        let proxies: Vec<_> = (1..PROXIES).map(|index| self.proxy(&format!("proxy-{index}"))).chain([first]).collect();
        let servers = self.operator.api.get("/v1/servers?group=w")["servers"].take();
        for (proxy, servers) in proxies.iter().zip(servers.as_array().unwrap().chunks(AGENTS / PROXIES)) {
            let names = || servers.iter().map(|server| server["name"].as_str().unwrap().to_owned());
            let entry = |server| proto::RosterEntry {
                uuid: format!("{:036x}", fastrand::u128(..)),
                name: "player_name".into(),
                server,
            };
            let reports = [
                proxy_message::Message::PlayerCount(proto::PlayerCount::default()),
                proxy_message::Message::BackendPlayers(proto::BackendPlayers {
                    players: names().map(|name| (name, 1)).collect(),
                }),
                proxy_message::Message::PlayerRoster(proto::PlayerRoster { players: names().map(entry).collect() }),
            ];
            let sender = proxy.sender.clone();
            std::thread::spawn(move || {
                while reports
                    .iter()
                    .all(|report| sender.send(proto::ProxyMessage { message: Some(report.clone()) }).is_ok())
                {
                    sleep(Duration::from_secs(5));
                }
            });
        }
        let writes =
            || self.operator.metric("writes_total") - self.operator.metric(r#"writes_total{resource="leases""#);
        until(|| {
            (writes(), sleep(Duration::from_secs(6)), self.operator.metric("agents"))
                == (writes(), (), AGENTS + PROXIES)
        });

        let before = writes();
        table.at_most(
            "2,000 agents and 10 proxies: CPU",
            self.operator.process.load(Duration::from_mins(1)),
            25.0,
            " %",
        );
        table.at_most("2,000 agents and 10 proxies: writes but the lease", count(writes() - before), 0.0, "");
        table.at_most("2,000 agents and 10 proxies: peak memory", self.operator.process.peak_memory(), 200.0, " MiB");

        let is_picture = |order: &Order| matches!(order, Order::NetworkState(_));
        let encoded = || self.operator.metric(r#"pictures_total{role="proxy"}"#);
        // Just after a periodic picture, so that the next one is not counted.
        proxies.iter().flat_map(|proxy| proxy.heard.try_iter()).for_each(drop);
        for proxy in &proxies {
            _ = next(proxy, is_picture);
        }
        let before = encoded();
        self.plane.admin.ok(
            "PATCH",
            &format!("{CUSTOM}/ours/servergroups/held"),
            &json!({"spec": {"displayName": "Held"}}),
        );
        for proxy in &proxies {
            _ = next(proxy, is_picture);
        }
        table.at_most("encodings of one changed picture for 10 proxies", count(encoded() - before), 1.0, "");
    }
}
