// Builds the image of the game and the proxy, from this machine's Node and JDK.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { loadImage, packLayer } from "./archive.mjs";
import { run } from "./process.mjs";
import { CACHE, inProject, scratch } from "./project.mjs";

export const TEST_IMAGE = "spawngate-e2e:1";
const PACKAGE = inProject("tests/e2e");
const JAVA_MODULES = "java.net.http,java.logging,jdk.crypto.ec,jdk.unsupported";
// Most of the packages' bytes, and never loaded by a game.
const UNUSED = /node_modules\/(@biomejs|@redis|\.bin|minecraft-data\/minecraft-data\/data\/bedrock\/\d[^/]*)$/;

export async function loadTestImage() {
  await loadImage([TEST_IMAGE, ...(await namesInExamples())], await Promise.all([runtimeLayer(), programLayer()]), {
    Env: ["PATH=/usr/local/bin:/java/bin", "LD_LIBRARY_PATH=/usr/local/lib", "CLASSPATH=/app:/app/spawngate.jar"],
    Entrypoint: ["node", "/app/main.mjs"],
  });
}

async function namesInExamples() {
  const read = (name) => readFile(inProject(`examples/${name}.yaml`), "utf8");
  const texts = await Promise.all(["lobby", "private-servers", "proxy"].map(read));
  const names = new Set(texts.map((text) => text.match(/^ *image: (\S+)$/m)[1]));
  return [...names].map((name) => (name.includes(":") ? name : `${name}:latest`));
}

async function runtimeLayer() {
  const inputs = [import.meta.filename, join(PACKAGE, "package-lock.json")].map((file) => readFile(file));
  const hash = createHash("sha256").update(process.version);
  for (const input of await Promise.all([...inputs, run("java", ["--version"])])) hash.update(input);
  const cached = join(CACHE, `runtime-${hash.digest("hex").slice(0, 16)}.tar`);
  if (existsSync(cached)) return cached;

  const folder = scratch("runtime");
  const root = join(folder, "root");
  await run("jlink", ["--add-modules", JAVA_MODULES, "--no-header-files", "--output", join(root, "java")]);
  await cp(process.execPath, join(root, "usr/local/bin/node"));
  const filter = (path) => !UNUSED.test(path);
  await cp(join(PACKAGE, "node_modules"), join(root, "node_modules"), { recursive: true, filter });
  await copyLibraries(root);
  await rm(CACHE, { recursive: true, force: true });
  await mkdir(CACHE, { recursive: true });
  await rename(await packLayer(root, join(folder, "layer.tar")), cached);
  await rm(folder, { recursive: true });
  return cached;
}

async function copyLibraries(root) {
  const java = (await readdir(join(root, "java/lib"), { recursive: true })).filter((name) => name.endsWith(".so"));
  // Node comes last, so that its copy of a library wins: it needs the newer ones.
  const needed = await run("ldd", [...java.map((name) => join(root, "java/lib", name)), process.execPath]);
  for (const [, byName, path] of needed.matchAll(/(=> )?(\/\S+) \(0x/g)) {
    const place = byName ? join(root, "usr/local/lib", basename(path)) : join(root, path);
    if (!path.startsWith(root)) await cp(path, place, { dereference: true });
  }
}

async function programLayer() {
  const { version } = JSON.parse(await readFile(inProject("wasm/js/package.json")));
  const jar = inProject(`dist/spawngate-${version}.jar`);
  if (!existsSync(jar)) throw new Error(`${jar} is missing: run cargo xtask dist`);
  const folder = scratch("programs");
  const app = join(folder, "root/app");
  await cp(join(PACKAGE, "image"), app, { recursive: true });
  await cp(inProject("operator/proto/agent.proto"), join(app, "agent.proto"));
  await cp(join(app, "spawnery-slp"), join(folder, "root/usr/local/bin/spawnery-slp"));
  await cp(jar, join(app, "spawngate.jar"));
  await run("javac", ["-Xlint:all", "-Werror", "-cp", "spawngate.jar", "Feed.java", "Heap.java"], { cwd: app });
  return packLayer(join(folder, "root"), join(folder, "layer.tar"));
}
