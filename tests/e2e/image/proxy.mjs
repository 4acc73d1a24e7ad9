// A Minecraft proxy. It learns of servers from the Java client's callbacks, or in Velocity's place, from its agent.
// A player joins the server that the handshake's host names, or else a lobby, and stays connected while being moved.
import { spawn } from "node:child_process";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import protocol from "minecraft-protocol";
import { attend } from "./agent.mjs";
import { VERSION } from "./version.mjs";

const servers = new Map();
const backends = new Map();
const findLobby = () => [...servers.values()].find(({ group }) => group === "lobby");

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
    const lobby = findLobby();
    for (const [player, backend] of backends) {
      if (lobby && backend.server.name === server.name) connect(player, lobby);
    }
  },
};

function tell(callback, server) {
  callbacks[callback](server);
  console.log(callback, server.name, server.group);
}

function followClient() {
  const feed = spawn("java", ["-Xmx64m", "-XX:TieredStopAtLevel=1", "Feed"], { stdio: ["ignore", "pipe", "inherit"] });
  feed.on("exit", () => process.exit(1));
  createInterface(feed.stdout).on("line", (line) => {
    const [callback, name, group, address] = line.split(" ");
    tell(callback, { name, group, address });
  });
}

function followAgent() {
  const hear = ({ fullSync, registerServer, unregisterServer }) => {
    for (const server of fullSync?.servers ?? []) tell("register", server);
    if (registerServer) tell("register", registerServer.server);
    if (unregisterServer) tell("unregister", unregisterServer);
  };
  attend("ProxySession", () => backends.size, hear);
  // Where examples/proxy.yaml probes.
  createServer((socket) => socket.destroy()).listen(8081);
}

if (process.env.SPAWNERY_OPERATOR_ENDPOINT) followAgent();
else followClient();

// A container's first process gets no default handler.
process.on("SIGTERM", () => process.exit());

const proxy = protocol.createServer({ version: VERSION, port: 25565, "online-mode": false, kickTimeout: 60_000 });
proxy.on("playerJoin", (player) => {
  const server = servers.get(player.serverHost) ?? findLobby();
  if (!server) return player.end(`${player.serverHost} is not registered`);
  connect(player, server);
  player.on("packet", ({ command }, meta, bytes) => {
    const wanted = servers.get(command?.match(/^server (.*)/)?.[1]);
    if (wanted) return connect(player, wanted);
    const client = backends.get(player)?.client;
    if (client?.state === "play" && passes(meta)) client.writeRaw(bytes);
  });
  player.on("error", console.error);
  player.on("end", () => {
    backends.get(player).client.end();
    backends.delete(player);
  });
});
