//! Choosing resources at the start: each rule, with its words.

use std::fmt::Write as _;

use serde_json::{Value, json};
use spawngate_tests::eval;
use spawngate_tests::objects::{group, network};

use crate::{start, templates, verdict, warnings};

#[test]
fn every_refusal_names_its_numbers_their_origin_and_a_way_out() {
    let no_cpu = json!({"memberResources": {"max": {"cpu": null}}});
    let cases = [
        (json!({}), json!({"memoryLimit": "20Gi"})),
        (json!({}), json!({"cpuRequest": "8001m"})),
        (json!({}), json!({"memoryRequest": "6Gi"})),
        (json!({}), json!({"memoryRequest": "20Gi"})),
        (json!({}), json!({"memoryLimit": "2Gi"})),
        (json!({}), json!({"memoryLimit": "4096"})),
        (json!({}), json!({"memoryLimit": "0"})),
        (json!({}), json!({"cpuLimit": "-1"})),
        (json!({}), json!({"heap": "1048575"})),
        (json!({}), json!({"heap": "4Gi"})),
        (json!({}), json!({"memoryLimit": "lots"})),
        (json!({}), json!({"memoryLimit": "8Ei"})),
        (json!({}), json!({"memoryLimit": "400m"})),
        (no_cpu, json!({"cpuLimit": "2"})),
        (json!({"memberResources": null}), json!({"heap": "1Gi"})),
        (json!({"resources": {"limits": null}}), json!({"heap": "3Gi"})),
        (json!({"resources": {"limits": {"memory": "20Gi"}}}), json!({"memoryLimit": "8Gi"})),
        (json!({"resources": null, "memberResources": {"max": {"memory": "1Gi"}, "nonHeap": "512Mi"}}), json!({})),
        (json!({"env": [{"name": "JDK_JAVA_OPTIONS", "value": "-Xms6G"}]}), json!({"memoryLimit": "7Gi"})),
        (json!({"env": [{"name": "JDK_JAVA_OPTIONS", "value": "-Xms20G"}]}), json!({"memoryLimit": "7Gi"})),
        (json!({"env": [{"name": "_JAVA_OPTIONS", "value": "-Xms2G -Xmx1G"}]}), json!({"memoryLimit": "7Gi"})),
    ];
    let mut text = String::new();
    for (changes, options) in cases {
        let answer = start(&templates(changes), &options);
        assert_eq!(answer["reason"], "REFUSED");
        writeln!(
            text,
            "{options} {} at {}\n    {}",
            verdict(&answer),
            answer["field"],
            answer["message"].as_str().unwrap()
        )
        .unwrap();
    }
    insta::assert_snapshot!(text);
}

#[test]
fn a_slip_of_spelling_gets_what_was_meant() {
    let objects = templates(json!({}));
    for (field, typed, meant) in [
        ("memoryLimit", "4g", json!("4Gi")),
        ("memoryLimit", "4GB", json!("4Gi")),
        ("memoryLimit", "6GiB", json!("6Gi")),
        ("memoryLimit", "64gi", json!("64Gi")),
        ("memoryLimit", " 7 Gi", json!("7Gi")),
        ("memoryLimit", "7 G", json!("7G")),
        ("memoryLimit", "2,5Gi", json!("2.5Gi")),
        ("memoryLimit", "4,096Mi", Value::Null),
        ("memoryLimit", "4096m", json!("4096Mi")),
        ("heap", "-Xmx3g", json!("3Gi")),
        ("heap", "512m", json!("512Mi")),
        ("cpuLimit", "2 cores", json!("2")),
        ("cpuLimit", "500 m", json!("500m")),
        ("cpuLimit", "2GB", Value::Null),
    ] {
        let answer = start(&objects, &json!({field: typed}));
        assert_eq!(
            (&answer["reason"], &answer["field"], &answer["suggestion"]),
            (&json!("REFUSED"), &json!(field), &meant),
            "{typed}"
        );
    }
}

#[test]
fn an_accepted_start_explains_each_value() {
    let objects = [
        network(json!({"limits": {"memory": "8Gi", "cpu": "2"}})),
        group("w", json!({"memberResources": {"max": {"memory": "16Gi"}}})),
    ];
    let request =
        json!({"op": "resolve", "objects": objects, "group": "w", "options": {"memoryLimit": "6Gi"}, "explain": true});
    insta::assert_snapshot!(serde_json::to_string_pretty(&eval(&request)).unwrap());
}

#[test]
fn what_is_legal_but_unwise_is_accepted_with_a_warning() {
    let objects = templates(json!({}));
    for (options, expected) in [
        (json!({"heap": "256Mi", "memoryLimit": "512Mi", "memoryRequest": "1Mi"}), &[][..]),
        (json!({"heap": "255Mi"}), &["SMALL_HEAP"]),
        (json!({"heap": "3841Mi"}), &["LITTLE_OUTSIDE_HEAP"]),
        (json!({"memoryRequest": "400m"}), &["TINY_MEMORY_REQUEST"]),
    ] {
        assert_eq!(warnings(&start(&objects, &options)), expected, "{options}");
    }
}

#[test]
fn inheritance_takes_one_side_whole() {
    let resolved = |own: Value, default: Value, options: Value| {
        let mut group = group("w", json!({"memberResources": {"max": {"memory": "16Gi", "ephemeral-storage": "2Gi"}}}));
        group["spec"]["resources"] = own;
        let answer = start(&[network(default), group], &options);
        if answer["ok"] == true { answer["resources"].clone() } else { answer["code"].clone() }
    };
    let above = || json!({"limits": {"memory": "20Gi"}});
    assert_eq!(resolved(json!({}), above(), json!({})), json!({}));
    assert_eq!(resolved(Value::Null, above(), json!({"heap": ""})), "ABOVE_MAX");
    assert_eq!(
        resolved(Value::Null, above(), json!({"memoryLimit": "3Gi"})),
        json!({"memoryRequest": "3Gi", "memoryLimit": "3Gi", "heap": "1Gi"})
    );
    assert_eq!(resolved(above(), Value::Null, json!({"memoryLimit": "3Gi"})), "GROUP_ABOVE_MAX");
    assert_eq!(resolved(Value::Null, json!({"limits": {"ephemeral-storage": "3Gi"}}), json!({})), "GROUP_ABOVE_MAX");
    let equal = resolved(json!({"requests": {"memory": "4Gi"}}), Value::Null, json!({"memoryLimit": "4294967296"}));
    assert_eq!(equal, json!({"memoryRequest": "4Gi", "memoryLimit": "4294967296", "heap": "2147483648"}));
}

#[test]
fn bounds_give_a_slider_its_steps() {
    let bounds = |changes| {
        eval(&json!({"op": "bounds", "objects": templates(changes), "group": "w", "options": {"memoryLimit": "7Gi"}}))
    };
    let answer = bounds(json!({"memberResources": {"max": {"cpu": null}}}));
    assert_eq!(
        answer["bounds"]["memoryLimit"],
        json!({"min": "2049Mi", "max": "16Gi", "steps": {"unit": "Mi", "min": 2049, "max": 16384}})
    );
    assert_eq!(answer["bounds"]["heap"]["steps"]["max"], 7167);
    assert_eq!(answer["bounds"]["cpuLimit"], Value::Null);
    assert_eq!(verdict(&bounds(json!({"memberResources": null}))), "NO_MEMBER_RESOURCES");
}
