// Runs the manual's `sh` blocks as they are written, on the cluster of `cargo xtask dev`.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { createClient } from "@redis/client";
import { startDev } from "./support/dev.mjs";
import { blocks, ON_NODE } from "./support/manual.mjs";
import { until } from "./support/process.mjs";

/** The blocks that cannot run there, and where they do. */
const ELSEWHERE = {
  ...Object.fromEntries(Object.values(ON_NODE).map((name) => [name, "suite.mjs runs it on a real node"])),
  "README.md: Spawngate": "it is `cargo xtask test`, which runs this",
  "docs/java.md: Java": "Maven must download a plugin, so `cargo xtask test --full` installs the jar",
  "docs/install.md: Testing an install": "it starts suite.mjs, and nothing runs its line for kind, which needs Docker",
};

/** What each of the others must do. `follow` runs the block, and matches its output against each pattern. */
const ON_DEV = {
  async "README.md: Start a server"(follow) {
    await follow(/^Ready: private-servers-steve at /m, /heap +5Gi/, /^Ready: spleef-\w+ at /m);
    // Later blocks start this key again.
    await until("the world to go", async () => !(await dev.shell("spawngate list --worlds")).includes("steve"));
  },
  "docs/admins.md: 1. Describe your servers": (follow) => follow(/^no problems$/m, /condition met/),
  "docs/admins.md: 4. See what runs": (follow) => follow(/^private-servers-alex .*Ready/m, /Reason: +ReadyGatePassed/),
  async "docs/plugins.md: 1. Choose how to ask"(follow) {
    await follow(/patched/);
    const pods = () => dev.shell("kubectl -n minecraft get pods -l spawnery.cloud/group=lobby -o yaml");
    await until("a lobby with the client's settings", async () => (await pods()).includes("SPAWNGATE_TOKEN_FILE"));
  },
  "docs/plugins.md: 5. Test it without a game": (follow) => follow(/condition met.*condition met/s),
  "docs/web.md: 2. Offer the sizes that the group allows": (follow) =>
    follow(/"memoryLimit":\{"min":"2049Mi","max":"16Gi"/),
  "docs/web.md: 3. Check before you charge": (follow) =>
    follow(/"code":"ABOVE_MAX"/, /"field":"memoryLimit"/, /"suggestion":"16Gi"/),
  "docs/javascript.md: The shop": (follow) =>
    follow(
      /^3Gi .* 16Gi$/m,
      /^steve now has 8Gi, with a heap of 6Gi$/m,
      /^private-servers-steve is ready at \S+ with 8Gi$/m,
    ),
  "docs/command.md: check": (follow) => follow(/^accepted: private-servers-steve .*already/m),
  async "docs/api.md: The HTTP API"(follow) {
    await dev.shell("kubectl -n minecraft delete server private-servers-steve");
    // The operator's watch may be behind kubectl's.
    await until("the server to go", async () => !(await dev.shell("spawngate list")).includes("steve"));
    await follow(/"ok":true,"name":"private-servers-steve","alreadyRunning":false/, /"heap":"5Gi"/);
  },
  async "docs/minigames.md: Over Redis"(follow) {
    const redis = await createClient({ url: await dev.shell('printf %s "$REDIS_URL"') }).connect();
    try {
      const answers = [];
      await redis.subscribe("minigame:start:result", (message) => answers.push(JSON.parse(message)));
      await follow();
      const { server, ...answer } = await until("the answer", () => answers[0]);
      assert.match(server, /^spleef-\w{4}$/);
      assert.deepEqual(answer, { game: "spleef", queue_id: "lobby-17", accepted: true, reason: "" });
    } finally {
      redis.destroy();
    }
  },
  async "docs/worlds.md: Going back"(follow) {
    await follow(/^2 .* current\n1 /m, /is back at generation 1, as generation 3/);
    assert.match(await dev.shell("spawngate world export minecraft/history/demo now; cat now/world/*"), /^monday$/m);
  },
  async "docs/bucket.md: The command"(follow) {
    await dev.shell("mkdir -p data/world data/logs; echo level >data/world/level.dat; echo log >data/logs/latest.log");
    await follow(/^generation 1: sound, 1 file/m);
    await dev.shell("diff -r data/world then/world; test ! -e then/logs");
  },
};

const scripts = blocks("sh");
let dev;

it("every block is listed, and nothing else", () => {
  assert.deepEqual([...Object.keys(ON_DEV), ...Object.keys(ELSEWHERE)].sort(), [...scripts.keys()].sort());
});

for (const [name, skip] of Object.entries(ELSEWHERE)) it(name, { skip });

describe("on the local cluster", () => {
  before(async () => {
    dev = await startDev();
  });
  after(() => dev?.stop());

  for (const [name, check] of Object.entries(ON_DEV)) {
    it(name, () =>
      check(async (...patterns) => {
        const output = await dev.shell(scripts.get(name));
        for (const pattern of patterns) assert.match(output, pattern);
      }),
    );
  }

  it("docs/module.md: Exports", async () => {
    await writeFile(join(dev.folder, "module.mjs"), blocks("js").get("docs/module.md: Exports"));
    assert.match(await dev.shell("node module.mjs"), /"canonical":"7Gi"/);
  });
});
