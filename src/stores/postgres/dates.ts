import { openDatabase } from "../../base/database.js";
import { expandRules } from "../sqlite/rules.js";

/** Spells a date for PostgreSQL as the rules read it. Undefined for an expiry that they can't read. */
export type Speller = (column: string, date: string | null) => string | null | undefined;

const PLAIN = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$/;

/** PostgreSQL reads dates in its own way: it would end `2030-01-01` a day early, and take `01/02/2030` at a guess. */
export function dateSpeller(): Speller {
  const spelt = (rule: string) => `strftime('%Y-%m-%d %H:%M:%f', {${rule} :date})`;
  const statement = openDatabase(":memory:").prepare<[{ date: string }], Record<string, string | null>>(
    expandRules(
      `SELECT ${spelt("instant")} AS instant, ${spelt("expiry")} AS expiry, {unreadable :date} AS unreadable`,
      [],
    ),
  );
  return (column, date) => {
    if (date === null) return null;
    const { instant, expiry, unreadable } = statement.get({ date }) ?? {};
    // SQLite would round it to milliseconds.
    if (instant && PLAIN.test(date)) return date;
    if (column === "expires_at") return unreadable ? undefined : (expiry?.replace(/\.000$/, "") ?? null);
    // The rules take the epoch for "unknown", where today's date would pass for a confirmation.
    return instant?.replace(/\.000$/, "") ?? "1970-01-01 00:00:00";
  };
}
