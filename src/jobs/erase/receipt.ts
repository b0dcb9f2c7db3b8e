import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { lastOutcome } from "../../backups/health.js";
import { Exit, type ExitCode } from "../../base/errors.js";
import type { Config } from "../../config/schema.js";
import { needleTest, SHORTEST_TEXT } from "../../text/needles.js";
import type { Done } from "./carry-out.js";
import { holdersIn } from "./holders.js";
import { type Place, place } from "./place.js";
import { filesIn, type Hit, searchFiles } from "./search.js";
import { needlesOf, type Sought } from "./work.js";

export interface PlaceResult {
  place: string;
  /** "clean" held none of the rows; "unfinished" is for the nightly job; "remains" needs a person. */
  result: "erased" | "clean" | "unfinished" | "remains";
  detail?: string;
}

export interface Receipt {
  /** How many facts were erased. */
  erased: number;
  /** Whether nothing is left in any place that memtend can see. */
  complete: boolean;
  exitCode: ExitCode;
  /** How many files were searched, byte by byte; 0 if there was no text to search for. */
  searched: number;
  places: PlaceResult[];
  /** When mails carried the facts, in UTC. */
  mails: string[];
  /** The user's own tables that still hold the text, in the store or in a backup. */
  tables: string[];
  /** All that memtend can't clear, in sentences. */
  beyondReach: string[];
}

/** Searches the bytes of every file, and says what is left and why. */
export async function prove(config: Config, sought: Sought, done: Done, erased: number): Promise<Receipt> {
  const rest = place("other files in the state and backup folders", [], [config.state_dir, config.backup.dir]);
  const places = done.places.length > 0 ? [...done.places, rest] : [];
  const owners = new Map<string, Place>();
  for (const each of places) {
    const paths = each.paths.filter((path) => existsSync(path));
    for (const file of paths.flatMap((path) => (statSync(path).isDirectory() ? filesIn(path) : [path]))) {
      if (!owners.has(file)) owners.set(file, each);
    }
  }
  // The mirrors and indexes of stores that were not named are no part of this erase.
  const files = [...owners]
    .filter(([file, owner]) => owner !== rest || !ofAnotherStore(config, file))
    .map(([file]) => file);
  const searchable =
    sought.phrase !== undefined || sought.texts.some((text) => Buffer.byteLength(text) >= SHORTEST_TEXT);
  const hits = searchable ? await searchFiles(needlesOf(sought), files) : [];

  const holds = needleTest(needlesOf(sought));
  const tables = new Set<string>();
  const results = places.map((each): PlaceResult => {
    const own = hits.filter(({ file }) => owners.get(file) === each);
    const holders = each.databases
      .filter((file) => searchable && existsSync(file))
      .map((file) => holdersIn(file, holds, own.length > 0));
    const theirs = holders.flatMap((holder) => holder.tables);
    for (const table of theirs) tables.add(table);
    if (each.unfinished) return { place: each.name, result: "unfinished", detail: each.unfinished };
    const others = config.stores.filter(({ name }) => own.some(({ file }) => isOfStore(each, name, file)));
    const detail = whatRemains(
      own,
      theirs,
      holders.some(({ facts }) => facts),
    );
    const also = others.map(({ name }) => `; to erase it in store "${name}" too, use --store ${name}`).join("");
    if (detail) return { place: each.name, result: "remains", detail: detail + also };
    return { place: each.name, result: each.changed ? "erased" : "clean" };
  });

  const complete = results.every(({ result }) => result === "erased" || result === "clean");
  const offsite = config.backup.after !== undefined || lastOutcome(config, "offsite") !== undefined;
  return {
    erased,
    complete,
    exitCode: complete ? Exit.done : Exit.attention,
    searched: searchable ? files.length : 0,
    places: results,
    mails: done.mails,
    tables: [...tables],
    beyondReach: [
      ...(done.mails.length > 0 ? [`the mails sent at ${done.mails.map((at) => at.slice(0, 16)).join(", ")} UTC`] : []),
      ...[...tables].map((table) => `your own table "${table}", which still holds the text`),
      ...new Set(done.beyondReach),
      offsite ? "the off-site copies that `after` has made" : "any off-site copy, export or disk snapshot of your own",
    ],
  };
}

function ofAnotherStore(config: Config, file: string): boolean {
  return ["mirrors", "index"].some((folder) =>
    config.stores.some(({ name }) => file.startsWith(join(config.state_dir, folder, `${name}.db`))),
  );
}

/** Whether a backup's file belongs to a store that was no part of this erase. */
function isOfStore({ stores, paths: [folder = ""] }: Place, name: string, file: string): boolean {
  return !stores.includes(name) && (file === join(folder, `${name}.db`) || file.startsWith(join(folder, name, "/")));
}

function whatRemains(hits: Hit[], tables: string[], facts: boolean): string | undefined {
  const causes = [
    ...(facts ? ["other facts hold the same text; to erase them too, use --matching"] : []),
    ...(tables.length > 0
      ? [`the text is in your own ${tables.map((table) => `table "${table}"`).join(" and ")}`]
      : []),
  ];
  const named = hits
    .slice(0, 5)
    .map(({ file, unreadable }) => (unreadable ? `${file} can't be read (${unreadable})` : `the text is in ${file}`));
  const more = hits.length > named.length ? [`and in ${hits.length - named.length} more files`] : [];
  return (causes.length > 0 ? causes : [...named, ...more]).join("; ") || undefined;
}
