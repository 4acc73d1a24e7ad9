//! Compiles the module, and keeps the clock that its time limit runs on.

use std::thread;
use std::time::Duration;

use wasmtime::{Config, Engine};

use crate::Error;

const TICK: Duration = Duration::from_millis(50);

/// What one instance may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The cap on its memory. The default, 1 GiB, holds any input of 64 MiB.
    pub memory_bytes: usize,
    /// The longest that one call may run, to the next 50 ms. The default is 30 s.
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 1 << 30, time: Duration::from_secs(30) }
    }
}

impl Limits {
    /// One more than the time holds, as the first tick may come at once.
    pub(crate) fn ticks(self) -> u64 {
        u64::from(u32::try_from(self.time.as_millis().div_ceil(TICK.as_millis())).unwrap_or(u32::MAX)) + 1
    }
}

/// The compiled module. It is cheap to clone, and to share between threads.
#[derive(Clone)]
pub struct Module {
    pub(crate) compiled: wasmtime::Module,
    pub(crate) limits: Limits,
}

impl Module {
    /// Compiles the bytes of `spawngate.wasm`.
    pub fn compile(wasm: &[u8], limits: Limits) -> Result<Self, Error> {
        let engine =
            Engine::new(Config::new().epoch_interruption(true)).map_err(|error| Error::Trap(error.to_string()))?;
        if !wasm.starts_with(b"\0asm") {
            return Err(Error::NotOurModule("it is not WebAssembly".to_owned()));
        }
        let compiled = wasmtime::Module::from_binary(&engine, wasm).map_err(|error| Error::not_ours(&error))?;
        let clock = engine.weak();
        let tick = move || {
            while clock.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                thread::sleep(TICK);
            }
        };
        thread::Builder::new()
            .name("spawngate-clock".to_owned())
            .spawn(tick)
            .map_err(|error| Error::Trap(error.to_string()))?;
        Ok(Self { compiled, limits })
    }
}
