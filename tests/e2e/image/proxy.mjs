// A Minecraft proxy with no agent: all that it knows of servers comes from the Java client's callbacks, through Feed.
// A player joins the server that the handshake's host names, and stays connected while being moved to a lobby.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import protocol from "minecraft-protocol";
import { VERSION } from "./version.mjs";

const servers = new Map();
const backends = new Map();

function connect(player, server) {
  const [host, port] = server.address.split(":");
  const client = protocol.createClient({ host, port: Number(port), username: player.username, version: VERSION });
  const previous = backends.get(player);
  const isCurrent = () => backends.get(player)?.client === client;
  backends.set(player, { client, server });
  previous?.client.end();
  client.on("packet", (_, meta, bytes) => isCurrent() && passes(meta) && player.writeRaw(bytes));
  client.on("error", console.error);
  client.on("end", () => isCurrent() && player.end(`${server.name} went away`));
}

// Each side has its own login and keep-alives.
const passes = (meta) => meta.state === "play" && meta.name !== "keep_alive";

const callbacks = {
  register: (server) => servers.set(server.name, server),
  unregister: (server) => servers.delete(server.name),
  drain(server) {
    servers.delete(server.name);
    const lobby = [...servers.values()].find(({ group }) => group === "lobby");
    for (const [player, backend] of backends) {
      if (lobby && backend.server.name === server.name) connect(player, lobby);
    }
  },
};

const feed = spawn("java", ["-Xmx64m", "-XX:TieredStopAtLevel=1", "Feed"], { stdio: ["ignore", "pipe", "inherit"] });
feed.on("exit", () => process.exit(1));
createInterface(feed.stdout).on("line", (line) => {
  const [callback, name, group, address] = line.split(" ");
  callbacks[callback]({ name, group, address });
  console.log(line);
});

const proxy = protocol.createServer({ version: VERSION, port: 25565, "online-mode": false, kickTimeout: 60_000 });
proxy.on("playerJoin", (player) => {
  const server = servers.get(player.serverHost);
  if (!server) return player.end(`${player.serverHost} is not registered`);
  connect(player, server);
  player.on("packet", (_, meta, bytes) => {
    const client = backends.get(player)?.client;
    if (client?.state === "play" && passes(meta)) client.writeRaw(bytes);
  });
  player.on("error", console.error);
  player.on("end", () => {
    backends.get(player).client.end();
    backends.delete(player);
  });
});
