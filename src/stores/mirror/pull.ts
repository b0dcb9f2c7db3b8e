import { quoteName } from "../../base/database.js";
import { MemtendError } from "../../base/errors.js";
import { sqlBlock } from "../../base/sql-files.js";
import { MINUTE, parseStamp, stamp } from "../../base/time.js";
import { whereToSet } from "../../config/load.js";
import { pastedCommand } from "../../config/pasted-command.js";
import { counted } from "../../text/figures.js";
import { formatVersion } from "../sqlite/objects.js";
import type { Act, Store } from "../sqlite/store.js";
import { type LastPull, lastPull, mirrorMeta, setMirrorMeta } from "./last-pull.js";
import { type Mirror, placeOf } from "./mirror.js";
import { recogniseSent, tellDropped } from "./settle.js";
import { Staging } from "./staging.js";

export interface PullOptions {
  acceptEmpty?: boolean | undefined;
  /** Who made the store change. Without it, the log reads as it does after plain SQL. */
  act?: Act;
  /** Called in the pull's transaction with the facts that the store no longer has, before they are deleted. */
  leaving?(store: Store, ids: string[]): void;
}

const block = (name: string) => sqlBlock("pull.sql", name).replace("VANISHED", () => sqlBlock("pull.sql", "vanished"));

/** Makes the mirror follow the store, in one transaction. Call it inside `exclusively`. */
export async function pull(mirror: Mirror, options: PullOptions = {}): Promise<void> {
  const { own, adapter } = mirror;
  const before = lastPull(own);
  const place = `${own.entry.kind} ${placeOf(own.entry)}`;
  const staging = new Staging(own, before?.place === place ? mirrorMeta(own, "cursor") : undefined);
  const cursor = await adapter.read(staging);
  const gone = staging.restKept ? 0 : own.prepare(block("find_gone")).run().changes;
  if (gone > 0 && gone === staging.size() && !options.acceptEmpty) refuseEmpty(mirror);

  addColumns(own, staging.extraColumns);

  const now: LastPull = { at: stamp(), place, problems: staging.problems(), hides: adapter.hides };
  // A listing says each time what it lacks; the journal has it once.
  for (const problem of now.problems) {
    if (mirror.store.dryRun || !before?.problems.includes(problem)) mirror.log("warning", `${own.name}: ${problem}`);
  }
  const differs = gone + staging.differing > 0 || own.value("SELECT 1 FROM mirror_change WHERE sent") !== undefined;
  const sameNews = before && JSON.stringify({ ...before, at: now.at }) === JSON.stringify(now);
  const stale = !mirror.store.dryRun && Math.abs(Date.now() - parseStamp(before?.at ?? now.at)) > MINUTE;
  if (!differs && sameNews && !stale && (cursor === staging.cursor || mirror.store.dryRun)) return;

  const dropped = mirror.following(() => {
    setMirrorMeta(own, "pull", JSON.stringify(now));
    setMirrorMeta(own, "cursor", cursor);
    if (!differs) return [];
    setMirrorMeta(own, "changed_at", now.at);
    const work = () => merge(mirror, staging, options);
    return options.act ? own.write(options.act, work) : work();
  });
  own.db.exec(block("staging"));
  tellDropped(mirror, dropped, "the store had changed there meanwhile");
}

function addColumns(own: Store, names: Set<string>): void {
  for (const name of names) {
    if (own.columns().some((each) => each.toLowerCase() === name.toLowerCase())) continue;
    own.db.exec(`ALTER TABLE memory ADD COLUMN ${quoteName(name)}`);
  }
}

function refuseEmpty({ own, abilities }: Mirror): void {
  const lost = own.value<number>(`SELECT count(*) FROM (${block("vanished")})`, abilities) ?? 0;
  if (lost === 0) return;
  const command = (...words: string[]) => pastedCommand(own.config, own.name, words);
  throw new MemtendError(
    `store "${own.name}" is suddenly empty: it had ${counted(lost, "fact")}. memtend has changed nothing.`,
    `Check ${whereToSet(own.config, own.entry, own.entry.url ? "url" : "path")}. To bring the facts back: ${command("restore")}\n` +
      `If it is meant to be empty: ${command("apply", "--accept-empty")}`,
  );
}

/** Returns the ids of the facts whose waiting changes the store has overtaken. */
function merge(mirror: Mirror, staging: Staging, options: PullOptions): string[] {
  const { own, abilities } = mirror;
  const run = (name: string) => own.prepare(block(name)).run(abilities);
  recogniseSent(mirror);
  run("name_new");
  const overtaken = own.column<string>(block("overtaken"), abilities);

  options.leaving?.(own, own.column<string>(block("vanished"), abilities));
  own.prepare(`DELETE FROM memory WHERE id IN (${block("vanished")})`).run(abilities);
  own.prepare(block("forget_changes")).run();
  const moved = own.prepare<{ id: string; source: string }>("SELECT id, source FROM temp.pulled WHERE moved").all();
  if (formatVersion(own) > 0) for (const { id, source } of moved) mirror.quietly(id, { source });
  // The store may have a cycle, and rows that are updated one by one may pass through one.
  const guarded = formatVersion(own) > 0;
  if (guarded) own.setMeta("merging", 1);
  run("update");
  own.prepare(block("insert")).run({ now: lastPull(own)?.at });
  if (guarded) own.prepare("DELETE FROM memtend_meta WHERE key = 'merging'").run();

  for (const name of staging.extraColumns) {
    const column = quoteName(name);
    own.db.prepare(block("extra_column").replaceAll("COLUMN", () => column)).run(name);
  }
  own.db.exec(block("record"));
  return overtaken;
}
