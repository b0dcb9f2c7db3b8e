import { explain } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { chooseStores } from "../config/load.js";
import { aimed } from "../config/pasted-command.js";
import type { Config, StoreConfig } from "../config/schema.js";
import { checkMail } from "../mail/send.js";
import { standing } from "../stores/mirror/standing.js";
import { withStore } from "../stores/open.js";
import type { Store } from "../stores/sqlite/store.js";
import { unitFindings } from "../systemd/findings.js";
import { installationOf } from "../systemd/installation.js";
import { examineDatabase } from "./database.js";
import { examineFacts } from "./facts.js";
import { examineOwnFiles, examineStoreFiles } from "./files.js";
import { type Finding, type Fixable, note, ok, orElse, problem } from "./finding.js";

export interface DoctorOptions {
  store?: string | undefined;
  /** Make the repairs that need no decision. Without it, nothing changes. */
  fix?: boolean | undefined;
  log?: Log | undefined;
}

/** One check's result, for a store or, with none, for the installation. */
export type Diagnosis = Finding & { store: string | null };

export async function doctor(config: Config, options: DoctorOptions = {}): Promise<Diagnosis[]> {
  const diagnoses: Diagnosis[] = [];
  const examine = async (store: string | null, check: string, look: () => Fixable[] | Promise<Fixable[]>) => {
    try {
      for (const found of await look()) diagnoses.push({ store, ...(await settle(found, options.fix)) });
    } catch (error) {
      diagnoses.push({ store, ...failure(check, error) });
    }
  };
  const examineStore = (entry: StoreConfig) =>
    withStore(
      config,
      entry,
      { doing: "examine", dryRun: !options.fix, audit: true, log: options.log },
      async (store) => {
        if (entry.kind === "sqlite") await examine(entry.name, "database", () => examineDatabase(store));
        else await examine(entry.name, "store", () => examineMirror(store));
        await examine(entry.name, "facts", () => examineFacts(store));
      },
    );

  for (const entry of chooseStores(config, options.store)) {
    let opens = false;
    await examine(entry.name, "store", async () => {
      await examineStore(entry);
      opens = true;
      return [];
    });
    await examine(entry.name, "files", () => examineStoreFiles(entry));
    if (opens && (entry.kind === "postgres" || entry.pgvector))
      await examine(entry.name, "pg_dump", () => examineDumps(entry));
  }
  await examine(null, "files", () => examineOwnFiles(config));
  await examine(null, "units", () => examineUnits(config));
  await examine(null, "mail", async () => [ok("mail", await checkMail(config))]);
  return diagnoses.map((each) => (each.next ? { ...each, next: aimed(config, each.next) } : each));
}

async function settle({ fix, ...finding }: Fixable, wanted = false): Promise<Finding> {
  if (!wanted || !fix) return finding;
  try {
    await fix();
    return { check: finding.check, level: "fixed", text: finding.text };
  } catch (error) {
    return { ...finding, text: `${finding.text} ${explain(error, "repair it").message}` };
  }
}

function failure(check: string, error: unknown): Finding {
  const { message, next } = explain(error, `examine the ${check}`);
  return problem(check, message, next);
}

function examineMirror(store: Store): Finding[] {
  const { faults = [], notes = [] } = standing(store) ?? {};
  const findings = [...faults, ...notes].map(
    (text): Finding => ({
      check: "store",
      level: faults.includes(text) ? "problem" : "note",
      text: text.replace(`Store "${store.name}": `, ""),
    }),
  );
  return orElse(findings, "store", "It can be read.");
}

/** A missing or old pg_dump would otherwise first show in the night's backup. */
async function examineDumps(entry: StoreConfig): Promise<Finding[]> {
  const { tryDump } = await import("../stores/postgres/dump.js");
  await tryDump(entry);
  return [ok("pg_dump", "It works with this server.")];
}

async function examineUnits(config: Config): Promise<Finding[]> {
  if (!installationOf(config.file)) {
    return [
      note("units", "No systemd units run this config.", "Run install.sh, or have another scheduler call: memtend run"),
    ];
  }
  const findings = (await unitFindings(config)).map((each) => problem("units", each.problem, each.next));
  return orElse(findings, "units", "They match the config.");
}
