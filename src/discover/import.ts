import { statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../base/errors.js";
import { chooseStores } from "../config/load.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { isWritable } from "../config/sections/store.js";
import { exportRows } from "../facts/export.js";
import { type ImportRow, readExport } from "../facts/export-file.js";
import { type Imported, importRows } from "../facts/import.js";
import type { JobOptions } from "../jobs/job.js";
import { catchUp } from "../search/open.js";
import { mirrorOf } from "../stores/mirror/mirror.js";
import { readOnlyError } from "../stores/mirror/read-only.js";
import { standing } from "../stores/mirror/standing.js";
import { flush, withStore } from "../stores/open.js";
import { formatVersion } from "../stores/sqlite/objects.js";
import { person, type Store } from "../stores/sqlite/store.js";
import { type FoundStore, isSameStore, readFound, recognise } from "./found.js";
import { sqliteShape } from "./sqlite-file.js";

export interface ImportReport extends Imported {
  /** The store that took the facts. */
  store: string;
  from: StoreConfig["kind"] | "export";
  /** The parts of the source that could not be read. */
  unread: string[];
  /** What the source has that is not a fact's, or that the store has no column for. */
  leftOut: string[];
  /** The changes that a store of another kind has not taken yet. */
  waiting: number;
}

/**
 * Copies a store of any kind, or a JSON Lines export ("-" for stdin), into a store of the config: the one named, else
 * the first that can take it. The source is only read, and a second import adds only what is new.
 */
export async function importFrom(config: Config, typed: string, options: JobOptions = {}): Promise<ImportReport> {
  const { dryRun, log } = options;
  const path = typed === "-" ? typed : resolve(typed);
  const found = path === "-" ? undefined : await recogniseSource(path);
  const configured = found && config.stores.find((entry) => isSameStore(entry, found));
  const entry = chooseTarget(config, options.store, configured);
  const act = { actor: person(), action: "import" };

  return withStore(config, entry, { doing: "import into", dryRun, log }, async (target) => {
    const about = {
      store: entry.name,
      from: found?.kind ?? "export",
      unread: [],
      leftOut: [],
      waiting: 0,
    } satisfies Partial<ImportReport>;
    const copy = async (source: Store): Promise<ImportReport> => {
      const lacking = lackingColumns(source, target);
      const audit = source.entry.kind === "mcp-jsonl" ? await mirrorOf(source).adapter.audit?.() : [];
      return {
        ...about,
        ...(await importRows(target, rowsOf(source, lacking), act)),
        unread: standing(source)?.problems ?? [],
        leftOut: [
          ...(lacking.length > 0
            ? [`The store has no column for ${lacking.join(", ")}, so those values were left out.`]
            : []),
          ...(audit ?? []).map(({ text }) => text),
        ],
      };
    };
    let report: ImportReport;
    // A store that is looked after has ages, approvals and history that only its installation knows.
    if (configured) report = await withStore(config, configured, { doing: "read", dryRun: true, log }, copy);
    else if (found) report = await readFound(found, copy);
    else report = { ...about, ...(await importRows(target, readExport(path), act)) };
    catchUp(target);
    await flush(target);
    return { ...report, waiting: standing(target)?.waiting ?? 0 };
  });
}

/** Undefined for what may be an export. */
async function recogniseSource(path: string): Promise<FoundStore | undefined> {
  const found = await recognise(path);
  if (found || !(statSync(path).isDirectory() || (await sqliteShape(path)))) return found;
  throw usageError(
    `${path} is not a memory table, notes, an MCP memory file, a mem0 store or an export. Nothing was imported.`,
    "See what it has: memtend inspect PATH",
  );
}

function chooseTarget(config: Config, name: string | undefined, source: StoreConfig | undefined): StoreConfig {
  const others = chooseStores(config, name).filter((entry) => entry !== source);
  const named = name !== undefined;
  const target = others.find((entry) => named || entry.kind === "sqlite" || (entry.kind === "postgres" && entry.write));
  if (!target) {
    throw usageError(
      named
        ? `store "${name}" can't be imported into itself.`
        : "there is no other SQLite or writable PostgreSQL store to import into.",
      "Create one with `memtend init --db PATH`, and import with the same --db; or name another with --store.",
    );
  }
  if (!isWritable(target)) throw readOnlyError(config, target);
  return target;
}

/** An adapter's own columns are no reason to alter the user's table, or to refuse. A `memory` table's are. */
function lackingColumns(source: Store, target: Store): string[] {
  if (source.entry.kind === "sqlite") return [];
  const present = target.columns().map((name) => name.toLowerCase());
  return source.extraColumns().filter((name) => !present.includes(name.toLowerCase()));
}

function* rowsOf(source: Store, without: string[]): Generator<ImportRow> {
  // To read a store that was never adopted is to flag its untrusted facts. Nobody has approved them, so they arrive held.
  const adopted = formatVersion(source) > 0;
  for (const row of exportRows(source)) {
    for (const name of without) delete row[name];
    if (!adopted) delete row.memtend?.approved_by;
    yield row;
  }
}
