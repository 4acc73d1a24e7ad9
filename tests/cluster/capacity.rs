//! Our count of room against the real scheduler's, over generated clusters.

use serde_json::{Value, json};
use spawngate_testbed::eventually;
use spawngate_tests::cases;
use spawngate_tests::generate::Generator;
use spawngate_tests::objects::merged;

use crate::minigames::{NO_ROOM, Queue, arcade, game, start};
use crate::site::Site;

fn requests(generator: &mut Generator) -> Value {
    json!({"requests": {"cpu": format!("{}m", generator.0.u32(..900)), "memory": format!("{}Mi", generator.0.u32(..900))}})
}

/// A pod of another namespace, with all that the scheduler's formula looks at.
fn tenant(generator: &mut Generator, node: &str, class: &str) -> Value {
    let mut containers = |prefix: &str, least| -> Vec<_> {
        let count = least + generator.0.usize(..3);
        let container = |index| {
            let sidecar = (least == 0 && generator.percent(50)).then_some("Always");
            json!({"name": format!("{prefix}{index}"), "image": "tenant", "resources": requests(generator), "restartPolicy": sidecar})
        };
        (0..count).map(container).collect()
    };
    let spec = json!({"nodeName": node, "initContainers": containers("i", 0), "containers": containers("main", 1)});
    // No less than five containers can ask for together.
    let whole = generator.percent(20).then(|| json!({"requests": {"cpu": "4500m"}}));
    let more = json!({"runtimeClassName": generator.percent(30).then_some(class), "resources": whole});
    json!({"metadata": {"generateName": "tenant-"}, "spec": merged(spec, more)})
}

fn add_nodes(site: &Site<'_>, generator: &mut Generator, cluster: &str) {
    let class = json!({"metadata": {"name": cluster}, "handler": "runc", "overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}}});
    site.plane.admin.ok("POST", "/apis/node.k8s.io/v1/runtimeclasses", &class);
    for name in (0..7).map(|index| format!("{cluster}-{index}")) {
        let extra = generator.percent(40).then(|| {
            json!({"key": "gpu", "value": generator.pick(&["yes", "no"]), "effect": generator.pick(&["NoSchedule", "PreferNoSchedule"])})
        });
        let ready = generator.percent(90);
        // The controller that would taint a node that is not ready does not run here.
        let unready = (!ready).then(|| json!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}));
        let taints: Vec<_> =
            [Some(json!({"key": cluster, "effect": "NoSchedule"})), extra, unready].into_iter().flatten().collect();
        let room = json!({"cpu": generator.0.u32(2..9).to_string(), "memory": format!("{}Gi", generator.0.u32(2..9)), "pods": generator.0.u32(2..8).to_string()});
        let labels = json!({"cluster": cluster, "size": generator.0.u32(..9).to_string(), "zone": generator.pick(&["a", "b", "c"])});
        let status = json!({"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": if ready { "True" } else { "False" }}]});
        let spec = json!({"taints": taints, "unschedulable": generator.percent(10)});
        site.plane.admin.ok(
            "POST",
            "/api/v1/nodes",
            &json!({"metadata": {"name": name, "labels": labels}, "spec": spec, "status": status}),
        );
        for _ in 0..generator.0.u32(..3) {
            site.plane.admin.ok("POST", "/api/v1/namespaces/default/pods", &tenant(generator, &name, cluster));
        }
    }
}

fn scheduling(generator: &mut Generator, cluster: &str) -> Value {
    let mut term = || {
        let (key, operator, values) = generator.pick(&[
            ("zone", "In", &["a", "b"][..]),
            ("zone", "NotIn", &["a"]),
            ("size", "Gt", &["3"]),
            ("size", "Lt", &["6"]),
            ("disk", "DoesNotExist", &[]),
            ("disk", "Exists", &[]),
        ]);
        json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})
    };
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term(), term()]}}});
    let gpu = generator.pick(&[("Exists", ""), ("Equal", "yes"), ("Equal", "maybe")]);
    let tolerations =
        json!([{"key": cluster, "operator": "Exists"}, {"key": "gpu", "operator": gpu.0, "value": gpu.1}]);
    json!({"nodeSelector": {"cluster": cluster}, "tolerations": tolerations, "affinity": affinity})
}

/// Sends a burst, and gives how many were accepted once the scheduler has placed each of them.
fn fill(site: &Site<'_>, queue: &mut Queue, name: &str) -> usize {
    const BURST: usize = 50;
    (0..BURST).for_each(|index| queue.publish(start(name, &format!("q{index}"))));
    let answers: Vec<_> = (0..BURST).map(|_| queue.answer()).collect();
    let answers: Vec<_> = answers
        .into_iter()
        .map(|answer| {
            if answer["code"] == "CLUSTER_UNAVAILABLE" {
                queue.ask(name, answer["queue_id"].as_str().unwrap())
            } else {
                answer
            }
        })
        .collect();
    let (accepted, rejected): (Vec<_>, Vec<_>) = answers.iter().partition(|answer| answer["accepted"] == true);
    assert!(!rejected.is_empty() && rejected.iter().all(|answer| answer["reason"] == NO_ROOM), "{rejected:?}");
    for answer in &accepted {
        site.until_phase(answer["server"].as_str().unwrap(), "Ready");
    }
    accepted.len()
}

#[test]
fn the_scheduler_places_every_start_that_we_accept_and_none_that_we_reject() {
    let (site, _redis, mut queue) = arcade(json!({}), "--capacity-buffer=0 --line-patience=100ms");
    let (mut generator, mut accepted) = (Generator::new(6), 0);
    let clusters: Vec<_> = (0..cases(4, 25)).map(|index| format!("{}-c{index}", site.namespace)).collect();
    let allowed = json!({"allowedNodeSelectorKeys": ["cluster", "zone", "size", "disk"], "allowedTolerationKeys": ([&clusters[..], &["gpu".to_owned()]].concat())});
    site.edit_network(json!({"scheduling": allowed}));
    for cluster in &clusters {
        add_nodes(&site, &mut generator, cluster);
        let scheduling = scheduling(&mut generator, cluster);
        let resources = json!({"requests": {"cpu": format!("{}m", generator.0.u32(300..2500)), "memory": null}, "limits": {"memory": format!("{}Mi", generator.0.u32(300..2500))}});
        site.add_group(cluster, game("", json!({"scheduling": scheduling, "resources": resources})));
        // Each kind has a watch of its own, and the group's may be ahead.
        std::thread::sleep(std::time::Duration::from_secs(1));
        accepted += fill(&site, &mut queue, cluster);

        let container =
            json!({"name": "game", "image": "game", "resources": merged(json!({"requests": {}}), resources)});
        let pod =
            json!({"metadata": {"name": cluster}, "spec": merged(scheduling, json!({"containers": [container]}))});
        site.plane.admin.ok("POST", "/api/v1/namespaces/default/pods", &pod);
        let verdict = eventually(|| {
            let conditions =
                site.plane.admin.get(&format!("/api/v1/namespaces/default/pods/{cluster}"))["status"]["conditions"]
                    .take();
            conditions.get(0).cloned().ok_or(String::new())
        });
        let node = &site.plane.admin.get(&format!("/api/v1/namespaces/default/pods/{cluster}"))["spec"]["nodeName"];
        let described = || site.plane.kubectl(&["describe", "node", node.as_str().unwrap()], "").unwrap();
        assert_eq!(verdict["reason"], "Unschedulable", "{pod}\n{}", described());
    }
    assert!(accepted > 3 * clusters.len(), "{accepted}");
}
