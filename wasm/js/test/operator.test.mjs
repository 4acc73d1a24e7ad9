// The client and the shop against a real operator, with examples/ applied. The cluster tests run this.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connect, node } from "./support/project.mjs";

for (const name of ["SPAWNGATE_URL", "SPAWNGATE_TOKEN", "SPAWNGATE_CA"]) {
  assert.ok(process.env[name], `${name} is not set: run \`cargo xtask dev\`, and source target/dev/env`);
}

const GROUP = "private-servers";
const options = { namespace: "minecraft" };
const client = await connect(options);
const keys = [];
after(() => Promise.all(keys.map((key) => client.delete(GROUP, key))));

function newKey() {
  keys.push(`js-${crypto.randomUUID().slice(0, 8)}`);
  return keys.at(-1);
}

function accepted(answer) {
  assert.ok(answer.ok, JSON.stringify(answer));
  return answer;
}

test("a pre-check on the snapshot gives the operator's answer", async () => {
  assert.equal(await client.refresh(), true);
  const key = newKey();
  for (const size of [{}, { memoryLimit: "7Gi" }, { memoryLimit: "20Gi" }, { heap: "4g" }]) {
    const dryRun = await client.start(GROUP, key, size, { dryRun: true, explain: true });
    assert.deepEqual(await client.check(GROUP, key, size, { explain: true }), dryRun);
  }
  assert.equal((await client.delete(GROUP, key)).reason, "NOT_FOUND");
});

test("a key starts, becomes Ready, stops, starts again and is deleted", { timeout: 120_000 }, async () => {
  const key = newKey();
  const { name } = accepted(await client.start(GROUP, key, { memoryLimit: "7Gi" }));
  const first = await client.waitUntilReady(name);
  assert.match(first.address, /:\d+$/);
  assert.equal(first.resources.heap, "5Gi");
  assert.equal((await client.start(GROUP, key, { memoryLimit: "20Gi" })).alreadyRunning, true);
  const informed = await connect({ ...options, fullSnapshot: true });
  assert.equal(await informed.refresh(), true);
  assert.equal((await informed.check(GROUP, key, { memoryLimit: "20Gi" })).alreadyRunning, true);
  assert.ok(accepted(await client.list({ group: GROUP })).servers.some((server) => server.name === name));

  accepted(await client.stop(name));
  assert.equal(accepted(await client.start(GROUP, key, { memoryLimit: "5Gi" })).alreadyRunning, false);
  const second = await client.waitUntilReady(name);
  assert.notEqual(second.uid, first.uid);
  assert.equal(second.resources.heap, "3Gi");
  assert.equal(accepted(await client.delete(GROUP, key)).world, true);
});

test("a wrong token is refused", async () => {
  const stranger = await connect({ ...options, token: "wrong" });
  assert.equal((await stranger.start(GROUP, newKey())).code, "UNAUTHENTICATED");
});

test("the shop starts a key at its stored size, every time", { timeout: 120_000 }, async () => {
  const shop = (...args) => node(["examples/shop/main.js", ...args]);
  const key = newKey();
  assert.equal(await shop("sizes"), "3Gi 4Gi 6Gi 8Gi 12Gi 16Gi");
  await shop("buy", key, "6Gi");
  assert.match(await shop("play", key), /is ready at .+ with 6Gi/);
  accepted(await client.stop(`${GROUP}-${key}`));
  assert.match(await shop("play", key), /is ready at .+ with 6Gi/);
});
