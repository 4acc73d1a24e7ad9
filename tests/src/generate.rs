//! Seeded requests: common sizes, the edges of every rule, and mistakes.

use fastrand::Rng;
use serde_json::{Value, json};
use spawngate_core::Field;

use crate::objects::{claim, deleting, group, merged, network, server};

/// Makes requests and their parts. The same seed gives the same ones.
pub struct Generator(pub Rng);

impl Generator {
    /// Starts from `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// One of `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    /// True so many times in a hundred.
    pub fn percent(&mut self, chance: u8) -> bool {
        self.0.u8(..100) < chance
    }

    fn maybe<T: Into<Value>>(&mut self, chance: u8, make: impl FnOnce(&mut Self) -> T) -> Value {
        if self.percent(chance) { make(self).into() } else { Value::Null }
    }

    /// A UUID with its hyphens.
    pub fn uuid(&mut self) -> String {
        [8, 4, 4, 4, 12].map(|length| (0..length).map(|_| self.0.digit(16)).collect::<String>()).join("-")
    }

    /// Any text in or near the grammar of quantities.
    pub fn quantity(&mut self) -> String {
        let digits = |this: &mut Self| {
            let most = this.pick(&[2, 4, 4, 10, 22]);
            let zeros = this.percent(30);
            (0..this.0.usize(..=most))
                .map(|_| if zeros && this.percent(70) { '0' } else { this.0.digit(10) })
                .collect::<String>()
        };
        let mut text = self.pick(&["", "", "", "", "+", "-"]).to_owned() + &digits(self);
        if self.percent(40) {
            text = text + "." + &digits(self);
        }
        if self.percent(20) {
            text = format!("{text}{}{}", self.pick(&["e", "E", "e+", "e-", "E-"]), self.0.u8(..30));
        } else {
            text += self.pick(&["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
        }
        if self.percent(5) {
            text.insert(self.0.usize(..=text.len()), self.pick(&[' ', 'i', 'K', 'B', '.', ',', '-', 'e', '_', '７']));
        }
        text
    }

    /// An amount of memory, mostly between 256Mi and 20Gi, in any notation.
    pub fn memory(&mut self) -> String {
        match self.0.u8(..20) {
            0..8 => format!("{}Gi", self.0.u8(1..=20)),
            8..12 => format!("{}Mi", self.0.u32(1..=80) * 256),
            12 | 13 => format!("{}Mi", self.0.u32(1..20_000)),
            14 => format!("{}G", self.0.u8(1..=20)),
            15 => format!("{}.{}Gi", self.0.u8(..16), self.pick(&[5, 25, 75, 85, 1])),
            16 => format!("{}M", self.0.u32(1..=80) * 250),
            17 => format!("{}e9", self.0.u8(1..=20)),
            _ => ((self.0.i64(1..=16) << 30) + self.pick(&[-1, 0, 1, (1 << 20) - 1, 1 << 20])).to_string(),
        }
    }

    /// An amount of CPU, up to 10 cores.
    pub fn cpu(&mut self) -> String {
        match self.0.u8(..10) {
            0..5 => self.0.u8(1..=10).to_string(),
            5..8 => format!("{}m", self.0.u32(1..=36) * 250 + self.pick(&[0, 0, 0, 1])),
            _ => format!("{}.5{}", self.0.u8(..8), self.pick(&["", "", "m"])),
        }
    }

    /// A start's options, of which about one in twelve is a mistake.
    pub fn options(&mut self) -> Value {
        let mut options = json!({});
        for (field, chance) in Field::ALL.into_iter().zip([25, 70, 15, 25, 25]) {
            let text = match field {
                _ if !self.percent(chance) => continue,
                _ if self.percent(3) => self.quantity(),
                _ if self.percent(5) => {
                    self.pick(&["", "0", "-1Gi", "4g", "4GB", "400m", "1Mi", "1048575", "lots"]).to_owned()
                }
                Field::CpuRequest | Field::CpuLimit => self.cpu(),
                _ => self.memory(),
            };
            options[field.name()] = text.into();
        }
        options
    }

    fn resources(&mut self) -> Value {
        let mut list = |memory: &[&str], cpu: &[&str]| {
            let list = json!({
                "memory": self.maybe(70, |this| if this.percent(10) { this.memory() } else { this.pick(memory).to_owned() }),
                "cpu": self.maybe(40, |this| if this.percent(10) { this.cpu() } else { this.pick(cpu).to_owned() }),
                "ephemeral-storage": self.maybe(10, |this| this.pick(&["1Gi", "5Gi"])),
            });
            merged(json!({}), list)
        };
        json!({"requests": list(&["1Gi", "2048Mi", "3G"], &["500m", "1"]), "limits": list(&["3G", "4Gi", "8Gi"], &["1", "4"])})
    }

    /// A Network and the group `name`.
    pub fn templates(&mut self, name: &str) -> Vec<Value> {
        let member_resources = self.maybe(92, |this| {
            let max = json!({
                "memory": this.pick(&["8Gi", "12G", "16Gi", "16Gi", "32Gi"]),
                "cpu": this.maybe(80, |this| this.pick(&["4000m", "8"])),
                "ephemeral-storage": this.maybe(10, |_| "2Gi"),
            });
            let non_heap = this.maybe(60, |this| this.pick(&["512Mi", "750M", "1Gi", "2Gi", "1.1Gi", "0"]));
            merged(json!({"max": {}}), json!({"max": max, "nonHeap": non_heap}))
        });
        let mut env = Vec::new();
        for variable in ["_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"] {
            if self.percent(8) {
                let flags =
                    self.pick(&["-Xms512m", "-Xms2G -XX:+UseG1GC", "-Xms6g -Xms1g", "'-Xms3000M'", "-Xms2097153k"]);
                env.push(json!({"name": variable, "value": flags}));
            }
        }
        let changes = json!({
            "type": if self.percent(2) { "Ephemeral" } else { "OnDemand" },
            "maxInstances": self.pick(&[0, 1, 2, 200, 200, 200, 200, 200, 200, 200, 200, 200]),
            "resources": self.maybe(65, Self::resources), "memberResources": member_resources, "env": env,
        });
        let mut objects = vec![group(name, changes)];
        if self.percent(98) {
            objects.push(network(self.maybe(80, Self::resources)));
        }
        objects
    }

    /// Servers and claims at, and around, the name of `key`.
    fn fleet(&mut self, name: &str, key: &str) -> Vec<Value> {
        let mut objects = Vec::new();
        for (key, chance) in [(key, 10), ("x", 15), ("y", 15)] {
            if self.percent(chance) {
                let phase =
                    self.pick(&["Pending", "Starting", "Ready", "Draining", "Terminating", "Failed", "Finished"]);
                let stamp = self
                    .maybe(50, |this| json!({"limits": {"memory": this.memory()}, "requests": {"cpu": this.cpu()}}));
                let spec =
                    json!({"resources": stamp, "groupRef": {"name": if self.percent(10) { "other" } else { name }}});
                objects.push(merged(
                    server(name, key, phase),
                    json!({"spec": spec, "status": {"players": self.0.u8(..2)}}),
                ));
            }
        }
        if self.percent(25) {
            let label =
                self.pick(&["spawnery.cloud/managed-by", "spawnery.cloud/group", "spawnery.cloud/key", "a", "b", "c"]);
            objects
                .push(merged(claim(name, key), json!({"metadata": {"labels": {label: self.maybe(50, |_| "other")}}})));
        }
        objects.into_iter().map(|object| if self.percent(15) { deleting(object) } else { object }).collect()
    }

    /// A start, with its objects.
    pub fn start(&mut self) -> Value {
        let name = if self.percent(3) { "a-group-name-of-27-letters0" } else { self.pick(&["private-servers", "w"]) };
        let key = if self.percent(8) {
            self.pick(&["", "a-", "Steve", "a.b", "jörg", "7", "b-c"]).to_owned()
        } else {
            self.uuid()
        };
        let objects = [self.templates(name), self.fleet(name, &key)].concat();
        let name = if self.percent(2) { "private-server" } else { name };
        json!({"op": "start", "objects": objects, "group": name, "key": key, "options": self.options()})
    }

    /// A request with any op.
    pub fn request(&mut self) -> Value {
        let op = self.pick(&["start", "start", "start", "start", "resolve", "bounds", "stop", "delete", "quantity"]);
        if op == "quantity" {
            return json!({"op": op, "input": self.quantity()});
        }
        let start = self.start();
        let server = [&start["group"], &start["key"]].map(|part| part.as_str().unwrap()).join("-");
        merged(start, json!({"op": op, "server": server, "explain": self.percent(30)}))
    }
}
