// Strings become text nodes here, and nowhere does the page parse markup.

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function byId<Found extends HTMLElement>(id: string): Found {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found as Found;
}

/** A row of buttons of which one is pressed. Returns a function that presses one. */
export function tabs(row: HTMLElement, names: string[], choose: (index: number) => void): (index: number) => void {
  const press = (index: number) => {
    for (const [place, button] of buttons.entries()) button.setAttribute("aria-pressed", String(place === index));
    choose(index);
  };
  const buttons = names.map((name, index) => element("button", { type: "button", onclick: () => press(index) }, name));
  row.replaceChildren(...buttons);
  return press;
}

/** Says what went wrong with the page itself, or with no text, that nothing did. */
export function notify(text = ""): void {
  byId("notice").textContent = text;
}
