// An admin who follows the manual on the chosen cluster.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KUBECONFIG } from "./cluster.mjs";
import { blocks, copyOfCheckout, paste } from "./manual.mjs";
import { BIN } from "./settings.mjs";

// The binaries are built and the images are loaded already, so these only say how they were called.
const SKIPPED = ["cargo", "docker"].map((program) => `${program}() { echo "skipped: ${program} $*"; }\n`).join("");

/** Runs a block of the manual as it is written, and gives its output. */
export async function followOnNode(name, { env, files = {} } = {}) {
  const script = blocks("sh").get(name);
  assert.ok(script, `the manual has no block "${name}"`);
  const folder = copyOfCheckout("admin", ["examples", "operator/chart"]);
  for (const [file, text] of Object.entries(files)) await writeFile(join(folder, file), text);
  return paste(SKIPPED + script, folder, { KUBECONFIG, PATH: `${BIN}:${process.env.PATH}`, ...env });
}
