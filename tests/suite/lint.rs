//! What `lint` finds, and where.

use std::fmt::Write as _;
use std::fs;

use serde_json::json;
use spawngate_core::lint::{Finding, lint};
use spawngate_core::manifests::Manifests;
use spawngate_tests::checkout;

use crate::templates;

fn findings(text: &str) -> Vec<Finding> {
    let mut manifests = Manifests::default();
    manifests.add("file", text.as_bytes()).unwrap();
    lint(&manifests, &[])
}

#[test]
fn each_mistake_is_found_at_its_line_and_nothing_else_is() {
    let text = fs::read_to_string(checkout("tests/manifests/mistakes.yaml")).unwrap();
    let marked = (1..).zip(text.lines()).filter_map(|(line, text)| Some((line, text.split_once(" # ")?.1)));
    let mut expected: Vec<_> =
        marked.flat_map(|(line, codes)| codes.split(' ').map(move |code| (line, code.to_owned()))).collect();
    expected.sort();
    for text in [text.replace('\n', "\r\n"), text.clone()] {
        let mut found: Vec<_> = findings(&text)
            .iter()
            .map(|finding| (finding.line, json!(finding.code).as_str().unwrap().to_owned()))
            .collect();
        found.sort();
        assert_eq!(found, expected);
    }
    let mut messages = String::new();
    for finding in findings(&text) {
        writeln!(messages, "{:?}: {}", finding.severity, finding.message).unwrap();
    }
    insta::assert_snapshot!(messages);
}

#[test]
fn sound_manifests_have_no_finding() {
    let env = json!([
        {"name": "EULA", "value": "TRUE"}, {"name": "MEMORY", "value": ""}, {"name": "JVM_XX_OPTS", "value": "-Xms256m"},
        {"name": "VERSION", "valueFrom": {"configMapKeyRef": {"name": "versions", "key": "minecraft"}}},
    ]);
    let itzg = json!(templates(json!({"image": "itzg/minecraft-server", "env": env}))).to_string();
    let files = ["anchors", "helm-template"]
        .map(|name| fs::read_to_string(checkout(&format!("tests/manifests/{name}.yaml"))).unwrap());
    let mut by_network = templates(json!({"image": "itzg/minecraft-server", "env": [env[0]]}));
    by_network[0]["spec"]["defaults"]["minecraftVersion"] = "1.21.4".into();
    for text in files.iter().chain([&itzg, &json!(by_network).to_string()]) {
        assert_eq!(findings(text), []);
    }
}

#[test]
fn json_has_lines_too() {
    let text = format!("{:#}", json!(templates(json!({"maxInstance": 1}))));
    let line = 1 + text.lines().position(|line| line.contains("\"maxInstance\"")).unwrap();
    assert_eq!(findings(&text).iter().map(|finding| finding.line).collect::<Vec<_>>(), [line]);
}
