import type { Entry } from "./entry.js";
import type { IndexFile } from "./index-file.js";
import { lengthOf, postingId, repeated } from "./postings.js";

const MAX_PENDING_CHARS = 8_000_000;

type Stored = Pick<Entry, "kind" | "confirmed" | "terms"> & { n: number };

function add<Key>(counts: Map<Key, number>, key: Key, change: number): void {
  counts.set(key, (counts.get(key) ?? 0) + change);
}

/** Changes entries inside one transaction, and keeps the postings and the counts in step. End with `flush`. */
export class Writer {
  readonly #index: IndexFile;
  #postings: { rowid: number; terms: string; change: number }[] = [];
  readonly #terms = new Map<string, number>();
  readonly #days = new Map<string, number>();
  #pendingChars = 0;

  constructor(index: IndexFile) {
    this.#index = index;
  }

  /** Makes `entry` what the index has under `id`. */
  put(id: string, entry: Entry | undefined): void {
    const index = this.#index;
    const old = index.prepare<Stored>("SELECT n, kind, confirmed, terms FROM entry WHERE id = ?").get(id);
    const sameTerms = old?.terms === entry?.terms;
    if (old) {
      index.prepare("DELETE FROM entry WHERE n = ?").run(old.n);
      this.#count(old, -1);
      if (!sameTerms) this.#post(old.n, old.terms, -1);
    }
    if (entry) {
      const { kind, confirmed, expires, expired, text_hash, subject_hash, terms } = entry;
      const { lastInsertRowid } = index
        .prepare("INSERT INTO entry VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .run(old?.n ?? null, id, kind, confirmed, expires, expired, text_hash, subject_hash, terms);
      this.#count(entry, 1);
      if (!sameTerms) this.#post(Number(lastInsertRowid), terms, 1);
    }
    if (this.#pendingChars > MAX_PENDING_CHARS) this.flush();
  }

  /** `dates` is a JSON object that has the new `confirmed` of each id. */
  redate(dates: string): void {
    if (dates === "{}") return;
    const moves = this.#index.prepare<Pick<Entry, "kind"> & { was: number; now: number; facts: number }>(
      `SELECT kind, floor(confirmed) AS was, floor(value) AS now, count(*) AS facts
       FROM json_each(?) CROSS JOIN entry ON entry.id = key GROUP BY 1, 2, 3`,
    );
    for (const { kind, was, now, facts } of moves.all(dates)) {
      this.#count({ kind, confirmed: was }, -facts);
      this.#count({ kind, confirmed: now }, facts);
    }
    this.#index.prepare("UPDATE entry SET confirmed = value FROM json_each(?) WHERE entry.id = key").run(dates);
  }

  /** Writes the postings afresh from the entries: FTS5 keeps the words of a deleted row, even through some merges. */
  repost(): void {
    const index = this.#index;
    index.db.exec(`INSERT INTO posting (posting) VALUES ('delete-all');
      DELETE FROM term; UPDATE place SET facts = 0, length = 0`);
    const page = index.prepare<Stored>("SELECT n, terms FROM entry WHERE n > ? ORDER BY n LIMIT 10000");
    for (let rows = page.all(0); rows.length > 0; rows = page.all(rows.at(-1)?.n)) {
      for (const { n, terms } of rows) this.#post(n, terms, 1);
      if (this.#pendingChars > MAX_PENDING_CHARS) this.flush();
    }
    this.flush();
  }

  #count({ kind, confirmed }: Pick<Entry, "kind" | "confirmed">, change: number): void {
    if (kind) add(this.#days, `${kind} ${Math.floor(confirmed)}`, change);
  }

  #post(n: number, terms: string | null, change: number): void {
    if (!terms) return;
    const all = terms.split(" ");
    const seen = new Set<string>();
    let repeats = "";
    for (const term of all) {
      const posted = seen.has(term) ? repeated(term) : term;
      if (seen.has(posted)) continue;
      seen.add(posted);
      add(this.#terms, posted, change);
      if (posted !== term) repeats += ` ${posted}`;
    }
    this.#postings.push({ rowid: postingId(n, all.length), terms: terms + repeats, change });
    this.#pendingChars += terms.length;
  }

  flush(): void {
    const index = this.#index;
    let facts = 0;
    let length = 0;
    // FTS5 starts a new segment whenever a rowid is lower than the one before.
    for (const { rowid, terms, change } of this.#postings.sort((a, b) => a.rowid - b.rowid)) {
      index
        .prepare("INSERT INTO posting (posting, rowid, terms) VALUES (?, ?, ?)")
        .run(change < 0 ? "delete" : null, BigInt(rowid), terms);
      facts += change;
      length += change * lengthOf(rowid);
    }
    index.prepare("UPDATE place SET facts = facts + ?, length = length + ?").run(facts, length);
    for (const [term, change] of this.#terms) {
      if (change === 0) continue;
      index
        .prepare("INSERT INTO term VALUES (?, ?) ON CONFLICT DO UPDATE SET facts = facts + excluded.facts")
        .run(term, change);
      if (change < 0) index.prepare("DELETE FROM term WHERE term = ? AND facts = 0").run(term);
    }
    for (const [key, change] of this.#days) {
      index
        .prepare("INSERT INTO tally VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET facts = facts + excluded.facts")
        .run(...key.split(" "), change);
    }
    this.#postings = [];
    this.#terms.clear();
    this.#days.clear();
    this.#pendingChars = 0;
  }
}
