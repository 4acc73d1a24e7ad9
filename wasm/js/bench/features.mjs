// Times each feature in Node and in Chromium, and prints one JSON line a cell.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { launch, serve } from "../test/support/browser.mjs";
import { checkout, load, project, read, write } from "../test/support/project.mjs";
import { timeFeatures } from "./cells.mjs";

const SCALES = [1, 10];

/**
 * @param {string} where
 * @param {(fixture: import("./cells.mjs").Fixture) => Promise<Record<string, number>>} time
 */
async function printCells(where, time) {
  for (const scale of SCALES) {
    const times = await time(JSON.parse(read(`target/fixtures/features-${scale}.json`)));
    for (const [feature, ours] of Object.entries(times)) {
      console.log(JSON.stringify({ kind: "cell", interface: where, feature, scale, ours }));
    }
  }
}

await printCells("Node", async (fixture) => timeFeatures(await load(), fixture));

symlinkSync(checkout("wasm/js"), join(project, "js"));
write(
  "index.html",
  `<script type="module">
    import { load } from "/node_modules/spawngate/browser.js";
    import { timeFeatures } from "/js/bench/cells.mjs";
    globalThis.time = async (json) => timeFeatures(await load(), JSON.parse(json));
  </script>`,
);
const browser = await launch();
/** @type {(() => void)[]} */
const cleanups = [];
try {
  const page = await browser.newPage();
  await page.goto(await serve({ after: (cleanup) => cleanups.push(cleanup) }, project));
  await printCells("Browser", (fixture) =>
    page.evaluate((json) => Reflect.get(globalThis, "time")(json), JSON.stringify(fixture)),
  );
} finally {
  for (const cleanup of cleanups) cleanup();
  await browser.close();
}
