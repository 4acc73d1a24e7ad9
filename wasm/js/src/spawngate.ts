import * as binding from "../generated/binding.js";
import { SpawngateError } from "./error.ts";
import { isPastLimit, mistyped, objectsJson, pastLimit, utf8 } from "./input.ts";
import { guarded } from "./instance.ts";
import { withManifests } from "./manifests.ts";
import { Rules } from "./rules.ts";
import type { Group, LintAnswer, LintCode, Manifest, Objects, QuantityAnswer } from "./types.ts";

/** Allocating for a short request takes as long as answering it. */
const SHORT_REQUEST = new Uint8Array(1024);

/** The operator's rules, in this process. */
export class Spawngate {
  /** A pre-check can be trusted only if the operator's is the same. */
  get rulesVersion(): string {
    return JSON.parse(this.eval('{"op":"version"}')).rulesVersion;
  }

  /** Reads objects once, for any number of decisions. Throws if they are no list of objects. */
  prepare(objects: Objects): Rules {
    return new Rules(objects);
  }

  /** The objects in manifests, as JSON for {@link prepare}. Throws if a file cannot be read. */
  readManifests(files: Manifest | readonly Manifest[]): string {
    const { result, unreadable } = withManifests(files, (manifests) => manifests.objects());
    if (unreadable.length === 0) return result;
    throw new SpawngateError(unreadable.map(({ file, line, message }) => `${file}:${line}: ${message}`).join("\n"));
  }

  /** What is wrong in manifests, by file and line, but for the codes in `allow`. */
  lint(files: Manifest | readonly Manifest[], how?: { allow?: readonly LintCode[] }): LintAnswer {
    const allowed = Array.from(how?.allow ?? [], String);
    try {
      const { result, unreadable } = withManifests(files, (manifests) => manifests.lint(allowed));
      return unreadable.length > 0 ? { ok: false, unreadable } : { ok: true, findings: JSON.parse(result) };
    } catch (error) {
      throw typeof error === "string" ? new TypeError(`allow: ${error}`) : error;
    }
  }

  /** A quantity as Kubernetes would write it back, or why it is none. */
  quantity(input: string): QuantityAnswer {
    return JSON.parse(this.eval(JSON.stringify({ op: "quantity", input })));
  }

  /** A quantity in whole MiB, rounded down, or `undefined` if it is none. */
  mebibytes(quantity: string): number | undefined {
    return count(quantity, binding.mebibytes);
  }

  /** A quantity in whole thousandths, rounded down, or `undefined` if it is none. */
  millis(quantity: string): number | undefined {
    return count(quantity, binding.millis);
  }

  /** The ServerGroups among objects. */
  groups(objects: Objects): Group[] {
    const bytes = utf8("objects", objectsJson(objects));
    return guarded(() =>
      binding.groups(bytes).map((group) => {
        const { name, namespace, onDemand, maxMemory } = group;
        group.free();
        return { name, namespace, onDemand, maxMemory };
      }),
    );
  }

  /** The objects' JSON with only the fields that rules read. It holds no secret, and decides as the whole does. */
  essentials(objects: Objects): string {
    const bytes = utf8("objects", objectsJson(objects));
    return guarded(() => binding.essentials(bytes));
  }

  /** Answers one JSON request that brings its own objects, with the very text that `spawngate eval` prints. */
  eval(request: string | Uint8Array): string {
    const bytes = utf8("request", request, SHORT_REQUEST);
    return isPastLimit(bytes) ? pastLimit() : guarded(() => binding.answer(bytes));
  }
}

function count(quantity: string, convert: (quantity: string) => number | undefined): number | undefined {
  if (typeof quantity !== "string") throw mistyped("quantity", "a string", quantity);
  return isPastLimit(quantity) ? undefined : guarded(() => convert(quantity));
}
