// A start as the command, Java and TypeScript spell it.

import type { Start } from "./start.ts";

const quoted = JSON.stringify;

export const SNIPPETS: Record<string, (start: Start, files: string[]) => string> = {
  Command({ group, namespace, key, options }, files) {
    const flags = Object.entries(options).map(([field, value]) =>
      flag(`--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`, value),
    );
    if (namespace) flags.push(flag("--namespace", namespace));
    const names = [group, key].map(word).join(" ");
    const hasDash = group.startsWith("-") || key.startsWith("-");
    const sources = files.map((file) => flag("-f", file)).join(" ");
    return [`spawngate check ${sources}`, ...(hasDash ? [...flags, `-- ${names}`] : [names, ...flags])].join(" \\\n  ");
  },

  Java({ group, namespace, key, options }) {
    const setters = Object.entries(options).map(([field, value]) => `    .${field}(${quoted(value)})`);
    return [
      "StartOptions options = StartOptions.builder()",
      ...setters,
      "    .build();",
      `Rules rules = Spawngate.prepare(objectsJson)${namespace ? `.inNamespace(${quoted(namespace)})` : ""};`,
      `var result = rules.start(${quoted(group)}, ${quoted(key)}, options);`,
    ].join("\n");
  },

  TypeScript({ group, namespace, key, options }) {
    const entries = Object.entries(options).map(([field, value]) => `  ${field}: ${quoted(value)},\n`);
    const scope = namespace ? `, { namespace: ${quoted(namespace)} }` : "";
    return [
      'import { load } from "spawngate";',
      "",
      "const spawngate = await load();",
      "const rules = spawngate.prepare(spawngate.readManifests(files));",
      `const answer = rules.start(${quoted(group)}, ${quoted(key)}, {${entries.length ? "\n" : ""}${entries.join("")}}${scope});`,
    ].join("\n");
  },
};

/** A value that starts with a dash would be taken for the next flag. */
function flag(name: string, value: string): string {
  return `${name}${value.startsWith("-") ? "=" : " "}${word(value)}`;
}

/** A link can put any text here, and the command may be pasted into a shell. */
function word(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replace(/\p{Cc}/gu, "\ufffd").replaceAll("'", "'\\''")}'`;
}
