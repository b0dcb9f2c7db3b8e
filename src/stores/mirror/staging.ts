import { sqlBlock } from "../../base/sql-files.js";
import { counted } from "../../text/figures.js";
import type { Pull, Row } from "../adapter.js";
import { Changed, factColumns, type Store } from "../sqlite/store.js";

const MAX_PROBLEMS = 20;

interface Known {
  id: string;
  version: string;
  line: number | null;
}

/** Takes down one reading in temporary tables, keeping of each unchanged row only its id. */
export class Staging implements Pull {
  readonly cursor: string | undefined;
  readonly extraColumns = new Set<string>();
  /** How many rows were put that differ from the mirror's. */
  differing = 0;
  restKept = false;
  readonly #store: Store;
  readonly #problems: string[] = [];
  #problemCount = 0;

  constructor(store: Store, cursor: string | undefined) {
    this.#store = store;
    this.cursor = cursor;
    store.db.exec(sqlBlock("pull.sql", "staging"));
  }

  put(rows: Row[]): void {
    const store = this.#store;
    const stage = store.prepare("REPLACE INTO temp.pulled VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    const stageExtra = store.prepare("REPLACE INTO temp.pulled_extra VALUES (?, ?, ?)");
    store.read(() => {
      if (this.#keepAll(rows)) return;
      for (const row of rows) {
        const known = this.#known(row.id);
        const same = known?.version === row.version;
        if (same && known.line === (row.line ?? null)) {
          this.#keep(row.id);
          continue;
        }
        this.differing++;
        const { created_at, confirmed_at, expires_at } = row;
        const silent =
          (created_at === undefined ? Changed.created_at : 0) |
          (confirmed_at === undefined ? Changed.confirmed_at : 0) |
          (expires_at === undefined ? Changed.expires_at : 0);
        stage.run(
          [row.id, known?.id, row.version, row.file, row.line, silent, Number(same)],
          [row.subject, row.fact, row.source, created_at, confirmed_at, expires_at, row.superseded_by],
        );
        for (const [name, value] of Object.entries(row.extra ?? {})) {
          if (!this.extraColumns.has(name) && factColumns.some((own) => own === name.toLowerCase())) continue;
          this.extraColumns.add(name);
          // A whole number is bound as a float unless it is a bigint.
          stageExtra.run(name, row.id, Number.isSafeInteger(value) ? BigInt(value as number) : value);
        }
      }
    });
  }

  keep(rows: Pick<Row, "id" | "version">[]): string[] {
    return this.#store.read(() =>
      rows.flatMap(({ id, version }) => {
        if (this.#known(id)?.version !== version) return [id];
        this.#keep(id);
        return [];
      }),
    );
  }

  keepFile(file: string): void {
    this.#store.prepare("INSERT OR IGNORE INTO temp.kept_file VALUES (?)").run(file);
  }

  keepRest(): void {
    this.restKept = true;
  }

  size(): number {
    const sql = "SELECT (SELECT count(*) FROM mirror_row) + (SELECT count(*) FROM temp.pulled WHERE id IS NULL)";
    return this.#store.value<number>(sql) ?? 0;
  }

  knows(id: string): boolean {
    return this.#known(id) !== undefined;
  }

  columns(names: string[]): void {
    for (const name of names) if (!factColumns.some((own) => own === name.toLowerCase())) this.extraColumns.add(name);
  }

  warn(problem: string): void {
    if (++this.#problemCount <= MAX_PROBLEMS) this.#problems.push(problem);
  }

  problems(): string[] {
    const more = this.#problemCount - this.#problems.length;
    return more > 0 ? [...this.#problems, `${counted(more, "more part")} could not be read.`] : this.#problems;
  }

  #known(key: string): Known | undefined {
    return this.#store.prepare<Known>("SELECT id, version, line FROM mirror_row WHERE key = ?").get(key);
  }

  /** Most batches are unchanged, and one statement finds that out. */
  #keepAll(rows: Row[]): boolean {
    const store = this.#store;
    const batch = JSON.stringify(Object.fromEntries(rows.map((row) => [row.id, `${row.version} ${row.line ?? ""}`])));
    if (store.prepare(sqlBlock("pull.sql", "keep_unchanged")).run(batch).changes < rows.length) return false;
    if (this.differing > 0)
      store.prepare("DELETE FROM temp.pulled WHERE key IN (SELECT key FROM json_each(?))").run(batch);
    return true;
  }

  #keep(key: string): void {
    // Of two rows with one id, the later counts.
    if (this.differing > 0) this.#store.prepare("DELETE FROM temp.pulled WHERE key = ?").run(key);
    this.#store.prepare("INSERT INTO temp.kept VALUES (?)").run(key);
  }
}
