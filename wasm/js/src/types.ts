import type * as Rust from "../generated/answers.ts";

export type {
  Code,
  Explanation,
  Field,
  Finding,
  LintCode,
  Origin,
  Phase,
  Quantity,
  Range,
  Reason,
  RestorePoint,
  ServerInfo,
  Severity,
  Steps,
  Warning,
  WarningCode,
  WorldInfo,
} from "../generated/answers.ts";

export type Refusal = { ok: false } & Rust.Refusal;
/** Check `ok` to tell the two apart. */
export type Answer<Accepted> = ({ ok: true } & Accepted) | Refusal;

type OfKey = "name" | "alreadyRunning";
export type StartAnswer = Answer<Rust.Accepted & Required<Pick<Rust.Accepted, OfKey>>>;
export type ResolveAnswer = Answer<Omit<Rust.Accepted, OfKey>>;
export type BoundsAnswer = Answer<Rust.Bounds>;
export type StopAnswer = Answer<Rust.Stopped>;
export type DeleteAnswer = Answer<Rust.Deleted>;
export type QuantityAnswer = Answer<Rust.Canonical>;
export type ListAnswer = Answer<Rust.Listing>;
export type RestorePointsAnswer = Answer<Rust.RestorePoints>;
export type RestoreAnswer = Answer<Rust.Restored>;
/** A refusal has the `queueId` too, with which another call keeps the place in line. */
export type RoundAnswer = Answer<Rust.RoundStarted> & { queueId: string };
export type LintAnswer = { ok: true; findings: Rust.Finding[] } | { ok: false; unreadable: Unreadable[] };

/** The size to ask for, in Kubernetes quantities such as `7Gi`. An empty or `null` option is absent. */
export type StartOptions = { [Name in Rust.Field]?: string | null | undefined };

export interface Scope {
  /** Needed where the group or the server stands in several. */
  namespace?: string | undefined;
}

export interface AsPlugin {
  /** Holds the request to what a plugin may do, given its `SPAWNERY_GROUP` and `SPAWNERY_SERVER`. */
  caller?: { group: string; server: string } | undefined;
}

export interface Explain {
  /** Whether to say where each value came from. */
  explain?: boolean | undefined;
}

/** Kubernetes objects as `kubectl get -o json` prints them: an array, or its JSON. */
export type Objects = readonly object[] | string | Uint8Array;

/** YAML or JSON. Bytes are UTF-8, or UTF-16 with a byte-order mark. */
export type Manifest = string | Uint8Array | { name: string; text: string | Uint8Array };

export interface Unreadable {
  file: string;
  line: number;
  message: string;
}

export interface Group {
  name: string;
  namespace: string | undefined;
  /** Whether it has keys to start. */
  onDemand: boolean;
  /** Its `memberResources.max.memory`. */
  maxMemory: Rust.Quantity | undefined;
}
