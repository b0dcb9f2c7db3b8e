import { quoteName } from "../base/database.js";
import { pastedCommand } from "../config/pasted-command.js";
import { formatVersion, viewRules, viewState } from "../stores/sqlite/objects.js";
import type { Store } from "../stores/sqlite/store.js";
import { pendingWork } from "../stores/sqlite/tend.js";
import { counted } from "../text/figures.js";
import { type Finding, type Fixable, note, ok, orElse, problem } from "./finding.js";

/** The SQLite file itself. Opening a store to change it has already made the repairs that this would ask for. */
export function examineDatabase(store: Store): Fixable[] {
  const command = (...words: string[]) => pastedCommand(store.config, store.name, words);
  const verdict = store.value<string>("PRAGMA main.quick_check(1)");
  if (verdict !== "ok")
    return [
      problem("integrity", `The file is damaged: ${verdict}.`, `Bring back the last backup: ${command("restore")}`),
    ];

  const work = pendingWork(store);
  const objects =
    work.length === 0
      ? []
      : [
          problem(
            "triggers and view",
            `Changes may go unseen: ${work.join("; ")}.`,
            `Run: ${command("doctor", "--fix")}`,
          ),
        ];
  if (viewState(store) === "theirs-without-rules") {
    objects.push({
      ...problem(
        "triggers and view",
        "Your own live_memory lacks memtend's rules, so it may serve expired, replaced or held facts.",
        formatVersion(store) === 0
          ? `Adopt the store first: ${command("init")}`
          : "Use this in its WHERE clause, in place of its own tests of expires_at and superseded_by:",
      ),
      ...(formatVersion(store) > 0 && { sql: viewRules(store) }),
    });
  }
  return [
    ok("integrity", "The file passes quick_check."),
    journalMode(store, command("doctor", "--fix")),
    ...orElse(objects, "triggers and view", "They are in place."),
    ...orElse(brokenKeys(store), "foreign keys", "foreign_key_check finds nothing in your own tables."),
  ];
}

function journalMode(store: Store, fixCommand: string): Fixable {
  const mode = store.value<string>("PRAGMA main.journal_mode");
  const { wal } = store.entry;
  if (wal && mode === "wal") return ok("journal mode", "It is WAL.");
  if (!wal && mode !== "wal") {
    return note(
      "journal mode",
      `It is ${mode}, as wal = false asks, so the agent's writes wait for a backup.`,
      "If the whole folder can be mounted, remove that line.",
    );
  }
  return {
    ...problem(
      "journal mode",
      `It is ${mode}, but the config says wal = ${wal}.`,
      `${wal ? "Run" : "Stop the agent, then run"}: ${fixCommand}`,
    ),
    fix: () => store.db.pragma(`journal_mode = ${wal ? "WAL" : "DELETE"}`),
  };
}

/** Links within `memory` are left to the check of chains, which can mend them. */
function brokenKeys(store: Store): Finding[] {
  return store
    .prepare<{ table: string; parent: string; count: number }>(
      `SELECT "table", parent, count(*) AS count FROM pragma_foreign_key_check(NULL, 'main')
       WHERE NOT ("table" = 'memory' COLLATE NOCASE AND parent = 'memory' COLLATE NOCASE) GROUP BY 1, 2`,
    )
    .all()
    .map(({ table, parent, count }) =>
      problem(
        "foreign keys",
        `Table ${table} has ${counted(count, "row")} pointing at nothing in ${parent}.`,
        `List them in sqlite3: PRAGMA foreign_key_check(${quoteName(table)})`,
      ),
    );
}
