//! The pod of each kind of image. Every namespace here admits only `restricted` pods.

use std::process::Command;

use serde_json::{Map, Value, json};

use crate::assert_mentions;
use crate::site::Site;

/// The pod of a start with these options, in a new group with these changes.
fn pod(site: &Site<'_>, group: &str, changes: Value, options: Value) -> Value {
    site.add_group(group, changes);
    site.operator.api.ok("POST", "/v1/start", &json!({"group": group, "key": "k", "options": options}));
    site.until_phase(&format!("{group}-k"), "Ready");
    site.get("pods", &format!("{group}-k"))
}

fn env(pod: &Value) -> Map<String, Value> {
    let variables = pod["spec"]["containers"][0]["env"].as_array().unwrap().iter();
    variables
        .map(|variable| {
            (
                variable["name"].as_str().unwrap().to_owned(),
                variable.get("valueFrom").or(variable.get("value")).cloned().unwrap_or(json!("")),
            )
        })
        .collect()
}

fn heap() -> Value {
    json!({"memoryLimit": "8Gi", "heap": "5G"})
}

#[test]
fn spawnerys_image_gets_its_heap_and_its_files() {
    let site = Site::new(json!({}), "");
    let shared = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}});
    site.create(
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "jars"}, "spec": shared}),
    );
    let changes = json!({
        "image": "ghcr.io/spawnery/purpur:26.3", "storage": {"keep": ["world*", "$(HOME)"], "replace": ["arena"]},
        "configOverlay": {"name": "tuning"}, "extraPlugins": {"claimName": "jars"}, "substitution": {"prefix": "CFG_"},
    });
    let pod = pod(&site, "g", changes, heap());
    assert_eq!((&env(&pod)["SPAWNERY_HEAP"], &env(&pod)["SPAWNERY_SERVER"]), (&json!("4768m"), &json!("g-k")));
    assert_eq!(pod["spec"]["securityContext"]["runAsUser"], 10001);
    assert_eq!(pod["metadata"]["annotations"]["spawnery.cloud/config.yaml"], "maxPlayers: 10\n");
    assert_mentions(&pod["spec"]["volumes"], r#""path":"forwarding.secret""#);
    let settings = ["KEEP", "REPLACE", "SUBSTITUTION_PREFIX", "OPERATOR_ENDPOINT"]
        .map(|name| env(&pod)[&format!("SPAWNERY_{name}")].clone());
    assert_eq!(settings, ["world*\n$$(HOME)", "arena", "CFG_", "spawngate.spawngate-system.svc:9443"]);
    let mounts =
        pod["spec"]["containers"][0]["volumeMounts"].as_array().unwrap().iter().map(|mount| &mount["mountPath"]);
    let expected =
        ["/data", "/tmp", "/var/run/spawnery", "/etc/spawnery", "/etc/spawnery/overlay", "/var/run/spawnery/plugins"];
    assert_eq!(json!(mounts.collect::<Vec<_>>()), json!(expected));
    assert_eq!(pod["spec"]["containers"][0]["readinessProbe"]["initialDelaySeconds"], Value::Null);
}

#[test]
fn a_cluster_without_image_volumes_starts_no_world_without_its_plugins() {
    let site = Site::new(json!({"imageKind": "Spawnery", "extraPlugins": {"image": "example/plugins:1"}}), "");
    site.insist("start", "k");
    assert_mentions(site.until_phase("w-k", "Failed"), "no image volumes");
    assert!(site.names("pods").is_empty());
}

#[test]
fn the_itzg_image_gets_its_heap_and_velocity_forwarding() {
    let site = Site::new(json!({}), "");
    site.edit_network(json!({"defaults": {"minecraftVersion": "1.21.4$(HOME)"}}));
    let own = json!([{"name": "MEMORY", "value": "1G"}, {"name": "JVM_XX_OPTS", "value": "-XX:+UseG1GC"}]);
    let sized = pod(&site, "sized", json!({"image": "itzg/minecraft-server", "env": own}), heap());
    let variables = env(&sized);
    let expected = [
        ("MEMORY", ""),
        ("INIT_MEMORY", ""),
        ("MAX_MEMORY", "4768M"),
        ("TYPE", "PAPER"),
        ("CREATE_CONSOLE_IN_PIPE", "true"),
        ("ONLINE_MODE", "FALSE"),
        ("VERSION", "1.21.4$$(HOME)"),
    ];
    for (name, value) in expected {
        assert_eq!(variables[name], value, "{name}");
    }
    assert_eq!(variables["CFG_VELOCITY_SECRET"], json!({"secretKeyRef": {"name": "forwarding", "key": "secret"}}));
    assert!(!variables.contains_key("EULA"), "that is the admin's to accept");
    assert_mentions(&sized["metadata"]["annotations"]["spawnery.cloud/paper-global.yml"], "enabled: true");

    let own = json!([{"name": "TYPE", "value": "FABRIC"}, {"name": "JVM_XX_OPTS", "value": "-XX:+UseG1GC"}]);
    let variables =
        env(&pod(&site, "fabric", json!({"image": "mirror/mc", "imageKind": "Itzg", "env": own}), json!({})));
    assert_eq!(
        (&variables["MEMORY"], &variables["JVM_XX_OPTS"]),
        (&json!(""), &json!("-XX:MaxRAMPercentage=75.0 -XX:+UseG1GC"))
    );
    assert!(!variables.contains_key("ONLINE_MODE"), "without forwarding, offline mode would let anyone in");
}

#[test]
fn a_plain_images_jvm_gets_the_heap_ahead_of_the_groups_flags() {
    let site = Site::new(json!({}), "");
    let variables = env(&pod(&site, "g", json!({"env": [{"name": "_JAVA_OPTIONS", "value": "-Xss2m"}]}), heap()));
    assert_eq!(variables["_JAVA_OPTIONS"], "-Xmx4768m -Xss2m");
    let java = Command::new("java")
        .env("_JAVA_OPTIONS", variables["_JAVA_OPTIONS"].as_str().unwrap())
        .args(["-Xmx1g", "-XX:+PrintFlagsFinal", "-version"])
        .output();
    assert_mentions(String::from_utf8(java.unwrap().stdout).unwrap(), &format!("= {} ", 4768_u64 << 20));

    let source = json!({"configMapKeyRef": {"name": "flags", "key": "java", "optional": true}});
    let variables =
        env(&pod(&site, "indirect", json!({"env": [{"name": "_JAVA_OPTIONS", "valueFrom": source}]}), heap()));
    assert_eq!(
        (&variables["_JAVA_OPTIONS"], &variables["SPAWNGATE_GROUP__JAVA_OPTIONS"]),
        (&json!("-Xmx4768m $(SPAWNGATE_GROUP__JAVA_OPTIONS)"), &source)
    );
}

#[test]
fn the_groups_and_the_networks_settings_reach_the_pod() {
    let site = Site::new(json!({}), "");
    let defaults =
        json!({"imagePullSecrets": [{"name": "registry"}], "scheduling": {"nodeSelector": {"pool": "node-2"}}});
    site.edit_network(json!({"defaults": defaults}));
    let shared = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}});
    site.create(
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "maps"}, "spec": shared}),
    );
    let changes = json!({
        "resources": null, "memberResources": null, "runAsUser": 4242, "terminationGracePeriodSeconds": 90,
        "storage": {"annotations": {"backup": "daily"}}, "podLabels": {"discover": "true"}, "serverNameLabels": ["example.com/name"],
        "mounts": [
            {"name": "data", "mountPath": "/data/ops.json", "subPath": "ops.json", "configMap": {"name": "ops"}},
            {"name": "maps", "mountPath": "/maps", "persistentVolumeClaim": {"claimName": "maps", "writable": true}},
        ],
    });
    let pod = pod(&site, "g", changes, json!({}));
    for (pointer, expected) in [
        ("/spec/imagePullSecrets/0/name", json!("registry")),
        ("/spec/nodeName", json!("node-2")),
        ("/spec/securityContext/runAsUser", json!(4242)),
        ("/spec/terminationGracePeriodSeconds", json!(90)),
        ("/spec/automountServiceAccountToken", json!(false)),
        ("/spec/restartPolicy", json!("Never")),
        ("/spec/containers/0/resources/limits/memory", json!("2Gi")),
        (
            "/spec/containers/0/volumeMounts/2",
            json!({"name": "mount-data", "mountPath": "/data/ops.json", "subPath": "ops.json", "readOnly": true}),
        ),
        ("/spec/containers/0/volumeMounts/3", json!({"name": "mount-maps", "mountPath": "/maps"})),
        ("/metadata/labels/discover", json!("true")),
        ("/metadata/labels/example.com~1name", json!("g-k")),
    ] {
        assert_eq!(pod.pointer(pointer), Some(&expected), "{pointer}");
    }
    assert!(!env(&pod).contains_key("SPAWNGATE_URL"));
    assert_eq!(site.get("claims", "g-k-data")["metadata"]["annotations"]["backup"], "daily");
}

#[test]
fn a_pod_that_cannot_be_made_says_why_and_a_strangers_pod_is_left_alone() {
    let site = Site::new(json!({"podLabels": {"bad": "not a label value"}}), "");
    site.ask("start", "k");
    assert_mentions(&site.until_reason("w-k", "ServerPodRejected")["status"], "not a label value");
    site.edit_group("w", json!({"podLabels": null}));
    site.until_phase("w-k", "Ready");

    let mut spec = site.get("pods", "w-k")["spec"].take();
    (spec["volumes"], spec["containers"][0]["volumeMounts"]) = (Value::Null, Value::Null);
    site.create(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "w-taken"}, "spec": spec}));
    site.ask("start", "taken");
    site.until_reason("w-taken", "PodNameConflict");
    site.proxy.take_calls();
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(site.proxy.take_calls().len() < 20, "it tries again now and then, not in a loop");
    site.remove("pods", "w-taken");
    site.until_phase("w-taken", "Ready");
}
