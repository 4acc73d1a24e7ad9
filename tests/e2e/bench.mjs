// Times a warm start, from the publish until the game has read its participants, beside a bare annotation patch.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { patcher } from "./support/api-server.mjs";
import { apply, GAMES, kubectl, SYSTEM } from "./support/cluster.mjs";
import { network } from "./support/manifests.mjs";
import { until } from "./support/process.mjs";
import { install, packageChart, prepareCluster } from "./support/release.mjs";
import { minigame, openQueue, request, warmServer } from "./support/rounds.mjs";
import { startServices, valuesFor } from "./support/services.mjs";

const ROUNDS = 11;
const TARGET = 2;

const [, services] = await Promise.all([prepareCluster(), startServices()]);
for (const namespace of [SYSTEM, GAMES]) await kubectl("create", "namespace", namespace);
await install(await packageChart(), await valuesFor(services));
await apply(network, minigame("spleef", 1));
const [publish, patch] = await Promise.all([openQueue(services.redis), patcher()]);
const annotate = (pod, annotations) => patch(`/api/v1/namespaces/${GAMES}/pods/${pod}`, { metadata: { annotations } });

const sides = {
  ours: async (pod) => assert.equal((await publish(request("spleef"))).server, pod),
  peer: (pod) => annotate(pod, { "spawnery.cloud/participants": randomUUID() }),
};

/** In milliseconds. The game reads the same kernel's clock. */
async function sample(side) {
  const pod = await warmServer("spleef");
  // An empty patch changes nothing, and opens the connection.
  await annotate(pod, {});
  // The kubelet looks at a pod about once a second, so the start must not keep step with it.
  await sleep(2500 + Math.random() * 1000);
  const began = process.hrtime.bigint();
  await side(pod);
  // Starting kubectl now would take the kubelet's CPU.
  await sleep(1500);
  const [, ended] = await until("the participants", async () =>
    (await kubectl("logs", pod)).match(/participants at (\d+)/),
  );
  await kubectl("delete", "server", pod);
  return Number(BigInt(ended) - began) / 1e6;
}

const samples = { ours: [], peer: [] };
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, side] of Object.entries(sides)) samples[name].push(await sample(side));
}
const [ours, peer] = Object.entries(samples).map(([name, times]) => {
  console.error(
    name,
    times
      .sort((a, b) => a - b)
      .map(Math.round)
      .join(" "),
  );
  return times[(ROUNDS - 1) / 2];
});
const row = [
  "publish until a warm game has its participants",
  `${ours.toFixed(0)} ms`,
  `${peer.toFixed(0)} ms`,
  `${(ours / peer).toFixed(2)}× the time`,
  `≤ ${TARGET}×`,
  ours / peer <= TARGET ? "met" : "missed",
];
console.log(row.join(" / "));
process.exit(0);
