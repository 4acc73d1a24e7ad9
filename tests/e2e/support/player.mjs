// A player, who joins through the proxy.
import { once } from "node:events";
import mineflayer from "mineflayer";
import items from "prismarine-item";
import { Vec3 } from "vec3";
import { VERSION } from "../image/version.mjs";
import { until } from "./process.mjs";
import { entrance } from "./proxy.mjs";

/** On the ground, two blocks from where players spawn. */
const PLACES = { east: new Vec3(10, 5, 8), west: new Vec3(6, 5, 8) };
const HAND = 36;
let visits = 0;

export class Player {
  #bot;
  #heard = [];
  /** Why the connection ended, if it has. */
  ended;

  /** Each visit has a new name by default, because flying-squid cannot load an inventory that it saved. */
  static async join(server, username = `player${++visits}`) {
    const { port, close } = await entrance(server);
    const player = new Player({ host: "127.0.0.1", port, fakeHost: server, username }, close);
    await player.hears(`welcome to ${server}`);
    return player;
  }

  constructor(options, close = () => {}) {
    const bot = mineflayer.createBot({ ...options, version: VERSION, auth: "offline", checkTimeoutInterval: 90_000 });
    this.#bot = bot;
    bot.on("messagestr", (text) => this.#heard.push(text));
    for (const event of ["kicked", "error", "end"]) {
      bot.on(event, (reason) => {
        this.ended ??= `${event}: ${reason?.message ?? JSON.stringify(reason)}`;
      });
    }
    bot.on("end", close);
  }

  /** Waits for a message that starts with `text`, and gives all of it. */
  async hears(text) {
    const message = () => this.#heard.find((heard) => heard.startsWith(text));
    await until(`the message "${text}"`, () => message() ?? this.ended);
    if (!message()) throw new Error(`before "${text}" came ${this.ended}`);
    return message();
  }

  say(text) {
    this.#bot.chat(text);
  }

  /** The name of the block at a place. */
  sees(place) {
    return until("the world to load", () => this.#bot.blockAt(PLACES[place])?.name);
  }

  async places(block, place) {
    const Item = items(this.#bot.registry);
    await this.#bot.creative.setInventorySlot(HAND, new Item(this.#bot.registry.itemsByName[block].id, 1));
    await this.sees(place);
    await this.#bot.placeBlock(this.#bot.blockAt(PLACES[place].offset(0, -1, 0)), new Vec3(0, 1, 0));
  }

  async leaves() {
    if (this.ended) return;
    this.#bot.quit();
    await once(this.#bot, "end");
  }
}
