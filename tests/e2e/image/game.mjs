// A flat creative world on flying-squid, which tells each player the server's name.
import squid from "flying-squid";
import { Vec3 } from "vec3";
import { participants } from "./round.mjs";
import { VERSION } from "./version.mjs";

const server = squid.createMCServer({
  version: VERSION,
  port: 25565,
  "online-mode": false,
  "max-players": Number(process.env.MAX_PLAYERS),
  "max-entities": 10,
  "view-distance": 1,
  "everybody-op": true,
  "player-list-text": { header: { text: "" }, footer: { text: "" } },
  kickTimeout: 60_000,
  gameMode: 1,
  difficulty: 0,
  plugins: {},
  worldFolder: "/data/world",
  generation: { name: "superflat", options: {} },
});
await server.waitForReady(60_000);
server.getSpawnPoint = async () => new Vec3(8.5, 5, 8.5);
server.on("newPlayer", (player) =>
  player.on("spawned", () => player.chat(`welcome to ${process.env.SPAWNERY_SERVER}`)),
);

if (process.env.SPAWNERY_OPERATOR_ENDPOINT) {
  const { attend } = await import("./agent.mjs");
  attend("ServerSession", () => server.players.length);
}

if (process.env.MINIGAME_PARTICIPANTS_FILE) {
  const playing = participants(process.env.MINIGAME_PARTICIPANTS_FILE);
  const tell = async (player) =>
    player.chat(`you are ${(await playing).includes(player.uuid) ? "playing" : "watching"}`);
  server.on("newPlayer", (player) => player.on("spawned", () => tell(player)));
}

// With no saves in between, a block survives only if the files are taken after the game's last write.
server.overworld.stopSaving();
const save = () => server.overworld.saveNow();
const exit = () => save().then(() => process.exit(0));
server.commands.add({ base: "save", action: () => save().then(() => server.broadcast("saved")) });
server.commands.add({ base: "exit", action: exit });

// flying-squid's own handler exits without saving.
process.removeAllListeners("SIGTERM");
process.on("SIGTERM", process.env.IGNORE_SIGTERM ? () => console.log("ignoring SIGTERM") : exit);
