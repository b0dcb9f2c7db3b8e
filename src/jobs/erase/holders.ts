import { openDatabase, quoteName } from "../../base/database.js";
import { codeOf } from "../../base/errors.js";
import { shown } from "../../text/shown.js";

export interface Holders {
  /** The user's own tables that hold the text. */
  tables: string[];
  /** Whether facts that were not erased hold it, in the table or in the trash. */
  facts: boolean;
}

/**
 * Which rows of a SQLite file hold the text. The user's tables are always read, since a value that spans pages may
 * escape a search of the bytes; the facts only `withFacts`.
 */
export function holdersIn(file: string, holds: (bytes: Buffer) => boolean, withFacts: boolean): Holders {
  const db = openDatabase(file, { readonly: true, fileMustExist: true });
  try {
    db.function("memtend_holds", { varargs: true }, (...values) =>
      Number(
        values.some((value) => (typeof value === "string" || Buffer.isBuffer(value)) && holds(Buffer.from(value))),
      ),
    );
    const holding = (table: string) => {
      const columns = db.prepare<[string], string>("SELECT name FROM pragma_table_info(?)").pluck().all(table);
      const tests = columns.map((column) => `memtend_holds(${quoteName(column)})`).join(" OR ");
      return db.prepare(`SELECT 1 FROM ${quoteName(table)} WHERE ${tests}`).get() !== undefined;
    };
    // A virtual table's rows lie in ordinary ones.
    const all = db
      .prepare<[], string>("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
      .pluck()
      .all();
    const ofFacts = (name: string) => /^(memory|memtend_trash(_value)?)$/i.test(name);
    return {
      tables: all
        .filter((name) => !ofFacts(name) && !/^(memtend|mirror|sqlite)_/.test(name) && holding(name))
        .map(shown),
      facts: withFacts && all.filter(ofFacts).some(holding),
    };
  } catch (error) {
    // The search of its bytes has the last word on a damaged file.
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error))) return { tables: [], facts: false };
    throw error;
  } finally {
    db.close();
  }
}
