// The page's state in a URL's fragment, which browsers never send.

import { FIELDS, type Start } from "./start.ts";

export function toFragment({ group, namespace, key, options }: Start, essentials: string): string {
  return `#${new URLSearchParams({ group, ...(namespace && { namespace }), key, ...options, objects: essentials })}`;
}

export function fromFragment(fragment: string): { start: Start; objects: string } | undefined {
  const values = new URLSearchParams(fragment.slice(1));
  const objects = values.get("objects");
  if (objects === null) return undefined;
  const start = {
    group: values.get("group") ?? "",
    namespace: values.get("namespace") ?? undefined,
    key: values.get("key") ?? "",
    options: Object.fromEntries(FIELDS.map((field) => [field, values.get(field) ?? ""])),
  };
  return { start, objects: indented(objects) };
}

/** Parsing could round a long number, so the text stays as it is unless it comes back the same. */
function indented(json: string): string {
  try {
    const parsed: unknown = JSON.parse(json);
    return JSON.stringify(parsed) === json ? JSON.stringify(parsed, null, 2) : json;
  } catch {
    return json;
  }
}
