// Sells a world by its memory. The operator remembers no size for a stopped world, so the shop does.

import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";

const SIZES_IN_GIB = [3, 4, 6, 8, 12, 16, 24, 32];

export class Shop {
  #client;
  #group;
  #folder;

  /**
   * @param {import("spawngate").Client} client
   * @param {string} group An OnDemand group with `memberResources`.
   * @param {string} folder Where each key's size is kept, in place of a database.
   */
  constructor(client, group, folder) {
    this.#client = client;
    this.#group = group;
    this.#folder = folder;
  }

  /** The sizes that the group allows now. */
  async sizes() {
    const steps = accepted(await this.#client.bounds(this.#group)).bounds.memoryLimit?.steps;
    const allowed = SIZES_IN_GIB.filter((size) => steps && steps.min <= size * 1024 && size * 1024 <= steps.max);
    return allowed.map((size) => `${size}Gi`);
  }

  /**
   * Stores a key's size. A running server keeps its own until its next start.
   * @param {string} key
   * @param {string} memoryLimit
   */
  async buy(key, memoryLimit) {
    const { resources } = accepted(await this.#client.check(this.#group, key, { memoryLimit }));
    const sizes = await this.sizes();
    if (!sizes.includes(memoryLimit))
      throw new Error(`${memoryLimit} is not on offer; choose from ${sizes.join(", ")}`);
    await mkdir(this.#folder, { recursive: true });
    const draft = join(this.#folder, `${crypto.randomUUID()}.tmp`);
    await writeFile(draft, memoryLimit);
    await rename(draft, this.#file(key));
    return resources;
  }

  /**
   * Starts a key at its stored size, or without one at the group's, and waits until it takes players.
   * @param {string} key
   */
  async play(key) {
    const memoryLimit = await readFile(this.#file(key), "utf8").catch((/** @type {NodeJS.ErrnoException} */ error) => {
      if (error.code !== "ENOENT") throw error;
      return undefined;
    });
    const { name } = accepted(await this.#client.start(this.#group, key, { memoryLimit }));
    return this.#client.waitUntilReady(name);
  }

  /** @param {string} key */
  #file(key) {
    return join(this.#folder, `${encodeURIComponent(key)}.size`);
  }
}

/**
 * @template Accepted
 * @param {import("spawngate").Answer<Accepted>} answer
 */
function accepted(answer) {
  if (!answer.ok) throw new Error(answer.message);
  return answer;
}
