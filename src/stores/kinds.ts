import type { Config, StoreConfig } from "../config/schema.js";
import type { Adapter, Kind } from "./adapter.js";

export type MirroredKind = Exclude<StoreConfig["kind"], "sqlite">;

/** Loaded on first use, so that a job on a SQLite store runs none of them. The least choosy comes last. */
const modules: Record<MirroredKind, () => Promise<{ kind: Kind }>> = {
  mem0: () => import("./mem0/adapter.js"),
  postgres: () => import("./postgres/adapter.js"),
  "mcp-jsonl": () => import("./mcp-jsonl/adapter.js"),
  notes: () => import("./notes/adapter.js"),
};

export function mirroredKinds(): MirroredKind[] {
  return Object.keys(modules) as MirroredKind[];
}

export async function loadKind(name: MirroredKind): Promise<Kind> {
  return (await modules[name]()).kind;
}

/** The caller closes it. */
export async function openAdapter(config: Config, entry: StoreConfig): Promise<Adapter> {
  if (entry.kind === "sqlite") throw new Error(`store "${entry.name}" is SQLite, and has no adapter`);
  return (await loadKind(entry.kind)).open(entry, config);
}

/** Works without the mirror, and without the live store if `work` does. */
export async function withAdapter<T>(
  config: Config,
  entry: StoreConfig,
  work: (adapter: Adapter) => T | Promise<T>,
): Promise<T> {
  const adapter = await openAdapter(config, entry);
  try {
    return await work(adapter);
  } finally {
    await adapter.close?.();
  }
}
