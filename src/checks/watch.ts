import { existsSync } from "node:fs";
import { messageOf, usageError } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { type State, withState } from "../state/state.js";
import { addWatchKeys, watchKeys } from "../state/watch-keys.js";
import type { Store } from "../stores/sqlite/store.js";
import { hasCredential } from "../text/credentials.js";
import { figure } from "../text/figures.js";
import { type Definition, hashOf, newKey, placeOf, sealOf, wholeFile } from "./definition.js";
import { blankEvidence, type Evidence, KeptTexts, saveEvidence } from "./evidence.js";
import { opening } from "./excerpts.js";
import { parseJsonPath } from "./json-path.js";
import { judge } from "./judge.js";
import { MAX_OPTION_LENGTH } from "./limits.js";
import { compilePattern } from "./pattern.js";
import { type Look, Reader, Seen } from "./reader.js";
import type { Roots } from "./roots.js";

export interface WatchOptions {
  /** A file under `[check] roots`. A relative path starts at the working folder, or else at a root. */
  file?: string | undefined;
  /** The NAME of a `[probe.NAME]` section. */
  probe?: string | undefined;
  /** Only the value at this path, such as `engines.node`. */
  jsonPath?: string | undefined;
  /** Only what this regular expression, or its first group, matches. */
  pattern?: string | undefined;
  /** The text that the evidence must show. Without it, any change puts the fact up for review. */
  expect?: string | undefined;
}

/** A watch that has been validated and tried. */
export interface PreparedWatch {
  definition: Definition;
  /** It follows from a `file:` source, so nobody set it and it confirms nothing. */
  implied: boolean;
  look: Look;
  /** For the person who set it, if the evidence can't be read or lacks the expected text. */
  warning?: string | undefined;
}

/** Validates a watch and takes the first look, which must not happen inside a transaction. */
export async function prepareWatch(
  config: Config,
  options: WatchOptions & { source?: string | undefined },
  reader?: Reader,
): Promise<PreparedWatch | undefined> {
  const { file, probe, jsonPath, pattern, expect, source = "" } = options;
  const implied = (file ?? probe ?? jsonPath ?? pattern ?? expect) === undefined;
  if (implied && !(config.check.roots && /file:/i.test(source))) return undefined;
  reader ??= new Reader(config);
  const sourceFile = implied ? reader.roots.fileOfSource(source) : undefined;
  if (implied && sourceFile === undefined) return undefined;
  const definition = sourceFile === undefined ? define(config, options, reader.roots) : wholeFile(sourceFile);
  const look = (await reader.read(definition))(definition);
  return { definition, implied, look, warning: implied ? undefined : warningOf(definition, look) };
}

function warningOf(watch: Definition, look: Look): string | undefined {
  if (!(look instanceof Seen)) {
    return `${placeOf(watch)} cannot be read now: ${look.cause}${look.complaint ? `: ${look.complaint}` : ""}.`;
  }
  const shows = look.masked ? `shows "${opening(look.masked)}"` : "shows nothing";
  if (watch.expect === null)
    return look.masked ? undefined : `${placeOf(watch)} ${shows}, and confirms no fact while it does.`;
  return look.shows(watch.expect)
    ? undefined
    : `${placeOf(watch)} ${shows}, not "${watch.expect}": the next check will hold this fact.`;
}

function define(config: Config, { file, probe, jsonPath, pattern, expect }: WatchOptions, roots: Roots): Definition {
  const inConfig = config.file ?? "a config file";
  for (const [name, text] of Object.entries({ file, probe, "json-path": jsonPath, pattern, expect })) {
    if (text === undefined) continue;
    if (typeof text !== "string" || text.trim() === "" || text.includes("\0") || text.length > MAX_OPTION_LENGTH) {
      throw usageError(
        `--${name} must be given once, as text of 1 to ${figure(MAX_OPTION_LENGTH)} characters.`,
        "See: memtend watch --help",
      );
    }
    if (name === "expect" && hasCredential(text)) {
      throw usageError(
        "--expect holds what looks like a credential, and a watch is kept in the store.",
        "Leave --expect out: any change then puts the fact up for review.",
      );
    }
  }
  if ((file === undefined) === (probe === undefined)) {
    throw usageError("a watch needs one piece of evidence.", "Give either --file PATH or --probe NAME.");
  }
  if (probe !== undefined && !Object.hasOwn(config.probe, probe)) {
    const known = Object.keys(config.probe).join(", ");
    throw usageError(
      `there is no probe "${probe}".`,
      `Add a section [probe.NAME] with a \`command\` or \`url\` to ${inConfig}${known && `, or use one of: ${known}`}.`,
    );
  }
  if (jsonPath !== undefined && !parseJsonPath(jsonPath)) {
    throw usageError(
      `"${jsonPath}" is not a JSON path.`,
      `Write it as in engines.node, servers[0].host or exports["./x.js"].`,
    );
  }
  try {
    if (pattern !== undefined) compilePattern(pattern);
  } catch (error) {
    throw usageError(
      `--pattern cannot be used: ${messageOf(error)}.`,
      "Give a JavaScript regular expression, without slashes around it.",
    );
  }
  return {
    file: file === undefined ? null : locate(file, roots, inConfig),
    probe: probe ?? null,
    json_path: jsonPath ?? null,
    pattern: pattern ?? null,
    expect: expect ?? null,
  };
}

function locate(typed: string, roots: Roots, inConfig: string): string {
  const candidates = roots.candidates(typed, process.cwd());
  const file =
    candidates.find(existsSync) ?? candidates.find((path) => !roots.refusal(path)) ?? (candidates[0] as string);
  const refusal = roots.refusal(file);
  if (!refusal) return file;
  throw usageError(
    `cannot watch ${file}: ${refusal}.`,
    `Checks read only your own files, in the folders that \`roots\` under [check] lists in ${inConfig}.`,
  );
}

/** What tells one implied watch of a fact from the next: a new source or new text starts afresh. */
export function impliedWatchKey(source: string, fact: string | null): string {
  return hashOf(JSON.stringify([source, fact]));
}

/** Ties each fact, with the text that it has now, to its evidence. Call it inside the store's transaction. */
export function setWatches(store: Store, watches: Iterable<[id: string, PreparedWatch]>, actor: string): void {
  if (store.dryRun) return;
  const texts = new KeptTexts(store.config);
  const stored = store.prepare<{ id: string; fact: string | null; source: string }>(
    "SELECT CAST(id AS TEXT) AS id, CAST(fact AS TEXT) AS fact, CAST(source AS TEXT) AS source FROM memory WHERE id = ?",
  );
  const set = (state: State, id: string, { definition, implied, look }: PreparedWatch): Evidence[] => {
    const fact = stored.get(id);
    if (!fact) return [];
    let watch: string;
    if (implied) watch = impliedWatchKey(fact.source, fact.fact);
    else {
      if (watchKeys(state).length === 0) addWatchKeys(state, [newKey()]);
      watch = sealOf(watchKeys(state)[0] as string, fact.id, fact.fact, definition);
      store
        .prepare(
          `REPLACE INTO memtend_watch (id, file, probe, json_path, pattern, expect, set_by, seal)
           VALUES (:id, :file, :probe, :json_path, :pattern, :expect, :actor, :watch)`,
        )
        .run({ ...definition, id: fact.id, actor, watch });
    }
    const blank = blankEvidence(fact.id, watch, placeOf(definition), definition.expect);
    // Only a check has findings; this look just gives it something to compare with.
    const { verdict, row } = judge(blank, definition.expect, look, texts);
    return [verdict === "agrees" || verdict === "noted" ? row : blank];
  };
  withState(store.config, (state) =>
    state
      .transaction(() => {
        saveEvidence(
          state,
          store.name,
          [...watches].flatMap(([id, watch]) => set(state, id, watch)),
        );
        texts.save(state);
      })
      .immediate(),
  );
}
