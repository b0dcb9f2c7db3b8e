import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { explain, usageError } from "../../base/errors.js";

export type Settings = Record<string, unknown>;

export function isObject(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export interface Edit {
  file: string;
  /** Undefined if the file says it all already. */
  text: string | undefined;
}

/**
 * A client's JSON file as `change` leaves it, with its indentation and line ends. `change` returns the key that it
 * could not merge into, if there is one.
 */
export function planEdit(file: string, change: (settings: Settings) => string | undefined): Edit {
  const refuse = (cause: string) =>
    usageError(
      `nothing was written: ${file} ${cause}.`,
      "Correct the file, or leave out --write and add the set-up by hand.",
    );
  let text: string;
  let settings: unknown;
  try {
    text = existsSync(file) ? new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)) : "";
    settings = JSON.parse(text.trim() || "{}");
  } catch (error) {
    if (error instanceof TypeError) throw refuse("is not saved as UTF-8");
    // The parser's message would quote the file, which holds tokens.
    throw error instanceof SyntaxError
      ? refuse("is not plain JSON; look for a comment or a stray comma")
      : explain(error, `read ${file}`);
  }
  if (!isObject(settings)) throw refuse("is not a JSON object");
  const before = JSON.stringify(settings);
  const misshapen = change(settings);
  if (misshapen) throw refuse(`has something unexpected under "${misshapen}"`);
  if (JSON.stringify(settings) === before) return { file, text: undefined };
  const merged = `${JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
  return { file, text: text.includes("\r\n") ? merged.replaceAll("\n", "\r\n") : merged };
}

/** Keeps the file's owner and mode, and writes through a symlink. */
export async function applyEdit({ file, text }: Edit): Promise<void> {
  if (text === undefined) return;
  const { default: writeFileAtomic } = await import("write-file-atomic");
  try {
    mkdirSync(dirname(file), { recursive: true });
    await writeFileAtomic(file, text);
  } catch (error) {
    throw explain(error, `write ${file}`);
  }
}
