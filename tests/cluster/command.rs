//! The command, against a real operator.

use serde_json::{Value, json};
use spawngate_tests::{configure, spawngate};

use crate::assert_mentions;
use crate::site::Site;

impl Site<'_> {
    /// The exit status, and all that it printed.
    fn spawngate(&self, arguments: &str) -> (i32, String) {
        let output =
            configure(spawngate().args(arguments.split(' ')), self.plane, &self.operator.api).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, part: &str) {
        let (found, text) = self.spawngate(arguments);
        assert_eq!(found, status, "{arguments}: {text}");
        assert_mentions(text, part);
    }
}

#[test]
fn start_list_stop_and_delete() {
    let site = Site::new(json!({}), "");
    site.expect("start w k --dry-run", 0, "would start");
    site.expect("list", 0, "no servers");
    site.expect("start w k --memory-limit 7GB", 1, "try memoryLimit 7Gi");
    site.expect("start w k --memory-limit 7Gi --wait", 0, "Ready: w-k at 127.");
    site.expect(&format!("list -n {}", site.namespace), 0, "7Gi     5Gi   127.");
    site.expect("stop w-k", 0, "its world is kept");
    let (status, text) = site.spawngate("start w k --wait -o json");
    let answer: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    assert_eq!(
        (status, &answer["alreadyRunning"], &answer["address"]),
        (0, &json!(false), &site.get("servers", "w-k")["status"]["address"])
    );
    site.expect("stop w-k -o json", 0, r#"{"ok":true,"name":"w-k"}"#);
    site.until_gone("servers", "w-k");
    site.expect("stop w-k", 1, "NOT_FOUND");
    site.expect("list --worlds", 0, "Stopped");
    site.expect("delete w k", 2, "--yes");
    assert_eq!(site.get("claims", "w-k-data")["metadata"]["deletionTimestamp"], Value::Null);
    site.expect("delete w k --yes", 0, "being deleted");
    site.until_gone("claims", "w-k-data");
}

#[test]
fn wait_says_why_it_waits_and_how_it_ends() {
    let site =
        Site::new(json!({"resources": {"requests": {"cpu": "1M"}}, "memberResources": {"max": {"cpu": "1M"}}}), "");
    site.ask("start", "k");
    site.until_reason("w-k", "PodUnschedulable");
    site.expect("start w k --wait --timeout 2", 1, "Insufficient cpu");
    site.add_group("broken", json!({"podLabels": {"simulator/state": "exit-3"}}));
    site.expect("start broken k --wait", 1, "exit code 3");
}

#[test]
fn the_token_goes_to_no_server_but_the_operator() {
    let site = Site::new(json!({}), "");
    site.expect(&format!("list --url {}", site.operator.health.url), 2, "must start with https://");
    site.expect(&format!("list --ca {}", site.plane.folder.join("ca.crt").display()), 2, "certificate");
    let output =
        configure(spawngate().arg("list"), site.plane, &site.operator.api.with_token("made-up")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(String::from_utf8_lossy(&output.stdout), "UNAUTHENTICATED");
}
