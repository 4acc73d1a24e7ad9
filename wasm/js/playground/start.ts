import type { Field } from "../src/public.ts";

/** What the form asks for. */
export interface Start {
  group: string;
  /** Set only where the group's name stands in several. */
  namespace: string | undefined;
  key: string;
  options: Partial<Record<Field, string>>;
}

export const LABELS: Record<Field, string> = {
  memoryLimit: "Memory limit",
  memoryRequest: "Memory request",
  heap: "Heap",
  cpuLimit: "CPU limit",
  cpuRequest: "CPU request",
};

export const FIELDS = Object.keys(LABELS) as Field[];
