//! What the API server takes and refuses, and what the operator's own token may do.

use std::fs;

use serde_json::{Value, json};
use spawngate_core::lint::{LintCode, Severity, lint};
use spawngate_core::manifests::Manifests;
use spawngate_testbed::checkout;
use spawngate_tests::objects::{claim, group, merged, network, sized};

use crate::assert_mentions;
use crate::site::{PLANE, Site};

#[test]
fn the_generated_files_are_up_to_date() {
    let openapi = format!("{:#}\n", spawngate_operator::openapi());
    for (path, command, fresh) in [
        ("operator/chart/files/crds.yaml", "crds", spawngate_operator::crd::yaml().unwrap()),
        ("docs/openapi.json", "openapi", openapi),
    ] {
        assert!(
            fs::read_to_string(checkout(path)).unwrap() == fresh,
            "run: target/debug/spawngate-operator {command} > {path}"
        );
    }
}

/// What the API server says against the object, once it is known that lint gives the same verdict.
#[track_caller]
fn complaint(object: &Value) -> Option<String> {
    let object = merged(object.clone(), json!({"metadata": {"namespace": "default"}}));
    let plural = object["kind"].as_str().unwrap().to_lowercase() + "s";
    let (status, answer) = PLANE.admin.call(
        "POST",
        &format!("/apis/spawnery.cloud/v1alpha1/namespaces/default/{plural}?dryRun=All&fieldValidation=Strict"),
        &object,
    );
    let mut manifests = Manifests::default();
    manifests.add("file", object.to_string().as_bytes()).unwrap();
    // These apply, and then refuse starts.
    let mut errors =
        lint(&manifests, &[LintCode::GroupAboveMax, LintCode::RequestAboveLimit, LintCode::JvmCannotStart]);
    errors.retain(|finding| finding.severity == Severity::Error);
    assert_eq!(status == 201, errors.is_empty(), "{object}\nthe API server: {}\nlint: {errors:?}", answer["message"]);
    answer["message"].as_str().map(str::to_owned)
}

#[test]
fn the_api_server_and_lint_give_the_same_verdicts() {
    let scaling = json!({"minReplicas": 1, "maxReplicas": 2, "spareSlots": 0});
    let ephemeral = |changes| {
        merged(
            merged(
                group("w", json!({"type": "Ephemeral", "scaling": scaling})),
                json!({"spec": {"maxInstances": null, "storage": null}}),
            ),
            json!({"spec": changes}),
        )
    };
    let on_demand = |changes| merged(group("w", sized()), json!({"spec": changes}));
    let mount =
        |path: &str| on_demand(json!({"mounts": [{"name": "m", "mountPath": path, "secret": {"secretName": "s"}}]}));
    let max = |memory: Value| on_demand(json!({"memberResources": {"max": {"memory": memory}}}));
    let spawnery = |changes| on_demand(merged(json!({"image": "ghcr.io/spawnery/paper:1"}), changes));
    let keep = |entry: &str| spawnery(json!({"storage": {"keep": [entry]}}));
    let minigame = |changes| ephemeral(merged(json!({"type": "Minigame"}), changes));
    let minigame = |changes| merged(minigame(changes), json!({"spec": {"scaling": null}}));
    for good in [
        keep("world*/region/r.?.mca"),
        keep("..."),
        on_demand(json!({"storage": {"backend": "ObjectStore", "keep": ["world"], "retention": {"maxAgeDays": 1}}})),
        spawnery(json!({"extraFiles": {"image": "files:1", "pullPolicy": "Never"}, "playableSlots": 10})),
        on_demand(json!({"joinPermission": {}, "displayName": "Worlds", "attributes": {"tier": "gold"}})),
        minigame(json!({})),
        minigame(
            json!({"maxInstances": 3, "finishedRetentionSeconds": 0, "minigame": {"minPlayers": 10, "warmPool": 1}}),
        ),
        on_demand(json!({"maxInstances": 0, "changeoverStage": 0, "storage": {"backend": "Claim", "size": 2_000_000}})),
        ephemeral(json!({})),
        max(json!("2049Mi")),
        max(json!(2_147_483_649_u64)),
        max(json!("3e9")),
        mount("/data/plugins/a.jar"),
        mount("/config/paper-global.yml"),
    ] {
        assert_eq!(complaint(&good), None);
    }
    for (bad, why) in [
        (on_demand(json!({"scaling": scaling})), "spec.scaling is not allowed for type OnDemand"),
        (on_demand(json!({"replicas": 1})), "spec.replicas is not allowed for type OnDemand"),
        (on_demand(json!({"update": {"strategy": "Rolling"}})), "spec.update is not allowed for type OnDemand"),
        (on_demand(json!({"changeoverStage": 1})), "spec.changeoverStage is not allowed"),
        (on_demand(json!({"storage": null})), "spec.storage is required for type OnDemand"),
        (on_demand(json!({"maxInstances": null})), "spec.maxInstances is required for type OnDemand"),
        (on_demand(json!({"maxInstances": -1})), "maxInstances"),
        (on_demand(json!({"maxInstances": 1_u64 << 32})), "maxInstances"),
        (on_demand(json!({"maxPlayers": 0})), "maxPlayers"),
        (on_demand(json!({"type": "Persistent"})), "does not run Persistent groups"),
        (on_demand(json!({"maxInstance": 1})), "unknown field"),
        (on_demand(json!({"memberResources": {"max": {"cpu": 0.5}}})), "max.cpu"),
        (on_demand(json!({"memberResources": {"nonHeap": "16Gi"}})), "must be above nonHeap"),
        (on_demand(json!({"env": [{"name": "SPAWNERY_HEAP", "value": "1m"}]})), "the operator's"),
        (on_demand(json!({"env": [{"name": "A"}, {"name": "A"}]})), "Duplicate"),
        (on_demand(json!({"env": [{"name": "EULA", "value": true}]})), "must be of type string"),
        (on_demand(json!({"podLabels": {"spawnery.cloud/role": "proxy"}})), "the operator's"),
        (on_demand(json!({"serverNameLabels": ["spawnery.cloud/key"]})), "the operator's"),
        (on_demand(json!({"storage": {"backend": "ObjectStore"}})), "keep is required"),
        (on_demand(json!({"storage": {"retention": {"last": 2}}})), "needs the backend ObjectStore"),
        (on_demand(json!({"mounts": [{"name": "m", "mountPath": "/m"}]})), "exactly one"),
        (on_demand(json!({"configOverlay": {"name": "a"}})), "only Spawnery's images"),
        (spawnery(json!({"imageKind": "Plain", "storage": {"keep": ["a"]}})), "only Spawnery's images"),
        (on_demand(json!({"storage": {"keep": ["a"], "replace": ["b"]}})), "only Spawnery's images"),
        (spawnery(json!({"storage": {"replace": ["a"]}})), "keep is required"),
        (spawnery(json!({"storage": {"keep": ["a"], "replace": ["a"]}})), "in both"),
        (spawnery(json!({"extraPlugins": {"claimName": "a", "image": "b"}})), "either claimName"),
        (spawnery(json!({"extraPlugins": {"claimName": "a", "pullPolicy": "Never"}})), "either claimName"),
        (spawnery(json!({"substitution": {"prefix": "cfg"}})), "should match"),
        (on_demand(json!({"joinPermission": {"node": "A b"}})), "should match"),
        (on_demand(json!({"playableSlots": 11})), "above maxPlayers"),
        (on_demand(json!({"attributes": {"k".repeat(65): ""}})), "at most 64"),
        (on_demand(json!({"minigame": {}})), "spec.minigame is not allowed for type OnDemand"),
        (minigame(json!({"minigame": {"minPlayers": 11}})), "above maxPlayers"),
        (minigame(json!({"idleTimeoutSeconds": 1})), "not allowed for type Minigame"),
        (max(Value::Null), "max.memory is required"),
        (max(json!("2Gi")), "must be above nonHeap"),
        (max(json!("16GB")), "should match"),
        (max(json!("-1Gi")), "should match"),
        (max(json!("1e10000000")), "should match"),
        (mount("/data"), "plain absolute path"),
        (mount("/data/"), "plain absolute path"),
        (mount("/a/../data"), "plain absolute path"),
        (mount("/etc/spawnery/x"), "plain absolute path"),
        (ephemeral(json!({"scaling": null})), "spec.scaling is required for type Ephemeral"),
        (ephemeral(json!({"scaling": {"minReplicas": 3}})), "minReplicas"),
        (ephemeral(sized()), "spec.memberResources is not allowed for type Ephemeral"),
        (group(&"w".repeat(64), json!({})), "at most 63"),
        (merged(network(Value::Null), json!({"spec": {"forwardingSecretRef": null}})), "forwardingSecretRef"),
    ] {
        assert_mentions(complaint(&bad).unwrap_or_default(), why);
    }
    for entry in ["", "/world", "world/", "a/../b", "./a", "a//b", "**", "[ab]", "a\\b", "a\nb"] {
        assert_mentions(complaint(&keep(entry)).unwrap_or_default(), "a plain path");
    }
}

#[test]
fn lint_knows_every_field_of_the_schemas_and_refuses_the_same_ones() {
    fn walk(schema: &Value, path: &mut Vec<String>, visit: &mut dyn FnMut(&[String], &Value)) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            path.push(name.clone());
            visit(path, field);
            if name != "affinity" {
                walk(field, path, visit);
            }
            path.pop();
        }
    }
    let mut refused = 0;
    for (plural, sound) in [("networks", network(Value::Null)), ("servergroups", group("w", sized()))] {
        let crd = PLANE
            .admin
            .get(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.spawnery.cloud"));
        walk(
            &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"],
            &mut vec!["spec".to_owned()],
            &mut |path, field| {
                let value = match field["type"].as_str() {
                    Some("object") => json!({}),
                    Some("array") => json!([]),
                    Some("integer") => json!(1),
                    Some("boolean") => json!(true),
                    _ => field["enum"].get(0).cloned().unwrap_or(json!("1")),
                };
                let object = merged(sound.clone(), path.iter().rev().fold(value, |value, key| json!({key: value})));
                let is_refused = field["description"].as_str().is_some_and(|text| text.starts_with("Refused"));
                assert!(complaint(&object).is_some() || !is_refused, "{path:?}");
                refused += usize::from(is_refused);
            },
        );
    }
    assert!(refused > 5);
}

#[test]
fn what_a_server_or_a_world_was_made_with_cannot_be_changed() {
    let site = Site::new(json!({}), "");
    site.run("k");
    for (plural, name, spec) in [
        ("servers", "w-k", json!({"heap": "6Gi"})),
        ("servers", "w-k", json!({"resources": null})),
        ("servers", "w-k", json!({"key": "other"})),
        ("servergroups", "w", json!({"storage": {"storageClassName": "late"}})),
        ("servergroups", "w", json!({"type": "Ephemeral"})),
    ] {
        assert_mentions(
            site.plane.admin.call("PATCH", &site.path(plural, name), &json!({"spec": spec})).1,
            "cannot be changed",
        );
    }
}

#[test]
fn the_operators_token_can_delete_a_world_and_nothing_else() {
    let site = Site::new(json!({}), "");
    let operator = PLANE.admin.with_token(&PLANE.operator_token);
    let without = |key, label: &str| {
        merged(claim("w", key), json!({"metadata": {"labels": {format!("spawnery.cloud/{label}"): null}}}))
    };
    for claim in [
        claim("w", "k"),
        without("old", "key"),
        without("db", "managed-by"),
        merged(claim("w", "k"), json!({"metadata": {"name": "postgres"}})),
    ] {
        site.create(claim);
    }
    let owner = json!([{"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "0"}]);
    for (method, name, body) in [
        ("DELETE", "w-old-data", Value::Null),
        ("DELETE", "w-db-data", Value::Null),
        ("DELETE", "postgres", Value::Null),
        ("PATCH", "w-old-data", json!({"metadata": {"labels": {"spawnery.cloud/key": "old"}}})),
        ("PATCH", "w-db-data", json!({"metadata": {"labels": {"spawnery.cloud/managed-by": "spawnery-operator"}}})),
        ("PATCH", "w-old-data", json!({"metadata": {"ownerReferences": owner}})),
    ] {
        assert_mentions(operator.call(method, &site.path("claims", name), &body).1, "spawnery-world-deletion");
    }
    operator.ok("DELETE", &site.path("claims", "w-k-data"), &Value::Null);
    for (method, plural, name) in [
        ("GET", "secrets", "forwarding"),
        ("DELETE", "servergroups", "w"),
        ("DELETE", "claims", ""),
        ("GET", "configmaps", ""),
    ] {
        assert_eq!(operator.call(method, &site.path(plural, name), &Value::Null).0, 403, "{method} {plural}");
    }
}
