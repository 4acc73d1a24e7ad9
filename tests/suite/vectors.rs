//! The conformance vectors and generated requests, natively and through the module.

use serde_json::Value;
use spawngate_tests::generate::Generator;
use spawngate_tests::{MODULE, cases, checkout, eval_text};

use crate::assert_mentions;

#[test]
fn every_vector_holds_with_the_same_bytes_on_both_sides() {
    let mut rules = MODULE.instantiate().unwrap();
    for (file, count) in [("quantities", 826), ("resources", 400), ("scenarios", 32)] {
        let lines = std::fs::read_to_string(checkout(&format!("tests/vectors/{file}.jsonl"))).unwrap();
        assert_eq!(lines.lines().count(), count);
        for line in lines.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let request = case["request"].to_string();
            let native = eval_text(&request);
            assert_eq!(str::from_utf8(rules.eval(None, request.as_bytes()).unwrap()).unwrap(), native);
            let answer: Value = serde_json::from_str(&native).unwrap();
            for (key, expected) in case["expect"].as_object().unwrap() {
                match key.as_str() {
                    "mentions" => expected
                        .as_array()
                        .unwrap()
                        .iter()
                        .for_each(|text| assert_mentions(&native, text.as_str().unwrap())),
                    "warns" => assert_eq!(expected, !crate::warnings(&answer).is_empty(), "{line}\n{native}"),
                    _ => assert_eq!(&answer[key], expected, "{line}\n{native}"),
                }
            }
        }
    }
}

#[test]
fn generated_requests_get_the_same_bytes_natively_in_the_module_and_on_prepared_objects() {
    let (mut rules, mut generator) = (MODULE.instantiate().unwrap(), Generator::new(10));
    for _ in 0..cases(5_000, 100_000) {
        let mut request = generator.request();
        let text = request.to_string();
        let native = eval_text(&text);
        assert_eq!(str::from_utf8(rules.eval(None, text.as_bytes()).unwrap()).unwrap(), native, "{text}");
        if let Some(objects) = request.as_object_mut().unwrap().remove("objects") {
            let objects = rules.prepare(objects.to_string().into_bytes()).unwrap().unwrap();
            assert_eq!(rules.eval(Some(objects), request.to_string().as_bytes()).unwrap(), native.as_bytes(), "{text}");
            rules.release(objects).unwrap();
        }
    }
}
