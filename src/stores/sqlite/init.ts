import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { explain, usageError } from "../../base/errors.js";
import type { Log } from "../../base/log.js";
import { sqlBlock } from "../../base/sql-files.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { withLock } from "../../state/lock.js";
import { shellLine } from "../../text/shell.js";
import { backUpPlain, installInto } from "./adopt.js";
import { connect, storePath } from "./connect.js";
import { formatVersion, viewState } from "./objects.js";
import { hasMemoryTable, missingColumnStatements, requireFacts } from "./shape.js";
import { tend } from "./tend.js";

export interface InitOptions {
  dryRun?: boolean | undefined;
  log: Log;
  /** Asked before columns are added to the user's table. */
  consent(statements: string[]): boolean | Promise<boolean>;
}

export interface InitResult {
  store: string;
  path: string;
  outcome: "created" | "adopted" | "already adopted" | "lacks columns";
  /** The folder of the backup taken first. */
  backup?: string;
  /** The statements that add the missing columns; they were run unless the outcome is "lacks columns". */
  statements: string[];
  /** The user's own `live_memory` was kept, and hides less than memtend's would. */
  viewLacksRules: boolean;
}

/** Creates a SQLite store, or adopts the one that is there. */
export async function initSqlite(config: Config, entry: StoreConfig, options: InitOptions): Promise<InitResult> {
  const path = storePath(config, entry);
  const result: InitResult = { store: entry.name, path, outcome: "created", statements: [], viewLacksRules: false };
  if (!existsSync(path)) {
    if (options.dryRun) return result;
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, "", { flag: "a", mode: 0o600 });
    } catch (error) {
      throw explain(error, `create store "${entry.name}"`);
    }
  }

  const store = connect(config, entry, options.dryRun);
  try {
    if (hasMemoryTable(store)) {
      requireFacts(store);
      result.statements = missingColumnStatements(store);
      result.outcome = formatVersion(store) > 0 ? "already adopted" : "adopted";
      if (result.statements.length > 0 && (options.dryRun || !(await options.consent(result.statements)))) {
        return { ...result, outcome: "lacks columns" };
      }
    } else if (formatVersion(store) === 0 && store.value("SELECT 1 FROM sqlite_schema")) {
      if (options.dryRun || !(await options.consent([sqlBlock("plain.sql", "table")]))) {
        throw usageError(
          `${path} has tables of its own but none named memory, so it was left unchanged.`,
          `To see what it is: ${shellLine(["memtend", "inspect", path])}\nTo add an empty memory table to it: memtend init --yes`,
        );
      }
    }
    if (!options.dryRun) {
      await withLock(config, "adoption", async () => {
        if (result.outcome === "adopted" || result.statements.length > 0) result.backup = await backUpPlain(store);
        const changes = hasMemoryTable(store) ? result.statements.join("\n") : sqlBlock("plain.sql", "table");
        if (changes) store.transact(() => store.db.exec(changes));
        installInto(store);
      });
      await tend(store, options.log);
    }
    return { ...result, viewLacksRules: viewState(store) === "theirs-without-rules" };
  } catch (error) {
    throw explain(error, `adopt store "${entry.name}"`);
  } finally {
    store.close();
  }
}
