//! The manual is held to the product.

use std::fs;
use std::process::Command;

use serde::de::{DeserializeOwned, IntoDeserializer as _, value};
use spawngate_core::lint::LintCode;
use spawngate_core::{Code, WarningCode};
use spawngate_tests::{binary, checkout};

use crate::assert_mentions;

/// An enum's variants, which serde lists when it meets an unknown one.
fn variants<T: DeserializeOwned>() -> Vec<String> {
    let error: value::Error = T::deserialize("?".into_deserializer()).err().unwrap();
    error.to_string().split('`').skip(3).step_by(2).map(str::to_owned).collect()
}

#[test]
fn every_code_has_its_row() {
    for (page, codes) in
        [("rules", variants::<Code>()), ("rules", variants::<WarningCode>()), ("lint", variants::<LintCode>())]
    {
        let text = fs::read_to_string(checkout(&format!("docs/{page}.md"))).unwrap();
        assert!(codes.len() > 5);
        for code in codes {
            assert!(text.contains(&format!("| `{code}` |")), "docs/{page}.md lacks {code}");
        }
    }
}

#[test]
fn every_console_block_prints_what_it_shows() {
    let pages =
        fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([checkout("README.md")]);
    let text: String = pages
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
        .map(|page| fs::read_to_string(page).unwrap())
        .collect();
    let blocks = text.split("```console").skip(1).map(|block| block.split_once("```").unwrap().0);
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert_mentions(&steps.concat(), "--wasm");
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let script = format!(
            "spawngate() {{ '{}' \"$@\"; }}; {}",
            binary("spawngate").display(),
            command.replace("cargo run -q --", "spawngate")
        );
        let output = Command::new("bash").args(["-c", &script]).current_dir(checkout("")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim_end(), shown.trim_end(), "{command}");
    }
}
