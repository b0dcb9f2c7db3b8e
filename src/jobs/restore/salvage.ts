import { stamp } from "../../base/time.js";
import { factColumns, type Store } from "../../stores/sqlite/store.js";
import type { Task } from "./plan.js";
import { isDamage, openPresent } from "./present.js";

/** Puts into the staged copy's trash the facts written since, as far as the damaged store can still be read. */
export function salvage(task: Task, staged: Store): void {
  const { found, store: damaged } = openPresent(task, true);
  const batch = `restore ${stamp()}`;
  const kept = new Set<unknown>();
  const keep = (row: Record<string, unknown>, extraColumns: string[]) => {
    if (kept.has(row.id) || staged.value("SELECT 1 FROM memory WHERE id IS ?", row.id)) return;
    kept.add(row.id);
    const { lastInsertRowid } = staged
      .prepare(
        `INSERT INTO memtend_trash (reason, batch, ${factColumns}) VALUES ('restore', ?, ${factColumns.map(() => "?")})`,
      )
      .run(batch, ...factColumns.map((name) => row[name]));
    for (const name of extraColumns) {
      staged.prepare("INSERT INTO memtend_trash_value VALUES (?, ?, ?)").run(lastInsertRowid, name, row[name]);
    }
    staged.prepare("INSERT INTO memtend_log (id, event) VALUES (?, 'delete')").run(row.id);
  };
  try {
    if (found !== "sound") return;
    const extraColumns = damaged.extraColumns();
    const columns = `*, ${factColumns.map((name) => `${name} AS ${name}`)}`;
    // The newest rows lie at the end, so it is read from both ends up to the damage.
    for (const order of ["DESC", "ASC"]) {
      const rows = damaged.db.prepare<[], Record<string, unknown>>(
        `SELECT ${columns} FROM memory ORDER BY ${damaged.rowKey()} ${order}`,
      );
      const whole = staged.write(task.act, () =>
        readable(() => {
          for (const row of rows.safeIntegers().iterate()) keep(row, extraColumns);
        }),
      );
      if (whole) return;
    }
  } finally {
    damaged?.close();
  }
}

function readable(read: () => void): boolean {
  try {
    read();
    return true;
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}
