import type { Change, Outcome, Row, Values } from "../adapter.js";
import { MEM0_SOURCE, type Memory, type Payload, type Scope, scopeOf } from "./memory.js";

/** One call of mem0's. `expiry` is a UTC day, through whose end the memory is true. */
export type Call<M extends Memory = Memory> =
  | { type: "add"; text: string; scope: Scope; metadata: Payload; expiry: string | null }
  | { type: "update"; memory: M; text: string; expiry: string | null }
  | { type: "delete"; memory: M };

/** What mem0 said. It is believed only once the store has been read back. */
export type Answer = { status: "made"; id: string } | Exclude<Outcome, { status: "done" }>;

/** A mem0 that can be changed: a package in a child process, or a server. */
export interface Mem0<M extends Memory> {
  find(ids: string[]): Promise<Map<string, M>>;
  call(calls: Call<M>[]): Promise<Answer[]>;
  toRow(memory: M): Row;
}

export async function pushChanges<M extends Memory>(mem0: Mem0<M>, changes: Change[]): Promise<Outcome[]> {
  const before = await mem0.find(
    changes.flatMap((change) => (change.type === "insert" ? (change.replaces ?? []) : change.id)),
  );
  const outcomes = new Map<Change, Outcome>();
  const make = async (some: Change[]) => {
    const planned = some.flatMap((change) => {
      const step = plan(mem0, change, before);
      if ("type" in step) return [{ change, call: step }];
      outcomes.set(change, step);
      return [];
    });
    if (planned.length === 0) return;
    const answers = await mem0.call(planned.map(({ call }) => call));
    const after = await mem0.find(answers.flatMap((answer) => (answer.status === "made" ? answer.id : [])));
    planned.forEach(({ change, call }, at) => {
      const answer = answers[at] as Answer;
      const memory = answer.status === "made" ? after.get(answer.id) : undefined;
      outcomes.set(change, answer.status === "made" ? prove(call, memory && mem0.toRow(memory)) : answer);
    });
  };

  // A replaced memory goes only once its successor is there: the embedder may be down.
  const successors = new Map(
    changes.flatMap((change) => (change.type === "insert" ? [[change.replaces, change]] : [])),
  );
  const follows = (change: Change) => change.type === "delete" && successors.has(change.id);
  await make(changes.filter((change) => !follows(change)));
  await make(
    changes.filter(follows).filter((change) => {
      const successor = outcomes.get(successors.get(change.id) as Change) as Outcome;
      if (successor.status !== "done") outcomes.set(change, successor);
      return successor.status === "done";
    }),
  );
  return changes.map((change) => outcomes.get(change) as Outcome);
}

function plan<M extends Memory>(mem0: Mem0<M>, change: Change, stored: Map<string, M>): Call<M> | Outcome {
  if (change.type === "insert") {
    const replaced = stored.get(change.replaces ?? "");
    return addition(change.values, replaced && scopeOf(replaced.payload));
  }
  const memory = stored.get(change.id);
  if (!memory) return { status: change.type === "delete" ? "done" : "conflict" };
  if (mem0.toRow(memory).version !== change.version) return { status: "conflict" };
  if (change.type === "delete") return { type: "delete", memory };
  return { type: "update", memory, text: change.values.fact ?? "", expiry: dayOf(change.values.expires_at) };
}

/** A fact that never was in mem0 belongs to the user whom its subject names. */
export function addition(
  values: Pick<Values, "subject" | "fact" | "source" | "expires_at" | "extra">,
  inherited?: Scope,
) {
  const own = scopeOf(values.extra);
  const scope = Object.values(own).some(Boolean) ? own : (inherited ?? { ...own, user_id: values.subject });
  const metadata = JSON.parse(String(values.extra.metadata ?? "{}")) as Payload;
  if (values.source !== MEM0_SOURCE) metadata.source = values.source;
  return { type: "add", text: values.fact ?? "", scope, metadata, expiry: dayOf(values.expires_at) } as const;
}

function dayOf(expiry: string | null): string | null {
  return /^\d{4}-\d\d-\d\d/.exec(expiry ?? "")?.[0] ?? null;
}

function prove(call: Call, row: Row | undefined): Outcome {
  const proved =
    call.type === "delete"
      ? row === undefined
      : row?.fact === call.text && (row.expires_at === undefined || row.expires_at === call.expiry);
  if (proved) return { status: "done", ...(row && { row }) };
  // Trying again could add the text again and again.
  return { status: "refused", reason: `mem0 reported the ${call.type}, but the store does not show it` };
}
