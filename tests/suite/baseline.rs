//! A second opinion: the Go baseline, written from the same requirements on apimachinery.

use std::io::{BufRead as _, BufReader, BufWriter, Write as _};
use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};
use spawngate_tests::generate::Generator;
use spawngate_tests::{baseline, cases, eval_text};

/// Returns how many were accepted.
fn compare(count: usize, mut request: impl FnMut() -> Value + Send) -> usize {
    let mut go = baseline().arg("eval").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (BufWriter::new(go.stdin.take().unwrap()), BufReader::new(go.stdout.take().unwrap()));
    let (sent, requests) = mpsc::channel();
    let (mut compared, mut accepted) = (0, 0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for text in (0..count).map(|_| request().to_string()) {
                writeln!(input, "{text}").unwrap();
                sent.send(text).unwrap();
            }
        });
        for (line, request) in output.lines().zip(requests) {
            let [ours, theirs]: [Value; 2] =
                [eval_text(&request), line.unwrap()].map(|text| serde_json::from_str(&text).unwrap());
            for key in ["ok", "reason", "name", "alreadyRunning", "resources", "canonical"] {
                assert_eq!(ours[key], theirs[key], "{request}\nours: {ours}\nGo: {theirs}");
            }
            compared += 1;
            accepted += usize::from(ours["ok"] == true);
        }
    });
    assert!(go.wait().unwrap().success());
    assert_eq!(compared, count);
    accepted
}

#[test]
fn generated_starts_agree_with_go() {
    let (mut generator, count) = (Generator::new(20), cases(20_000, 1_000_000));
    let accepted = compare(count, || generator.start());
    assert!((count / 5..count * 4 / 5).contains(&accepted), "{accepted} accepted of {count} is too one-sided");
}

#[test]
fn generated_quantities_agree_with_apimachinery() {
    let (mut generator, count) = (Generator::new(21), cases(50_000, 1_000_000));
    let accepted = compare(count, || json!({"op": "quantity", "input": generator.quantity()}));
    assert!(accepted > count / 2);
}
