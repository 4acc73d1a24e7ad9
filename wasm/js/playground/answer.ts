// The verdict, and where each value came from.

import type { Refusal, StartAnswer } from "../src/public.ts";
import { byId, element } from "./dom.ts";
import { FIELDS, LABELS } from "./start.ts";

export function showNoAnswer(why: string): void {
  byId("verdict").replaceChildren(message("note", "No answer yet", why));
  byId("origins").replaceChildren();
}

/** `inputFor` finds the box that a suggestion goes into. */
export function showAnswer(answer: StartAnswer, inputFor: (field?: string) => HTMLInputElement | undefined): void {
  if (!answer.ok) {
    byId("verdict").replaceChildren(refused(answer, inputFor(answer.field)));
    byId("origins").replaceChildren();
    return;
  }
  const { name, alreadyRunning, resources, explanation, warnings } = answer;
  const outcome = `${name} ${alreadyRunning ? "is already running" : "would start"}`;
  byId("verdict").replaceChildren(
    message("good", "Accepted", resources ? outcome : `${outcome}, with the group's own resources`),
    ...warnings.map((warning) => message("warning", `Warning · ${warning.code}`, warning.message)),
  );
  const rows = FIELDS.filter((field) => resources?.[field]).flatMap((field) => [
    element("dt", {}, LABELS[field]),
    element("dd", { className: "value" }, resources?.[field] ?? ""),
    element("dd", { className: "why" }, explanation?.[field]?.message ?? ""),
  ]);
  byId("origins").replaceChildren(...rows);
}

function refused({ reason, code, message: text, suggestion }: Refusal, input: HTMLInputElement | undefined): Node {
  const box = message("bad", `${reason} · ${code}`, text);
  if (suggestion !== undefined && input) {
    const onclick = () => {
      input.value = suggestion;
      input.focus();
      input.dispatchEvent(new Event("input"));
    };
    box.append(element("button", { type: "button", onclick }, `Use ${suggestion}`));
  }
  return box;
}

function message(tone: string, title: string, text: string): HTMLElement {
  return element("div", { className: `message ${tone}` }, element("strong", {}, title), element("p", {}, text));
}
