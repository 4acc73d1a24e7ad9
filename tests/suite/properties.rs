//! What holds for every group and every start.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use spawngate_core::{Field, Quantity};
use spawngate_tests::generate::Generator;
use spawngate_tests::{cases, eval};

use crate::verdict;

fn config() -> ProptestConfig {
    let cases = cases(2_000, 50_000).try_into().unwrap();
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// A start with no fleet in its way.
fn starts() -> impl Strategy<Value = Value> {
    any::<u64>().prop_map(|seed| {
        let mut generator = Generator::new(seed);
        let mut objects = generator.templates("w");
        objects[0]["spec"]["maxInstances"] = 1.into();
        json!({"op": "start", "objects": objects, "group": "w", "key": "k", "options": generator.options()})
    })
}

fn quantity(value: &Value) -> Option<Quantity> {
    value.as_str().map(|text| text.parse().unwrap())
}

fn with(request: &Value, field: &str, value: &str) -> Value {
    let mut request = request.clone();
    request["options"][field] = value.into();
    request
}

fn accepts(request: &Value, field: &str, value: Quantity) -> bool {
    eval(&with(request, field, &value.canonical()))["ok"] == true
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn canonical_form_round_trips(text in "[+-]?[0-9]{1,20}(\\.[0-9]{0,12})?([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9]{1,2})?") {
        if let Ok(parsed) = text.parse::<Quantity>() {
            let again: Quantity = parsed.canonical().parse().unwrap();
            prop_assert_eq!(again, parsed);
            // Binary 2000 has no suffix, so it reads back as decimal, and from then on is 2k.
            let settled: Quantity = again.canonical().parse().unwrap();
            prop_assert_eq!(settled.canonical(), again.canonical());
        }
    }

    #[test]
    fn a_sum_less_a_term_is_the_other(one in "-?[0-9]{1,9}(\\.[0-9]{9})?", other in "-?[0-9]{1,9}[num]?") {
        let (one, other): (Quantity, Quantity) = (one.parse().unwrap(), other.parse().unwrap());
        prop_assert_eq!(one.plus(other).minus(other), one);
        prop_assert_eq!(one.minus(other).is_positive(), one > other);
    }

    #[test]
    fn accepted_sizes_are_in_order(request in starts()) {
        let (sizes, max) = (&eval(&request)["resources"], &request["objects"][0]["spec"]["memberResources"]["max"]);
        for resource in ["memory", "cpu"] {
            let chain = [&sizes[format!("{resource}Request")], &sizes[format!("{resource}Limit")], &max[resource]];
            prop_assert!(chain.into_iter().filter_map(quantity).is_sorted(), "{}", sizes);
        }
        if let Some(heap) = quantity(&sizes["heap"]) {
            prop_assert!(heap.mebibytes() >= 1 && Some(heap) < quantity(&sizes["memoryLimit"]));
        }
    }

    #[test]
    fn resolving_a_result_changes_nothing(request in starts()) {
        let first = eval(&request);
        let mut again = request.clone();
        again["op"] = "resolve".into();
        prop_assert_eq!(&eval(&again)["resources"], &first["resources"]);
        for (field, value) in first["resources"].as_object().into_iter().flatten() {
            // A start may not name what max does not, and one that names its limit asks for a heap with it.
            let may_set = !field.starts_with("cpu") || request["objects"][0]["spec"]["memberResources"]["max"]["cpu"].is_string();
            if may_set && (field != "memoryLimit" || first["resources"]["heap"].is_string()) {
                again["options"][field] = value.clone();
            }
        }
        let second = eval(&again);
        for field in Field::ALL.map(Field::name) {
            prop_assert_eq!(quantity(&second["resources"][field]), quantity(&first["resources"][field]), "{}", second);
        }
    }

    #[test]
    fn following_a_suggestion_clears_its_refusal_and_never_circles(mut request in starts()) {
        let mut cleared = Vec::new();
        loop {
            let answer = eval(&request);
            let (Some(field), Some(suggestion)) = (answer["field"].as_str(), answer["suggestion"].as_str()) else { break };
            let refusal = format!("{} {}", verdict(&answer), answer["message"].as_str().unwrap().split(' ').next().unwrap());
            prop_assert!(!cleared.contains(&refusal), "{} again after {:?}", answer, cleared);
            prop_assert!(answer["message"].as_str().unwrap().ends_with(suggestion));
            cleared.push(refusal);
            request = with(&request, field, suggestion);
        }
    }

    #[test]
    fn where_one_value_can_mend_a_start_the_suggestion_is_the_nearest(request in starts()) {
        let answer = eval(&request);
        let mut bounds = request.clone();
        bounds["op"] = "bounds".into();
        let field = answer["field"].as_str().unwrap_or_default();
        let range = &eval(&bounds)["bounds"][field];
        if let Some((min, max)) = quantity(&range["min"]).zip(quantity(&range["max"])) {
            let suggestion = quantity(&answer["suggestion"]).unwrap();
            prop_assert!(accepts(&request, field, suggestion));
            if let Some(Ok(asked)) = request["options"][field].as_str().map(str::parse::<Quantity>) {
                let edge = asked.clamp(min, max);
                prop_assert!(edge.max(suggestion).minus(edge.min(suggestion)) < Quantity::from_mebibytes(1), "{}", answer);
            }
        }
    }

    #[test]
    fn bounds_agree_with_start_at_both_edges(request in starts(), seed in any::<u64>()) {
        let mut bounds = request.clone();
        bounds["op"] = "bounds".into();
        let bounds = eval(&bounds);
        if bounds["ok"] == false {
            prop_assert!(verdict(&bounds) == "NO_MEMBER_RESOURCES" || eval(&request)["ok"] == false);
            return Ok(());
        }
        let (mut generator, nano) = (Generator::new(seed), "1n".parse().unwrap());
        for field in Field::ALL.map(Field::name) {
            let range = &bounds["bounds"][field];
            let edges = quantity(&range["min"]).zip(quantity(&range["max"]));
            let mut trials: Vec<Quantity> = [generator.memory(), generator.memory(), generator.cpu()].map(|text| text.parse().unwrap()).into();
            trials.extend(edges.into_iter().flat_map(|(min, max)| [min.minus(nano), min, max, max.plus(nano)]));
            for trial in trials {
                let within = edges.is_some_and(|(min, max)| (min..=max).contains(&trial));
                prop_assert_eq!(accepts(&request, field, trial), within, "{} {} against {}", field, trial, range);
            }
            if let Some(unit) = range["steps"]["unit"].as_str() {
                for (end, beyond) in [("min", -1), ("max", 1)] {
                    let step = |more: i64| format!("{}{unit}", range["steps"][end].as_i64().unwrap() + more).parse().unwrap();
                    prop_assert!(accepts(&request, field, step(0)) && !accepts(&request, field, step(beyond)));
                }
            }
        }
    }

    #[test]
    fn the_essentials_of_objects_decide_as_the_whole_objects_do(seed in any::<u64>()) {
        let request = Generator::new(seed).start();
        let mut cut = request.clone();
        let objects = spawngate_core::essentials(request["objects"].to_string().as_bytes());
        cut["objects"] = serde_json::from_str(&format!("[{}]", objects.join(","))).unwrap();
        prop_assert_eq!(eval(&cut), eval(&request));
    }

    #[test]
    fn no_text_brings_a_control_character_into_a_message(text in "(?s).{0,100}", place in 0..7_usize, mut request in starts()) {
        let text = format!("\u{1b}[2J\n\u{202e}{text}");
        match place {
            0 => request["key"] = text.into(),
            1 => request["group"] = text.into(),
            2 => request["namespace"] = text.into(),
            3 => request["options"]["heap"] = text.into(),
            4 => request["options"][text] = "1".into(),
            5 => request["objects"][0]["spec"]["resources"] = json!({"limits": {text.clone(): text}}),
            _ => request["objects"][0]["spec"]["networkRef"]["name"] = text.into(),
        }
        let answer = eval(&request);
        let message = answer["message"].as_str().unwrap_or_default();
        prop_assert!(!message.contains(|c: char| c.is_control() || c == '\u{202e}'), "{:?}", message);
    }
}
