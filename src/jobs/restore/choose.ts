import { basename } from "node:path";
import { backupsOf, factsFile, listBackups } from "../../backups/catalog.js";
import { findBackups, type Named } from "../../backups/find.js";
import type { Backup } from "../../backups/manifest.js";
import { withCopy } from "../../backups/sqlite.js";
import { damageTest } from "../../backups/verify.js";
import { MemtendError } from "../../base/errors.js";
import type { Config, StoreConfig } from "../../config/schema.js";
import { counted } from "../../text/figures.js";

export interface Choice {
  backup: Backup;
  /** The store's name in it. */
  name: string;
  atHand: Backup[];
  notes: string[];
}

/**
 * The backup that `which` names. Where it names several, or there is none, that is the newest ordinary one from before
 * any drop in rows that still stands; with `fact`, the newest that has that fact.
 */
export function chooseBackup(config: Config, entry: StoreConfig, which?: string, fact?: string): Choice {
  const own = listBackups(config);
  const named: Named =
    which === undefined ? { matching: own, exact: false, neighbours: [] } : findBackups(config, which);
  const atHand = [...own, ...named.neighbours];
  const name = nameIn(config, entry, named.matching, which !== undefined);
  const holding = backupsOf(config, name, named.matching);
  const refuse = (cause: string, next: string) =>
    new MemtendError(`cannot restore store "${entry.name}": ${cause}.`, next);
  const [newest] = holding;
  if (!newest) {
    const stores = Object.keys(named.matching[0]?.manifest.stores ?? {}).join(", ");
    throw which === undefined
      ? refuse(`${config.backup.dir} has no backup of it`, "If its backups lie elsewhere: memtend restore FOLDER")
      : refuse(`it is not in ${which}, which holds ${stores}`, "Choose another: memtend backups");
  }
  const kind = newest.manifest.stores[name]?.kind;
  if (kind !== entry.kind && kind !== "command") {
    throw refuse(`its backup is of kind ${kind}, not ${entry.kind}`, "To get the files: memtend restore --to DIR");
  }
  if (named.exact) return { backup: newest, name, atHand, notes: [] };

  const isDamaged = damageTest(config);
  const afterDrop = (backup: Backup) => Boolean(backup.manifest.stores[name]?.drops?.length);
  const sound = holding.filter((backup) => !isDamaged(backup));
  const ordinary = sound.filter(({ manifest }) => !manifest.label);
  const backup =
    fact === undefined
      ? (ordinary.find((each) => !afterDrop(each)) ?? (which === undefined ? undefined : ordinary[0]))
      : [...ordinary, ...sound].find((each) => hasFact(each, name, fact));
  if (!backup && fact !== undefined)
    throw refuse(`no backup has a fact ${fact}`, "Check the id. An erased fact is in none.");
  if (!backup) {
    const labelled = sound.find(({ manifest }) => manifest.label) ?? newest;
    throw refuse(
      "it has no ordinary backup that is sound and from before a drop in rows",
      `Name one, as in: memtend restore ${labelled.name}`,
    );
  }
  const newer = holding.slice(0, holding.indexOf(backup));
  const passed = (backups: Backup[], why: string) =>
    backups.length > 0 && fact === undefined ? [`Passing over ${counted(backups.length, "newer backup")} ${why}.`] : [];
  const notes = [
    ...passed(newer.filter(afterDrop), "from after a sudden drop in rows"),
    ...passed(newer.filter(isDamaged), "found damaged"),
  ];
  return { backup, name, atHand, notes };
}

/** A store given by `--db` is named for its file, and a new machine's config may call it anything. */
function nameIn(config: Config, entry: StoreConfig, backups: Backup[], named: boolean): string {
  if (!named || config.stores.length > 1) return entry.name;
  const stores = backups.flatMap(({ manifest }) => Object.entries(manifest.stores));
  if (stores.some(([name]) => name === entry.name)) return entry.name;
  const alike = stores.filter(([, { kind }]) => kind === entry.kind);
  const sameFile = alike.filter(([, { path = "" }]) => basename(path) === basename(entry.path ?? ""));
  const [name = entry.name, ...others] = new Set((sameFile.length > 0 ? sameFile : alike).map(([name]) => name));
  return others.length === 0 ? name : entry.name;
}

function hasFact(backup: Backup, store: string, id: string): boolean {
  const file = factsFile(backup, store);
  return (
    file !== undefined &&
    withCopy(file, (copy) => copy.prepare("SELECT 1 FROM memory WHERE id = ?").get(id)) !== undefined
  );
}
