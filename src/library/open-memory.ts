import { watch } from "../checks/watches.js";
import { requirePerson } from "../facts/change.js";
import { exportLines } from "../facts/export.js";
import { historyOf } from "../facts/history.js";
import { listFacts } from "../facts/list.js";
import { promptBlock } from "../facts/prompt.js";
import { mergeQueues, storeQueue } from "../facts/queue.js";
import { findFact } from "../facts/read.js";
import { recallFacts } from "../facts/recall.js";
import { Calls } from "./calls.js";
import { checkedKeys } from "./known-keys.js";
import type { Memory, MemoryOptions } from "./memory.js";
import { memoryWrites } from "./memory-writes.js";

/** Opens the store, adopting it if it is plain, and keeps the connection until `close`. */
export async function openMemory(options: MemoryOptions = {}): Promise<Memory> {
  const memory = memoryOver(new Calls(options));
  await memory.use(() => {});
  return memory;
}

/** Runs `work` and closes the memory. A store is opened only when a call needs it. */
export async function withMemory<T>(options: MemoryOptions, work: (memory: Memory) => T | Promise<T>): Promise<T> {
  const memory = memoryOver(new Calls(options));
  try {
    return await work(memory);
  } finally {
    await memory.close();
  }
}

function memoryOver(calls: Calls): Memory {
  return {
    config: calls.config,
    ...memoryWrites(calls),
    get: (id, options = {}) => calls.one("read", options, (store) => findFact(store, String(id))),
    list: async (filter = {}, options = {}) =>
      (await calls.every("list", options, (store) => [...listFacts(store, checkedKeys("filter", filter))])).flat(2),
    pages: (filter = {}, options = {}) =>
      calls.stream("list", options, (store) => listFacts(store, checkedKeys("filter", filter))),
    history: (id, options = {}) => calls.one("read", options, (store) => historyOf(store, String(id))),
    export: (filter = {}, options = {}) =>
      calls.stream("export", { store: calls.settled(options).store }, (store) =>
        exportLines(store, checkedKeys("filter", filter)),
      ),
    recall: (query, options = {}) => calls.one("search", options, (store) => recallFacts(store, query, options)),
    prompt: (query, options = {}) => calls.one("search", options, (store) => promptBlock(store, { ...options, query })),
    review: async (options = {}) =>
      mergeQueues(await calls.every("review", options, (store) => storeQueue(store, options)), options),
    async watch(ids, evidence, options = {}) {
      requirePerson(calls.act("watch", options));
      return watch(calls.config, [ids].flat(), { ...evidence, ...calls.settled(options) });
    },
    use: (work, options = {}) => calls.one("use", options, work),
    close: () => calls.close(),
  };
}
