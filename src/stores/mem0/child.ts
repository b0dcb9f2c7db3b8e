import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text as readText } from "node:stream/consumers";
import { codeOf, messageOf } from "../../base/errors.js";
import type { StoreConfig } from "../../config/schema.js";
import { packageFile } from "../../package-file.js";
import { shown } from "../../text/shown.js";
import type { Answer, Call } from "./changes.js";
import { withFile } from "./database.js";
import { historyTable } from "./history.js";
import type { Layout } from "./layout.js";
import { LOCKED, unlessLocked } from "./lock.js";
import { factOf, linksOf, updatedAt } from "./memory.js";
import { deletePoints, entitiesIn, findMemories, type Point, vectorOf } from "./points.js";

/** The parts of the agent's config that we use. The files are always those that we read, and no LLM is called. */
interface AgentConfig {
  embedder?: object;
  disableHistory?: boolean;
}

function agentConfig({ mem0_config }: StoreConfig): AgentConfig | undefined {
  return mem0_config ? (JSON.parse(new TextDecoder().decode(readFileSync(mem0_config))) ?? {}) : undefined;
}

/** A config that can't be read is reported by the first change that needs it. */
export function keepsNoHistory(entry: StoreConfig): boolean {
  try {
    return agentConfig(entry)?.disableHistory === true;
  } catch {
    return false;
  }
}

const waiting = (reason: string): Answer => ({ status: "waiting", reason });

/** Makes the calls through the agent's own mem0, so that vectors, history and entities change as it expects. */
export async function callInChild(entry: StoreConfig, layout: Layout, calls: Call<Point>[], timeout: number) {
  const all = (reason: string) => calls.map(() => waiting(reason));
  const set = (key: string) => `set \`${key}\` under [store.${entry.name}]`;
  const command = layout.qdrant
    ? entry.python && [entry.python, packageFile("python", "change_mem0.py")]
    : entry.node_project && [entry.node ?? process.execPath, packageFile("dist", "mem0-node.cjs"), entry.node_project];
  if (!command) return all(`changes go through the agent's mem0; ${set(layout.qdrant ? "python" : "node_project")}`);
  let agent: AgentConfig | undefined;
  try {
    agent = agentConfig(entry);
  } catch (error) {
    // A syntax error quotes the file, which may hold a key.
    return all(`cannot read ${entry.mem0_config}: ${codeOf(error) || "it must be JSON, saved as UTF-8"}`);
  }
  const history = historyTable(layout.history) ? layout.history : null;
  if (!history && !agent?.disableHistory) return all(`mem0's history must change too; ${set("history")}`);

  const known = knownVectors(layout, calls);
  const embeds = (call: Call) => call.type !== "delete" && !known.has(call.text);
  // Without the agent's config, mem0's default embedder would send the text to a service that the user never chose.
  const possible = calls.filter((call) => agent || !embeds(call));
  const job = {
    ...layout,
    history,
    dimension: withFile(layout.vectors, vectorOf)?.length,
    embedder: possible.some(embeds) ? (agent?.embedder ?? {}) : null,
    known: [...known],
    calls: possible.map((call) => {
      if (call.type === "add") return call;
      const { id, payload } = call.memory;
      return { ...call, memory: { id, text: factOf(payload), updated_at: updatedAt(payload) } };
    }),
  };
  const answers = possible.length > 0 ? await runChild(command, job, timeout) : [];
  if (layout.qdrant) await removeLeftovers(layout, possible, answers);
  return calls.map(
    (call) => answers[possible.indexOf(call)] ?? waiting(`new text needs mem0's embedder; ${set("mem0_config")}`),
  );
}

/** mem0 embeds again whatever it updates, entities included. Text that stays the same keeps its vector instead. */
function knownVectors(layout: Layout, calls: Call<Point>[]): Map<string, number[] | undefined> {
  const known = new Map<string, number[] | undefined>();
  const note = (file: string, points: Point[]) => {
    if (points.length === 0) return;
    withFile(file, (db) => {
      for (const point of points) known.set(factOf(point.payload) ?? "", vectorOf(db, point));
    });
  };
  const updated = calls.flatMap((call) => (call.type === "update" ? call.memory : []));
  note(layout.vectors, updated);
  const deleted = new Set(calls.flatMap((call) => (call.type === "delete" ? call.memory.id : [])));
  const shared = ({ payload }: Point) => {
    const links = linksOf(payload) ?? [];
    return links.length > 1 && links.some((id) => deleted.has(id));
  };
  for (const entities of entitiesIn(layout.entities)) note(layout.entities, entities.filter(shared));
  return known;
}

/** The job goes in on stdin. Answers come back on descriptor 3, a line each, since mem0 prints to the other two. */
async function runChild(
  [program = "", ...args]: string[],
  job: { calls: unknown[] },
  timeout: number,
): Promise<Answer[]> {
  const home = mkdtempSync(join(tmpdir(), "memtend-"));
  try {
    const child = spawn(program, args, {
      cwd: home,
      env: { ...process.env, MEM0_DIR: home, MEM0_TELEMETRY: "false" },
      stdio: ["pipe", "ignore", "ignore", "pipe"],
      timeout: Math.min(timeout, 2 ** 31 - 1),
      killSignal: "SIGKILL",
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(job));
    const [output, [code, signal]] = await Promise.all([readText(child.stdio[3] as Readable), once(child, "close")]);
    const lines = output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line) as Answer | { failed: string });
    const failed = lines.find((line) => "failed" in line)?.failed;
    if (failed === undefined && lines.length < job.calls.length && lines.length + Number(signal !== null) > 0) {
      throw new Error(`mem0 stopped midway (${signal ?? `exit ${code}`})`);
    }
    const reason = /already accessed by another instance/.test(failed ?? "")
      ? LOCKED
      : `${program} could not start mem0: ${shown(failed ?? `exit ${code}`)}`;
    return job.calls.map((_, at) => (failed === undefined && (lines[at] as Answer)) || waiting(reason));
  } catch (error) {
    if (!/^E(NOENT|ACCES)$/.test(codeOf(error))) throw error;
    return job.calls.map(() => waiting(`cannot run ${program}: ${messageOf(error)}`));
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/**
 * Qdrant's key for a row depends on the Python that wrote it. Under another it reports a delete, but the row stays,
 * and is served again after the next start.
 */
async function removeLeftovers(layout: Layout, calls: Call[], answers: Answer[]): Promise<void> {
  const deleted = calls.flatMap((call, at) =>
    call.type === "delete" && answers[at]?.status === "made" ? call.memory.id : [],
  );
  const left = new Set(findMemories(layout.vectors, deleted).keys());
  if (left.size > 0) await unlessLocked(layout, () => withFile(layout.vectors, (db) => deletePoints(db, left), false));
}
