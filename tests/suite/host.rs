//! The wasmtime host: its limits, and what it does after a trap.

use std::time::Duration;

use serde_json::json;
use spawngate_host::{Error, Limits, Module};
use spawngate_tests::{MODULE, module_path};

use crate::{assert_mentions, templates};

const START: &[u8] = br#"{"op":"start","group":"w","key":"k","options":{"memoryLimit":"7Gi"}}"#;

fn objects() -> Vec<u8> {
    json!(templates(json!({}))).to_string().into_bytes()
}

/// A module with our exports, whose `spawngate_eval` has this body.
fn impostor(version: u32, body: &str) -> Result<spawngate_host::Rules, Error> {
    let wasm = wat::parse_str(format!(
        r#"(module (memory (export "memory") 2)
          (func (export "spawngate_abi_version") (result i32) i32.const {version})
          (func (export "spawngate_alloc") (param i32) (result i32) i32.const 8)
          (func (export "spawngate_free") (param i32 i32))
          (func (export "spawngate_release") (param i32))
          (func (export "spawngate_prepare") (param i32 i32) (result i64) i64.const 0)
          (func (export "spawngate_eval") (param i32 i32 i32) (result i64) {body}))"#
    ));
    Module::compile(&wasm.unwrap(), Limits { time: Duration::from_millis(100), ..Limits::default() })?.instantiate()
}

#[test]
fn a_module_that_misbehaves_gets_an_error() {
    let eval = |body| impostor(1, body).unwrap().eval(None, START).map(<[u8]>::to_vec);
    assert!(matches!(eval("(loop br 0) i64.const 0"), Err(Error::TimeLimit)));
    assert!(matches!(eval("(memory.grow (i32.const 20000)) drop i64.const 0"), Err(Error::MemoryLimit)));
    assert!(matches!(eval("unreachable"), Err(Error::Trap(_))));
    assert!(matches!(eval("i64.const -1"), Err(Error::Trap(_))));
    assert!(matches!(impostor(2, "i64.const 0"), Err(Error::AbiVersion(2))));
    for wasm in [
        b"text".to_vec(),
        wat::parse_str("(module)").unwrap(),
        wat::parse_str(r#"(module (import "a" "b" (func)))"#).unwrap(),
    ] {
        assert!(matches!(
            Module::compile(&wasm, Limits::default()).and_then(|module| module.instantiate()),
            Err(Error::NotOurModule(_))
        ));
    }
}

#[test]
fn after_a_failure_the_instance_is_new_and_prepared_objects_still_work() {
    let limits = Limits { memory_bytes: 8 << 20, ..Limits::default() };
    let mut rules = Module::compile(&std::fs::read(module_path()).unwrap(), limits).unwrap().instantiate().unwrap();
    let prepared = rules.prepare(objects()).unwrap().unwrap();
    let before = rules.eval(Some(prepared), START).unwrap().to_vec();
    assert_mentions(str::from_utf8(&before).unwrap(), r#""heap":"5Gi""#);
    assert!(matches!(rules.eval(None, &vec![b' '; 16 << 20]), Err(Error::MemoryLimit)));
    assert_eq!(rules.eval(Some(prepared), START).unwrap(), before);
}

#[test]
fn prepared_objects_belong_to_one_instance_until_they_are_released() {
    let (mut rules, mut other) = (MODULE.instantiate().unwrap(), MODULE.instantiate().unwrap());
    let (prepared, _) = (rules.prepare(objects()).unwrap().unwrap(), other.prepare(objects()));
    assert!(matches!(other.eval(Some(prepared), START), Err(Error::UnknownObjects)));
    assert_mentions(
        str::from_utf8(rules.eval(Some(prepared), br#"{"op":"stop","objects":[]}"#).unwrap()).unwrap(),
        "cannot bring its own",
    );
    rules.release(prepared).unwrap();
    assert!(matches!(rules.eval(Some(prepared), START), Err(Error::UnknownObjects)));
    let list = json!({"kind": "List", "items": templates(json!({}))}).to_string();
    let from_kubectl = rules.prepare(list.into_bytes()).unwrap().ok();
    assert_mentions(str::from_utf8(rules.eval(from_kubectl, START).unwrap()).unwrap(), r#""ok":true"#);
    assert_mentions(&rules.prepare(b"{}".to_vec()).unwrap().unwrap_err().message, "must be a list");
}

#[test]
fn memory_stays_flat() {
    let mut rules = MODULE.instantiate().unwrap();
    let large = [START, &vec![b' '; 100_000]].concat();
    let mut rounds = |count| {
        for _ in 0..count {
            let prepared = rules.prepare(objects()).unwrap().unwrap();
            for request in [START, &large, b"{"] {
                rules.eval(Some(prepared), request).unwrap();
            }
            rules.release(prepared).unwrap();
        }
        rules.memory_bytes()
    };
    assert_eq!(rounds(10), rounds(2_000));
}
