import assert from "node:assert/strict";
import { it } from "node:test";
import { followOnNode } from "../support/admin.mjs";
import { apply, get, helm, kubectl, list, SYSTEM } from "../support/cluster.mjs";
import { connect, start } from "../support/command.mjs";
import { onDemand } from "../support/manifests.mjs";
import { ON_NODE } from "../support/manual.mjs";
import { Player } from "../support/player.mjs";
import { install, packageChart } from "../support/release.mjs";
import { valuesFor } from "../support/services.mjs";

const uninstall = () => helm("uninstall", "spawngate", "-n", SYSTEM, "--wait", "--timeout=90s");
const states = async (kinds) => (await list(kinds)).map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);

export function uninstalling(services) {
  it("an uninstall keeps the CRDs, the namespaces and the worlds, and a new install takes over", async () => {
    await apply(onDemand("keepers"));
    const { name } = await start("keepers", "steve");
    const player = await Player.join(name);
    const kept = "crds,namespaces,servergroups,servers,pods,pvc";
    const before = await states(kept);

    await uninstall();
    assert.equal(await get("deployment", "spawngate-operator", "-n", SYSTEM), undefined);
    assert.deepEqual(await states(kept), before);
    await player.places("stone", "west");

    await install(await packageChart(), await valuesFor(services));
    await connect();
    assert.equal((await start("keepers", "steve")).alreadyRunning, true);
    await player.leaves();
  });

  it("the manual's steps remove all but the worlds", async () => {
    const claims = await states("pvc");
    await followOnNode(ON_NODE.uninstall);
    assert.doesNotMatch(await kubectl("get", "crds", "-o", "name"), /spawnery/);
    assert.deepEqual(await list("pods", "-l", "spawnery.cloud/role=server"), []);
    assert.deepEqual(await states("pvc"), claims);
  });
}
