import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { codeOf, MemtendError, messageOf, usageError } from "../../../base/errors.js";
import { isLoopback } from "../../../base/loopback.js";
import { SECOND } from "../../../base/time.js";
import type { StoreConfig } from "../../../config/schema.js";
import { storeSecret } from "../../../config/store-secret.js";
import { span } from "../../../text/figures.js";

const MAX_ANSWER_BYTES = 128 * 1024 * 1024;

/** An answer other than 200. Its body is left out, since it may quote a fact. */
export class StatusError extends MemtendError {
  constructor(
    readonly status: number,
    message: string,
    next: string,
  ) {
    super(message, next);
  }
}

/** Sends a request, and returns the JSON of its answer. */
export type Http = (method: "GET" | "POST" | "PUT" | "DELETE", path: string, body?: object) => Promise<unknown>;

export function httpClient(entry: StoreConfig, url: string, timeout = 30 * SECOND): Http {
  const { origin, pathname, protocol, hostname, username, password } = new URL(url);
  const section = `[store.${entry.name}]`;
  if (username || password) {
    throw usageError(
      `the url of store "${entry.name}" holds a login.`,
      "Put the API key in a file, and name that with `password_file`.",
    );
  }
  if (protocol === "http:" && !isLoopback(hostname)) {
    throw usageError(
      `the url of store "${entry.name}" would send memories and the API key to ${hostname} in clear.`,
      `Use https:// under ${section}, or a tunnel on localhost.`,
    );
  }
  const cannot = `cannot use the mem0 server of store "${entry.name}" at ${origin}`;
  const advice = (status: number) => {
    if (status === 401 || status === 403) return `Put an admin's API key in the \`password_file\` of ${section}.`;
    return status >= 500 ? "See the server's log." : `Check \`url\` under ${section}.`;
  };

  // node:https follows no redirect, so the key goes to this origin alone.
  const send: Http = async (method, path, body) => {
    const { request } = protocol === "https:" ? await import("node:https") : await import("node:http");
    const key = storeSecret(entry.name, "password", entry.password_file)?.trim();
    const sent = request(origin + pathname.replace(/\/+$/, "") + path, {
      method,
      headers: { "content-type": "application/json", ...(key && { "x-api-key": key }) },
      signal: AbortSignal.timeout(timeout),
      rejectUnauthorized: true,
      ca: entry.ca_file && readFileSync(entry.ca_file),
    });
    const [answer] = (await once(sent.end(body && JSON.stringify(body)), "response")) as [IncomingMessage];
    // From here on, a timeout or a lost connection has to end the reading of the body.
    sent.on("error", (error) => answer.destroy(error));
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of answer) {
      size += chunk.length;
      if (size > MAX_ANSWER_BYTES) throw new Error("its answer is larger than 128 MB");
      chunks.push(chunk);
    }
    const status = answer.statusCode ?? 0;
    if (status !== 200) throw new StatusError(status, `${cannot}: it answered ${status}.`, advice(status));
    try {
      return JSON.parse(Buffer.concat(chunks).toString());
    } catch {
      throw new MemtendError(
        `${cannot}: its answer is not JSON.`,
        `Set \`url\` under ${section} to the API, not the dashboard.`,
      );
    }
  };

  return async (method, path, body) => {
    const { default: retry } = await import("p-retry");
    const mayRepeat = (error: unknown) => {
      if (codeOf(error) === "ECONNREFUSED") return true;
      // A POST that got through would add its memory twice.
      if (method === "POST") return false;
      if (error instanceof StatusError) return error.status >= 500 || error.status === 429;
      return /^(E(CONN|HOSTUNREACH|NETUNREACH|TIMEDOUT|PIPE|AI_AGAIN)|ABORT_ERR)/.test(codeOf(error));
    };
    try {
      return await retry(() => send(method, path, body), {
        retries: 4,
        minTimeout: 250,
        maxRetryTime: 4 * timeout + 5 * SECOND,
        shouldRetry: ({ error }) => mayRepeat(error),
      });
    } catch (error) {
      if (error instanceof MemtendError) throw error;
      const why =
        codeOf(error) === "ABORT_ERR" ? `it did not answer in ${span(timeout)}` : messageOf(error) || codeOf(error);
      const next = /CERT|TLS|SIGNATURE/.test(codeOf(error))
        ? `Give it a certificate for this name; if the authority is your own, set \`ca_file\` under ${section}.`
        : `Check that it is running, and \`url\` under ${section}.`;
      throw new MemtendError(`${cannot}: ${why}.`, next, undefined, error);
    }
  };
}
