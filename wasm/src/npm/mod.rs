//! What the npm package calls. Answers cross as JSON text, which `JSON.parse` turns into objects fastest.
//!
//! A refusal that leaves nothing to return is thrown, also as JSON text.

mod groups;
mod manifests;

use spawngate_core::answer::{self, Refusal};
use spawngate_core::{Snapshot, limits};
use wasm_bindgen::prelude::wasm_bindgen;

/// Most answers fit, so that the buffer is seldom grown.
const ANSWER_CAPACITY: usize = 512;

/// Objects, ready for any number of decisions.
#[wasm_bindgen]
pub struct Prepared(Snapshot);

#[wasm_bindgen]
impl Prepared {
    /// Reads a JSON array of objects.
    #[wasm_bindgen(constructor)]
    pub fn new(objects: &[u8]) -> Result<Self, String> {
        Snapshot::from_json(objects).map(Self).map_err(|refusal| refused(&refusal))
    }

    /// Answers a request against these objects.
    pub fn answer(&self, request: &str) -> String {
        written(|out| spawngate_core::eval(Some(&self.0), request.as_bytes(), out))
    }
}

/// Answers a request against its own objects.
#[wasm_bindgen]
pub fn answer(request: &[u8]) -> String {
    written(|out| spawngate_core::eval(None, request, out))
}

/// A JSON array of the objects, with only the fields that rules read.
#[wasm_bindgen]
pub fn essentials(objects: &[u8]) -> String {
    format!("[{}]", spawngate_core::essentials(objects).join(","))
}

/// The most that is read. Memory never shrinks, so the caller does not copy in more.
#[wasm_bindgen(js_name = maxInputBytes)]
pub fn max_input_bytes() -> usize {
    limits::MAX_INPUT_BYTES
}

/// The answer to input past [`max_input_bytes`].
#[wasm_bindgen(js_name = tooLarge)]
pub fn too_large() -> String {
    refused(&Refusal::too_large())
}

fn refused(refusal: &Refusal) -> String {
    written(|out| answer::write_refusal(refusal, out))
}

fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::with_capacity(ANSWER_CAPACITY);
    write(&mut out);
    String::from_utf8(out).unwrap_or_default()
}
