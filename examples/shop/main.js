// The shop from a terminal. It finds the operator through SPAWNGATE_URL, SPAWNGATE_TOKEN and SPAWNGATE_CA.

import { connect } from "spawngate";
import { Shop } from "./shop.js";

const [command, key, size] = process.argv.slice(2);
const { SHOP_GROUP = "private-servers", SHOP_NAMESPACE = "minecraft", SHOP_FOLDER = "sizes" } = process.env;
const open = async () => new Shop(await connect({ namespace: SHOP_NAMESPACE }), SHOP_GROUP, SHOP_FOLDER);

try {
  if (command === "sizes") {
    console.log((await (await open()).sizes()).join(" "));
  } else if (command === "buy" && key && size) {
    const resources = await (await open()).buy(key, size);
    console.log(`${key} now has ${size}, with a heap of ${resources?.heap}`);
  } else if (command === "play" && key) {
    const { name, address, resources } = await (await open()).play(key);
    console.log(`${name} is ready at ${address} with ${resources?.memoryLimit}`);
  } else {
    console.error("usage: node main.js sizes | buy KEY SIZE | play KEY");
    process.exitCode = 2;
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
