import assert from "node:assert/strict";
import { it } from "node:test";
import { apply, GAMES, get, kubectl, SYSTEM } from "../support/cluster.mjs";
import { ask, connect, token } from "../support/command.mjs";
import { network, onDemand } from "../support/manifests.mjs";
import { OPERATOR_LAYER } from "../support/operator-image.mjs";
import { run } from "../support/process.mjs";
import { install, packageChart } from "../support/release.mjs";

export function installing() {
  it("the packaged chart installs with its default values", async () => {
    await install(await packageChart());
    assert.equal((await get("deployment", "spawngate-operator", "-n", SYSTEM)).status.readyReplicas, 2);
    // Every later pod of these namespaces is held to this.
    await kubectl("label", "namespace", SYSTEM, GAMES, "pod-security.kubernetes.io/enforce=restricted");
    await apply(network);
    await connect();
  });

  it("its image has the command, and a sidecar that only root can read", async () => {
    const exec = (...command) => kubectl("-n", SYSTEM, "exec", "deployment/spawngate-operator", "--", ...command);
    assert.match(await exec("spawngate", "--version"), /^spawngate /);
    assert.match(await exec("spawngate-worlds", "--version"), /^spawngate-worlds /);
    assert.match(await run("tar", ["-tvf", OPERATOR_LAYER]), /^-rwx--x--x 0\/0 .*\/spawngate-worlds$/m);
  });

  it("a shop may start, a proxy may also list, and only an admin may delete", async () => {
    await apply(onDemand("rights"));
    const calls = {
      start: ["start", "rights", "steve", "--dry-run"],
      list: ["list"],
      delete: ["delete", "rights", "steve", "--yes"],
    };
    for (const [namespace, account, expected] of [
      [GAMES, "spawngate-shop", ["start"]],
      [GAMES, "spawngate-proxy", ["start", "list"]],
      [SYSTEM, "spawngate-admin", ["start", "list", "delete"]],
    ]) {
      const env = { SPAWNGATE_TOKEN: await token(namespace, account) };
      const allowed = [];
      for (const [verb, args] of Object.entries(calls)) {
        const answer = await ask(args, env);
        if (answer.ok || answer.reason === "NOT_FOUND") allowed.push(verb);
        else assert.equal(answer.code, "FORBIDDEN");
      }
      assert.deepEqual(allowed, expected, account);
    }
  });
}
