//! The HTTP API: who may call it, and what it tells them.

use serde_json::{Value, json};
use spawngate_testbed::{Client, eventually};
use spawngate_tests::objects::claim;

use crate::assert_mentions;
use crate::site::{Site, ask, uid};

/// The status of each call, in the order: check, start, watch one, list, full snapshot, stop, delete.
fn statuses(api: &Client, key: &str) -> [u16; 7] {
    let post = |op: &str| {
        api.call(
            "POST",
            &format!("/v1/{op}"),
            &json!({"group": "w", "key": key, "server": format!("w-{key}"), "dryRun": true}),
        )
        .0
    };
    let get = |path: &str| api.call("GET", path, &Value::Null).0;
    [
        get("/v1/snapshot"),
        post("start"),
        api.status(&format!("/v1/watch?server=w-{key}")),
        get("/v1/servers"),
        get("/v1/snapshot?full=true"),
        post("stop"),
        post("delete"),
    ]
}

#[test]
fn each_verb_opens_its_calls_in_its_namespace_and_nothing_in_kubernetes() {
    let site = Site::new(json!({}), "");
    site.run("k");
    for (verb, expected) in [
        ("check", [200, 403, 403, 403, 403, 403, 403]),
        ("start", [403, 200, 200, 403, 403, 403, 403]),
        ("list", [403, 403, 200, 200, 200, 403, 403]),
        ("stop", [403, 403, 403, 403, 403, 200, 403]),
        ("delete", [403, 403, 403, 403, 403, 403, 200]),
    ] {
        let caller = site.operator.api.with_token(&site.plane.add_caller(&site.namespace, verb, &[verb]));
        eventually(|| {
            Some(statuses(&caller, "k"))
                .filter(|found| *found == expected)
                .ok_or_else(|| format!("{verb}: {:?}", statuses(&caller, "k")))
        });
        assert_eq!(
            site.plane.admin.with_token(&caller.token).call("GET", &site.path("servers", ""), &Value::Null).0,
            401
        );
    }
    let plain = site.plane.token(&site.namespace, "delete", json!({}));
    assert_eq!(statuses(&site.operator.api.with_token(&plain), "k")[6], 200);
    assert_eq!(site.plane.admin.with_token(&plain).call("DELETE", &site.path("servers", "w-k"), &Value::Null).0, 403);

    let stranger = site.operator.api.with_token(&site.plane.add_caller("default", &site.namespace, &["start"]));
    assert_eq!(
        stranger.call("POST", "/v1/start", &json!({"namespace": site.namespace, "group": "w", "key": "x"})).1["code"],
        "FORBIDDEN"
    );
    for token in ["", "made-up", &site.plane.token(&site.namespace, "start", json!({"audiences": ["another"]}))] {
        assert_eq!(statuses(&site.operator.api.with_token(token), "k"), [401; 7]);
    }
    assert_eq!(site.names("servers"), ["w-k"], "the dry runs changed nothing");
}

#[test]
fn a_members_token_acts_on_its_own_key_only() {
    let site = Site::new(json!({"apiAccess": "OwnKey"}), "");
    site.run("own");
    site.run("other");
    let pod = site.get("pods", "w-own");
    assert_mentions(&pod["spec"]["containers"][0]["env"], "https://spawngate.spawngate-system.svc:8443");
    assert_mentions(&pod["spec"]["volumes"], r#""audience":"spawnery-operator""#);
    let ca = pod["metadata"]["annotations"]["spawnery.cloud/ca.crt"].as_str().unwrap();
    assert_eq!(
        Client::new(&site.operator.api.url, ca, "").status("/v1/servers"),
        401,
        "its CA vouches for the operator"
    );
    let token = |bound| {
        site.plane.token(
            &site.namespace,
            "spawnery-server",
            json!({"audiences": ["spawnery-operator"], "boundObjectRef": bound}),
        )
    };
    let plugin = site.operator.api.with_token(&token(json!({"kind": "Pod", "name": "w-own", "uid": uid(&pod)})));
    assert_eq!(statuses(&plugin, "own"), [200, 200, 200, 403, 403, 200, 200]);
    assert_eq!(statuses(&plugin, "other"), [200, 403, 403, 403, 403, 403, 403]);
    assert_eq!(ask(&plugin, "delete", "other")["code"], "NOT_OWN_KEY");
    assert_eq!(statuses(&site.operator.api.with_token(&token(Value::Null)), "own"), [401; 7]);

    site.edit_group("w", json!({"apiAccess": "AllKeys"}));
    assert_eq!(statuses(&plugin, "other"), [200; 7]);
    assert_eq!(plugin.call("GET", "/v1/servers?namespace=default", &Value::Null).0, 403);
    site.edit_group("w", json!({"apiAccess": null}));
    assert_eq!(statuses(&plugin, "own"), [403, 200, 403, 403, 403, 200, 200], "it may do what its agent may");
    assert_eq!(statuses(&plugin, "other"), [403; 7]);
    site.edit_group("w", json!({"apiAccess": "OwnKey"}));
    assert_eq!(ask(&plugin, "stop", "own")["ok"], true);
    site.until_gone("servers", "w-own");
    assert_eq!(ask(&plugin, "start", "own")["code"], "UNAUTHENTICATED");
}

#[test]
fn the_default_snapshot_holds_no_member_key_or_secret() {
    let env = json!([{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "JAVA_TOOL_OPTIONS", "value": "-Ddb=hunter2 -Xms6G"}]);
    let site = Site::new(json!({"env": env}), "");
    site.patch("servergroups", "w", json!({"metadata": {"annotations": {"last-applied": "hunter2"}}}));
    site.operator.api.ok("POST", "/v1/start", &json!({"group": "w", "key": "steve"}));
    site.until_phase("w-steve", "Ready");
    let snapshot = site.operator.api.get("/v1/snapshot");
    for secret in ["hunter2", "DB_PASSWORD", "steve", "forwarding"] {
        assert!(!snapshot.to_string().contains(secret), "{secret} is in {snapshot}");
    }
    assert_eq!(snapshot["rulesVersion"], spawngate_tests::eval(&json!({"op": "version"}))["rulesVersion"]);
    let request = json!({"op": "start", "objects": snapshot["objects"], "group": "w", "key": "k", "options": {"memoryLimit": "7Gi"}});
    assert_eq!(spawngate_tests::eval(&request), site.ask("start", "k"));
    assert_eq!(site.ask("resolve", "k")["code"], "XMS_ABOVE_HEAP");
    assert_eq!(site.ask("bounds", "k")["bounds"]["memoryLimit"]["min"], "8Gi");
    let full = site.operator.api.get("/v1/snapshot?full=true").to_string();
    assert!(full.contains("w-steve-data") && !full.contains("hunter2"));
}

#[test]
fn a_known_callers_refusal_costs_no_call_and_a_flood_is_limited() {
    let site = Site::new(json!({"maxInstances": 1}), "--rate=1 --burst=30");
    let caller = site.operator.api.with_token(&site.plane.add_caller(&site.namespace, "shop", &["start"]));
    eventually(|| Some(ask(&caller, "start", "k")).filter(|answer| answer["ok"] == true).ok_or(String::new()));
    site.events("w-k", "ReadyGatePassed");
    site.proxy.take_calls();
    let codes: Vec<_> =
        (0..60).map(|index| ask(&caller, "start", ["k", "full", "Bad"][index % 3])["code"].take()).collect();
    assert_eq!(codes[..3], [Value::Null, json!("GROUP_FULL"), json!("KEY_NOT_A_LABEL")]);
    assert!(codes[40..].iter().filter(|&code| code == "TOO_MANY_REQUESTS").count() > 10);
    let calls = site.proxy.take_calls();
    assert!(calls.iter().all(|call| call.contains("/status")), "{calls:?}");
    assert_eq!(site.ask("start", "k")["alreadyRunning"], true, "other callers go on");
    let forged =
        (0..60).map(|index| ask(&caller.with_token(&format!("forged-{index}")), "start", "k")["reason"].take());
    assert!(forged.filter(|reason| reason == "RATE_LIMITED").count() > 10);
}

#[test]
fn one_address_gets_only_so_many_connections() {
    let site = Site::new(json!({}), "--rate=50");
    let address = site.operator.api.url.trim_start_matches("https://");
    let idle: Vec<_> = (0..300).map(|_| std::net::TcpStream::connect(address).unwrap()).collect();
    assert_eq!(site.operator.api.call("GET", "/v1/servers", &Value::Null).0, 0);
    drop(idle);
    assert_eq!(site.insist("start", "k")["ok"], true);
}

#[test]
fn a_bad_call_says_what_is_wrong_and_starts_nothing() {
    let site = Site::new(json!({}), "");
    let start = |extra| spawngate_tests::objects::merged(json!({"group": "w", "key": "k"}), extra);
    for (method, path, body, status, why) in [
        ("POST", "/v1/start?dryRun=true", start(json!({})), 400, "takes no"),
        ("POST", "/v1/start", start(json!({"dryrun": true})), 400, "did you mean dryRun"),
        ("POST", "/v1/start", start(json!({"op": "stop"})), 400, "op must be start"),
        ("POST", "/v1/start", start(json!({"objects": []})), 400, "takes no others"),
        ("POST", "/v1/start", start(json!({"key": null})), 400, "has no key"),
        ("POST", "/v1/start", start(json!({"key": "k".repeat(70_000)})), 413, "64 KiB"),
        ("POST", "/v1/start", start(json!({"group": "../x"})), 404, "no group"),
        ("POST", "/v1/start", start(json!({"options": {"heap": "4g"}})), 409, "4Gi"),
        ("GET", "/v1/start", Value::Null, 400, "takes POST"),
        ("GET", "/v1/servers?worlds=maybe", Value::Null, 400, "worlds"),
        ("GET", "/", Value::Null, 400, "openapi.json"),
    ] {
        let (found, answer) = site.operator.api.call(method, path, &body);
        assert_eq!(found, status, "{answer}");
        assert_mentions(&answer["message"], why);
    }
    assert_eq!(site.names("servers").len(), 0);
    assert_eq!(site.operator.api.get("/v1/openapi.json"), spawngate_operator::openapi());
    assert_mentions(site.operator.metrics(), r#"spawngate_requests_total{op="start",code="NOT_A_QUANTITY"} 1"#);
}

#[test]
fn a_watch_tells_a_proxy_all_that_it_needs() {
    let site = Site::new(json!({"podLabels": {"simulator/players": "1"}}), "");
    site.add_claim(claim("w", "stopped"));
    site.run("first");
    let mut events = site.operator.api.watch("/v1/watch?group=w");
    let sync = events.next().unwrap();
    assert_eq!((&sync["type"], &sync["servers"][0]["resources"]["heap"]), (&json!("SYNC"), &json!("5Gi")));
    site.ask("start", "k");
    let mut next = |kind: &str, phase: &str| {
        events
            .find(|event| event["type"] == kind && event["server"]["phase"] == phase && event["server"]["key"] == "k")
            .unwrap()
    };
    let address = next("CHANGED", "Ready")["server"]["address"].take();
    site.ask("stop", "k");
    assert!(address.is_string() && next("CHANGED", "Draining")["server"]["address"] == address);
    site.steer("w-k", "players", "0");
    next("REMOVED", "Terminating");
    assert!(events.any(|event| event["type"] == "HEARTBEAT"));
    let worlds = site.operator.api.get("/v1/servers?worlds=true")["worlds"].take();
    let worlds: Vec<_> = worlds
        .as_array()
        .unwrap()
        .iter()
        .map(|world| (world["key"].as_str().unwrap(), world["lastStart"].is_string()))
        .collect();
    assert_eq!(worlds, [("first", true), ("k", true), ("stopped", false)]);
    assert_mentions(site.operator.metrics(), r#"group="w",phase="Ready"} 1"#);
}
