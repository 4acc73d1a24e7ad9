import assert from "node:assert/strict";
import { test } from "node:test";
import { examples, load, node, read, write } from "./support/project.mjs";

const spawngate = await load();
const objects = spawngate.readManifests(examples);
const rules = spawngate.prepare(objects);
const GROUP = "private-servers";
const PRELUDE = `import { load } from "spawngate";
  const spawngate = await load(), objects = ${objects}, rules = spawngate.prepare(objects);`;

test("objects may be an array, text or bytes", () => {
  for (const form of [JSON.parse(objects), objects, Buffer.from(objects)]) {
    assert.equal(spawngate.prepare(form).start(GROUP, "k", { memoryLimit: "7Gi" }).resources.heap, "5Gi");
  }
});

test("a plugin on a private server is held to its own key", () => {
  const how = { caller: { group: GROUP, server: `${GROUP}-k` } };
  assert.equal(rules.start(GROUP, "k", {}, how).ok, true);
  const others = [rules.start(GROUP, "other", {}, how), rules.stop("other", how), rules.delete(GROUP, "other", how)];
  for (const answer of others) assert.equal(answer.code, "NOT_OWN_KEY");
  for (const op of ["resolve", "bounds"]) {
    assert.equal(rules[op]("private-server").suggestion, GROUP);
    assert.equal(rules[op]("private-server", {}, how).suggestion, undefined);
  }
  assert.equal(rules.start(GROUP, "k", {}, { caller: { group: GROUP, server: undefined } }).reason, "INVALID");
});

test("a delete assumes a world in the bucket, also on the essentials", () => {
  const all = spawngate.essentials(spawngate.readManifests([...examples, read("examples/history.yaml")]));
  assert.deepEqual(spawngate.prepare(all).delete("history", "k"), {
    ok: true,
    name: "history-k",
    server: false,
    world: true,
  });
});

test("null and wrong types get an error that names them", () => {
  assert.match(rules.start(null, "k").message, /has no group/);
  assert.match(rules.start(GROUP, 7).message, /key must be a string, not 7/);
  assert.match(rules.start(GROUP, "k", "7Gi").message, /options must be a mapping/);
  assert.equal(rules.start(GROUP, "k", { memorylimit: "7Gi" }).code, "UNKNOWN_OPTION");
  assert.match(spawngate.quantity(null).message, /has no input/);
  assert.throws(() => spawngate.prepare(null), /objects must be an array or its JSON, not null/);
  assert.throws(() => spawngate.prepare("{"), { name: "SpawngateError", message: /not JSON/ });
  assert.throws(() => spawngate.prepare([7]), /expected a Kubernetes object/);
  assert.throws(() => spawngate.eval({}), /request must be a string or bytes, not Object/);
  assert.throws(() => spawngate.lint(null), /a manifest must be/);
  assert.throws(() => spawngate.lint("", { allow: ["NO_SUCH"] }), { name: "TypeError", message: /NO_SUCH/ });
});

test("an option that JSON would drop never starts the default size", () => {
  const dropped = [
    { heap: Number.NaN },
    { heap: () => "1Gi" },
    new Map([["heap", "1Gi"]]),
    Promise.resolve({}),
    () => ({}),
  ];
  for (const options of dropped) assert.throws(() => rules.start(GROUP, "k", options), TypeError);
});

test("an inherited option counts", () => {
  class Plan {
    get memoryLimit() {
      return "7Gi";
    }
  }
  for (const options of [new Plan(), Object.create({ memoryLimit: "7Gi" })]) {
    assert.equal(rules.start(GROUP, "k", options).resources.heap, "5Gi");
  }
});

test("text past ASCII arrives whole, short or long", () => {
  for (const padding of ["", " ".repeat(2000)]) {
    assert.match(spawngate.eval(`${padding}{"op":"quantity","input":"7é😀"}`), /7é😀/);
  }
});

test("a lone surrogate is never read as another character", () => {
  assert.equal(rules.start(GROUP, "\ud800").reason, "INVALID");
  for (const call of ["eval", "prepare", "lint"]) assert.throws(() => spawngate[call]('["\ud800"]'), /lone surrogate/);
});

test("a 100 MB string is refused wherever it goes", () => {
  const huge = "k".repeat(100e6);
  assert.equal(rules.start(GROUP, huge).code, "PAST_LIMIT");
  assert.equal(JSON.parse(spawngate.eval(huge)).code, "PAST_LIMIT");
  assert.throws(() => spawngate.prepare(huge), /larger than 64 MiB/);
  assert.match(spawngate.lint(huge).unreadable[0].message, /larger than 64 MiB/);
});

test("closed rules say so, and others go on", () => {
  const closed = spawngate.prepare(objects);
  closed.close();
  closed.close();
  assert.throws(() => closed.start(GROUP, "k"), /were closed/);
  assert.equal(rules.start(GROUP, "k").ok, true);
});

test("lint gives findings and unreadable files at their lines", () => {
  assert.deepEqual(spawngate.lint(examples), { ok: true, findings: [] });
  const typo = [examples[0], { name: "g.yaml", text: examples[1].replace("nonHeap", "nonheap") }];
  const [{ file, line, code }] = spawngate.lint(typo).findings;
  assert.match(examples[1].split("\n")[line - 1], /nonHeap/);
  assert.deepEqual([file, code], ["g.yaml", "UNKNOWN_FIELD"]);
  assert.deepEqual(spawngate.lint(typo, { allow: [code] }).findings, []);
  assert.equal(spawngate.lint("a: 1\nb: *none\n").unreadable[0].line, 2);
  assert.throws(() => spawngate.readManifests("a: 1\nb: *none\n"), /manifest 1:2: /);
});

test("manifests may have anchors, or be UTF-16", () => {
  assert.ok(spawngate.groups(spawngate.readManifests(read("tests/manifests/anchors.yaml"))).length > 0);
  assert.equal(spawngate.readManifests(examples.map((text) => Buffer.from(`\ufeff${text}`, "utf16le"))), objects);
});

test("a form gets its groups and numbers from the rules", () => {
  assert.deepEqual(spawngate.groups(objects), [
    { name: GROUP, namespace: "minecraft", onDemand: true, maxMemory: "16Gi" },
  ]);
  assert.deepEqual(
    [spawngate.mebibytes("1.5Gi"), spawngate.millis("1.5"), spawngate.millis("x")],
    [1536, 1500, undefined],
  );
});

test("a million calls leave memory flat", async () => {
  const script = `${PRELUDE}
    const used = (calls) => {
      for (let call = 0; call < calls; call++) {
        rules.start("${GROUP}", "k" + call, { memoryLimit: (call % 20) + "Gi" });
        if (call % 100 === 0) spawngate.prepare(objects).close();
      }
      gc();
      const { heapUsed, external } = process.memoryUsage();
      return heapUsed + external;
    };
    const before = used(20_000);
    console.log(used(1_000_000) - before);`;
  const growth = Number(await node(["--expose-gc", write("memory.js", script)]));
  assert.ok(growth < 500_000, `it grew by ${growth} bytes`);
});

test("a trap replaces the instance, and prepared objects outlive it", async () => {
  const script = `${PRELUDE}
    const unused = spawngate.prepare(objects), large = "[" + "{},".repeat(2e6) + "{}]";
    for (const call of ["prepare", "lint", "eval"]) {
      try { spawngate[call](large); } catch (error) { console.log(error.name, error.cause.name); }
      console.log(rules.start("${GROUP}", "k").name);
    }
    unused.close();`;
  const printed = await node(["--wasm-max-mem-pages=256", write("trap.js", script)]);
  assert.equal(`${printed}\n`, "SpawngateError RuntimeError\nprivate-servers-k\n".repeat(3));
});
