// Makes memtend's changes through the mem0ai package of the project named by the first argument.
// The job arrives on stdin (see src/stores/mem0/child.ts). Each call is answered with a line on descriptor 3.
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { messageOf } from "../base/errors.js";

type Call =
  | { type: "add"; text: string; scope: Record<string, string | null>; metadata: object; expiry: string | null }
  | {
      type: "update" | "delete";
      memory: { id: string; text: string; updated_at: string | null };
      text?: string;
      expiry?: string | null;
    };

interface Job {
  vectors: string;
  history: string | null;
  dimension?: number;
  embedder: object | null;
  known: [string, number[] | null][];
  calls: Call[];
}

interface Memory {
  embedder: { embed(text: string, ...more: unknown[]): Promise<number[]> };
  get(id: string): Promise<{ memory: string; updatedAt?: string } | null>;
  add(text: string, options: object): Promise<{ results: { id: string }[] }>;
  update(id: string, options: object): Promise<unknown>;
  delete(id: string): Promise<unknown>;
}

/** Constructed, since mem0 insists on it, but never called. */
const UNUSED = { provider: "openai", config: { apiKey: "unused" } };

async function start(job: Job): Promise<Memory> {
  const mem0 = createRequire(join(process.argv[2] ?? "", "package.json"))("mem0ai/oss");
  const memory: Memory = new mem0.Memory({
    vectorStore: { provider: "memory", config: { dbPath: job.vectors, dimension: job.dimension } },
    historyStore: { provider: "sqlite", config: { historyDbPath: job.history ?? ":memory:" } },
    embedder: job.embedder ?? UNUSED,
    llm: UNUSED,
  });
  const known = new Map(job.known);
  const embed = memory.embedder.embed.bind(memory.embedder);
  memory.embedder.embed = async (text, ...more) =>
    known.get(text) ?? (job.embedder ? embed(text, ...more) : Promise.reject(new Error("there is no embedder")));
  // mem0 opens its files in the background; this waits for that, and fails with it.
  await memory.get("");
  return memory;
}

async function make(memory: Memory, call: Call): Promise<object> {
  // Older releases take other arguments without a word, and would store them as the text.
  const hasExpiry = String(memory.update).includes("expirationDate");
  if (call.type === "add") {
    const { user_id, agent_id, run_id } = call.scope;
    const { results } = await memory.add(call.text, {
      userId: user_id ?? undefined,
      agentId: agent_id ?? undefined,
      runId: run_id ?? undefined,
      metadata: {
        ...call.metadata,
        ...(call.expiry && "getEntityStore" in memory && { expiration_date: call.expiry }),
      },
      infer: false,
    });
    return { status: "made", id: results[0]?.id };
  }
  const { id, text, updated_at } = call.memory;
  const now = await memory.get(id);
  if (now && (now.memory !== text || (now.updatedAt ?? updated_at) !== updated_at)) return { status: "conflict" };
  if (call.type === "delete") {
    if (now) await memory.delete(id);
  } else if (!now) return { status: "conflict" };
  else if (!hasExpiry)
    return { status: "refused", reason: "this release of mem0 can't update a memory in full; upgrade it" };
  else await memory.update(id, { text: call.text, expirationDate: call.expiry });
  return { status: "made", id };
}

async function main(): Promise<void> {
  const say = (answer: object) => writeSync(3, `${JSON.stringify(answer)}\n`);
  const job = (await json(process.stdin)) as Job;
  const memory = await start(job).catch((error) => {
    say({ failed: messageOf(error).split("\n")[0] });
    process.exit(1);
  });
  let embedderFailed: object | undefined;
  for (const call of job.calls) {
    const attempt = () =>
      make(memory, call).catch((error) => {
        // Only its kind: the message may quote the fact.
        const kind = error.constructor.name;
        const answer = { status: "waiting", reason: `mem0's ${call.type} failed with ${error.code ?? kind}` };
        if (call.type === "add" && kind !== "Error") embedderFailed = answer;
        return answer;
      });
    say((call.type === "add" && embedderFailed) || (await attempt()));
  }
  process.exit(0);
}

main();
