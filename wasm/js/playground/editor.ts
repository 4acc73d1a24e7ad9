// The files' text, and what lint finds in it.

import { utf16 } from "../src/manifests.ts";
import type { Finding } from "../src/public.ts";
import { byId, element, notify, tabs } from "./dom.ts";

export interface TextFile {
  name: string;
  text: string;
}

export type Problem = Omit<Finding, "code"> & { code?: string };

const SHOWN_PROBLEMS = 200;
/** A browser takes seconds to lay out more, and the rules still read the whole file. */
const LARGEST_EDITABLE = 1 << 20;

export class Editor {
  files: TextFile[] = [];
  readonly #text = byId<HTMLTextAreaElement>("text");
  readonly #gutter = byId("gutter");
  readonly #onChange: () => void;
  #current: TextFile = { name: "", text: "" };
  #problems: Problem[] = [];
  #select: (index: number) => void = () => {};

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    this.#text.oninput = () => {
      this.#current.text = this.#text.value.toWellFormed();
      onChange();
    };
    this.#text.onscroll = () => this.#gutter.scrollTo(0, this.#text.scrollTop);
    this.#acceptFiles();
  }

  open(files: TextFile[]): void {
    this.files = files;
    const names = files.map(({ name }) => name);
    this.#select = tabs(byId("tabs"), names, (index) => this.#show(index));
    this.#select(0);
    this.#onChange();
  }

  /** Lists the problems and marks their lines. `otherwise` stands in the place of none. */
  report(problems: Problem[], otherwise: string): void {
    this.#problems = problems.slice(0, SHOWN_PROBLEMS);
    const items = this.#problems.map((problem) => {
      const { file, line, severity, code, message } = problem;
      const parts = [element("strong", {}, `${file}:${line} ${severity}`), ` ${message}`, code ? ` [${code}]` : ""];
      const button = element("button", { type: "button", onclick: () => this.#goTo(problem) }, ...parts);
      return element("li", { className: severity }, button);
    });
    if (problems.length === 0) items.push(element("li", {}, otherwise));
    if (problems.length > SHOWN_PROBLEMS) items.push(element("li", {}, `${problems.length - SHOWN_PROBLEMS} more`));
    byId("findings").replaceChildren(...items);
    this.#number();
  }

  #show(index: number): void {
    this.#current = this.files[index] ?? this.#current;
    const isTooLarge = this.#current.text.length > LARGEST_EDITABLE;
    this.#text.readOnly = isTooLarge;
    this.#text.value = isTooLarge ? "This file is too large to show. All of it is read." : this.#current.text;
    this.#number();
  }

  #number(): void {
    const own = this.#problems.filter(({ file }) => file === this.#current.name);
    const severities = new Map(own.map(({ line, severity }) => [line, severity]));
    const parts: (Node | string)[] = [];
    let plain = "";
    for (let line = 1, count = this.#text.value.split("\n").length; line <= count; line++) {
      const className = severities.get(line);
      if (className) parts.push(plain, element("mark", { className }, String(line)));
      plain = className ? "\n" : `${plain}${line}\n`;
    }
    this.#gutter.replaceChildren(...parts, plain);
    this.#gutter.scrollTo(0, this.#text.scrollTop);
  }

  #goTo({ file, line }: Problem): void {
    this.#select(this.files.findIndex(({ name }) => name === file));
    const lines = this.#text.value.split("\n", line);
    const end = lines.join("\n").length;
    this.#text.focus();
    this.#text.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
    const lineHeight = Number.parseFloat(getComputedStyle(this.#text).lineHeight);
    this.#text.scrollTo(0, line * lineHeight - this.#text.clientHeight / 2);
  }

  #acceptFiles(): void {
    const picker = byId<HTMLInputElement>("files");
    const read = (files: FileList | null | undefined) => {
      if (!files?.length) return;
      Promise.all(Array.from(files, readFile)).then(
        (texts) => this.open(distinct(texts)),
        (error: Error) => notify(error.message),
      );
    };
    byId("open").onclick = () => picker.click();
    picker.onchange = () => {
      read(picker.files);
      picker.value = "";
    };
    document.ondragover = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.add("dropping");
    };
    document.ondragleave = () => document.body.classList.remove("dropping");
    document.ondrop = (event) => {
      document.body.classList.remove("dropping");
      if (event.dataTransfer?.files.length) event.preventDefault();
      read(event.dataTransfer?.files);
    };
  }
}

async function readFile(file: File): Promise<TextFile> {
  try {
    const bytes = new Uint8Array(await file.arrayBuffer());
    return { name: file.name, text: utf16(bytes) ?? new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${file.name} cannot be read: it must be a file of UTF-8 text`);
  }
}

/** Findings name their file, so two from different folders must not share a name. */
function distinct(files: TextFile[]): TextFile[] {
  return files.map(({ name, text }, index) => ({
    name: files.findIndex((other) => other.name === name) < index ? `${name} (${index + 1})` : name,
    text,
  }));
}
