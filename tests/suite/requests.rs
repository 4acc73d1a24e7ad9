//! Requests that cannot be read, and the limits.

use serde_json::{Value, json};
use spawngate_core::limits::{MAX_DEPTH, MAX_INPUT_BYTES, MAX_NAMESPACES, MAX_VALUES};
use spawngate_tests::objects::{merged, network};
use spawngate_tests::{MODULE, eval, eval_text};

use crate::{assert_mentions, start, templates, verdict};

fn both_ways(request: &[u8]) -> Value {
    let native = eval_text(request);
    assert_eq!(MODULE.instantiate().unwrap().eval(None, request).unwrap(), native.as_bytes());
    serde_json::from_str(&native).unwrap()
}

#[test]
fn a_request_that_cannot_be_read_is_invalid_and_says_why() {
    for (request, why) in [
        (&b""[..], "value expected"),
        (b"{\"op\":\"quantity\",\"input\":\"\xff\"}", "byte 27: UTF-8"),
        (br#"{"op":"quantity","input":"1"} x"#, "byte 31"),
        (br#"{"op":"quantity","input":"\ud800"}"#, "surrogate"),
        (br#"{"op":"quantity","input":1}"#, "input must be a string, not 1"),
        (br#"["start"]"#, "not a list"),
        (br#"{"op":"begin"}"#, "\"begin\" is none of start"),
        (br#"{"op":"start","group":"w","key":"k"}"#, "no objects"),
        (br#"{"op":"start","objects":[],"group":"w"}"#, "no key"),
        (br#"{"op":"start","objects":{}}"#, "objects must be a list"),
        (br#"{"op":"start","objects":[1]}"#, "expected a Kubernetes object, not 1"),
        (br#"{"op":"start","key":"a","key":"b"}"#, "key is given twice"),
        (br#"{"op":"start","options":["7Gi"]}"#, "options must be a mapping"),
        (br#"{"op":"start","options":{"memorylimit":"7Gi"}}"#, "did you mean memoryLimit?"),
        (br#"{"op":"start","options":{"cpuLimit":2}}"#, "cpuLimit must be a string"),
        (br#"{"op":"start","option":{"memoryLimit":"7Gi"}}"#, "did you mean options?"),
        (br#"{"op":"start","memoryLimit":"7Gi"}"#, "did you mean options?"),
    ] {
        let answer = both_ways(request);
        assert_eq!(answer["reason"], "INVALID", "{answer}");
        assert_mentions(answer["message"].as_str().unwrap(), why);
    }
}

#[test]
fn escapes_nulls_and_unknown_keys_change_nothing() {
    let request = br#" {"\u006fp":"quantity","input":"7168\u004di","options":null,"id":[1e999,"\ud800",{"a":"\"}"}]} "#;
    assert_eq!(both_ways(request), json!({"ok": true, "canonical": "7Gi"}));
}

#[test]
fn an_unquoted_number_never_passes_through_a_float() {
    let objects = json!(templates(json!({"resources": {"limits": {"cpu": "NUMBER"}}}))).to_string();
    let objects = objects.replace("\"NUMBER\"", "1.0000000000000000001");
    let answer = both_ways(format!(r#"{{"op":"resolve","group":"w","objects":{objects}}}"#).as_bytes());
    assert_eq!(answer["resources"]["cpuLimit"], "1000000001n");
}

#[test]
fn quantities_at_the_edges() {
    for (input, canonical) in [
        ("9223372036854775807", json!("9223372036854775807")),
        ("-9223372036854775806.999999999", json!("-9223372036854775806999999999n")),
        ("9223372036854775807.0000000001", Value::Null),
        ("8Ei", Value::Null),
        ("1e-9223372036854775808", json!("1e-9")),
        ("1e4294967296", Value::Null),
        ("0e9223372036854775807", json!("0")),
        (&("0".repeat(63) + "1"), json!("1")),
        (&("0".repeat(64) + "1"), Value::Null),
    ] {
        assert_eq!(
            both_ways(json!({"op": "quantity", "input": input}).to_string().as_bytes())["canonical"],
            canonical,
            "{input}"
        );
    }
}

#[test]
fn each_limit_admits_its_edge_and_refuses_what_is_past_it() {
    let nested = |depth: usize| {
        format!(r#"{{"op":"quantity","input":"1","x":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    let padded = |length: usize| nested(2) + &" ".repeat(length - nested(2).len());
    for (request, expected) in [
        (nested(MAX_DEPTH), "ok"),
        (nested(MAX_DEPTH + 1), "PAST_LIMIT"),
        (nested(1_000_000), "PAST_LIMIT"),
        (padded(MAX_INPUT_BYTES), "ok"),
        (padded(MAX_INPUT_BYTES + 100), "PAST_LIMIT"),
    ] {
        assert_eq!(verdict(&both_ways(request.as_bytes())), expected);
    }
    let spread =
        (0..=MAX_NAMESPACES).map(|index| merged(network(Value::Null), json!({"metadata": {"namespace": index}})));
    assert_mentions(&start(&spread.collect::<Vec<_>>(), &json!({})).to_string(), "more than 10000 namespaces");
}

#[test]
fn the_densest_input_within_the_limits_does_not_trap_the_module() {
    let zeros = |count: usize| {
        format!(r#"{{"op":"quantity","input":"1","x":[{}0]}}"#, "0,  ".repeat(count / 2) + &"0,".repeat(count / 2))
    };
    assert_eq!(verdict(&both_ways(zeros(MAX_VALUES - 8).as_bytes())), "ok");
    assert_eq!(verdict(&both_ways(zeros(MAX_VALUES).as_bytes())), "PAST_LIMIT");
}

#[test]
fn a_message_repeats_only_the_start_of_a_long_text() {
    let answer = eval(&json!({"op": "start", "objects": [], "group": "w", "key": "ö".repeat(100_000)}));
    assert!(verdict(&answer) == "KEY_NOT_A_LABEL" && answer.to_string().len() < 400);
}
