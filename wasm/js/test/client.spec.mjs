import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { accept, Mock, refuse, server, watch } from "./support/mock.mjs";
import { connect, node, write } from "./support/project.mjs";

const GROUP = "private-servers";
const NAME = "private-servers-k";
const TOO_BIG = { memoryLimit: "20Gi" };
const stopping = refuse(503, "UNAVAILABLE", "MEMBER_STOPPING");
const hangUp = (response) => response.destroy();
const silent = () => {};

for (const name of Object.keys(process.env)) if (name.startsWith("SPAWNGATE_")) delete process.env[name];

async function setUp(t, options) {
  const mock = new Mock();
  const reach = await mock.listen(t);
  const env = { SPAWNGATE_URL: reach.url, SPAWNGATE_CA: reach.caFile, SPAWNGATE_TOKEN: reach.token };
  return { mock, env, client: await connect({ ...reach, ...options }) };
}

describe("pre-checks", () => {
  test("share one snapshot, and a bad key is never sent", async (t) => {
    const { mock, client } = await setUp(t, { namespace: "minecraft", fullSnapshot: true });
    const [check, bounds] = await Promise.all([client.check(GROUP, "k", TOO_BIG), client.bounds(GROUP)]);
    assert.deepEqual([check.suggestion, bounds.bounds.memoryLimit.max], ["16Gi", "16Gi"]);
    assert.equal((await client.start(GROUP, "Not A Key")).code, "KEY_NOT_A_LABEL");
    assert.deepEqual(mock.requests, [{ op: "snapshot", namespace: "minecraft", full: "true" }]);
  });

  test("on a stale snapshot do not block a start, which then renews it", async (t) => {
    const { mock, client } = await setUp(t);
    await client.refresh();
    mock.group.spec.memberResources.max.memory = "32Gi";
    assert.equal((await client.check(GROUP, "k", TOO_BIG)).code, "ABOVE_MAX");
    assert.equal((await client.start(GROUP, "k", TOO_BIG)).ok, true);
    assert.equal((await client.check(GROUP, "k", TOO_BIG)).ok, true);
    mock.group.metadata.name = "new";
    assert.equal((await client.start("new", "k")).name, "new-k");
  });

  test("do not keep a player from a running server that is above the max", async (t) => {
    const { mock, client } = await setUp(t);
    await client.refresh();
    mock.objects.push({ kind: "Server", metadata: { name: NAME }, spec: { groupRef: { name: GROUP }, key: "k" } });
    assert.equal((await client.start(GROUP, "k", TOO_BIG)).alreadyRunning, true);
  });

  test("become dry runs once the snapshot is old and cannot be renewed", async (t) => {
    const { mock, client } = await setUp(t, { snapshotMaxAgeMs: 20 });
    await client.refresh();
    mock.group.spec.memberResources.max.memory = "32Gi";
    mock.script.snapshot = [refuse(403, "REFUSED", "FORBIDDEN")];
    await sleep(40);
    assert.equal((await client.check(GROUP, "k", TOO_BIG)).ok, true);
    assert.equal(mock.requests.at(-1).dryRun, true);
  });

  test("go to an operator whose rules are of another version", async (t) => {
    const { mock, client } = await setUp(t);
    mock.rulesVersion = "99.0.0";
    mock.script.start = [refuse(503, "UNAVAILABLE", "NO_LEADER"), stopping];
    assert.equal(await client.refresh(), false);
    assert.equal((await client.check(GROUP, "k")).code, "MEMBER_STOPPING");
    await client.bounds(GROUP);
    await client.start(GROUP, "Not A Key");
    assert.deepEqual(mock.ops, ["snapshot", "start", "start", "bounds", "start"]);
    assert.equal(mock.requests[1].dryRun, true);
  });
});

describe("calls", () => {
  test("are retried past unavailability, rate limits, gateways and lost connections", async (t) => {
    const { mock, client } = await setUp(t);
    const gateway = (response) => response.writeHead(502).end("<html>");
    mock.script.start = [stopping, refuse(429, "RATE_LIMITED", "TOO_MANY_REQUESTS"), gateway, hangUp];
    assert.equal((await client.start(GROUP, "k")).name, NAME);
    assert.equal((await client.stop("none")).reason, "NOT_FOUND");
    assert.deepEqual(mock.ops, [...Array(5).fill("start"), "stop"]);
  });

  test("end at the deadline with the last refusal, or with an error", async (t) => {
    const { mock, client } = await setUp(t, { timeoutMs: 1000 });
    mock.script = { start: Array(99).fill(stopping), delete: [silent] };
    assert.equal((await client.start(GROUP, "k")).code, "MEMBER_STOPPING");
    assert.ok(mock.requests.length < 7, "the pauses do not grow");
    await assert.rejects(client.delete(GROUP, "k"), /did not answer \/v1\/delete in time/);
  });

  test("end when their signal does, and after close", async (t) => {
    const { mock, client } = await setUp(t);
    const cancel = new AbortController();
    mock.script.start = [() => cancel.abort(new Error("the player left"))];
    await assert.rejects(client.start(GROUP, "k", {}, { signal: cancel.signal }), /^Error: the player left/);
    client.close();
    await assert.rejects(client.start(GROUP, "k"), /was closed/);
  });

  test("read the token's file each time, and again if it was renewed under way", async (t) => {
    const { mock, client } = await setUp(t, { tokenFile: write("token", "first\n") });
    const renew = (token) => write("token", Object.assign(mock, { token }).token);
    assert.equal((await client.start(GROUP, "k")).ok, true);
    renew("second");
    assert.equal((await client.start(GROUP, "k")).ok, true);
    mock.script.start = [(response) => renew("third") && refuse(401, "REFUSED", "UNAUTHENTICATED")(response)];
    assert.equal((await client.start(GROUP, "k")).ok, true);
    mock.token = "revoked";
    assert.equal((await client.start(GROUP, "k")).code, "UNAUTHENTICATED");
    assert.equal(mock.requests.length, 5);
  });

  test("never send a 100 MB string", async (t) => {
    const { mock, client } = await setUp(t);
    assert.equal((await client.stop("k".repeat(100e6))).code, "PAST_LIMIT");
    assert.deepEqual(mock.requests, []);
  });

  test("fail at once on a wrong set-up", async (t) => {
    await assert.rejects(connect(), /set SPAWNGATE_URL/);
    await assert.rejects(setUp(t, { url: "http://127.0.0.1", token: "t" }), /must start with https/);
    await assert.rejects((await setUp(t, { caFile: undefined })).client.stop(NAME), /cannot be trusted/);
    await assert.rejects((await setUp(t, { tokenFile: "missing" })).client.stop(NAME), /token file cannot be read/);
  });
});

describe("a round", () => {
  const PLAYERS = [crypto.randomUUID(), crypto.randomUUID()];
  const STARTED = { name: "spleef-abcd", repeat: false, warm: false };
  const noRoom = (position) => refuse(503, "UNAVAILABLE", "NO_ROOM", { position });

  test("waits in line under one queue id, and the next call has another", async (t) => {
    const { mock, client } = await setUp(t, { namespace: "minecraft" });
    const atCeiling = refuse(503, "UNAVAILABLE", "ROUNDS_AT_CEILING", { position: 1 });
    mock.script.round = [noRoom(2), hangUp, stopping, atCeiling, accept(STARTED), accept(STARTED)];
    const heard = [];
    const { queueId, ...answer } = await client.startRound("spleef", PLAYERS, { onPosition: (at) => heard.push(at) });
    assert.deepEqual([answer, heard], [{ ok: true, ...STARTED }, [2, 1]]);
    const sent = { op: "round", namespace: "minecraft", game: "spleef", queueId, players: PLAYERS };
    assert.deepEqual(mock.requests, Array(5).fill(sent));
    assert.notEqual((await client.startRound("spleef", PLAYERS)).queueId, queueId);
  });

  test("ends at the deadline with its position, and an id that keeps its place", async (t) => {
    const { mock, client } = await setUp(t);
    mock.script.round = Array(99).fill(noRoom(3));
    const { position, queueId } = await client.startRound("spleef", PLAYERS, { timeoutMs: 2000 });
    assert.equal(position, 3);
    mock.script.round = [accept(STARTED)];
    assert.equal((await client.startRound("spleef", PLAYERS, { queueId })).name, STARTED.name);
    assert.deepEqual(new Set(mock.requests.map((sent) => sent.queueId)), new Set([queueId]));
  });

  test("leaves the line if its listener throws", async (t) => {
    const { mock, client } = await setUp(t);
    mock.script.round = [noRoom(9), accept(STARTED)];
    const onPosition = () => assert.fail("too far back");
    await assert.rejects(client.startRound("spleef", PLAYERS, { onPosition }), { message: "too far back" });
    assert.deepEqual(mock.ops, ["round"]);
  });
});

describe("a world in the bucket", () => {
  const RESTORED = { generation: 3, restoredFrom: 1 };
  const bucketDown = refuse(503, "UNAVAILABLE", "BUCKET_UNAVAILABLE");

  test("is asked about again while the bucket is down or its member stops", async (t) => {
    const { mock, client } = await setUp(t);
    const points = [{ generation: 1, takenUnixMillis: 1, current: true }];
    mock.script = {
      "restore-points": [bucketDown, accept({ points, settling: true })],
      restore: [bucketDown, stopping, accept(RESTORED)],
      delete: [bucketDown, refuse(404, "NOT_FOUND", "WORLD_NOT_FOUND")],
    };
    assert.deepEqual(await client.restorePoints("history", "k"), { ok: true, points, settling: true });
    assert.deepEqual(await client.restoreWorld("history", "k", 1), { ok: true, ...RESTORED });
    assert.deepEqual(mock.requests.at(-1), { op: "restore", group: "history", key: "k", generation: 1 });
    assert.equal((await client.delete("history", "k", { dryRun: true })).code, "WORLD_NOT_FOUND");
  });

  test("is refused at once by an operator without a bucket", async (t) => {
    const { mock, client } = await setUp(t);
    const noBucket = refuse(422, "REFUSED", "NO_WORLD_SYNC");
    mock.script = { "restore-points": [noBucket], restore: [noBucket] };
    assert.equal((await client.listRestorePoints("history", "k")).code, "NO_WORLD_SYNC");
    assert.equal((await client.restoreWorld("history", "k", 1)).code, "NO_WORLD_SYNC");
    assert.deepEqual(mock.ops, ["restore-points", "restore"]);
  });

  test("may take a minute to restore, whatever the client's timeout", async (t) => {
    const { mock, client } = await setUp(t, { timeoutMs: 1000 });
    t.mock.timers.enable({ apis: ["setTimeout"] });
    const slowly = (response) => {
      t.mock.timers.tick(60_000);
      t.mock.timers.reset();
      accept(RESTORED)(response);
    };
    mock.script.restore = [slowly];
    assert.equal((await client.restoreWorld("history", "k", 1)).generation, 3);
    assert.deepEqual(mock.ops, ["restore"]);
  });

  test("times out as any call does", async (t) => {
    const { mock, client } = await setUp(t);
    mock.script.restore = [silent];
    const timedOut = { name: "SpawngateError", message: /did not answer \/v1\/restore in time/ };
    await assert.rejects(client.restoreWorld("history", "k", 1, { timeoutMs: 500 }), timedOut);
  });
});

describe("waiting for Ready", { concurrency: true }, () => {
  const sync = (...servers) => ({ type: "SYNC", servers });
  const changed = (...state) => ({ type: "CHANGED", server: server(...state) });
  const wait = async (t, watches, options) => {
    const { mock, client } = await setUp(t);
    mock.script.watch = watches;
    return client.waitUntilReady(NAME, options);
  };

  test("outlasts a lost leader and the failed run that is being replaced", async (t) => {
    const removed = { type: "REMOVED", server: server("Failed") };
    const events = [
      sync(server("Failed")),
      removed,
      { type: "HEARTBEAT" },
      changed("Pending", "2"),
      changed("Ready", "2"),
    ];
    assert.equal((await wait(t, [hangUp, refuse(503, "UNAVAILABLE", "NO_LEADER"), watch(...events)])).uid, "2");
  });

  for (const [what, waiting] of [
    ["warm", server("Ready", "1", { warm: true })],
    ["Retiring", server("Retiring")],
    ["in a newer operator's phase", server("Newer")],
  ]) {
    test(`outlasts a server that is ${what}`, async (t) => {
      // For longer than a server that has ended is given.
      const thenReady = async (response) => {
        watch(sync(waiting))(response);
        await sleep(3500);
        watch(changed("Ready"))(response);
      };
      assert.deepEqual(await wait(t, [thenReady]), server("Ready"));
    });
  }

  test("says why a server failed", (t) =>
    assert.rejects(wait(t, [watch(sync(server("Starting")), changed("Failed"))]), {
      message: /will not be Ready: it is Failed \(Why: so\)/,
      server: server("Failed"),
    }));

  test("gives up on no server", (t) => assert.rejects(wait(t, [watch(sync())]), /no such server/));

  test("gives up when forbidden", (t) => assert.rejects(wait(t, [refuse(403, "REFUSED", "FORBIDDEN")]), /FORBIDDEN/));

  test("gives up at the deadline", (t) =>
    assert.rejects(wait(t, [watch(sync(server("Pending")))], { timeoutMs: 2000 }), /in time: it is Pending/));
});

test("the shop offers what bounds allows, and passes the stored size on every start", async (t) => {
  const { mock, env } = await setUp(t);
  const shop = (...args) => node(["examples/shop/main.js", ...args], env);
  mock.group.spec.memberResources.max.memory = "10Gi";
  assert.equal(await shop("sizes"), "3Gi 4Gi 6Gi 8Gi");
  await assert.rejects(shop("buy", "k", "12Gi"), /above the group's/);
  await assert.rejects(shop("buy", "k", "5Gi"), /not on offer/);
  assert.match(await shop("buy", "k", "8Gi"), /heap of 6Gi/);
  for (const key of ["k", "other", "k"]) assert.match(await shop("play", key), /is ready/);
  const sizes = mock.requests.filter(({ op }) => op === "start").map(({ options }) => options.memoryLimit);
  assert.deepEqual(sizes, ["8Gi", undefined, "8Gi"]);
});
