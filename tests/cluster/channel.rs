//! What plugins can ask over gRPC, and what they are told.

use std::time::Instant;

use serde_json::{Value, json};
use spawngate_testbed::eventually;
use spawngate_tests::MODULE;
use spawngate_tests::objects::{claim, merged};

use crate::agents::{Agent, UNHURRIED, player, uuid, with_agent};
use crate::assert_mentions;
use crate::site::Site;

/// Puts one request to the module, to HTTP as a dry run, and then to gRPC, and gives the code that all agree on.
#[track_caller]
fn on_every_door(
    site: &Site<'_>,
    (agent, api): (&Agent, &spawngate_testbed::Client),
    op: &str,
    request: Value,
) -> String {
    let objects = site.operator.api.get("/v1/snapshot?full=true")["objects"].take();
    let whole = merged(request.clone(), json!({"op": op, "objects": objects, "namespace": site.namespace}));
    let module: Value =
        serde_json::from_slice(MODULE.instantiate().unwrap().eval(None, whole.to_string().as_bytes()).unwrap())
            .unwrap();
    let dry = merged(request.clone(), json!({"dryRun": true, "namespace": site.namespace}));
    assert_eq!(api.call("POST", &format!("/v1/{op}"), &dry).1, module);

    let verb = format!("{op}Server");
    let grpc = agent.ask(
        &verb,
        merged(
            merged(request.clone(), json!({"options": null, "caller": null})),
            json!({"resources": request["options"]}),
        ),
    );
    let Some(code) = module["code"].as_str() else {
        let result = &grpc[&verb];
        assert_eq!(
            (&result["server"], &result["alreadyRunning"], &result["world"]),
            (&module["name"], &module["alreadyRunning"], &module["world"]),
            "{grpc}"
        );
        let sizes = result["resources"]
            .as_object()
            .map(|sizes| sizes.clone().into_iter().filter(|(_, size)| size != "").collect());
        assert_eq!(
            (sizes.unwrap_or(Value::Null), result["resourcesUnderstood"] == true),
            (module["resources"].clone(), op == "start")
        );
        return if module["alreadyRunning"] == true { "running" } else { "ok" }.to_owned();
    };
    assert_eq!(grpc["error"], json!({"reason": module["reason"], "message": module["message"]}));
    code.to_owned()
}

#[test]
fn every_answer_is_the_same_over_grpc_http_and_the_module() {
    let site = Site::new(json!({"maxInstances": 2, "podLabels": {"simulator/players": "1"}}), UNHURRIED);
    let lobby = site.add_lobby(1, true).remove(0);
    site.add_group("w-b", json!({"memberResources": null}));
    site.add_group("big", json!({"resources": {"limits": {"memory": "99Gi"}}}));
    site.add_group("early", json!({"networkRef": {"name": "later"}}));
    site.add_claim(merged(claim("w", "old"), json!({"metadata": {"labels": {"spawnery.cloud/key": null}}})));
    site.add_claim(merged(claim("w", "db"), json!({"metadata": {"labels": null}})));
    site.add_claim(merged(claim("w", "going"), json!({"metadata": {"finalizers": ["example.com/hold"]}})));
    let proxy = site.proxy_agent("gateway");
    let ask = |op, request| on_every_door(&site, (&proxy, &site.operator.api), op, request);
    let key = |group: &str, key: &str| json!({"group": group, "key": key});
    let sized = |group, name, options| merged(key(group, name), json!({"options": options}));
    let long = "k".repeat(62);
    for (op, request, expected) in [
        ("start", sized("w", "k", json!({"memoryLimit": "7168Mi"})), "ok"),
        ("start", sized("w", "k", json!({"memoryLimit": "99Gi"})), "running"),
        ("start", key("w", "K"), "KEY_NOT_A_LABEL"),
        ("start", key("w", &long), "NAME_TOO_LONG"),
        ("start", key("lobby", "k"), "NOT_ON_DEMAND"),
        ("start", key("loby", "k"), "GROUP_NOT_FOUND"),
        ("start", key("w-b", "c"), "ok"),
        ("start", key("w", "b-c"), "NAME_TAKEN"),
        ("start", sized("w-b", "d", json!({"heap": "1Gi"})), "NO_MEMBER_RESOURCES"),
        ("start", sized("w", "x", json!({"memoryLimit": "4g"})), "NOT_A_QUANTITY"),
        ("start", sized("w", "x", json!({"cpuRequest": "2", "cpuLimit": "1"})), "REQUEST_ABOVE_LIMIT"),
        ("start", sized("w", "x", json!({"memoryRequest": "17Gi"})), "ABOVE_MAX"),
        ("start", key("big", "k"), "GROUP_ABOVE_MAX"),
        ("start", key("early", "k"), "NETWORK_MISSING"),
        ("start", key("w", "second"), "ok"),
        ("start", key("w", "third"), "GROUP_FULL"),
        ("stop", json!({"server": lobby}), "NOT_A_MEMBER"),
        ("stop", json!({"server": "w-nobody"}), "SERVER_NOT_FOUND"),
        ("delete", key("lobby", "k"), "NOT_ON_DEMAND"),
        ("delete", key("w", "K"), "KEY_NOT_A_LABEL"),
        ("delete", key("w", "db"), "FOREIGN_CLAIM"),
        ("delete", key("w", "old"), "CLAIM_WITHOUT_KEY"),
        ("delete", key("none", "k"), "GROUP_NOT_FOUND"),
        ("delete", key("w", "nobody"), "WORLD_NOT_FOUND"),
        ("delete", key("w", "going"), "ok"),
        ("start", key("w", "going"), "WORLD_BEING_DELETED"),
    ] {
        assert_eq!(ask(op, request), expected);
    }
    site.until_phase("w-k", "Ready");
    assert_eq!(ask("stop", json!({"server": "w-k"})), "ok");
    assert_eq!([ask("start", key("w", "k")), ask("start", key("w", "third"))], ["MEMBER_STOPPING", "WAITING_FOR_SLOT"]);
}

#[test]
fn a_plugin_on_a_private_server_acts_on_its_own_key_and_a_lobbys_on_any() {
    let site = Site::new(with_agent(false, json!({})), UNHURRIED);
    let name = site.add_lobby(1, false).remove(0);
    let (lobby, own, proxy) = (site.server_agent(&name), site.member_agent("own"), site.proxy_agent("gateway"));
    let ask = |agent, server: &str, op, request| {
        let caller = json!({"caller": {"group": server.split('-').next(), "server": server}});
        on_every_door(&site, (agent, &site.as_pod(server)), op, merged(request, caller))
    };
    let key = |key| json!({"group": "w", "key": key});
    assert_eq!([ask(&lobby, &name, "start", key("other")), ask(&own, "w-own", "start", key("own"))], ["ok", "running"]);
    for (op, request) in [("start", key("new")), ("delete", key("other")), ("stop", json!({"server": "w-other"}))] {
        assert_eq!(ask(&own, "w-own", op, request), "NOT_OWN_KEY");
    }
    assert_mentions(own.ask("retire", json!({"server": name})), "its own key only");
    proxy.set(json!({"roster": [player(1, "w-own"), player(2, "w-other")]}));
    let send_off = |number| own.ask("connect", json!({"playerUuid": uuid(number), "group": "lobby"}));
    eventually(|| Some(send_off(1)).filter(|answer| answer["connect"]["ordered"] == true).ok_or(String::new()));
    assert_mentions(send_off(2), "its own key only");
    assert_eq!(ask(&lobby, &name, "start", json!({"group": "v", "key": "k"})), "GROUP_NOT_FOUND");
    assert_eq!(
        lobby.ask("startServer", json!({"group": "v", "key": "k"}))["error"]["message"].to_string().find("try"),
        None
    );

    site.edit_group("w", json!({"apiAccess": "AllKeys"}));
    assert_eq!(ask(&own, "w-own", "stop", json!({"server": "w-other"})), "ok");
}

#[test]
fn a_backend_never_hears_of_a_private_server_and_a_proxy_hears_all() {
    let site = Site::new(json!({}), UNHURRIED);
    let permission = json!({"joinPermission": {"mode": "DenyOnly"}, "displayName": "Worlds", "playableSlots": 4});
    site.add_group("secret", with_agent(false, permission));
    let name = site.add_lobby(1, false).remove(0);
    let (lobby, proxy) = (site.server_agent(&name), site.proxy_agent("gateway"));
    lobby.subscribe();
    proxy.subscribe();
    proxy.ask("startServer", json!({"group": "secret", "key": "secret0123", "resources": {"memoryLimit": "7Gi"}}));
    let server = "secret-secret0123";
    let member = site.server_agent(server);
    member.subscribe();
    let registered = proxy.until("/message/registerServer/server", |registered| registered["name"] == server);
    assert_eq!(registered["joinRule"], json!({"node": "spawnery.join.secret", "denyOnly": true}));
    assert_eq!(registered["address"], site.get("servers", server)["status"]["address"]);
    let event =
        proxy.until("/message/cloudEvent", |event| event["kind"] == "ReadyGatePassed" && event["subject"] == server);
    assert_eq!(event["message"], "secret-secret: it takes players");
    let seen = proxy.sees(server, "phase", "Ready");
    assert_eq!(
        (&seen["resources"]["heap"], &seen["playableSlots"], &seen["registered"]),
        (&json!("5Gi"), &json!(4), &json!(true))
    );
    assert_eq!(seen["node"], site.get("pods", server)["spec"]["nodeName"]);

    proxy.set(json!({"roster": [player(1, server), player(2, &name)]}));
    assert!(
        member.ask("announce", json!({"state": "building", "attributes": {"owner": "secret"}}))["announce"].is_object()
    );
    assert_mentions(member.ask("announce", json!({"state": "s".repeat(65)})), "REFUSED");
    assert_mentions(proxy.ask("announce", json!({})), "only a game server");
    member.ask("acceptJoins", json!({"accept": false}));
    assert_eq!(proxy.sees(server, "joinsClosed", true)["state"], "building");
    lobby.set(json!({"players": 1}));
    lobby.ask("retire", json!({"server": name}));
    lobby.until("/message/cloudEvent", |event| event["kind"] == "Retired");

    let picture = eventually(|| {
        let picture =
            Agent::open(&site.as_pod(server), json!({"role": "server", "auto": false})).next("/message/networkState");
        Some(picture).filter(|picture| picture["players"][1].is_object()).ok_or(String::new())
    });
    assert_eq!(picture["players"][0], player(1, ""));
    assert_eq!((&picture["groups"][0]["name"], &picture["groups"][1]), (&json!("lobby"), &Value::Null));
    let heard = json!([lobby.rest(), member.rest(), picture]).to_string();
    assert!(heard.contains("networkState") && !heard.contains("secret"), "{heard}");
}

#[test]
fn connect_picks_a_lobby_with_room_and_never_a_strangers_world() {
    let site = Site::new(json!({}), UNHURRIED);
    let names = site.add_lobby(2, false);
    let (lobbies, proxy) = ([0, 1].map(|index| site.server_agent(&names[index])), site.proxy_agent("gateway"));
    site.run("k");
    lobbies[0].set(json!({"players": 5}));
    site.until("servers", &names[0], "/status/players", 5);
    let connect = |agent: &Agent, number, target: Value| {
        agent.ask("connect", merged(target, json!({"playerUuid": uuid(number)})))
    };
    assert_eq!(connect(&proxy, 1, json!({"group": "lobby"}))["error"]["reason"], "NOT_FOUND");
    proxy.set(json!({"roster": [player(1, ""), player(2, "")]}));
    proxy.subscribe();

    let answer = connect(&lobbies[0], 1, json!({"group": "lobby"}));
    assert_eq!(answer["connect"], json!({"ordered": true, "alreadyThere": false, "target": names[1]}));
    assert_eq!(proxy.next("/moved")["to"], names[1]);
    eventually(|| {
        Some(connect(&proxy, 1, json!({"group": "lobby"})))
            .filter(|it| it["connect"]["alreadyThere"] == true)
            .ok_or(String::new())
    });
    assert_mentions(
        connect(&lobbies[0], 1, json!({"server": "w-k"})),
        r#""message":"private servers are addressed through a proxy","reason":"REFUSED""#,
    );
    for agent in [&proxy, &lobbies[0]] {
        assert_eq!(connect(agent, 1, json!({"group": "w"}))["error"]["reason"], "REFUSED");
        assert_eq!(connect(agent, 1, json!({"server": "w-none"}))["error"]["reason"], "NOT_FOUND");
    }
    assert_eq!(connect(&proxy, 1, json!({"server": "w-k"}))["connect"]["ordered"], true);
    assert_eq!(proxy.next("/moved")["to"], "w-k");

    lobbies[1].ask("acceptJoins", json!({"accept": false}));
    assert_eq!(connect(&proxy, 2, json!({"group": "lobby"}))["connect"]["target"], names[0]);
    // Field 4 of a request with the id 7, in field 7 of a proxy's message: a boost.
    proxy.command(json!({"sendBytes": [0x3a, 4, 0x08, 7, 0x22, 0]}));
    let unknown = proxy.until("/message/cloudResponse", |response| response["id"] == "7");
    assert_eq!(unknown["error"]["reason"], "REASON_UNSPECIFIED");
    assert_mentions(unknown, "does not serve this request");
}

#[test]
fn proxies_share_at_most_one_picture_a_second_and_it_shows_who_has_no_room() {
    let site = Site::new(json!({}), UNHURRIED);
    site.add_group(
        "huge",
        json!({"resources": {"requests": {"memory": "1Ei"}, "limits": null}, "memberResources": null}),
    );
    let proxies = ["one", "two", "three"].map(|name| site.proxy_agent(name));
    let made = || site.operator.metric(r#"pictures_total{role="proxy"}"#);
    let (began, before) = (Instant::now(), made());
    proxies[0].ask("startServer", json!({"group": "huge", "key": "k"}));
    (0..10).for_each(|key| _ = site.ask("start", &key.to_string()));
    for proxy in &proxies {
        assert_eq!(proxy.sees("huge-k", "unschedulable", true)["node"], "");
        proxy.sees("w-9", "phase", "Ready");
    }
    assert!(made() - before <= usize::try_from(began.elapsed().as_secs()).unwrap() + 1);
}

#[test]
fn a_heap_more_than_five_percent_off_is_a_condition_and_one_event() {
    let site = Site::new(with_agent(false, json!({})), "");
    let agent = site.member_agent("k");
    let five_percent_more = (5_i64 << 30) / 100 * 105;
    for (bytes, reason) in [(five_percent_more, "HeapAsAsked"), (1 << 30, "HeapMismatched")] {
        agent.set(json!({"heapMaxBytes": bytes}));
        site.until("servers", "w-k", "/status/conditions/1/reason", reason);
    }
    agent.set(json!({"heapMaxBytes": 2_i64 << 30}));
    site.until(
        "servers",
        "w-k",
        "/status/conditions/1/message",
        "the JVM has a heap of 2048Mi, and 5120Mi was asked for",
    );
    site.ask("stop", "k");
    assert_eq!(site.events("w-k", "ServerStopped").iter().filter(|reason| *reason == "HeapMismatch").count(), 1);
}
