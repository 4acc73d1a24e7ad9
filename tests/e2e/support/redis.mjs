// A real Redis with a password, at an address that pods can reach.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { createClient } from "@redis/client";
import { background, freePorts } from "./process.mjs";
import { scratch } from "./project.mjs";

export async function startRedis(host) {
  const [cwd, password, [port]] = [scratch("redis"), randomBytes(16).toString("hex"), await freePorts(1)];
  const args = ["--bind", host, "--port", `${port}`, "--requirepass", password, "--save", ""];
  background("redis-server", args, { cwd, log: join(cwd, "log") });
  const url = `redis://:${password}@${host}:${port}`;
  const socket = { reconnectStrategy: (tries) => tries < 100 && 100 };
  // It may not listen yet. `connect` fails once the tries are used up.
  const client = await createClient({ url, socket, RESP: 3 })
    .on("error", () => {})
    .connect();
  return { url, port, client };
}
