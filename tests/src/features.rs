//! A network, and requests of every kind on it, for timing each feature through each interface.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spawngate_core::Snapshot;

use crate::checkout;
use crate::generate::Generator;
use crate::objects::{claim, group, merged, network, server};

/// A usual network, and ten times that.
pub const SCALES: [usize; 2] = [1, 10];
/// The kinds of request. A `refusal` is a start that is refused, and all others are accepted.
pub const KINDS: [&str; 7] = ["start", "refusal", "resolve", "bounds", "stop", "delete", "quantity"];
const REQUESTS: usize = 1_000;

/// What every interface is given, at one scale.
pub struct Inputs {
    /// A Network, and for each step of scale 10 groups, 200 members and 2,000 worlds.
    pub objects: Vec<Value>,
    /// As many groups, in YAML.
    pub manifests: String,
    /// By kind, without `objects`.
    pub requests: BTreeMap<&'static str, Vec<Value>>,
}

impl Inputs {
    /// The same scale gives the same inputs.
    pub fn new(scale: usize) -> Self {
        let mut generator = Generator::new(100 + scale as u64);
        let groups: Vec<_> = (0..10 * scale).map(|index| format!("realm{index}")).collect();
        let mut objects = vec![network(json!({"requests": {"memory": "1536Mi"}, "limits": {"memory": "3G"}}))];
        for name in &groups {
            let max = json!({"memory": generator.pick(&["12G", "24Gi"]), "cpu": generator.pick(&["6", "7500m"])});
            let sizes = json!({"max": max, "nonHeap": generator.pick(&["600Mi", "1.25Gi"])});
            objects.push(group(name, json!({"memberResources": sizes, "maxInstances": 5_000})));
        }
        let worlds: Vec<_> =
            (0..2_000 * scale).map(|index| (&groups[index % groups.len()], generator.uuid())).collect();
        let members = &worlds[..200 * scale];
        objects.extend(members.iter().map(|(group, key)| server(group, key, "Ready")));
        objects.extend(worlds.iter().map(|(group, key)| claim(group, key)));

        let snapshot = Snapshot::from_json(json!(objects).to_string().as_bytes()).unwrap();
        let mut request = |kind: &str| {
            let among = if kind == "stop" { members } else { &worlds[members.len()..] };
            let (group, key) = &among[generator.0.usize(..among.len())];
            let (place, sized) = (json!({"op": kind, "group": group}), json!({"options": generator.options()}));
            match kind {
                "start" | "refusal" => merged(merged(place, sized), json!({"op": "start", "key": key})),
                "resolve" | "bounds" => merged(place, sized),
                "stop" => json!({"op": kind, "server": format!("{group}-{key}")}),
                "delete" => merged(place, json!({"key": key})),
                _ => json!({"op": kind, "input": generator.memory()}),
            }
        };
        let requests = KINDS.map(|kind| {
            let is_of_kind = |request: &Value| {
                let mut answer = Vec::new();
                spawngate_core::eval(Some(&snapshot), request.to_string().as_bytes(), &mut answer);
                is_expected(kind, &answer)
            };
            (kind, std::iter::repeat_with(|| request(kind)).filter(is_of_kind).take(REQUESTS).collect())
        });

        let example = |name| std::fs::read_to_string(checkout(&format!("examples/{name}.yaml"))).unwrap();
        let documents = groups.iter().map(|name| example("private-servers").replace("private-servers", name));
        let manifests = [example("network")].into_iter().chain(documents).collect::<Vec<_>>().join("---\n");
        Self { objects, manifests, requests: requests.into() }
    }

    /// As the benchmarks in other languages read them.
    pub fn to_json(&self) -> Value {
        json!({"objects": json!(self.objects).to_string(), "manifests": self.manifests, "requests": self.requests})
    }
}

/// Whether this is the answer that a request of `kind` must get.
pub fn is_expected(kind: &str, answer: &[u8]) -> bool {
    answer.starts_with(b"{\"ok\":true") != (kind == "refusal")
}
