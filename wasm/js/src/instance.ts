// The one instance of the module that every call shares, and its replacement after a trap.

import { __wbg_reset_state, initSync, maxInputBytes } from "../generated/binding.js";
import { SpawngateError } from "./error.ts";

/** The module's bytes, or the compiled module. */
export type ModuleSource = ArrayBuffer | ArrayBufferView<ArrayBuffer> | WebAssembly.Module;

/** How often the instance was replaced. What an earlier one held is gone. */
export let generation = 0;
/** The most input that the module reads, in bytes. */
export let inputLimit = 0;

let started: Promise<void> | undefined;

/** Starts the instance, once. After a failure, the next call tries again. */
export function instantiate(source: () => ModuleSource | Promise<ModuleSource>): Promise<void> {
  started ??= start(source).catch((cause: unknown) => {
    started = undefined;
    throw new SpawngateError(`spawngate.wasm could not be loaded: ${cause}`, { cause });
  });
  return started;
}

async function start(source: () => ModuleSource | Promise<ModuleSource>): Promise<void> {
  initSync({ module: await source() });
  inputLimit = maxInputBytes();
}

/** Runs calls into the module. `call` must not run the user's code, whose errors would pass for a trap. */
export function guarded<Result>(call: () => Result): Result {
  try {
    return call();
  } catch (cause) {
    // The binding throws text to refuse. Anything else may have left the module in the middle of a call.
    if (typeof cause === "string" || cause instanceof SpawngateError) throw cause;
    generation++;
    __wbg_reset_state();
    throw new SpawngateError(`the rules failed, most likely for lack of memory, and were restarted: ${cause}`, {
      cause,
    });
  }
}
