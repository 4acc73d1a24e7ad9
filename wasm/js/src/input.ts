// Turns callers' values into what the module reads. It checks only what would be lost on the way there.

import { tooLarge } from "../generated/binding.js";
import { SpawngateError } from "./error.ts";
import { guarded, inputLimit } from "./instance.ts";
import type { Field, Objects, Refusal, StartOptions } from "./types.ts";

/** A record, so that the compiler misses none. */
const FIELDS: Record<Field, 0> = { memoryRequest: 0, memoryLimit: 0, cpuRequest: 0, cpuLimit: 0, heap: 0 };
const encoder = new TextEncoder();

export function mistyped(what: string, expected: string, value: unknown): TypeError {
  const isObject = typeof value === "object" && value !== null;
  const found = isObject ? (value.constructor?.name ?? "object") : value === null ? "null" : typeof value;
  return new TypeError(`${what} must be ${expected}, not ${found}`);
}

/** JSON drops a function, NaN and what a Map or a Promise holds, and a dropped option would start a wrong size. */
export function checkedOptions(options: StartOptions | undefined): StartOptions | undefined {
  if (options === undefined || options === null) return undefined;
  if (typeof options === "function" || typeof options === "symbol" || Symbol.toStringTag in Object(options)) {
    throw mistyped("options", "a plain object", options);
  }
  const whole = withInherited(options);
  for (const name in whole) {
    const value: unknown = whole[name as keyof StartOptions];
    if (typeof value !== "string" && value !== undefined && value !== null) {
      throw mistyped(`options.${name}`, 'a string such as "7Gi" or "500m"', value);
    }
  }
  return whole;
}

/** JSON also drops what an object inherits, such as its class's getters. */
function withInherited(options: StartOptions): StartOptions {
  const prototype: object | null = Object.getPrototypeOf(options);
  if (prototype === Object.prototype || prototype === null) return options;
  const inherited = (Object.keys(FIELDS) as Field[]).filter((field) => field in prototype);
  if (inherited.length === 0) return options;
  return { ...options, ...Object.fromEntries(inherited.map((field) => [field, options[field]])) };
}

/** `instanceof` fails on bytes from another realm, as under a test runner's sandbox. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

/** The text's bytes, which lie in `room` if they are ASCII and fit. */
export function utf8(what: string, text: string | Uint8Array, room?: Uint8Array): Uint8Array {
  if (isBytes(text)) return text;
  if (typeof text !== "string") throw mistyped(what, "a string or bytes", text);
  // In Chromium, `encodeInto` takes a quarter of the time of `encode`.
  const bytes = room && text.length <= room.length ? room.subarray(0, text.length) : new Uint8Array(text.length);
  if (encoder.encodeInto(text, bytes).read === text.length) return bytes;
  // Encoding would put U+FFFD in the place of a lone surrogate, and the rules would judge another text.
  if (!text.isWellFormed()) throw new TypeError(`${what} has a lone surrogate, so it is not Unicode text`);
  return encoder.encode(text);
}

export function isPastLimit(input: string | Uint8Array): boolean {
  return input.length > inputLimit;
}

export function pastLimit(): string {
  return guarded(tooLarge);
}

/** The error for a refusal's JSON, where there is nothing to return in its place. */
export function refusalError(json: string): SpawngateError {
  const refusal: Refusal = JSON.parse(json);
  return new SpawngateError(refusal.message, { refusal });
}

/** The objects' JSON, in a form that the caller cannot change later. */
export function objectsJson(objects: Objects): string | Uint8Array {
  if (Array.isArray(objects)) return objectsJson(JSON.stringify(objects));
  if (typeof objects !== "string" && !isBytes(objects)) throw mistyped("objects", "an array or its JSON", objects);
  if (isPastLimit(objects)) throw refusalError(pastLimit());
  return typeof objects === "string" ? objects : new Uint8Array(objects);
}
