// Asks for minigames as a queue's plugin does.
import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import { list } from "./cluster.mjs";
import { group } from "./manifests.mjs";
import { until } from "./process.mjs";

export const minigame = (name, warmPool) => group(name, { type: "Minigame", minigame: { warmPool } });

export const request = (game, players = [randomUUID()]) => ({ game, queue_id: randomUUID(), players });

/** Gives a function that publishes a request once, and gives its answer. */
export async function openQueue({ client }) {
  const answers = new EventEmitter();
  await client.subscribe("minigame:start:result", (text) => answers.emit("answer", JSON.parse(text)));
  await until("the operator to subscribe", async () => (await client.pubSubNumSub("minigame:start"))["minigame:start"]);
  return async (message) => {
    const heard = on(answers, "answer", { signal: AbortSignal.timeout(30_000) });
    await client.publish("minigame:start", JSON.stringify(message));
    for await (const [answer] of heard) {
      if (answer.queue_id === message.queue_id) return answer;
    }
  };
}

/** The name of a game's server that is Ready, while no round of it runs. */
export async function warmServer(game) {
  const isWarm = ({ metadata, spec, status }) =>
    spec.groupRef.name === game && status?.phase === "Ready" && !metadata.deletionTimestamp;
  return (await until(`a warm ${game}`, async () => (await list("servers")).find(isWarm))).metadata.name;
}
