// The snippets of the README and the manual, as a user would paste them into a new project.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build, createServer } from "vite";
import { launch, serve } from "./support/browser.mjs";
import { accept, Mock } from "./support/mock.mjs";
import { checkout, node, project, read, write } from "./support/project.mjs";

const blocks = [...(read("README.md") + read("docs/javascript.md")).matchAll(/^```js\n(.*?)^```/gms)];
const snippets = [...new Set(blocks.map(([, code]) => code))].filter((code) => code.includes('from "spawngate"'));
const offline = snippets.filter((code) => !code.includes("connect("));
const portable = offline.filter((code) => !code.includes("node:"));

/** A snippet ends with a comment that says what it prints. */
const shown = (code) => code.match(/\/\/ (.*)\n$/)[1];

test("the package brings no other, and there is a snippet of each kind", () => {
  assert.deepEqual(
    readdirSync(join(project, "node_modules")).filter((name) => name[0] !== "."),
    ["spawngate"],
  );
  assert.ok(snippets.length > offline.length && offline.length > portable.length && portable.length > 0);
});

test("they run with import and with require", async () => {
  for (const code of offline) {
    assert.equal(await node([write("snippet.mjs", code)]), shown(code));
    const required = code.replace(/^import (.*) from (.*);/gm, "const $1 = require($2);");
    assert.equal(await node([write("snippet.cjs", `(async () => {${required}})();`)]), shown(code));
  }
});

test("the client's start a server and a round, and restore a world", async (t) => {
  const mock = new Mock();
  const points = [2, 1].map((generation) => ({ generation, takenUnixMillis: generation, current: generation === 2 }));
  mock.script = {
    round: [accept({ name: "spleef-abcd", repeat: false, warm: false })],
    "restore-points": [accept({ points, settling: false })],
    restore: [accept({ generation: 3, restoredFrom: 1 })],
  };
  const { url, caFile, token } = await mock.listen(t);
  const env = { SPAWNGATE_URL: url, SPAWNGATE_CA: caFile, SPAWNGATE_TOKEN_FILE: write("token", token) };
  for (const code of snippets.filter((code) => !offline.includes(code))) await node([write("client.mjs", code)], env);
  assert.deepEqual(new Set(mock.ops), new Set(["start", "watch", "round", "restore-points", "restore"]));
});

test("the types tell answers apart, with import and with require", async () => {
  const code = `import { type Code, load } from "spawngate";
    export async function outcome(): Promise<string | Code> {
      const rules = (await load()).prepare([]);
      // @ts-expect-error
      rules.start("g", "k", { memorylimit: "1Gi" });
      const answer = rules.start("g", "k", { heap: "1Gi" });
      // @ts-expect-error
      answer.name;
      return answer.ok ? answer.name : answer.code;
    }`;
  const tsc = checkout("wasm/js/node_modules/typescript/bin/tsc");
  const files = [write("typed.mts", code), write("typed.cts", code)];
  const printed = node([tsc, "--noEmit", "--strict", "--module", "node16", ...files]);
  assert.equal(await printed.catch((error) => error.stdout || error.message), "");
});

test("they run in Chromium under Vite, built and in development", async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const printedAt = async (url) => {
    const page = await browser.newPage();
    const printed = page.waitForEvent("console", (message) => message.type() === "log");
    await page.goto(url);
    return (await printed).text();
  };
  const config = { root: project, configFile: false, logLevel: "error", server: { host: "127.0.0.1", port: 0 } };
  write("index.html", '<script type="module" src="/main.js"></script>');
  for (const code of portable) {
    write("main.js", code);
    await build(config);
    assert.equal(await printedAt(await serve(t, join(project, "dist"))), shown(code));
    const development = await (await createServer(config)).listen();
    t.after(() => development.close());
    assert.equal(await printedAt(development.resolvedUrls.local[0]), shown(code));
  }
});
