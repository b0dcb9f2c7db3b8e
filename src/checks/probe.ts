import { once } from "node:events";
import { dirname } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { messageOf } from "../base/errors.js";
import type { Config } from "../config/schema.js";
import { bytes, span } from "../text/figures.js";
import { shown } from "../text/shown.js";
import { MAX_EVIDENCE_BYTES } from "./limits.js";

const MAX_REDIRECTS = 5;
const MAX_COMPLAINT_LENGTH = 64_000;

/** A failed command's stderr may say anything, so it is kept apart from the message, which goes to the journal. */
export class ProbeError extends Error {
  complaint = "";
}

/** The output of a probe that the config names. */
export async function runProbe(config: Config, name: string): Promise<Buffer> {
  const probe = Object.hasOwn(config.probe, name) ? config.probe[name] : undefined;
  if (!probe) throw new Error(`the config has no [probe.${name}]`);
  const signal = AbortSignal.timeout(Math.min(Math.ceil(probe.timeout), 2 ** 31 - 1));
  try {
    if (probe.url !== undefined) return await get(new URL(probe.url), signal);
    return await execute(probe.command as string, dirname(config.file ?? "/"), signal);
  } catch (error) {
    throw signal.aborted ? new Error(`it did not finish within ${span(probe.timeout)}`) : error;
  }
}

async function collect(stream: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let total = 0;
  for await (const part of stream) {
    total += part.length;
    if (total > MAX_EVIDENCE_BYTES) throw new Error(`it gave more than ${bytes(MAX_EVIDENCE_BYTES)}`);
    parts.push(part);
  }
  return Buffer.concat(parts);
}

/** Follows redirects only within the origin that the config names: the server doesn't get to choose what is read. */
async function get(configured: URL, signal: AbortSignal): Promise<Buffer> {
  const login = Buffer.from(decodeURIComponent(`${configured.username}:${configured.password}`)).toString("base64");
  const headers = configured.username ? { authorization: `Basic ${login}` } : undefined;
  let url = configured;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await fetch(url.origin + url.pathname + url.search, { signal, headers, redirect: "manual" }).catch(
      (error: Error) => Promise.reject(new Error(messageOf(error.cause ?? error) || "the connection failed")),
    );
    if (response.ok) return collect(response.body ?? []);
    await response.body?.cancel();
    const location = response.status < 400 && response.headers.get("location");
    if (!location) throw new Error(`it answered HTTP ${response.status}`);
    url = new URL(location, url);
    if (url.origin !== configured.origin) throw new Error("it redirects to another server");
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

// The command gets a process group of its own, which a guard kills once descriptor 3 closes: when the command ends
// or runs out of time, and also when memtend itself is killed.
const GUARDED = '(read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-';

async function execute(command: string, cwd: string, signal: AbortSignal): Promise<Buffer> {
  const { spawn } = await import("node:child_process");
  const child = spawn("/bin/sh", ["-c", GUARDED, "sh", command], {
    cwd,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const [, stdout, stderr, guard] = child.stdio as unknown as Readable[];
  let complaint = "";
  stderr?.setEncoding("utf8").on("data", (text: string) => {
    if (complaint.length < MAX_COMPLAINT_LENGTH) complaint += text;
  });
  try {
    const ended = once(child, "exit", { signal }).finally(() => guard?.destroy());
    const [[code, killedBy], output] = await Promise.all([
      ended,
      collect(stdout ? addAbortSignal(signal, stdout) : []),
    ]);
    if (code === 0) return output;
    if (stderr && !stderr.closed) await once(stderr, "close", { signal });
    const error = new ProbeError(code === null ? `it was ended by ${killedBy}` : `it exited with ${code}`);
    error.complaint = shown(complaint.trim()).slice(0, 200);
    throw error;
  } finally {
    for (const stream of [stdout, stderr, guard]) stream?.destroy();
    child.unref();
  }
}
