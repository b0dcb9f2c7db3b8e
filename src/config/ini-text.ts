import { parse } from "ini";
import { usageError } from "../base/errors.js";

/** Keys whose value is for a shell, where `;` and `#` have meanings of their own. */
const shellKeys = new Set(["command", "snapshot", "after"]);

/**
 * Reads INI text with every value as typed. `ini` would cut a value at `#` or `;`, turn `true` and `null` into
 * non-strings, and let a repeated key win silently, so each line is checked and quoted before it gets there.
 */
export function parseIni(text: string, file: string): Record<string, unknown> {
  const seen = new Set<string>();
  let section = "";
  const lines = text.split(/\r\n?|\n/).map((typed, index) => {
    const fault = (cause: string, next: string) => usageError(`${file}, line ${index + 1}: ${cause}.`, next);
    const line = typed.trim();
    if (line === "" || /^[;#]/.test(line)) return "";

    const header = /^\[([^\].]+)(?:\.([^\]]*))?\]\s*(?:[;#].*)?$/.exec(line);
    if (header) {
      section = [header[1]?.trim().toLowerCase(), header[2]?.trim()].filter(Boolean).join(".");
      return `[${section}]`;
    }

    const equals = line.indexOf("=");
    if (equals < 1)
      throw fault(
        "this is neither `key = value` nor `[section]`",
        "Correct the line, or start it with ; to make it a comment.",
      );
    const key = line.slice(0, equals).trim().toLowerCase();
    const value = line.slice(equals + 1).trim();
    if (seen.has(`${section} ${key}`)) throw fault(`\`${key}\` is set twice`, "Keep one of the two lines.");
    seen.add(`${section} ${key}`);

    const quoted = /^(?:"([^"]*)"|'([^']*)')$/.exec(value);
    if (!quoted && !shellKeys.has(key) && /(^|\s)[;#]/.test(value)) {
      throw fault(
        `the ; or # in \`${key}\` could start a comment or be part of the value`,
        "Put a comment on a line of its own, or the whole value in double quotes.",
      );
    }
    if (value === "") return "";
    return `${JSON.stringify(key)}=${JSON.stringify(`=${quoted?.[1] ?? quoted?.[2] ?? value}`)}`;
  });
  return unguard(parse(lines.join("\n")));
}

/** Takes off the `=` that kept each value a string. */
function unguard(section: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(section).map(([key, value]) => [
      key,
      typeof value === "string" ? value.slice(1) : unguard(value as Record<string, unknown>),
    ]),
  );
}

/** A `key = value` line that {@link parseIni} reads back as given. */
export function iniLine(key: string, value: string): string {
  const ambiguous = /^["'\s]|\s$/.test(value) || (!shellKeys.has(key) && /(^|\s)[;#]/.test(value));
  const quote = ambiguous ? ['"', "'"].find((mark) => !value.includes(mark)) : "";
  if (quote === undefined || /[\r\n]/.test(value)) {
    throw usageError(
      `the value of \`${key}\` cannot be written to a config file.`,
      "Use one without line breaks and quotes.",
    );
  }
  return `${key} = ${quote}${value}${quote}`;
}
