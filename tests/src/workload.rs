//! The inputs that both sides of a comparison get.

use crate::generate::Generator;
use crate::objects::{claim, group, merged, network, server, sized};
use serde_json::{Value, json};

const GROUPS: [&str; 4] = ["private-servers", "creative", "skyblock-islands", "modded"];
/// Too many for a branch predictor to learn.
pub const REQUESTS: usize = 20_000;

/// A Network, four groups that differ in what they inherit, and `members` running with `claims` worlds.
pub fn objects(members: usize, claims: usize) -> Vec<Value> {
    let changes = [
        sized(),
        json!({"memberResources": {"max": {"memory": "16Gi", "cpu": "8"}, "nonHeap": "1Gi"}}),
        merged(sized(), json!({"resources": {"limits": {"cpu": "4"}}, "memberResources": {"nonHeap": "750M"}})),
        merged(sized(), json!({"env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xms1G -XX:+UseG1GC"}]})),
    ];
    let groups =
        GROUPS.iter().zip(changes).map(|(name, changes)| group(name, merged(changes, json!({"maxInstances": 20_000}))));
    let mut objects: Vec<_> = groups.collect();
    objects.push(network(json!({"requests": {"cpu": "1", "memory": "2Gi"}, "limits": {"memory": "2Gi"}})));
    let mut generator = Generator::new(1);
    let stamp =
        json!({"spec": {"resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "7Gi"}}, "heap": "5Gi"}});
    for index in 0..members.max(claims) {
        let (name, key) = (generator.pick(&GROUPS), generator.uuid());
        objects.extend((index < members).then(|| merged(server(name, &key, "Ready"), stamp.clone())));
        objects.extend((index < claims).then(|| claim(name, &key)));
    }
    objects
}

/// Starts as a shop sends them, of which about a quarter are refused.
pub fn starts() -> Vec<Value> {
    let mut generator = Generator::new(2);
    let mut start = || {
        let mut options = json!({});
        if generator.percent(85) {
            options["memoryLimit"] = if generator.percent(2) { "8GB".to_owned() } else { generator.memory() }.into();
        }
        for (field, chance, values) in [
            ("memoryRequest", 25, ["1Gi", "1536Mi", "2Gi", "3Gi"]),
            ("heap", 15, ["1Gi", "2Gi", "2500Mi", "3Gi"]),
            ("cpuLimit", 30, ["2", "4", "2500m", "6"]),
            ("cpuRequest", 10, ["250m", "500m", "1", "1.5"]),
        ] {
            if generator.percent(chance) {
                options[field] = generator.pick(&values).into();
            }
        }
        let key = if generator.percent(1) { generator.uuid().to_uppercase() } else { generator.uuid() };
        json!({"op": "start", "group": generator.pick(&GROUPS), "key": key, "options": options})
    };
    (0..REQUESTS).map(|_| start()).collect()
}

/// Amounts of memory and CPU, in every notation.
pub fn quantities() -> Vec<String> {
    let mut generator = Generator::new(3);
    (0..REQUESTS).map(|_| if generator.percent(70) { generator.memory() } else { generator.cpu() }).collect()
}

/// The file that the Go baseline's `bench` takes.
pub fn for_baseline() -> Value {
    let requests: Vec<String> = starts().iter().map(Value::to_string).collect();
    json!({"objects": objects(0, 0), "requests": requests, "quantities": quantities()})
}
