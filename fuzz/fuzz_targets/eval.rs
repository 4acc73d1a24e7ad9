//! Any bytes get a JSON answer, and no message has a control character.

#![no_main]

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|request: &[u8]| {
    let mut answer = Vec::new();
    spawngate_core::eval(None, request, &mut answer);
    let answer: Value = serde_json::from_slice(&answer).expect("the answer is JSON");
    assert_eq!(answer["ok"] == false, answer["message"].is_string());
    let warnings = answer["warnings"].as_array().into_iter().flatten().map(|warning| &warning["message"]);
    for text in warnings.chain([&answer["message"], &answer["field"], &answer["suggestion"]]).filter_map(Value::as_str)
    {
        assert!(!text.contains(char::is_control), "{text:?}");
    }
});
