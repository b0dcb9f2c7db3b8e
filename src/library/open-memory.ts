import { historyOf } from "../facts/history.js";
import { listFacts } from "../facts/list.js";
import { findFact } from "../facts/read.js";
import { Calls } from "./calls.js";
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
      (await calls.every("list", options, (store) => [...listFacts(store, filter)])).flat(2),
    pages: (filter = {}, options = {}) => calls.stream("list", options, (store) => listFacts(store, filter)),
    history: (id, options = {}) => calls.one("read", options, (store) => historyOf(store, String(id))),
    use: (work, options = {}) => calls.one("use", options, work),
    close: () => calls.close(),
  };
}
