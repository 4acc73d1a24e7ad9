import { Prepared } from "../generated/binding.js";
import { SpawngateError } from "./error.ts";
import { checkedOptions, isPastLimit, objectsJson, pastLimit, refusalError, utf8 } from "./input.ts";
import { generation, guarded } from "./instance.ts";
import type {
  AsPlugin,
  BoundsAnswer,
  DeleteAnswer,
  Explain,
  Objects,
  ResolveAnswer,
  Scope,
  StartAnswer,
  StartOptions,
  StopAnswer,
} from "./types.ts";

/** Decisions on objects that were prepared once. They change nothing and send nothing. */
export class Rules {
  /** Kept so that they can be prepared again after a trap. */
  #objects: string | Uint8Array | undefined;
  #generation = generation;
  #prepared: Prepared;

  /** @internal */
  constructor(objects: Objects) {
    this.#objects = objectsJson(objects);
    this.#prepared = prepare(this.#objects);
  }

  /** Whether a key would start, under which name and at what size. */
  start(group: string, key: string, options?: StartOptions, how?: Scope & AsPlugin & Explain): StartAnswer {
    const { namespace, caller, explain } = how ?? {};
    return this.#decide({ op: "start", group, key, options: checkedOptions(options), namespace, caller, explain });
  }

  /** The sizes that a start would get, whatever its key and the fleet. */
  resolve(group: string, options?: StartOptions, how?: Scope & AsPlugin & Explain): ResolveAnswer {
    const { namespace, caller, explain } = how ?? {};
    return this.#decide({ op: "resolve", group, options: checkedOptions(options), namespace, caller, explain });
  }

  /** For each option, the values that would be accepted with the other options as they are. */
  bounds(group: string, options?: StartOptions, how?: Scope & AsPlugin): BoundsAnswer {
    const { namespace, caller } = how ?? {};
    return this.#decide({ op: "bounds", group, options: checkedOptions(options), namespace, caller });
  }

  /** Whether a server could be stopped. */
  stop(server: string, how?: Scope & AsPlugin): StopAnswer {
    return this.#decide({ op: "stop", server, namespace: how?.namespace, caller: how?.caller });
  }

  /** Whether a key's world could be deleted. Objects do not show a world in the bucket, so one is assumed. */
  delete(group: string, key: string, how?: Scope & AsPlugin): DeleteAnswer {
    return this.#decide({ op: "delete", group, key, namespace: how?.namespace, caller: how?.caller });
  }

  /** Frees the objects now. Otherwise the garbage collector does, some time later. */
  close(): void {
    if (this.#objects !== undefined && this.#generation === generation) guarded(() => this.#prepared.free());
    this.#objects = undefined;
  }

  #decide<Answer>(request: object): Answer {
    if (this.#objects === undefined) throw new SpawngateError("these rules were closed; prepare the objects again");
    const json = JSON.stringify(request);
    if (this.#generation !== generation) {
      this.#prepared = prepare(this.#objects);
      this.#generation = generation;
    }
    return JSON.parse(isPastLimit(json) ? pastLimit() : guarded(() => this.#prepared.answer(json)));
  }
}

function prepare(objects: string | Uint8Array): Prepared {
  const bytes = utf8("objects", objects);
  try {
    return guarded(() => new Prepared(bytes));
  } catch (error) {
    throw typeof error === "string" ? refusalError(error) : error;
  }
}
