//! The rules, linked in or in the module. Both take the same bytes and give the same bytes.

use spawngate_core::answer::write_refusal;
use spawngate_core::eval;
use spawngate_core::manifests::Manifests;

use crate::args::Engine;

pub enum Rules {
    Native,
    #[cfg(feature = "wasm")]
    Module(Box<spawngate_host::Rules>),
}

#[cfg_attr(not(feature = "wasm"), expect(unused_variables, clippy::unnecessary_wraps))]
impl Rules {
    pub fn new(engine: &Engine) -> anyhow::Result<Self> {
        #[cfg(feature = "wasm")]
        if let Some(path) = &engine.wasm {
            use anyhow::Context as _;
            return load(path).with_context(|| format!("cannot load {}", path.display()));
        }
        Ok(Self::Native)
    }

    /// Appends the answer to a request that brings its own objects.
    pub fn eval(&mut self, request: &[u8], out: &mut Vec<u8>) -> anyhow::Result<()> {
        match self {
            Self::Native => eval(None, request, out),
            #[cfg(feature = "wasm")]
            Self::Module(module) => out.extend_from_slice(module.eval(None, request)?),
        }
        Ok(())
    }

    /// The answer to a request against the objects in `manifests`.
    pub fn eval_against(&mut self, manifests: &Manifests, request: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mut out = Vec::new();
        let prepared = match self {
            Self::Native => manifests.to_snapshot().map(|snapshot| eval(Some(&snapshot), request, &mut out)),
            #[cfg(feature = "wasm")]
            Self::Module(module) => match module.prepare(manifests.to_json().into_bytes())? {
                Ok(objects) => return Ok(module.eval(Some(objects), request)?.to_vec()),
                Err(refusal) => Err(refusal),
            },
        };
        if let Err(refusal) = prepared {
            write_refusal(&refusal, &mut out);
        }
        Ok(out)
    }
}

#[cfg(feature = "wasm")]
fn load(path: &std::path::Path) -> anyhow::Result<Rules> {
    use std::io::Read as _;

    use spawngate_core::limits::MAX_INPUT_BYTES;
    use spawngate_host::{Limits, Module};

    let mut wasm = Vec::new();
    std::fs::File::open(path)?.take(MAX_INPUT_BYTES as u64).read_to_end(&mut wasm)?;
    Ok(Rules::Module(Box::new(Module::compile(&wasm, Limits::default())?.instantiate()?)))
}
