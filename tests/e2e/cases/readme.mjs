import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, it } from "node:test";
import { followOnNode } from "../support/admin.mjs";
import { GAMES, get, kubectl, SYSTEM } from "../support/cluster.mjs";
import { ask, connect } from "../support/command.mjs";
import { ON_NODE } from "../support/manual.mjs";
import { nodeAddress } from "../support/node.mjs";
import { amendPods } from "../support/offline.mjs";
import { PUSHED_IMAGE, REGISTRY } from "../support/operator-image.mjs";
import { Player } from "../support/player.mjs";
import { until } from "../support/process.mjs";
import { inProject } from "../support/project.mjs";
import { BUCKET, REGION } from "../support/store.mjs";

const WORLD = "private-servers-steve";

/** It leaves the cluster without a release, as it found it. */
export function followingTheReadme({ host, store }) {
  let stopAmending;
  before(async () => {
    stopAmending = await amendPods(host);
  });
  after(async () => {
    await stopAmending();
    await followOnNode(ON_NODE.uninstall);
    await kubectl("delete", "namespace", GAMES, SYSTEM);
  });

  it("its install steps lead to a player in a private world", async () => {
    const output = await followOnNode(ON_NODE.install, { env: { REGISTRY } });
    assert.deepEqual(output.match(/(?<=^skipped: ).*/gm), [
      "cargo install --locked --path cli",
      `docker build -t ${PUSHED_IMAGE} .`,
      `docker push ${PUSHED_IMAGE}`,
    ]);
    assert.match(output, new RegExp(`^Ready: ${WORLD} at `, "m"));
    await until("a lobby", async () => /^register \S+ lobby$/m.test(await kubectl("logs", "deployment/gateway")));

    // A load balancer would lead to the port that the last step shows.
    const port = Number(output.match(/^gateway +LoadBalancer .* 25565:(\d+)\/TCP/m)[1]);
    const player = new Player({ host: await nodeAddress(), port, username: "steve" });
    await player.hears("welcome to lobby-");
    player.say((await readFile(inProject("README.md"), "utf8")).match(/`(\/server .*?)`/)[1]);
    await player.hears(`welcome to ${WORLD}`);
    await until("the operator to count the player", async () => (await get("server", WORLD)).status.players === 1);
    await player.leaves();
  });

  it("the manual's steps give that release a bucket", async () => {
    const env = { STORE: `s3://${BUCKET}/manual`, ENDPOINT: `http://${host}:${store.port}`, REGION };
    const files = { "bucket.env": `AWS_ACCESS_KEY_ID=${store.accessKey}\nAWS_SECRET_ACCESS_KEY=${store.secretKey}\n` };
    await followOnNode(ON_NODE.bucket, { env, files });
    await connect();
    await kubectl("apply", "-f", inProject("examples/history.yaml"));
    await kubectl("wait", "--for=condition=Accepted", "servergroup/history", "--timeout=60s");
    // Only the bucket can say that it has no such world.
    const answer = await ask(["restore-points", "history", "steve"]);
    assert.equal(answer.code, "WORLD_NOT_FOUND", answer.message);
    assert.ok(await get("secret", "spawngate-worlds"));
  });
}
