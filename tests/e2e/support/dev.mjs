// The cluster of `cargo xtask dev`, and a developer who follows the manual on it.
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { copyOfCheckout, paste } from "./manual.mjs";
import { background, until } from "./process.mjs";
import { inProject, scratch } from "./project.mjs";
import { BIN, path } from "./settings.mjs";

/** `dev` keeps its state in the checkout that it was built in. */
const CHECKOUT = path(process.env.SPAWNGATE_E2E_CHECKOUT ?? inProject());
const PATH = `${join(CHECKOUT, "target/tools/conda/bin")}:${process.env.PATH}`;

export async function startDev() {
  const folder = copyOfCheckout("developer", ["examples"]);
  mkdirSync(join(folder, "target"));
  for (const part of ["dist", "target/dev"]) symlinkSync(join(CHECKOUT, part), join(folder, part));

  const log = join(scratch("dev"), "log");
  const dev = background(join(BIN, "dev"), [], { log, env: { ...process.env, PATH } });
  const ended = once(dev, "exit");
  const printed = () => readFileSync(log, "utf8");
  const hasEnded = () => dev.exitCode !== null || dev.signalCode !== null;
  // It says so once it has written target/dev/env. The file alone could be an earlier run's.
  await until("the local cluster", () => /^Ready/m.test(printed()) || hasEnded(), 300);
  if (hasEnded()) throw new Error(`the local cluster did not start:\n${printed()}`);

  const env = { PATH, npm_config_offline: "true" };
  return {
    folder,
    shell: (script) => paste(`source target/dev/env\n${script}`, folder, env),
    async stop() {
      dev.kill("SIGTERM");
      await ended;
    },
  };
}
