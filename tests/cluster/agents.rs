//! Agents on grpc-java, all in one JVM, and the pods and groups that they need.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_testbed::{Client, checkout, eventually};
use spawngate_tests::built;
use spawngate_tests::objects::merged;

use crate::site::Site;

static INBOXES: LazyLock<Mutex<HashMap<String, mpsc::Sender<Value>>>> = LazyLock::new(Mutex::default);
/// It ends with its input, and so with us.
static JVM: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut jvm = agent_jar().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(jvm.stdout.take().unwrap()).lines().map_while(Result::ok);
    std::thread::spawn(|| {
        for line in lines.map(|line| serde_json::from_str::<Value>(&line).unwrap()) {
            let inbox = INBOXES.lock().unwrap().get(line["agent"].as_str().unwrap_or_default()).cloned();
            inbox.map(|inbox| inbox.send(line));
        }
    });
    Mutex::new(jvm)
});

pub fn agent_jar() -> Command {
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-jar"]).arg(built(checkout("tests/agent/target/agent.jar")));
    java
}

pub struct Agent {
    id: String,
    lines: mpsc::Receiver<Value>,
    /// What has come, and no wait has taken.
    passed_over: RefCell<VecDeque<Value>>,
    requests: Cell<u64>,
}

impl Agent {
    /// `operator` has the token. `how` has `role`, and what else the test agent's `open` takes.
    pub fn open(operator: &Client, how: Value) -> Self {
        let (id, (inbox, lines)) = (format!("{:x}", fastrand::u64(..)), mpsc::channel());
        INBOXES.lock().unwrap().insert(id.clone(), inbox);
        let agent = Self { id, lines, passed_over: RefCell::default(), requests: Cell::new(0) };
        let usual = json!({"endpoint": endpoint(operator), "ca": operator.ca, "token": Some(&operator.token).filter(|token| !token.is_empty()), "auto": true});
        agent.command(json!({"open": merged(usual, how)}));
        agent
    }

    pub fn command(&self, command: Value) {
        writeln!(JVM.lock().unwrap().stdin.as_ref().unwrap(), "{}", merged(command, json!({"agent": self.id})))
            .unwrap();
    }

    pub fn set(&self, changes: Value) {
        self.command(json!({"set": changes}));
    }

    /// The first value at `pointer` that `wanted` takes, in what no earlier wait has taken.
    #[track_caller]
    pub fn until(&self, pointer: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let (mut passed_over, began) = (self.passed_over.borrow_mut(), std::time::Instant::now());
        for index in 0.. {
            if index == passed_over.len() {
                let line = self.lines.recv_timeout(Duration::from_secs(90).saturating_sub(began.elapsed()));
                let line = line.unwrap_or_else(|_| panic!("no {pointer} came, but {}", json!(*passed_over)));
                passed_over.push_back(line);
            }
            if let Some(found) = passed_over[index].pointer(pointer).filter(|found| wanted(found)).cloned() {
                passed_over.remove(index);
                return found;
            }
        }
        unreachable!()
    }

    #[track_caller]
    pub fn next(&self, pointer: &str) -> Value {
        self.until(pointer, |_| true)
    }

    /// Waits for its first stream. It is turned away until the operator has heard of its pod, and that is forgotten.
    #[track_caller]
    fn await_stream(&self) {
        self.next("/opened");
        self.passed_over.borrow_mut().retain(|line| line["closed"].is_null());
    }

    /// All that has come, and no wait has taken.
    pub fn rest(&self) -> Vec<Value> {
        self.passed_over.take().into_iter().chain(self.lines.try_iter()).collect()
    }

    /// The response to one request.
    #[track_caller]
    pub fn ask(&self, verb: &str, request: Value) -> Value {
        // The test agent numbers the requests that it makes by itself from 1.
        let id = (self.requests.replace(self.requests.get() + 1) + 1_000_000).to_string();
        self.command(json!({"send": {"cloudRequest": {"id": id, verb: request}}}));
        self.until("/message/cloudResponse", |response| response["id"] == id)
    }

    /// Returns once the operator has taken that in.
    pub fn subscribe(&self) {
        self.command(json!({"send": {"eventInterest": {"wanted": true}}}));
        self.ask("retire", json!({}));
    }

    /// The server, from the first picture in which it has this value.
    #[track_caller]
    pub fn sees(&self, name: &str, key: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let find = |servers: &Value| {
            servers.as_array().unwrap().iter().find(|it| it["name"] == name && it[key] == value).cloned()
        };
        find(&self.until("/message/networkState/servers", |servers| find(servers).is_some())).unwrap()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        INBOXES.lock().unwrap().remove(&self.id);
        self.command(json!({"close": true}));
    }
}

pub fn endpoint(operator: &Client) -> &str {
    operator.url.trim_start_matches("https://")
}

/// The flag for tests that are not about the agents' rate.
pub const UNHURRIED: &str = "--agent-rate=1000";

/// Changes that give a group Spawnery's image. With `simulated`, the nodes play its agents.
pub fn with_agent(simulated: bool, changes: Value) -> Value {
    let labels = json!({"simulator/no-agent": (!simulated).then_some("yes")});
    merged(json!({"image": "ghcr.io/spawnery/purpur:1"}), merged(json!({"podLabels": labels}), changes))
}

/// Changes that make a group a lobby of `size` servers.
pub fn lobby(size: u32) -> Value {
    let scaling = json!({"minReplicas": size, "maxReplicas": size + 2, "spareSlots": 0});
    json!({"type": "Ephemeral", "scaling": scaling, "maxInstances": null, "storage": null, "memberResources": null})
}

pub fn player(number: u32, server: &str) -> Value {
    json!({"uuid": uuid(number), "name": format!("player{number}"), "server": server})
}

pub fn uuid(number: u32) -> String {
    format!("8597a593-b063-4446-b78e-{number:012x}")
}

impl Site<'_> {
    /// Adds the group `lobby`, and gives its servers' names once they have pods.
    pub fn add_lobby(&self, size: u32, simulated: bool) -> Vec<String> {
        let mut changes = lobby(size);
        changes.as_object_mut().unwrap().extend(with_agent(simulated, json!({})).as_object().unwrap().clone());
        self.add_group("lobby", changes);
        eventually(|| {
            let names: Vec<_> = self.names("pods").into_iter().filter(|name| name.starts_with("lobby-")).collect();
            Some(names).filter(|names| names.len() == size as usize).ok_or(String::new())
        })
    }

    /// A pod as the Deployment in `examples/` makes it, with these changes.
    pub fn add_proxy_pod(&self, name: &str, changes: Value) -> Value {
        let account = json!({"metadata": {"name": "spawnery-proxy"}});
        self.plane.admin.call("POST", &self.path("serviceaccounts", ""), &account);
        let example = checkout("examples/proxy.yaml");
        let objects = self
            .plane
            .kubectl(&["create", "--dry-run=client", "-o", "json", "-f", example.to_str().unwrap()], "")
            .unwrap();
        let mut objects = serde_json::Deserializer::from_str(&objects).into_iter::<Value>().map(Result::unwrap);
        let pod = objects.find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"].take();
        self.create(merged(
            merged(pod, json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}})),
            changes,
        ))
    }

    /// The operator, with the token of this pod.
    pub fn as_pod(&self, name: &str) -> Client {
        let pod = eventually(|| {
            Some(self.get("pods", name)).filter(Value::is_object).ok_or_else(|| self.operator.process.log())
        });
        self.operator.api.with_token(&self.plane.pod_token(&pod))
    }

    /// The agent of a new proxy, once it is connected.
    pub fn proxy_agent(&self, name: &str) -> Agent {
        self.add_proxy_pod(name, json!({}));
        let agent = Agent::open(&self.as_pod(name), json!({"role": "proxy"}));
        agent.await_stream();
        agent
    }

    /// The agent of a server, once that is Ready.
    pub fn server_agent(&self, name: &str) -> Agent {
        let agent = Agent::open(&self.as_pod(name), json!({"role": "server"}));
        agent.await_stream();
        agent.set(json!({"ready": true}));
        self.until_phase(name, "Ready");
        agent
    }

    /// Starts `key` of `w`, and gives its agent.
    pub fn member_agent(&self, key: &str) -> Agent {
        assert_eq!(self.insist("start", key)["ok"], true);
        self.server_agent(&format!("w-{key}"))
    }
}
