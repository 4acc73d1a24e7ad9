//! Manifests as people have them.

use std::fs;

use serde_json::{Value, json};
use spawngate_core::manifests::{ManifestError, Manifests};
use spawngate_tests::objects::claim;
use spawngate_tests::{checkout, eval};

use crate::{assert_mentions, templates};

fn read(text: impl AsRef<[u8]>) -> Result<Value, ManifestError> {
    let mut manifests = Manifests::default();
    manifests.add("file", text.as_ref())?;
    Ok(serde_json::from_str(&manifests.to_json()).unwrap())
}

fn fixture(path: &str) -> String {
    fs::read_to_string(checkout(path)).unwrap()
}

fn decide(text: &str, group: &str) -> Value {
    let objects = read(text).unwrap();
    eval(&json!({"op": "start", "objects": objects, "group": group, "key": "steve", "options": {"memoryLimit": "7Gi"}}))
}

#[test]
fn every_way_of_writing_the_examples_gives_their_answer() {
    let clean = fixture("examples/network.yaml") + "---\n" + &fixture("examples/private-servers.yaml");
    let expected = decide(&clean, "private-servers");
    assert_eq!(expected["resources"], json!({"memoryRequest": "2Gi", "memoryLimit": "7Gi", "heap": "5Gi"}));
    let objects = read(&clean).unwrap();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects, "note": "NOTE"});
    for text in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', "  \n\n") + "---\n---\n",
        fixture("tests/manifests/anchors.yaml"),
        fixture("tests/manifests/helm-template.yaml"),
        objects.to_string(),
        format!("{list:#}").replace("  ", "\t").replace("NOTE", "\\ud83d\\ude00"),
        format!("{}\n{}", objects[0], objects[1]),
        format!("{}\n---\n{}", objects[0], objects[1]),
    ] {
        assert_eq!(decide(&text, "private-servers"), expected, "{text}");
    }
}

#[test]
fn the_items_of_a_typed_list_have_its_kind() {
    let mut claim = claim("w-steve", "x");
    claim["metadata"]["name"] = "w-steve-data".into();
    claim.as_object_mut().unwrap().retain(|key, _| key == "metadata");
    let list = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaimList", "items": [claim]});
    assert_eq!(decide(&format!("{}{list}", json!(templates(json!({})))), "w")["code"], "FOREIGN_CLAIM");
}

#[test]
fn unquoted_scalars_read_as_kubectl_reads_them() {
    let objects = read(
        "kind: Network\nspec: [010, 0x10, 08, 1_000, +.5, 2., -1e3, 1.2.3, 1e, ., off, ~, !!str 1, '1', 0b5c1c82]",
    )
    .unwrap();
    assert_eq!(
        objects[0]["spec"],
        json!([8, 16, 8, 1000, 0.5, 2, -1e3, "1.2.3", "1e", ".", false, null, "1", "1", "0b5c1c82"])
    );
}

#[test]
fn what_cannot_be_read_is_refused_at_its_line() {
    let laughs =
        (1..40).fold("a0: &a0 [lol, lol]\n".to_owned(), |text, n| format!("{text}a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let deep_aliases = (1..200).fold("a0: &a0 []\n".to_owned(), |text, n| format!("{text}a{n}: &a{n} [*a{}]\n", n - 1));
    for (text, line, why) in [
        (b"kind: Network\nmetadata:\n  name: [a\nspec: {}".to_vec(), 4, ""),
        (b"kind: Network\nspec: {}\nkind: ServerGroup".to_vec(), 3, "is a --- missing"),
        (b"kind: Network\nspec: {{ .Values.spec }}".to_vec(), 2, "render it first"),
        (b"kind: Network\n# J\xf6rg".to_vec(), 2, "not UTF-8"),
        (b"kind: Network\n\0kind: ServerGroup".to_vec(), 2, "NUL"),
        (b"kind: Network\n---\nError: no such chart\n---\njust words".to_vec(), 5, "not \"just words\""),
        (b"{\"kind\": \"List\",\n\"items\": [".to_vec(), 2, "ends too early"),
        (b"a: &a [*a]".to_vec(), 1, "within its own anchor"),
        (b"a:\n  <<: 1".to_vec(), 2, "merges only a mapping"),
        (laughs.into_bytes(), 20, "expand to more than 16 MiB"),
        (deep_aliases.into_bytes(), 128, "nests deeper than 128"),
        ("[".repeat(1_000_000).into_bytes(), 1, "nests deeper than 128"),
        ("- ".repeat(1_000_000).into_bytes(), 1, "nests deeper than 128"),
        (vec![b'#'; (64 << 20) + 1], 1, "larger than 64 MiB"),
    ] {
        let error = read(&text).unwrap_err();
        assert_mentions(&error.message, why);
        assert_eq!(error.line, line, "{error}");
    }
}
