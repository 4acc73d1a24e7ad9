//! Runs Spawngate's WebAssembly module in wasmtime, with a memory cap and a time limit.
//!
//! ```no_run
//! use spawngate_host::{Limits, Module};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let module = Module::compile(&std::fs::read("dist/spawngate.wasm")?, Limits::default())?;
//! let mut rules = module.instantiate()?;
//! let objects = rules.prepare(std::fs::read("objects.json")?)??;
//! let answer = rules.eval(Some(objects), br#"{"op":"start","group":"private-servers","key":"k"}"#)?;
//! println!("{}", String::from_utf8_lossy(answer));
//! # Ok(()) }
//! ```

mod guest;
mod module;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use spawngate_core::answer::Refusal;

use guest::Guest;
pub use module::{Limits, Module};

/// Why the module gave no answer. A refusal is an answer, never one of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are not a module with Spawngate's exports and no imports.
    #[error("not a Spawngate module: {0}")]
    NotOurModule(String),
    /// The module's exports are of another version.
    #[error("the module has ABI version {0}, and this host takes {expected}", expected = spawngate_core::ABI_VERSION)]
    AbiVersion(u32),
    /// A call ran past [`Limits::time`].
    #[error("the module ran past its time limit")]
    TimeLimit,
    /// A call needed more than [`Limits::memory_bytes`].
    #[error("the module ran past its memory limit")]
    MemoryLimit,
    /// The module trapped, or answered with nonsense.
    #[error("the module failed: {0}")]
    Trap(String),
    /// The objects were released, or prepared by another [`Rules`].
    #[error("these prepared objects were released, or belong to another instance")]
    UnknownObjects,
}

/// Objects that one [`Rules`] has prepared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Objects(u64);

/// One instance of the module, for one thread at a time.
///
/// After a call fails, the next one gets a new instance, and prepared objects are prepared again in it.
pub struct Rules {
    module: Module,
    /// `None` from a failed call until the next call.
    guest: Option<Guest>,
    /// Each set's JSON, and its handle in the present instance.
    prepared: HashMap<Objects, (Vec<u8>, Option<u32>)>,
}

impl Module {
    /// A new instance, with a memory of its own.
    pub fn instantiate(&self) -> Result<Rules, Error> {
        Ok(Rules { module: self.clone(), guest: Some(Guest::new(self)?), prepared: HashMap::new() })
    }
}

impl Rules {
    /// Reads a JSON array of objects once, for any number of later requests.
    pub fn prepare(&mut self, json: Vec<u8>) -> Result<Result<Objects, Refusal>, Error> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let handle = self.with_guest(|guest, _| guest.prepare(&json))?;
        Ok(handle.map(|handle| {
            let objects = Objects(NEXT.fetch_add(1, Ordering::Relaxed));
            self.prepared.insert(objects, (json, Some(handle)));
            objects
        }))
    }

    /// Answers one JSON request: against `objects`, or with `None`, against its own.
    pub fn eval(&mut self, objects: Option<Objects>, request: &[u8]) -> Result<&[u8], Error> {
        let place = self.with_guest(|guest, prepared| {
            let handle = match objects.map(|objects| prepared.get_mut(&objects)) {
                None => 0,
                Some(None) => return Ok(None),
                Some(Some((_, Some(handle)))) => *handle,
                Some(Some((json, lost))) => {
                    *lost.insert(guest.prepare(json)?.map_err(|refusal| Error::Trap(refusal.message))?)
                }
            };
            guest.eval(handle, request).map(Some)
        })?;
        self.guest.as_ref().zip(place).map(|(guest, place)| guest.bytes(place)).ok_or(Error::UnknownObjects)
    }

    /// Frees prepared objects.
    pub fn release(&mut self, objects: Objects) -> Result<(), Error> {
        match self.prepared.remove(&objects).ok_or(Error::UnknownObjects)? {
            (_, Some(handle)) => self.with_guest(|guest, _| guest.release(handle)),
            (_, None) => Ok(()),
        }
    }

    /// How much memory the instance has now.
    pub fn memory_bytes(&self) -> usize {
        self.guest.as_ref().map_or(0, Guest::memory_bytes)
    }

    fn with_guest<T>(
        &mut self,
        call: impl FnOnce(&mut Guest, &mut HashMap<Objects, (Vec<u8>, Option<u32>)>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let guest = match &mut self.guest {
            Some(guest) => guest,
            none => none.insert(Guest::new(&self.module)?),
        };
        call(guest, &mut self.prepared).inspect_err(|_| {
            self.guest = None;
            self.prepared.values_mut().for_each(|(_, handle)| *handle = None);
        })
    }
}
