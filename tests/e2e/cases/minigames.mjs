import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { nameToMcOfflineUUID } from "minecraft-protocol/src/datatypes/uuid.js";
import { apply, get, kubectl } from "../support/cluster.mjs";
import { Player } from "../support/player.mjs";
import { until } from "../support/process.mjs";
import { minigame, openQueue, request, warmServer } from "../support/rounds.mjs";

async function playRound(server) {
  const player = await Player.join(server, "alex");
  assert.equal(await player.hears("you are"), "you are playing");
  player.say("/exit");
  await until("the pod to be reaped", async () => !(await get("pod", server)));
  await player.leaves();
}

export function minigames({ redis }) {
  const players = [nameToMcOfflineUUID("alex"), nameToMcOfflineUUID("steve")];
  let publish;
  before(async () => {
    await apply(minigame("spleef", 0), minigame("siege", 1));
    publish = await openQueue(redis);
  });
  after(() => kubectl("delete", "servergroups", "spleef", "siege"));

  it("a round that is published on Redis is played and reaped, and a late repeat starts nothing", async () => {
    const message = request("spleef", players);
    const { server, ...answer } = await publish(message);
    assert.deepEqual(answer, { game: "spleef", queue_id: message.queue_id, accepted: true, reason: "" });
    assert.match(server, /^spleef-\w{4}$/);
    const { env } = (await until("its pod", () => get("pod", server))).spec.containers[0];
    assert.equal(env.find(({ name }) => name === "MINIGAME_PARTICIPANTS").value, players.join());

    await playRound(server);
    assert.equal((await publish(message)).server, server);
    assert.equal((await get("server", server)).status.phase, "Finished");
    assert.equal(await get("pod", server), undefined);
  });

  it("a warm server is hidden from the proxy until a round takes it, and then learns its participants", async () => {
    const warm = await warmServer("siege");
    assert.ok(!(await kubectl("logs", "proxy")).includes(warm));
    assert.equal((await publish(request("siege", players))).server, warm);
    await playRound(warm);
    assert.notEqual(await warmServer("siege"), warm);
  });
}
