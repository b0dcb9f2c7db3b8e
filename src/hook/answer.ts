import { readSync, writeSync } from "node:fs";
import { codeOf, explain, usageError } from "../base/errors.js";
import { loadConfig, prompt } from "../index.js";
import { logToStderr } from "../process/output.js";
import { dropToOwner } from "../process/owner.js";

export interface HookOptions {
  config?: string | undefined;
  db?: string | undefined;
  store?: string | undefined;
  budget?: string | undefined;
}

/** Claude Code adds what a hook prints to the context, but puts a preview in place of more than this. */
const MAX_OUTPUT = 10_000;
const MAX_EVENT_BYTES = 32 * 1024 * 1024;
const PATIENCE_MS = 3000;

/** A prompt's block is added on every turn, so it is the smaller. */
const budgets: Record<string, number> = { SessionStart: 8000, UserPromptSubmit: 2000 };

/** Answers the event on stdin. It never fails: exit code 2 would block the user's prompt, and any other is noise. */
export async function answerHook(readOptions: () => HookOptions): Promise<void> {
  try {
    const options = readOptions();
    const event = readEvent();
    if (!Object.hasOwn(budgets, event.name) || event.query?.trim() === "") return;
    const config = loadConfig(options);
    dropToOwner(config);
    const budget = Math.min(Number(options.budget ?? budgets[event.name]), MAX_OUTPUT - 1);
    const block = await prompt(config, { store: options.store, query: event.query, budget, patience: PATIENCE_MS });
    if (block.text) print(`${block.text}\n`);
  } catch (error) {
    const { message, next } = explain(error, "answer the hook");
    process.stderr.on("error", () => {});
    logToStderr("error", `${message} ${next}`);
  }
}

function readEvent(): { name: string; query?: string } {
  const bytes = readStdin();
  try {
    const event = JSON.parse(new TextDecoder().decode(bytes)) as { hook_event_name?: unknown; prompt?: unknown };
    const name = event.hook_event_name;
    if (name === "UserPromptSubmit") return { name, query: typeof event.prompt === "string" ? event.prompt : "" };
    if (typeof name === "string") return { name };
  } catch {
    // The parser's own message would quote the prompt.
  }
  throw usageError(
    "stdin is not a hook event: a JSON object with hook_event_name.",
    "To set the hook up, run: memtend connect claude-code",
  );
}

// Node's streams take longer to load than the search takes to run, so both ends are plain descriptors.
function readStdin(): Buffer {
  const buffer = Buffer.allocUnsafe(MAX_EVENT_BYTES);
  let size = 0;
  for (let count = 1; count > 0 && size < buffer.length; size += count) {
    count = whenReady(() => readSync(0, buffer, size, buffer.length - size, null));
  }
  return buffer.subarray(0, size);
}

function print(text: string): void {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length; ) done += whenReady(() => writeSync(1, bytes, done));
}

/** The caller may have made the descriptor non-blocking. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
