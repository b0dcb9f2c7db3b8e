import type { Section } from "../../mail/letter.js";
import type { Store } from "../../stores/sqlite/store.js";
import { changeRows } from "./change-rows.js";
import { type Changes, listChanges, readChanges } from "./changes.js";
import { type Kind, kinds, kindTexts } from "./kinds.js";
import { expiringSoon } from "./outlook.js";

export const CURSOR = "cursor digest";

/** Rows in one digest. Past about 100 kB of HTML, mail clients cut a message short. */
const ROWS = 100;
/** Each kind shows this many, however many the kinds before it have. */
const ROWS_OF_EACH_KIND = 5;

/** One store's share of a digest. */
export interface Part extends Changes {
  store: string;
  /** The file that holds its log, and that log's epoch. */
  file: string;
  epoch: string | undefined;
  changed: Map<Kind, Section>;
  /** Sections that tell of no change. */
  outlook: Section[];
}

export async function gather(store: Store): Promise<Part> {
  return store.read(() => {
    const changes = readChanges(store, store.meta<number>(CURSOR) ?? 0);
    let spare = Math.ceil(ROWS / store.config.stores.length);
    const changed = new Map<Kind, Section>();
    for (const kind of kinds()) {
      const count = changes.counts.get(kind);
      if (!count) continue;
      const rows = changeRows(store, kind, listChanges(store, kind, Math.max(spare, ROWS_OF_EACH_KIND)));
      spare -= rows.length;
      changed.set(kind, { ...kindTexts[kind], count, rows });
    }
    return {
      ...changes,
      store: store.name,
      file: store.db.name,
      epoch: store.meta<string>("epoch"),
      changed,
      outlook: [expiringSoon(store)],
    };
  });
}
