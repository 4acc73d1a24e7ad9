// Bundles the package and the playground into dist/. `cargo xtask dist` writes generated/ first.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const DIST = "../../dist";
/** @type {import("esbuild").BuildOptions} */
const SHARED = { bundle: true, target: "es2022", logLevel: "warning" };

async function buildPackage() {
  rmSync("build", { recursive: true, force: true });
  const node = { ...SHARED, entryPoints: ["src/node.ts"] };
  await build({ ...node, format: "esm", outfile: "build/node.js" });
  await build({
    ...node,
    format: "cjs",
    platform: "node",
    define: { "import.meta.dirname": "__dirname" },
    outfile: "build/node.cjs",
  });
  await build({ ...SHARED, entryPoints: ["src/browser.ts"], format: "esm", outfile: "build/browser.js" });
  execFileSync("tsc", ["--project", "tsconfig.types.json"], { stdio: "inherit" });
  // Declared as CommonJS, one set of types serves both `import` and `require`.
  writeFileSync("build/types/package.json", '{ "type": "commonjs" }\n');

  const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync("build/package.json", `${JSON.stringify(manifest, null, 2)}\n`);
  cpSync("generated/spawngate.wasm", "build/spawngate.wasm");
  cpSync("../../LICENSE", "build/LICENSE");
  const manual = readFileSync("../../docs/javascript.md", "utf8");
  // The other pages are not in the package, so links to them become plain text.
  writeFileSync(
    "build/README.md",
    manual.replace(/^!\[.*\n\n?/gm, "").replace(/\[([^\]]+)\]\((?!https:)[^)]+\)/g, "$1"),
  );
  execFileSync("npm", ["pack", "--silent", "./build", "--pack-destination", DIST], { stdio: "inherit" });
}

/** One classic script with the module inside, so that the page opens from a file and needs no connection. */
async function buildPlayground() {
  const outdir = `${DIST}/playground`;
  rmSync(outdir, { recursive: true, force: true });
  await build({
    ...SHARED,
    entryPoints: ["playground/main.ts", "playground/style.css", "playground/index.html"],
    loader: { ".html": "copy", ".wasm": "binary", ".yaml": "text" },
    minify: true,
    outdir,
  });
}

mkdirSync(DIST, { recursive: true });
await buildPackage();
await buildPlayground();
