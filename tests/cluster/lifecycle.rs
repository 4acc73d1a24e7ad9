//! A member, from its start to each of its ends.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_testbed::eventually;

use crate::assert_mentions;
use crate::site::{Site, uid};

#[test]
fn a_stop_keeps_the_world_and_a_delete_removes_it() {
    let site = Site::new(json!({}), "");
    let server = site.run("k");
    assert_eq!(
        (&server["spec"]["heap"], &server["spec"]["resources"]["limits"]),
        (&json!("5Gi"), &json!({"memory": "7Gi"}))
    );
    let (pod, claim) = (site.get("pods", "w-k"), site.get("claims", "w-k-data"));
    assert_eq!(pod["spec"]["containers"][0]["resources"], server["spec"]["resources"]);
    assert_eq!(server["status"]["address"], format!("{}:25565", pod["status"]["podIP"].as_str().unwrap()));
    assert_eq!(
        (&claim["metadata"]["labels"]["spawnery.cloud/key"], &claim["metadata"]["ownerReferences"]),
        (&json!("k"), &Value::Null)
    );
    assert_eq!(site.ask("start", "k")["alreadyRunning"], true);

    assert_eq!(site.ask("stop", "k")["ok"], true);
    let events = site.events("w-k", "ServerStopped");
    assert_eq!(
        events,
        ["PodCreated", "PodRunning", "ReadyGatePassed", "DeletionRequested", "Drained", "ServerStopped"]
    );
    assert_eq!((site.get("pods", "w-k"), site.ask("stop", "k")["reason"].take()), (Value::Null, json!("NOT_FOUND")));
    site.run("k");
    assert_eq!(uid(&site.get("claims", "w-k-data")), uid(&claim));
    assert_eq!(site.get("pods", "w-k")["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"], "w-k-data");

    assert_eq!(site.ask("delete", "k"), json!({"ok": true, "name": "w-k", "server": true, "world": true}));
    site.until_gone("claims", "w-k-data");
    site.run("k");
    assert_ne!(uid(&site.get("claims", "w-k-data")), uid(&claim));
}

#[test]
fn a_drain_waits_for_the_players_or_for_its_timeout() {
    let site = Site::new(json!({"podLabels": {"simulator/players": "2"}, "maxInstances": 1}), "");
    site.run("k");
    site.until("servers", "w-k", "/status/players", 2);
    site.until("servergroups", "w", "/status/freeSlots", 8);
    site.until("networks", "production", "/status/onlinePlayers", 2);
    site.ask("stop", "k");
    assert!(site.until_phase("w-k", "Draining")["status"]["address"].is_string());
    sleep(Duration::from_secs(1));
    assert_eq!(
        [site.ask("start", "k")["code"].take(), site.ask("start", "other")["code"].take()],
        ["MEMBER_STOPPING", "WAITING_FOR_SLOT"]
    );
    assert_eq!(site.get("pods", "w-k")["metadata"]["deletionTimestamp"], Value::Null);
    site.steer("w-k", "players", "0");
    site.events("w-k", "Drained");

    site.edit_group("w", json!({"drain": {"timeoutSeconds": 1}, "podLabels": {"simulator/players": "hidden"}}));
    site.run("other");
    site.ask("stop", "other");
    site.events("w-other", "DrainTimeout");
    site.until_gone("servers", "w-other");
}

#[test]
fn the_games_exit_decides_between_finished_and_failed() {
    let site = Site::new(json!({"maxInstances": 3}), "");
    for key in ["done", "first", "second"] {
        site.run(key);
    }
    site.steer("w-done", "state", "exit-0");
    site.events("w-done", "GameExited");
    site.until_gone("servers", "w-done");

    site.steer("w-first", "state", "exit-1");
    assert_mentions(&site.until_phase("w-first", "Failed")["status"]["conditions"], "exit code 1");
    site.steer("w-second", "state", "exit-137");
    let failed = site.until_phase("w-second", "Failed");
    site.until_gone("servers", "w-first");
    assert_eq!(site.names("pods"), ["w-second"], "the newer failure's pod stays, for its logs");
    assert_eq!(site.names("claims").len(), 3);

    let old_pod = site.get("pods", "w-second");
    assert_eq!(site.ask("start", "second")["alreadyRunning"], false, "the very first try replaces it");
    assert_ne!(uid(&site.until_phase("w-second", "Ready")), uid(&failed));
    assert_ne!(uid(&site.get("pods", "w-second")), uid(&old_pod));
}

#[test]
fn a_member_that_misses_the_deadline_fails_and_lets_go_of_its_world() {
    let site = Site::new(
        json!({"failedRetentionSeconds": 3, "podLabels": {"simulator/players": "silent"}}),
        "--startup-deadline=3s",
    );
    site.ask("start", "k");
    site.events("w-k", "StartupTimeout");
    site.until_gone("pods", "w-k");
    assert!(
        !site.events("w-k", "RetentionOver").contains(&"ReadyGatePassed".to_owned()),
        "a ready pod that answers no ping is not Ready"
    );
    site.until_gone("servers", "w-k");
    assert_eq!(site.names("claims"), ["w-k-data"]);
}

#[test]
fn a_failed_member_keeps_its_pod_while_players_are_on_it() {
    let site = Site::new(json!({"podLabels": {"simulator/players": "1"}}), "");
    site.run("k");
    for phase in ["Starting", "Starting", "Failed"] {
        site.steer("w-k", "state", Value::Null);
        site.until_phase("w-k", "Ready");
        site.steer("w-k", "state", "unready");
        assert_eq!(site.until_phase("w-k", phase)["status"]["address"], Value::Null);
    }
    site.until_reason("w-k", "Flapping");
    sleep(Duration::from_secs(1));
    assert_eq!(
        (site.ask("start", "k")["code"].take(), site.names("pods")),
        (json!("MEMBER_STOPPING"), vec!["w-k".to_owned()])
    );
    site.steer("w-k", "players", "0");
    site.until_gone("pods", "w-k");
    site.until_phase("w-k", "Failed");
}

#[test]
fn unschedulable_means_no_room_under_both_binding_modes() {
    let site = Site::new(json!({"storage": {"storageClassName": "never"}}), "");
    site.ask("start", "unbound");
    site.until("pods", "w-unbound", "/status/conditions/0/reason", "Unschedulable");
    assert_eq!(site.until_reason("w-unbound", "ClaimBinding")["status"]["unschedulableSince"], Value::Null);

    for class in ["standard", "late"] {
        let huge = json!({"storage": {"storageClassName": class}, "resources": {"requests": {"memory": "1Ei"}, "limits": null}, "memberResources": null});
        site.add_group(class, huge);
        site.operator.api.ok("POST", "/v1/start", &json!({"group": class, "key": "k"}));
        let name = format!("{class}-k");
        let status = site.until_reason(&name, "PodUnschedulable")["status"].take();
        assert!(status["unschedulableSince"].is_string() && status["node"].is_null(), "{status}");
        assert_mentions(&status["conditions"], "Insufficient memory");
        eventually(|| {
            let listed = site.operator.api.get(&format!("/v1/servers?group={class}"))["servers"][0].take();
            if listed["unschedulableSince"] == status["unschedulableSince"] { Ok(()) } else { Err(listed.to_string()) }
        });
        assert_mentions(site.until_condition(class, "Progressing", "True"), "1 starting");
        site.operator.api.ok("POST", "/v1/stop", &json!({"server": name}));
        assert_eq!(
            site.events(&name, "ServerStopped"),
            ["PodCreated", "PodUnschedulable", "DeletionRequested", "ServerStopped"]
        );
    }
    site.edit_group("late", json!({"resources": null}));
    site.operator.api.ok("POST", "/v1/start", &json!({"group": "late", "key": "k"}));
    site.until_phase("late-k", "Ready");
}

#[test]
fn a_member_on_a_leaving_node_goes_and_nothing_brings_it_back() {
    let site = Site::new(json!({}), "--drain-taints=leaving");
    let allowed = json!({"allowedNodeSelectorKeys": ["pool"], "allowedTolerationKeys": ["reserved"]});
    site.edit_network(json!({"scheduling": allowed}));
    let reserved = json!({"key": "reserved", "effect": "NoSchedule"});
    for (node, leave) in [
        ("cordoned", json!({"unschedulable": true})),
        ("tainted", json!({"taints": [reserved, {"key": "leaving", "effect": "NoSchedule"}]})),
    ] {
        site.plane.add_node(node, &json!({"taints": [reserved]}));
        let scheduling =
            json!({"nodeSelector": {"pool": node}, "tolerations": [{"key": "reserved", "operator": "Exists"}]});
        site.edit_group("w", json!({"scheduling": scheduling, "podLabels": {"simulator/players": "1"}}));
        assert_eq!(site.run(node)["status"]["node"], node);
        site.plane.admin.ok("PATCH", &format!("/api/v1/nodes/{node}"), &json!({"spec": leave}));
        let name = format!("w-{node}");
        site.until_phase(&name, "Draining");
        site.until_condition("w", "NodeDraining", "True");
        site.steer(&name, "players", "0");
        assert_mentions(site.events(&name, "ServerStopped").join(" "), "NodeDraining");
    }
    assert_eq!((site.names("servers").len(), site.names("claims").len()), (0, 2));
}

#[test]
fn a_member_whose_pod_is_deleted_ends() {
    let site = Site::new(json!({}), "");
    site.run("k");
    site.remove("pods", "w-k");
    assert_mentions(site.events("w-k", "ServerStopped").join(" "), "PodLost");
    assert_eq!((site.names("servers").len(), site.names("pods").len()), (0, 0));
}

#[test]
fn only_a_member_that_is_seen_empty_all_along_is_idle() {
    let site = Site::new(json!({"podLabels": {"simulator/players": "1"}}), "");
    for key in ["left", "hidden", "rejoined"] {
        site.run(key);
    }
    site.steer("w-hidden", "players", "hidden");
    for name in ["w-left", "w-rejoined"] {
        site.steer(name, "players", "0");
        site.until("servers", name, "/status/players", 0);
    }
    site.steer("w-rejoined", "players", "1");
    site.until("servers", "w-rejoined", "/status/players", 1);
    sleep(Duration::from_secs(2));
    assert_eq!(site.names("servers").len(), 3, "without a timeout, an empty member runs on");
    site.edit_group("w", json!({"idleTimeoutSeconds": 2}));
    site.events("w-left", "Idle");
    sleep(Duration::from_secs(3));
    assert_eq!(site.names("servers"), ["w-hidden", "w-rejoined"]);
    assert_eq!(site.until_phase("w-hidden", "Ready")["status"]["players"], Value::Null);
}
