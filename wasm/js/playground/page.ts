// Joins the page's parts: manifests are prepared when they change, and every change is decided at once.

import network from "../../../examples/network.yaml";
import privateServers from "../../../examples/private-servers.yaml";
import type { Rules, Spawngate } from "../src/public.ts";
import { showAnswer, showNoAnswer } from "./answer.ts";
import { showBar } from "./bar.ts";
import { byId, notify, tabs } from "./dom.ts";
import { Editor } from "./editor.ts";
import { Form } from "./form.ts";
import { fromFragment, toFragment } from "./link.ts";
import { SNIPPETS } from "./snippets.ts";

/** One file, so that pasting over it leaves none of the example behind. */
const EXAMPLE = { name: "manifests.yaml", text: `${privateServers}---\n${network}` };
/** Chromium opens no longer URL. */
const LONGEST_LINK = 2_000_000;

export class Page {
  readonly #spawngate: Spawngate;
  readonly #editor = new Editor(() => this.#prepare());
  readonly #form: Form;
  #read: { objects: string; rules: Rules } | undefined;
  /** A link's objects. They lack the fields that no rule reads, which lint would ask for. */
  #linked: string | undefined;
  #language = 0;

  constructor(spawngate: Spawngate) {
    this.#spawngate = spawngate;
    this.#form = new Form(spawngate, () => this.#decide());
    tabs(byId("languages"), Object.keys(SNIPPETS), (index) => {
      this.#language = index;
      this.#showSnippet();
    })(0);
    byId("share").onclick = () => this.#share();
    byId("copy").onclick = () => copySnippet();
  }

  /** Shows what a link holds, or else the example. */
  open(fragment: string): void {
    const link = fromFragment(fragment);
    this.#linked = link?.objects;
    this.#form.start = link?.start ?? {
      group: "",
      namespace: undefined,
      key: "steve",
      options: { memoryLimit: "7Gi" },
    };
    this.#editor.open([link ? { name: "link.json", text: link.objects } : { ...EXAMPLE }]);
  }

  #prepare(): void {
    const { files } = this.#editor;
    this.#read?.rules.close();
    this.#read = undefined;
    notify();
    try {
      const linted = this.#spawngate.lint(files);
      if (linted.ok) {
        const isLinked = files[0]?.text === this.#linked;
        const otherwise = isLinked ? "A link holds too few fields to lint." : "Lint finds no problems.";
        this.#editor.report(isLinked ? [] : linted.findings, otherwise);
        const objects = this.#spawngate.readManifests(files);
        this.#read = { objects, rules: this.#spawngate.prepare(objects) };
      } else {
        this.#editor.report(
          linted.unreadable.map((where) => ({ ...where, severity: "error" })),
          "",
        );
      }
    } catch (error) {
      notify(String(error));
    }
    this.#form.offer(this.#spawngate.groups(this.#read?.objects ?? []));
    this.#decide();
  }

  #decide(): void {
    const { group, namespace, key, options } = this.#form.start;
    const rules = this.#form.group && this.#read?.rules;
    const answer = rules?.start(group, key, options, { namespace, explain: true });
    if (answer) showAnswer(answer, (field) => this.#form.input(field));
    else showNoAnswer(this.#read ? "The manifests have no ServerGroup." : "The manifests cannot be read.");
    showBar(this.#spawngate, answer, this.#form.group?.maxMemory);
    this.#form.show(answer, (field) => rules?.bounds(group, { ...options, [field]: undefined }, { namespace }));
    this.#showSnippet();
    byId("shared").hidden = true;
  }

  #showSnippet(): void {
    const names = this.#editor.files.map(({ name }) => name);
    byId("snippet").textContent = Object.values(SNIPPETS)[this.#language]?.(this.#form.start, names) ?? "";
    byId("copy").textContent = "Copy";
  }

  #share(): void {
    const fragment = this.#read && toFragment(this.#form.start, this.#spawngate.essentials(this.#read.objects));
    if (!fragment || fragment.length > LONGEST_LINK) {
      notify(fragment ? "These objects are too many for a link." : "A link needs manifests that can be read.");
      return;
    }
    const link = byId<HTMLInputElement>("link");
    byId("shared").hidden = false;
    link.value = new URL(fragment, location.href).href;
    link.focus();
    link.select();
  }
}

/** Where the page may not use the clipboard, the text is selected for the user to copy. */
async function copySnippet(): Promise<void> {
  try {
    await navigator.clipboard.writeText(byId("snippet").textContent ?? "");
    byId("copy").textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(byId("snippet"));
  }
}
