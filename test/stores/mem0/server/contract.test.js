import { describe } from "vitest";
import { startMem0Server } from "../../../support/mem0-server.js";
import { postgresBin } from "../../../support/postgres.js";
import { usePostgres } from "../../../support/postgres-site.js";
import { storeContract } from "../../contract.js";

describe.skipIf(!postgresBin("vector"))("behind a server", () => {
  const postgres = usePostgres();

  storeContract("mem0 (read from pgvector)", {
    async create({ dir }) {
      const server = await startMem0Server(postgres, dir);
      return { ...server, keys: `${server.keys}\n${server.tableKeys}`, cutOff: server.database.cutOff };
    },
  });

  storeContract("mem0 (read over HTTP)", {
    async create({ dir }) {
      const server = await startMem0Server(postgres, dir);
      const cutOff = () => {
        server.intercept = () => [404, { detail: "Not Found" }];
        return () => Object.assign(server, { intercept: undefined });
      };
      return { ...server, cutOff };
    },
  });
});
