import assert from "node:assert/strict";
import { afterEach, before, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { apply, GAMES, get, kubectl } from "../support/cluster.mjs";
import { ask, gone, spawngate, start, stop } from "../support/command.mjs";
import { onDemand } from "../support/manifests.mjs";
import { Player } from "../support/player.mjs";
import { findGame, findWorker, kill, processesSeenBy } from "../support/pod-processes.mjs";
import { until } from "../support/process.mjs";
import { bucketKeys } from "../support/services.mjs";

const GRACE_SECONDS = 5;
const storage = { size: "1Gi", backend: "ObjectStore", keep: ["world"], retention: { last: 5 } };
const inBucket = (name, spec) => onDemand(name, { storage, terminationGracePeriodSeconds: GRACE_SECONDS, ...spec });

const gameEnds = (pod) => until("the game to end", async () => !(await findGame(pod)));

/** Waits until the Server gives this reason for a world that is not in the bucket, with the sidecar's own words. */
function explains(name, reason) {
  return until(`${name} to say ${reason}`, async () => {
    const synced = (await get("server", name)).status.conditions.find(({ type }) => type === "WorldSynced");
    return synced?.status === "False" && synced.reason === reason && /store/.test(synced.message);
  });
}

async function build(group, key, block) {
  const { name } = await start(group, key);
  const player = await Player.join(name);
  assert.equal(await player.sees("east"), "air");
  await player.places(block, "east");
  return { name, player };
}

/** Starts a world, and gives the blocks that a player finds in it. */
async function visit(group, key) {
  const { name } = await start(group, key);
  const player = await Player.join(name);
  const found = { east: await player.sees("east"), west: await player.sees("west") };
  await player.leaves();
  await stop(name);
  return found;
}

export function worldsInBucket({ store }) {
  before(() => apply(inBucket("isles"), inBucket("stubborn", { env: [{ name: "IGNORE_SIGTERM", value: "1" }] })));
  const repair = () => Promise.all([store.up(), apply(bucketKeys(GAMES, store))]);
  afterEach(repair);

  it("a block survives a stop and a start, and a restore brings back the world from before it", async () => {
    const { name, player } = await build("isles", "steve", "gold_block");
    assert.equal(await get("pvc", `${name}-data`), undefined);
    await player.leaves();
    await stop(name);
    const earlier = (await spawngate("restore-points", "isles", "steve")).points.find(({ current }) => current);

    await start("isles", "steve");
    const builder = await Player.join(name);
    await builder.places("diamond_block", "west");
    await builder.leaves();
    await stop(name);
    assert.deepEqual(await visit("isles", "steve"), { east: "gold_block", west: "diamond_block" });

    await spawngate("restore", "isles", "steve", `${earlier.generation}`);
    assert.deepEqual(await visit("isles", "steve"), { east: "gold_block", west: "air" });
  });

  for (const [key, how, end] of [
    ["stopped", "a stop", ({ name }) => spawngate("stop", name)],
    ["exited", "the game's own exit", ({ player }) => player.say("/exit")],
  ]) {
    it(`after ${how}, the play outlasts a store that is down and an uploader that is killed`, async () => {
      const game = await build("isles", key, "gold_block");
      const pod = await get("pod", game.name);
      store.down();
      await end(game);
      await gameEnds(pod);
      await game.player.leaves();
      await explains(game.name, "Uploading");

      await sleep(2 * GRACE_SECONDS * 1000);
      const worker = await until("the worker", () => findWorker(pod));
      await kill(worker);
      await until("a new worker", async () => ![null, worker].includes(await findWorker(pod)));
      await explains(game.name, "Uploading");
      assert.equal((await get("pod", game.name)).metadata.uid, pod.metadata.uid);
      const { reason, code } = await ask(["start", "isles", key]);
      assert.deepEqual([reason, code], ["UNAVAILABLE", "MEMBER_STOPPING"]);

      await store.up();
      await gone(game.name);
      assert.equal((await visit("isles", key)).east, "gold_block");
    });
  }

  it("a game that ignores SIGTERM is killed after its grace period, and its files are uploaded", async () => {
    const { name, player } = await build("stubborn", "steve", "gold_block");
    player.say("/save");
    await player.hears("saved");
    await player.leaves();
    const pod = await get("pod", name);
    assert.ok(await findGame(pod));
    const asked = Date.now();
    await spawngate("stop", name);
    await until("SIGTERM", async () => (await kubectl("logs", name, "-c", "minecraft")).includes("ignoring SIGTERM"));
    await gameEnds(pod);
    assert.ok(Date.now() - asked >= GRACE_SECONDS * 1000, "it was killed early");
    await gone(name);
    assert.equal((await visit("stubborn", "steve")).east, "gold_block");
  });

  it("the game cannot read the bucket's secret key", async () => {
    const { name } = await start("isles", "curious");
    const processes = await processesSeenBy(name);
    assert.ok(processes.some(({ environment }) => environment?.includes(`SPAWNERY_SERVER=${name}`)));
    assert.ok(!JSON.stringify([processes, await get("pod", name)]).includes(store.secretKey));
    const sidecar = processes.filter(({ command }) => /^[^\0]*\0(sidecar|worker)\0/.test(command));
    assert.deepEqual(sidecar.map(Object.keys), [["command"], ["command"]]);
    await stop(name);
  });

  it("a download that fails starts no game, and a stop meanwhile leaves the world as it was", async () => {
    const { name, player } = await build("isles", "unlucky", "gold_block");
    await player.leaves();
    await stop(name);
    const { points } = await spawngate("restore-points", "isles", "unlucky");

    store.down();
    assert.equal((await ask(["start", "isles", "unlucky"])).code, "BUCKET_UNAVAILABLE");
    await store.up();
    await apply(bucketKeys(GAMES, { ...store, secretKey: "mistaken" }));
    await until("an accepted start", () => spawngate("start", "isles", "unlucky"));
    await explains(name, "Downloading");
    await sleep(GRACE_SECONDS * 1000);
    assert.equal((await get("pod", name)).status.containerStatuses[0].state.waiting?.reason, "PodInitializing");
    await stop(name);

    await repair();
    assert.deepEqual((await spawngate("restore-points", "isles", "unlucky")).points, points);
    assert.equal((await visit("isles", "unlucky")).east, "gold_block");
  });
}
