//! Worlds in a real S3.

use std::fs;
use std::io::{self, Read as _, Write as _};
use std::net::TcpListener;
use std::sync::LazyLock;

use serde_json::{Value, json};
use spawngate_testbed::{Link, Process, S3, binary, checkout, eventually, store_flags, store_variables};
use spawngate_tests::objects::{claim, merged};
use spawngate_tests::{configure, spawngate};

use crate::agents::{Agent, UNHURRIED, with_agent};
use crate::assert_mentions;
use crate::sidecar::Sidecar;
use crate::site::{PLANE, Site};

pub static STORE: LazyLock<S3> = LazyLock::new(|| {
    let folder = checkout("target/cluster/s3");
    _ = fs::remove_dir_all(&folder);
    S3::start("weed", &folder)
});

pub fn in_bucket() -> Value {
    json!({"storage": {"backend": "ObjectStore", "keep": ["world"], "retention": {"last": 9}}})
}

fn site(changes: Value) -> (Site<'static>, Link) {
    let link = STORE.link([127, 0, 0, 1]);
    (Site::new(changes, &format!("{} {UNHURRIED}", store_flags(&link.endpoint()))), link)
}

/// Runs `spawngate world`, and gives its output.
#[track_caller]
fn world(arguments: &[&str]) -> Result<String, String> {
    let mut command = spawngate();
    command.args(["world", arguments[0], "--store", &format!("s3://{}/all", S3::BUCKET)]).args(&arguments[1..]);
    let output = command.envs(store_variables(&STORE.endpoint())).env_remove("AWS_SESSION_TOKEN").output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

/// Adds a generation to the world `NAMESPACE/GROUP/KEY` for each of `blocks`.
fn import(id: &str, blocks: &[&str]) {
    for block in blocks {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("world")).unwrap();
        fs::write(folder.path().join("world/block"), block).unwrap();
        world(&["import", id, folder.path().to_str().unwrap()]).unwrap();
    }
}

/// Starts `key` of `w`, and its sidecar.
fn run(site: &Site<'_>, key: &str) -> Sidecar {
    site.run(key);
    Sidecar::attach(site, &format!("w-{key}"))
}

/// Puts one request to HTTP, to gRPC and to the command, and gives the answer that all agree on.
#[track_caller]
fn on_every_door(site: &Site<'_>, proxy: &Agent, (group, key): (&str, &str), generation: Option<i64>) -> Value {
    let (path, verb) =
        if generation.is_some() { ("restore", "restoreWorld") } else { ("restore-points", "listRestorePoints") };
    let request = merged(json!({"group": group, "key": key}), json!({"generation": generation}));
    let http = site
        .operator
        .api
        .call("POST", &format!("/v1/{path}"), &merged(request.clone(), json!({"namespace": site.namespace})))
        .1;
    let mut command = spawngate();
    configure(&mut command, site.plane, &site.operator.api)
        .args([path, "-n", &site.namespace, "-o", "json", group, key])
        .args(generation.map(|it| it.to_string()));
    assert_eq!(serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap(), http);
    let grpc = proxy.ask(verb, request);
    if http["ok"] == true {
        // Protobuf's JSON has 64-bit numbers in quotes.
        assert_eq!(
            grpc[verb].to_string().replace('"', ""),
            merged(http.clone(), json!({"ok": null})).to_string().replace('"', "")
        );
    } else {
        assert_eq!(grpc["error"], json!({"reason": http["reason"], "message": http["message"]}));
    }
    http
}

#[test]
fn a_block_outlasts_a_stop_and_a_restore_brings_back_the_world_before_it() {
    let (site, _link) = site(in_bucket());
    let proxy = site.proxy_agent("gateway");
    let ask = |generation| on_every_door(&site, &proxy, ("w", "k"), generation);
    for (found, block) in [(None, "dirt"), (Some("dirt"), "gold")] {
        let sidecar = run(&site, "k");
        assert_eq!((sidecar.block().as_deref(), site.names("claims").len()), (found, 0));
        sidecar.place(block);
        assert_eq!(ask(Some(1))["code"], "MEMBER_RUNNING");
        site.ask("stop", "k");
        assert_eq!(
            (ask(Some(1))["code"].take(), ask(None)["settling"] == true),
            (json!("MEMBER_STOPPING"), found.is_some())
        );
        sidecar.end(&site);
    }
    // The operator hears that the pod is gone a moment after we do.
    let points = || site.operator.api.ok("POST", "/v1/restore-points", &json!({"group": "w", "key": "k"}));
    eventually(|| Some(()).filter(|()| points()["settling"] == false).ok_or(String::new()));
    let listed = ask(None);
    assert_eq!(
        (&listed["points"][0]["generation"], &listed["points"][0]["current"], &listed["settling"]),
        (&json!(2), &json!(true), &json!(false))
    );
    assert_eq!([ask(Some(2))["code"].take(), ask(Some(7))["code"].take()], ["ALREADY_CURRENT", "GENERATION_NOT_FOUND"]);
    proxy.subscribe();
    assert_eq!(
        ask(Some(1)),
        json!({"ok": true, "generation": 3, "restoredFrom": 1}),
        "the second and third are repeats"
    );
    proxy.until("/message/cloudEvent", |event| event["kind"] == "WorldRestored" && event["group"] == "w");
    assert_eq!(site.operator.api.get("/v1/servers?worlds=true")["worlds"][0]["name"], "w-k");

    let sidecar = run(&site, "k");
    assert_eq!(sidecar.block().unwrap(), "dirt");
    assert_eq!(site.ask("delete", "k"), json!({"ok": true, "name": "w-k", "server": true, "world": true}));
    assert_eq!(ask(Some(1))["code"], "RESTORE_OF_DELETED_WORLD");
    sidecar.end(&site);
    eventually(|| Some(()).filter(|()| site.ask("delete", "k")["code"] == "WORLD_NOT_FOUND").ok_or(String::new()));
    assert_mentions(world(&["list", &format!("{}/w/k", site.namespace)]).unwrap_err(), "no world");
    assert_eq!(run(&site, "k").block(), None);
}

#[test]
fn every_other_restore_row_is_the_same_on_every_door() {
    let ((site, link), bare) = (site(in_bucket()), Site::new(in_bucket(), UNHURRIED));
    site.add_group("claims", json!({}));
    site.add_lobby(1, true);
    let (proxy, other) = (site.proxy_agent("gateway"), bare.proxy_agent("gateway"));
    assert_eq!([bare.ask("start", "k")["code"].take(), bare.ask("delete", "k")["code"].take()], ["NO_WORLD_SYNC"; 2]);
    for generation in [None, Some(1)] {
        assert_eq!(on_every_door(&bare, &other, ("w", "k"), generation)["code"], "NO_WORLD_SYNC");
        for (world, code) in [
            (("none", "k"), "GROUP_NOT_FOUND"),
            (("w", "k"), "WORLD_NOT_FOUND"),
            (("lobby", "k"), "NOT_ON_DEMAND"),
            (("claims", "k"), "NO_HISTORY"),
            (("w", "K"), "KEY_NOT_A_LABEL"),
        ] {
            assert_eq!(on_every_door(&site, &proxy, world, generation)["code"], code);
        }
    }
    link.cut();
    assert_eq!(on_every_door(&site, &proxy, ("w", "k"), Some(1))["code"], "BUCKET_UNAVAILABLE");
    assert_eq!((site.ask("start", "k")["reason"].take(), site.names("servers").len()), (json!("UNAVAILABLE"), 1));
}

#[test]
fn while_the_last_upload_cannot_finish_the_server_says_why_and_its_key_waits() {
    let (site, link) = site(in_bucket());
    for (block, end) in [("stopped", None), ("exited", Some("exit-0")), ("crashed", Some("exit-1"))] {
        let sidecar = run(&site, "k");
        sidecar.place(block);
        link.cut();
        match end {
            Some(exit) => site.steer("w-k", "state", exit),
            None => _ = site.ask("stop", "k"),
        }
        sidecar.process.signal("TERM");
        eventually(|| {
            let listed = site.operator.api.get("/v1/servers").to_string();
            if listed.contains("until its last play is in the bucket: the store is unreachable") {
                Ok(())
            } else {
                Err(listed)
            }
        });
        assert_eq!((site.ask("start", "k")["code"].take(), site.names("pods").len()), (json!("MEMBER_STOPPING"), 1));
        link.restore();
        site.ask("stop", "k");
        sidecar.end(&site);
        let exported = tempfile::tempdir().unwrap();
        world(&["export", &format!("{}/w/k", site.namespace), exported.path().to_str().unwrap()]).unwrap();
        assert_eq!(fs::read_to_string(exported.path().join("world/block")).unwrap(), block);
    }
}

#[test]
fn a_world_on_the_other_backend_is_never_started_empty() {
    let (site, _link) = site(in_bucket());
    site.add_claim(claim("w", "on-claim"));
    import(&format!("{}/w/in-bucket", site.namespace), &["dirt"]);
    assert_eq!(site.ask("start", "on-claim")["code"], "WORLD_ELSEWHERE");
    site.edit_group("w", json!({"storage": {"backend": null, "keep": null, "retention": null}}));
    assert_eq!(site.ask("start", "in-bucket")["code"], "WORLD_ELSEWHERE");
    site.create(merged(spawngate_tests::objects::server("w", "in-bucket", ""), json!({"status": null})));
    assert_mentions(&site.until_reason("w-in-bucket", "ServerRefused")["status"], "is in the bucket");
    assert_eq!(site.names("claims"), ["w-on-claim-data"]);
    site.run("on-claim");
    assert_eq!(site.ask("delete", "in-bucket")["world"], true);
    site.run("in-bucket");
}

#[test]
fn the_game_gets_no_credentials_and_its_pod_days_of_grace() {
    let (site, _link) = site(with_agent(true, in_bucket()));
    site.run("k");
    let spec = site.get("pods", "w-k")["spec"].take();
    assert_eq!(spec["terminationGracePeriodSeconds"], 7 * 24 * 3600);
    assert_mentions(&spec["initContainers"], "control-files");
    assert_mentions(&spec["containers"], r#"{"name":"SPAWNERY_WORLD_SYNC","value":"1"}"#);
    assert!(
        ["AWS_", "spawngate-worlds", "worlds-state"].iter().all(|word| !spec["containers"].to_string().contains(word))
    );
    for theft in [
        json!({"env": [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "spawngate-worlds", "key": "any"}}}], "mounts": null}),
        json!({"mounts": [{"name": "keys", "mountPath": "/keys", "secret": {"secretName": "spawngate-worlds"}}], "env": null}),
    ] {
        site.edit_group("w", theft);
        assert_eq!(site.until_condition("w", "Accepted", "False")["reason"], "SecretNotAllowed");
    }
}

#[test]
fn a_new_leader_finishes_a_deletion_and_ages_idle_worlds() {
    let (mut site, _link) = site(in_bucket());
    let [kept, doomed] = ["kept", "doomed"].map(|key| format!("{}/w/{key}", site.namespace));
    import(&kept, &["a", "b", "c"]);
    import(&doomed, &["a"]);
    let sidecar = run(&site, "doomed");
    site.edit_group("w", json!({"storage": {"retention": {"last": 2, "maxAgeDays": 1}}}));
    site.ask("delete", "doomed");
    site.operator.process.terminate();
    site.operator = site.replica(&site.plane.admin.url);
    sidecar.end(&site);
    eventually(|| {
        let points =
            site.operator.api.call("POST", "/v1/restore-points", &json!({"group": "w", "key": "kept"})).1["points"]
                .take();
        let is_gone = world(&["list", &doomed]).is_err_and(|why| why.contains("no world"));
        if is_gone && points.as_array().map(Vec::len) == Some(2) { Ok(()) } else { Err(points.to_string()) }
    });
}

#[test]
fn a_store_without_create_if_absent_is_refused_at_start_up() {
    let store = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", store.local_addr().unwrap());
    std::thread::spawn(move || {
        let body = "<Error><Code>NotImplemented</Code></Error>";
        for mut client in store.incoming().flatten() {
            _ = client.read(&mut [0; 8192]);
            let length = body.len();
            _ = write!(client, "HTTP/1.1 501 No\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}");
            // Closing it with something unread would reset it.
            _ = io::copy(&mut client, &mut io::sink());
        }
    });
    let flags = "--watch-namespace=unfit --kubeconfig=kubeconfig --listen=127.0.0.1:0 --listen-health=127.0.0.1:0";
    let variables = store_variables(&endpoint).map(|(name, value)| format!("{name}={value}"));
    let program = [binary("spawngate-operator").display().to_string(), "--worlds-image=any".to_owned()];
    let arguments: Vec<_> = variables.into_iter().chain(program).chain(flags.split(' ').map(str::to_owned)).collect();
    let mut operator = Process::start("env", &arguments, PLANE.folder.join("unfit.log"));
    eventually(|| Some(()).filter(|()| operator.log().contains("create-if-absent")).ok_or_else(|| operator.log()));
    assert!(!operator.terminate().success() && !operator.log().contains("serving"));
}
