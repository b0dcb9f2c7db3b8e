import { createServer } from "node:http";
import { expect, onTestFinished } from "vitest";
import { createSite } from "./site.js";

export const LONG_AGO = "2020-01-01 00:00:00";

/** A site whose folder `app` is a root of checks. `probes` is more INI text. */
export function watchedSite(probes = "") {
  const site = createSite({ ini: `[check]\nroots = app\n${probes}` });
  site.write("app/README", "");
  return {
    ...site,
    /** Writes an old fact by plain SQL, and watches it. */
    async watched(id, fact, ...options) {
      site.agent.insert({ id, fact, confirmed_at: LONG_AGO });
      const result = await site.memtend("watch", id, ...options);
      expect(result).toExitWith(0);
      return result;
    },
    /** Runs a check; the result has the store's report in it. */
    async check(...options) {
      const result = await site.memtend("check", "--json", ...options);
      return { ...result, ...result.json().report[0] };
    },
    confirmed: () => site.agent.column("SELECT id FROM memory WHERE confirmed_at > ? ORDER BY id", LONG_AGO),
  };
}

/** An HTTP server on loopback. `requests` lists the paths asked for. */
export async function endpoint(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    handle(request, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
