import { quoteName } from "../base/database.js";
import { catchUp } from "../search/open.js";
import type { Store } from "../stores/sqlite/store.js";
import type { Alongside } from "./add.js";
import { countAnswer } from "./answered.js";
import { isPending, onward } from "./chain.js";
import { type Change, changeable } from "./change.js";
import { checkedText, type Replacement, type Written } from "./draft.js";
import {
  checkedRow,
  describeWritten,
  insertRow,
  isUntrusted,
  type NewRow,
  neighboursOf,
  ownerColumns,
  repeatRow,
  twinsOf,
} from "./insert.js";
import { requireFact } from "./read.js";

/** Writes the successor and links the old fact to it, in one transaction. */
export function replaceFact(
  store: Store,
  id: string,
  draft: Replacement,
  change: Change,
  alongside?: Alongside,
): Written {
  const checked = checkedRow(store, draft);
  const subject = draft.subject === undefined ? undefined : checkedText("subject", draft.subject);
  catchUp(store);
  return store.write(change, () => {
    const old = changeable(store, id, change, ["live", "held", "expired"]);
    const row = {
      ...checked,
      subject: subject ?? old.subject,
      columns: { ...inherited(store, id), ...checked.columns },
    };
    // Held replacements may be waiting already. The new fact comes after them, and settles them if it is trusted.
    const chain = onward(store, id);
    // A correction may be to no more than letter case or spacing.
    const twins = twinsOf(store, row).filter(
      (each) => each !== id || (old.fact === row.fact && old.subject === row.subject),
    );
    const repeated = twins.find((twin) => chain.includes(twin));
    const twin = repeated ?? twins.find((each) => canSucceed(store, each, row, chain));
    const neighbours = neighboursOf(store, row);
    const successor = twin === undefined ? insertRow(store, row) : repeatRow(store, twin, row);
    if (repeated === undefined) {
      countAnswer(store, id, change);
      store
        .prepare("UPDATE memory SET superseded_by = (SELECT id FROM memory WHERE id = ?) WHERE id = ?")
        .run(successor, chain.at(-1));
    }
    alongside?.(successor, twin !== undefined);
    return describeWritten(store, successor, twin !== undefined, neighbours);
  });
}

/** An untrusted writer must not displace a fact by repeating the words of another that is trusted. */
function canSucceed(store: Store, twin: string, row: NewRow, chain: string[]): boolean {
  if (onward(store, twin).some((each) => chain.includes(each))) return false;
  if (!isUntrusted(store, row.source)) return requireFact(store, twin).state === "live";
  return isPending(store, twin) && requireFact(store, twin).superseded_by === null;
}

function inherited(store: Store, id: string): Record<string, unknown> {
  const names = ownerColumns(store);
  if (names.length === 0) return {};
  const read = store.db.prepare<[string], object>(`SELECT ${names.map(quoteName)} FROM memory WHERE id = ?`);
  return Object.fromEntries(
    Object.entries(read.safeIntegers().get(id) ?? {}).filter(([, value]) => !Buffer.isBuffer(value)),
  );
}
