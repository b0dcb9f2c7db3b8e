import type { StoreConfig } from "../../../config/schema.js";
import { describePostgres, type Postgres } from "../../postgres/connection.js";
import { type Http, httpClient } from "./http.js";

/** The ways in to a self-hosted mem0 server that the config gives. */
export interface Server {
  store: string;
  http: Http;
  postgres: Postgres | undefined;
  table: string;
  entities: string;
  history: string | undefined;
}

export function describeServer(entry: StoreConfig): Server {
  const { name: store, pgvector: url, collection: table = "memories" } = entry;
  const password = { passwordKey: "pgvector_password", passwordFile: entry.pgvector_password_file };
  return {
    store,
    http: httpClient(entry, entry.url ?? ""),
    postgres: url === undefined ? undefined : describePostgres({ store, url, ...password, bin: entry.postgres_bin }),
    table,
    entities: `${table}_entities`,
    history: entry.history,
  };
}
