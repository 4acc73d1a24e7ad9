//! What we say of heap flags, held to a real JVM.

use std::process::Command;

use serde_json::{Value, json};
use spawngate_core::jvm::heap_flag;
use spawngate_core::spec::ImageKind;

use crate::{start, templates, verdict, warnings};

/// The maximum heap in MiB that `java` reports, or `None` if it does not start.
fn max_heap(flag: &str, env: &[(&str, &str)]) -> Option<i64> {
    let mut java = Command::new("java");
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        java.env_remove(variable);
    }
    let output =
        java.envs(env.iter().copied()).args([flag, "-XX:+UseSerialGC", "-XX:+PrintFlagsFinal", "-version"]).output();
    let output = output.expect("java is missing; `cargo xtask test` installs it");
    let flags = String::from_utf8(output.stdout).unwrap();
    let bytes = flags.lines().find(|line| line.contains(" MaxHeapSize "))?.split_whitespace().nth(3)?;
    output.status.success().then(|| bytes.parse::<i64>().unwrap() >> 20)
}

fn start_with(env: &[(&str, &str)], image: &str, options: &Value) -> Value {
    let env: Vec<_> = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    start(&templates(json!({"env": env, "image": image})), options)
}

#[test]
fn java_gets_the_heap_that_was_resolved() {
    for (options, mebibytes) in
        [(json!({"memoryLimit": "7Gi"}), 5120), (json!({"memoryLimit": "8Gi", "heap": "5G"}), 4768)]
    {
        let heap = start_with(&[], "plain", &options)["resources"]["heap"].as_str().unwrap().parse().unwrap();
        assert_eq!(max_heap(&heap_flag(heap), &[]), Some(mebibytes));
    }
}

#[test]
fn a_start_is_refused_or_warned_just_where_java_fails_or_differs() {
    let (tool, jdk, last) = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");
    let heap = "524288001";
    for (env, expected) in [
        (&[(tool, "-Xms500m")][..], "ok"),
        (&[(tool, "-Xms524288001")], "XMS_ABOVE_HEAP"),
        (&[(tool, "-Xms1G\t-Xms64m")], "ok"),
        (&[(jdk, "-Xms64m"), (tool, "-Xms1G")], "ok"),
        (&[(last, "'-Xms1g'"), (jdk, "-Xms64m")], "XMS_ABOVE_HEAP"),
        (&[(tool, "-Dmotd=\"say -Xms1G\"")], "ok"),
        (&[(jdk, "-XX:InitialHeapSize=0x40000000")], "XMS_ABOVE_HEAP"),
        (&[(tool, "-Xms300m -Xmx200m")], "ok"),
        (&[(last, "-Xms300m -Xmx200m")], "XMS_ABOVE_HEAP"),
        (&[(jdk, "-Xmx1G")], "ok"),
        (&[(last, "-XX:MaxRAMPercentage=1")], "ok"),
        (&[(last, "-Xmx1G")], "HEAP_OVERRIDDEN"),
        (&[(last, "-XX:MaxHeapSize=300m")], "HEAP_OVERRIDDEN"),
        (&[(tool, "-Xmx1Gi")], "MALFORMED_JVM_FLAG"),
    ] {
        let answer = start_with(env, "plain", &json!({"heap": heap}));
        let said =
            if answer["ok"] == true { warnings(&answer).first().copied().unwrap_or("ok") } else { verdict(&answer) };
        assert_eq!(said, expected, "{env:?}");
        let real = max_heap(&heap_flag(heap.parse().unwrap()), env);
        assert_eq!(
            (real.is_some(), real == Some(500)),
            (matches!(said, "ok" | "HEAP_OVERRIDDEN"), said == "ok"),
            "{env:?}: {real:?}"
        );
    }
}

#[test]
fn only_the_itzg_image_reads_its_own_variables() {
    let env = [("JVM_OPTS", "-Xmx1G"), ("JVM_XX_OPTS", "-Xms$(START)")];
    let warned = |image| warnings(&start_with(&env, image, &json!({"heap": "2Gi"}))).len();
    assert_eq!(
        ["itzg/minecraft-server", "localhost:5000/itzg/minecraft-server:java21", "itzg/mc-proxy"].map(warned),
        [1, 1, 0]
    );
}

#[test]
fn online_mode_goes_off_only_where_paper_will_check_the_proxys_secret() {
    let forwards = |env: &[(&str, Option<&'static str>)], network| {
        ImageKind::Itzg.forwards_by_paper(|name| env.iter().find(|it| it.0 == name).map(|it| it.1), network)
    };
    for version in [None, Some("1.19"), Some("1.21.4"), Some("26.1"), Some("LATEST")] {
        assert!(forwards(&[("TYPE", Some("purpur")), ("COPY_CONFIG_DEST", Some("/data/config"))], version));
    }
    assert!(forwards(&[("VERSION", Some("1.20"))], Some("1.8.8")) && !forwards(&[], Some("1.18.2")));
    for (name, value) in [
        ("TYPE", Some("FABRIC")),
        ("TYPE", None),
        ("VERSION", Some("1.12.2")),
        ("MODPACK_PLATFORM", Some("MODRINTH")),
        ("COPY_CONFIG_DEST", Some("/data")),
        ("REPLACE_ENV_VARIABLE_PREFIX", Some("")),
    ] {
        assert!(!forwards(&[(name, value)], Some("1.21")), "{name}");
    }
}
