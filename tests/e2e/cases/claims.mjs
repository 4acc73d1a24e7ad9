import assert from "node:assert/strict";
import { before, it } from "node:test";
import { apply, get, kubectl } from "../support/cluster.mjs";
import { gone, spawngate, start, stop } from "../support/command.mjs";
import { group, onDemand } from "../support/manifests.mjs";
import { Player } from "../support/player.mjs";
import { until } from "../support/process.mjs";
import { entrance } from "../support/proxy.mjs";

const MIB = 2 ** 20;

async function assertHeap(pod, mebibytes) {
  const heap = Number(await kubectl("exec", pod, "--", "java", "Heap")) / MIB;
  assert.ok(Math.abs(heap - mebibytes) <= mebibytes * 0.05, `the JVM has ${heap}Mi for ${mebibytes}Mi`);
}

export function worldsOnClaims() {
  before(() =>
    apply(
      group("lobby", { type: "Ephemeral", scaling: { minReplicas: 1, maxReplicas: 1, spareSlots: 1 } }),
      onDemand("homes", { memberResources: { max: { memory: "4Gi" }, nonHeap: "512Mi" } }),
      onDemand("naps", { idleTimeoutSeconds: 5 }),
    ),
  );

  it("a stop moves the player to the lobby, and a start at another size has the block and the new heap", async () => {
    const { name, resources } = await start("homes", "steve", "--memory-limit", "1Gi");
    assert.equal(resources.heap, "512Mi");
    await assertHeap(name, 512);
    const isLobby = (server) => server.group === "lobby" && server.phase === "Ready";
    const lobby = await until("a lobby", async () => (await spawngate("list")).servers.find(isLobby));
    (await entrance(lobby.name)).close();

    const builder = await Player.join(name);
    assert.equal(await builder.sees("east"), "air");
    await builder.places("gold_block", "east");
    await stop(name);
    await builder.hears(`welcome to ${lobby.name}`);
    assert.equal(builder.ended, undefined);
    await builder.leaves();

    assert.equal((await start("homes", "steve", "--memory-limit", "2Gi")).resources.heap, "1536Mi");
    assert.equal((await get("pod", name)).spec.containers[0].resources.limits.memory, "2Gi");
    await assertHeap(name, 1536);
    const visitor = await Player.join(name);
    assert.equal(await visitor.sees("east"), "gold_block");
    await visitor.leaves();
    await stop(name);
  });

  it("an idle member stops, and its world stays", async () => {
    const { name } = await start("naps", "alex");
    await gone(name);
    const events = await kubectl("get", "events", "--field-selector", `involvedObject.name=${name}`);
    assert.match(events, /\bIdle\b/);
    assert.equal((await get("pvc", `${name}-data`)).status.phase, "Bound");
  });
}
