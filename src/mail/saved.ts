import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../config/schema.js";
import { recordDigest } from "../state/digests.js";
import { stateFolder, withState } from "../state/state.js";
import { renderHtml } from "./html.js";
import type { Letter } from "./letter.js";
import { renderText } from "./text.js";

export const PARTIAL = ".partial";

export function factsOf(letter: Letter): string[][] {
  return letter.sections.flatMap(({ rows }) => rows.map((row) => row.facts));
}

/** Saves a digest as text and as HTML. Returns the text's path. */
export function saveLetter(config: Config, letter: Letter): string {
  const folder = stateFolder(config, "digests");
  const name = new Date().toISOString().replaceAll(":", "");
  // The record comes first, so that erase knows every file that exists.
  for (const old of withState(config, (state) => recordDigest(state, name, factsOf(letter)))) {
    for (const extension of [".txt", ".html"]) rmSync(join(folder, old + extension), { force: true });
  }
  writeWhole(join(folder, `${name}.html`), renderHtml(letter));
  writeWhole(join(folder, `${name}.txt`), renderText(letter));
  return join(folder, `${name}.txt`);
}

/** Under the digest's lock. The one temporary name means that a killed run's leftover is overwritten by the next. */
export function writeWhole(file: string, content: string): void {
  const partial = join(dirname(file), PARTIAL);
  writeFileSync(partial, content, { mode: 0o600, flush: true });
  renameSync(partial, file);
}
