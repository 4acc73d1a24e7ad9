//! Races, crashes and lost answers. None may pass a ceiling, leave a pod behind or lose a world.

use std::sync::mpsc;
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_testbed::{Client, ControlPlane, Fault, Proxy, checkout, eventually};
use spawngate_tests::generate::Generator;
use spawngate_tests::objects::{claim, merged, server};
use spawngate_tests::{built, cases, eval};

use crate::agents::endpoint;
use crate::assert_mentions;
use crate::site::{BRISK, Site, insist, led, uid};

fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (work, barrier) = (&work, &std::sync::Barrier::new(count));
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || (barrier.wait(), work(index)).1)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Starts 50 keys at a ceiling of 5, each until it is decided, and finds just those 5 running.
fn storm(site: &Site<'_>, start: impl Fn(&str) -> Value + Sync) {
    let answers = at_once(50, |index| start(&index.to_string()));
    let mut accepted: Vec<_> = answers.iter().filter_map(|answer| answer["name"].as_str()).collect();
    accepted.sort_unstable();
    assert_eq!(
        (accepted.len(), answers.iter().filter(|answer| answer["code"] == "GROUP_FULL").count()),
        (5, 45),
        "{}",
        json!(answers)
    );
    for name in &accepted {
        site.until_phase(name, "Ready");
    }
    assert_eq!(json!([site.names("servers"), site.names("pods")]), json!([accepted, accepted]));
}

fn is_create(call: &str) -> bool {
    call.starts_with("POST") && call.contains("/servers?")
}

/// A write lands within 3 seconds under [`BRISK`], and that must hold of this one on a busy machine too.
const LATE: Fault = Fault::Late(Duration::from_secs(1));

/// Spoils the `nth` create, and says when it has.
fn spoil_create(proxy: &Proxy, nth: usize, fault: Fault) -> mpsc::Receiver<()> {
    let ((spoiled, receiver), mut seen) = (mpsc::channel(), 0);
    proxy.spoil(move |call| {
        seen += usize::from(is_create(call));
        (is_create(call) && seen == nth).then(|| (spoiled.send(()), fault).1)
    });
    receiver
}

#[test]
fn fifty_starts_at_a_ceiling_of_five_make_five_also_with_a_delayed_watch() {
    for delay in [0, 2] {
        let site = Site::new(json!({"maxInstances": 5}), "");
        site.proxy.delay_watches(Duration::from_secs(delay));
        storm(&site, |key| site.ask("start", key));
    }
}

#[test]
fn fifty_starts_of_one_key_make_one_member() {
    let site = Site::new(json!({}), "");
    site.proxy.delay_watches(Duration::from_secs(1));
    let answers = at_once(50, |_| site.ask("start", "k"));
    assert!(answers.iter().all(|answer| answer["ok"] == true));
    assert_eq!(answers.iter().filter(|answer| answer["alreadyRunning"] == false).count(), 1);
    assert_eq!(site.proxy.take_calls().iter().filter(|call| is_create(call)).count(), 1);
}

#[test]
fn a_create_without_an_answer_keeps_its_slot_until_its_outcome_is_known() {
    for (fault, lands) in [(Fault::Late(Duration::from_secs(1)), true), (Fault::TimedOut, false)] {
        let site = Site::new(json!({"maxInstances": 1}), "--write-timeout=2s");
        let _spoiled = spoil_create(&site.proxy, 1, fault);
        assert_eq!(site.ask("start", "k")["code"], "CLUSTER_UNAVAILABLE");
        assert_eq!(site.ask("start", "other")["ok"], false);
        assert_eq!(site.insist("start", "other")["ok"], !lands);
        assert_eq!(site.names("servers"), [if lands { "w-k" } else { "w-other" }]);
    }
}

#[test]
fn the_ceiling_holds_across_a_restart_midway() {
    let site = Site::new(json!({"maxInstances": 5}), BRISK);
    let spoiled = spoil_create(&site.proxy, 3, LATE);
    let api = std::sync::Mutex::new(site.operator.api.clone());
    thread::scope(|scope| {
        let (site, api) = (&site, &api);
        let successor = scope.spawn(move || {
            spoiled.recv().unwrap();
            site.operator.process.signal("KILL");
            let successor = site.replica(&site.plane.admin.url);
            *api.lock().unwrap() = successor.api.clone();
            successor
        });
        storm(site, |key| {
            eventually(|| {
                let current: Client = api.lock().unwrap().clone();
                Some(crate::site::ask(&current, "start", key))
                    .filter(|answer| answer.is_object() && answer["reason"] != "UNAVAILABLE")
                    .ok_or(String::new())
            })
        });
        drop(successor.join());
    });
}

#[test]
fn the_ceiling_holds_while_two_replicas_change_leader() {
    // Killed, frozen and told to stop, each with a create that lands after it has gone.
    for signal in ["KILL", "STOP", "TERM"] {
        let site = Site::new(json!({"maxInstances": 5}), BRISK);
        let follower = site.replica(&site.plane.admin.url);
        assert_eq!((follower.health.get("/readyz"), follower.leads()), (json!("ok\n"), false));
        assert_eq!(insist(&[&follower.api], "resolve", "k")["ok"], true, "a follower passes requests on");
        let spoiled = spoil_create(&site.proxy, 3, LATE);
        thread::scope(|scope| {
            let (site, follower) = (&site, &follower);
            scope.spawn(move || {
                spoiled.recv().unwrap();
                site.operator.process.signal(signal);
                follower.await_lead();
                if signal == "STOP" {
                    site.operator.process.signal("CONT");
                }
            });
            storm(site, |key| insist(&[&site.operator.api, &follower.api], "start", key));
        });
    }
}

#[test]
fn a_planned_handover_waits_for_nothing_and_touches_no_member() {
    let mut site = Site::new(json!({}), "");
    let (follower, before) = (site.replica(&site.plane.admin.url), site.run("k"));
    let mut watch = follower.api.watch("/v1/watch");
    assert!(site.operator.process.terminate().success());
    assert_eq!(watch.next().unwrap()["type"], "SYNC");
    follower.await_lead();
    assert_mentions(follower.process.log(), r#""message":"elected","wait_ms":0"#);
    assert_eq!(insist(&[&follower.api], "start", "k")["alreadyRunning"], true);
    assert_eq!(site.get("servers", "w-k")["status"]["podUID"], before["status"]["podUID"]);
}

#[test]
fn a_call_is_never_carried_out_by_another_operator_that_has_the_last_leaders_address() {
    let (site, other) = (Site::new(json!({}), ""), Site::new(json!({}), ""));
    let lease = format!("/apis/coordination.k8s.io/v1/namespaces/spawngate-system/leases/spawngate-{}", site.namespace);
    let holder = format!("{}_0", endpoint(&other.operator.api));
    site.plane.admin.ok("PATCH", &lease, &json!({"spec": {"holderIdentity": holder}}));
    eventually(|| if site.operator.leads() { Err(site.operator.process.log()) } else { Ok(()) });
    assert_eq!(site.insist("start", "k")["ok"], true);
    assert_eq!(json!([site.names("servers"), other.names("servers")]), json!([["w-k"], []]));
}

/// Kills the operator at its `nth` write of a start, a stop, another start and a delete. Says whether it made so many.
fn crash_at(nth: usize, fault: Fault) -> bool {
    let mut site = Site::new(json!({}), BRISK);
    let ((spoiled, crash), mut seen) = (mpsc::channel(), 0);
    site.proxy.spoil(move |call| {
        let counts = !call.starts_with("GET")
            && ["/servers", "/pods", "/persistentvolumeclaims", "/serviceaccounts"]
                .iter()
                .any(|part| call.contains(part));
        seen += usize::from(counts);
        (counts && seen == nth).then(|| (spoiled.send(()), fault).1)
    });
    let (mut crashed, mut world) = (false, None);
    for (op, done) in [("start", "Ready"), ("stop", ""), ("start", "Ready"), ("delete", "")] {
        let api = site.operator.api.clone();
        let mut call = Some(thread::spawn(move || crate::site::ask(&api, op, "k")));
        eventually(|| {
            if crash.try_recv().is_ok() {
                site.crash();
                crashed = true;
            }
            if let Some(answer) = call.take_if(|call| call.is_finished()).map(|call| call.join().unwrap())
                && (!answer.is_object() || answer["reason"] == "UNAVAILABLE")
            {
                let api = site.operator.api.clone();
                call = Some(thread::spawn(move || crate::site::ask(&api, op, "k")));
            }
            let (server, claim) = (site.get("servers", "w-k"), site.get("claims", "w-k-data"));
            if op != "delete" && (world.is_some() || !claim.is_null()) {
                assert_eq!(*world.get_or_insert_with(|| uid(&claim)), uid(&claim), "write {nth}");
            }
            let reached =
                server["status"]["phase"].as_str().unwrap_or(if server.is_null() { "" } else { "Pending" }) == done;
            let settled = call.is_none()
                && reached
                && site.names("pods").len() == usize::from(op == "start")
                && claim.is_null() == (op == "delete");
            if settled { Ok(()) } else { Err(format!("write {nth}, {op}: {server}\n{}", site.operator.process.log())) }
        });
    }
    crashed
}

#[test]
fn a_crash_at_any_write_converges_with_no_orphan_and_no_world_lost() {
    const AT_ONCE: usize = 8;
    // A write that took effect is the harder case, as the next leader must find it.
    for fault in [Fault::Unanswered, Fault::Lost].into_iter().take(cases(1, 2)) {
        let batches = (0..8).take_while(|batch| {
            at_once(AT_ONCE, |index| crash_at(batch * AT_ONCE + index + 1, fault)).iter().all(|&crashed| crashed)
        });
        assert!((2..8).contains(&batches.count()), "the four calls take some twenty writes");
    }
}

#[test]
fn a_successor_waits_until_the_last_pod_has_let_go_of_the_world() {
    let site = Site::new(json!({"podLabels": {"simulator/state": "exit-1", "simulator/stuck": "yes"}}), "");
    site.ask("start", "k");
    site.until_phase("w-k", "Failed");
    let old = uid(&site.get("pods", "w-k"));
    site.edit_group("w", json!({"podLabels": null}));
    assert_eq!(site.ask("start", "k")["alreadyRunning"], false);
    site.until_reason("w-k", "PodNameTerminating");
    assert_eq!((site.names("pods").len(), uid(&site.get("pods", "w-k"))), (1, old.clone()));
    site.steer("w-k", "stuck", Value::Null);
    assert_ne!(site.until_phase("w-k", "Ready")["status"]["podUID"], old);
}

#[test]
fn a_start_that_races_a_delete_never_gets_the_doomed_world() {
    let site = Site::new(json!({}), "--write-timeout=2s");
    let keys: Vec<_> =
        (0..12).map(|index| (index.to_string(), uid(&site.add_claim(claim("w", &index.to_string()))))).collect();
    site.proxy.delay_watches(Duration::from_millis(500));
    // Every third delete of a claim times out, and lands afterwards.
    let mut deletes = 0;
    site.proxy.spoil(move |call| {
        let is_delete = call.starts_with("DELETE") && call.contains("persistentvolumeclaims");
        deletes += usize::from(is_delete);
        (is_delete && deletes % 3 == 0).then_some(Fault::Late(Duration::from_millis(1500)))
    });
    at_once(keys.len(), |index| {
        let (key, doomed) = &keys[index];
        let answers = at_once(2, |side| site.ask(["delete", "start"][side], key));
        assert!(answers[1]["ok"] == true || answers[1]["reason"] == "UNAVAILABLE", "{}", answers[1]);
        site.run(key);
        sleep(Duration::from_secs(2));
        let world = site.get("claims", &format!("w-{key}-data"));
        assert!(uid(&world) != *doomed && world["metadata"]["deletionTimestamp"].is_null(), "{world}");
    });
}

#[test]
fn a_server_written_by_hand_gets_around_nothing() {
    let site = Site::new(json!({"maxInstances": 2}), "");
    site.add_claim(claim("w-b", "c"));
    let write = |key: &str, name: &str, spec: Value| {
        site.create(merged(server("w", key, ""), json!({"metadata": {"name": name}, "spec": spec, "status": null})))
    };
    for (key, name, spec, why) in [
        ("big", "w-big", json!({"resources": {"limits": {"memory": "64Gi"}}}), "memberResources.max.memory"),
        ("heap", "w-heap", json!({"heap": "5Gi"}), "is not below"),
        ("gpu", "w-gpu", json!({"resources": {"limits": {"example.com/gpu": "1"}}}), "only its memory"),
        ("b-c", "w-b-c", json!({}), "is a world of group"),
        ("k", "w-b-c-data", json!({}), "must be named w-k"),
        ("huge", "w-huge", json!({"heap": "99Ei"}), "cannot be read"),
    ] {
        write(key, name, spec);
        assert_mentions(&site.until_reason(name, "ServerRefused")["status"], why);
    }
    write("bare", "w-bare", json!({"resources": {"requests": {"memory": "1Gi"}}}));
    site.until_phase("w-bare", "Ready");
    assert_eq!(site.get("pods", "w-bare")["spec"]["containers"][0]["resources"]["limits"]["memory"], "4Gi");
    site.remove("servers", "w-huge");
    site.until_gone("servers", "w-huge");
    site.run("second");
    write("third", "w-third", json!({}));
    site.until_reason("w-third", "BeyondCeiling");
    assert_eq!(site.names("pods"), ["w-bare", "w-second"]);
}

#[test]
fn an_object_that_cannot_be_decoded_stops_no_other() {
    let mut site = Site::new(json!({}), BRISK);
    site.add_group("broken", json!({"memberResources": {"max": {"cpu": "99Ei"}}}));
    site.crash();
    site.run("k");
    assert_eq!(site.until_condition("broken", "Accepted", "False")["reason"], "Unreadable");
    let answer = led(|| site.operator.api.call("POST", "/v1/start", &json!({"group": "broken", "key": "k"})).1);
    assert_mentions(answer, "above 2^63-1");
}

#[test]
fn a_list_or_a_watch_that_is_never_answered_is_made_again() {
    let mut site = Site::new(json!({}), "--write-timeout=2s");
    site.operator.process.terminate();
    let mut spoiled = [("/persistentvolumeclaims?", false), ("/pods?", true)].map(Some);
    site.proxy.spoil(move |call| {
        let is_meant =
            |&mut (path, watch): &mut (&str, bool)| call.contains(path) && call.contains("watch=true") == watch;
        spoiled.iter_mut().find_map(|it| it.take_if(is_meant)).map(|_| Fault::Lost)
    });
    site.operator = site.replica(&site.proxy.url);
    site.run("k");
    assert_eq!(site.operator.process.log().matches("the watch failed").count().min(2), 2);
}

#[test]
fn the_oldest_kubernetes_takes_the_chart_and_the_examples_and_runs_a_world() {
    let release = built(checkout("target/tools/oldest-kubernetes/bin"));
    let plane = ControlPlane::of_release(&release, &checkout("target/cluster/oldest"));
    assert_eq!(plane.admin.get("/version")["minor"], "30");
    plane.add_namespace("minecraft");
    plane.kubectl(&["apply", "-f", checkout("examples").to_str().unwrap()], "").unwrap();
    let site = Site::within(&plane, json!({}), "");
    site.run("k");
    assert_eq!(site.insist("delete", "k")["world"], true);
    site.until_gone("claims", "w-k-data");
}

#[test]
fn the_operator_outlasts_a_restart_of_the_api_server() {
    let plane = ControlPlane::start(&checkout("target/cluster/restarted"));
    let site = Site::within(&plane, json!({"maxInstances": 6}), "");
    let before = site.run("before");
    let mut site = thread::scope(|scope| {
        let spoiled = spoil_create(&site.proxy, 3, Fault::Unanswered);
        let plane = &plane;
        scope.spawn(move || spoiled.recv().map(|()| plane.restart_api_server()));
        let answers = at_once(20, |index| site.insist("start", &index.to_string()));
        assert_eq!(answers.iter().filter(|answer| answer["ok"] == true).count(), 5);
        site
    });
    site.until("servergroups", "w", "/status/readyReplicas", 6);
    assert_eq!((site.names("pods").len(), uid(&site.get("servers", "w-before"))), (6, uid(&before)));
    site.insist("delete", "before");
    site.until_gone("claims", "w-before-data");
    site.operator.process.assert_running();
}

#[test]
fn a_pre_check_on_the_full_snapshot_gives_the_operators_answer() {
    let site = Site::new(json!({"maxInstances": 3, "drain": {"timeoutSeconds": 1}}), "");
    site.add_group("w-b", json!({"memberResources": null}));
    let (mut generator, mut codes, mut compared) = (Generator::new(40), std::collections::BTreeSet::new(), 0);
    for _ in 0..cases(300, 2_000) {
        let (group, key) =
            generator.pick(&[("w", "a"), ("w", "b"), ("w", "c"), ("w", "d"), ("w", "b-c"), ("w-b", "c"), ("w", "X")]);
        let (op, name) =
            (generator.pick(&["start", "start", "start", "start", "stop", "delete"]), format!("{group}-{key}"));
        if generator.percent(10) {
            let labels =
                json!({"simulator/state": generator.pick(&["exit-0", "exit-1", "unready"]), "simulator/players": "1"});
            site.plane.admin.call("PATCH", &site.path("pods", &name), &json!({"metadata": {"labels": labels}}));
        }
        let options = if generator.percent(30) { generator.options() } else { json!({}) };
        let request = json!({"op": op, "group": group, "key": key, "server": name, "options": options});
        let pre_check = || {
            eval(&merged(
                request.clone(),
                json!({"objects": site.operator.api.get("/v1/snapshot?full=true")["objects"]}),
            ))
        };
        let (before, real) = (pre_check(), site.operator.api.call("POST", &format!("/v1/{op}"), &request).1);
        // The fleet moves by itself between the two calls, so a difference is a fault only if it can be repeated.
        if before == real {
            compared += 1;
        } else {
            let dry = || {
                site.operator
                    .api
                    .call("POST", &format!("/v1/{op}"), &merged(request.clone(), json!({"dryRun": true})))
                    .1
            };
            assert!((0..5).any(|_| pre_check() == dry()), "{request}\n{before}\n{real}");
        }
        codes.insert(real["code"].as_str().unwrap_or("ok").to_owned());
        sleep(Duration::from_millis(generator.0.u64(..30)));
    }
    assert!(compared > cases(300, 2_000) * 9 / 10 && codes.len() >= 10, "{compared} alike, of {codes:?}");
}
