import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { it } from "node:test";
import { apply, get, list, SYSTEM } from "../support/cluster.mjs";
import { connect, start, stop } from "../support/command.mjs";
import { onDemand } from "../support/manifests.mjs";
import { Player } from "../support/player.mjs";
import { run } from "../support/process.mjs";
import { scratch } from "../support/project.mjs";
import { install, packageChart } from "../support/release.mjs";
import { valuesFor } from "../support/services.mjs";

/** The chart as a later release might have it. */
async function chartWithNewShortName() {
  const folder = scratch("next-chart");
  await run("tar", ["-xf", await packageChart(), "-C", folder]);
  const crds = join(folder, "spawngate/files/crds.yaml");
  await writeFile(crds, (await readFile(crds, "utf8")).replace("    - mcsrv\n", "$&    - mcnext\n"));
  return join(folder, "spawngate");
}

const uids = async (...args) => (await list(...args)).map(({ metadata }) => metadata.uid);

/** From here on, the release has the bucket and Redis. */
export function upgrading(services) {
  it("an upgrade replaces the operator and updates the CRDs, and touches no running member", async () => {
    await apply(onDemand("stayers"));
    const { name } = await start("stayers", "steve");
    const player = await Player.join(name);
    const [replicas, games] = [await uids("pods", "-n", SYSTEM), await uids("servers,pods")];
    const { readySince } = (await get("server", name)).status;

    await install(await chartWithNewShortName(), await valuesFor(services));
    await connect();

    assert.equal(new Set([...replicas, ...(await uids("pods", "-n", SYSTEM))]).size, 4);
    assert.ok((await get("crd", "servers.spawnery.cloud")).spec.names.shortNames.includes("mcnext"));
    assert.deepEqual(await uids("servers,pods"), games);
    const { status } = await get("server", name);
    assert.deepEqual([status.phase, status.readySince], ["Ready", readySince]);
    await player.places("stone", "west");
    await player.leaves();
    await stop(name);
  });
}
