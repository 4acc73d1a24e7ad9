//! Players are moved off a server before it goes, and nobody is thrown out of one that is only spare.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_testbed::eventually;

use crate::agents::{UNHURRIED, player, with_agent};
use crate::assert_mentions;
use crate::site::Site;

/// The status of an eviction, as a dry run.
fn evict(site: &Site<'_>, pod: &str) -> u16 {
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    site.plane.admin.call("POST", &format!("{}/eviction?dryRun=All", site.path("pods", pod)), &eviction).0
}

#[test]
fn a_stop_a_delete_and_a_node_drain_each_move_the_players_to_the_lobby_first() {
    let site = Site::new(with_agent(false, json!({})), UNHURRIED);
    let lobby = site.add_lobby(1, true).remove(0);
    site.until_phase(&lobby, "Ready");
    let proxy = site.proxy_agent("gateway");
    let reserved = json!({"key": "reserved", "effect": "NoSchedule"});
    site.plane.add_node("drained", &json!({"taints": [reserved]}));
    let allowed = json!({"allowedNodeSelectorKeys": ["pool"], "allowedTolerationKeys": ["reserved"]});
    site.edit_network(json!({"scheduling": allowed}));
    site.edit_group("w", json!({"scheduling": {"nodeSelector": {"pool": "drained"}, "tolerations": [reserved]}}));

    for how in ["stop", "delete", "cordon"] {
        let (name, agent) = (format!("w-{how}"), site.member_agent(how));
        assert_eq!(evict(&site, &name), 201, "an empty server holds up no drain");
        agent.set(json!({"players": 1}));
        proxy.set(json!({"roster": [player(1, &name)]}));
        site.until("pods", &name, "/metadata/labels/spawnery.cloud~1occupied", "true");
        assert_eq!(evict(&site, &name), 429);
        match how {
            "cordon" => {
                site.plane.admin.ok("PATCH", "/api/v1/nodes/drained", &json!({"spec": {"unschedulable": true}}))
            }
            _ => site.ask(how, how),
        };
        proxy.until("/message/unregisterServer/name", |unregistered| *unregistered == name);
        assert_eq!(
            proxy.until("/message/drainPlayers", |drain| drain["fromServer"] == name)["toGroups"],
            json!(["lobby"])
        );
        assert_eq!(proxy.next("/moved")["to"], lobby);
        sleep(Duration::from_millis(500));
        assert_eq!(
            (site.get("servers", &name)["status"]["phase"].take(), evict(&site, &name)),
            (json!("Draining"), 429)
        );
        agent.set(json!({"players": 0}));
        assert_mentions(site.events(&name, "ServerStopped").join(" "), "Drained");
    }
}

#[test]
fn a_failed_member_keeps_its_pod_for_its_players_and_an_idle_one_goes_by_its_agents_count() {
    let site = Site::new(with_agent(false, json!({})), "");
    let agent = site.member_agent("k");
    agent.set(json!({"players": 2}));
    site.until("servers", "w-k", "/status/players", 2);
    site.edit_group("w", json!({"idleTimeoutSeconds": 1}));
    for phase in ["Starting", "Starting", "Failed"] {
        site.steer("w-k", "state", Value::Null);
        site.until_phase("w-k", "Ready");
        site.steer("w-k", "state", "unready");
        site.until_phase("w-k", phase);
    }
    sleep(Duration::from_secs(1));
    assert_eq!((site.ask("start", "k")["code"].take(), evict(&site, "w-k")), (json!("MEMBER_STOPPING"), 429));
    agent.set(json!({"players": 0}));
    site.until_gone("pods", "w-k");

    site.ask("start", "idle");
    let agent = crate::agents::Agent::open(&site.as_pod("w-idle"), json!({"role": "server"}));
    agent.set(json!({"ready": true}));
    site.events("w-idle", "Idle");
}

#[test]
fn a_retired_lobby_keeps_its_players_takes_no_more_and_is_replaced() {
    let site = Site::new(json!({}), UNHURRIED);
    let first = site.add_lobby(1, true).remove(0);
    site.steer(&first, "players", "3");
    site.until("servers", &first, "/status/players", 3);
    site.run("k");
    let proxy = site.proxy_agent("gateway");
    let retire = |server: &str| proxy.ask("retire", json!({"server": server}));
    assert_eq!([&retire("w-k")["error"]["reason"], &retire("none")["error"]["reason"]], ["REFUSED", "NOT_FOUND"]);
    assert_eq!(retire(&first)["retire"]["server"], first);
    assert_mentions(retire(&first), "on its way out already");
    assert_eq!(proxy.next("/message/unregisterServer/name"), first);
    let second = proxy.next("/message/registerServer/server")["name"].as_str().unwrap().to_owned();
    site.until_phase(&first, "Retiring");
    site.steer(&first, "players", "0");
    site.until_gone("servers", &first);
    assert!(proxy.rest().iter().all(|line| line["message"]["drainPlayers"].is_null()));

    site.steer(&second, "state", "exit-1");
    site.until_condition("lobby", "BackingOff", "True");
    eventually(|| {
        Some(proxy.next("/message/registerServer/server"))
            .filter(|server| server["name"] != second)
            .ok_or(String::new())
    });
}
