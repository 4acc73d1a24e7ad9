// Builds the operator's image from the Dockerfile's own script and settings, under the chart's default name and
// the README's.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { loadImage, packLayer } from "./archive.mjs";
import { run } from "./process.mjs";
import { CHART, inProject, scratch } from "./project.mjs";
import { BIN } from "./settings.mjs";

const chartFile = async (name) => parse(await readFile(join(CHART, name), "utf8"));
const repository = (await chartFile("values.yaml")).image.repository;
export const OPERATOR_LAYER = join(scratch("operator-layer"), "layer.tar");
const version = (await chartFile("Chart.yaml")).appVersion;
/** A name that never resolves, so nothing can be pulled from it. */
export const REGISTRY = "registry.invalid";
export const PUSHED_IMAGE = `${REGISTRY}/${repository}:${version}`;

export async function loadOperatorImage() {
  const [build, image] = (await readFile(inProject("Dockerfile"), "utf8")).split("\nFROM scratch\n");
  const script = build.match(/^RUN <<'END'\n(.*?)^END$/ms)[1];
  const instruction = (name) => image.match(new RegExp(`^${name} (.*)$`, "m"))[1];
  const ROOT = scratch("operator-root");
  await run("sh", ["-c", `umask 022\n${script}`], { cwd: inProject(), env: { BIN, ROOT } });
  await loadImage([`${repository}:${version}`, PUSHED_IMAGE], [await packLayer(ROOT, OPERATOR_LAYER)], {
    Env: instruction("ENV").split(" "),
    User: instruction("USER"),
    Entrypoint: JSON.parse(instruction("ENTRYPOINT")),
  });
}
