//! Who gets a stream, and what becomes of streams and servers when either side fails.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use spawngate_testbed::{Client, eventually};

use crate::agents::{Agent, UNHURRIED, endpoint, player, with_agent};
use crate::assert_mentions;
use crate::site::{BRISK, Site, uid};

fn refusal(operator: &Client, how: Value) -> Value {
    Agent::open(operator, spawngate_tests::objects::merged(json!({"auto": false}), how)).next("/closed")["code"].take()
}

#[test]
fn only_a_present_pods_own_token_opens_its_own_kind_of_session() {
    let (site, elsewhere) = (Site::new(with_agent(false, json!({})), UNHURRIED), Site::new(json!({}), ""));
    let agent = site.member_agent("k");
    elsewhere.run("k");
    let (own, server) = (site.as_pod("w-k"), json!({"role": "server"}));
    let bound = json!({"kind": "Pod", "name": "w-k", "uid": uid(&site.get("pods", "w-k"))});
    assert_eq!(refusal(&own.with_token(""), server.clone()), "UNAUTHENTICATED");
    for spec in [
        json!({"boundObjectRef": bound, "audiences": ["another"]}),
        json!({"boundObjectRef": bound}),
        json!({"audiences": ["spawnery-operator"]}),
    ] {
        let token = site.plane.token(&site.namespace, "spawnery-server", spec);
        assert_eq!(refusal(&own.with_token(&token), server.clone()), "UNAUTHENTICATED");
    }
    assert_eq!(refusal(&own.with_token(&elsewhere.as_pod("w-k").token), server.clone()), "UNAUTHENTICATED");
    assert_eq!(refusal(&own, json!({"role": "proxy"})), "PERMISSION_DENIED");
    site.add_proxy_pod("mislabelled", json!({"metadata": {"labels": {"spawnery.cloud/role": "server"}}}));
    site.add_proxy_pod("disguised", json!({"spec": {"serviceAccountName": "spawnery-server"}}));
    site.add_proxy_pod("stranger", json!({"metadata": {"labels": {"spawnery.cloud/managed-by": null}}}));
    let _seen_since = site.proxy_agent("gateway");
    for (pod, role, code) in [
        ("mislabelled", "proxy", "PERMISSION_DENIED"),
        ("disguised", "proxy", "PERMISSION_DENIED"),
        ("disguised", "server", "PERMISSION_DENIED"),
        ("gateway", "server", "PERMISSION_DENIED"),
        ("stranger", "proxy", "UNAUTHENTICATED"),
    ] {
        assert_eq!(refusal(&site.as_pod(pod), json!({"role": role})), code, "{pod}");
    }

    agent.command(json!({"send": {"hello": {"version": "v".repeat(70_000)}}}));
    assert_eq!(agent.next("/closed")["code"], "OUT_OF_RANGE");
    agent.until("/opened", |count| count == 2);
    site.remove("pods", "w-k");
    agent.until("/closed", |closed| closed["code"] == "ABORTED");
    assert_eq!(refusal(&own, server), "UNAUTHENTICATED");
    assert_eq!(site.names("pods"), ["disguised", "gateway", "mislabelled", "stranger"], "no proxy is an orphan");
}

#[test]
fn a_flood_is_limited_an_agent_that_does_not_read_is_dropped_and_the_others_go_on() {
    let site = Site::new(with_agent(false, json!({})), "--agent-grace=5s");
    site.add_proxy_pod("deaf", json!({}));
    let (flooder, proxy) = (site.member_agent("loud"), site.proxy_agent("gateway"));
    let deaf = Agent::open(&site.as_pod("deaf"), json!({"role": "proxy", "auto": false, "read": false}));
    let proxies = |count| {
        eventually(|| {
            Some(()).filter(|()| site.operator.metric(r#"agents{role="proxy"}"#) == count).ok_or(String::new())
        })
    };
    proxies(2);
    let request = json!({"cloudRequest": {"id": "9", "stopServer": {"server": "w-none"}}});
    for agent in [&flooder, &deaf] {
        agent.command(json!({"send": request, "times": 3000}));
    }
    flooder.until("/message/cloudResponse/error", |error| error["reason"] == "RATE_LIMITED");
    assert_eq!(proxy.ask("startServer", json!({"group": "w", "key": "quiet"}))["startServer"]["server"], "w-quiet");
    proxies(1);
    assert_mentions(site.operator.process.log(), r#""cut off an agent that does not read","namespace""#);
    assert!(site.operator.metric(r#"requests_total{op="stop",code="NOT_OWN_KEY"}"#) < 100);
    assert!(proxy.rest().iter().all(|line| line["closed"].is_null()));
}

#[test]
fn a_renewed_stream_costs_nothing_and_a_silent_agent_its_readiness() {
    let site = Site::new(with_agent(false, json!({})), &format!("{UNHURRIED} --session-length=5s --agent-grace=8s"));
    let began = Instant::now();
    site.ask("start", "k");
    site.until("pods", "w-k", "/status/containerStatuses/0/ready", true);
    let agent = Agent::open(&site.as_pod("w-k"), json!({"role": "server"}));
    assert_eq!(agent.next("/message/sessionDeadline"), json!({"renewAfterSeconds": 4, "hardDeadlineSeconds": 5}));
    site.until_phase("w-k", "Starting");
    agent.set(json!({"ready": true, "players": 3}));
    site.until("pods", "w-k", "/metadata/labels/spawnery.cloud~1occupied", "true");
    let before = site.until("servers", "w-k", "/status/players", 3);
    agent.until("/opened", |count| count.as_u64() >= Some(3));
    assert_eq!(site.get("servers", "w-k"), before, "an unchanged count is not written");

    drop(agent);
    assert_eq!(site.until_reason("w-k", "ReadinessLost")["status"]["players"], Value::Null);
    // For three graces a new leader looks every second, and would notice the hello without being woken.
    sleep(Duration::from_secs(25).saturating_sub(began.elapsed()));
    let lazy = Agent::open(&site.as_pod("w-k"), json!({"role": "server", "auto": false}));
    lazy.command(json!({"send": {"hello": {}}}));
    eventually(|| {
        let status = site.get("servers", "w-k")["status"].take();
        if status["readySince"] == before["status"]["readySince"] { Err(status.to_string()) } else { Ok(()) }
    });
    assert_eq!(lazy.next("/closed")["code"], "DEADLINE_EXCEEDED");
}

#[test]
fn a_restart_or_a_change_of_leader_fails_no_member_and_moves_no_player() {
    let mut site = Site::new(with_agent(false, json!({})), &format!("{BRISK} {UNHURRIED}"));
    site.add_lobby(1, true);
    let member = site.member_agent("k");
    let follower = site.replica(&site.plane.admin.url);
    site.add_proxy_pod("gateway", json!({}));
    let proxy = Agent::open(&follower.api.with_token(&site.as_pod("gateway").token), json!({"role": "proxy"}));
    proxy.set(json!({"roster": [player(1, "w-k")]}));
    member.set(json!({"players": 1}));
    proxy.next("/opened");
    assert_eq!(
        proxy.ask("startServer", json!({"group": "w", "key": "k"}))["startServer"]["alreadyRunning"],
        true,
        "a follower passes streams on"
    );
    let before = site.until("servers", "w-k", "/status/players", 1);

    let mut heard = Vec::new();
    let mut await_agents = |leader: &spawngate_testbed::Operator| {
        for agent in [&member, &proxy] {
            agent.set(json!({"endpoint": endpoint(&leader.api)}));
        }
        eventually(|| Some(()).filter(|()| leader.metric("agents") == 3).ok_or_else(|| leader.process.log()));
        sleep(Duration::from_secs(2));
        heard.extend(proxy.rest());
    };
    site.operator.process.kill();
    await_agents(&follower);
    site.operator = follower;
    site.operator.process.terminate();
    site.operator = site.replica(&site.plane.admin.url);
    await_agents(&site.operator);

    assert_eq!(site.get("servers", "w-k"), before);
    let heard = json!(heard).to_string();
    assert!(
        heard.contains("fullSync")
            && ["unregisterServer", "drainPlayers", "moved"].iter().all(|word| !heard.contains(word)),
        "{heard}"
    );
}

#[test]
fn the_ca_is_renewed_and_the_old_certificate_still_vouches_for_every_replica() {
    let mut site = Site::new(json!({}), "");
    let old = site.operator.api.ca.clone();
    let due = json!({"metadata": {"annotations": {"spawnery.cloud/renew-after": "2020-01-01T00:00:00Z"}}});
    site.plane.admin.ok("PATCH", "/api/v1/namespaces/spawngate-system/secrets/spawngate-ca", &due);
    site.operator.process.terminate();
    site.operator = site.replica(&site.plane.admin.url);
    assert_ne!(site.operator.api.ca, old);
    site.until("configmaps", "spawnery-ca", "/data/ca.crt", site.operator.api.ca.clone());
    site.add_proxy_pod("gateway", json!({}));
    let agent = Agent::open(&site.as_pod("gateway"), json!({"role": "proxy", "ca": old}));
    assert_eq!(agent.next("/message/reportInterval"), json!({"seconds": 1}));
}
