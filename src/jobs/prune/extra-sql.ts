import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quoteName, quoteText } from "../../base/database.js";
import { codeOf, explain, MemtendError, messageOf, usageError } from "../../base/errors.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { packageFile } from "../../package-file.js";
import { connect } from "../../stores/sqlite/connect.js";
import { factColumns, type Store } from "../../stores/sqlite/store.js";
import { standIn } from "../../stores/sqlite/tend.js";
import { span } from "../../text/figures.js";

export interface ExtraSqlTask {
  config: Config;
  entry: StoreConfig;
  sql: string;
}

export type ExtraSqlResult = { trashed: number } | { code: string; message: string };

/**
 * Runs the user's file, and returns how many facts it sent to the trash. A statement can't be interrupted in this
 * process, so it runs in a child that can be killed. The file may commit, so a dry run gives it a copy.
 */
export async function runExtraSql(store: Store, file: string, deadline: number): Promise<number> {
  const { fork } = await import("node:child_process");
  const sql = readSql(file);
  const scratch = store.dryRun ? mkdtempSync(join(tmpdir(), "memtend-")) : undefined;
  try {
    const path = scratch ? join(scratch, "copy.db") : store.db.name;
    if (scratch) store.db.prepare("VACUUM INTO ?").run(path);
    const timeout = Math.min(Math.max(1, Math.ceil(deadline - performance.now())), 2 ** 31 - 1);
    const child = fork(packageFile("dist/prune-sql.cjs"), { timeout, killSignal: "SIGKILL", execArgv: [] });
    const result = await new Promise<ExtraSqlResult | undefined>((resolve, reject) => {
      let answer: ExtraSqlResult | undefined;
      child.on("message", (message: ExtraSqlResult) => {
        answer = message;
      });
      child.on("error", reject).on("close", () => resolve(answer));
      child.send({ config: store.config, entry: { ...store.entry, path }, sql } satisfies ExtraSqlTask, () => {});
    });
    if (result && "trashed" in result) return result.trashed;

    const doing = `run ${file} on store "${store.name}"`;
    if (result && /^SQLITE_(BUSY|FULL|IOERR)/.test(result.code))
      throw explain(Object.assign(new Error(result.message), result), doing);
    const cause =
      result?.message ??
      (child.killed
        ? `it was still running at the time limit of ${span(store.config.prune.time_limit)}`
        : "its process was killed");
    throw new MemtendError(
      `cannot ${doing}: ${cause}; its unfinished work was rolled back.`,
      "Correct the file, then try it: memtend prune --dry-run",
    );
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}

function readSql(file: string): string {
  try {
    // For SQLite, only a line feed ends a comment.
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw usageError(
      `cannot read ${file}: ${messageOf(error)}.`,
      "Correct `extra_sql` under [prune]; the file must be saved as UTF-8.",
    );
  }
}

/** The child's half. Temporary triggers send what the file deletes to the trash, cascades included. */
export function executeExtraSql({ config, entry, sql }: ExtraSqlTask): ExtraSqlResult {
  let store: Store | undefined;
  try {
    store = connect(config, entry);
    standIn(store);
    const batch = `extra_sql ${Date.now()}`;
    const saveExtras = store
      .extraColumns()
      .map(
        (name) =>
          `INSERT INTO memtend_trash_value SELECT max(seq), ${quoteText(name)}, OLD.${quoteName(name)} FROM memtend_trash;`,
      );
    store.db.exec(`
      PRAGMA foreign_keys = ON;
      CREATE TEMP TRIGGER memtend_to_trash BEFORE DELETE ON main.memory BEGIN
        INSERT INTO memtend_trash (reason, batch, ${factColumns})
        VALUES ('extra_sql', '${batch}', ${factColumns.map((name) => `OLD.${name}`)});
        ${saveExtras.join("\n")}
      END;
      CREATE TEMP TRIGGER memtend_sign AFTER INSERT ON memtend_log BEGIN
        UPDATE memtend_log SET actor = 'memtend', action = 'extra_sql' WHERE seq = NEW.seq;
      END`);
    store.db.exec(sql);
    if (store.db.inTransaction) throw new Error("it has a BEGIN with no COMMIT");
    return { trashed: store.value<number>("SELECT count(*) FROM memtend_trash WHERE batch = ?", batch) ?? 0 };
  } catch (error) {
    return { code: codeOf(error instanceof MemtendError ? error.cause : error), message: messageOf(error) };
  } finally {
    store?.close();
  }
}
