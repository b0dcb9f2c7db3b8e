import { describe } from "vitest";
import { postgresBin } from "../../support/postgres.js";
import { postgresAgent, usePostgres } from "../../support/postgres-site.js";
import { storeContract } from "../contract.js";

describe.skipIf(!postgresBin())("with a server", () => {
  const postgres = usePostgres();
  storeContract("postgres", {
    async create() {
      const agent = await postgresAgent(postgres);
      return {
        keys: agent.keys,
        add: (fact) => agent.insert({ fact }),
        edit: (old, fact) => agent.query("UPDATE memory SET fact = $2 WHERE fact = $1", [old, fact]),
        remove: (fact) => agent.query("DELETE FROM memory WHERE fact = $1", [fact]),
        texts: () => agent.column("SELECT fact FROM live_memory"),
        cutOff: agent.cutOff,
      };
    },
  });
});
