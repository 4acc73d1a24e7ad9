import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, serve } from "./support/browser.mjs";
import { checkout, examples, node, read, version, write } from "./support/project.mjs";

const FILE = pathToFileURL(checkout("dist/playground/index.html")).href;
const [network, group] = examples;
const browser = await launch();
after(() => browser.close());

/** Opens the page. The test fails if it logs an error, or asks for anything but its own files. */
async function open(t, url = FILE, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
  const faults = [];
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (sent) => /playground\/(index.html|main.js|style.css)?$/.test(sent.url()) || faults.push(sent.url()),
  );
  t.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(url);
  await page.waitForSelector("#verdict *");
  return page;
}

test("it opens on a working example, which fits a desktop, a phone and the dark", async (t) => {
  const url = `${await serve(t, checkout("dist"))}playground/`;
  const looks = { desktop: {}, dark: { colorScheme: "dark" }, phone: { viewport: { width: 340, height: 700 } } };
  for (const [name, options] of Object.entries(looks)) {
    const page = await open(t, url, options);
    assert.match(await page.innerText("#verdict"), /private-servers-steve would start/);
    assert.match(await page.innerText("#origins"), /Heap\s+5Gi\s+.*less the group's nonHeap/);
    assert.match(await page.innerText("#bar"), /heap 5Gi\s+non-heap 2Gi\s+request 2Gi\s+max 16Gi/);
    assert.equal(await page.$eval(".track .heap", (part) => part.style.width), "31.25%");
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `${name} scrolls sideways`,
    );
    const background = await page.$eval("section", (card) => getComputedStyle(card).backgroundColor);
    assert.equal(background === "rgb(255, 255, 255)", name !== "dark");
    await page.screenshot({ path: checkout(`target/screenshots/${name}.png`), fullPage: true });
  }
});

test("by keyboard, sliders stay within bounds and a suggestion can be taken", async (t) => {
  const page = await open(t);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return page.inputValue("#memoryLimit");
  };
  assert.equal(await press("Tab", "Tab", "Tab", "Tab", "ArrowRight"), "7424Mi");
  assert.equal(await press("Home", "ArrowLeft"), "2049Mi");
  assert.match(await page.innerText("#verdict"), /Accepted.*SMALL_HEAP/s);
  assert.equal(await press("End", "ArrowRight"), "16Gi");
  assert.equal(await press("Tab", "6", "G", "B"), "6GB");
  assert.match(await page.innerText("#verdict"), /NOT_A_QUANTITY/);
  await page.getByRole("button", { name: "Use 6Gi" }).focus();
  assert.equal(await press("Enter"), "6Gi");
  assert.match(await page.innerText("#verdict"), /Accepted/);
});

test("findings and unreadable YAML are shown at their lines", async (t) => {
  const page = await open(t);
  await page.fill("#text", group.replace("maxPlayers", "maxplayers"));
  await page.getByRole("button", { name: /did you mean maxPlayers/ }).click();
  const selected = await page.$eval("#text", (text) => text.value.slice(text.selectionStart, text.selectionEnd));
  assert.equal(selected, "  maxplayers: 10");
  await page.fill("#text", "a: 1\nb: *none\n");
  assert.equal(await page.innerText("#gutter mark"), "2");
  assert.match(await page.innerText("#verdict"), /cannot be read/);
});

test("dropped files are read, and their link holds no secret", async (t) => {
  const page = await open(t);
  const secret = "kind: Secret\napiVersion: v1\nmetadata: {name: s}\nstringData: {password: hunter2}\n";
  const modded = `${group.replace("name: private-servers", "name: modded")}  env: [{name: RCON, value: hunter2}]\n`;
  const dataTransfer = await page.evaluateHandle(
    (texts) => {
      const transfer = new DataTransfer();
      for (const text of texts) transfer.items.add(new File([text], "same.yaml"));
      return transfer;
    },
    [secret, network, group, modded],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page.selectOption("#group", "modded");
  await page.fill("#key", "alex");
  await page.fill("#heap", "3Gi");
  assert.equal(page.url(), FILE);
  await page.click("#share");
  const link = await page.inputValue("#link");
  assert.doesNotMatch(decodeURIComponent(link), /hunter2|Secret|RCON/);
  const linked = await open(t, link);
  assert.match(await linked.innerText("#verdict"), /modded-alex would start/);
  assert.equal(await linked.innerText("#answer"), await page.innerText("#answer"));
  assert.match(await (await open(t, `${FILE}#objects=%5B%7B`)).innerText("#verdict"), /cannot be read/);
});

test("markup stays text, on the page and in the command", async (t) => {
  const page = await open(t);
  const markup = "<img src=x>'$(false)";
  const text = group.replace("private-servers", JSON.stringify(markup));
  await page.setInputFiles("#files", { name: "<img src=y>", mimeType: "text/yaml", buffer: Buffer.from(text) });
  await page.getByRole("button", { name: "<img src=y>", exact: true }).waitFor();
  await page.fill("#key", markup);
  for (const part of ["#group", "#verdict", "#findings"])
    assert.ok((await page.innerText(part)).includes(markup), part);
  assert.equal(await page.locator("img").count(), 0);
  const command = `spawngate() { printf '%s\\n' "$@"; }; ${await page.textContent("#snippet")}`;
  const words = execFileSync("sh", ["-c", command], { encoding: "utf8" }).trim().split("\n");
  assert.deepEqual(words, ["check", "-f", "<img src=y>", markup, markup, "--memory-limit", "7Gi"]);
});

test("the code follows the form, and the Java and the TypeScript run", async (t) => {
  const page = await open(t);
  await page.fill("#heap", "3Gi");
  await page.getByRole("button", { name: "Java" }).click();
  const java = `import dev.spawngate.*;
    class Shown { public static void main(String[] arguments) {
      String objectsJson = arguments[0];
      ${await page.textContent("#snippet")}
      var sizes = result.orElseThrow().resources().orElseThrow();
      System.out.print(sizes.memoryLimit().get() + " " + sizes.heap().get());
    } }`;
  const jar = checkout(`dist/spawngate-${version}.jar`);
  const command = ["-cp", jar, write("Shown.java", java), read("wasm/java/src/it/objects.json")];
  assert.equal(execFileSync("java", command, { encoding: "utf8" }), "7Gi 3Gi");
  await page.getByRole("button", { name: "TypeScript" }).click();
  const code = `const files = ${JSON.stringify(examples)};\n${await page.textContent("#snippet")}`;
  assert.equal(await node([write("shown.js", `${code}\nconsole.log(answer.resources.heap);`)]), "3Gi");
});
