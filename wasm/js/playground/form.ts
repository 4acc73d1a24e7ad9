// The group, the key and a slider for each option.

import type { BoundsAnswer, Field, Group, Range, Spawngate, StartAnswer } from "../src/public.ts";
import { byId, element } from "./dom.ts";
import { FIELDS, LABELS, type Start } from "./start.ts";

/** Sliders stop at round values, and at both ends. Anything between can be typed. */
const STRIDES: Record<string, number> = { Mi: 256, m: 100 };
const MOST_STOPS = 512;

export class Form {
  readonly #group = byId<HTMLSelectElement>("group");
  readonly #key = byId<HTMLInputElement>("key");
  readonly #rows: Map<Field, OptionRow>;
  #groups: Group[] = [];
  /** The last that was picked. It outlasts the moments in which an edit leaves the manifests unreadable. */
  #picked: { name: string; namespace: string | undefined } | undefined;

  constructor(spawngate: Spawngate, onChange: () => void) {
    this.#rows = new Map(FIELDS.map((field) => [field, new OptionRow(spawngate, field, onChange)]));
    this.#key.oninput = onChange;
    this.#group.onchange = () => {
      this.#picked = this.group;
      onChange();
    };
  }

  get group(): Group | undefined {
    return this.#groups[this.#group.selectedIndex];
  }

  get start(): Start {
    const { group } = this;
    const given = [...this.#rows].map(([field, row]) => [field, row.text.value]).filter(([, value]) => value);
    return {
      group: group?.name ?? "",
      namespace: group && this.#isAmbiguous(group) ? group.namespace : undefined,
      key: this.#key.value,
      options: Object.fromEntries(given),
    };
  }

  set start({ group, namespace, key, options }: Start) {
    this.#picked = { name: group, namespace };
    this.#key.value = key;
    for (const [field, row] of this.#rows) row.text.value = options[field] ?? "";
  }

  offer(groups: Group[]): void {
    this.#groups = groups;
    const label = (group: Group) =>
      group.namespace && this.#isAmbiguous(group) ? `${group.namespace}/${group.name}` : group.name;
    this.#group.replaceChildren();
    for (const group of groups) this.#group.append(element("option", {}, label(group)));
    const { name, namespace } = this.#picked ?? {};
    const picked = groups.findIndex((group) => group.name === name && (!namespace || group.namespace === namespace));
    this.#group.selectedIndex =
      picked >= 0
        ? picked
        : Math.max(
            0,
            groups.findIndex((group) => group.onDemand),
          );
  }

  /** The box that a refusal's `field` names, unless only an admin can change it. */
  input(field: string | undefined): HTMLInputElement | undefined {
    return field === "key" ? this.#key : this.#rows.get(field as Field)?.text;
  }

  /** `boundsWithout` leaves one option out, so that a slider still works while its own box holds a slip. */
  show(answer: StartAnswer | undefined, boundsWithout: (field: Field) => BoundsAnswer | undefined): void {
    const faulty = answer?.ok === false ? answer.field : undefined;
    this.#key.setAttribute("aria-invalid", String(faulty === "key"));
    for (const [field, row] of this.#rows) {
      const bounds = boundsWithout(field);
      row.text.setAttribute("aria-invalid", String(faulty === field));
      row.show(bounds?.ok ? bounds.bounds[field] : undefined, answer?.ok ? answer.resources?.[field] : undefined);
    }
  }

  #isAmbiguous({ name, namespace }: Group): boolean {
    return this.#groups.some((other) => other.name === name && other.namespace !== namespace);
  }
}

class OptionRow {
  readonly text: HTMLInputElement;
  readonly #spawngate: Spawngate;
  readonly #slider: HTMLInputElement;
  readonly #range = element("small");
  #stops: number[] = [];
  #unit = "";

  constructor(spawngate: Spawngate, field: Field, onChange: () => void) {
    this.#spawngate = spawngate;
    this.text = element("input", { id: field, autocomplete: "off", spellcheck: false, oninput: onChange });
    this.#slider = element("input", { id: `${field}-slider`, type: "range", ariaLabel: `${LABELS[field]} slider` });
    this.#slider.oninput = () => {
      this.text.value = this.#quantity(this.#stops[this.#slider.valueAsNumber]);
      onChange();
    };
    const label = element("label", { htmlFor: field }, LABELS[field]);
    byId("options").append(element("div", { className: "option" }, label, this.#slider, this.text, this.#range));
  }

  show(range: Range | undefined, resolved: string | undefined): void {
    const steps = range?.steps;
    const value = this.text.value || resolved || "";
    this.#unit = steps?.unit ?? "";
    this.#stops = steps ? stopsBetween(steps.min, steps.max, STRIDES[steps.unit] ?? 1) : [];
    const count = (this.#unit === "m" ? this.#spawngate.millis(value) : this.#spawngate.mebibytes(value)) ?? 0;
    this.#slider.disabled = !steps;
    this.#slider.max = String(Math.max(this.#stops.length - 1, 0));
    this.#slider.valueAsNumber = Math.max(
      0,
      this.#stops.findLastIndex((stop) => stop <= count),
    );
    this.#slider.ariaValueText = value || "not set";
    this.#slider.classList.toggle("inherited", this.text.value === "");
    this.text.placeholder = resolved ?? "not set";
    this.#range.textContent = steps
      ? `${this.#quantity(steps.min)} to ${this.#quantity(steps.max)}`
      : range
        ? `${range.min} to ${range.max}`
        : "no value would pass";
  }

  #quantity(count: number | undefined): string {
    const answer = this.#spawngate.quantity(`${count}${this.#unit}`);
    return answer.ok ? answer.canonical : "";
  }
}

function stopsBetween(min: number, max: number, finest: number): number[] {
  let stride = finest;
  while ((max - min) / stride > MOST_STOPS) stride *= 2;
  const first = Math.floor(min / stride) + 1;
  const between = Array.from({ length: Math.ceil(max / stride) - first }, (_, index) => (first + index) * stride);
  return min === max ? [min] : [min, ...between, max];
}
