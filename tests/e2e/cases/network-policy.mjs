import assert from "node:assert/strict";
import { it } from "node:test";
import { apply, get, inPod, list, SYSTEM } from "../support/cluster.mjs";
import { start, stop } from "../support/command.mjs";
import { onDemand } from "../support/manifests.mjs";
import { allows, selectsPod } from "../support/network-policy.mjs";
import { until } from "../support/process.mjs";

async function findPods() {
  const running = async (...args) => (await list("pods", ...args)).find(({ status }) => status.phase === "Running");
  return {
    game: await until("a lobby", () => running("-l", "spawnery.cloud/group=lobby")),
    proxy: await get("pod", "proxy"),
    operator: await running("-n", SYSTEM),
    stranger: await running("-n", "default"),
  };
}

/** Runs in a pod. */
function dial(host, port) {
  return new Promise((resolve) => {
    const socket = require("node:net").connect({ host, port, timeout: 2000 });
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
    socket.on("timeout", () => resolve(false));
  });
}

const reaches = ({ metadata }, host, port) => inPod(metadata.namespace, metadata.name, dial, host, port);

export function networkPolicy(services) {
  it("its selectors and ports fit the real pods", async () => {
    const policy = await get("networkpolicy", "spawngate-games");
    const pods = await findPods();
    const others = {
      ...pods,
      internet: "203.0.113.7",
      internet6: "2001:db8::7",
      private: "192.168.7.7",
      private6: "fd00::7",
      linkLocal: "169.254.7.7",
    };
    assert.equal(await selectsPod(policy.spec.podSelector, pods.game), true);
    assert.equal(await selectsPod(policy.spec.podSelector, pods.proxy), false);

    for (const [direction, port, expected] of [
      ["Ingress", 25565, ["proxy", "operator"]],
      ["Ingress", 25580, ["operator"]],
      ["Ingress", 25575, []],
      ["Egress", 8443, ["operator", "internet", "internet6"]],
      ["Egress", 25565, ["internet", "internet6"]],
      ["Egress", 6379, ["internet", "internet6"]],
    ]) {
      const allowed = [];
      for (const [name, other] of Object.entries(others)) {
        if (await allows(policy, direction, other, port)) allowed.push(name);
      }
      assert.deepEqual(allowed, expected, `${direction} on ${port}`);
    }
  });

  const skip =
    !process.env.SPAWNGATE_E2E_ENFORCES_POLICY && "needs a node that enforces it, and SPAWNGATE_E2E_ENFORCES_POLICY=1";
  it("a game reaches the operator and the bucket, but not Redis or another game", { skip }, async () => {
    await apply(onDemand("neighbours"));
    const { name } = await start("neighbours", "steve");
    const { game: lobby, proxy, operator, stranger } = await findPods();
    const member = await get("pod", name);
    const { clusterIP } = (await get("service", "spawngate", "-n", SYSTEM)).spec;
    const { host, store, redis } = services;
    for (const [what, address, port, expected] of [
      ["the API", clusterIP, 8443, true],
      ["the agents' port", clusterIP, 9443, true],
      ["the bucket", host, store.port, true],
      ["Redis", host, redis.port, false],
      ["the metrics", operator.status.podIP, 8080, false],
      ["the lobby", lobby.status.podIP, 25565, false],
    ]) {
      assert.equal(await reaches(proxy, address, port), true, `the proxy to ${what}`);
      assert.equal(await reaches(member, address, port), expected, `a member to ${what}`);
    }
    assert.equal(await reaches(stranger, lobby.status.podIP, 25565), false);
    await stop(name);
  });
}
