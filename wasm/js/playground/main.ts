import wasm from "../generated/spawngate.wasm";
import { instantiate } from "../src/instance.ts";
import { Spawngate } from "../src/spawngate.ts";
import { notify } from "./dom.ts";
import { Page } from "./page.ts";

instantiate(() => WebAssembly.compile(wasm))
  .then(() => {
    const page = new Page(new Spawngate());
    window.onhashchange = () => page.open(location.hash);
    page.open(location.hash);
  })
  .catch((error: unknown) => notify(String(error)));
