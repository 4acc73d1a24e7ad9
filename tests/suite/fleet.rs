//! Starts, stops and deletes against Servers and claims.

use serde_json::{Value, json};
use spawngate_core::{Options, Snapshot};
use spawngate_tests::eval;
use spawngate_tests::objects::{claim, deleting, group, merged, server};

use crate::{assert_mentions, start, templates, verdict, warnings};

fn ask(op: &str, changes: Value, fleet: &[Value]) -> Value {
    let objects = [&templates(changes), fleet].concat();
    eval(&json!({"op": op, "objects": objects, "group": "w", "key": "b-c", "server": "w-b-c"}))
}

fn own(phase: &str) -> Value {
    server("w", "b-c", phase)
}

fn labelled(label: &str, value: Value) -> Value {
    merged(claim("w", "b-c"), json!({"metadata": {"labels": {format!("spawnery.cloud/{label}"): value}}}))
}

#[test]
fn each_state_of_a_name_has_its_answer_to_start_stop_and_delete() {
    let with_players = merged(own("Failed"), json!({"status": {"players": 1}}));
    let keyless = merged(own("Ready"), json!({"spec": {"groupRef": {"name": "w-b"}, "key": null}}));
    let broken = merged(own("Ready"), json!({"spec": {"heap": "lots"}}));
    let (gone, foreign, unreadable) = ("SERVER_NOT_FOUND", "FOREIGN_CLAIM", "UNREADABLE_OBJECT");
    for (fleet, expected) in [
        (vec![], ["ok", gone, "WORLD_NOT_FOUND"]),
        (vec![own("Pending")], ["ok", "ok", "ok"]),
        (vec![own("Failed"), claim("w", "b-c")], ["ok", "ok", "ok"]),
        (vec![own("Draining")], ["MEMBER_STOPPING", "ok", "ok"]),
        (vec![own("Terminating")], ["MEMBER_STOPPING", "ok", "ok"]),
        (vec![deleting(own("Ready"))], ["MEMBER_STOPPING", "ok", "ok"]),
        (vec![deleting(own("Finished"))], ["MEMBER_STOPPING", "ok", "ok"]),
        (vec![with_players], ["MEMBER_STOPPING", "ok", "ok"]),
        (vec![server("w-b", "c", "Failed")], ["NAME_TAKEN", "ok", "WORLD_NOT_FOUND"]),
        (vec![keyless], ["NAME_TAKEN", "NOT_A_MEMBER", "WORLD_NOT_FOUND"]),
        (vec![claim("w-b", "c")], [foreign, gone, foreign]),
        (vec![deleting(claim("w-b", "c"))], [foreign, gone, foreign]),
        (vec![own("Ready"), claim("w-b", "c")], ["ok", "ok", foreign]),
        (vec![labelled("managed-by", json!("helm"))], [foreign, gone, foreign]),
        (vec![labelled("group", json!("x"))], [foreign, gone, foreign]),
        (vec![labelled("key", json!("b"))], [foreign, gone, foreign]),
        (vec![labelled("key", Value::Null)], ["ok", gone, "CLAIM_WITHOUT_KEY"]),
        (vec![deleting(claim("w", "b-c"))], ["WORLD_BEING_DELETED", gone, "ok"]),
        (vec![broken], [unreadable, unreadable, unreadable]),
        (vec![claim("w", "b-c"), claim("w-b", "c")], [unreadable, gone, unreadable]),
        (vec![own("Failed"), own("Ready")], [unreadable, unreadable, unreadable]),
        (vec![claim("w", "b-c"), claim("w", "b-c")], ["ok", gone, "ok"]),
    ] {
        let answers = ["start", "stop", "delete"].map(|op| ask(op, json!({}), &fleet));
        assert_eq!(answers.each_ref().map(verdict), expected, "{}", json!(fleet));
    }
}

#[test]
fn a_delete_says_what_goes_and_never_takes_another_groups_server() {
    let answer = ask("delete", json!({}), &[server("w-b", "c", "Ready"), claim("w", "b-c")]);
    assert_eq!(answer, json!({"ok": true, "name": "w-b-c", "server": false, "world": true}));
}

#[test]
fn the_ceiling_counts_the_live_and_the_leaving() {
    let broken = merged(server("w", "z", "Failed"), json!({"status": {"players": "some"}}));
    for (max, fleet, expected) in [
        (0, vec![], "GROUP_FULL"),
        (0, vec![own("Ready")], "ok"),
        (0, vec![server("w", "x", "Draining")], "GROUP_FULL"),
        (1, vec![merged(server("w", "x", ""), json!({"status": null}))], "GROUP_FULL"),
        (1, vec![broken], "GROUP_FULL"),
        (1, vec![server("w", "x", "Ready"), server("w", "y", "Draining")], "GROUP_FULL"),
        (2, vec![server("w", "x", "Ready"), server("w", "y", "Draining")], "WAITING_FOR_SLOT"),
        (2, vec![server("w", "x", "Ready"), server("w", "x", "Ready")], "ok"),
        (1, vec![deleting(server("w", "x", "Failed")), server("other", "y", "Ready")], "ok"),
    ] {
        assert_eq!(verdict(&ask("start", json!({"maxInstances": max}), &fleet)), expected, "{max} {}", json!(fleet));
    }
}

#[test]
fn the_first_rule_that_applies_answers() {
    let mut request = json!({
        "op": "start", "group": "x", "key": "K", "options": {"heap": "lots"},
        "objects": [templates(json!({"type": "Ephemeral", "maxInstances": 0}))[1], deleting(claim("w", "k")), server("w", "k", "Draining")],
    });
    let network = templates(json!({})).swap_remove(0);
    for (expected, place, mended) in [
        ("KEY_NOT_A_LABEL", "/key", json!("k")),
        ("GROUP_NOT_FOUND", "/group", json!("w")),
        ("NOT_ON_DEMAND", "/objects/0/spec/type", json!("OnDemand")),
        ("MEMBER_STOPPING", "/objects/2/spec/groupRef/name", json!("other")),
        ("NAME_TAKEN", "/objects/2", json!({})),
        ("WORLD_BEING_DELETED", "/objects/1", json!({})),
        ("NETWORK_MISSING", "/objects/1", network),
        ("NOT_A_QUANTITY", "/options/heap", json!("")),
        ("GROUP_FULL", "/objects/0/spec/maxInstances", json!(1)),
    ] {
        assert_eq!(verdict(&eval(&request)), expected);
        *request.pointer_mut(place).unwrap() = mended;
    }
    assert_eq!(eval(&request)["name"], "w-k");
}

#[test]
fn a_group_that_does_not_stamp_needs_no_network() {
    assert_eq!(
        start(&[group("w", json!({}))], &json!({})),
        json!({"ok": true, "name": "w-k", "alreadyRunning": false, "warnings": []})
    );
}

#[test]
fn a_running_key_keeps_its_values_and_warns_of_others() {
    let running = merged(
        server("w", "k", "Ready"),
        json!({"spec": {"resources": {"limits": {"memory": "20480Mi"}}, "heap": "18Gi"}}),
    );
    let objects = [templates(json!({})), vec![running]].concat();
    for (options, count) in
        [(json!({}), 0), (json!({"memoryLimit": "21474836480"}), 0), (json!({"heap": "lots", "cpuLimit": "1"}), 2)]
    {
        let answer = start(&objects, &options);
        assert_eq!(
            (&answer["alreadyRunning"], &answer["resources"]),
            (&json!(true), &json!({"memoryLimit": "20Gi", "heap": "18Gi"}))
        );
        assert_eq!(warnings(&answer), vec!["RUNS_WITH_OTHER_VALUES"; count]);
    }
}

#[test]
fn a_key_is_mended_only_where_no_other_players_could_result() {
    let uuid = "0b5c1c82-4c7f-4a6e-9d1b-2c1f2b9d5e10";
    let long = "g".repeat(27);
    let ask = |op, group: &str, key: &str| {
        eval(&json!({"op": op, "objects": templates(json!({})), "group": group, "key": key}))
    };
    for (group, key, code, meant) in [
        ("w", &*uuid.to_uppercase(), "KEY_NOT_A_LABEL", json!(uuid)),
        ("w", "Dark_Steve ", "KEY_NOT_A_LABEL", json!("dark-steve")),
        ("w", "_steve", "KEY_NOT_A_LABEL", Value::Null),
        ("w", &"k".repeat(62), "NAME_TOO_LONG", Value::Null),
        ("w", &"k".repeat(61), "ok", Value::Null),
        (&long, uuid, "NAME_TOO_LONG", json!(uuid.replace('-', ""))),
        ("W", "k", "GROUP_NOT_FOUND", json!("w")),
    ] {
        let answer = ask("start", group, key);
        assert_eq!((verdict(&answer), &answer["suggestion"]), (code, &meant), "{key}");
        assert_eq!(ask("delete", group, key)["suggestion"], Value::Null);
    }
}

#[test]
fn namespaces_stay_apart_and_an_object_without_one_is_in_the_groups() {
    let moved = |object: Value, namespace: Value| merged(object, json!({"metadata": {"namespace": namespace}}));
    let all_moved = |namespace: Value| {
        templates(json!({})).into_iter().map(|object| moved(object, namespace.clone())).collect::<Vec<_>>()
    };
    let ask = |objects: &[Value], namespace: Value| {
        verdict(&eval(&json!({"op": "start", "objects": objects, "group": "w", "key": "k", "namespace": namespace})))
            .to_owned()
    };
    let two =
        [all_moved(json!("a")), all_moved(json!("b")), vec![moved(server("w", "k", "Draining"), json!("a"))]].concat();
    assert_eq!(
        [Value::Null, json!("a"), json!("b"), json!("c")].map(|namespace| ask(&two, namespace)),
        ["NAMESPACE_REQUIRED", "MEMBER_STOPPING", "ok", "GROUP_NOT_FOUND"]
    );

    let full = [
        templates(json!({"maxInstances": 2})),
        vec![server("w", "x", "Ready"), moved(server("w", "y", "Ready"), Value::Null)],
    ]
    .concat();
    assert_eq!(ask(&full, Value::Null), "GROUP_FULL");
    let loose = [all_moved(Value::Null), vec![moved(server("w", "k", "Draining"), json!("a"))]].concat();
    assert_eq!(
        [Value::Null, json!("a"), json!("b")].map(|namespace| ask(&loose, namespace)),
        ["MEMBER_STOPPING", "MEMBER_STOPPING", "ok"]
    );

    let twice = [moved(server("w", "k", "Ready"), json!("a")), server("w", "k", "Ready")];
    let stop =
        |namespace: Value| eval(&json!({"op": "stop", "objects": twice, "server": "w-k", "namespace": namespace}));
    assert_eq!([verdict(&stop(Value::Null)), verdict(&stop(json!("a")))], ["NAMESPACE_REQUIRED", "ok"]);
}

#[test]
fn one_broken_object_leaves_the_others_usable() {
    for (changes, complaint) in [
        (json!({"maxInstances": "ten"}), "spec.maxInstances must be a whole number"),
        (json!({"maxInstances": null}), "spec.maxInstances is required"),
        (json!({"type": "ondemand"}), "spec.type must be OnDemand"),
        (json!({"resources": [{"memory": "1Gi"}]}), "spec.resources must be a mapping, not a list"),
        (
            json!({"memberResources": {"max": {"memory": "16GB"}}}),
            "spec.memberResources.max.memory: \"16GB\" is not a quantity; write 16Gi",
        ),
        (json!({"memberResources": {"nonHeap": "-1Gi"}}), "nonHeap: -1Gi is negative"),
        (json!({"env": [{"value": "1"}]}), "spec.env[0].name is required"),
    ] {
        let objects = [templates(changes), vec![group("good", json!({"maxPlayers": "no rule reads this"}))]].concat();
        let answer = start(&objects, &json!({}));
        assert_eq!(answer["reason"], "INVALID");
        assert_mentions(answer["message"].as_str().unwrap(), complaint);
        assert_eq!(eval(&json!({"op": "start", "objects": objects, "group": "good", "key": "k"}))["ok"], true);
    }
}

#[test]
fn a_large_fleet_is_decided_without_an_allocation_in_memory_that_grows_linearly() {
    let prepare = |members: usize| {
        let mut objects = templates(json!({"maxInstances": members + 1}));
        objects.extend((0..members).map(|index| server("w", &index.to_string(), "Ready")));
        objects.extend((0..members * 10).map(|index| claim("w", &index.to_string())));
        let (json, mut snapshot) = (serde_json::to_vec(&objects).unwrap(), None);
        let memory = allocation_counter::measure(|| snapshot = Snapshot::from_json(&json).ok());
        (snapshot.unwrap(), memory.bytes_total)
    };
    let ((_, small), (snapshot, large)) = (prepare(1_000), prepare(10_000));
    assert!(large < small * 20, "{small} bytes, then {large}");
    let options = Options { memory_limit: Some("7Gi"), ..Options::default() };
    let mut running = [false; 3];
    let decided = allocation_counter::measure(|| {
        running = ["9999", "99999", "new"].map(|key| snapshot.start(None, "w", key, &options).unwrap().already_running)
    });
    assert_eq!((running, decided.count_total), ([true, false, false], 0));
}
