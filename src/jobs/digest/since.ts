import { usageError } from "../../base/errors.js";
import { parseDuration, stamp } from "../../base/time.js";
import { chooseStores } from "../../config/load.js";
import type { Config } from "../../config/schema.js";
import { textHeading, textRow } from "../../mail/text.js";
import { openStore } from "../../stores/open.js";
import type { Store } from "../../stores/sqlite/store.js";
import { changeRows } from "./change-rows.js";
import { listChanges, readChanges } from "./changes.js";
import { kinds, kindTexts } from "./kinds.js";

const PAGE = 10_000;
const WHOLE = Number.POSITIVE_INFINITY;

/** Every change since a date or a length of time ago, uncut, as pieces of text. It sends and changes nothing. */
export async function* changesSince(config: Config, since: string, storeName?: string): AsyncGenerator<string> {
  for (const entry of chooseStores(config, storeName)) {
    const store = await openStore(config, entry, { dryRun: true });
    try {
      const { counts } = store.read(() => readChanges(store, rowBefore(store, since)));
      if (counts.size === 0) yield `${store.name}: no changes since then.\n`;
      for (const kind of kinds().filter((each) => counts.has(each))) {
        const count = counts.get(kind) ?? 0;
        yield `${textHeading({ ...kindTexts[kind], count })}\n\n`;
        for (let offset = 0; offset < count; offset += PAGE) {
          const rows = store.read(() => changeRows(store, kind, listChanges(store, kind, PAGE, offset)));
          yield rows.map((row) => `${textRow(row, WHOLE)}\n\n`).join("");
        }
      }
    } finally {
      store.close();
    }
  }
}

function rowBefore(store: Store, since: string): number {
  const ago = parseDuration(since);
  const from =
    ago === undefined ? store.value("SELECT datetime({instant :since})", { since }) : stamp(Date.now() - ago);
  if (!from) throw usageError("--since is neither a date nor a length of time.", "Write it as 2030-01-31 or as 3d.");
  return store.value<number>("SELECT min(seq) - 1 FROM memtend_log WHERE at >= ?", from) ?? store.logHead();
}
