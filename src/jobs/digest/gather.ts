import { openDatabase } from "../../base/database.js";
import { checkFindings, markFindingsReported } from "../../checks/findings.js";
import type { Section } from "../../mail/letter.js";
import { standing } from "../../stores/mirror/standing.js";
import type { Store } from "../../stores/sqlite/store.js";
import type { Run } from "../job.js";
import { changeRows } from "./change-rows.js";
import { type Changes, listChanges, readChanges } from "./changes.js";
import { type Kind, kinds, kindTexts } from "./kinds.js";
import { checkSection, expiringSoon } from "./outlook.js";
import { type Review, readReview } from "./review.js";

const CURSOR = "cursor digest";

/** Rows in one digest. Past about 100 kB of HTML, mail clients cut a message short. */
const ROWS = 100;
/** Each kind shows this many, however many the kinds before it have. */
const ROWS_OF_EACH_KIND = 5;

/** One store's share of a digest. */
export interface Part extends Changes {
  changed: Map<Kind, Section>;
  expiring: Section;
  /** What checks have found since the last digest, holds aside. */
  evidence: Section;
  /** For a store of another kind: what waits, what would have changed, and what is still being served. */
  standing: string[];
  /** Once a week. */
  review: Review | undefined;
  /** To call once the digest has been delivered. */
  delivered(): void;
}

export async function gather(run: Run, store: Store, weekly: boolean): Promise<Part> {
  const review = weekly ? readReview(run, store) : undefined;
  const findings = checkFindings(store).filter(({ kind, reported }) => kind !== "mismatch" && !reported);
  return store.read(() => {
    const changes = readChanges(store, store.meta<number>(CURSOR) ?? 0);
    const epoch = store.meta<string>("epoch");
    const { faults = [], notes = [] } = standing(store) ?? {};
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
      changed,
      expiring: expiringSoon(store),
      evidence: checkSection(store, findings),
      standing: [...faults, ...notes],
      review,
      delivered() {
        advanceCursor(store, changes.head, epoch);
        markFindingsReported(store, findings);
      },
    };
  });
}

/** The store is closed by now. If it was restored or repaired meanwhile, `head` is a place in another log. */
function advanceCursor(store: Store, head: number, epoch: string | undefined): void {
  const timeout = Math.min(store.config.prune.lock_timeout, 2 ** 31 - 1);
  const db = openDatabase(store.db.name, { fileMustExist: true, timeout });
  try {
    db.prepare(
      "REPLACE INTO memtend_meta SELECT ?, ? WHERE (SELECT value FROM memtend_meta WHERE key = 'epoch') IS ?",
    ).run(CURSOR, BigInt(head), epoch ?? null);
  } finally {
    db.close();
  }
}
