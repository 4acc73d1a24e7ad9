// Hands manifest files to the module's reader.

import { Manifests } from "../generated/binding.js";
import { isBytes, isPastLimit, mistyped, pastLimit, refusalError, utf8 } from "./input.ts";
import { generation, guarded } from "./instance.ts";
import type { Manifest, Unreadable } from "./types.ts";

/** Reads the files, and gives `use` those that could be read. */
export function withManifests<Result>(
  files: Manifest | readonly Manifest[],
  use: (manifests: Manifests) => Result,
): { result: Result; unreadable: Unreadable[] } {
  const list: readonly Manifest[] = Array.isArray(files) ? files : [files];
  const encoded = list.map(encode);
  const manifests = guarded(() => new Manifests());
  const owner = generation;
  try {
    return guarded(() => {
      const unreadable = encoded.flatMap(({ file, bytes }) => add(manifests, file, bytes));
      return { unreadable, result: use(manifests) };
    });
  } finally {
    if (owner === generation) manifests.free();
  }
}

function add(manifests: Manifests, file: string, bytes: Uint8Array): Unreadable[] {
  if (isPastLimit(bytes)) return [{ file, line: 1, message: refusalError(pastLimit()).message }];
  const failure = manifests.add(file, bytes);
  if (failure === undefined) return [];
  const { line, message } = failure;
  failure.free();
  return [{ file, line, message }];
}

function encode(manifest: Manifest, index: number): { file: string; bytes: Uint8Array } {
  const isText = typeof manifest === "string" || isBytes(manifest);
  if (!isText && typeof manifest?.name !== "string") {
    throw mistyped("a manifest", "text, bytes or {name, text}", manifest);
  }
  const { name, text } = isText ? { name: `manifest ${index + 1}`, text: manifest } : manifest;
  return { file: name, bytes: utf8(name, isBytes(text) ? (utf16(text) ?? text) : text) };
}

/** The text behind a byte-order mark that says UTF-16, as PowerShell writes. */
export function utf16(bytes: Uint8Array): string | undefined {
  const [first, second] = bytes;
  if (first === 0xff && second === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (first === 0xfe && second === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  return undefined;
}
