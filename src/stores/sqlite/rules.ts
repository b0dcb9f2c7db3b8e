import { quoteText } from "../../base/database.js";
import { sqlBlock } from "../../base/sql-files.js";

/** Replaces each `{rule argument}` in a statement with that rule from sql/rules.sql. */
export function expandRules(sql: string, untrusted: readonly string[]): string {
  return sql.replace(/\{(\w+) ([\w.:"]+)\}/g, (_, rule: string, argument: string) => {
    if (rule === "untrusted") return `(${matchesAny(argument, untrusted)})`;
    const body = sqlBlock("rules.sql", rule).replaceAll("$", () => argument);
    return `(${expandRules(body, untrusted)})`;
  });
}

/** A GLOB for a pattern in which only `*` is special. LIKE would follow the agent's `case_sensitive_like`. */
export function caselessGlob(pattern: string): string {
  return [...pattern]
    .map((char) => {
      const cases = new Set([char.toLowerCase(), char.toUpperCase(), char].filter((form) => [...form].length === 1));
      return cases.size > 1 || "[?".includes(char) ? `[${[...cases].join("")}]` : char;
    })
    .join("");
}

function matchesAny(column: string, patterns: readonly string[]): string {
  if (patterns.length === 0) return "0";
  const globs = (text: string) => patterns.map((each) => `${text} GLOB ${quoteText(caselessGlob(each))}`).join(" OR ");
  // Only a source that starts with a space, or is a BLOB or NULL, pays for being cleaned up.
  const cleaned = `SELECT ltrim(coalesce(CAST(${column} AS TEXT), ''), char(32, 9, 10, 13, 160, 8203, 65279)) AS s`;
  return `CASE WHEN ${column} BETWEEN '!' AND '~' THEN ${globs(column)}\n  ELSE (SELECT ${globs("s")} FROM (${cleaned})) END`;
}
