import type { Config, StoreConfig } from "../../config/schema.js";
import { loadTombstones, type Tombstones } from "../../state/tombstones.js";
import type { Erasure } from "../../stores/adapter.js";
import type { Needles } from "../../text/needles.js";
import type { Task } from "./pending.js";
import type { Phrase } from "./phrase.js";
import type { FactTable, Found } from "./table.js";

/** A text that contains a whole erased fact of this length is a quotation of it. */
const QUOTED_LENGTH = 20;

/** The text that is being erased. Only the command has it: a run that finishes the work later has the tombstones. */
export interface Sought {
  phrase?: Phrase | undefined;
  texts: string[];
}

export function needlesOf({ phrase, texts }: Sought): Needles {
  return { phrase: phrase?.text, texts };
}

/** The erasing still to be done in one store and its copies. */
export class Work {
  readonly entry: StoreConfig;
  readonly task: Task;
  readonly sought: Sought;
  readonly #tombstones: Tombstones;
  readonly #texts: Set<string>;
  readonly #quoted: string[];

  constructor(config: Config, entry: StoreConfig, task: Task, sought: Sought) {
    this.entry = entry;
    this.task = task;
    this.sought = sought;
    this.#tombstones = loadTombstones(config);
    this.#texts = new Set(sought.texts);
    this.#quoted = sought.texts.filter((text) => text.length >= QUOTED_LENGTH && !sought.phrase?.isIn(text));
  }

  /** The rows that go. An id that the agent has used again since for another fact is not among them. */
  doomedIn(table: FactTable, live = false): Found[] {
    const ids = live && table.name === "memory" ? this.task.present : this.task.ids;
    return table.withIds(ids).filter((row) => row.matched || this.#tombstones.keepsOut(row));
  }

  /** Whether a text outside the facts, such as evidence or a message, gives away what is being erased. */
  readonly matches = (text: string): boolean =>
    this.sought.phrase?.isIn(text) ||
    this.#texts.has(text) ||
    this.#quoted.some((quoted) => text.includes(quoted)) ||
    this.#tombstones.matchesText(text);

  /** For a store of another kind. An adapter takes one user at a time. */
  erasures(): Erasure[] {
    const { keys, users } = this.task;
    return (users.length > 0 ? users : [undefined]).map((userId) => ({ ids: keys, matches: this.matches, userId }));
  }
}
