import assert from "node:assert/strict";
import { createReadStream, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launch, serve } from "./support/browser.mjs";
import { Mock, refuse } from "./support/mock.mjs";
import { compare } from "./support/parity.mjs";
import { checkout, load, project, write } from "./support/project.mjs";

const fixture = checkout("target/fixtures/parity.tsv");

function assertSame({ lines, typed, differences }) {
  assert.deepEqual(differences, []);
  assert.ok(lines > 1000 && typed > lines / 2, `only ${lines} requests, and ${typed} of them typed`);
}

test("Node gives the native answers", async () => {
  assertSame(await compare(await load(), createReadStream(fixture, "utf8")));
});

test("Chromium, with no bundler", async (t) => {
  symlinkSync(join(import.meta.dirname, "support"), join(project, "support"));
  symlinkSync(fixture, join(project, "parity.tsv"));
  write(
    "index.html",
    '<script type="importmap">{"imports":{"spawngate":"./node_modules/spawngate/browser.js"}}</script>',
  );
  const mock = new Mock();
  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(await serve(t, project, mock.handle));

  await t.test("says why the module did not load, and loads it the next time", async () => {
    await page.route("**/*.wasm", (route) => route.fulfill({ status: 404 }), { times: 1 });
    const version = () => page.evaluate(async () => (await (await import("spawngate")).load()).rulesVersion);
    await assert.rejects(version, /spawngate.wasm could not be loaded.*status 404/);
    assert.equal(await version(), mock.rulesVersion);
  });

  await t.test("gives the native answers", async () => {
    const result = await page.evaluate(async () => {
      const [{ load }, { compare }] = await Promise.all([import("spawngate"), import("/support/parity.mjs")]);
      return compare(await load(), (await fetch("/parity.tsv")).body.pipeThrough(new TextDecoderStream()));
    });
    assertSame(result);
  });

  await t.test("calls the operator with fetch", async () => {
    mock.script.start = [refuse(503, "UNAVAILABLE", "NO_LEADER")];
    const seen = await page.evaluate(async () => {
      const client = await (await import("spawngate")).connect({ url: "/", token: async () => "first" });
      const { code } = await client.check("private-servers", "k", { memoryLimit: "20Gi" });
      const { name } = await client.start("private-servers", "k");
      return [code, (await client.waitUntilReady(name)).phase];
    });
    assert.deepEqual(seen, ["ABOVE_MAX", "Ready"]);
    assert.deepEqual(mock.ops, ["snapshot", "start", "start", "watch"]);
  });
});
