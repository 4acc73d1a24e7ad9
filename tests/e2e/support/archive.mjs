// Packs folders as an image, as `docker save` would, and loads it into the cluster.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { link, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "./process.mjs";
import { scratch } from "./project.mjs";
import { required } from "./settings.mjs";

const IMPORT = required("SPAWNGATE_E2E_IMPORT", "the command that loads an image archive into that cluster");

export async function packLayer(folder, file) {
  await run("tar", ["--create", "--owner=0", "--group=0", "--numeric-owner", "-f", file, "-C", folder, "."]);
  return file;
}

async function digest(file) {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return `sha256:${hash.digest("hex")}`;
}

export async function loadImage(tags, layerFiles, config) {
  const folder = scratch(`archive-${tags[0].split(":")[0]}`);
  const layers = layerFiles.map((_, index) => `${index}.tar`);
  await Promise.all(layerFiles.map((file, index) => link(file, join(folder, layers[index]))));
  const rootfs = { type: "layers", diff_ids: await Promise.all(layerFiles.map(digest)) };
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  await writeFile(join(folder, "config.json"), JSON.stringify({ architecture, os: "linux", config, rootfs }));
  const manifest = [{ Config: "config.json", RepoTags: tags, Layers: layers }];
  await writeFile(join(folder, "manifest.json"), JSON.stringify(manifest));
  await run("tar", ["--create", "-f", "image.tar", "manifest.json", "config.json", ...layers], { cwd: folder });
  await run("sh", ["-c", `${IMPORT} "$1"`, "sh", join(folder, "image.tar")]);
  await rm(folder, { recursive: true });
}
