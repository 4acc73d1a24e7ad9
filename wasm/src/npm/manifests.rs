//! Manifest text, read and linted as the command does it.

use serde::Deserialize as _;
use serde::de::{IntoDeserializer as _, value};
use spawngate_core::lint::{LintCode, lint};
use wasm_bindgen::prelude::wasm_bindgen;

/// The objects in any number of files.
#[wasm_bindgen]
#[derive(Default)]
pub struct Manifests(spawngate_core::manifests::Manifests);

/// Why a file could not be read.
#[wasm_bindgen(getter_with_clone)]
pub struct Unreadable {
    /// Counted from 1.
    #[wasm_bindgen(readonly)]
    pub line: usize,
    /// What is wrong there.
    #[wasm_bindgen(readonly)]
    pub message: String,
}

#[wasm_bindgen]
impl Manifests {
    /// No files yet.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one file, unless it cannot be read.
    pub fn add(&mut self, name: &str, text: &[u8]) -> Option<Unreadable> {
        self.0.add(name, text).err().map(|error| Unreadable { line: error.line, message: error.message })
    }

    /// The objects that rules read, as a JSON array.
    pub fn objects(&self) -> String {
        self.0.to_json()
    }

    /// A JSON array of the findings whose code is not `allowed`.
    pub fn lint(&self, allowed: Vec<String>) -> Result<String, String> {
        let code = |code: &String| LintCode::deserialize(code.as_str().into_deserializer());
        let allowed: Result<Vec<_>, value::Error> = allowed.iter().map(code).collect();
        let findings = lint(&self.0, &allowed.map_err(|error| error.to_string())?);
        serde_json::to_string(&findings).map_err(|error| error.to_string())
    }
}
