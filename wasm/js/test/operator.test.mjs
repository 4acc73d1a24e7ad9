// The client and the shop against a real operator, with examples/ applied. The cluster tests run this.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { connect, node, project, write } from "./support/project.mjs";

for (const name of [
  "SPAWNGATE_URL",
  "SPAWNGATE_TOKEN",
  "SPAWNGATE_CA",
  "SPAWNGATE_STORE",
  "AWS_ENDPOINT_URL",
  "AWS_ACCESS_KEY_ID",
]) {
  assert.ok(process.env[name], `${name} is not set: run \`cargo xtask dev\`, and source target/dev/env`);
}

const GROUP = "private-servers";
const IN_BUCKET = "history";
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

/** A new key whose world has the generations 1 and 2. */
async function newWorld(t) {
  const key = newKey();
  t.after(() => client.delete(IN_BUCKET, key));
  mkdirSync(join(project, key, "world"), { recursive: true });
  for (const content of ["first", "the second"]) {
    write(`${key}/world/level.dat`, content);
    await promisify(execFile)("spawngate", ["world", "import", `minecraft/${IN_BUCKET}/${key}`, join(project, key)]);
  }
  return key;
}

const outcome = ({ reason, code }) => `${reason} ${code}`;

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

test("a round starts once, and becomes Ready", { timeout: 120_000 }, async () => {
  const players = [crypto.randomUUID(), crypto.randomUUID()];
  const round = accepted(await client.startRound("spleef", players));
  const { name, queueId } = round;
  assert.match(name, /^spleef-/);
  assert.deepEqual(await client.startRound("spleef", players, { queueId }), { ...round, repeat: true });
  const server = await client.waitUntilReady(name);
  assert.equal(server.queueId, queueId);
  assert.match(server.address, /:\d+$/);
  assert.equal(outcome(await client.startRound("spleef", players.slice(1))), "REFUSED BAD_PLAYERS");
});

test("what has no history is refused by each call", async () => {
  const key = newKey();
  for (const [group, asked, expected] of [
    ["nowhere", key, "NOT_FOUND GROUP_NOT_FOUND"],
    [IN_BUCKET, key, "NOT_FOUND WORLD_NOT_FOUND"],
    ["lobby", key, "REFUSED NOT_ON_DEMAND"],
    [GROUP, key, "REFUSED NO_HISTORY"],
    [IN_BUCKET, "Not A Key", "REFUSED KEY_NOT_A_LABEL"],
  ]) {
    assert.equal(outcome(await client.restorePoints(group, asked)), expected);
    assert.equal(outcome(await client.listRestorePoints(group, asked)), expected);
    assert.equal(outcome(await client.restoreWorld(group, asked, 1)), expected);
  }
  assert.equal(outcome(await client.delete(IN_BUCKET, key, { dryRun: true })), "NOT_FOUND WORLD_NOT_FOUND");
});

test("a world is restored, but not while it runs or once it is deleted", { timeout: 120_000 }, async (t) => {
  const key = await newWorld(t);
  const restore = (generation) => client.restoreWorld(IN_BUCKET, key, generation);
  const summary = ({ points }) => points.map(({ generation, current }) => `${generation} ${current}`);
  const before = accepted(await client.restorePoints(IN_BUCKET, key));
  assert.deepEqual([summary(before), before.settling], [["2 true", "1 false"], false]);
  assert.equal(outcome(await restore(9)), "NOT_FOUND GENERATION_NOT_FOUND");
  assert.equal(outcome(await restore(2)), "REFUSED ALREADY_CURRENT");
  const restored = { ok: true, generation: 3, restoredFrom: 1 };
  assert.deepEqual([await restore(1), await restore(1)], [restored, restored]);
  assert.deepEqual(summary(accepted(await client.listRestorePoints(IN_BUCKET, key))), ["3 true", "2 false", "1 false"]);

  assert.deepEqual(await client.check(IN_BUCKET, key), await client.start(IN_BUCKET, key, {}, { dryRun: true }));
  accepted(await client.start(IN_BUCKET, key));
  assert.equal(outcome(await restore(2)), "REFUSED MEMBER_RUNNING");
  assert.equal(accepted(await client.delete(IN_BUCKET, key)).world, true);
  // The deletion may be over by now.
  assert.match(outcome(await restore(2)), /^(REFUSED RESTORE_OF_DELETED_WORLD|NOT_FOUND WORLD_NOT_FOUND)$/);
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
