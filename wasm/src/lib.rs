//! Spawngate's rules as WebAssembly: a module with no imports, or with the `npm` feature, one for wasm-bindgen.

#![cfg(target_arch = "wasm32")]

#[cfg(feature = "npm")]
mod npm;
#[cfg(not(feature = "npm"))]
mod plain;
#[cfg(not(feature = "npm"))]
mod state;

/// Smaller and faster than the standard allocator for this target.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
