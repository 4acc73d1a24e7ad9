//! Calls the exports of one instance.

use std::ops::Range;

use spawngate_core::ABI_VERSION;
use spawngate_core::answer::{self, Prepared, Refusal};
use spawngate_core::limits::MAX_INPUT_BYTES;
use spawngate_core::text::Printable;
use wasmtime::{Instance, Memory, ResourceLimiter, Store, Trap, TypedFunc};

use crate::{Error, Module};

/// The input buffer that is kept between calls. A larger input gets one of its own.
const KEPT_BYTES: u32 = 64 << 10;
const MAX_TABLE_ENTRIES: usize = 100_000;

pub(crate) struct Guest {
    store: Store<Cap>,
    memory: Memory,
    alloc: TypedFunc<u32, u32>,
    free: TypedFunc<(u32, u32), ()>,
    eval: TypedFunc<(u32, u32, u32), u64>,
    prepare: TypedFunc<(u32, u32), u64>,
    release: TypedFunc<u32, ()>,
    kept: u32,
    ticks: u64,
}

struct Cap(usize);

impl ResourceLimiter for Cap {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > self.0 { Err(Error::MemoryLimit.into()) } else { Ok(true) }
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ENTRIES)
    }

    fn memories(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        1
    }
}

impl Guest {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let mut store = Store::new(module.compiled.engine(), Cap(module.limits.memory_bytes));
        store.limiter(|cap| cap);
        store.set_epoch_deadline(module.limits.ticks());
        if let Some(import) = module.compiled.imports().next() {
            return Err(Error::NotOurModule(format!("it imports {}", Printable::cut(import.name(), 80))));
        }
        let instance = Instance::new(&mut store, &module.compiled, &[])?;
        let not_ours = |error| Error::not_ours(&error);
        let version = instance.get_typed_func::<(), u32>(&mut store, "spawngate_abi_version").map_err(not_ours)?;
        let version = version.call(&mut store, ())?;
        if version != ABI_VERSION {
            return Err(Error::AbiVersion(version));
        }
        let memory = instance.get_memory(&mut store, "memory");
        let mut guest = Self {
            memory: memory.ok_or_else(|| Error::NotOurModule("it exports no memory".to_owned()))?,
            alloc: instance.get_typed_func(&mut store, "spawngate_alloc").map_err(not_ours)?,
            free: instance.get_typed_func(&mut store, "spawngate_free").map_err(not_ours)?,
            eval: instance.get_typed_func(&mut store, "spawngate_eval").map_err(not_ours)?,
            prepare: instance.get_typed_func(&mut store, "spawngate_prepare").map_err(not_ours)?,
            release: instance.get_typed_func(&mut store, "spawngate_release").map_err(not_ours)?,
            kept: 0,
            ticks: module.limits.ticks(),
            store,
        };
        guest.kept = guest.allocate(KEPT_BYTES)?;
        Ok(guest)
    }

    /// Where the answer lies in memory, until the next call.
    pub fn eval(&mut self, handle: u32, request: &[u8]) -> Result<Range<usize>, Error> {
        self.call(request, |guest, start, length| guest.eval.call(&mut guest.store, (handle, start, length)))
    }

    pub fn prepare(&mut self, objects: &[u8]) -> Result<Result<u32, Refusal>, Error> {
        let place = self.call(objects, |guest, start, length| guest.prepare.call(&mut guest.store, (start, length)))?;
        let answer =
            answer::read(self.bytes(place)).map_err(|_| Error::Trap("its answer cannot be read".to_owned()))?;
        Ok(answer.map(|Prepared { handle }| handle))
    }

    pub fn release(&mut self, handle: u32) -> Result<(), Error> {
        self.store.set_epoch_deadline(self.ticks);
        Ok(self.release.call(&mut self.store, handle)?)
    }

    pub fn bytes(&self, place: Range<usize>) -> &[u8] {
        self.memory.data(&self.store).get(place).unwrap_or_default()
    }

    pub fn memory_bytes(&self) -> usize {
        self.memory.data_size(&self.store)
    }

    fn call(
        &mut self,
        input: &[u8],
        export: impl FnOnce(&mut Self, u32, u32) -> wasmtime::Result<u64>,
    ) -> Result<Range<usize>, Error> {
        self.store.set_epoch_deadline(self.ticks);
        // One byte past the limit gets the same refusal as any more would.
        let input = input.get(..=MAX_INPUT_BYTES).unwrap_or(input);
        let length = u32::try_from(input.len()).map_err(|_| Error::MemoryLimit)?;
        let start = if length > KEPT_BYTES { self.allocate(length)? } else { self.kept };
        let outside = || Error::Trap("it points outside its memory".to_owned());
        self.memory.write(&mut self.store, start as usize, input).map_err(|_| outside())?;
        let located = export(self, start, length)?;
        if length > KEPT_BYTES {
            self.free.call(&mut self.store, (start, length))?;
        }
        let half = |bits: u64| usize::try_from(bits).map_err(|_| outside());
        let end = half((located >> 32) + (located & u64::from(u32::MAX)))?;
        if end > self.memory_bytes() { Err(outside()) } else { Ok(half(located >> 32)?..end) }
    }

    fn allocate(&mut self, length: u32) -> Result<u32, Error> {
        Some(self.alloc.call(&mut self.store, length)?).filter(|&start| start != 0).ok_or(Error::MemoryLimit)
    }
}

impl Error {
    pub(crate) fn not_ours(error: &wasmtime::Error) -> Self {
        Self::NotOurModule(Printable::cut(&error.root_cause().to_string(), 200).to_string())
    }
}

impl From<wasmtime::Error> for Error {
    fn from(error: wasmtime::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(ours) => ours,
            Err(error) if error.downcast_ref() == Some(&Trap::Interrupt) => Self::TimeLimit,
            Err(error) => Self::Trap(Printable::cut(&error.root_cause().to_string(), 200).to_string()),
        }
    }
}
