import { statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { explain } from "../base/errors.js";
import { placeRisk } from "../health/files.js";
import type { Finding } from "../stores/adapter.js";
import { withAdapter } from "../stores/kinds.js";
import { mirrorOf } from "../stores/mirror/mirror.js";
import { standing } from "../stores/mirror/standing.js";
import { findAccount } from "../systemd/account.js";
import { figure } from "../text/figures.js";
import { type Audit, auditFacts } from "./audit.js";
import { type FoundStore, readFound, sectionName, sectionOf, withConfigFor } from "./found.js";
import { residueOf } from "./residue.js";
import { sqliteFiles } from "./sqlite-file.js";

/** A store that was found, and what reading it showed. */
export interface Survey extends FoundStore {
  path: string;
  owner: { uid: number; name: string };
  /** Every file that belongs to it. */
  files: string[];
  bytes: number;
  /** Null if it can't be read; a risk then says why. */
  facts: number | null;
  risks: Finding[];
  /** Null if it can't be read, or has more facts than were to be audited. */
  audit: Audit | null;
  /** Its section for the config file. */
  config: string;
}

export async function survey(found: FoundStore, auditUpTo = Number.POSITIVE_INFINITY): Promise<Survey> {
  const { kind, keys } = found;
  const { uid } = statSync(keys.path);
  const result: Survey = {
    ...found,
    name: sectionName(found.name),
    path: keys.path,
    owner: { uid, name: findAccount(uid)?.name ?? String(uid) },
    files: [keys.path],
    bytes: 0,
    facts: null,
    risks: [...(found.risks ?? [])],
    audit: null,
    config: "",
  };
  try {
    result.config = sectionOf(found);
    result.files =
      kind === "sqlite"
        ? sqliteFiles(keys.path)
        : await withConfigFor(found, (config, entry) => withAdapter(config, entry, (adapter) => adapter.files()));
    result.bytes = result.files.reduce((sum, file) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
    if (result.risks.some(({ topic }) => topic === "lost")) return result;
    result.risks.unshift(...placeRisks(keys.path, result.files));
    await readFound(found, async (store) => {
      result.facts = store.value<number>("SELECT count(*) FROM memory") ?? 0;
      result.risks.push(...(standing(store)?.problems ?? []).map((text) => ({ topic: "unreadable-part", text })));
      if (result.facts > auditUpTo) return;
      result.audit = auditFacts(store);
      result.audit.findings.push(
        ...(kind === "sqlite" ? residueOf(store.db) : ((await mirrorOf(store).adapter.audit?.()) ?? [])),
      );
    });
    // Notes are written to be shared, unless one holds a credential.
    const shared = kind === "notes" && !result.audit?.findings.some(({ topic }) => topic === "credentials");
    result.risks.push(...exposure(result.files, shared));
  } catch (error) {
    result.risks.push({ topic: "unreadable", text: explain(error, `read ${keys.path}`).message.replace(/^c/, "C") });
  }
  return result;
}

function placeRisks(path: string, files: string[]): Finding[] {
  const outside = files.filter((file) => relative(path, file).startsWith("..") && !file.startsWith(`${path}-`));
  const fleeting = [path, ...outside].map(placeRisk).find(Boolean);
  return fleeting ? [{ topic: "temporary", text: fleeting.text }] : [];
}

function exposure(files: string[], shared: boolean): Finding[] {
  const open = (bit: number) => files.filter((file) => isOpenToAll(file, bit)).length;
  const [topic, verb, count] = open(0o002)
    ? ["world-writable", "write to", open(0o002)]
    : ["world-readable", "read", shared ? 0 : open(0o004)];
  const what = count < files.length ? `${figure(count)} of its files` : "it";
  return count > 0 ? [{ topic, count, text: `Any user of this machine can ${verb} ${what}.` }] : [];
}

function isOpenToAll(path: string, bit: number): boolean {
  const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
  return (mode & bit) !== 0 && (path === dirname(path) || isOpenToAll(dirname(path), 0o001));
}
