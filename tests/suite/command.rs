//! The `spawngate` command, as a process.

use std::fs;
use std::io::{BufRead as _, BufReader, Seek as _, Write as _};
use std::process::Stdio;

use serde_json::{Value, json};
use spawngate_tests::{checkout, module_path, spawngate};

use crate::assert_mentions;

/// The exit status, standard output and standard error.
fn run(arguments: &str, input: &[u8]) -> (i32, String, String) {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
    let output = spawngate().args(arguments.split(' ')).env_remove("CLICOLOR_FORCE").stdin(stdin).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn examples() -> String {
    ["network", "private-servers"]
        .map(|name| fs::read_to_string(checkout(&format!("examples/{name}.yaml"))).unwrap())
        .join("---\n")
}

#[test]
fn check_prints_the_same_bytes_through_the_module() {
    for (rest, status, part) in [
        ("--memory-limit 7Gi", 0, "heap           5Gi"),
        ("--memory-limit 7Gi --heap 7000Mi -o json --explain", 0, r#""from":"start""#),
        ("--memory-limit -1Gi", 1, "REFUSED: memoryLimit -1Gi"),
        ("-n elsewhere -o json", 1, r#""reason":"NOT_FOUND""#),
    ] {
        let arguments = format!("check -f examples/ private-servers steve {rest}");
        let native = run(&arguments, b"");
        assert_eq!(run(&format!("{arguments} --wasm {}", module_path().display()), b""), native);
        assert_eq!((native.0, native.1.contains('\u{1b}'), &*native.2), (status, false, ""));
        assert_mentions(&native.1, part);
    }
}

#[test]
fn check_reads_files_folders_and_standard_input() {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in
        [("a/b/ALL.YML", &*examples()), ("values.yaml", "a: 1"), ("notes.txt", "["), (".git/x.yaml", "[")]
    {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    let utf16: Vec<u8> = format!("\u{feff}{}", examples()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let check = |files: &str, input: &[u8]| run(&format!("check {files} private-servers steve -o json"), input);
    let expected = check("-f examples/network.yaml -f examples/private-servers.yaml", b"");
    assert_eq!(expected.0, 0);
    assert_eq!(check(&format!("-f {}", folder.path().display()), b""), expected);
    assert_eq!(check("-f -", &utf16), expected);
    assert_eq!(check("-f - -f examples", examples().as_bytes()), expected);
}

#[test]
fn bad_usage_and_unreadable_input_exit_with_2_and_say_why() {
    let broken = examples().replace("16Gi", "16GB");
    for (arguments, input, why) in [
        ("check private-servers steve", "", "--filename"),
        ("check -f missing.yaml private-servers steve", "", "cannot read missing.yaml"),
        ("check -f - private-servers steve", "", "no Kubernetes object in <stdin>"),
        ("check -f /dev/zero private-servers steve", "", "larger than 64 MiB"),
        ("check -f examples -f - private-servers steve", "a: 1\nb: [", "<stdin>:"),
        ("check -f - private-servers steve", &broken, "<stdin>:41: error: spec.memberResources.max.memory"),
        ("check -f examples private-servers steve --wasm README.md", "", "not WebAssembly"),
        ("lint -f examples --allow EVERYTHING", "", "NETWORK_MISSING"),
        ("lint -f examples -f -", "[", "ends too early"),
    ] {
        let (status, _, errors) = run(arguments, input.as_bytes());
        assert_eq!(status, 2, "{arguments}");
        assert_mentions(&errors, why);
    }
}

#[test]
fn lint_points_at_file_and_line() {
    assert_eq!(run("lint -f examples", b""), (0, "no problems\n".to_owned(), String::new()));
    let (status, text, _) = run("lint -f examples/private-servers.yaml", b"");
    assert!(status == 1 && text.starts_with("examples/private-servers.yaml:9: warning: "), "{text}");
    let (status, text, _) = run("lint -f examples/private-servers.yaml --allow NETWORK_MISSING -o json", b"");
    assert_eq!((status, serde_json::from_str::<Value>(&text).unwrap()), (0, json!({"ok": true, "findings": []})));
}

#[test]
fn eval_answers_every_line_also_after_a_bad_one() {
    let good = r#"{"op":"quantity","input":"7168Mi"}"#;
    let input = [format!("\u{feff}{good}\r\n\n{{\n").as_bytes(), b"\xff\n", good.as_bytes()].concat();
    let codes = |text: &str| {
        text.lines().map(|line| crate::verdict(&serde_json::from_str(line).unwrap()).to_owned()).collect::<Vec<_>>()
    };
    let native = run("eval", &input);
    assert_eq!(native.0, 0);
    assert_eq!(codes(&native.1), ["ok", "BAD_REQUEST", "BAD_REQUEST", "ok"]);
    assert_eq!(run(&format!("eval --wasm {}", module_path().display()), &input), native);
    let (status, answers, _) = run("eval", format!("{}\n{good}\n", "x".repeat(65 << 20)).as_bytes());
    assert_eq!(status, 2);
    assert_eq!(codes(&answers), ["PAST_LIMIT", "ok"]);
}

#[test]
fn eval_answers_before_its_input_ends() {
    let mut eval = spawngate().arg("eval").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(eval.stdout.take().unwrap()).lines();
    for (input, canonical) in [("1024Mi", "1Gi"), ("0.5", "500m")] {
        writeln!(eval.stdin.as_mut().unwrap(), "{}", json!({"op": "quantity", "input": input})).unwrap();
        assert_mentions(&answers.next().unwrap().unwrap(), canonical);
    }
    assert!(eval.wait().unwrap().success());
}

#[test]
fn a_terminal_gets_colour() {
    let command = format!("{} check -f examples private-servers steve", spawngate().get_program().display());
    let mut script = std::process::Command::new("script");
    script.args(["--quiet", "--return", "--command", &command, "/dev/null"]).current_dir(checkout(""));
    let output = script
        .env("TERM", "xterm")
        .env_remove("NO_COLOR")
        .stdin(Stdio::null())
        .output()
        .expect("util-linux's script is missing");
    assert_mentions(&String::from_utf8_lossy(&output.stdout), "\u{1b}[32maccepted");
}

#[test]
fn help_has_examples_and_bash_takes_the_completions() {
    for command in ["--help", "check --help", "lint --help", "eval --help"] {
        assert_mentions(&run(command, b"").1, "Examples:");
    }
    let script = run("completions bash", b"").1
        + "\nCOMP_WORDS=(spawngate check --memory-l) COMP_CWORD=2; _spawngate spawngate --memory-l check; echo $COMPREPLY";
    assert_eq!(std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout, b"--memory-limit\n");
}
