//! `examples/`, and the JavaScript and Java clients, against a real operator.

use std::process::Command;

use spawngate_testbed::{Operator, checkout, eventually, store_flags, store_variables};
use spawngate_tests::{binary, built, configure};

use crate::agents::agent_jar;
use crate::assert_mentions;
use crate::bucket::STORE;
use crate::site::PLANE;

#[test]
fn the_examples_apply_and_both_clients_and_a_proxys_plugin_run_on_them() {
    PLANE.add_namespace("minecraft");
    PLANE.kubectl(&["apply", "--warnings-as-errors", "-f", checkout("examples").to_str().unwrap()], "").unwrap();
    assert_mentions(PLANE.kubectl(&["get", "mcgroup", "-n", "minecraft"], "").unwrap(), "OnDemand");
    let operator = Operator::start(
        &PLANE,
        &PLANE.admin.url,
        &format!("--watch-namespace=minecraft {}", store_flags(&STORE.endpoint())),
    );
    let caller = operator.api.with_token(&PLANE.add_caller(
        "minecraft",
        "clients",
        &["check", "start", "stop", "delete", "list", "restore"],
    ));
    operator.await_lead();

    let (mut node, mut java) = (Command::new("node"), Command::new("java"));
    node.args(["--test", "wasm/js/test/operator.test.mjs"]);
    java.arg("-cp").arg(built(checkout(&format!("dist/spawngate-{}.jar", env!("CARGO_PKG_VERSION")))));
    java.arg("wasm/java/src/it/OperatorCheck.java");
    let proxy = eventually(|| {
        let pods = PLANE.admin.get("/api/v1/namespaces/minecraft/pods?labelSelector=spawnery.cloud/role%3Dproxy");
        pods["items"].get(0).cloned().ok_or_else(|| pods.to_string())
    });
    let mut tour = agent_jar();
    tour.args(["tour", "private-servers", "tour"]).env("SPAWNERY_TOKEN", PLANE.pod_token(&proxy));
    for mut client in [node, java, tour] {
        // The checks import worlds with the command.
        let path = format!("{}:{}", binary("spawngate").with_file_name("").display(), std::env::var("PATH").unwrap());
        client.envs(store_variables(&STORE.endpoint())).env_remove("AWS_SESSION_TOKEN").env("PATH", path);
        let output = configure(&mut client, &PLANE, &caller).current_dir(checkout("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    }
}
