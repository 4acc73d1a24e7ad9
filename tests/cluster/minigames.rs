//! Rounds, asked for through a real Redis.

use std::process::Command;
use std::sync::mpsc;
use std::thread::{self, sleep};
use std::time::Duration;

use redis::Commands as _;
use serde_json::{Value, json};
use spawngate_testbed::{Fault, Link, Operator, Redis, eventually};
use spawngate_tests::objects::merged;
use spawngate_tests::{configure, spawngate};

use crate::agents::uuid;
use crate::assert_mentions;
use crate::site::{PLANE, Site, uid};

pub const NO_ROOM: &str = "Cluster does not have enough resources";

/// A proxy's plugin, with its two connections.
pub struct Queue {
    publisher: redis::Connection,
    pub answers: mpsc::Receiver<Value>,
}

impl Queue {
    pub fn new(url: &str) -> Self {
        let client = redis::Client::open(url).unwrap();
        let (mut subscriber, (tell, answers)) = (client.get_connection().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut subscriber = subscriber.as_pubsub();
            subscriber.subscribe("minigame:start:result").unwrap();
            _ = tell.send(Value::Null);
            while let Ok(message) = subscriber.get_message() {
                _ = tell.send(serde_json::from_slice(message.get_payload_bytes()).unwrap());
            }
        });
        answers.recv().unwrap();
        Self { publisher: client.get_connection().unwrap(), answers }
    }

    pub fn publish(&mut self, message: impl ToString) {
        self.publisher.publish::<_, _, ()>("minigame:start", message.to_string()).unwrap();
    }

    #[track_caller]
    pub fn answer(&self) -> Value {
        self.answers.recv_timeout(Duration::from_secs(90)).unwrap()
    }

    /// Sends it again while the API server is slow, as a plugin would.
    #[track_caller]
    pub fn ask(&mut self, game: &str, queue: &str) -> Value {
        eventually(|| {
            self.publish(start(game, queue));
            Some(self.answer()).filter(|answer| answer["code"] != "CLUSTER_UNAVAILABLE").ok_or(String::new())
        })
    }

    /// The name of the server, once it is accepted.
    #[track_caller]
    fn insist(&mut self, game: &str, queue: &str) -> String {
        eventually(|| {
            let answer = self.ask(game, queue);
            answer["server"].as_str().filter(|name| !name.is_empty()).map(str::to_owned).ok_or(answer.to_string())
        })
    }
}

pub fn start(game: &str, queue: &str) -> Value {
    json!({"game": game, "queue_id": queue, "players": [uuid(1), uuid(2)]})
}

/// Changes that make a group a minigame whose pods ask for so much memory.
pub fn game(memory: &str, changes: Value) -> Value {
    let mut game = json!({"type": "Minigame", "maxInstances": null, "storage": null, "memberResources": null});
    game["resources"] = json!({"requests": null, "limits": {"memory": memory}});
    game.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    game
}

fn await_subscription(operator: &Operator, count: usize) {
    eventually(|| {
        let log = operator.process.log();
        if log.matches("subscribed to").count() >= count { Ok(()) } else { Err(log) }
    });
}

/// A site with the game `spleef`, whose pods ask for 1Gi.
pub fn arcade(changes: Value, flags: &str) -> (Site<'static>, Redis, Queue) {
    let redis = Redis::start(&PLANE.folder, "");
    let site = Site::new(json!({}), &format!("--redis-url={} {flags}", redis.url()));
    site.add_group("spleef", game("1Gi", changes));
    await_subscription(&site.operator, 1);
    let queue = Queue::new(&redis.url());
    (site, redis, queue)
}

/// Gives the site's groups one node, and no other site's.
fn confine(site: &Site<'_>, memory: &str) {
    let own = json!({"key": site.namespace, "effect": "NoSchedule"});
    site.plane.add_node(&site.namespace, &json!({"taints": [own]}));
    let status = json!({"status": {"allocatable": {"memory": memory}}});
    site.plane.admin.ok("PATCH", &format!("/api/v1/nodes/{}/status", site.namespace), &status);
    let scheduling = json!({"nodeSelector": {"pool": site.namespace}, "tolerations": [own]});
    site.edit_network(json!({"defaults": {"scheduling": scheduling}}));
    sleep(Duration::from_secs(1));
}

#[test]
fn a_start_gets_its_pod_and_its_answer_and_the_pod_is_reaped_at_the_end() {
    let (site, _redis, mut queue) = arcade(json!({}), "");
    let id = "bbdc8590-eb25-4c00-b0f1-f81e6c0ec6ef";
    let answer = queue.ask("spleef", id);
    let name = answer["server"].as_str().unwrap().to_owned();
    assert_eq!(
        (&answer, name.len()),
        (&json!({"server": name, "game": "spleef", "queue_id": id, "accepted": true, "reason": ""}), 11)
    );
    assert!(site.until_phase(&name, "Ready")["status"]["address"].is_string());
    let (pod, players) = (site.get("pods", &name), format!("{},{}", uuid(1), uuid(2)));
    for (label, value) in [
        ("minigame/game-type", "spleef"),
        ("minigame/queue-id", id),
        ("haus.gamer.k8s/enable-server-discovery", "true"),
        ("haus.gamer.k8s/server-name", &name),
    ] {
        assert_eq!(pod["metadata"]["labels"][label], value);
    }
    assert_mentions(
        &pod["spec"]["containers"][0]["env"],
        &json!({"name": "MINIGAME_PARTICIPANTS", "value": players}).to_string(),
    );
    assert_eq!(
        (&pod["metadata"]["annotations"]["spawnery.cloud/participants"], &pod["spec"]["restartPolicy"]),
        (&json!(players), &json!("Never"))
    );
    assert_eq!(pod["spec"]["nodeName"], site.get("servers", &name)["spec"]["node"]);
    assert_eq!(site.operator.api.get("/v1/servers")["servers"][0]["queueId"], id);

    let failed = [queue.insist("spleef", "second"), queue.insist("spleef", "third")];
    for (round, exit, phase) in
        [(&name, "exit-0", "Finished"), (&failed[0], "exit-1", "Failed"), (&failed[1], "exit-1", "Failed")]
    {
        site.until_phase(round, "Ready");
        site.steer(round, "state", exit);
        site.until_phase(round, phase);
        site.until_gone("pods", round);
    }
    assert_eq!((queue.ask("spleef", id), queue.insist("spleef", "second")), (answer, failed[0].clone()));
    assert_eq!(site.names("pods").len(), 0, "a late repeat starts nothing");
    site.edit_group("spleef", json!({"finishedRetentionSeconds": 0, "minigame": {"maxRoundSeconds": 1}}));
    site.until_gone("servers", &name);
    site.events(&queue.insist("spleef", "endless"), "RoundTooLong");
}

#[test]
fn one_queue_sent_a_hundred_times_to_two_replicas_gets_one_pod_also_across_a_change_of_leader() {
    // A start that comes while the lease has lapsed gets no answer, so this one must outlast any stall.
    let (mut site, _redis, mut queue) = arcade(json!({}), "--lease=10s --write-timeout=2s");
    let follower = site.replica(&site.plane.admin.url);
    (0..100).for_each(|_| queue.publish(start("spleef", "one")));
    let answers: Vec<_> =
        (0..100).map(|_| queue.answer()).filter(|answer| answer["code"] != "CLUSTER_UNAVAILABLE").collect();
    let first = queue.ask("spleef", "one");
    assert!(answers.iter().all(|answer| *answer == first), "{}", json!(answers));

    // The leader dies with a create under way, which lands after it.
    let (spoiled, crash) = mpsc::channel();
    site.proxy.spoil(move |call| {
        (call.starts_with("POST") && call.contains("/servers?")).then(|| (spoiled.send(()), Fault::Unanswered).1)
    });
    queue.publish(start("spleef", "two"));
    crash.recv().unwrap();
    site.operator.process.kill();
    await_subscription(&follower, 1);
    let _perhaps_answered = queue.answers.try_iter().count();
    let mut names = vec![queue.insist("spleef", "one"), queue.insist("spleef", "two")];
    assert_eq!(first["server"], names[0]);
    for name in &names {
        site.until_phase(name, "Ready");
    }
    names.sort();
    assert_eq!((site.names("pods"), queue.answers.try_iter().count()), (names, 0));
}

#[test]
fn the_next_start_is_answered_after_redis_restarts_or_its_connection_dies_in_silence() {
    let mut redis = Redis::start(&PLANE.folder, "");
    let link = Link::between([127, 0, 0, 1], ([127, 0, 0, 1], redis.port).into());
    let site = Site::new(json!({}), &format!("--redis-url=redis://{}", link.address));
    site.add_group("spleef", game("1Gi", json!({})));
    await_subscription(&site.operator, 1);
    let subscriptions = || site.operator.process.log().matches("subscribed to").count();
    let before = subscriptions();
    redis.restart();
    await_subscription(&site.operator, before + 1);
    let mut queue = Queue::new(&redis.url());
    assert_eq!(queue.ask("spleef", "restarted")["accepted"], true);
    let before = subscriptions();
    link.mute();
    await_subscription(&site.operator, before + 1);
    assert_eq!(queue.ask("spleef", "muted")["accepted"], true);
}

#[test]
fn redis_takes_tls_and_a_user_with_just_these_rights() {
    let files = "--tls-cert-file apiserver.crt --tls-key-file apiserver.key --tls-auth-clients no";
    let redis = Redis::start(
        &PLANE.folder,
        &format!("--port 0 --tls-port PORT {files} --user gate on >hunter2 &minigame:* +subscribe +publish +ping"),
    );
    let site = Site::new(
        json!({}),
        &format!("--redis-url=rediss://gate:hunter2@127.0.0.1:{}/1 --redis-ca=ca.crt", redis.port),
    );
    await_subscription(&site.operator, 1);
    let mut cli = Command::new("redis-cli");
    cli.args([
        "--tls",
        "--cacert",
        "ca.crt",
        "-p",
        &redis.port.to_string(),
        "publish",
        "minigame:start",
        &start("none", "q").to_string(),
    ]);
    assert_eq!(cli.current_dir(&PLANE.folder).output().unwrap().stdout, b"1\n");
    let refused = || site.operator.metric(r#"requests_total{op="round",code="GROUP_NOT_FOUND"}"#);
    eventually(|| Some(()).filter(|()| refused() == 1).ok_or_else(|| site.operator.process.log()));
    sleep(Duration::from_secs(2));
    assert_eq!(refused(), 1);
    assert!(!site.operator.process.log().contains("NOPERM") && !site.operator.process.log().contains("hunter2"));
}

#[test]
fn a_bad_message_gets_a_rejection_or_a_metric_and_a_flood_takes_no_more_memory() {
    let (site, _redis, mut queue) = arcade(json!({"maxInstances": 1, "minigame": {"minPlayers": 2}}), "");
    for unanswerable in ["", "{", "[]", r#"{"game": "spleef"}"#, &json!({"queue_id": "q".repeat(9000)}).to_string()] {
        queue.publish(unanswerable);
    }
    for (changes, code) in [
        (json!({"game": "siege"}), "GROUP_NOT_FOUND"),
        (json!({"game": "w"}), "NOT_A_MINIGAME"),
        (json!({"game": 7}), "BAD_REQUEST"),
        (json!({"players": null}), "BAD_REQUEST"),
        (json!({"players": []}), "BAD_PLAYERS"),
        (json!({"players": [uuid(1), "$(HOME)"]}), "BAD_PLAYERS"),
        (json!({"players": [uuid(1), uuid(1)]}), "BAD_PLAYERS"),
        (json!({"players": (0..11).map(uuid).collect::<Vec<_>>()}), "BAD_PLAYERS"),
        (json!({"players": (0..50_000).map(uuid).collect::<Vec<_>>()}), "PAST_LIMIT"),
        (json!({"queue_id": "not a label"}), "BAD_QUEUE_ID"),
        (json!({"queue_id": 7}), "BAD_REQUEST"),
    ] {
        let message = merged(start("spleef", "q"), changes);
        queue.publish(&message);
        let answer = queue.answer();
        assert_eq!(
            (&answer["code"], &answer["accepted"], &answer["queue_id"], &answer["server"]),
            (&json!(code), &json!(false), &message["queue_id"], &json!(""))
        );
    }
    assert_eq!(site.operator.metric("unanswered_total"), 5);
    let name = queue.insist("spleef", "first");
    assert_eq!(queue.ask("spleef", "second")["code"], "ROUNDS_AT_CEILING");

    // 200 MB of starts, each of which wants a place in line.
    let before = site.operator.process.peak_memory();
    let mut padded = merged(start("spleef", "q"), json!({"padding": "p".repeat(40_000)}));
    for index in 0..5000 {
        padded["queue_id"] = format!("flood-{index}").into();
        queue.publish(&padded);
    }
    eventually(|| {
        queue.publish(start("spleef", "first"));
        queue.answers.try_iter().find(|answer| answer["server"] == name).ok_or(String::new())
    });
    assert!(site.operator.process.peak_memory() - before < 64.0);
    assert!(site.operator.metric("waiting_queues") <= 4096);
}

#[test]
fn room_goes_to_the_queue_that_has_waited_longest_while_it_asks() {
    let (site, _redis, mut queue) = arcade(json!({}), "--line-patience=10s");
    confine(&site, "2560Mi");
    let rounds = [queue.insist("spleef", "a"), queue.insist("spleef", "b")];
    let mut position = |id| {
        let answer = queue.ask("spleef", id);
        assert_eq!(answer["reason"], if answer["accepted"] == true { "" } else { NO_ROOM });
        answer["position"].as_u64()
    };
    assert_eq!(["c", "d", "e", "d"].map(&mut position), [1, 2, 3, 2].map(Some), "a fifth of the node stays free");
    let end = |name: &str| {
        site.until("pods", name, "/status/phase", "Running");
        site.steer(name, "state", "exit-0");
        site.until_gone("pods", name);
    };
    end(&rounds[0]);
    let mut turn = |winner: &'static str, behind: &'static str| {
        eventually(|| {
            assert!(position(behind).is_some(), "{behind} got ahead of {winner}");
            if position(winner).is_none() { Ok(()) } else { Err(winner.to_owned()) }
        })
    };
    turn("c", "e");
    end(&rounds[1]);
    eventually(|| position("e").map_or(Ok(()), |place| Err(format!("d no longer asks, and e is still at {place}"))));
}

#[test]
fn a_pod_that_finds_no_node_is_given_up_and_a_retry_gets_a_new_one() {
    let (site, _redis, mut queue) = arcade(json!({}), "--placement-deadline=1s");
    confine(&site, "2Gi");
    // The operator hears of the taint only after it has counted on the node.
    site.proxy.delay_watches(Duration::from_secs(20));
    let taint = |taints| {
        site.plane.admin.ok("PATCH", &format!("/api/v1/nodes/{}", site.namespace), &json!({"spec": {"taints": taints}}))
    };
    let before = site.plane.admin.get(&format!("/api/v1/nodes/{}", site.namespace))["spec"]["taints"].take();
    taint(json!([{"key": "broken", "effect": "NoSchedule"}]));
    let name = queue.insist("spleef", "q");
    let first = uid(&site.get("servers", &name));
    site.proxy.delay_watches(Duration::ZERO);
    site.events(&name, "NeverPlaced");
    site.until_gone("pods", &name);
    taint(before);
    // The scheduler may be the last to hear that the taint is gone, and then one more pod is given up.
    let placed = eventually(|| {
        let server = site.get("servers", &queue.insist("spleef", "q"));
        if server["status"]["phase"] == "Ready" { Ok(server) } else { Err(server.to_string()) }
    });
    assert_ne!(uid(&placed), first);
}

#[test]
fn a_warm_server_is_hidden_taken_once_refilled_replaced_and_gives_way() {
    let (site, _redis, mut queue) = arcade(json!({"serverNameLabels": ["example.com/name"]}), "--capacity-buffer=0");
    confine(&site, "3Gi");
    site.edit_network(json!({"minigames": {"discoveryLabel": "example.com/find"}}));
    let proxy = site.proxy_agent("gateway");
    site.edit_group("spleef", json!({"minigame": {"warmPool": 1}}));
    let warm = |other_than: &str| {
        eventually(|| {
            let servers = site.operator.api.get("/v1/servers")["servers"].take();
            let found = servers
                .as_array()
                .unwrap()
                .iter()
                .find(|it| it["warm"] == true && it["phase"] == "Ready" && it["name"] != other_than);
            found
                .inspect(|warm| assert_eq!(warm["address"], Value::Null))
                .map(|it| it["name"].as_str().unwrap().to_owned())
                .ok_or(servers.to_string())
        })
    };
    let first = warm("");
    let before = site.get("pods", &first);
    assert!(
        !before["metadata"]["labels"].to_string().contains("example.com")
            && !json!(proxy.rest()).to_string().contains("registerServer")
    );

    for id in ["a", "b"] {
        queue.publish(start("spleef", id));
    }
    let taken = [queue.answer(), queue.answer()].map(|answer| answer["server"] == first);
    assert_eq!(taken.iter().filter(|&&taken| taken).count(), 1);
    proxy.until("/message/registerServer/server", |server| server["name"] == first);
    let pod = site.get("pods", &first);
    assert_eq!(
        (uid(&pod), &pod["metadata"]["labels"]["example.com/find"], &pod["metadata"]["labels"]["example.com/name"]),
        (uid(&before), &json!("true"), &json!(first))
    );
    assert_eq!(pod["metadata"]["annotations"]["spawnery.cloud/participants"], format!("{},{}", uuid(1), uuid(2)));

    let second = warm(&first);
    site.edit_group("spleef", json!({"image": "example/spleef:2"}));
    let third = warm(&second);
    assert_eq!(site.get("pods", &third)["spec"]["containers"][0]["image"], "example/spleef:2");
    site.add_group("siege", game("1Gi", json!({})));
    site.until_phase(queue.ask("siege", "c")["server"].as_str().unwrap(), "Ready");
    assert_mentions(site.events(&third, "ServerStopped").join(" "), "GaveWay");
    assert_eq!(uid(&site.get("pods", &first)), uid(&before), "a round is never replaced");
}

#[test]
fn the_command_starts_a_round_without_redis() {
    let site = Site::new(json!({}), "");
    site.add_group("spleef", game("1Gi", json!({})));
    let run = |arguments: &[&str]| {
        let output =
            configure(&mut spawngate(), site.plane, &site.operator.api).arg("round").args(arguments).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (status, printed) = run(&["spleef", &uuid(1), "--queue-id", "q", "--wait"]);
    assert_eq!(status, Some(0), "{printed}");
    assert_mentions(printed, site.get("servers", &site.names("servers")[0])["status"]["address"].as_str().unwrap());
    assert_mentions(run(&["spleef", &uuid(1), "--queue-id", "q", "-o", "json"]).1, r#""repeat":true"#);
    assert_eq!(run(&["spleef", "steve"]).0, Some(1));
    let misspelt = json!({"game": "spleef", "queueId": "r", "players": [uuid(1)], "dryRun": true});
    assert_eq!((site.operator.api.call("POST", "/v1/round", &misspelt).0, site.names("servers").len()), (400, 1));
}
