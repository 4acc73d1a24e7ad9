//! What an edit of a group does, and what its status says.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_testbed::eventually;
use spawngate_tests::objects::{merged, network};

use crate::assert_mentions;
use crate::site::{Site, uid};

#[test]
fn nothing_rolls_and_a_closed_or_deleted_group_keeps_its_worlds() {
    let site = Site::new(json!({}), "");
    let (before, pod) = (site.run("k"), site.get("pods", "w-k"));
    assert_eq!(pod["metadata"]["labels"]["spawnery.cloud/pod-hash"], before["spec"]["podHash"]);
    site.edit_group("w", json!({"image": "example/paper:2", "maxInstances": 0}));
    assert_eq!(
        (site.ask("start", "other")["code"].take(), site.ask("start", "k")["alreadyRunning"].take()),
        (json!("GROUP_FULL"), json!(true))
    );
    site.until_condition("w", "Progressing", "False");
    assert_eq!(site.get("pods", "w-k"), pod);

    site.edit_group("w", json!({"maxInstances": 1}));
    site.ask("stop", "k");
    assert_ne!(site.run("k")["spec"]["podHash"], before["spec"]["podHash"]);
    assert_eq!(site.get("pods", "w-k")["spec"]["containers"][0]["image"], "example/paper:2");

    site.remove("servergroups", "w");
    site.until_gone("servers", "w-k");
    assert_eq!(
        (site.names("pods").len(), site.get("claims", "w-k-data")["metadata"]["deletionTimestamp"].take()),
        (0, Value::Null)
    );
}

#[test]
fn failures_show_in_the_conditions_and_never_delay_a_start() {
    let site = Site::new(json!({"podLabels": {"simulator/state": "exit-1"}}), "");
    let fail = |round: u32| {
        assert_eq!(site.ask("start", "k")["alreadyRunning"], false);
        site.until("servergroups", "w", "/status/consecutiveFailures", round);
    };
    fail(1);
    site.until_condition("w", "BackingOff", "True");
    site.until_condition("w", "Degraded", "False");
    (2..=6).for_each(fail);
    assert_eq!(site.until_condition("w", "Degraded", "True")["reason"], "CrashLoopBackoff");
    site.patch("servergroups", "w", json!({"metadata": {"annotations": {"spawnery.cloud/retry": "1"}}}));
    site.until_condition("w", "Degraded", "False");

    site.edit_group("w", json!({"podLabels": null}));
    site.run("k");
    site.steer("w-k", "state", "exit-1");
    site.until_condition("w", "BackingOff", "True");
    site.run("healthy");
    site.until("servergroups", "w", "/status/consecutiveFailures", 0);
}

#[test]
fn a_claim_grows_and_never_shrinks() {
    let site = Site::new(json!({}), "");
    site.add_group("fixed", json!({"storage": {"storageClassName": "fixed"}}));
    site.operator.api.ok("POST", "/v1/start", &json!({"group": "fixed", "key": "k"}));
    site.run("k");
    site.until_phase("fixed-k", "Ready");
    for group in ["w", "fixed"] {
        site.edit_group(group, json!({"storage": {"size": "5Gi"}}));
    }
    site.until("claims", "w-k-data", "/status/capacity/storage", "5Gi");
    assert_mentions(site.until_condition("fixed", "StorageResize", "True"), "resize");
    site.edit_group("w", json!({"storage": {"size": "1Gi"}}));
    sleep(Duration::from_secs(1));
    site.proxy.take_calls();
    sleep(Duration::from_secs(2));
    assert_eq!(site.proxy.take_calls(), [""; 0], "neither is tried again, and idle members cost no call");
    assert_eq!(site.operator.api.get("/v1/servers?worlds=true&group=w")["worlds"][0]["size"], "5Gi");
}

#[test]
fn a_group_that_asks_for_what_its_network_forbids_gets_no_pod() {
    let site = Site::new(json!({}), "");
    let term = |key| json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "Exists"}]}]}}});
    let near = json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "pool", "namespaces": ["bank"]}]}});
    for (scheduling, why) in [
        (json!({"tolerations": [{"operator": "Exists"}]}), "allowedTolerationKeys"),
        (json!({"affinity": near}), "allowedAffinityNamespaces"),
        (json!({"affinity": term("pool")}), "allowedNodeSelectorKeys"),
    ] {
        site.edit_group("w", json!({"scheduling": null}));
        site.edit_group("w", json!({"scheduling": scheduling}));
        assert_mentions(site.until_condition("w", "Accepted", "False"), why);
    }
    site.ask("start", "k");
    assert_mentions(&site.until_reason("w-k", "GroupNotAccepted")["status"], "allowedNodeSelectorKeys");
    assert_eq!(site.names("pods").len(), 0);
    site.edit_network(json!({"scheduling": {"allowedNodeSelectorKeys": ["pool"]}}));
    site.until_phase("w-k", "Ready");

    site.add_group(
        "thief",
        json!({"mounts": [{"name": "loot", "mountPath": "/loot", "persistentVolumeClaim": {"claimName": "w-k-data"}}]}),
    );
    assert_mentions(site.until_condition("thief", "Accepted", "False"), "is a world");
    site.create(merged(network(Value::Null), json!({"metadata": {"name": "staging"}})));
    site.until("networks", "staging", "/status/conditions/0/reason", "DuplicateNetwork");
}

#[test]
fn an_ephemeral_group_follows_its_players_and_its_spec() {
    let site = Site::new(json!({}), "");
    let scaling = json!({"minReplicas": 1, "maxReplicas": 3, "spareSlots": 5, "scaleDownStabilizationSeconds": 1});
    site.add_group("lobby", json!({"type": "Ephemeral", "scaling": scaling, "maxInstances": null, "storage": null, "memberResources": null}));
    let settled = |count: u32| {
        site.until("servergroups", "lobby", "/status/readyReplicas", count);
        eventually(|| Some(site.names("servers")).filter(|names| names.len() == count as usize).ok_or(String::new()))
    };
    let first = settled(1).remove(0);
    assert_eq!(site.operator.api.call("POST", "/v1/stop", &json!({"server": first})).1["code"], "NOT_A_MEMBER");
    site.steer(&first, "players", "6");
    settled(2);
    site.steer(&first, "players", "1");
    assert_eq!(settled(1), [&*first], "the empty one goes");

    let occupied = uid(&site.get("pods", &first));
    site.edit_group("lobby", json!({"image": "example/paper:2"}));
    site.until_phase(&first, "Retiring");
    sleep(Duration::from_secs(2));
    assert_eq!(uid(&site.get("pods", &first)), occupied, "nobody is thrown out");
    assert_eq!(site.names("servers").len(), 2, "its successor came first");
    site.steer(&first, "players", "0");
    let successor = settled(1).remove(0);
    assert_eq!(site.get("pods", &successor)["spec"]["containers"][0]["image"], "example/paper:2");
    assert_eq!(site.names("claims").len(), 0);
}
