//! The operator's doors, and the command's transfers.

use std::collections::HashSet;
use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use spawngate_testbed::channel::proto::cloud_request::Request;
use spawngate_testbed::channel::proto::operator_to_proxy::Message as Order;
use spawngate_testbed::channel::proto::{self, cloud_response, connect_request, proxy_message};
use spawngate_tests::features::Inputs;
use spawngate_tests::{configure, spawngate};

use super::Grid;
use super::site::{PAST, Site};
use crate::channel::{Proxy, ask, next, open, proxy_pod};
use crate::command::{run, size_flags};
use crate::minigames::Plugin;
use crate::rig::nanoseconds;
use crate::table::{median, time};

const SAMPLES: usize = 21;
/// So that the work which one call leaves behind is not charged to the next.
const PAUSE: Duration = Duration::from_millis(60);

struct Doors<'a> {
    grid: &'a mut Grid,
    scale: usize,
    site: &'a Site,
    proxy: Proxy,
    plugin: Plugin,
}

pub fn measure(grid: &mut Grid, scale: usize, inputs: &Inputs) {
    let site = Site::start(scale, inputs);
    let servers = site.caller.get("/v1/servers")["servers"].take();
    let names: Vec<_> = servers.as_array().unwrap().iter().map(|server| text(server, "name")).collect();
    let pod = proxy_pod(&site.plane, &names[0], "proxy");
    let plugin = Plugin::new(&site.redis, "minigame");
    let mut doors = Doors { grid, scale, site: &site, proxy: open(&site.plane, &site.operator, &pod), plugin };

    doors.listings(&pod);
    doors.connect(&names);
    let mut used = HashSet::new();
    for kind in ["refusal", "resolve", "bounds", "start", "delete", "stop"] {
        let is_new = |request: &&Value| {
            matches!(kind, "resolve" | "bounds")
                || used.insert([&request["key"], &request["server"]].map(Value::to_string))
        };
        let requests: Vec<_> = inputs.requests[kind].iter().filter(is_new).take(4 * SAMPLES).cloned().collect();
        doors.each(kind, &mut requests.into_iter());
    }
    let history =
        |op, generation: Option<u8>| json!({"op": op, "group": PAST[0], "key": PAST[1], "generation": generation});
    doors.each("restore points", &mut std::iter::repeat(history("restore-points", None)));
    doors.each("restore", &mut [1, 2].map(|number| history("restore", Some(number))).into_iter().cycle());
    let players: Vec<_> = (0..8 * scale).map(|index| format!("8597a593-b063-4446-b78e-{index:012}")).collect();
    let round =
        |queue| json!({"op": "round", "game": "spleef", "queueId": format!("queue-{queue}"), "players": players});
    doors.each("round", &mut (0..).map(round));
    doors.transfers();
}

fn text(value: &Value, key: &str) -> String {
    value[key].as_str().unwrap_or_default().to_owned()
}

impl Doors<'_> {
    fn sample(&mut self, feature: &str, interface: &str, mut call: impl FnMut(&mut Self) -> f64) {
        self.site.settle();
        let took = median(SAMPLES, || (sleep(PAUSE), call(self)).1);
        self.grid.set(feature, interface, self.scale, took);
    }

    fn command(&self, arguments: &[String], accepted: bool) -> f64 {
        run(configure(spawngate().args(arguments), &self.site.plane, &self.site.caller), accepted)
    }

    /// Through each door that takes such a request.
    fn each(&mut self, feature: &str, requests: &mut dyn Iterator<Item = Value>) {
        let (accepted, probe) = (feature != "refusal", requests.next().unwrap());
        self.sample(feature, "HTTP", |doors| {
            let mut request = requests.next().unwrap();
            let path = format!("/v1/{}", request.as_object_mut().unwrap().remove("op").unwrap().as_str().unwrap());
            time(1, || assert_eq!(doors.site.caller.call("POST", &path, &request).1["ok"], accepted, "{request}"))
        });
        if arguments(&probe).is_some() {
            self.sample(feature, "Command, remote", |doors| {
                doors.command(&arguments(&requests.next().unwrap()).unwrap(), accepted)
            });
        }
        if message(&probe).is_some() {
            self.sample(feature, "gRPC", |doors| doors.grpc(message(&requests.next().unwrap()).unwrap(), accepted));
        }
        if feature == "round" {
            self.sample(feature, "Redis", |doors| time(1, || _ = doors.plugin.start(8 * doors.scale)));
        }
    }

    fn grpc(&self, request: Request, accepted: bool) -> f64 {
        let (took, result) = ask(&self.proxy, request);
        assert_eq!(!matches!(result, cloud_response::Result::Error(_)), accepted, "{result:?}");
        took
    }

    /// Each until its whole answer is there. Only the command also reads it.
    fn listings(&mut self, proxy_pod: &Value) {
        for (feature, path, command) in [
            ("list servers", "servers", Some("list")),
            ("list one group", "servers?group=realm1", Some("list --group realm1")),
            ("list worlds", "servers?worlds=true", Some("list --worlds")),
            ("snapshot", "snapshot", None),
            ("full snapshot", "snapshot?full=true", None),
        ] {
            let path = format!("/v1/{path}");
            self.sample(feature, "HTTP", |doors| {
                time(1, || assert!(doors.site.caller.text(&path).starts_with("{\"ok\":true")))
            });
            if let Some(arguments) = command.map(|line| line.split(' ').map(str::to_owned).collect::<Vec<_>>()) {
                self.sample(feature, "Command, remote", |doors| doors.command(&arguments, true));
            }
        }
        let feature = "watch, to its first picture";
        self.sample(feature, "HTTP", |doors| {
            time(1, || assert!(doors.site.caller.lines("/v1/watch").next().is_some()))
        });
        let caller = self.site.operator.api.with_token(&self.site.plane.pod_token(proxy_pod));
        self.sample(feature, "gRPC", |doors| {
            let began = Instant::now();
            doors.proxy = Proxy::open(&caller).unwrap();
            nanoseconds(next(&doors.proxy, |order| matches!(order, Order::NetworkState(_))) - began)
        });
    }

    /// Each server has a player, and the last of them is moved.
    fn connect(&mut self, servers: &[String]) {
        let entry = |(index, server): (usize, &String)| proto::RosterEntry {
            uuid: format!("{index:036}"),
            name: format!("player{index}"),
            server: server.clone(),
        };
        let roster = proto::PlayerRoster { players: servers.iter().enumerate().map(entry).collect() };
        let player_uuid = roster.players.last().unwrap().uuid.clone();
        self.proxy
            .sender
            .send(proto::ProxyMessage { message: Some(proxy_message::Message::PlayerRoster(roster)) })
            .unwrap();
        let request =
            proto::ConnectRequest { player_uuid, target: Some(connect_request::Target::Server(servers[0].clone())) };
        self.sample("connect", "gRPC", |doors| doors.grpc(Request::Connect(request.clone()), true));
    }

    /// Of 50 files of a megabyte for each step of scale, which do not compress.
    fn transfers(&mut self) {
        let (folder, mut bytes) = (tempfile::tempdir().unwrap(), vec![0; 1_000_000]);
        for index in 0..50 * self.scale {
            fastrand::fill(&mut bytes);
            fs::write(folder.path().join(index.to_string()), &bytes).unwrap();
        }
        let mut keys = 0..;
        let import =
            median(3, || self.site.world("import", &format!("large/{}", keys.next().unwrap()), Some(folder.path())));
        let export = median(3, || self.site.world("export", "large/0", Some(tempfile::tempdir().unwrap().path())));
        let verify = median(3, || self.site.world("verify", "large/0", None));
        for (feature, took) in [("world import", import), ("world export", export), ("world verify", verify)] {
            self.grid.set(feature, "Command", self.scale, took);
        }
    }
}

/// The command line for a request, if the command has one.
fn arguments(request: &Value) -> Option<Vec<String>> {
    let ([op, group, key], yes) = (["op", "group", "key"].map(|part| text(request, part)), "--yes".to_owned());
    Some(match &*op.clone() {
        "start" => [op, group, key].into_iter().chain(size_flags(request)).collect(),
        "stop" => vec![op, text(request, "server")],
        "delete" => vec![op, group, key, yes],
        "restore-points" => vec![op, group, key],
        "restore" => vec![op, group, key, request["generation"].to_string()],
        "round" => [op, text(request, "game")]
            .into_iter()
            .chain(serde_json::from_value::<Vec<_>>(request["players"].clone()).unwrap())
            .collect(),
        _ => return None,
    })
}

/// The same as a plugin sends it, if it can.
fn message(request: &Value) -> Option<Request> {
    let [group, key, server] = ["group", "key", "server"].map(|part| text(request, part));
    let [memory_request, memory_limit, cpu_request, cpu_limit, heap] =
        spawngate_core::Field::ALL.map(|field| text(&request["options"], field.name()));
    let resources = Some(proto::StartResources { memory_request, memory_limit, cpu_request, cpu_limit, heap });
    Some(match request["op"].as_str()? {
        "start" => Request::StartServer(proto::StartServerRequest { group, key, resources }),
        "stop" => Request::StopServer(proto::StopServerRequest { server }),
        "delete" => Request::DeleteServer(proto::DeleteServerRequest { group, key }),
        "restore-points" => Request::ListRestorePoints(proto::ListRestorePointsRequest { group, key }),
        "restore" => Request::RestoreWorld(proto::RestoreWorldRequest {
            group,
            key,
            generation: request["generation"].as_i64()?,
        }),
        _ => return None,
    })
}
