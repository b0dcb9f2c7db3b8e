import { quoteName } from "../base/database.js";
import { MemtendError, usageError } from "../base/errors.js";
import { sqlBlock } from "../base/sql-files.js";
import { stamp } from "../base/time.js";
import { findBySubject, findDuplicates } from "../search/lookups.js";
import type { Store } from "../stores/sqlite/store.js";
import { findCredentials, findLabelled } from "../text/credentials.js";
import { soundsTemporary } from "../text/temporary.js";
import { holdsOn } from "./approve.js";
import { checkedText, type NewFact, refuseCredential, type Written } from "./draft.js";
import { expiryOf } from "./expiry.js";
import { commandFor, findFact, hasFact, requireFact } from "./read.js";

const RELATED = 5;

export interface NewRow {
  id: string | undefined;
  subject: string;
  fact: string;
  source: string;
  /** Undefined if the writer gave none. */
  expires_at: string | null | undefined;
  columns: Record<string, unknown>;
}

/** Checks all that a writer gave but the subject, which a replacement may inherit. */
export function checkedRow(store: Store, draft: Omit<NewFact, "subject">): Omit<NewRow, "subject"> {
  return {
    fact: checkedText("fact", draft.fact),
    source: checkedText("source", draft.source),
    id: draft.id === undefined ? undefined : checkedText("id", draft.id),
    expires_at: expiryOf(store, draft),
    columns: Object.fromEntries(
      Object.entries(draft.columns ?? {}).map(([name, value]) => {
        const column = extraColumn(store, name);
        if (typeof value === "string")
          refuseCredential(`column ${column}`, findCredentials(value)[0] ?? findLabelled(column, value));
        return [column, bindable(value)];
      }),
    ),
  };
}

function extraColumn(store: Store, name: string): string {
  const known = store.extraColumns();
  const column = known.find((each) => each.toLowerCase() === name.toLowerCase());
  if (column !== undefined) return column;
  throw usageError(
    `store "${store.name}" has no extra column "${name}".`,
    known.length > 0 ? `Use one of: ${known.join(", ")}` : "Add it to the table memory first, or leave it out.",
  );
}

/** The driver binds every number as a float, which a text column would keep as "7.0". */
function bindable(value: unknown): unknown {
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

export function isUntrusted(store: Store, source: string): boolean {
  return store.value("SELECT {untrusted :source}", { source }) === 1;
}

/**
 * The live or held facts that say the same. One that is held only for its source doesn't count against a trusted
 * writer: a planted copy would otherwise keep the user from ever saying it.
 */
export function twinsOf(store: Store, row: NewRow): string[] {
  const twins = ofSameOwner(store, findDuplicates(store, row.subject, row.fact), row.columns);
  if (twins.length === 0 || isUntrusted(store, row.source)) return twins;
  return twins.filter((id) => requireFact(store, id).state === "live" || holdsOn(store, id).length > 0);
}

/** The extra columns that say whose a fact is. */
export function ownerColumns(store: Store): string[] {
  const extra = store.extraColumns();
  if (extra.length === 0) return [];
  return store.column<string>(sqlBlock("facts.sql", "owner_columns")).filter((name) => extra.includes(name));
}

/** Two users may say the same, and an agent that selects by `user_id` must find it for each. */
function ofSameOwner(store: Store, ids: string[], columns: NewRow["columns"]): string[] {
  const names = ids.length > 0 ? ownerColumns(store).filter((name) => Object.hasOwn(columns, name)) : [];
  if (names.length === 0) return ids;
  const same = `SELECT 1 FROM memory WHERE id = ? AND ${names.map((name) => `${quoteName(name)} IS ?`).join(" AND ")}`;
  return ids.filter((id) => store.value(same, id, ...names.map((name) => columns[name])));
}

/**
 * A fact said again takes the writer's expiry only if it has none: one that it has must not be put off by an agent that
 * saves what it recalls. Returns its id.
 */
export function repeatRow(store: Store, id: string, { expires_at, source }: NewRow): string {
  if (expires_at && !isUntrusted(store, source)) {
    const { state, expires_at: present } = requireFact(store, id);
    if (state === "live" && present === null)
      store.prepare("UPDATE memory SET expires_at = ? WHERE id = ?").run(expires_at, id);
  }
  return id;
}

/** Returns the new fact's id. Call it inside `store.write`. */
export function insertRow(store: Store, { id, subject, fact, source, expires_at, columns }: NewRow): string {
  refuseCredential("the fact", findLabelled(subject, fact));
  if (id !== undefined && hasFact(store, id)) {
    throw new MemtendError(
      `store "${store.name}" has a fact "${id}" already.`,
      `Choose another id, or see that one: ${commandFor(store, "history", id)}`,
    );
  }
  const now = stamp();
  const values = {
    ...columns,
    id: id ?? newId(store),
    subject,
    fact,
    source,
    created_at: now,
    confirmed_at: now,
    expires_at: expires_at === undefined ? expiryByRule(store, subject) : expires_at,
  };
  const names = Object.keys(values);
  // OR ABORT, since a table's own ON CONFLICT REPLACE would delete the row in the way.
  const written = store.value<string>(
    `INSERT OR ABORT INTO memory (${names.map(quoteName)}) VALUES (${names.map(() => "?")}) RETURNING CAST(id AS TEXT)`,
    ...Object.values(values),
  );
  if (written !== undefined) return written;
  throw new MemtendError(
    `a trigger of store "${store.name}" dropped the fact.`,
    "Check your triggers on the table memory.",
  );
}

export function hasIntegerIds(store: Store): boolean {
  return (
    store.value(
      "SELECT type LIKE '%INT%' FROM pragma_table_info('memory', 'main') WHERE name = 'id' COLLATE NOCASE",
    ) === 1
  );
}

function newId(store: Store): string | bigint {
  // SQLite would give out the id of a fact in the trash again, and the new fact would inherit its holds and links.
  if (hasIntegerIds(store)) return BigInt(store.value<string>(sqlBlock("facts.sql", "next_integer_id")) ?? 1);
  for (;;) {
    const id = store.value<string>("SELECT 'm' || lower(hex(randomblob(5)))") as string;
    if (!hasFact(store, id)) return id;
  }
}

function expiryByRule(store: Store, subject: string): string | null {
  const rule = Object.entries(store.config.ttl).find(([name]) => name.toLowerCase() === subject.toLowerCase());
  return rule ? stamp(Date.now() + rule[1]) : null;
}

/** Ask before the write: after it, the index would have to take in a change that it must then drop again. */
export function neighboursOf(store: Store, row: NewRow): string[] {
  // The fact itself may be among them, and so may the one that it replaces.
  return findBySubject(store, row.subject, RELATED + 2);
}

export function describeWritten(store: Store, id: string, duplicate: boolean, neighbours: string[]): Written {
  const fact = requireFact(store, id);
  const others = neighbours.filter((other) => other !== id).flatMap((other) => findFact(store, other) ?? []);
  return {
    ...fact,
    duplicate,
    related: others
      .filter(({ state }) => state === "live")
      .slice(0, RELATED)
      .map(({ state: _, ...other }) => other),
    temporary: fact.expires_at === null ? soundsTemporary(fact.fact) : undefined,
  };
}
