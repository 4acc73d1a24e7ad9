//! The exports of the module with no imports. `docs/module.md` describes them.
//!
//! Input lies in a buffer that the host allocates and may reuse. An answer lies in the module's own buffer until
//! the next call, so a decision costs the host one call and nothing to free.

#![expect(unsafe_code, reason = "exports need unmangled names, and take raw pointers")]

use std::ptr;

use crate::state::with_state;

/// The version of these exports.
#[unsafe(no_mangle)]
pub extern "C" fn spawngate_abi_version() -> u32 {
    spawngate_core::ABI_VERSION
}

/// Reserves `length` bytes for the host to write input to. Returns 0 if there is no room.
#[unsafe(no_mangle)]
pub extern "C" fn spawngate_alloc(length: usize) -> *mut u8 {
    // SAFETY: the layout is never of size zero.
    layout(length).map_or(ptr::null_mut(), |layout| unsafe { std::alloc::alloc(layout) })
}

/// Gives back what [`spawngate_alloc`] reserved.
///
/// # Safety
/// `buffer` and `length` must be those of one call to [`spawngate_alloc`], and not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spawngate_free(buffer: *mut u8, length: usize) {
    if let Some(layout) = layout(length).filter(|_| !buffer.is_null()) {
        // SAFETY: the caller's promise.
        unsafe { std::alloc::dealloc(buffer, layout) }
    }
}

/// Answers one JSON request: against the objects of `handle`, or with 0, against its own.
///
/// # Safety
/// `request` must point to `length` written bytes from [`spawngate_alloc`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spawngate_eval(handle: u32, request: *const u8, length: usize) -> u64 {
    // SAFETY: the caller's promise.
    let request = unsafe { input(request, length) };
    with_state(|state| located(state.eval(handle, request)))
}

/// Prepares a JSON array of objects. The answer is `{"ok":true,"handle":1}`, or a refusal.
///
/// # Safety
/// `objects` must point to `length` written bytes from [`spawngate_alloc`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spawngate_prepare(objects: *const u8, length: usize) -> u64 {
    // SAFETY: the caller's promise.
    let objects = unsafe { input(objects, length) };
    with_state(|state| located(state.prepare(objects)))
}

/// Frees prepared objects. Their handle is never given out again.
#[unsafe(no_mangle)]
pub extern "C" fn spawngate_release(handle: u32) {
    with_state(|state| state.release(handle));
}

fn layout(length: usize) -> Option<std::alloc::Layout> {
    std::alloc::Layout::array::<u8>(length.max(1)).ok()
}

unsafe fn input<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the promise of the export's caller.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

/// The address in the high half, and the length in the low half.
fn located(answer: &[u8]) -> u64 {
    (answer.as_ptr().expose_provenance() as u64) << 32 | answer.len() as u64
}
